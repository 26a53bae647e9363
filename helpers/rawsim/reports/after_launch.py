"""After a launch: print what it printed, hand out its trace and its counts, and raise what it did wrong."""

import sys
from collections.abc import Sequence
from dataclasses import replace

from rawsim.errors import KernelError
from rawsim.layout import WARP, Fault, State
from rawsim.profiler.tables import WarpCounts
from rawsim.profiler.visits import MOST_BYTES
from rawsim.reports import findings, printf, trace
from rawsim.reports.finished_launch import FinishedLaunch
from rawsim.settings import Settings, Tally


def tally_launch(tallies: Sequence[Tally], threads: int, state: State) -> None:
    for each in tallies:
        each.threads += threads
        each.busy_threads += state.busy_threads
        each.bytes_read += state.bytes_read
        each.bytes_written += state.bytes_written


_TOO_LONG = (
    "A warp of {} does too much between two barriers for its lanes to be counted together: the limit is "
    f"{MOST_BYTES >> 30} GiB of records, about three million accesses for each thread. Use a smaller input."
)


def tally_warps(tallies: Sequence[Tally], tables: WarpCounts) -> None:
    counts, steps = tables.last, tables.steps
    for each in tallies:
        each.sectors += int(counts["rows"]["sectors"].sum())
        each.lane_steps += int(counts["pieces"]["lanes"] @ steps)
        each.warp_steps += int(counts["pieces"]["visits"] @ steps) * WARP


def counting_run_error(launch: FinishedLaunch) -> KernelError | None:
    """Why a rehearsal on optimised code did not run as it should, for when the checked run finds nothing wrong."""
    if launch.state.overflowed:
        return KernelError("launch", _TOO_LONG.format(launch.program.name))
    errors, _ = findings.explain(_without_absent_lanes(launch))
    preface = "No profile: this kernel passes the checks, but goes wrong once it is optimised, as for a GPU."
    return _with_message(errors[0], f"{preface}\n\n{errors[0]}") if errors else None


def report_sample(launch: FinishedLaunch, settings: Settings, noted: set[object]) -> None:
    """Whether an absent lane matters shows only in the arrays, which a sample does not keep."""
    found: list[KernelError] = []
    report(_without_absent_lanes(launch), [], replace(settings, found=found, traces=()), noted)
    caveat = (
        "This was a sample: the other blocks did not run, and earlier launches in the profile left the arrays as they "
        "were. If the kernel depends on either, profile it without sample=."
    )
    settings.deliver([_with_message(error, f"{error}\n\n{caveat}") for error in found])


def _without_absent_lanes(launch: FinishedLaunch) -> FinishedLaunch:
    return replace(launch, found=[each for each in launch.found if each[1] != Fault.ABSENT_LANE])


def _with_message(error: KernelError, message: str) -> KernelError:
    error.args = error.kind, message, error.line
    return error


def report(launch: FinishedLaunch, unchecked: list[str], settings: Settings, noted: set[object]) -> None:
    """Each note is printed once for a kernel, and `noted` remembers which have been."""
    if launch.state.overflowed:
        raise KernelError("launch", _TOO_LONG.format(launch.program.name))
    if settings.traces:
        traced = trace.traced_launch(launch)
        for launches in settings.traces:
            launches.append(traced)
    errors, notes = findings.explain(launch)
    for name in unchecked:
        notes[name] = f"Note: checks were reduced. {name} is too large to watch for races, so none will be found in it."
    fresh = [] if errors else [f"{text}\n" for key, text in notes.items() if key not in noted]
    noted.update(() if errors else notes)
    if text := printf.output(launch.printed, launch.state.printed) + "".join(fresh):
        sys.stdout.write(text)
    settings.deliver(errors)
