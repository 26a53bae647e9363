"""Find the strongest containment that works on this machine."""

import functools
import json
import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from wavecheck.grading.containment import bubblewrap, landlock, restrictions, seatbelt
from wavecheck.grading.containment.folders import package_folders, python_folders, readable_folders
from wavecheck.grading.disk import scratch_folder


@dataclass(frozen=True)
class Containment:
    """The sandboxing mechanisms to use. With none set, there is no sandbox."""

    bubblewrap: bool = False
    landlock: bool = False
    another_user: bool = False
    seatbelt: bool = False

    @property
    def name(self) -> str:
        """The sandbox's name, as messages give it."""
        if self.bubblewrap or self.seatbelt:
            return "a bubblewrap sandbox" if self.bubblewrap else "a Seatbelt sandbox"
        if self.landlock:
            return "a Landlock sandbox"
        return "an account with no rights and no network" if self.another_user else "no sandbox"

    @property
    def has_own_disk(self) -> bool:
        """Whether a notebook's folder is in memory, with a fixed size. Otherwise it is among the temporary files."""
        return self.bubblewrap and bubblewrap.can_limit_tmpfs()

    def restrictions_for(self, secrets: Iterable[Path]) -> restrictions.Restrictions:
        """Return the restrictions that a notebook's process puts on itself, to be unable to read `secrets`."""
        return {
            "another_user": self.another_user,
            "landlock": landlock.read_rules(readable_folders(), secrets) if self.landlock else None,
            "seatbelt": seatbelt.read_rules(readable_folders(), secrets) if self.seatbelt else None,
        }

    def readable(self, paths: Sequence[Path]) -> list[Path] | None:
        """Return those of `paths` that a restricted process can open, or None if it cannot be restricted so."""
        trial = {"restrictions": self.restrictions_for(()), "paths": [str(path.absolute()) for path in paths]}
        homes = os.pathsep.join(str(folder.parent) for folder in package_folders())
        with scratch_folder() as scratch:
            done = subprocess.run(
                [sys.executable, "-P", "-m", restrictions.__name__],
                input=json.dumps(trial).encode(),
                cwd=scratch,
                env=os.environ | {"PYTHONPATH": homes},
                capture_output=True,
            )
        return None if done.returncode else list(map(Path, json.loads(done.stdout)))

    def works(self) -> bool:
        """Return True if a process can be restricted and still read Python, which another user may be unable to do."""
        needed = python_folders()
        return len(self.readable(needed) or ()) == len(needed)


@functools.cache
def strongest() -> Containment:
    """Return the strongest containment that works here: bubblewrap, then Landlock, then another user, then none."""
    if bubblewrap.why_unavailable() is None:
        return Containment(bubblewrap=True)
    if sys.platform != "linux":
        return Containment()
    ways = [
        Containment(landlock=files, another_user=user)
        for files in ((True, False) if landlock.version() else (False,))
        for user in ((True, False) if os.geteuid() == 0 else (False,))
        if files or user
    ]
    return next(filter(Containment.works, ways), Containment())


def for_grading() -> Containment:
    """Return the containment for other people's code. A student's own code has no need of Seatbelt."""
    return Containment(seatbelt=True) if psutil.MACOS else strongest()
