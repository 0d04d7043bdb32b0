from work import *

OPEN = []


def save(data, path):
    os.makedirs(path.parent)
    OPEN.append(path.open("w"))
    json.dump(data, OPEN[-1])
