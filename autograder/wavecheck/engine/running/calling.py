"""Call a student's function: quietly, on a budget, and with its errors told from its own lines.

All of this runs beside the student's code, so none of it knows a right result.
"""

import contextlib
import contextvars
import dis
import functools
import inspect
import io
import itertools
import linecache
import sys
import traceback
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from types import CodeType, FrameType
from typing import Any

import numpy as np

import rawsim
from wavecheck.engine.running.exceptions import fault_of
from wavecheck.engine.running.faults import Fault
from wavecheck.engine.running.values import as_data, describe_object, is_named_kernel
from wavecheck.engine.running.wire import record

ENDLESS = (
    "A loop of yours does not end. Which variables does its condition look at, and does every turn change one of them, "
    "whichever branch it takes?"
)


class Stop(BaseException):
    """Ends a run for a fault. It is no Exception, so that the student's `except Exception` lets it through."""

    def __init__(self, kind: str, message: str, hint: str = "") -> None:
        """Make the exception for a fault of this `kind`, with its message and hint for the student."""
        self.fault, self.ended_by = Fault(kind, message, hint=hint), kind


@record
@dataclass(frozen=True)
class Crash:
    """The fault that ended a call. `ended_by` names the error as a model that makes the same mistake would."""

    fault: Fault
    ended_by: str

    def as_stop(self) -> Stop:
        """Return an exception that ends a run with this crash."""
        stop = Stop(self.ended_by, "")
        stop.fault = self.fault
        return stop


@record
@dataclass(frozen=True)
class Ending:
    """How a call ended: with a value or a crash. `state_hint` says why a second call might end differently."""

    value: Any = None
    crash: Crash | None = None
    state_hint: str = ""


def refusal(work: Any, name: str, parameters: Sequence[str]) -> str | None:
    """Return why `work` is not a function that takes these parameters, or None."""
    signature = f"{name}({', '.join(parameters)})"
    if not callable(work) or is_named_kernel(work):
        return (
            f"The check needs the Python function `{signature}`, and was given {describe_object(work)}. "
            f"Run the cell that defines `{name}` again, and pass `{name}` to the check without calling the function."
        )
    try:
        inspect.signature(work).bind(*parameters)
    except TypeError:
        return f"The check calls `{signature}`, but yours is declared as `{name}{inspect.signature(work)}`."
    except ValueError:
        pass  # A built-in has no signature to inspect; calling it will tell.
    return None


def function_name(work: Any) -> str:
    """Return the name that a function was defined with, or "" if it has none."""
    return str(getattr(work, "__name__", ""))


def call(work: Any, arguments: Sequence[Any], lines: int, for_the_wire: bool = False) -> Ending:
    """Call `work` silently, for at most so many of its own `lines`, and return how that ended.

    `for_the_wire` turns its value into plain data, which can be sent to the judge.
    """
    namespace = _namespace(work)
    try:
        with silenced(), _line_limit(namespace, lines):
            value = work(*arguments)
            return Ending(as_data(value) if for_the_wire else value, None, _state_hint(work))
    except (Stop, Exception, SystemExit) as error:
        own = _innermost_own_frame(traceback.walk_tb(error.__traceback__), namespace)
        crash = crash_of(error, [name for frame, _ in own for name in frame.f_code.co_varnames] + list(namespace))
        fault = replace(crash.fault, message=crash.fault.message + _quoted(own))
        return Ending(None, replace(crash, fault=fault), _state_hint(work))


def crash_of(error: BaseException, known_names: Iterable[str] = ()) -> Crash:
    """Describe an exception as a crash. `known_names` are suggested in place of one that is not defined."""
    if isinstance(error, Stop):
        return Crash(error.fault, error.ended_by)
    fault = fault_of(error, known_names)
    ended_by = fault.kind or type(error).__name__
    return Crash(Fault(error.kind, str(error)) if isinstance(error, rawsim.KernelError) else fault, ended_by)


def current_line(work: Any) -> str:
    """Quote the line that `work` is running, to end a message with."""
    stack = itertools.takewhile(lambda step: step[0].f_code is not call.__code__, traceback.walk_stack(sys._getframe()))
    return _quoted(_innermost_own_frame(list(stack)[::-1], _namespace(work)))


def _innermost_own_frame(
    steps: Iterable[tuple[FrameType, int]], namespace: dict[str, Any]
) -> list[tuple[FrameType, int]]:
    """Return a list of the innermost frame and line in the student's code, which is empty if there is none."""
    return [step for step in steps if step[0].f_globals is namespace][-1:]


def _quoted(steps: list[tuple[FrameType, int]]) -> str:
    """Quote the line of each frame, to end a message with."""
    lines = ((number, linecache.getline(frame.f_code.co_filename, number).strip()) for frame, number in steps)
    return "".join(
        f"\n\n    {number} | {line}" if line else f"\n\nThat was at line {number}." for number, line in lines
    )


def _state_hint(work: Any) -> str:
    """Return a hint for a function whose result changes from call to call, naming any mutable default that it has."""
    try:
        parameters = list(inspect.signature(work).parameters.items())
    except ValueError:  # A built-in has no signature to inspect.
        parameters = []
    for name, parameter in parameters:
        if isinstance(parameter.default, list | dict | set | np.ndarray) and len(parameter.default):
            return (
                f"The default value of `{name}` is made once, when `def` runs, and every call shares it. So each call "
                f"starts with what the last one left. Make a new `{name}` inside the function."
            )
    return (
        "The same call gives another result the second time. Does your function change a list or an array that was "
        "made outside it, or read from `np.empty`? Whatever it changes should start afresh inside it."
    )


_listener: contextvars.ContextVar[io.StringIO | None] = contextvars.ContextVar("listener", default=None)


@contextlib.contextmanager
def overheard() -> Iterator[io.StringIO]:
    """Keep what answers print meanwhile, which `silenced` would discard."""
    printed = io.StringIO()
    token = _listener.set(printed)
    try:
        yield printed
    finally:
        _listener.reset(token)


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """Discard what is printed meanwhile. An answer runs dozens of times, and nbgrader fails a cell that writes to
    stderr.
    """
    with contextlib.redirect_stdout(_listener.get() or io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        yield


def _namespace(function: Any) -> dict[str, Any]:
    """Return the globals of the notebook that defines a function, through any wrappers."""
    while isinstance(function, functools.partial):
        function = function.func
    function = inspect.unwrap(function)
    return getattr(function if hasattr(function, "__globals__") else type(function).__call__, "__globals__", {})


@contextlib.contextmanager
def _line_limit(namespace: dict[str, Any], lines: int) -> Iterator[None]:
    """Stop the student's code after so many lines: counted, not timed, so that a grade does not depend on load."""

    def count(frame: FrameType, event: str, argument: Any) -> Any:
        """Count one line of the student's code, as a trace function, and raise `Stop` when none are left."""
        nonlocal lines
        lines -= 1
        if lines < 0:
            raise Stop("timeout", "Your function was still running long after it should have ended.", ENDLESS)
        return count

    def enter(frame: FrameType, event: str, argument: Any) -> Any:
        """Start counting a new frame's lines if it is the student's code, as `sys.settrace`'s function."""
        if frame.f_globals is not namespace:
            return None
        if _has_empty_loop(frame.f_code):
            frame.f_trace = count
            frame.f_trace_opcodes = True
            sys.settrace(enter)  # Python 3.12 looks at that flag only here.
        return count

    previous = sys.gettrace()
    sys.settrace(enter)
    try:
        yield
    finally:
        sys.settrace(previous)


@functools.lru_cache(maxsize=256)
def _has_empty_loop(code: CodeType) -> bool:
    """Return True if the code has a loop that only jumps, as `while True: pass` does.

    Python may report no line in it.
    """
    steps = list(dis.get_instructions(code))
    names = {step.offset: step.opname for step in steps}
    return any(
        step.opname == "JUMP_BACKWARD"
        and all(name == "NOP" for offset, name in names.items() if step.argval <= offset < step.offset)
        for step in steps
    )
