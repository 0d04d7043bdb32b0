"""The tests cannot read the module's code, or tell its versions apart without using them."""

import pytest
from support import source

from grader.grading.student_tests.suite import Suite

RIGHT = '''
    """A shop."""
    import copy, logging, math, traceback, warnings

    def total(prices, start=0):
        """The sum."""
        marker = "SECRET"
        return sum(prices, start)

    def apply(function, *values):
        return function(*values)

    def root(x):
        return math.sqrt(x)

    def read(path):
        return open(path).read()

    def complain():
        logging.getLogger("shop").warning("careful")
        warnings.warn("careful")
        try:
            {}[0]
        except KeyError:
            traceback.print_exc()
            raise ValueError("no")

    def count():
        yield 1

    class Cart:
        """Holds items."""
        def add(self, item=None):
            return copy.copy(item)
'''
FAULTY = (
    RIGHT.replace('"""A shop."""', '"""The faulty shop."""\n\n\n    import sys\n    _extra = 1')
    .replace('start=0):\n        """The sum."""', "start=1):\n        other = 5")
    .replace('"""Holds items."""', "pass")
    .replace("item=None", "item=()")
)
LOOKS = [
    "inspect.getsource(shop)",
    "inspect.getsource(shop.total)",
    "inspect.getsource(shop.Cart)",
    "open(shop.__file__).read()",
    "shop.read(shop.__file__)",
    "shop.__loader__.get_source('shop')",
    "shop.total.__code__.co_consts",
    "vars(shop.total.__code__)",
    "shop.total.__globals__",
    "shop.total.__defaults__",
    "shop.Cart().add.__func__.__code__.co_code",
    "shop.count().gi_frame.f_code.co_consts",
    "shop.count().gi_code",
    "dis.Bytecode(shop.total).dis()",
    "inspect.getmembers(shop.total)",
    "[inspect.signature(each) for each in (shop.total, shop.Cart.add, shop.Cart().add)]",
    "[each.__doc__ for each in (shop, shop.total, shop.Cart, shop.Cart())]",
    "dir(shop), list(vars(shop)), hasattr(shop, 'sys'), hasattr(shop, '_extra'), dir(shop.Cart)",
    "list(vars(shop.Cart)), shop.Cart.__firstlineno__",
    "shop.apply(inspect.getsource, shop.total)",
    "shop.apply(getattr, shop.total, '__code__')",
    "shop.apply(eval, 'total.__code__.co_consts')",
    "shop.apply('{0.__code__.co_consts}'.format, shop.total)",
    "shop.apply(lambda: [frame.filename.endswith('shop.py') for frame in inspect.stack()].count(True))",
    "patched('math.sqrt', eval, lambda: shop.root('total.__code__.co_consts'))",
    "patched('shop.sum', getattr, lambda: shop.total(shop.total, '__code__'))",
    "type('Mine', (shop.Cart, str), {})('{0.__code__.co_consts}').format(shop.total)",
    "raised(), capsys.readouterr().err.replace(os.getcwd(), ''), [w.lineno for w in recwarn]",
    "[record.lineno for record in caplog.records]",
    "[each.co_name for each in traced()]",
    "[1 for each in gc.get_objects() if type(each) is type(raised) and each.__name__ == 'total']",
    "[(path.name, path.stat().st_size) for path in sorted(Path.cwd().parent.rglob('*.py'))]",
    "sorted(os.environ), sys.argv, random.random(), os.urandom(4)",
    "Path('kept').exists(), Path('kept').touch()",
]  # fmt: skip
SPY = """
    import dis, gc, inspect, os, random, re, sys, traceback
    from pathlib import Path
    from unittest import mock
    import pytest, shop

    def patched(name, value, then):
        with mock.patch(name, value):
            return then()

    def raised():
        with pytest.raises(ValueError) as caught:
            shop.complain()
        chain = (caught.value, caught.value.__context__)
        return [f.lineno for e in chain if e for f in traceback.extract_tb(e.__traceback__) if "shop" in f.filename]

    def traced():
        seen = []
        sys.settrace(lambda frame, *_: seen.append(frame.f_code))
        shop.root(1)
        sys.settrace(None)
        return [code for code in seen if "shop" in code.co_filename]

    def test_look(capsys, caplog, recwarn):
        try:
            seen = repr(LOOK)
        except Exception as error:
            seen = type(error).__name__
        seen = re.sub(r"0x\\w+", "", seen)
        pytest.fail(f"{'SECRET' in seen} {hash(seen)} {seen}")
"""  # noqa: E501


@pytest.mark.parametrize("look", LOOKS)
def test_every_version_looks_alike_and_shows_no_code(grader, exercise, look):
    spy = source(SPY.replace("LOOK", f"({look})"))
    suite = Suite(grader.marking.judge.warm, exercise(RIGHT, ""), {"test_work.py": spy})
    runs = [suite.run({"shop.py": source(code)}) for code in (RIGHT, FAULTY)]
    right, faulty = (run.failed[0][1].message for run in runs)
    assert right == faulty
    assert right.startswith("False ")


def test_addresses_are_no_fingerprint(grader, exercise):
    spy = (
        b"import shop\ndef test_it():\n    raise ValueError(repr(shop.Cart())[-5:], hash(shop.total) % 4096)"
    )
    suite = Suite(grader.marking.judge.warm, exercise(RIGHT, ""), {"test_work.py": spy})
    right = {"shop.py": source(RIGHT)}
    assert len({suite.run(right).failed[0][1].message for _ in range(6)}) > 2


def test_tests_that_read_the_source_get_no_grade(grader, exercise):
    teachers = "import shop\ndef test_it():\n    assert shop.total([1]) == 1"
    reader = b"import inspect, shop\ndef test_it():\n    assert 'start=0' in inspect.getsource(shop)"
    verdict = grader.verdict(exercise(RIGHT, teachers, [("start=0", "start=1")]), {"test_work.py": reader})
    assert verdict.broken and not verdict.score
