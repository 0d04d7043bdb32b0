import importlib
import runpy
import sys


def test_importing_runs_it(typed, capsys):
    typed("A")
    sys.modules.pop("work", None)
    import work

    assert (capsys.readouterr().out, work.name) == ("Hello, A!\n", "A")
    typed("B")
    importlib.reload(work)
    assert capsys.readouterr().out == "Hello, B!\n"


def test_run_module(typed, capsys):
    typed("C")
    sys.modules.pop("work", None)
    runpy.run_module("work", run_name="__main__")
    assert capsys.readouterr().out == "Hello, C!\n"
