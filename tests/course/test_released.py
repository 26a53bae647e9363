"""The notebooks that students get: current, free of solutions, and runnable as they are."""

import re
import subprocess
import sys

import pytest

from tests.support.lessons import LESSONS, ROOT
from wavecheck import CheckFailed

each_lesson = pytest.mark.parametrize("page", LESSONS, ids=lambda page: page.name)


def test_the_committed_notebooks_are_what_source_generates():
    release = subprocess.run(
        [sys.executable, "-m", "wavegrade", "release", "--check"], cwd=ROOT, capture_output=True, text=True
    )
    assert release.returncode == 0 and "draft" not in release.stderr, release.stdout + release.stderr


def squeezed(text):
    return re.sub(r"\s+", "", text)


@each_lesson
def test_no_solution_or_hidden_test_is_released(page):
    released = squeezed("".join(cell.text + cell.printed for cell in page.released.cells.values()))
    for marker in ("SOLUTION", "HIDDEN", "wavecheck.hidden", "award(", "Exercise(", "Rubric"):
        assert marker not in released
    for name in [*page.answers, "question"]:
        (region,) = re.findall(r"BEGIN SOLUTION.*?\n(.*)\n.*?END SOLUTION", page.cells[name].text, re.DOTALL)
        lines = [squeezed(line) for line in region.splitlines() if not re.match(r"\s*(//|#)\||\s*$", line)]
        assert "".join(lines) not in released
        # Single lines recur, such as a guard or a restated recurrence, but never all of them.
        assert any(line not in released for line in lines)
        assert "YOUR" in page.released.cells[name].text


@pytest.mark.slow
@each_lesson
def test_every_starter_runs_and_every_check_says_what_to_do(page):
    names, refused = {"__name__": "__main__"}, {}
    for cell in page.released.cells.values():
        if cell.kind != "code":
            continue
        try:
            exec(cell.text, names)
        except CheckFailed as failure:
            refused[cell.id] = failure
        if cell.is_answer and hasattr(names[cell.id], "compile"):
            names[cell.id].compile()
    assert list(refused) == [f"{answer}-check" for answer in page.answers]
    for failure in refused.values():
        assert page.is_declared or "YOUR CODE HERE" in " ".join(str(failure).split())
