"""Each planted bug gives the finding that its lesson describes, and the folded repair cures it."""

from types import SimpleNamespace

import numpy as np
import pytest

import rawsim
import wavefront
from tests.support.lessons import lesson

SUM_STEP = "if (t < half) part[t] += part[t + half];"
LOAD = "if (t < 20) near[t] = masses[t];\n    __syncthreads();"
SHUFFLE = "__shfl_up_sync(0xffffffff, total, reach);"
SHUFFLE_FIRST = f"int theirs = {SHUFFLE} if (lane >= reach) total += theirs;"
REMAINDER_FIRST = "for (; j < length % 4; j++) total += is_gc(mine[j]); for (; j + 4 <= length; j += 4)"

# lesson, cell, finding, whether the output is right in spite of it, the repair, the right output
BUGS = [
    (1, "bug", "bounds", True, ("= image[y *", "= y == 0 ? 0 : image[y *"), [[0, 0, 0, 0], [0, 9, 9, 0], [0, 0, 0, 0]]),
    (
        2,
        "bug",
        "race",
        False,
        ("(t == 0) ? 0 : total[t - 1];", "0; for (int k = 0; k < t; k++) so_far += rain[k];"),
        [3, 3, 4, 8, 8, 10],
    ),
    (3, "bug", "bounds", True, ("k > length", "k >= length"), [1, 0, 3, 3, 2, 2, 1, 1, 0, 0]),
    (4, "bug", "race", False, ("if (scores[k] > best[0]) best[0] = scores[k];", "atomicMax(best, scores[k]);"), [13]),
    (5, "bug", "timeout", False, ("at = next[t];", "at = next[at];"), [0, 1, 2, 3, 4]),
    (6, "bug", "bounds", False, ("(height - y)", "(height - 1 - y)"), [[3] * 4, [2] * 4, [1] * 4]),
    (7, "bug", "race", True, (SUM_STEP, SUM_STEP + " __syncthreads();"), [36]),
    (7, "second-bug", "barrier", None, ("    __syncthreads();\n        }", "} __syncthreads();"), [36]),
    (
        8,
        "bug",
        "uninitialized",
        False,
        ("__syncthreads();", "if (t == 3) near[5] = (k + 1 < length) ? signal[k + 1] : 0; __syncthreads();"),
        [2, 3, 3, 3, 3, 3, 3, 2],
    ),
    (9, "bug", "race", False, ("int t = threadIdx.x;", "int t = threadIdx.x; counters += 4 * t;"), [0, 1, 3]),
    (10, "bug", "race", True, ("if (lane < half)", "__syncwarp(); if (lane < half)"), [528]),
    (11, "bug", "barrier", False, (f"if (lane >= reach) total += {SHUFFLE}", SHUFFLE_FIRST), list(range(1, 33))),
    (12, "bug", "bounds", False, ("for (; j < length; j += 4)", REMAINDER_FIRST), [3, 4]),
    (
        13,
        "bug",
        "uninitialized",
        False,
        (f"if (t >= count) return;\n    {LOAD}", f"{LOAD} if (t >= count) return;"),
        [99, 137, 113, 101, 97, 129, 129, 128],
    ),
    (
        14,
        "bug",
        "bounds",
        True,
        ("rain[day] == 0 && day < days", "day < days && rain[day] == 0"),
        [2, 1, 0, 0, 3, 2, 1],
    ),
    (15, "bug", "bounds", False, ("x * width", "x * height"), [1, 4, 2, 5, 3, 6]),
]


def examined(names, *texts):
    """Run cells, and return the finding's kind and the shown array of the last launch that they examine."""
    seen = []

    def examine(kernel, grid, block, args, show):
        on_device = tuple(rawsim.asarray(arg) if isinstance(arg, np.ndarray) else arg for arg in args)
        with rawsim.findings() as found, rawsim.step_budget(10**6):
            rawsim.RawKernel(kernel.code, kernel.name, options=kernel.options)(grid, block, on_device)
        parameters = kernel.code.split(f"void {kernel.name}(")[1].split(")")[0].split(",")
        shown = [parameter.split()[-1] for parameter in parameters].index(show)
        seen.append((found[0].kind if found else None, on_device[shown].tolist()))

    names |= {"np": np, "cp": rawsim, "wf": SimpleNamespace(examine=examine, encode=wavefront.encode)}
    for text in texts:
        exec(text, names)
    return seen[-1]


@pytest.mark.parametrize(("number", "cell", "kind", "looks_right", "repair", "right"), BUGS)
def test_a_planted_bug_is_found_and_its_repair_works(number, cell, kind, looks_right, repair, right):
    cells = lesson(number).cells
    earlier = [cells["bug"].text] if cell != "bug" else []
    text = cells[cell].text
    found, output = examined({}, *earlier, text)
    assert found == kind
    assert looks_right is None or (output == right) == looks_right
    assert examined({}, *earlier, text.replace(*repair)) == (None, right)


def test_lesson_11s_shuffle_inside_the_test_for_a_column_is_found():
    relay = lesson(11).definitions()["relay"]
    shuffle, guard = "int up = __shfl_up_sync(0xffffffff, left, 1);", "if (j >= 0 && j < n) {"
    before, inside = relay.code.replace(shuffle, "").replace("if (lane == 0) up = 0;", "").split(guard)
    code = f"{before}{guard} {shuffle} if (lane == 0) up = 0;{inside}"
    bases, lengths, best = (np.array(each, np.int32) for each in ([0, 1, 2, 3], [4], [0]))
    kernel = rawsim.RawKernel(code, "relay", relay.options)
    examination = wavefront.examine(kernel, (1,), (32,), (bases, bases, lengths, best, 4, 1, 4), show="best")
    assert "skipped a call" in str(examination)


def test_lesson_2s_demonstrations_come_out_as_its_prose_says():
    cells, names = lesson(2).cells, lesson(2).definitions()
    solved = wavefront.sweep(names["A"], names["B"]).tolist()
    assert examined(names, cells["in-place"].text) == ("race", solved)
    kind, in_one_block = examined(names, cells["in-place"].text.replace("(16, 16), (1, 1)", "(1, 1), (16, 16)"))
    assert kind == "race" and in_one_block != solved
    assert examined(names, cells["barrier"].text) == (None, solved)
    assert examined(names, cells["barrier-blocks"].text)[0] == "race"
