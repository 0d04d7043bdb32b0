"""Every use of pytest's private parts. `pyproject.toml` allows only the versions that CI tries them on.

The runner calls pytest's hooks itself, since pytest's reports format the source of a check, which is slow
and must never be shown. What pytest would do as it made those reports is done here.
"""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest
from _pytest import config, logging, main, monkeypatch, skipping, tmpdir

_NEEDED = {
    *("mark", "main", "runner", "fixtures", "helpconfig", "python", "skipping", "unittest"),
    *("legacypath", "tmpdir", "monkeypatch", "recwarn", "subtests"),
}
_NOT_FOR_TESTS = (
    *("pastebin", "junitxml", "doctest", "cacheprovider", "stepwise"),
    *("setuponly", "setupplan", "faulthandler"),
)


def options(folder: str) -> list[str]:
    """pytest's command line for the checks in a folder: no settings, and only the plugins that they need."""
    unneeded = (f"-pno:{name}" for name in config.default_plugins if name not in _NEEDED)
    return [*unneeded, "-c", os.devnull, "--rootdir", folder, "--noconftest"]


def options_for_tests(folder: str) -> list[str]:
    """The same for a student's own tests, which have nearly all of pytest, and their conftest.py."""
    unneeded = (f"-pno:{name}" for name in _NOT_FOR_TESTS)
    places = ["--rootdir", folder, "--confcutdir", folder, "--basetemp", _temporary(folder)]
    return [*unneeded, *places, "-c", os.devnull, "--disable-plugin-autoload", "--capture=sys", "--tb=no"]


def _temporary(folder: str) -> str:
    return os.path.join(os.path.dirname(folder), "tmp")


def started_session() -> pytest.Session:
    """pytest as it is before it collects, which is most of its work on a small file. `finish` goes on."""
    folder = os.path.dirname(os.__file__)  # any that holds no conftest.py
    settings = config._prepareconfig([*options_for_tests(folder), folder])
    session = pytest.Session.from_config(settings)
    settings._do_configure()
    settings.hook.pytest_sessionstart(session=session)
    # The streams and open files of this process will be gone by then.
    plugin: Any = settings.pluginmanager.getplugin
    plugin("capturemanager").stop_global_capturing()
    plugin("logging-plugin").log_file_handler.setStream(io.StringIO()).close()
    return session


def finish(session: Any, folder: str, file: str, plugin: object) -> int:
    """Collect and run the file. Returns what pytest would exit with."""
    settings = session.config
    session.path = settings._rootpath = settings.pluginmanager._confcutdir = Path(folder)
    settings._tmp_path_factory._given_basetemp = Path(_temporary(folder))
    settings.args = [os.path.join(folder, file)]
    settings.pluginmanager.register(plugin)
    capture = settings.pluginmanager.getplugin("capturemanager")
    capture.start_global_capturing()
    capture.suspend_global_capture()
    try:
        return int(main._main(settings, session) or 0)
    except (pytest.exit.Exception, KeyboardInterrupt) as stop:
        code = getattr(stop, "returncode", None)
        return int(pytest.ExitCode.INTERRUPTED if code is None else code)


def without_debugger(session: pytest.Session) -> None:
    """The other plugins read these options of the debugger's, which is left out."""
    session.config.option.trace = session.config.option.usepdb = False


class _Imported(pytest.Module):
    imported: ModuleType

    def _getobj(self) -> ModuleType:
        return self.imported


def module_node(session: pytest.Session, module: ModuleType) -> pytest.Module:
    """The node of a module that has been imported already."""
    node = _Imported.from_parent(session, path=Path(str(module.__file__)))
    node.imported = module
    session.config.pluginmanager.consider_module(module)
    return node


@contextmanager
def running(item: Any) -> Iterator[None]:
    """Prepare pytest for one check's setup, call and teardown, and clean up after them."""
    if (made := item.config._tmp_path_factory._basetemp) is not None:
        made.mkdir(parents=True, exist_ok=True)  # the student's code may have removed it
    item.stash[tmpdir.tmppath_result_key] = {}
    with warnings.catch_warnings():
        for marker in item.iter_markers("filterwarnings"):
            for text in marker.args:
                warnings.filterwarnings(*config.parse_warning_filter(text, escape=False))
        yield
    vars(item).update(_request=False, funcargs=None)  # lets go of the check's handles


def tear_down(session: pytest.Session) -> None:
    session._setupstate.teardown_exact(None)


def unittest_errors(item: pytest.Item) -> list[BaseException]:
    return [info.value for info in vars(item).pop("_excinfo", ())]


def arguments(item: pytest.Function) -> dict[str, Any]:
    return {name: item.funcargs[name] for name in item._fixtureinfo.argnames}


def is_set_aside(item: Any) -> bool:
    """Whether marks skip the check, or expect it to fail."""
    skipped = any(getattr(each, "__unittest_skip__", False) for each in (vars(item).get("_obj"), item.cls))
    return skipped or bool(skipping.evaluate_skip_marks(item) or skipping.evaluate_xfail_marks(item))


def patch_target(dotted: str) -> tuple[Any, str]:
    """The object and the attribute that `monkeypatch.setattr` takes this name for."""
    name, owner = monkeypatch.derive_importpath(dotted, raising=False)
    return owner, name


def is_approx(value: Any) -> bool:
    return type(value).__module__.startswith("_pytest") and "expected" in vars(value)


@contextmanager
def captured_logs(item: pytest.Item) -> Iterator[pytest.LogCaptureFixture]:
    handler = item.stash[logging.caplog_handler_key] = logging.LogCaptureHandler()
    item.stash[logging.caplog_records_key] = {"call": handler.records}
    fixture = pytest.LogCaptureFixture(item, _ispytest=True)
    with logging.catching_logs(handler):
        yield fixture
    fixture._finalize()
