"""What a run costs: each figure that a budget can bound, and the line that spends most of it."""

import dataclasses
import linecache
import sys
import traceback
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import rawsim
from rawsim.profiler.results import Counts, KernelProfile
from rawsim.wording import as_typed
from wavecheck.engine.running.wire import record

BY_LINE = (*(each.name for each in dataclasses.fields(Counts)), "active_lanes", "idle_lanes", "global_atomics")
BY_KERNEL = ("registers", "spilled_bytes", "occupancy", "flops", "integer_operations")
OF_LAUNCHES = tuple(
    each.name for each in dataclasses.fields(rawsim.Tally) if each.name not in ("sectors", "lane_steps", "warp_steps")
)
FIGURES = (*BY_LINE, *BY_KERNEL, *OF_LAUNCHES)
MORE_IS_BETTER = ("active_lanes", "occupancy")
# The lines that touch most memory stand for these, which are not counted by line.
TRAFFIC = ("bytes_read", "bytes_written")


@record
@dataclass(frozen=True)
class Cost:
    """One figure of a run. `amount` is None if this machine's compiler cannot tell. `line` is the one that spends
    `most`.

    Only a time has `causes`: what the seconds go on, the largest first.
    """

    amount: float | None
    line: str = ""
    most: float | None = None
    causes: tuple[tuple[str, float], ...] = ()


class LineTally(rawsim.Tally):
    """A tally that also notes which line of Python in `namespace` asked for each launch and copy."""

    def __init__(self, namespace: dict[str, Any] | None) -> None:
        """Start at zero. Only code whose globals are `namespace` is charged for what it launches and copies."""
        vars(self).update(namespace=namespace, spent=defaultdict(Counter))

    def __setattr__(self, name: str, value: int) -> None:
        """Set a count, and charge its increase to the line of the student's Python that is running."""
        stack = traceback.walk_stack(sys._getframe())
        own = next((step for step in stack if step[0].f_globals is vars(self)["namespace"]), None)
        if own and value != getattr(self, name):
            vars(self)["spent"][name][own[0].f_code.co_filename, own[1]] += value - getattr(self, name)
        super().__setattr__(name, value)

    def cost(self, figure: str) -> Cost:
        """Return a figure, with the line of Python that spends most of it."""
        for (file, number), most in vars(self)["spent"][figure].most_common(1):
            return Cost(getattr(self, figure), _quoted(number, linecache.getline(file, number)), most)
        return Cost(getattr(self, figure))


def costs(profile: rawsim.Profile, tally: LineTally) -> dict[str, Cost]:
    """Return each figure that a budget can bound, by name."""
    kernels = list(profile.kernels.values())
    found = {figure: tally.cost(figure) for figure in OF_LAUNCHES}
    for figure in TRAFFIC:
        found[figure] = Cost(found[figure].amount, _costliest(kernels, "least_sectors")[0])
    for figure in BY_LINE + BY_KERNEL:
        whole = getattr(profile, figure) if hasattr(type(profile), figure) else sum(getattr(k, figure) for k in kernels)
        found[figure] = Cost(whole, *_costliest(kernels, figure)) if figure in BY_LINE else Cost(whole)
    found["seconds"] = Cost(profile.seconds, causes=tuple(profile.causes.items()))
    return found


def _costliest(kernels: list[KernelProfile], figure: str) -> tuple[str, float | None]:
    """Quote the line of the kernels that spends most of a figure, and return that with its amount."""

    def spent(counts: Counts) -> float:
        """Return how much of the figure a line spends. For active lanes, that is its idle ones."""
        return counts.idle_lanes if figure == "active_lanes" else getattr(counts, figure)

    lines = [(kernel, number, counts) for kernel in kernels for number, counts in kernel.lines.items() if spent(counts)]
    for kernel, number, counts in sorted(lines, key=lambda line: -spent(line[2])):
        if 0 < number <= len(source := kernel.source.split("\n")):
            name, typed = as_typed(kernel.source, number)
            place = f"    (in {name})" if name else ""
            return _quoted(typed, source[number - 1]) + place, getattr(counts, figure)
    return "", None


def _quoted(number: int, text: str) -> str:
    """Format a line of code with its number."""
    return f"    {number} | {text.strip()}"
