"""A notebook that was handed out before a lesson was reworded holds nothing that is taken for the student's own."""

import json
import zipfile

import nbformat
import pytest

from tests.support.lessons import ROOT, lesson
from wavecheck.grading.cells import as_cells
from wavecheck.grading.rebuild import rebuild
from wavecheck.grading.roles import is_students


def ungraded_cells(release):
    """Each notebook of a release as it is released today, and the old cells that students got as they were written."""
    with zipfile.ZipFile(release) as archive:
        for name in (name for name in archive.namelist() if name.endswith(".ipynb")):
            cells = json.loads(archive.read(name))["cells"]
            old = [cell for cell in cells if "nbgrader" not in cell["metadata"] and cell["id"] != "needs-plugins"]
            yield nbformat.read(next(ROOT.glob(f"notebooks/*/{name.rpartition('/')[2]}")), 4), old


@pytest.mark.parametrize("keeps_ids", [True, False])
@pytest.mark.parametrize("release", ["course/earlier-lessons.zip", "wavegrade/formats/notebooks/2.zip"])
def test_a_releases_untouched_cells_are_not_taken_for_edits(release, keeps_ids):
    for today, old in ungraded_cells(ROOT / "tests" / release):
        saved = as_cells(cell if keeps_ids else {**cell, "id": None} for cell in old)
        if any(map(is_students, rebuild(today, saved)[0].cells)):
            known = {cell.source.strip() for cell in today.cells}
            marks = {cell.names: cell.text_hash for cell in saved if cell.source.strip() not in known}
            pytest.fail(
                f"{today.cells[0].source.splitlines()[0]}: each of these needs its earlier text's mark: {marks}"
            )


def test_an_edit_of_an_earlier_text_is_still_the_students():
    releases = ungraded_cells(ROOT / "tests/course/earlier-lessons.zip")
    today, old = next(each for each in releases if each[0].cells[0].source == lesson(7).cells["title"].text)
    (timing,) = (cell for cell in old if cell["id"] == "time")
    edited = "".join(timing["source"]) + "\nprint('mine')"
    book, _ = rebuild(today, as_cells([{**timing, "source": edited}]))
    assert [cell.source for cell in book.cells if is_students(cell)] == [edited]
