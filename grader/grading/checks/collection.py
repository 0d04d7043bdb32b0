"""Collects the checks: once for all submissions if importing them does nothing, else once for each."""

import ast
import os
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import pytest

from grader.grading.checks import import_time, process_state, pytest_internals
from grader.grading.checks.bridge import Bridge
from grader.grading.checks.loader import Loader
from grader.grading.checks.messages import Title
from grader.grading.checks.namespace import stand_ins_in
from grader.grading.checks.titles import titles
from grader.sandbox.trouble import Trouble


class Collection:
    def __init__(self, session: pytest.Session, bridge: Bridge, loader: Loader) -> None:
        self.items: list[pytest.Item] = []
        self.titles: list[Title] = []
        self.is_personal = True
        """Whether the checks are collected for each submission."""
        self.lacking: dict[pytest.Item, str] = {}
        """The checks that have a missing name among their parameters."""
        self.loader = loader
        self.pytest_session = session
        self._bridge = bridge
        has_conftest = os.path.exists(os.path.join(bridge.folder, "conftest.py"))
        self._modules = (
            ["visible_checks"] if bridge.setup.is_visible else ["conftest"] * has_conftest + ["checks"]
        )
        if "hypothesis" in self.loader.words:
            with suppress(ImportError):  # `@given` takes the settings of the moment
                process_state.configure_hypothesis()
        with suppress(Exception):  # a fault of the checks is reported when a submission meets it
            seen: set[str] = set()
            are_inert = [self._warm_up(name, seen) for name in self._modules]
            if all(are_inert) or bridge.setup.derived:  # a master's test cells are all inside functions
                self._collect()
                self.is_personal = False

    def _warm_up(self, name: str, seen: set[str]) -> bool:
        """Import a library, or compile a teacher's module and its imports. Says whether all are inert."""
        top = name.partition(".")[0]
        if name in seen or self._bridge.is_students(name) or (spec := find_spec(top)) is None:
            return True
        seen.add(name)
        is_beside = any(os.path.exists(os.path.join(self._bridge.folder, top + end)) for end in ("", ".py"))
        if not is_beside and name not in self._modules:
            with suppress(Exception):
                import_module(name)
            return True
        if name != top or spec.submodule_search_locations is not None:
            return False  # the teacher's packages are not looked into
        self.loader.compile(str(spec.origin))
        tree = self.loader.parse(str(spec.origin))
        are_inert = [self._warm_up(imported, seen) for imported in _imports(tree)]
        return all(are_inert) and import_time.is_inert(tree, self._bridge)

    def bind(self) -> None:
        """Give the checks the names of the student's present process."""
        if not self.is_personal:
            for namespace in self.loader.namespaces:
                namespace.bind()
            return
        try:
            self._collect()
        except Exception:
            for name in self._stand_ins().values():
                raise Trouble("missing", name) from None
            raise
        if missing := self._stand_ins():
            self._account_for(missing)

    def _stand_ins(self) -> dict[int, str]:
        return {key: name for space in self.loader.namespaces for key, (_, name) in space.stand_ins.items()}

    def _account_for(self, missing: dict[int, str]) -> None:
        """A missing name in a table of parameters fails the checks that use it. Any other fails all."""
        held = {key for space in self.loader.namespaces for key in space.unbind_stand_ins(missing)}
        for item in self.items:
            for key in stand_ins_in(getattr(getattr(item, "callspec", None), "params", None), missing):
                self.lacking[item] = missing[key]
                held.add(key)
        for key in missing.keys() - held:
            raise Trouble("missing", missing[key])

    def _collect(self) -> None:
        config = self.pytest_session.config
        *plugins, checks = map(import_module, self._modules)
        for plugin in plugins:
            config.pluginmanager.register(plugin, "the teacher's conftest")
        absent = self._bridge.absent
        items = list(_walk(pytest_internals.module_node(self.pytest_session, checks)))
        self._bridge.absent = absent  # pytest looks for its own things in every module that it finds
        config.hook.pytest_collection_modifyitems(session=self.pytest_session, config=config, items=items)
        self.items, self.titles = items, titles(items)


def _imports(tree: ast.Module) -> Iterator[str]:
    for statement in ast.walk(tree):
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
            yield statement.module


def _walk(node: Any) -> Any:
    if isinstance(node, pytest.Item):
        yield node
    else:
        for child in node.collect():
            yield from _walk(child)
