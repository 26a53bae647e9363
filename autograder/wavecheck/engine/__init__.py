"""The check engine: run a student's answer, compare it with a reference, and explain a failure."""
