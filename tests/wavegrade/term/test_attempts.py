"""Nothing lowers a grade by accident: not another week's download, a late attempt, or the way that days are counted."""

import pytest

from tests.support.toy import zipped
from tests.support.weeks import ONE, TWO, UNMARKED, WEEK_1, WEEKS, on, times

LAYOUTS = {
    "folders": "{who}/work.zip",
    "canvas": "{who}_{late}10{n}_{week}00{n}_work.zip",
    "moodle": "{who}_{week}0{n}_assignsubmission_file/work.zip",
}


def upload(teacher, **lessons):
    names = {"one": ONE, "two": TWO}
    return zipped({f"{names[key]}.ipynb": teacher.notebook(names[key], **how) for key, how in lessons.items()})


def week(teacher, layout, number, uploads, late=""):
    paths = (LAYOUTS[layout].format(who=who, n=n, week=number, late=late) for n, who in enumerate(uploads, 1))
    ids = {"folders": uploads, "canvas": ["101", "102"], "moodle": [f"{number}01", f"{number}02"]}[layout]
    lines = [f"{id},{who},{on(7 * number - 6)}" for id, who in zip(ids, uploads, strict=False)]
    download = teacher.download("submissions", dict(zip(paths, uploads.values(), strict=True)))
    return download, "\n".join(["student,name,handed_in", *lines])


@pytest.mark.parametrize("only", [["second"], []], ids=["--only", "no --only"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_download_for_one_homework_leaves_the_other_as_it_was(teacher, capsys, layout, only):
    teacher.set(WEEKS + UNMARKED)
    download, roster = week(teacher, layout, 1, {"a": upload(teacher, one={}), "b": upload(teacher, one={}, two={})})
    teacher.grade(download, roster=roster)
    assert {lesson for _, lesson in teacher.scores()} == {"01"} and "taken for first" in capsys.readouterr().out
    before = [teacher.page(f"lms/{lms}-first.csv") for lms in ("canvas", "moodle")]
    changed = upload(teacher, one={"wrong": ["negate"]}, two={})
    download, roster = week(teacher, layout, 2, {"a": changed, "b": changed})
    for _ in ("once", "and again"):
        teacher.grade(download, *only, roster=roster)
        assert sorted(teacher.scores().values()) == ["2", "2", "6", "6"] and not teacher.changes()
        assert [teacher.page(f"lms/{lms}-first.csv") for lms in ("canvas", "moodle")] == before


@pytest.mark.parametrize("layout", ["canvas", "moodle"])
def test_last_weeks_only_with_this_weeks_download_is_refused_unless_forced(teacher, capsys, layout):
    teacher.set(WEEKS + UNMARKED)
    download, roster = week(teacher, layout, 1, {"a": upload(teacher, one={"wrong": ["negate"]})})
    teacher.grade(download, "first", roster=roster)
    download, roster = week(teacher, layout, 2, dict.fromkeys("ab", upload(teacher, one={}, two={})))
    teacher.grade(download, "first", roster=roster, status=1)
    assert "seems to be the download of second" in capsys.readouterr().err and len(teacher.scores()) == 1
    teacher.grade(download, "first", "--force", roster=roster)
    assert len(teacher.scores()) > 1


def test_a_new_download_of_an_earlier_homework_is_known_by_its_uploads(teacher):
    teacher.set(WEEKS)
    first = {f"{who}_{n}_100{n}_w.zip": upload(teacher, one={}) for n, who in enumerate("ab", 1)}
    teacher.grade(teacher.download("one", first))
    teacher.grade(teacher.download("two", {"a_1_2001_w.zip": upload(teacher, one={}, two={})}))
    teacher.grade(teacher.download("one", first | {"c_LATE_3_2500_w.zip": upload(teacher, one={}, two={})}))
    assert (teacher.scores()["3", "01"], teacher.scores()["3", "02"]) == ("6", "0")


def test_a_download_that_could_be_for_either_homework_is_refused(teacher, capsys):
    teacher.set(WEEKS)
    teacher.grade(teacher.download("one", {"a_1_1001_w.zip": upload(teacher, one={}, two={})}), status=1)
    assert "has work on first and second. Say which it is for" in capsys.readouterr().err
    teacher.grade(teacher.download("all", {"a.zip": upload(teacher, one={}, two={})}))
    assert teacher.scores() == {("a", "01"): "6", ("a", "02"): "2"}
    teacher.grade(teacher.download("more", {"b.zip": upload(teacher, one={}, two={})}), status=1)


def test_a_download_that_came_before_the_last_due_date_is_not_taken_for_the_next_homework(teacher):
    teacher.set(WEEKS)
    teacher.grade(teacher.download("one", {"a.zip": upload(teacher, one={})}), roster=times(a=1))
    teacher.grade(teacher.download("more", {"b.zip": upload(teacher, one={}, two={})}), roster=times(b=1), status=1)


def attempt(teacher, day, **how):
    download = teacher.download(f"day-{day}", {f"a/day-{day}/{ONE}.ipynb": teacher.notebook(ONE, **how)})
    teacher.grade(download, "01", roster=times(a=day) if day else None)
    return teacher.scores()["a", "01"], teacher.note("a", "01")


@pytest.mark.parametrize("day", [2, 20, 0], ids=["a day late", "worth nothing", "at an unknown time"])
def test_a_late_attempt_that_is_worth_less_does_not_count_and_is_flagged(teacher, day):
    teacher.set(WEEK_1)
    attempt(teacher, 1)
    score, note = attempt(teacher, day, words="Since.", wrong=[] if day else ["negate"])
    assert score == "6" and "LOOK: attempt 2" in note and not teacher.changes()
    teacher.mark("a", ONE, 2)
    teacher.settle("a", "01")
    assert teacher.imported("canvas-toy") == {"a": "8"} and "an earlier one counts" in teacher.page("feedback/a.html")
    assert "LOOK: attempt 3" in attempt(teacher, 21, words="As.")[1]


def test_a_late_attempt_that_is_worth_more_counts_and_so_does_a_punctual_one_that_is_worth_less(teacher):
    teacher.set(WEEK_1.replace("03-01", "03-02"))
    assert attempt(teacher, 1)[0] == "6"
    assert attempt(teacher, 2, wrong=["double"])[0] == "2"
    score, note = attempt(teacher, 3, words="Now right.")
    assert score == "4.5" and "LOOK" not in note
    assert attempt(teacher, 4, words="Once more.")[0] == "4.5"


def test_old_work_that_is_sent_again_late_does_not_replace_better_work(teacher):
    teacher.set(WEEK_1.replace("03-01", "03-02"))
    attempt(teacher, 1, wrong=["double"])
    attempt(teacher, 2)
    assert attempt(teacher, 5, wrong=["double"])[0] == "6"


def test_a_late_fix_does_not_cost_points_that_were_given_by_hand(teacher):
    teacher.set(WEEK_1)
    attempt(teacher, 1, wrong=["double"])
    teacher.mark("a", ONE, 4, cell="double-points")
    assert attempt(teacher, 2)[0] == "6"


def test_the_instructor_may_count_the_late_attempt_and_take_that_back(teacher, capsys):
    teacher.set(WEEK_1)
    attempt(teacher, 1)
    attempt(teacher, 2, words="Since.")
    teacher.settle("a", "01", "--count", "day", status=1)
    assert "a/day-2/" in capsys.readouterr().err
    teacher.settle("a", "01", "--count", "day-2")
    assert teacher.scores()["a", "01"] == "4.5" and "LOOK" not in teacher.note("a", "01")
    assert "Since." in teacher.page("feedback/a.html") and "the instructor chose" in teacher.changes()[-1]["why"]
    teacher.settle("a", "01", "--undo")
    assert teacher.scores()["a", "01"] == "6" and "LOOK" in teacher.note("a", "01")


def late_on_canvas(teacher, number, as_zip, **lessons):
    """Both lessons in one zip, or attached one by one."""
    if as_zip:
        members = {f"a_LATE_1_{number}_w.zip": upload(teacher, **lessons)}
    else:
        pairs = enumerate(zip((ONE, TWO), lessons.values(), strict=True), number)
        members = {f"a_LATE_1_{n}_{name}.ipynb": teacher.notebook(name, **how) for n, (name, how) in pairs}
    teacher.grade(teacher.download("submissions", members))


@pytest.mark.parametrize("as_zip", [True, False])
def test_a_time_belongs_to_its_upload(teacher, as_zip):
    teacher.set("due = 2030-03-01T12:00:00Z\nlate_penalty = 0.1")
    late_on_canvas(teacher, 9000, as_zip, one={"wrong": ["double"]}, two={})
    teacher.settle("1", "01", "--handed-in", on(2))
    teacher.settle("1", "02", "--handed-in", on(3))
    assert teacher.scores() == {("1", "01"): "1.6", ("1", "02"): "1.6"}
    late_on_canvas(teacher, 9500, as_zip, one={}, two={})
    assert teacher.scores()["1", "02"] == "1.6" and "LOOK" not in teacher.note("1", "02")
    teacher.settle("1", "01", "--handed-in", on(4))
    assert teacher.scores() == {("1", "01"): "4.2", ("1", "02"): "1.6"}
    teacher.settle("1", "01", "--handed-in", on(11))
    assert teacher.scores() == {("1", "01"): "1.6", ("1", "02"): "1.6"}


def test_the_time_of_a_late_attempt_that_does_not_count_costs_the_earlier_one_nothing(teacher):
    teacher.set(WEEK_1)
    late_on_canvas(teacher, 9000, True, one={}, two={})
    late_on_canvas(teacher, 9500, True, one={"wrong": ["double"]}, two={})
    teacher.settle("1", "01", "--handed-in", on(4))
    assert teacher.scores()["1", "01"] == "6" and "LOOK: Canvas calls it late" in teacher.note("1", "01")
    teacher.settle("1", "01", "--handed-in", on(2), "--count", "9000")
    assert teacher.scores() == {("1", "01"): "4.5", ("1", "02"): "1.5"}


@pytest.mark.parametrize(
    ("due", "handed_in", "days"),
    [
        ("2030-03-01T23:59:00", "2030-03-01 23:59:30", 0),
        ("2030-03-01T23:59:00", "2030-03-02 00:00:01", 1),
        ("2030-03-01T23:59:00", "2030-03-02 23:59:59", 1),
        ("2030-03-01", "2030-03-01 23:59:59", 0),
        ("2030-11-02T23:59:00", "2030-11-03 23:30", 1),
        ("2030-03-09T23:59:00", "2030-03-11 00:30", 2),
        ("2030-11-03T01:30:00-04:00", "2030-11-03 01:10 -05:00", 1),
    ],
)
def test_a_deadline_covers_its_minute_and_days_follow_the_wall_clock(teacher, due, handed_in, days):
    teacher.set(f"timezone = 'America/New_York'\ndue = {due}\nlate_penalty = 0.25")
    download = teacher.download("one", {f"a/{ONE}.ipynb": teacher.notebook(ONE)})
    teacher.grade(download, "01", roster=f"student,handed_in\na,{handed_in}")
    assert float(teacher.scores()["a", "01"]) == 6 - 1.5 * days and "LOOK" not in teacher.note("a", "01")


def test_a_date_with_no_time_is_flagged_where_the_time_would_matter(teacher):
    download = teacher.download("one", {f"a/{ONE}.ipynb": teacher.notebook(ONE)})
    for due, is_flagged in [("2030-03-01T12:00:00", True), ("2030-03-01T23:59:00", False)]:
        teacher.set(f"timezone = 'UTC'\ndue = {due}\nlate_penalty = 0.25")
        teacher.grade(download, "01", roster="student,handed_in\na,2030-03-01")
        assert ("has only a date" in teacher.note("a", "01")) == is_flagged


@pytest.mark.parametrize("time", ["30/03/02", "30/03/02 09:00", "2027-03-02 09:00", "2031-03-02 09:00"])
def test_a_time_that_is_years_from_the_due_date_is_refused_as_unclear(teacher, capsys, time):
    teacher.set(WEEK_1)
    download = teacher.download("one", {f"a_LATE_1_9000_{ONE}.ipynb": teacher.notebook(ONE)})
    teacher.grade(download, "01", roster=f"student,handed_in\n1,{time}", status=1)
    assert "on line 2, the time of 1 is unclear" in capsys.readouterr().err
    teacher.grade(download, "01")
    teacher.settle("1", "01", "--handed-in", time, status=1)
    assert "the due date" in capsys.readouterr().err and "LOOK" in teacher.note("1", "01")
    stamped = teacher.download("two", {f"b/{ONE}.ipynb": teacher.notebook(ONE), "b/timestamp.txt": time})
    teacher.grade(stamped, "01")
    assert "LOOK: one of two dates seems to be wrong" in teacher.note("b", "01")


def test_with_no_settings_week_2_does_not_lower_week_1(teacher):
    teacher.set(UNMARKED)
    teacher.grade(teacher.download("one", {f"onestudent_101_9001_{ONE}.ipynb": teacher.notebook(ONE)}))
    teacher.grade(
        teacher.download(
            "two",
            {
                f"onestudent_101_9501_{ONE}.ipynb": teacher.notebook(ONE, wrong=["double"]),
                f"onestudent_101_9502_{TWO}.ipynb": teacher.notebook(TWO),
            },
        )
    )
    assert teacher.scores()["101", "01"] == "6" and "came with later lessons" in teacher.note("101", "01")
