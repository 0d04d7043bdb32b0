"""Everybody who has a row in the out folder, with the name of their page."""

import re
from collections.abc import Callable

from grader.gradebook import sheet
from grader.gradebook.records import Notes, Person
from grader.submissions.download import Student

_NOT_A_FILE_NAME = re.compile(r'(?i)[\x00-\x1f\x7f<>:"/\\|?*]|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))')


class NotApplied(Exception):
    """A row of the teacher's files is not used, although it may be well formed. The message says why."""


class Roster:
    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._pages = {person.page.casefold() for person in notes.people.values()}

    @property
    def students(self) -> list[Student]:
        return [person.student for person in self._notes.people.values()]

    def enrol(self, student: Student) -> None:
        known = self._notes.people.get(student.id)
        self._notes.people[student.id] = Person(student, known.page if known else self._new_page(student.id))

    def find(self, lookup: Callable[[str], list[Student]], typed: str) -> str:
        """The id of the student whom a typed name means. The name then keeps that meaning for the whole term.

        Somebody who is only in the LMS's sheet gets a row, as their work may have come by another way.
        """
        people, names = self._notes.people, self._notes.names
        if typed in people:
            return typed
        found = lookup(typed)
        if len(found) != 1 and (earlier := names.get(sheet.key(typed), "")) in people:
            return earlier
        if len(found) != 1:
            why = "could be several students; use the id" if found else "is nobody in this class"
            raise NotApplied(f"{typed} {why}.")
        if found[0].id not in people:
            self.enrol(found[0])
        names[sheet.key(typed)] = found[0].id
        return found[0].id

    def _new_page(self, id: str) -> str:
        stem = _NOT_A_FILE_NAME.sub("_", id).encode()[:200].decode(errors="ignore")
        page, copy = f"{stem}.html", 1
        while page.casefold() in self._pages:  # Windows and macOS take `Ada` and `ada` for one name
            copy += 1
            page = f"{stem}~{copy}.html"
        self._pages.add(page.casefold())
        return page
