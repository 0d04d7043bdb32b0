"""The example of a marker's file in docs/marking.md, run on the bundled course."""

import re
import shutil

from support import REPOSITORY, grade, write


def test_the_markers_file_gives_its_marks(term):
    course, term.out = term.root / "bundled", term.root / "results"
    shutil.copytree(REPOSITORY / "solutions", course / "solutions")
    shutil.copytree(REPOSITORY / "exercises", course / "exercises")
    with (course / "exercises/courier_price/exercise.yaml").open("a") as spec:
        spec.write("rubric: [{id: names, text: Names, points: 2}]\n")
    solution = (course / "solutions/courier_price.py").read_bytes()
    write(term.root / "work", {"1815.py": solution, "1912.py": solution})
    page = (REPOSITORY / "docs/marking.md").read_text("utf-8")
    write(term.out, {"marks/kim.csv": re.search(r"(?s)```csv\n(.*?)```", page)[1]})
    done = grade("batch", term.root / "work", "courier_price", "--out", term.out, cwd=course)
    assert done.returncode == 0, done.stdout + done.stderr
    assert term.grades("courier_price") == {"1815": "2.5", "1912": "3"}
