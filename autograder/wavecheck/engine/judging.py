"""Try an answer against each requirement, and build the report around the first that fails."""

from collections.abc import Sequence
from random import Random
from typing import Any

from wavecheck import answers
from wavecheck.answers.models.cases import Case
from wavecheck.engine.evidence import Evidence
from wavecheck.engine.modelled.check import Check
from wavecheck.engine.modelled.shrinking import explained
from wavecheck.engine.report import Report
from wavecheck.engine.trial import Trial, try_requirements
from wavecheck.engine.verdicts import Verdict
from wavefront import given


def judge(answer: Check, work: Any, seed: str, with_example: bool, explain: bool = True) -> Report:
    """Without `explain`, a failure's report has only its verdicts, which take a small part of the time."""
    if reason := answer.runner.refuse(answer.name, work, answers.names()) or _refuse_borrowed(answer.name, work):
        skipped = tuple(Verdict(requirement.claim, "skipped") for requirement in answer.requirements)
        return Report(answer.name, skipped, "wrong-object", evidence=Evidence(reason))

    return judge_on(answer, work, draw_cases(answer, seed, with_example), explain)


def _refuse_borrowed(name: str, work: Any) -> str | None:
    code = getattr(work, "code", None)
    if isinstance(code, str) and (borrowed := given.given_solution_in(name, code)):
        return (
            f"Your `{name}` uses `{borrowed}` from `wavefront.given`, which is the course's own answer, lent to the "
            f"next lesson. Take it out, and write those lines yourself in the cell that defines `{name}`."
        )
    return None


def judge_on(answer: Check, work: Any, cases: Sequence[Sequence[Case]], explain: bool = True) -> Report:
    """`cases` has those of each requirement."""
    trial = Trial(answer, work)
    tried = list(try_requirements(trial, cases))
    verdicts, failures = tuple(verdict for verdict, _ in tried), [failure for _, failure in tried if failure]
    probes = list(dict.fromkeys(case for group in cases for case in group))
    if not failures:
        return Report(answer.name, verdicts, proved=f"Right on {len(probes)} inputs{answer.runner.watched_for}.")
    report = Report(answer.name, verdicts)
    return explained(report, trial, failures, probes) if explain else report


def draw_cases(answer: Check, seed: str, with_example: bool = False) -> list[list[Case]]:
    """A list of cases for each requirement, each drawn apart: adding to one leaves the others as they were."""
    cases = [list(each.cases(Random(f"{seed} {answer.name} {k}"))) for k, each in enumerate(answer.requirements)]
    if with_example:
        # The lesson's example goes to the last requirement, the most general. In `one_pass` it is 9 × 10 cells under
        # 16 × 16 threads, so a kernel with no guard fails on it. That must cost "any block", and not "the recurrence".
        cases[-1].insert(0, answer.example)
    return cases
