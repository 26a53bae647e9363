"""After a launch: print what it printed, hand out its trace and its counts, and raise what it did wrong."""

from collections.abc import Sequence

from rawsim.layout import State
from rawsim.reports import findings, printf, trace
from rawsim.reports.finished_launch import FinishedLaunch
from rawsim.settings import Settings, Tally


def tally_launch(tallies: Sequence[Tally], threads: int, state: State) -> None:
    """Add the threads and the bytes of the launch that has just ended to each tally."""
    for each in tallies:
        each.threads += threads
        each.busy_threads += state.busy_threads
        each.bytes_read += state.bytes_read
        each.bytes_written += state.bytes_written


def report(launch: FinishedLaunch, unchecked: list[str], settings: Settings, noted: set[object]) -> None:
    """Print a launch's output and new notes, hand out its trace, and raise or collect its errors.

    Each note is printed once for a kernel, and `noted` remembers which have been.
    """
    if settings.traces:
        traced = trace.traced_launch(launch)
        for launches in settings.traces:
            launches.append(traced)
    errors, notes = findings.explain(launch)
    for name in unchecked:
        notes[name] = f"Note: checks were reduced. {name} is too large to watch for races, so none will be found in it."
    fresh = [] if errors else [f"{text}\n" for key, text in notes.items() if key not in noted]
    noted.update(() if errors else notes)
    if text := printf.output(launch.printed, launch.state.printed):
        settings.show(text, False)
    for note in fresh:
        settings.show(note, True)
    settings.deliver(errors)
