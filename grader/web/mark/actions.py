"""The requests that change marks. Each is answered only once its change is on the disk."""

from flask import Blueprint, abort, request

from grader.errors import GradeError
from grader.gradebook import decisions
from grader.markers import file
from grader.markers.editing import Edit, StalePage
from grader.markers.queue import Queue, Stack
from grader.report.text import number, plural, safe, score
from grader.web.mark.site import View, entry_of, site

actions = Blueprint("actions", __name__)
LONGEST_COMMENT = 10_000


@actions.post("/work/<id>/<item>/<handle>")
def change(id: str, item: str, handle: str) -> dict[str, str]:
    own, view, form = site(), View.asked(), request.form
    with file.locked(own.marks.folder):
        own.marks.refresh()
        queue = own.queue(id, item, view)
        entry = entry_of(queue, handle)
        stack = queue.stack(entry)
        if form.get("seen") != stack.digest:
            raise StalePage("This work or its mark has just changed elsewhere. Look at it again.")
        edit, does = Edit(own.marks, own.writes_as(view), queue, stack.entries), form.get("does")
        points = None
        if does == "mark":
            edit.give(points := _points(form["points"], queue))
        elif does == "keep":
            twin = queue.twin(entry)
            if (points := queue.given(twin or entry).points) is None:
                raise GradeError("There is no one mark to keep. Give one.")
            edit.give(points)
            if twin:
                edit.copy_comments(twin)
        elif does == "clear":
            edit.give(None)
        elif does == "remove":
            edit.remove_comment(form["id"], entry)
        elif does != "comment":
            abort(400)
        if does in ("mark", "keep", "comment") and (text := safe(form.get("comment", "")).strip()):
            if len(text) > LONGEST_COMMENT:
                raise GradeError(f"A comment has at most {LONGEST_COMMENT:,} characters.")
            piece, line = form.get("piece", -1, int), form.get("line", 0, int)
            edit.comment(text, entry, (piece, line) if piece >= 0 else None)
        ticket = own.undo_history.note(edit.save())
    whom = f" for {plural(len(stack.entries), 'student')}" * bool(stack.entries[1:])
    if points is None:
        did = {"clear": "Took away your mark", "remove": "Removed the comment"}.get(does, "Saved the comment")
        return {"said": f"{did}{whom}.", "url": view.at(queue, entry), "ticket": ticket}
    said = f"Saved {score(points, queue.item.points)}{whom}.{_caveat(queue, stack, points)}"
    following = queue.waiting(entry)
    if not following and not queue.waits(stack.given):  # the marker is looking through a finished item
        following = queue.beside(entry, 1)
    return {"said": said, "url": view.at(queue, following), "ticket": ticket}


def _points(typed: str, queue: Queue) -> float:
    try:
        return decisions.within(typed.strip(), queue.item.id, queue.item.points).of(queue.item.points)
    except ValueError as error:
        raise GradeError(str(error)) from error


def _caveat(queue: Queue, stack: Stack, points: float) -> str:
    given = queue.given(stack.entries[0])
    others = ", ".join(f"{who} gave {number(gave)}" for who, gave in given.marks if abs(gave - points) > 1e-6)
    if not others:
        return ""
    return f" But {others}, " + ("so the teacher must settle it." if given.disputed else "and that counts.")


@actions.post("/undo")
def undo() -> dict[str, str]:
    own = site()
    with file.locked(own.marks.folder):
        own.marks.refresh()
        own.undo_history.undo(own.marks, request.form["ticket"])
    return {"said": "Undone."}
