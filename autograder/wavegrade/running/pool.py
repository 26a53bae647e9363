"""Grade notebooks side by side, with one sandbox for each worker."""

import hashlib
import os
import queue
import threading
from collections.abc import Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice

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
    cancel = threading.Event()
    sandboxes = [isolation.sandbox(settings.limits, cancel) for _ in range(workers)]
    idle = queue.LifoQueue[Sandbox]()
    for sandbox in sandboxes:
        idle.put(sandbox)

    def work(hand_in: HandIn, lesson: Lesson) -> bool:
        """Grade one hand-in in a free sandbox and store its result. Return False, and do nothing, if it has one
        already.
        """
        name = fingerprint(hand_in, lesson, settings, isolation)
        if not force and not Autograded.read(folder, name).failed and folder.run_path(name, ".ipynb").exists():
            return False
        data = folder.read_stored(hand_in.file)
        beside = {path: folder.read_stored(kept) for path, kept in hand_in.beside.items()}
        sandbox = idle.get()
        try:
            book, result = grade_notebook(lesson, data, sandbox, settings.seed, beside)
        except Explained:
            raise
        except Exception as error:  # One submission never stops the run.
            book = None
            result = Autograded.failure(printable(f"{type(error).__name__}: {error}", 300))
        finally:
            idle.put(sandbox)
        result.store(folder, name, book)
        return True

    waiting = iter(tasks)
    running = set[Future[bool]]()
    executor = ThreadPoolExecutor(workers)
    try:
        while True:
            for task in islice(waiting, 2 * workers - len(running)):
                running.add(executor.submit(work, *task))
            if not running:
                break
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)
    finally:
        cancel.set()
        executor.shutdown(cancel_futures=True)
        for sandbox in sandboxes:
            sandbox.close()
