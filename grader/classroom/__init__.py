"""A class: hand-ins, batch grading and the gradebook."""
