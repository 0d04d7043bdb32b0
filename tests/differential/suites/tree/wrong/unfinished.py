from work import *

del word_counts
Tree.smallest = lambda self: False
