"""One person is one student, a group is one group, and a disagreement about either is flagged."""

import pytest

from tests.support.toy import zipped
from tests.support.weeks import ONE, TWO, UNMARKED, WEEK_1, WEEKS, on

CLASS = 'Student,ID,team\n"One, Student",101,{}\n"Two, Student",102,{}\n"Three, Student",103,'


@pytest.fixture(autouse=True)
def nothing_to_mark(teacher):
    teacher.set(UNMARKED)


@pytest.mark.parametrize("name", ["projectgroup1", "thealigners", "twostudent"])
def test_a_file_under_another_name_holds_its_student_and_all_who_sent_nothing(teacher, name):
    download = teacher.download("one", {f"{name}_101_9001_{ONE}.ipynb": teacher.notebook(ONE)})
    teacher.grade(download, "01", roster='Student,ID\n"One, Student",101\n"Two, Student",102')
    assert f"LOOK: it came under the name {name}" in teacher.note("101", "01") and not teacher.imported("canvas-toy")
    teacher.settle("101", "01")
    assert teacher.imported("canvas-toy") == {"101": "6"} and "no sure owner" in teacher.note("102", "01")
    teacher.grade(download, "01", roster=CLASS.format("x", "x"))
    assert teacher.imported("canvas-toy") == {"101": "6", "102": "6"}


@pytest.mark.parametrize(
    ("written", "listed"),
    [
        ("müllerélève", "Müller, Élève"),
        ("mullereleve", "Élève Müller"),
        ("oneastudent", "Student One"),
        ("学生三", "学生 三"),
    ],
)
def test_a_students_own_name_is_known_however_canvas_writes_it(teacher, written, listed):
    download = teacher.download("one", {f"{written}_101_9001_{ONE}.ipynb": teacher.notebook(ONE)})
    teacher.grade(download, "01", roster=f'Student,ID\n"{listed}",101')
    assert teacher.note("101", "01") == ""


@pytest.mark.parametrize(
    "roster",
    [
        CLASS.format("Team 2", "team 2"),
        CLASS.format("Team 02", "TEAM-2"),
        CLASS.format("NA", "NA"),
        CLASS.format("x", "x").replace("team", "Group"),
        CLASS.format("x", "x").replace("team", "Group Name"),
    ],
)
def test_a_team_is_one_however_it_is_spelled_and_stays_one_without_its_column(teacher, roster):
    members = {f"team2_101_9001_{ONE}.ipynb": teacher.notebook(ONE)}
    for name, given in [("one", roster), ("again", "Student,ID\nOne,101\nTwo,102")]:
        teacher.grade(teacher.download(name, members), "01", roster=given)
        assert teacher.imported("canvas-toy") == {"101": "6", "102": "6"}


@pytest.mark.parametrize("label", ["individual", "Team 1"])
def test_members_who_send_different_work_keep_their_own_until_that_is_settled(teacher, label):
    sent = {"a.zip": zipped({f"{name}.ipynb": teacher.notebook(name) for name in (ONE, TWO)})}
    sent[f"b/{ONE}.ipynb"] = teacher.notebook(ONE, wrong=["double"])
    teacher.set('[[homework]]\nname = "w"\nlessons = ["01", "02"]' + UNMARKED)
    roster = "student,team\n" + "\n".join(f"{id},{label}" for id in "abc")
    teacher.grade(teacher.download("one", sent), "w", roster=roster)
    assert list(teacher.scores().values()) == ["6", "2", "2", "0", "0", "0"] and not teacher.imported("canvas-w")
    assert all("LOOK: the members of the group" in teacher.note(id, "01") for id in "abc")
    teacher.settle("c", "01", "--count", "a.zip")
    assert not teacher.imported("canvas-w")
    for student, lesson, *choice in [("c", "02", "--count", "a.zip"), ("b", "01"), ("b", "02")]:
        teacher.settle(student, lesson, *choice)
    assert teacher.imported("canvas-w") == {"b": "2", "c": "8"}


@pytest.mark.parametrize(
    "roster",
    [
        "student,team\na,solo\nb,Solo",
        "student,team\na,None\nb,None",
        "student,team,section\na,1,A\nc,1,A\nb,1,B\nd,1,B",
    ],
)
def test_one_hand_in_is_not_given_to_those_who_may_be_strangers(teacher, roster):
    teacher.grade(teacher.download("one", {f"a/{ONE}.ipynb": teacher.notebook(ONE)}), "01", roster=roster)
    assert teacher.scores()["b", "01"] == "0" and "LOOK" in teacher.note("b", "01")


def test_a_second_attempt_is_the_groups_whichever_member_canvas_files_it_under(teacher):
    for id, upload, wrong in [(101, 9001, ["double"]), (102, 9500, [])]:
        download = teacher.download("one", {f"red_{id}_{upload}_{ONE}.ipynb": teacher.notebook(ONE, wrong=wrong)})
        teacher.grade(download, "01", roster=CLASS.format("x", "x"))
    assert teacher.imported("canvas-toy") == {"101": "6", "102": "6"}


def test_one_members_extension_is_the_groups(teacher):
    teacher.set(f"{WEEK_1}[extensions]\nb = 2030-03-04")
    download = teacher.download("one", {f"{id}/{ONE}.ipynb": teacher.notebook(ONE) for id in "ac"})
    teacher.grade(download, "01", roster=f"student,team,handed_in\na,x,{on(3)}\nb,x,\nc,,{on(3)}")
    assert teacher.scores() == {("a", "01"): "6", ("b", "01"): "6", ("c", "01"): "3"}


def test_a_group_is_settled_once_and_waits_together(teacher, capsys):
    teacher.set(WEEK_1)
    download = teacher.download("one", {f"red_LATE_101_9001_{ONE}.ipynb": teacher.notebook(ONE)})
    teacher.grade(download, "01", roster=CLASS.format("x", "x"))
    assert "until marked: 1." in capsys.readouterr().out
    teacher.settle("101", "01", "--score", "7")
    assert teacher.imported("canvas-toy") == {} and "their group is not finished" in capsys.readouterr().out
    teacher.mark("101", ONE, 2)
    teacher.grade(download, "01")
    assert teacher.imported("canvas-toy") == {"101": "7", "102": "8"}
    assert "Assign grades to each student individually" in capsys.readouterr().out


@pytest.mark.parametrize("settings", [WEEKS, ""], ids=["homeworks", "none"])
def test_groups_apply_to_their_own_homework(teacher, settings):
    teacher.set(settings)
    teacher.grade(
        teacher.download("one", {f"a/{ONE}.ipynb": teacher.notebook(ONE)}), roster="student,team\na,x\nb,x\nc,"
    )
    second = teacher.download("two", {f"a/{name}.ipynb": teacher.notebook(name) for name in (ONE, TWO)})
    teacher.grade(second, roster="student,team\na,x\nb,\nc,x")
    assert [teacher.scores()[id, lesson] for id in "bc" for lesson in ("01", "02")] == ["6", "0", "0", "2"]


def test_a_folder_that_is_not_on_the_roster_is_flagged_and_so_is_whoever_it_may_be(teacher):
    download = teacher.download("one", {f"{id}/{ONE}.ipynb": teacher.notebook(ONE) for id in ("s1", "s-2")})
    teacher.grade(download, "01", roster="student\ns1\ns2")
    assert teacher.imported("canvas-toy") == {"s1": "6"} and "LOOK: this id is not on" in teacher.note("s-2", "01")
    teacher.settle("s-2", "01")
    assert teacher.imported("canvas-toy") == {"s1": "6", "s-2": "6", "s2": "0"}
    teacher.set(f"[same_student]\ns-2 = 's2'{UNMARKED}")
    teacher.grade(download, "01", roster="student\ns1\ns2")
    assert list(teacher.scores().values()) == ["6", "6"]


def test_a_group_whose_members_are_unknown_gives_nobody_a_zero(teacher):
    members = {f"{who}_assignsubmission_file/{ONE}.ipynb": teacher.notebook(ONE) for who in ("A_8", "Group B_3")}
    download = teacher.download("one", members)
    teacher.grade(download, "01", roster="Identifier,Full name\nParticipant 8,A\nParticipant 9,C")
    assert teacher.imported("moodle-toy") == {"8": "6"}
    teacher.grade(download, "01", roster="Identifier,Full name,Group\nParticipant 8,A,\nParticipant 9,C,Group B")
    assert teacher.imported("moodle-toy") == {"8": "6", "9": "6"}


@pytest.mark.parametrize("group", ["studentoneandstudenttwo", "one"])
def test_a_canvas_group_named_for_its_members_is_flagged(teacher, group):
    teacher.set(WEEKS + UNMARKED)
    download = teacher.download("one", {f"{group}_101_9001_{ONE}.ipynb": teacher.notebook(ONE)})
    teacher.grade(download, "first", roster='Student,ID,Section\n"One, Student",101,A\n"Two, Student",102,A')
    assert teacher.imported("canvas-first").get("102") is None


@pytest.mark.parametrize("partner", ["Oters", ""])
def test_a_slip_in_the_team_column_gives_no_zero(teacher, partner):
    teacher.set(WEEKS + UNMARKED)
    download = teacher.download("one", {f"otters_101_9001_{ONE}.ipynb": teacher.notebook(ONE)})
    teacher.grade(download, "first", roster=CLASS.format("Otters", partner))
    assert teacher.imported("canvas-first").get("102") is None


@pytest.mark.parametrize(
    "prefix", ["otters_101_9001_", "onestudent_101_9001_", "101/", "First_Otters_attempt_2030-03-01-10-00-00_"]
)
def test_a_blank_team_for_one_of_three_members_gives_no_zero_until_it_is_settled(teacher, prefix):
    download = teacher.download("one", {f"{prefix}{ONE}.ipynb": teacher.notebook(ONE)})
    roster = CLASS.format("Otters", "Otters").replace("Student,ID", "name,student")
    teacher.grade(download, "01", roster=roster)
    assert teacher.imported("canvas-toy") == {"101": "6", "102": "6"} and "as groups" in teacher.note("103", "01")
    teacher.settle("103", "01")
    assert teacher.imported("canvas-toy")["103"] == "0"
    teacher.grade(download, "01", roster=roster + "Otters")
    assert teacher.imported("canvas-toy")["103"] == "6"


@pytest.mark.parametrize(
    ("written", "listed", "grade"),
    [
        *((group, "Student One", None) for group in ("one", "studentone", "studentoneandco", "onestudent2")),
        ("studentone", '"One, Student"', None),
        ("otters", "", None),
        ("onestudent", "Student One", "0"),
        ("vanonéstudent", "Student van One", "0"),
        ("onestudent", '"One, Student"', "0"),
    ],
)
def test_a_canvas_name_that_may_be_a_groups_gives_no_zero_with_a_hand_made_roster(teacher, written, listed, grade):
    download = teacher.download("one", {f"{written}_101_9001_{ONE}.ipynb": teacher.notebook(ONE)})
    teacher.grade(download, "01", roster=f"student,name\n101,{listed}\n102,Student Two")
    assert teacher.imported("canvas-toy").get("102") == grade


@pytest.mark.parametrize(("label", "grade"), [("#N/A", "0"), ("—", "0"), ("0", None), ("Unassigned", None)])
def test_a_placeholder_is_no_team(teacher, label, grade):
    teacher.set(WEEKS + UNMARKED)
    download = teacher.download("one", {f"onestudent_101_9001_{ONE}.ipynb": teacher.notebook(ONE)})
    teacher.grade(download, "first", roster=CLASS.format(label, label))
    assert teacher.imported("canvas-first").get("102") == grade


@pytest.mark.parametrize("roster", [None, "student,name\n101,Ample Suite"])
def test_a_name_that_happens_to_spell_team_is_no_groups(teacher, roster):
    teacher.set(WEEKS + UNMARKED)
    teacher.grade(
        teacher.download("one", {f"suiteample_101_9001_{ONE}.ipynb": teacher.notebook(ONE)}), "first", roster=roster
    )
    assert teacher.imported("canvas-first") == {"101": "6"}


def test_moodle_groups_1_12_and_11_2_are_two(teacher):
    teacher.set(WEEKS + UNMARKED)
    download = teacher.download("one", {f"Group 1-12_7_assignsubmission_file/{ONE}.ipynb": teacher.notebook(ONE)})
    roster = "Identifier,Full name,Group,Last modified (submission)\n"
    roster += f"Participant 501,Student One,Group 1-12,{on(1)}\nParticipant 502,Student Two,Group 11-2,-"
    teacher.grade(download, "first", roster=roster)
    assert teacher.imported("moodle-first") == {"501": "6", "502": "0"}
