import csv
import json
import re
import shutil
from datetime import datetime

import pytest
from support import grade, write

COURSE = {
    "course.yaml": """
        title: A term
        timezone: Europe/Sofia
        assignments:
          week1:
            title: Loops
            work: [one, two]
            due: 2021-01-18 23:59
            late: {per_day: 10%, days: 3, grace_minutes: 10}
          week2: {title: Lists, work: [three], due: 2021-01-25, late: {per_day: 25%}}
    """,
    **{
        f"exercises/{id}/exercise.yaml": f"""
            title: Exercise {id}
            points: {points}
            starter: "x = y = 0"
            solution: "x, y = 1, 2"
            cases: [{{call: x, returns: 1}}, {{call: y, returns: 2}}]
        """
        for id, points in {"one": 6, "two": 4, "three": 10, "extra": 2, "bonus": 2}.items()
    },
}


class Term:
    """A course with two weeks, one out folder, and the real command."""

    RIGHT, HALF, STARTER = "x, y = 1, 2\n", "x, y = 1, 0\n", "x = y = 0\n"

    def __init__(self, root):
        self.root = root
        self.course = write(root / "course", COURSE)
        self.out = root / "out"

    def batch(self, handins, *more, code=0):
        """Grades exactly these files, or with None, none. Returns all that the command printed."""
        shutil.rmtree(self.root / "handins", ignore_errors=True)
        given = [write(self.root / "handins", handins)] if handins else []
        done = grade("batch", *given, *more, "--out", "out", "--course", "course", cwd=self.root)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    def week1(self, *names, work=RIGHT):
        return {f"{name}/{id}.py": work for name in names for id in ("one", "two")}

    def canvas(self, *rows, columns="Loops (1),Lists (2)", most="10,10"):
        """Writes an export, and gives the options for it. A row is `Ada,101,ada,,7,`."""
        head = f"Student,ID,SIS Login ID,Section,{columns}\nPoints Possible,,,,{most}\n"
        write(self.root, {"sheet.csv": head + "".join(f"{row}\n" for row in rows)})
        return "--gradebook", "sheet.csv"

    def moodle(self, *rows):
        """The same for a worksheet. A row is what `line` takes."""

        def line(number, name, time="25 10:00", status="Submitted for grading", comment=""):
            when = datetime.strptime(f"2021-01-{time}", "%Y-%m-%d %H:%M")
            email = f"{name.split()[0].lower()}@example.org"
            came = f'"{when:%A, %d %B %Y, %H:%M}"'
            return f"Participant {number},{name},{email},{status},,10.00,Yes,{came},-,{comment}\n"

        head = "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Changeable,Submitted,Graded"
        write(self.root, {"sheet.csv": f"{head},Feedback comments\n" + "".join(line(*row) for row in rows)})
        return "--gradebook", "sheet.csv"

    def from_moodle(self, number, name, code=RIGHT, ids=("three",)):
        return {f"{name}_{number}_assignsubmission_file/{id}.py": code for id in ids}

    def sent(self, column="Grade"):
        """A column of the file for the LMS."""
        return [row[column] for row in self.table("gradebook.csv") if row.get("ID") != ""]

    def edit(self, name, old, new):
        path = self.course / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def say(self, **files):
        write(self.out, {f"{name}.csv": text for name, text in files.items()})

    def table(self, name):
        with (self.out / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def grades(self, *columns):
        return {row["student"]: " ".join(row[c] or "-" for c in columns) for row in self.table("grades.csv")}

    def history(self, student, id):
        rows = [
            row for row in self.table("history.csv") if (row["student"], row["exercise"]) == (student, id)
        ]
        return [(row["after"], row["cause"]) for row in rows]

    def results(self):
        lines = map(json.loads, (self.out / "results.jsonl").read_text("utf-8").splitlines())
        return {(line["student"], line["exercise"]): line for line in lines}

    def page(self, student):
        """The words of a feedback page."""
        html = (self.out / "feedback" / f"{student}.html").read_text("utf-8")
        return " ".join(re.sub(r"(?s)<style>.*</style>|<[^>]*>", " ", html).replace("&#39;", "'").split())

    def outputs(self):
        files = [*self.out.glob("*.csv"), *self.out.glob("*.jsonl"), *self.out.rglob("*.html")]
        return {path.name: path.read_bytes() for path in files}


@pytest.fixture
def term(tmp_path):
    return Term(tmp_path)
