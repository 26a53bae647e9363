"""Small kernels that each keep one part of a GPU busy. The profile's H100 SXM is fitted to their times."""

from collections.abc import Iterator

import numpy as np

from benchmarks.simulator_kernels import Work, integers, reals

_THREAD = "int t = blockIdx.x * blockDim.x + threadIdx.x;"
_IN_L2, _IN_DRAM = 1 << 21, 1 << 26  # words in an array
_FULL = 132 * 64  # blocks of 256 threads, which fill the GPU several times over


def _probe(name: str, body: str, words: int, blocks: int, threads: int = 256, n: int = 0) -> Work:
    """Return a kernel on two arrays of floats, `y` and `x`."""
    return Work(
        name,
        f"(float* y, const float* x, int n) {{ {_THREAD}\n{body} }}",
        lambda: [np.zeros(words, np.float32), np.resize(reals(1 << 16), words)],
        lambda: [((blocks,), (threads,), (n or words,))],
    )


def _memory() -> Iterator[Work]:
    """Yield reads and writes, side by side and far apart, of data that fits in L2 and of data that does not."""
    for where, words in (("L2", _IN_L2), ("DRAM", _IN_DRAM)):
        blocks = words // 256
        yield _probe(f"{where}: copy a word each", "y[t] = x[t];", words, blocks)
        yield _probe(f"{where}: copy 4 words each", "((float4*)y)[t] = ((const float4*)x)[t];", words, blocks // 4)
        for apart in (1, 2, 8, 32, 1024):
            # Each pass of the grid through the array takes the next word of every group.
            place = f"(i * {apart}u & n - 1) + i / {words // apart}u"
            loop = "float s = 0;\nfor (int k = 0; k < 8; k++) { unsigned i = blockIdx.x * 2048 + k * 256 + t % 256;"
            read, write = f"{loop} s += x[{place}]; }} if (s < 0) y[t] = s;", f"{loop} y[{place}] = t; }}"
            yield _probe(f"{where}: read words {apart} apart", read, words, blocks // 8)
            yield _probe(f"{where}: write words {apart} apart", write, words, blocks // 8)
    again = "float s = 0;\nfor (int k = 0; k < 64; k++) s += x[t + k * 99328 & n - 1]; if (s < 0) y[t] = s;"
    yield _probe("L2: read again and again", again, _IN_L2, _FULL)
    yield _probe(
        "L2: write again and again", "for (int k = 0; k < 64; k++) y[t + k * 99328 & n - 1] = k;", _IN_L2, _FULL
    )


def _chase(name: str, words: int, blocks: int) -> Work:
    """Return a kernel in which one thread of each block follows a chain of indices."""
    return Work(
        name,
        """(int* y, const int* next, int n) {
        int at = blockIdx.x * (n / gridDim.x);
        for (int k = 0; k < 4096; k++) at = next[at];
        y[blockIdx.x] = at; }""",
        lambda: [np.zeros(blocks, np.int32), (np.arange(words, dtype=np.int32) + 32) % words],
        lambda: [((blocks,), (1,), (words,))],
    )


def _revisits() -> Iterator[Work]:
    """Yield one warp that goes round the same data again and again, a little of it or more than L1 holds."""
    for rows, apart in ((128, 32), (1024, 32), (4096, 32), (1024, 94), (1024, 1024)):
        for kind, step in (("read", "v += x[k + (v < 0)];"), ("update", "y[k] = v += y[k];")):
            body = f"""float v = 0;
            for (int round = 0; round < 8; round++) for (int k = t; k < {rows} * n; k += n) {step}
            y[t] = v;"""
            yield _probe(f"one warp: {kind} {rows:,} rows, {apart:,} words apart", body, rows * apart, 1, 32, n=apart)


def _atomics() -> Iterator[Work]:
    """Yield atomic sums in few and in many places."""
    for places in (1, 32, 1024, 1 << 20):
        yield Work(
            f"atomics: global counters, {places:,}",
            f"(int* y, const int* x, int n) {{ {_THREAD} atomicAdd(y + x[t], 1); }}",
            lambda places=places: [np.zeros(places, np.int32), integers(places, 1 << 21)],  # type: ignore[misc]
            lambda: [((1 << 13,), (256,), (0,))],
        )
    yield _probe("atomics: one global float", "atomicAdd(y, x[t]);", 1 << 18, 1 << 10)
    yield _probe("atomics: a global float each", "atomicAdd(y + t, x[t]);", _IN_L2, _IN_L2 // 256)
    for kind in ("int", "float"):
        for places in (4, 256):
            body = f"""__shared__ {kind} s[256]; s[threadIdx.x] = 0; int at = x[t] * 9999; __syncthreads();
            for (int k = 0; k < n; k++) atomicAdd(s + (at + k) % {places}u, ({kind})at);
            __syncthreads(); y[t] = s[threadIdx.x];"""
            yield _probe(f"atomics: {places} shared {kind}s", body, 1056 * 256, 1056, n=64)


def _steps() -> Iterator[Work]:
    """Yield loops of one kind of step, run by a full GPU and by one warp."""
    steps = {
        "float products": ("float", "v = v * v + 0.1f;"),
        "double products": ("double", "v = v * v + 0.1;"),
        "integer maxima": ("int", "v = max(v + n, k) ^ t;"),
        "integer divisions": ("int", "v = (v + 999999) / (k + n);"),
        "square roots": ("float", "v = sqrtf(v + 1);"),
        "exponentials": ("float", "v = expf(-v);"),
        "shuffles": ("int", "v += __shfl_xor_sync(~0u, v, 1);"),
    }
    for name, (kind, step) in steps.items():
        body = f"{kind} v = x[t] / 2;\nfor (int k = 0; k < n; k++) {step}\ny[t] = v;"
        yield _probe(f"{name}: a full GPU", body, _FULL * 256, _FULL, n=512)
        yield _probe(f"{name}: one warp", body, 32, 1, 32, n=4096)
    barriers = """__shared__ float s[2][1024]; float v = x[t];
    for (int k = 0; k < n; k++) { s[k & 1][threadIdx.x] = v; __syncthreads(); v += s[k & 1][threadIdx.x ^ 17]; }
    y[t] = v;"""
    for blocks, threads in ((1, 32), (1, 256), (1, 1024), (1056, 256)):
        yield _probe(f"barriers: {blocks:,} × {threads:,} threads", barriers, blocks * threads, blocks, threads, n=1024)
    for blocks, threads in ((1, 32), (1 << 16, 32), (1 << 16, 256), (1 << 14, 1024)):
        yield _probe(f"nothing to do: {blocks:,} × {threads:,} threads", "if (n < 0) y[t] = 0;", 1, blocks, threads)


PROBES = [
    *_memory(),
    _chase("latency: L1", 1 << 10, 1),
    _chase("latency: L2", 1 << 20, 1),
    _chase("latency: DRAM", _IN_DRAM, 264),
    *_revisits(),
    *_atomics(),
    *_steps(),
]
