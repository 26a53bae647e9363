"""What a student sees after pressing Stop during a launch."""

import sys

from rawsim.layout import Fault
from rawsim.reports import printf
from rawsim.reports.finished_launch import FinishedLaunch
from rawsim.wording import paragraphs, quote

_MOST_PRINTED = 20  # calls of printf


def explain(launch: FinishedLaunch, stop: KeyboardInterrupt) -> None:
    """Print the start of what the launch printed, and have a notebook show the kernel's line in place of a traceback.

    The exception stays a plain KeyboardInterrupt, since graders know an interrupted cell by that name.
    """
    sys.stdout.write(printf.output(launch.printed[:_MOST_PRINTED], launch.state.printed))
    message = _message(launch)
    stop.add_note(message)
    stop._render_traceback_ = message.splitlines  # type: ignore[attr-defined]


def _message(launch: FinishedLaunch) -> str:
    """Return the message for a stopped launch, with the loop that it was in, if that is known."""
    name = launch.program.name
    record = next((record for _, fault, record in launch.found if fault == Fault.TIMEOUT), None)
    if record is None:
        return f"Stopped: {name} had not finished, so its arrays hold only part of its work."
    thread = launch.location(record.other or None, record.block, record.thread)
    return paragraphs(
        f"Stopped: {name} was still going round a loop, in {launch.who(thread)}.",
        quote(launch.source, thread.line),
        "What should end this loop, and does each round come closer to it? If you change the kernel, run its cell "
        "before you run this one again.",
    )
