"""Notice a kernel that gets the right score without sharing the matrix among its threads."""

from dataclasses import dataclass, replace
from typing import Any

import rawsim
from wavecheck.engine.running.faults import Fault
from wavecheck.engine.running.kernel import Kernel, KernelModel
from wavecheck.engine.running.runner import Outcome

# On a smaller matrix, setting up would hide how the cells are shared.
SIDE = 96
# The share of a warp's threads that work at once is about 0.8 with a thread for each row, and 0.05 if one has them all.
LEAST_AT_ONCE = 1 / 12
# A cell takes about 100 instructions, and over 3,000 if every thread computes it.
MOST_FOR_A_CELL = 1000

ONE_FOR_ALL = "Your best score is right, but one thread does nearly all of the work while the others wait."
ALL_FOR_EACH = "Your best score is right, but your threads take far more steps than one visit to each cell needs."
HINT = (
    "The threads are the loop over rows. On each diagonal, a thread computes at most one cell: the one in its own row, "
    "`i`. Is there a loop of yours that goes through other rows?"
)


@dataclass(frozen=True)
class SharedKernel(Kernel):
    """The runner of a kernel whose threads must share the matrix."""

    def run(self, work: Any, model: KernelModel) -> Outcome:
        """Launch `work`. If it is right on a large matrix, count its steps to see how the work is shared."""
        outcome, case = super().run(work, model), model.case
        if min(case.m, case.n) < SIDE or outcome.faults or outcome.result["best"][0] != case.finished.max():
            return outcome
        with rawsim.tally(warps=True) as tally:
            super().run(work, model)
        if tally.lane_steps < LEAST_AT_ONCE * tally.warp_steps:
            return replace(outcome, faults=(Fault("work-not-shared", ONE_FOR_ALL, hint=HINT),))
        if tally.lane_steps > MOST_FOR_A_CELL * case.size:
            return replace(outcome, faults=(Fault("work-not-shared", ALL_FOR_EACH, hint=HINT),))
        return outcome
