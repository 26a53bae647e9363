"""Run work on one input, and give back plain data. Nothing here knows what the right result is."""

import contextlib
import weakref
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import rawsim
from rawsim.settings import changed, current, in_every_thread
from wavecheck.engine.recorded.key import Values
from wavecheck.engine.running.calling import call, silenced, wrong_signature
from wavecheck.engine.running.costs import Cost, LineTally, costs
from wavecheck.engine.running.inputs import Input, is_on_device, unwritten
from wavecheck.engine.running.kernel import options_for
from wavecheck.engine.running.rpc_client import call_remote
from wavecheck.engine.running.runner import Fault
from wavecheck.engine.running.serialization import KINDS
from wavecheck.engine.running.stand_in import cupy_is_simulated
from wavecheck.engine.running.values import DEEPEST, described, is_named_kernel
from wavecheck.engine.running.wire import record
from wavefront.device.simulation import simulated_cp, simulated_kernel

RETURNED = "the result"
MOST_FAULTS = 8
MOST_KEPT_BYTES = 16 << 20


@record
@dataclass(frozen=True)
class ExampleRun:
    """`values` has each array argument as it was left, and what was returned. It is None if the run did not end.

    `kernel_bytes` is how much global memory its kernels read and wrote.
    """

    values: Values | None
    faults: tuple[Fault, ...] = ()
    fetched: bool = True
    launched: bool = False
    costs: dict[str, Cost] = field(default_factory=dict)
    kernel_bytes: int = 0


def refusal(name: str, work: Any, given: Input) -> str | None:
    """Why `work` is not the kind of thing that takes this input."""
    return call_remote(work, _refusal, name, given)


def _refusal(work: Any, name: str, given: Input) -> str | None:
    again = f"and was given {described(work)}. Run the cell that defines `{name}` again."
    if given.grid:
        return None if is_named_kernel(work) else f"The check needs the kernel that `cp.RawKernel` makes, {again}"
    signature = f"{name}({', '.join(given.arguments)})"
    if not callable(work) or is_named_kernel(work):
        return f"The check needs the Python function `{signature}`, {again}"
    return wrong_signature(work, name, given.arguments)


def run(work: Any, given: Input, effort: int, gpu: str | None) -> ExampleRun:
    """Stop after `effort` loop rounds in a launch, or lines of Python. With a `gpu`, count the costs too."""
    return call_remote(work, _run, given, effort, gpu)


def _run(work: Any, given: Input, effort: int, gpu: str | None) -> ExampleRun:
    arguments, bill = given.fresh(), LineTally(getattr(work, "__globals__", None))
    with (
        silenced(),
        rawsim.checks("all"),
        rawsim.step_budget(effort),
        rawsim.findings() as found,
        changed(tallies=(*current().tallies, bill)),
        rawsim.profile(gpu) if gpu else contextlib.nullcontext() as profile,
        in_every_thread(),
    ):
        returned, ending = _launch(work, given, arguments) if given.grid else _call(work, arguments, effort)
    faults = (*(Fault(error.kind, str(error), line=error.line) for error in found[:MOST_FAULTS]), *ending)
    if ending:
        return ExampleRun(None, faults)
    fetched = not any(map(is_on_device, _parts(RETURNED, returned).values()))
    launched = bool(bill.launches + bill.graph_launches)
    values, spent = _values(given, arguments, returned), costs(profile, bill) if profile else {}
    return ExampleRun(values, faults, fetched, launched, spent, bill.bytes_read + bill.bytes_written)


def run_without_kernels(work: Any, given: Input, effort: int) -> tuple[Values | None, tuple[np.ndarray, ...]]:
    """Run a driver while its launches do nothing. Return its values, and the arrays that it passed to its kernels."""
    return call_remote(work, _run_without_kernels, given, effort)


def _run_without_kernels(work: Any, given: Input, effort: int) -> tuple[Values | None, tuple[np.ndarray, ...]]:
    arguments, skipper = given.fresh(), _LaunchSkipper()
    with silenced(), rawsim.findings(), changed(profiler=skipper), in_every_thread():
        returned, ending = _call(work, arguments, effort)
        return None if ending else _values(given, arguments, returned), tuple(skipper.passed)


class _LaunchSkipper:
    """Takes each launch in a profiler's place, and runs none. `passed` has the arrays as they were first seen."""

    all_tallies: tuple[rawsim.Tally, ...] = ()

    def __init__(self) -> None:
        self.passed: list[np.ndarray] = []
        self._seen = weakref.WeakValueDictionary[int, rawsim.ndarray]()
        self._room = MOST_KEPT_BYTES

    def launch(self, kernel: Any, call: Any, settings: Any, queue: Any, sample: int = 0) -> None:
        for array in call[2]:
            if not isinstance(array, rawsim.ndarray) or id(array) in self._seen:
                continue
            self._seen[id(array)], host = array, array.get()
            # What cp.empty leaves is over a billion, and a driver may take it for the length of its next array.
            if (holes := unwritten(host)).any():
                host[holes] = 0
                array.set(host)
            self._room -= max(host.nbytes, 4096)
            if self._room > 0:
                self.passed.append(host)


def _values(given: Input, arguments: dict[str, Any], returned: Any) -> Values:
    parts = {name: arguments[name] for name in given.arrays} | _parts(RETURNED, returned)
    return {name: value.get() if is_on_device(value) else _array(value) for name, value in parts.items()}


def _launch(work: Any, given: Input, arguments: dict[str, Any]) -> tuple[None, tuple[Fault, ...]]:
    kernel = simulated_kernel(work, options_for(work, given.defines))
    try:
        kernel(given.grid, given.block, tuple(arguments.values()), shared_mem=given.shared_mem)
    except rawsim.KernelError as error:
        notes = {
            "argument": f"\n\nThe check passes ({', '.join(arguments)}).",
            "compile": f"\n\nThe check compiles it with {' '.join(given.defines)}." * bool(given.defines),
        }
        return None, (Fault(error.kind, str(error) + notes.get(error.kind, "")),)
    return None, ()


def _call(work: Any, arguments: dict[str, Any], effort: int) -> tuple[Any, tuple[Fault, ...]]:
    with simulated_cp(work), cupy_is_simulated():
        ending = call(work, tuple(arguments.values()), effort)
    return ending.value, (ending.crash.fault,) if ending.crash else ()


def _array(value: Any) -> np.ndarray:
    """Raw bytes stand for objects of any other kind, since those cannot be sent to the judge."""
    array = np.array(value)
    return array if array.dtype.kind in KINDS else np.zeros(array.shape, "V1")


def _is_number(value: Any) -> bool:
    """`total.get()` gives an array with no dimensions, which is as good as the number in it."""
    if isinstance(value, np.ndarray | np.generic):
        return value.ndim == 0 and value.dtype.kind in "biufc"
    return isinstance(value, int | float)


def _parts(name: str, value: Any, depth: int = 0) -> dict[str, Any]:
    """A returned value as named arrays and numbers. A list of plain numbers is one array."""
    if value is None:
        return {}
    if depth < DEEPEST and isinstance(value, dict):
        items = [(repr(key.item() if isinstance(key, np.generic) else key), each) for key, each in value.items()]
    elif depth < DEEPEST and isinstance(value, list | tuple) and not all(map(_is_number, value)):
        items = [(str(index), each) for index, each in enumerate(value)]
    elif is_on_device(value) or isinstance(value, np.ndarray | np.generic | int | float | complex | str):
        return {name: value}
    else:
        return {name: value if depth < DEEPEST and isinstance(value, list | tuple) else np.array(None)}
    return {key: part for index, each in items for key, part in _parts(f"{name}[{index}]", each, depth + 1).items()}
