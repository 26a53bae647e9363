"""Work out, from a recording, the rounds of each `for` loop, and the threads for which each `if` was true."""

import bisect
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from rawsim.layout import WARP
from rawsim.recording.data_classes import Event, Recording, Variable

_COUNTER = re.compile(r"\bfor\s*\([\w ]+ (\w+)\s*=")
_PARENTHESES = r"\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*\)"  # to a depth of four
_IF = re.compile(rf"if\s*(?P<condition>{_PARENTHESES})\s*(?P<rest>.*)")
_SIDE_EFFECT = re.compile(r"[^=!<>]=[^=]|\+\+|--|<<=|>>=|\batomic")
_ASSIGNMENTS = re.compile(r"(?:[\w.]+(?:\[[^;]*\])? *[-+*/|&^]?=[^=][^;]*;|atomic\w+\([^;]*;)|\{[^{}]*=[^{}]*\}")
_CONTROL = re.compile(r"\b(?:if|else|for|while|return|break|continue)\b")


class Loops:
    """The values that each thread gave the variables that a `for` declares."""

    def __init__(self, recording: Recording) -> None:
        """Index the assignments to `for` loops' counters in a recording, by launch, thread and variable."""
        self._declared = [
            {(line, name) for line, text in enumerate(each.source.split("\n"), 1) for name in _COUNTER.findall(text)}
            for each in recording.launches
        ]
        self._counters: dict[tuple[int, int], dict[Variable, list[Event]]] = defaultdict(dict)
        self._following: dict[Event, Event] = {}  # what the same thread did next
        self._order = {event: number for number, event in enumerate(recording.events)}
        latest: dict[tuple[int, int], Event] = {}
        for event in recording.events:
            if before := latest.pop((event.launch, event.thread), None):
                self._following[before] = event
            if event.variable and self.is_counter(event):
                self._counters[event.launch, event.thread].setdefault(event.variable, []).append(event)
                latest[event.launch, event.thread] = event

    def is_counter(self, event: Event) -> bool:
        """Return True if the event starts or moves on a loop's counter."""
        return event.kind == "assign" and (event.line, event.name) in self._declared[event.launch]

    def at(self, event: Event) -> list[Event]:
        """Return the latest value of the counter of each loop that an event is in."""
        return self._latest(event.launch, event.thread, event.line, self._order[event], self._order.__getitem__)

    def around(self, launch: int, thread: int, step: int, line: int) -> list[Event]:
        """Return the value, before a thread's step, of the counter of each loop that `line` is in."""
        return self._latest(launch, thread, line, step, lambda each: each.step)

    def _latest(self, launch: int, thread: int, line: int, time: int, clock: Callable[[Event], int]) -> list[Event]:
        """Return a thread's last assignment before `time`, by `clock`, to each counter that `line` can name."""
        own = (each for variable, each in self._counters[launch, thread].items() if line in variable.scope)
        return [each[count - 1] for each in own if (count := bisect.bisect_left(each, time, key=clock))]

    def start(self, launch: int, thread: int, line: int) -> Event | None:
        """Return the assignment with which a thread first began the loop on `line`, if it did."""
        return next((each[0] for each in self._counters[launch, thread].values() if each[0].line == line), None)

    def rounds(self, start: Event) -> list[Event]:
        """Return the values of a loop's counter with which its body ran, from a thread's first `start` of it."""
        assert start.variable
        rounds = []
        for counter in self._counters[start.launch, start.thread][start.variable]:
            after = self._following.get(counter)
            is_restart = after and after.variable == counter.variable and counter not in after.sources
            if not after or after.line not in start.variable.scope or is_restart:
                break
            rounds.append(counter)
        return rounds


@dataclass
class Outcomes:
    """By thread, the steps at which it reached the `if` on a line, and those at which it was seen to go on.

    To go on is to enter the body. An `if` that `leaves`, by `return`, `break` or `continue`, is gone on from by those
    that do not. `next_line` is the line that they then run, or 0 if the body is on the `if`'s own line.
    """

    launch: int
    line: int
    next_line: int = 0
    leaves: bool = False
    reached: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    went_on: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))


def outcomes_of_ifs(recording: Recording, launch: int, code: Sequence[str]) -> dict[int, Outcomes]:
    """Return the outcomes of each `if` of a launch, by line. `code` has the source's lines, without comments.

    Branches are not recorded. A thread went on if it ran the next line, or set something on the `if`'s own line.
    An `if` from which no thread is seen to go on is left out.
    """
    ifs = {each.line: each for each in _readable_ifs(launch, code)}
    by_next_line = {each.next_line: each for each in ifs.values() if each.next_line}
    for number in recording.launches[launch].steps:
        step = recording.steps[number]
        own, earlier = ifs.get(step.lines[0]), by_next_line.get(step.lines[0])
        threads = [step.first_thread + lane for lane in range(WARP) if step.lanes >> lane & 1] if own or earlier else []
        for thread in threads:
            if own:
                own.reached[thread].append(number)
            if earlier:
                earlier.went_on[thread].append(number)
        if own and not own.next_line:
            for event in (each for each in step.events if each.kind in ("assign", "write")):
                own.went_on[event.thread].append(number)
    return {line: each for line, each in ifs.items() if each.went_on}


def _readable_ifs(launch: int, code: Sequence[str]) -> Iterator[Outcomes]:
    """Yield empty outcomes for each `if` whose form lets a recording show which way it went."""
    lines = [(line, text.strip()) for line, text in enumerate(code, 1) if text.strip(" \t{")]
    for (_, before), (line, text), (next_line, after) in zip(lines, lines[1:], lines[2:], strict=False):
        if not (match := _IF.fullmatch(text)):
            continue
        rest, is_followed = match["rest"], not after.startswith(("}", "#", "else"))
        if rest in ("", "{") and is_followed:
            yield Outcomes(launch, line, next_line)
        elif rest in ("return;", "break;", "continue;") and is_followed and before[-1] in ";{}":
            yield Outcomes(launch, line, next_line, leaves=True)
        elif _ASSIGNMENTS.fullmatch(rest) and not (_CONTROL.search(rest) or _SIDE_EFFECT.search(match["condition"])):
            yield Outcomes(launch, line)
