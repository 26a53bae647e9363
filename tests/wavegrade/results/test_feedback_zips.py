"""Each homework's feedback goes back in one upload, and no page reaches the wrong student."""

from unittest import mock

import nbformat
import pytest

from tests.support.teacher import Killed
from tests.support.toy import zipped
from tests.support.uploads import canvas_gives, members, moodle_gives, totals
from tests.support.weeks import ONE, TWO, UNMARKED, WEEKS, on
from wavegrade.results.changes import Published

CLASS = 'Student,ID,team\n"One, Student",101,{}\n"Two, Student",102,{}\n"Three, Student",103,'


@pytest.fixture(autouse=True)
def homeworks(teacher):
    teacher.set(WEEKS + UNMARKED)


def upload(teacher, lesson=ONE, **options):
    return zipped({f"toy/{lesson}.ipynb": teacher.notebook(lesson, **options)})


def worksheet(*lines):
    rows = (f"Participant {id},{name},{name[-3:]}@example.org,{group},{on(1)}" for id, name, group in lines)
    return "\n".join(["Identifier,Full name,Email address,Group,Last modified (submission)", *rows])


def test_canvas_gets_each_homeworks_own_pages_as_the_kind_of_file_that_it_shows_them_as(teacher):
    sent = {
        "onestudent_101_9001_toy.zip": upload(teacher, words="Mine alone."),
        f"twostudent_102_9002_7_{ONE}.ipynb": teacher.notebook(ONE, wrong=["double"]),
    }
    teacher.grade(teacher.download("one", sent), "first", roster=CLASS.format("", ""))
    second = teacher.download("two", {"onestudent_101_9100_toy.zip": upload(teacher, TWO)})
    teacher.grade(second, "second")
    first = teacher.out / "lms/canvas-first-feedback.zip"
    pages = canvas_gives(first, {101: {9001: "toy.zip"}, 102: {9002: "7.ipynb"}})
    assert totals(pages) == {101: 6, 102: 2}
    assert "Mine alone." in pages[101][0] and "Mine alone." not in pages[102][0] and TWO not in pages[101][0]
    nbformat.validate(nbformat.reads(members(first)["feedback_102_9002_page.ipynb"].decode(), 4))
    assert totals(canvas_gives(teacher.out / "lms/canvas-second-feedback.zip", {101: {9100: "toy.zip"}})) == {101: 2}


def test_a_page_waits_for_its_grade_and_answers_the_latest_upload_whichever_attempt_counts(teacher):
    path = teacher.out / "lms/canvas-first-feedback.zip"
    teacher.grade(teacher.download("one", {"onestudent_101_9001_toy.zip": upload(teacher)}), "first")
    late = teacher.download("one", {"onestudent_LATE_101_9500_toy-1.zip": upload(teacher, wrong=["double"])})
    teacher.grade(late, "first")
    assert not path.exists()
    teacher.settle("101", "01", "--comment", "The first counts.")
    pages = canvas_gives(path, {101: {9500: "toy-1.zip"}})
    assert totals(pages) == {101: 6} and "The first counts." in pages[101][0] and "LOOK" not in pages[101][0]


def test_a_canvas_group_gets_one_page_and_never_a_members_own_score_or_comment(teacher, capsys):
    sent = {"red_101_9001_toy.zip": upload(teacher), "threestudent_103_9003_toy.zip": upload(teacher, wrong=["negate"])}
    teacher.grade(teacher.download("one", sent), "first", roster=CLASS.format("Red", "Red"))

    def given():
        attachments = {101: {9001: "toy.zip"}, 103: {9003: "toy.zip"}}
        return canvas_gives(teacher.out / "lms/canvas-first-feedback.zip", attachments, [(101, 102)])

    assert totals(given()) == {101: 6, 102: 6, 103: 4} and "Feedback for Red" in given()[102][0]
    for student, option in [("101", "--comment"), ("102", "--score")]:
        teacher.settle(student, "01", option, "1")
        assert totals(given()) == {103: 4} and "have different pages" in teacher.page("report.html")
        teacher.settle(student, "01", "--undo")
    assert totals(given()) == {101: 6, 102: 6, 103: 4}


@pytest.mark.parametrize("name", ["red_101_9001_toy.zip", "onestudent_101_9001_answers.pdf"])
def test_whoever_cannot_be_sent_a_page_safely_is_named(teacher, name):
    sent = {name: "%PDF" if "pdf" in name else upload(teacher), "threestudent_103_9003_toy.zip": upload(teacher)}
    teacher.grade(teacher.download("one", sent), "first", roster=CLASS.format("", ""))
    teacher.settle("101", "01", "--score", "3")
    assert list(members(teacher.out / "lms/canvas-first-feedback.zip")) == ["feedback_103_9003_page.zip"]
    assert "has no page for One, Student (101)" in teacher.page("report.html")


def test_moodle_gets_the_participant_numbers_of_each_assignment(teacher):
    for homework, lesson, base in [("first", ONE, 500), ("second", TWO, 700)]:
        people = [(base + 1, "A_702_b One", ""), (base + 2, "Student Two", "")]
        wrong = [[], ["double" if lesson == ONE else "root"]]
        sent = {
            f"{name}_{id}_assignsubmission_file/toy.zip": upload(teacher, lesson, wrong=theirs)
            for (id, name, _), theirs in zip(people, wrong, strict=True)
        }
        teacher.grade(teacher.download(homework, sent), homework, roster=worksheet(*people))
    first, second = (teacher.out / f"lms/moodle-{name}-feedback.zip" for name in ("first", "second"))
    assert totals(moodle_gives(first, {501: ["one"], 502: ["two"]})) == {"one": 6, "two": 2}
    assert totals(moodle_gives(second, {701: ["one"], 702: ["two"]})) == {"one": 2, "two": 0}


def test_a_moodle_group_has_its_own_id_unless_an_older_moodle_would_take_that_for_a_stranger(teacher):
    people = [(501, "Student One", "Red"), (502, "Student Two", "Red"), (503, "Student Six", "Blue")]
    sent = {f"{group}_assignsubmission_file/toy.zip": upload(teacher) for group in ("Red_7", "Blue_501")}
    teacher.grade(teacher.download("one", sent), "first", roster=worksheet(*people))
    pages = moodle_gives(teacher.out / "lms/moodle-first-feedback.zip", {7: ["one", "two"]})
    assert totals(pages) == {"one": 6, "two": 6} and "no page for Student Six (503)" in teacher.page("report.html")


def test_a_zip_or_a_page_that_was_deleted_is_written_again_the_same(teacher):
    download = teacher.download("one", {"onestudent_101_9001_toy.zip": upload(teacher)})
    teacher.grade(download, "first")
    for name in ("lms/canvas-first-feedback.zip", "feedback/101.html", f"autograded/101/toy/{ONE}.ipynb"):
        before = (teacher.out / name).read_bytes()
        (teacher.out / name).unlink()
        teacher.grade(download, "first")
        assert (teacher.out / name).read_bytes() == before


def test_a_zip_that_a_killed_run_left_is_replaced_when_the_decision_is_undone(teacher):
    teacher.grade(teacher.download("one", {"onestudent_101_9001_toy.zip": upload(teacher)}), "first")
    teacher.settle("101", "01", "--score", "5")
    with mock.patch.object(Published, "save", side_effect=Killed), pytest.raises(Killed):
        teacher.settle("101", "01", "--score", "1")
    teacher.settle("101", "01", "--score", "5")
    assert totals(canvas_gives(teacher.out / "lms/canvas-first-feedback.zip", {101: {9001: "toy.zip"}})) == {101: 5}
