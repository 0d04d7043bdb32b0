from collections import Counter, namedtuple
from itertools import groupby

Entry = namedtuple("Entry", "key value")


class Tree(dict):
    def put(self, key, value):
        self[key] = value

    def keys(self):
        yield from sorted(self)

    def key_set(self):
        return super().keys()

    def smallest(self):
        return Entry(*min(self.items())) if self else None

    def between(self, low, high):
        return sorted(key for key in self if low <= key <= high)


def word_counts(text):
    return Counter(text.split())


def group_by_length(words):
    return {size: list(group) for size, group in groupby(sorted(words, key=len), len)}
