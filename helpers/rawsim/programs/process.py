"""The child process that runs a program's host half, and the pipes to it. forward.c is the other end.

The program sends a message: its place, a name and some bytes. It then obeys orders, such as to send some of its memory,
until it is told what the call returns. A third pipe carries nothing, and ends the program if this process dies.
"""

import codecs
import os
import queue
import signal
import struct
import subprocess
import sys
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from enum import IntEnum
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from rawsim.device import memory

MOST_SHOWN = 200_000  # characters of a program's output in a notebook
_HEAD = struct.Struct("2Q112s")
_ORDER = struct.Struct("3Q")
_Order = IntEnum("_Order", "RETURN READ WRITE PRINT MAP UNMAP EXIT", start=0)


class Message(NamedTuple):
    """A call from the program or, with no name, the bytes that were asked of it."""

    place: int
    name: str
    data: np.ndarray


class Ended(Exception):
    """Raised when the program has ended. If a signal ended it, `message` says which, and where."""

    def __init__(self, message: Message | None = None) -> None:
        """Keep the program's last message, which names the signal that ended it, or None if there was none."""
        self.message = message


def kill(process: subprocess.Popen[bytes], group: bool) -> None:
    """End a process and wait for it. With `group`, also end those that it started, where the system has groups."""
    with suppress(OSError):
        if group and sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
    process.wait()


class HostProcess:
    """A running program, which ends with the `with` block.

    With `terminal`, it shares this process's standard streams. Without, it has no input, and its output is copied to
    sys.stdout. `stdin` is a file to read in either case.
    """

    def __init__(self, command: Sequence[str | Path], terminal: bool, stdin: IO[bytes] | None = None) -> None:
        """Start a program's executable with pipes for its CUDA calls, and threads that read its calls and output."""
        self._terminal = terminal
        self._messages: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        (requests, their_requests), (their_orders, orders), (their_lifeline, lifeline) = (os.pipe() for _ in range(3))
        theirs = their_requests, their_orders, their_lifeline
        self._orders, self._lifeline = os.fdopen(orders, "wb"), os.fdopen(lifeline, "wb")
        self._threads = [threading.Thread(target=self._listen, args=[os.fdopen(requests, "rb")], daemon=True)]
        options: dict[str, Any] = _inheriting(theirs) | {"stdin": stdin}
        if not terminal:
            options |= {"stdin": stdin or subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        try:
            self._process: subprocess.Popen[bytes] = subprocess.Popen(
                command, start_new_session=not terminal, **options
            )
        finally:
            for descriptor in theirs:
                os.close(descriptor)
        if not terminal:
            self._threads.append(threading.Thread(target=_show, args=[self._process.stdout, sys.stdout], daemon=True))
        for thread in self._threads:
            thread.start()

    def __enter__(self) -> "HostProcess":
        return self

    def __exit__(self, *details: object) -> None:
        """Kill the program if it is still running, and close its pipes."""
        kill(self._process, group=not self._terminal)
        for pipe in (self._orders, self._lifeline):
            with suppress(OSError):
                pipe.close()
        for thread in self._threads:
            thread.join(2)

    def limit_memory(self) -> None:
        """Make malloc fail before the machine runs out of memory, which could end a notebook. Only Linux can."""
        if sys.platform == "linux":
            import resource

            with suppress(OSError, ValueError):
                resource.prlimit(self._process.pid, resource.RLIMIT_DATA, (memory.capacity(), memory.capacity()))

    def receive(self) -> Message:
        """Wait for the program's next message. Raise Ended if there will be none."""
        while True:
            has_ended = self._process.poll() is not None  # a child of its own may still hold the pipe open
            try:
                message = self._messages.get(timeout=0.2)  # on Windows, Stop could not end a wait with no limit
            except queue.Empty:
                if has_ended:
                    raise Ended from None
                continue
            if message is None or message.name == "signal":
                raise Ended(message)
            return message

    def wait(self) -> int:
        """Wait for the program to end, and return its exit status. That is negative for a signal."""
        while True:
            with suppress(subprocess.TimeoutExpired):
                return self._process.wait(0.2)

    def interrupt(self) -> Message | None:
        """Ask the program to stop, and return the message in which it says where it was, if that comes at once."""
        if sys.platform == "win32":
            return None
        self._process.send_signal(signal.SIGINT)
        with suppress(queue.Empty):
            while (message := self._messages.get(timeout=0.5)) and message.name != "signal":
                pass
            return message
        return None

    def finish_call(self, result: int) -> None:
        """Send the program the result of its CUDA call, so that it continues."""
        self._order(_Order.RETURN, 0, result)

    def read(self, address: int, size: int) -> np.ndarray:
        """Return bytes of the program's memory."""
        return self.read_all([(address, size)])[0]

    def read_all(self, ranges: Sequence[tuple[int, int]]) -> list[np.ndarray]:
        """Return the bytes of several ranges of the program's memory, each given as an address and a size."""
        for address, size in ranges:
            self._order(_Order.READ, address, size, flush=False)
        self._flush()
        return [self.receive().data for _ in ranges]

    def write(self, address: int, data: bytes | np.ndarray) -> None:
        """Put bytes into the program's memory."""
        self._order(_Order.WRITE, address, len(data), data, flush=False)

    def write_number(self, address: int, format: str, *values: float) -> None:
        """Put numbers into the program's memory, packed as `struct` would."""
        self.write(address, struct.pack(format, *values))

    def print(self, text: str) -> None:
        """Add text to the program's standard output."""
        data = text.encode()
        self._order(_Order.PRINT, 0, len(data), data, flush=False)

    def map(self, address: int, size: int) -> int:
        """Give the program new pages of zeros, at `address` if it can be. Return their address, or 0."""
        self._order(_Order.MAP, address, size)
        return int(self.receive().data.view(np.uint64)[0])

    def unmap(self, address: int, size: int) -> None:
        """Make the host process release the pages that `map` gave it."""
        self._order(_Order.UNMAP, address, size, flush=False)

    def exit(self) -> None:
        """Make the program write out what it has printed, and end."""
        with suppress(Ended, subprocess.TimeoutExpired):
            self._order(_Order.EXIT, 0, 0)
            self._process.wait(2)

    def _order(self, order: int, address: int, size: int, data: Any = b"", flush: bool = True) -> None:
        """Send the host process one command, such as READ or WRITE, with an address, a size and any data."""
        with suppress(OSError):  # the program has crashed, and its next message says so
            self._orders.writelines([_ORDER.pack(order, address % (1 << 64), size), data])
        if flush:
            self._flush()

    def _flush(self) -> None:
        """Send the buffered commands to the host process. A broken pipe is ignored."""
        with suppress(OSError):
            self._orders.flush()

    def _listen(self, pipe: Any) -> None:
        """Put each message from the pipe into the queue, and None after the last."""
        with pipe, suppress(struct.error, MemoryError, ValueError):
            while True:
                place, size, name = _HEAD.unpack(pipe.read(_HEAD.size))
                data = np.empty(size, np.uint8)
                if pipe.readinto(data) < size:
                    break
                self._messages.put(Message(place, name.rstrip(b"\0").decode(), data))
        self._messages.put(None)


def _inheriting(descriptors: Iterable[int]) -> dict[str, Any]:
    """Return the options of Popen that hand these ends of pipes to the child, and tell it their numbers."""
    numbers = list(descriptors)
    options: dict[str, Any] = {"pass_fds": numbers}
    if sys.platform == "win32":
        import msvcrt

        numbers = [msvcrt.get_osfhandle(number) for number in numbers]
        for handle in numbers:
            os.set_handle_inheritable(handle, True)
        options = {"startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": numbers})}
    return options | {"env": os.environ | {"RAWSIM_PIPES": " ".join(map(str, numbers))}}


def _show(pipe: Any, output: IO[str]) -> None:
    """Copy a program's output as it comes, up to a limit, since a browser cannot hold an endless loop's."""
    decoder, room = codecs.getincrementaldecoder("utf-8")("replace"), MOST_SHOWN
    with pipe:
        while data := pipe.read1():
            if room >= 0:
                text = decoder.decode(data).replace("\r\n", "\n")
                output.write(text[:room])
                room -= len(text)
                if room < 0:
                    output.write(f"\n[The program has printed {MOST_SHOWN:,} characters. The rest is not shown.]\n")
