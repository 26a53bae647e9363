"""Wait for a cell to finish, and stop it when it passes a limit."""

import contextlib
import itertools
import json
import select
import signal
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import psutil

from wavecheck.grading.limits import MB, Limits
from wavecheck.grading.notes import printable
from wavecheck.grading.process import FORKS, GRACE_SECONDS, POLL_SECONDS, SandboxProcess

LONGEST_REPLY = 16 * MB
POLLS_PER_PROCESS_COUNT = 4
BUSY = 1 / 10
"""Where the system does not say who sleeps, a process that computes for this share of the time is taken to be awake."""
KEPT_MEMORY_SHARE = 1 / 4
"""If a stopped cell keeps more than this share of the memory, the later cells get a fresh Python."""
BROKEN = (OSError, psutil.Error, ValueError, TypeError, KeyError, OverflowError, RecursionError)


@dataclass(frozen=True)
class CellRun:
    """What one cell did. `events` are keys of `execute.EVENTS`."""

    printed: str = ""
    reports: tuple[tuple[str, dict[str, Any]], ...] = ()
    error: tuple[str, str] | None = None
    value: float | None = None
    events: frozenset[str] = frozenset()
    fatal: bool = False


def wait_for_replies(processes: Sequence[SandboxProcess], limits: Limits) -> list[CellRun]:
    """Wait until each process has finished its request, and return what each did.

    They share one cell's time. At the limit each is interrupted, and then killed. One whose run is `fatal` has been
    closed.
    """
    waiting = {process: bytearray() for process in processes}
    done = dict[SandboxProcess, CellRun]()
    clock = _Clock(processes)
    events = set[str]()
    looks = itertools.count(1)
    held = {process: process.child_memory() for process in processes}
    while waiting:
        ready = select.select([process.channel for process in waiting], [], [], POLL_SECONDS)[0]
        due = clock.due()
        spent = clock.read() if due else clock.spent
        interrupt = due and spent > limits.seconds and not events and FORKS and not ready
        # Finding a process's processes means listing all on the machine, so that is done less often.
        counting = due and next(looks) % POLLS_PER_PROCESS_COUNT == 0
        if interrupt:
            events.add("time")
        for process, reply in list(waiting.items()):
            process.stop_if_cancelled()
            try:
                run = _poll_reply(process, reply, process.channel in ready, counting)
                if run is None and spent > limits.seconds + GRACE_SECONDS:
                    run = _fatal_run("time")
                elif run is None and interrupt:
                    process.child.send_signal(signal.SIGINT)
                elif (
                    run
                    and events
                    and process.child_memory() - held[process] > KEPT_MEMORY_SHARE * limits.memory_mb * MB
                ):
                    run = replace(run, fatal=True)
            except BROKEN:
                run = _fatal_run("died")
            if run:
                done[process] = run
                del waiting[process]
                process.close_wire()
                if run.fatal:
                    process.close()
    return [replace(done[process], events=done[process].events | events) for process in processes]


def _poll_reply(process: SandboxProcess, reply: bytearray, is_readable: bool, counting: bool) -> CellRun | None:
    """Read more of a process's reply and check its limits. Return its run, or None while it is still running."""
    if is_readable:
        if not (chunk := process.channel.recv(MB)) or len(reply) > LONGEST_REPLY:
            return _fatal_run("died")
        reply += chunk
    finished = reply.endswith(b"\n")
    if (counting or finished) and (excess := process.exceeded_limit()):
        return _fatal_run(excess)
    if not finished:
        return _fatal_run("died") if counting and process.child.status() == psutil.STATUS_ZOMBIE else None
    run = _parse_reply(reply)
    # What filled the memory may still hold it.
    return _fatal_run("memory") if "memory" in run.events else run


def _fatal_run(event: str) -> CellRun:
    """Return the result for a cell whose process must be killed, with `event` as the reason."""
    return CellRun(events=frozenset([event]), fatal=True)


class _Clock:
    """Counts the time that the processes compute, or all sleep, and not the time that they wait for a busy core."""

    def __init__(self, processes: Sequence[SandboxProcess]) -> None:
        """Start timing these processes from zero."""
        self._cpu = dict.fromkeys(processes, 0.0)
        self.spent = 0.0
        self._wall = time.monotonic()
        self._look()

    def due(self) -> bool:
        """Return True if POLL_SECONDS have passed since the clock was last read."""
        return time.monotonic() - self._wall >= POLL_SECONDS

    def read(self) -> float:
        """Add the time that the processes computed or slept since the last reading, and return the total in seconds."""
        (computed, running) = self._look()
        wall = time.monotonic()
        # A long gap between readings means that the grader itself was paused.
        self.spent += max(computed, 0 if running else min(wall - self._wall, 2 * POLL_SECONDS))
        self._wall = wall
        return self.spent

    def _look(self) -> tuple[float, bool]:
        """Return the seconds computed since the last look, and whether a process is ready to compute more."""
        before = sum(self._cpu.values())
        running = False
        for process, earlier in self._cpu.items():
            with contextlib.suppress(psutil.Error):
                self._cpu[process] = sum(process.child.cpu_times()[:2])
                if process.reports_sleep():
                    running |= process.child.status() == psutil.STATUS_RUNNING
                else:
                    running |= self._cpu[process] - earlier >= BUSY * POLL_SECONDS
        return sum(self._cpu.values()) - before, running


def _parse_reply(line: bytearray) -> CellRun:
    """Parse a process's reply. The student's code could have written it, so nothing in it is taken on trust."""
    reply = json.loads(line)
    name, message = reply["error"] or (None, None)
    return CellRun(
        printed=printable(str(reply["printed"])),
        reports=tuple((printable(str(report["text"])), dict(report["data"])) for report in reply["reports"]),
        error=None if name is None else (printable(str(name), 100), printable(str(message))),
        value=None if reply["value"] is None else float(reply["value"]),
        events=frozenset(map(str, reply["events"])),
    )
