"""Checks that were made from the test cells of a master notebook.

A test cell runs here, apart from the notebook. It has its own libraries, helpers and variables, and finds any
other name in the notebook. This part is the same for every exercise, and the test cells follow it.
"""

import inspect
import io
import os
import re
import sys
import warnings
from builtins import dict, list, map, set, tuple  # noqa: UP029  a test may take these away
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from fractions import Fraction
from types import FunctionType, ModuleType
from typing import Any

import pytest

_BUILTINS: Any = globals()["__builtins__"]


@pytest.fixture(scope="session")
def notebook(student: Any) -> "Notebook":
    return Notebook(student)


class Notebook:
    """Runs test cells. It is their `globals()` too: their own names, and behind those the notebook's."""

    def __init__(self, student: Any) -> None:
        self._student = student
        self._scope: dict[str, Any] = {}
        self._ran: set[Callable[[], Any]] = set()
        self._is_repeating = False
        self._theirs: tuple[str, ...] = ()
        self._changing: tuple[str, ...] = ()
        self._stars: list[Any] = []
        self._missing: list[str] = []
        self._leaves: dict[str, bool] = {}
        """The test's own names that the notebook gets too, and whether it gets a copy."""
        self._left: dict[str, Any] = {}

    def run(self, cell: Callable[[], Any]) -> None:
        self._ran.add(cell)
        self._scope = self._scope or self._new_scope()
        self._missing = []
        try:
            if inspect.iscoroutine(running := FunctionType(cell.__code__, self._scope)()):
                __import__("asyncio").run(running)
        except Exception as error:
            for name in () if "grader_credit" in vars(error) else self._missing[-1:]:
                self._attribute(name)  # which fails in the way that the feedback explains
            raise

    def run_before(self, *cells: Callable[[], Any]) -> None:
        """Earlier test cells, for what they leave behind. They may be checks that were not asked for."""
        self._is_repeating = True
        try:
            for cell in cells:
                if cell not in self._ran:
                    with suppress(Exception):
                        self.run(cell)
        finally:
            self._is_repeating = False

    def _new_scope(self) -> dict[str, Any]:
        # Python looks these up without calling `__missing__`.
        direct = {name: _BUILTINS[name] for name in ("__build_class__", "__import__", "getattr", "iter")}
        direct |= {"setattr": lambda to, name, value: setattr(self.watched(to, name), name, value)}
        direct |= {"delattr": self.remove, "display": lambda *values, **options: None}
        behind = type("Builtins", (dict,), {"__missing__": lambda _, name: self._find(name)})
        return {"__builtins__": behind(direct), "__name__": __name__, "_notebook": self}

    # Names

    def _attribute(self, name: str) -> Any:
        return self._student.__getattr__(name) if name == "run" else getattr(self._student, name)

    def _find(self, name: str) -> Any:
        if name not in self._theirs:
            for module in reversed(self._stars):
                if name in getattr(module, "__all__", vars(module)) and name[0] != "_":
                    return getattr(module, name)
            with suppress(KeyError):
                return _BUILTINS[name]
        self._leave()  # since the student's code may be about to run
        with suppress(AttributeError):
            value = self._attribute(name)
            return [*value, ""] if name == "In" else value  # in a kernel, the last input is this cell
        with suppress(KeyError):
            return _BUILTINS[name]
        self._missing.append(name)
        raise KeyError(name)  # which Python turns into a NameError

    def __getitem__(self, name: str) -> Any:
        try:
            return self._scope[name] if name in self._scope else self._attribute(name)
        except AttributeError:
            self._missing.append(name)
            raise KeyError(name) from None

    def __setitem__(self, name: str, value: Any) -> None:
        self._scope[name] = value
        if not self._is_repeating:
            setattr(self._student, name, value)
            if name in self._changing:
                del self._scope[name]

    def __delitem__(self, name: str) -> None:
        was_own = self._scope.pop(name, self) is not self
        try:
            if not self._is_repeating:
                delattr(self._student, name)
        except AttributeError:
            if not was_own:
                self._missing.append(name)
                raise NameError(f"name {name!r} is not defined", name=name) from None

    def __iter__(self) -> Iterator[str]:
        return iter({*dir(self._student), *self._scope})

    def __len__(self) -> int:
        return len(list(iter(self)))

    def names(self) -> Any:
        """What `globals()` gives."""
        methods = ("__getitem__", "__setitem__", "__delitem__", "__iter__", "__len__")
        return type(
            "Names", (MutableMapping,), {name: staticmethod(getattr(self, name)) for name in methods}
        )()

    def hidden_file(self, name: str) -> str:
        return os.path.join(os.path.dirname(__file__), name)

    def watched(self, owner: Any, name: str) -> Any:
        """Before a test assigns to a library. What `monkeypatch` has touched reaches the notebook too."""
        if _is_librarys(owner):
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(owner, name, None, raising=False)
        return owner

    def remove(self, owner: Any, name: str) -> None:
        """Only a value can reach the notebook's library, so a function that is gone is one that says so."""

        def gone(*args: Any, **kwargs: Any) -> None:
            # A plain NameError from this file would be taken for a slip of the teacher's.
            error = type("NameError", (NameError,), {}) if owner.__name__ == "builtins" else AttributeError
            raise error(f"this test does not allow `{name}`")

        if _is_librarys(owner):
            setattr(self.watched(owner, name), name, gone)
        else:
            delattr(owner, name)

    def import_all(self, module: str) -> None:
        self._stars.append(__import__(module, fromlist=["__all__"]))

    @contextmanager
    def using(self, theirs: tuple[str, ...], changing: tuple[str, ...] = ()) -> Iterator[None]:
        """The notebook has the names `theirs`, and its functions assign those in `changing`."""
        self._theirs, self._changing = theirs, changing
        for name in theirs:
            self._scope.pop(name, None)
        yield

    @contextmanager
    def as_main(self) -> Iterator[None]:
        """`__main__` has the names that `globals()` has, but lists only the tests' own."""

        def get(_: Any, name: str) -> Any:
            with suppress(KeyError):
                if name != "load_tests":  # by which the student would choose what `unittest.main` runs
                    return self[name]
            raise AttributeError(name)

        methods = {
            "__getattr__": get,
            "__setattr__": lambda _, name, value: self.__setitem__(name, value),
            "__delattr__": lambda _, name: self.__delitem__(name),
            "__dir__": lambda _: list(self._scope),
        }
        main, sys.modules["__main__"] = (
            sys.modules["__main__"],
            type("Main", (ModuleType,), methods)("__main__"),
        )
        try:
            yield
        finally:
            sys.modules["__main__"] = main

    # nbgrader's rules

    @contextmanager
    def in_place(self, leaves: list[str], copies: list[str]) -> Iterator[None]:
        """The cell stands in for the notebook's copy of it, and sets the same names there.

        Later or hidden tests rely on those in `copies`, so the notebook gets nothing by which to change them.
        """
        self._leaves = {} if self._is_repeating else {name: name in copies for name in (*leaves, *copies)}
        self._left = {name: self._scope[name] for name in self._leaves if name in self._scope}
        try:
            with redirect_stderr(io.StringIO()) as errors, warnings.catch_warnings(action="ignore"):
                yield
            assert not errors.getvalue(), f"It printed to sys.stderr: {errors.getvalue()}"
        finally:
            self.withhold(*self._leaves)

    def withhold(self, *names: str) -> None:
        """The notebook gets these names as they are now, and no later value."""
        for name in names:
            self._left.pop(name, None)
        self._leave()
        self._leaves = {name: self._leaves[name] for name in self._leaves if name not in names}

    def _leave(self) -> None:
        for name, is_copied in self._leaves.items():
            if name in self._scope and (value := self._scope[name]) is not self._left.get(name, self):
                self._left[name] = value
                with suppress(TypeError):
                    setattr(self._student, name, _copied(value) if is_copied else value)

    def credit(self, value: Any, points: float) -> None:
        """A number as the cell's value is the points that it earns."""
        try:
            earned = float(_plain(repr(value)))
        except ValueError:
            return
        if earned > points:
            raise ValueError(f"the test cell's value, {earned:g}, is more than its {points:g} points")
        if 0 <= earned < points:
            error = AssertionError(f"It earns {earned:g} of its {points:g} points.")
            vars(error)["grader_credit"] = Fraction(str(earned)) / Fraction(str(points))
            raise error

    # Otter's rules

    @contextmanager
    def apart(self, message: str = "") -> Iterator[None]:
        """What the test assigns is forgotten after it."""
        try:
            yield
        except AssertionError as error:
            error.args = (" ".join([message, *map(str, error.args)]).strip(),)
            raise
        finally:
            self._scope = {}

    def call(self, test: Callable[..., Any]) -> None:
        """Its parameters ask for the notebook's names, and get None for those that it lacks."""
        arguments = {}
        for name in inspect.signature(test).parameters:
            try:
                arguments[name] = self._scope[name] if name in self._scope else self._find(name)
            except KeyError:
                arguments[name] = None
        if "env" in arguments:
            arguments["env"], self._missing = self.names(), [name for name in self._missing if name != "env"]
        test(**arguments)

    @contextmanager
    def showing(self, expected: str) -> Iterator[None]:
        with redirect_stdout(io.StringIO()) as output:
            yield
        shown, expected = _plain(output.getvalue()), _plain(expected)
        if (shown, expected) not in (("True", "1"), ("False", "0")):  # as doctest has it
            assert shown == expected

    def show(self, value: Any) -> None:
        pandas = sys.modules.get("pandas")
        if pandas and pandas.get_option("display.max_columns") == 0:  # it takes this for a terminal
            pandas.set_option("display.max_columns", 20)
        if value is not None:
            print(repr(value))


def _is_librarys(owner: Any) -> bool:
    return type(owner) is ModuleType or (
        isinstance(owner, type) and owner.__module__ not in ("__main__", __name__)
    )


def _copied(value: Any) -> Any:
    """Raises TypeError for a test's own class or one of its objects, and for a source of random numbers."""
    kind = type(value)
    if kind in (list, tuple, set):
        return kind(map(_copied, value))
    if kind is dict:
        return {key: _copied(item) for key, item in value.items()}
    if kind.__name__ in ("ndarray", "Series", "DataFrame"):
        return value.copy()
    is_tests_own = (
        __name__ in (kind.__module__, getattr(value, "__module__", None)) and kind is not FunctionType
    )
    if is_tests_own or "random" in kind.__module__.split("."):
        raise TypeError(kind)
    return value


def _plain(text: str) -> str:
    """Without trailing space, and with NumPy's numbers as Python's own, as NumPy before 2.0 shows them."""
    text = re.sub(r"\bnp\.(True|False)_", r"\1", text)
    text = re.sub(r"\bnp\.(?:u?int|float|str_)\d*\(([^()]*)\)", r"\1", text)
    return "\n".join(line.rstrip() for line in text.split("\n")).rstrip()
