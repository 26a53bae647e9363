"""lab --copy-only, reset, status and submit, on a toy course whose check takes no time."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

import wavefront as wf
from tests.wavecheck.student.course import LESSON, RIGHT, edit, handed_in
from wavecheck.grading import execute, process, replies
from wavecheck.grading.containment import choice
from wavecheck.student.commands import main


def test_lab_restores_what_is_missing_and_never_replaces_work(folder, run):
    (folder / LESSON).write_text("mine")
    (folder / "beyond/01-tiles.ipynb").unlink()
    assert "1 copied, 3 left" in run("lab", "--copy-only")
    assert (folder / LESSON).read_text() == "mine"


@pytest.mark.parametrize("inside", [".", "wavefronts", "previous"])
def test_commands_find_the_folder_from_inside_it(folder, run, monkeypatch, inside):
    (folder / inside).mkdir(exist_ok=True)
    monkeypatch.chdir(folder / inside)
    assert "0 copied" in run("lab", "--copy-only")
    assert "0 of 2 answers done" in run("status")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["lab", "notebooks", "--copy-only"], "the course's own notebooks"),
        (["reset", "1", "source"], "the course's own notebooks"),
        (["lab", f"notebooks/{LESSON}", "--copy-only"], "is a file"),
        (["status", "elsewhere"], "no lessons in"),
        (["submit", "11"], "write --only 11"),
        (["status", "3", "4"], "write --only 3 4"),
        (["reset", "3", "4"], "Run `wavefront reset 3`, then `wavefront reset 4`."),
        (["reset", "3", "4", "5"], "then `wavefront reset 5`."),
        (["reset", "9"], "No lesson is called '9'"),
        (["reset", "0"], "could mean any of these:\n  00-primer\n  00-welcome"),
    ],
)
def test_refusals(run, arguments, message):
    assert message in run(*arguments, status=1)


def test_a_misspelt_flag_does_not_start_a_server(capsys):
    with pytest.raises(SystemExit):
        main(["lab", "--copy-onyl"])
    assert "unrecognized arguments: --copy-onyl" in capsys.readouterr().err


def test_reset_keeps_every_old_copy(folder, run):
    spellings = ["1", "01", "Doubling", str(folder / LESSON)]
    for spelling in spellings:
        (folder / LESSON).write_text(spelling)
        run("reset", spelling)
        assert (folder / LESSON).read_bytes() == Path("notebooks", LESSON).read_bytes()
    assert "fresh copy already" in run("reset", "1")
    assert [path.read_text() for path in sorted((folder / "previous").iterdir())] == spellings


def test_status_names_what_is_not_met_and_changes_nothing(folder, run):
    edit(folder / LESSON, double="def double(x): return x * x", question="Because.")
    saved = (folder / LESSON).read_bytes()
    out = run("status")
    assert "[ ] double            1 of 2 checks pass; not yet: doubles 4" in out
    assert "[x] question" in out and "1 of 2 answers done" in out and "beyond" not in out
    assert (folder / LESSON).read_bytes() == saved


def test_only_names_the_lessons_that_are_due(folder, run):
    assert "beyond: 0 of" in run("status", "--only", "1")
    assert main(["status", "--only", "7"]) == 1


def test_submit_hands_in_the_students_cells_with_fresh_outputs(folder, run):
    helper = new_code_cell("TWO = 2; print('defined')", outputs=[nbformat.v4.new_output("stream", text="stale")])
    edit(
        folder / LESSON,
        lambda cells: [cells[0], helper, *cells[1:]],
        double="def double(x): return TWO * x",
        question="Because.",
    )
    out = run("submit")
    assert "All 2 answers are done." in out and "Warning" not in out
    ((name, content),) = handed_in(folder).items()
    notebook = nbformat.reads(content, 4)
    nbformat.validate(notebook)
    assert name == LESSON
    assert [cell.source for cell in notebook.cells] == [cell.source for cell in nbformat.read(folder / name, 4).cells]
    assert [output.text for output in notebook.cells[1].outputs] == ["defined\n"]


def test_submit_warns_of_work_that_grading_will_not_see(folder, run):
    copy = folder / "wavefronts/01-doubling-Copy1.ipynb"
    copy.write_bytes((folder / LESSON).read_bytes())
    edit(copy, double=RIGHT)
    edit(
        folder / LESSON,
        lambda cells: [*cells[:2], {**cells[1], "id": "pasted", "source": "double = lambda x: TWO * x"}, *cells[2:4]],
        double=RIGHT,
    )
    out = run("submit")
    for warning in (
        "not checked: NameError: name 'TWO' is not defined",
        "the double cell was copied and the copies differ",
        "the answer cell for question is missing",
        "01-doubling-Copy1.ipynb has other work on this lesson",
        "so 6 of 6 points would be lost",
    ):
        assert warning in out


@pytest.mark.parametrize("words", ["YOUR ANSWER HERE.", "your answer here", " ", "..."])
def test_the_placeholder_with_a_slip_of_the_finger_is_no_answer(folder, run, words):
    edit(folder / LESSON, question=words)
    assert "[ ] question          not started" in run("status")


def test_answers_typed_into_new_cells_count(folder, run):
    edit(folder / LESSON, lambda cells: [cells[0], new_code_cell(RIGHT), *cells[2:], new_markdown_cell("Because.")])
    assert "2 of 2 answers done" in run("status")


@pytest.mark.parametrize("place", ["01-doubling.ipynb", "wavefronts/final (2).ipynb"])
def test_work_in_a_file_of_another_name_or_one_folder_up_is_found_and_handed_in(folder, run, place):
    (folder / place).write_bytes((folder / LESSON).read_bytes())
    edit(folder / place, double=RIGHT)
    out = run("submit")
    assert "[x] double" in out and f"your work is in {place}" in out
    assert RIGHT.encode() in handed_in(folder)[LESSON]


def test_files_beside_the_notebook_are_used_and_handed_in_as_far_as_the_limit(folder, run):
    (folder / "wavefronts/mytools.py").write_text("TWO = int(open('data/two.txt').read())")
    (folder / "wavefronts/data").mkdir()
    (folder / "wavefronts/data/two.txt").write_text("2")
    (folder / "wavefronts/genome.fa").write_bytes(bytes(11 << 20))
    edit(folder / LESSON, double="from mytools import TWO\nGENOME = 'genome.fa'\ndef double(x): return TWO * x")
    out = run("submit")
    assert "[x] double" in out and "your code names them: data/two.txt, mytools.py" in out
    assert "10 MB of files beside a notebook, so not genome.fa" in out
    assert sorted(handed_in(folder)) == [LESSON, "wavefronts/data/two.txt", "wavefronts/mytools.py"]


@pytest.mark.parametrize("forks", [True, False], ids=["as on Linux", "as on Windows"])
@pytest.mark.parametrize(
    ("code", "warning"),
    [("import time; time.sleep(30)", "ran past the limit of 1 s"), ("import os; os._exit(1)", "crashed Python")],
)
@pytest.mark.slow
def test_a_cell_that_never_returns_is_stopped_at_the_limit_that_was_handed_out(
    folder, run, monkeypatch, code, warning, forks
):
    for module in (execute, process, replies):
        monkeypatch.setattr(module, "FORKS", forks and module.FORKS)
    if not forks:
        monkeypatch.setattr(choice, "strongest", choice.Containment)
    edit(folder / LESSON, lambda cells: [cells[0], new_code_cell(code), *cells[1:]], double=RIGHT)
    notebook = json.loads((folder / LESSON).read_text())
    (folder / LESSON).write_text(json.dumps(notebook | {"metadata": {"wavefronts_limits": {"seconds": 1}}}))
    out = run("submit")
    assert f"an added or edited cell {warning}" in out and "[x] double" in out
    assert code.encode() in handed_in(folder)[LESSON]


def test_a_cell_gives_the_status_and_the_zip_and_does_nothing_while_it_is_itself_run(folder, monkeypatch, capsys):
    asking = new_code_cell("import wavefront as wf\nwf.submit()\nTWO = 2")
    edit(folder / LESSON, lambda cells: [cells[0], asking, *cells[1:]], double="def double(x): return TWO * x")
    monkeypatch.chdir(folder / "wavefronts")
    wf.submit(1)
    assert "[x] double" in capsys.readouterr().out and LESSON in handed_in(folder)


def test_on_colab_the_open_notebook_is_checked_and_downloaded(folder, monkeypatch, capsys):
    edit(folder / LESSON, double=RIGHT)
    reply, downloads = {"ipynb": json.loads((folder / LESSON).read_text())}, []
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace())
    monkeypatch.setitem(sys.modules, "google.colab._message", SimpleNamespace(blocking_request=lambda *_, **__: reply))
    monkeypatch.setitem(sys.modules, "google.colab.files", SimpleNamespace(download=downloads.append))
    wf.submit()
    assert "[x] double" in capsys.readouterr().out and "wavefronts-01-submission.zip" in downloads
    assert RIGHT.encode() in handed_in(Path(), "wavefronts-01")[LESSON]


@pytest.mark.parametrize("content", ['{"cells": [', "[]", "", '{"nbformat": 4, "metadata": {}, "cells": [{}]}'])
def test_a_damaged_notebook_is_handed_in_as_it_is(folder, run, content):
    (folder / LESSON).write_text(content)
    assert "is damaged" in run("submit")
    assert handed_in(folder) == {LESSON: content.encode()}


def test_an_optional_assignment_gets_its_own_zip_once_started(folder, run):
    run("submit")
    assert not (folder / "beyond-submission.zip").exists()
    edit(folder / "beyond/01-tiles.ipynb", question="Because.")
    run("submit")
    assert list(handed_in(folder, "beyond")) == ["beyond/01-tiles.ipynb"]
