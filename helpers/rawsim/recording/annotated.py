"""Tell where a value came from: in one sentence, and as the kernel's source with the steps that matter under it."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from rawsim.recording.control_flow import Loops, Outcomes, outcomes_of_ifs
from rawsim.recording.data_classes import Event, RecordedLaunch, Recording
from rawsim.recording.origins import Origins, Verdict, copies, index_inputs
from rawsim.recording.text import describe, format_value, quoted, which_launch
from rawsim.wording import as_typed, capitalised, code_only, line_name, ranges

STEP_INDENT = " " * 11
MOST_LINKS, MOST_INPUTS, MOST_LISTED = 4, 8, 6
MOST_LINES = 45  # of a source that is quoted whole
_ASSIGNMENT = re.compile(r"[^=!<>]=[^=].*;|\batomic\w+\(|\b(return|break|continue|__syncthreads)\b")


def explain_value(recording: Recording, event: Event, is_right: Verdict = lambda event: None) -> str:
    """Say which thread made a value and on which line, and follow it back to the step that worked it out.

    All the inputs of that step are listed, since it is not known which decided. A write that `is_right` ends it sooner.
    """
    steps = copies(recording, event, is_right)
    chain = [each for each in steps if each is event or _is_shown(recording, each)]
    launch = recording.launches[event.launch]
    deed = describe(recording, event) if event.kind != "assign" else f"set {describe(recording, event)}"
    text = f"{capitalised(_who(recording, event))} {deed} on {line_name(launch.source, event.line)}."
    links = []
    for later, step in itertools.pairwise(chain[: MOST_LINKS + 1]):
        who = "" if (step.launch, step.thread) == (later.launch, later.thread) else f"{_who(recording, step)}, "
        line = line_name(recording.launches[step.launch].source, step.line)
        links.append(f"{describe(recording, step).removeprefix('wrote ')} ({who}{line})")
    if links:
        text += f" That came from {', which came from '.join(links)}."
    last = chain[: MOST_LINKS + 1][-1]
    if last is steps[-1] and last.sources and _is_shown(recording, last):
        text += f" That line used {_listed(recording, last.sources)}."
    return text


def annotated_source(
    recording: Recording,
    events: Sequence[Event],
    launch: int | None = None,
    is_right: Verdict = lambda event: None,
    whole: bool = True,
) -> str:
    """Quote a launch's source, with a few of the steps that led to `events` under each line.

    With `whole`, the other lines are there too: they show what they read or wrote, or that they never ran.
    """
    index = events[0].launch if launch is None else launch
    recorded = recording.launches[index]
    steps = Origins(recording, is_right).telling_steps(events)
    steps = [each for each in steps if recording.launches[each.launch].source == recorded.source]
    threads = list(dict.fromkeys([*(each.thread for each in steps if each.launch == index), recorded.threads.start]))
    own = [each for each in recording.events if each.launch == index and each.kind != "argument"]
    loops = Loops(recording)
    by_line = defaultdict(list)
    for step in steps:
        if not loops.is_counter(step):
            by_line[step.line].append(step)
    for shown in by_line.values():
        if len(shown) == 1 and shown[0].kind == "write" and loops.at(shown[0]):
            shown += _next_round(own, shown[0])
    if whole:
        by_line |= _other_accesses(own, set(by_line), threads, max((each.step for each in events), default=None))
    return "\n".join(_under_each_line(recording, index, by_line, loops, threads, whole))


def _next_round(events: Sequence[Event], write: Event) -> list[Event]:
    """Return a thread's next write on the same line, if it made one. Two rounds of a loop show how an index moves."""
    later = (each for each in events if each.kind == "write" and each.step > write.step)
    return [each for each in later if (each.thread, each.line) == (write.thread, write.line)][:1]


def _under_each_line(
    recording: Recording, index: int, by_line: dict[int, list[Event]], loops: Loops, threads: list[int], whole: bool
) -> list[str]:
    """Return a launch's source lines as text, each followed by its events from `by_line` in words.

    Without `whole`, only the lines that have events are there.
    """
    recorded = recording.launches[index]
    ran = {line for k in recorded.steps for line in recording.steps[k].lines} - recorded.hidden_lines - {0}
    code = code_only(recorded.source).split("\n")
    lines = {line for line in by_line if line and line not in recorded.hidden_lines}
    if whole and ran:
        end = next((line for line in range(max(ran), len(code) + 1) if code[line - 1].startswith("}")), max(ran) + 1)
        span = [line for line in range(min(ran), end) if code[line - 1].strip()]
        lines |= set(span) - recorded.hidden_lines if len(span) <= MOST_LINES else set()
    is_complete = recorded.finished and len(recorded.threads) == recorded.thread_count
    busy = {each.line for each in recording.events if each.launch == index}
    ifs = outcomes_of_ifs(recording, index, code) if whole and recorded.finished else {}
    told = []
    for line in sorted(lines, key=lambda line: (bool(as_typed(recorded.source, line)[0]), line)):  # the cell's first
        said = [*_loop_text(recording, loops, index, line, threads)] if whole else []
        if line in ifs:
            said += _condition_text(recording, loops, ifs[line], threads)
        said += [_step_text(recording, each, loops) for each in sorted(by_line[line], key=lambda each: each.step)]
        if is_complete and line in recorded.compiled_lines - ran - busy and _ASSIGNMENT.search(code[line - 1]):
            said.append("no thread ran this line")
        told.append(quoted(recorded, line, indent=_common_indent(recorded, lines)))
        told += [STEP_INDENT + text for text in dict.fromkeys(said)]
    writes = (step for line in lines for step in by_line[line] if step.kind == "write" and step.array)
    if any(step.array and step.array.name not in code[step.line - 1] for step in writes):
        told.append("(An array goes by the name that it had at the launch, whichever pointer reaches it.)")
    return told


def _common_indent(launch: RecordedLaunch, lines: set[int]) -> int:
    """Return the smallest indentation, in characters, among these lines of a launch's source."""
    texts = (launch.source.split("\n")[line - 1] for line in lines)
    return min(len(text) - len(text.lstrip()) for text in texts)


def _is_shown(recording: Recording, step: Event) -> bool:
    """Return True if an event has a source line, and that line is not hidden library code."""
    return bool(step.line) and step.line not in recording.launches[step.launch].hidden_lines


def _other_accesses(
    events: Sequence[Event], told: set[int], threads: Sequence[int], until: int | None
) -> dict[int, list[Event]]:
    """Pick up to three memory or shuffle events for each source line not in `told`, and return them by line.

    Such a line may have decided a branch. Events of the first `threads`, and those up to step `until`, are preferred.
    """
    by_line = defaultdict(list)
    for event in events:
        is_made_of_input = event.kind == "assign" and any(each.kind in ("read", "receive") for each in event.sources)
        if event.line not in told and (event.kind in ("read", "write") or is_made_of_input):
            by_line[event.line].append(event)
    chosen = {}
    for line, found in by_line.items():
        found = [each for each in found if each.kind != "read"] or found
        found = [each for each in found if until is None or each.step <= until] or found
        found = [each for each in found if each.thread in threads[:2]] or found
        chosen[line] = found if len(found) <= 3 else [*found[:2], found[-1]]
    return chosen


def _loop_text(recording: Recording, loops: Loops, launch: int, line: int, threads: Sequence[int]) -> Iterator[str]:
    """Yield at most one sentence on the values that a `for` loop's counter took, the first time that it ran.

    It is about the first of `threads` that reached the loop on `line`.
    """
    first = next(filter(None, (loops.start(launch, thread, line) for thread in threads)), None)
    if not first:
        return
    outer = [each for each in loops.at(first) if each.variable != first.variable]
    who = _who(recording, first) + (f", when {_listed(recording, outer)}" if outer else "")
    if rounds := loops.rounds(first):
        yield f"{who}: went round with {_values(rounds)}"
    else:
        yield f"{who}: began with {describe(recording, first)}, and did no work in this loop"


def _condition_text(recording: Recording, loops: Loops, outcomes: Outcomes, threads: Sequence[int]) -> Iterator[str]:
    """Yield sentences on where an `if` was true, or on who got past one that leaves, unless that is all, always.

    If that changed with the rounds of its one `for` loop, they are about the first two of `threads` that reached it.
    """
    launch = recording.launches[outcomes.launch]

    def rounds(thread: int, steps: Sequence[int]) -> list[Event]:
        """Return the values of the loop's counter at these steps of a thread, or none if there is not just one loop."""
        counters = [loops.around(outcomes.launch, thread, step, outcomes.line) for step in steps]
        return list(dict.fromkeys(each[0] for each in counters)) if all(len(each) == 1 for each in counters) else []

    followed = [each for each in threads if each in outcomes.reached][:2]
    went = {each: rounds(each, outcomes.went_on[each]) for each in followed if each in outcomes.went_on}
    verb = "got past this line" if outcomes.leaves else "true"
    if any(own != rounds(each, outcomes.reached[each]) for each, own in went.items()):
        yield from (f"{_threads(launch, [each])}: {verb} when {_values(own)}" for each, own in went.items() if own)
    if outcomes.reached.keys() - outcomes.went_on.keys():
        who = _threads(launch, sorted(outcomes.went_on))
        yield f"only {who} {verb}" if outcomes.leaves else f"true only in {who}"


def _values(counters: Sequence[Event]) -> str:
    """List the values that a loop's counter took, as in "j = 0, 1, 2, ..., 9"."""
    values = _shortened([format_value(each.value) for each in counters])
    return f"{counters[0].name} = {', '.join(values)}"


def _threads(launch: RecordedLaunch, threads: Sequence[int]) -> str:
    """List threads that are in order, as in "threads 0, 2 to 31", with their blocks if there are several."""
    blocks = []
    for _, group in itertools.groupby(threads, lambda thread: thread // launch.block_size):
        own = list(group)
        runs = ranges(own, launch.thread_index)
        of_block = "" if launch.grid == (1, 1, 1) else f" of {launch.block_name(own[0])}"
        blocks.append(f"thread{'s' if len(own) > 1 else ''} {', '.join(_shortened(runs))}{of_block}")
    return " and ".join(_shortened(blocks))


def _shortened(items: list[str]) -> list[str]:
    """Return the items, or if there are many, the first few and the last with "..." between."""
    return items if len(items) <= MOST_LISTED else [*items[:3], "...", items[-1]]


def _who(recording: Recording, event: Event) -> str:
    """Name an event's thread, with its block and its launch if there are several."""
    return _threads(recording.launches[event.launch], [event.thread]) + which_launch(recording, event.launch)


def _step_text(recording: Recording, step: Event, loops: Loops) -> str:
    """Say who made a value and from what, as in "thread 1, when j = 2: up = 3, from H[4] = 3 (index from k = 4)"."""
    rounds = loops.at(step)
    when = f", when {_listed(recording, rounds)}" if rounds else ""
    text = f"{_who(recording, step)}{when}: {describe(recording, step)}"
    if step.sources and step.kind != "read":
        text += f", from {_listed(recording, step.sources)}"
    if indices := [each for each in index_inputs(step) if each not in (*step.sources, *rounds)]:
        text += f" (index from {_listed(recording, indices)})"
    return text


def _listed(recording: Recording, inputs: Sequence[Event]) -> str:
    """List the first few inputs of a step, each with its value."""
    shown = list(dict.fromkeys(_input_text(recording, each) for each in inputs))
    if len(shown) > MOST_INPUTS:
        shown[MOST_INPUTS:] = [f"and {len(shown) - MOST_INPUTS} more"]
    return ", ".join(shown)


def _input_text(recording: Recording, event: Event) -> str:
    """Return words for one input of a step, such as "H[4] = 3", or for a shuffle "lane 2's left = 3"."""
    if event.kind == "receive" and event.sender is not None and event.note != "absent":
        lane = event.sender % recording.launches[event.launch].block_size % 32
        whose = "its own" if event.sender == event.thread else f"lane {lane}'s"
        sent = event.sources[0] if len(event.sources) == 1 else None
        name = f"{sent.name} = " if sent and sent.name and sent.value == event.value else ""
        return f"{whose} {name}{format_value(event.value)} (shuffled)"
    if event.kind == "argument" or (event.kind == "read" and event.note in ("", "initial")):
        beside = recording.steps[event.step].events if event.kind == "read" else ()
        is_old = any(each.note == "atomic" and each.sources[:1] == (event,) for each in beside)
        return f"{event.name} = {format_value(event.value)}{' (as it was before the atomic)' if is_old else ''}"
    return describe(recording, event)
