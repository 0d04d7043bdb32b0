"""Messages for known wrong answers, and an edited question, through the real commands."""

import pytest
from support import grade, write

QUIZ = """
    title: Three
    questions:
      - id: fence
        kind: number
        variables: {side: [5, 7]}
        prompt: "{{ side }} m"
        answer: "{{ 4 * side }}"
        tolerance: 0.1
        mistakes: [{answer: "{{ side * side }}", say: That is the area.}]
      - id: says
        kind: predict_output
        starter: print([1] * 2)
        mistakes: [{answer: [2], say: A list is repeated.}]
      - id: bug
        kind: find_bug
        starter: "n = 1\\nn -= 2\\nprint(n)"
        solution: "n = 1\\nn += 2\\nprint(n)"
        cases: [{prints: "3"}]
        mistakes: [{answer: print, say: It only shows the fault.}]
"""
SAID = ("That is the area.", "A list is repeated.", "It only shows the fault.")


def test_the_messages_reach_the_terminal_the_pages_and_the_report_but_no_release(room):
    write(room.course, {"quizzes/three.yaml": QUIZ})
    assert grade("verify", "three", cwd=room.course).returncode == 0
    sides = set()
    for student in ("ada", "bob", "cy", "di"):
        words = ("--course", room.course, "--student", student)
        side = 5 if "5 m" in grade("show", "three.fence", *words, cwd=room.root).stdout else 7
        sides.add(side)
        text = f"student: {student}\nthree.fence: {side * side + 0.05}\nthree.says: '[ 2 ]'\nthree.bug: 3\n"
        room.hand_in({f"{student}/answers.yaml": text})
    assert sides == {5, 7}
    asked = grade("three.says", "--answer", "[2]", "--course", room.course, "--student", "x", cwd=room.root)
    assert SAID[1] in asked.stdout
    room.batch("three")
    report = (room.out / "report.html").read_text("utf-8")
    assert all(said in room.page("ada") and said in report for said in SAID)
    assert report.count("4 students</span>") == 3
    released = grade("release", room.root / "copy", cwd=room.course)
    assert "left out" not in released.stdout
    assert "mistakes" not in (room.root / "copy/quizzes/three.yaml").read_text()
    assert not (room.root / "copy/.grade-editions").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[5, 7]", "[5, 4]", "`16` is marked as right"),
        ("answer: [2]", "answer: '[1, 1]'", "is marked as right"),
        ("answer: print", "answer: 2", "is marked as right"),
        ("answer: print", "answer: n", "part of one line of the code, and not of 3"),
        ('"{{ side * side }}"', "many", "No student can give this answer"),
        ("area.}", "area.}, {answer: 49, say: Other.}", "gets another mistake's message"),
        ("answer: print", "replace: print", "is a wrong `answer`"),
    ],
)
def test_verify_proves_them(room, old, new, message):
    write(room.course, {"quizzes/three.yaml": QUIZ.replace(old, new)})
    done = grade("verify", "three", cwd=room.course)
    assert done.returncode == 1
    assert message in " ".join((done.stdout + done.stderr).split())


def test_a_mended_choice_keeps_its_mark_and_its_page_shows_what_was_picked(room):
    spec = (
        "title: T\nkind: choice\nshuffle: true\nchoices: [a tupel, a list, a set, a dict]\nanswer: a tupel\n"
    )
    write(room.course, {"exercises/pick/exercise.yaml": spec})
    assert ".grade-editions" in grade("release", room.root / "copy", "pick", cwd=room.course).stdout
    for student in ("ada", "bob", "cy"):
        (room.handins / student).mkdir(parents=True)
        words = ("--course", room.root / "copy", "--student", student)
        grade("pick", "--answer", "a tupel", *words, cwd=room.handins / student)
    write(room.course, {"exercises/pick/exercise.yaml": spec.replace("tupel", "tuple")})
    room.batch("pick")
    assert room.scores() == {"ada": 1, "bob": 1, "cy": 1}
    assert all(") a tupel" in room.page(student) for student in room.scores())


def test_the_teacher_hears_of_an_earlier_graders_answers_until_a_release_notes_the_question(room):
    write(
        room.course, {"exercises/sum/exercise.yaml": "title: Sum\nkind: number\nprompt: 2 + 3\nanswer: 5\n"}
    )
    room.hand_in({"ada/answers.yaml": 'version: 1\nanswers: {sum: "5"}\nseen: {sum: "1202b945"}\n'})
    assert "The answers to sum come from an earlier grader" in room.batch("sum").stdout
    grade("release", room.root / "copy", cwd=room.course)
    assert "earlier grader" not in room.batch("sum").stdout
