"""Try the answers that an exercise accepts and rejects, and show how near they come to each budget's limits."""

import contextlib
import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from rawsim.frontend import compiler_version
from rawsim.profiler.results import duration
from wavecheck.engine.budgets import Bound, amount
from wavecheck.engine.declared.check import DeclaredCheck
from wavecheck.engine.judging import judge_trial
from wavecheck.engine.report import Report
from wavecheck.engine.requirements import Requirement
from wavecheck.engine.running.values import is_named_kernel
from wavecheck.engine.trial import Trial
from wavecheck.grading.schedule import names_in
from wavegrade.authoring.exercise import Exercise, OtherAnswer
from wavegrade.authoring.remarks import Remark
from wavegrade.authoring.starters import with_regions, written_lines
from wavegrade.errors import Refusal

Make = Callable[[str], Any]
"""Run a version of the answer's cell, and return the answer that it defines."""
# Two right answers differ in these, and so do two compilers.
UNSTEADY_FIGURES = ("instructions", "active_lanes", "idle_lanes", "integer_operations", "registers", "seconds")
THIN_MARGIN = 0.1


def start_trial(check: DeclaredCheck, build: Callable[[], Any]) -> Trial:
    """Return the trial of the answer that `build` gives. A refusal's message is worded to follow the answer's name."""
    try:
        work = build()
    except Refusal:
        raise
    except Exception as error:
        raise Refusal(f"does not run as Python. {type(error).__name__}: {error}") from None
    if reason := check.refuse(work):
        raise Refusal(f"cannot be checked. {reason}")
    trial = check.trial(work)
    for fault in trial.outcome(check.key.examples[0]).faults:
        if fault.kind in ("compile", "confined") or (fault.kind == "argument" and check.key.is_kernel):
            raise Refusal(f"does not {'launch' if fault.kind == 'argument' else 'compile'}.\n\n{fault.message}")
    return trial


def about_other_answers(
    exercise: Exercise, check: DeclaredCheck, cell: str, make: Make, wrong: Sequence[Trial] = ()
) -> Iterator[Remark]:
    """Yield remarks on the solution in `cell`, each accepted and rejected answer, and each budget.

    `wrong` has the trials of other answers that may lose a budget, such as the starter.
    """
    right: list[Trial] = []
    losing = list(wrong)
    for other in (OtherAnswer("The solution", exercise.solution), *exercise.other_answers):
        try:
            trial = start_trial(check, partial(_build, other.code, exercise.solution, check.name, cell, make))
        except Refusal as error:
            yield "problem", f"{other.label} {error}"
            continue
        if other.loses:
            losing.append(trial)
        else:
            right.append(trial)
        remark = _about_verdicts(other, judge_trial(check, trial))
        if other.code is not exercise.solution or remark[0] != "ok":
            yield remark
    for budget in (each for each in check.requirements if each.is_budget):
        yield from _about_margins(check, budget, right, losing)


def accepted_answers(exercise: Exercise, name: str, cell: str, make: Make) -> list[Any]:
    """Return the exercise's accepted answers. One that cannot be built has a remark of its own, and is left out."""
    built = []
    for other in (each for each in exercise.other_answers if not each.loses):
        with contextlib.suppress(Exception):
            built.append(_build(other.code, exercise.solution, name, cell, make))
    return built


def _build(code: Any, solution: Any, name: str, cell: str, make: Make) -> Any:
    """Return the kernel or function that a teacher's `code` gives: itself, a whole definition, or the solution's
    regions.
    """
    if callable(code):
        return code
    if isinstance(code, str):
        source = textwrap.dedent(code)
        if name in names_in(source).binds and (not is_named_kernel(solution) or "__global__" in code):
            return make(source)
        if is_named_kernel(solution) and "__global__" in code and "__global__" not in "".join(written_lines(cell)):
            return type(solution)(code, solution.name, solution.options, solution.backend)
    try:
        filled = with_regions(cell, [code] if isinstance(code, str) else code)
    except ValueError as error:
        raise Refusal(f"cannot be put in the solution's place: {error}.") from None
    return make(filled)


def _about_verdicts(other: OtherAnswer, report: Report) -> Remark:
    """Say whether an answer loses what the teacher said that it would."""
    statuses = {each.claim: each.status for each in report.verdicts}
    lost = ", ".join(repr(claim) for claim, status in statuses.items() if status == "failed")
    if not other.loses:
        if report.passed:
            return "ok", f"{other.label} earns full points."
        return "problem", f"{other.label} loses {lost}. Fix it, or make the exercise allow it.\n\n{report}"
    if other.loses not in statuses:
        claims = ", ".join(map(repr, statuses))
        return "problem", f"{other.label} is to lose {other.loses!r}, but the exercise's claims are {claims}."
    if statuses[other.loses] == "passed":
        return "problem", f"{other.label} does not lose {other.loses!r}. Tighten that, or add a size that shows it."
    if statuses[other.loses] == "skipped":
        return "problem", f"{other.label} is wrong, so {other.loses!r} is never tried on it. Fix it.\n\n{report}"
    rest = "so the budgets are not tried" if "skipped" in statuses.values() else "and nothing else"
    return "ok", f"{other.label} loses {lost}, {rest}."


def _about_margins(
    check: DeclaredCheck, budget: Requirement, passing: Sequence[Trial], losing: Sequence[Trial]
) -> Iterator[Remark]:
    """Yield remarks on how near the `passing` and the `losing` answers come to each limit of `budget`."""
    # Doing less than the task is always cheap, so a wrong answer says nothing of a budget.
    slow = [trial for trial in losing if not any(trial.fails(case, ()) for case in budget.bounds)]
    lines = [f"The margins of {budget.claim!r}, with {compiler_version()}:"]
    thin = []
    rejects = False
    for figure in dict.fromkeys(bound.figure for bounds in budget.bounds.values() for bound in bounds):
        kept = [each for trial in passing if (each := _worst(trial, budget, figure))]
        missed = [each for trial in slow if (each := _worst(trial, budget, figure)) and _margin(*each) < 0]
        if not kept:
            lines.append(f"  {figure} cannot be counted")
            continue
        spent, bound = min(kept, key=lambda each: _margin(*each))
        line = f"  {figure} at {'least' if bound.at_least else 'most'} {_written(bound.limit, bound)}: "
        line += f"right answers reach {_compared(spent, bound)}"
        if missed:
            rejects = True
            line += f", and the nearest that loses has {_compared(*max(missed, key=lambda each: _margin(*each)))}"
        lines.append(line)
        if figure in UNSTEADY_FIGURES and 0 <= _margin(spent, bound) < THIN_MARGIN:
            thin.append(figure)
    yield "ok", "\n".join(lines)
    if thin:
        told = f"A right answer is within {THIN_MARGIN:.0%} of the limit on {', '.join(thin)} in {budget.claim!r}"
        yield "note", f"{told}. Another right answer may miss it."
    if not rejects:
        fix = f"Show it a slow answer, with exercise.reject(code, loses={budget.claim!r})."
        yield "note", f"The budget {budget.claim!r} rejects nothing that was tried. {fix}"


def _worst(trial: Trial, budget: Requirement, figure: str) -> tuple[float, Bound] | None:
    """Return an answer's amount of `figure`, and the bound, on the case where it has the least margin."""
    found = []
    for case, bounds in budget.bounds.items():
        cost = trial.outcome(case).run.costs.get(figure)
        if cost and cost.amount is not None:
            found += [(cost.amount, bound) for bound in bounds if bound.figure == figure]
    return min(found, key=lambda each: _margin(*each), default=None)


def _margin(spent: float, bound: Bound) -> float:
    """Return the share of the limit that is to spare, which is negative if it is missed."""
    spare = spent - bound.limit if bound.at_least else bound.limit - spent
    return spare / (bound.limit or 1)


def _written(number: float, bound: Bound) -> str:
    """Format an amount of the figure that `bound` limits: as a duration for seconds, and otherwise as a count."""
    return duration(number) if bound.figure == "seconds" else amount(round(number, 2))


def _compared(spent: float, bound: Bound) -> str:
    """Return an amount as text, with its share of the limit."""
    return f"{_written(spent, bound)} ({spent / bound.limit:.0%})" if bound.limit else _written(spent, bound)
