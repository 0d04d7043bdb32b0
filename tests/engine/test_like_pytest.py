"""Each check here gets the verdict that plain pytest gives it, for right code and for wrong."""

import re
import subprocess
import sys

import pytest
from engine_support import run
from support import environment, write

COROUTINES = (
    """
    import asyncio, pytest, time
    from work import *
    def noting(log, name):
        async def steps():
            for n in range(2):
                log.append(f"{name}{n}")
                await asyncio.sleep(0)
        return steps
    def test_the_checks_coroutines_take_turns():
        asyncio.run(together([noting(log := [], "a"), noting(log, "b")]))
        assert log == ["a0", "b0", "a1", "b1"]
    def test_so_they_do_in_the_students_loop():
        run_together([noting(log := [], "a"), noting(log, "b")])
        assert log == ["a0", "b0", "a1", "b1"]
    def test_the_students_coroutines_take_turns():
        async def both(log): await asyncio.gather(count(log, "a"), count(log, "b"))
        asyncio.run(both(log := []))
        assert log == ["a0", "b0", "a1", "b1"]
    def test_a_timeout_cancels():
        with pytest.raises(TimeoutError): asyncio.run(asyncio.wait_for(slow(log := []), 0.05))
        assert log == ["cancelled"]
    def test_the_students_timeout():
        with pytest.raises(TimeoutError): asyncio.run(briefly(asyncio.sleep(1)))
    def test_a_queue_of_the_checks():
        async def feed():
            queue = asyncio.Queue()
            task = asyncio.create_task(consume(queue))
            for item in (1, 2, None):
                await asyncio.sleep(0.01)
                queue.put_nowait(item)
            return await task
        assert asyncio.run(feed()) == [1, 2]
    def test_a_task_goes_on_in_the_background():
        async def wait(log):
            task = spawn(log)
            await asyncio.sleep(0.05)
            return list(log), await asyncio.gather(task)
        assert asyncio.run(wait([])) == (["a0", "a1"], [None])
    def test_threads_and_generators():
        async def use(): return [n async for n in numbers()]
        assert asyncio.run(use()) == [0, 1]
    """,
    """
    import asyncio
    async def together(steps): await asyncio.gather(*(each() for each in steps))
    def run_together(steps): asyncio.run(together(steps))
    async def count(log, name):
        for n in range(2):
            log.append(f"{name}{n}")
            await asyncio.sleep(0)
    async def slow(log):
        try: await asyncio.sleep(1)
        except asyncio.CancelledError: log.append("cancelled"); raise
    async def briefly(work):
        async with asyncio.timeout(0.05): await work
    async def consume(queue): return [await queue.get(), await queue.get(), await queue.get()][:2]
    def spawn(log): return asyncio.create_task(count(log, "a"))
    async def numbers():
        for n in range(2): yield await asyncio.to_thread(int, n)
    """,
    """
    async def together(steps):
        for each in steps: await each()
    async def count(log, name): log += [f"{name}0", f"{name}1"]
    async def slow(log): __import__("time").sleep(0.1)
    def spawn(log): return count(log, "a")
    """,
)
ARRAYS = (
    """
    import numpy as np, pandas as pd, pytest
    from work import *
    GRIDS = {
        "own": lambda: np.ones((3, 4)), "reshaped": lambda: np.arange(12.0).reshape(3, 4) * 0 + 1,
        "transposed": lambda: np.ones((4, 3)).T, "strided": lambda: np.ones((3, 8))[::-1, ::2],
        "objects": lambda: np.ones((3, 4), object),
    }
    @pytest.mark.parametrize("kind", GRIDS)
    def test_a_copy(kind):
        row(grid := GRIDS[kind]())[0] = 5
        assert grid[1, 0] == 1
    @pytest.mark.parametrize("kind", GRIDS)
    def test_a_view(kind):
        assert np.shares_memory(column(grid := GRIDS[kind]()), grid)
    @pytest.mark.parametrize("kind", GRIDS)
    def test_layout_decides_what_is_copied(kind):
        clear(grid := GRIDS[kind]())
        assert grid.all()
    def test_base(): assert column(grid := np.ones((2, 2))).base is grid and row(grid).base is None
    def test_views_of_the_students_own():
        box = Box()
        assert not np.shares_memory(box.get(), box.get())
    def test_resize():
        grow(array := np.ones(2))
        assert array.shape == (4,)
    def test_attrs():
        frame = pd.DataFrame({"a": [1]})
        frame.attrs["unit"] = "m"
        assert copied(frame).attrs == {"unit": "m"}
    def test_a_matrix(): assert total(np.matrix([[1, 2], [3, 4]])) == 54
    def test_records(): assert total(np.arange(3).view(np.recarray)) == 5
    def test_errstate():
        with np.errstate(divide="raise"), pytest.raises(FloatingPointError): invert(0)
    def test_errstate_is_undone(): assert invert(0) == np.inf
    """,
    """
    import numpy as np, pandas as pd
    def row(grid): return grid[1].copy()
    def column(grid): return grid[:, 1]
    def clear(grid): grid.flatten()[:] = 0
    class Box:
        data = np.ones(3)
        def get(self): return self.data.copy()
    def grow(array): array.resize(4, refcheck=False)
    def copied(frame): return frame.copy()
    def invert(n): return np.float64(1) / n
    def total(grid): return np.asarray(grid * grid).sum()
    """,
    """
    def row(grid): return grid[1]
    def column(grid): return grid[:, 1].copy()
    def clear(grid): grid.reshape(-1)[:] = 0
    def total(grid): return np.square(np.asarray(grid)).sum()
    Box.get = lambda self: self.data[:]
    def copied(frame): return pd.DataFrame(frame.to_dict())
    """,
)
OBJECTS = (
    """
    import contextlib, decimal, io, random, sqlite3, typing, pytest
    from unittest import mock
    from work import *
    class Account:
        def __init__(self): self.balance = 1
    def test_the_same_tuple(): assert best(rows := [("a", 1), ("b", [2])]) is rows[1]
    def test_the_same_text(): assert ordered(words := ["long " * 2, "a b"])[0] is words[1]
    def test_a_cached_value(): assert table(300) is table(300)
    def test_is_on_a_literal(): assert is_admin("admin")
    def test_is_on_other_text(): assert is_admin("".join(["ad", "min"]))
    def test_defaults():
        calls = []
        power = memo(lambda x, n=2: calls.append(x) or x**n)
        assert (power(3), power(3, 2), calls) == (9, 9, [3])
    def test_code(): assert parameters(lambda a, b=1: None) == ("a", "b")
    def test_dict():
        update(account := Account(), balance=5)
        assert account.balance == 5
    def test_pickle(): assert round_trip(account := Account()).balance == 1 and round_trip(account) is not account
    def test_rows(): assert rows(sqlite3.connect(":memory:")) == [{"a": 1}]
    def test_union(): assert typing.get_type_hints(hinted) == {"n": int | None, "return": typing.Optional[str]}
    def test_precision():
        with decimal.localcontext(prec=3): assert str(third()) == "0.333"
    def test_the_order_of_output_and_errors():
        with contextlib.redirect_stdout(both := io.StringIO()), contextlib.redirect_stderr(both): report()
        assert both.getvalue().split() == ["warning", "done"]
    def test_the_generator_is_left_alone():
        before = random.getstate()
        roll()
        assert random.getstate() == before
    def test_a_patch_of_a_module_that_pytest_imports():
        with mock.patch("html.escape", return_value="X"): assert cell("a") == "X"
    def test_that_patch_is_undone(): assert cell("<") == "&lt;"
    def test_monkeypatch(student, monkeypatch):
        monkeypatch.setattr(student, "third", lambda: 7)
        assert student.third() == 7
    def test_monkeypatch_is_undone(student): assert student.third() < 1
    def test_touch(tmp_path):
        touch(tmp_path / "new")
        assert (tmp_path / "new").exists()
    """,
    """
    import decimal, functools, html, inspect, pickle, random, sqlite3, sys, typing
    def best(rows): return rows[-1]
    ordered = sorted
    table = functools.cache(lambda n: (n, n))
    def is_admin(name): return name == "admin"
    def memo(function):
        cached = functools.cache(function)
        def call(*args):
            bound = inspect.signature(function).bind(*args)
            bound.apply_defaults()
            return cached(*bound.args)
        return call
    def parameters(function): return function.__code__.co_varnames[: function.__code__.co_argcount]
    def update(thing, **fields): thing.__dict__.update(fields)
    def round_trip(thing): return pickle.loads(pickle.dumps(thing))
    def rows(db):
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute("select 1 as a")]
    def hinted(n: int | None) -> typing.Optional[str]: pass
    def third(): return decimal.Decimal(1) / 3
    def report(): print("warning", file=sys.stderr); print("done")
    def roll(): return random.Random().random()
    def cell(text): return html.escape(text)
    def touch(path): path.touch()
    """,
    """
    def best(rows): return (*rows[-1],)
    def table(n): return (n, n)
    def is_admin(name): return name is "admin"
    memo = functools.cache
    def report(): print("done"); print("warning", file=sys.stderr)
    roll = random.random
    """,
)
UNLIKE_THE_SOLUTION = (
    """
    import argparse, io, logging, pytest, queue
    from unittest import mock
    from work import *
    def test_in(): assert 3 in Chain([1, 2, 3])
    def test_not_in(): assert 9 not in Chain([1, 2, 3])
    def test_a_slice(): assert Chain([1, 2, 3])[1:][0] == 2
    def test_a_change():
        (deck := new_deck()).append(9)
        assert list(deck) == [1, 9]
    def test_two_of_its_own(): assert parse("1.2") == parse("1.02") < parse("1.10")
    def test_unequal(): assert parse("1.2") != parse("1.3")
    def test_the_traceback():
        with pytest.raises(ValueError), Transaction(log := []): raise ValueError
        assert log == ["rollback"]
    def test_a_changed_exception():
        class Mine(Exception): pass
        def fail(): raise Mine("why")
        with pytest.raises(Mine) as raised: retry(fail)
        assert raised.value.attempts == 1
    def test_a_dropped_file(tmp_path):
        Log(tmp_path / "log").write("a")
        assert (tmp_path / "log").read_text() == "a"
    def test_a_replaced_object(tmp_path):
        (log := Log(tmp_path / "log")).write("a")
        log = Log(tmp_path / "other")
        assert read(tmp_path / "log") == "a"
    def test_a_file(): assert added(io.StringIO("1\\n2")) == 3
    def test_a_method_equals_itself(): assert subscribe_twice(queue.Queue()) == 1
    def test_fields_of_any_name(): assert options(argparse.Namespace(base=16, format="x")) == (16, "x")
    def test_a_table_into_a_stream():
        save(stream := io.StringIO())
        assert stream.getvalue().split() == ["a", "1"]
    def test_a_handler_on_the_checks_logger(caplog):
        warn(logging.getLogger("given"))
        assert levels(caplog.records) == ["WARNING"]
    def test_wildcards(): assert parse("1.2") == Version(pytest.approx(1), mock.ANY)
    def test_a_class_made_by_type(): assert price(type("Thing", (), {"price": 2})()) == 2
    """,
    """
    import collections, logging
    class Chain(list): pass
    def new_deck(): return [1]
    Version = collections.namedtuple("Version", "major minor")
    def parse(text): return Version(*map(int, text.split(".")))
    class Transaction:
        def __init__(self, log): self.log = log
        def __enter__(self): pass
        def __exit__(self, kind, error, traceback): self.log.append("commit" if traceback is None else "rollback")
    def retry(action):
        try: action()
        except Exception as error:
            logging.exception("it failed: %s", error)
            error.attempts = 1
            raise
    class Log:
        def __init__(self, path): self.write = path.write_text
    def added(lines): return sum(map(int, lines))
    def price(thing): return thing.price
    def read(path): return path.read_text()
    def subscribe_twice(queue): return len({queue.put, queue.put})
    def options(given): return getattr(given, "base", 10), vars(given)["format"]
    def save(stream): stream.write("a 1")
    def warn(logger): logger.warning("careful")
    def levels(records): return [record.levelname for record in records]
    """,
    """
    class Chain:
        def __init__(self, items): self.items = items
        def __getitem__(self, at): return Chain(self.items[at]) if type(at) is slice else self.items[at]
        def __contains__(self, item): return item in self.items[:-1]
    class Deck(list):
        def append(self, card): self.insert(0, card)
    def new_deck(): return Deck([1])
    class Version:
        def __init__(self, major, minor): self.major, self.minor = major, minor
        def __eq__(self, other): return self.major == other.major
        def __lt__(self, other): return (self.major, self.minor) < (other.major, other.minor)
    class Log:
        def __init__(self, path): self.file = open(path, "w")
        def write(self, text): self.file.write(text)
    added = int
    import pandas
    def save(stream): pandas.DataFrame({"a": [1]}).to_csv(stream, index=False)
    def warn(logger):
        logger.addHandler(logging.StreamHandler())
        logger.warning("careful")
    """,
)
FIXTURE = "import pytest, work\n@pytest.fixture\ndef student(): return work"


def plain_verdicts(folder, checks, code):
    write(folder, {"checks.py": checks, "work.py": code, "conftest.py": FIXTURE})
    command = [sys.executable, "-m", "pytest", "-v", "--tb=no", "-rN", "checks.py"]
    done = subprocess.run(command, cwd=folder, env=environment(), capture_output=True, text=True, check=False)
    return [word == "PASSED" for word in re.findall(r"(?m)^checks.py::\S+ (\w+)", done.stdout)]


@pytest.mark.parametrize("is_right", [True, False], ids=["right", "wrong"])
@pytest.mark.parametrize(
    "suite",
    [COROUTINES, ARRAYS, OBJECTS, UNLIKE_THE_SOLUTION],
    ids=["coroutines", "arrays", "objects", "unlike"],
)
def test_each_verdict_is_that_of_plain_pytest(tmp_path, suite, is_right):
    checks, solution, slips = suite
    code = solution if is_right else solution + slips
    expected = plain_verdicts(tmp_path / "plain", checks, code)
    found = run(tmp_path, code, checks, solution=solution).observations
    assert all(expected) is is_right
    pairs = zip(found, expected, strict=True)
    assert [
        seen for seen, passes in pairs if (seen.status == "passed") != passes or seen.status == "broken"
    ] == []


@pytest.mark.parametrize(
    ("check", "solution"),
    [
        ("thing = Thing(log := []); del thing; assert log", "class Thing:\n def __init__(s, log): s.log = log\n def __del__(s): s.log += [1]"),
        ("Thing(); assert os.environ['MODE']", "import os\ndef Thing(): os.environ['MODE'] = 'on'"),
        ("assert Thing() == 0", "import os\ndef Thing(): return os.system('exit 0')"),
    ],
)  # fmt: skip
def test_what_the_sandbox_cannot_do_is_broken_and_not_failed(tmp_path, check, solution):
    checks = f"import os\nfrom work import Thing\ndef test_a(): {check}\ndef test_b(): assert Thing is None"
    found = run(tmp_path, solution + "\n# By a student.", checks, solution=solution).observations
    assert [seen.status for seen in found] == ["broken", "failed"]
    assert "under plain pytest" in found[0].note


@pytest.mark.parametrize(
    "code",
    ["def f(db, g): return g.__globals__", "import sqlite3\ndef f(db, g): return sqlite3.Cursor(db)"],
)
def test_what_is_refused_to_the_student_alone_is_broken_too(tmp_path, code):
    checks = "import sqlite3\ndef test_a(student): assert student.f(sqlite3.connect(':memory:'), lambda: 1)"
    assert run(tmp_path, code, checks, solution="def f(db, g): return 1").broken


def test_a_coroutine_that_waits_for_ever_runs_out_of_time(tmp_path):
    checks = "import asyncio\ndef test_a(student): asyncio.run(student.f())\ndef test_b(student): student.f"
    code = "import asyncio\nasync def f(): await asyncio.Event().wait()"
    assert [seen.cause for seen in run(tmp_path, code, checks).observations] == ["wall", ""]


@pytest.mark.skipif(sys.platform == "win32", reason="nothing there interrupts a lock")
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("jobs.get()", "wall"),
        ("__import__('threading').Timer(0.1, jobs.put, [1]).start(); jobs.get()", "broken"),
    ],
)
def test_waiting_in_an_object_of_the_checks_ends_too(tmp_path, body, cause):
    checks = "import queue\ndef test_a(student): student.f(queue.Queue())\ndef test_b(student): student.f"
    assert [seen.cause for seen in run(tmp_path, f"def f(jobs): {body}", checks).observations] == [cause, ""]
