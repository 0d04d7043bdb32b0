"""Damages specs, master notebooks and hand-in names at random. Each must be read or get a message.

    python tests/fuzz.py specs|masters|names FIRST_SEED COUNT

test_fuzz.py runs a few seeds of each in CI.
"""

import json
import re
import sys
import tempfile
import time
import traceback
import zipfile
from contextlib import suppress
from pathlib import Path
from random import Random

from authoring import masters
from support import REPOSITORY, write

from grader.course.course import Course
from grader.errors import GradeError
from grader.submissions import download

ODD = [
    *"\t\n\r\0\x0c\x85\u2028\ufeff\u202e²٣İß😀 :-[]{}'\"#*&!|>%@,.()\\/_=",
    *("", "{{", "}}", "{% ", "0", "-1", "1e999", "nan", "9" * 30, "9" * 5000, "a" * 300, "[" * 200, "1/0"),
]
YAML = [": ", "- ", "*a", "&a ", "<<: ", "!!set ", "---\n", "? ", "~", "true", "2027-02-30", '"\\ud800"']
SHAPES = [None, True, -1, 1e308, "", "x", "\ud800", [], [[]], [1], {}, {"a": None}]
NAMES = [
    "lovelaceada_1815_52_hw.py",
    "team_7_LATE_1816_53_hw-1.py",
    "anon_Ab3dE_text.html",
    "Ada Lovelace_1815_assignsubmission_file/hw.py",
    "Participant_12_assignsubmission_file_hw.ipynb",
    "Week 1_ada_attempt_2027-01-18-23-59-00_hw.py",
    "Week 1_ada_attempt_2027-01-18-23-59-00.txt",
    "1815-77 - Ada Lovelace - Jan 18, 2027 1159 PM - hw.py",
    "1815-77 - Ada Lovelace - 18 janvier 2027 23h59/hw.py",
    "1815-77 - Ada Lovelace - 2027-01-18 2359/answers.yaml",
    "section a/ada/hw (2).py",
    "ada.zip",
]


def damaged(text, random, pieces=ODD):
    """With a few words replaced, added, dropped or repeated."""
    words = re.findall(r"\w+|\s+|.", text) or [""]
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(words))
        start = random.randrange(len(words))
        new = random.choice([[random.choice(pieces)], words[start : start + random.randint(1, 12)]])
        words[at : at + random.choice([0, 1, 1, 6])] = new
    return "".join(words)


def specs(random, folder):
    found = sorted([*REPOSITORY.glob("exercises/*/exercise.yaml"), *REPOSITORY.glob("quizzes/*.yaml")])
    found = [path.read_text("utf-8") for path in found]
    for page in sorted(REPOSITORY.glob("docs/*.md")):
        found += re.findall(r"(?s)```yaml\n(.*?)```", page.read_text("utf-8"))
    spec = random.choice(found)
    is_quiz, is_course = ("questions:" in spec), bool(re.search(r"(?m)^(assignments|timezone):", spec))
    name = "quizzes/x.yaml" if is_quiz else "course.yaml" if is_course else "exercises/x/exercise.yaml"
    course = Course(write(folder, {name: damaged(spec, random, ODD + YAML).encode()}))
    assert course.title is not None
    if not is_course:
        assert (course.quiz if is_quiz else course.exercise)("x", "ada").title


def masters_(random, folder):
    whole = json.loads(random.choice([masters.NBGRADER, masters.OTTER, masters.OTTER_FUNCTIONS]))
    cells = whole["cells"]
    for _ in range(random.randint(1, 3)):
        cell, way = random.choice(cells), random.randrange(8)
        if way == 0:
            cells.insert(random.randrange(len(cells)), cells.pop(random.randrange(len(cells))))
        elif way == 1:
            cells.insert(random.randrange(len(cells)), cell)
        elif way == 2:
            holder = random.choice([whole["metadata"], cell])
            while holder and isinstance(inner := holder[random.choice(list(holder))], dict) and inner:
                holder = inner
            holder[random.choice([*holder, "tags", "kernelspec"])] = random.choice(SHAPES)
        elif isinstance(cell["source"], str):
            cell["source"] = damaged(cell["source"], random)
    files = {"master.ipynb": json.dumps(whole).encode(), "exercise.yaml": "title: Lab", **masters.DATA}
    write(folder / "exercises/lab", files)
    assert Course(folder).exercise("lab").title


def names(random, folder):
    like = random.choice(NAMES)
    chosen = {damaged(random.choice([like, like, random.choice(NAMES)]), random) for _ in range(4)}
    with zipfile.ZipFile(folder / "class.zip", "w") as archive:
        for name in sorted({name.partition("\0")[0] for name in chosen} - {""}):
            archive.writestr(name, "def hw(): ...")
    handins = download.read(folder / "class.zip", ["hw"]).handins
    assert len({handin.student.id for handin in handins}) == len(handins)
    for handin in handins:
        with suppress(GradeError):
            assert all(isinstance(files[name], bytes) for files in handin.open() for name in files)


TARGETS = {"specs": specs, "masters": masters_, "names": names}


def attempt(target, seed):
    """Says whether the damaged input was read."""
    with tempfile.TemporaryDirectory() as folder, suppress(GradeError):
        TARGETS[target](Random(seed), Path(folder))
        return True
    return False


def main(target, first, count):
    faults, read, slowest = {}, 0, (0, 0)
    for seed in range(int(first), int(first) + int(count)):
        start = time.process_time()
        try:
            read += attempt(target, seed)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            faults.setdefault((place.filename, place.lineno), f"Seed {seed}: {traceback.format_exc(-3)}")
        slowest = max(slowest, (time.process_time() - start, seed))
    print(*faults.values(), sep="\n")
    print(f"{read} of {count} were read, and {len(faults)} places failed.")
    print("The slowest took {:.2f} s, with seed {}.".format(*slowest))
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
