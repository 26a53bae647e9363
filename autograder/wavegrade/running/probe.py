"""Find out what code in a sandbox can reach, by running a notebook there that tries."""

import json
import os
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from wavecheck.grading.containment.choice import Containment
from wavecheck.grading.containment.folders import readable_folders
from wavecheck.grading.disk import scratch_folder
from wavecheck.grading.limits import Limits
from wavecheck.grading.process import START_SECONDS, SandboxProcess
from wavecheck.grading.replies import wait_for_replies
from wavefront.errors import SetupError

LIMITS = Limits(seconds=START_SECONDS)
MOST_FILES = 1000
# Its list of files comes as a file, so a sandbox in which nothing at all can be read does not pass.
# bubblewrap covers a file with an empty one, so only a byte that is read counts.
SOURCE = """
import json, os, socket

def works(attempt, *arguments):
    try:
        return bool(attempt(*arguments))
    except OSError:
        return False

def read(path):
    if os.path.isdir(path):
        return os.listdir(path) is not None
    with open(path, "rb") as file:
        return file.read(1)

def connect(port):
    with socket.socket() as client:
        client.settimeout(5)
        return client.connect_ex(("127.0.0.1", port)) == 0

with open("probe.json") as file:
    groups, port = json.load(file)
files = [any(works(read, path) for path in group) for group in groups]
print(json.dumps([files, works(connect, port)]))
"""


@dataclass(frozen=True)
class Reached:
    """Whether the probe read a new private file, whether it reached a new listener, and which secrets it read."""

    file: bool
    listener: bool
    secrets: list[Path]


def probe(containment: Containment, secrets: Sequence[Path]) -> Reached:
    """Run a test program in the sandbox, and return which it could reach: a private file, a local port, the `secrets`.

    It is run as the judge is, which no notebook sees more than. Raise RuntimeError if it cannot run.
    """
    with (
        scratch_folder() as folder,
        socket.create_server(("127.0.0.1", 0)) as listener,
        closing(SandboxProcess(LIMITS, secrets, threading.Event(), "notebook", containment)) as process,
    ):
        (private := folder / "private").write_text("Only the grader may read this.")
        groups = [[str(private)], *(list(islice(_paths_to_try(each, containment), MOST_FILES)) for each in secrets)]
        with process.notebook((), {"probe.json": json.dumps([groups, listener.getsockname()[1]]).encode()}):
            printed = _run(process, kind="cell", source=SOURCE)
            if containment.seatbelt:
                # On macOS the compiler is a program of its own, which a profile can stop while Python still runs.
                _run(process, kind="compile")
    (file, *read), connected = json.loads(printed)
    return Reached(file, connected, [secret for secret, was_read in zip(secrets, read, strict=True) if was_read])


def _run(process: SandboxProcess, **request: str) -> str:
    """Send the probe's process one request, and return what it printed. Raise SetupError if it fails."""
    process.send({**request, "environment": {}})
    (run,) = wait_for_replies([process], LIMITS)
    if run.error or run.events:
        raise SetupError(": ".join(run.error) if run.error else f"The probe was stopped ({', '.join(run.events)}).")
    return run.printed


def _paths_to_try(secret: Path, containment: Containment) -> Iterator[str]:
    """Yield the files of a secret, without those of a Python or a package of ours that is installed inside it."""
    # Where only modes protect it, an open folder would also expose the files that the run is about to write there.
    if secret.is_file() or containment == Containment(another_user=True):
        yield str(secret)
    shown = {str(path.resolve()) for path in readable_folders()}
    for folder, folders, names in os.walk(secret):
        folders[:] = sorted(name for name in folders if os.path.join(folder, name) not in shown)
        paths = (os.path.join(folder, name) for name in names)
        yield from (path for path in paths if os.path.isfile(path) and not os.path.islink(path))
