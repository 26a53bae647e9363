"""Advice that several kernels share, each piece with the evidence that it needs."""

import math
from dataclasses import replace

from wavecheck.answers.models.cases import DEFAULT, KernelCase
from wavecheck.engine.requirements import Advice
from wavecheck.engine.running.kernel import KernelModel

WRONG_OR_ASTRAY = (None, "bounds", "race", "uninitialized")
_ACROSS_BLOCKS = "If both are right: does a thread read what another block writes in the same launch?"


def in_one_exact_block(case: KernelCase) -> KernelCase:
    """Return the case with one block of exactly the threads that it needs."""
    return replace(case, block=None, spare=0)


def has_spare_threads(model: KernelModel) -> bool:
    """Return True if the launch has more threads than the work needs."""
    return model.threads.thread_idx.shape[1] > math.prod(model.needed())


def has_several_blocks(model: KernelModel) -> bool:
    """Return True if the launch has more than one block."""
    return math.prod(model.grid()) > 1


SCORING = Advice(
    "The same input works with +3, -3 and 2. Look for a place that relies on those numbers, or on scores being small.",
    without=lambda case: replace(case, scoring=DEFAULT),
)
LAUNCH = (
    Advice(
        "The same input works when there are no spare threads. A launch holds whole blocks, so there may be more "
        "threads than work. What should the others do?",
        when=lambda model: has_spare_threads(model) and not has_several_blocks(model),
        without=in_one_exact_block,
        faults=WRONG_OR_ASTRAY,
    ),
    Advice(
        "The same input works within one block. Work out by hand what your code gives the first thread of block 1 to "
        f"do, and whether your guard lets it. {_ACROSS_BLOCKS}",
        when=lambda model: has_several_blocks(model) and not has_spare_threads(model),
        without=in_one_exact_block,
        faults=WRONG_OR_ASTRAY,
    ),
    Advice(
        "The same input works in one block with no spare threads. What does your code give the first thread of block "
        f"1 to do, and what does a thread do that has no work? {_ACROSS_BLOCKS}",
        without=in_one_exact_block,
        faults=WRONG_OR_ASTRAY,
    ),
)
OBLONG = Advice(
    "It works on square matrices. Look at where m and n are used: m counts rows, and n columns.",
    when=lambda model: model.case.m != model.case.n and model.case.block is None,
    faults=WRONG_OR_ASTRAY,
)
