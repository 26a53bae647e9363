"""A student hands in what they see and nothing else, and neither a slip nor a full disk loses any of it."""

import errno
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest

import wavefront as wf
from tests.wavecheck.student.course import LESSON, RIGHT, edit, handed_in, lesson
from wavecheck.grading import extra_files
from wavecheck.grading.cells import as_cells
from wavecheck.student.unsaved import draft_of

SECOND = "wavefronts/02-again.ipynb"
ZIP = "wavefronts-submission.zip"
PRIVATE = ["kaggle.json", "tax-return.pdf", "2024", "notes.txt", "check.py", "data/diary.txt", "drive/MyDrive/cv.pdf"]


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize(
    ("code", "named"),
    [
        ("x = 1  # kaggle.json is my token", {}),
        ("from wavecheck import check\nprint('*', 'data', 'my notes.txt', '/home/me/kaggle.json')", {}),
        ("import os, glob\nprint(os.listdir('.'), glob.glob('*'), glob.glob('*.*'))", {}),
        ("open(f'{name}.json')\nopen('/content/drive/MyDrive/gene.fa')", {}),
        ("open('kaggle.json'", {}),
        ("open('./my gene (1).fa')", {"my gene (1).fa": ""}),
        ("open('data/a.fa')\nopen(r'data\\b.fa')", {"data/a.fa": "", "data/b.fa": ""}),
        ("Path('data') / 'a.fa', os.path.join('data', 'b.fa')", {"data/a.fa": "", "data/b.fa": ""}),
        ("[f'gene{k}.fa', 'run%d.txt' % k, 'x{}.gb'.format(k)]", {"gene12.fa": "", "run1.txt": "", "x2.gb": ""}),
        ("[name + '.fa' for name in ('cat', 'dog')]", {"cat.fa": "", "dog.fa": ""}),
        ("glob.glob('*.fa'), Path('data').glob('*.gb')", {"a.fa": "", "data/b.gb": ""}),
        ("os.listdir('genes')", {"genes/a.fa": ""}),
        ("%run tools.py\n!cat 'a b.fa'", {"tools.py": "", "a b.fa": ""}),
        ("%%time\nimport tools", {"tools.py": "open('two.txt')", "two.txt": ""}),
        ("from kit import a", {"kit/__init__.py": "", "kit/a.py": "from . import b", "kit/b.py": ""}),
        ("sys.path.append('lib')\nimport tools", {"lib/tools.py": ""}),
        ("k = '''\n#include \"a.cuh\"\n'''", {"a.cuh": '#include "b.h"', "b.h": ""}),
    ],
)
def test_only_the_files_that_the_code_names_are_chosen_and_the_grader_takes_them_all(tmp_path, code, named):
    put(here := tmp_path / "Downloads", dict.fromkeys(PRIVATE, "private") | named)
    cells = as_cells([{"cell_type": "code", "source": code}, {"cell_type": "markdown", "source": "'notes.txt'"}])
    files = extra_files.in_folder(cells, here, 10, only_named=True).files
    assert sorted(files) == sorted(named)
    assert extra_files.choose(cells, {name: len(data) for name, data in files.items()}, files.get, 10).files == files


def test_a_lesson_in_downloads_is_handed_in_alone(folder, run, tmp_path, monkeypatch):
    put(downloads := tmp_path / "Downloads", dict.fromkeys(PRIVATE, "private") | {"diary.ipynb": "{}"})
    (folder / LESSON).rename(downloads / Path(LESSON).name)
    monkeypatch.chdir(downloads)
    run("submit")
    assert list(handed_in(downloads)) == [LESSON]


def test_a_file_whose_name_the_code_does_not_give_fails_here_as_it_would_in_grading(folder, run):
    put(folder / "wavefronts", {"two.txt": "2"})
    edit(folder / LESSON, double="TWO = int(open('TWO.TXT'.lower()).read())\ndef double(x): return TWO * x")
    out = run("submit")
    assert "[ ] double" in out and "your code gives its path" in out


@pytest.fixture
def submitted(folder, run):
    """The bytes of a zip of two finished lessons, the first of which needs a file."""
    nbformat.write(lesson("twice"), Path("notebooks", SECOND))
    run("lab", "--copy-only")
    put(folder / "wavefronts", {"mytools.py": RIGHT})
    edit(folder / LESSON, double="from mytools import double", question="First.")
    edit(folder / SECOND, twice="def twice(x): return x + x", question="Second.")
    assert "All 4 answers are done." in run("submit")
    return (folder / ZIP).read_bytes()


def test_submitting_one_lesson_keeps_the_others_in_the_zip(folder, submitted, capsys):
    before = handed_in(folder)
    edit(folder / SECOND, question="Second thoughts.")
    wf.submit(2)
    assert "as you submitted them before: 01-doubling" in capsys.readouterr().out
    after = handed_in(folder)
    assert b"Second thoughts." in after.pop(SECOND)
    assert after == {name: before[name] for name in (LESSON, "wavefronts/mytools.py")}
    assert (folder / "previous/wavefronts-submission-1.zip").read_bytes() == submitted


def test_a_lesson_that_stays_in_the_zip_has_its_latest_work(folder, run, submitted):
    edit(folder / LESSON, question="Better.")
    assert "01-doubling\n  [x] double" in run("submit", "--only", "2")
    assert b"Better." in handed_in(folder)[LESSON]


def test_the_same_work_again_leaves_no_copy_of_the_zip(folder, run, submitted):
    run("submit")
    assert not (folder / "previous").exists()


LOSSES = {
    "is missing": lambda folder, run: (folder / LESSON).unlink(),
    "no longer has your work on double, question": lambda folder, run: run("reset", "1"),
    "no longer has your work on question": lambda folder, run: edit(folder / LESSON, question=""),
    "is damaged": lambda folder, run: (folder / LESSON).write_bytes((folder / LESSON).read_bytes()[:-9]),
    "needs mytools.py": lambda folder, run: (folder / "wavefronts/mytools.py").unlink(),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_zip_is_never_replaced_by_one_with_less(folder, run, submitted, loss):
    before = handed_in(folder)
    LOSSES[loss](folder, run)
    out = run("submit", status=1)
    assert f"{LESSON} {loss}" in out and "Hand in" not in out
    assert (folder / ZIP).read_bytes() == submitted

    run("submit", "--only", "2")
    assert handed_in(folder) == before
    (folder / ZIP).rename(folder / "old.zip")
    assert "Hand in" in run("submit")


def test_an_empty_zip_is_never_written(folder, run):
    (folder / LESSON).unlink()
    assert f"{LESSON} is missing" in run("submit", status=1)
    assert not (folder / ZIP).exists()


def test_a_private_file_in_an_earlier_zip_is_not_carried_over(folder, run, submitted):
    with zipfile.ZipFile(folder / ZIP, "a") as archive:
        archive.writestr("wavefronts/kaggle.json", "private")
    run("submit", "--only", "2")
    assert sorted(handed_in(folder)) == [LESSON, SECOND, "wavefronts/mytools.py"]


def test_a_file_that_is_no_zip_is_kept_aside(folder, run):
    (folder / ZIP).write_text("PK and no more")
    run("submit")
    assert (folder / "previous/wavefronts-submission-1.zip").read_text() == "PK and no more"


def test_lessons_with_different_files_of_one_name_stay_apart(folder, run, submitted):
    (folder / SECOND).rename(folder / "02-again.ipynb")
    put(folder, {"mytools.py": "def twice(x): return x + x"})
    edit(folder / "02-again.ipynb", twice="from mytools import twice")
    run("submit", "--only", "2")
    files = handed_in(folder)
    assert files["wavefronts/mytools.py"] == RIGHT.encode() and b"twice" in files["wavefronts-2/mytools.py"]
    assert "wavefronts-2/02-again.ipynb" in files


def test_the_warning_gives_the_points_that_the_checks_show(folder, run):
    edit(folder / LESSON, double="def double(x): return x * x", question="Because.")
    out = run("submit")
    assert "so 2 of 6 points would be lost" in out and "give your code 2 of 4 points" in out


@pytest.mark.parametrize(("seconds_newer", "counts"), [(5, b"Typed."), (-5, b"Saved.")])
def test_a_draft_counts_until_the_lesson_is_saved_again(folder, run, seconds_newer, counts):
    edit(path := folder / LESSON, question="Saved.")
    put(folder, {draft_of(path): path.read_text().replace("Saved.", "Typed.")})
    os.utime(draft_of(path), (0, path.stat().st_mtime + seconds_newer))
    assert ("typing that you have not saved" in run("submit")) == (seconds_newer > 0)
    assert list(handed_in(folder)) == [LESSON] and counts in handed_in(folder)[LESSON]


def test_a_damaged_draft_is_not_passed_over_in_silence(folder, run):
    put(folder, {draft_of(folder / LESSON): '{"cells": ['})
    assert "Save that lesson" in run("submit", status=1)


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


@pytest.mark.parametrize("writes_that_fit", [0, 1])
@pytest.mark.parametrize("command", [["reset", "1"], ["submit"]])
def test_a_full_disk_changes_no_file(folder, run, submitted, monkeypatch, command, writes_that_fit):
    edit(folder / LESSON, question="Later.")
    before, room = files_in(folder), iter(range(writes_that_fit))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    assert "Nothing was lost. Free some space" in run(*command, status=1)
    assert before.items() <= files_in(folder).items() and not list(folder.rglob("*.partial"))


# The system kills Python at the first write that takes a file past the limit.
KILLED = """
import pathlib, resource, signal, sys
from wavecheck.student import workspace
from wavecheck.student.commands import lab, main, reset
workspace.PACKAGE = pathlib.Path("helpers/wavefront").resolve()
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))
main(sys.argv[1:])
"""


@pytest.mark.skipif(os.name == "nt", reason="Windows has no limit on a file's size")
def test_a_kill_part_way_leaves_no_lesson_cut_short(folder, run):
    (folder / LESSON).write_text("mine")
    (missing := folder / "beyond/01-tiles.ipynb").unlink()
    for command in (["reset", "1"], ["lab", "--copy-only"]):
        assert subprocess.run([sys.executable, "-B", "-c", KILLED, *command]).returncode < 0
    assert (folder / LESSON).read_text() == "mine" and not missing.exists()
    assert "1 copied" in run("lab", "--copy-only") and json.loads(missing.read_bytes())


@pytest.mark.slow
def test_in_another_editor_a_cell_waits_until_the_student_has_saved(folder):
    from jupyter_client.manager import run_kernel

    code = "import pathlib, wavefront as wf; from wavecheck.student import workspace\n"
    code += "workspace.PACKAGE = pathlib.Path('helpers/wavefront').resolve(); wf.submit()"
    with run_kernel() as client:
        content = {"code": code, "silent": False, "allow_stdin": True}
        client.shell_channel.send(client.session.msg("execute_request", content, metadata={"cellId": "mine"}))
        assert "Ctrl+S" in client.get_stdin_msg(timeout=120)["content"]["prompt"]
        edit(folder / LESSON, question="Just saved.")
        client.input("")
        while (reply := client.get_shell_msg(timeout=120))["msg_type"] != "execute_reply":
            pass
        assert reply["content"]["status"] == "ok" and b"Just saved." in handed_in(folder)[LESSON]

        # A program that runs a notebook names no cell, and is not asked.
        assert client.execute("wf.status()", reply=True, timeout=120)["content"]["status"] == "ok"
