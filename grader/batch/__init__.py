"""Running a class: its tasks, the workers that grade them, and the journal of results."""
