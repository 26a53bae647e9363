"""Stop endless loops by counting rounds, which unlike seconds do not depend on load, and stay open to Interrupt."""

import os
from collections.abc import Callable

from rawsim.analysis.flow import WARP_OPERATIONS, loops
from rawsim.analysis.program import Program
from rawsim.checkers.findings import report
from rawsim.ir import I32, I64, Code, Fields, Value
from rawsim.layout import MAX_THREADS, UNKNOWN, WARP, Fault, Thread, routine, setup, state

RATION = 8192  # loop rounds, or threads, between two looks at the clock
_POLL_TICKS = (1000 if os.name == "nt" else 1_000_000) // 50  # 20 ms of C's clock()
# A lone lane's round is slower than a lone thread's, and a full warp's far quicker than 32 of those. So by default a
# block of several threads gets a quarter of the budget, and four lanes count as one; in a loop with no access, all do.
ROUND_SHIFT, _LIGHT_SHIFT = 2, 5
_DEFAULT, _AFTER_A_FAULT = 300_000_000, 10_000_000


def default(program: Program) -> int:
    """Return the default limit on loop iterations, after which a kernel counts as endless.

    It is lower if a loop has atomics, calls or warp functions, which are slow.
    """
    looping = (step for body in loops(program.flow).values() for block in body for step in block.code)
    slow = any(step.op in ("atom", "red", "call", *WARP_OPERATIONS) for step in looping)
    return _DEFAULT // 6 if slow else _DEFAULT


def hold_gil(code: Code) -> None:
    """Emit code that takes back Python's GIL, if the launch has released it."""
    now = state(code)
    with code.when(now.python.ne(0)):
        code.call("void", "PyEval_RestoreThread", now.python)
        now.python = 0


@routine
def poll(code: Code) -> None:
    """Emit the routine that lets Python run its signal handlers and threads. It returns 1 if a handler raised.

    A launch starts with the GIL, which saves a short one the cost of a hand-over, and gives it up here.
    """
    now, time = state(code), code.call(I32, "clock")
    with code.when(now.python.eq(0) | (time - now.polled_at.resize(32) > _POLL_TICKS)):
        hold_gil(code)
        with code.when(code.call(I32, "PyErr_CheckSignals").ne(0)):
            code.give(1)
        now.polled_at = time.resize(64)
        now.python = code.call(I64, "PyEval_SaveThread")


def first_ration(code: Code) -> Value:
    """Emit code that sets and returns how many loop iterations may pass before the budget is next checked."""
    now, left = state(code), setup(code).budget + 1 - state(code).spent
    now.issued = left.intrinsic("umin", code.value(RATION))
    return now.issued


class Fuel:
    """The loop rounds that a launch may make before it next looks at its budget. `stop` is the label of its end."""

    def __init__(self, code: Code, stop: str) -> None:
        """Emit the counter of the loop iterations left before the next check of the budget. `stop` ends the launch."""
        self._code, self._stop = code, stop
        self._left, self._shift = code.variable(first_ration(code)), setup(code).round_shift

    def burn(self, lanes: Value, line: int | None, thread: Callable[[], Fields], light: bool = False) -> None:
        """Emit code that charges a loop iteration or a call by `lanes` to the budget, and ends the launch if spent.

        `line` and the thread that `thread` gives are what the report then names. A `light` loop only computes, and is
        charged less.
        """
        code = self._code
        shift = self._shift.ne(0).choose(_LIGHT_SHIFT, 0) if light else self._shift
        self._left.set(self._left.get() - (lanes.intrinsic("ctpop").resize(64) - 1 >> shift) - 1)
        with code.when(self._left.get().compare("sle", 0), likely=False):
            self._left.set(refuel(code, self._left.get(), line or 0, thread()))
            code.jump_if(self._left.get().eq(0), self._stop)


@routine
def refuel(code: Code, left: Value, line: Value, who: Value) -> None:
    """Emit the routine that charges a batch of loop iterations to the budget, and reports a timeout if it is spent.

    `left` is what remained of that batch. It returns the size of the next batch, or 0 to end the launch.
    """
    now, run = state(code), setup(code)
    spender = now.block * MAX_THREADS + run.threads_wait.ne(0).choose(0, Thread.at(who).number // WARP)
    with code.when(run.budget_restarts.ne(0) & spender.ne(now.spender)):
        now.spent, now.spender = 0, spender
    now.spent += now.issued - left
    now.work += now.issued - left << run.round_shift
    with code.when(now.spent > setup(code).budget):
        report(code, Fault.TIMEOUT, 0, who, UNKNOWN, 0, line)
        code.give(0)
    # After a fault the values mean little, and there is already something to report.
    with code.when((now.work > run.allowance) | (now.faulted.ne(0) & (now.spent > _AFTER_A_FAULT))):
        code.give(0)
    with code.when(poll(code).ne(0)):
        report(code, Fault.TIMEOUT, 0, who, UNKNOWN, 0, line)  # so that the message can say where it was stopped
        code.give(0)
    code.give(first_ration(code))
