"""When a cell stops, the student sees where, why, and what to do."""

import pytest
from playwright.sync_api import expect

from tests.support.lessons import lesson
from wavegrade.authoring.starters import to_solution

pytestmark = pytest.mark.slow

# It says when the loop has begun, and is never paused to be optimised, so Stop always finds it there.
ENDLESS = """import threading, time, rawsim
from rawsim.settings import optimised
k = cp.RawKernel(r'''
extern "C" __global__ void k(int* out) {
    while (out[0] == 0) { out[1] = 1; %s }
}
''', "k")
out = cp.zeros(2, dtype=cp.int32)
def watch():
    while not out[1]: time.sleep(0.01)
    print("looping", flush=True)
threading.Thread(target=watch).start()
with rawsim.step_budget(10**15), optimised():
    k((1,), (1,), (out,))"""


def notes(lab):
    return lab.notebook.locator(".wavefront-next-step")


def test_run_all_on_an_untouched_lesson_shows_where_and_why_it_stopped(lab):
    lab.open_afresh(lesson(1).path.name)
    lab.command("notebook:run-all-cells")
    expect(notes(lab)).to_contain_text("the cells below have not run. This check does not pass yet")
    expect(notes(lab)).to_be_in_viewport(ratio=0.9)
    expect(lab.notebook.locator(".jp-Cell.jp-mod-active")).to_contain_text("check.one_pass(one_pass)")

    expect(lab.run("one_pass-check")).to_contain_text("checks pass")
    expect(notes(lab)).to_have_count(0)


def test_a_check_after_a_restart_says_what_to_run_first_and_offers_to_run_it(lab):
    lab.open_afresh(lesson(2).path.name)
    lab.run("setup")
    lab.accept("notebook:restart-kernel", "Restart")
    report = lab.run("full_sweep-check")
    expect(notes(lab)).to_contain_text("Run the cells above first: one of them defines “check”")
    expect(notes(lab)).to_be_in_viewport(ratio=0.9)

    notes(lab).get_by_role("button").click()  # on its way it meets the failing check of sweep_step
    expect(report).to_contain_text("full_sweep: 0 of")
    expect(report).to_be_in_viewport()
    expect(notes(lab)).to_have_count(0)


def write_kernel(lab, body):
    """Type this body into lesson 3's kernel."""
    head = lab.text("diagonal").partition("{")[0]
    lab.type("diagonal", f"{head}{{\n    {body}\n}}\n''', 'diagonal', options=scoring.defines)")


@pytest.mark.parametrize(
    "body",
    [
        "while (count > 0) values[0] = 1;",
        "values[0] = 1",
        "values[threadIdx.x] = cell_score(H, a, b, n, 0, 0);",
    ],
    ids=["an endless loop", "a compile error", "a bad index, which shows in the lesson's own function"],
)
def test_a_fault_in_the_students_kernel_points_to_its_cell_and_says_to_run_it_first(lab, body):
    lab.open_afresh(lesson(3).path.name)
    write_kernel(lab, body)
    lab.command("notebook:run-all-cells")
    expect(notes(lab)).to_contain_text("Look for the mistake in your “diagonal”")
    expect(notes(lab)).to_be_in_viewport(ratio=0.9)
    notes(lab).get_by_role("button", name="Go to the cell of “diagonal”").click()
    expect(lab.notebook.locator(".jp-Cell.jp-mod-active")).to_contain_text(body)
    expect(lab.notebook.locator(".jp-Cell.jp-mod-active")).to_be_in_viewport(ratio=0.9)

    write_kernel(lab, "if (threadIdx.x < count) values[threadIdx.x] = 7;")
    output = lab.run("pull")
    expect(notes(lab)).to_contain_text("You have edited the cell of “diagonal” since it last ran")
    notes(lab).get_by_role("button", name="Run that cell, then this one").click()
    expect(output).to_contain_text("your diagonal 10: [7 7")
    expect(notes(lab)).to_have_count(0)


def test_a_python_answer_that_goes_wrong_is_named_and_a_restart_is_not_blamed(lab):
    lab.open_afresh(lesson(2).path.name)
    lab.run_all(until="race-threads")
    lab.run("sweep_step")
    for answer, failing, advice in [
        ("def full_sweep(kernel, a, b)", "full_sweep-check", "the cell of “full_sweep”, which failed with SyntaxError"),
        ("def fullsweep(kernel, a, b): pass", "full_sweep-check", "no longer defines “full_sweep”"),
        ("def full_sweep(kernel, a, b):\n    return a[99]", "run", "mistake in your “full_sweep”, unless"),
        ("def full_sweep(kernel, a, b): pass", "run", "mistake in your “sweep_step” or “full_sweep”"),
        ("def full_sweep(kernel, a, b) pass", "run", "the cell of “full_sweep”, which failed with SyntaxError"),
    ]:
        lab.type("full_sweep", answer)
        lab.run("full_sweep")
        lab.run(failing)
        expect(lab.cell(failing).locator(".wavefront-next-step")).to_contain_text(advice)
    expect(lab.notebook).not_to_contain_text("Python forgets")
    lab.type("full_sweep", "def full_sweep(kernel, a, b): pass")
    lab.run("full_sweep")
    expect(lab.cell("run").locator(".wavefront-next-step")).to_contain_text("Run this cell again")


def test_a_slip_in_a_cell_that_the_student_changed_is_not_blamed_on_an_answer(lab):
    lab.open_afresh(lesson(3).path.name)
    lab.type("pull", lab.text("pull").replace("solved.shape", "solved.shap"))
    lab.command("notebook:run-all-cells")
    expect(notes(lab)).to_contain_text("This cell has an error")


def test_a_check_that_passes_says_so_if_its_answer_has_been_edited_since(lab):
    lab.open_afresh(lesson(6).path.name)
    lab.run("setup")
    lab.type("diagonal_lengths", to_solution(lesson(6).cells["diagonal_lengths"].text))
    lab.run("diagonal_lengths")
    lab.type("diagonal_lengths", "# Typed, and neither run nor saved.")
    lab.wait_for_draft(lesson(6).path.name, "neither run nor saved")
    expect(lab.run("diagonal_lengths-check")).to_contain_text("You have edited the cell of diagonal_lengths")


def test_a_misspelt_name_is_not_blamed_on_a_restart(lab):
    lab.open_afresh(lesson(2).path.name)
    lab.type("run", "width")  # which only CUDA text above defines
    expect(lab.run("run")).to_contain_text("NameError")
    expect(notes(lab)).to_have_count(0)


@pytest.mark.parametrize("body", ["", 'printf("still here\\n");'])
def test_stop_ends_an_endless_kernel_and_the_lesson_goes_on(lab, body):
    lab.open_afresh(lesson(3).path.name)
    lab.run("setup")
    lab.type("diagonal", ENDLESS % body)
    lab.page.keyboard.press("ControlOrMeta+Enter")
    output = lab.cell("diagonal").locator(".jp-OutputArea")
    expect(output).to_contain_text("looping")
    lab.notebook.locator("[data-command='notebook:interrupt-kernel']").click()
    expect(output).to_contain_text("while (out[0] == 0)")
    expect(output).not_to_contain_text("Traceback")
    expect(lab.run("extent")).to_contain_text("i_start")
