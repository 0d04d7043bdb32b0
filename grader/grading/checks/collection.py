"""Collects the checks: once for all submissions if that touches no student code, else once for each."""

import os
import re
import sys
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from inspect import CO_OPTIMIZED
from opcode import opmap
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import pytest

from grader.grading.checks import process_state, state
from grader.grading.checks.bridge import Bridge
from grader.grading.checks.guard import Guard
from grader.grading.checks.imported import Placeholder, StudentModule, source_of
from grader.grading.checks.stand_ins import Evaluator

Title = tuple[str, int, int]
"""A check's title, and the numerator and denominator of its weight."""


class Collection:
    def __init__(self, session: pytest.Session, checks: str, bridge: Bridge) -> None:
        self.items: list[pytest.Item] = []
        self.titles: list[Title] = []
        self._session = session
        self._path = Path(checks)
        self._bridge = bridge
        self._conftest: ModuleType | None = None
        self._has_options = False
        bridge.install()
        process_state.install(bridge.folder, lambda: bridge.session.cpu_seconds if bridge.session else 0)
        process_state.seed_checks()
        Guard(bridge)
        self._evaluator = Evaluator(bridge)
        if any(b"hypothesis" in path.read_bytes() for path in self._path.parent.glob("*.py")):
            with suppress(ImportError):  # `@given` takes the settings of the moment
                process_state.configure_hypothesis()
        try:
            self._collect()
            self._bindings = self._find_bindings()
        except BaseException:  # it may work with a submission; if not, it is reported then
            self._bindings = None
        bridge.placeholders.clear()
        modules = self._teachers_modules().values()
        self._data = state.all_data(modules, self.items, self._is_ours) if self.is_reusable else None
        self._snapshot = state.snapshot(self._data)

    def _is_ours(self, value: Any) -> bool:
        return is_imported(value) or any(value is each for each in self._evaluator.replacements.values())

    def is_as_new(self) -> bool:
        """Whether the last submission has provably left no trace in the checks."""
        return self._snapshot is not None and self._snapshot == state.snapshot(self._data)

    @property
    def is_reusable(self) -> bool:
        return self._bindings is not None

    def tear_down(self) -> None:
        self._session._setupstate.teardown_exact(None)

    def bind(self) -> None:
        """Make the checks' names refer to the student's present process."""
        if self._bindings is None:
            self._forget()
            self._collect()
        for namespace, key, module, name in self._bindings or ():
            namespace[key] = self._bridge.resolve(module, name)

    def _collect(self) -> None:
        conftest = self._path.with_name("conftest.py")
        if conftest.exists():
            self._conftest = __import__("conftest")
            if self._has_options:
                vars(self._conftest).pop("pytest_addoption", None)
            self._has_options = True
            self._session.config.pluginmanager.register(self._conftest, f"checks-{id(self._conftest)}")
        module = pytest.Module.from_parent(self._session, path=self._path)
        module.obj  # noqa: B018  # imports it
        self._evaluator.equip(list(self._teachers_modules().values()), self._bridge.session is None)
        self._bridge.is_scanning = True
        try:
            items = list(_walk(module))
        finally:
            self._bridge.is_scanning = False
        self._session.config.hook.pytest_collection_modifyitems(
            session=self._session, config=self._session.config, items=items
        )
        self.items, self.titles = items, _titles(items)
        process_state.watch_libraries()
        if "tracemalloc" in sys.modules:
            vars(sys.modules["tracemalloc"])["start"] = self._refuse_tracing

    def _refuse_tracing(self, *_: object) -> None:
        raise self._bridge.unsupported("`tracemalloc` cannot see the student's process; set `limits` instead")

    def _teachers_modules(self) -> dict[str, ModuleType]:
        prefix = self._bridge.folder + os.sep
        return {
            name: module
            for name, module in sys.modules.items()
            if type(module) is ModuleType and str(vars(module).get("__file__")).startswith(prefix)
        }

    def _forget(self) -> None:
        if self._conftest is not None:
            self._session.config.pluginmanager.unregister(self._conftest)
            self._conftest = None
        for name in self._teachers_modules():
            del sys.modules[name]

    def _find_bindings(self) -> list[tuple[dict[str, Any], str, str, str]] | None:
        """The globals that hold imported names; None if one was used, or put anywhere else."""
        places = [
            (vars(module), key)
            for module in self._teachers_modules().values()
            for key in vars(module)
            if type(vars(module)[key]) is Placeholder
        ]
        held = Counter(id(namespace[key]) for namespace, key in places)
        unheld = Placeholder(self._bridge, "", "")
        every = [*self._bridge.placeholders, unheld]
        self._bridge.placeholders.clear()
        del unheld
        counts = [sys.getrefcount(each) - held[id(each)] for each in every]
        importers = self._bridge.importers
        is_read = any(_reads(importers.get(namespace["__file__"]), key) for namespace, key in places)
        if self._bridge.needed_student or is_read or len(set(counts)) > 1:
            return None
        return [(namespace, key, *source_of(namespace[key])[1:]) for namespace, key in places]


def _reads(code: CodeType | None, name: str) -> bool:
    """Whether a module's or a class's body may read the name. `name is None` leaves no other trace."""
    if code is None or code.co_flags & CO_OPTIMIZED:
        return False
    if name in code.co_names:
        steps = zip(code.co_code[::2], code.co_code[1::2], strict=True)
        if (opmap["LOAD_NAME"], code.co_names.index(name) & 0xFF) in steps:
            return True
    return any(_reads(inner, name) for inner in code.co_consts if isinstance(inner, CodeType))


def _walk(node: Any) -> Any:
    if isinstance(node, pytest.Item):
        yield node
    else:
        for child in node.collect():
            yield from _walk(child)


def is_imported(value: Any) -> bool:
    return type(value) in (Placeholder, StudentModule)


def _titles(items: list[pytest.Item]) -> list[Title]:
    """Parameters share their check's weight. They are numbered, since their ids would give values away."""
    families = [(item.parent, getattr(item, "originalname", item.name)) for item in items]
    sizes, seen = Counter(families), Counter[Any]()
    titles = []
    for item, family in zip(items, families, strict=True):
        seen[family] += 1
        marker = item.get_closest_marker("weight")
        weight = Fraction(str(marker.args[0])) if marker else Fraction(1)
        if weight < 0:
            raise ValueError(f"the weight of {family[1]} is negative")
        text = getattr(getattr(item, "obj", None), "__doc__", None) or ""
        title = " ".join(text.strip().split("\n\n")[0].split()) or _in_words(family[1])
        if sizes[family] > 1:
            title += f" ({seen[family]} of {sizes[family]})"
        titles.append((title, *(weight / sizes[family]).as_integer_ratio()))
    return titles


def _in_words(name: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).removeprefix("test").replace("_", " ").split()
    return " ".join(word if word.isupper() else word.lower() for word in words) or name
