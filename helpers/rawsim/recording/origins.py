"""Follow a recorded value back: the steps that made it, and the threads and elements that can have had a part in it."""

import functools
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from rawsim.recording.data_classes import Event, Recording
from rawsim.wording import code_only

Verdict = Callable[[Event], bool | None]
"""Says whether a write stored a right value, or None if that is not known."""

MOST_OF_A_LINE = 3  # steps, for each variable or array that the line sets
_PLAIN = ("assign", "argument")
_INDEX = re.compile(r"\[[^][]*\]")
# A whole statement that gives one of its operands unchanged, such as `best = max(best, score);`.
_CHOOSING_CALL = r"(?:(?:\w*_|atomic|f)?(?:max|min)(?:f|_sync)?|__shfl\w+)\(&?"
_ONLY_CHOOSES = re.compile(
    rf"\s*(?:(?:if|for) \([^()]*\)\s*)?(?:[\w ]+=|(?=atomic))(?:{_CHOOSING_CALL}|[\w\s,)])+;\s*", re.IGNORECASE
)


def makers(event: Event) -> Iterator[Event]:
    """Yield the assignments and writes that made an input's value, looking through reads and shuffles."""
    if event.kind in ("assign", "write"):
        yield event
    else:
        for source in event.sources:
            yield from makers(source)


def copied_from(recording: Recording, step: Event) -> Event | None:
    """Return the assignment or write whose value a step passed on unchanged, or None if none is known to be that.

    Arithmetic is not recorded, so equal values prove nothing: `max(diag + s, up - GAP)` may equal `up` by chance.
    """
    inputs = [maker for source in step.sources for maker in makers(source)]
    if len(step.sources) > 1 or len(inputs) > 1:
        line = code_only(recording.launches[step.launch].source).split("\n")[step.line - 1]
        if not _ONLY_CHOOSES.fullmatch(_INDEX.sub("", line)):
            return None
    elif inputs and inputs[0].note == "unwritten":
        return inputs[0]
    equal = [maker for maker in inputs if maker.value == step.value]
    return max(equal, key=lambda maker: _is_same(maker, step), default=None)


def copies(recording: Recording, event: Event, is_right: Verdict) -> list[Event]:
    """Return the event, the step that it copied its value from, and so on. A write that `is_right` ends that."""
    steps = [event]
    while step := copied_from(recording, steps[-1]):
        if len(steps) > 1 and _is_same(step, steps[-1]):
            steps.pop()  # it only kept the value that it had
        steps.append(step)
        if is_right(step):
            break
    return steps


def index_inputs(event: Event) -> list[Event]:
    """Return what chose the elements that a step read or wrote, and the lanes that it received from."""
    accesses = [event, *(each for each in event.sources if each.kind in ("read", "receive"))]
    return list(dict.fromkeys(source for each in accesses for source in each.index_sources))


class Origins:
    """Finds the steps behind a value. A write that `is_right` is not followed further."""

    def __init__(self, recording: Recording, is_right: Verdict) -> None:
        """Prepare to trace a recording's values back, by counting the input elements that each event depends on."""
        self._is_right = is_right
        self._weights = _input_counts(recording)

    def _likely_chain(self, event: Event) -> list[Event]:
        """Return the event, the step that gave it most of its value, the step that gave that its value, and so on.

        That is a wrong value if there is one, or else the input that was passed on or added to, as under a `max`.
        It is a guess from the values, which may choose the steps to show, but must not be told as a fact.
        """
        steps = [event]
        while inputs := [maker for source in steps[-1].sources for maker in makers(source)]:
            step = max(inputs, key=functools.partial(self._share_in, steps[-1]))
            if len(steps) > 1 and _is_same(step, steps[-1]):
                steps.pop()  # it only kept the value that it had
            steps.append(step)
            if self._is_right(step):
                break
        return steps

    def _share_in(self, step: Event, maker: Event) -> tuple[bool, int, int, float]:
        """Return a sort key for how much the input `maker` explains the value of `step`.

        A wrong input ranks first, and then one that was copied or added to.
        """
        value, others = _number(maker), [_number(each) for each in step.sources if each is not maker]
        share = 0
        if value and value == step.value:
            share = 3 if _is_same(maker, step) else 2
        elif value and any(value + each == step.value for each in others):
            share = 1
        return self._is_right(maker) is False, share, self._weights[maker], value

    def telling_steps(self, events: Sequence[Event]) -> list[Event]:
        """Choose the few events of each source line that best explain how `events` got their values.

        They are the end of each event's chain; the first step that rests on most of the launch's input, which on the
        smallest failing input is the one that a smaller input lacks; what the first event's thread did on the lines
        that read that input; and then the inputs of the steps chosen so far.
        """
        chosen = dict.fromkeys(events)
        counts = Counter((each.line, _target(each)) for each in chosen)

        def choose(step: Event, most: int) -> bool:
            """Add an event to the chosen, unless its line has `most` for that variable. Return True if it was added."""
            is_new = step not in chosen and counts[step.line, _target(step)] < most
            if is_new:
                chosen[step] = None
                counts[step.line, _target(step)] += 1
            return is_new

        def room_for_arithmetic(step: Event) -> int:
            """Return how many steps like this plain one may be shown: one, and one more for a followed thread."""
            shown_for = {each.thread for each in chosen if (each.line, each.name) == (step.line, step.name)}
            is_followed = any(each.thread == step.thread for each in events)
            return len(shown_for) + 1 if is_followed and step.thread not in shown_for else 1

        for event in events:
            for step in self._likely_chain(event):
                if step.sources:
                    choose(step, MOST_OF_A_LINE - 1)
        heaviest: dict[tuple[int, str], Event] = {}
        behind = sorted(self._all_behind(events), key=lambda each: (each.step, each.thread))
        for step in sorted(behind, key=lambda each: -self._weights[each]):
            if self._weights[step]:
                heaviest.setdefault((step.line, _target(step)), step)
        for step in heaviest.values():
            choose(step, MOST_OF_A_LINE)
        loading = {place for place, step in heaviest.items() if any(each.note == "initial" for each in step.sources)}
        for step in behind:
            if step.thread == events[0].thread and (step.line, _target(step)) in loading:
                choose(step, MOST_OF_A_LINE)
        pending = list(chosen)
        for step in pending:
            for maker in self._inputs(step, events):
                is_arithmetic = not self._weights[maker] and all(each.kind in _PLAIN for each in maker.sources)
                most = room_for_arithmetic(maker) if is_arithmetic and maker.name == _target(maker) else MOST_OF_A_LINE
                if maker.sources and not _keeps_its_value(maker) and choose(maker, most):
                    pending.append(maker)
        return list(chosen)

    def _inputs(self, step: Event, last: Sequence[Event]) -> list[Event]:
        """Return the steps that made a step's value or its indices."""
        if step not in last and self._is_right(step):
            return []
        return [maker for source in (*step.sources, *index_inputs(step)) for maker in makers(source)]

    def _all_behind(self, events: Sequence[Event]) -> list[Event]:
        """Return the events, and every assignment and write that their values or indices came from."""
        found, seen = list(events), set(events)
        for step in found:
            for maker in self._inputs(step, events):
                if maker not in seen:
                    seen.add(maker)
                    found.append(maker)
        return found


def _number(event: Event) -> float:
    """Return an event's value, or 0 if it is unset or a pointer."""
    return event.value if isinstance(event.value, int | float) else 0


def _target(step: Event) -> str:
    """Return the name of the variable or the array that a step sets, with no index."""
    return step.name.partition("[")[0]


def _keeps_its_value(step: Event) -> bool:
    """Return True if an event only sets something to the value that it had, as `best = max(best, x)` may."""
    return any(_is_same(maker, step) for source in step.sources for maker in makers(source))


def _is_same(one: Event, other: Event) -> bool:
    """Return True if both steps set one thread's variable, or one element, to the same value."""
    is_one_thing = one.thread == other.thread or (one.array is not None and one.array is other.array)
    return is_one_thing and one.value == other.value and one.name == other.name


def _input_counts(recording: Recording) -> dict[Event, int]:
    """Return, for each event, how many of the elements that were there at the start its value was made from."""
    bits: dict[tuple[str, int], int] = {}
    masks: dict[Event, int] = {}
    for event in recording.events:
        mask = 0
        if event.note == "initial" and event.array:
            mask = 1 << bits.setdefault((event.array.name, event.element), len(bits))
        for source in event.sources:
            mask |= masks.get(source, 0)
        masks[event] = mask
    return {event: mask.bit_count() for event, mask in masks.items()}


def reads_that_reach(recording: Recording, event: Event) -> list[Event]:
    """Return each read that can have had a part in an event, if only by deciding a branch.

    Those are its thread's earlier reads, and so on for each thread whose write or shuffle that thread had seen.
    """
    # By launch and thread, once they are known to matter: all that they did before does too.
    reached = {(event.launch, event.thread)}
    awaited: set[Event] = set()
    reads = []
    for each in reversed(recording.events[: recording.events.index(event) + 1]):
        if each in awaited:
            reached.add((each.launch, each.thread))
        if (each.launch, each.thread) not in reached:
            continue
        if each.kind == "read":
            reads.append(each)
            awaited.update(each.sources)
        elif each.kind == "receive":
            first = each.thread - each.thread % recording.launches[each.launch].block_size % 32
            senders = range(first, first + 32) if each.sender is None else [each.sender]
            reached.update((each.launch, sender) for sender in senders)
    return reads


def writes_through_differing_pointers(recording: Recording) -> tuple[Event, Event] | None:
    """Find two threads that write on one line, between the same barriers, to different arrays.

    Only a line that does not name both counts: there, one pointer variable has another value in each thread.
    """
    barriers: dict[tuple[int, int], int] = defaultdict(int)  # how many each warp has passed
    first_writes: dict[tuple[int, ...], dict[int, Event]] = defaultdict(dict)  # by block, barrier, line and thread
    for step in recording.steps:
        launch = recording.launches[step.launch]
        barriers[step.launch, step.first_thread] += step.barrier
        place = step.launch, step.first_thread // launch.block_size, barriers[step.launch, step.first_thread]
        for write in (event for event in step.events if event.kind == "write"):
            earlier = first_writes[*place, *step.lines]
            if earlier.setdefault(write.thread, write) is not write:
                continue
            first = next(iter(earlier.values()))
            one, other = first.array, write.array
            if one and other and one is not other and write.line and write.line not in launch.hidden_lines:
                names = re.findall(r"\w+", launch.source.split("\n")[write.line - 1])
                if (one.name in names) != (other.name in names):
                    return first, write
    return None


def coinciding_pointers(recording: Recording) -> tuple[Event, Event] | None:
    """Find two pointer variables of one function that are equal while a thread reads by one and writes by the other.

    Return the assignments that they then hold, the earlier first.
    """
    # By thread, the assignment that each of its pointers holds, with the kinds of access that have used it.
    pointers: dict[tuple[int, int], dict[Event, set[str]]] = defaultdict(dict)
    for event in recording.events:
        held = pointers[event.launch, event.thread]
        if event.kind == "assign" and isinstance(event.value, str):
            for old in [each for each in held if each.variable == event.variable]:
                del held[old]
            held[event] = set()
        for pointer in (each for each in event.index_sources if event.array and each in held):
            held[pointer].add(event.kind)
            for one, other in itertools.combinations((each for each in held if held[each]), 2):
                functions = {each.variable.function for each in (one, other) if each.variable}
                if one.value == other.value and len(functions) == 1 and len(held[one] | held[other]) == 2:
                    return one, other
    return None


def last_copy(recording: Recording, reads: Sequence[Event]) -> Event:
    """Return the last assignment or write to which the value of these reads was handed on, or else the first read."""
    last, holding = reads[0], set(reads)
    for event in recording.events:
        if event.value == last.value and not holding.isdisjoint(event.sources):
            holding.add(event)
            if event.kind in ("assign", "write") and not _keeps_its_value(event):
                last = event
    return last
