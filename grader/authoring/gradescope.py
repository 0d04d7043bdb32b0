"""The autograder zip for Gradescope: the course with its secrets, this grader, and two scripts."""

import io
import re
import shlex
import sys
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from importlib import metadata
from pathlib import Path

from grader.analysis.imports import imported_paths
from grader.course import needed
from grader.course.course import Course
from grader.course.files import walk
from grader.course.locate import PACKAGE
from grader.errors import GradeError
from grader.grading.plans import libraries

_NEEDED = ("click", "ipython", "jinja2", "markupsafe", "msgspec", "psutil", "pytest", "pyyaml", "tzdata")

_SETUP = """\
#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image. It installs the versions of Python and of the
# libraries with which the course was released, so that grades here are the teacher's grades.
set -euo pipefail
umask 022  # students' code may run as a second user, who must be able to read Python
source=$(cd "$(dirname "$0")" && pwd)
home=${{GRADE_HOME:-/opt/grader}}

if ! python{python} -m venv "$home/venv" 2>/dev/null; then
    # Ubuntu 22.04 comes with Python 3.10. uv fetches another.
    python3 -m pip --version >/dev/null 2>&1 || {{ apt-get update && apt-get install -y python3-pip; }}
    python3 -m pip install --target "$home/uv" uv
    UV_PYTHON_INSTALL_DIR="$home/python" "$home/uv/bin/uv" venv --clear --seed --python {python} "$home/venv"
fi
"$home/venv/bin/python" -m pip install -r "$source/requirements.txt"
"$home/venv/bin/python" -m compileall -q "$source/lib"
chmod -R a+rX "$source/lib"
chmod -R go-rwx "$source/course"
"""

_RUN = """\
#!/usr/bin/env bash
# Gradescope copies this to /autograder, beside source, submission and results.
root=$(cd "$(dirname "$0")" && pwd)
source=$root/source
if [ ! -d "$source/course" ]; then  # it was run where the zip was unpacked
    source=$root
    [ -d "$root/submission" ] || root=$(dirname "$root")
fi
python=${{GRADE_HOME:-/opt/grader}}/venv/bin/python
[ -x "$python" ] || python=python3

# Only a finished grading writes results. Without them Gradescope shows an error, and not a score of 0.
mkdir -p "$root/results"
rm -f "$root/results/results.json"

# Without Landlock, students' code runs as a second user, whom only file modes keep out.
chmod go-rwx "$source/course" "$root/submission" "$root/results" "$root"/*.json "$root"/*.zip 2>/dev/null

# To grade where students' code cannot be confined, add --unconfined to the end of this line.
PYTHONPATH=$source/lib exec "$python" -P -m grader.batch.gradescope "$root" "$source/course" {ids}
"""


def build(course: Course, ids: Sequence[str] = ()) -> bytes:
    """The zip that grades these exercises and quizzes, or the whole course."""
    if not ids:
        everything = [entry.id for entry in course.order() if entry.kind != "lesson"]
        asked = needed.within_quizzes(course, everything)
        ids = [id for id in everything if id not in asked]
    ids = list(dict.fromkeys(ids))
    for id in ids:
        course.lookup(id)  # raises for an unknown id
    files = needed.files(course, ids)
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    entries = {
        "setup.sh": (_SETUP.format(python=python).encode(), 0o755),
        "run_autograder": (_RUN.format(ids=shlex.join(ids)).encode(), 0o755),
        "requirements.txt": (_requirements(course, ids, files), 0o644),
    }
    for path in files:
        entries[f"course/{path.relative_to(course.root).as_posix()}"] = (path.read_bytes(), 0o600)
    for path in walk(PACKAGE):
        if not path.is_relative_to(PACKAGE / "bundled"):  # it has solutions, and lib is readable
            entries[f"lib/grader/{path.relative_to(PACKAGE).as_posix()}"] = (path.read_bytes(), 0o644)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as zipped:
        for name, (content, mode) in entries.items():
            member = zipfile.ZipInfo(name)
            member.create_system = 3  # Unix, so that the modes count even if this is Windows
            member.external_attr = (0o100000 | mode) << 16
            zipped.writestr(member, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _of_notebooks(course: Course, ids: Sequence[str]) -> Iterator[str]:
    """The libraries that notebooks need, and the checks that are made from a master."""
    for id in {*ids, *needed.within_quizzes(course, ids)}:
        if course.lookup(id) == "exercise":
            source = course.source(id)
            found = libraries(source.starter, source.solution, source.master.checks if source.master else {})
            yield from (name.partition(".")[0] for name in found)


def _requirements(course: Course, ids: Sequence[str], files: Iterable[Path]) -> bytes:
    """The grader's libraries and those that the course imports or lists, in the versions installed here."""
    code = [path for path in files if path.suffix == ".py"]
    imported = {name for path in code for name in imported_paths(path.name, path.read_bytes())}
    imported |= set(_of_notebooks(course, ids))
    modules = {name.removesuffix(".py") for name in imported} - {path.stem for path in code}
    providers = metadata.packages_distributions()
    names = {*_NEEDED, *(name for module in modules for name in providers.get(module, ()))}
    listed = course.root / "requirements.txt"
    if listed.is_file():
        names |= set(re.findall(r"^\w[\w.-]*(?=\s*(?:[\[<>=~!;@#]|$))", listed.read_text("utf-8-sig"), re.M))
    try:
        # The grader itself is in the zip, and another package of its name must not be fetched.
        pinned = {f"{n.lower()}=={metadata.version(n).partition('+')[0]}" for n in names if n != "grader"}
    except metadata.PackageNotFoundError as error:
        raise GradeError(f"{listed} names {error.name}, which is not installed. Install it.") from error
    return "".join(f"{line}\n" for line in sorted(pinned)).encode()
