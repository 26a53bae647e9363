"""Choose one of a student's kernels, and have the sandbox's judge make a quiz on it."""

import functools
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from wavecheck import answers
from wavecheck.engine.running.kernel import Kernel
from wavecheck.grading.hidden_test_parser import Award, award_in
from wavecheck.grading.replies import CellRun
from wavecheck.grading.roles import answer_of, is_test, name_of
from wavecheck.grading.sandbox import Sandbox
from wavecheck.quiz.making import NoQuiz, exercise_check
from wavecheck.quiz.sheet import Quiz
from wavegrade.course.lessons import Lesson
from wavegrade.folder import ResultsFolder
from wavegrade.running.notebook import grade_notebook
from wavegrade.term.facts import HandIn
from wavegrade.term.index import TermIndex
from wavegrade.term.students import Student


class Candidate(NamedTuple):
    """A kernel that a student handed in, with its hidden test's call and the share of the points that it earned."""

    exercise: str
    lesson: Lesson
    hand_in: HandIn
    award: Award
    share: float


@functools.cache
def kernel_tests(lesson: Lesson) -> dict[str, Award]:
    """Return the call that each test of a kernel makes, by the test's name."""
    calls = {name_of(cell): award_in(cell.source) for cell in lesson.master.cells if is_test(cell)}
    return {name: call for name, call in calls.items() if call and _is_of_a_kernel(call)}


def _is_of_a_kernel(award: Award) -> bool:
    """Return True if this hidden test's call grades a kernel, and not a Python function."""
    if "key" in award.keywords:
        return isinstance(exercise_check(key=award.keywords["key"][1]).runner, Kernel)
    name = award.arguments[0][1]
    return name == "own_step" if name in answers.OWN_TASK else isinstance(exercise_check(name).runner, Kernel)


def candidates(index: TermIndex, student: Student, lessons: Sequence[Lesson]) -> list[Candidate]:
    """Return the student's kernels that earned points: the best first, and among equals the latest in the course."""

    def earning() -> Iterator[Candidate]:
        """Yield each of the student's kernels that earned points in these lessons."""
        for lesson in lessons:
            if counted := index.work(student, lesson.key).counted:
                scores = index.tested(counted).scores
                for test, award in kernel_tests(lesson).items():
                    if score := scores.get(test):
                        yield Candidate(answer_of(test), lesson, counted.hand_in, award, score / lesson.tests[test])

    return sorted(earning(), key=lambda each: each.share)[::-1]


class QuizSandbox(Sandbox):
    """Runs a notebook as grading does, but has the judge make a quiz in place of one test, and skips the others."""

    def quiz_on(self, kernel: Candidate, folder: ResultsFolder, seed: str) -> Quiz:
        """Return a quiz on a student's kernel, or raise NoQuiz."""
        handed_out = "\n".join(cell.source for cell in kernel.lesson.released.cells if cell.cell_type == "code")
        self._wanted = kernel.award
        self._literals = [("literal", seed), ("literal", handed_out)]
        self._last = CellRun(error=("", ""))
        beside = {path: folder.read_stored(kept) for path, kept in kernel.hand_in.beside.items()}
        grade_notebook(kernel.lesson, folder.read_stored(kernel.hand_in.file), self, None, beside)
        if self._last.error and self._last.error[0] == NoQuiz.__name__:
            raise NoQuiz(self._last.error[1])
        if self._last.value is None or "output" in self._last.events:
            raise NoQuiz(f"{kernel.exercise} could not be run within the limits.")
        return Quiz(**json.loads(self._last.printed))

    def judge(self, award: Award, environment: Mapping[str, str]) -> CellRun:
        """Make the quiz if this is its test. A failure earns no points, so that the notebook gets its second run."""
        if award != self._wanted:
            return CellRun()
        *name, kernel = award.arguments[:2] if award.function == "award" else award.arguments[:1]
        keywords = {key: value for key, value in award.keywords.items() if key in ("task", "key")}
        self._last = super().judge(Award("print_quiz", [kernel, *self._literals, *name], keywords), {})
        return CellRun(value=0.0 if self._last.value is None else None, fatal=self._last.fatal)
