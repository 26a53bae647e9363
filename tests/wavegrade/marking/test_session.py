"""What the marking server writes for a few students is what a whole run would."""

import pytest

from tests.support.toy import files, zipped
from tests.support.weeks import ONE, TWO, WEEKS
from wavegrade.errors import Refusal
from wavegrade.marking.session import Session
from wavegrade.results import student_pages
from wavegrade.results.gradebook import open_gradebook
from wavegrade.results.opening import open_index
from wavegrade.results.publish import publish
from wavegrade.term.decisions import DecisionInput

NAMES = {101: "One", 102: "Two", 103: "Three", 104: "Four"}


def grade_week(teacher, homework, lesson, teams, senders):
    work = zipped({f"{lesson}.ipynb": teacher.notebook(lesson)})
    download = teacher.download(
        homework, {f"{name}_{id}_9{lesson[1]}{id}_toy.zip": work for id, name in senders.items()}
    )
    lines = "".join(f'"{name}, Student",{id},{"Red" if id in teams else ""}\n' for id, name in NAMES.items())
    teacher.grade(download, homework, roster=f"Student,ID,team\n{lines}")


@pytest.fixture
def session(teacher):
    teacher.set(WEEKS)
    grade_week(teacher, "first", ONE, (101, 102), {101: "red", 103: "threestudent", 104: "fourstudent"})
    grade_week(teacher, "second", TWO, (102, 103), {102: "red", 101: "onestudent", 999: "strangerstudent"})
    with open_index(teacher.out) as index:
        return Session(publish(index), "x")


def assert_as_a_whole_run(teacher):
    before = files(teacher.out)
    with open_index(teacher.out) as index:
        publish(index)
    after = files(teacher.out)
    assert [name for name in {*before, *after} if before.get(name) != after.get(name) and name[0] != "."] == []


def mark(session, student, lesson):
    with session.writing() as publisher:
        index = publisher.index
        with open_gradebook(index.folder, index.term.course) as book:
            book.set_mark(book.submitted()[student, f"toy/{lesson}"].id, "question", 0.5)
        publisher.publish_students([index.student_of[student]])


def test_each_mark_and_decision_leaves_the_files_of_a_whole_run(teacher, session):
    for student, lesson in [("102", ONE), ("103", TWO), ("101", TWO), ("104", ONE)]:
        mark(session, student, lesson)
        assert_as_a_whole_run(teacher)
    for student, values in [
        ("999", DecisionInput()),
        ("104", DecisionInput()),
        ("102", DecisionInput(handed_in="2030-03-09 10:00 UTC")),
        ("103", DecisionInput(score="1")),
        ("999", None),
    ]:
        before = teacher.page("grades.csv")
        session.decide(student, f"toy/{TWO}", values)
        assert teacher.page("grades.csv") != before
        assert_as_a_whole_run(teacher)
    assert teacher.imported("canvas-second") == {"101": "3", "102": "1.5", "103": "1"}


def test_a_change_by_another_program_is_seen_and_never_lost(teacher, session):
    teacher.settle("104", "01", "--score", "1")
    with session.folder.locked():
        index, rows = session.read()
        assert rows[index.student_of["104"]][0].score == 1
    with pytest.raises(Refusal):
        session.decide("103", f"toy/{ONE}", DecisionInput(score="99"))
    session.decide("103", f"toy/{ONE}", DecisionInput(score="2"))
    assert teacher.imported("canvas-first") == {"103": "2", "104": "1"}


def test_a_run_draws_only_the_sections_that_have_changed(teacher, session, monkeypatch):
    drawn, files_of = [], student_pages.files_of
    monkeypatch.setattr(student_pages, "files_of", lambda index, row: drawn.append(row) or files_of(index, row))
    teacher.settle("104", "01", "--score", "1")
    assert [(row.student.id, row.lesson.name) for row in drawn] == [("104", ONE)]
