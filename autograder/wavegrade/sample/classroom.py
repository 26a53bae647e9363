"""Write the sample class: a folder a student, and the scores that they were built to get."""

import csv
import random
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import cycle, islice, product
from pathlib import Path

from nbformat import NotebookNode

from wavecheck.grading.limits import IN_METADATA
from wavegrade.course.course import Course
from wavegrade.course.declarations import read_source
from wavegrade.course.lessons import Lesson
from wavegrade.errors import Refusal
from wavegrade.results.spreadsheet import format_number
from wavegrade.sample.accidents import ACCIDENTS, MISTAKES, Accident
from wavegrade.sample.draft import StudentCopy
from wavegrade.settings import Settings

EXPECTED = "expected.csv"
SOLVES = 0.75
"""The chance that a student with no accident has solved an answer."""


def write_sample(
    course: Course,
    settings: Settings,
    only: Sequence[str],
    folder: Path,
    size: int,
    *,
    accidents: bool = True,
    mistakes: bool = False,
) -> None:
    """Write `size` made-up submissions, of the chosen lessons or else the first assignment, and their right scores.

    The same arguments give the same class. With no `accidents`, `mistakes` gives as many honest wrong answers as
    there are students.
    """
    lessons = replace(course, term_label=settings.term).chosen_or_first(settings.points, only, None)
    sources = {lesson: read_source(course.source / f"{lesson.key}.ipynb") for lesson in lessons}
    for lesson, source in sources.items():
        for name in StudentCopy(lesson, source).sources:
            if f"{name}-points" not in lesson.tests:
                raise Refusal(f"No class can be made up for {lesson.key}: its answer {name} has no cell {name}-points.")
    if accidents:
        to_assign = ACCIDENTS * max(1, size // len(ACCIDENTS))
    else:
        to_assign = list(islice(cycle(MISTAKES), size)) if mistakes else []
    fates = _assign_accidents(size, sources, to_assign)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / EXPECTED).open("w", newline="", encoding="utf-8") as file:
        expected = csv.writer(file, lineterminator="\n")
        expected.writerow(["student", "notebook", "score", "accident", "note"])
        for index, lesson in product(range(size), lessons):
            student = f"student-{index + 1:0{max(2, len(str(size)))}}"
            draft = StudentCopy(lesson, sources[lesson])
            draft.metadata[IN_METADATA] = asdict(settings.limits)
            draft.solve_all(student, settings.term)
            if fate := fates.get((index, lesson)):
                fate[0].spoil(draft, fate[1])
            else:
                chance = random.Random(f"{index} {lesson.name}")
                for name in [name for name in draft.sources if chance.random() > SOLVES]:
                    draft.unsolve(name)
            (folder / "submissions" / student).mkdir(parents=True, exist_ok=True)
            if draft.filename:
                (folder / "submissions" / student / draft.filename).write_text(draft.text(), encoding="utf-8")
            story = [fate[0].name, fate[0].note] if fate else ["", ""]
            expected.writerow([student, lesson.name, format_number(draft.score), *story])


def _assign_accidents(
    size: int, sources: dict[Lesson, NotebookNode], accidents: Sequence[Accident]
) -> dict[tuple[int, Lesson], tuple[Accident, str]]:
    """Choose a made-up student's notebook for each accident, and an answer in it that the accident can happen to.

    Return (accident, answer's name) by (student's number, lesson). No notebook gets two.
    """
    chance = random.Random(0)
    answers = {lesson: StudentCopy(lesson, source).sources for lesson, source in sources.items()}
    free = list(product(range(size), sources))
    chance.shuffle(free)
    fates = {}
    for accident in accidents:
        for place in free:
            if names := [name for name, source in answers[place[1]].items() if accident.needs in source]:
                fates[place] = accident, chance.choice(names)
                free.remove(place)
                break
    return fates
