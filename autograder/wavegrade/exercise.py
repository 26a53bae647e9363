"""What a teacher imports to declare an exercise in a source notebook. See docs/authoring.md."""

from wavegrade.authoring.budget_limits import at_least, times
from wavegrade.authoring.exercise import Exercise
from wavegrade.authoring.inputs import Call, Launch, blank

__all__ = ["Call", "Exercise", "Launch", "at_least", "blank", "times"]
