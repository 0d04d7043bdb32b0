"""The marking site's pages. None of them changes anything."""

from collections import Counter

from flask import Blueprint, Response, abort, redirect
from flask.typing import ResponseReturnValue
from msgspec.structs import replace

from grader.gradebook import rubric
from grader.markers.anonymous import NameHider
from grader.markers.editing import comment_id
from grader.markers.marks import status
from grader.report import html
from grader.report import work as shared
from grader.report.work import Code, LineComment
from grader.submissions.download import natural
from grader.web.mark.site import MOST_SHARES, NO_COURSE, View, entry_of, render, site

pages = Blueprint("pages", __name__)
_MOST_REUSED = 200


@pages.get("/shared.css")
def style() -> Response:
    return Response(html.assets(NO_COURSE, "result.css", "work.css"), mimetype="text/css")


@pages.get("/")
def overview() -> str:
    own, view = site(), View.asked().but(group="same", settle=False)
    count = view.share[1]
    shares = [own.queues(view.but(share=(n, count))) for n in range(1, count + 1)] if count > 1 else []
    given = Counter[str]()
    for path, file in own.marks.files.items():
        given[path.stem] += sum(any(mark.points for mark in file.marks(key)) for key in file.rows)
    return render(
        "overview",
        view,
        topics=own.marks.classwork.topics,
        queues=own.queues(view),
        shares=[sum(queue.left for queue in queues) for queues in shares],
        most_shares=MOST_SHARES,
        given=(+given).most_common(),
    )


@pages.get("/list/<id>")
def listing(id: str) -> str:
    own, view = site(), View.asked().but(group="none", settle=False)
    topic = own.marks.classwork.topics.get(id) or abort(404, "The out folder has no such exercise.")
    entries = list(own.marks.classwork.entries[id].values())
    if view.names:
        entries.sort(key=lambda entry: natural(entry.student.who))
    queues = [own.queue(id, item.id, view) for item in topic.rubric]
    return render("list", view, topic=topic, entries=entries, queues=queues, status=status)


@pages.get("/start/<id>/<item>")
def start(id: str, item: str) -> ResponseReturnValue:
    """Ask the marker whether to group work that differs only in names, comments and layout."""
    own, view = site(), View.asked().but(group="same")
    queue, alike = (own.queue(id, item, view.but(group=group)) for group in ("same", "alike"))
    if view.settle or not 0 < alike.stacks_left < queue.stacks_left:
        return redirect(view.at(queue, None))
    return render("start", view, topic=own.marks.classwork.topics[id], queue=queue, alike=alike)


@pages.get("/work/<id>/<item>/")
def item(id: str, item: str) -> ResponseReturnValue:
    own, view = site(), View.asked()
    queue = own.queue(id, item, view)
    if entry := queue.waiting():
        return redirect(view.at(queue, entry))
    onward = view.but(group="same")  # whether names matter is another question for each item
    queues = own.queues(onward)
    start = next(n for n, each in enumerate(queues) if (each.id, each.item.id) == (id, item))
    return render(
        "done",
        view,
        topic=own.marks.classwork.topics[id],
        queue=queue,
        onward=onward,
        following=next((each for each in queues[start:] + queues[:start] if each.left), None),
    )


@pages.get("/work/<id>/<item>/<handle>")
def work(id: str, item: str, handle: str) -> str:
    own, view = site(), View.asked()
    queue = own.queue(id, item, view)
    entry, marks = entry_of(queue, handle), own.marks
    work, stack = marks.classwork.work(id, entry), queue.stack(entry)
    hider = NameHider(None if view.names else entry.student)
    pieces, result = hider.pieces(work.record.listings(True)), hider.value(work.record.shown(True))
    names = {old.name: new.name for old, new in zip(work.record.code, pieces, strict=True)}
    own_file, on_lines, said = marks.file(own.writes_as(view)), [], []
    for row in (row for row in marks.rows(id, entry) if row.comment):
        found = rubric.comment(row, work)
        if isinstance(found, LineComment):
            on_lines.append(replace(found, piece=names[found.piece], by=row.marker))
            found = f"{names[found.piece]} line {found.line}: {found.text}"
        if row.item in (item, ""):
            is_own = row.item and row.marker == own_file.path.stem
            said.append((row.marker, hider.value(found), comment_id(row) if is_own else ""))
    extra, topic = work.record.for_markers, marks.classwork.topics[id]
    texts = {"The task": extra.task, "The model answer": extra.model} if extra else {}
    return render(
        "work",
        view,
        topic=topic,
        queue=queue,
        entry=entry,
        stack=stack,
        status=status(stack.given),
        twin=queue.twin(entry),
        alike=len(own.queue(id, item, view.but(group="alike")).stack(entry).entries),
        others=[own.queue(id, each.id, view) for each in topic.rubric],
        pieces=shared.view(NO_COURSE, pieces, on_lines),
        is_own=any(mark.points for mark in own_file.marks((entry.student.id, id, item))),
        is_empty=bool(pieces) and not any(piece.text.strip() or piece.outputs for piece in pieces),
        is_cut=any(piece.cut for piece in pieces),
        is_old=bool(pieces) and not extra,
        notes=[
            hider.note(each) for each in (work.intake.trouble, work.intake.fault, *work.intake.notes) if each
        ],
        texts={
            title: shared.view(NO_COURSE, [Code(title, hider.value(text), form="markdown")])
            for title, text in texts.items()
            if text.strip()
        },
        result=result,
        outcome=html.outcome(NO_COURSE, result),
        figures=html.figures(NO_COURSE, result),
        said=said,
        reusable=marks.comments(id, item)[:_MOST_REUSED],
    )
