"""The check of one of lesson 15's answers, whose cell starts empty."""

from typing import Any

from wavecheck.answers.models.lesson_check import LessonCheck
from wavecheck.engine.modelled.mistakes import WRITE_IT


class TaskCheck(LessonCheck):
    """The check of one of lesson 15's answers, whose starters are None."""

    def refuse(self, work: Any) -> str | None:
        """Return why the student's answer `work` cannot be checked, such as that it is still None. Else return None."""
        if work is None:
            return f"`{self.name}` is still None. {WRITE_IT} If you have: is the line `{self.name} = None` left over?"
        return super().refuse(work)
