"""What it costs that work came late, and what is in doubt about its time."""

from datetime import datetime, time
from typing import NamedTuple

from wavecheck.grading.notes import Note, suspicion
from wavegrade.term.facts import LessonSettings
from wavegrade.term.latest_attempt import Attempt
from wavegrade.times import days_late, why_too_far, zone_named


class Deadline(NamedTuple):
    """One student's due date and late penalty in one lesson."""

    settings: LessonSettings
    due: datetime | None
    """With any extension."""
    opened: int
    """The run that brought the class's first work on the lesson."""

    def days(self, moment: datetime | None) -> int:
        """Return how many days late a hand-in at this moment is."""
        return days_late(moment, self.due, self.settings.timezone) if moment and self.due else 0

    def cost(self, counted: Attempt | None) -> tuple[int, float]:
        """Return the days that work is late, and the share of its score that they cost."""
        if not counted:
            return 0, 0
        if self.settings.carried is not None and not counted.first.run and not counted.is_time_set:
            return self.settings.carried.get(counted.first.account, (0, 0))
        days = self.days(counted.time) if counted.hand_in.worked else 0
        return days, min(1, days * self.settings.late_penalty)

    def least_cost(self, counted: Attempt) -> float:
        """Return the share that lateness costs, with one day for work that is late by nobody knows how much."""
        if counted.late and not counted.time and self.due:
            return self.settings.late_penalty
        return self.cost(counted)[1]

    def may_be_late(self, counted: Attempt) -> bool:
        """Return whether the upload that holds this work came, or may have come, after the deadline."""
        if counted.hand_in.is_incidental:
            return True
        if counted.sent:
            return self.days(counted.sent) > 0
        hand_in = counted.hand_in
        return hand_in.late or bool(self.due and not (hand_in.upload and hand_in.run <= self.opened))

    def doubts(self, counted: Attempt) -> list[Note]:
        """Return the flags on the time of work that counts."""
        if not counted.time:
            return self._unknown_time(counted)
        if far := why_too_far(counted.time, self.due, self.settings.timezone):
            return [suspicion(f"one of two dates seems to be wrong: its hand-in time {far}")]
        if not counted.is_time_set and self._needs_time_of_day(counted.time):
            return [suspicion("its hand-in time has only a date, and was taken as the start of that day")]
        return []

    def _needs_time_of_day(self, moment: datetime) -> bool:
        """Return whether `moment` is a bare date, whose last minute would cost more than its first."""
        local = moment.astimezone(zone_named(self.settings.timezone))
        is_later = self.days(local.replace(hour=23, minute=59)) > self.days(moment)
        return local.time() == time.min and is_later and self.settings.late_penalty > 0

    def _unknown_time(self, counted: Attempt) -> list[Note]:
        """Return the notes on work whose time is unknown."""
        if counted.late and not self.settings.late_penalty:
            return [Note("Canvas calls it late")]
        if counted.late:
            return [suspicion("Canvas calls it late but gives no time, so no late penalty was taken")]
        # A lesson in no homework has the penalty from the top of the settings, and may have no date.
        if not self.due or not self.settings.late_penalty:
            return []
        if not counted.first.upload:
            return [suspicion("its hand-in time is unknown, so no late penalty was taken")]
        if counted.first.run > self.opened and self.due == self.settings.due:
            text = "it came in a later download, where Canvas may have had another due date; no penalty was taken"
            return [suspicion(text)]
        return []
