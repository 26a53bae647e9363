"""Linux's Landlock, with which any process can give up its access to files. It needs no namespace and no privilege.

The numbers are those of <linux/landlock.h>. A process under Landlock also cannot trace one outside, or read its memory.
"""

import ctypes
import os
import struct
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
EXECUTE, WRITE_FILE, READ_FILE, READ_DIR, TRUNCATE = 1, 2, 4, 8, 1 << 14
MAKE_DEVICE = 1 << 6 | 1 << 11
OF_A_FILE = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE
# What libraries read to learn about the machine and about their own process.
FACTS = ("/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu", "/dev/urandom")
SINKS = ("/dev/null", "/dev/zero")


def version() -> int:
    """Return the kernel's version of Landlock, or 0 if it has none."""
    return max(0, ctypes.CDLL(None).syscall(CREATE_RULESET, None, 0, 1)) if sys.platform == "linux" else 0


def read_rules(folders: Iterable[Path], secrets: Iterable[Path]) -> list[tuple[str, int]]:
    """Return the rules that let all in `folders` be read but for `secrets`, whose names can still be listed."""
    hidden = {path.resolve() for path in secrets if path.exists()}
    shown = {path.resolve() for path in folders}
    rules = [(str(path), READ_DIR) for path in shown if path.is_dir()]
    return rules + [
        (str(path), EXECUTE | READ_FILE) for folder in shown for path in _paths_except(folder, hidden - shown)
    ]


def _paths_except(path: Path, hidden: set[Path]) -> Iterator[Path]:
    """Yield paths that cover all of `path` but the `hidden` ones.

    A rule covers all beneath it, so a folder with a secret in it is allowed piece by piece.
    """
    if path in hidden or path.is_symlink():
        return
    if not any(path in secret.parents for secret in hidden):
        yield path
        return
    for child in path.iterdir():
        yield from _paths_except(child, hidden)


def restrict(rules: Iterable[tuple[str, int]], scratch: Path) -> None:
    """Limit this process and its children, for good, to `scratch` and what `rules` allow.

    Before Linux 6.12, Landlock does not stop a process from sending signals to the user's other processes.
    """
    known = version()
    everything = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(known, 16)) - 1
    tcp = 3 if known >= 4 else 0
    signals_and_abstract_sockets = 3 if known >= 6 else 0
    ruleset = _call(CREATE_RULESET, struct.pack("3Q", everything, tcp, signals_and_abstract_sockets), 24, 0)
    for name, access in [
        *rules,
        *((name, READ_FILE | READ_DIR) for name in FACTS if os.path.exists(name)),
        *((name, READ_FILE | WRITE_FILE | TRUNCATE) for name in SINKS),
        (str(scratch), everything & ~MAKE_DEVICE),
    ]:
        descriptor = os.open(name, os.O_PATH)
        possible = everything if os.path.isdir(name) else everything & OF_A_FILE
        _call(ADD_RULE, ruleset, 1, struct.pack("=Qi", access & possible, descriptor), 0)
        os.close(descriptor)
    _call(RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _call(number: int, *arguments: int | bytes) -> int:
    """Make a Landlock system call. Raise OSError if it fails."""
    result: int = ctypes.CDLL(None, use_errno=True).syscall(number, *arguments)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"Landlock: {os.strerror(ctypes.get_errno())}")
    return result
