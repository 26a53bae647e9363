"""What a student types lands where they meant it, and is never lost."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.previous import kept
from tests.support.lessons import lesson

pytestmark = pytest.mark.slow

LESSON = lesson(3).path.name


def wait_until_saved(lab):
    lab.page.wait_for_function("[...jupyterapp.shell.widgets('main')].every(panel => !panel.context?.model.dirty)")


@pytest.mark.parametrize("saved", [[], ["# saved"]])
def test_unsaved_typing_outlives_a_reset_and_the_reload_that_it_advises(lab, saved):
    lab.open_afresh(LESSON)
    for text in saved:
        lab.type("diagonal", text)
        lab.page.evaluate("async () => { await jupyterapp.shell.currentWidget.context.save() }")
    lab.type("diagonal", "# not saved")
    assert "Reload Notebook from Disk" in lab.run_command("reset", "3")
    lab.accept("docmanager:reload", "Reload")
    assert "YOUR CODE HERE" in lab.text("diagonal")
    assert kept(lab, "diagonal") == [*saved, "# not saved"]
    expect(lab.page.get_by_text("What you had not saved is in previous/03-").last).to_be_visible()


def test_typing_after_a_reset_outlives_the_reload_that_saving_offers(lab):
    lab.open_afresh(LESSON)
    lab.type("diagonal", "# before")
    lab.page.evaluate("async () => { await jupyterapp.shell.currentWidget.context.save() }")
    lab.run_command("reset", "3")
    lab.type("diagonal", "# after")
    lab.accept("docmanager:save", re.compile("Reload|Revert"))
    assert kept(lab, "diagonal") == ["# before", "# after"]


def test_a_lesson_is_saved_on_the_way_to_a_terminal_where_our_command_is_found(lab):
    """The server's output goes to a file, as under nohup."""
    lab.open_afresh(LESSON)
    lab.type("diagonal", "# typed")
    lab.command("terminal:create-new", cwd="")
    wait_until_saved(lab)
    said = lab.page.evaluate("""() => new Promise(done => {
        const { session } = jupyterapp.shell.currentWidget.content;
        let heard = "";
        session.messageReceived.connect((_, { content }) => /status=\\d/.test(heard += content) && done(heard));
        session.send({ type: "stdin", content: ["wavefront reset 3; echo status=$?\\r"] });
    })""")
    lab.page.evaluate("async () => { await jupyterapp.shell.currentWidget.content.session.shutdown() }")
    assert "status=0" in said
    assert kept(lab, "diagonal") == ["# typed"]


def test_a_lesson_is_saved_on_the_way_to_another_window(lab):
    lab.open_afresh(LESSON)
    lab.type("diagonal", "# typed")
    lab.page.evaluate("window.dispatchEvent(new Event('blur'))")
    wait_until_saved(lab)
    assert "# typed" in next(lab.folder.rglob(LESSON)).read_text(encoding="utf-8")


def test_words_typed_after_a_double_click_go_into_the_answer(lab):
    lab.open_afresh(LESSON)
    others = [cell for cell in lab.cells() if cell["id"] != "question"]
    answer = lab.cell("question").locator(".jp-RenderedMarkdown")
    for words, whole in [("a bad index may", "a bad index may"), (" do damage", "a bad index may do damage")]:
        answer.dblclick()
        lab.page.keyboard.type(words)
        assert lab.text("question") == whole
        lab.page.keyboard.press("Shift+Enter")
        expect(answer).to_contain_text(whole)
    assert [cell for cell in lab.cells() if cell["id"] != "question"] == others


def test_code_shows_its_line_numbers(lab):
    lab.open_afresh(LESSON)
    expect(lab.cell("diagonal").locator(".cm-lineNumbers").get_by_text("3", exact=True)).to_be_visible()


def test_nbgrader_is_out_of_sight(lab):
    lab.open_afresh(LESSON)
    expect(lab.page.get_by_role("menuitem", name="Kernel", exact=True)).to_be_visible()
    assert "nbgrader" not in lab.page.locator("#jp-top-panel").inner_text().lower()
    assert [name for name in lab.page.evaluate("jupyterapp.listPlugins()") if "nbgrader" in name] == []


@pytest.mark.parametrize("reloaded", [False, True])
def test_cuda_in_a_cell_is_coloured_and_commented_as_c(lab, reloaded):
    lab.open_afresh(LESSON)
    if reloaded:
        lab.run("setup")
        lab.page.evaluate("async () => { await jupyterapp.shell.currentWidget.context.save() }")
        lab.run_command("reset", "3")
        lab.page.get_by_role("menuitem", name="File", exact=True).click()
        lab.page.get_by_text("Reload Notebook from Disk").click()
        expect(lab.cell("setup").locator(".jp-OutputArea-output")).to_have_count(0)
    lab.type("diagonal", 'text = """if plain"""\nk = r"""\n__global__ void k() {\n    return; // why\n}\n"""')
    editor = lab.cell("diagonal").locator(".cm-content")

    def colour(text):
        return editor.get_by_text(text).evaluate("node => getComputedStyle(node).color")

    expect(editor.get_by_text("return", exact=True)).to_be_visible()
    assert len({colour("if plain"), colour("return"), colour("// why")}) == 3
    editor.get_by_text("return").click()
    lab.page.keyboard.press("ControlOrMeta+/")
    expect(editor).to_contain_text("// return;")
