"""Run one kept launch again: for its findings, or for the log of some of its threads."""

import io
import math
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any

import numpy as np

from rawsim.codegen.log import ENTRY_WORDS, LOG
from rawsim.device.memory import address_of
from rawsim.errors import KernelError
from rawsim.layout import WARP
from rawsim.recording.addresses import Arrays
from rawsim.recording.logging_kernel import logging_kernel
from rawsim.reports import printf
from rawsim.runtime import turns, workspace
from rawsim.runtime.launch_start import LaunchStart, WrongValue
from rawsim.settings import Settings, current

MOST_ENTRIES = 120_000  # in the logs of one recording. With their events, that is about 70 MB
MOST_ROUNDS = 10_000_000  # of loops, in all threads of a launch, unless step_budget says otherwise
_ENTRIES_OF_AN_ENDLESS_LOOP = 10_000


@dataclass(frozen=True)
class Log:
    """The entries of some threads, and what they printed. It `fits` if no entry was dropped for lack of room.

    It is `faithful` unless it is of the whole launch, and that left other memory than it does with no log.
    """

    entries: np.ndarray
    printed: list[str]
    threads: range
    fits: bool
    faithful: bool


class Run:
    """One launch, which can be run any number of times. Unless it `is_known_to_end`, MOST_ROUNDS stops it."""

    def __init__(self, start: LaunchStart, is_known_to_end: bool) -> None:
        """Wrap a launch's snapshot to run it again, with a limit on loop rounds unless `is_known_to_end`."""
        self._budget = current().budget or (None if is_known_to_end else MOST_ROUNDS)
        self.start = start
        self.threads = math.prod(start.grid + start.block)
        self._findings: list[KernelError] | None = [] if start.is_faultless else None
        self._digest: int | None = None

    def findings(self) -> list[KernelError]:
        """Return the launch's faults, likeliest cause first. If unknown, they take a run with all checks."""
        if self._findings is None:
            self._findings = []
            self._digest = self._run(self.start.kernel._load(), self._findings)
            if self._budget and not current().budget:
                for finding in self._findings:
                    name_the_limit(finding, self.start.kernel.name)
        return self._findings

    @property
    def is_endless(self) -> bool:
        """Whether the launch is stopped for making too many loop rounds."""
        return any(finding.out_of_budget for finding in self.findings())

    def log(self, threads: range, room: int, address: int = 0) -> Log:
        """Run the launch with logging, and return up to `room` log entries of these threads.

        With `address`, only entries for that address are kept.
        """
        launcher = logging_kernel(self.start.kernel).launcher
        entries = np.empty(
            (min(room, _ENTRIES_OF_AN_ENDLESS_LOOP) if self.is_endless else room, ENTRY_WORDS), np.uint64
        )
        with turns.lock:
            LOG.entries, LOG.capacity, LOG.count = address_of(entries), len(entries), 0
            LOG.first_thread, LOG.end_thread, LOG.watched = threads.start, threads.stop, address
            try:
                digest = self._run(launcher, [])
            finally:
                LOG.capacity = 0
            printed = [printf.output([each], 1) for each in workspace.printed()]
            count = LOG.count
        fits = count <= len(entries)
        is_whole = fits and len(threads) == self.threads and not address and not self.is_endless
        if is_whole and self._digest is None:
            self._digest = self._run(self.start.kernel._load(), [])
        return Log(entries[:count].copy(), printed, threads, fits, not is_whole or digest == self._digest)

    def log_what_fits(self, thread: int, has_target: bool, room: int) -> Log:
        """Return the largest log that fits in `room` entries: of the launch, of `thread`'s block, or of its warp.

        If the thread `has_target`, a fault or a wrong value, all of it alone is better than its warp's start.
        """
        size = math.prod(self.start.block)
        block = range(thread - thread % size, thread - thread % size + size)
        warp = block[thread % size // WARP * WARP :][:WARP]
        if self.is_endless:
            return self.log(warp, room)
        for threads in dict.fromkeys([range(self.threads), block]):
            if threads != warp and len(threads) <= room and (log := self.log(threads, room)).fits:
                return log
        log = self.log(warp, room)
        if has_target and not log.fits and (alone := self.log(range(thread, thread + 1), room)).fits:
            return alone
        return log

    def last_writer(self, wrong: WrongValue) -> int | None:
        """Return the thread that last wrote an element in this launch, or None."""
        kernel = logging_kernel(self.start.kernel)
        address = address_of_element(Arrays(self.start, kernel.launcher.program, kernel.variables), wrong)
        if not address:
            return None
        # An access is logged with the address in its register, to which it may add a constant.
        stores = {number: point for number, point in enumerate(kernel.points) if point.kind in ("store", "atomic")}
        for offset in sorted({point.offset for point in stores.values()}, key=abs):
            entries = self.log(range(self.threads), MOST_ENTRIES, address - offset).entries
            for number, thread in entries[::-1, :2].tolist():
                if number in stores and stores[number].offset == offset:
                    return int(thread)
        return None

    def _run(self, launcher: Any, found: list[KernelError]) -> int:
        """Run the launch with every check, add its findings to `found`, and return a hash of its memory."""
        with redirect_stdout(io.StringIO()):
            left = self.start.run(launcher, Settings(budget=self._budget, found=found))
        return hash(tuple(each.bytes.tobytes() for each in left.values()))


def name_the_limit(finding: KernelError, kernel: str) -> None:
    """Reword an endless loop's finding to say that the limit was MOST_ROUNDS, which a correct kernel can pass."""
    if finding.out_of_budget:
        headline = (
            f"Stopped: {kernel} was still going after {MOST_ROUNDS:,} loop rounds in all its threads, this view's "
            "limit.\nEither a loop never ends, or the launch is only too long to show: then try a smaller input."
        )
        details = str(finding).partition("\n")[2]
        finding.args = finding.kind, f"{headline}\n{details}", finding.line


def address_of_element(arrays: Arrays, wrong: WrongValue) -> int:
    """Return the device address of a wrong element, or 0 if this launch has no array of its name."""
    if not isinstance(wrong.array, str):
        return int(wrong.array._allocation.base + wrong.array._start + wrong.element * wrong.array.itemsize)
    named = (each for each in arrays.all if each.array.name == wrong.array)
    return next((each.address + wrong.element * each.array.values.itemsize for each in named), 0)
