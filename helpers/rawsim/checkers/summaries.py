"""One pair of shadow entries for eight neighbouring elements, while eight neighbouring lanes access them alike.

Most kernels give neighbouring elements to neighbouring threads. Their entries then differ only in the thread, so a
*summary* has those of the first element, and stands for all eight:

    threads 64 to 71 write x[0] to x[7]      the summary's write entry says "thread 64", and x[3]'s is thread 67's
    thread 9 reads x[3]                      the summary is *spread* over the elements' own entries, and closed

A closed summary stays so until all those entries are too old to race: for global memory until the next launch, and for
shared memory until the next barrier. A kernel's quick checks make summaries, and only they read them. Every other check
spreads them first, so no finding depends on them.
"""

import numpy as np

from rawsim.ir import I64, Code, Fields, Value, vector_of
from rawsim.layout import HAS_EXTRAS, PAIR, SPACES, SPAN, THREAD_SHIFT, Memory, routine, state

_CLOSED = HAS_EXTRAS  # in the write entry. A summary has no extra entries, so the bit is free


def begin(memory: Fields) -> None:
    """Emit code that notes, at a launch's start, that it may make summaries for this Memory."""
    memory.summarised = state(memory.address.code).launch_start


def are_in_use(memory: Fields) -> Value:
    """Emit a test of whether the running launch may have made summaries for this Memory."""
    return memory.summarised.eq(state(memory.address.code).launch_start)


def place(memory: Fields, element: Value) -> Value:
    """Emit code for the address of the summary that covers an element."""
    return memory.summaries + element // SPAN * PAIR


def closed(memory: Fields) -> Value:
    """Emit code for the write entry that a summary has if it is closed now."""
    now = state(memory.address.code)
    return memory.space.eq(SPACES["shared"]).choose(now.epoch_start, now.launch_start) | _CLOSED


def close(memory: Fields, element: Value) -> None:
    """Emit code that brings an element's own entries up to date, and keeps its summary from being used."""
    code = element.code
    with code.when(code.load(place(memory, element)).ne(closed(memory)), likely=False):
        close_summaries(code, memory, element, element)


@routine
def close_summaries(code: Code, address: Value, first: Value, last: Value) -> None:
    """Emit the routine that spreads and closes the summaries of a Memory's elements from `first` to `last`."""
    memory, type = Memory.at(address), vector_of(2 * SPAN, I64)
    mark, table, shadow = closed(memory), memory.summaries, memory.shadow
    # An earlier launch's entries in global memory may yet show a race between streams.
    oldest = memory.space.eq(SPACES["shared"]).choose(state(code).epoch_start, 1)
    lanes = code.constants((index // 2 << THREAD_SHIFT for index in range(2 * SPAN)), I64)
    with code.count(first // SPAN, last // SPAN + 1) as index:
        summary, own = table + index * PAIR, shadow + index * (SPAN * PAIR)
        write, read = code.load(summary), code.load(summary + 8)
        write = (write & _CLOSED).ne(0).choose(0, write)
        with code.when(write.intrinsic("umax", read) >= oldest):
            spread = code.vector([write, read]).picked([0, 1] * SPAN) + lanes
            code.store(own, code.load(own, type, volatile=True).intrinsic("smax", spread))  # see Code.store_where
        code.store(summary + 8, 0)
        code.store(summary, mark)


def latest_entries(shadow: np.ndarray, summaries: np.ndarray, first: int, stop: int) -> np.ndarray:
    """Return the write and the read entry of the elements in a range, each its own or its summary's if that is later.

    An entry from a summary has the thread of the summary's first element.
    """
    own = shadow.view(np.uint64).reshape(-1, 2)[first:stop]
    some = summaries.view(np.uint64).reshape(-1, 2)[first // SPAN : -(-stop // SPAN)]
    some = some * (some & np.uint64(_CLOSED) == 0)
    return np.maximum(own, some.repeat(SPAN, axis=0)[first % SPAN :][: len(own)]) if some.any() else own
