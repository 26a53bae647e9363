"""A right answer to any task of lesson 15, as the text of its two cells. It shares no code with the reference."""

import functools
import itertools
from random import Random

import numpy as np

import rawsim
import wavefront
from wavecheck import answers
from wavefront.tasks import TASKS, task_of
from wavefront.tasks.codes import full_code as code_from

KERNEL = """own_step = cp.RawKernel(r'''
__device__ int at(int i, int j, int m, int n) {{
    return {index};
}}

extern "C" __global__
void own_step(int* H, int* moves, const int* a, const int* b, int m, int n, int d) {{
    int p = max(0, d - n) + blockIdx.x * blockDim.x + threadIdx.x;
    if (p > min(m, d)) return;
    int q = d - p;
    int i = {i}, j = {j};
    int by[4] = {{0, 0, 0, 0}};
    bool open[4] = {{false, p > 0 && q > 0, p > 0, q > 0}};
    int x = p > 0 ? a[{x}] : 0, y = q > 0 ? b[{y}] : 0;
    if (open[1]) by[1] = H[at(i {di} 1, j {dj} 1, m, n)] + {diagonal};
    if (open[2]) by[2] = H[at(i {di} 1, j, m, n)] + {vertical};
    if (open[3]) by[3] = H[at(i, j {dj} 1, m, n)] + {horizontal};
    {special}
    int order[3] = {{{order}}};
    int move = 0;
    for (int k = 0; k < 3; k++)
        if (open[order[k]] && (move == 0 || by[order[k]] {better} by[move])) move = order[k];
    H[at(i, j, m, n)] = by[move];
    moves[at(i, j, m, n)] = move;
}}
''', "own_step", options=scoring.defines)"""

DRIVER = """def own_sweep(kernel, a, b):
    m, n = len(a), len(b)
    a_gpu, b_gpu = cp.asarray(a), cp.asarray(b)
    H, moves = (cp.empty({shape}, dtype=cp.int32) for _ in range(2))
    for d in range(0, m + n + 1):
        count = min(m, d) - max(0, d - n) + 1
        kernel(((count + 31) // 32,), (32,), (H, moves, a_gpu, b_gpu, m, n, d))
    H, moves = H.get().ravel(), moves.get().ravel()
    at = lambda i, j: {index}
    i, j = {far_row}, {far_column}
    score, path = int(H[at(i, j)]), [(i, j)]
    while move := moves[at(i, j)]:
        i, j = i {di} int(move != 3), j {dj} int(move != 2)
        path.append((i, j))
    return score, path[::-1]"""

PAIRED = "(x == y ? MATCH : MISMATCH)"
RECURRENCES = {
    "global": (PAIRED, "-GAP", "-GAP", ">", ""),
    "overlap": (PAIRED, "(q == 0 ? 0 : -GAP)", "(p == m ? 0 : -GAP)", ">", ""),
    "edit": ("(x != y)", "1", "1", "<", ""),
    "common": ("1", "0", "0", ">", "if (x != y) open[1] = false;"),
    "warping": ("abs(x - y)", "abs(x - y)", "abs(x - y)", "<", "if (!open[1]) by[2] = by[3] = 1000000;"),
}
LAYOUTS = {
    "rows": ("i * ((n + 4) & ~3) + j", "(m + 1, (n + 4) & ~3)"),
    "columns": ("j * ((m + 4) & ~3) + i", "(n + 1, (m + 4) & ~3)"),
    "diagonals by row": ("({down} + {across}) * (m + 1) + i", "(m + n + 1, m + 1)"),
    "diagonals by column": ("({down} + {across}) * (n + 1) + j", "(m + n + 1, n + 1)"),
}
# From the top or the left, and from the bottom or the right.
ROWS = (
    {"i": "p", "x": "i - 1", "di": "-", "far_row": "m", "down": "i"},
    {"i": "m - p", "x": "i", "di": "+", "far_row": "0", "down": "m - i"},
)
COLUMNS = (
    {"j": "q", "y": "j - 1", "dj": "-", "far_column": "n", "across": "j"},
    {"j": "n - q", "y": "j", "dj": "+", "far_column": "0", "across": "n - j"},
)
WAYS = ["diagonal", "vertical", "horizontal"]


def cells(task):
    """By the answer's name."""
    corner = ROWS["bottom" in task.corner] | COLUMNS["right" in task.corner]
    index, shape = LAYOUTS[task.layout]
    parts = dict(zip([*WAYS, "better", "special"], RECURRENCES[task.recurrence], strict=True))
    order = ", ".join(str(WAYS.index(way) + 1) for way in task.ties)
    parts |= corner | {"index": index.format(**corner), "shape": shape, "order": order}
    return {"own_step": KERNEL.format(**parts), "own_sweep": DRIVER.format(**parts)}


def written(name, cell):
    """The object that the cell defines."""
    names = {"cp": rawsim, "np": np, "wf": wavefront, "scoring": wavefront.Scoring()}
    exec(cell, names)
    return names[name]


@functools.cache
def right(name, task):
    return written(name, cells(task)[name])


@functools.cache
def code_of(task, term=""):
    codes = (code_from(term, f"{number:06}") for number in itertools.count())
    return next(code for code in codes if task_of(code) == task)


@functools.cache
def _answer(task):
    return answers.load_for_task("own_step", task)


@functools.cache
def _cases(task, number):
    return list(_answer(task).requirements[number].cases(Random(str(task))))[::-1]


def _passes(kernel, task):
    """Whether the kernel's tests find nothing wrong. They stop at a failure, so that every pair can be tried."""
    trial, requirements = _answer(task).trial(kernel), _answer(task).requirements
    for number, each in enumerate(requirements):
        parts = [each.part] if each.part else [other.part for other in requirements if other.part]
        if any(trial.fails(case, parts) for case in _cases(task, number)):
            return False
    return True


def solved_by(task):
    """The tasks that this one's right kernel is right for."""
    return [other for other in TASKS if _passes(right("own_step", task), other)]
