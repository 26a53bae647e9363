"""Measure the search for copies on the model-written class: what it finds, and how long 300 students take."""

import random
import time
from dataclasses import replace
from pathlib import Path

from tests.wavegrade.copies import written
from wavecheck.grading.cells import read_notebook
from wavecheck.grading.roles import is_answer
from wavegrade.copies.class_answers import AnswerSet, typed_answers
from wavegrade.copies.course_text import CourseText
from wavegrade.copies.pairs import find_copies
from wavegrade.course.course import Course
from wavegrade.course.declarations import read_source
from wavegrade.course.lessons import Lesson
from wavegrade.sample.draft import StudentCopy

COURSE = Course(Path(__file__).resolve().parents[1])
STUDENTS = 300
Class = dict[Lesson, list[AnswerSet]]


def pairs(work: Class, given: CourseText) -> set[tuple[str, ...]]:
    return {copy.pair for copy in find_copies(work, given)}


def planted(lessons: list[Lesson], given: CourseText) -> None:
    print("| lessons | copies found | other pairs |\n|---|---|---|")
    for files in (["planted.txt"], ["planted.txt", "later.txt"]):
        everyone = written.students("class.txt", *files)
        found = pairs({lesson: written.work(COURSE, lesson, everyone) for lesson in lessons}, given)
        copies = {pair for file in files for pair in written.planted(file)}
        others = sorted(found - copies)
        print(f"| {' '.join(files)} | {len(found & copies)} of {len(copies)} | {len(others)} {others or ''} |")


def copied_whole(work: Class, given: CourseText) -> None:
    """Each of the 60 in turn is copied by a newcomer, ten at a time."""
    ids = sorted({each.students[0] for theirs in work.values() for each in theirs})
    for what, left_out in {"every answer": "", "the code alone": "question"}.items():
        found = 0
        for originals in (ids[start::6] for start in range(6)):
            larger = {
                lesson: theirs + [_copy(each, left_out) for each in theirs if each.students[0] in originals]
                for lesson, theirs in work.items()
            }
            found += len(pairs(larger, given) & {(id, f"{id} copied") for id in originals})
        print(f"Copying {what}: found for {found} of {len(ids)} students.")


def _copy(work: AnswerSet, left_out: str) -> AnswerSet:
    answers = {name: text for name, text in work.answers.items() if name != left_out}
    return replace(work, students=[f"{work.students[0]} copied"], answers=answers)


def small_classes(work: Class, given: CourseText) -> None:
    for size in (10, 20):
        drawn = [set(random.Random(seed).sample(range(60), size)) for seed in range(10)]
        classes = (
            {lesson: [theirs[at] for at in sorted(places)] for lesson, theirs in work.items()} for places in drawn
        )
        print(f"Ten classes of {size} with no copy: {sum(len(pairs(each, given)) for each in classes)} pairs in all.")


def seconds(lessons: list[Lesson]) -> None:
    """From the notebooks' bytes. No two texts are the same, so that nothing is read only once."""
    words = [answers["04"][0] for answers in written.students("class.txt").values() if "04" in answers]
    chance, notebooks = random.Random(0), {}
    for lesson in lessons:
        draft = StudentCopy(lesson, read_source(COURSE.source / f"{lesson.key}.ipynb"))
        for number in range(STUDENTS):
            draft.solve_all()
            for cell in filter(is_answer, draft.cells):
                own = f"\nmine = {chance.randrange(100)} * {number}"
                cell.source = cell.source + own if cell.cell_type == "code" else " ".join(chance.sample(words, 2))
            notebooks[lesson, f"student-{number:03}"] = draft.text().encode()
    start = time.process_time()
    work: Class = {lesson: [] for lesson in lessons}
    for (lesson, student), data in notebooks.items():
        work[lesson].append(AnswerSet([student], "", typed_answers(lesson, read_notebook(data).cells), {}))
    find_copies(work, CourseText(COURSE, lessons))
    print(f"{STUDENTS} students, {len(lessons)} lessons: {time.process_time() - start:.0f} s of one core.")


def main() -> None:
    six = COURSE.outline({}, ["wavefronts"]).chosen
    lessons = [lesson for lesson in six if lesson.name.startswith(("01", "04", "05"))]
    given = CourseText(COURSE, lessons)
    planted(lessons, given)
    sixty = {id: answers for id, answers in written.students("class.txt", "later.txt").items() if id <= "student-60"}
    work = {lesson: written.work(COURSE, lesson, sixty) for lesson in lessons}
    small_classes(work, given)
    copied_whole(work, given)
    seconds(six)


if __name__ == "__main__":
    main()
