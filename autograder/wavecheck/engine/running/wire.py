"""The connection between the judge and a student's notebook.

The judge is trusted, so what it sends is pickled. What it receives is plain data of bounded size, and never a pickle.
"""

import json
import os
import pickle
import socket
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import numpy as np

from wavecheck.engine.running.faults import Fault
from wavecheck.engine.running.serialization import KINDS, from_json, to_json

MOST_JSON, MOST_BYTES = 4 << 20, 64 << 20
_RECORDS: dict[str, type] = {"Fault": Fault}

Class = TypeVar("Class", bound=type)


def record(made: Class) -> Class:
    """Register a dataclass, as a decorator, as one that the notebook's process may send to the judge.

    The student's code could forge one, so its fields may hold any plain data at all.
    """
    _RECORDS[made.__name__] = made
    return made


class WireBroken(BaseException):
    """The notebook did not answer as it should. It is no Exception, so that no check takes it for a student's error."""


@dataclass(frozen=True)
class KernelText:
    """All that is needed to make a kernel again."""

    code: str
    name: str
    options: tuple[str, ...]
    backend: str


@record
@dataclass(frozen=True)
class RemoteKernel(KernelText):
    """A student's kernel, with the `cells` that it was typed in, so that a report gives the lines that they see."""

    cells: tuple[str, ...]
    max_dynamic_shared_size_bytes: int | None = None


@record
@dataclass(frozen=True, eq=False)
class Described:
    """Stands for a value that is not plain data. `numbers` is what NumPy makes of it, as of a range."""

    description: str
    numbers: np.ndarray | None = None

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        """Return the numbers that the described object held, as a NumPy array."""
        return np.array(self.numbers)


class _End:
    """One end of the connection."""

    def __init__(self, wire: socket.socket) -> None:
        """Open a blocking message connection on a copy of the socket `wire`."""
        wire.setblocking(True)  # whatever `socket.setdefaulttimeout` the notebook has called
        self._connection = Connection(os.dup(wire.fileno()))

    def close(self) -> None:
        """Close this end."""
        self._connection.close()


class JudgesEnd(_End):
    """The end that sends pickles, and receives only plain data."""

    def exchange(self, message: object) -> Any:
        """Send a message to the notebook, and return its reply. Raise `WireBroken` if that is not plain data."""
        request = pickle.dumps(message)
        try:
            self._connection.send_bytes(request)
            layout, _, data = self._connection.recv_bytes(MOST_BYTES).partition(b"\n")
            return from_json(json.loads(layout[:MOST_JSON]), _RECORDS, lambda span: data[slice(*span)])
        except Exception as error:
            raise WireBroken("the notebook stopped answering the check, or sent it more than plain data") from error


class NotebooksEnd(_End):
    """The end that receives pickles, and sends plain data."""

    def receive(self) -> Any:
        """Return the judge's next message. Raise EOFError once the judge has finished."""
        return pickle.loads(self._connection.recv_bytes())

    def send(self, message: object) -> None:
        """Send a message to the judge, as one line of JSON and then the bytes of its arrays."""
        data = bytearray()

        def put(part: bytes) -> tuple[int, int]:
            """Append an array's bytes to the message, and return where they start and end."""
            data.extend(part)
            return len(data) - len(part), len(data)

        layout = json.dumps(to_json(message, _RECORDS, put, KINDS + "V")).encode()
        self._connection.send_bytes(layout + b"\n" + data)
