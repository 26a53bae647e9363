"""A finding speaks in the kernel's own names, shows the line, and gives one concrete case."""

import numpy as np
import pytest

import rawsim as cp


def kernel(parameters, body):
    return cp.RawKernel(f'extern "C" __global__ void k({parameters}) {{\n{body}\n}}', "k")


def error(parameters, body, *arguments, grid=(1,), block=(1,)):
    with pytest.raises(cp.KernelError) as raised:
        kernel(parameters, body)(grid, block, arguments)
    return raised.value


def ints(*shape):
    return cp.zeros(shape, cp.int32)


def test_out_of_bounds_in_full():
    found = error("int* H, int* out, int d", "out[threadIdx.x] = H[d - 11];", ints(9, 10), ints(4), 10, block=(4,))
    assert str(found).splitlines() == [
        "Out of bounds: k read H[-1] (row -1, column 9), and H has 90 elements (9 × 10).",
        "",
        "   2 | out[threadIdx.x] = H[d - 11];",
        "",
        "First seen in thread 0 of block 0, launched with d=10. 3 more threads do the same.",
        "A GPU would have read whatever lies before H, and said nothing.",
    ]
    assert (found.kind, found.line, found.array, found.element) == ("bounds", 2, "H", -1)


def test_a_huge_unsigned_index_is_called_what_it_is():
    assert "That index is -1 as an unsigned number" in str(error("int* x", "x[threadIdx.x - 1] = 0;", ints(4)))


def test_a_race_between_blocks_says_that_a_barrier_will_not_help():
    text = str(error("int* x", "x[blockIdx.x] = 1;\nx[2 + blockIdx.x] = x[0];", ints(4), grid=(2,)))
    assert "Thread 0 of block 0 wrote it on line 2, and thread 0 of block 1 read it on line 3." in text
    assert "__syncthreads() does not reach" in text


def test_one_value_from_many_threads_is_a_note_and_is_given_once(capsys):
    flag = kernel("int* x", "x[0] = 1;")
    for _ in range(2):
        flag((1,), (4,), (ints(1),))
    assert capsys.readouterr().out.count("wrote the same value to x[0]") == 1


def test_a_missing_barrier_is_blamed_and_not_the_unwritten_memory_that_follows():
    body = "__shared__ int s[64];\ns[threadIdx.x] = 1;\nx[threadIdx.x] = s[(threadIdx.x + 1) % 64];"
    with cp.findings() as found:
        kernel("int* x", body)((1,), (64,), (ints(64),))
    assert [each.kind for each in found] == ["race", "uninitialized"]


@pytest.mark.parametrize(
    ("parameter", "value", "fix"),
    [
        ("int* x", lambda: cp.zeros(4, cp.int64), "dtype=cp.int32"),
        ("int* x", lambda: ints(4)[::2], "cp.ascontiguousarray"),
        ("int* x", lambda: ints(2, 3).T, "cp.ascontiguousarray"),
        ("int* x", lambda: np.zeros(1, np.int32), "cp.asarray"),
        ("int* x", lambda: [1, 2], "cp.asarray"),
        ("int* x", lambda: 3, "same order"),
        ("float x", lambda: 0.5, "cp.float32(x)"),
        ("double x", lambda: 1, "cp.float64(x)"),
        ("int x", lambda: 2.0, "int(x)"),
        ("int x", lambda: ints(4).max(), "int(x)"),
        ("int x", lambda: 1 << 31, "does not fit"),
        ("long long x", lambda: np.int32(1), "int(x)"),
    ],
)
def test_a_wrong_argument_is_named_with_its_fix(parameter, value, fix):
    found = error(parameter, "", value())
    assert found.kind == "argument" and f"`{parameter}`" in str(found) and fix in str(found)


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("int x = INT_MAX;", "#define it"),
        ("uint8_t x;", "no stdint.h"),
        ("int x = GAP;", "-DNAME=3"),
        ("int x = 1 return;", "semicolon"),
        ("for k in range(3): {}", "k++"),
        ("int x = 1 if true else 2;", "p ? x : y"),
        ("if true {}", "goes in ( )"),
        ("return 1;", "returns nothing"),
        ("int S[2][2]; S[0] = 1;", "one more index"),
        ("int x[1]; atomicMax(x[0], 1);", "&x[k]"),
        ("int x = max(1, 2, 3);", "two values"),
        ("int x = __shfl_down(1, 1);", "_sync"),
    ],
)
def test_a_compile_error_has_its_line_and_a_hint(body, advice):
    found = error("", body)
    assert (found.kind, found.line) == ("compile", 2) and advice in str(found)


@pytest.mark.parametrize(
    ("code", "advice"), [("__global__ void k() {}", 'extern "C"'), ('extern "C" __global__ void kk() {}', "kk")]
)
def test_a_kernel_that_is_not_found_says_why(code, advice):
    with pytest.raises(cp.KernelError, match=advice):
        cp.RawKernel(code, "k").compile()


@pytest.mark.parametrize("name", ["cp.fft", "cp.cuda.cublas", "cp.zeros(1).toDlpack", "kernel('', '').kernel"])
def test_what_the_simulator_lacks_says_so(name):
    with pytest.raises(AttributeError, match="is not in the simulator"):
        eval(name)


def test_printf_reaches_the_notebook(capsys):
    kernel("", r'printf("%d %5.2f %s %c %llx|", threadIdx.x, 1.5, "ab", 65, 1ull << 40);')((1,), (2,), ())
    assert capsys.readouterr().out == "0  1.50 ab A 10000000000|1  1.50 ab A 10000000000|"


@pytest.mark.parametrize(
    ("declared", "access", "named"),
    [
        ("int S", "S", "S"),
        ("int S[1]", "S[0]", "S[0]"),
        ("int S[3][4]", "S[2][1]", "S[2][1]"),
        ("int S[N + 1][4]", "S[2][1]", "S[2][1]"),
        ("int S[N + 1][N + 2]", "S[x[0] + 2][1]", "S[2][1]"),
        ("float S[N][N + 1][N + 2]", "S[x[0] + 1][x[0] + 2][3]", "S[1][2][3]"),
    ],
)
def test_an_element_of_a_shared_table_is_named_by_its_indices(declared, access, named):
    found = error("int* x", f"const int N = 2;\n__shared__ {declared};\nx[1] = {access};", ints(2))
    assert f"read {named}, which nothing had written" in str(found)


STRIDE = "for (int k = t; k < 2; k += blockDim.x) x[k] = d;"  # its rounds differ by thread, and that is harmless


@pytest.mark.parametrize(
    ("loop", "cause"),
    [
        ("for (int d = 0; d < 4; d++) {\nif (d < t) continue;", "The `continue` on line 4 takes a thread past"),
        ("for (int d = 0; d < 4; d++) {\nif (d < t) {\ncontinue;\n}", "The `continue` on line 5 takes a thread past"),
        ("for (int d = 0; d < 4; d++) {\nif (d > t)\nbreak;", "The `break` on line 5 takes a thread past"),
        ("for (int d = 0; d < 4; d++) {\nif (d >= t && d < 9)", "The `if` on line 4 decides which threads"),
        ("for (int d = 0; d <= t; d++) {\nif (d == 7) continue;", "The loop on line 3 can end sooner"),
        (f"for (int d = 0; d < 4; d++) {{\n{STRIDE}\nif (d > t) break;", "The `break` on line 5 takes a thread past"),
    ],
)
def test_a_missed_barrier_names_the_statement_that_led_round_it(loop, cause):
    body = f"int t = threadIdx.x; if (t > 8) return;\n{loop}\n__syncthreads();\nx[t] = d;\n}}\nx[t] = 1;"
    text = str(error("int* x", body, ints(2), block=(2,)))
    assert [line for line in text.splitlines() if line.startswith("The ") and cause not in line] == []
    assert cause in text


@pytest.mark.parametrize("leaving", ["break", "return"])
def test_a_thread_that_leaves_after_the_barrier_misses_the_next(leaving):
    loop = f"for (int d = 0; d < 4; d++) {{\n{STRIDE}\n__syncthreads();\nif (t == 0) {{ x[t] = d; {leaving}; }}\n}}"
    text = str(error("int* x", f"int t = threadIdx.x;\n{loop}", ints(2), block=(2,)))
    causes = [line for line in text.splitlines() if line.startswith("The ")]
    assert causes == [f"The `{leaving}` on line 6 takes a thread past the barrier."]


def test_a_fault_comes_with_the_slip_behind_it():
    found = error("int* x", "int i = 0, j = 9;\nx[i, j] = 1;", ints(4))
    assert found.kind == "bounds" and "throws `i` away" in str(found)


def test_a_slip_is_quoted_with_its_strings_and_without_its_comment():
    found = error("int* x", 'if (x[0, 9]) printf("yes");  // why', ints(4))
    assert '`if (x[0, 9]) printf("yes");`' in str(found)


def test_a_missed_barrier_is_reported_whatever_the_lines_are_numbered():
    body = "#line 500\nif (threadIdx.x) __syncthreads();\nx[threadIdx.x] = 1;"
    assert error("int* x", body, ints(2), block=(2,)).kind == "barrier"


@pytest.mark.parametrize("text", ["add.s32 %0, %0;", "setp.foo.s32 %0, %0, %0;", "bra NOWHERE;", "mov.u32 %0, 1x;"])
def test_ptx_that_is_not_well_formed_is_a_compile_error(text):
    found = error("int* x", f'asm volatile("{text}" : "+r"(x[0]));', ints(1))
    assert found.kind == "compile" and "asm statement" in str(found)


def test_a_barrier_without_brackets_is_named():
    body = "__shared__ int s[2];\ns[threadIdx.x] = 1;\n__syncthreads;\nx[threadIdx.x] = s[1 - threadIdx.x];"
    assert "round brackets" in str(error("int* x", body, ints(2), block=(2,)))
