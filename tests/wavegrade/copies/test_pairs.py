"""Copies as an instructor meets them: in copies.csv and the report, week after week, in a course of their own."""

import re

import pytest

from tests.support import toy
from tests.support.weeks import times
from wavegrade.cli import main

ODD = """\
def double(x):
    bits = [int(digit) for digit in bin(abs(x))[2:]] + [0]
    total = 0
    for place, bit in enumerate(reversed(bits)):
        total += bit * 2**place
    return total if x > 0 else -total"""
DISGUISED = """\
def double(number):
    \"\"\"Twice as much.\"\"\"
    acc = 0  # so far
    ds = [int(ch)
          for ch in bin(abs(number))[2:]] + [0]

    for k, d in enumerate(reversed(ds)): acc = acc + (2**k) * d
    return acc if 0 < number else -acc"""
WORDS = (
    "My aunt keeps bees, and <b>every</b> spring she doubles her hives by splitting each colony into two smaller ones."
)
REWORDED = "Every spring she doubles her hives by splitting each colony into two little ones. My aunt keeps bees."


def hand_in(teacher, lesson="01-scale", **answers):
    draft = toy.solved(teacher.lessons[lesson])
    draft.cell("question").source = "Because."
    for name, source in answers.items():
        draft.cell(name).source = source
    return draft


def grade(teacher, drafts, name="week", lesson="01-scale", roster=None):
    drafts = {f"plain-{number}": hand_in(teacher, lesson) for number in range(2)} | drafts
    files = {f"{student}/{lesson}.ipynb": draft for student, draft in drafts.items()}
    teacher.grade(teacher.download(name, files), lesson[:2], roster=roster)
    return listed(teacher)


def listed(teacher):
    return [(row["student"], row["other"], row["answer"]) for row in toy.table(teacher.out / "copies.csv")]


@pytest.mark.slow
def test_copies_are_listed_all_term_for_the_instructor_alone(teacher, capsys):
    first = {"=1+1": hand_in(teacher, double=ODD, question=WORDS), "b": hand_in(teacher, double=DISGUISED)}
    first["c"] = hand_in(teacher, question=REWORDED)
    week_1 = grade(teacher, first)
    assert sorted(row[1:] for row in week_1) == [("b", "double"), ("c", "question")]
    assert not any(row[0].startswith("=") for row in week_1)
    assert teacher.page("copies.csv").startswith("student,other,answer,reason\n")
    assert "Pairs with answers alike: 2." in capsys.readouterr().out
    assert set(teacher.scores().values()) == {"6"}
    assert not any(re.search("(?i)cop(y|ie)|alike|same", row["note"]) for row in toy.grades(teacher.out).values())
    for path in [*teacher.out.glob("feedback/*"), *teacher.out.glob("lms/*"), *teacher.out.glob("autograded/*/*/*")]:
        assert not re.search("(?i)copies|alike|rare|<mark", path.read_text()), path

    report = teacher.page("report.html")
    assert "<mark>" in report and "<b>" not in report and "&lt;b&gt;" in report
    assert "def double(number)" in re.sub("</?mark>", "", report)

    second = {student: hand_in(teacher, "02-roots", question=WORDS) for student in ("b", "d")}
    assert sorted(grade(teacher, second, "week-2", "02-roots")) == sorted([*week_1, ("b", "d", "question")])
    teacher.settle("b", "01", "--score", "1")
    assert len(listed(teacher)) == 3
    assert ("b", "d", "question") in grade(teacher, {"d": hand_in(teacher, "02-roots")}, "again", "02-roots")
    assert teacher.page("copies.csv").count("another answer has been handed in since") == 1


@pytest.mark.slow
def test_a_group_is_no_pair_but_its_copier_is_paired_with_each_member(teacher):
    drafts = {"a": hand_in(teacher, double=ODD), "c": hand_in(teacher, double=DISGUISED)}
    roster = "student,team\na,red\nb,red\nc,\n"
    assert grade(teacher, drafts, roster=roster) == [("a", "c", "double"), ("b", "c", "double")]


def test_one_odd_mistake_is_enough_and_the_same_line_in_a_right_answer_is_not(teacher):
    wrong, right = "def negate({0}):\n    return -{0} % 77", "def double({0}):\n    return {0} << 1"
    drafts = {student: hand_in(teacher, negate=wrong.format(student)) for student in "ab"}
    drafts |= {student: hand_in(teacher, double=right.format(student)) for student in "cd"}
    drafts["e"] = hand_in(teacher, negate="def negate(x):\n    return x - 3")
    assert grade(teacher, drafts) == [("a", "b", "negate")]
    assert "in 01-scale, the same odd mistake" in teacher.page("copies.csv")


@pytest.mark.slow
def test_code_that_was_moved_to_a_cell_of_ones_own_is_still_compared(teacher):
    moved = hand_in(teacher, double="def double(x):\n    return twice(x)")
    moved.add(DISGUISED.replace("double", "twice"), before="double")
    assert grade(teacher, {"a": hand_in(teacher, double=ODD), "b": moved}) == [("a", "b", "double")]


@pytest.mark.slow
def test_what_the_course_gives_anywhere_counts_for_nothing(teacher):
    drafts = {student: hand_in(teacher, double=ODD, question=WORDS) for student in "ab"}
    assert len(grade(teacher, drafts)) == 2
    later = toy.read(path := teacher.course / "source/toy/02-roots.ipynb")
    later.cells += [toy.cell("restated", ODD), toy.cell("told", WORDS, markdown=True)]
    toy.write(path, later)
    assert grade(teacher, drafts) == []
    assert "No two students share enough" in teacher.page("report.html")


def test_a_pair_outlives_a_resubmission_and_is_reviewed_until_there_is_new_evidence(teacher, capsys):
    def reviewed(*options, status=0):
        assert main(["reviewed", str(teacher.out), *options]) == status

    def on_day(day, **drafts):
        return grade(teacher, drafts, f"day-{day}", roster=times(**dict.fromkeys(drafts, day)))

    on_day(1, a=hand_in(teacher, double=ODD), b=hand_in(teacher, double=DISGUISED))
    assert on_day(2, b=hand_in(teacher)) == [("a", "b", "double")]
    assert "another answer has been handed in since" in teacher.page("copies.csv")
    reviewed("a", "plain-0", status=1)
    reviewed("b", "a", "--comment", "They <b>met</b> me.")
    report = teacher.page("report.html")
    assert "answers alike</a>: 0, and 1 reviewed" in report and "They &lt;b&gt;met" in report
    assert "def double(number)" in re.sub("</?mark>", "", report) and "They" not in teacher.page("feedback/b.html")
    capsys.readouterr()
    on_day(3, a=hand_in(teacher))
    assert "reviewed on" in teacher.page("copies.csv") and "answers alike" not in capsys.readouterr().out
    assert len(on_day(4, a=hand_in(teacher, question=WORDS), b=hand_in(teacher, question=REWORDED))) == 2
    assert "Pairs with answers alike: 1." in capsys.readouterr().out
    reviewed("a", "b", "--undo")
    assert "reviewed on" not in teacher.page("copies.csv")


def test_two_who_turn_out_to_be_a_group_are_no_pair(teacher):
    drafts = {student: hand_in(teacher, double=ODD) for student in "ab"}
    assert len(grade(teacher, drafts)) == 1
    assert grade(teacher, drafts, roster="student,team\na,x\nb,x") == []
