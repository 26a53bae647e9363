"""Random kernels give the same bits as the same code compiled by gcc. RANDOM_KERNELS=2000 tries more of them."""

import contextlib
import ctypes
import os
import shutil
import subprocess

import numpy as np
import pytest

import rawsim as cp
from rawsim.settings import optimised
from tests.rawsim.codegen.random_kernels import INPUTS, OUTPUTS, PRELUDE, function, inputs

COUNT, BATCH, THREADS = int(os.environ.get("RANDOM_KERNELS", 48)), 8, 64
ON_THE_HOST = """
#include <math.h>
#include <stdlib.h>
#define DEVICE static
template <class T> T min(T a, T b) { return a < b ? a : b; }
template <class T> T max(T a, T b) { return a > b ? a : b; }
"""


def call(seed, t):
    return f"f{seed}(in + {t} * {INPUTS}, out + {t} * {OUTPUTS});"


@pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not installed")
@pytest.mark.slow
@pytest.mark.parametrize("first", range(0, COUNT, BATCH))
def test_no_bit_differs(first, tmp_path):
    seeds = range(first, first + BATCH)
    entries = (
        f'{function(seed)} extern "C" void k{seed}(u64* in, u64* out) {{ '
        f"for (int t = 0; t < {THREADS}; t++) {call(seed, 't')} }}\n"
        for seed in seeds
    )
    command = ["g++", "-O0", "-w", "-ffp-contract=off", "-shared", "-fPIC", "-x", "c++", "-", "-o", tmp_path / "k.so"]
    subprocess.run(command, input=ON_THE_HOST + PRELUDE + "".join(entries), text=True, check=True)
    library = ctypes.CDLL(str(tmp_path / "k.so"))
    for seed in seeds:
        words = inputs(seed, THREADS)
        wanted, got = np.zeros((THREADS, OUTPUTS), np.uint64), cp.empty((THREADS, OUTPUTS), cp.uint64)
        library[f"k{seed}"](words.ctypes, wanted.ctypes)
        code = PRELUDE + function(seed)
        code += f'extern "C" __global__ void k(u64* in, u64* out) {{ {call(seed, "threadIdx.x")} }}'
        with optimised() if seed % 2 else contextlib.nullcontext():
            kernel = cp.RawKernel(code, "k", ("-DDEVICE=__device__", "--fmad=false"))
            kernel((1,), (THREADS,), (cp.asarray(words), got))
        np.testing.assert_array_equal(got.get(), wanted, err_msg=f"seed {seed}")
