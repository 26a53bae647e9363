"""`practise(kernel)`: the questions of `wavegrade quiz`, in a notebook, with their answers folded."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from wavecheck import answers
from wavecheck.engine.check import Check
from wavecheck.engine.running.kernel import Kernel
from wavecheck.engine.running.values import describe_object, is_named_kernel
from wavecheck.grading import handout
from wavecheck.quiz.inputs import tiny_inputs
from wavecheck.quiz.making import exercise_check, make_quiz
from wavecheck.quiz.sheet import STYLE, Quiz, sheet_html
from wavecheck.student.workspace import originals
from wavefront.errors import InputError, WrongKind


@dataclass(frozen=True, repr=False)
class Practice:
    """A quiz that a notebook shows."""

    quiz: Quiz

    def _repr_html_(self) -> str:
        """Return the quiz as HTML for Jupyter, with its answers folded away."""
        return f"<style>{STYLE}</style>{sheet_html(self.quiz, is_practice=True)}"

    def __repr__(self) -> str:
        return f"<a quiz on {self.quiz.kernel}: make it the last line of a notebook's cell to see it>"


def practise(kernel: Any, task_code: str = "", *, exercise: str = "") -> Practice:
    """Ask pencil questions on your kernel and a tiny input. Each call draws new ones.

    Lesson 15's kernel also needs your `task_code`. Name the `exercise` if your kernel is called something else.
    """
    if not is_named_kernel(kernel):
        raise WrongKind(f"practise needs a kernel that cp.RawKernel made, and was given {describe_object(kernel)}.")
    check = _find_check(exercise or kernel.name, task_code)
    if not isinstance(check.runner, Kernel):
        raise InputError(f"The exercise {check.name} asks for a Python function, and a quiz is about a kernel.")
    rng = Random()
    return Practice(make_quiz(kernel, tiny_inputs(check, rng), rng))


def _find_check(name: str, task_code: str) -> Check:
    """Return an exercise's check: from a .checks file beside the notebook, or else the course's own."""
    if key := _key_in(Path().glob(f"*{handout.SUFFIX}"), name):
        return exercise_check(key=key)
    if name in answers.OWN_TASK and not task_code:
        raise InputError(f"This also needs your task code: practise({name}, task_code).")
    if name in answers.names() + answers.OWN_TASK:
        return exercise_check(name, task_code)
    if key := _key_in(originals().glob(f"*/*{handout.SUFFIX}"), name):
        return exercise_check(key=key)
    raise InputError(f'No exercise is called {name}. Give its name, as in practise(kernel, exercise="diagonal").')


def _key_in(paths: Iterable[Path], name: str) -> str:
    """Return the exercise's key from the first of these .checks files that has it, or ""."""
    return next((keys[name] for path in sorted(paths) if name in (keys := handout.read(path).keys)), "")
