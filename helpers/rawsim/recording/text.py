"""Put a recording in plain words: one event, one line of source, and one thread's story."""

from typing import Any

import numpy as np

from rawsim.recording.data_classes import Event, RecordedLaunch, Recording
from rawsim.wording import as_typed

NOTES = {
    "initial": "there before the launch",
    "unwritten": "never set",
    "outside": "outside the array",
    "unrecorded": "from a thread that was not recorded",
    "absent": "that lane took no part",
    "atomic": "atomically",
}


def format_value(value: Any) -> str:
    """Return a number as C would spell it. A float gets the fewest digits that tell it from its neighbours."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        with np.errstate(all="ignore"):
            return str(np.float32(value)) if float(np.float32(value)) == value else str(value)
    return str(value)


def describe(recording: Recording, event: Event) -> str:
    """Say what an event did, as in "read H[12] = 7" or "received 3 from lane 4"."""
    value = "?" if event.note in ("unwritten", "absent") else format_value(event.value)
    if event.kind == "print":
        return f"printed {event.value!r}"
    if event.kind == "receive":
        size = recording.launches[event.launch].block_size
        text = f"received {value} from " + ("its warp" if event.sender is None else f"lane {event.sender % size % 32}")
    elif event.kind == "read" and event.note == "outside":
        text = f"read {event.name}"
    else:
        verb = {"read": "read ", "write": "wrote ", "argument": "the argument "}.get(event.kind, "")
        text = f"{verb}{event.name} = {value}"
    return f"{text} ({NOTES[event.note]})" if event.note and event.note != "initial" else text


def thread_story(recording: Recording, launch: int, thread: int, most_steps: int = 200) -> str:
    """Tell what one thread did, line by line. Of more than `most_steps` steps, the middle ones are left out."""
    recorded = recording.launches[launch]
    heading = f"{recorded.kernel}{which_launch(recording, launch)}, {recorded.thread_name(thread)}"
    if thread not in recorded.threads:
        return f"{heading} was not recorded."
    steps, half = recording.steps_of(thread, launch), most_steps // 2
    is_cut = len(steps) > most_steps
    told = []
    for step in steps[:half] + steps[-half:] if is_cut else steps:
        deeds = [describe(recording, event) for event in step.events if event.thread == thread]
        if step.barrier:
            deeds.append("waited for its block")
        told.append(quoted(recorded, step.lines[0]) + (f"\n{'':9}{'; '.join(deeds)}" if deeds else ""))
    if is_cut:
        told.insert(half, f"     ... {len(steps) - 2 * half:,} more steps ...")
    return "\n".join([f"{heading}:", *told])


def which_launch(recording: Recording, launch: int) -> str:
    """Return the words " in launch 3" for a launch, or "" if the driver made only one."""
    return f" in launch {recording.launches[launch].number + 1}" if recording.launch_count > 1 else ""


def quoted(launch: RecordedLaunch, line: int, indent: int | None = None) -> str:
    """Return a line of the source, numbered as in the cell where it was typed, less `indent` spaces or else all."""
    if not line or line in launch.hidden_lines:
        return "     | (given code)"
    name, number = as_typed(launch.source, line)
    text = launch.source.split("\n")[line - 1]
    text = text.strip() if indent is None else text[indent:].rstrip()
    return f"{number:4} | {text}" + (f"    (in {name})" if name else "")
