import json
import os


def read_scores(path):
    with open(path, encoding="utf-8") as file:
        rows = [line.strip().split(",") for line in file]
    return [(name, int(score)) for name, score in rows[1:]]


def save(data, path):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w") as file:
        json.dump(data, file)


def append_line(path, line):
    with open(path, "a") as file:
        file.write(line + "\n")


def write_report(scores, file):
    for name, score in scores:
        file.write(f"{name}: {score}\n")


def archive(path, folder):
    os.mkdir(folder)
    target = os.path.join(folder, os.path.basename(path))
    os.rename(path, target)
    return target
