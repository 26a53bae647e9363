"""The judge's end of the calls into a student's notebook."""

import contextlib
import functools
import socket
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import rawsim
from rawsim.cells import typed_in
from wavecheck.engine.running.wire import JudgesEnd, RemoteKernel, WireBroken

Reply = TypeVar("Reply")


@dataclass(frozen=True)
class RemoteFunction:
    """A function that stays in the notebook, where it is called `name`."""

    name: str
    description: str
    wire: JudgesEnd


def call_remote(
    work: Any, step: Callable[..., Reply], *arguments: Any, callback: Callable[..., Any] | None = None
) -> Reply:
    """Return `step(work, *arguments)`, run in the process where `work` is. The step gets any `callback` last.

    A notebook can replace `step`, so it must know no right result, and what it returns is the student's word alone.
    """
    if not isinstance(work, RemoteFunction):
        return step(work, *arguments, callback) if callback else step(work, *arguments)
    message: object = (work.name, step, arguments, callback is not None)
    while True:
        match work.wire.exchange(message):
            case ("returned", reply):
                return reply
            case ("asks", tuple(question)) if callback:
                message = callback(*question)
            case _:
                raise WireBroken("the notebook did not answer the check")


@contextlib.contextmanager
def remote_objects(names: Sequence[str], wire: socket.socket) -> Iterator[dict[str, Any]]:
    """Give those of `names` that the notebook has, each as a kernel's text, plain data, or a `RemoteFunction`."""
    with contextlib.closing(JudgesEnd(wire)) as end, rawsim.confined():
        found = {}
        for name in names:
            match end.exchange(name):
                case ("value", value):
                    found[name] = value
                case ("function", str(description)):
                    found[name] = RemoteFunction(name, description, end)
        with typed_in([cell for each in found.values() if isinstance(each, RemoteKernel) for cell in each.cells]):
            yield found


def cached_for_kernels(judge: Callable[..., Reply]) -> Callable[..., Reply]:
    """Cache a function whose first argument is an answer, if that is a kernel's text. Many hand in the same one."""
    cached = functools.lru_cache(maxsize=256)(judge)
    return lambda work, *more: (cached if type(work) is RemoteKernel else judge)(work, *more)
