"""Holds the bound on pytest in pyproject.toml to the minor versions that CI tries, the oldest and the newest.

python .ci/pytest_bound.py             # prints a requirement for the oldest
python .ci/pytest_bound.py oldest      # fails unless that is installed; likewise `newest`
"""

import re
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text("utf-8"))["project"]
bound = re.search(r"(?m)^pytest>=(\d+)\.(\d+),<\1\.(\d+)$", "\n".join(project["dependencies"]))
minors = [f"{bound[1]}.{minor}" for minor in range(int(bound[2]), int(bound[3]))] if bound else []
if len(minors) not in (1, 2):
    sys.exit("pyproject.toml must allow one or two minor versions of pytest, as in pytest>=9.1,<9.3.")
if len(sys.argv) == 1:
    print(f"pytest=={minors[0]}.*")
else:
    wanted = {"oldest": minors[0], "newest": minors[-1]}[sys.argv[1]]
    if not version("pytest").startswith(f"{wanted}."):
        sys.exit(
            f"pytest {version('pytest')} is installed, but {wanted} is the {sys.argv[1]} that is allowed."
        )
