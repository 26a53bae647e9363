"""Lesson 15 from its release to a grade, in a course that names its term."""

import pytest

from tests.support import task_solutions
from tests.support.toy import ROOT, grades, read, save
from wavecheck.student.review import Reviewer
from wavefront.tasks import TASKS
from wavegrade.cli import main
from wavegrade.course.lessons import Lesson
from wavegrade.errors import Refusal
from wavegrade.sample.draft import StudentCopy
from wavegrade.sample.expected import differences
from wavegrade.settings import read_settings

NAME = "15-your-own-recurrence"
MINE, THEIRS = TASKS[100], TASKS[300]


def wavegrade(tmp_path, *arguments):
    settings = save(tmp_path / "settings.toml", 'seed = "our-private-seed"\nterm = "Spring 2031"')
    assert main([*map(str, arguments), "--only", "own", "--course", str(ROOT), "--settings", str(settings)]) == 0


def answered(released, code, task):
    draft = StudentCopy(Lesson("own", NAME, released, {}), read(ROOT / f"source/own/{NAME}.ipynb"))
    draft.cell("task_code").source = f'task_code = "{code}"'
    for name, cell in task_solutions.cells(task).items():
        draft.cell(name).source = cell
    return draft


@pytest.mark.slow
def test_work_counts_for_the_task_that_its_code_names_in_this_term(tmp_path):
    wavegrade(tmp_path, "release", "--out", tmp_path / "given")
    given = tmp_path / f"given/own/{NAME}.ipynb"
    assert "spring-2031" in given.read_text() and "private" not in given.read_text()
    code = task_solutions.code_of(MINE, "spring-2031")
    cases = {
        "right": (code, MINE, "9", ""),
        "copied": (code, THEIRS, "1", ""),
        "last-term": (task_solutions.code_of(MINE, "spring-2030"), MINE, "0", "this course's term is spring-2031"),
        "mistyped": (code[:-1], MINE, "0", f"Did you mean {code}?"),
        "missing": ("", MINE, "0", "The task code is missing"),
    }
    for student, (typed, task, _, _) in cases.items():
        save(tmp_path / f"class/{student}/{NAME}.ipynb", answered(read(given), typed, task))
    wavegrade(tmp_path, "grade", tmp_path / "class", "--out", tmp_path / "out")
    rows = grades(tmp_path / "out")
    for student, (_, _, score, note) in cases.items():
        row = rows[student, NAME]
        assert row["score"] == score and note in row["note"] and ("LOOK" in row["note"]) == bool(note), row

    for student, detail in (("right", "passes"), ("mistyped", "0 of 1 checks pass; not yet: has a valid task code")):
        with Reviewer(tmp_path / "class" / student) as reviewer:
            review = reviewer.review(*reviewer.lessons([15])["own"])
        assert [(each.answer, each.detail) for each in review.verdicts[:2]] == [
            ("own_step", detail),
            ("own_sweep", detail),
        ]


@pytest.mark.slow
def test_the_sample_class_has_codes_of_this_term(tmp_path):
    wavegrade(tmp_path, "sample", tmp_path / "sample", "--students", 2)
    wavegrade(tmp_path, "grade", tmp_path / "sample/submissions", "--out", tmp_path / "out")
    assert differences(tmp_path / "sample/expected.csv", tmp_path / "out/grades.csv") == []


@pytest.mark.parametrize("term", ["2031", "'a\"b'", '"' + "x" * 31 + '"'])
def test_a_term_that_no_code_could_spell_is_refused(tmp_path, term):
    with pytest.raises(Refusal, match="term is "):
        read_settings(save(tmp_path / "settings.toml", f"term = {term}"))
