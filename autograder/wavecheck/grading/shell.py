"""The IPython in which a student's cells run. It answers each cell with a short, plain summary."""

import base64
import builtins
import contextlib
import getpass
import io
import json
import operator
import os
import re
import signal
import socket
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from wavecheck.grading import jobs
from wavecheck.grading.containment.restrictions import enter
from wavecheck.grading.notes import REPORT

INSTALLERS = ("pip", "conda", "mamba", "micromamba", "uv")
INSTALLS = re.compile(rf"\b({'|'.join(INSTALLERS)}|apt|apt-get)\d*\s.*\b(install|add)\b")
MOST_REPORTS = 8

Snapshot = list[tuple[Any, Mapping[str, object], dict[str, object]]]
"""Each owner of a part of the checks, with a live view of its names, and the values that some of those had."""


class _BoundedOutput(io.TextIOBase):
    """Keeps the start of what a cell prints."""

    encoding = "utf-8"

    def __init__(self, room: int) -> None:
        """Start empty, with `room` for so many characters."""
        self.room = room
        self.parts = list[str]()

    def write(self, text: str) -> int:
        """Keep as much of `text` as there is room for, drop the rest, and report it all as written."""
        if self.room > 0 and text:
            self.parts.append(text[: self.room])
        self.room -= len(text)
        return len(text)


class _ReportCollector(DisplayPublisher):
    """Keeps what the checks display. Pictures and HTML are of no use to a grade."""

    def publish(self, data: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        """Keep a displayed object if it is a check's report, and discard anything else."""
        if REPORT in data and isinstance(self.shell, GradingShell):
            self.shell.reports.append({"text": data.get("text/plain", ""), "data": data[REPORT]})

    def clear_output(self, wait: bool = False) -> None:
        """Do nothing, so that a cell cannot clear the reports that were collected."""
        pass


class _SilentDisplayHook(DisplayHook):
    def __call__(self, result: Any = None) -> None:
        """Record the value of a cell's last expression, without printing it."""
        self.fill_exec_result(result)


class GradingShell(InteractiveShell):
    """An IPython that skips installs, answers input() with "", and records what each cell does."""

    reports: list[dict[str, Any]]
    incidents: set[str]

    @classmethod
    def start(cls) -> Self:
        """Create the shell, and run an empty cell so that its first real one is quick."""
        config = Config({"HistoryManager": {"enabled": False}})
        shell = cls.instance(config=config, display_pub_class=_ReportCollector, displayhook_class=_SilentDisplayHook)
        shell.reports = []
        shell.incidents = set()
        for name in INSTALLERS:
            shell.magics_manager.magics["line"][name] = shell._skip_install
        shell.system = shell._system  # type: ignore[method-assign]
        shell.run_cell("pass")
        return shell

    def _system(self, command: str) -> None:
        """Run a `!` command, unless it installs a package."""
        if INSTALLS.search(command):
            self._skip_install(command)
        else:
            self.system_raw(command)

    def _skip_install(self, command: str) -> None:
        """Note that an install was skipped.

        A copy for Colab starts by installing the course itself, which is worth no note.
        """
        if "#subdirectory=packaging/host" not in command:
            self.incidents.add("install")

    def _input(self, *args: object, **kwargs: object) -> str:
        """Stand in for input(): note the call, and return ""."""
        self.incidents.add("input")
        return ""

    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        """Show nothing, since a traceback would quote the hidden tests."""

    showsyntaxerror = showtraceback

    def enable_gui(self, gui: str | None = None) -> None:
        """Do nothing. `%matplotlib inline` calls this."""

    def serve(self, channel: socket.socket) -> None:
        """Take the limits and the lesson's files, then answer each request that the grader sends."""
        requests = _read_requests(channel)
        setup = next(requests)
        self._prepare_process(setup)
        originals = _snapshot_checks()
        process = os.getpid()
        dumps = json.dumps  # A cell may replace it.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        channel.sendall(b"{}\n")
        for request in requests:
            os.environ.update(request["environment"])
            reply = self._run(request, setup["output"])
            if os.getpid() != process:
                return
            for name in request["environment"]:
                os.environ.pop(name, None)
            if _undo_mocks(originals):
                self.incidents.add("mock")
            channel.sendall(dumps({**reply, "events": sorted(self.incidents)}, default=str).encode() + b"\n")

    def _prepare_process(self, setup: dict[str, Any]) -> None:
        """Enter the sandbox, take the limits, and write the lesson's files."""
        with contextlib.suppress(OSError):
            # If the whole machine runs out of memory, Linux should end this process and not the grader.
            Path("/proc/self/oom_score_adj").write_text("1000")
        enter(setup["restrictions"])
        for name, limit in setup["rlimits"].items():
            # Not every system enforces or accepts each limit. The grader watches from outside as well.
            with contextlib.suppress(ImportError, ValueError, OSError):
                import resource

                resource.setrlimit(getattr(resource, name), (limit, limit))
        for name, content in setup["files"].items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(base64.b64decode(content))
        if numbers := sys.modules.get("numpy.random"):
            numbers.seed()  # Otherwise each fork would draw the same ones.
        sys.path.insert(0, "")
        os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
        builtins.input = getpass.getpass = self._input
        self.user_ns.update(exit=sys.exit, quit=sys.exit)

    def _run(self, request: dict[str, Any], room: int) -> dict[str, Any]:
        """Carry out one request, and return the reply. At most `room` characters of each output are kept."""
        self.reports = []
        self.incidents = set()
        sys.stdout = sys.stderr = printed = _BoundedOutput(room)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if request["kind"] == "cell":
            value, error = self._run_student_cell(request["source"])
        else:
            value, error = self._run_job(request)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        if printed.room < 0:
            self.incidents.add("output")
        if isinstance(error, MemoryError):
            self.incidents.add("memory")
        return {
            "printed": "".join(printed.parts),
            "reports": [{**report, "text": report["text"][:room]} for report in self.reports[-MOST_REPORTS:]],
            "error": None
            if error is None
            else [type(error).__name__, re.sub(r"<ipython-input-[\w-]+>, ", "", str(error)[:room])],
            "value": value if type(value) in (int, float) else None,
        }

    def _run_student_cell(self, source: str) -> tuple[object, BaseException | None]:
        """Run a cell, and return its value and its error."""
        result = self.run_cell(source)
        return result.result, result.error_before_exec or result.error_in_exec

    def _run_job(self, request: dict[str, Any]) -> tuple[object, BaseException | None]:
        """Do one of the grader's own jobs, and return its result and its error."""
        try:
            return jobs.run(request, self.user_ns), None
        except BaseException as error:
            return None, error


def _read_requests(channel: socket.socket) -> Iterator[dict[str, Any]]:
    """Yield each request that the grader sends: a line of JSON, with a socket for a job that needs one."""
    line = bytearray()
    wires = list[int]()
    while True:
        data, sent = (
            socket.recv_fds(channel, 1 << 20, 1)[:2] if hasattr(socket, "recv_fds") else (channel.recv(1 << 20), [])
        )
        if not data:
            return
        line = line + data
        wires = wires + sent
        if line.endswith(b"\n"):
            yield json.loads(line) | ({"wire": socket.socket(fileno=wires[0])} if wires else {})
            line = bytearray()
            wires = []


def _snapshot_checks() -> Snapshot:
    """Record each function, class and module of the checks, so that mocks can be undone."""
    modules = {name: module for name, module in sys.modules.items() if name.partition(".")[0] == "wavecheck"}
    snapshot: Snapshot = [(sys.modules, sys.modules, dict(modules))]
    owners: list[object] = [*modules.values(), *filter(None, [sys.modules.get("wavefront.bio.reference")])]
    owners += [
        value
        for name, module in modules.items()
        for value in vars(module).values()
        if isinstance(value, type) and value.__module__ == name
    ]
    for owner in owners:
        parts = vars(owner).items()
        kept = {name: part for name, part in parts if callable(part) or isinstance(part, (ModuleType, property))}
        snapshot.append((owner, vars(owner), kept))
    return snapshot


def _undo_mocks(snapshot: Snapshot) -> bool:
    """Undo any mocking of the checks, and say whether there was some."""
    mocked = False
    for owner, table, originals in snapshot:
        # This runs after every cell, over thousands of names, so the usual case stays out of a Python loop.
        if all(map(operator.is_, map(table.get, originals), originals.values())):
            continue
        mocked = True
        for name, original in originals.items():
            if isinstance(owner, dict):
                owner[name] = original
            elif table.get(name) is not original:
                setattr(owner, name, original)
    return mocked
