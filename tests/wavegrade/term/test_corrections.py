"""An instructor's slip is put right by grading again with the right roster or settings."""

from unittest import mock

import pytest

from tests.support.teacher import Killed
from tests.support.toy import save, solved, table, zipped
from tests.support.weeks import HOMEWORKS, ONE, TWO, UNMARKED, WEEK_1, on, times
from wavegrade.results.changes import Published


def both(teacher, **options):
    return zipped({f"toy/{ONE}.ipynb": teacher.notebook(ONE), f"toy/{TWO}.ipynb": teacher.notebook(TWO, **options)})


def test_the_right_roster_or_zone_replaces_the_time_of_the_very_same_download(teacher):
    teacher.set(WEEK_1)
    download = teacher.download("class", {f"a/{ONE}.ipynb": teacher.notebook(ONE)})
    for zone, roster, score in [
        ("UTC", times(a=1), "6"),
        ("UTC", times(a=3), "3"),
        ("UTC", None, "3"),
        ("UTC", "student,name\na,A", "3"),
        ("UTC", times(b=1), "3"),
        ("UTC", "student,handed_in\na,", "6"),
        ("UTC", "student,handed_in\na,2030-03-01 11:00", "6"),
        ("America/New_York", "student,handed_in\na,2030-03-01 11:00", "4.5"),
    ]:
        teacher.set(f"{WEEK_1}timezone = '{zone}'")
        teacher.grade(download, "01", roster=roster)
        assert teacher.scores()["a", "01"] == score


def test_a_file_browsers_own_file_does_not_make_a_folder_another_download(teacher):
    teacher.set(WEEK_1)
    download = save(teacher.root / f"class/a/{ONE}.ipynb", teacher.notebook(ONE)).parents[1]
    teacher.grade(download, "01", roster=times(a=1))
    save(download / ".DS_Store", "")
    teacher.grade(download, "01", roster=times(a=3))
    assert teacher.scores()["a", "01"] == "3"


def test_a_time_that_is_set_for_one_weeks_upload_is_not_the_next_weeks(teacher):
    teacher.set(HOMEWORKS.replace(', "07"', ""))
    teacher.grade(teacher.download("one", {f"a_LATE_1_5001_{ONE}.ipynb": teacher.notebook(ONE)}))
    teacher.grade(teacher.download("two", {"a_LATE_1_6001_toy.zip": both(teacher)}))
    teacher.settle("1", "02", "--handed-in", on(9))
    assert teacher.scores() == {("1", "01"): "6", ("1", "02"): "1"}
    assert "LOOK: Canvas calls it late" in teacher.note("1", "01")


def test_a_time_that_is_set_replaces_the_rosters_for_the_whole_group(teacher):
    teacher.set(WEEK_1)
    download = teacher.download("groups", {f"a/{ONE}.ipynb": teacher.notebook(ONE)})
    teacher.grade(download, "01", roster=f"student,team,handed_in\na,red,{on(3)}\nb,red,")
    teacher.settle("a", "01", "--handed-in", on(1))
    assert teacher.scores() == {("a", "01"): "6", ("b", "01"): "6"}


def test_a_time_that_is_set_spares_work_that_was_on_time_and_can_be_taken_back(teacher):
    teacher.set(WEEK_1)
    teacher.grade(teacher.download("first", {"a_1_5001_toy.zip": both(teacher), "b_LATE_2_5002_t.zip": both(teacher)}))
    teacher.grade(teacher.download("second", {"a_LATE_1_5950_toy.zip": both(teacher, words="More.")}))
    teacher.settle("1", "02", "--handed-in", on(3), "--count", "5950")
    teacher.settle("2", "02", "--handed-in", on(3))
    assert teacher.scores() == {("1", "01"): "6", ("1", "02"): "1", ("2", "01"): "3", ("2", "02"): "1"}
    teacher.settle("2", "02", "--undo")
    assert teacher.scores()["2", "01"] == "6" and "LOOK" in teacher.note("2", "01")


def test_canvas_lateness_is_not_lost_in_the_next_weeks_punctual_upload(teacher):
    teacher.set(HOMEWORKS)
    teacher.grade(teacher.download("one", {f"a_LATE_1_5001_{ONE}.ipynb": teacher.notebook(ONE)}))
    teacher.grade(
        teacher.download("two", {"a_1_6001_toy.zip": both(teacher), "b_2_6002_toy.zip": both(teacher)}), "01", "02"
    )
    assert "LOOK: Canvas calls it late" in teacher.note("1", "01")
    assert "LOOK: it came in a later download" in teacher.note("2", "01")
    assert teacher.note("1", "02") == teacher.note("2", "02") == ""


def test_a_students_own_timestamp_does_not_cancel_canvass_word(teacher):
    teacher.set(WEEK_1)
    upload = zipped({f"{ONE}.ipynb": teacher.notebook(ONE), "timestamp.txt": on(1)})
    teacher.grade(teacher.download("class", {"a_LATE_1_5001_work.zip": upload}))
    assert "LOOK: Canvas calls it late" in teacher.note("1", "01")


def test_a_later_upload_that_cannot_be_read_is_flagged(teacher):
    others = {f"b_2_5002_{ONE}.ipynb": teacher.notebook(ONE)}
    teacher.grade(teacher.download("first", {f"a_1_5001_{ONE}.ipynb": teacher.notebook(ONE), **others}), "01")
    teacher.grade(teacher.download("second", {"a_1_5900_final.rar": "Rar!", **others}), "01")
    assert "LOOK: a_1_5900_final.rar came in a later download" in teacher.note("1", "01")


def test_a_homeworks_own_download_gives_its_moodle_numbers_though_students_were_ahead(teacher):
    teacher.set(HOMEWORKS.replace(', "07"', "").replace("late_penalty", "# ") + UNMARKED)
    for name, first in [("one", 501), ("two", 777)]:
        members = {
            f"Student {who}_{first + n}_assignsubmission_file/t.zip": both(teacher) for n, who in enumerate("AB")
        }
        teacher.grade(teacher.download(name, members), "first", "second")
    for homework, identifier in [("first", "Participant 501"), ("second", "Participant 777")]:
        assert table(teacher.out / f"lms/moodle-{homework}.csv")[0]["Identifier"] == identifier


def test_a_corrected_team_takes_the_work_away_and_a_missing_roster_does_not(teacher):
    members = {f"a/{ONE}.ipynb": teacher.notebook(ONE, wrong=["double"]), f"b/{ONE}.ipynb": teacher.notebook(ONE)}
    download = teacher.download("class", members)
    teacher.grade(download, "01", roster="student,team\na,x\nb,y\nc,x")
    teacher.grade(download, "01", roster="student,team\na,x\nb,y\nc,y")
    teacher.mark("b", ONE, 2)
    teacher.grade(download, "01")
    assert teacher.scores() == {("a", "01"): "2", ("b", "01"): "8", ("c", "01"): "8"}
    for roster, score in [("student\na\nb\nc", "8"), ("student,team\na,", "8"), ("student,team\na,\nb,\nc,", "0")]:
        teacher.grade(download, "01", roster=roster)
        assert teacher.scores()["c", "01"] == score


def test_blanks_in_a_later_weeks_roster_take_nothing_from_an_earlier_week(teacher):
    teacher.set(HOMEWORKS.replace(', "07"', ""))
    one = teacher.download("one", {f"a/{ONE}.ipynb": teacher.notebook(ONE)})
    teacher.grade(one, roster=f"student,team,handed_in\na,x,{on(3)}\nb,x,")
    teacher.grade(teacher.download("two", {"a.zip": both(teacher)}), roster="student,team,handed_in\na,,\nb,,")
    assert teacher.scores() == {("a", "01"): "3", ("a", "02"): "2", ("b", "01"): "3", ("b", "02"): "0"}


def test_a_mark_follows_the_work_when_a_wrong_join_is_corrected_even_by_a_run_that_is_killed(teacher):
    download = teacher.download("two", {f"{s}/{TWO}.ipynb": teacher.notebook(TWO, words=s) for s in "xy"})
    teacher.set("[same_student]\nx = 'a'\ny = 'b'")
    teacher.grade(teacher.download("one", {f"{s}/{TWO}.ipynb": teacher.starter(TWO) for s in "ab"}), "02")
    teacher.grade(download, "02")
    teacher.mark("a", TWO, 2)
    teacher.set("[same_student]\nx = 'b'\ny = 'a'")
    with mock.patch.object(Published, "save", side_effect=Killed), pytest.raises(Killed):
        teacher.grade(download, "02")
    teacher.grade(download, "02")
    assert [(teacher.scores()[s, "02"], teacher.note(s, "02")) for s in "ab"] == [("2", ""), ("4", "")]


def test_a_group_taken_for_a_person_gives_its_work_and_mark_to_its_members(teacher):
    download = teacher.download("groups", {f"Otters_7_assignsubmission_file/{ONE}.ipynb": teacher.notebook(ONE)})
    teacher.grade(download, "01")
    teacher.mark("7", ONE, 2)
    roster = "Identifier,Full name,Group\nParticipant 7,A,Blue\nParticipant 8,B,Otters\nParticipant 9,C,Otters"
    for given in (roster, None):
        teacher.grade(download, "01", roster=given)
        assert teacher.scores() == {("7", "01"): "0", ("8", "01"): "8", ("9", "01"): "8"}


def test_a_lesson_that_leaves_a_homework_leaves_its_lms_file(teacher):
    download = teacher.download("class", {"a.zip": both(teacher)})
    for lessons, most in [('["01", "02"]', "12"), ('["01"]', "8")]:
        teacher.set(f'[[homework]]\nname = "w"\nlessons = {lessons}')
        teacher.grade(download, "w")
        assert table(teacher.out / "lms/canvas-w.csv")[0]["w"] == most


def test_joining_two_ids_keeps_a_final_score_and_deleting_the_line_parts_them(teacher):
    download = teacher.download("class", {f"{s}/{ONE}.ipynb": teacher.notebook(ONE, words=s) for s in "ab"})
    teacher.grade(download, "01")
    teacher.settle("a", "01", "--score", "7")
    teacher.settle("b", "01")
    for settings, scores in [
        ("[same_student]\nb = 'a'", {("a", "01"): "7"}),
        ("", {("a", "01"): "7", ("b", "01"): "6"}),
    ]:
        teacher.set(settings)
        teacher.grade(download, "01")
        assert teacher.scores() == scores


@pytest.mark.parametrize("where", ["in the question's cell", "in a comment below"])
def test_a_misplaced_written_answer_is_found_and_waits_for_its_mark(teacher, capsys, where):
    draft = solved(teacher.lessons[ONE])
    draft.cell("question").source = "YOUR ANSWER HERE"
    if "comment" in where:
        draft.add("# It scales.", before="elsewhere")
    else:
        draft.cell("ask").source += "\n\nIt scales."
    teacher.grade(teacher.download("class", {f"a/{ONE}.ipynb": draft}), "01")
    assert "until marked: 1" in capsys.readouterr().out and "It scales." in teacher.page("feedback/a.html")
    assert "LOOK: the answer to question was not in its own cell" in teacher.note("a", "01")


def test_a_saved_pass_is_not_doubted_where_the_answer_is_worth_nothing(teacher):
    draft = solved(teacher.lessons[ONE])
    draft.unsolve("negate")
    for name in ("double", "negate"):
        draft.cell(f"{name}-check").outputs = [{"output_type": "stream", "name": "stdout", "text": "All checks pass."}]
    teacher.set("[points]\ndouble = 0")
    teacher.grade(teacher.download("class", {f"a/{ONE}.ipynb": draft}), "01")
    assert "negate-check shows a pass" in teacher.note("a", "01") and "double-check" not in teacher.note("a", "01")
