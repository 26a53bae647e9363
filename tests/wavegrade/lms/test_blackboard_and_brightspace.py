"""The downloads, class lists and import files of Blackboard and Brightspace."""

import pytest

from tests.support.toy import table, zipped
from tests.support.weeks import ONE, UNMARKED

SETTINGS = (
    "timezone = 'America/New_York'\nlate_penalty = 0.25\n"
    f"[[homework]]\nname = 'week-1'\nlessons = ['01']\ndue = 2030-03-01T13:00:00{UNMARKED}"
)


@pytest.fixture
def work(teacher):
    teacher.set(SETTINGS)
    return lambda *wrong: zipped({f"{ONE}.ipynb": teacher.notebook(ONE, wrong=wrong)})


def attempt(head, time, content, receipt="Name: Student One (aone)"):
    start = f"{head}_attempt_2030-03-{time}"
    return {f"{start}_wavefronts.zip": content} | ({f"{start}.txt": f"{receipt}\nAssignment: 1"} if receipt else {})


@pytest.mark.parametrize(("assignment", "user"), [("Week 1", "aone"), ("week_1", "a_one")])
def test_blackboards_attempts_are_one_students_with_the_times_in_their_names(teacher, work, capsys, assignment, user):
    head, receipt = f"{assignment}_{user}", f"Name: Student One ({user})"
    members = attempt(head, "01-10-00-00", work("double"), receipt) | attempt(head, "01-13-30-00", work(), receipt)
    teacher.grade(teacher.download("gradebook", members))
    assert teacher.scores() == {(user, "01"): "4.5"} and "LOOK" not in teacher.note(user, "01")
    assert teacher.imported("blackboard-week-1") == {user: "4.5"} and "could not be used" not in capsys.readouterr().out
    assert "Student One" in (page := teacher.page(f"feedback/{user}.html")) and "13:30 EST" in page


def test_a_blackboard_name_that_splits_in_two_ways_is_flagged_without_a_receipt_or_a_roster(teacher, work):
    download = teacher.download("gradebook", attempt("week_1_a_one", "01-10-00-00", work(), None))
    teacher.grade(download)
    assert "LOOK: nothing says where the username starts" in teacher.note("one", "01")
    teacher.settle("one", "01", "--score", "5")
    teacher.grade(download, roster="student\na_one")
    assert teacher.scores() == {("a_one", "01"): "5"}


def test_blackboards_class_list_gives_its_column_its_groups_and_what_it_has(teacher, work):
    header = "Last Name\tFirst Name\tUsername\tStudent ID\tLast Access\tWeek 1 [Total Pts: 6 Score] |4711\tteam"
    lines = ["One\tA\taone\t1\t\tNeeds Grading\tOtters", "Two\tB\tbtwo\t2\t\t\tOtters", "Three\tC\tc3\t3\t\t2.00\t"]
    download = teacher.download("gradebook", attempt("Week 1_Otters", "01-10-00-00", work(), "Group: Otters"))
    teacher.grade(download, roster="\n".join([header, *lines]).encode("utf-16"))
    assert teacher.imported("blackboard-week-1") == {"aone": "6", "btwo": "6"} and len(teacher.scores()) == 3
    assert teacher.page("lms/blackboard-week-1.csv").startswith("Username,Week 1 [Total Pts: 6 Score] |4711\n")


EXPORT = """OrgDefinedId,Last Name,First Name,Week 1 Points Grade <Numeric MaxPoints:6>,team,End-of-Line Indicator
#0071,One,Student,,{0},#
#0072,Two,Student,,{0},#
"""


@pytest.mark.parametrize("between", ["/", " - "], ids=["folders", "files"])
@pytest.mark.parametrize("late", ["Mar 1, 2030 130 PM", "1 March, 2030 1:30 PM", "01 March 2030 1330"])
def test_brightspaces_attempts_are_one_students_whom_the_name_finds_on_the_class_list(teacher, work, late, between):
    members = {
        f"1001-555 - Student One - {time}{between}wavefronts.zip": content
        for time, content in [("Mar 1, 2030 1015 AM", work("double")), (late, work())]
    }
    download = teacher.download("Week 1 Download", members | {"index.html": "<p>"})
    teacher.grade(download)
    assert teacher.scores() == {("1001", "01"): "4.5"} and not teacher.imported("brightspace-week-1")
    teacher.grade(download, roster=EXPORT.format(""))
    assert teacher.scores() == {("1001", "01"): "4.5", ("0072", "01"): "0"}
    assert [list(line.items()) for line in table(teacher.out / "lms/brightspace-week-1.csv")] == [
        [("OrgDefinedId", id), ("Week 1 Points Grade <Numeric MaxPoints:6>", grade), ("End-of-Line Indicator", "#")]
        for id, grade in [("#0072", "0"), ("#0071", "4.5")]
    ]


def test_brightspaces_namesakes_are_flagged_and_given_to_nobody(teacher, work):
    download = teacher.download("one", {"1001-555 - Student One - Mar 1, 2030 1015 AM/w.zip": work()})
    teacher.grade(download, roster=EXPORT.format("").replace("Two", "One"))
    assert all("LOOK" in teacher.note(id, "01") for id in ("1001", "0071", "0072"))
    assert not teacher.imported("brightspace-week-1")


def test_a_brightspace_group_is_its_members(teacher, work):
    download = teacher.download("one", {"88-555 - Otters - Student Two - Mar 1, 2030 1015 AM/w.zip": work()})
    teacher.grade(download, roster=EXPORT.format("Otters"))
    assert teacher.imported("brightspace-week-1") == {"#0071": "6", "#0072": "6"} and len(teacher.scores()) == 2


def test_blackboards_needs_grading_holds_one_with_no_file(teacher):
    teacher.set(SETTINGS)
    roster = "Last Name,First Name,Username,Last Access,Week 1 [Total Pts: 6 Score] |4711\n"
    roster += "One,Student,aone,,Needs Grading\nTwo,B,btwo,,Needs Grading"
    work = zipped({f"{ONE}.ipynb": teacher.notebook(ONE)})
    teacher.grade(teacher.download("one", attempt("Week 1_aone", "01-10-00-00", work)), roster=roster)
    assert teacher.imported("blackboard-week-1") == {"aone": "6"}


@pytest.mark.parametrize(("title", "groups"), [("Week 1", ["Group_1", "Group_2"]), ("Week_1", ["Otters", "Bees"])])
def test_blackboard_groups_with_underscores(teacher, title, groups):
    teacher.set(SETTINGS)
    members = {}
    for group in groups:
        members |= attempt(
            f"{title}_{group}", "01-10-00-00", zipped({f"{ONE}.ipynb": teacher.notebook(ONE)}), f"Name: {group}"
        )
    roster = "Last Name,First Name,Username,Last Access,team\n" + "\n".join(
        f"{id},S,{id},,{groups[n // 2]}" for n, id in enumerate("abcd")
    )
    teacher.grade(teacher.download("one", members), roster=roster)
    assert teacher.imported("blackboard-week-1") == dict.fromkeys("abcd", "6")


def test_brightspace_export_gains_a_username_column(teacher):
    teacher.set(SETTINGS)
    d = teacher.download("one", {f"1001-555 - Student One - Mar 1, 2030 1015 AM/{ONE}.ipynb": teacher.notebook(ONE)})
    teacher.grade(d, roster=EXPORT.format(""))
    teacher.grade(
        d,
        roster=EXPORT.format("")
        .replace("OrgDefinedId", "OrgDefinedId,Username")
        .replace("#0071", "#0071,#sone")
        .replace("#0072", "#0072,#stwo"),
    )
    assert teacher.imported("brightspace-week-1") == {"#sone": "6", "#stwo": "0"}


def test_brightspace_time_with_dots(teacher):
    teacher.set(SETTINGS)
    download = teacher.download(
        "one", {f"1001-555 - Student One - Mar 1, 2030 915 a.m./{ONE}.ipynb": teacher.notebook(ONE)}
    )
    teacher.grade(download, roster=EXPORT.format(""))
    assert teacher.imported("brightspace-week-1") == {"#0071": "6", "#0072": "0"}


def test_a_blackboard_group_stays_one_in_a_new_download_whose_class_list_has_no_teams(teacher, work):
    first = attempt("Week 1_Otters", "01-10-00-00", work(), "Group: Otters")
    header = "Last Name,First Name,Username,Last Access"
    teacher.grade(teacher.download("one", first), roster=f"{header},team\na,S,a,,Otters\nb,S,b,,Otters\nc,S,c,,")
    late = attempt("Week 1_c", "01-11-00-00", work(), "Name: S c (c)")
    teacher.grade(teacher.download("one", first | late), roster=f"{header}\na,S,a,\nb,S,b,\nc,S,c,")
    assert teacher.imported("blackboard-week-1") == dict.fromkeys("abc", "6") and len(teacher.scores()) == 3
