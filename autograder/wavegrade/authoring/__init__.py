"""Declare exercises, make their keys, check them for their author, and release the students' notebooks."""
