"""A finding shows the variables of the thread at fault, and only values that it really had."""

import contextlib
import re

import pytest

import rawsim as cp
from rawsim.settings import optimised

HELPER = "__device__ int pick(const int* x, int k) { int twice = 2 * k; return x[twice]; }\n"


def words(text):
    return sorted(re.findall(r"[\w=-]+(?:\.\d)?", text))


def shown(body):
    code = f'{HELPER}extern "C" __global__ void k(int* x, int d) {{\nint t = threadIdx.x;\n{body}\n}}'
    with pytest.raises(cp.KernelError) as raised:
        cp.RawKernel(code, "k")((1,), (4,), (cp.zeros(8, cp.int32), 5))
    return next(line for line in str(raised.value).splitlines() if re.search(r" had \w+=", line))


@pytest.mark.parametrize("mode", [contextlib.nullcontext, pytest.param(optimised, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("int i = 1 + t;\nint j = d - i - t;\nif (t == 3) x[i] = x[j];", "That thread had t=3, i=4, j=-2."),
        ("int i = t + d;\nassert(i < 8);\nx[t] = i;", "That thread had t=3, i=8."),
        ("int never, now;\nnow = t + d;\nif (t == 3) x[now] = 1;", "That thread had t=3, now=8."),
        (
            "int i = t + 1;\nx[t] = t == 3 ? pick(x, i) : 0;",
            "That thread had t=3, i=4. In pick, it had [k=4, ]twice=8.",
        ),
        (
            "float v = t * 0.5f;\nif (t == 3) x[9] = v;\nint later = t + d;\nx[t] = later;",
            "That thread had t=3, v=1.5.",
        ),
        ("{ int gone = t + 7; x[t] = gone; }\nif (t == 1) x[8] = 1;", "That thread had t=1."),
        ("int s = t + 1;\nif (t == 2) { int s = d * 4; x[s] = 1; }\nx[t] = s;", "That thread had t=2, s=20."),
        ("int s = t + 1;\nif (t < 3) s = t * 2;\nelse x[s + 4] = 1;\nx[t] = s;", "That thread had t=3[, s=4]."),
        (
            "int sum = t;\nfor (int r = 0; r < d; r++) {\nsum += r;\n__syncthreads();\nif (t == 2) x[sum] = r;\n}",
            "That thread had t=2, sum=8, r=3.",
        ),
        ("int k = t == 2 ? -t : t;\nx[t + 4] = x[k];", "That thread had t=2, k=-2."),
        ("int k = t != 2 ? t : -t;\nx[t + 4] = x[k];", "That thread had [t=2, ]k=-2."),
        ("int k = t;\nif (t == 2) k = -d;\nx[t + 4] = x[k];", "That thread had t=2, k=-5."),
        ("for (int k = t; k < 9; k += 4)\nx[k] = 1;", "That thread had t=0, k=8."),
        ("int slot = t / 2;\nif (t < 2) x[slot] = t;", "Thread 1 of block 0 had t=1, slot=0."),
    ],
)
def test_the_threads_own_variables(body, told, mode):
    """One of the compilers loses track of what is in square brackets."""
    with mode():
        line = shown(body)
    assert words(line) in (words(told), words(re.sub(r"\[.*\]", "", told))), line


def test_a_variable_that_a_barrier_lost_is_not_given_another_threads_value():
    line = shown("int early = t * 10;\nx[t] = early;\n__syncthreads();\nif (t == 1) x[8] = 1;")
    assert "t=1" in line and re.findall(r"early=(\d+)", line) in ([], ["10"])
