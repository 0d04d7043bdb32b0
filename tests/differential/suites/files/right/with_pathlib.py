import csv
import json
from collections import namedtuple
from pathlib import Path

Score = namedtuple("Score", "name score")


def read_scores(path):
    lines = Path(path).read_text(encoding="utf-8").splitlines()
    return [Score(row["name"], int(row["score"])) for row in csv.DictReader(lines)]


def save(data, path):
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(data, indent=2))


def append_line(path, line):
    path = Path(path).resolve()
    path.touch()
    path.write_text(f"{path.read_text()}{line}\n")


def write_report(scores, file):
    for row in scores:
        print(*row, sep=": ", file=file, flush=True)


def archive(path, folder):
    folder.mkdir()
    return path.replace(folder / path.name)
