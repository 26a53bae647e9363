"""Decide whether it matters that a shuffle read from a lane which took no part in it.

CUDA leaves that value undefined, and correct kernels often fetch one and drop it. So the launch is run again with other
fillers in its place. It is a fault only if the arrays, the printed text or the other findings then change.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from rawsim.device.memory import Allocation
from rawsim.layout import FILLER, Fault, LaunchSetup
from rawsim.reports import printf
from rawsim.reports.finished_launch import FinishedLaunch

# A filler, and what each lane adds to that of the lane before, so that two fillers cannot cancel. Among them are a
# value that wins and one that loses in each of +, *, &, |, min and max, for signed, unsigned and floating types.
_USUAL = FILLER, 0
_OTHERS = (0, 0), (0x7F7FFFFF, 0), (0xFF7FFFFF, 0), (0x80000000, 0x00010205)
_WORTH_COPYING, _AND_FOR_EACH_THREAD = 1 << 20, 256  # bytes

Contents = list[np.ndarray]


class AbsentLanes:
    """Follows the launches of one kernel that has shuffles."""

    def __init__(self) -> None:
        """Start with no saved arrays, and assume that the first launch's shuffles may read an inactive lane."""
        self._expected = True
        self._changing: Sequence[Allocation] = ()
        self._before: Contents | None = None

    def prepare(self, changing: Sequence[Allocation], threads: int) -> None:
        """Copy the arrays that a launch may write, so that it can be run again if a shuffle reads an inactive lane.

        They are not copied if that costs more than the launch and the last one read no such lane. The runs that are
        compared then all start from what the launch left.
        """
        cheap = sum(each.size for each in changing) <= _WORTH_COPYING + _AND_FOR_EACH_THREAD * threads
        self._before = _copy(changing) if cheap or self._expected else None
        self._changing, self._expected = changing, False

    def judge(
        self, finished: FinishedLaunch | None, run: Callable[[FinishedLaunch, bytes], FinishedLaunch]
    ) -> FinishedLaunch | None:
        """Decide whether a shuffle's read of an inactive lane affects the results, by running again with other values.

        Return the launch with one such finding kept if it does, and with none if not.
        """
        changing, before, self._changing, self._before = self._changing, self._before, (), None
        if not finished or not (suspects := [each for each in finished.found if each[1] == Fault.ABSENT_LANE]):
            return finished
        self._expected, left = True, _copy(changing)
        start = left if before is None else before

        def again(filler: tuple[int, int], site: int = 0) -> object:
            """Run the launch again from its start, with `filler` for inactive lanes. Return its faults and output."""
            _restore(changing, start)
            packet = bytearray(finished.packet)
            setup = LaunchSetup.from_buffer(packet)
            setup.filler, setup.filler_step = filler
            setup.filler_site, setup.allowance = site, 1 << 63
            return _effects(run(finished, bytes(packet)))

        def differs(filler: tuple[int, int], site: int = 0) -> bool:
            """Return True if running with `filler` as an inactive lane's value changes the faults, output or arrays."""
            return again(filler, site) != effects or not all(map(np.array_equal, (a.bytes for a in changing), contents))

        try:
            effects, contents = (again(_USUAL), _copy(changing)) if before is None else (_effects(finished), left)
            telling = next(filter(differs, _OTHERS), None)
            guilty = []
            if telling and not differs(_USUAL):  # or else the launch reads other garbage, and varies by itself
                guilty = [next((each for each in suspects if differs(telling, each[0])), suspects[0])]
        finally:
            _restore(changing, left)
        return replace(finished, found=[each for each in finished.found if each[1] != Fault.ABSENT_LANE] + guilty)


def _effects(finished: FinishedLaunch) -> object:
    """Return a launch's faults, apart from reads of unwritten memory, and its printed text, to compare two runs by."""
    faults = {
        (site, fault) for site, fault, _ in finished.found if fault < Fault.SAME_VALUE and fault != Fault.UNWRITTEN
    }
    return faults, printf.output(finished.printed, finished.state.printed)


def _copy(allocations: Sequence[Allocation]) -> Contents:
    """Return a copy of each allocation's bytes."""
    return [allocation.bytes.copy() for allocation in allocations]


def _restore(allocations: Sequence[Allocation], contents: Contents) -> None:
    """Copy saved bytes back into each allocation."""
    for allocation, saved in zip(allocations, contents, strict=True):
        allocation.bytes[:] = saved
