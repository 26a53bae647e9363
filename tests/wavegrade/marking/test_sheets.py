"""Several markers, each with a spreadsheet."""

import re
import zipfile

import pytest
import xlsxwriter

from tests.support.sheets import filled, hand_back, hand_out
from tests.support.toy import save, table
from tests.support.weeks import ONE, TWO, WEEKS
from wavegrade.cli import main
from wavegrade.results.gradebook import open_gradebook
from wavegrade.results.opening import open_index
from wavegrade.results.publish import publish


def grade(teacher, words, roster=None, lessons=(ONE,)):
    sent = {f"{id}/{name}.ipynb": teacher.notebook(name, words=text) for id, text in words.items() for name in lessons}
    roster = roster or "student,handed_in\n" + "".join(f"{id},2030-01-{teacher.day:02} 10:00 UTC\n" for id in words)
    teacher.day += 1
    teacher.grade(teacher.download(f"day-{teacher.day}", sent), *(name[:2] for name in lessons), roster=roster)


def marks(teacher):
    return [
        (each["student"], each["mark"], each["marker"], each["status"]) for each in table(teacher.out / "marks.csv")
    ]


@pytest.fixture(autouse=True)
def first_day(teacher):
    teacher.day = 1


def test_answers_are_shared_out_by_question_or_by_class_and_come_back_with_their_markers(teacher):
    teacher.set(WEEKS)
    grade(teacher, dict.fromkeys("abcd", "Because."), lessons=(ONE, TWO))

    def shares(sheets):
        return {name: [line["Student"] + line["Lesson"][1] for line in lines] for name, lines in sheets.items()}

    assert shares(hand_out(teacher, "x", "y", "z", options=["--by", "question"])) == {
        "x": ["a1", "b1", "c1", "d1"],
        "y": ["a2", "b2", "c2", "d2"],
    }
    assert shares(hand_out(teacher, "x", options=["--only", "second"])) == {"x": ["a2", "b2", "c2", "d2"]}
    sheets = hand_out(teacher, "x", "y")
    assert shares(sheets) == {"x": ["a1", "b1", "a2", "b2"], "y": ["c1", "d1", "c2", "d2"]}
    assert "own words" in sheets["x"][0]["Question"] and sheets["x"][0]["Model answer"] == "A model answer."
    hand_back(teacher, filled(sheets["x"], 1.5, "Say *why*."), filled(sheets["y"][:1], 0) + sheets["y"][1:])
    assert teacher.imported("canvas-first") == {"a": "7.5", "b": "7.5", "c": "6"}
    assert marks(teacher)[-2:] == [("b", "1.5", "x", "counts"), ("c", "0", "y", "counts")]
    assert "Say <em>why</em>." in teacher.page("feedback/a.html") and "x gave" not in teacher.page("feedback/a.html")
    assert "x gave 1.5 of 2" in teacher.page("review/a.html")
    assert shares(hand_out(teacher, "z")) == {"z": ["d1", "c2", "d2"]}


def test_students_text_stays_text(teacher):
    texts = [
        '=HYPERLINK("http://x")',
        "1/2",
        "007",
        "{=1+1}",
        "<r><t>x</t></r>",
        "a_x000D_b",
        "学生\n\n- two",
        "y" * 40_000,
    ]
    grade(teacher, {f"00{number}": text for number, text in enumerate(texts)}, roster="student\nnobody")
    lines = hand_out(teacher, "x")["x"]
    assert [line["Answer"].strip() for line in lines[:-1]] == texts[:-1] and lines[0]["Student"] == "000"
    assert lines[-1]["Answer"].endswith("The rest is in `wavegrade mark`.")
    with zipfile.ZipFile(next(teacher.root.glob("sheets-*/x.xlsx"))) as book:
        assert not re.search(b"<f[ >]|hyperlink", book.read("xl/worksheets/sheet1.xml"))


def test_a_conflict_is_flagged_with_both_marks_until_it_is_settled_or_corrected(teacher):
    grade(teacher, dict.fromkeys("abc", "Because."))
    x, y = (hand_out(teacher, name)[name] for name in "xy")
    hand_back(teacher, filled(x, 1, "Half."), filled(y[:2], 2, "All there.") + filled(y[2:], 1, "Agreed."))
    assert teacher.imported("canvas-toy") == {"c": "7"} and re.search(
        "(?s)Half.*Agreed", teacher.page("feedback/c.html")
    )
    assert "LOOK: y gave 2 of 2 (“All there.”) for question, but x's mark differs" in teacher.note("a", "01")
    assert "All there." not in teacher.page("feedback/a.html")
    assert marks(teacher)[:2] == [("a", "1", "x", "counts"), ("a", "2", "y", "conflicts")]
    teacher.settle("a", "01")
    hand_back(teacher, filled(x[1:2], 1.5))
    assert "LOOK: y gave 2" in teacher.note("b", "01")
    hand_back(teacher, filled(x[1:2], 2, "Whole, after all."))
    assert teacher.imported("canvas-toy") == {"a": "7", "b": "8", "c": "7"}
    assert "Half." not in teacher.page("feedback/b.html")


@pytest.fixture
def disputed(teacher, first_day):
    """A group of two, for whom x gave 1 and then y gave 2. Returns those two sheets."""
    download = teacher.download("one", {f"Otters_7_assignsubmission_file/{ONE}.ipynb": teacher.notebook(ONE)})
    teacher.grade(download, "01", roster="Identifier,Full name,Group\nParticipant 8,A,Otters\nParticipant 9,B,Otters")
    x, y = (hand_out(teacher, name)[name] for name in "xy")
    sheets = filled(x, 1, "Half of it."), filled(y, 2, "All there.")
    hand_back(teacher, *sheets)
    assert not teacher.imported("moodle-toy")
    return sheets


@pytest.mark.parametrize(
    ("mark", "comment", "seen"),
    [(1.5, "Last word.", ["Last word."]), (1, "Last word.", ["Last word."]), (2, "", []), (1, "", ["Half of it."])],
)
def test_a_new_sheet_shows_a_conflict_and_clears_it_and_leaves_one_comment(teacher, disputed, mark, comment, seen):
    (line,) = hand_out(teacher, "z", options=["--marked"])["z"]
    assert line["Given so far"].splitlines() == [
        "Mark: 1 of 2, from x.",
        "Comment: Half of it.",
        "Needs a look: y gave 2 of 2 (“All there.”) for question, but x's mark differs, and stands at 1 of 2.",
    ]
    hand_back(teacher, filled([line], "", "Undecided."))
    assert not teacher.imported("moodle-toy")
    hand_back(teacher, filled([line], mark, comment), *disputed)
    assert teacher.imported("moodle-toy") == dict.fromkeys("89", f"{6 + mark:g}")
    for id in "89":
        page = teacher.page(f"feedback/{id}.html")
        assert [each for each in ("Half of it.", "All there.", "Last word.") if each in page] == seen
    assert "Half of it." in teacher.page("marks.csv") and "All there." in teacher.page("marks.csv")


def test_a_mark_in_the_formgrader_clears_a_conflict_for_those_who_get_it(teacher, disputed):
    def save_mark(student):
        teacher.mark(student, ONE, 1.5)
        with open_index(teacher.out) as index:
            with open_gradebook(index.folder, index.term.course) as book:
                grade, _ = book._grade(book.submitted()[student, f"toy/{ONE}"].id, "question")
                book.log_formgrader_mark(grade, "z")
            publish(index)

    save_mark("9")
    assert "LOOK: y gave 2" in teacher.note("8", "01") and "LOOK" not in teacher.note("9", "01")
    save_mark("8")
    assert teacher.imported("moodle-toy") == {"8": "7.5", "9": "7.5"}


def test_an_overruled_comment_from_the_formgrader_is_kept_in_the_log(teacher):
    grade(teacher, {"a": "Because."})
    teacher.mark("a", ONE, 0.5, "Too thin.")
    hand_back(teacher, filled(hand_out(teacher, "x", options=["--marked"])["x"], 2))
    assert "Too thin." not in teacher.page("feedback/a.html") and "Too thin." in teacher.page("marks.csv")


def test_a_conflict_that_was_settled_before_its_flag_gave_both_marks_stays_settled(teacher, disputed):
    teacher.settle("8", "01")
    with open_index(teacher.out) as index:
        for decision in index.term.decisions:
            decision.settled[:] = [text.removesuffix(" at 1 of 2") for text in decision.settled]
        index.term.save(index.folder)
    hand_back(teacher, *disputed)
    assert teacher.imported("moodle-toy") == {"8": "7", "9": "7"} and " at 1 of 2" not in teacher.note("8", "01")


def test_settle_says_when_a_final_score_parts_a_group(teacher, disputed, capsys):
    teacher.settle("8", "01")
    assert "differ" not in capsys.readouterr().out
    teacher.settle("8", "01", "--score", "8")
    said = capsys.readouterr().out
    assert "The group's grades differ: B (9) has 7 of 8" in said and "has no page for A (8); B (9)" in said
    teacher.settle("9", "01", "--score", "8")
    assert "differ" not in capsys.readouterr().out


def test_two_markers_who_fill_in_one_sheet_conflict_too(teacher):
    grade(teacher, {"a": "Because."})
    x = hand_out(teacher, "x")["x"]
    hand_back(teacher, filled(x, 1), filled(x, 2), status=1)
    hand_back(teacher, filled(x, 1), [line | {"Marker": "y"} for line in filled(x, 2)])
    assert marks(teacher) == [("a", "1", "x", "counts"), ("a", "2", "y", "conflicts")]


def test_a_sheet_never_undoes_a_later_mark_and_a_regrade_replaces_an_earlier_one(teacher):
    grade(teacher, dict.fromkeys("ab", "Because."))
    x = filled(hand_out(teacher, "x")["x"], 1)
    teacher.mark("b", ONE, 0.5)
    hand_back(teacher, x)
    teacher.mark("a", ONE, 2)
    hand_back(teacher, x)
    assert teacher.scores() == {("a", "01"): "8", ("b", "01"): "6.5"} and "LOOK: x gave 1" in teacher.note("b", "01")
    hand_out(teacher, "y", status=1)
    hand_back(teacher, filled(hand_out(teacher, "y", options=["--marked"])["y"][:1], 1.5))
    assert teacher.imported("canvas-toy") == {"a": "7.5"}
    assert marks(teacher)[:2] == [("a", "1", "x", "replaced"), ("a", "1.5", "y", "counts")]


def test_a_mark_for_an_answer_that_has_changed_is_kept_and_not_used(teacher):
    grade(teacher, dict.fromkeys("ab", "First."))
    x = hand_out(teacher, "x")["x"]
    teacher.set("[points]\nquestion = 4")
    grade(teacher, {"a": "Second.", "b": "First."})
    hand_back(teacher, filled(x, 1.5, "Nearly."))
    assert teacher.imported("canvas-toy") == {"b": "9"} and teacher.scores()["a", "01"] == "6"
    assert "LOOK: x gave 1.5 of 2 (“Nearly.”) for question, which has changed since" in teacher.note("a", "01")
    (line,) = hand_out(teacher, "y")["y"]
    assert (line["Answer"], line["Out of"]) == ("Second.", 4)
    hand_back(teacher, filled([line], 4))
    assert teacher.imported("canvas-toy") == {"a": "10", "b": "9"} and ("a", "1.5", "x", "answer changed") in marks(
        teacher
    )


def test_a_group_is_marked_once_even_if_it_was_taken_for_one_student_when_the_sheet_went_out(teacher):
    download = teacher.download("one", {f"Otters_7_assignsubmission_file/{ONE}.ipynb": teacher.notebook(ONE)})
    teacher.grade(download, "01")
    early = hand_out(teacher, "x")["x"]
    teacher.grade(download, "01", roster="Identifier,Full name,Group\nParticipant 8,A,Otters\nParticipant 9,B,Otters")
    (line,) = hand_out(teacher, "y")["y"]
    hand_back(teacher, filled(early, 2))
    assert teacher.imported("moodle-toy") == {"8": "8", "9": "8"}
    hand_back(teacher, filled([line], 1))
    assert not teacher.imported("moodle-toy")


@pytest.mark.parametrize(
    "saved",
    [{"delimiter": ";", "encoding": "cp1252"}, {"delimiter": "\t", "encoding": "utf-16"}, {"encoding": "utf-8-sig"}],
)
def test_a_sheet_is_read_as_text_files_are_saved(teacher, saved):
    grade(teacher, {"a": 'One; "two",\nthree.', "b": "Because."})
    lines = filled(hand_out(teacher, "x")["x"], " 1,5", "Très bien,\r\nmais pourquoi ?")
    hand_back(teacher, [dict(reversed(line.items())) for line in reversed(lines)], **saved)
    assert set(teacher.scores().values()) == {"7.5"} and "Très bien,<br />\nmais" in teacher.page("feedback/a.html")


def test_a_workbook_is_read_from_each_tab_with_numbers_and_formulas_as_marks(teacher):
    grade(teacher, dict.fromkeys("ab", "Because."))
    a, b = hand_out(teacher, "x")["x"]
    with xlsxwriter.Workbook(path := teacher.root / "x.xlsx") as book:
        book.add_worksheet().write("A1", "My notes")
        for line, (sheet, mark) in [(a, (book.add_worksheet(), 1.5)), (b, (book.add_worksheet(), "=1+1"))]:
            sheet.write_row("B3", ["CODE", "Mark ", "comment"])
            sheet.write_row("B4", [line["Code"], mark])
        sheet.write_formula("C4", "=1+1", None, 2)
    assert main(["read-sheets", str(teacher.out), str(path)]) == 0
    assert teacher.imported("canvas-toy") == {"a": "7.5", "b": "8"}


@pytest.mark.parametrize(
    "change",
    [{"Mark": mark} for mark in ("15", "-1", "1/2", "01.05.2030", "50%", "nan")] + [{"Code": "w0x"}, {"Code": ""}],
)
def test_a_line_that_cannot_be_read_is_named_and_nothing_is_taken(teacher, change, capsys):
    grade(teacher, dict.fromkeys("ab", "Because."))
    a, b = filled(hand_out(teacher, "x")["x"], 1)
    hand_back(teacher, [a, b | change], status=1)
    assert "returned-0.csv, row 3: " in capsys.readouterr().err and marks(teacher) == []


@pytest.mark.parametrize("content", ["student,score\na,1", b"PK\3\4 cut short", ""])
def test_another_kind_of_file_is_refused(teacher, content, capsys):
    assert main(["read-sheets", str(teacher.out), str(save(teacher.root / "x.xlsx", content))]) == 1
    assert "Cannot use" in capsys.readouterr().err
