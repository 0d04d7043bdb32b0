from work import *


def append_line(path, line):
    with open(path, "w") as file:
        print(line, file=file)


def write_report(scores, file):
    with file:
        file.writelines(f"{name}: {score}\n" for name, score in scores)
