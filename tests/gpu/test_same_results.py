"""A GPU gives what the simulator gives: for each instruction's edge values, and for seeded random kernels.

The simulator's own tests hold it to our reading of the PTX manual, and to gcc. These hold it to the hardware.
"""

import itertools
import os

import numpy as np
import pytest

import rawsim
from tests.rawsim.codegen import random_kernels, test_opcodes, warp_programs
from tests.rawsim.codegen.ptx_manual import Instruction, number

pytestmark = [
    pytest.mark.parametrize("cp", ["gpu"], indirect=True),
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),  # NumPy warns of the edge values
]
SEEDS = range(int(os.environ.get("RANDOM_KERNELS", 48)))
ALWAYS_APPROXIMATE = {"sin", "cos", "ex2", "lg2", "rsqrt"}  # the simulator gives these exactly
emitted = test_opcodes.emitted


@pytest.mark.parametrize("op", sorted(set(test_opcodes.COMPUTING) - ALWAYS_APPROXIMATE))
def test_an_instruction(cp, op, emitted, monkeypatch):
    manuals = {spelling: Instruction(spelling) for spelling in sorted(emitted[op]) if "approx" not in spelling}
    results = {}
    for library in (rawsim, cp):
        monkeypatch.setattr(test_opcodes, "cp", library)
        kernel = test_opcodes.kernel_of(*itertools.starmap(test_opcodes.instruction, manuals.items()))
        for which, (spelling, manual) in enumerate(manuals.items()):
            rows = list(itertools.product(*map(test_opcodes.edges, manual.takes)))
            for row, word in zip(rows, test_opcodes.launched(kernel, rows, which), strict=True):
                got = repr(number(word, manual.gives))
                assert results.setdefault((spelling, row), got) == got, (spelling, [*map(number, row, manual.takes)])
    assert results


@pytest.mark.parametrize("seed", SEEDS)
def test_random_arithmetic(cp, seed):
    threads, results = 64, []
    code = random_kernels.PRELUDE + random_kernels.function(seed)
    code += f"""extern "C" __global__ void k(u64* in, u64* out) {{
        f{seed}(in + threadIdx.x * {random_kernels.INPUTS}, out + threadIdx.x * {random_kernels.OUTPUTS}); }}"""
    for library in (rawsim, cp):
        words, out = random_kernels.inputs(seed, threads), library.zeros((threads, random_kernels.OUTPUTS), np.uint64)
        kernel = library.RawKernel(code, "k", ("-DDEVICE=__device__", "--fmad=false"))
        kernel((1,), (threads,), (library.asarray(words), out))
        results.append(out.get())
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_program_of_warps_in_which_the_simulator_finds_no_fault(cp, seed):
    for attempt in itertools.count(seed * 1000):
        arrays, found = warp_programs.outcome(rawsim, *(program := warp_programs.program(attempt)))
        if not found:
            break
    assert warp_programs.arrays_left(cp, *program) == arrays, attempt
