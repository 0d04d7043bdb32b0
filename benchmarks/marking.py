"""Whether `grade mark` is slowed by a large class.

    python benchmarks/marking.py [--students 1000] [--rounds 40]

It grades a generated class of 10 and a large one, in which another marker and this one have given all the
marks for two other items. The two sites take turns, in headless Chromium.
"""

import argparse
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from playwright.sync_api import sync_playwright

TARGET = 1.5
GRADE = [sys.executable, "-P", "-m", "grader"]
SPEC = """title: Total
solution: "total = sum"
cases: [{call: "total([1, 2])", returns: 3}]
rubric: [{id: method, text: Method, points: 3}, {id: names, text: Names}, {id: layout, text: Layout}]
"""
PROGRAM = """def total(numbers):
    result_{0} = 0
    for number in numbers:
        result_{0} += number
    return result_{0}
"""
# From the key until the next page is laid out.
PRESS = """key => new Promise(done => {
    const start = performance.now();
    new MutationObserver((_, observer) => {
        observer.disconnect();
        document.body.offsetHeight;
        done(performance.now() - start);
    }).observe(document.body, {childList: true});
    document.querySelector("main").dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
})"""


def graded(root, size):
    files = {f"handins/s{n}/total.py": PROGRAM.format(n) for n in range(size)}
    files["course/exercises/total/exercise.yaml"] = SPEC
    for marker, item in (("ann", "names"), ("lee", "layout")):
        rows = "".join(f"s{n},total,{item},1,Comment {n % 10}\n" for n in range(size))
        files[f"out/marks/{marker}.csv"] = f"student,exercise,item,points,comment\n{rows}"
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    batch = [*GRADE, "batch", "handins", "total", "--out", "out", "--course", "course"]
    subprocess.run(batch, cwd=root, check=True, capture_output=True)
    return root / "out"


def start(out, stack):
    """The address, and the milliseconds until it was printed."""
    started = time.perf_counter()
    words = [*GRADE, "mark", out, "--as", "ann", "--port", "0", "--no-browser"]
    process = stack.enter_context(subprocess.Popen(words, stdout=subprocess.PIPE, text=True))
    stack.callback(process.kill)
    address = re.search(r"http\S+", process.stdout.readline())[0]
    return address, 1000 * (time.perf_counter() - started)


def press(page, key):
    taken = page.evaluate(PRESS, key)
    page.locator("body:not([aria-busy])").wait_for()
    return taken


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=40)
    options = parser.parse_args()
    sizes, times = (10, options.students), defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver, ExitStack() as stack:
        outs = {size: graded(Path(folder, str(size)), size) for size in sizes}
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        pages = {size: browser.new_page() for size in sizes}
        for size in sizes * 5:
            address, taken = start(outs[size], stack)
            times["Start the site"][size].append(taken)
            pages[size].goto(f"{address}work/total/method/")
        for size in sizes * options.rounds:
            page = pages[size]
            times["Show the next work"][size].append(press(page, "ArrowRight"))
            times["Save a mark and show the next work"][size].append(press(page, "2"))
            press(page, "ArrowLeft")
            times["Change a mark and show the next work"][size].append(press(page, "3"))
            press(page, "u")
            times["Undo"][size].append(press(page, "u"))
            with (outs[size] / "marks/lee.csv").open("a") as file:
                file.write("s0,total,layout,,One more comment\n")
            times["The next work, after another marker's mark"][size].append(press(page, "ArrowRight"))
    print(f"Median milliseconds. The target for showing the next work is a ratio of {TARGET}.")
    print(f"{'':44}{sizes[0]:>8}{sizes[1]:>8}{'ratio':>8}")
    missed = False
    for name, by_size in times.items():
        small, large = (statistics.median(by_size[size]) for size in sizes)
        print(f"{name:44}{small:8.1f}{large:8.1f}{large / small:8.2f}")
        missed |= "next work" in name and large > TARGET * small
    sys.exit(missed)


if __name__ == "__main__":
    main()
