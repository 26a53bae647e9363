"""Our own kernels for three well-known ladders of optimisation, and the figures that were published for each rung.

README.md gives the sources.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Shape = tuple[tuple[int, ...], tuple[int, ...]]  # a grid and a block


@dataclass(frozen=True)
class Rung:
    """One kernel of a ladder, with its launch for a size, and its published figure."""

    name: str
    code: str
    shape: Callable[[int], Shape]
    published: float


@dataclass(frozen=True)
class Ladder:
    """The published figures are in `unit`, at size `n`. `figure` turns seconds at that size into the same unit."""

    name: str
    gpu: str
    n: int
    unit: str
    figure: Callable[[float], float]
    arrays: Callable[[int], tuple[tuple[int, ...], ...]]  # the shapes of the inputs, then of the output
    rungs: tuple[Rung, ...]

    def launch(self, cp: Any, rung: Rung, n: int, arrays: list[Any]) -> None:
        """Launch a rung's kernel on these arrays."""
        cp.RawKernel(rung.code, "k")(*rung.shape(n), (*arrays, np.int32(n)))

    def zeros(self, cp: Any, n: int) -> list[Any]:
        """Return the arrays of a launch at size `n`."""
        return [cp.zeros(shape, cp.float32) for shape in self.arrays(n)]


_PRODUCT = 'extern "C" __global__ void k(const float* A, const float* B, float* C, int n) {'
_DOT = """
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += A[row * n + i] * B[i * n + column];
    C[row * n + column] = sum;
}"""
_DOWN_COLUMNS = "\n    int row = blockIdx.x * 32 + threadIdx.x, column = blockIdx.y * 32 + threadIdx.y;"
_ALONG_ROWS = "\n    int row = blockIdx.y * 32 + threadIdx.y, column = blockIdx.x * 32 + threadIdx.x;"


def _tiled(side: int, depth: int, down: int, across: int) -> str:
    """Return a product whose blocks make `side`² of C from slices `depth` deep, each thread `down` × `across`."""
    return f"""const int SIDE = {side}, DEPTH = {depth}, DOWN = {down}, ACROSS = {across};
const int THREADS = SIDE * SIDE / (DOWN * ACROSS);
{_PRODUCT}
    __shared__ float a[SIDE][DEPTH], b[DEPTH][SIDE];
    unsigned t = threadIdx.x, top = blockIdx.y * SIDE, left = blockIdx.x * SIDE;
    unsigned y = t / (SIDE / ACROSS) * DOWN, x = t % (SIDE / ACROSS) * ACROSS;
    float sum[DOWN][ACROSS] = {{}};
    for (int start = 0; start < n; start += DEPTH) {{
        for (int part = 0; part < SIDE * DEPTH; part += THREADS) {{
            unsigned e = part + t;
            a[e / DEPTH][e % DEPTH] = A[(top + e / DEPTH) * n + start + e % DEPTH];
            b[e / SIDE][e % SIDE] = B[(start + e / SIDE) * n + left + e % SIDE];
        }}
        __syncthreads();
        #pragma unroll
        for (int i = 0; i < DEPTH; i++)
            for (int r = 0; r < DOWN; r++)
                for (int c = 0; c < ACROSS; c++)
                    sum[r][c] += a[y + r][i] * b[i][x + c];
        __syncthreads();
    }}
    for (int r = 0; r < DOWN; r++)
        for (int c = 0; c < ACROSS; c++)
            C[(top + y + r) * n + left + x + c] = sum[r][c];
}}"""


def _squares(side: int, *block: int) -> Callable[[int], Shape]:
    return lambda n: ((n // side, n // side), block)


SGEMM = Ladder(
    "SGEMM",
    "A6000",
    4096,
    "GFLOP/s",
    lambda seconds: 2 * 4096**3 / seconds / 1e9,
    lambda n: ((n, n),) * 3,
    (
        Rung("naive", _PRODUCT + _DOWN_COLUMNS + _DOT, _squares(32, 32, 32), 309.0),
        Rung("coalesced", _PRODUCT + _ALONG_ROWS + _DOT, _squares(32, 32, 32), 1986.5),
        Rung("shared memory", _tiled(32, 32, 1, 1), _squares(32, 1024), 2980.3),
        Rung("1D tiles", _tiled(64, 8, 8, 1), _squares(64, 512), 8474.7),
        Rung("2D tiles", _tiled(128, 8, 8, 8), _squares(128, 256), 15971.7),
    ),
)

_TRANSPOSE = """extern "C" __global__ void k(const float* in, float* out, int n) {
    int top = blockIdx.y * 32, left = blockIdx.x * 32, x = threadIdx.x;"""
_STRAIGHT = """
    for (int step = 0; step < 4; step++) {
        int y = threadIdx.y + 8 * step;
        out[(left + x) * n + top + y] = in[(top + y) * n + left + x];
    }
}"""
_THROUGH_A_TILE = """
    __shared__ float tile[32][WIDTH];
    for (int step = 0; step < 4; step++) {
        int y = threadIdx.y + 8 * step;
        tile[y][x] = in[(top + y) * n + left + x];
    }
    __syncthreads();
    for (int step = 0; step < 4; step++) {
        int y = threadIdx.y + 8 * step;
        out[(left + y) * n + top + x] = tile[x][y];
    }
}"""
TRANSPOSE = Ladder(
    "transpose",
    "T4",
    1024,
    "GB/s",
    lambda seconds: 8 * 1024**2 / seconds / 1e9,
    lambda n: ((n, n),) * 2,
    (
        Rung("naive", _TRANSPOSE + _STRAIGHT, _squares(32, 32, 8), 55.3),
        Rung("through a tile", _TRANSPOSE + _THROUGH_A_TILE.replace("WIDTH", "32"), _squares(32, 32, 8), 97.6),
        Rung("padded tile", _TRANSPOSE + _THROUGH_A_TILE.replace("WIDTH", "33"), _squares(32, 32, 8), 144.3),
    ),
)


def _sum(name: str, load: str, tree: str, blocks: Callable[[int], int], published: float) -> Rung:
    code = f"""extern "C" __global__ void k(const float* in, float* out, int n) {{
    __shared__ float part[256];
    unsigned t = threadIdx.x, size = blockDim.x;
    {load}
    __syncthreads();{tree}
    if (t == 0) out[blockIdx.x] = part[0];
}}"""
    return Rung(name, code, lambda n: ((blocks(n),), (256,)), published)


_ONE = "part[t] = in[blockIdx.x * size + t];"
_TWO = "part[t] = in[blockIdx.x * 2 * size + t] + in[blockIdx.x * 2 * size + size + t];"
_MANY = """float mine = 0;
    for (unsigned i = blockIdx.x * 2 * size + t; i < n; i += gridDim.x * 2 * size) mine += in[i] + in[i + size];
    part[t] = mine;"""
_BY_REMAINDER = """
    for (unsigned gap = 1; gap < size; gap *= 2) {
        if (t % (2 * gap) == 0) part[t] += part[t + gap];
        __syncthreads();
    }"""
_BY_STRIDE = """
    for (unsigned gap = 1; gap < size; gap *= 2) {
        if (2 * gap * t < size) part[2 * gap * t] += part[2 * gap * t + gap];
        __syncthreads();
    }"""
_BY_HALVES = """
    for (unsigned gap = FIRST; gap > LAST; gap /= 2) {
        if (t < gap) part[t] += part[t + gap];
        __syncthreads();
    }"""
# The original has no __syncwarp(), which has been a race since lanes stopped running in lockstep.
_LAST_WARP = """
    if (t < 32) {
        float sum = part[t];
        #pragma unroll
        for (int gap = 32; gap > 0; gap /= 2) {
            sum += part[t + gap];
            __syncwarp();
            part[t] = sum;
            __syncwarp();
        }
    }"""
_ALL_HALVES = _BY_HALVES.replace("FIRST", "size / 2").replace("LAST", "0")
_THEN_A_WARP = _BY_HALVES.replace("FIRST", "size / 2").replace("LAST", "32") + _LAST_WARP
_UNROLLED = _BY_HALVES.replace("FIRST", "128").replace("LAST", "32") + _LAST_WARP
REDUCTION = Ladder(
    "reduction",
    "A100",
    1 << 25,
    "GB/s",
    lambda seconds: 4 * (1 << 25) / seconds / 1e9,
    lambda n: ((n,), (n // 256,)),
    tuple(
        _sum(name, load, tree, blocks, 4 * (1 << 25) / microseconds / 1e3)
        for name, load, tree, blocks, microseconds in (
            ("divergent", _ONE, _BY_REMAINDER, lambda n: n // 256, 990.66),
            ("strided", _ONE, _BY_STRIDE, lambda n: n // 256, 479.58),
            ("sequential", _ONE, _ALL_HALVES, lambda n: n // 256, 462.02),
            ("add while loading", _TWO, _ALL_HALVES, lambda n: n // 512, 244.16),
            ("last warp unrolled", _TWO, _THEN_A_WARP, lambda n: n // 512, 167.10),
            ("all unrolled", _TWO, _UNROLLED, lambda n: n // 512, 158.78),
            ("many for each thread", _MANY, _UNROLLED, lambda n: math.ceil(n / (1 << 15)), 105.47),
        )
    ),
)
LADDERS = SGEMM, TRANSPOSE, REDUCTION
