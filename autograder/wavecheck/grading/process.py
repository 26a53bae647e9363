"""Start the fork server in its containment, give it notebooks, and see what it uses."""

import base64
import contextlib
import functools
import json
import os
import select
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from secrets import token_hex
from typing import Any

import psutil

from wavecheck.grading import fork_server
from wavecheck.grading.containment import bubblewrap
from wavecheck.grading.containment.choice import Containment
from wavecheck.grading.containment.folders import library_folders, model_folders, package_folders
from wavecheck.grading.disk import holds_more_than
from wavecheck.grading.jobs import Preload, Role
from wavecheck.grading.limits import JUDGED_ELSEWHERE, MB, Limits
from wavefront.errors import SetupError

FORKS = hasattr(os, "fork")
PASSED_ON = ("LD_LIBRARY_PATH", "CUDA_PATH", "RAWSIM_FRONTEND", "SYSTEMROOT")
"""The variables that choose and locate a compiler, and the one that Windows cannot run without."""
POLL_SECONDS = 0.1
LISTS_CHILDREN = os.path.exists("/proc/thread-self/children")
RECOUNT_SECONDS = 5
GRACE_SECONDS = 2
START_SECONDS = 300


class Cancelled(BaseException):
    """The whole run is ending, so whatever was running has no result."""


class SandboxProcess:
    """A fork server in its sandbox, which runs one notebook at a time.

    `child` is the open notebook's process, and `channel` is the socket to it.
    """

    def __init__(
        self,
        limits: Limits,
        secrets: Sequence[Path],
        cancel: threading.Event,
        role: Role,
        containment: Containment,
    ) -> None:
        """Keep the limits, the `secrets` to hide and the kind of sandbox. No process is started yet."""
        self.limits = limits
        self._cancel = cancel
        self._role = role
        self._with_models = role != "judged notebook"
        self._secrets = secrets if self._with_models else [*secrets, *model_folders()]
        self._containment = containment
        self._wire: socket.socket | None = None
        self._resources = contextlib.ExitStack()
        self._process: psutil.Popen | None = None
        self._server: psutil.Process
        self.is_in_a_notebook = False

    def start(self) -> None:
        """Start the fork server unless it is running. Do not wait for it, so that two can start side by side."""
        if FORKS and not self._process:
            self._control, theirs = socket.socketpair()
            self._resources.enter_context(self._control)
            with theirs:
                self._launch([str(theirs.fileno())], pass_fds=[theirs.fileno()])
            self._is_starting = True

    def close(self) -> None:
        """Kill the fork server and all its processes, and delete its folder."""
        self.is_in_a_notebook = False
        self.close_wire()
        if process := self._process:
            self._process = None
            with contextlib.suppress(psutil.Error):
                for each in [*process.children(recursive=True), process]:
                    with contextlib.suppress(psutil.Error):
                        each.kill()
            process.wait()
        self._resources.close()

    @contextlib.contextmanager
    def notebook(self, imports: Sequence[str], files: Mapping[str, bytes]) -> Iterator[None]:
        """Open a fresh process for a notebook, with `imports` done, in a folder that holds only `files`."""
        preload = Preload(role=self._role, imports=list(imports))
        try:
            with self._fork_child(preload) if FORKS else self._spawn_child(preload) as self.channel:
                self.channel.settimeout(START_SECONDS)
                self.send(
                    {
                        "restrictions": self._restrictions,
                        "rlimits": self._rlimits(),
                        "files": {name: base64.b64encode(data).decode() for name, data in files.items()},
                        "output": int(self.limits.output_kb * 1024),
                    }
                )
                if not self._wait_for_message(self.channel, START_SECONDS):
                    raise RuntimeError(f"the fork server did not start a notebook: {self._log_tail()}")
                self.child = self._processes()[0]
                self.is_in_a_notebook = True
                yield
            if not FORKS or (self.is_in_a_notebook and not self._wait_for_message(self._control, GRACE_SECONDS)):
                self.close()
            self.is_in_a_notebook = False
        except BaseException:
            self.close()
            raise

    def send(self, message: object, wire: socket.socket | None = None) -> None:
        """Send a request to the notebook's process, with a socket if one is given.

        If the process has died, whoever waits for the reply finds that out. `wire` stays open here until `close_wire`:
        macOS may flush a socket that is closed while it is on its way.
        """
        line = json.dumps(message).encode() + b"\n"
        self._wire = wire
        with contextlib.suppress(OSError):
            sent = socket.send_fds(self.channel, [line[:1]], [wire.fileno()]) if wire else 0
            self.channel.sendall(line[sent:])

    def close_wire(self) -> None:
        """Close our copy of the last socket that was sent, so that its other end can see it end."""
        if wire := self._wire:
            self._wire = None
            wire.close()

    def reports_sleep(self) -> bool:
        """Return False if the system calls a sleeping process running, as macOS and Windows do.

        The fork server sleeps while its notebook runs, so it shows which kind of system this is.
        """
        return FORKS and self._server.status() != psutil.STATUS_RUNNING

    def largest_memory(self) -> int:
        """Return the bytes used by the largest of the notebook's process and those that it started."""
        return max((_memory([each]) for each in self._processes()), default=0)

    def child_memory(self) -> int:
        """Return the bytes used by the notebook's own process.

        This is quicker than `largest_memory`, which lists all processes.
        """
        return _memory([self.child])

    def exceeded_limit(self) -> str | None:
        """Return "processes", "files" or "memory" if the notebook is over that limit, and otherwise None."""
        if len(processes := self._processes()) > self.limits.processes:
            return "processes"
        if not self._containment.has_own_disk and holds_more_than(self._scratch, self.limits.file_mb * MB):
            return "files"
        # Shared pages take long to tell apart, and matter only if the processes are over the limit with them.
        limit = self.limits.memory_mb * MB
        is_over = _memory(processes) > limit and (len(processes) == 1 or _memory(processes, _unshared_memory) > limit)
        return "memory" if is_over else None

    def stop_if_cancelled(self) -> None:
        """Raise Cancelled if the whole run is ending."""
        if self._cancel.is_set():
            raise Cancelled

    def _fork_child(self, preload: Preload) -> socket.socket:
        """Have the fork server fork a process for a notebook, and return the socket to it."""
        self.start()
        if self._is_starting and self._process:
            if not self._wait_for_message(self._control, START_SECONDS):
                raise self._failed_to_start()
            self._server = self._process.children()[0] if self._containment.bubblewrap else self._process
            self._is_starting = False
        channel, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self._control, [json.dumps(preload).encode()], [theirs.fileno()])
            # macOS may flush a socket that is closed while it is on its way.
            self._wait_for_message(self._control, START_SECONDS)
        return channel

    def _spawn_child(self, preload: Preload) -> socket.socket:
        """Start a new Python for a notebook, where there is no fork, and return the socket to it."""
        token = token_hex()
        with socket.create_server(("127.0.0.1", 0)) as server:
            process = self._launch(["--one", str(server.getsockname()[1])])
            with process.stdin as job:
                job.write(json.dumps({"token": token, "preload": preload}).encode())
            while process.poll() is None:
                if select.select([server], [], [], POLL_SECONDS)[0]:
                    channel, _ = server.accept()
                    channel.settimeout(GRACE_SECONDS)
                    said, _, pid = channel.recv(256).decode(errors="replace").partition(" ")
                    if said == token:
                        self._server = psutil.Process(int(pid))
                        return channel
                    channel.close()
        raise self._failed_to_start()

    def _launch(self, arguments: list[str], **options: Any) -> psutil.Popen:
        """Start the fork server's program in the sandbox, with a scratch folder and a log."""
        folder = Path(self._resources.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        self._log = folder / "log"
        self._scratch = scratch = folder / "scratch"
        scratch.mkdir(0o700)
        containment = self._containment
        boxed = containment.bubblewrap
        if containment.another_user:
            folder.chmod(0o711)
        self._restrictions = containment.restrictions_for(self._secrets)
        on_disk = None if containment.has_own_disk else scratch
        launcher = bubblewrap.command_prefix(self._secrets, int(self.limits.file_mb * MB), on_disk) if boxed else []
        with self._log.open("wb") as log:
            self._process = psutil.Popen(
                [*launcher, sys.executable, "-P", "-m", fork_server.__name__, *arguments],
                cwd=scratch,
                env=_environment(bubblewrap.SCRATCH if boxed else str(scratch), self._with_models),
                stdin=subprocess.DEVNULL if FORKS else subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=log,
                start_new_session=True,
                **options,
            )
        return self._process

    def _failed_to_start(self) -> SetupError:
        """Return the error to raise when Python does not start in the sandbox."""
        return SetupError(f"Python does not start in the sandbox, so nothing was run:\n{self._log_tail()}")

    def _rlimits(self) -> dict[str, int]:
        """Return the resource limits for a notebook's process, by their names in `resource`."""
        threads = _threads_of_this_user(time.monotonic() // RECOUNT_SECONDS) if psutil.POSIX else 0
        return {
            "RLIMIT_DATA": int(self.limits.memory_mb * MB),
            "RLIMIT_FSIZE": int(self.limits.file_mb * MB),
            # A backstop between two looks from outside. The system counts threads, and may count all of the user's.
            "RLIMIT_NPROC": threads + 8 * int(self.limits.processes),
            "RLIMIT_CORE": 0,
        }

    def _processes(self) -> list[psutil.Process]:
        """Return the notebook's process, and then all that it started."""
        children = _descendants(self._server)
        return children if FORKS else [self._server, *children]

    def _wait_for_message(self, channel: socket.socket, seconds: float) -> bool:
        """Wait for a message on the socket, and discard it. Return False if it closes or the time runs out."""
        deadline = time.monotonic() + seconds
        while not select.select([channel], [], [], POLL_SECONDS)[0]:
            self.stop_if_cancelled()
            if time.monotonic() > deadline:
                return False
        with contextlib.suppress(ConnectionError):
            return bool(channel.recv(64))
        return False

    def _log_tail(self) -> str:
        """Return the end of what the fork server wrote to stderr."""
        return self._log.read_text(errors="replace")[-2000:].strip()


def _descendants(process: psutil.Process) -> list[psutil.Process]:
    """Return all that a process has started, each after its parent.

    It is asked after every cell. psutil reads every process on the machine, where Linux can list one's children.
    """
    if not LISTS_CHILDREN:
        return process.children(recursive=True)
    found = [process]
    for parent in found:
        threads: list[str] = []
        with contextlib.suppress(OSError):
            threads = os.listdir(f"/proc/{parent.pid}/task")
        for thread in threads:
            with contextlib.suppress(OSError), open(f"/proc/{parent.pid}/task/{thread}/children", "rb", 0) as listing:
                for pid in listing.read().split():
                    with contextlib.suppress(psutil.Error):
                        found.append(psutil.Process(int(pid)))
    return found[1:]


def _resident_memory(process: psutil.Process) -> int:
    """Return the bytes that this process uses, with those that it shares."""
    return int(process.memory_info().rss)


def _memory(processes: Sequence[psutil.Process], measure: Callable[[psutil.Process], int] = _resident_memory) -> int:
    """Return the sum of `measure` over those of the processes that are still there."""
    memory = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            memory += measure(process)
    return memory


def _unshared_memory(process: psutil.Process) -> int:
    """Return the bytes that only this process uses, or else all of its bytes. The first can hang on macOS."""
    if not psutil.MACOS:
        with contextlib.suppress(psutil.AccessDenied):
            return int(process.memory_full_info().uss)
    return _resident_memory(process)


@functools.lru_cache(maxsize=1)
def _threads_of_this_user(period: float) -> int:
    """Return how many threads all the processes of the current user have."""
    processes = (process.info for process in psutil.process_iter(["uids", "num_threads"]))
    return sum(each["num_threads"] or 1 for each in processes if each["uids"] and each["uids"].real == os.getuid())


def _environment(scratch: str, with_models: bool) -> dict[str, str]:
    """Return the environment variables of a sandboxed process. Of the grader's own, only PASSED_ON are among them."""
    folders = [*(folder.parent for folder in package_folders()), *library_folders()]
    return {
        **{name: os.environ[name] for name in PASSED_ON if name in os.environ},
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "PYTHONPATH": os.pathsep.join(dict.fromkeys(map(str, folders))),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        **dict.fromkeys(("HOME", "TMPDIR", "USERPROFILE", "LOCALAPPDATA", "TEMP"), scratch),
        "PIP_NO_INDEX": "1",
        "PIP_TARGET": scratch,
        "MPLBACKEND": "agg",
        "OPENBLAS_NUM_THREADS": "1",
        "WAVEFRONT_BACKEND": "sim",
        "NBGRADER_EXECUTION": "autograde",
        **({} if with_models else {JUDGED_ELSEWHERE: "1"}),
    }
