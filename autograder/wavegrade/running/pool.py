"""Grade notebooks side by side, with one sandbox for each worker."""

import hashlib
import os
import queue
import threading
from collections import deque
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, NamedTuple, TypeVar

import psutil

from wavecheck.grading.limits import MB
from wavecheck.grading.notes import printable
from wavecheck.grading.sandbox import Sandbox
from wavefront.errors import Explained
from wavegrade.course.lessons import Lesson
from wavegrade.folder import ResultsFolder
from wavegrade.running.isolation import Isolation
from wavegrade.running.notebook import grade_notebook
from wavegrade.running.version import grader_version
from wavegrade.settings import Settings
from wavegrade.term.autograded import Autograded
from wavegrade.term.facts import HandIn

WORKER_MB = 400

Item = TypeVar("Item")


class _Task(NamedTuple):
    """A notebook to run, and the name to store its result under."""

    hand_in: HandIn
    lesson: Lesson
    fingerprint: str


class Shares(Generic[Item]):
    """Gives each worker its own stretch of a list, since a judge is quickest on a lesson that it has met."""

    def __init__(self, items: Sequence[Item], workers: int) -> None:
        """Cut `items` into a stretch for each worker."""
        self._shares = [
            deque(items[len(items) * k // workers : len(items) * (k + 1) // workers]) for k in range(workers)
        ]
        self._lock = threading.Lock()

    def take(self, worker: int) -> Item | None:
        """Return the worker's next item, or else the last of the longest stretch, or None if all have been taken."""
        with self._lock:
            if self._shares[worker]:
                return self._shares[worker].popleft()
            longest = max(self._shares, key=len)
            return longest.pop() if longest else None


def default_workers() -> int:
    """Return the number of notebooks to run at once: one for each core, unless memory is short."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, psutil.virtual_memory().available // (WORKER_MB * MB)))


def fingerprint(hand_in: HandIn, lesson: Lesson, settings: Settings, isolation: Isolation) -> str:
    """Return a hash of all that a hand-in's result depends on. The result is stored under it."""
    recipe = [hand_in.key, lesson.fingerprint, settings.seed, settings.limits, grader_version(), isolation.holds]
    return hashlib.sha256(repr(recipe).encode()).hexdigest()


def grade_all(
    tasks: Iterable[tuple[HandIn, Lesson]],
    folder: ResultsFolder,
    settings: Settings,
    isolation: Isolation,
    workers: int,
    force: bool,
) -> Generator[bool, None, None]:
    """Store a result for each hand-in, under its fingerprint. Yields whether each needed a run, as it finishes."""
    needed = []
    for hand_in, lesson in tasks:
        name = fingerprint(hand_in, lesson, settings, isolation)
        if force or Autograded.read(folder, name).failed or not folder.run_path(name, ".ipynb").exists():
            needed.append(_Task(hand_in, lesson, name))
        else:
            yield False

    cancel = threading.Event()
    sandboxes = [isolation.sandbox(settings.limits, cancel) for _ in range(min(workers, len(needed)))]
    shares = Shares(sorted(needed, key=lambda task: task.lesson.key), len(sandboxes))
    finished = queue.SimpleQueue[BaseException | None]()

    def work(worker: int) -> None:
        """Grade notebooks in one sandbox until none is left. Report each, and any error that ends the run."""
        try:
            while not cancel.is_set() and (task := shares.take(worker)):
                _grade_and_store(task, sandboxes[worker], folder, settings.seed)
                finished.put(None)
        except BaseException as error:
            finished.put(error)

    executor = ThreadPoolExecutor(workers)
    try:
        for worker in range(len(sandboxes)):
            executor.submit(work, worker)
        for _ in needed:
            if error := finished.get():
                raise error
            yield True
    finally:
        cancel.set()
        executor.shutdown()
        for sandbox in sandboxes:
            sandbox.close()


def _grade_and_store(task: _Task, sandbox: Sandbox, folder: ResultsFolder, seed: str | None) -> None:
    """Grade one hand-in and store its result, or a failure if the grader itself went wrong on it."""
    data = folder.read_stored(task.hand_in.file)
    beside = {path: folder.read_stored(kept) for path, kept in task.hand_in.beside.items()}
    try:
        book, result = grade_notebook(task.lesson, data, sandbox, seed, beside)
    except Explained:
        raise
    except Exception as error:  # One submission never stops the run.
        book = None
        result = Autograded.failure(printable(f"{type(error).__name__}: {error}", 300))
    result.store(folder, task.fingerprint, book)
