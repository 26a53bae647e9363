"""What the parts of the runtime share: the state of one run, and how a call fails."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from rawsim.device.ordering import Queue
from rawsim.device.streams import Stream
from rawsim.errors import KernelError, Kind
from rawsim.programs.build import Build
from rawsim.programs.process import HostProcess
from rawsim.wording import line_name, paragraphs, quote


class Code(IntEnum):
    """The values of cudaError_t that the simulator returns."""

    cudaSuccess = 0
    cudaErrorInvalidValue = 1
    cudaErrorMemoryAllocation = 2
    cudaErrorInvalidConfiguration = 9
    cudaErrorInvalidPitchValue = 12
    cudaErrorInvalidSymbol = 13
    cudaErrorInvalidMemcpyDirection = 21
    cudaErrorInvalidDeviceFunction = 98
    cudaErrorInvalidDevice = 101
    cudaErrorInvalidResourceHandle = 400
    cudaErrorIllegalState = 401
    cudaErrorHostMemoryAlreadyRegistered = 712
    cudaErrorHostMemoryNotRegistered = 713
    cudaErrorStreamCaptureUnsupported = 900


class CallFailed(Exception):
    """Raised to make a call return `code`. `message` says why, and `lines` are others to quote beside the call's.

    A program may try a call and handle its failure. But a `mistake` is never meant, so it is reported in any case.
    """

    def __init__(self, code: Code, message: str, *lines: int, advice: str = "", mistake: bool = False) -> None:
        """Describe a failed CUDA runtime call: its error code, why it failed, and more source lines to quote."""
        self.code, self.message, self.lines, self.advice, self.mistake = code, message, lines, advice, mistake


def mistake(message: str, *lines: int, advice: str = "") -> CallFailed:
    """Return a CallFailed with cudaErrorInvalidValue, which is reported even if the program handles the error."""
    return CallFailed(Code.cudaErrorInvalidValue, message, *lines, advice=advice, mistake=True)


class Work(NamedTuple):
    """A launch or a copy that was sent to the device on `line`. A GPU might still be at it until the host waits."""

    name: str
    line: int
    queue: Queue
    tick: int

    @property
    def is_finished(self) -> bool:
        """Whether the host has synchronised with this launch or copy."""
        return self.tick <= self.queue.finished


@dataclass
class Run:
    """One run of a program. `call` and `line` are those of the call in progress."""

    build: Build
    process: HostProcess
    call: str = ""
    line: int = 0
    seconds: float = 0.0  # the estimated time of all work so far
    is_timing: bool = False  # whether launches must add to that
    notes: dict[object, str] = field(default_factory=dict)

    def start_work(self, name: str, line: int, stream: Stream) -> Work:
        """Note that a launch or a copy is sent to a stream, and return a record that tells when it has finished."""
        queue = stream.open_queue()
        queue.begin()
        return Work(name, line, queue, queue.tick)

    def line_name(self, line: int) -> str:
        """Return a line's name in a message, such as "line 7 of main.cu"."""
        return line_name(self.build.source.text, line or None)

    def error(self, kind: Kind, headline: str, *lines: int, advice: str = "") -> KernelError:
        """Return an error that quotes the line in progress, and any others."""
        quoted = quote(self.build.source.text, self.line, *lines)
        return KernelError(kind, paragraphs(headline, quoted, advice), self.line or None)

    def require_pointer(self, out: int) -> int:
        """Return the output pointer of a CUDA runtime call. Raise CallFailed if it is null."""
        if not out:
            advice = "It takes the address of the variable that it is to set, with an & in front."
            raise mistake(f"{self.call} was given a null pointer for its result.", advice=advice)
        return out
