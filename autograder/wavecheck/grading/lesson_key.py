"""The name that tells one lesson from all others in a course."""

from typing import Self


class LessonKey(str):
    """A lesson's assignment and name. It is the text `assignment/name`, which is how paths and stored data have it."""

    __slots__ = ()

    @classmethod
    def of(cls, assignment: str, name: str) -> Self:
        """Return the key of the lesson with this name in this assignment."""
        return cls(f"{assignment}/{name}")

    @property
    def assignment(self) -> str:
        """The lesson's folder in source/."""
        return self.partition("/")[0]

    @property
    def name(self) -> str:
        """The notebook's name, without `.ipynb`."""
        return self.partition("/")[2]
