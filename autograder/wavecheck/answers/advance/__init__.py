"""Lesson 4: one thread for each cell of a diagonal, writing H in place."""

import itertools

from wavecheck.answers.advance.mistakes import MISTAKES
from wavecheck.answers.advance.model import Advance, explain
from wavecheck.answers.models import advice, inputs, per_diagonal
from wavecheck.answers.models.cases import KernelCase
from wavecheck.answers.models.lesson_check import LessonCheck
from wavecheck.engine.requirements import Requirement, whole
from wavecheck.engine.running.kernel import Kernel

IN_PLACE = Requirement(
    "writes diagonal d into H, and changes no other cell",
    per_diagonal.plain,
    "Work out the row, the column and the index into H by hand for one thread, and compare them with what "
    "your code gets.",
    part=whole("H"),
    needs=(),
)
ANY_LAUNCH = Requirement(
    "handles spare threads, and a diagonal longer than one block",
    lambda rng: itertools.chain(
        per_diagonal.spare_threads(rng), per_diagonal.several_blocks(rng), per_diagonal.ragged_blocks(rng)
    ),
    advice.LAUNCH,
    needs=IN_PLACE,
)
ANY_SCORING = Requirement("is right for any scoring", per_diagonal.other_scorings, (advice.SCORING,), needs=IN_PLACE)

CHECK = LessonCheck(
    "advance",
    Kernel("int* H, const int* a, const int* b, int n, int d, int i_start, int count"),
    Advance,
    example=KernelCase(*inputs.EXAMPLE, d=10),
    requirements=(IN_PLACE, ANY_LAUNCH, ANY_SCORING),
    mistakes=MISTAKES,
    explain=explain,
)
