"""Moodle's worksheets and participant numbers, when they are not those of the download or of the homework."""

import pytest

from tests.support.weeks import ONE, TWO, UNMARKED, WEEKS, on

SENT = "Submitted for grading"


@pytest.fixture(autouse=True)
def weeks(teacher):
    teacher.set(WEEKS + UNMARKED)


def sheet(*lines):
    """Moodle's worksheet, from (name, id, status, day handed in)."""
    header = "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (submission)"
    rows = (
        f"Participant {id},Student {name},{name}@example.org,{status},,6.00,{on(day) if day else '-'}"
        for name, id, status, day in lines
    )
    return "\n".join([header, *rows])


def moodle(name, id, lesson=ONE):
    return f"Student {name}_{id}_assignsubmission_file/{lesson}.ipynb"


def test_a_fresh_worksheet_does_not_make_punctual_work_late(teacher):
    download = teacher.download("one", {moodle("One", 501): teacher.notebook(ONE)})
    teacher.grade(download, "first", roster=sheet(("One", 501, SENT, 1)))
    teacher.grade(download, "first", roster=sheet(("One", 501, SENT, 3)))  # They have uploaded again since.
    again = teacher.download("again", {moodle("One", 501): teacher.notebook(ONE, words="Since.")})
    between = teacher.imported("moodle-first").get("501")
    teacher.grade(again, "first", roster=sheet(("One", 501, SENT, 3)))
    assert between is None and teacher.scores()["501", "01"] == "6" and "LOOK: attempt 2" in teacher.note("501", "01")


@pytest.mark.parametrize(
    ("status", "day"),
    [(SENT, 1), ("No submission - Extension granted until: Friday 8 March 2030", 0)],
    ids=["sent", "extension"],
)
def test_moodles_status_holds_one_with_no_file(teacher, status, day):
    download = teacher.download("one", {moodle("One", 501): teacher.notebook(ONE)})
    teacher.grade(download, "first", roster=sheet(("One", 501, SENT, 1), ("Two", 502, status, day)))
    assert teacher.imported("moodle-first") == {"501": "6"}
    teacher.settle("502", "01")
    assert teacher.imported("moodle-first") == {"501": "6", "502": "0"}


def test_a_moodle_extension_that_the_settings_have_is_not_flagged(teacher):
    teacher.set(WEEKS.replace('["01"]', '["01"]\nextensions = { 501 = 2030-03-05 }') + UNMARKED)
    download = teacher.download("one", {moodle("One", 501): teacher.notebook(ONE)})
    teacher.grade(download, "first", roster=sheet(("One", 501, f"{SENT} - Extension granted until: 5 March 2030", 3)))
    assert teacher.imported("moodle-first") == {"501": "6"}


def test_a_latecomers_download_is_not_taken_for_next_week(teacher):
    first = [("One", 501, SENT, 1), ("Two", 502, "No submission", 0)]
    teacher.grade(teacher.download("one", {moodle("One", 501): teacher.notebook(ONE)}), "first", roster=sheet(*first))
    late = teacher.download("late", {moodle("Two", 502, name): teacher.notebook(name) for name in (ONE, TWO)})
    teacher.grade(late, roster=sheet(first[0], ("Two", 502, SENT, 3)), status=1)
    assert not (teacher.out / "lms/moodle-second.csv").exists()


def group_sheet(week, day):
    lines = (f"Participant {week}0{n},Student {id},{id}@example.org,Group A,{on(day)}" for n, id in enumerate("ab"))
    return "\n".join(["Identifier,Full name,Email address,Group,Last modified (submission)", *lines])


def test_a_groups_path_is_the_same_each_week_so_the_worksheet_tells_the_weeks_apart(teacher, capsys):
    files = {f"Group A_7_assignsubmission_file/{name}.ipynb": teacher.notebook(name) for name in (ONE, TWO)}
    one = teacher.download("one", dict([*files.items()][:1]))
    teacher.grade(one, roster=group_sheet(5, 1))
    teacher.grade(teacher.download("two", files), roster=group_sheet(7, 8))
    teacher.grade(one, "first", roster=group_sheet(7, 8), status=1)
    assert "are another Moodle assignment's" in capsys.readouterr().err
    assert teacher.imported("moodle-first") == {"500": "6", "501": "6"}
    assert teacher.imported("moodle-second") == {"700": "2", "701": "2"}
