"""The answers of lesson 15, which depend on the student's task. Each folder defines `check_for(task)`."""
