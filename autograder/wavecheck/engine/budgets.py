"""The limits that a budget puts on a run's costs, and what a report says when one is missed."""

from dataclasses import dataclass

from rawsim.profiler.results import duration, in_words
from wavecheck.engine.running.costs import Cost
from wavecheck.engine.running.faults import Fault

MISSED = "budget-"  # starts the kind of each missed limit, as in "budget-sectors"


@dataclass(frozen=True)
class Bound:
    """A limit on one figure of a run's costs."""

    figure: str
    limit: float
    at_least: bool


def missed(bound: Bound, cost: Cost, gpu: str | None) -> Fault | None:
    """Return a fault that says how `cost` misses `bound`, or None if it keeps it."""
    if cost.amount is None:
        why = f"This machine cannot count `{bound.figure}`, which takes NVIDIA's compiler and a launch."
        return Fault("not-counted", why)
    is_kept = cost.amount >= bound.limit if bound.at_least else cost.amount <= bound.limit
    if is_kept:
        return None
    is_time = bound.figure == "seconds"
    figure = f"`seconds` (an estimate for the {gpu})" if is_time else f"`{bound.figure}`"
    written = duration if is_time else amount
    spent, limit = written(cost.amount), written(bound.limit)
    if spent == limit:
        spent = f"just {'under' if bound.at_least else 'over'} {limit}"
    what = f"The values are right, but {figure} is {spent}, and must be at "
    what += f"{'least' if bound.at_least else 'most'} {limit}."
    if cost.causes:
        parts = ", ".join(f"{in_words(name)} {duration(seconds)}" for name, seconds in cost.causes[:3])
        what += f" What takes longest: {parts}. `wf.profile` says why, and gives the likeliest cure."
    elif cost.line and bound.figure == "active_lanes":
        what += f" This line leaves most lanes idle:\n\n{cost.line}"
    elif cost.line and not bound.at_least:
        what += f" This line spends most{f', {written(cost.most)}' if cost.most else ''}:\n\n{cost.line}"
    return Fault(MISSED + bound.figure, what)


def amount(number: float) -> str:
    """Format a count with thousands separators."""
    return f"{int(number):,}" if float(number).is_integer() else f"{number:,.6g}"
