from work import *

import copy

same = copy.copy


def sort_rows(rows):
    rows[:] = map(sorted, rows)


def keep(value):
    KEPT.append(list(value))
