"""Each lesson with declared exercises: its solutions earn all, its starters nothing, and its mutants are rejected."""

import tomllib
from pathlib import Path

import pytest

from tests.support.declared import judge, passes, released_key
from tests.support.lessons import LESSONS, PAGES, ROOT, lesson
from tests.support.toy import grades, read, save
from wavecheck.grading.schedule import names_in
from wavecheck.student.commands import main as wavefront
from wavecheck.student.review import Reviewer
from wavegrade.authoring.mutants import mutants
from wavegrade.cli import main as wavegrade
from wavegrade.course.course import Course
from wavegrade.course.lessons import Lesson
from wavegrade.sample.draft import StudentCopy

DECLARED = [page for page in LESSONS if page.is_declared]
# All their mutants would take minutes. test_make_it_fast.py and test_patterns.py try other answers on their checks.
ONE_IN = {"sprint": 8, **{answer: 9 for page in DECLARED if page.name.startswith("p") for answer in page.answers}}
each_answer = pytest.mark.parametrize(
    ("page", "answer"), [pytest.param(page, answer, id=answer) for page in DECLARED for answer in page.answers]
)


@each_answer
def test_no_other_lesson_has_an_answers_name(page, answer):
    """A file that defines the name could be taken for work on this lesson, which would then count in a total."""
    others = (cell for other in PAGES if other != page for cell in other.cells.values() if cell.kind == "code")
    assert [cell.id for cell in others if cell.id == answer or answer in names_in(cell.text).binds] == []


@pytest.mark.slow
@each_answer
def test_the_released_check_passes_the_solution_under_clang_too(page, answer, monkeypatch):
    monkeypatch.setenv("RAWSIM_FRONTEND", "clang")
    assert passes(released_key(page, answer), page.definitions()[answer])


@pytest.mark.slow
@each_answer
def test_the_released_check_rejects_each_mutant_that_has_no_reason_to_pass(page, answer):
    """survivors/ANSWER.toml gives the reason for each: `"the changed line" = "why"`, or `"without: the line"`."""
    path = Path(__file__).parent / "survivors" / f"{answer}.toml"
    reasons = tomllib.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    names, tried, survivors = page.definitions(), 0, set()
    for mutant in list(mutants(page.cells[answer].text))[:: ONE_IN.get(answer, 1)]:
        try:
            exec(mutant.cell, own := dict(names))
        except Exception:
            continue
        tried += 1
        if passes(released_key(page, answer), own[answer]):
            survivors.add(mutant.changed or f"without: {mutant.line}")
    assert tried and all(reasons.values())
    assert sorted(survivors) == sorted(reasons)


@pytest.mark.slow
@pytest.mark.parametrize("place", ["STRIP", "lane * STRIP"])
def test_cascade_fails_with_its_strip_written_as_a_number(place):
    right = lesson(11).definitions()["cascade"]
    code = right.code.replace(place, place.replace("STRIP", "4"))
    assert not passes(released_key(lesson(11), "cascade"), type(right)(code, right.name, right.options))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "hint"),
    [
        ("max(up, left[r])", "max(corner, left[r])", "has the same upper neighbour"),
        ("diag = left[r];", "", "has the same diagonal neighbour"),
        ("diag = left[r];", "diag = up;", "is the new score of the row above"),
        ("if (lane == 0) up = 0;", "", "Lane 0 takes its own last score"),
        ("lane * STRIP + r", "lane + 32 * r", "rows lie 32 apart"),
    ],
)
def test_a_mistake_inside_one_strip_fails_cascades_first_requirement_and_gets_its_hint(old, new, hint):
    right = lesson(11).definitions()["cascade"]
    wrong = type(right)(right.code.replace(old, new), right.name, right.options)
    report = judge(released_key(lesson(11), "cascade"), wrong)
    assert "✗ aligns a query within one lane's strip" in str(report) and hint in " ".join(str(report).split())


@pytest.mark.slow
@pytest.mark.parametrize("assignment", sorted({page.path.parent.name for page in DECLARED}))
def test_from_lab_to_a_grade_the_solutions_earn_all_and_the_starters_nothing(assignment, tmp_path):
    work, pages = tmp_path / "work", [page for page in DECLARED if page.path.parent.name == assignment]
    assert wavefront(["lab", str(work), "--copy-only"]) == 0
    most = {}
    for page in pages:
        released = read(page.released.path)
        draft = StudentCopy(Lesson(assignment, page.name, released, {}), read(page.path))
        draft.solve_all()
        save(work / assignment / page.path.name, draft)
        save(tmp_path / "class/untouched" / page.path.name, page.released.path.read_bytes())
        save(tmp_path / "class/solved" / page.path.name, draft)
        most[page.name] = sum(draft.lesson.tests.values())
    with Reviewer(work) as reviewer:
        names = reviewer.lessons(())[assignment]
        assert [each.answer for name in names for each in reviewer.review(name).verdicts if not each.done] == []

    settings = save(tmp_path / "settings.toml", 'seed = "our-private-seed"')
    arguments = ["grade", tmp_path / "class", "--out", tmp_path / "out", "--course", ROOT, "--settings", settings]
    assert wavegrade([*map(str, arguments)]) == 0
    scores = {key: float(row["score"]) for key, row in grades(tmp_path / "out").items()}
    assert all(most.values())
    assert scores == {(who, name): most[name] * (who == "solved") for who in ("solved", "untouched") for name in most}


def test_the_six_are_ready_to_grade_with_no_solution_run(monkeypatch):
    monkeypatch.setattr(
        "wavegrade.authoring.check_cells.examine_notebook", lambda *_: pytest.fail("a solution was run")
    )
    lessons = Course(ROOT).chosen_or_first({}, (), None)
    assert [lesson.name[:2] for lesson in lessons] == ["01", "02", "03", "04", "05", "06"]
