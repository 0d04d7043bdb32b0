from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import REPOSITORY, write

from grader.course.course import Course
from grader.course.yaml_read import Document
from grader.course.yaml_write import dump
from grader.errors import GradeError

quick = settings(derandomize=True, max_examples=300, deadline=None, database=None)
texts = st.text() | st.text(" \n\t\r#:-|>'\"\\aé\x85")


@quick
@given(st.dictionaries(st.text(max_size=20).filter("<<".__ne__), st.lists(texts).map(tuple), min_size=1))
def test_what_is_written_reads_back_exactly(data):
    assert Document(dump(data).encode(), "file").read(dict[str, tuple[str, ...]]) == data


SPECS = [path.read_text(encoding="utf-8") for path in sorted(REPOSITORY.glob("exercises/*/exercise.yaml"))]
QUIZ = (REPOSITORY / "quizzes/linear_regression.yaml").read_text(encoding="utf-8")
SLIPS = ["", "\t", ": ", "\n", "- ", "[", "]", "{{", "'", "#", "*a", "&a ", " []\n#", " {}\n#", "\n  - \n"]


@quick
@given(st.sampled_from([*SPECS, QUIZ]), st.randoms(use_true_random=False))
def test_a_damaged_spec_loads_or_gets_a_message(tmp_path_factory, spec, random):
    name = "quizzes/x.yaml" if spec is QUIZ else "exercises/x/exercise.yaml"
    for _ in range(3):
        at = random.choice([n + 1 for n, c in enumerate(spec) if c in ":-\n"])
        spec = spec[:at] + random.choice(SLIPS) + spec[at + random.randrange(4) :]
    course = Course(write(tmp_path_factory.mktemp("damaged"), {name: spec.encode()}))
    with suppress(GradeError):
        loaded = course.quiz("x", "ada") if name.startswith("quiz") else course.exercise("x", "ada")
        assert loaded.title


def test_a_spec_with_variables_and_no_title_gets_a_message(tmp_path):
    spec = "kind: number\nvariables: {n: [1, 2]}\nanswer: 1\n"
    with pytest.raises(GradeError, match="title"):
        Course(write(tmp_path, {"exercises/x/exercise.yaml": spec})).exercise("x", "ada")


@pytest.mark.parametrize("formula", ["9" * 5000, "[" * 200 + "]" * 200], ids=["number", "nesting"])
def test_a_template_that_cannot_be_parsed_gets_a_message(tmp_path, formula):
    spec = f'title: T\nkind: number\nvariables: {{n: [1, 2]}}\nprompt: "{{{{ {formula} }}}}"\nanswer: 1\n'
    with pytest.raises(GradeError, match=r"exercise.yaml:4: The template is nested too deeply, or"):
        Course(write(tmp_path, {"exercises/x/exercise.yaml": spec})).exercise("x", "ada")


def test_a_mistake_that_is_only_text_gets_a_message(tmp_path):
    spec = "title: T\nkind: find_bug\nstarter: print(1)\nsolution: print(2)\nmistakes: [text]\n"
    with pytest.raises(GradeError, match="An item of `mistakes` must be"):
        Course(write(tmp_path, {"exercises/x/exercise.yaml": spec})).exercise("x", "ada")
