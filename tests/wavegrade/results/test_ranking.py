"""An exercise that ranks its right answers: the instructor sees them all, and a student only their own place."""

import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from tests.support.toy import read, save
from wavegrade.authoring.new_course import LESSON
from wavegrade.cli import main

ANSWER = """\
copy = cp.RawKernel(r'''
extern "C" __global__ void copy(const int* a, int* out) {
    // BEGIN SOLUTION
    out[threadIdx.x] = a[threadIdx.x];
    // END SOLUTION
}''', "copy")"""
DECLARED = """\
from wavegrade.exercise import Exercise, Launch, blank
exercise = Exercise(copy, lambda rng, n: Launch(1, n, a=rng.integers(0, 99, n, np.int32), out=blank(n, np.int32)))
exercise.require("copies", [8])
exercise.budget("reads side by side", [32], sectors=8)
exercise.rank("sectors")"""
ENTRIES = {
    "student-01": "if (threadIdx.x == 0) for (int k = 0; k < blockDim.x; k++) out[k] = a[k];",
    "student-02": "out[threadIdx.x] = a[threadIdx.x];",
    "student-03": "int k = blockDim.x - 1 - threadIdx.x; out[k] = a[k];",
    "student-04": "if (threadIdx.x < 8) out[threadIdx.x] = a[threadIdx.x];",
}


@pytest.mark.slow
def test_right_entries_are_ranked_with_ties_and_a_cheap_wrong_one_is_not(tmp_path):
    course, out = tmp_path / "course", tmp_path / "out"
    assert main(["init", str(course)]) == 0
    cells = ["import numpy as np\nfrom wavefront import cp", ANSWER, DECLARED]
    nbformat.write(new_notebook(cells=[*map(new_code_cell, cells)]), course / LESSON)
    assert main(["release", "--course", str(course)]) == 0
    for student, body in ENTRIES.items():
        book = read(course / "notebooks/homework" / LESSON.name)
        book.cells[1].source = book.cells[1].source.replace("// YOUR CODE HERE", body)
        save(tmp_path / "class" / student / LESSON.name, nbformat.writes(book))
    assert main(["grade", str(tmp_path / "class"), "--out", str(out), "--course", str(course)]) == 0

    table = (out / "report.html").read_text().partition("Ranking of")[2].partition("</table>")[0]
    assert re.findall(r">(\d)<.*>(student-\d+)<.*>(\d+) sectors", table) == [
        ("1", "student-02", "8"),
        ("1", "student-03", "8"),
        ("3", "student-01", "64"),
    ]
    for student, place in zip(ENTRIES, [["3"], ["1"], ["1"], []], strict=True):
        page = (out / "feedback" / f"{student}.html").read_text()
        assert re.findall(r"place (\d) of 3", page) == place
        assert set(re.findall(r"student-\d+", page)) == {student}
