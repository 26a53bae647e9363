"""Each kernel of the tables can be recorded: its events add up to its results, and its fault has a step."""

import numpy as np
import pytest

import rawsim
from rawsim.recording import capture, record_launches
from tests.kernels.buggy import BUGGY
from tests.kernels.case import launch
from tests.kernels.correct import CORRECT

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("case", CORRECT, ids=lambda case: case.name)
def test_the_writes_of_a_correct_kernel_add_up_to_its_results(case):
    with capture() as launches:
        results = launch(rawsim, case)
    recording = record_launches(launches)
    (recorded,) = recording.launches
    assert recorded.steps and not recorded.faults
    assert not any("undefined" in note for note in recording.notes)
    if recording.notes:
        return  # only a part was recorded
    assert not {event.note for event in recording.events} & {"unrecorded", "outside"}
    for array in recorded.arrays:
        if array.argument is not None and (name := list(case.arguments)[array.argument]) in results:
            values = array.values.copy()
            for event in (event for step in recording.steps for event in step.events):
                if event.kind == "write" and event.array is array:
                    values[event.element] = event.value
            np.testing.assert_array_equal(values, results[name].ravel().view(values.dtype), err_msg=name)


@pytest.mark.parametrize(
    "case", [case for case in BUGGY if case.kind not in ("compile", "argument", "launch")], ids=lambda case: case.name
)
def test_the_fault_of_a_buggy_kernel_has_a_step_on_its_line(case):
    with rawsim.step_budget(100_000):
        with capture() as launches, pytest.raises(rawsim.KernelError) as raised:
            launch(rawsim, case)
        recording = record_launches(launches)
    fault = recording.launches[0].faults[0]
    assert str(fault.error) in str(raised.value)
    thread, step = fault.places[0]
    assert recording.steps[step].includes(thread)
    assert case.kind == "timeout" or recording.steps[step].lines[0] == fault.error.locations[0].line
