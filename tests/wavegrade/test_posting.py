"""One file to post, from `wavegrade release` to the student's folder and back to a grade."""

import json
import re
import shutil
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

import wavefront as wf
from tests.support import toy
from wavecheck.grading import handout
from wavecheck.grading.cells import as_cells, read_notebook
from wavecheck.grading.hints import without_hints
from wavecheck.grading.rebuild import is_unchanged, rebuild
from wavecheck.student import posted, workspace
from wavecheck.student.commands import lab
from wavecheck.student.commands import main as wavefront
from wavecheck.student.review import Reviewer
from wavegrade.authoring.new_course import LESSON
from wavegrade.cli import main as wavegrade
from wavegrade.course.course import Course
from wavegrade.posting import remove_hints

HINT = "<details><summary>Hint 1: where to begin</summary>\n\nAdd it to itself.\n\n</details>"
SETTINGS = '[[homework]]\nname = "week-1"\nlessons = ["01"]\n[[homework]]\nname = "week-2"\nlessons = ["02", "07"]\n'
MAP = "[One](01-scale.ipynb), [two](02-roots.ipynb#top), [seven](../extra/07-cubes.ipynb), [it](https://example.org)"
MINE = Path("my-wavefronts")
WEEK_1 = ["toy/00-welcome.ipynb", "toy/01-scale.ipynb"]


def post(course, out, *options):
    return wavegrade(["release", "--course", str(course), "--out", str(out), *options])


@pytest.fixture(scope="module")
def teachers(tmp_path_factory):
    root = tmp_path_factory.mktemp("posting")
    course = toy.make_course(root / "course")
    toy.save(course / "wavegrade.toml", SETTINGS)
    book = toy.read(path := course / "source/toy/01-scale.ipynb")
    book.cells.insert(4, toy.cell("double-hints", f"{HINT}\n{HINT}\n\nNow try it.", markdown=True))
    toy.write(path, book)
    book = toy.read(path := course / "source" / WEEK_1[0])
    book.cells.append(toy.cell("map", MAP, markdown=True))
    toy.write(path, book)
    assert post(course, root / "week-1.zip", "--only", "week-1") == 0
    assert (
        post(course, root / "week-2.zip", "--only", "week-2", "--install-from", "https://example.org/a/wavefronts") == 0
    )
    assert post(course, root / "week-1-again.zip", "--only", "week-1", "--no-hints") == 0
    return root


@pytest.fixture
def run(teachers, tmp_path, monkeypatch, capsys):
    for path in teachers.glob("*.zip"):
        shutil.copy(path, tmp_path)
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments, status=0):
        capsys.readouterr()
        assert wavefront(list(arguments)) == status
        return "".join(capsys.readouterr())

    return run_command


def take(run, file, *folder, status=0):
    return run("lab", *folder, "--copy-only", "--from", file, status=status)


def lessons_in(folder):
    return sorted(name for name in toy.files(Path(folder)) if not name.startswith(posted.FOLDER))


def members(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def answer(path, name="double", source="def double(x):\n    return x + x"):
    book = toy.read(path)
    toy.find(book, name).source = source
    return toy.write(path, book).read_bytes()


def test_week_after_week_a_student_has_what_was_posted_and_keeps_their_work(run, monkeypatch):
    opened = []
    monkeypatch.setattr(lab, "_serve", lambda folder, page, options: opened.append(page.as_posix()))
    run("lab", "--from", "week-1.zip")
    assert lessons_in(MINE) == WEEK_1
    work = answer(MINE / WEEK_1[1])
    assert "0 copied" in run("lab") and lessons_in(MINE) == WEEK_1
    assert "01-scale" in run("reset", "2", status=1)
    assert "not among those" in run("status", "--only", "2", status=1)

    monkeypatch.chdir(MINE / "toy")
    run("lab", "--from", "../../week-2.zip")
    assert lessons_in("..") == ["extra/07-cubes.ipynb", *WEEK_1, "toy/02-roots.ipynb"]
    assert opened == [WEEK_1[0], WEEK_1[0], "toy/02-roots.ipynb"]
    assert Path("01-scale.ipynb").read_bytes() == work
    run("reset", "1")
    assert Path("../previous/01-scale-1.ipynb").read_bytes() == work
    assert Path("01-scale.ipynb").read_bytes() == members("../../week-1.zip")[WEEK_1[1]]


def test_work_that_was_begun_before_a_file_was_posted_is_still_handed_in(run):
    run("lab", "--copy-only")
    answer(MINE / "wavefronts/05-traceback.ipynb", "walk", "def walk(*given):\n    return 'A', 'A'")
    take(run, "week-1.zip")
    with Reviewer(MINE) as reviewer:
        due = {key: [name.stem for name in names] for key, names in reviewer.lessons(()).items()}
    assert due == {"toy": ["01-scale"], "wavefronts": ["05-traceback"]}


def test_the_file_has_no_later_lesson_and_no_solution(teachers):
    files = members(teachers / "week-1.zip")
    (record,) = [posted.read(data, name) for name, data in files.items() if name.endswith(posted.SUFFIX)]
    assert sorted(name.as_posix() for name in record.files) == WEEK_1
    for data in [*files.values(), *(data.replace(MAP.encode(), b"") for data in record.files.values())]:
        assert not any(secret in data for secret in (b"roots", b"cube", b"2 * x", b"7001", b"A model answer"))
    assert b'wavefront lab --from "week-1.zip"' in files["README.txt"]


def test_a_page_links_only_to_the_lessons_that_are_there_and_gains_links_as_more_are_posted(run):
    def links(data):
        return re.findall(r"\[(\w+)\]\(", read_notebook(data).cells[-1].source)

    assert links(members("week-1.zip")[WEEK_1[0]]) == ["One", "it"]
    assert links(members("week-2.zip")[WEEK_1[0]]) == ["two", "seven", "it"]
    assert links(members("week-2.zip")[f"for-colab/{WEEK_1[0]}"]) == ["it"]
    take(run, "week-1.zip")
    page = MINE / WEEK_1[0]
    assert links(page.read_bytes()) == ["One", "it"]
    page.write_text(json.dumps(json.loads(page.read_bytes())))  # as an editor would save it
    assert "has changed" not in take(run, "week-2.zip")
    assert read_notebook(page.read_bytes()).cells[-1].source == MAP


def test_a_page_that_the_student_wrote_in_is_not_touched_for_its_links(run):
    take(run, "week-1.zip")
    (page := MINE / WEEK_1[0]).write_bytes(mine := page.read_bytes().replace(b"seven", b"my notes"))
    assert "has changed" not in take(run, "week-2.zip") and page.read_bytes() == mine


def renamed():
    return shutil.move("week-1.zip", "week-1 (1).ZIP")


def unpacked():
    shutil.unpack_archive("week-1.zip", "week-1")
    Path("week-1.zip").unlink()
    toy.save(Path("week-1/toy/.DS_Store"), "")
    return "week-1"


def packed_again():
    files = {f"week 1/{name}": data for name, data in members("week-1.zip").items()}
    return toy.save(Path("again.zip"), toy.zipped(files | {f"__MACOSX/{name}": "" for name in files})).name


def packed_on_windows():
    files = {name.replace("/", "\\"): data for name, data in members("week-1.zip").items()}
    return toy.save(Path("again.zip"), toy.zipped(files)).name


@pytest.mark.parametrize("got", [renamed, unpacked, lambda: unpacked() + ".zip", packed_again, packed_on_windows])
def test_the_file_as_students_get_it(run, got):
    take(run, got())
    assert lessons_in(MINE) == WEEK_1


def test_an_unpacked_folder_can_be_worked_in_and_its_work_comes_along(run):
    run("lab", unpacked(), "--copy-only")
    assert lessons_in("week-1") == ["README.txt", "toy/.DS_Store", *WEEK_1]
    work = answer(Path("week-1", WEEK_1[1]))
    take(run, "week-1")
    assert (MINE / WEEK_1[1]).read_bytes() == work
    answer(Path("week-1", WEEK_1[1]), source="other work")
    assert "changed in both places" in take(run, "week-1")
    assert (MINE / WEEK_1[1]).read_bytes() == work


def with_a_bit_flipped(data):
    place = data.index(WEEK_1[1].encode()) + 200
    return data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]


def with_record(text):
    return lambda data: toy.zipped({f"{posted.FOLDER}/a{posted.SUFFIX}": f"\n{text}"})


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda data: data[: len(data) // 2], "not a whole zip"),
        (with_a_bit_flipped, "not a whole zip"),
        (lambda data: b"<html>Please log in</html>", "not a whole zip"),
        (lambda data: toy.zipped({"toy/01-scale.ipynb": "{}"}), "not a file of lessons"),
        *[
            (lambda data, name=name: toy.zipped(members("week-1.zip") | {name: "x"}), "leaves its folder")
            for name in ("toy/../../out.txt", "/out.txt", "..\\out.txt", "C:/out.txt")
        ],
        (with_record('{"format": 1, "made": 0, "files": {"../out.txt": ""}}'), "is damaged"),
        (with_record('{"format": 2}'), "a newer Wavefronts"),
    ],
)
def test_a_bad_file_is_refused_and_nothing_is_written(run, spoil, complaint):
    Path("bad.zip").write_bytes(spoil(Path("week-1.zip").read_bytes()))
    before = toy.files(Path())
    assert complaint in take(run, "bad.zip", status=1)
    assert toy.files(Path()) == before and not MINE.exists()


def test_a_slip_of_the_command_names_the_right_one(run):
    assert 'wavefront lab --from "week-1.zip"' in run("lab", "week-1.zip", status=1)
    assert "There is no" in take(run, "week-9.zip", status=1)
    assert not MINE.exists()


def test_a_file_that_is_posted_again_replaces_only_what_is_untouched_in_any_order(run):
    for file in ("week-1.zip", "week-1-again.zip", "week-1.zip"):
        take(run, file)
    assert "Hint" not in (MINE / WEEK_1[1]).read_text() and "Now try it." in (MINE / WEEK_1[1]).read_text()
    take(run, "week-1.zip", "begun")
    work = answer(Path("begun", WEEK_1[1]))
    assert "`wavefront reset 01-scale` gives you the new one" in take(run, "week-1-again.zip", "begun")
    assert Path("begun", WEEK_1[1]).read_bytes() == work
    run("reset", "1", "begun")
    assert "Hint" not in Path("begun", WEEK_1[1]).read_text()


def test_a_download_of_the_classs_work_is_never_replaced(teachers, tmp_path, capsys):
    download = toy.save(tmp_path / "week-1.zip", work := toy.zipped({"a/01-scale.ipynb": "{}"}))
    assert post(teachers / "course", download, "--only", "week-1") == 1
    assert "exists already" in capsys.readouterr().err and download.read_bytes() == work
    assert wavegrade(["gradescope", "--course", str(teachers / "course"), "--out", str(download)]) == 1
    assert "exists already" in capsys.readouterr().err and download.read_bytes() == work
    assert wavegrade(["release", "--course", str(teachers / "course"), "--no-hints"]) == 1


def one_lesson(root, book):
    shutil.copy(toy.ROOT / "nbgrader_config.py", root)
    return toy.write(root / "source/toy/01-scale.ipynb", book)


def test_what_an_editor_leaves_behind_gives_no_solution_away(tmp_path, capsys):
    book = toy.LESSONS["toy/01-scale"]()
    book.metadata["widgets"] = {"state": "return 2 * x"}
    question = toy.find(book, "question")
    question.source = "![](attachment:a%20b.png)\n" + question.source.replace("A model", "![](attachment:key.png)")
    question.attachments = {"a b.png": {"image/png": "QVNLRUQ="}, "key.png": {"image/png": "U0VDUkVU"}}
    path = one_lesson(tmp_path, book)
    for name in ("01-scale.ipynb.bak", ".~01-scale.ipynb"):
        shutil.copy(path, path.with_name(name))
    toy.save(path.with_name("data.txt"), "ACGT")
    assert wavegrade(["release", "--course", str(tmp_path)]) == 0
    assert "01-scale.ipynb.bak is left out" in capsys.readouterr().err
    files = toy.files(tmp_path / "notebooks/toy")
    assert sorted(files) == ["01-scale.ipynb", "data.txt"]
    assert [each in files["01-scale.ipynb"] for each in (b"2 * x", b"U0VDUkVU", b"QVNLRUQ=")] == [False, False, True]


def test_no_draft_keeps_another_lesson_from_being_graded(tmp_path, capsys):
    path = one_lesson(tmp_path, toy.LESSONS["toy/01-scale"]())
    for name in ("c++/01.ipynb", "[old]/01.ipynb"):
        toy.save(tmp_path / "source" / name, path.read_bytes())
    for name in ("._01-scale.ipynb", "01-scale-Copy1.ipynb", "folder.ipynb/file"):
        toy.save(path.parent / name, "{}")
    course = Course(tmp_path)
    _, chosen, broken = course.outline({}, ())
    assert [lesson.key for lesson in chosen] == ["toy/01-scale"] and "Rename it" in capsys.readouterr().err
    drafts = course.skip_broken_drafts(broken, course.keys(()), ["toy/01-scale"])
    assert sorted(drafts) == ["[old]/01", "c++/01", "toy/01-scale-Copy1"]
    assert wavegrade(["check", "--course", str(tmp_path), "--only", "toy"]) == 1
    assert "not a whole notebook" in capsys.readouterr().out


@pytest.mark.parametrize(("due", "said"), [('["01"]', "No student's notebook"), ('["01", "02"]', "Cannot generate")])
def test_a_broken_lesson_that_was_released_stops_only_a_homework_that_has_it(tmp_path, capsys, due, said):
    one_lesson(tmp_path, toy.LESSONS["toy/01-scale"]())
    for folder in ("source", "notebooks"):
        toy.save(tmp_path / folder / "toy/02-roots.ipynb", '{"cells": [')
    toy.save(tmp_path / "wavegrade.toml", f'[[homework]]\nname = "week"\nlessons = {due}')
    (empty := tmp_path / "download").mkdir()
    assert wavegrade(["grade", str(empty), "--course", str(tmp_path), "--out", str(tmp_path / "out")]) == 1
    assert said in capsys.readouterr().err


def test_a_plain_nbgrader_lesson_gets_its_points_from_the_settings_and_no_sample_class(tmp_path, capsys):
    answer, _, _ = toy.exercise("double", "2 * x", [(0, 0)])
    one_lesson(tmp_path, toy.notebook(answer, toy.cell("test", "assert double(1)", grade=True, locked=True, points=1)))
    assert Course(tmp_path).outline({"test": 5}, ()).chosen[0].points == {"test": 5}
    assert wavegrade(["sample", str(tmp_path / "class"), "--course", str(tmp_path)]) == 1
    assert "has no cell double-points" in capsys.readouterr().err


@pytest.mark.parametrize("keeps_ids", [True, False])
def test_each_of_our_lessons_is_rebuilt_the_same_without_its_hints(tmp_path, keeps_ids):
    paths = [toy.save(tmp_path / name, data) for name, data in workspace.installed().items()]
    paths = [path for path in paths if path.suffix == ".ipynb"]
    released = {path: toy.read(path) for path in paths}
    remove_hints(paths)
    for path, book in released.items():
        assert "<summary>Hint" not in path.read_text(encoding="utf-8")
        if (checks := path.with_suffix(handout.SUFFIX)).exists():
            assert "<summary>Hint" not in handout.read(checks).notebook
        saved = [json.loads(path.read_bytes())["cells"], book.cells]
        if not keeps_ids:
            saved = [[{key: cell[key] for key in ("cell_type", "source")} for cell in cells] for cells in saved]
        assert rebuild(book, as_cells(saved[0])) == rebuild(book, as_cells(saved[1]))


def test_other_folded_text_is_no_hint():
    repair = "<details><summary>The repair</summary>\n\nMake it `>=`.\n\n</details>"
    assert without_hints(f"{HINT}\n{repair}\n\n{HINT}") == repair


@pytest.mark.slow
def test_on_colab_the_copy_installs_and_hands_itself_in(run, monkeypatch, capsys):
    assert (
        post(toy.ROOT, "real.zip", "--only", "03", "--no-hints", "--install-from", "https://example.org/a/wavefronts")
        == 0
    )
    book = json.loads(members("real.zip")["for-colab/wavefronts/03-which-cell-am-i.ipynb"])
    assert "git+https://example.org/a/wavefronts#subdirectory=packaging/host" in "".join(book["cells"][0]["source"])
    downloads = []
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace())
    asked = SimpleNamespace(blocking_request=lambda *_, **__: {"ipynb": book})
    monkeypatch.setitem(sys.modules, "google.colab._message", asked)
    monkeypatch.setitem(sys.modules, "google.colab.files", SimpleNamespace(download=downloads.append))
    wf.submit()
    assert downloads == ["wavefronts-03-submission.zip"] and "  Warning" not in capsys.readouterr().out
    take(run, "real.zip")
    assert [name[:13] for name in lessons_in(MINE)] == ["wavefronts/00", "wavefronts/00", "wavefronts/03"]


@pytest.mark.slow
def test_a_teachers_own_course_from_the_posted_file_to_a_grade(run):
    assert wavegrade(["init", "course"]) == 0
    book = toy.read("course" / LESSON)
    book.cells.insert(3, toy.cell("hint", f"{HINT}\n\nGood luck.", markdown=True))
    toy.write("course" / LESSON, book)
    toy.save(Path("course/wavegrade.toml"), Path("course/wavegrade.toml").read_text() + "[limits]\nseconds = 45")
    assert post("course", "hints.zip") == 0
    assert b"wavefronts_limits" in members("hints.zip")[f"homework/{LESSON.stem}{handout.SUFFIX}"]
    assert post("course", "own.zip", "--no-hints") == 0
    take(run, "own.zip")
    assert not any(b"Add it to itself" in data for data in toy.files(MINE).values())
    mine = MINE / "homework" / LESSON.name
    starter = next(cell.source for cell in read_notebook(mine.read_bytes()).cells if "add" in cell.names)
    solved = "int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) out[i] = a[i] + b[i];"
    answer(mine, "add", starter.replace("int i = threadIdx.x;", solved))
    out = run("submit")
    assert "[x] add" in out and "three-ways" not in out and "  Warning" not in out
    toy.save(Path("in/a/work.zip"), (MINE / "homework-submission.zip").read_bytes())
    shutil.copytree(MINE, "in/b", ignore=shutil.ignore_patterns("*.zip"))
    assert wavegrade(["grade", "in", "--out", "out", "--course", "course"]) == 0
    assert [(row["score"], "LOOK" in row["note"]) for row in toy.grades(Path("out")).values()] == [("3", False)] * 2
    assert "added or changed" not in Path("out/feedback/a.html").read_text()


def test_a_written_cell_that_lost_its_hint_is_still_unanswered():
    question = toy.find(toy.LESSONS["toy/01-scale"](), "question")
    question.source = f"Say why.\n\n{HINT}\n\nYOUR ANSWER HERE"
    posted = without_hints(question.source)
    cells = as_cells({**question, "source": text} for text in (posted, f"{posted} Because."))
    assert [is_unchanged(cell, question) for cell in cells] == [True, False]
