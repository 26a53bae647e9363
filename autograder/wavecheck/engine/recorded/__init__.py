"""The key of a declared check: its data, and how that is stored."""
