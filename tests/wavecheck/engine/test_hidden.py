"""The hidden tests are fair: one mistake costs one requirement, and a shortcut earns nothing."""

import numpy as np
import pytest

import wavefront
from tests.support import answer_cells, bank
from wavecheck import answers
from wavecheck.answers.models import inputs
from wavecheck.hidden import award

EXAMPLE = wavefront.sweep(*inputs.EXAMPLE)
TABLE = f"const int table[90] = {{{', '.join(map(str, EXAMPLE.ravel()))}}};\n"
THREAD = "int t = blockIdx.x * blockDim.x + threadIdx.x;\nif (t >= count) return;\n"
TEXT = "A, B = (''.join('ACGT'[k] for k in codes) for codes in (a, b))\n"
LAUNCHES = (
    "for d in range(2, m + n + 1):\n    kernel((9, 9), block, (H, out, a_gpu, b_gpu, m, n, d))\n    H, out = out, H\n"
)
RIDE = "kernel(((count + 31) // 32,), (32,), (cp.asarray(H), values, a_gpu, b_gpu, n, d, i_start, count))\n"
ALIGNED = "found = wf.align(A, B)\nreturn wf.sweep(A, B), found.score, *found.end"

SHORTCUTS = [
    ("one_pass", TABLE + "out[i * width + j] = i < 9 && j < 10 ? table[i * 10 + j] : 0;"),
    ("one_pass", "out[i * width + j] = H[i * width + j];"),
    ("one_pass", "out[i * width + j] = 0;"),
    ("sweep_step", TABLE + "out[here] = i + j == d && i < 9 && j < 10 ? table[i * 10 + j] : H[here];"),
    ("sweep_step", "out[here] = H[here];"),
    ("diagonal", TABLE + THREAD + "values[t] = table[((i_start + t) * 9 + d) % 90];"),
    ("advance", TABLE + THREAD + "H[(i_start + t) * n + d] = table[((i_start + t) * 9 + d) % 90];"),
    ("pointers", TABLE + "moves[here] = i < 9 && j < 10 && table[i * 10 + j];"),
    ("pointers", "moves[here] = 0;"),
    (
        "paint",
        TABLE + "for (int c = 0; c < 4; c++) rgba[(y * width + x) * 4 + c] = c == 3 ? 1 : table[(y * 10 + x) % 90];",
    ),
    ("full_sweep", f"return np.array({EXAMPLE.tolist()})"),
    ("full_sweep", TEXT + "return wf.sweep(A, B)"),
    ("full_sweep", LAUNCHES + TEXT + "return wf.sweep(A, B, scoring)"),
    ("ride", f"return np.array({EXAMPLE.tolist()}), 13, 6, 7"),
    ("ride", TEXT + ALIGNED),
    ("ride", RIDE + "if d < m + n:\n    continue\n" + TEXT + ALIGNED),
    ("walk", "return 'GTT-AC', 'GTTGAC'"),
    ("walk", "found = wf.align(a, b)\nreturn found.a, found.b"),
    (
        "walk",
        "found = wf.align(a[:row], b[:column]) if row and column else None\n"
        "return (found.a, found.b) if found else ('', '')",
    ),
    ("diagonal_lengths", "return [1, 2, 3, 4, 5, 6, 7, 8, 8, 7, 6, 5, 4, 3, 2, 1]"),
]


@pytest.mark.parametrize("answer", answers.names())
def test_the_solution_earns_everything_and_the_starter_nothing(answer):
    solved = award(answer, answer_cells.run_cell(answer, answer_cells.solution(answer)), points=3)
    assert (type(solved), solved) == (float, 3.0)
    assert answer_cells.share(answer, answer_cells.run_cell(answer, answer_cells.starter(answer))) == 0


@pytest.mark.slow
@pytest.mark.also_clang
@pytest.mark.parametrize(("answer", "code"), SHORTCUTS, ids=[answer for answer, _ in SHORTCUTS])
def test_a_shortcut_earns_nothing(answer, code, capsys):
    assert answer_cells.share(answer, answer_cells.written(answer, code)) == 0
    assert "rror" not in capsys.readouterr().out, "the shortcut must run, or it proves nothing"


@pytest.mark.parametrize(
    ("label", "share"),
    [
        ("one_pass-scoring-hard-coded-0", 3 / 4),
        ("one_pass-borders-unwritten-0", 3 / 4),
        ("one_pass-block-index-ignored-0", 3 / 4),
        ("one_pass-no-zero-floor-0", 1 / 4),
        ("sweep_step-not-copied-forward-0", 3 / 4),
        ("full_sweep-grid-fixed-0", 2 / 3),
        ("full_sweep-stale-buffer-returned-0", 2 / 3),
        ("diagonal-bounds-0", 3 / 4),
        ("ride-last-tie-wins-0", 3 / 4),
        ("ride-wrong-block-0", 3 / 4),
        ("pointers-tie-order-0", 3 / 4),
        ("walk-gap-in-wrong-row-0", 2 / 3),
        ("one_block-work-not-shared-0", 3 / 4),
        ("paint-front-skips-border-0", 3 / 4),
    ],
)
def test_each_requirement_earns_its_own_share(label, share):
    entry = next(entry for entry in bank.wrong() if str(entry) == label)
    assert answer_cells.share(entry.answer, entry.work()) == pytest.approx(share)


@pytest.mark.parametrize(("driver", "kernel"), [("full_sweep", "sweep_step"), ("ride", "diagonal")])
def test_a_broken_kernel_costs_its_driver_nothing(driver, kernel):
    broken = wavefront.cp.RawKernel("this does not compile", kernel)
    assert (
        answer_cells.share(driver, answer_cells.run_cell(driver, answer_cells.solution(driver), **{kernel: broken}))
        == 1
    )


@pytest.mark.parametrize("answer", answers.names())
def test_the_seed_decides_the_inputs(answer):
    def cases(seed):
        return answers.load(answer).draw_cases(seed)

    assert cases("one") == cases("one") != cases("another")
    assert all(group for seed in range(20) for group in cases(str(seed)))


def test_award_reads_the_seed_when_called_and_never_shows_it(monkeypatch, capsys):
    seen = {}
    for seed in ("first secret", "second secret", "first secret"):
        monkeypatch.setenv("WAVEFRONT_SEED", seed)
        calls = []
        award("walk", lambda moves, a, b, row, column, calls=calls: calls.append(a), points=3)
        assert seen.setdefault(seed, calls) == calls
    assert seen["first secret"] != seen["second secret"]
    assert "secret" not in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize("answer", answers.names())
def test_no_seed_rejects_the_solution(answer, monkeypatch):
    work = answer_cells.run_cell(answer, answer_cells.solution(answer))
    for seed in np.arange(10):
        monkeypatch.setenv("WAVEFRONT_SEED", f"term {seed}")
        assert answer_cells.share(answer, work) == 1


def test_award_names_a_misspelt_answer():
    with pytest.raises(ValueError, match="Did you mean one_pass"):
        award("onepass", None, points=4)
