"""Right programs run, and each of the host's mistakes is named at its line."""

import _thread
import re
import subprocess
import sys
import threading

import psutil
import pytest

import rawsim as cp
import wavefront as wf
from rawsim.programs import process
from rawsim.programs.build import Program, build
from rawsim.programs.runtime import run_program
from rawsim.settings import optimised
from tests.support.programs import SOURCES, run_text

pytestmark = pytest.mark.slow

# By the name of each mistake in mistakes.cu: what its report must say.
MISTAKES = {
    "device_read": "Device pointer on the host: the host read the device memory from line 28",
    "device_write": "Device pointer on the host: the host wrote to",
    "device_memcpy": "Device pointer on the host: the host read",
    "device_to_free": "Wrong free.*freed with cudaFree",
    "variable_read": "the host read counter.*cudaMemcpyFromSymbol",
    "host_pointer": "Host pointer in a kernel: fill used x",
    "struct_of_host_pointer": "wild pointer.*inside a struct",
    "direction": "Wrong direction.*its target is host memory.*cudaErrorInvalidValue, and the program never looked",
    "checked_direction": r"Wrong direction.*cudaErrorInvalidValue\.$",
    "past_the_device": "Past the end: cudaMemcpy was asked to write 128 bytes, from byte 4",
    "past_the_host": "Past the end.*write 128 bytes, and the host memory at that pointer has 32",
    "past_a_memset": "Past the end: cudaMemset was asked to set 129 bytes",
    "symbol_address": "Bad symbol.*cudaErrorInvalidSymbol",
    "short_copy": r"twice read x\[8\].*filled only 32 of the 128 bytes",
    "unwritten_managed": r"twice read x\[0\], which nothing had written",
    "big_block": "1,025 threads.*cudaErrorInvalidConfiguration, and the program never looked",
    "empty_grid": "its grid is 0 long in x.*cudaErrorInvalidConfiguration",
    "no_device": "cudaErrorInvalidDevice, and the program never looked",
    "in_a_header": r"fill wrote x\[32\].*\(in \S*mistakes.cuh\).*launched on line 53 of \S*mistakes.cu",
    "before_the_start": r"before wrote x\[-3\], and x has 30 elements",
    "past_a_row": r"tile\[0\]\[5\], and its second index",
    "endless_kernel": "Endless loop.*--step-budget",
    "two_streams": "Race between streams.*cudaStreamSynchronize",
    "free_of_malloc": "Wrong free: cudaFree was given a pointer that CUDA did not allocate",
    "free_of_pinned": "freed with cudaFreeHost",
    "destroyed_stream": "cudaErrorInvalidResourceHandle",
    "early_managed": "No synchronise: the host read the managed memory.*while fill may still be writing it",
    "early_pinned": "No synchronise: the host read the pinned memory.*cudaMemcpyAsync",
    "null_pointer": "crashed on line 73.*segmentation fault",
    "failed_assert": "crashed on line 74.*failed assert",
    "recursion": "crashed on line 20.*endless recursion",
    "freed_in_kernel": "Use after free: fill used x.*line 79",
    "freed_in_copy": "Use after free: cudaMemcpy.*line 79",
    "freed_managed": "Use after free: the host read the managed memory.*line 80",
    "freed_twice": "Double free",
}
STATUSES = {"checked_direction": 41, "null_pointer": 139, "recursion": 139, "failed_assert": 134}
WITHOUT_A_COMMENT = {"unwritten_managed": "short_copy", "recursion": "int forever"}


@pytest.fixture(scope="module")
def mistakes():
    return build(Program([SOURCES / "mistakes.cu"]))


@pytest.fixture(autouse=True)
def leaves_no_program_running():
    yield
    assert [child for child in psutil.Process().children() if child.name().startswith("program")] == []


def test_the_tour_of_the_runtime_passes_its_own_checks_in_every_run(capsys):
    tour = build(Program([SOURCES / "tour.cu"]))
    for _ in range(2):  # its __device__ variables must start afresh
        outcome = run_program(tour, [], terminal=False)
        assert (outcome.status, outcome.errors, outcome.notes) == (0, [], [])
        assert capsys.readouterr().out == "from the host\nfrom the device\nall is well\n"


def test_the_program_of_mistakes_is_right_when_it_makes_none(mistakes):
    outcome = run_program(mistakes, ["none"], terminal=False)
    assert (outcome.status, outcome.errors) == (0, [])


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_named_at_its_line(mistakes, name, capsys):
    outcome = run_program(mistakes, [name], terminal=False)
    (error,) = outcome.errors
    assert re.search(MISTAKES[name], str(error), re.S), str(error)
    line = mistakes.source.text.split("\n")[error.line - 1]
    assert WITHOUT_A_COMMENT.get(name, name) in line.rpartition("//")[2]
    assert line in str(error)
    assert not re.search(r"cp\.|CuPy|Python", str(error))
    assert outcome.status == STATUSES.get(name, 1)
    assert capsys.readouterr().out.startswith("started\n")


def test_printf_with_no_wait_is_shown_with_a_note(mistakes, capsys):
    outcome = run_program(mistakes, ["lost_printf"], terminal=False)
    assert capsys.readouterr().out == "started\nhello\n"
    assert outcome.status == 0 and "without waiting for hello" in outcome.notes[0]


def test_endless_output_is_cut_short(mistakes, capsys):
    assert run_program(mistakes, ["endless_output"], terminal=False).status == 0
    printed = capsys.readouterr().out
    assert len(printed) < process.MOST_SHOWN + 100 and printed.endswith("The rest is not shown.]\n")


@pytest.mark.parametrize(
    ("name", "said"), [("endless_host", "the program was still running"), ("endless_kernel", "spin was still going")]
)
def test_stop_ends_an_endless_loop_and_names_it(mistakes, name, said, request):
    with cp.step_budget(1), optimised():  # so that both tiers are compiled, and Stop finds the kernel running
        run_program(mistakes, ["endless_kernel"], terminal=False)
    # Python drops an interrupt that comes during a __del__, so press again if need be.
    presses = [threading.Timer(seconds, _thread.interrupt_main) for seconds in (2, 30)]
    for each in presses:
        each.start()
        request.addfinalizer(each.cancel)
    with pytest.raises(KeyboardInterrupt) as stopped, cp.step_budget(10**18):
        run_program(mistakes, [name], terminal=False)
    shown = "\n".join(stopped.value._render_traceback_())
    assert said in shown and f"// {name}" in shown
    assert run_program(mistakes, ["none"], terminal=False).status == 0


def test_the_program_ends_when_python_is_killed(mistakes):
    script = (
        "import sys; from pathlib import Path; from rawsim.programs import build, runtime\n"
        "runtime.run_program(build.build(build.Program([Path(sys.argv[1])])), ['endless_host'], terminal=False)"
    )
    with subprocess.Popen([sys.executable, "-uc", script, SOURCES / "mistakes.cu"], stdout=subprocess.PIPE) as python:
        assert python.stdout.readline() == b"started\n"
        (program,) = psutil.Process(python.pid).children()
        python.kill()
    _, alive = psutil.wait_procs([program], timeout=3)
    assert not alive or program.status() == psutil.STATUS_ZOMBIE  # in a container, nothing may reap it


def test_event_times_are_the_profiles_estimates_and_the_run_says_so(capsys):
    text = r"""
    __global__ void fill(float* x) { x[blockIdx.x * 256 + threadIdx.x] = 1; }
    int main() {
        float *x, ms;
        cudaEvent_t start, end;
        cudaMalloc(&x, 1 << 22), cudaEventCreate(&start), cudaEventCreate(&end);
        cudaEventRecord(start);
        for (int k = 0; k < 3; k++) fill<<<4096, 256>>>(x);
        cudaEventRecord(end), cudaEventSynchronize(end), cudaEventElapsedTime(&ms, start, end);
        printf("%g", ms + 0 * clock());
    }"""
    with cp.profile() as report:
        outcome = run_text(text)
    assert float(capsys.readouterr().out) == pytest.approx(1000 * report.seconds, rel=0.05)
    assert report.kernels["fill"].launches == 3
    assert "estimates for a T4, not measurements" in outcome.notes[0] and "host's clock" in outcome.notes[1]


def test_a_capture_that_never_ends_leaves_the_notebook_as_it_was():
    outcome = run_text("""int main() {
        cudaStream_t stream;
        cudaStreamCreate(&stream), cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
        return cudaDeviceSynchronize() == cudaErrorStreamCaptureUnsupported ? 7 : 0;
    }""")
    assert outcome.status == 7
    cp.cuda.Device().synchronize()
    assert cp.arange(3).get().tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "thread", "deed"),
    [("in_a_header", 32, "x[32] = 32 (outside"), ("before_the_start", 0, "(x - 2)[-1] = 0 (outside")],
)
def test_the_debugger_opens_a_launch_after_its_program_has_ended(mistakes, name, thread, deed):
    (error,) = run_program(mistakes, [name], terminal=False).errors
    view = wf.debug()
    assert error.can_be_debugged and view.thread == thread and deed in repr(view)


@pytest.mark.parametrize("name", ["host_pointer", "freed_in_kernel"])
def test_the_debugger_does_not_call_a_host_pointer_or_a_freed_one_null(mistakes, name):
    run_program(mistakes, [name], terminal=False)
    text = repr(wf.debug())
    assert "through x, which is a host pointer or a freed one" in text and "wrote x[0] = 0 (outside" in text
