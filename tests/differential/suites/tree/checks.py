import pytest
from work import Tree, group_by_length, word_counts


@pytest.fixture
def tree():
    tree = Tree()
    for key in [5, 2, 8, 1, 3]:
        tree.put(key, str(key))
    return tree


def test_empty():
    assert len(Tree()) == 0 and not Tree() and list(Tree().keys()) == []


def test_lookup(tree):
    assert tree[3] == "3" and 8 in tree and 4 not in tree
    with pytest.raises(KeyError):
        tree[4]


def test_replacing(tree):
    tree.put(2, "two")
    assert (len(tree), tree[2]) == (5, "two")


def test_keys_come_in_order(tree):
    assert list(tree.keys()) == [1, 2, 3, 5, 8]


def test_smallest(tree):
    assert tree.smallest() == (1, "1")
    assert Tree().smallest() is None


def test_between(tree):
    assert tree.between(2, 5) == [2, 3, 5]


def test_key_set(tree):
    assert tree.key_set() == {1, 2, 3, 5, 8}
    assert tree.key_set() & {1, 4} == {1}


def test_a_value_is_kept_and_not_copied(tree):
    value = []
    tree.put(9, value)
    tree[9].append(1)
    assert value == [1] and tree[9] is value


def test_a_tuple_is_kept_too(tree):
    value = ("a", 1)
    tree.put(9, value)
    assert tree[9] is value


def test_trees_share_nothing(tree):
    Tree().put(7, "7")
    assert 7 not in tree


def test_word_counts():
    counts = word_counts("a b a")
    assert counts == {"a": 2, "b": 1} and isinstance(counts, dict)
    assert sorted(counts.items()) == [("a", 2), ("b", 1)]


def test_groups():
    assert group_by_length(["a", "bc", "d"]) == {1: ["a", "d"], 2: ["bc"]}
