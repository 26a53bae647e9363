"""Make a quiz: try a few tiny launches, and choose three to five questions on the best."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict
from itertools import islice
from random import Random
from typing import Any

from rawsim import KernelError
from wavecheck import answers
from wavecheck.engine.check import Check
from wavecheck.engine.declared.check import check_of
from wavecheck.engine.recorded import storage
from wavecheck.engine.running.inputs import Input
from wavecheck.engine.running.wire import KernelText
from wavecheck.quiz.deletions import deletion_questions
from wavecheck.quiz.inputs import tiny_inputs
from wavecheck.quiz.listing import as_printed
from wavecheck.quiz.questions import Question, element_questions, value_questions
from wavecheck.quiz.sheet import Quiz, as_quiz
from wavecheck.quiz.trace import Trace
from wavefront.errors import InputError
from wavefront.tasks import task_of

FEWEST, MOST = 3, 5
MOST_INPUTS, MOST_DELETIONS, MOST_THREADS = 6, 5, 12  # that are tried
MOST_EVENTS = 5_000  # After so many, any quiz will do, since the judge has a limit of time.
MOST_LINES = 150
MOST_NEEDED = 32  # elements of long arrays, for one question
# A pencil step is one assignment or access. At an estimated eight seconds each, a quiz takes ten minutes.
MOST_STEPS, MOST_STEPS_EACH = 75, 30
# Each question's kind, and the pencil steps that suit it best.
PLAN = (
    *(("deletion", 10), ("value", 20), ("elements", 10), ("index", 6), ("value", 14)),
    *(("elements", 6), ("value", 8), ("index", 8), ("index", 4)),  # in place of any that the kernel does not allow
)


class NoQuiz(InputError):
    """No fair quiz can be made on a kernel. The message says why."""


def exercise_check(name: str = "", task: object = "", key: str = "") -> Check:
    """Return the check of a declared exercise's `key`, or else of the course's exercise `name`."""
    if key:
        return check_of(storage.loads(key))
    return answers.load_for_task(name, task_of(task)) if name in answers.OWN_TASK else answers.load(name)


def print_quiz(kernel: Any, seed: str, handed_out: str, name: str = "", task: object = "", key: str = "") -> float:
    """Print a quiz on a student's kernel as JSON. The judge calls this in place of an award function."""
    rng = Random(seed)
    inputs = tiny_inputs(exercise_check(name, task, key), rng)
    print(json.dumps(asdict(make_quiz(kernel, inputs, rng, handed_out))))
    return 0


def make_quiz(kernel: Any, inputs: Iterable[Input], rng: Random, handed_out: str = "") -> Quiz:
    """Return a quiz on the kernel and one of the inputs, or raise NoQuiz.

    It is the printed text that is run, so the answers hold for the line numbers on the sheet.
    Lines that are not in the text which was `handed_out` are the student's own, and are asked about first.
    """
    code, library = as_printed(kernel.code)
    if code.count("\n") >= MOST_LINES:
        raise NoQuiz(f"{kernel.name} has over {MOST_LINES} lines.")
    text = KernelText(code, kernel.name, tuple(kernel.options), getattr(kernel, "backend", "nvrtc"))
    given_lines = {number for number, line in enumerate(code.split("\n"), 1) if line.strip() in handed_out}
    reason = f"has fewer than {FEWEST} lines whose values a pencil can work out for certain, and a quiz needs {FEWEST}"
    best: tuple[Trace, list[Question]] | None = None
    recorded = 0
    for given in islice(inputs, MOST_INPUTS):
        try:
            trace = Trace(text, given)
        except KernelError as error:
            raise NoQuiz(f"{kernel.name} does not compile or start. Its check says why.") from error
        if trace.recording.notes and not trace.faults:
            reason = "does too much work to be recorded whole"
            continue
        if trace.faults:
            reason = "has a fault, such as a race or an access out of bounds"
            continue
        if any(each.argument is None and each.space == "global" for each in trace.launch.arrays):
            raise NoQuiz(f"{kernel.name} has a __device__ variable, which keeps its value from launch to launch.")
        if len(trace.launch.scalars) + len(given.array_names) != len(given.arguments):
            raise NoQuiz(f"{kernel.name} has an argument that is neither a number nor an array.")
        questions = _choose(_offer(trace, library, rng), given_lines, rng)
        if best is None or _merit(questions) > _merit(best[1]):
            best = trace, questions
        recorded += len(trace.recording.events)
        if _merit(questions) >= (True, 4 if recorded < MOST_EVENTS else 0):
            break
    if best is None or len(best[1]) < FEWEST:
        raise NoQuiz(f"On the small inputs that were tried, {kernel.name} {reason}.")
    return as_quiz(*best, library)


def _merit(questions: Sequence[Question]) -> tuple[bool, int]:
    """Return a sort key for a set of questions: whether there are enough, and then how many kinds there are."""
    return len(questions) >= FEWEST, len({each.kind for each in questions})


def _choose(offered: Sequence[Question], given_lines: Collection[int], rng: Random) -> list[Question]:
    """Choose questions by the PLAN, each on another line."""
    chosen: list[Question] = []
    answers_on: dict[tuple[int, str, float], set[str]] = defaultdict(set)
    for each in offered:
        answers_on[each.line, each.kind, each.effort].add(each.answer)

    def misfit(question: Question, steps: int) -> float:
        """Return a penalty for a question that is far from `steps` of work, easy to guess, or like a chosen one."""
        is_same_for_all = len(answers_on[question.line, question.kind, question.effort]) == 1
        flaws = question.is_easy_to_guess + (question.line in given_lines) + is_same_for_all / 2
        repeats = sum((each.thread == question.thread) / 2 + (each.answer == question.answer) for each in chosen)
        return abs(question.effort - steps) / steps + flaws + repeats + rng.random() / 2

    for kind, steps in PLAN:
        room = MOST_STEPS - sum(each.effort for each in chosen)
        lines = {each.line for each in chosen}
        fitting = [each for each in offered if each.kind == kind and each.effort <= room and each.line not in lines]
        if fitting and len(chosen) < MOST:
            chosen.append(min(fitting, key=lambda each: misfit(each, steps)))
    return sorted(chosen, key=lambda each: (each.kind == "deletion", each.line))


def _offer(trace: Trace, library: frozenset[int], rng: Random) -> list[Question]:
    """Return the quick quiz questions to choose from, on a few threads and on deleting a few lines.

    None is about the lines in `library`, which the student did not write.
    """
    threads = sorted(trace.steps)
    rng.shuffle(threads)
    # Most threads of a launch may be spare, so those that do most with the arrays come first.
    busyness = {thread: _busyness(trace, thread) for thread in threads}
    threads.sort(key=lambda thread: -busyness[thread])
    busy = [thread for thread in threads[:MOST_THREADS] if 2 * busyness[thread] >= busyness[threads[0]]]
    offered = [question for thread in busy for _, question in value_questions(trace, thread)]
    offered += [question for thread in busy for question in element_questions(trace, thread)]
    for line in _lines_to_delete(trace, library, rng):
        offered += (found := deletion_questions(trace, line, threads))
        if any(_is_quick(each) and not each.is_easy_to_guess for each in found):
            break
    return [each for each in offered if _is_quick(each) and each.line not in library]


def _is_quick(question: Question) -> bool:
    """Return True if a question takes few enough steps by hand, and needs few enough array elements shown."""
    return question.effort <= MOST_STEPS_EACH and len(question.needs) <= MOST_NEEDED


def _busyness(trace: Trace, thread: int) -> int:
    """Count the lines on which a thread is certain to read or write a value other than 0."""
    return len({each.line for each in trace.certain[thread] if each.array and each.value})


def _lines_to_delete(trace: Trace, library: frozenset[int], rng: Random) -> list[int]:
    """Draw a few lines that are run and declare nothing. Guards and barriers are likelier to come first."""
    run = sorted({step.lines[0] for step in trace.recording.steps} - library)
    declares = re.compile(r"\s*(?!return|else)\w+[\s*&]+\w")
    lines = [
        each for each in run if trace.listing.can_be_deleted(each) and not declares.match(trace.listing.lines[each])
    ]

    def rank(line: int) -> float:
        """Return a random sort key for a line, which is lower for one with a `return` or a barrier."""
        return rng.random() - 0.5 * bool({"return", "__syncthreads"}.intersection(trace.listing.words(line)))

    return sorted(lines, key=rank)[:MOST_DELETIONS]
