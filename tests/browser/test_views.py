"""The slider and the thread view, by mouse and by keyboard."""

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


def test_threads_are_picked_by_click_and_by_key(lab):
    start(lab, 3, until="diagonal")
    lab.type("diagonal", answer(3, "diagonal"))
    lab.run("diagonal")
    lab.run("pull")
    view = lab.run("threads")

    def click(text, nth=0):
        picture(view).scroll_into_view_if_needed()
        picture(view).locator("text").get_by_text(text, exact=True).nth(nth).click()

    click("20")
    expect(view).to_contain_text("threadIdx.x = 20, blockIdx.x = 0")
    expect(view).to_contain_text("This thread is idle")
    click("5")
    expect(view).to_contain_text("wrote values[5]")
    expect(view).to_contain_text("read H[53]")  # thread 5 of diagonal 10 has cell (6, 4)
    typed = lab.text("diagonal").splitlines()
    line = 1 + next(k for k, text in enumerate(typed) if "values[t] =" in text)
    expect(view.locator("tr", has_text="wrote values[5]").locator("td").first).to_have_text(str(line))
    expect(view.locator("tr", has_text="read H[53]").locator("td").first).to_have_text("CELL_SCORE 5")
    view.locator(".noUi-handle:visible").click()
    lab.page.keyboard.press("ArrowRight")
    expect(view).to_contain_text("wrote values[6]")


def test_a_race_shows_both_threads_and_a_record_steps_through_its_launches(lab):
    start(lab, 2, until="race-threads")
    race = lab.run("race-threads")
    expect(picture(race)).to_have_attribute("aria-label", re.compile(r"A race on H\[\d+\] joins thread .* and thread"))

    for name in ("sweep_step", "full_sweep", "run"):
        lab.run(name)
    expect(lab.run("threads")).to_contain_text("No launch of sweep_step has been recorded")
    for name in ("sweep_step", "full_sweep"):
        lab.type(name, answer(2, name))
        lab.run(name)
    lab.run("run")
    view = lab.run("threads")
    drag(lab, view.locator(".noUi-handle").first, 600)
    expect(picture(view)).to_contain_text("d = 17")
    expect(view).to_contain_text("wrote out[89]")


def test_arrows_step_the_slider_after_a_click_on_its_track_and_never_fold_the_lesson(lab):
    start(lab, 2, until="race-threads")
    view = lab.run("race-threads")
    track, readout = view.locator(".noUi-base").first, view.locator(".widget-readout").first
    track.click(position={"x": track.bounding_box()["width"] * 8 / 15, "y": 1})
    expect(readout).to_have_text("8")
    expect(view.locator(".noUi-state-tap")).to_have_count(0)  # the handle takes no key while it glides there
    lab.page.keyboard.press("ArrowLeft")
    expect(view).to_contain_text("threadIdx = (7,")
    before = [(cell["id"], cell["cell_type"], cell["metadata"]) for cell in lab.cells()]
    for key in [*["ArrowLeft"] * 10, "m", "b"]:  # past the slider's end, and then two of Jupyter's commands
        lab.page.keyboard.press(key)
    expect(view).to_contain_text("threadIdx = (0,")
    assert [(cell["id"], cell["cell_type"], cell["metadata"]) for cell in lab.cells()] == before

    picture(view).click(position={"x": 5, "y": 5})
    lab.page.keyboard.press("ArrowRight")
    expect(view).to_contain_text("threadIdx = (1,")


def tab_to(lab, control, key="Tab"):
    for _ in range(12):
        lab.page.keyboard.press(key)
        lab.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        if control.evaluate("node => node === document.activeElement"):
            return
    pytest.fail(f"{key} never reached {control}")


def test_the_thread_view_works_with_the_keyboard_alone(lab):
    start(lab, 2, until="race-threads")
    view, press = lab.cell("race-threads"), lab.page.keyboard.press
    view.focus()
    press("Shift+Enter")  # which leaves the focus in the cell below
    expect(picture(view)).to_be_visible()
    sliders = view.get_by_role("slider")

    tab_to(lab, sliders.first, "Shift+Tab")
    press("Home")
    tab_to(lab, sliders.nth(1))
    press("End")
    press("ArrowLeft")
    expect(view).to_contain_text("threadIdx = (0, 14)")

    tab_to(lab, view.get_by_role("spinbutton"))
    lab.page.keyboard.type("23\n")
    expect(view).to_contain_text("H[23]: written by thread (3, 2)")
    expect(view).to_contain_text("threadIdx = (3, 2)")
    tab_to(lab, view.get_by_role("button", name="Who touched it?"))
    press("Enter")
    expect(view).to_contain_text("threadIdx = (4, 2)")
    tab_to(lab, view.locator(".wavefront-view select"), "Shift+Tab")
    press("ArrowDown")
    expect(view).to_contain_text("a[7]: read by thread (1, 8)")

    lab.cell("race-text").focus()
    tab_to(lab, sliders.first)
