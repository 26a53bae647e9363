"""Sequences and their alignment: reading, scoring, and the reference that kernels are compared with."""
