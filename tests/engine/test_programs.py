"""Cases for programs: `dialogue`, `args`, `files`, `writes`, `exits`, `contains` and `matches`."""

import os
import subprocess
import sys

import msgspec
import pytest
from engine_support import causes, exercise_in, files, run
from support import notebook, source

from grader.course import notebook as notebooks
from grader.course.model import Case
from grader.grading import text_search
from grader.grading.engine import Engine


def case(*steps, **keys):
    return msgspec.convert({"dialogue": steps, **keys}, Case)


def see(text):
    return {"see": text}


def type_(text):
    return {"type": text}


ASKS, EOF = {"asks": True}, {"eof": True}
MACHINE = [
    case(see("Due: 50"), type_("25"), see("Due: 25"), ASKS),
    case(type_("cat"), see("Due: 50"), type_("25\n10\n25"), see("Change: 10")),
]
LOOP = """
due = 50
while due > 0:
    {}
    due -= int(coin) if coin.isdigit() else 0
print("Change:", -due)
"""
RIGHT = {
    "printed": LOOP.format("print('Due:', due); coin = input()"),
    "in the prompt": LOOP.format("coin = input(f'Due: {due}\\nCoin: ')"),
    "blank lines": LOOP.format("print(); print('Due:', due, ' \\n'); coin = input('> ')"),
    "readline": "import sys"
    + LOOP.format("print('Due:', due, end=' '); coin = sys.stdin.readline().strip()"),
    "bytes": "import sys" + LOOP.format("print('Due:', due); coin = next(sys.stdin.buffer).decode().strip()"),
    "on stderr": "import sys" + LOOP.format("print('Due:', due, file=sys.stderr); coin = input()"),
    "in colour": LOOP.format("coin = input(f'Due: \\033[1m{due}\\033[0m ')"),
    "exit": LOOP.format("coin = input(f'Due: {due} ')") + "exit()",
    "a bare except": """
        due = 50
        while due > 0:
            try:
                due -= int(input(f"Due: {due} "))
            except:
                pass
        print("Change:", -due)
    """,
    "a thread": """
        import threading

        def main(due=50):
            while due > 0:
                coin = input(f"Due: {due} ")
                due -= int(coin) if coin.isdigit() else 0
            print("Change:", -due)

        threading.Thread(target=main).start()
    """,
}
WRONG = {
    "nothing": ("", ["absent", "ended"]),
    "says it all first": (
        "print('Due: 50\\nDue: 25\\nChange: 10')\nwhile True: input()",
        ["absent", "absent"],
    ),
    "a longer number": (LOOP.format("coin = input(f'Due: {due}0 ')"), ["absent", "absent"]),
    "asks first": (LOOP.format("coin = input(); print('Due:', due)"), ["absent", ""]),
    "asks once more": (RIGHT["printed"] + "input()", ["", "input"]),
    "hides that it asks": (RIGHT["printed"] + "try: input()\nexcept: pass", ["", "input"]),
    "no loop": ("print('Due:', 50 - int(input('Due: 50 ')))", ["ended", "raised"]),
    "a crash at the end": (RIGHT["printed"] + "1 / 0", ["", "raised"]),
    "spins in place of asking": (
        "print('Due: 50'); input(); print('Due: 25')\nwhile True: pass",
        ["cpu", "cpu"],
    ),
    "leaves at once": ("import os; os._exit(0)", ["crashed", "crashed"]),
    "reads the descriptor": ("print('Due: 50'); open(0).readline()", ["broken", "broken"]),
}


@pytest.mark.parametrize("without", ["", "fork"])
def test_a_dialogue_takes_every_way_to_write_the_program_and_no_wrong_one(tmp_path, monkeypatch, without):
    monkeypatch.setenv("GRADE_WITHOUT", without)
    exercise = exercise_in(tmp_path, cases=MACHINE)
    programs = {name: (code, ["", ""]) for name, code in RIGHT.items()} | WRONG
    if without:
        programs = {
            name: programs[name] for name in ("printed", "a bare except", "asks once more", "no loop")
        }
    with Engine() as engine:
        got = {name: causes(engine.run(exercise, files(code))) for name, (code, _) in programs.items()}
    assert got == {name: expected for name, (_, expected) in programs.items()}


def test_a_failure_holds_the_conversation_up_to_where_it_went_wrong(tmp_path):
    steps = case(type_("5"), see("Due: 45"), type_("5"), see("Due: 40"), ASKS)
    [seen] = run(tmp_path, LOOP.format("print('due:', due); coin = input('Coin? ')"), cases=[steps]).failures
    assert [(turn.shown, turn.typed) for turn in seen.conversation] == [
        ("due: 50\nCoin? ", "5\n"),
        ("due: 45\nCoin? ", None),
    ]
    assert seen.actual.text == "due: 45"


@pytest.mark.parametrize(
    "code",
    [
        "import sys; print(len(sys.stdin.read().split()))",
        "import sys; print(len(list(sys.stdin)))",
        "n = 0\ntry:\n    while True: input(); n += 1\nexcept EOFError: print(n)",
    ],
)
def test_the_end_of_input_is_typed_only_where_the_dialogue_says_so(tmp_path, code):
    typed = type_("a"), type_("é" * 20_000)
    verdict = run(tmp_path, code, cases=[case(*typed, EOF, see("2")), case(*typed, see("2")), case(*typed)])
    assert causes(verdict) == ["", "absent", "input"]


def test_a_call_can_have_a_dialogue_and_files(tmp_path):
    code = """
        FIRST = open("a.txt").read() if __import__("os").path.exists("a.txt") else "none"

        def age():
            while not (text := input("Age? ")).isdigit():
                print("Digits, please")
            return int(text)

        def save():
            open("b.txt", "a").write(FIRST)
    """
    cases = [
        case(type_("x"), see("Digits"), ASKS, call="age()"),
        case(see("Age?"), type_("7"), call="age()", returns="7"),
        case(call="age()", stdin="8\n", returns="8"),
        case(call="save()", files={"a.txt": "one"}, writes={"b.txt": "one"}),
        case(call="save()", files={"a.txt": "two"}, writes={"b.txt": "two"}),
        case(call="FIRST", returns="'none'"),
        case(call="save()", writes={"b.txt": "three"}),
    ]
    assert causes(run(tmp_path, code, cases=cases)) == [""] * 6 + ["written"]


def test_a_notebook_holds_a_dialogue_over_its_cells(tmp_path):
    cells = "import os", "os._exit(1)", "name = input('Name? ')", "print('Hi', name)\nwhile True: input()"
    code = notebooks.script(notebook(*cells))
    cases = [case(see("Name?"), type_("Ada"), see("Hi Ada"), ASKS, prints="Hi Ada"), case(type_("Ada"))]
    assert [seen.status for seen in run(tmp_path, code, cases=cases).observations] == ["passed", "error"]


def test_a_cases_files_are_its_own_and_so_is_what_it_writes(tmp_path):
    code = """
        import os, sys
        print(sorted(os.listdir()))
        if sys.argv[1:]:
            os.mkdir("out")
            open(sys.argv[2], "x").write(open(sys.argv[1]).read() + open("given.txt").read())
            os.remove("given.txt")
    """
    cases = [
        case(args=[name, "out/é.txt"], files={name: "a\n"}, writes={"out/é.txt": "a  \r\nb\n\n"}, exits="0")
        for name in ("in/a b.txt", "given.py")
    ]
    cases += [case(prints="['given.txt', 'work.py']"), case(writes={"out/é.txt": "a\nb"})]
    verdict = run(tmp_path, code, cases=cases, starter={"given.txt": "b"})
    assert causes(verdict) == ["", "", "", "unwritten"]


def test_a_list_of_files_asks_only_that_they_are_made(tmp_path):
    cases = [case(writes=names) for names in (["a.png"], ["a.png", "b.png"], ["given.txt"])]
    verdict = run(tmp_path, "open('a.png', 'wb').write(b'\\x89')", cases=cases, starter={"given.txt": ""})
    assert causes(verdict) == ["", "unwritten", "broken"]


def test_files_that_are_not_text_are_equal_only_if_their_bytes_are(tmp_path):
    checks = """
        def test_it(student, reference):
            student.run(writes=reference.run(writes=["a"]).files)
    """
    code = "open('a', 'wb').write(bytes([{}]))"
    exercise = exercise_in(tmp_path, checks, solution=code.format(200))
    with Engine() as engine:
        assert [causes(engine.run(exercise, files(code.format(n)))) for n in (200, 201)] == [
            [""],
            ["written"],
        ]


ENDINGS = [
    "class Quit(SystemExit): pass\nraise Quit(3)",
    "class Quit(SystemExit):\n    def __init__(self, why, code): super().__init__(code)\nraise Quit('x', 0)",
    "pass",
    "sys.exit()",
    "sys.exit(3)",
    "sys.exit(-1)",
    "sys.exit(256)",
    "sys.exit(True)",
    "sys.exit('Too few')",
    "sys.exit(0.0)",
    "quit(2)",
    "raise SystemExit(enum.IntEnum('E', 'a b').b)",
    "argparse.ArgumentParser().parse_args(['--x'])",
]


@pytest.mark.skipif(os.name != "posix", reason="Windows keeps more than one byte of a status")
def test_the_exit_status_and_message_are_those_of_python_itself(tmp_path):
    with Engine() as engine:
        for ending in ENDINGS:
            (tmp_path / "work.py").write_text(code := f"import argparse, enum, sys\n{ending}")
            real = subprocess.run([sys.executable, "work.py"], cwd=tmp_path, capture_output=True, text=True)
            cases = [case(exits=str(real.returncode), prints=real.stderr)]
            cases += [case(exits=str(real.returncode + 1)), case(exits="nonzero")]
            verdict = engine.run(exercise_in(tmp_path, cases=cases), files(code))
            assert causes(verdict) == ["", "status", "" if real.returncode else "status"], ending


@pytest.mark.parametrize(("code", "cause"), [("[][0]", "raised"), ("def (", "load")])
def test_a_crash_is_not_the_failure_that_exits_asks_for(tmp_path, code, cause):
    assert causes(run(tmp_path, code, cases=[case(exits="nonzero")])) == [cause]


def test_contains_and_matches_see_errors_but_no_prompts(tmp_path):
    code = "import sys; n = input('Number? '); print(n, 'is prime', end=''); sys.exit('Bye')"
    keys = [
        {"contains": ["Bye", "7 is prime"]},
        {"contains": ["7 is prime", "Number"]},
        {"matches": r"^\d is prime$"},
        {"matches": r"\ABye"},
    ]
    verdict = run(tmp_path, code, cases=[case(stdin="7\n", **each) for each in keys])
    assert causes(verdict) == ["", "absent", "", "unmatched"]


@pytest.mark.parametrize(
    ("text", "having", "lacking"),
    [
        (
            "5",
            ["5", "a5b", "5.", "5.00", "2024-5", "50 5", "(5)"],
            ["50", "15", "-5", "0.5", "5.01", "x: -5"],
        ),
        ("5", ["--5--", "- $5", "5eggs", "5e+00", "[5,100]"], ["5e-07", "5.0e+20", "1e+5", "\u22125", "-€5"]),
        ("$5.00", ["$5.00", "tea-$5.00", "- $5.00"], ["-$5.00", "$-5.00", "$5.001"]),
        ("2.5", ["2.50", "2.5.1"], ["2.55", "12.5", "2.501", "2.50e-05"]),
        ("7 is prime", ["so 7 is primeval"], ["17 is prime", "7 is  prime", "7 Is prime"]),
        ("a \n\nb", ["a\nb", "a  \r\n\r\n\r\nb"], ["a b", "a\n b"]),
    ],
)
def test_a_text_is_found_as_a_reader_finds_it(text, having, lacking):
    assert [screen for screen in having + lacking if text_search.lacks(screen, text)] == lacking


def test_a_pattern_that_does_not_end_gives_no_grade(tmp_path, monkeypatch):
    monkeypatch.setattr(text_search, "PATTERN_SECONDS", 0.05)
    verdict = run(
        tmp_path, "print('a' * 5000 + '!')", cases=[case(matches=r"^(a|aa|\w)+$"), case(contains="a")]
    )
    assert causes(verdict) == ["broken", ""]


CHECKS = """
    import pytest

    def test_dialogue(student):
        student.run(dialogue=[{"see": "Due: 50"}, {"type": 25}, {"see": "Due: 25"}, {"asks": True}])
        assert student.run("25\\n25\\n", contains="Change", exits=0) == "Change: 0"

    def test_files(student, reference, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        mine, theirs = (each.run(args=["a"], files={"a": b"x"}) for each in (student, reference))
        assert mine.files["b"] == theirs.files["b"] == "xx"
        student.run(args=["a"], files={"a": "y"}, writes={"b": "yy"})

    def test_error(student):
        with pytest.raises(FileNotFoundError):
            student.run(args=["a"], contains="never")
"""
BOTH = "import sys\nif sys.argv[1:]: open('b', 'w').write(open(sys.argv[1]).read() * 2); sys.exit()\n"
BOTH += RIGHT["in the prompt"]


def test_a_check_can_do_all_that_a_case_can(tmp_path):
    exercise = exercise_in(tmp_path, CHECKS, solution=BOTH)
    with Engine() as engine:
        assert causes(engine.run(exercise, files(BOTH))) == ["", "", ""]
        wrong = BOTH.replace("-= int", "+= int").replace(".read() * 2", ".read() + 'x'")
        first, second, third = engine.run(exercise, files(wrong)).observations
    assert (first.cause, first.actual.text, first.conversation[0].typed) == ("absent", "Due: 75", "25\n")
    assert (second.cause, second.written, second.files) == ("written", "yx", (("a", "y"),))
    assert third.status == "passed"


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ("contain='a'", "`contain`"),
        ("dialogue=[{'sees': 'a'}]", "`sees`"),
        ("dialogue=['a']", "in `run`"),
        ("files={'../a': ''}", "not a file's name"),
        ("exits='bad'", "`exits`"),
        ("matches='('", "not a regular expression"),
    ],
)
def test_a_faulty_key_of_run_is_the_checks_fault(tmp_path, keys, named):
    checks = source(f"def test_it(student):\n    student.run({keys})")
    [seen] = run(tmp_path, "print(1)", checks, solution="print(1)").observations
    assert seen.status == "broken"
    assert named in seen.note
