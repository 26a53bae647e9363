"""What a quiz asks, and what it must never ask. Each expected answer here was worked out without the simulator."""

import re

import numpy as np
import pytest

from wavecheck.engine.running.inputs import Blank, Input, OnDevice
from wavecheck.engine.running.wire import KernelText
from wavecheck.quiz.deletions import deletion_questions
from wavecheck.quiz.listing import as_printed
from wavecheck.quiz.questions import element_questions, value_questions
from wavecheck.quiz.trace import Trace

THREADS = range(4)


def trace(*body, above="", dtype="int", threads=4):
    """The kernel's head is line 1, with whatever is `above` it. Line 2 sets t, and the `body` starts on line 3."""
    head = f'{above} extern "C" __global__ void k(const {dtype}* x, {dtype}* out, int* count, int n) {{'
    code = "\n".join([head, "int t = threadIdx.x;", *body, "}"])
    x = np.array([5, 2, 7, 3], f"{dtype}32")
    arguments = {"x": OnDevice(x), "out": Blank((4,), x.dtype.str), "count": OnDevice(np.zeros(4, np.int32)), "n": 4}
    return Trace(KernelText(code, "k", (), "nvrtc"), Input(arguments, (1,), (threads,)))


def values(traced, line, threads=THREADS):
    return [each.answer for t in threads for _, each in value_questions(traced, t) if each.line == line]


def elements(traced, line, threads=THREADS):
    return [each.answer for t in threads for each in element_questions(traced, t) if each.line == line]


def test_a_value_in_a_loop_is_asked_by_its_turn():
    traced = trace("int best = 0;", "for (int j = 0; j < n; j++) {", "if (x[j] > best) best = x[j];", "}")
    asked = {each.text: each.answer for _, each in value_questions(traced, 1) if each.line == 5}
    assert asked == {
        "In thread 1 of block 0, what value does line 5 set `best` to, the first time that this line sets it?": "5",
        "In thread 1 of block 0, what value does line 5 set `best` to, the second time that this line sets it?": "7",
    }
    assert values(traced, 4, [1]) == ["0", "1", "2", "3"]
    assert elements(traced, 5, [1]) == ["x[0], x[1], x[2], x[3]"]


def test_only_the_branch_that_is_taken_touches_elements():
    traced = trace("out[3 - t] = t > 0 && x[t - 1] > 4 ? x[t] : -1;")
    assert elements(traced, 3, [0, 1, 2]) == ["out[3]", "x[0], x[1]", "out[2]", "x[1]", "out[1]"]
    assert values(traced, 3) == ["-1", "2", "-1", "3"]


UNCERTAIN = {
    "an atomic's result": ["int mine = atomicAdd(count, 1);", "int v = mine + 1;"],
    "a branch on an atomic": ["int v = 1; if (atomicAdd(count, 1) == 0) v = 2;", "int w = v;"],
    "a cast atomic": ["int mine = (int)atomicAdd(count, 1);", "int v = 2 * mine;"],
    "the last to exchange": ["atomicExch(count, t); __syncthreads();", "int v = count[0];"],
    "what another order would write": [
        "if (atomicAdd(count, 1) == 3 && t == 1) count[1] = 9; __syncthreads();",
        "int v = count[1];",
    ],
    "what a bystander sees of that": [
        "if (t < 2) { if (atomicAdd(count, 1) != t) count[1 + t] = 9; } __syncthreads();",
        "int v = count[1];",
    ],
    "a shuffled ticket": ["int mine = 0; if (t < 2) mine = atomicAdd(count, 1);", "int v = __shfl_sync(15, mine, 0);"],
    "a volatile read": ["if (t == 0) *(volatile int*)count = 1;", "int v = *(volatile int*)count;"],
    "the active lanes": ["int mask = __activemask();", "int v = mask & 3;"],
    "unwritten memory": ["int unused = out[t];", "int v = unused > 0;"],
    "an unwritten variable": ["int unset; if (n < 0) unset = 1;", "int v = min(max(unset, 0), 1);"],
    "an absent lane": ["int got = __shfl_down_sync(0xffffffff, t, 8);", "int v = got;"],
    "a tenth": ["float tenth = 0.1f * x[t];", "int v = tenth * 10;"],
    "a truncated quotient": ["float whole = x[t];", "int v = whole / 49 * 49;"],
    "a tested quotient": ["int v = 0; if (x[t] / 49.0f * 49 < x[t]) v = 1;", "int w = v;"],
    "a square root": ["int v = 0;", "v = sqrtf(x[t] * x[t]);"],
    "a rounded element": ["__shared__ float s[4]; s[t] = x[t] * 0.7f; __syncthreads();", "int v = s[3 - t] * 10;"],
    "a statement on two lines": ["int v = x[t]", "+ x[0];"],
    "a pointer that has moved": ["x += 1;", "if (t < 2) if (x[t] < 0) return;"],
}


@pytest.mark.parametrize("body", UNCERTAIN.values(), ids=UNCERTAIN)
def test_nothing_is_asked_that_could_have_another_answer(body):
    traced = trace(*body)
    assert traced.faults or values(traced, 4) + elements(traced, 4) == []
    assert traced.faults or values(traced, 2) == ["0", "1", "2", "3"], "what comes before is still asked"


def test_a_named_constant_may_round_too():
    assert values(trace("int v = x[t] * TENTH * 10;", above="constexpr float TENTH = 0.1f;"), 3) == []


def test_exact_floats_are_asked_and_a_rounded_write_has_only_its_place():
    traced = trace("float half = x[t] / 2;", "out[3 - t] = half / 3;", dtype="float")
    assert values(traced, 3) == ["2.5", "1", "3.5", "1.5"]
    assert values(traced, 4) == ["0.5"]
    assert elements(traced, 4) == ["out[3]", "out[2]", "out[1]", "out[0]"]


def test_an_atomic_whose_result_is_dropped_has_only_its_place():
    traced = trace("if (t < n) atomicAdd(&count[x[t] % 2], 1);", "int v = x[t] + 1;")
    assert values(traced, 3) == []
    assert elements(traced, 3, [0, 1]) == ["count[1]", "count[0]"]
    assert values(traced, 4) == ["6", "3", "8", "4"]


def test_a_chained_assignment_is_not_said_to_read():
    assert elements(trace("int v = max(0, out[t] = 3);"), 3, [1]) == ["out[1]"]


def test_two_calls_in_one_expression_have_no_first():
    twice = "__device__ int twice(int v) {\nint w = 2 * v;\nreturn w;\n}\n"
    assert values(trace("out[t] = max(twice(t), twice(7));", above=twice), 2, [3]) == []
    assert values(trace("int a = twice(t);", "out[t] = twice(7);", above=twice), 2, [3]) == ["6", "14"]


def deleted(traced, line, thread):
    assert traced.listing.can_be_deleted(line)
    return [
        (re.search("outside|too early|nothing has|goes wrong", each.text)[0], each.answer)
        for each in deletion_questions(traced, line, [thread])
    ]


def test_each_way_to_go_wrong_when_a_line_is_deleted():
    body = ["__shared__ int s[4];", "if (t >= n) return;", "s[t] = x[t];", "__syncthreads();"]
    traced = trace(*body, "int v = s[3 - t];", "v += 10;", "out[t] = v;")
    assert deleted(traced, 5, 1) == [("nothing has", "s[2]")]
    assert deleted(traced, 6, 1) == [("too early", "s[2], by thread 2 of block 0")]
    assert deleted(traced, 8, 1) == [("goes wrong", "7")]
    assert deleted(traced, 4, 1) == []
    assert deleted(trace("if (t >= n) return;", "out[t] = x[t - 1 + (t < 1)];", threads=6), 3, 5) == []
    traced = trace("if (t >= n) return;", "int v = x[t];", "if (v == 7) count[0] = 1;", threads=6)
    assert deleted(traced, 3, 5) == [("outside", "x[5]")]


def test_a_write_that_several_threads_make_has_no_one_author():
    traced = trace("if (t > 0) atomicAdd(count, 1);", "__syncthreads();", "if (t == 0) atomicAdd(count, 1);")
    assert deletion_questions(traced, 4, THREADS) == []
    traced = trace("if (t > 0) count[0] = 1;", "__syncthreads();", "if (t == 0) out[0] = count[0];")
    assert deletion_questions(traced, 4, THREADS) == []


def test_a_line_that_another_leans_on_is_not_deleted():
    listing = trace("if (t < n)", "out[t] = 1;", "if (t) count[t] = 1;", "else count[0] = 2;", "t++;").listing
    assert [line for line in range(3, 8) if listing.can_be_deleted(line)] == [7]


def test_comments_go_and_code_stays():
    code = '\n  #define A /* one\n two */ 3\n\n  printf("// /*"); // it\'s 7\n  int a = \'"\'; /* " */ int b;\n'
    assert as_printed(code)[0] == '#define A   3\nprintf("// /*");\nint a = \'"\';   int b;'


def test_an_expression_gets_one_line_and_a_directive_keeps_its_own():
    code = "#define F(a) a + \\\n  1 +\nint v = f(1,\n#if A\n  2\n#endif\n  ) ? 3\n  : 4;\nif (v)\n  w =\n    5;"
    joined = "#define F(a) a + \\\n  1 +\nint v = f(1,\n#if A\n  2\n#endif\n  ) ? 3 : 4;\nif (v)\n  w = 5;"
    assert as_printed(code)[0] == joined
