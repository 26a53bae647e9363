"""The log that a recorded launch writes: one entry each time a thread passes a point. See recording/instrument.py."""

import ctypes

from rawsim.ir import Code, Fields, Value
from rawsim.layout import Thread, routine, setup, state

LOG_POINT = "__rawsim_log"  # the extern that adds an entry. It takes a point's number and four values
START = 1 << 30  # the point that every thread passes first. It adds no entry
PRINTF = 1 << 29  # added to the number of a point that follows a printf. Its first value becomes that call's number
ENTRY_WORDS = 6  # the point, the thread's number in the grid, and the values


class Log(ctypes.Structure):
    """Where entries go, and which are kept: those of some threads and, unless `watched` is 0, only for that address."""

    _fields_ = tuple(
        (name, ctypes.c_uint64)
        for name in ("entries", "capacity", "count", "first_thread", "end_thread", "watched", "prints")
    )


LOG = Log()


@routine
def log_point(code: Code, who: Value, point: Value, a: Value, b: Value, c: Value, d: Value) -> None:
    """Emit the routine that adds a thread's entry to the debugger's log: a log point's number and four values.

    Once the log is full, or its threads' blocks are done, the launch's budget is taken away, so that it soon stops.
    """
    log = Fields(Log, code.address_of(LOG))
    thread = state(code).block * setup(code).threads + Thread.at(who).number
    with code.when(point.eq(START)):
        with code.when(thread.eq(0)):  # a long launch is undone, and starts again as optimised code
            log.count = 0
            log.prints = 0
        with code.when(state(code).block * setup(code).threads >= log.end_thread):
            setup(code).budget = 0
        code.give()
    prints = (point & PRINTF).ne(0)
    a = prints.choose(log.prints, a)
    log.prints += prints.resize(64)
    with code.when((thread < log.first_thread) | (thread >= log.end_thread) | (log.watched.ne(0) & log.watched.ne(a))):
        code.give()
    with code.when(log.count < log.capacity):
        entry = log.entries + log.count * (8 * ENTRY_WORDS)
        for index, word in enumerate((point & PRINTF - 1, thread, a, b, c, d)):
            code.store(entry + 8 * index, word)
    log.count += 1
    with code.when(log.count > log.capacity):
        setup(code).budget = 0
