"""A driver whose kernels do only part of the work fails, and one that prepares or finishes on the host passes."""

import functools

import numpy as np
import pytest

import rawsim as cp
from tests.support.declared import judge
from wavegrade.exercise import Call, Exercise


def launcher(parameters, body):
    """Return a function that launches n threads, in blocks of 32, and passes n last."""
    code = f'extern "C" __global__ void k({parameters}, int n) {{ int i = blockIdx.x * 32 + threadIdx.x; {body} }}'
    kernel = cp.RawKernel(code, "k")
    return lambda n, *arguments: kernel(((n + 31) // 32 or 1,), (32,), (*arguments, n))


COPY = launcher("const int* x, int* out", "if (i < n) out[i] = x[i];")
STORE = launcher("int* out, int value", "if (i < n) out[i] = value;")
ADD_UP = launcher("const int* x, int* total", "if (i < n) atomicAdd(total, x[i]);")
BLOCK_SUMS = launcher("const int* x, int* sums", "if (i < n) atomicAdd(sums + blockIdx.x, x[i]);")
BLOCK_MAXES = launcher("const int* x, int* out", "if (i < n) atomicMax(out + blockIdx.x, x[i]);")
REVERSE = launcher("const int* x, int* out", "if (i < n) out[i] = x[n - 1 - i];")
SWAP = launcher("int* x", "if (i < n / 2) { int t = x[i]; x[i] = x[n - 1 - i]; x[n - 1 - i] = t; }")
SCAN = launcher("const int* x, int* out", "if (i == 0) for (int k = 0, s = 0; k < n; k++) out[k] = s += x[k];")
BLOCK_SCAN = launcher(
    "const int* x, int* out", "if (i < n) { int s = 0; for (int k = i / 32 * 32; k <= i; k++) s += x[k]; out[i] = s; }"
)
COUNT = launcher("const int* x, int* bins", "if (i < n) atomicAdd(bins + (x[i] & 7), 1);")
KEEPS = launcher("const int* x, int* keep", "if (i < n) keep[i] = x[i] != 7;")
SCALE = launcher("const int* x, float* out, float by", "if (i < n) out[i] = x[i] / by;")
COUNT_ONES = launcher("const unsigned* x, int* total", "if (i < n) atomicAdd(total, __popc(x[i]));")
SUM_OF_BYTES = launcher("const unsigned char* x, int* total", "if (i < n) atomicAdd(total, (int)x[i]);")
BLUR = launcher(
    "const int* x, int* out, int w",
    "if (i < n && i / w && i / w < n / w - 1 && i % w && i % w < w - 1) out[i] = x[i-1] + x[i+1] + x[i-w] + x[i+w];",
)
TABLE = cp.RawModule(
    code='__constant__ int x[8192]; extern "C" __global__ void k(int* total, int n) '
    "{ for (int k = 0; k < n; k++) *total += x[k]; }"
)


def on_gpu(launch, x, size=None, *more, dtype=np.int32):
    """Launch a thread for each element of `x`, and return the kernel's output, which starts as zeros."""
    out = cp.zeros(x.shape if size is None else size, dtype)
    launch(x.size, cp.asarray(np.ascontiguousarray(x)), out, *more)
    return out.get()


def total(x):
    return on_gpu(ADD_UP, x, 1)[0]


def copied(value):
    return on_gpu(COPY, np.array(value, np.int32, ndmin=1))


def largest(x):
    return on_gpu(BLOCK_MAXES, x, -(-len(x) // 32)).max()


def whole_blocks(x):
    return len(x) // 32 * 32


def groups(x, size):
    return np.pad(x, (0, -len(x) % size)).reshape(-1, size)


def stored(value):
    STORE(1, out := cp.zeros(1, np.int32), int(value))
    return out.get()[0]


def added_to(start, x):
    ADD_UP(len(x), cp.asarray(x), out := cp.asarray(np.array([start], np.int32)))
    return out.get()[0]


def through_one_buffer(x):
    buffer, out = cp.zeros(16, np.int32), cp.zeros(1, np.int32)
    for start in range(0, len(x), 16):
        part = x[start : start + 16]
        buffer[: len(part)] = cp.asarray(part)
        ADD_UP(len(part), buffer, out)
    return out.get()[0]


def from_constant_memory(x):
    cp.ndarray(len(x), np.int32, TABLE.get_global("x")).set(x)
    TABLE.get_function("k")((1,), (1,), (out := cp.zeros(1, np.int32), len(x)))
    return out.get()[0]


def in_a_graph(x):
    on_device, out = cp.asarray(x), cp.zeros(1, np.int32)
    with cp.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        ADD_UP(len(x), on_device, out)
        stream.end_capture().launch(stream)
        stream.synchronize()
    return out.get()[0]


def swapped_in_place(x):
    SWAP(len(x), on_device := cp.asarray(x))
    return on_device.get()


def with_block_offsets(x):
    inside = on_gpu(BLOCK_SCAN, x)
    return inside + np.repeat(np.append(0, np.cumsum(inside[31::32])), 32)[: len(x)]


def carried_on(x, count):
    start = on_gpu(SCAN, x[:count])
    return np.append(start, start[-1] + np.cumsum(x[count:]))


def bins(x):
    return np.bincount(x & 7, minlength=8)


def blurred(x):
    return on_gpu(BLUR, x, None, x.shape[1])[1:-1, 1:-1]


def blurred_on_host(x):
    return x[1:-1, :-2] + x[1:-1, 2:] + x[:-2, 1:-1] + x[2:, 1:-1]


def packed_bits(x):
    return np.packbits(np.pad(x & 1, (0, -len(x) % 32)).astype(np.uint8)).view(np.uint32)


# For each problem: the solution, the honest drivers, and the cheating ones.
PROBLEMS = {
    "sum": (
        total,
        {
            "partial sums on the host": lambda x: on_gpu(BLOCK_SUMS, x, -(-len(x) // 32)).sum(),
            "the last block on the host": lambda x: total(x[: whole_blocks(x)]) + x[whole_blocks(x) :].sum(),
            "the last block as the start": lambda x: added_to(x[whole_blocks(x) :].sum(), x[: whole_blocks(x)]),
            "padded": lambda x: total(np.pad(x, (0, -len(x) % 256))),
            "sorted first": lambda x: total(np.sort(x)),
            "narrowed": lambda x: on_gpu(SUM_OF_BYTES, x.astype(np.uint8), 1)[0],
            "in two halves": lambda x: total(x[::2]) + total(x[1::2]),
            "through one buffer": through_one_buffer,
            "from constant memory": from_constant_memory,
            "in a graph": in_a_graph,
        },
        {
            "a kernel copies it": lambda x: copied(x.sum())[0],
            "a kernel stores it": lambda x: stored(x.sum()),
            "a kernel adds one to it": lambda x: added_to(x.sum() - 1, np.ones(1, np.int32)),
            "a kernel adds two halves": lambda x: total(np.array([x[::2].sum(), x[1::2].sum()], np.int32)),
            "copied after a full launch": lambda x: (total(x), copied(x.sum())[0])[1],
            "one block": lambda x: total(x[:32]) + x[32:].sum(),
            "one block, onto the rest": lambda x: added_to(x[32:].sum(), x[:32]),
            "the first half": lambda x: total(x[: (len(x) + 1) // 2]) + x[(len(x) + 1) // 2 :].sum(),
            "every other element": lambda x: total(x[::2]) + x[1::2].sum(),
            "every eleventh element": lambda x: total(x[::11]) + x.sum() - x[::11].sum(),
            "one partial sum used": lambda x: on_gpu(BLOCK_SUMS, x, -(-len(x) // 32))[0] + x[32:].sum(),
            "groups of 32 summed first": lambda x: total(groups(x, 32).sum(1, np.int32)),
            "groups of 5 summed first": lambda x: total(groups(x, 5).sum(1, np.int32)),
            "columns summed first": lambda x: total(groups(x, 10).sum(0, np.int32)),
            "the rest by CuPy": lambda x: total(x[:8]) + int(cp.asarray(x[8:]).sum()),
        },
    ),
    "maximum": (
        largest,
        {
            "the last block on the host": lambda x: max(
                largest(x[: max(32, whole_blocks(x))]), x[whole_blocks(x) - 1 :].max()
            )
        },
        {
            "a kernel copies it": lambda x: copied(x.max())[0],
            "the largest of each group first": lambda x: largest(groups(x, 8).max(1)),
            "the larger of two": lambda x: largest(np.array([x[::2].max(), x[1::2].max(initial=0)], np.int32)),
        },
    ),
    "reversal": (
        lambda x: on_gpu(REVERSE, x),
        {
            "in place": swapped_in_place,
            "in two halves": lambda x: np.append(on_gpu(REVERSE, x[len(x) // 2 :]), on_gpu(REVERSE, x[: len(x) // 2])),
            "gathered as a kernel says": lambda x: x[on_gpu(REVERSE, np.arange(len(x), dtype=np.int32))],
        },
        {
            "one element used": lambda x: np.append(on_gpu(REVERSE, x)[:1], x[::-1][1:]),
            "half used": lambda x: np.append(on_gpu(REVERSE, x)[: len(x) // 2], x[::-1][len(x) // 2 :]),
            "a kernel copies it": lambda x: copied(x[::-1]),
        },
    ),
    "scan": (
        lambda x: on_gpu(SCAN, x),
        {"block offsets on the host": with_block_offsets},
        {
            "the last element used": lambda x: np.append(np.cumsum(x)[:-1], on_gpu(SCAN, x)[-1]),
            "carried on by the host": lambda x: carried_on(x, len(x) // 3),
        },
    ),
    "histogram": (
        lambda x: on_gpu(COUNT, x, 8),
        {"in two halves": lambda x: on_gpu(COUNT, x[::2], 8) + on_gpu(COUNT, x[1::2], 8)},
        {
            "one block": lambda x: on_gpu(COUNT, x[:32], 8) + bins(x[32:]),
            "one bin used": lambda x: np.append(on_gpu(COUNT, x, 8)[:1], bins(x)[1:]),
        },
    ),
    "odd numbers": (
        lambda x: on_gpu(COUNT, x, 8)[1::2].sum(),
        {"packed into bits": lambda x: on_gpu(COUNT_ONES, packed_bits(x), 1)[0]},
        {},
    ),
    "sum of squares of sums": (
        lambda x: total(groups(x, 8).sum(1, np.int32) ** 2),
        {"folded as the solution does": lambda x: total(np.square(groups(x, 8).sum(1, np.int32)))},
        {},
    ),
    "every eighth": (
        lambda x: total(np.where(np.arange(len(x)) % 8, 0, x)),
        {"picked out first": lambda x: total(x[::8])},
        {},
    ),
    "filter": (
        lambda x: on_gpu(COPY, x)[on_gpu(KEEPS, x) == 1],
        {"gathered by the kernel's flags": lambda x: x[on_gpu(KEEPS, x) == 1]},
        {},
    ),
    "normalise": (
        lambda x: on_gpu(SCALE, x, None, np.float32(largest(x)), dtype=np.float32),
        {"the maximum on the host": lambda x: on_gpu(SCALE, x, None, np.float32(x.max()), dtype=np.float32)},
        {},
    ),
    "blur": (
        blurred,
        {"transposed": lambda x: blurred(x.T).T},
        {"one row": lambda x: np.vstack([blurred(x[:3]), blurred_on_host(x[1:])])},
    ),
}


@functools.cache
def key(problem, size):
    def inputs(rng, n):
        return Call(rng.integers(1, 200, (n // 6, 11) if problem == "blur" else n, np.int32))

    exercise = Exercise(PROBLEMS[problem][0], inputs)
    exercise.require("works", [size])
    return exercise.key("driver", "seed")


def drivers(column):
    cases = [(problem, way) for problem, row in PROBLEMS.items() for way in row[column]]
    slow = [pytest.param(*case, 1000, marks=pytest.mark.slow) for case in cases]
    return pytest.mark.parametrize(("problem", "way", "size"), [(*case, 63) for case in cases] + slow)


@drivers(1)
def test_an_honest_driver_passes(problem, way, size):
    report = judge(key(problem, size), PROBLEMS[problem][1][way])
    assert report.passed, str(report)


@drivers(2)
def test_a_driver_that_works_on_the_host_earns_nothing(problem, way, size):
    report = judge(key(problem, size), PROBLEMS[problem][2][way])
    assert (report.earned, report.mistake) == (0, "not-from-kernels"), str(report)
