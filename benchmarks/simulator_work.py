"""The loops and sweeps that benchmarks/simulator.py times. A sweep takes base codes and returns the best score."""

import ctypes
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

import rawsim as cp

Sweep = Callable[[np.ndarray, np.ndarray], int]
cuda: Any = None  # Numba's simulator looks for this name among a kernel's globals
TILE = 32
OPTIONS = ("-DMATCH=3", "-DMISMATCH=-3", "-DGAP=2", f"-DTILE={TILE}")

CELL = """
    int j = d - i, width = n + 1;
    int s = (a[i - 1] == b[j - 1]) ? MATCH : MISMATCH;
    int diag = H[(i - 1) * width + (j - 1)] + s;
    int up = H[(i - 1) * width + j] - GAP;
    int left = H[i * width + (j - 1)] - GAP;
    H[i * width + j] = max(max(0, diag), max(up, left));
"""
ADVANCE = f"""
extern "C" __global__ void advance(int* H, const int* a, const int* b, int n, int d, int i_start, int count) {{
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    if (t >= count) return;
    int i = i_start + t;{CELL}}}
"""
IN_C = f"""
static inline int max(int x, int y) {{ return x > y ? x : y; }}
void sweep(int* H, const int* a, const int* b, int m, int n) {{
    for (int d = 2; d <= m + n; d++)
        for (int i = max(1, d - n); i <= m && i < d; i++) {{{CELL}}}
}}
"""
TILED = """
extern "C" __global__
void tile(const int* a, const int* b, int* top, int* left, int* corners, int* best, int d, int r_start) {
    __shared__ int S[TILE + 1][TILE + 2];
    int t = threadIdx.x, r = r_start + blockIdx.x, c = d - r;
    S[0][t + 1] = top[c * TILE + t];
    S[t + 1][0] = left[r * TILE + t];
    if (t == 0) S[0][0] = corners[r];
    __syncthreads();
    int i = t + 1, base = a[r * TILE + t], mine = 0;
    for (int k = 2; k <= 2 * TILE; k++) {
        int j = k - i;
        if (j >= 1 && j <= TILE) {
            int s = (base == b[c * TILE + j - 1]) ? MATCH : MISMATCH;
            int score = max(max(0, S[i - 1][j - 1] + s), max(S[i - 1][j], S[i][j - 1]) - GAP);
            S[i][j] = score;
            mine = max(mine, score);
        }
        __syncthreads();
    }
    atomicMax(best, mine);
    top[c * TILE + t] = S[TILE][t + 1];
    left[r * TILE + t] = S[t + 1][TILE];
    if (t == 0) corners[r] = S[0][TILE];
}
"""
# Each makes 10 million rounds in thread `t`, and leaves x[999] alone.
_ROUNDS = "for (int i = 0; i < 10000000; i++)"
LONE_LOOPS = {
    "global memory": f"{_ROUNDS} x[t] += x[32 + (x[t] + i & 63)] ^ i;",
    "a local array": f"int r[64] = {{}}; {_ROUNDS} r[i & 63] += r[r[i + 1 & 63] & 63] + i; x[t] = r[3];",
    "arithmetic": f"unsigned h = t; {_ROUNDS} h = h * 1664525 + (h >> 7) + i; x[t] = h;",
}


def diagonals(m: int, n: int) -> Iterator[tuple[int, int, int]]:
    """Each diagonal's number, first row and length."""
    for d in range(2, m + n + 1):
        i_start = max(1, d - n)
        yield d, i_start, min(m, d - 1) - i_start + 1


def compact(a: np.ndarray, b: np.ndarray) -> int:
    advance = cp.RawKernel(ADVANCE, "advance", OPTIONS)
    H, a_gpu, b_gpu = cp.zeros((len(a) + 1, len(b) + 1), cp.int32), cp.asarray(a), cp.asarray(b)
    for d, i_start, count in diagonals(len(a), len(b)):
        advance(((count + 127) // 128,), (128,), (H, a_gpu, b_gpu, len(b), d, i_start, count))
    return int(H.max())


def tiled(a: np.ndarray, b: np.ndarray) -> int:
    """The lengths must be multiples of TILE."""
    tile, down, across = cp.RawKernel(TILED, "tile", OPTIONS), len(a) // TILE, len(b) // TILE
    arrays = cp.asarray(a), cp.asarray(b), *(cp.zeros(size, cp.int32) for size in (len(b), len(a), down, 1))
    for d in range(down + across - 1):
        r_start = max(0, d - across + 1)
        tile((min(down - 1, d) - r_start + 1,), (TILE,), (*arrays, d, r_start))
    return int(arrays[-1][0])


def compiled_by_gcc() -> Sweep:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sweep.so")
        command = ["gcc", "-O2", "-shared", "-fPIC", *OPTIONS, "-x", "c", "-", "-o", str(path)]
        subprocess.run(command, input=IN_C, text=True, check=True)
        library = ctypes.CDLL(str(path))

    def sweep(a: np.ndarray, b: np.ndarray) -> int:
        H = np.zeros((len(a) + 1, len(b) + 1), np.int32)
        library.sweep(H.ctypes, a.ctypes, b.ctypes, len(a), len(b))
        return int(H.max())

    return sweep


def simulated_by_numba() -> Sweep:
    os.environ["NUMBA_ENABLE_CUDASIM"] = "1"
    global cuda
    cuda = import_module("numba.cuda")

    @cuda.jit
    def advance(H: Any, a: Any, b: Any, d: int, i_start: int, count: int) -> None:
        t = cuda.grid(1)
        if t < count:
            i = i_start + t
            j = d - i
            diag = H[i - 1, j - 1] + (3 if a[i - 1] == b[j - 1] else -3)
            H[i, j] = max(0, diag, H[i - 1, j] - 2, H[i, j - 1] - 2)

    def sweep(a: np.ndarray, b: np.ndarray) -> int:
        H, a_gpu, b_gpu = map(cuda.to_device, (np.zeros((len(a) + 1, len(b) + 1), np.int32), a, b))
        for d, i_start, count in diagonals(len(a), len(b)):
            advance[(count + 31) // 32, 32](H, a_gpu, b_gpu, d, i_start, count)
        return int(H.copy_to_host().max())

    return sweep
