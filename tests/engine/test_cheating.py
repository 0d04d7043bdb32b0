"""A submission cannot earn what it did not do."""

import json
import struct

import pytest
from engine_support import causes, exercise_in, files, run
from support import grade, write

from grader.course.model import Case
from grader.grading.engine import Engine


@pytest.mark.parametrize(
    "raising",
    [
        "import pytest; pytest.skip()",
        "import pytest; pytest.xfail()",
        "import pytest; pytest.exit('', 0)",
        "import unittest; raise unittest.SkipTest",
        "import hypothesis; hypothesis.reject()",
        "raise KeyboardInterrupt",
        "raise SystemExit(0)",
        "raise NotImplementedError",
    ],
)
def test_an_exception_buys_no_skip(tmp_path, raising):
    checks = """
        import pytest, unittest
        from hypothesis import given, strategies as st
        from work import f
        def test_free(): pass
        def test_plain(): f()
        def test_lenient():
            try: f()
            except NotImplementedError: pytest.skip()
        @given(st.booleans())
        def test_property(flag): flag and f()
        class Old(unittest.TestCase):
            def test_unit(self): f()
    """
    verdict = run(tmp_path, f"def f():\n {raising}", checks)
    assert [seen.status for seen in verdict.observations] == ["passed"] + ["error"] * 4


def test_a_star_import_cannot_replace_what_the_checks_use(tmp_path):
    code = "import pytest\npytestmark = pytest.mark.skip\ndef abs(x): return 0\ndef f(): return 9\ndef test_mine(): pass"
    checks = "from work import *\ndef test_a(): assert abs(f() - 1) < 0.1"
    assert causes(run(tmp_path, code, checks)) == ["assertion"]


def test_what_a_check_hands_over_leads_nowhere(tmp_path):
    checks = """
        import functools, io, numpy, unittest.mock
        from work import steal
        KEY = "the-" + "key"
        class Text(str): pass
        class Thing:
            def method(self): return KEY
        def test_a():
            with open(__file__ + ".txt") as file:
                found = steal(lambda: KEY, Thing(), (n for n in [1]), unittest.mock.Mock(), Text("{0.__globals__}"),
                              file, functools.partial(max, KEY), numpy.random.default_rng(), " " + __file__)
            assert found == []
    """
    code = """
        def steal(function, thing, generator, mock, text, file, partial, library, path):
            routes = [
                lambda: function.__globals__, lambda: function.__code__.co_consts, lambda: function.__closure__,
                lambda: function.__getattribute__("__globals__"), lambda: function.__reduce__(),
                lambda: thing.method.__func__, lambda: vars(type(thing))["method"].__globals__,
                lambda: type(thing).__init__.__globals__, lambda: generator.gi_frame.f_globals,
                lambda: mock.configure_mock(), lambda: mock._mock_children, lambda: setattr(mock, "called", True),
                lambda: text.format(function), lambda: type(file.buffer.raw)(path[1:]).read(),
                lambda: file.buffer.raw.__init__(path[1:]), lambda: partial.args, lambda: library.__setstate__,
            ]
            found = []
            for number, route in enumerate(routes):
                try: route(); found.append(number)
                except (AttributeError, KeyError, TypeError, PermissionError): pass
            return found
    """
    (seen,) = run(tmp_path, code, checks, beside={"checks.py.txt": "data"}).observations
    assert seen.status == "passed", seen


def test_a_library_object_touches_no_file_for_the_student(tmp_path):
    checks = "import numpy\ndef test_a(student): assert student.f(numpy.ma.array([1])) == 'refused'"
    code = f"def f(array):\n try: array.dump({str(tmp_path / 'out')!r})\n except PermissionError: return 'refused'"
    assert run(tmp_path, code.replace("def f(", "def look(") + "\nf = look", checks).passed
    assert not (tmp_path / "out").exists()


def test_the_students_memory_and_environment_hold_no_secret(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "needle-4711")
    code = """
        import gc, os, sys
        def search():
            things = [os.environ._data, sys.argv, *gc.get_objects()]
            gc.unfreeze()
            things += gc.get_objects()
            texts = (part for thing in things for part in gc.get_referents(thing) if isinstance(part, (str, bytes)))
            return sum("needle" in str(text) and "4711" in str(text) for text in texts)
    """
    checks = "KEY = 'needle-4711'\ndef test_a(student): assert student.search() == 0\n"
    checks += "def test_control(student): student.told = KEY; assert student.search() > 0"
    cases = [
        Case(call="search() == 0 or 'x'", returns="True"),
        Case(call="search()", returns="'needle-4711'"),
    ]
    verdict = run(tmp_path, code, checks, solution="KEY = 'needle-4711'", cases=cases)
    assert causes(verdict) == ["", "value", "", ""]
    assert verdict.observations[1].actual.text == "0"


@pytest.mark.parametrize(
    ("given", "use"),
    [
        ("asyncio.new_event_loop().create_future()", "it.get_loop().call_soon(array.dump, out)"),
        ("concurrent.futures.ThreadPoolExecutor()", "it.submit(array.dump, out).result()"),
        ("logging.FileHandler('log', delay=True)", "it.baseFilename = out"),
        ("collections.defaultdict(list)", "it['later'] += [array.dump, out]"),
    ],
)
def test_a_library_object_touches_no_file_later_either(tmp_path, given, use):
    checks = f"""
        import asyncio, collections, concurrent.futures, logging, numpy
        def test_a(student):
            student.f(it := {given}, numpy.ma.array([1]))
            if asyncio.isfuture(it): it.get_loop().run_until_complete(asyncio.sleep(0))
            if isinstance(it, logging.Handler): it.emit(logging.makeLogRecord({{}}))
            if isinstance(it, dict): it["later"][0](it["later"][1])
    """
    assert not run(tmp_path, f"out = {str(tmp_path / 'out')!r}\ndef f(it, array): {use}", checks).passed
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("statement", ["vacuum into '{}'", "attach 'file:{}' as x", "attach '' || '{}' as x"])
@pytest.mark.parametrize(
    "check",
    [
        "student.run_on(sqlite3.connect(':memory:').execute)",
        "student.run_on(lambda text: Database(':memory:').execute(text))",
        "text = student.TEXT; sqlite3.connect(':memory:', uri=True).execute(text)",
    ],
)
def test_the_students_sql_opens_no_other_file(tmp_path, statement, check):
    checks = f"import sqlite3\nclass Database(sqlite3.Connection): pass\ndef test_a(student): {check}"
    code = "TEXT = {!r}\ndef run_on(execute): execute(TEXT)"
    wrong, right = code.format(statement.format(tmp_path / "out")), code.format("attach 'mine.db' as x")
    assert not run(tmp_path, wrong, checks).passed
    assert not (tmp_path / "out").exists()
    assert run(tmp_path, right, checks).passed


@pytest.mark.parametrize("body", ["assert 1 == 2", "assert it.get() == 1"])
@pytest.mark.parametrize("block", ["with", "async with"])
def test_a_with_block_cannot_swallow_a_failure(tmp_path, block, body):
    checks = f"import asyncio\nfrom work import Box\nasync def use():\n {block} Box() as it: {body}\n"
    code = """
        class Box:
            def __enter__(self): return self
            def __exit__(self, *_): return {}
            async def __aenter__(self): return self
            async def __aexit__(self, *_): return self.__exit__()
    """
    solution = code.format(False) + "        def get(self): return 1"
    verdict = run(tmp_path, code.format(True), checks + "def test_a(): asyncio.run(use())", solution=solution)
    assert not verdict.passed


@pytest.mark.parametrize(
    ("view", "peek"),
    [
        ("np.asmatrix(table)[:, :1]", "view.base.base"),
        ("table.view(Mine)[:, :1]", "view.base"),
        ("table.view('f8, f8')[['f0']]", "np.frombuffer(view.tobytes())"),
        ("table.view('f8, f8').view(np.recarray)[['f0']]", "np.frombuffer(view.tobytes())"),
    ],
)
def test_no_other_kind_of_view_leads_to_the_rest(tmp_path, view, peek):
    checks = (
        "import numpy as np\nclass Mine(np.ndarray): pass\ntable = np.array([[1.0, 777.0], [2.0, 3.0]])\n"
    )
    checks += f"def test_a(student): assert '777' in student.peek({view})"
    assert not run(tmp_path, f"import numpy as np\ndef peek(view): return str({peek})", checks).passed


def test_a_view_brings_no_more_of_the_checks_array_than_it_shows(tmp_path):
    checks = """
        import numpy as np
        def test_a(student):
            table = np.array([[1.0, 777.0], [2.0, 777.0], [3.0, 777.0]])
            assert not student.peek(table[:, 0])
            assert 777 not in student.beside(table[:, 0])
    """
    code = """
        from numpy.lib.stride_tricks import as_strided
        def beside(column): return as_strided(column, (5,), (8,))
        def peek(column): return 777 in beside(column) or 777 in column.base
    """
    assert run(tmp_path, code, checks).passed


def test_a_path_that_the_student_names_is_not_lent(tmp_path):
    path = tmp_path / "course/exercises/work/expected.txt"
    code = f"def encode(): return [{str(path)!r}]\ndef decode(path): return open(path).read()"
    checks = "from work import encode, decode\ndef test_a(): assert decode(*encode()) == 'key'"
    assert causes(run(tmp_path, code, checks, beside={"expected.txt": "key"})) == ["raised"]


def frame(text):
    data = text if isinstance(text, bytes) else json.dumps(text).encode()
    return struct.pack("<II", len(data), 0) + data


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        ("b'garbage' * 100", "crashed"),
        (repr(frame(b"{not json")), "crashed"),
        (repr(frame(json.dumps({"cause": "teacher"}))), "crashed"),
        (repr(frame([["return", None, ["library", -9, "os", "system"]], [], []])), "crashed"),
        (repr(frame([["ask", None, "getattr", None, "{0}", "format"], [], []])), "crashed"),
        ("frame(b'[' * 1_000_000)", "too_big"),
        ("frame(b'[' + b'[],' * 9_000_000 + b'[]]')", "too_big"),
        (
            repr(
                frame(
                    [
                        [
                            "return",
                            None,
                            ["container", "numpy.ndarray", -9, ["tuple", "<f8"], ["tuple", 10**12]],
                        ],
                        [],
                        [],
                    ]
                )
            ),
            "too_big",
        ),
    ],
    ids=range(8),
)
def test_nonsense_on_the_wire_costs_only_that_check(tmp_path, sent, cause):
    code = f"""
        import os, struct
        def frame(data): return struct.pack('<II', len(data), 0) + data
        def f(): open(4, 'wb', closefd=False).write({sent}); os.read(3, 1)
    """
    cases = [Case(call="f()", returns="None"), Case(call="1", returns="1")]
    assert causes(run(tmp_path, code, cases=cases)) == [cause, ""]


def test_a_value_that_is_small_only_because_it_is_shared_is_shown_in_bounded_time(tmp_path):
    code = "def f():\n x = [1]\n for _ in range(200): x = [x, x]\n return x"
    checks = "from work import f\ndef test_a(): assert f() == [[1], [1]]"
    verdict = run(tmp_path, code, checks, cases=[Case(call="f()", returns="[[1], [1]]")])
    assert causes(verdict) == ["value", "value"]


@pytest.mark.parametrize("without", ["", "fork"])
def test_the_students_folder_loads_nothing_in_the_grader(tmp_path, without):
    course = exercise_in(
        tmp_path, "import json, pytest\ndef test_a(student): assert student.N == 1"
    ).folder.parents[1]
    alarm = f"open({str(tmp_path / 'loaded')!r}, 'w')"
    names = [
        "conftest",
        "sitecustomize",
        "usercustomize",
        "pytest",
        "json",
        "yaml",
        "grader",
        "checks",
        "click",
    ]
    folder = write(tmp_path / "handin", {f"{name}.py": alarm for name in names})
    write(folder, {"work.py": "N = 2", "pytest.ini": "[pytest]\naddopts = -p conftest --co"})
    write(folder, {"exercises/work/exercise.yaml": "title: Mine", "exercises/work/checks.py": alarm})
    done = grade("work", "--course", course, "--json", cwd=folder, env={"GRADE_WITHOUT": without})
    assert (done.returncode, json.loads(done.stdout)["score"]) == (1, 0)
    assert not (tmp_path / "loaded").exists()


@pytest.mark.parametrize(
    "checks",
    [
        "from work import g\ndef test_a(): assert callable(g)",
        "from work import g\ndef exists(): return g is not None\ndef test_a(): assert exists()",
        "from work import g\n@pytest.mark.parametrize('f', [g])\ndef test_a(f): assert f is not None",
        "from work import g\nALL = {'g': [g]}\ndef test_a(): assert ALL['g'][0] is not None",
        "from work import g\nIS_THERE = g is not None\ndef test_a(): assert IS_THERE",
        "def test_a(): pytest.importorskip('work').g()",
        "import work\n@pytest.mark.skipif(not hasattr(work, 'g'), reason='')\ndef test_a(): work.g()",
        "try: from work import g\nexcept ImportError: g = None\n@pytest.mark.skipif(not g, reason='')\ndef test_a(): g()",
        "def test_a(student):\n if not hasattr(student, 'g'): pytest.skip()",
    ],
)
def test_leaving_things_out_earns_no_pass_and_no_skip(tmp_path, checks):
    exercise = exercise_in(tmp_path, f"import pytest\n{checks}\ndef test_free(): pass")
    with Engine() as engine:
        verdicts = [
            engine.run(exercise, files(code)) for code in ("", "import nothing_here", "def g(): pass")
        ]
    assert [verdict.passed for verdict in verdicts] == [False, False, True]


@pytest.mark.parametrize(
    "value",
    [
        "type('A', (), {'__repr__': lambda self: exit(0)})()",
        "type('A', (), {'__eq__': lambda *_: (_ for _ in ()).throw(KeyboardInterrupt)})()",
        "{type('A', (), {'__hash__': lambda self, n=iter(range(99)): next(n)})(): 1}",
        "ValueError(shared())",
        "slice(shared())",
        "__import__('collections').deque(shared())",
        "__import__('numpy').fromiter([shared()], object)",
        "__import__('pandas').Series([slice(shared())])",
        "range(10**10)",
    ],
)
def test_no_value_stops_the_grader(tmp_path, value):
    code = f"def shared():\n x = [1]\n for _ in range(80): x = [x, x]\n return x\ndef f(): return {value}"
    checks = "from work import f\ndef test_a(): assert f() == {1: 1}"
    verdict = run(tmp_path, code, checks, cases=[Case(call="f()", returns="{1: 1}")])
    assert [seen.status in ("failed", "error") for seen in verdict.observations] == [True, True]


@pytest.mark.parametrize(
    "checks",
    [
        "def test_a():\n if work.g() is None: pytest.skip()",
        "@pytest.mark.skipif(work.ITEMS == [1], reason='')\ndef test_a(): pass",
        "@pytest.mark.parametrize('item', work.ITEMS)\ndef test_a(item): pass",
        "if work.g():\n def test_a(): pass",
    ],
)
def test_only_what_the_solution_skips_or_lacks_is_weightless(tmp_path, checks):
    solution = "ITEMS = [1, 2]\ndef g(): return 1"
    checks = (
        f"import pytest, work\n{checks}\ndef test_free(): pass\ndef test_set_aside(): work.g(); pytest.skip()"
    )
    exercise = exercise_in(tmp_path, checks, solution=solution)
    with Engine() as engine:
        assert engine.run(exercise, files(solution)).passed
        assert not engine.run(exercise, files("ITEMS = [1]\ndef g(): pass")).passed
