import json
import re
import statistics
import zipfile

import pytest
from support import write

HEADER = "student,exercise,score,adjust,comment\n"


def test_a_score_that_could_corrupt_is_refused_by_row_with_the_remedy(term):
    term.batch(term.week1("ada"), "week1")
    before = term.outputs()
    rows = {
        "ada,one,80,": "'80' is more than the 6 points of one. For a share of them, write 80%",
        "ada,week1,120%,": "For a bonus, use the column `adjust`",
        "ada,two,+1,": "has a sign",
        "ada,,−10%,": "column named `adjust`",
        "ada,three,11,": "more than the 10 points",
        "ada,extra,,20": "more than the 2 points",
        "ada,bonus,1,1": "both `score` and `adjust`",
        "nobody,one,nan,": "not a score",
    }
    term.say(overrides=HEADER + "\n".join(rows))
    said = term.batch(term.week1("ada", work=term.HALF), "week1", code=2).splitlines()
    assert [
        f":{n}: " in line and words in line
        for n, (line, words) in enumerate(zip(said, rows.values(), strict=True), 2)
    ] == [True] * 8
    assert term.outputs() | {"overrides.csv": b""} == before | {"overrides.csv": b""}


def test_a_misspelt_column_is_refused(term):
    term.say(overrides="student,excercise,score\nada,one,1\n")
    assert "Did you mean `exercise`?" in term.batch(term.week1("ada"), "week1", code=2)


def test_scores_set_adjustments_follow_and_excused_work_is_left_out(term):
    rows = "a,one,50%,\nb,one,,-10%\nc,one,EX,\nd,week1,ex,\ne,week1,7,\nf,week1,,1\ng,two,,-4\n"
    late = "".join(f"{name},week1,2021-01-19 12:00\n" for name in "ace")
    term.say(overrides=HEADER + rows, times="student,assignment,time\n" + late)
    term.batch(term.week1(*"abcdefg", work=term.HALF), "week1")
    assert term.grades("two", "week1")["g"] == "0 3"
    term.say(times="student,assignment,time\n" + late.replace("12:00", "13:00"))
    term.batch(term.week1(*"abcdef"), "week1")
    assert list(term.grades("one", "week1", "total", "out_of").values())[:6] == [
        "3 6 6 10",
        "5.4 9.4 9.4 10",
        "EX 3.6 3.6 4",
        "6 EX EX 0",
        "6 7 7 10",
        "6 11 11 10",
    ]
    assert "The checks gave 6 The teacher's adjustment (-10%) -0.6 Your mark 5.4 of 6" in term.page("b")


def test_an_override_without_an_id_stays_with_the_run_that_first_read_it(term):
    term.say(overrides="student,exercise,score,comment\nada,,90%,one day late\n")
    term.batch({"ada/extra.py": term.RIGHT}, "extra")
    assert "They count for extra" in term.batch({"ada/bonus.py": "x = y = 7\n"}, "bonus")
    assert term.grades("extra", "bonus", "total") == {"ada": "1.8 0 1.8"}
    term.say(overrides="student,exercise,score,comment\nada,,90%,one day late\nada,,,Good.\n")
    assert ":3: Another row for this student" in term.batch(term.week1("ada"), "week1", code=2)
    term.say(overrides="student,exercise,score,comment\nada,,50%,\n")
    assert "has changed since it was about extra" in term.batch(term.week1("ada"), "week1", code=2)


def test_an_override_of_a_total_is_shown_and_never_becomes_one_exercises(term):
    handins = {"ada/extra.py": term.RIGHT, "ada/bonus.py": term.RIGHT}
    term.say(overrides=HEADER + "ada,,0,,Copied.\n")
    term.batch(handins, "extra", "bonus")
    term.batch(handins, "extra")
    term.batch(term.week1("ada"), "week1")
    assert term.grades("extra", "bonus", "total", "out_of", "comment") == {"ada": "2 2 10 14 Copied."}
    assert "extra + bonus 4 of 4 The teacher set this score 0" in term.page("ada")
    term.say(overrides=HEADER)
    term.batch(None)
    assert term.history("ada", "") == [
        ("0", "new work, override"),
        ("10", "new work"),
        ("14", "override"),
    ]


def test_a_file_that_was_named_once_counts_for_the_rest_of_the_term(term):
    write(term.root, {"w1.csv": HEADER + "ada,,4\n", "w2.csv": HEADER + "ada,,3\n"})
    term.batch(term.week1("ada"), "week1", "--overrides", "w1.csv")
    (term.root / "w1.csv").unlink()
    term.batch({"ada/three.py": term.RIGHT}, "week2", "--overrides", "w2.csv")
    assert term.grades("week1", "week2") == {"ada": "4 3"}
    write(term.root, {"w2.csv": HEADER})
    term.batch(None)
    assert term.grades("week1", "week2") == {"ada": "4 10"}


def test_an_id_that_only_the_lms_sheet_explains_still_counts_without_it(term):
    write(term.root, {"sheet.csv": "Student,ID,SIS Login ID,Section,Lists\nAda,101,al7,,\nBob,102,bb8,,\n"})
    term.say(overrides=HEADER + "al7,week2,3\nbb8,week2,4\n")
    term.batch({"ada_101_1_three.py": term.RIGHT}, "week2", "--gradebook", "sheet.csv")
    term.batch({"ada_101_2_one.py": term.RIGHT}, "week1")
    assert term.grades("week2") == {"101": "3", "102": "4"}


def test_every_output_has_the_same_numbers(term):
    ids = [str(n) for n in range(1, 8)]
    rows = "1,one,6,\n2,one,0,\n3,week1,,-20%\n4,two,EX,\n5,week1,1,\n6,three,,-1\n"
    term.say(overrides=HEADER + rows, times="student,assignment,time\n2,week1,2021-01-20 12:00\n")
    term.edit("course.yaml", "title: A term", "lms_late_policy: off")
    people = "".join(f"S{id},{id},,,\n" for id in ids)
    write(
        term.root, {"sheet.csv": f"Student,ID,Section,Loops (1),Lists (2)\nPoints Possible,,,10,10\n{people}"}
    )
    work = {id: term.HALF if int(id) % 2 else term.RIGHT for id in ids}
    term.batch({f"{id}/{name}.py": work[id] for id in ids for name in ("one", "two")}, "week1")
    said = term.batch({f"{id}/three.py": work[id] for id in ids}, "week2", "--gradebook", "sheet.csv")

    grades = {row["student"]: row for row in term.table("grades.csv")}
    assert [row["week1"] for row in grades.values()] == ["8", "2", "3", "6", "1", "10", "5"]
    report = (term.out / "report.html").read_text("utf-8")
    data = json.loads(re.search(r'id="data">(.*?)</script>', report)[1])["students"]
    columns = ["one", "two", "week1", "three", "week2", "total"]
    for student, line, uploaded, dialog in zip(
        ids,
        re.findall(r"<tr data-number.*", report),
        term.table("gradebook.csv")[1:],
        data.values(),
        strict=True,
    ):
        row = grades[student]
        assert re.findall(r'<td class="n[^>]*>([^<]*)', line) == [row[column] for column in columns]
        assert [each["heading"]["score"].split()[0] for each in dialog["sections"]] == [
            row["week1"],
            row["week2"],
        ]
        assert f"{row['total']} of {row['out_of']} Loops {row['week1']} of" in term.page(student)
        most = 6 if row["two"] == "EX" else 10
        assert float(uploaded["Loops (1)"]) == pytest.approx(float(row["week1"]) * 10 / most)
        assert uploaded["Lists (2)"] == row["week2"]
        for id in columns[:5]:
            assert term.history(student, id)[-1][0] == row[id]
        assert [term.results()[student, id]["score"] for id in ("one", "three")] == [
            float(row["one"]),
            float(row["three"]),
        ]

    mean = statistics.fmean(100 * float(row["total"]) / float(row["out_of"]) for row in grades.values())
    assert f"<dt>Mean score</dt><dd>{mean:.1f}%" in report
    passed = [
        sum(line["passed"] for line in term.results().values() if line["exercise"] == id)
        for id in ("one", "three")
    ]
    assert re.findall(r"(\d) of 7 passed", report) == list(map(str, passed)) == ["3", "3"]
    assert "three  3 of 7 passed" in said
    assert 'aria-label="0%: 1. 10%: 0. 20%: 0. 30%: 0. 40%: 0. 50%: 3. 60%: 0.' in report


def test_two_adjustments_of_one_mark_are_refused_even_if_alike(term):
    term.say(overrides=HEADER + "ada,one,,-1\nada,one,,-1\n")
    assert ":3: Line 2 is about the same work" in term.batch(term.week1("ada"), "week1", code=2)


def test_a_file_under_a_name_that_is_not_read_is_pointed_out(term):
    write(term.out, {"Extension.csv": "", "overrides.xlsx": "", "marks/kim.xlsx": "", "marks/lee.csv": ""})
    said = term.batch(term.week1("ada"), "week1")
    assert re.findall(r"not read. Save it as (\S+),", said) == ["extensions.csv", "kim.csv", "overrides.csv"]


def test_thirds_stay_exact_and_add_up(term):
    spec = "title: Thirds\ncases: [{call: x, returns: 1}, {call: y, returns: 2}, {call: y, returns: 3}]\n"
    write(term.course, {f"exercises/{id}/exercise.yaml": spec for id in ("one", "two", "three")})
    term.batch(
        {f"ada/{id}.py": term.HALF for id in ("one", "two", "three")}, "week1", "week2", "--min-score", "1"
    )
    assert term.results()["ada", "one"]["score"] == 1 / 3
    assert term.grades("week1", "total") == {"ada": "0.6667 1"}


def test_a_score_is_never_above_the_most_when_other_work_is_excused(term):
    term.say(overrides=HEADER + "ada,one,EX\nada,week1,9\n")
    term.batch(term.week1("ada"), "week1")
    assert term.grades("week1", "out_of") == {"ada": "9 10"}


def test_uploads_from_before_a_change_do_not_pass_for_new(term):
    write(term.root, {"sheet.csv": "Student,ID,Section,Lists\nAda,101,,\n"})
    term.batch({"ada_101_1_three.py": term.RIGHT}, "week2", "--gradebook", "sheet.csv")
    assert "earlier run" not in term.batch(None) and (term.out / "feedback.zip").exists()
    term.say(overrides=HEADER + "101,week2,3\n")
    assert "gradebook.csv is from an earlier run" in term.batch(None)
    with zipfile.ZipFile(term.out / "feedback.zip") as archive:
        assert b"3 of 10" in archive.read("ada_101_1_three.py")
    assert "feedback.zip was out of date" in term.batch(None, "--forget", "week2")
