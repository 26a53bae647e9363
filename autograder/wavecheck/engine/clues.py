"""Sentences that point at the cause of a failure, from what a recording of it shows. Each states only what happened."""

from collections.abc import Iterable, Iterator

import numpy as np

from rawsim.recording import Event, Recording, origins
from rawsim.wording import line_name, ranges

MOST_SPANS = 6


def about_pointers(recording: Recording) -> Iterator[str]:
    """Yield a hint if threads disagree about a pointer, and one if two have become the same, as in a bad swap."""
    if pair := origins.writes_through_differing_pointers(recording):
        (one, other), launch = pair, recording.launches[pair[0].launch]
        yield (
            f"Your threads disagree about a pointer. On {line_name(launch.source, one.line)}, with no barrier between, "
            f"{launch.thread_name(one.thread)} wrote `{one.name}`, but {launch.thread_name(other.thread)} wrote "
            f"`{other.name}`. Each thread has its own copy of a pointer: does every thread change its copy?"
        )
    if pair := origins.coinciding_pointers(recording):
        (one, other), source = pair, recording.launches[pair[0].launch].source
        yield (
            f"Two of your pointers are the same: {line_name(source, one.line)} set `{one.name}` to `{one.value}`, and "
            f"{line_name(source, other.line)} set `{other.name}` to that too. So what you write through one changes "
            "what you read through the other. Is that meant?"
        )


def about_missing_inputs(recording: Recording, write: Event, needed: dict[int, np.ndarray]) -> Iterator[str]:
    """Yield a sentence for each argument with `needed` elements that cannot have had a part in a write."""
    launch = recording.launches[write.launch]
    reaching = origins.reads_that_reach(recording, write)
    for array in (each for each in launch.arrays if each.argument in needed):
        reached = {each.element for each in reaching if each.array is array}
        missing = set(needed[array.argument or 0].tolist()) - reached
        if not missing:
            continue
        text = f"The right `{write.name}` depends on {spans(array.name, missing)}"
        if len(missing) == 1 and len(array.shape) == 2:
            text += " (row {}, column {})".format(*divmod(min(missing), array.shape[1]))
        reads = [each for each in recording.events if each.kind == "read" and each.array is array]
        if reader := next((each for each in reads if each.element in missing), None):
            writer = launch.thread_name(write.thread)
            text += f", which did not reach {writer}. `{reader.name}` was read by {launch.thread_name(reader.thread)}."
        else:
            text += ", which no thread read."
        yield f"{text} Of that array, yours can have used only {spans(array.name, reached)}." if reached else text


def reads_of_the_right_value(recording: Recording, write: Event, right: object) -> list[Event]:
    """Return the reads of the one input that equals the `right` value, if a wrong write is a plain copy of another.

    The task then picks or moves values, as a maximum or a transpose does, so the two are not equal by chance.
    """
    copied = origins.copies(recording, write, lambda event: None)[-1].sources
    if len(copied) != 1 or (copied[0].note, copied[0].value) != ("initial", write.value):
        return []
    inputs = (each for each in recording.events if each.note == "initial" and each.array is copied[0].array)
    reads = [each for each in inputs if each.value == right]
    return reads if len({each.element for each in reads}) == 1 else []


def about_lost_value(recording: Recording, read: Event, last: Event) -> str:
    """Return a sentence on how far the right value got, from where it was read to its `last` copy."""
    launch = recording.launches[last.launch]
    return (
        f"The right value is that of `{read.name}`. It got as far as `{last.name}`, in "
        f"{launch.thread_name(last.thread)} on {line_name(launch.source, last.line)}, and no further."
    )


def replaced_right_value(recording: Recording, write: Event, right: object) -> Event | None:
    """Return another thread's earlier write of the `right` value, if a wrong write replaced it without reading it."""
    uses = [each for each in recording.events if each.array is write.array and each.element == write.element]
    if any(each.kind == "read" for each in uses):  # a sum or a maximum may pass through the right value by chance
        return None
    return next((each for each in uses if each.value == right and each.thread != write.thread), None)


def about_replaced_value(recording: Recording, earlier: Event, write: Event) -> str:
    """Return a sentence on a right value that a wrong `write` replaced."""
    launch = recording.launches[write.launch]
    first, second = (f"{launch.thread_name(e.thread)} on {line_name(launch.source, e.line)}" for e in (earlier, write))
    return f"`{write.name}` had the right value, from {first}. Then {second} wrote over it."


def spans(name: str, elements: Iterable[int]) -> str:
    """List elements of an array, as in "`a[0]` to `a[3]`, `a[7]`"."""
    parts = ranges(sorted(set(elements)), lambda element: f"`{name}[{element}]`")
    if len(parts) > MOST_SPANS:
        parts[MOST_SPANS:] = ["and more"]
    return ", ".join(parts)
