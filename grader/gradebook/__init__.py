"""A class's marks, and the files that hold them."""
