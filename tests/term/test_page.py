"""The examples of docs/term.md and docs/marking.md, run on the bundled course."""

import re
import shlex
import shutil
import zipfile

from support import REPOSITORY, grade, write


def blocks(language, page="term.md"):
    return re.findall(rf"```{language}\n(.*?)```", (REPOSITORY / "docs" / page).read_text("utf-8"), re.DOTALL)


def test_the_page_leads_from_course_yaml_to_a_late_and_marked_week(term):
    course, term.out = term.root / "bundled", term.root / "results"
    shutil.copytree(REPOSITORY / "solutions", course / "solutions")
    shutil.copytree(REPOSITORY / "exercises", course / "exercises")
    with (write(course, {"course.yaml": blocks("yaml")[0]}) / "exercises/courier_price/exercise.yaml").open(
        "a"
    ) as spec:
        spec.write("rubric: [{id: names, text: Names, points: 2}]\n")
    with zipfile.ZipFile(course / "submissions.zip", "w") as download:
        for name in ("a_LATE_1815_1", "b_1912_2"):
            download.write(course / "solutions/courier_price.py", f"{name}_courier_price.py")
    times, extensions, marks = blocks("csv") + blocks("csv", "marking.md")
    write(term.out, {"times.csv": times, "marks/kim.csv": marks})
    for line in blocks("sh")[0].splitlines():
        done = grade(*shlex.split(line)[1:], cwd=course)
        assert done.returncode == 0, done.stdout + done.stderr
    assert term.grades("courier_price", "week1") == {"1815": "2.5 1.7", "1912": "3 3"}
    term.say(extensions=extensions)
    grade("batch", "--out", term.out, cwd=course)
    assert term.grades("week1")["1815"] == "2.5"
