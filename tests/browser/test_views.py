"""The slider and the debugger in JupyterLab, by mouse and by keyboard."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.lessons import lesson
from wavegrade.authoring.starters import to_solution

pytestmark = pytest.mark.slow


def answer(number, name):
    """The solution cell without its markers, as a student might have typed it."""
    return to_solution(lesson(number).cells[name].text)


def start(lab, number, until):
    lab.open_afresh(lesson(number).path.name)
    lab.run_all(until)


def picture(output):
    return output.locator("svg[role=img]")


def drag(lab, handle, pixels):
    handle.hover()
    box = handle.bounding_box()
    lab.page.mouse.down()
    lab.page.mouse.move(box["x"] + pixels, box["y"] + box["height"] / 2, steps=8)
    lab.page.mouse.up()


def diagonal_shown(output):
    return int(picture(output).get_attribute("aria-label").split("at diagonal ")[1].split()[0])


def test_a_wrong_kernel_is_diagnosed_then_fixed_and_its_frames_play_under_the_slider(lab):
    start(lab, 6, until="paint")
    right = answer(6, "paint")
    lab.type("paint", right.replace("(float)H[", "H["))
    lab.run("paint")
    report = lab.run("paint-check")
    expect(report.get_by_role("img", name="failed")).to_be_visible()
    expect(report).to_contain_text("Your v is only ever 0 or 1")
    expect(report).not_to_contain_text("Traceback")

    lab.type("paint", right)
    lab.run("paint")
    report = lab.run("paint-check")
    expect(report).to_contain_text("checks pass")
    expect(report.get_by_role("img", name="failed")).to_have_count(0)

    lab.run("restated")
    film = lab.run("film")
    matrix = picture(film).locator("image")
    before, d = matrix.screenshot(), diagonal_shown(film)
    drag(lab, film.locator(".noUi-handle"), 150)
    expect(picture(film)).not_to_have_attribute("aria-label", re.compile(f"at diagonal {d} "))
    assert diagonal_shown(film) > d + 5
    assert matrix.screenshot() != before


def test_the_slider_steps_by_keys_and_plays_and_pauses(lab):
    lab.open_afresh("00-welcome.ipynb")
    lab.run_all(until="preview")
    film = lab.run("preview")
    film.locator(".noUi-handle").click()
    d = diagonal_shown(film)
    for key, step in [("ArrowRight", 1), ("ArrowRight", 2), ("ArrowLeft", 1)]:
        lab.page.keyboard.press(key)
        expect(picture(film)).to_have_attribute("aria-label", re.compile(f"at diagonal {d + step} "))

    picture(film).click(position={"x": 5, "y": 5})  # which hands the keys to the slider
    lab.page.keyboard.press("ArrowLeft")
    expect(picture(film)).to_have_attribute("aria-label", re.compile(f"at diagonal {d} "))
    lab.page.keyboard.press("ArrowRight")

    button = film.locator(".widget-play button").first
    button.click()
    lab.page.wait_for_function(
        "([node, d]) => +node.innerText > d", arg=[film.locator(".widget-readout").element_handle(), d + 4]
    )
    button.click()
    paused = diagonal_shown(film)
    lab.page.wait_for_timeout(600)
    assert diagonal_shown(film) == paused != d + 1


def test_a_saved_notebook_holds_a_still_picture_and_shows_it_without_a_kernel(lab):
    lab.open_afresh("00-welcome.ipynb")
    lab.run_all()
    expect(picture(lab.cell("preview"))).to_be_visible()
    expect(lab.cell("preview").locator("img")).to_be_hidden()
    lab.come_back_later()
    saved = next(lab.folder.rglob("00-welcome.ipynb"))
    assert "widgets" not in json.loads(saved.read_text(encoding="utf-8"))["metadata"]

    lab.open(saved.name)
    expect(lab.cell("preview").get_by_alt_text("The sweep of 32 against 36 bases")).to_be_visible()
    assert "model not found" not in lab.cell("preview").inner_text()


def test_the_debugger_picks_a_thread_and_numbers_lines_as_their_cells_do(lab):
    start(lab, 3, until="diagonal")
    lab.type("diagonal", answer(3, "diagonal"))
    lab.run("diagonal")
    lab.run("pull")
    view = lab.run("threads")
    inspector = view.locator(".wfd-inspector")
    view.get_by_title("lane 20", exact=True).click()
    expect(inspector).to_contain_text("It is idle")
    view.get_by_title("lane 5", exact=True).click()
    typed = lab.text("diagonal").splitlines()
    line = 1 + next(k for k, text in enumerate(typed) if "values[t] =" in text)
    expect(inspector).to_contain_text(f"Thread 5, line {line}")
    expect(inspector).to_contain_text("writes values[5]")
    inspector.get_by_role("button", name="diag =").click()
    expect(inspector).to_contain_text("line 5 of CELL_SCORE")
    expect(inspector).to_contain_text("H[53]")  # thread 5 of diagonal 10 has cell (6, 4)


def test_a_record_steps_through_its_launches(lab):
    start(lab, 2, until="threads")
    expect(lab.run("threads")).to_contain_text("No launch of sweep_step has been recorded")
    for name in ("sweep_step", "full_sweep"):
        lab.type(name, answer(2, name))
        lab.run(name)
    lab.run("run")
    view = lab.run("threads")
    view.get_by_role("slider", name="launch").press("End")
    expect(view.locator(".wfd-heading")).to_contain_text("d = 17")
    expect(view.locator(".wfd-inspector")).to_contain_text("writes out[89]")


def test_the_debugger_fits_the_screen_takes_its_keys_and_leaves_a_story_when_reopened(lab):
    start(lab, 2, until="race-threads")
    cell = lab.cell("race-threads")
    cell.focus()
    lab.page.keyboard.press("Shift+Enter")  # which leaves the focus in the cell below
    debugger = cell.locator(".wfd")
    expect(debugger).to_contain_text("Race: one thread of in_place")
    assert debugger.bounding_box()["height"] < lab.notebook.locator(".jp-Notebook").bounding_box()["height"]
    cell.focus()
    tab_to(lab, debugger)
    before = [(each["id"], each["cell_type"], each["metadata"]) for each in lab.cells()]
    for key in [*["ArrowLeft"] * 20, "m", "b", "ArrowDown"]:  # past the first step, and two of Jupyter's commands
        lab.page.keyboard.press(key)
    expect(debugger.locator(".wfd-line.current")).to_contain_text("int j = blockIdx.x")
    assert [(each["id"], each["cell_type"], each["metadata"]) for each in lab.cells()] == before

    lab.come_back_later()
    lab.open(lesson(2).path.name)
    expect(lab.cell("race-threads").get_by_text("One thread's story")).to_be_visible()
    assert "model not found" not in lab.cell("race-threads").inner_text()


def test_a_fault_says_how_to_open_it(lab):
    start(lab, 2, until="race-threads")
    lab.type("race-threads", "in_place((1,), (16, 16), (cp.asarray(zeros), cp.asarray(a), cp.asarray(b), m, n))")
    expect(lab.run("race-threads")).to_contain_text("run wf.debug() in a new cell")
    lab.type("race-threads", "wf.debug()")
    expect(lab.run("race-threads").locator(".wfd-fault")).to_contain_text("Race")


def tab_to(lab, control):
    for _ in range(12):
        lab.page.keyboard.press("Tab")
        lab.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        if control.evaluate("node => node === document.activeElement"):
            return
    pytest.fail(f"Tab never reached {control}")
