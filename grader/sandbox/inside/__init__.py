"""What runs inside the student's process. It uses the standard library alone."""
