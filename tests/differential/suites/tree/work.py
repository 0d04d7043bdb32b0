from collections import defaultdict


class Node:
    def __init__(self, key, value):
        self.key, self.value = key, value
        self.left = self.right = None


def insert(node, key, value):
    if node is None:
        return Node(key, value)
    if key < node.key:
        node.left = insert(node.left, key, value)
    elif key > node.key:
        node.right = insert(node.right, key, value)
    else:
        node.value = value
    return node


def walk(node):
    return [*walk(node.left), node, *walk(node.right)] if node else []


class Tree:
    def __init__(self):
        self.root = None

    def put(self, key, value):
        self.root = insert(self.root, key, value)

    def keys(self):
        return [node.key for node in walk(self.root)]

    def key_set(self):
        return set(self.keys())

    def smallest(self):
        nodes = walk(self.root)
        return (nodes[0].key, nodes[0].value) if nodes else None

    def between(self, low, high):
        return [key for key in self.keys() if low <= key <= high]

    def __len__(self):
        return len(self.keys())

    def __contains__(self, key):
        return key in self.keys()

    def __getitem__(self, key):
        for node in walk(self.root):
            if node.key == key:
                return node.value
        raise KeyError(key)


def word_counts(text):
    counts = {}
    for word in text.split():
        counts[word] = counts.get(word, 0) + 1
    return counts


def group_by_length(words):
    groups = defaultdict(list)
    for word in words:
        groups[len(word)].append(word)
    return groups
