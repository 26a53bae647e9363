"""After a launch: print what it printed, hand out its trace and its counts, and raise what it did wrong."""

import sys
from collections.abc import Sequence
from dataclasses import replace

from rawsim.checkers.tables import WarpCounts
from rawsim.checkers.visits import MOST_BYTES
from rawsim.errors import KernelError
from rawsim.layout import WARP, Fault, State
from rawsim.reports import findings, printf, trace
from rawsim.reports.finished_launch import Scene
from rawsim.settings import Settings, Tally


def charge_launch(bills: Sequence[Tally], threads: int, state: State) -> None:
    for bill in bills:
        bill.threads += threads
        bill.busy_threads += state.busy_threads
        bill.bytes_read += state.bytes_read
        bill.bytes_written += state.bytes_written


_TOO_LONG = (
    "A warp of {} does too much between two barriers for its lanes to be counted together: the limit is "
    f"{MOST_BYTES >> 30} GiB of records, about three million accesses for each thread. Use a smaller input."
)


def charge_warps(bills: Sequence[Tally], tables: WarpCounts) -> None:
    counts, steps = tables.last, tables.steps
    for bill in bills:
        bill.sectors += int(counts["rows"]["sectors"].sum())
        bill.lane_steps += int(counts["pieces"]["lanes"] @ steps)
        bill.warp_steps += int(counts["pieces"]["visits"] @ steps) * WARP


def spoilt_counts(scene: Scene) -> KernelError | None:
    """Why a rehearsal on optimised code did not run as it should, for when the checked run finds nothing wrong."""
    if scene.state.overflowed:
        return KernelError("launch", _TOO_LONG.format(scene.program.name))
    errors, _ = findings.explain(_without_absent_lanes(scene))
    preface = "No profile: this kernel passes the checks, but goes wrong once it is optimised, as for a GPU."
    return _reworded(errors[0], f"{preface}\n\n{errors[0]}") if errors else None


def conclude_sample(scene: Scene, settings: Settings, noted: set[object]) -> None:
    """Whether an absent lane matters shows only in the arrays, which a sample does not keep."""
    found: list[KernelError] = []
    conclude(_without_absent_lanes(scene), [], replace(settings, found=found, traces=()), noted)
    caveat = (
        "This was a sample: the other blocks did not run, and earlier launches in the profile left the arrays as they "
        "were. If the kernel depends on either, profile it without sample=."
    )
    settings.deliver([_reworded(error, f"{error}\n\n{caveat}") for error in found])


def _without_absent_lanes(scene: Scene) -> Scene:
    return replace(scene, found=[each for each in scene.found if each[1] != Fault.ABSENT_LANE])


def _reworded(error: KernelError, message: str) -> KernelError:
    error.args = error.kind, message, error.line
    return error


def conclude(scene: Scene, unchecked: list[str], settings: Settings, noted: set[object]) -> None:
    """Each note is printed once for a kernel, and `noted` remembers which have been."""
    if scene.state.overflowed:
        raise KernelError("launch", _TOO_LONG.format(scene.program.name))
    if settings.traces:
        launch = trace.recorded(scene)
        for launches in settings.traces:
            launches.append(launch)
    errors, notes = findings.explain(scene)
    for name in unchecked:
        notes[name] = f"Note: checks were reduced. {name} is too large to watch for races, so none will be found in it."
    fresh = [] if errors else [f"{text}\n" for key, text in notes.items() if key not in noted]
    noted.update(() if errors else notes)
    if text := printf.output(scene.printed, scene.state.printed) + "".join(fresh):
        sys.stdout.write(text)
    settings.deliver(errors)
