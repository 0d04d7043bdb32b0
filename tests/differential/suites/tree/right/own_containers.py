from work import *


class Keys(list):
    def __repr__(self):
        return f"Keys({len(self)})"


class Counts(dict):
    def __missing__(self, word):
        return 0


Tree.between = lambda self, low, high: Keys(key for key in self.keys() if low <= key <= high)
Tree.key_set = lambda self: frozenset(self.keys())


def word_counts(text):
    counts = Counts()
    for word in text.split():
        counts[word] += 1
    return counts
