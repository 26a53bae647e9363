"""Lesson 16: its programs print what is stored, its repairs work, and its failed launch opens in the debugger."""

import pytest

import wavefront as wf
from tests.support.lessons import PAGES
from wavefront.programs.magic import run_cell

(PAGE,) = (page for page in PAGES if page.name.startswith("16-"))
PROGRAMS = [cell.id for cell in PAGE.cells.values() if cell.text.startswith("%%cuda")]
COPY_BACK = "cudaMemcpy(x, x_gpu, sizeof(x), cudaMemcpyDeviceToHost);"


@pytest.fixture
def run(capsys, monkeypatch):
    """Run one of the lesson's programs with some changes, and return what it prints."""
    monkeypatch.setenv("WAVEFRONT_BACKEND", "sim")

    def run(name, *changes):
        text = PAGE.cells[name].text
        for old, new in changes:
            assert old in text
            text = text.replace(old, new)
        line, _, body = text.removeprefix("%%cuda").partition("\n")
        run_cell(line.format_map(PAGE.definitions()), body)
        return capsys.readouterr().out

    return run


def test_it_has_nothing_graded_and_gives_lesson_4s_score():
    assert not any(cell.nbgrader.get("grade") or cell.nbgrader.get("solution") for cell in PAGE.cells.values())
    assert PAGE.cells["sweep"].printed == "best score 1151\n"


@pytest.mark.slow
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_prints_what_is_stored(run, name):
    assert run(name) == PAGE.cells[name].printed


@pytest.mark.slow
def test_the_prose_is_right_about_each_change(run):
    assert run("sweep", ("{hbb} {hbd}", "TGTTACGG GGTTGACTA")) == "best score 13\n"
    assert "may never appear" in run("hello", ("cudaDeviceSynchronize();", ""))
    assert run("bug", ("x, count, cuda", "x, count * sizeof(int), cuda")) == "16\n"
    assert COPY_BACK in PAGE.cells["question-text"].text
    assert run("second-bug", ("cudaDeviceSynchronize();", COPY_BACK), ("x_gpu[7]", "x[7]")) == "16\n"


@pytest.mark.slow
def test_the_debugger_opens_the_launch_that_failed(run):
    assert "wf.debug()" in run("bug")
    view = wf.debug()
    assert view.thread == 2 and repr(view).startswith("Unwritten memory: twice read x[2]")
    assert "read x[1] = 2; wrote x[1] = 4" in view.story(1)
