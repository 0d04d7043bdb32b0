import asyncio
import shutil
import sqlite3
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import helper

KEPT = []


def same(value):
    return value


def again(value):
    return [value]


def sort_rows(rows):
    for row in rows:
        row.sort()


def keep(value):
    KEPT.append(value)


def grow_kept():
    KEPT[-1].append("more")


def ring():
    ring = {"name": "ring"}
    ring["next"] = ring
    return ring


def to_floats(numbers):
    numbers[:] = map(float, numbers)


def depth(n):
    return 0 if n == 0 else 1 + depth(n - 1)


def apply(function, *args, **kwargs):
    return function(*args, **kwargs)


def in_threads(function, count):
    with ThreadPoolExecutor(count) as pool:
        return sum(pool.map(function, range(count)))


def many_threads(count):
    barrier = threading.Barrier(count)
    return in_threads(lambda _: barrier.wait() >= 0, count)


def with_asyncio():
    async def later(value):
        await asyncio.sleep(0.001)
        return await asyncio.to_thread(abs, value)

    return asyncio.run(later(-2))


def with_files():
    with tempfile.TemporaryDirectory() as folder:
        Path("note.txt").write_text("€", encoding="utf-8")
        shutil.copy2("note.txt", folder)
        Path(folder, "note.txt").rename("moved.txt")
        database = sqlite3.connect(Path(folder, "a.db"))
        database.execute("create table t (x)")
        database.commit()
        database.close()
    return Path("moved.txt").read_text(encoding="utf-8")


def total(node):
    node.visited = True
    return node.value + sum(total(child) for child in node.children)


def from_helper():
    return helper.Box(2)
