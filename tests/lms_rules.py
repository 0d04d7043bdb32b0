"""The rules by which Canvas and Moodle name a download and take an upload, restated from their source."""

import csv
import io
import re
import unicodedata


def canvas_name(name, user, upload, file, late=False):
    """lib/content_zipper.rb. `name` is a sortable name or a group's, or None where grading is anonymous."""
    parts = [] if name is None else [re.sub(r"_(\d+)_", r"\1", name).lower()]
    head = "_".join([*parts, *["LATE"] * late, str(user)])
    kept = "".join(c for c in head if c == "_" or unicodedata.category(c)[0] in "LM" or c.isdecimal())
    return f"{kept}_{upload}_{file}"


def canvas_reupload(path):
    """The user and the file that an entry answers (infer_comment_context_from_filename), or None.

    Newer versions first take a group's name off. A name that needs no such help suits every version.
    """
    parts = [part for part in path.rpartition("/")[2].split("_") if part != "LATE"]
    ids = (
        [f"anon_{parts[1]}", parts[2]]
        if parts[0] == "anon"
        else [p for p in parts if re.fullmatch("[0-9]+", p)]
    )
    return None if parts[-1].startswith("link") or len(ids) < 2 else (ids[0], int(ids[1]))


def canvas_import(content):
    """Each cell by (user, column), as lib/gradebook_importer.rb reads it. An empty cell removes a mark."""
    lines = content.decode("utf-8-sig").splitlines()
    widths = {d: {len(row) for row in csv.reader(lines[:3], delimiter=d)} for d in ";,"}
    fields = {d: min(found) if len(found) == 1 else 0 for d, found in widths.items()}
    header, *rows = csv.reader(lines, delimiter=";" if fields[";"] > fields[","] else ",")
    assert "Student" in header[0]
    assert "ID" in header[1]
    start = header.index("Section") + 1
    cells = {}
    for row in rows:
        if row[0] and "Points Possible" not in row[0]:
            for title, cell in zip(header[start:], row[start:], strict=True):
                is_number = re.fullmatch(r"-?[0-9.,]+", cell)
                cells[row[1], title] = float(cell.replace(",", ".")) if is_number else cell
    return cells


def moodle_folder(name, number):
    """mod/assign/classes/downloader.php. The number is a participant's or a group's."""
    return re.sub(r"""[&<>"'`|:\\/]""", "", f"{name.replace('_', ' ')}_{number}_assignsubmission_file")


def moodle_feedback(path):
    """The number and the file's name that an entry gives (mod/assign/feedback/file/importziplib.php)."""
    first, *rest = path.split("/")
    parts = first.split("_", 4)
    if len(parts) < 4 or not parts[1].isdecimal() or parts[2:4] != ["assignsubmission", "file"]:
        return None
    return int(parts[1]), "/".join(filter(None, [*parts[4:], *rest]))


def moodle_import(content, grade="Grade", most=10):
    """The grades that are taken, by participant (mod/assign/feedback/offline). Others are skipped."""
    rows = csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    cells = {int(re.search(r"\d+", next(iter(row.values())))[0]): row[grade] for row in rows}
    grades = {number: float(cell.replace(",", ".")) for number, cell in cells.items() if cell}
    return {number: value for number, value in grades.items() if 0 <= value <= most}
