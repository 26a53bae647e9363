"""A failed check shows a small input, what was printed, and the steps behind the wrong value. Its advice is honest."""

import functools
from dataclasses import replace

import numpy as np
import pytest

import rawsim
import wavefront as wf
from tests.support import answer_cells, bank
from tests.support.lessons import LESSONS
from tests.support.small_kernels import SHIFT
from wavecheck.engine.awarding import award_exercise
from wavecheck.engine.declared.check import check_of
from wavecheck.engine.judging import judge
from wavecheck.engine.recorded import storage
from wavecheck.engine.rendering import html
from wavecheck.engine.tracing import add_trace
from wavecheck.grading import handout
from wavegrade.authoring.ladder import ladder
from wavegrade.exercise import Exercise, Launch, blank

SHUFFLE = "int up = __shfl_up_sync(0xffffffff, left, 1);\n        if (lane == 0) up = 0;\n"
GUARD = "        if (j >= 0 && j < n) {\n"
SWAP = "int* older = last;\n        last = now;\n        now = older;"


@functools.cache
def released_key(answer):
    page = next(page for page in LESSONS if answer in page.answers)
    return storage.loads(handout.read(page.released.path.with_suffix(handout.SUFFIX)).keys[answer])


def edited(answer, *edits):
    return answer_cells.run_cell(answer, bank.edited(answer_cells.solution(answer), edits))


def report_on(answer, *edits, **changes_to_key):
    check, work = check_of(replace(released_key(answer), **changes_to_key)), edited(answer, *edits)
    return add_trace(judge(check, work), check, work)


@pytest.mark.parametrize("start", ["-100", "-9999", "-32768"])
def test_a_global_alignment_fails_if_its_gaps_start_at_a_score_that_can_win(start):
    report = report_on("global_scan", "-1000000", start)
    assert [each.status for each in report.verdicts] == ["passed", "passed", "failed"]


def words(report):
    return " ".join(str(report).split())


@pytest.mark.parametrize(
    ("answer", "edits", "said", "unsaid"),
    [
        (
            "cascade",
            ("lane * STRIP + r", "lane + 32 * r"),
            "lane 0 reads query[0] and then query[32]",
            "past the query",
        ),
        ("sprint", ("j * count + pair", "pair * count + j"), "yours can have used only `bases[", "General advice"),
        ("relay", (SHUFFLE + GUARD, GUARD + SHUFFLE), "Make the call in every lane", "General advice"),
        ("wfa", (SWAP, f"if (t == 0) {{ {SWAP} }}\n__syncthreads();"), "disagree about a pointer", "comes between"),
        ("local_scan", ("* 24", "* 20", "diag = up;", "diag = score;"), "overwrite it. There is a second", "General"),
        ("relay", ("left, 1)", "left, 2)"), "from lane 0's left =", "no thread ran"),
        ("relay", ("j >= 0 &&", "j > 0 &&"), "no thread ran this line", "General advice"),
        ("relay", ("n + 31", "n"), "j < n) { true only in thread 0 ", "no thread ran"),
        ("summit", ("threadIdx.x == 0", "k == 0"), "true only in thread 0 of block 0 ", "no thread ran"),
        ("summit", ("half > 0", "half > 1"), "went round with half = 16, 8, 4, 2 ", "General advice"),
        ("skewed", ("i] - GAP", "i + 1] - GAP"), "which no thread read", "General advice"),
        ("wfa", (SWAP, "last = now;\nnow = last;"), "set `last` to `&now[0]`, and line", "barrier missing"),
        ("wfa", ("now[n + 1] == m", "now[n] == m"), "read now[1] = -1", "pointers are the same"),
        ("skewed", ("i] - GAP", "i + 1] - GAP"), "`D[7]` (row 3, column 1):", "got as far as"),
        ("wfa", ("now[n + 1] == m", "now[n - m] == m"), "Out of bounds: wfa read now[-", "Endless loop"),
        ("global_scan", ("H[(n - 1) * count + t]", "H[n - 1]"), "Race:", "There is also this fault"),
        ("summit", ("atomicMax(", "*best = atomicMax("), "(as it was before the atomic)", "no thread ran"),
        ("summit", ("__syncthreads", "__syncwarp"), "They need a __syncthreads()", "Unwritten memory"),
        ("skewed", ("i] - GAP", "i + 1] - GAP"), "depends on `D[5]` (row 2, column 1)", "got as far as"),
        ("local_scan", ("F[k] - extend", "NEVER"), "residues[:, 0] = [", "], ["),
        ("convolve", ("weights[k] *", "weights[8 - k] *"), "weights[0] = ", "no thread ran"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isidentifier() else "",
)
def test_a_report_shows_the_cause_and_gives_no_false_advice(answer, edits, said, unsaid):
    text = words(report_on(answer, *edits))
    assert said in text and unsaid not in text, text


def test_an_unforeseen_mistake_is_followed_back_to_the_rows_that_a_lane_read():
    text = words(report_on("cascade", "lane * STRIP + r", "lane + 32 * r", mistakes=(), pairs=()))
    assert "base[1] = -1, from i = 32" in text


def summit_with(body):
    code = f"""extern "C" __global__ void summit(const int* scores, int* best, int count) {{
        int k = blockIdx.x * blockDim.x + threadIdx.x, mine = k < count ? scores[k] : 0;
        {body}
    }}"""
    check, work = check_of(replace(released_key("summit"), mistakes=(), pairs=())), rawsim.RawKernel(code, "summit")
    return add_trace(judge(check, work), check, work)


def test_a_right_value_that_is_lost_on_its_way_is_followed_forwards():
    report = summit_with("""int most = mine;
        for (int d = 16; d; d /= 2) {
            int theirs = __shfl_down_sync(~0u, mine, d);
            most = max(most, theirs);
        }
        if (threadIdx.x % 32 == 0) atomicMax(best, most);""")
    (finding,) = report.trace.findings
    assert finding.startswith("The right value is that of `scores[31]`. It got as far as `most`, in thread 30 ")
    assert "thread 30, when d = 1: theirs = 1807, from lane 31's mine = 1807" in report.trace.steps


def test_a_value_is_followed_back_past_atomics_that_changed_nothing():
    chain = summit_with("mine += 1;\natomicMax(best, mine);").trace.chain
    assert chain.count("(atomically)") == 2 and "which came from mine = " in chain


def test_a_loop_on_one_line_shows_two_rounds_and_no_old_values_of_its_counter():
    steps = summit_with("""__shared__ int s[4];
        if (k == 0) for (int b = 0; b < 4; b++) s[b] = 7;
        if (k == 0) atomicMax(best, s[2]);""").trace.steps
    assert "wrote s[2] = 7, from b = 2\n" in steps and "when b = 3: wrote s[3] = 7" in steps


def test_a_constant_is_not_traced_to_the_condition_of_an_earlier_statement_on_its_line():
    steps = summit_with("""__shared__ int s[2];
        if (k == 0) {
            s[0] = mine > 5 ? 1 : 2; s[1] = 7;
            atomicMax(best, s[0] + s[1]);
        }""").trace.steps
    assert "wrote s[0] = 1, from mine = " in steps and "s[1] = 7, from" not in steps


def test_a_right_value_that_another_thread_writes_over_is_shown():
    *_, finding = summit_with("if (k == 0) *best = mine;\n__syncthreads();\nif (k == 1) *best = -5;").trace.findings
    assert finding == (
        "`best[0]` had the right value, from thread 0 of block 0 on line 3. Then thread 1 of block 0 on line 5 wrote "
        "over it."
    )


def test_a_missing_write_is_traced_to_both_threads_that_wrote_its_neighbour():
    error = answer_cells.failure("advance", edited("advance", "i_start + t", "i_start + t * (t > 1)"))
    assert "Both thread 0 of block 0 and thread 1 of block 0 wrote `H[" in words(error)
    assert "thread 1: i = 1, from" in words(error)


def test_requirements_that_an_earlier_error_keeps_from_being_tried_are_not_called_failed():
    cell = """def interleave(sequences):
    lengths = [len(each) for each in sequences]
    order = [lengths.index(length) for length in sorted(lengths, reverse=True)]
    bases = np.zeros((max(lengths), len(order)), np.int32)
    for t, k in enumerate(order):
        bases[: lengths[k], t] = sequences[k]
    return order, bases"""
    text = words(answer_cells.failure("interleave", answer_cells.run_cell("interleave", cell)))
    assert "each index of the sequences once" in text and (text.count("✗"), text.count("(not tried yet)")) == (1, 2)


def test_a_race_between_blocks_is_not_put_down_to_the_numbering_of_threads_alone():
    copying = "if (i > 0 &&", "out[here] = H[here];\n__syncthreads();\nif (i > 0 &&"
    no_else = "} else {\n        out[here] = H[here];", ""
    error = answer_cells.failure("sweep_step", edited("sweep_step", *no_else, *copying, "score(H,", "score(out,"))
    assert "does a thread read what another block writes" in words(error)


def test_a_legend_says_what_its_marks_mean_in_that_table():
    error = answer_cells.failure("ride", edited("ride", "> best", ">= best"))
    assert "[ ] your cell ( ) the right cell" in words(error)


def test_general_advice_says_that_it_is_general():
    report = report_on("skewed", "i - 1] - GAP", "i - 1] + GAP")
    assert f"may not apply to your code: {report.general_advice}" in words(report) and report.general_advice


def test_what_a_kernel_prints_is_shown_as_text_and_cut_short(capsys):
    printing = 'printf("<b>lane %d\\n", lane); diag = left;'
    report = report_on("relay", "diag = up;", printing)
    assert "<b>lane 0" in str(report) and "more lines" in str(report) and "<b>" not in html.render(report)
    assert "<b>" not in capsys.readouterr().out
    assert "your code printed: at 0" in words(
        answer_cells.failure("diagonal", edited("diagonal", "int i =", 'printf("at %d\\n", t); int i = 0 * t + 1 +'))
    )


def test_the_debugger_opens_the_smallest_input_at_the_wrong_value():
    report = report_on("relay", "diag = up;", "diag = left;")
    value = report.counterexample.wrong_value
    assert report.counterexample.input.elements < 12 and "wf.debug()" in str(report)
    assert f"best[0] is {value.got}, and should be {value.right}" in str(wf.debug())


def test_the_debugger_forgets_a_failure_once_that_answer_passes():
    report_on("relay", "diag = up;", "diag = left;")
    assert report_on("skewed").passed and "last check of relay failed" in str(wf.debug())
    assert report_on("relay").passed and "nothing to open" in str(wf.debug())


def test_the_debugger_forgets_a_launchs_fault_once_a_check_passes():
    with pytest.raises(rawsim.KernelError):
        SHIFT((1,), (4,), (rawsim.zeros(4, np.int32), rawsim.zeros(4, np.int32), 4))
    assert wf.debug().recording.launches[0].faults
    assert report_on("skewed").passed and "nothing to open" in str(wf.debug())


def test_the_debugger_names_the_budget_that_was_missed():
    report_on("summit", "if (threadIdx.x == 0)", "if (threadIdx.x < 1) for (int k = 0; k < 2; k++)")
    assert "missed its budget for atomics" in str(wf.debug())


def test_the_debugger_opens_a_drivers_launches_and_shows_no_solution():
    error = answer_cells.failure("full_sweep", edited("full_sweep", "range(2,", "range(3,"))
    recording = wf.debug().recording
    assert "wf.debug()" in str(error) and recording.launches[0].scalars["d"] == 3
    assert "MATCH" not in recording.launches[0].source


def test_two_mistakes_of_a_modelled_check_are_both_named():
    error = answer_cells.failure(
        "one_pass", edited("one_pass", "- GAP", "+ GAP", "MATCH : MISMATCH", "MISMATCH : MATCH")
    )
    assert "There is a second mistake too, unless one slip makes both." in words(error)


def test_a_key_with_no_ladder_gives_the_same_verdicts_and_still_explains():
    edits = "left, 1)", "left, 2)"
    old = report_on("relay", *edits, ladder=(), pairs=())
    assert old.verdicts == report_on("relay", *edits).verdicts and old.trace.steps


def test_a_ladder_has_only_inputs_that_can_be_made_and_never_fails_an_answer():
    source = 'extern "C" __global__ void twice(const int* x, int* out, int n) {{ if (threadIdx.x < n) {}; }}'

    def twice(statement):
        return rawsim.RawKernel(source.format(statement), "twice")

    def inputs(rng, n):
        assert n > 1
        return Launch(1, 32, x=rng.integers(1, 9, n, np.int32), out=blank(n, np.int32), n=n)

    exercise = Exercise(twice("out[threadIdx.x] = 2 * x[threadIdx.x + (n == 3)]"), inputs)
    exercise.require("doubles", [20])
    key = replace(exercise.key("twice", None), ladder=ladder(exercise, "twice"))
    sizes = {rung.example.given.arguments["n"] for rung in key.ladder}
    assert {2, 4} <= sizes and not {1, 3} & sizes
    assert judge(check_of(key), twice("out[threadIdx.x] = n < 20 ? 0 : 2 * x[threadIdx.x]")).passed
    assert "`n` = 2," in judge(check_of(key), twice("out[threadIdx.x] = 0")).smallest


def test_a_tick_says_so_if_a_fault_shows_on_its_cases_too():
    early = "    if (i == 0 ||", "    int early = a[i - 1];\n    if (early > 9) return;\n    if (i == 0 ||"
    text = words(answer_cells.failure("one_pass", edited("one_pass", *early)))
    assert "read a[-1]" in text and "spare threads (apart from what fails another check)" in text
    assert "apart from" not in words(answer_cells.failure("one_pass", edited("one_pass", "- GAP", "- 2")))


def test_a_tick_says_so_if_values_that_another_check_is_about_are_wrong_on_its_cases():
    text = words(answer_cells.failure("one_pass", edited("one_pass", "width + j] = 0", "width + j] = 7")))
    assert "✓ is right for any scoring (apart from what fails another check)" in text
    assert "from whatever H holds (apart" not in text


def test_a_further_fault_says_which_thread_had_it():
    error = answer_cells.failure("diagonal", edited("diagonal", "blockDim.x", "32", "t >= count", "t > count"))
    assert "First seen in thread 1 of block 0" in words(error).partition("There is also this fault")[2]


def test_a_failure_is_not_moved_to_an_input_with_much_larger_numbers():
    report = report_on("global_scan", "-open - j * extend", "-open + j * extend")
    assert report.counterexample.input.arguments["open"] <= 12
    assert report_on("global_scan", "-1000000", "-9999").counterexample.input.arguments["open"] == 20_000


BARRIER = "        }\n        __syncthreads();"


@pytest.mark.parametrize(
    ("edits", "said"),
    [
        ((BARRIER, "}\n", "atomicMax", "__syncthreads(); atomicMax"), "on line 13 and on line 29 are outside the loop"),
        (
            (BARRIER, "}\nif (d == m + n) __syncthreads();"),
            "on line 22 is in a branch that a round of the loop can skip",
        ),
        (("last[i - 1]", "now[i - 1]"), "on line 22 is not between the two"),
    ],
)
def test_a_race_says_why_the_barriers_that_are_there_do_not_help(edits, said):
    assert f"The __syncthreads() {said}" in words(answer_cells.failure("one_block", edited("one_block", *edits)))


def graded(key, work, capsys):
    award_exercise(work, 1, storage.dumps(key))
    return " ".join(capsys.readouterr().out.split())


def test_a_graded_report_follows_a_wrong_value_back(capsys):
    text = graded(released_key("relay"), edited("relay", "left, 1)", "left, 2)"), capsys)
    assert "from lane 0's left =" in text and "wf.debug" not in text
    answer_cells.share("one_pass", edited("one_pass", "+ s;", "+ s + 7;"))
    assert "Your kernel on this input" in capsys.readouterr().out


STASH = 'extern "C" __global__', '__device__ int kept;\nextern "C" __global__'


def test_a_graded_report_has_no_trace_that_could_show_a_hidden_input(capsys):
    key, wrong = released_key("relay"), ("left, 1)", "left, 2)")
    hidden = replace(key, examples=tuple(replace(each, hidden=True) for each in key.examples))
    keeping = edited("relay", *wrong, *STASH, "diag = up;", 'diag = up; printf("kept %d", atomicMax(&kept, m));')
    for text in (graded(hidden, edited("relay", *wrong), capsys), graded(key, keeping, capsys)):
        assert "0 of 3" in text and "Your kernel on this input" not in text and "kept" not in text


def test_grading_runs_no_right_answer_again_and_survives_an_error_in_a_trace(monkeypatch, capsys):
    calls = []
    monkeypatch.setattr("rawsim.recording.capture", lambda: calls.append(1) or 1 / 0)
    assert answer_cells.share("one_pass", edited("one_pass")) == 1 and not calls
    assert (
        answer_cells.share("one_pass", edited("one_pass", "out[i * width + j] = 0", "out[i * width + j] = 7")) == 0.75
    )
    assert calls


def test_the_debugger_opens_the_recording_that_the_check_made(monkeypatch):
    report_on("relay", "left, 1)", "left, 2)")
    monkeypatch.delattr("wavefront.debugger.opening.record_launches")
    assert wf.debug().recording.wrong.name == "best[0]"
