"""Nothing that a kernel does ends Python, and what is too large is refused before any work."""

import _thread
import os
import subprocess
import sys
import threading
from contextlib import nullcontext
from pathlib import Path

import pytest

import rawsim as cp
from rawsim.device import memory
from rawsim.frontend.compiler_process import worker
from rawsim.settings import optimised


def run(body, x=None, grid=(1,), block=(1,), before=""):
    x = cp.zeros(4, cp.int32) if x is None else x
    cp.RawKernel(f'{before}\nextern "C" __global__ void k(int* x) {{ {body} }}', "k")(grid, block, (x,))
    return x


@pytest.mark.parametrize(
    ("body", "before", "kind"),
    [
        ("*(int*)(long long)x[0] = 1;", "", "bounds"),
        ("*(int*)(0x7f0000001000ll + x[0]) = 1;", "", "bounds"),
        ("x[(1ll << 45) + x[0]] = 1;", "", "bounds"),
        ("memset(x, 0, 1 << 20);", "", "bounds"),
        ("int a[2]; for (int i = 0; i > -999; i--) a[i] = i; x[0] = a[0];", "", "bounds"),
        ("((void (*)())(long long)(x[0] + 4096))();", "", "bounds"),
        ("x[0] = down(0);", "__device__ int down(int n) { return n < 0 ? 0 : 1 + down(n + 1); }", "timeout"),
        ("system(x);", 'extern "C" __device__ int system(int*);', "compile"),
        ("int a[1 << 20]; a[x[0]] = 1; x[1] = a[x[0]];", "", "compile"),
        ("__shared__ int a[1 << 14]; a[x[0]] = 1; x[1] = a[0];", "", "compile"),
        ("assert(x[0] == 1);", "", "launch"),
        ("__trap();", "", "launch"),
        ('asm volatile("st.u32 [%0], {1, 2, 3, 4, 5, 6, 7, 8};" :: "l"(x));', "", "compile"),
        ('asm volatile("{ .reg .pred p; ld.pred p, [%0]; }" :: "l"(x));', "", "compile"),
        ('asm volatile("return;");', "", "compile"),
        ('asm volatile("{ .reg .b32 r<4000000000>; }");', "", "compile"),
        ('asm volatile("{ .reg .b16 h; add.f16 h, h; }");', "", "compile"),
        ("x[0] = '\0';", "", "compile"),
        ("// \ud800\n", "", "compile"),
    ],
)
def test_a_wild_kernel_raises_and_the_next_one_runs(body, before, kind):
    with pytest.raises(cp.KernelError) as raised:
        run(body, before=before)
    assert raised.value.kind == kind
    assert run("x[0] = 1;").tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize("parameter", ["int8_t* a", "flaot* a"])
def test_a_named_template_with_an_unknown_type_is_a_compile_error(parameter):
    """NVRTC crashes on these."""
    code = f"template <int N> __global__ void k({parameter}) {{ a[0] = N; }}"
    with pytest.raises(cp.KernelError, match=f"does not compile: .*{parameter.partition('*')[0]}"):
        cp.RawModule(code=code, name_expressions=["k<1>"]).compile()
    assert run("x[0] = 41;")[0] == 41


def test_calls_nested_too_deep_are_refused():
    chain = "".join(f"__device__ int f{n + 1}() {{ return f{n}(); }}" for n in range(600))
    with pytest.raises(cp.KernelError, match="nested hundreds deep"):
        run("x[0] = f600();", before="__device__ int f0() { return 1; }" + chain)


def test_a_compiler_that_dies_at_its_work_gives_a_compile_error(monkeypatch):
    work = worker.run
    monkeypatch.setattr(worker, "run", lambda *request: work("no such job"))
    with pytest.raises(cp.KernelError, match="the compiler stopped with no message"):
        run("x[0] = 42;")
    monkeypatch.undo()
    assert run("x[0] = 42;")[0] == 42


def test_a_compiler_that_was_ended_between_kernels_is_started_again():
    run("x[0] = 43;")
    worker._process.kill()
    worker._process.wait()
    assert run("x[0] = 44;")[0] == 44


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_python_has_a_compiler_of_its_own():
    run("x[0] = 45;")
    parents = worker._process
    if not (child := os.fork()):
        try:
            os._exit(int(run("x[0] = 46;")[0]) if worker._process is None else 1)
        finally:
            os._exit(2)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 46
    assert run("x[0] = 47;")[0] == 47 and worker._process is parents


@pytest.mark.parametrize("use", ["x[0] = p[1];", "*p = 3;"])
@pytest.mark.parametrize("speed", [nullcontext, optimised])
def test_a_pointer_to_a_local_array_dies_with_its_function(use, speed):
    before = "__device__ int* scratch() { int two[2] = {1, 2}; int* first = two; return first; }"
    with speed(), pytest.raises(cp.KernelError, match=r"two\[\d\] after the function that it belongs to had returned"):
        run(f"int* p = scratch(); {use}", before=before)


@pytest.mark.parametrize(
    "body",
    [
        "{ int w[2] = {1, 2}; p = w; } x[0] = p[1];",
        "if (threadIdx.x == 0) { int w = 1; p = &w; } *p = 2;",
        "for (int k = 0; k < 2; k++) { int w[2]; w[0] = k; p = &w[0]; } x[0] = *p;",
    ],
)
@pytest.mark.parametrize("speed", [nullcontext, optimised])
def test_a_pointer_to_a_local_variable_dies_with_its_block(body, speed):
    with speed(), pytest.raises(cp.KernelError, match=r"after the \{ \} in which w is declared had ended"):
        run(f"int* p = x; {body}")


def test_divisions_that_would_trap_a_cpu_go_on(capsys):
    x = run("x[2] = x[0] / x[1]; x[3] = x[0] % x[3];", cp.asarray([-(2**31), -1, 0, 0], cp.int32))
    assert x[2] == -(2**31)
    assert "divided an integer by zero" in capsys.readouterr().out


def test_printf_survives_a_bad_string_and_a_flood(capsys):
    run(r'printf("%s %n %d\n", (char*)12345); for (int i = 0; i < 300000; i++) printf("line %d\n", i);')
    printed = capsys.readouterr().out
    assert "line 0\n" in printed and len(printed) < 1 << 21


@pytest.mark.parametrize(
    ("body", "grid"),
    [("while (!x[0]) {}", 1), ("while (!x[0]) __syncthreads();", 1), ("", 1 << 22)],
    ids=["a loop", "barriers", "many threads"],
)
def test_interrupt_stops_a_launch(body, grid):
    x, over = cp.zeros(4, cp.int32), threading.Event()
    started, ended = "if (!blockIdx.x && !threadIdx.x) x[1] = 1;", "if (blockIdx.x == gridDim.x - 1) x[2] = 1;"

    def interrupt_once_it_runs():
        while not over.wait(0.001):
            if x[1]:
                return _thread.interrupt_main()

    watcher = threading.Thread(target=interrupt_once_it_runs)
    watcher.start()
    try:
        with optimised(), cp.step_budget(10**11), pytest.raises(KeyboardInterrupt):
            run(f"{started} {body} {ended}", x, (grid,), (1024,))
    finally:
        over.set()
        watcher.join()
    assert x.tolist() == [0, 1, 0, 0]
    assert run("x[0] = 1;").tolist() == [1, 0, 0, 0]


def test_an_array_or_a_launch_past_the_limits_is_refused():
    with pytest.raises(MemoryError, match="limit for one array is 4 GiB"):
        cp.zeros((100_000, 100_000), cp.int32)
    with pytest.raises(cp.KernelError, match="too large to simulate"):
        run("", grid=(1 << 30,))


def test_with_no_room_to_watch_for_races_it_says_so(monkeypatch, capsys):
    monkeypatch.setattr(memory, "MAX_SHADOW_BYTES", 8)
    assert run("x[threadIdx.x] = 2;", block=(4,)).tolist() == [2] * 4
    assert "checks were reduced. x is too large" in capsys.readouterr().out


def test_a_long_launch_that_is_run_again_optimised_counts_once():
    assert run("for (int i = 0; i < 1000000; i++) x[0] += 1;")[0] == 1_000_000


@pytest.mark.slow
def test_optimising_a_kernel_again_and_again_takes_no_more_memory():
    script = """if True:
        import psutil, rawsim
        from rawsim.checkers.hooks import Build
        from rawsim.codegen import jit, kernel
        source = 'extern "C" __global__ void k(int* x) { for (int i = 0; i < x[0]; i++) x[i + 1] += x[i]; }'
        code, _ = kernel.lower(rawsim.RawKernel(source, "k")._load().program, Build(True, vectors=True, inline=True))
        for count in (10, 30):
            before = psutil.Process().memory_info().rss
            for _ in range(count):
                jit.make_executable(code, optimised=True)
        print((psutil.Process().memory_info().rss - before) // count)"""
    folder = Path(cp.__file__).parents[1]
    assert (
        int(subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, check=True).stdout) < 30_000
    )


def test_launches_from_several_threads_take_turns():
    arrays = [cp.zeros(4, cp.int32) for _ in range(4)]
    threads = [threading.Thread(target=run, args=("for (int i = 0; i < 500000; i++) x[1] += 2;", x)) for x in arrays]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [x.tolist() for x in arrays] == [[0, 1_000_000, 0, 0]] * 4


def test_a_thread_that_goes_out_of_bounds_does_the_rest_of_its_work_once():
    """Optimised code starts such a thread again, if it has stored nothing yet."""
    body = "int t = threadIdx.x, a = x[t == 1 ? 9 : 3]; x[t] += 1 + a; x[t] += 10 + x[t == 2 ? 9 : 3];"
    with optimised(), cp.checks("bounds"), cp.findings() as found:
        assert run(body, block=(3,)).tolist() == [11, 11, 11, 0]
    assert [error.kind for error in found] == ["bounds"]


def test_after_a_stray_read_the_rest_of_the_block_and_the_next_blocks_run_once_with_the_same_report():
    body = "int t = blockIdx.x * blockDim.x + threadIdx.x, k = t % 5 == 2 ? -t : t; x[t] += 1 + x[k];"
    told = []
    for speed in (nullcontext, optimised):
        with speed(), cp.checks("bounds"), cp.findings() as found:
            assert run(body, cp.zeros(24, cp.int32), (3,), (8,)).tolist() == [1] * 24
        told.append([str(error) for error in found])
    assert told[0] == told[1] and "4 more threads" in told[1][0] and "t=2, k=-2" in told[1][0]
