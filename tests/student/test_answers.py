import random

import pytest

from grader.submissions import answers
from grader.submissions.folder import Refused

CLEAN = 'version: 1\nstudent: 007\nanswers:\n  total: 1.00\n  colour: No\n  blanks:\n    - "0"\n    - é * é\n'
READ = answers.Answers(student="007", typed={"total": ("1.00",), "colour": ("No",), "blanks": ("0", "é * é")})


@pytest.mark.parametrize(
    "text",
    [CLEAN, "\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.replace("version: 1\n", "---\n\n")],
)
def test_values_stay_as_typed_however_the_file_was_saved(text):
    assert answers.parse(text.encode()) == READ


def test_a_file_written_by_hand_may_list_the_answers_alone():
    assert answers.parse(b"student: ada\ntotal: 1.00\n") == answers.Answers(
        student="ada", typed={"total": ("1.00",)}
    )


def test_any_text_is_read_back_exactly():
    chance = random.Random(0)
    alphabet = [*"ab :#-'\"\\\n\t\r[]{}|>&*!%,€\0\x1b\x85\u2028\ufeff🐍", "null", "---", "  "]
    for _ in range(1000):
        texts = tuple(
            "".join(chance.choices(alphabet, k=chance.randrange(8))) for _ in range(chance.randint(1, 3))
        )
        stored = answers.Answers(student="ada", typed={"quiz.1": texts, "next": ("1",)})
        assert answers.parse(answers.dump(stored)) == stored


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"version: 1\nanswers:\n  a: 1\n  a: 2\n", r"answers\.yaml:4: .*repeated"),
        (b"version: 2\nreplies: []\n", "Upgrade"),
        (b"answers: " + b"[\n " * 100_000, "nested"),
        (b"answers:\n  a: caf\xe9\n", "UTF-8"),
        (b"- a\n- b\n", "key: value"),
        (b"just words", "key: value"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(Refused, match=cause):
        answers.parse(content)
