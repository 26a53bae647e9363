"""A compile error points at the line to change, with a hint that the line bears out."""

import pytest

import rawsim as cp

HEAD = '\nextern "C" __global__\nvoid k(const int* H, int* out, int d) {\n    int i = threadIdx.x, j = threadIdx.y;\n'


def refusal(body):
    code = HEAD + "".join(f"    {line}\n" for line in body.split("\n")) + "}\n"
    with pytest.raises(cp.KernelError) as raised:
        cp.RawKernel(code, "k", options=("-DMATCH=3", "-DMISMATCH=-3")).compile()
    return raised.value


@pytest.mark.parametrize(
    ("body", "line", "hint"),
    [
        ("if (i) {\n    out[0] = 1;\nif (j) {\n    out[1] = 1;\n}", 1, "never closed"),
        ("if (i) {\n    if (j) {\n        out[0] = 1;\n} else {\n    out[0] = 2;\n}", 2, "never closed"),
        ("if (i) {\n    out[0] = 1;\n}\n}\nout[1] = 2;", 4, "one } too many"),
        ("if (i)\n    out[0] = 1;\n}", 3, "one } too many"),
        ("out[0] = 1", 1, "semicolon"),
        ("out[0] = 1  // one\n\n// and then\nout[1] = 2;", 1, "semicolon"),
        ("out[0] = MISSMATCH;", 1, "Did you mean `MISMATCH`?"),
        ("out[0] = match;", 1, "Did you mean `MATCH`?"),
        ("out[0] = h[0];", 1, "Did you mean `H`?"),
        ("out[0] = blockidx.x;", 1, "Did you mean `blockIdx`?"),
        ("if (i > 0 && i + j = d) out[0] = 1;", 1, "To compare, write =="),
        ("if (i > 0 && (i + j = d)) out[0] = 1;", 1, "To compare, write =="),
        ("if (i == 0):\n    out[0] = 1;", 1, "no colon"),
        ("if (i) out[0] = 1;\nelse:\n    out[0] = 2;", 2, "no colon"),
        ("# if this is the border\nout[0] = 1;", 1, "starts with //"),
        ("out[0] = 1;  # the border", 1, "starts with //"),
        ("int t = blockIdx * blockDim.x;", 1, "`blockIdx.x`"),
        ("out[0] = i − 1;", 1, "Type - in its place"),
        ("if (i ≤ d) out[0] = 1;", 1, "Type <= in its place"),
        ("print(i, j);", 1, 'printf("%d %d\\n", i, j);'),
        ("s = 3;", 1, "`int s = ...;`"),
        ("if (i) { int s = 1; }\nout[0] = s;", 2, "The `s` of line 5 lasts only"),
        ("out[0] = s;\nint s = 1;", 1, "not declared until line 6"),
        ("int s = /* the score */;", 1, "a gap to fill"),
        ("out[...] = 1;", 1, "a gap to fill"),
        ("out[0] = max(int i, int j);", 1, "leaves their types out"),
        ("int i = 3;", 1, "leave the type out"),
        ("out[0] = i // 2;\nout[1] = 1;", 1, "// starts a comment"),
        ("int x, y = 1, 2;", 1, "several values at once"),
        ("H[0] = 1;", 1, "`H` is declared const"),
        ("out[0] = H[i][j];", 1, "takes one index"),
        ("out[0] = H;", 1, "takes an index"),
        ("out[0] = max(1, max(2, 3);", 1, "pair up"),
        ("out[0:4] = 1;", 1, "no slices"),
        ("if (i) out[0] = 1; out[1] = 2;\nelse out[0] = 3;", 2, "no if just before it"),
        ("half h = 1;", 1, "#include <cuda_fp16.h>"),
        ("const half* p = 0;", 1, "#include <cuda_fp16.h>"),
        ("out[0] = __float2half(1.0f);", 1, "#include <cuda_fp16.h>"),
        ("if (i) continue;", 1, "no loop here"),
    ],
)
def test_the_line_is_quoted_with_its_hint(body, line, hint):
    error = refusal(body)
    assert error.line == line + 4 and f"|     {body.splitlines()[line - 1]}" in str(error) and hint in str(error)


@pytest.mark.parametrize(
    ("body", "beside_the_point"),
    [
        ("out[0] = MISSMATCH;", "-D"),
        ("if (i + j = d) out[0] = 1;", "const"),
        ("out[0] = nothing;  // i − 1, and {", "sign"),
        ("for (int k = max(1, d); k < nothing; k++) {}", "semicolons"),
        ("int x, y = max(1, nothing);", "several values"),
        ("out[0] = d[0];", "width"),
        ("if (i < half) out[0] = half * 2;", "cuda_fp16"),
    ],
)
def test_a_hint_that_the_line_does_not_bear_out_is_not_given(body, beside_the_point):
    assert beside_the_point not in str(refusal(body)).split("\n\n", 2)[2]


@pytest.mark.parametrize(
    ("head", "unknown"),
    [
        ("void k(uint8_t* a)", "uint8_t"),
        ("void k(flaot* a, int n)", "flaot"),
        ("void __launch_bounds__(32) k(flaot& a)", "flaot"),
        ("void k(half* __restrict__ a)", "half"),
    ],
)
def test_the_unknown_type_of_a_first_parameter_is_named(head, unknown):
    with pytest.raises(cp.KernelError) as raised:
        cp.RawKernel(f'extern "C" __global__ {head} {{}}', "k").compile()
    assert unknown in str(raised.value).partition("\n")[0]


def test_an_error_in_a_marked_line_is_told_in_the_sources_own_words():
    error = refusal("int tile[4][4], v;\ntile[i][0.5f] = 1;")
    assert error.line == 6 and "An index must be an int" in str(error) and "rawsim" not in str(error).lower()
