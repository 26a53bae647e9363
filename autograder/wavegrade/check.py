"""`wavegrade check`: tell the author what works, what to fix, and what the inputs let through."""

import json
import textwrap
from collections.abc import Sequence
from pathlib import Path

from wavegrade.authoring.check_cells import declaration_cells, examine_notebook, source_digest
from wavegrade.authoring.needed_cells import cells_behind
from wavegrade.authoring.remarks import Examined
from wavegrade.cache import CACHE_FOLDER, Cache
from wavegrade.course.course import Course
from wavegrade.course.declarations import read_source, require_ids
from wavegrade.errors import Refusal


def check(course: Course, seed: str | None, only: Sequence[str]) -> int:
    """Print a report on each declared exercise, and return how many problems there are."""
    cache = Cache(course.root / CACHE_FOLDER / "check")
    kinds = []
    exercises = 0

    def say(kind: str, text: str) -> None:
        """Print one remark, labelled with its kind, and add that kind to `kinds`."""
        kinds.append(kind)
        print(f"  {kind:<9}{textwrap.indent(text, ' ' * 11).lstrip()}", flush=True)

    for path in course.notebooks(only):
        lesson = f"{path.parent.name}/{path.name}"
        try:
            require_ids(path)
            examined = _examine_changed(path, seed, cache)
        except Refusal as error:
            print(lesson)
            say("problem", str(error))
            continue
        for name, each in examined.items():
            exercises += 1
            worth = f", {each.points:g} point{'' if each.points == 1 else 's'}" if each.points else ""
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


def _examine_changed(path: Path, seed: str | None, cache: Cache) -> dict[str, Examined]:
    """Return the remarks on each exercise of a notebook. Only those that have changed, or had a problem, are run."""
    book = read_source(path)
    steps = {}
    kept = {}
    for name, cells in declaration_cells(book).items():
        inputs = seed, source_digest(cells_behind(book, name, cells), path.parent)
        steps[name] = f"{path.parent.name}/{path.stem}/{name}", inputs
        if saved := cache.load(*steps[name]):
            kept[name] = Examined(**json.loads(saved))
    fresh = examine_notebook(book, path.parent, seed, thorough=True, skip=kept)
    for name, each in fresh.items():
        if all(kind != "problem" for kind, _ in each.remarks):
            cache.save(*steps[name], json.dumps({"points": each.points, "remarks": each.remarks}).encode())
    found = kept | fresh
    return {name: found[name] for name in (*steps, *found) if name in found}
