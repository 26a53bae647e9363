"""What a GPU would refuse or garble, though the simulator can run it."""

import pytest

import rawsim as cp
from rawsim.frontend import counts_registers

HUNGRY = """float r[96];
    #pragma unroll
    for (int i = 0; i < 96; i++) r[i] = x[i];
    for (int k = 0; k < x[99]; k++) {
        #pragma unroll
        for (int i = 0; i < 96; i++) r[i] = r[i] * r[(i + 1) % 96] + 1;
    }
    #pragma unroll
    for (int i = 0; i < 96; i++) x[100 + t * 96 + i] = r[i];"""


def kernel(body, bounds=""):
    return cp.RawKernel(f'extern "C" __global__ void {bounds} k(int* x) {{ int t = threadIdx.x;\n{body}\n}}', "k")


def run(kernel, block=(1,), **more):
    x = cp.zeros(100 + 96 * 1024, cp.int32)
    kernel((1,), block, (x,), **more)
    return x


@pytest.mark.skipif(not counts_registers(), reason="only NVRTC knows the registers")
def test_a_block_with_too_many_registers_is_refused():
    hungry = kernel(HUNGRY)
    run(hungry, (512,))
    for block in ((1024,), (32, 32), (1024,)):
        with pytest.raises(cp.KernelError, match=r"needs 1,024 threads with \d+ registers each") as raised:
            run(hungry, block)
        assert raised.value.kind == "launch"
    run(kernel(HUNGRY, "__launch_bounds__(1024)"), (1024,))


def test_an_instruction_that_a_t4_lacks_runs_with_one_note(capsys):
    reduce = kernel("x[t] = __reduce_max_sync(~0u, t);")
    assert run(reduce, (32,))[0] == run(reduce, (64,))[0] == 31
    (note,) = capsys.readouterr().out.splitlines()
    assert "line 2, k uses __reduce_max_sync" in note and "the T4 and RTX 2080 Ti would refuse it" in note


@pytest.mark.parametrize(
    ("size", "refusing"),
    [
        (65_536, ""),
        (65_537, "the T4 and RTX 2080 Ti would"),
        (200_000, "the T4, RTX 2080 Ti, RTX 3090, A4000, A6000 and A100 would"),
    ],
)
def test_more_shared_memory_than_a_t4_has_runs_with_a_note(size, refusing, capsys):
    large = kernel("extern __shared__ int s[]; s[16000] = 7; *x = s[16000];")
    large.max_dynamic_shared_size_bytes = size
    assert run(large, shared_mem=size)[0] == 7
    printed = capsys.readouterr().out
    assert f"but {refusing} refuse it" in printed if refusing else not printed


def test_each_mistake_in_a_format_is_named(capsys):
    mistakes = {
        '"%d", 1.5f': "asks for an int and is given a float or a double, so it can print garbage. Use %f",
        '"%f", t': "asks for a float or a double and is given an int",
        '"%d", sizeof(t)': "is given a 64-bit integer",
        '"%d", x': "is given a pointer",
        '"%s", t': "asks for a string",
        '"%d %d", t': "more % conversions than values",
        '"%d", t, t': "more values than % conversions",
        '"%y", t': "starts no conversion",
    }
    run(kernel("\n".join(f"printf({call});" for call in mistakes)))
    notes = capsys.readouterr().out.split("Note: ")[1:]
    for line, (note, words) in enumerate(zip(notes, mistakes.values(), strict=True), 2):
        assert note.startswith(f"on line {line}, printf's format") and words in note


def test_a_harmless_format_or_another_kernels_gets_no_note(capsys):
    body = 'printf("%d %u %x %c %lld %lu %lf %s", threadIdx.x, t, t, 65, 1L, 2ULL, 0.5f, "ok");'
    run(kernel(body + '\n}\n__global__ void other() { printf("%d", 0.5);'))
    assert capsys.readouterr().out == "0 0 0 A 1 2 0.500000 ok"
