"""The debugger's page, with no Python behind it. test_views.py opens it in JupyterLab."""

import numpy as np
import pytest
from playwright.sync_api import expect

import rawsim
import wavefront as wf
from rawsim.recording import WrongValue, capture, remember_failure
from tests.support.small_kernels import RUNNING_TOTAL, SHIFT, TRANSPOSE, ints, kernel, zeros
from wavefront.debugger.view import standalone_html

pytestmark = pytest.mark.slow


class Page:
    def __init__(self, page):
        self.page, self.root = page, page.locator(".wfd")
        self.inspector, self.line = page.locator(".wfd-inspector"), page.locator(".wfd-line.current")
        self.root.focus()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def click(self, name):
        self.root.get_by_role("button", name=name).first.click()

    def row(self, name):
        return self.root.locator(".wfd-threads tr", has=self.page.get_by_text(name, exact=True)).locator("td")

    def element(self, name):
        return self.root.locator(f".wfd-array td[title^='{name} ']")


@pytest.fixture
def show(lab):
    page, errors = lab.page.context.browser.new_page(viewport={"width": 860, "height": 560}), []
    page.on("pageerror", errors.append)

    def show(view):
        page.set_content(f"<!doctype html><meta charset=utf-8>{standalone_html(view.data())}")
        return Page(page)

    yield show
    assert page.evaluate("document.documentElement.scrollHeight") <= 560
    page.close()
    assert errors == []


def test_a_branch_dims_the_lanes_that_wait_and_a_step_back_undoes_a_line(show):
    body = "int v = 1;\nif (x % 2) {\nv = 7;\n}\nout[x] = v;"
    page = show(wf.debug(kernel("int* out", body), (1,), (4,), (zeros(4),)))
    page.root.get_by_text("v = 7;").click()
    expect(page.row("v")).to_have_text(["1", "7", "1", "7"])
    expect(page.row("v").and_(page.root.locator(".idle"))).to_have_text(["1", "1"])
    expect(page.inspector).to_contain_text("It is idle")
    page.click("line ▶")
    expect(page.root.locator(".wfd-array td")).to_have_text(["1", "7", "1", "7"])
    page.press("ArrowLeft", "ArrowLeft")
    expect(page.row("v")).to_have_text(["1"] * 4)
    expect(page.root.locator(".wfd-array td")).to_have_text(["0"] * 4)


def test_a_value_is_followed_across_a_shuffle_and_a_barrier_and_back(show):
    body = """__shared__ int tile[2][32];
        tile[x / 32][x % 32] = 100 + x;
        __syncthreads();
        int v = tile[1 - x / 32][x % 32];
        out[x] = __shfl_down_sync(0xffffffff, v, 3);"""
    page = show(wf.debug(kernel("int* out", body), (1,), (64,), (zeros(64),)))
    page.root.get_by_label("threadIdx.x").fill("1")
    page.press("Enter")
    page.root.focus()
    page.press("PageDown")
    expect(page.line).to_contain_text("__syncthreads")
    page.press("End")
    expect(page.row("from lane").nth(1)).to_have_text("4")
    page.click("136 from lane 4")
    expect(page.inspector).to_contain_text("Thread 4, line 6")
    page.click("tile[1][4] = 136")
    expect(page.inspector).to_contain_text("Thread 36, line 4")
    expect(page.root.locator("td.mine-write")).to_have_text("136")
    page.press("Backspace", "Backspace")
    expect(page.inspector).to_contain_text("Thread 1, line 7")


def test_a_wide_value_that_a_warp_shares_is_shown_once_and_in_bits(show):
    body = "unsigned votes = __ballot_sync(~0u, x % 8 == 7);\nout[x] = 1;"
    page = show(wf.debug(kernel("int* out", body), (1,), (32,), (zeros(32),)))
    page.click("to the end")
    expect(page.line).to_contain_text("out[x] = 1;")
    expect(page.row("votes")).to_have_text([str(0x80808080)])
    page.row("votes").click()
    expect(page.inspector).to_contain_text("In bits: " + " ".join(["1000 0000"] * 4))


def test_a_changed_variable_and_what_a_shuffle_brings_are_both_in_sight(show):
    body = (
        "int v = x, a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8;\nv += __shfl_sync(~0u, x, 31);\nout[x] = v;"
    )
    page = show(wf.debug(kernel("int* out", body), (1,), (32,), (zeros(32),)))
    page.root.get_by_text("v += __shfl_sync").click()
    on_top = "c => { const r = c.getBoundingClientRect(); return document.elementFromPoint(r.x + 5, r.y + 7) === c; }"
    assert all(page.row(name).and_(page.root.locator(".chosen")).evaluate(on_top) for name in ("v", "receives"))


def test_the_keyboard_alone_follows_an_element_to_an_earlier_launch(show):
    recorded, a, b = wf.record(SHIFT), rawsim.asarray(ints(5, 6, 7)), rawsim.zeros(3, np.int32)
    recorded((1,), (2,), (a, b, 2))
    recorded((1,), (1,), (b, a, 1))
    page = show(wf.show_threads(recorded))
    expect(page.root).to_contain_text("launch 2 of 2")
    table = page.root.get_by_role("grid", name="src")
    while not table.evaluate("node => node === document.activeElement"):
        page.press("Tab")
    page.press("ArrowLeft", "ArrowLeft")
    expect(page.inspector).to_contain_text("src[0] = 6. It came from thread 0, line 3 in launch 1")
    page.press("Enter")
    expect(page.root).to_contain_text("launch 1 of 2")
    expect(page.inspector).to_contain_text("writes out[0] = 6")
    page.press("]")
    expect(page.root).to_contain_text("launch 2 of 2")


def test_a_race_opens_on_the_contested_element_with_both_threads(show):
    page = show(wf.debug(RUNNING_TOTAL, (1,), (4,), (ints(1, 1, 1), 3)))
    expect(page.root.locator("td.fault")).to_have_attribute("data-do", "element 0 1")
    for thread in (2, 1):
        page.click(f"Go to thread {thread}")
        expect(page.inspector).to_contain_text(f"Thread {thread}, line 3")
    page.element("total[1]").click()
    expect(page.inspector).to_contain_text("It came from thread 1, line 3")
    readers = page.inspector.locator("p", has_text="Read in this launch by").get_by_role("button")
    assert sorted(readers.all_inner_texts()) == ["thread 1", "thread 2"]


def test_a_failed_check_opens_at_its_wrong_value(show):
    with capture() as launches:
        SHIFT((1,), (4,), (rawsim.asarray(ints(5, 6, 7, 8)), rawsim.zeros(3, np.int32), 3))
    remember_failure(launches, WrongValue("out", 2, 7), "copies <b>")
    page = show(wf.debug())
    expect(page.root).to_contain_text("copies <b>. out[2] is 8, and should be 7.")
    page.press("Home", "ArrowUp", "w")
    expect(page.inspector).to_contain_text("writes out[2] = 8 from src[3] = 8")


def test_printf_shows_at_its_step_and_stays_text(show):
    page = show(wf.debug(kernel("", 'printf("<img src=x> %d\\n", x);  // </script><b>'), (1,), (2,), ()))
    page.click("printf (0)")
    expect(page.root.locator(".wfd-threads")).to_contain_text("printed nothing yet")
    page.click("line ▶")
    expect(page.root.locator(".wfd-threads span")).to_have_text(["<img src=x> 0", "<img src=x> 1"])
    expect(page.line).to_contain_text("</script><b>")


def test_a_large_launch_shows_one_block_and_the_part_of_each_array_that_it_touches(show):
    args = np.arange(640 * 640, dtype=np.int32).reshape(640, 640), zeros(640, 640), 640, 640
    page = show(wf.debug(TRANSPOSE, (40, 40), (16, 16), args, in_block=(30, 20)))
    page.press("End")
    expect(page.root).to_contain_text("only block (x=30, y=20) was kept")
    expect(page.root.locator("td.mine-write")).to_have_text(page.root.locator("td.mine-read").inner_text())
    expect(page.root.locator(".wfd-array td", has_text="·")).to_have_count(0)
    page.click("The whole block")
    page.root.get_by_role("combobox").select_option(label="x")
    expect(page.root.locator(".wfd-block td").nth(3)).to_have_text("483")
    page.root.get_by_label("blockIdx.y").fill("3")
    page.press("Enter")
    expect(page.root).to_contain_text("Add in_block=(30, 3)")


def test_an_elements_value_now_is_told_apart_from_its_later_write(show):
    page = show(wf.debug(SHIFT, (1,), (2,), (ints(5, 6, 7), ints(6, 7), 2)))
    page.element("out[0]").click()
    expect(page.inspector).to_contain_text("before the launch. Later in this launch it is overwritten by thread 0")


def test_a_read_that_differs_from_the_array_says_who_wrote_since(show):
    page = show(wf.debug(RUNNING_TOTAL, (1,), (4,), (ints(1, 1, 1), 3)))
    page.click("Go to thread 2")
    expect(page.element("total[1]")).to_have_text("2")
    expect(page.inspector).to_contain_text("total[1] was 1 when this thread read it. Then thread 1 wrote the 2")


def test_a_local_array_is_listed_in_order_and_a_branch_says_where_it_leads(show):
    body = "int row[12] = {-1};\nif (x > 0) {\nrow[x] = 7;\n}\nout[x] = row[x];"
    page = show(wf.debug(kernel("int* out", body), (1,), (1,), (zeros(1),)))
    page.root.get_by_text("if (x > 0)").click()
    expect(page.inspector).to_contain_text("It goes on to line 7.")
    expect(page.root.locator(".wfd-threads th", has_text="row[")).to_have_text([f"row[{k}]" for k in range(12)])


def test_an_array_opens_where_the_thread_will_write(show):
    page = show(wf.debug(kernel("int* out", "out[900] = out[0];"), (1,), (1,), (zeros(2, 500),)))
    expect(page.element("out[900]")).to_be_visible()


def test_a_write_that_differs_from_the_array_says_who_wrote_since(show):
    page = show(wf.debug(kernel("int* best", "atomicMax(best, x + 5);"), (1,), (3,), (zeros(1),)))
    page.press("End", "ArrowUp")
    expect(page.element("best[0]")).to_have_text("7")
    expect(page.inspector).to_contain_text("best[0] was 5 once this thread had written it. Then thread 2 wrote the 7")


def test_a_pointer_names_its_row_and_is_shown_once_if_the_warp_agrees_on_it(show):
    body = "__shared__ int rows[2][4];\nint *now = rows[1], *mine = out + x;\n*mine = now[x] = 1;"
    page = show(wf.show_threads(kernel("int* out", body), (1,), (2,), (zeros(2),)))
    expect(page.root.locator(".wfd-array th", has_text="now")).to_have_text("now → 1")
    expect(page.row("now")).to_have_text(["&rows[1][0]"])
    expect(page.row("mine")).to_have_text(["&out[0]", "&out[1]"])
