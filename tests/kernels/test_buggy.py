"""A buggy kernel is refused with the right kind of finding, on the right line."""

import pytest

import rawsim
from rawsim.settings import optimised
from tests.kernels.buggy import BUGGY
from tests.kernels.case import launch


def cases(*kinds):
    return pytest.mark.parametrize("case", [case for case in BUGGY if case.kind in kinds], ids=lambda case: case.name)


def finding(case):
    with pytest.raises(rawsim.KernelError) as raised, rawsim.step_budget(100_000):
        launch(rawsim, case)
    assert raised.value.kind == case.kind, str(raised.value)
    assert case.mentions in str(raised.value)
    return raised.value


@cases("bounds", "uninitialized", "barrier", "timeout", "compile")
def test_the_line_is_named_and_quoted(case):
    error = finding(case)
    assert error.line in case.marked_lines, str(error)
    assert case.code.split("\n")[error.line - 1].strip()[:40] in str(error)
    assert case.mentions in str(error)


@cases("race")
def test_a_race_names_both_lines_and_two_threads(case):
    error = finding(case)
    first, second = error.locations
    assert error.line in case.marked_lines, str(error)
    assert {first.line, second.line} == case.marked_lines, str(error)
    assert (first.block, first.thread) != (second.block, second.thread)
    assert first.write or second.write


@cases("argument", "launch")
def test_a_bad_launch_is_refused(case):
    assert case.mentions in str(finding(case))


@pytest.mark.slow
@cases("bounds", "timeout")
def test_bounds_checks_alone_still_find_it(case):
    with optimised(), rawsim.checks("bounds"):
        assert finding(case).line in case.marked_lines


@pytest.mark.slow
@cases("bounds", "race", "uninitialized", "barrier", "timeout")
def test_optimised_code_finds_the_same(case):
    with optimised():
        assert finding(case).line in case.marked_lines
