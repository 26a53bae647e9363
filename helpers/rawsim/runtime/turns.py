"""Launches take turns, since they all use the buffers in workspace.py and the records in layout.py."""

import os
import threading

lock = threading.RLock()


def _new_lock() -> None:
    """Replace the lock in the child of a fork, where the thread that held it does not exist."""
    global lock
    lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_new_lock)
