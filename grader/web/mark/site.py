"""What every request to the marking site shares, and the choices that its address holds."""

import re
from pathlib import Path
from threading import Lock
from typing import Any, cast, get_args

from flask import abort, current_app, request, url_for
from msgspec import Struct
from msgspec.structs import replace

from grader.course.course import Course
from grader.course.locate import PACKAGE
from grader.gradebook.decisions import SETTLER
from grader.markers.classwork import Classwork, StudentWork
from grader.markers.editing import UndoHistory
from grader.markers.marks import Marks, Status
from grader.markers.queue import Grouping, Groups, Queue, Share
from grader.report import templating

MOST_SHARES = 50
NO_COURSE = Course(PACKAGE)
"""A marker needs no course, so the site has the built-in templates alone."""


class View(Struct, frozen=True, kw_only=True):
    """The marker's choices. They are in the address, so each tab has its own and a reload keeps them."""

    group: Grouping = "same"
    share: Share = (1, 1)
    names: bool = False
    settle: bool = False

    @classmethod
    def asked(cls) -> "View":
        args = request.args
        group, share = args.get("group", "same"), (args.get("share") or "1", args.get("of") or "1")
        if group not in get_args(Grouping) or not all(re.fullmatch("[0-9]{1,3}", each) for each in share):
            abort(400, "This address is not one of this site's.")
        if not 1 <= int(share[0]) <= int(share[1]) <= MOST_SHARES:
            abort(400, f"There is no share {share[0]} of {share[1]}.")
        return cls(
            group=cast(Grouping, group),
            share=(int(share[0]), int(share[1])),
            names="names" in args,
            settle="settle" in args,
        )

    def but(self, **changes: Any) -> "View":
        return replace(self, **changes)

    def url(self, page: str, **place: Any) -> str:
        share, of = self.share if self.share[1] > 1 else (None, None)
        place |= {"names": 1 if self.names else None, "settle": 1 if self.settle else None}
        group = None if self.group == "same" else self.group
        return url_for(page, **place, group=group, share=share, of=of)

    def start(self, queue: Queue) -> str:
        return self.url("pages.start", id=queue.id, item=queue.item.id)

    def at(self, queue: Queue, entry: StudentWork | None) -> str:
        """The address of some work, or else of whatever waits next."""
        place = {"id": queue.id, "item": queue.item.id}
        return (
            self.url("pages.work", **place, handle=entry.handle) if entry else self.url("pages.item", **place)
        )


class Site:
    def __init__(self, out: Path, marker: str) -> None:
        self.marker, self.marks, self.undo_history = marker, Marks(out), UndoHistory()
        self.lock = Lock()
        """One request at a time holds it."""
        self._groups: dict[tuple[str, Grouping, Share], Groups] = {}
        self._grouped: Classwork | None = None

    def writes_as(self, view: View) -> str:
        return SETTLER if view.settle else self.marker

    def queue(self, id: str, item: str, view: View) -> Queue:
        classwork = self.marks.classwork
        rubric = classwork.topics[id].rubric if id in classwork.topics else ()
        found = next((each for each in rubric if each.id == item), None)
        if not found:
            abort(404, "The out folder has no such exercise or item.")
        if classwork is not self._grouped:
            self._groups, self._grouped = {}, classwork
        if (key := (id, view.group, view.share)) not in self._groups:
            self._groups[key] = Groups(list(classwork.entries[id].values()), view.group, view.share)
        wanted: tuple[Status, ...] = ("disputed",) if view.settle else ("unmarked", "outdated")
        return Queue(self.marks, id, found, self._groups[key], wanted)

    def queues(self, view: View) -> list[Queue]:
        topics = self.marks.classwork.topics
        return [self.queue(id, item.id, view) for id, topic in topics.items() for item in topic.rubric]


def site() -> Site:
    return cast(Site, current_app.extensions["site"])


def entry_of(queue: Queue, handle: str) -> StudentWork:
    return queue.groups.by_handle.get(handle) or abort(404, "This work is gone, or needs no marking now.")


def render(name: str, view: View, **facts: Any) -> str:
    own = site()
    facts |= {"marker": own.writes_as(view), "problems": own.marks.problems, "out": own.marks.classwork.out}
    return templating.render(NO_COURSE, f"mark/{name}.html", view=view, url_for=url_for, **facts)
