from work import *

Tree.root = None
Tree.__init__ = lambda self: None
Tree.put = lambda self, key, value: setattr(Tree, "root", insert(Tree.root, key, value))
