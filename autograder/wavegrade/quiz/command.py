"""Make each student's quiz, and write the sheets and the key."""

import hashlib
import queue
import shutil
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from random import Random

from markupsafe import Markup

from wavecheck.grading.lesson_key import LessonKey
from wavecheck.grading.limits import Limits
from wavecheck.quiz.inputs import GIVEN, given_inputs
from wavecheck.quiz.making import NoQuiz, make_quiz
from wavecheck.quiz.sheet import STYLE, Quiz, sheet_html
from wavegrade.course.lessons import Lesson
from wavegrade.errors import Refusal
from wavegrade.folder import ResultsFolder
from wavegrade.names import folder_name, list_names
from wavegrade.progress import progress
from wavegrade.quiz.own_kernel import Candidate, QuizSandbox, candidates, kernel_tests
from wavegrade.results.opening import open_index
from wavegrade.results.templating import templates
from wavegrade.running.isolation import Isolation
from wavegrade.running.pool import default_workers
from wavegrade.term.index import TermIndex
from wavegrade.term.students import Student

MOST_DRAWS = 4  # for one kernel, to get an input that no partner has
_simulator_lock = threading.Lock()


@dataclass(frozen=True)
class Sheet:
    """One student's quiz. `kernel` is None if it is on the given kernel, and `reasons` then say why."""

    student: Student
    quiz: Quiz
    kernel: Candidate | None
    reasons: Sequence[str] = ()


def write_quiz(
    results: Path, name: str, keys: Sequence[LessonKey], limits: Limits, isolation: Isolation, workers: int | None
) -> None:
    """Write the sheets and the key of a quiz on these lessons, into the folder quiz/`name` of the results."""
    with open_index(results) as index:
        if not (lessons := [lesson for key, lesson in index.lessons.items() if key in keys]):
            raise Refusal(f"{results} has no grades for {name}. Run `wavegrade grade` on that homework first.")
        if not any(map(kernel_tests, lessons)):
            raise Refusal(f"No exercise of {name} is a kernel with one of our checks. Give --only another lesson.")
        sheets = _make_sheets(index, lessons, limits, isolation, workers or default_workers())
        out = results / "quiz" / folder_name(name)
        _write_pages(index.folder, out, name, sheets)
        deadlines = (index.work(each.student, lesson.key).deadline for each in sheets for lesson in lessons)
        is_open = any(each.due and each.due > datetime.now(UTC) for each in deadlines)
    print(f"Sheets: {len(sheets)}. Print {out / 'all-sheets.html'}, and keep {out / 'key.html'} from students.")
    if given := [each.student.id for each in sheets if not each.kernel]:
        print(f"Asked about a given kernel, which solves no exercise: {list_names(given, 10)}. The key says why.")
    if is_open:
        print("This homework is still open for some. A sheet shows a solution, so collect every sheet.")


def _make_sheets(
    index: TermIndex, lessons: Sequence[Lesson], limits: Limits, isolation: Isolation, workers: int
) -> list[Sheet]:
    """Make every student's sheet, several groups at a time."""
    kernels = {student: candidates(index, student, lessons) for student in index.students}
    cancel = threading.Event()
    sandboxes = [QuizSandbox(limits, isolation.secrets, cancel, isolation.containment) for _ in range(workers)]
    idle = queue.LifoQueue[QuizSandbox]()
    for sandbox in sandboxes:
        idle.put(sandbox)

    def make(group: list[Student]) -> list[Sheet]:
        """Make a quiz sheet for each student of one group, in a free sandbox."""
        sandbox = idle.get()
        try:
            sheets: list[Sheet] = []
            for student in group:
                # The judge gets this hash alone, which tells nothing of the seed of the hidden tests.
                recipe = ["quiz", index.folder.seed, student.id, [lesson.key for lesson in lessons]]
                seed = hashlib.sha256(repr(recipe).encode()).hexdigest()
                sheets.append(_make_sheet(student, kernels[student], sandbox, index.folder, seed, sheets))
            return sheets
        finally:
            idle.put(sandbox)

    groups = list(_groups(index, lessons))
    executor = ThreadPoolExecutor(workers)
    try:
        made = progress(executor.map(make, groups), "Making quizzes", "students or groups", len(groups))
        return sorted((sheet for sheets in made for sheet in sheets), key=lambda sheet: sheet.student.id)
    finally:
        cancel.set()
        executor.shutdown(cancel_futures=True)
        for sandbox in sandboxes:
            sandbox.close()


def _groups(index: TermIndex, lessons: Sequence[Lesson]) -> Iterator[list[Student]]:
    """Yield each student once, together with their partners in these lessons."""
    waiting = dict.fromkeys(index.students)
    for student in index.students:
        groups = filter(None, (index.group(student, lesson.key) for lesson in lessons))
        members = {student, *(member for group in groups for member in group.members)} & waiting.keys()
        for member in members:
            del waiting[member]
        if members:
            yield sorted(members, key=lambda member: member.id)


def _make_sheet(
    student: Student,
    kernels: Sequence[Candidate],
    sandbox: QuizSandbox,
    folder: ResultsFolder,
    seed: str,
    partners: Sequence[Sheet],
) -> Sheet:
    """Make a sheet on the first of a student's kernels that allows one, with an input that no partner has."""
    taken = [(each.quiz.launch, each.quiz.tables) for each in partners]
    reasons = []
    for kernel in kernels:
        try:
            for draw in range(MOST_DRAWS):
                quiz = sandbox.quiz_on(kernel, folder, f"{seed} {draw}")
                if (quiz.launch, quiz.tables) not in taken:
                    return Sheet(student, quiz, kernel)
            reasons.append(f"No input was found for {kernel.exercise} that differs from their partners'.")
        except NoQuiz as reason:
            reasons.append(str(reason))
    rng = Random(seed)
    with _simulator_lock:
        quiz = make_quiz(GIVEN, given_inputs(rng), rng)
    return Sheet(student, quiz, None, reasons or ["No kernel of theirs earned points."])


def _write_pages(folder: ResultsFolder, out: Path, name: str, sheets: Sequence[Sheet]) -> None:
    """Write the key and the sheets. An earlier key that differs is kept, since its sheets may have been printed."""
    out = folder.root / "quiz" / out.name
    key = templates.get_template("quiz_key.html").render(name=name, sheets=sheets)
    if (path := out / "key.html").exists() and (earlier := path.read_bytes()) != key.encode():
        kept = out / f"earlier-key-{hashlib.sha256(earlier).hexdigest()[:6]}.html"
        folder.write(kept, earlier, durable=True)
        print(f"Some sheets have changed. For those that you printed before, use {kept.name}.")
    folder.write(path, key)

    def page(chosen: Sequence[Sheet]) -> str:
        """Return one HTML page that has these sheets."""
        bodies = [(each, Markup(sheet_html(each.quiz))) for each in chosen]
        return templates.get_template("quiz_sheets.html").render(name=name, sheets=bodies, style=Markup(STYLE))

    folder.write(out / "all-sheets.html", page(sheets))
    shutil.rmtree(out / "sheets", ignore_errors=True)
    for sheet in sheets:
        folder.write(out / "sheets" / f"{folder_name(sheet.student.id)}.html", page([sheet]))
