"""Lesson 6: one frame of the film."""

from collections.abc import Iterable
from dataclasses import replace
from random import Random

import numpy as np

from wavecheck.answers.models import inputs, per_cell
from wavecheck.answers.models.cases import KernelCase
from wavecheck.answers.models.lesson_check import LessonCheck
from wavecheck.answers.paint.mistakes import MISTAKES
from wavecheck.answers.paint.model import Paint, explain, front
from wavecheck.engine.requirements import AN_ATTEMPT, Requirement
from wavecheck.engine.running.kernel import Kernel

RGB = np.array([True, True, True, False])


def frames(rng: Random) -> Iterable[KernelCase]:
    """Yield small square cases, on early, middle and late diagonals."""
    for k, (a, b) in enumerate(inputs.squares(rng)):
        yield KernelCase(a, b, d=(2, len(a), 2 * len(a))[k % 3])
        yield KernelCase(a, b, d=rng.randint(2, 2 * len(a)), noise=3 * rng.randint(1, 300) + k % 3)


def launches(rng: Random) -> Iterable[KernelCase]:
    """Return cases with other shapes of matrix and block, and with large scores."""
    cases = [replace(case, noise=rng.randint(1, 999)) for case in per_cell.launches(rng)]
    cases += [KernelCase(*inputs.related(rng, 6, 7), inputs.other_scorings(rng)[1], block=(8, 8))]
    return [replace(case, d=rng.randint(2, case.m + case.n)) for case in cases]


SHADES = Requirement(
    "colours each pixel off diagonal d by its own cell's score",
    frames,
    "Follow the thread of that pixel through your code: which score does it read, what is v, and where do its "
    "four floats go?",
    part=lambda model: {"rgba": ~front(model.case) & RGB},
    needs=(),
)
FRONT = Requirement(
    "paints diagonal d orange, border pixels included",
    frames,
    "Follow a thread with x + y = d through your code: which branch does it take, and what does it write last?",
    part=lambda model: {"rgba": front(model.case) & RGB},
    needs=AN_ATTEMPT,
)
OPAQUE = Requirement(
    "makes every pixel opaque",
    frames,
    "Alpha is the fourth float of a pixel. Does every branch write it?",
    part=lambda model: {"rgba": ~RGB},
    needs=AN_ATTEMPT,
)
ANY_LAUNCH = Requirement(per_cell.ANY_LAUNCH, launches, per_cell.ANY_LAUNCH_ADVICE, needs=SHADES)

CHECK = LessonCheck(
    "paint",
    Kernel("const int* H, float* rgba, int m, int n, int d, int top"),
    Paint,
    example=KernelCase(*inputs.EXAMPLE, block=(8, 8), d=10),
    requirements=(SHADES, FRONT, OPAQUE, ANY_LAUNCH),
    mistakes=MISTAKES,
    explain=explain,
    contrast=(KernelCase(*inputs.UNLIKE[0], d=4), KernelCase(*inputs.UNLIKE[1], d=7), "rgba"),
)
