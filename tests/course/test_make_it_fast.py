"""Lesson 12's scale: each step is reached by an entry that its hints lead to, and no short cut earns anything."""

import functools

import nbformat
import pytest

import rawsim
from benchmarks.strips import STRIPS
from tests.support.declared import judge
from tests.support.lessons import lesson
from wavecheck.engine.declared.check import check_of
from wavecheck.student.commands import main
from wavegrade.authoring.starters import to_solution

pytestmark = pytest.mark.slow
HEAD = """extern "C" __global__
void entry(const int* query, const int* bases, const int* lengths, int* rows, int* best, int m, int count)"""
# The third hint, with none of our own entry's tricks.
GROUPS = """{
    int id = blockIdx.x * blockDim.x + threadIdx.x, t = id / 16, lane = id % 16, first = id / 32 * 2;
    if (first >= count) return;
    int n = t < count ? lengths[t] : 0, base[8], left[8], corner = 0, mine = 0, other = 0, fetched = 0;
    #pragma unroll
    for (int r = 0; r < 8; r++) base[r] = lane * 8 + r < m ? query[lane * 8 + r] : -1, left[r] = 0;
    for (int step = 0, steps = lengths[first] + 15; step < steps; step++) {
        if (step % 16 == 0) fetched = step + lane < n ? bases[(step + lane) * count + t] : 0;
        int j = step - lane, up = __shfl_up_sync(~0u, left[7], 1, 16), fresh = __shfl_sync(~0u, fetched, step % 16, 16);
        other = __shfl_up_sync(~0u, other, 1, 16);
        if (lane == 0) up = 0, other = fresh;
        if (j < 0 || j >= n) continue;
        int diag = corner;
        corner = up;
        #pragma unroll
        for (int r = 0; r < 8; r++) {
            up = max(max(0, diag + (base[r] == other ? MATCH : MISMATCH)), max(up, left[r]) - GAP);
            diag = left[r], left[r] = up, mine = max(mine, up);
        }
    }
    for (int half = 8; half; half /= 2) mine = max(mine, __shfl_down_sync(~0u, mine, half, 16));
    if (lane == 0 && t < count) best[t] = mine;
}"""


@functools.cache
def names():
    found = lesson(12).definitions()
    exec(lesson(12).cells["baseline"].text.split("\n\n\n")[0], found)
    exec(lesson(12).cells["sprint-declared"].text.removesuffix("exercise.check()"), found)
    return found


@functools.cache
def key():
    return names()["exercise"].key("sprint", "a private seed")


def kernel(code, name="entry", strip=4):
    return rawsim.RawKernel(code, name, (*names()["scoring"].defines, f"-DSTRIP={strip}"))


def lesson_11s():
    code = lesson(11).definitions()["cascade"].code.replace("t * width + j", "j * count + t")
    return kernel(
        code.replace("int* best, int m, int count, int width", "int* rows, int* best, int m, int count"), "cascade"
    )


ENTRIES = {
    "lesson 9's": (lambda: names()["baseline"], 2),
    "strips": (lambda: kernel(STRIPS, "strips", 8), 4),
    "lesson 11's": (lesson_11s, 6),
    "groups": (lambda: kernel(HEAD + GROUPS), 8),
    "ours": (lambda: names()["sprint"], 8),
}


@functools.cache
def report_on(entry):
    return judge(key(), ENTRIES[entry][0]())


@pytest.mark.parametrize("entry", ENTRIES)
def test_each_step_is_reached(entry):
    assert report_on(entry).earned == ENTRIES[entry][1]


def test_ours_is_ten_times_cheaper_and_no_step_depends_on_the_compiler(monkeypatch):
    def holds(seconds):
        assert seconds["lesson 9's"] > 12 * seconds["ours"]
        limits = [each.examples[-1][1][0].limit for each in key().requirements if each.is_budget]
        assert seconds["ours"] < 0.8 * limits[-1]
        for entry, (_, points) in ENTRIES.items():
            assert 2 * sum(seconds[entry] <= limit for limit in limits) == points

    holds({entry: report_on(entry).cost[1] for entry in ENTRIES})
    monkeypatch.setenv("RAWSIM_FRONTEND", "clang")
    check, timed = check_of(key()), [each for each in key().examples if each.profiled][-1]
    runs = {entry: check.trial(make()).outcome(timed).run for entry, (make, _) in ENTRIES.items()}
    holds({entry: run.costs["seconds"].amount for entry, run in runs.items()})


def test_groups_that_loop_over_their_own_steps_under_the_full_mask_earn_nothing():
    report = judge(key(), kernel(HEAD + GROUPS.replace("lengths[first] + 15", "n + 15")))
    assert report.earned == 0 and "Divergent warp" in str(report)


def test_a_spare_group_may_return_while_the_others_shuffle_under_the_full_mask():
    body = GROUPS.replace("if (first >= count) return;", "if (t >= count) return;")
    assert body != GROUPS and judge(key(), kernel(HEAD + body)).earned == 8
    for number, cell in ((10, "summit-task"), (11, "question-text"), (12, "sprint-hints")):
        assert "unless it has returned" in lesson(number).cells[cell].text


def known_answers():
    """Right on the timed input that students have, for next to nothing, and honest on every small one."""
    (example,) = (each for each in key().examples if each.profiled and not each.hidden)
    table = f"__device__ int known[] = {{{', '.join(map(str, example.results['best']))}}};\n"
    look_up = (
        "{ int k = blockIdx.x * 128 + threadIdx.x; if (count == 1280) { if (k < count) best[k] = known[k]; return; }"
    )
    return kernel(table + HEAD + look_up + GROUPS[1:])


def on_the_host(grid, block, arguments):
    arguments[4][:] = 0


SHORT_CUTS = {
    "ends early, in a big database alone": lambda: kernel(
        HEAD + GROUPS.replace("lengths[first] + 15", "min(lengths[first], count > 999 ? 95 : 1000) + 15")
    ),
    "skips the shortest sequences": lambda: kernel(HEAD + GROUPS.replace("j >= n)", "j >= n || n < 3)")),
    "knows the visible answers": known_answers,
    "is a Python function": lambda: on_the_host,
}


@pytest.mark.parametrize("entry", SHORT_CUTS)
def test_a_short_cut_earns_nothing_and_has_no_place(entry):
    report = judge(key(), SHORT_CUTS[entry]())
    assert report.mistake != "compile"
    assert (report.earned, report.cost) == (0, None)


@pytest.mark.skipif("NVRTC" not in rawsim.compiler_version(), reason="the entry is this close to a target under NVRTC")
def test_an_entry_just_inside_a_target_keeps_it():
    """The targets are handed out as numbers, so a change of the model must not raise this estimate past 250 µs."""
    assert judge(key(), kernel(STRIPS, "strips", 4)).earned == 4


def test_an_entry_with_its_scores_in_constant_memory_keeps_its_points():
    scores = ", ".join("MATCH" if a == b else "MISMATCH" for a in range(-1, 4) for b in range(4))
    body = GROUPS.replace("(base[r] == other ? MATCH : MISMATCH)", "scores[(base[r] + 1) * 4 + other]")
    assert body != GROUPS
    assert judge(key(), kernel(f"__constant__ int scores[] = {{{scores}}};\n{HEAD}{body}")).earned == 8


def test_submit_gives_the_points_that_the_visible_checks_show(tmp_path, capsys):
    assert main(["lab", str(tmp_path), "--copy-only"]) == 0
    book = nbformat.read(path := next(tmp_path.rglob(lesson(12).path.name)), 4)
    for cell in book.cells:
        if cell.id == "sprint":
            code = to_solution(lesson_11s().code).replace("cascade", "sprint").replace("STRIP", "4")
            cell.source = f"sprint = cp.RawKernel({code!r}, 'sprint', options=scoring.defines)"
        elif cell.source == "YOUR ANSWER HERE":
            cell.source = "Because."
    nbformat.write(book, path)
    assert main(["submit", str(tmp_path), "--only", "12"]) == 0
    out = capsys.readouterr().out
    assert "give your code 6 of 8 points" in out and "so 2 of 10 points would be lost" in out
