"""Run a cell, or a whole class, in a sandbox."""

import pytest

from wavecheck.grading.containment import bubblewrap, landlock
from wavegrade.cli import main

needs_bubblewrap = pytest.mark.skipif(bool(bubblewrap.why_unavailable()), reason="bubblewrap does not start here")
needs_landlock = pytest.mark.skipif(not landlock.version(), reason="this kernel has no Landlock")


def grade(course, *options):
    top = course.parent
    return main(["grade", str(top / "class"), "--out", str(top / "out"), "--course", str(course), "--jobs=1", *options])


def run(sandbox, source, files=None):
    with sandbox.notebook([], files or {}):
        return sandbox.run(source, {})
