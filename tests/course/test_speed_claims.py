"""What the lessons say of speed: against the profile, and against the SASS where nvdisasm is on the PATH."""

import functools
import re

import pytest

import rawsim
import wavefront as wf
from tests.support.lessons import lesson
from tests.support.sass import count, needs_nvdisasm, sass

SCORING = wf.Scoring().defines
ATOMIC, LOCAL = r"REDG?\.|ATOM", "LDL|STL"


def run_cells(number, wanted):
    names = {"__name__": "__main__"}
    for cell in lesson(number).cells.values():
        if cell.kind == "code" and not cell.is_declaration and wanted(cell.id):
            exec(cell.text, names)
    return names


@functools.cache
def lesson_10():
    return run_cells(10, lambda name: "figure" not in name and name != "roofline")


@pytest.mark.slow
@pytest.mark.also_clang
def test_lesson_6_quotes_the_estimate_of_a_launch_at_every_size(capsys):
    run_cells(6, {"setup", "restated", "time"}.__contains__)
    (micros,) = set(re.findall(r"([\d.]+) µs a launch", capsys.readouterr().out))
    text = lesson(6).cells["bug-text"].text
    assert f"about {micros} µs at every size" in text and f"adds is the {float(micros) - 5:.1f}:" in text


@pytest.mark.slow
@pytest.mark.also_clang
def test_lesson_9s_layout_pays_only_while_its_data_fits_in_the_cache(capsys):
    run_cells(9, {"setup", "database", "scan", "rank", "interleave", "time"}.__contains__)
    speeds = re.findall(r": (\d+) billion cells a second", capsys.readouterr().out)
    short, short_interleaved, whole, whole_interleaved = map(int, speeds)
    assert "three to four times as fast" in lesson(9).cells["bug-text"].text
    least = 3.5 if rawsim.compiler_version().startswith("NVRTC") else 3
    assert least < short_interleaved / short <= 4 and 1 <= whole_interleaved / whole < 1.25
    assert whole_interleaved < short


@pytest.mark.slow
def test_lesson_10s_contention_is_real_and_its_queue_is_merged():
    names, cells = lesson_10(), lesson(10).cells
    direct, by_block, queue, tree = (names[name] for name in ("direct", "by_block", "by_queue", "by_tree"))
    assert direct.limit == "atomics" and direct.atomic_updates == direct.atomics == pytest.approx(290_000, rel=0.02)
    assert direct.seconds > 4 * by_block.seconds
    assert f"`atomicMax` {queue.atomics:,} times, and `tree` {tree.atomics} times" in cells["tree-text"].text
    assert f"about {round(queue.atomic_updates, -2):,}, and not {queue.atomics:,}" in cells["summit-task"].text
    assert queue.seconds == pytest.approx(tree.seconds, rel=0.1)


@pytest.mark.slow
@pytest.mark.also_clang
def test_lesson_10_quotes_the_errors_that_a_profile_admits_to():
    printed, text = str(lesson_10()["along"]), lesson(10).cells["advance-text"].text
    assert all(words in printed and words in text for words in ("24 kernels", "within 15%", "1.7 times off"))
    assert "was 5.8 times off" in printed and "nearly six times off" in text


@pytest.mark.slow
def test_summit_lies_lower_on_the_roofline_than_tree_and_finishes_first():
    names = lesson_10()
    tree, summit = names["by_tree"], names["profile_of"](names["summit"])
    rates = [each.costliest.integer_operations / each.seconds for each in (tree, summit)]
    assert summit.seconds < tree.seconds and rates[1] < rates[0]


@pytest.mark.slow
def test_the_tiles_atomic_is_not_their_limit():
    tiles = lesson_10()["tiles"]
    assert tiles[34].costliest.terms["atomics"] < tiles[34].seconds / 10 and tiles[33].seconds > 3 * tiles[34].seconds


def code_in(number, cell):
    return lesson(number).cells[cell].text.split("'''")[1]


@needs_nvdisasm
@pytest.mark.parametrize("architecture", [75, 80, 90])
def test_the_sass_merges_queue_and_not_the_counting(architecture):
    kernels = sass(code_in(10, "counting") + code_in(10, "tree"), architecture)
    direct, queue = kernels["count_direct"], kernels["queue"]
    assert count(direct, ATOMIC) == 1 and not count(direct, "SHFL|REDUX|VOTE|MATCH")
    assert count(queue, "SHFL") == 5 if architecture == 75 else count(queue, "REDUX") == 1


def cascade(strip, architecture=75, change=("", "")):
    code = lesson(11).definitions()["cascade"].code.replace(*change)
    return sass(code, architecture, (*SCORING, f"-DSTRIP={strip}"))["cascade"]


@needs_nvdisasm
def test_cascade_keeps_its_scores_in_registers_until_they_spill():
    assert [bool(count(cascade(strip), f"{LOCAL}|LDS|STS|BAR")) for strip in (4, 24, 64, 128)] == [0, 0, 0, 1]
    assert count(cascade(16, change=("#pragma unroll", "#pragma unroll 1")), LOCAL)
    assert not count(cascade(16, change=("#pragma unroll", "")), LOCAL)


@needs_nvdisasm
def test_dpx_saves_an_instruction_for_each_cell_on_an_h100_and_none_on_a_t4():
    pair = "base[r] == other ? MATCH : MISMATCH"
    change = f"max(max(0, diag + ({pair})), ", f"__viaddmax_s32_relu(diag, {pair}, "
    saved = {
        architecture: count(cascade(16, architecture), "[^N]") - count(cascade(16, architecture, change), "[^N]")
        for architecture in (75, 90)
    }
    assert abs(saved[75]) <= 2 and saved[90] == 16
    assert count(cascade(16, 90), "VIMNMX3")
