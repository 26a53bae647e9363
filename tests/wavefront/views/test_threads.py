import re
from types import SimpleNamespace

import numpy as np
import pytest

import rawsim
from tests.wavefront.views.kernels import BROKEN, RUNNING_TOTAL, SHIFT, TRANSPOSE, ints, kernel, zeros
from wavefront import record, show_threads
from wavefront.figures.style import BLUE, INK, ORANGE, RED, SHADE
from wavefront.views import recording
from wavefront.views.drawing import Box, Cells
from wavefront.views.panels import ThreadMap

STAMP = kernel("int* out, int step", "if (x == step) out[x] = step + 1;")


def marked(view, colour):
    """Each (array or "threads", cell) that the picture fills or outlines in a colour."""
    frames = view.frames
    panels = {"threads": frames.map.panel} | dict(
        zip([a.name for a in frames.launch.arrays], frames.panels, strict=True)
    )
    marks = [s for s in frames.frame(view.thread).shapes if isinstance(s, Box) and s.radius == 2]
    centres = [(s.x + s.width / 2, s.y + s.height / 2) for s in marks if colour in (s.fill, s.stroke)]
    places = {(name, panel.cell_at(*centre)) for centre in centres for name, panel in panels.items()}
    return {place for place in places if place[1] is not None}


def told(view):
    return " ".join(re.sub("<[^>]+>", " ", view.story.value).split())


def click(view, panel, cell, kind="pointerdown"):
    x, y = panel.centre(cell)
    view.pointer.value = f"{x},{y},{kind},{len(view.pointer.value)}{view.thread}"


def transposing():
    return show_threads(TRANSPOSE, (2, 2), (2, 2), (ints([1, 2, 3], [4, 5, 6], [7, 8, 9]), zeros(3, 3), 3, 3))


def test_each_thread_shows_the_cells_that_it_read_and_wrote():
    view = transposing()
    for y, x in np.ndindex(4, 4):
        view.axes[0].value, view.axes[1].value = x, y
        assert marked(view, INK) == {("threads", 4 * y + x)}
        assert f"threadIdx = ({x % 2}, {y % 2}), blockIdx = ({x // 2}, {y // 2})" in told(view)
        if x < 3 and y < 3:
            assert (marked(view, BLUE), marked(view, ORANGE)) == ({("src", 3 * y + x)}, {("out", 3 * x + y)})
            assert f"read src[{3 * y + x}] wrote out[{3 * x + y}]" in told(view)
        else:
            assert marked(view, BLUE) == marked(view, ORANGE) == set()
            assert "idle" in told(view)


def test_idle_threads_are_dimmed():
    view = transposing()
    threads = next(shape for shape in view.frames.frame(0).shapes if isinstance(shape, Cells))
    y, x = np.indices((4, 4))
    assert ((threads.rgb == list(bytes.fromhex(SHADE[1:]))).all(axis=2) == ((x == 3) | (y == 3))).all()


def test_a_race_shows_both_threads_on_the_contested_cell():
    view = show_threads(RUNNING_TOTAL, (1,), (4,), (ints(1, 1, 1), 3))
    assert marked(view, RED) == {("total", 1), ("threads", 1), ("threads", 2)}
    assert ">reads<" in view.picture.value and ">writes<" in view.picture.value
    assert view.thread in (1, 2)


def test_a_barrier_that_orders_the_threads_is_no_race_and_shared_memory_is_drawn():
    through = kernel("int* out", "__shared__ int s[2]; s[x % 2] = x; __syncthreads(); out[x] = s[1 - x % 2];")
    view = show_threads(through, (2,), (2,), (zeros(4),))
    view.axes[0].value = 3
    assert marked(view, RED) == set()
    assert (marked(view, BLUE), marked(view, ORANGE)) == ({("s", 0)}, {("s", 1), ("out", 3)})
    click(view, view.frames.panels[1], 0)
    assert view.thread == 2


def test_the_view_opens_on_a_thread_that_strays():
    view = show_threads(SHIFT, (1,), (8,), (zeros(5), zeros(5), 5))
    assert view.thread == 4
    assert "read src[5], outside" in told(view) and "[5] is outside" in view.picture.value


def test_a_click_picks_a_thread_or_each_user_of_a_cell_in_turn():
    view = show_threads(RUNNING_TOTAL, (1,), (8,), (zeros(6), 6))
    click(view, view.frames.map.panel, 7)
    assert view.axes[0].value == 7
    click(view, view.frames.panels[0], 3, "pointermove")
    assert view.thread == 7
    visited = []
    for _ in range(3):
        click(view, view.frames.panels[0], 3)
        visited.append(view.thread)
    assert visited == [3, 4, 3]


def test_a_cell_is_picked_by_its_name_and_index_as_by_a_click():
    view = show_threads(RUNNING_TOTAL, (1,), (8,), (zeros(6), 6))
    view.cell.index.value = 3
    assert (view.thread, view.cell.index.max) == (3, 5)
    assert "total[3]: written by thread 3 of block 0; read by thread 4 of block 0." in told(view)
    view.cell.button.click()
    assert view.thread == 4
    click(view, view.frames.panels[0], 1)
    assert (view.cell.index.value, view.thread) == (1, 1)


def test_the_cell_picker_keeps_inside_the_array_and_says_when_nobody_came():
    view = show_threads(SHIFT, (1,), (4,), (zeros(9), zeros(3), 3))
    view.cell.index.value = 8
    assert "src[8]: no thread touched it." in told(view)
    view.cell.array.label = "out"
    assert "out[2]: written by thread 2 of block 0." in told(view)


@pytest.mark.parametrize(
    "grid, block", [((1, 1, 1), (1, 1, 1)), ((7, 1, 1), (37, 1, 1)), ((3, 2, 1), (4, 5, 1)), ((2, 1, 3), (2, 3, 2))]
)
def test_every_thread_has_a_place_of_its_own(grid, block):
    threads = ThreadMap(grid, block, Box(0, 0, 200, 200))
    everyone = list(range(np.prod(grid) * np.prod(block)))
    cells = [threads.thread_in(cell) for cell in range(threads.panel.rows * threads.panel.columns)]
    assert [cells[threads.cell(thread)] for thread in everyone] == everyone
    assert len(cells) - cells.count(None) == len(everyone)
    assert [threads.thread(threads.position(thread)) for thread in everyone] == everyone


def stamped(steps, size=None):
    recorded, out = record(STAMP), rawsim.zeros(size or steps, np.int32)
    for step in range(steps):
        recorded((step // 4 + 1,), (4,), (out, step))
    return recorded, out


def test_a_record_runs_the_launches_and_replays_each_from_the_memory_that_it_saw():
    recorded, out = stamped(6)
    assert (len(recorded), out.tolist()) == (6, [1, 2, 3, 4, 5, 6])
    view = show_threads(recorded)
    for step in range(6):
        view.launch.value = step + 1
        assert view.frames.activity.values["out"].tolist() == [*range(1, step + 2), *[0] * (5 - step)]
        assert marked(view, ORANGE) == {("out", step)}
    assert out.tolist() == [1, 2, 3, 4, 5, 6]


def test_a_picked_thread_stays_picked_from_launch_to_launch():
    view = show_threads(stamped(6)[0])
    view.axes[0].value = 1
    view.launch.value = 6
    assert (view.thread, view.axes[0].max) == (1, 7)


def test_a_record_opens_on_the_launch_that_failed():
    recorded, _ = stamped(5)
    with pytest.raises(rawsim.KernelError):
        recorded((2,), (4,), (rawsim.zeros(5, np.int32), 5))
    view = show_threads(recorded)
    assert (view.launch.value, view.thread) == (6, 5)


def test_a_long_record_is_thinned_evenly_and_says_so(monkeypatch):
    monkeypatch.setattr(recording, "MOST_BYTES", 8 * 400)
    recorded, _ = stamped(30, size=100)
    view = show_threads(recorded)
    assert (len(recorded), len(recorded.snapshots)) == (30, 8)
    assert "one launch in every 4" in view.children[0].value
    view.launch.value = 29
    assert marked(view, ORANGE) == {("out", 28)}


class ForeignArray:
    """As much of a CuPy array as a replay may rely on."""

    def __init__(self, host):
        self.get, self.shape, self.dtype, self.flags = host.copy, host.shape, host.dtype, host.flags
        self.data, self.nbytes, self._host = SimpleNamespace(ptr=host.ctypes.data), host.nbytes, host
        self.size, self.strides = host.size, host.strides


class ForeignKernel:
    code, name, options = SHIFT.code, SHIFT.name, ()

    def __call__(self, grid, block, args):
        self.args = args


def test_launches_on_another_backend_run_there_and_replay_here():
    foreign, args = ForeignKernel(), (ForeignArray(ints(5, 6, 7)), ForeignArray(zeros(2)), 2)
    recorded = record(foreign)
    recorded((1,), (2,), args)
    assert foreign.args is args
    assert show_threads(recorded).frames.activity.values["out"].tolist() == [6, 7]


def test_a_big_launch_makes_a_small_picture():
    view = show_threads(TRANSPOSE, (20, 20), (16, 16), (zeros(300, 310), zeros(310, 300), 300, 310))
    view.axes[0].value, view.axes[1].value = 309, 7
    assert marked(view, ORANGE) == {("out", 309 * 300 + 7)}
    assert len(view.picture.value) < 30_000


def test_a_saved_output_is_a_small_still_with_alt_text():
    bundle = show_threads(RUNNING_TOTAL, (1,), (4,), (ints(1, 1, 1), 3))._repr_mimebundle_()
    assert re.search(r'<img alt="A launch of k with 4 threads[^"]+A race on total\[1\]', bundle["text/html"])
    assert len(str(bundle)) < 60_000


@pytest.mark.parametrize(
    "parameters, body, args",
    [("int* out", "", (zeros(3),)), ("", "", ()), ("int* out, int* spare", "", (zeros(0), None))],
)
def test_a_kernel_that_does_nothing_has_only_idle_threads(parameters, body, args):
    view = show_threads(kernel(parameters, body), (1,), (1,), args)
    assert "idle" in told(view) and "<img" in view._repr_mimebundle_()["text/html"]


@pytest.mark.parametrize(
    "arguments, notice",
    [
        ((record(SHIFT),), "No launch of k has been recorded"),
        ((BROKEN, (1,), (1,), (zeros(1),)), "(?s)does not compile.*No thread ran"),
        ((SHIFT, 1, 4, (zeros(4), zeros(4), 3)), "(?s)tuple.*No thread ran"),
        ((SHIFT, (10**6,), (256,), (zeros(4), zeros(4), 3)), "256,000,000 threads"),
    ],
)
def test_what_cannot_be_drawn_gets_a_notice(arguments, notice):
    assert re.search(notice, repr(show_threads(*arguments)))


def test_a_kernel_with_no_launch_is_explained():
    with pytest.raises(ValueError, match=r"record\(kernel\)"):
        show_threads(SHIFT)
