"""Run a built program: answer its calls one by one, keep CUDA's error state, and say what went wrong at the end.

A call goes to the method that has its name, here or in one of the parts. Every argument arrives as an integer.
"""

import signal
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import IO

import numpy as np

from rawsim.cuda import Device
from rawsim.device import attributes, streams
from rawsim.errors import KernelError
from rawsim.programs.build import Build
from rawsim.programs.calls import CallFailed, Code, Run
from rawsim.programs.instrument import Place
from rawsim.programs.kernels import Kernels
from rawsim.programs.managed_memory import ManagedMemory
from rawsim.programs.memory import Memory
from rawsim.programs.process import Ended, HostProcess, Message
from rawsim.programs.stream_calls import StreamCalls
from rawsim.programs.transfers import Transfers
from rawsim.settings import changed
from rawsim.wording import paragraphs, quote

_MOST_ERRORS = 5
_CRASHES = {
    "SIGSEGV": "it used memory that is not its own (a segmentation fault). Look for a pointer that was never set, an "
    "index or a size that is too large, a huge local array, or endless recursion",
    "SIGFPE": "it divided an integer by zero",
    "SIGABRT": "it aborted, as after a failed assert or an exception that nothing caught",
    "SIGKILL": "the system ended it, perhaps for want of memory",
}
_HOST_CLOCK = (
    "Note: any time that the program took from the host's clock measures the simulator, and says nothing of a GPU."
)
_LOST_OUTPUT = (
    "Note: the program ended without waiting for {}, so on a GPU what that printed may never appear. "
    "Call cudaDeviceSynchronize() after the launch."
)


@dataclass(frozen=True)
class Outcome:
    """How a run ended. `status` is the program's exit status, or 1 if that is 0 and there are `errors`."""

    status: int
    errors: list[KernelError]
    notes: list[str]


def cause_of_crash(number: int) -> str:
    """Return words for what the signal of this number says of the program that it ended."""
    name = next((each.name for each in signal.Signals if each == number), f"signal {number}")
    return _CRASHES.get("SIGSEGV" if name == "SIGBUS" else name, f"it got {name}")


def run_program(build: Build, arguments: Sequence[str], terminal: bool, stdin: IO[bytes] | None = None) -> Outcome:
    """Run a program to its end, or to its first fault. HostProcess says what `terminal` and `stdin` mean."""
    with HostProcess([build.executable, *arguments], terminal, stdin) as process:
        process.limit_memory()
        runtime = _Runtime(Run(build, process))
        status = runtime.serve()
    return runtime.outcome(status)


@dataclass(eq=False)
class _Failure:
    """A call that failed. It is `seen` once the program has been given its code, and has not thrown that away."""

    failed: CallFailed
    run: Run
    seen: bool

    def __post_init__(self) -> None:
        """Keep the line of the failed call, since the run's current line moves on."""
        self.line = self.run.line

    def error(self) -> KernelError:
        """Return the KernelError that reports this failed CUDA call, and says if the program never checked it."""
        failed = self.failed
        ending = f"It failed with {failed.code.name}" + ("." if self.seen else ", and the program never looked.")
        if not self.seen:
            ending += " Test what each call returns, and cudaGetLastError() after each launch."
        quoted = quote(self.run.build.source.text, self.line, *failed.lines)
        advice = "\n".join(filter(None, [failed.advice, ending]))
        return KernelError("argument", paragraphs(failed.message, quoted, advice), self.line or None)


class _Runtime:
    """The other side of one program's calls."""

    def __init__(self, run: Run) -> None:
        """Create the parts of the simulated CUDA runtime for one run, and map each call's name to its method."""
        self._run = run
        self._memory = Memory(run)
        self._managed = ManagedMemory(run, self._memory)
        self._streams = StreamCalls(run)
        self._kernels = Kernels(run, self._memory, self._managed, self._streams)
        transfers = Transfers(run, self._memory, self._managed, self._streams, self._kernels)
        parts = self, self._memory, self._managed, self._streams, self._kernels, transfers
        self._calls: dict[str, Callable[..., Code | None]] = {
            name: getattr(part, name)
            for part in parts
            for name in dir(part)
            if name.startswith(("cuda", "register")) or name == "touch"
        }
        self._failures: dict[tuple[int, Code], _Failure] = {}  # the first of each kind on each line
        self._unread: list[_Failure] = []  # those since the program last asked for the last error
        self._last = Code.cudaSuccess
        self._fault: KernelError | None = None

    def serve(self) -> int:
        """Answer calls until the program ends, and return its exit status."""
        run, process = self._run, self._run.process
        try:
            with changed(show=self._kernels.show), streams.Stream.null:
                self._managed.start(int(process.receive().data.view(np.uint64)[0]))
                while True:
                    self._answer(process.receive())
        except Ended as end:
            return self._status(end.message)
        except KernelError as error:
            self._fault = error
            self._pass_on_printing(everything=True)
            process.exit()
            return 1
        except KeyboardInterrupt as stop:
            if not hasattr(stop, "_render_traceback_"):  # if a kernel was running, it has said where
                message = process.interrupt()
                run.line = Place.decode(message.place).line if message else 0
                text = str(run.error("timeout", "Stopped: the program was still running."))
                stop.add_note(text)
                stop._render_traceback_ = text.splitlines  # type: ignore[attr-defined]
            raise
        finally:
            self._streams.close()

    def _answer(self, message: Message) -> None:
        """Carry out one CUDA runtime call from the host process, record any failure, and send back its error code."""
        run, place = self._run, Place.decode(message.place)
        run.call, *names = message.name.split()
        run.line = place.line
        try:
            try:
                code = self._calls[run.call](*names, *message.data.view(np.int64).tolist()) or Code.cudaSuccess
            except streams.Capturing:
                text = f"{run.call} has to wait for the device, and a stream is capturing, so nothing runs."
                raise CallFailed(Code.cudaErrorStreamCaptureUnsupported, text, mistake=True) from None
        except CallFailed as failed:
            code = self._last = failed.code
            failure = self._failures.setdefault((run.line, code), _Failure(failed, run, not place.ignores_result))
            if failure not in self._unread:
                self._unread.append(failure)
        if code and not place.ignores_result and run.call in ("cudaGetLastError", "cudaPeekAtLastError"):
            for failure in self._unread:
                failure.seen = True
        if not self._last:
            self._unread = []
        self._managed.after_call()
        self._pass_on_printing()
        run.process.finish_call(code)

    def _pass_on_printing(self, everything: bool = False) -> None:
        """Add to the program's output what its kernels printed, once the host has waited for them, as on a GPU."""
        printed = self._kernels.printed
        while printed and (everything or printed[0][0].is_finished):
            self._run.process.print(printed.pop(0)[1])

    def _status(self, last_words: Message | None) -> int:
        """Return the exit status of a program that has ended, and keep the error for a crash."""
        status = self._run.process.wait()
        self._run.line = Place.decode(last_words.place).line if last_words else 0
        number = int(last_words.data.view(np.int64)[0]) if last_words else -status
        if number == signal.SIGINT:
            raise KeyboardInterrupt
        if number > 0:
            where = (
                f" on {self._run.line_name(self._run.line)}, or in something that it calls" if self._run.line else ""
            )
            self._fault = self._run.error("launch", f"The program crashed{where}: {cause_of_crash(number)}.")
        return 128 + number if number > 0 else status

    def outcome(self, status: int) -> Outcome:
        """Print what kernels printed last, and return the run's errors and notes."""
        run, printed = self._run, self._kernels.printed
        if printed:
            sys.stdout.write("".join(text for _, text in printed))
            if not self._fault:
                run.notes["printf"] = _LOST_OUTPUT.format(printed[0][0].name)
        if run.build.reads_host_clock and self._kernels.has_launched:
            run.notes["clock"] = _HOST_CLOCK
        failures = [each for each in self._failures.values() if each.failed.mistake or not each.seen]
        errors = [each.error() for each in failures[:_MOST_ERRORS]]
        if self._fault:
            errors.append(self._fault)
        return Outcome(status or (1 if errors else 0), errors, [] if self._fault else list(run.notes.values()))

    def cudaPeekAtLastError(self) -> Code:
        """Return the code of the last call that failed."""
        return self._last

    def cudaGetLastError(self) -> Code:
        """Return the code of the last call that failed, and forget it."""
        code, self._last = self._last, Code.cudaSuccess
        return code

    def cudaGetDeviceCount(self, out: int) -> None:
        """Write the number of devices, which is 1, to the program's pointer `out`."""
        self._run.process.write_number(self._run.require_pointer(out), "i", 1)

    def cudaGetDevice(self, out: int) -> None:
        """Write the current device's number, which is 0, to the program's pointer `out`."""
        self._run.process.write_number(self._run.require_pointer(out), "i", 0)

    def cudaSetDevice(self, device: int) -> None:
        """Fail for any device but 0."""
        if device:
            raise CallFailed(Code.cudaErrorInvalidDevice, f"There is no device {device}: the simulator has only 0.")

    def cudaGetDeviceProperties(self, name: str, out: int, size: int, device: int) -> None:
        """Fill one field of a cudaDeviceProp, whose elements have `size` bytes. What the device lacks is 0."""
        self.cudaSetDevice(device)
        value = attributes.device_properties().get(name, 0)
        data = value + b"\0" if isinstance(value, bytes) else np.array(value, f"u{size}").tobytes()
        self._run.process.write(out, data)

    def cudaDeviceGetAttribute(self, name: str, out: int, device: int) -> None:
        """Write the device's attribute `name` to the program's pointer `out`. One that it lacks is 0."""
        self.cudaSetDevice(device)
        value = attributes.device_attributes().get(name, 0)
        self._run.process.write_number(self._run.require_pointer(out), "i", value)

    def cudaMemGetInfo(self, *outs: int) -> None:
        """Write the device's free and total bytes to the program's two pointers."""
        for out, size in zip(outs, Device().mem_info, strict=True):
            if out:
                self._run.process.write_number(out, "Q", size)

    def cudaDeviceSynchronize(self) -> None:
        """Wait for all work on the device."""
        streams.wait_for_device()

    def cudaDeviceReset(self) -> None:
        """Wait for all work, and free every allocation."""
        streams.wait_for_device()
        self._memory.free_all()
