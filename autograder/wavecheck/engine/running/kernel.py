"""Run a student's kernel: recompiled on the simulator with the check's macros, whatever hardware there is."""

import functools
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

import rawsim
from wavecheck.engine.running.calling import silenced
from wavecheck.engine.running.runner import HEADROOM, NO_FAULTS, Fault, Model, Outcome, Result
from wavecheck.engine.running.values import described, is_named_kernel
from wavefront.device.simulation import simulated_kernel

_DEFINE = re.compile(r"\s*(?:-D|--define-macro[= ])\s*(\w+)")
_POISON = {dtype: rawsim.poison(dtype) for dtype in (np.int32, np.float32)}


@dataclass(frozen=True)
class Threads:
    """CUDA's built-ins for every thread of a launch, block after block: one row for x and, in 2D, one for y."""

    block_idx: np.ndarray
    block_dim: np.ndarray
    thread_idx: np.ndarray


@functools.lru_cache(maxsize=256)
def _threads(grid: tuple[int, ...], block: tuple[int, ...]) -> Threads:
    indices = np.indices((*grid[::-1], *block[::-1])).reshape(2, len(grid), -1)[:, ::-1]
    return Threads(indices[0], np.array(block)[:, None], indices[1])


class KernelModel(Model):
    """The model of a kernel. Its result holds the arrays named in `outputs`. It may also change its `scratch`.

    Unless they are overridden, its methods ask the case for `defines`, `block`, `spare`, `size`, `length` and `stated`.
    """

    outputs: ClassVar[tuple[str, ...]]
    scratch: ClassVar[tuple[str, ...]] = ()

    def defines(self) -> tuple[str, ...]:
        return self.case.defines

    def arguments(self) -> dict[str, Any]:
        """Host arrays and ints, by the names and in the order of the signature."""
        raise NotImplementedError

    def needed(self) -> tuple[int, ...]:
        """How many threads the work takes, in x and perhaps y."""
        raise NotImplementedError

    def block(self) -> tuple[int, ...]:
        return self.case.block or self.needed()

    def grid(self) -> tuple[int, ...]:
        return tuple(
            -(-count // size) + self.case.spare for count, size in zip(self.needed(), self.block(), strict=True)
        )

    def observed(self, busy_threads: int) -> Result:
        """What else the result holds, given how many threads touched memory."""
        return {}

    def steps(self) -> int:
        """How many loop rounds a wasteful but right answer takes: one scan for each thread and each result."""
        return (self.threads.thread_idx.shape[1] + self.case.size) * (self.case.length + 20)

    @functools.cached_property
    def threads(self) -> Threads:
        return _threads(self.grid(), self.block())

    def setting(self) -> str:
        scalars = [
            f"{k} = {v}" for k, v in self.arguments().items() if isinstance(v, int) and k not in self.case.stated
        ]
        return ", ".join([str(self.case), *scalars, f"launched with grid {self.grid()} and block {self.block()}"])


@dataclass(frozen=True)
class Kernel:
    parameters: str
    watched_for: str = NO_FAULTS

    def refuse(self, name: str, work: Any, answers: Collection[str] = ()) -> str | None:
        if isinstance(work, str):
            return (
                f"check.{name} was given text, and needs the kernel made from that text: "
                f'`{name} = cp.RawKernel(code, "{name}", options=scoring.defines)`.'
            )
        if not is_named_kernel(work):
            return (
                f"check.{name} needs the kernel that `cp.RawKernel` makes, and was given {described(work)}. "
                f"Run the cell that defines `{name}` again, then `check.{name}({name})`, without launching the kernel."
            )
        if work.name != name and work.name in answers:
            return f"check.{name} was given the kernel `{work.name}`, which is another answer. Pass it `{name}`."
        return None

    def run(self, work: Any, model: KernelModel) -> Outcome:
        host = model.arguments()
        device = {name: _to_device(value) for name, value in host.items()}
        try:
            kernel = simulated_kernel(work, options_for(work, model.defines()))
            budget = rawsim.step_budget(HEADROOM * model.steps())
            with silenced(), rawsim.checks("all"), budget, rawsim.findings() as found, rawsim.tally() as bill:
                kernel(model.grid(), model.block(), tuple(device.values()))
        except rawsim.KernelError as error:
            advice = f"\n\nThe check launches it as declared in the lesson:\n    ({self.parameters})"
            return Outcome({}, (Fault(error.kind, str(error) + advice * (error.kind == "argument"), True),))

        arrays = {name: device[name].get() for name, value in host.items() if isinstance(value, np.ndarray)}
        result = {name: arrays.pop(name) for name in model.outputs} | model.observed(bill.busy_threads)
        faults = [Fault(error.kind, str(error), line=error.line) for error in found]
        faults += [
            Fault("input-changed", f"Your kernel wrote to `{name}`, which it may only read.")
            for name, array in arrays.items()
            if name not in model.scratch and not np.array_equal(array, host[name])
        ]
        return Outcome(result, tuple(faults))


def options_for(work: Any, defines: Collection[str]) -> tuple[str, ...]:
    """The kernel's own compiler options, with the check's macros in place of the notebook's."""
    ours = {_macro(option) for option in defines} - {None}
    return *(option for option in work.options if _macro(option) not in ours), *defines


def _macro(option: str) -> str | None:
    found = _DEFINE.match(option)
    return found[1] if found else None


def unwritten(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "f":
        return np.isnan(values) | (values == _POISON[np.float32])
    return np.asarray(values == _POISON[np.int32])


def _to_device(value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    return rawsim.empty(value.shape, value.dtype) if unwritten(value).all() else rawsim.asarray(value)
