"""Measure how much of a driver's work the host does, by changing its input for the kernels alone.

The driver runs on a changed input while the arrays of its launches are recorded. Then it runs on the real input while
its kernels read the recorded arrays. What the change moved in the first run and not in the second did not go through
a kernel. So the host may prepare the input, or finish from what the kernels wrote, and that counts for nothing here.
But a host that folds groups of elements into one, as a sum does, has done that part of the work: see `_share_folded`.

This needs no right result, and runs beside the student's code. Whatever is in doubt counts for the kernels.
"""

import functools
import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import rawsim
from wavecheck.engine.arrays import Result
from wavecheck.engine.running.inputs import Input, OnDevice
from wavecheck.engine.running.intercepting import Interceptor, LaunchSkipper
from wavecheck.engine.running.rpc_client import call_remote

MOST_ON_HOST = 1 / 4
FEW = 4
LEAST_SIZE = 12  # of the largest array. A smaller one cannot be told from a few sums
PIECES, STRIDE = 8, 6
MOST_RECORDED_BYTES = 64 << 20
LEAST_ADDRESS = 1 << 32
_MODULE_VARIABLE = re.compile(r"__(?:constant|managed|device)__[^(){};]*[;=\[]")

Slot = tuple[int, int]
"""The number of a launch, and of an array among its arguments."""
Select = Callable[[int], np.ndarray]
"""Gives a mask of the elements to change, in an array of that size."""
Change = Callable[[np.ndarray], np.ndarray]


def host_share(work: Any, given: Input, effort: int, values: Result) -> float:
    """Return the fraction, from 0 to 1, of the driver `work`'s computing that it does on the host and not in kernels.

    `values` is what it gave for the input `given`, and `effort` limits each further run.
    """
    return float(call_remote(work, _host_share, given, effort, values))


def _host_share(work: Any, given: Input, effort: int, values: Result) -> float:
    """Measure `host_share` in this process, which is the one that has the driver."""
    return _Experiment(work, given, effort, values).host_share()


@dataclass
class _Experiment:
    """One driver and one input, with the `values` that it gives when nothing is changed."""

    work: Any
    given: Input
    effort: int
    values: Result

    def host_share(self) -> float:
        """Return the fraction of the work that the host does, before the kernels or around them."""
        other, changed = _changed(self.given, lambda size: np.ones(size, bool), _middling)
        recorder = _Recorder()
        if not changed or (direct := recorder.run(self.work, other, self.effort)) is None or recorder.is_incomplete:
            return 0
        # An array in which the whole change moves only a few elements holds sums that the host has made.
        replayer = _Replayer(recorder.arrays, summary_size=min(changed // 8, max(FEW, changed // 128)))
        mixed = replayer.run(self.work, self.given, self.effort)
        if mixed is None or replayer.has_strayed or len(replayer.summaries) > FEW:
            return 0
        if folded := self._share_folded(replayer.changed_sizes):
            return folded
        effect = self._effect(other, direct)
        if not any((mask & _differs(mixed, direct, name)).any() for name, mask in effect.items()):
            return 0
        share = self._share_of_result(effect, mixed)
        # Single elements are only a sample, so they count only if most of them agree.
        for select, count, least in ((_piece, PIECES, 0), (_stride, STRIDE, 0), (_one_element, PIECES, 3 / 4)):
            if share > MOST_ON_HOST:
                break
            selections = (functools.partial(select, k) for k in range(count))
            on_host = sum(self._stays_on_host(each, replayer.summaries) for each in selections) / count
            if on_host >= least:
                share = max(share, on_host)
        return share

    def _share_folded(self, sizes: list[int]) -> float:
        """Return the share of the input that the host folds away before any kernel sees it, or else 0.

        `sizes` are those of the launches' arrays that depend on the input. Packing makes them small too, but keeps each
        value's place. After a sum or a maximum, the arrays are the same whichever of two places a value was in.
        """
        largest = max(array.size for array in _numeric_arrays(self.given).values())
        if not 0 < sum(sizes) <= largest * MOST_ON_HOST:
            return 0
        # A group is of neighbours, or of elements that are as far apart as there are groups.
        for apart, change in itertools.product({1, sizes[0]}, (_above_all, _below_all)):
            level, _ = _changed(self.given, _only(apart), lambda array: np.full(array.shape, array.flat[0]))
            inputs = level, _changed(level, _only(0), change)[0], _changed(level, _only(apart), change)[0]
            neither, first, second = map(self._launched_with, inputs)
            if neither and first and second and not _same(neither, first) and _same(first, second):
                return 1 - sum(sizes) / largest
        return 0

    def _launched_with(self, given: Input) -> Result:
        """Return the arrays of all the driver's launches on the input `given`, or none if it does not end."""
        recorder = _Recorder()
        if recorder.run(self.work, given, self.effort) is None:
            return {}
        return {str(number): array for number, array in enumerate(itertools.chain(*recorder.arrays))}

    def _effect(self, other: Input, direct: Result) -> Result:
        """Return masks of the results that differ when the driver gets the input `other`, on which it gave `direct`.

        A value that is only copied from the input is left out.
        """
        effect = {}
        for name, array in direct.items():
            if name in self.values and array.shape == self.values[name].shape:
                effect[name] = _differs(direct, self.values, name)
                for each in _numeric_arrays(other).values():
                    if each.size == array.size and array.dtype.kind in "biufc":
                        effect[name] &= array != each.reshape(array.shape)
        return effect

    def _share_of_result(self, effect: Result, mixed: Result) -> float:
        """Return the share of the changed values that the kernels did not move, and that are right without them."""
        without_kernels = LaunchSkipper().run(self.work, self.given, self.effort) or {}
        on_host = 0
        for name, mask in effect.items():
            through_kernels = _differs(mixed, self.values, name) | _differs(without_kernels, self.values, name)
            on_host += int(np.count_nonzero(mask & ~through_kernels))
        return on_host / sum(int(np.count_nonzero(mask)) for mask in effect.values())

    def _stays_on_host(self, select: Select, summaries: set[Slot]) -> bool:
        """Return True if the selected part of the input affects the result, but never by way of a kernel."""
        matters = False
        for change in (_middling, _above_all, _below_all):
            other, _ = _changed(self.given, select, change)
            recorder = _Recorder()
            if (direct := recorder.run(self.work, other, self.effort)) is None:
                continue
            replayer = _Replayer(recorder.arrays, summaries=summaries)
            mixed = replayer.run(self.work, self.given, self.effort)
            if mixed is None or replayer.has_strayed or any(_differs(mixed, self.values, n).any() for n in self.values):
                return False
            effect = self._effect(other, direct)
            matters |= any(_is_worked_out(direct[name], mask, other) for name, mask in effect.items())
        return matters


def _is_worked_out(array: np.ndarray, mask: np.ndarray, given: Input) -> bool:
    """Return True if the values of `array` under `mask` were computed, and not just picked out of an input array."""
    if array.size <= FEW or array.dtype.kind not in "biufc":
        return bool(mask.any())
    return not any(np.isin(array[mask], each).all() for each in _numeric_arrays(given).values())


def _differs(one: Result, other: Result, name: str) -> np.ndarray:
    """Return where two runs differ in a result by more than rounding, or a single True if they differ in its shape."""
    if name not in one or name not in other or one[name].shape != other[name].shape:
        return np.array(True)
    if one[name].dtype.kind in "fc" and other[name].dtype.kind in "fc":
        with np.errstate(all="ignore"):
            return np.asarray(~np.isclose(one[name], other[name], rtol=1e-6, atol=0, equal_nan=True))
    return np.asarray(one[name] != other[name])


def _same(one: Result, other: Result) -> bool:
    """Return True if two runs differ in no array by more than rounding."""
    return not any(_differs(one, other, name).any() for name in one | other)


class _Recorder(Interceptor):
    """Runs each launch, and keeps its `arrays` as they were before it.

    It `is_incomplete` if those are too large to keep, or if a kernel may read data that is in none of them.
    """

    def __init__(self) -> None:
        """Start with no launches recorded, and with room for MOST_RECORDED_BYTES of arrays."""
        self.arrays: list[list[np.ndarray]] = []
        self.is_incomplete = False
        self._room = MOST_RECORDED_BYTES

    def intercept(self, kernel: Any, arguments: Sequence[Any], proceed: Callable[[], None]) -> None:
        """Record the launch's arrays, and run it."""
        arrays = [each for each in arguments if isinstance(each, rawsim.ndarray)]
        self._room -= sum(max(array.nbytes, 4096) for array in arrays)
        if self._room < 0 or _MODULE_VARIABLE.search(kernel.code) or not all(map(_is_array_or_number, arguments)):
            self.is_incomplete = True
        if self.is_incomplete:
            raise RuntimeError("This driver cannot be measured.")
        self.arrays.append([array.get() for array in arrays])
        proceed()


def _is_array_or_number(argument: Any) -> bool:
    """Return False for an address or a struct, which may lead a kernel to other data."""
    if isinstance(argument, int | np.integer):
        return abs(int(argument)) < LEAST_ADDRESS
    return isinstance(argument, rawsim.ndarray | float | complex | np.number | np.bool_)


class _Replayer(Interceptor):
    """Runs each launch on the arrays that were `recorded` for it. The driver sees only what the kernel then writes.

    The `summaries` are left as they are. An array joins them if it differs in no more than `summary_size` elements.
    It `has_strayed` if the driver makes other launches than the recorded ones. `changed_sizes` has the size of each
    array that differs at all.
    """

    def __init__(self, recorded: list[list[np.ndarray]], summaries: set[Slot] | None = None, summary_size: int = 0):
        self.summaries = set(summaries or ())
        self.has_strayed = False
        self.changed_sizes: list[int] = []
        self._recorded = enumerate(recorded)
        self._summary_size = summary_size

    def intercept(self, kernel: Any, arguments: Sequence[Any], proceed: Callable[[], None]) -> None:
        """Put the recorded contents in the launch's arrays, run it, and put back what it did not write."""
        arrays = [each for each in arguments if isinstance(each, rawsim.ndarray)]
        launch, recorded = next(self._recorded, (0, []))
        if [(each.shape, each.dtype) for each in arrays] != [(each.shape, each.dtype) for each in recorded]:
            self.has_strayed = True
            raise RuntimeError("This launch was not recorded.")
        replaced = []
        for number, (array, other) in enumerate(zip(arrays, recorded, strict=True)):
            own = array.get()
            count = np.count_nonzero(~_same_bits(own, other))
            if count:
                self.changed_sizes.append(own.size)
            if 0 < count <= self._summary_size:
                self.summaries.add((launch, number))
            if count and (launch, number) not in self.summaries:
                replaced.append((array, own, other))
        for array, _, other in replaced:
            array[...] = rawsim.asarray(other)
        proceed()
        after = [array.get() for array, _, _ in replaced]  # all before any is put back, since they may overlap
        for (array, own, other), now in zip(replaced, after, strict=True):
            array[...] = rawsim.asarray(np.where(_same_bits(now, other), own, now))


def _same_bits(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Return a mask of the elements that are the same bit for bit, so that a NaN equals itself."""
    raw = f"V{one.itemsize}"
    return np.asarray(one.view(raw) == other.view(raw))


def _numeric_arrays(given: Input) -> Result:
    """Return the arguments that are arrays of numbers, and that have been written."""
    arrays = {name: each.array if isinstance(each, OnDevice) else each for name, each in given.arguments.items()}
    return {name: each for name, each in arrays.items() if isinstance(each, np.ndarray) and each.dtype.kind in "biufc"}


def _changed(given: Input, select: Select, change: Change) -> tuple[Input, int]:
    """Return `given` with the selected elements of its large arrays changed, and the most that changed in one."""
    arrays = _numeric_arrays(given)
    largest = max((array.size for array in arrays.values()), default=0)
    arguments, most = dict(given.arguments), 0
    for name, array in arrays.items():
        if array.size >= max(LEAST_SIZE, largest / 8):
            with np.errstate(all="ignore"):
                new = np.where(select(array.size).reshape(array.shape), change(array), array).astype(array.dtype)
            arguments[name] = OnDevice(new) if isinstance(arguments[name], OnDevice) else new
            most = max(most, int(np.count_nonzero(new != array)))
    return replace(given, arguments=arguments), most


def _middling(array: np.ndarray) -> np.ndarray:
    """Return an array of this shape, drawn at random from `array`'s values without the highest and lowest eighth.

    They are valid indices if the array's own are, and have another maximum and minimum.
    """
    distinct = np.unique(array)
    cut = len(distinct) // 8
    rng = np.random.default_rng(list(array.tobytes()[:64]))
    return rng.choice(distinct[cut : len(distinct) - cut], array.shape)


def _above_all(array: np.ndarray) -> np.ndarray:
    """Return an array of this shape, filled with a value that is greater than all of `array`'s."""
    return np.full(array.shape, float(np.abs(array).max()) * 1.5 + 1)


def _below_all(array: np.ndarray) -> np.ndarray:
    """Return an array of this shape, filled with a value below all of `array`'s, or with 0 if it is unsigned."""
    return np.zeros(array.shape) if array.dtype.kind in "bu" else -_above_all(array)


def _only(index: int) -> Select:
    """Return a function that selects the one element at `index`."""
    return lambda size: np.arange(size) == index


def _piece(k: int, size: int) -> np.ndarray:
    """Return a mask over `size` elements of the kth of PIECES equal, consecutive parts."""
    return np.arange(size) * PIECES // size == k


def _stride(k: int, size: int) -> np.ndarray:
    """Return a mask over `size` elements of every STRIDEth one, from the kth on."""
    return np.arange(size) % STRIDE == k


def _one_element(k: int, size: int) -> np.ndarray:
    """Return a mask over `size` elements of one random element in the kth of PIECES parts."""
    return np.arange(size) == np.random.default_rng(k).choice(np.flatnonzero(_piece(k, size)))
