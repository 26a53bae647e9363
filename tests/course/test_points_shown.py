"""`submit` gives the points that the visible checks show, where requirements are not all worth the same."""

import nbformat
import pytest

from tests.course.test_make_it_fast import lesson_11s
from tests.support.lessons import lesson
from wavecheck.student.commands import main
from wavegrade.authoring.starters import to_solution


@pytest.mark.slow
def test_lesson_12_at_six_of_eight_points(tmp_path, capsys):
    assert main(["lab", str(tmp_path), "--copy-only"]) == 0
    book = nbformat.read(path := next(tmp_path.rglob(lesson(12).path.name)), 4)
    for cell in book.cells:
        if cell.id == "sprint":
            code = to_solution(lesson_11s().code).replace("cascade", "sprint").replace("STRIP", "4")
            cell.source = f"sprint = cp.RawKernel({code!r}, 'sprint', options=scoring.defines)"
        elif cell.source == "YOUR ANSWER HERE":
            cell.source = "Because."
    nbformat.write(book, path)
    assert main(["submit", str(tmp_path), "--only", "12"]) == 0
    out = capsys.readouterr().out
    assert "give your code 6 of 8 points" in out and "so 2 of 10 points would be lost" in out
