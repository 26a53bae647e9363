"""Real answers with two mistakes: a report names both where their results tell them apart, and never a third."""

from dataclasses import replace

import pytest

from tests.support import answer_cells, bank
from wavecheck import answers
from wavecheck.engine import judging
from wavecheck.engine.modelled.check import SECOND_MISTAKE, THE_FAULT_SHOWN
from wavecheck.student.visible import SEED


def report_on(check, *mistakes):
    """The report on the bank's first example of each mistake, made all at once. A list stands for its own edit."""
    cell, edits = bank.edits(check.name)
    for mistake in mistakes:
        edit = mistake if isinstance(mistake, list) else next(each for name, each in edits if name == mistake)
        cell = bank.edited(cell, edit)
    return judging.judge(check, answer_cells.run_cell(check.name, cell), SEED, with_example=True)


def named_in(report, check):
    return {each.name for each in check.mistakes if each.hint in report.hint}


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("diagonal", "start-row-ignored", "diagonal-reversed"),
        ("interleave", "sequences-sorted-not-indices", "shortest-first"),
        ("tile", "corner-slot-wrong", "slots-within-tile"),
        ("one_block", "cells-left-out", "gap-added"),
    ],
)
def test_both_are_named(name, first, second):
    check = answers.load(name)
    assert named_in(report_on(check, first, second), check) == {first, second}


@pytest.mark.parametrize(
    ("name", "mistake", "fault", "words"),
    [
        ("tile", "wrong-corner-stored", "uninitialized", "Unwritten memory:"),
        ("full_sweep", "first-diagonal-skipped", "uninitialized", "nothing had written"),
        ("one_block", "no-zero-floor", ["last[i] - GAP", "now[i - 1] - GAP"], "Race:"),
    ],
)
def test_a_mistake_is_seen_through_the_values_that_a_fault_leaves(name, mistake, fault, words):
    check = answers.load(name)
    report = report_on(check, mistake, fault)
    assert named_in(report, check) == {mistake}
    assert report.hint.endswith(THE_FAULT_SHOWN) and words in report.evidence.what


def test_a_fault_alone_has_no_second_mistake():
    report = report_on(answers.load("tile"), "uninitialized")
    assert report.mistake == "uninitialized" and "second mistake" not in report.hint


def test_a_mistake_is_named_from_the_runs_that_are_free_of_a_fault():
    check = answers.load("one_block")
    report = report_on(check, "diagonal-wrong-neighbour", "bounds")
    assert named_in(report, check) == {"diagonal-wrong-neighbour"} and "Out of bounds:" in report.other_fault


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("diagonal", "row-off-by-one", "column-wrong"),
        ("diagonal", "thread-index-ignored", "values-indexed-within-block"),
        ("pointers", "zero-not-a-stop", "stops-unwritten"),
        ("scan", "diagonal-overwritten", "best-carried-for-score"),
    ],
)
def test_a_third_that_fits_as_well_is_not_named(name, first, second):
    check = answers.load(name)
    assert named_in(report_on(check, first, second), check) <= {first, second}


def test_one_requirement_names_no_mistake_that_would_spoil_another_which_is_met():
    """Black pixels fit truncated colours, but those would spoil the orange too."""
    paint = answers.load("paint")
    check = replace(paint, mistakes=tuple(each for each in paint.mistakes if each.name == "colours-truncated"))
    assert report_on(check, "tint-always-zero").mistake is None
    assert report_on(check, "colours-truncated", "alpha-not-one").hint.endswith(SECOND_MISTAKE)
