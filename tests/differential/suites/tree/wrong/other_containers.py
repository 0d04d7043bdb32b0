from work import *

Tree.between = lambda self, low, high: (key for key in self.keys() if low <= key <= high)
Tree.key_set = Tree.keys


def word_counts(text):
    return {word: text.split().count(word) for word in text.split()}.items()
