"""What a student sees in JupyterLab is what is judged and zipped, whether or not they have saved it."""

import json
import zipfile

import pytest
from playwright.sync_api import expect

from tests.browser.previous import kept
from tests.support.lessons import lesson

pytestmark = pytest.mark.slow

FIRST, THIRD = lesson(1).path.name, lesson(3).path.name


@pytest.fixture(autouse=True)
def autosave_off(lab):
    """With it on, turning to another tab saves a lesson, which is the easy case."""
    lab.open_afresh(FIRST)
    lab.open_afresh(THIRD)
    (lab.folder / "wavefronts-submission.zip").unlink(missing_ok=True)
    lab.command("docmanager:toggle-autosave")
    yield
    lab.command("docmanager:toggle-autosave")


def write_answer(lab, words):
    lab.cell("question").locator(".jp-RenderedMarkdown").dblclick()
    lab.page.keyboard.type(words)


def zipped_answer(lab, name):
    with zipfile.ZipFile(lab.folder / "wavefronts-submission.zip") as archive:
        cells = json.loads(archive.read(f"wavefronts/{name}"))["cells"]
    return next("".join(cell["source"]) for cell in cells if cell["id"] == "question")


def test_a_cell_hands_in_the_unsaved_typing_of_every_open_lesson(lab):
    write_answer(lab, "Typed in the third.")
    lab.open(FIRST)
    write_answer(lab, "Typed in the first.")
    lab.command("notebook:insert-cell-below")
    lab.page.keyboard.press("Escape")
    added = lab.page.evaluate("jupyterapp.shell.currentWidget.content.activeCell.model.id")
    lab.type(added, "import wavefront as wf; wf.status(3); wf.submit(1, 3)")
    output = lab.run(added)
    expect(output).to_contain_text("1 of 2 answers done")
    expect(output).not_to_contain_text("Ctrl+S")
    assert [zipped_answer(lab, name) for name in (FIRST, THIRD)] == ["Typed in the first.", "Typed in the third."]
    assert "Typed" not in (lab.folder / "wavefronts" / THIRD).read_text(encoding="utf-8")


def test_a_terminal_hands_in_unsaved_typing_but_not_what_was_discarded(lab):
    write_answer(lab, "Not saved.")
    lab.wait_for_draft(THIRD, "Not saved.")
    assert "[x] question" in lab.run_command("submit", "--only", "3")
    assert zipped_answer(lab, THIRD) == "Not saved."

    lab.accept("application:close", "Discard")
    lab.wait_for_draft(THIRD, "")
    assert "[ ] question" in lab.run_command("status", "--only", "3")


def test_typing_outlives_the_browser(lab):
    write_answer(lab, "Not saved.")
    lab.wait_for_draft(THIRD, "Not saved.")
    lab.reload()
    lab.open(THIRD)
    expect(lab.page.get_by_text("What you had not saved is in previous/03-").last).to_be_visible()
    lab.wait_for_draft(THIRD, "")
    assert kept(lab, "question") == ["Not saved."]
