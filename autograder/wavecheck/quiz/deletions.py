"""The questions on what goes wrong first when a line is deleted.

Which thread goes wrong first depends on their order, so each question follows one thread.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile

from rawsim import KernelError
from rawsim.recording import Event
from wavecheck.quiz.questions import MOST_ELEMENTS, Question, value_questions
from wavecheck.quiz.trace import Trace

MOST_THREADS = 8  # that are asked about, for one line
FARTHEST = 1000  # An element further outside than this comes from an index that overflowed.


def deletion_questions(trace: Trace, line: int, threads: Sequence[int]) -> list[Question]:
    """Return the questions on deleting a line, about the first of these threads that it harms."""
    try:
        changed = trace.without(line)
    except KernelError:
        return []
    kinds = {fault.kind for fault in changed.faults}
    if trace.listing.words(line) == ["__syncthreads", "(", ")", ";"]:
        found = (_early_read(trace, line, thread) for thread in threads) if "race" in kinds else iter(())
    elif kinds:
        found = (_bad_access(changed, thread) for thread in threads)
    else:
        found = (_wrong_value(trace, changed, thread) for thread in threads[:MOST_THREADS])
    questions = (question for each in found for question in each)
    return [
        replace(each, kind="deletion", line=line, text=f"For this question only, delete line {line}. {each.text}")
        for each in islice(questions, MOST_THREADS)
    ]


def _early_read(trace: Trace, barrier: int, thread: int) -> Iterator[Question]:
    """Yield at most one question: which element would `thread` read too early if the line `barrier` were deleted?"""
    if "__syncwarp" in trace.listing.code:
        return
    before = list(takewhile(lambda each: each.kind != "receive", trace.certain[thread]))
    first = next((each for each in before if _needs_barrier(trace, barrier, each)), None)
    if first is None or not trace.listing.has_plain_arrays():
        return
    together = _same_expression(trace, first)
    early = [each for each in together if _needs_barrier(trace, barrier, each)]
    if not early or not set(together) <= set(before) or not all(_has_one_writer(trace, each) for each in early):
        return
    name = trace.launch.thread_name
    pairs = list(dict.fromkeys(f"{each.name}, by {name(each.sources[0].thread)}" for each in early))
    if len(pairs) > MOST_ELEMENTS:
        return
    text = (
        f"Then {name(thread)} could read an element too early, before another thread's write to it. Which is the first "
        "such element that it reads (by the array's declared name), and which thread makes that write?"
    )
    answer = pairs[0] if len(pairs) == 1 else f"any one of: {'; '.join(pairs)}"
    effort = trace.effort(first, with_value=False) + 6
    yield Question("deletion", thread, barrier, text, answer, effort, trace.long_array_reads(thread))


def _needs_barrier(trace: Trace, barrier: int, read: Event) -> bool:
    """Return True for a read of another thread's write, with no barrier between them but the one on this line."""
    if read.kind != "read" or not read.sources or (write := read.sources[0]).thread == read.thread:
        return False
    return set(trace.barriers[read][len(trace.barriers[write]) :]) == {barrier}


def _has_one_writer(trace: Trace, read: Event) -> bool:
    """Return True if only one other thread of the block can have written an element by the time of this read."""
    size = trace.launch.block_size
    writers = {
        each.thread
        for each in trace.writes[read.name]
        if each.thread // size == read.thread // size and len(trace.barriers[each]) <= len(trace.barriers[read])
    }
    return len(writers - {read.thread}) == 1


def _bad_access(changed: Trace, thread: int) -> Iterator[Question]:
    """Yield at most one question: where does `thread` first go out of bounds, or read an unwritten element?

    `changed` is the trace of the kernel with a line deleted.
    """
    count = len(changed.certain[thread])
    if count == len(changed.events[thread]) or not changed.listing.has_plain_arrays():
        return
    event = changed.events[thread][count]
    if event not in changed.first_doubts or abs(event.element) > FARTHEST:
        return
    if {each.name for each in _same_expression(changed, event) if each.note == event.note} != {event.name}:
        return
    kinds = {fault.kind for fault in changed.faults}
    faulty = {fault.array for fault in changed.faults}
    arrays = {each.name: each for each in changed.launch.arrays}
    flat = {name for name, each in arrays.items() if each.argument is not None or len(each.shape) == 1}
    if event.note == "outside" and kinds <= {"bounds", "race"} and faulty <= flat:
        wrong = "goes outside an array. Which is the first element outside that it tries to read or write?"
    elif event.note == "unwritten" and kinds == {"uninitialized"} and faulty <= arrays.keys():
        if event.name in changed.writes:
            return
        wrong = "reads an element that nothing has written. Which is the first (by the array's declared name)?"
    else:
        return
    text = f"Then {changed.launch.thread_name(thread)} {wrong}"
    yield Question("deletion", thread, event.line, text, event.name, count + 2, changed.long_array_reads(thread))


def _wrong_value(trace: Trace, changed: Trace, thread: int) -> Iterator[Question]:
    """Yield at most one question, on the first value of `thread`'s that differs once a line is deleted.

    `trace` is the run of the whole kernel, and `changed` the run without the line.
    """
    before = {question.text: question.answer for _, question in value_questions(trace, thread)}
    for _, question in sorted(value_questions(changed, thread), key=lambda pair: pair[0].step):
        if before.get(question.text, question.answer) != question.answer:
            yield replace(question, text=f"A value then goes wrong. {question.text}")
            return


def _same_expression(trace: Trace, event: Event) -> list[Event]:
    """Return an event and the rest of its expression, in which C leaves the order open. Empty if that is unclear."""
    events = trace.events[event.thread]
    callers = trace.callers(event)
    if not trace.listing.is_whole(event.line) or not trace.has_fixed_turn(event):
        return []
    reads_beside_a_call = (each for each in events if each.kind == "read" and each.line in (event.line, *callers))
    if any(trace.listing.calls(each.line) for each in reads_beside_a_call):
        return []
    rest = []
    for each in takewhile(lambda each: each.line == event.line, events[events.index(event) :]):
        rest.append(each)
        if each.kind != "read":
            break
    return rest
