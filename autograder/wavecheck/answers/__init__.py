"""A folder for each answer, named as in its notebook. Nothing else lists them.

Its `__init__.py` has the inputs and the requirements, and defines `CHECK`. `model.py` has the reference, and
`mistakes.py` the known ways to stray from it. A short answer may be one module.

`own_task` has the two of lesson 15, which differ with the task.
"""

import difflib
import functools
import importlib
import pkgutil
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wavecheck.answers.models.lesson_check import LessonCheck
    from wavefront.tasks import Task

OWN_TASK = ("own_step", "own_sweep")


@functools.cache
def names() -> tuple[str, ...]:
    """Return the names of the answers that are the same for every student."""
    return tuple(
        sorted(module.name for module in pkgutil.iter_modules(__path__) if module.name not in ("own_task", "models"))
    )


def load(name: str) -> "LessonCheck":
    """Return the check of the answer `name`."""
    return importlib.import_module(f"{__name__}.{name}").CHECK


@functools.lru_cache(maxsize=8)
def load_for_task(name: str, task: "Task") -> "LessonCheck":
    """Return the check of one of lesson 15's answers, for a student's task."""
    return importlib.import_module(f"{__name__}.own_task.{name}").check_for(task)


def unknown_name_message(name: str) -> str:
    """Return the message for a name that is no answer's, with the likeliest one meant."""
    close = difflib.get_close_matches(name, names() + OWN_TASK, n=1)
    advice = f"Did you mean {close[0]}?" if close else f"The answers are {', '.join(names() + OWN_TASK)}."
    return f"The course has no answer called {name!r}. {advice}"
