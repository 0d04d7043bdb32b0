"""`feedback.zip`: everyone's feedback, laid out for one upload to the LMS that the hand-ins came from."""

import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath
from typing import BinaryIO

from markupsafe import escape

from grader.gradebook.records import Addressee
from grader.gradebook.register import Register, Registration
from grader.report.page_text import PageText
from grader.report.text import plural
from grader.submissions.download import Student
from grader.submissions.lms import Label
from grader.submissions.packing import zipped

NAME = "feedback.zip"
_PAGE = "feedback.html"
_NOTICE = "This is feedback on your work, under the name of a file that you handed in. It is not that file."
_HOW = {
    "Canvas": 'Upload {name} with "Re-Upload Submissions". Each upload adds a comment for {count}.',
    "Moodle": 'Upload {name} with "Upload multiple feedback files in a zip". It is for {count}.',
}


def addressees(register: Register) -> dict[str, Addressee]:
    """Where each student's feedback goes. It is empty unless the hand-ins' LMS takes a zip of feedback."""
    if not any(label.lms in _HOW for entry in register.entries.values() for label in entry.labels):
        return {}
    return {id: Addressee(entry.group, _label(entry)) for id, entry in register.entries.items()}


def write(
    file: BinaryIO, name: str, readers: Mapping[Student, Addressee], pages: Callable[[Student], bytes]
) -> list[str]:
    """Write the zip, and say how to upload it and who is left out. `pages` gives a student's HTML page."""
    places: dict[object, list[tuple[Student, Label]]] = defaultdict(list)
    left_out: dict[str, list[str]] = defaultdict(list)
    for student, addressee in readers.items():
        if label := addressee.label:
            # The LMS gives what is sent to one member of a group to all of them.
            places[label.student, label.upload or label.entry].append((student, label))
        else:
            left_out["the LMS has no place for it"].append(student.who)
    sent: dict[str, int] = defaultdict(int)
    with zipfile.ZipFile(file, "w") as archive:
        for members in places.values():
            texts = {_for_all(s, readers[s].group, pages(s)) if members[1:] else pages(s) for s, _ in members}
            if len(texts) > 1:
                why = "a group's members would see each other's pages, which differ"
                left_out[why] += [student.who for student, _ in members]
                continue
            label, page = members[0][1], texts.pop()
            if label.lms == "Canvas":
                _add(archive, _canvas_name(label), _FORMS[_ending(label)](page))
            else:
                folder = label.entry.removesuffix(label.file) if label.file else f"{label.entry}/"
                _add(archive, folder + _PAGE, page)
            sent[label.lms] += len(members)
    said = [_HOW[lms].format(name=name, count=plural(count, "student")) for lms, count in sent.items()]
    return said + [
        f"Not in {name}, since {why}: {'; '.join(names)}. Their pages are in the folder `feedback`."
        for why, names in left_out.items()
    ]


def _label(entry: Registration) -> Label | None:
    """The file or folder of the download that the feedback replies to. In Canvas, a graded file is best."""
    files = [
        label for label in entry.labels if label.upload and not label.replaced and _ending(label) in _FORMS
    ]
    if not files:
        return next(
            (label for label in entry.labels if label.lms == "Moodle" and label.student.isdecimal()), None
        )
    # Where two downloads were unpacked together, Canvas has only the files of the newer one.
    late = max(files, key=lambda label: label.upload).late
    graded = {(intake.source or "").partition("/")[0] for intake in entry.intakes.values()}
    return max(files, key=lambda label: (label.late == late, label.file in graded, label.upload))


def _ending(label: Label) -> str:
    return PurePosixPath(label.entry).suffix.lower()


def _canvas_name(label: Label) -> str:
    """A name that Canvas reads rightly. It takes the first two numbers for ids, and `_link` for a link."""
    misread = label.name.startswith("anon") or any(part.isdecimal() for part in label.name.split("_"))
    if misread or label.entry.rpartition("_")[2].startswith("link"):
        return f"{label.student}_{label.upload}_feedback{_ending(label)}"
    return label.entry


def _for_all(student: Student, group: str, page: bytes) -> bytes:
    return page.replace(escape(student.who).encode(), escape(group or "your group").encode())


def _add(archive: zipfile.ZipFile, name: str, content: bytes) -> None:
    """Add a file without the time of day, so that the same feedback makes the same zip."""
    member = zipfile.ZipInfo(name)
    member.external_attr = 0o100644 << 16
    archive.writestr(member, content, zipfile.ZIP_DEFLATED)


def _as_text(page: bytes) -> bytes:
    return f"{_NOTICE}\n\n{PageText(page.decode()).text}\n".encode()


def _as_comments(page: bytes) -> bytes:
    return "".join(f"# {line}".rstrip() + "\n" for line in _as_text(page).decode().splitlines()).encode()


def _as_notebook(page: bytes) -> bytes:
    read = PageText(page.decode())
    fence = "```" + max(re.findall("`+", read.text), key=len, default="")
    pictures = {f"{n}.png": {"image/png": picture} for n, picture in enumerate(read.pictures, 1)}
    shown = "".join(f"\n\n![A figure that your code drew](attachment:{name})" for name in pictures)
    source = f"{_NOTICE}\n\n{fence}text\n{read.text}\n{fence}{shown}"
    cell = {"cell_type": "markdown", "metadata": {}, "attachments": pictures, "source": source}
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [cell]}).encode()


# Canvas shows each file under the name of the one that it answers, so it must be of that type.
_FORMS: dict[str, Callable[[bytes], bytes]] = {
    ".py": _as_comments,
    ".ipynb": _as_notebook,
    ".zip": lambda page: zipped({_PAGE: page}),
    ".html": bytes,
    ".yaml": _as_comments,
    ".yml": _as_comments,
    ".txt": _as_text,
    ".md": lambda page: re.sub(rb"(?m)^(?=.)", b"    ", _as_text(page)),
}
