from work import *

import contextlib
import shutil
import tempfile


def save(data, path):
    os.makedirs(path.parent)
    with tempfile.NamedTemporaryFile("w", delete=False) as file:
        json.dump(data, file)
    shutil.move(file.name, path)


def write_report(scores, file):
    with contextlib.redirect_stdout(file):
        for name, score in scores:
            print(f"{name}: {score}")


def archive(path, folder):
    os.mkdir(folder)
    target = shutil.copy2(path, folder)
    os.remove(path)
    return target
