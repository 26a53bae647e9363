"""Checks whose reference is a key, which holds the results of the teacher's solution."""
