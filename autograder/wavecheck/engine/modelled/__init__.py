"""Checks whose reference is a NumPy model, with known mistakes as variants of it."""
