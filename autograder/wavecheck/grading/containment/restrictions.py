"""The process that is about to run a notebook gives up its own rights."""

import contextlib
import json
import os
import sys
from pathlib import Path
from typing import TypedDict

from wavecheck.grading.containment import landlock, seatbelt, seccomp

FIRST_USER, USERS = 40_000, 20_000


class Restrictions(TypedDict):
    """What a process gives up: its user, and all files but those that Landlock's or Seatbelt's rules allow."""

    another_user: bool
    landlock: list[tuple[str, int]] | None
    seatbelt: list[tuple[str, bool]] | None


def enter(restrictions: Restrictions) -> None:
    """Put the restrictions on this process. The working folder stays writable.

    Each fork server has a user of its own, so that two cannot reach each other.
    """
    rules = restrictions["landlock"]
    if restrictions["another_user"] or rules is not None:
        user = FIRST_USER + os.getppid() % USERS
        if restrictions["another_user"]:
            os.chown(".", user, user)
        seccomp.restrict()
        if rules is not None:
            landlock.restrict(rules, Path.cwd())
        if restrictions["another_user"]:
            os.setgroups([])
            os.setgid(user)
            os.setuid(user)
    elif restrictions["seatbelt"] is not None:
        seatbelt.restrict(restrictions["seatbelt"])
    elif sys.platform == "linux":
        seccomp.close_keyrings()


def _readable(paths: list[str]) -> list[str]:
    """Return those of `paths` that this process can open."""
    found = []
    for path in paths:
        with contextlib.suppress(OSError):
            os.close(os.open(path, os.O_RDONLY))
            found.append(path)
    return found


if __name__ == "__main__":
    # A trial: which of these paths can be read under these restrictions?
    trial = json.load(sys.stdin)
    enter(trial["restrictions"])
    print(json.dumps(_readable(trial["paths"])))
