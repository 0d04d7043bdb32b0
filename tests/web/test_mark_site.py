"""`grade mark` without a browser: what reaches the markers' files, and from them the grades."""

import re
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from marking_support import BUILT_IN, COURSE, HANDINS, HEADER, LAB, LOOP, RENAMED, Class, words
from support import grade, write

from grader.markers.anonymous import NameHider
from grader.markers.classwork import short_digest
from grader.report.work import Code
from grader.submissions.download import Student
from grader.web.mark import app


class Marker:
    def __init__(self, out, name):
        self.client = app.create(out, name, "token").test_client()

    def get(self, path):
        return self.client.get(path if path.startswith("/") else f"/token/{path}", follow_redirects=True).text

    def url(self, student, item="method", view="", id="total"):
        return f"/token/work/{id}/{item}/{short_digest(id, student)}?{view}"

    def seen(self, url):
        return re.search(r'data-seen="(\w+)"', self.get(url))[1]

    def post(self, url, status=200, **form):
        reply = self.client.post(url, data=form, headers={"Origin": "http://localhost"})
        assert reply.status_code == status, reply.text
        return reply.json or reply.text

    def do(self, does, *place, status=200, **form):
        url = self.url(*place)
        return self.post(url, status, does=does, seen=self.seen(url), **form)

    def give(self, points, *place, status=200):
        return self.do("mark", *place, status=status, points=points)

    def page(self, *place):
        return words(self.get(self.url(*place)))


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    return Class.graded(tmp_path_factory.mktemp("class"))


@pytest.fixture
def room(graded, tmp_path):
    return graded.copy(tmp_path / "copy")


@pytest.fixture
def ann(room):
    return Marker(room.out, "ann")


def test_only_identical_work_shares_a_mark_until_the_marker_asks_for_groups(room, ann):
    assert ann.give("2", "adaline", "names")["said"] == "Saved 2 of 2 for 2 students."
    assert room.marks("names") == {"adaline": "2", "bobbie": "2"}
    ann.give("1", "adaline", "method", "group=alike")
    assert room.marks() == {"adaline": "1", "bobbie": "1", "cyril_vance": "1"}


def test_an_item_opens_with_the_question_of_groups_only_where_it_has_some(room, ann):
    page = ann.get("start/total/method")
    assert "Is this item about names, comments or layout?" in page and "3 groups" in page
    assert re.search(r'data-key="Enter n" href="[^"]*group=alike"', page)
    assert "data-seen" in ann.get("start/lab/why")


def test_a_member_with_a_mark_of_their_own_keeps_it_when_the_groups_changes(room, ann):
    ann.give("3", "adaline", "method", "group=alike")
    ann.give("0", "bobbie", "method", "group=none")
    ann.give("2", "cyril_vance", "method", "group=alike")
    assert room.marks() == {"adaline": "2", "bobbie": "0", "cyril_vance": "2"}


def test_marks_and_comments_reach_the_grades_and_follow_the_items_points(room, ann):
    ann.do("mark", "adaline", "method", "group=alike", points="1", comment="=Use sum", piece=0, line=4)
    ann.give("100%", "cyril_vance", "names")
    lines = {
        row["student"]: (row["line"], row["comment"]) for row in room.table("marks/ann.csv") if row["line"]
    }
    assert lines["bobbie"] == ("total.py line 4", "'=Use sum")
    assert lines["cyril_vance"][0] == "total.py line 6"
    assert "=Use sum" in ann.get(ann.url("deirdre")).partition('id="reusable"')[2]
    room.batch()
    assert (room.grades()["cyril_vance"], room.grades()["adaline"]) == ("7", "")
    assert "# add Comment on line 6: =Use sum" in room.feedback("cyril_vance")
    spec = COURSE["exercises/total/exercise.yaml"]
    write(room.root / "course", {"exercises/total/exercise.yaml": spec.replace("points: 3", "points: 6")})
    room.batch()
    assert room.grades()["cyril_vance"] == "8"
    assert "ann gave 2" in ann.page("cyril_vance")


def test_a_courses_own_template_loses_no_comment_on_a_line(room, ann):
    own = "{% for work in works %}{{ work.comment }}{% endfor %}"
    ann.do("comment", "deirdre", comment="Neat", piece=0, line=2)
    room.batch()
    assert room.feedback("deirdre").count("Neat") == 1
    write(room.root / "course", {"templates/html/feedback_section.html": own})
    room.batch()
    assert "total.py line 2: Neat" in room.feedback("deirdre")


def test_changed_work_is_raised_item_by_item_and_can_keep_its_mark(room, ann):
    ann.do("mark", "deirdre", points="3", comment="Neat", piece=0, line=2)
    ann.give("1", "deirdre", "names")
    seen = ann.seen(url := ann.url("deirdre"))
    assert "since it was marked (method, names)" in room.batch(
        {"deirdre/total.py": f"#\n{BUILT_IN}"}, "total"
    )
    assert "About an earlier hand-in (total.py line 2): Neat" in room.feedback("deirdre")
    ann.post(url, 409, does="mark", points="0", seen=seen)
    assert "has changed since ann gave 3" in ann.page("deirdre")
    ann.do("keep", "deirdre")
    assert "since it was marked for 1 student" in room.batch()
    assert "since it was marked (names)" in room.table("grades.csv")[3]["notes"]
    Marker(room.out, "lee").give("2", "deirdre", "names")
    said = room.batch()
    assert "since it was marked" not in said and "disagree" not in said
    assert room.grades()["deirdre"] == "9"


def test_a_typed_mark_is_about_the_work_that_was_there_when_it_was_typed(room, ann):
    write(room.out, {"marks/kim.csv": HEADER + "deirdre,total,method,3,\n"})
    assert "since it was marked (method)" in room.batch({"deirdre/total.py": LOOP}, "total")
    assert "has changed since kim gave 3" in ann.page("deirdre")


def test_a_late_member_of_a_group_is_offered_its_mark_and_never_given_it_unasked(room, ann):
    ann.do("mark", "adaline", "method", "group=alike", points="1", comment="Use sum", piece=0, line=4)
    room.batch({"gwen/total.py": "#\n" + RENAMED}, "total")
    assert "gwen" not in room.marks()
    assert "Other work in this group has 1 of 3" in ann.page("gwen", "method", "group=alike")
    ann.do("keep", "gwen", "method", "group=alike")
    rows = [(row["points"], row["line"]) for row in room.table("marks/ann.csv") if row["student"] == "gwen"]
    assert rows == [("1", ""), ("", "total.py line 7")]


def test_a_disagreement_is_pending_until_the_teacher_settles_it(room, ann):
    lee = Marker(room.out, "lee")
    ann.give("1", "deirdre", "names")
    ann.do("mark", "deirdre", points="1", comment="Poor")
    assert "ann gave 1, so the teacher must settle it" in lee.give("3", "deirdre")["said"]
    assert "Settle 1 disagreement" in ann.get("")
    assert "disagree" in room.batch() and room.grades()["deirdre"] == ""
    ann.give("3", "deirdre", "method", "settle=1")
    assert room.marks(marker="final") == {"deirdre": "3"}
    assert "final gave 3, lee gave 3, and that counts" in ann.give("0", "deirdre")["said"]
    room.batch()
    assert room.grades()["deirdre"] == "8" and "Poor" not in room.feedback("deirdre")


def test_what_a_spreadsheet_wrote_is_kept_byte_for_byte(room, ann):
    ann.give("1", "adaline")
    theirs = "My marks\n\nNote;Student;Exercise;Item;Points;Comment\nask;DEIRDRE;total;method;1;\n"
    theirs += '"x";bobbie;old;a;1;"a\nb"'
    (path := room.out / "marks/ann.csv").write_text(theirs, newline="")
    ticket = ann.give("1.5", "deirdre")["ticket"]
    ann.give("2", "evander")
    text = path.read_bytes().decode()
    assert text.startswith("My marks\n\nNote;Student;Exercise;Item;Points;Comment;line;item_points;work_id\n")
    assert "\nask;deirdre;total;method;1,5;;;3;w" in text and '\n"x";bobbie;old;a;1;"a\nb"\n;evander;' in text
    ann.post("/token/undo", ticket=ticket)
    assert "\nask;DEIRDRE;total;method;1;;;;\n" in path.read_text() and "evander" in path.read_text()


def test_undo_never_takes_back_a_later_change(room, ann):
    first, second = (ann.give(points, "deirdre")["ticket"] for points in "12")
    ann.post("/token/undo", 409, ticket=first)
    ann.post("/token/undo", ticket=second)
    assert room.marks() == {"deirdre": "1"}
    ann.post("/token/undo", ticket=first)
    assert room.marks() == {} and "5 of 5 left" in ann.page("deirdre")


def test_a_comment_can_be_removed_and_a_mark_taken_away(room, ann):
    write(room.out, {"marks/ann.csv": HEADER + "deirdre,total,method,2,Fine\n"})
    ann.do("clear", "deirdre")
    assert [(row["points"], row["comment"]) for row in room.table("marks/ann.csv")] == [("", "Fine")]
    ann.do("remove", "deirdre", id=re.search(r'"remove" data-id="(\w+)', ann.get(ann.url("deirdre")))[1])
    assert room.table("marks/ann.csv") == []


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("ann.csv", HEADER + "<<<<<<< HEAD\nbobbie,total,method,1,\n=======\n>>>>>>> a\n", "Git has left"),
        ("ann.csv", HEADER + 'bobbie,total,method,1,"Good\n', "quote is not closed"),
        ("ann.csv", "bobbie,total,method,1,\n", "needs a header"),
        ("~$ann.csv", "", "open in a spreadsheet"),
        (".~lock.ann.csv#", "", "open in a spreadsheet"),
    ],
)
def test_a_file_that_could_lose_a_mark_is_not_written(room, ann, name, text, cause):
    write(room.out, {f"marks/{name}": text})
    assert cause in ann.give("1", "deirdre", status=422)
    assert (room.out / "marks" / name).read_text() == text
    (room.out / "marks" / name).unlink()
    ann.give("1", "deirdre")
    assert room.marks() == {"deirdre": "1"}


def test_a_failed_write_leaves_no_mark_on_the_page(room, ann, monkeypatch):
    ann.give("1", "deirdre")
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", lambda _: (_ for _ in ()).throw(PermissionError(13, "Permission denied")))
        assert "close it" in ann.give("2", "deirdre", status=422)
        ann.give("2", "evander", status=422)
    assert "ann gave 1" in ann.page("deirdre") and room.marks() == {"deirdre": "1"}


@pytest.mark.parametrize("points", ["4", "-1", "nan", "", "120%"])
def test_points_that_the_item_cannot_earn_are_refused(room, ann, points):
    ann.give(points, "deirdre", status=422)
    assert room.marks() == {}


def test_a_shared_drives_copy_of_a_file_is_raised(room, ann):
    rows = {"final": 1, "final (conflicted copy)": 2}
    write(room.out, {f"marks/{name}.csv": f"{HEADER}deirdre,total,method,{n},\n" for name, n in rows.items()})
    for said in (room.batch(), ann.page("deirdre")):
        assert "seems to be a copy of final.csv" in said and "markers disagree" in said


def test_an_open_site_reads_a_growing_file_as_a_new_site_would(room, ann):
    steps = [
        HEADER,
        "deirdre,total,method,1,\n\n",
        "evander,total,method,1",
        '.5,"Two\n',
        'lines"\nbobbie,total,method,9,\n',
        "adaline,total,method,2,\nnobody,total,method,2,\n",
        "<<<<<<< HEAD\n",
    ]
    (room.out / "marks").mkdir(exist_ok=True)
    pages = []
    for step in steps:
        with (room.out / "marks/lee.csv").open("a", newline="") as file:
            file.write(step)
        pages.append(ann.get("list/total"))
        assert pages[-1] == Marker(room.out, "ann").get("list/total")
    assert "1.5 of 3" in pages[-2] and "lee.csv:8" in pages[-2] and "Git has left" in pages[-1]


def test_two_sites_of_one_marker_lose_nothing(room):
    def mark(student):
        site = Marker(room.out, "ANN" if student == "evander" else "ann")
        for points in "0120121":
            site.give(points, student, "method", "group=none")

    Marker(room.out, "ann").give("0", "deirdre")
    students = ["adaline", "bobbie", "deirdre", "evander"]
    with ThreadPoolExecutor() as pool:
        list(pool.map(mark, students))
    assert room.marks() == dict.fromkeys(students, "1")


@pytest.mark.parametrize("groupings", ["same same same", "same same alike", "none alike alike"])
def test_shares_cover_the_class_once_however_each_marker_groups_it(room, groupings):
    for share, group in enumerate(groupings.split(), 1):
        marker = Marker(room.out, f"m{share}")
        url = marker.client.get(f"/token/work/total/method/?share={share}&of=3&group={group}").location
        while url and "data-seen" in marker.get(url):
            url = marker.post(url, does="mark", points="1", seen=marker.seen(url))["url"]
    shares = [room.marks(marker=f"m{share}") for share in (1, 2, 3)]
    assert shares[0] and shares[1] and sum(map(len, shares)) == len(set().union(*shares)) == 5


def test_no_name_is_on_any_page_until_it_is_asked_for(room, ann):
    students = {name.partition("/")[0] for name in HANDINS} - {"fenella"}
    ann.give("1", "adaline")
    paths = ["", "list/total", *(ann.url(student) for student in students)]
    shown = "".join(map(ann.get, paths)).lower()
    assert not [word for word in (*students, "cyril", "vance") if word in shown]
    assert "cyril_vance" in (page := ann.page("cyril_vance", "method", "names=1")) and "Cyril Vance" in page


def test_every_address_needs_the_token_and_the_sites_own_origin(room, ann):
    url = ann.url("deirdre")
    for path in ("/", "/wrong/", "/é/", url.replace("token", "toke"), "/static/mark.js"):
        reply = ann.client.get(path)
        assert reply.status_code == 403 and "token" not in reply.text
    form = {"does": "mark", "points": "1", "seen": ann.seen(url)}
    assert ann.client.post(url, data=form, headers={"Origin": "http://localhost:9"}).status_code == 403
    assert room.marks() == {}


def test_marking_needs_no_course_and_waits_for_a_run_that_is_writing(room):
    shutil.rmtree(room.root / "course")
    ann = Marker(room.out, "ann")
    seen = ann.seen(url := ann.url("deirdre"))
    with closing(sqlite3.connect(room.out / "records.sqlite", timeout=0)) as run:
        run.execute("BEGIN EXCLUSIVE")
        (room.out / "records.sqlite").touch()
        ann.post(url, does="mark", points="1", seen=seen)
    assert "ann gave 1" in ann.page("deirdre")


def test_the_command_names_what_is_wrong_and_leaves_an_exercise_its_name(room, tmp_path):
    assert "holds no graded work" in grade("mark", room.root, cwd=tmp_path).stderr
    assert "--as ann" in grade("mark", room.out, "--as", "../x", cwd=tmp_path).stderr
    spec = "title: Mark\ncases: [{call: x, returns: 1}]\n"
    write(tmp_path, {"old/exercises/mark/exercise.yaml": spec, "mark.py": "x = 1\n"})
    assert grade("mark", "--course", "old", cwd=tmp_path).returncode == 0
    assert "--as ann" in grade("mark", room.out, "--as", "", cwd=tmp_path / "old").stderr


def test_other_saved_outputs_are_raised_and_a_regrade_is_not(room, ann):
    ann.give("5", "fenella", "why", "", "lab")
    assert "since it was marked" not in room.batch({"fenella/lab.ipynb": LAB}, "lab", "--regrade")
    assert "since it was marked" in room.batch({"fenella/lab.ipynb": LAB.replace(b"a table", b"42")}, "lab")


def test_the_teacher_is_asked_again_where_a_new_mark_differs_from_their_old_one(room, ann):
    ann.give("3", "deirdre", "method", "settle=1")
    room.batch({"deirdre/total.py": f"#\n{BUILT_IN}"}, "total")
    assert "final gave 3, so the teacher must settle it" in ann.give("1", "deirdre")["said"]


def test_the_site_shows_a_typed_number_as_the_grades_count_it(room, ann):
    write(room.out, {"marks/kim.csv": HEADER + "deirdre,total,method,3,\n"})
    room.batch()
    spec = COURSE["exercises/total/exercise.yaml"]
    write(room.root / "course", {"exercises/total/exercise.yaml": spec.replace("points: 3", "points: 2")})
    room.batch()
    assert "kim gave 2" in ann.page("deirdre")


@pytest.mark.parametrize("name", ["Max Lovelace", "Lovelace, Max", "lovelacemax"])
def test_a_name_is_taken_out_of_the_work_and_the_code_is_left(name):
    code = "# Max Lovelace, 1815\nx = max(1815, 2)"
    pieces = NameHider(Student(id="1815", name=name)).pieces([Code("a.py", code), Code("util_1815.py", "")])
    assert (pieces[0].text, pieces[1].name) == ("# [name], [name]\nx = max(1815, 2)", "util_[name].py")


def test_one_word_of_a_name_is_taken_out_of_comments_and_prose():
    code, prose = "Max = max(1, 2)  # Max's max", "Max here. The max is 2."
    blind = NameHider(Student(id="1815", name="LOVELACE, Max"))
    pieces = blind.pieces([Code("a.py", code), Code("a.md", f"{prose} Lovelace", form="markdown")])
    assert [each.text for each in pieces] == [
        "Max = max(1, 2)  # [name]'s max",
        "[name] here. The max is 2. [name]",
    ]


def test_written_answers_are_marked_and_uploaded_without_the_hand_ins(tmp_path):
    spec = (
        "kind: written\ntitle: Essay\nprompt: Why?\nsolution: The model.\nrubric: [{id: idea, text: Idea}]\n"
    )
    write(tmp_path, {"course/exercises/essay/exercise.yaml": spec})
    write(tmp_path, {"sheet.csv": "Student,ID,Section,Essay\nA,101,,\nB,102,,\nC,103,,\nD,104,,\n"})
    answers = {
        "a_101_1_essay.md": "It is *so*.",
        "b_102_2_essay.md": "It  is\n*so*.",
        "c_103_3_essay.md": "No.",
    }
    (room := Class(tmp_path)).batch(answers | {"d_104_4_essay.md": b"x" * 3 * 2**20}, "essay")
    ann = Marker(room.out, "ann")
    assert "The model." in ann.page("101", "idea", "", "essay")
    assert "limit" in ann.page("104", "idea", "", "essay")
    ann.give("1", "101", "idea", "group=alike", "essay")
    ann.do("mark", "104", "idea", "", "essay", points="0.5", comment="I opened it")
    room.batch()
    room.batch(None, "--gradebook", "sheet.csv")
    assert [row["Essay"] for row in room.table("gradebook.csv")] == ["1", "1", "", "0.5"]


def test_an_answer_with_a_file_beside_it_is_marked_alone_and_the_file_is_named(tmp_path):
    spec = "kind: written\ntitle: Essay\nprompt: Why?\nrubric: [{id: idea, text: Idea}]\n"
    write(tmp_path, {"course/exercises/essay/exercise.yaml": spec})
    handins = {f"{name}/essay.md": "See my table." for name in ("adaline", "bobbie")}
    (room := Class(tmp_path)).batch(handins | {"adaline/adaline table.xlsx": b"PK"}, "essay")
    ann = Marker(room.out, "ann")
    assert "[name] table.xlsx" in ann.page("adaline", "idea", "", "essay")
    ann.give("0", "bobbie", "idea", "", "essay")
    assert room.marks("idea") == {"bobbie": "0"}
