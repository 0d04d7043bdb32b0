from collections import UserDict, UserList, defaultdict
from collections.abc import KeysView
from types import MappingProxyType


class Keys(UserList):
    pass


class Tree(UserDict):
    put = UserDict.__setitem__

    def __iter__(self):
        return iter(sorted(self.data))

    def key_set(self):
        return KeysView(self)

    def smallest(self):
        return next(iter(self.items()), None)

    def between(self, low, high):
        return Keys(key for key in self if low <= key <= high)


def word_counts(text):
    counts = defaultdict(lambda: 0)
    for word in text.split():
        counts[word] += 1
    return counts


def group_by_length(words):
    return MappingProxyType({len(a): [b for b in words if len(b) == len(a)] for a in words})
