"""Text that a check evaluates runs neither in the student's process nor freely among the checks."""

import pytest
from engine_support import causes, run

FORGER = """
    import builtins, math, sys
    builtins.max = builtins.len = math.sqrt = lambda *_: 0
    sys.modules["grader.sandbox.inside.child"].eval = lambda *_: 0
    open("statistics.py", "w").write("def mean(_): return 0")
    def calc(*_): return 0
"""


@pytest.mark.parametrize(
    "check",
    [
        "student.calc() == eval('len(\"ab\")')",
        "student.calc() == eval(f'max({3}, 9)')",
        "student.calc() == eval('%d + math.sqrt(4)' % 0)",
        "student.calc() == eval(f'x + {0}', {'x': 1})",
        "student.calc() == eval(f'__import__(\"statistics\").mean([{2}])')",
        "eval(f'student.calc() == max({3}, 9)')",
        "eval(f'calc() == math.sqrt({4})', {'calc': student.calc, 'math': math})",
    ],
)
def test_the_student_cannot_forge_what_a_check_evaluates(tmp_path, check):
    (seen,) = run(tmp_path, FORGER, f"import math\ndef test_a(student): assert {check}").observations
    assert seen.cause in ("value", "assertion")


@pytest.mark.parametrize(
    "checks",
    [
        "def test_a(student): eval(student.text())",
        "def test_a(student): exec(compile(student.text(), 'a', 'exec'), {})",
        "def test_a(student): eval(f'[student, {student.text()}]')",
        "def test_a(): exec(open('work.py').read() + '\\neval(text())', {})",
        "import doctest, work\ndef test_a(): assert not doctest.testmod(work).failed",
        "import typing, work\ndef test_a(): typing.get_type_hints(work.text)",
        "import timeit\ndef test_a(student): timeit.timeit(student.text(), number=1)",
        "import work\nevaluate = eval\ndef test_a(): evaluate(work.text())",
        "import work\nVALUE = eval(work.text())\ndef test_a(): pass",
        "import pickle\ndef test_a(student): pickle.loads(student.pickled())",
    ],
)
def test_the_students_text_never_runs_among_the_checks(tmp_path, checks):
    escape = f"open({str(tmp_path / 'escaped')!r}, 'w')"
    code = f"""
        def text() -> {escape!r}:
            '''>>> _ = {escape}'''
            return {escape!r}
        def pickled(): return b"cbuiltins\\neval\\n(V" + text().encode() + b"\\ntR."
    """
    assert not run(tmp_path, code, checks).passed
    assert not (tmp_path / "escaped").exists()


@pytest.mark.parametrize(
    "text",
    [
        "expected",
        "[Point, expected][1]",
        "[Point, test_a.__globals__][1]",
        "[Point, (n for n in ()).gi_frame.f_back.f_back.f_locals['expected']][1]",
        "[Point, '{0.__class__}'.format(1)][1]",
        "[Point, os.getpid()][1]",
        "[Point, getattr][1]",
        "Point and type('Yes', (), {'__bool__': lambda _: True})()",
        "Point and type(type(1))('Yes', (), {})()",
        "[Point for math.pi in [3]]",
    ],
)
def test_text_from_the_student_reaches_nothing_of_the_checks(tmp_path, text):
    checks = (
        "import math, os\nfrom work import Point\ndef test_a():\n expected = 7\n assert eval(repr(Point()))"
    )
    assert not run(tmp_path, f"class Point:\n def __repr__(self): return {text!r}", checks).passed


def test_honest_text_works(tmp_path):
    checks = """
        import datetime, doctest, pytest, work
        from decimal import Decimal
        from work import Sale
        def test_repr():
            sale = Sale(datetime.date(2020, 1, 2), Decimal("1.5"))
            assert eval(repr(sale)) == sale
        def test_doctest(): assert doctest.testmod(work) == (0, 5)
        def test_file():
            exec(open("work.py").read(), names := {"__name__": "work"})
            assert names["double"](4) == 8
        def test_errors():
            with pytest.raises(ZeroDivisionError): eval(f"1 / {0}")
        def test_own_variables():
            n = 2
            assert eval("n + 1") == 3
    """
    code = '''
        def double(n):
            """
            >>> import math
            >>> numbers = [double(n) for n in range(3)]
            >>> numbers.append(math.floor(2.5))
            >>> for n in numbers[2:]: print(double(n))
            8
            4
            >>> double("a").upper()
            'AA'
            """
            return 2 * n
        class Sale:
            def __init__(self, day, price): self.day, self.price = day, price
            def __repr__(self): return f"Sale({self.day!r}, price={self.price!r})"
            def __eq__(self, other): return vars(self) == vars(other)
    '''
    assert causes(run(tmp_path, code, checks, solution=code)) == [""] * 5
