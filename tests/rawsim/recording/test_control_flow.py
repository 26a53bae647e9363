"""What a recording says of each `if` is what a copy of the kernel that notes its conditions finds."""

import re

import numpy as np
import pytest

import rawsim
from rawsim.recording import record_launch
from rawsim.recording.control_flow import outcomes_of_ifs
from tests.rawsim.codegen.warp_programs import arguments, program

IF = re.compile(r"if \((?P<condition>.*?)\) (?P<rest>\{|break;|continue;|return;|[sg]\[.*;)")
THREADS = 64


def conditions_found(lines, block):
    """By line and thread: whether its condition was ever false, and whether it was ever true."""
    noting = [
        f"if (note(seen + ({line} * {THREADS} + t) * 2, {match['condition']})) {match['rest']}" if match else text
        for line, text in enumerate(lines, 1)
        for match in [IF.fullmatch(text)]
    ]
    code = "__device__ bool note(int* p, bool holds) { p[holds] = 1; return holds; }" + "\n".join(noting)
    seen = rawsim.zeros((len(lines) + 1, THREADS, 2), np.int32)
    rawsim.RawKernel(code.replace("int* sums, int n", "int* sums, int n, int* seen"), "k")(
        (1,), block, (*arguments(rawsim), seen)
    )
    return seen.get()


@pytest.mark.parametrize("seeds", [range(2, 10, 2), pytest.param(range(10, 60, 2), marks=pytest.mark.slow)])
def test_the_threads_that_reach_and_pass_each_if_are_those_of_random_programs(seeds):
    compared = 0
    for code, block in map(program, seeds):
        lines = code.split("\n")
        recording = record_launch(rawsim.RawKernel(code, "k"), (1,), block, arguments(rawsim))
        if recording.launches[0].faults or not recording.launches[0].finished:
            continue
        seen, recorded = conditions_found(lines, block), set(recording.launches[0].threads)
        for line, outcomes in outcomes_of_ifs(recording, 0, lines).items():
            assert set(outcomes.reached) == recorded & set(np.flatnonzero(seen[line].any(1))), code
            assert set(outcomes.went_on) == recorded & set(np.flatnonzero(seen[line, :, 1 - outcomes.leaves])), code
            compared += 1
    assert compared >= len(seeds)
