"""Count the visits to each basic block, and follow a thread block's critical path.

Between two barriers, that path is the slowest warp's.
"""

import ctypes

from rawsim.ir import Code, Fields, Value
from rawsim.layout import (
    CLOCK_SHIFT,
    Record,
    counting_routine,
    record,
    state,
)
from rawsim.profiler.counter_tables import (
    BasicBlock,
    BasicBlockCounts,
    Totals,
    running_tables,
)

_MISS = 256  # about the cycles that a miss takes, only to tell which of two paths is the longer


@record
class _Path(Record):
    """The running block's chain: through its finished phases between barriers, and through the one in progress."""

    cycles: int
    misses: int
    turn: int  # of a warp
    phase: int  # the clock at its start
    phase_cycles: int
    phase_misses: int
    turn_cycles: int  # this and the next two: of the running warp's turn
    turn_misses: int
    waits: int  # a bit for each wait of its present visit


_PATH = _Path()


def block_path(code: Code) -> Fields:
    """Return a handle by which generated code uses the record of the running block's critical path."""
    return _Path.at(code.address_of(_PATH))


def begin_launch(code: Code) -> None:
    """Emit code that forgets the last launch's path."""
    code.fill(code.address_of(_PATH), 0, ctypes.sizeof(_PATH))
    block_path(code).turn = 1


def _end_phase(path: Fields) -> None:
    """Emit code that adds the slowest warp's cycles and misses between two barriers to the block's critical path."""
    path.cycles += path.phase_cycles
    path.misses += path.phase_misses
    path.phase_cycles = path.phase_misses = 0


@counting_routine
def end_block(code: Code) -> None:
    """Emit the routine that adds a finished block's critical path to the launch's totals, and keeps the longest."""
    path, totals = block_path(code), Totals.at(running_tables(code).counts)
    _end_phase(path)
    totals.path_cycles += path.cycles
    totals.path_misses += path.misses
    with code.when(path.cycles + path.misses * _MISS > totals.longest_cycles + totals.longest_misses * _MISS):
        totals.longest_cycles, totals.longest_misses = path.cycles, path.misses
    path.cycles = path.misses = 0
    totals.sectors_written = state(code).sectors_written
    totals.ticks = state(code).now - state(code).launch_start >> CLOCK_SHIFT


def _end_visit(path: Fields) -> None:
    """Emit code that adds the L1 misses waited for in the basic block just ended to the running warp's total."""
    path.turn_misses += (path.waits >> 1).intrinsic("ctpop")
    path.waits = 0


@counting_routine
def count_visit(code: Code, number: Value, lanes: Value) -> None:
    """Emit the routine that counts one execution of basic block `number` by `lanes` of the running warp."""
    tables, path = running_tables(code), block_path(code)
    counts = BasicBlockCounts.at(tables.basic_block_counts, number)
    _end_visit(path)
    counts.executions += 1
    counts.lanes += lanes.intrinsic("ctpop")
    count_on_path(code, counts)
    path.turn_cycles += BasicBlock.at(tables.basic_blocks, number).cycles


@counting_routine
def end_turn(code: Code) -> None:
    """Emit the routine that keeps a stopped warp's cycles and misses, if it is the slowest since the last barrier."""
    path = block_path(code)
    _end_visit(path)
    with code.when(path.phase.ne(state(code).epoch_start)):
        _end_phase(path)
        path.phase = state(code).epoch_start
    with code.when(path.turn_cycles + path.turn_misses * _MISS > path.phase_cycles + path.phase_misses * _MISS):
        path.phase_cycles, path.phase_misses = path.turn_cycles, path.turn_misses
    path.turn_cycles = path.turn_misses = 0
    path.turn += 1


def count_on_path(code: Code, counts: Fields) -> None:
    """Emit code that counts one execution by the running warp towards the critical path.

    Between two barriers, `counts.on_path` rises by the executions of the warp that makes most.
    """
    turn = block_path(code).turn
    with code.when(counts.turn.ne(turn)):
        with code.when(counts.phase.ne(state(code).epoch_start)):
            counts.phase, counts.at_phase_start = state(code).epoch_start, counts.on_path
        counts.turn, counts.by_this_warp = turn, 0
    counts.by_this_warp += 1
    counts.on_path = counts.on_path.intrinsic("umax", counts.at_phase_start + counts.by_this_warp)
