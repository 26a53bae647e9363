"""What both drivers share: the loop over diagonals, the ways to get it wrong, and evidence about launches."""

import functools
from collections.abc import Iterable, Sequence
from random import Random
from typing import Any

import numpy as np

import rawsim
from wavecheck.answers.models import drawing, inputs
from wavecheck.answers.models.cases import Case
from wavecheck.answers.models.memory import read
from wavecheck.answers.models.per_diagonal import span
from wavecheck.answers.models.recurrence import Scorer
from wavecheck.engine.arrays import Result
from wavecheck.engine.evidence import Evidence
from wavecheck.engine.modelled.mistakes import Mistake
from wavecheck.engine.running.calling import Stop
from wavecheck.engine.running.driver import DriverModel
from wavecheck.engine.running.values import as_numbers, describe_object
from wavefront import Scoring
from wavefront.device.copying import is_on_device

CONTRAST = (Case(*inputs.UNLIKE[0], Scoring(5, -4, 3)), Case(*inputs.UNLIKE[0], Scoring(7, -1, 4)), "H")


class Aligner(DriverModel):
    """A driver that is given two sequences."""

    def arguments(self) -> tuple[Any, ...]:
        """Return the arguments that the student's driver is called with: copies of the two encoded sequences."""
        return tuple(codes.copy() for codes in self.case.codes)

    def require_sequences(self, a: np.ndarray, b: np.ndarray, **sizes: int) -> None:
        """Raise `Stop` unless a launch passes the two sequences, and the lengths named in `sizes`."""
        case = self.case
        for (name, passed), given in zip((("a", a), ("b", b)), case.codes, strict=True):
            if passed is not given and not np.array_equal(passed.ravel()[: given.size], given):
                other = case.codes[name == "a"]
                swapped = passed.ndim == 1 and np.array_equal(passed[: other.size], other)
                raise Stop(
                    "wrong-sequence",
                    f"Your driver was given `{name}` = {given.tolist()}, but it passed the kernel "
                    f"{passed.ravel()[:40].tolist()} as `{name}`. The kernel's arguments are:\n    ({self.parameters})",
                    "Your driver passes one sequence in the place of the other." if swapped else "",
                )
        for name, size in sizes.items():
            if size != (length := getattr(case, name)):
                raise Stop(
                    "wrong-size",
                    f"Your driver passed the kernel {name} = {size}, but `{'a' if name == 'm' else 'b'}` has "
                    f"{length} bases. The kernel's arguments are:\n    ({self.parameters})",
                )

    def require_matrix(self, name: str, array: np.ndarray) -> None:
        """Raise `Stop` unless the array passed as `name` can hold the matrix."""
        shape = self.case.finished.shape
        if array.size < self.case.size or (array.ndim == 2 and array.shape[1] != shape[1]):
            raise Stop(
                "wrong-shape",
                f"Your driver passed the kernel an array of shape {array.shape} as `{name}`. With row 0 and column 0, "
                f"the matrix has shape {shape}.",
            )

    def read_matrix(self, value: Any) -> Result:
        """Return a driver's matrix, and whether it is on the host. Raise `Stop` if it has the wrong shape."""
        H, shape = as_numbers(value), self.case.finished.shape
        if H is None or H.shape != shape:
            raise Stop("wrong-return", f"H must be an array of shape {shape}, but yours is {describe_object(value)}.")
        return {"H": H, "fetched": np.array(not is_on_device(value))}


class Sweeper(Aligner):
    """A driver that makes one launch for each diagonal."""

    turns = slice(None)  # the turns of the loop in which there is a launch

    def first(self) -> int:
        """Return the first diagonal that is launched."""
        return 2

    def last(self) -> int:
        """Return the last diagonal that is launched."""
        return self.case.m + self.case.n

    def order(self) -> Sequence[int]:
        """Return the diagonals, in the order in which they are launched."""
        return range(self.first(), self.last() + 1)

    def fetched(self, H: np.ndarray) -> Any:
        """Return the matrix as the driver gives it back, on the host."""
        return H

    def diagonal_of(self, H: np.ndarray, d: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the flat indices of diagonal d's inner cells, their neighbours in H, and their scores."""
        return _diagonal_of(self.case, H.ravel()[: self.case.size].tobytes(), H.dtype, d)


@functools.lru_cache(maxsize=512)
def _diagonal_of(case: Case, cells: bytes, dtype: np.dtype, d: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Score a diagonal of a matrix that is given as bytes. Most variants of a driver launch on the same ones."""
    H = np.frombuffer(cells, dtype)
    i_start, count = span(case.m, case.n, d)
    i = i_start + np.arange(count)
    places = i * (case.n + 1) + d - i
    return places, read(H, places[:, None] - (1, case.n + 1, case.n + 2)), Scorer(case, H, i, d - i).score()


def with_secret_scoring(rng: Random, pairs: Iterable[inputs.Pair]) -> list[Case]:
    """Return a case for each pair of sequences, all under one random scoring that is not the default."""
    scoring = inputs.other_scoring(rng)
    return [Case(a, b, scoring) for a, b in pairs]


def explain_matrix(model: Sweeper, actual: Result, wrong_masks: Result) -> Evidence:
    """Describe the first wrong cell of a driver's matrix, or say that it was left on the device."""
    case = model.case
    if "H" not in wrong_masks:
        return Evidence("Your H has the right scores, but it is a device array.")
    place, what, tables = drawing.compare_matrices(case, "H", actual["H"], case.finished, wrong_masks["H"], inputs=True)
    if not all(place):
        return Evidence(f"{what} It is on the border.", tables)
    what += f" It is on diagonal {sum(place)}" + (
        "." if sum(place) in actual["d"] else ", which your driver never launched."
    )
    return Evidence(what, tables, drawing.arithmetic(case, case.finished, place))


def explain_order(model: Sweeper, actual: Result) -> Evidence:
    """Describe a driver's launches on the wrong diagonals."""
    return Evidence(describe_launch_order(actual["d"], np.arange(2, model.case.m + model.case.n + 1)))


def describe_launch_order(actual: np.ndarray, expected: np.ndarray) -> str:
    """Say which diagonals a driver launched, and which it should have."""

    def listed(values: np.ndarray) -> str:
        """Join numbers with commas, and leave out the middle of a long list."""
        words = [str(d) for d in values]
        return ", ".join(words if len(words) <= 14 else [*words[:8], "...", *words[-4:]])

    return f"Your driver launched the kernel for d = {listed(actual)}. It should launch it for d = {listed(expected)}."


def without_trailing_ones(size: Iterable[int], least: int) -> tuple[int, ...]:
    """Return a grid or a block without its trailing ones, keeping at least `least` numbers."""
    sizes = [int(each) for each in size]
    while len(sizes) > least and sizes[-1] == 1:
        sizes.pop()
    return tuple(sizes)


def grid_and_block_swapped(shape: Any) -> Mistake:
    """Return the mistake of launching with (block, grid). `shape` is the model override that does so."""
    hint = "Your driver passes the block where the grid belongs. A launch is `kernel(grid, block, arguments)`."
    return Mistake("grid-and-block-swapped", hint, shape=shape)


MISTAKES = (
    Mistake(
        "matrix-left-on-device",
        "Your driver returns H on the device. `.get()` brings it to the host, as a NumPy array.",
        fetched=lambda c, H: rawsim.asarray(H),
    ),
    Mistake(
        "diagonals-counted-from-zero",
        "The d that you pass the kernel starts too low, and ends too low. d is row plus column, so it is 2 for the "
        "first inner cell and m + n for the last.",
        *({"order": lambda c, k=k: range(k, k + c.case.m + c.case.n - 1)} for k in (0, 1)),
        {"order": lambda c: range(c.case.m + c.case.n)},
    ),
    Mistake(
        "last-diagonal-skipped",
        "Your loop ends before d = m + n, the corner's diagonal. `range` and `<` stop one short.",
        {"last": lambda c: c.case.m + c.case.n - 1},
        {"last": lambda c: c.case.m + c.case.n - 2},
    ),
    Mistake(
        "first-diagonal-skipped",
        "Your loop starts after d = 2. Cell (1, 1) is on that diagonal, and scores whenever the first bases match.",
        first=lambda c: 3,
    ),
    Mistake(
        "extra-diagonals",
        "Your driver launches for diagonals that hold no inner cell. The first is d = 2, and the last d = m + n.",
        {"first": lambda c: 0},
        {"first": lambda c: 1},
        {"last": lambda c: c.case.m + c.case.n + 1},
    ),
    Mistake(
        "sweep-ends-early",
        "Your driver leaves out many of the diagonals from 2 to m + n. Does the loop go that far? Is the launch inside "
        "the loop, and the `return` outside it?",
        *({"turns": turns} for turns in (slice(1), slice(-1, None))),
        *(
            {"last": lambda c, limit=limit: limit(c.case.m, c.case.n)}
            for limit in (max, min, lambda m, n: m, lambda m, n: n)
        ),
    ),
    Mistake(
        "diagonals-backwards",
        "Your driver takes the diagonals from last to first. Each needs the two before it to be finished.",
        order=lambda c: range(c.last(), c.first() - 1, -1),
    ),
)
