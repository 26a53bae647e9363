"""What modelled and declared checks both get from the one engine: warnings, budgets and a counterexample."""

import numpy as np
import pytest

import rawsim as cp
from tests.support import declared
from wavecheck.engine.budgets import Bound
from wavecheck.engine.evidence import Evidence
from wavecheck.engine.judging import judge
from wavecheck.engine.modelled.check import ModelledCheck
from wavecheck.engine.requirements import Requirement, whole
from wavecheck.engine.running.execution import run
from wavecheck.engine.running.kernel import Kernel, KernelModel
from wavegrade.exercise import Call, Exercise, Launch

RIGHT = "int v = 0; if (0 <= j && j < n) v = x[j]; out[i] = v;"
CHAINED = RIGHT.replace("0 <= j && j < n", "0 <= j < n"), "C does not chain comparisons"
SHADOWED = RIGHT.replace("v = x[j];", "{ int v = x[j]; }"), "this makes a second `v`"
X = np.arange(1, 6, dtype=np.int32)


def shift(body):
    head = 'extern "C" __global__ void shift(const int* x, int* out, int n) {\nint i = threadIdx.x, j = i - 1;\n'
    return cp.RawKernel(head + body.replace("; ", ";\n") + "\n}", "shift")


def driver(body):
    def shifted(x):
        shift(body)((1,), (len(x),), (cp.asarray(x), out := cp.zeros(len(x), np.int32), len(x)))
        return out.get()

    return shifted


class Five:
    size = length = 5
    block, spare, defines, stated = None, 0, (), ()

    def simpler(self):
        return iter(())


class Shift(KernelModel):
    outputs = ("out",)
    gpu = "T4"

    def arguments(self):
        return {"x": X, "out": np.zeros(5, np.int32), "n": 5}

    def needed(self):
        return (5,)

    def result(self):
        return {"out": np.append(0, X[:-1])}


CASE = Five()
SHIFTS = Requirement("shifts", lambda rng: [CASE], "", whole("out"), needs=())


def modelled(body, *more):
    check = ModelledCheck("shift", Kernel(), Shift, (SHIFTS, *more), lambda *_: Evidence(""), example=CASE, mistakes=())
    return judge(check, shift(body))


def declared_kernel(body):
    exercise = Exercise(shift(RIGHT), lambda rng, n: Launch(1, n, x=X, out=np.zeros(n, np.int32), n=n))
    exercise.require("shifts", [5])
    return declared.judge(exercise.key("shift", "seed"), shift(body))


def declared_driver(body):
    exercise = Exercise(driver(RIGHT), lambda rng, n: Call(X))
    exercise.require("shifts", [5])
    return declared.judge(exercise.key("shifted", "seed"), driver(body))


@pytest.mark.parametrize("report_on", [modelled, declared_kernel, declared_driver])
@pytest.mark.parametrize(("body", "warning"), [CHAINED, SHADOWED])
def test_a_failure_shows_the_compilers_warnings(report_on, body, warning):
    assert warning in " ".join(str(report_on(body)).split())


@pytest.mark.parametrize("report_on", [modelled, declared_kernel, declared_driver])
def test_a_pass_shows_no_warning(report_on):
    report = report_on(RIGHT + " if (0 <= j < -1) out[i] = 0;")
    assert report.passed and not report.warnings


@pytest.mark.parametrize("report_on", [modelled, declared_kernel])
def test_a_failure_has_a_counterexample_that_can_be_run_again(report_on):
    body = RIGHT.replace("j < n", "j < 2")
    example = report_on(body).counterexample
    wrong = example.wrong_value
    assert (wrong.name, wrong.index, wrong.got, wrong.right, example.fault) == ("out", (3,), 0, 3, None)
    assert run(shift(body), example.input, 1000).values["out"].tolist() == [0, 1, 2, 0, 0]


@pytest.mark.parametrize(
    ("body", "limit", "statuses"),
    [(RIGHT, 20, "passed passed"), (RIGHT, 19, "passed failed"), (SHADOWED[0], 20, "failed skipped")],
)
def test_a_modelled_check_can_have_a_budget(body, limit, statuses):
    bounds = {CASE: (Bound("bytes_written", limit, at_least=False),)}
    budget = Requirement("writes little", lambda rng: [CASE], "", needs=SHIFTS, bounds=bounds)
    assert [each.status for each in modelled(body, budget).verdicts] == statuses.split()
