"""Checks whose reference is an answer key, recorded from the teacher's solution."""
