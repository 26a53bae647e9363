"""`wavegrade check`: tell the author what works, what to fix, and what the inputs let through."""

import textwrap
from collections.abc import Sequence

from wavegrade.authoring.check_cells import examine_notebook
from wavegrade.course.course import Course
from wavegrade.course.declarations import read_source, require_ids
from wavegrade.errors import Refusal


def check(course: Course, seed: str | None, only: Sequence[str]) -> int:
    """Print a report on each declared exercise, and return how many problems there are."""
    kinds = []
    exercises = 0

    def say(kind: str, text: str) -> None:
        kinds.append(kind)
        print(f"  {kind:<9}{textwrap.indent(text, ' ' * 11).lstrip()}", flush=True)

    for path in course.notebooks(only):
        lesson = f"{path.parent.name}/{path.name}"
        try:
            require_ids(path)
            examined = examine_notebook(read_source(path), path.parent, seed, mutants=True)
        except Refusal as error:
            print(lesson)
            say("problem", str(error))
            continue
        for name, each in examined.items():
            exercises += 1
            worth = f", {each.points:g} point{'' if each.points == 1 else 's'}" if each.whole_key else ""
            print(f"{lesson}: {name}{worth}")
            for remark in each.remarks:
                say(*remark)
    if not kinds:
        raise Refusal(f"No notebook chosen from {course.source} declares an Exercise. `wavegrade init DIR` shows how.")
    problems = kinds.count("problem")
    ending = "A lesson is not released until its problems are fixed." if problems else "It can be released."
    if not problems and "note" in kinds:
        ending += " Read the notes first."
    print(f"\nExercises: {exercises}. Problems: {problems}. Notes: {kinds.count('note')}. {ending}")
    return problems
