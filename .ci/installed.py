"""Uses the installed `grade` in an empty folder: starters fail, solutions pass, and it serves."""

import re
import subprocess
import sys
import urllib.request
from pathlib import Path
from urllib.parse import urljoin

GRADE = Path(sys.executable).with_name("grade")


def expect(code, *words):
    done = subprocess.run([GRADE, *words], capture_output=True, text=True, check=False)
    if done.returncode != code:
        sys.exit(f"grade {words} gave {done.returncode}, not {code}:\n{done.stdout}{done.stderr}")
    return done.stdout


checkout = Path(sys.argv[1])
specs = sorted(checkout.glob("exercises/*/exercise.yaml"))
code_exercises = [
    spec.parent.name for spec in specs if not re.search(r"(?m)^kind: (?!code)", spec.read_text("utf-8"))
]
assert code_exercises
for name in code_exercises:
    expect(1, name)  # writes the starter
    assert "Score" in expect(1, name)
    expect(0, name, next(checkout.glob(f"solutions/{name}.*")))
print(expect(0, "verify", "--strict").splitlines()[-1])

with subprocess.Popen([GRADE, "serve", "--no-browser"], stdout=subprocess.PIPE, text=True) as server:
    try:
        address = next(found[0] for line in server.stdout if (found := re.search(r"http://\S+", line)))
        fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
        page = fetch(address).read().decode()
        assets = re.findall(r'(?:href|src)="(/[^"]+\.(?:css|js))', page)
        assert assets and all(fetch(urljoin(address, asset)).read() for asset in assets)
    finally:
        server.terminate()
print(f"{len(code_exercises)} solutions pass, their starters fail, and the site is served")
