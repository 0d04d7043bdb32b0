"""The autograder zip for Gradescope: the course with its secrets, this grader, and two scripts."""

import shlex
import sys
from collections.abc import Sequence

from grader.authoring import requirements, wheel
from grader.course import editions, needed
from grader.course.course import Course
from grader.submissions.packing import zipped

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
cd "$source"
"$home/venv/bin/python" -m pip install -r requirements.txt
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
exec "$python" -P -m grader.batch.gradescope "$root" "$source/course" {ids}
"""


def build(course: Course, ids: Sequence[str] = ()) -> tuple[bytes, requirements.Libraries]:
    """The zip that grades these exercises and quizzes, or the whole course, and what it installs."""
    if not ids:
        everything = course.graded_ids()
        asked = needed.within_quizzes(course, everything)
        ids = [id for id in everything if id not in asked]
    ids = list(dict.fromkeys(ids))
    for id in ids:
        course.lookup(id)  # raises for an unknown id
    libraries = requirements.libraries(course, ids, hidden=True, pinned=True)
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    scripts = {
        "setup.sh": _SETUP.format(python=python).encode(),
        "run_autograder": _RUN.format(ids=shlex.join(ids)).encode(),
    }
    secrets = {
        f"course/{path.relative_to(course.root).as_posix()}": path.read_bytes()
        for path in (*needed.files(course, ids), *editions.files(course, ids))
    }
    grader = wheel.build()
    files = {**scripts, requirements.NAME: libraries.file(), grader.name: grader.content, **secrets}
    return zipped(files, dict.fromkeys(scripts, 0o755) | dict.fromkeys(secrets, 0o600)), libraries
