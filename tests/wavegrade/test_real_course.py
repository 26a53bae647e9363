"""The sample class of the real course gets the scores that it was built to get."""

from pathlib import Path

import pytest

from tests.support.toy import ROOT, grades, save, table, zipped
from wavecheck.grading.roles import answer_of
from wavecheck.student.commands import main as wavefront
from wavecheck.student.review import Reviewer
from wavegrade.cli import main
from wavegrade.folder import ResultsFolder
from wavegrade.sample.accidents import ACCIDENTS
from wavegrade.sample.expected import differences
from wavegrade.term.facts import Term
from wavegrade.term.index import TermIndex


def wavegrade(*arguments, settings):
    assert main([*map(str, arguments), "--course", str(ROOT), "--settings", str(settings)]) == 0


@pytest.fixture
def settings(tmp_path):
    return save(tmp_path / "settings.toml", 'seed = "our-private-seed"\n[limits]\nseconds = 6\nmemory_mb = 640')


@pytest.mark.parametrize(
    ("options", "least_accidents"),
    [
        pytest.param(["--students", 1, "--only", "03"], 1, id="one notebook"),
        pytest.param(["--students", 12], len(ACCIDENTS), id="12 students", marks=pytest.mark.slow),
        pytest.param(["--students", 3, "--only", "beyond"], 9, id="beyond", marks=pytest.mark.slow),
    ],
)
def test_the_sample_class(tmp_path, settings, options, least_accidents):
    wavegrade("sample", tmp_path / "sample", *options, settings=settings)
    wavegrade("grade", tmp_path / "sample/submissions", "--out", tmp_path / "out", *options[2:], settings=settings)
    expected = table(tmp_path / "sample/expected.csv")
    assert len({row["accident"] for row in expected} - {""}) >= least_accidents
    assert differences(tmp_path / "sample/expected.csv", tmp_path / "out/grades.csv") == []
    for path in (tmp_path / "out/feedback").iterdir():
        assert "our-private-seed" not in path.read_text() and "award(" not in path.read_text()
    assert_status_agrees(tmp_path, len(expected))


def assert_status_agrees(tmp_path, notebooks):
    """On every answer of every notebook. The sample class carries the limits that it is graded with."""
    index = TermIndex(Term.load(folder := ResultsFolder(tmp_path / "out")), folder)
    compared = 0
    for student in index.students:
        with Reviewer(tmp_path / "sample/submissions" / student.id) as reviewer:
            for work in index.student_work(student):
                scores, points = index.tested(work.counted).scores, work.lesson.points
                graded = {answer_of(name): scores.get(name, 0) in (None, points[name]) for name in points}
                review = reviewer.review(Path(f"{work.lesson.key}.ipynb"))
                assert {each.answer: each.done for each in review.verdicts} == graded, f"{student.id}: {review}"
                compared += 1
    assert compared == notebooks


@pytest.mark.slow
def test_the_zip_that_wavefront_submit_writes_is_graded_inside_a_canvas_zip(tmp_path, settings):
    wavegrade("sample", tmp_path / "sample", "--students", 40, "--only", "04", settings=settings)
    best = next(row for row in table(tmp_path / "sample/expected.csv") if (row["score"], row["accident"]) == ("7", ""))
    work, name = tmp_path / "work", f"{best['notebook']}.ipynb"
    assert wavefront(["lab", str(work), "--copy-only"]) == 0
    save(work / "wavefronts" / name, (tmp_path / "sample/submissions" / best["student"] / name).read_bytes())
    assert wavefront(["submit", str(work)]) == 0

    (upload,) = work.glob("*.zip")
    download = save(tmp_path / "submissions.zip", zipped({f"one_4711_900_{upload.name}": upload.read_bytes()}))
    wavegrade("grade", download, "--out", tmp_path / "out", settings=settings)
    rows = grades(tmp_path / "out")
    assert [(row["score"], row["note"]) for row in rows.values()] == [(score, "") for score in "000700"]
    assert {student for student, _ in rows} == {"4711"}
