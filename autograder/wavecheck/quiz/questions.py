"""The questions on a kernel as it stands: a value in one thread, and the elements that a line touches."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from rawsim.recording import Event
from wavecheck.quiz.listing import is_pencil_number
from wavecheck.quiz.trace import Element, Trace

ORDINALS = ("first", "second", "third", "fourth")
MOST_ELEMENTS = 5  # in one answer


@dataclass(frozen=True)
class Question:
    """A question about one thread and one line. Code in its `text` stands between backticks.

    An "index" follows from the thread's number, and a "value" from the arrays too. `effort` estimates its pencil
    steps. It `needs` these elements of long arrays to be shown.
    """

    kind: Literal["index", "value", "elements", "deletion"]
    thread: int
    line: int
    text: str
    answer: str
    effort: float
    needs: frozenset[Element]

    @property
    def is_easy_to_guess(self) -> bool:
        """Whether the answer is 0 or 1, a truth value or a first element."""
        return self.answer in ("0", "1") or self.answer.endswith(("[0]", "(0)", "(1)"))


def format_value(value: float) -> str:
    """Return a pencil number as a student would write it."""
    if isinstance(value, bool):
        return "true (1)" if value else "false (0)"
    return f"{value + 0:g}"  # Adding 0 turns -0.0 into 0.0.


def value_questions(trace: Trace, thread: int) -> Iterator[tuple[Event, Question]]:
    """Yield a question on each value that a thread is certain to set or write, with its event."""
    name, needs = trace.launch.thread_name(thread), trace.long_array_reads(thread)
    certain = set(trace.certain[thread]) - trace.rounded
    for (line, kind, target), events in _by_line(trace, thread).items():
        if kind == "assign" and _has_one_meaning(events) and trace.listing.sets(line, target):
            verb, again = f"set `{target}` to", "sets it"
        elif kind == "write" and _is_plain_access(trace, events) and trace.listing.words(line).count("=") <= 1:
            verb, again = f"write into `{target}`", "writes there"
        else:
            continue
        if not all(map(trace.has_fixed_turn, events)):
            continue
        is_only_time = len(events) == 1 and _is_all_known(trace, events)
        for ordinal, event in zip(ORDINALS, events, strict=False):
            if event in certain and is_pencil_number(event.value):
                when = "" if is_only_time else f", the {ordinal} time that this line {again}"
                text = f"In {name}, what value does line {line} {verb}{when}?"
                if event is not events[0] and trace.listing.words(line)[:4] == ["for", "(", "int", target]:
                    text += " The start of the loop is the first time."
                about: Literal["value", "index"] = "value" if trace.uses_the_arrays(event) else "index"
                yield event, Question(about, thread, line, text, format_value(event.value), trace.effort(event), needs)


def element_questions(trace: Trace, thread: int) -> Iterator[Question]:
    """Yield a question on each line and array of which a thread's accesses are all certain, and few."""
    name, needs = trace.launch.thread_name(thread), trace.long_array_reads(thread)
    for (line, kind, array), events in _by_line(trace, thread).items():
        if kind == "assign" or not _is_plain_access(trace, events) or not _is_all_known(trace, events):
            continue
        elements = {each.element: each.name for each in events}
        is_atomic = any(word.startswith("atomic") for word in trace.listing.words(line))
        if len(elements) > MOST_ELEMENTS or array in trace.long_arrays or (is_atomic and kind == "read"):
            continue
        if events[0].array and events[0].array.values.size == 1:
            continue
        # For `y = x[i] = 0`, one compiler reads x[i] back, and a student would not.
        if kind == "read" and any(map(_reads_back, events)):
            continue
        verb = "update" if is_atomic else kind
        text = f"In {name}, which elements of `{array}` does line {line} ever {verb}? There may be only one."
        answer = ", ".join(elements[at] for at in sorted(elements))
        effort = trace.effort(events[-1], with_value=False) + len(elements)
        yield Question("elements", thread, line, text, answer, effort, needs)


def _by_line(trace: Trace, thread: int) -> dict[tuple[int, str, str], list[Event]]:
    """Return a thread's assignments, reads and writes on whole lines, by line, kind, and variable or array."""
    groups: dict[tuple[int, str, str], list[Event]] = defaultdict(list)
    for event in trace.events[thread]:
        if event.kind in ("assign", "read", "write"):
            groups[event.line, event.kind, event.array.name if event.array else event.name].append(event)
    return {key: events for key, events in groups.items() if trace.listing.is_whole(key[0])}


def _reads_back(read: Event) -> bool:
    """Return True if a read saw what its own thread wrote in the same step."""
    return any((write.thread, write.step) == (read.thread, read.step) for write in read.sources)


def _has_one_meaning(assignments: list[Event]) -> bool:
    """Return True if these all set the same variable, outside any recursion."""
    variables = {each.variable for each in assignments}
    return len(variables) == 1 and not any(each.depth for each in assignments)


def _is_plain_access(trace: Trace, events: list[Event]) -> bool:
    """Return True if the kernel's own body makes these accesses by the array's name, and not through a call."""
    array, line = events[0].array, events[0].line
    if array is None or array.raw or not trace.listing.indexes(line, array.name):
        return False
    # Readers differ on whether a line does what the functions that it calls do.
    alike = (each for each in trace.events[events[0].thread] if each.array is array and each.kind == events[0].kind)
    return not any(line in trace.callers(each) for each in alike) and not any(map(trace.callers, events))


def _is_all_known(trace: Trace, events: list[Event]) -> bool:
    """Return True if a thread is certain to do nothing on the line of these events but what was recorded."""
    thread, line = events[0].thread, events[0].line
    if thread not in trace.stopped:
        return True
    return not trace.callers(events[0]) and trace.stopped[thread] > line and not trace.listing.may_repeat(line)
