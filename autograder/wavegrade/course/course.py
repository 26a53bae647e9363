"""Find the course, and read its lessons from source/ as the grader needs them."""

import re
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config, PyFileConfigLoader

from wavecheck.grading.disk import scratch_folder
from wavecheck.grading.lesson_key import LessonKey
from wavegrade.course.declarations import model_answers
from wavegrade.course.generating import Generated, Recipe, generate, require_known_answers
from wavegrade.course.kinds import is_ours, notebooks_in
from wavegrade.course.lessons import Lesson, read_lessons
from wavegrade.errors import Refusal

CONFIG = "nbgrader_config.py"


class Outline(NamedTuple):
    """The lessons before any solution is run: `every` readable one, the graded ones `chosen`, and the `broken`."""

    every: list[Lesson]
    chosen: list[Lesson]
    broken: dict[str, str]


@dataclass(frozen=True)
class Course:
    """A folder with nbgrader_config.py and source/.

    `term_label`, the `term` of the settings, goes into each lesson that draws a task for its student.
    """

    root: Path
    term_label: str = ""

    def config(self) -> Config:
        """Load a fresh copy of the course's nbgrader config."""
        config = PyFileConfigLoader(CONFIG, str(self.root)).load_config()
        config.CourseDirectory.root = str(self.root)
        return config

    @cached_property
    def id(self) -> str:
        """The course's id in nbgrader."""
        return CourseDirectory(config=self.config()).course_id or "default_course"

    @cached_property
    def source(self) -> Path:
        """The folder of source notebooks."""
        return self.root / CourseDirectory(config=self.config()).source_directory

    @cached_property
    def released(self) -> Path:
        """The folder of student notebooks."""
        return self.root / CourseDirectory(config=self.config()).release_directory

    @cached_property
    def _assignments(self) -> list[Path]:
        """The folders of our assignments, or of all if none is ours. A department's others may lie beside ours."""
        folders = sorted(path for path in self.source.glob("[!.]*") if path.is_dir())
        return [folder for folder in folders if is_ours(folder)] or folders

    def keys(self, only: Sequence[str]) -> list[LessonKey]:
        """Return the keys of the notebooks that `only` chooses."""
        return [LessonKey.of(path.parent.name, path.stem) for path in self.notebooks(only)]

    def notebooks(self, only: Sequence[str] = ()) -> list[Path]:
        """Return the source notebooks.

        Each word of `only` is an assignment, a number or the start of a notebook's name.
        """
        every = sorted(path for folder in self._assignments for path in notebooks_in(folder))
        if not every:
            raise Refusal(f"There are no notebooks in {self.source}. Each assignment is a folder there.")
        for word in only:
            if not any(_is_named_by(path, word) for path in every):
                names = ", ".join(sorted({path.parent.name for path in every}) + [path.stem for path in every])
                raise Refusal(f"No lesson or assignment is called {word!r}. Give the start of one of: {names}.")
        return [path for path in every if not only or any(_is_named_by(path, word) for word in only)]

    def outline(self, points: Mapping[str, float], only: Sequence[str], due: Collection[str] = ()) -> Outline:
        """Read the lessons without running any solution. A declared lesson can then be recognised, but not graded.

        `due` has the keys of the homeworks' lessons. If `only` names nothing, any other lesson may be broken.
        """
        wanted = self.keys(only)
        every, broken = self._read(points, self.assignments(), (), None)
        self.skip_broken_drafts(broken, due if due and not only else wanted, only)
        if not (chosen := [lesson for lesson in every if lesson.points and lesson.key in wanted]):
            raise Refusal(f"There is nothing to grade in {', '.join(sorted(wanted))}. Choose a lesson with --only.")
        return Outline(every, chosen, broken)

    def solved(
        self, lessons: Sequence[Lesson], points: Mapping[str, float], seed: str | None, needed: Sequence[str]
    ) -> list[Lesson]:
        """Return `lessons` ready to grade, by running the solutions of those whose declared exercises lack their keys.

        A draft that cannot be generated is left out, unless `needed` names it.
        """
        if not (keys := [lesson.key for lesson in lessons if lesson.is_outline]):
            return list(lessons)
        made, broken = self._read(points, sorted({key.assignment for key in keys}), keys, seed)
        self.skip_broken_drafts(broken, [lesson.key for lesson in lessons], needed)
        whole = {lesson.key: lesson for lesson in made if lesson.key in keys}
        return [whole.get(lesson.key, lesson) for lesson in lessons if lesson.key not in broken]

    def lessons(
        self, points: Mapping[str, float], only: Sequence[str], seed: str | None = None, *, or_first: bool = False
    ) -> tuple[list[Lesson], list[Lesson]]:
        """Return every notebook, and the graded ones that `only` chooses, which are ready to grade."""
        every, chosen, _ = self.outline(points, only)
        if or_first and not only:
            chosen = [each for each in chosen if each.assignment == chosen[0].assignment]
        chosen = self.solved(chosen, points, seed, only)
        whole = {lesson.key: lesson for lesson in chosen}
        return [whole.get(lesson.key, lesson) for lesson in every], chosen

    def chosen_or_first(self, points: Mapping[str, float], only: Sequence[str], seed: str | None) -> list[Lesson]:
        """Return the lessons that `only` chooses, or else those of the first assignment, ready to grade."""
        return self.lessons(points, only, seed, or_first=True)[1]

    def assignments(self) -> list[str]:
        """Return the names of the course's assignments."""
        return sorted({path.parent.name for path in self.notebooks()})

    def skip_broken_drafts(self, broken: Mapping[str, str], wanted: Collection[str], named: Sequence[str]) -> list[str]:
        """Warn of each wanted draft that cannot be generated, and return their keys.

        Raise Refusal for any other lesson. A draft has never been released, is not named by itself, and is not all that
        is wanted.
        """
        drafts = [key for key in broken if key in wanted]
        for key in drafts:
            path = self.source / f"{key}.ipynb"
            # Another lesson's whole key does not name a draft that only starts alike, such as a copy of that lesson.
            words = (word for word in named if word != path.parent.name and (word == key or word not in wanted))
            by_itself = any(_is_named_by(path, word) for word in words)
            if by_itself or len(drafts) == len(wanted) or (self.released / f"{key}.ipynb").exists():
                raise Refusal(f"Cannot generate {broken[key]}")
        for key in drafts:
            print(f"This draft is left out, since it cannot be generated. {broken[key]}", file=sys.stderr)
        return drafts

    def generate(self, assignments: Sequence[str], into: Path, recipe: Recipe) -> Generated:
        """Generate assignments into a folder. If that is all of them, also check the names in the [points] setting."""
        generated = generate(self.config, assignments, into, recipe)
        if list(assignments) == self.assignments():
            require_known_answers(recipe.points, generated, self.source)
        return generated

    def _read(
        self, points: Mapping[str, float], assignments: Sequence[str], solved: Collection[str], seed: str | None
    ) -> tuple[list[Lesson], dict[str, str]]:
        """Generate assignments with their hidden tests.

        Return their lessons, and what is wrong with each broken one.
        """
        recipe = Recipe(points, self.term_label, solved, seed, hidden_tests=True)
        with scratch_folder() as scratch:
            folders, broken = self.generate(assignments, scratch, recipe)
            every = read_lessons(folders)
        every = [
            replace(each, model_answers=model_answers(self.source / f"{each.key}.ipynb", each.points)) for each in every
        ]
        return sorted(every, key=lambda lesson: lesson.name), broken


def _is_named_by(path: Path, word: str) -> bool:
    """Return True if a word of `--only` names this notebook. One digit is a number: 1 names 01-a and 1-a, not 10-a."""
    start = rf"0?{word}(?!\d)" if re.fullmatch(r"\d", word) else re.escape(word)
    return (
        word == path.parent.name
        or re.match(start, path.name) is not None
        or ("/" in word and f"{path.parent.name}/{path.name}".startswith(word))
    )


def find_course(folder: Path | None = None) -> Course:
    """Return the course in `folder`; else the one around the working folder; else the checkout that this code runs
    from.
    """
    places = [folder] if folder else [Path.cwd(), *Path.cwd().parents, Path(__file__).parents[3]]
    for place in places:
        if (place / CONFIG).is_file() and (course := Course(place.resolve())).source.is_dir():
            return course
    raise Refusal(
        f"There is no course in {folder or Path.cwd()}: it needs {CONFIG} and source/. "
        "Run this in a course's folder, name one with --course, or start your own with `wavegrade init DIR`."
    )
