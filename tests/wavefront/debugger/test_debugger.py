"""What `wf.debug` opens, and what it shows where there is no browser. tests/browser has the rest."""

import json
import re

import numpy as np
import pytest

import rawsim
import wavefront as wf
from rawsim.recording import WrongValue, capture, remember_failure
from rawsim.runtime import launch_start
from tests.support import stand_in_cupy
from tests.support.small_kernels import BROKEN, RUNNING_TOTAL, SHIFT, TRANSPOSE, ints, kernel, zeros
from wavefront import given
from wavefront.device import backend

STAMP = kernel("int* out, int step", "if (x == step) out[x] = step + 1;")


def stamped(steps, size=None):
    recorded, out = wf.record(STAMP), rawsim.zeros(size or steps, np.int32)
    for step in range(steps):
        recorded((step // 4 + 1,), (4,), (out, step))
    return recorded, out


@pytest.mark.parametrize("opener", [wf.debug, wf.show_threads])
def test_each_threads_story_has_what_it_read_and_wrote(opener):
    view = opener(TRANSPOSE, (2, 2), (2, 2), (ints([1, 2, 3], [4, 5, 6], [7, 8, 9]), zeros(3, 3), 3, 3))
    for y, x in np.ndindex(4, 4):
        story = view.story(view.recording.launches[0].thread_number((x % 2, y % 2, 0), (x // 2, y // 2, 0)))
        value = 3 * y + x + 1
        deeds = f"read src[{3 * y + x}] = {value}; wrote out[{3 * x + y}] = {value}"
        assert deeds in story if x < 3 and y < 3 else "read src" not in story


def test_it_opens_on_the_thread_that_strays():
    view = wf.debug(SHIFT, (1,), (8,), (zeros(5), zeros(5), 5))
    assert view.thread == 4
    assert repr(view).startswith("Out of bounds") and "read src[5] (outside the array)" in repr(view)


def test_a_record_runs_the_launches_and_replays_each_from_the_memory_that_it_saw():
    recorded, out = stamped(6)
    assert (len(recorded), out.tolist()) == (6, [1, 2, 3, 4, 5, 6])
    view = wf.debug(recorded)
    for step, launch in enumerate(view.recording.launches):
        assert launch.arrays[0].values.tolist() == [*range(1, step + 1), *[0] * (6 - step)]
        assert f"wrote out[{step}] = {step + 1}" in view.story(step, launch=step + 1)
    assert out.tolist() == [1, 2, 3, 4, 5, 6]


def test_a_record_opens_on_the_launch_that_failed_and_so_does_a_bare_call(monkeypatch):
    monkeypatch.setattr(rawsim.KernelError, "debugger_hint", "")
    backend._simulator("")
    recorded, _ = stamped(5)
    with pytest.raises(rawsim.KernelError) as raised:
        recorded((2,), (4,), (rawsim.zeros(5, np.int32), 5))
    assert "wf.debug()" in raised.value._render_traceback_()[-1]
    assert "k in launch 6, thread 1 of block 1" in repr(wf.debug(recorded))
    assert "k, thread 1 of block 1" in repr(wf.debug())


def test_a_bare_call_opens_at_the_wrong_value_that_a_check_left():
    with capture() as launches:
        stamped(6)
    remember_failure(launches, WrongValue("out", 2, expected=7), "stamp: counts from 5")
    assert repr(wf.debug()).startswith("stamp: counts from 5. out[2] is 3, and should be 7.\n\nk in launch 3, thread 2")
    remember_failure(launches, WrongValue("out", 9, expected=7))
    assert repr(wf.debug()).startswith("No thread wrote out[9], which should be 7.")


def test_a_long_record_is_thinned_evenly_and_says_so(monkeypatch):
    monkeypatch.setattr(launch_start, "MOST_BYTES", 8 * 400)
    view = wf.debug(stamped(30, size=100)[0])
    assert [launch.number for launch in view.recording.launches] == list(range(0, 30, 4))
    assert "one launch in every 4" in repr(view)


def test_beside_a_gpu_launches_run_there_and_values_are_followed_across_them_here(monkeypatch):
    cupy = stand_in_cupy.install(monkeypatch)
    real = cupy.RawKernel(SHIFT.code, "k")
    a, b, recorded = cupy.asarray(ints(5, 6, 7)), cupy.asarray(zeros(3)), wf.record(real)
    recorded((1,), (2,), (a, b, 2))
    recorded((1,), (1,), (b, a, 1))
    assert len(real.launches) == 2 and a.tolist() == [7, 6, 7]
    (read,) = wf.debug(recorded).recording.events[-1].sources
    assert [(write.launch, write.name, write.value) for write in read.sources] == [(0, "out[1]", 7)]


def test_a_launch_that_is_too_large_keeps_the_block_that_is_asked_for_and_sends_little():
    args = np.arange(300 * 310, dtype=np.int32).reshape(300, 310), zeros(310, 300), 300, 310
    view = wf.debug(TRANSPOSE, (20, 20), (16, 16), args, in_block=(19, 2))
    assert "only block (x=19, y=2) was kept" in repr(view) and "of block (x=19, y=2):" in view.story()
    assert len(view.recording.events) < 2000


def test_a_saved_output_is_one_threads_story_and_the_kernels_text_stays_text():
    racing = kernel("int* total", "total[0] += x;  // <script>")
    bundle, _ = wf.debug(racing, (1,), (4,), (ints(1),))._repr_mimebundle_()
    assert "application/vnd.jupyter.widget-view+json" in bundle
    assert "Race" in bundle["text/html"] and "&lt;script&gt;" in bundle["text/html"]
    assert len(str(bundle)) < 3000


def test_given_code_is_in_neither_the_page_nor_the_story():
    given_kernel = rawsim.RawKernel(given.CELL_SCORE + given.DIAGONAL, "diagonal", options=wf.Scoring().defines)
    view = wf.debug(given_kernel, (1,), (2,), (zeros(3, 3), zeros(2), ints(0, 1), ints(1, 0), 2, 3, 1, 2))
    assert "wrote values[1] = 3" in view.story()
    assert not re.search(r"i_start \+|\bdiag\b|GAP", json.dumps(view.data()) + view.story())


def test_an_endless_loop_keeps_its_first_rounds():
    with rawsim.step_budget(100_000):
        view = wf.debug(kernel("int* out", "for (int i = 0; i < 5; i *= 2) out[x] = i;"), (1,), (2,), (zeros(2),))
    assert repr(view).startswith("Endless loop") and "The recording stops after" in repr(view)


@pytest.mark.parametrize(
    "parameters, body, args",
    [("int* out", "", (zeros(3),)), ("", "", ()), ("int* out, int* spare", "", (zeros(0), None))],
)
def test_a_kernel_that_touches_no_memory_opens(parameters, body, args):
    view = wf.debug(kernel(parameters, body), (1,), (1,), args)
    assert "x = 0" in view.story() and view.data()["steps"]


@pytest.mark.parametrize(
    "arguments, notice",
    [
        ((), "There is nothing to open"),
        ((wf.record(SHIFT),), "No launch of k has been recorded"),
        ((BROKEN, (1,), (1,), (zeros(1),)), "(?s)does not compile.*No thread ran"),
        ((SHIFT, 1, 4, (zeros(4), zeros(4), 3)), "(?s)tuple.*No thread ran"),
        ((SHIFT, (1,), (4,), (zeros(4), 3)), "(?s)arguments.*No thread ran"),
    ],
)
def test_what_cannot_be_opened_gets_a_notice(arguments, notice, monkeypatch):
    monkeypatch.setattr(launch_start, "_last", [])
    assert re.search(notice, repr(wf.debug(*arguments)))


LAUNCH = RUNNING_TOTAL, (2,), (4,), (ints(1), 1)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: wf.debug(SHIFT), r"record\(kernel\)"),
        (lambda: wf.debug(SHIFT, (1,), (1,)), r"record\(kernel\)"),
        (lambda: wf.debug(*LAUNCH, launch=0), "from 1 to 1"),
        (lambda: wf.debug(*LAUNCH, in_block=2), "up to 1, not 2"),
        (lambda: wf.debug(*LAUNCH).story(8), "0 to 7, not 8"),
    ],
)
def test_a_wrong_call_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()
