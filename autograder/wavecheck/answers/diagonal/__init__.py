"""Lesson 3: one thread for each cell of a diagonal, writing `values`."""

from wavecheck.answers.diagonal.mistakes import MISTAKES
from wavecheck.answers.diagonal.model import Diagonal, explain
from wavecheck.answers.models import advice, inputs, per_diagonal
from wavecheck.answers.models.cases import KernelCase
from wavecheck.answers.models.lesson_check import LessonCheck
from wavecheck.engine.requirements import Requirement, whole
from wavecheck.engine.running.kernel import Kernel

VALUES = Requirement(
    "has thread t write the score of its cell to values[t]",
    per_diagonal.plain,
    "Work out t, the row and the column by hand for one thread, and compare them with what your code gets.",
    part=whole("values"),
    needs=(),
)
SPARE_THREADS = Requirement("has spare threads do nothing", per_diagonal.spare_threads, advice.LAUNCH, needs=VALUES)
SEVERAL_BLOCKS = Requirement(
    "handles a diagonal longer than one block",
    lambda rng: [*per_diagonal.several_blocks(rng), *per_diagonal.ragged_blocks(rng)],
    advice.LAUNCH,
    needs=VALUES,
)
ANY_SCORING = Requirement("is right for any scoring", per_diagonal.other_scorings, (advice.SCORING,), needs=VALUES)

CHECK = LessonCheck(
    "diagonal",
    Kernel("const int* H, int* values, const int* a, const int* b, int n, int d, int i_start, int count"),
    Diagonal,
    example=KernelCase(*inputs.EXAMPLE, d=10),
    requirements=(VALUES, SPARE_THREADS, SEVERAL_BLOCKS, ANY_SCORING),
    mistakes=MISTAKES,
    explain=explain,
)
