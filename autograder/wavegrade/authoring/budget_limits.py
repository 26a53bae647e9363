"""How a teacher writes down the limits of a budget."""

import difflib
import math
from dataclasses import dataclass, replace
from numbers import Real

from wavecheck.engine.budgets import Bound
from wavecheck.engine.running.costs import FIGURES, MORE_IS_BETTER
from wavegrade.errors import Refusal


@dataclass(frozen=True)
class Limit:
    """A ceiling or a floor on one figure: a number, or a factor of the solution's figure if `relative`."""

    number: float
    relative: bool = False
    at_least: bool = False

    def bound(self, figure: str, solutions: float) -> Bound:
        """Return the limit as a number, given the solution's own value of `figure`."""
        limit = self.number * solutions if self.relative else self.number
        if isinstance(solutions, int):  # 1.15 * 100 falls just short of 115
            limit = math.ceil(round(limit, 6)) if self.at_least else math.floor(round(limit, 6))
        return Bound(figure, limit, self.at_least)


def times(factor: float) -> Limit:
    """Return a limit of `factor` times what the solution takes on the same input."""
    return Limit(checked_number("The factor of times()", factor), relative=True)


def at_least(limit: float | Limit) -> Limit:
    """Return `limit` as a floor. A bare limit is a ceiling."""
    return replace(
        limit if isinstance(limit, Limit) else Limit(checked_number("The limit of at_least()", limit)), at_least=True
    )


def checked_limit(figure: str, value: float | Limit) -> Limit:
    """Return `value` as a Limit. Raise if no budget can bound `figure` in that way."""
    if figure not in FIGURES:
        close = "".join(f" Did you mean {each}?" for each in difflib.get_close_matches(figure, FIGURES, n=1))
        raise Refusal(f"A budget cannot bound {figure!r}.{close} The figures are {', '.join(FIGURES)}.")
    limit = (
        value
        if isinstance(value, Limit)
        else Limit(checked_number(f"The limit on {figure}, unless it is times(...),", value))
    )
    if figure in MORE_IS_BETTER and not limit.at_least:
        raise Refusal(f"A bare limit is a ceiling, and more {figure} is better. Write {figure}=at_least(...).")
    return limit


def checked_number(what: str, value: object) -> float:
    """Return `value` as a float. Raise, calling it `what`, unless it is finite and at least 0."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise Refusal(f"{what} must be a number of at least 0, and is {value!r}.")
    return float(value)
