"""Read a time as it was meant, or say why it cannot be read. None is ever guessed."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from dateutil.parser import parse

CLOCK = re.compile(
    r"(?P<local>.*?\d:\d\d(:\d\d([.,]\d+)?)?(\s*[ap]\.?m\b\.?)?)\s*(?P<zone>.*?)(?P<year>(^|\s)\d{4})?", re.IGNORECASE
)
OFFSET = re.compile(r"(UTC|GMT)?\s*(?P<sign>[-+−])(?P<hours>[01]?\d):?(?P<minutes>[0-5]\d)?")
DAY_AND_MONTH = re.compile(r"(?<![\d./:-])(\d\d?)[./ -] ?(\d\d?)[./ -] ?(\d{4}|\d\d)(?![\d/:-])")
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
YEARLESS = re.compile(rf"({MONTH} \d\d?|\d\d? {MONTH}),? (at )?\d\d?(:\d\d ?([ap]m)?| ?[ap]m)", re.IGNORECASE)
EXCEL_DAYS = re.compile(r"[3-7]\d{4}([.,]\d+)?")
EXCEL_EPOCH = datetime(1899, 12, 30)
# Names such as CST, IST and BST stand for several zones. They are read only as the zone that the settings name.
HOURS_EAST = {
    **{"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3},
    **{"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
FURTHEST_DAYS = 300
"""A hand-in time that is further than this from its due date is taken for a slip in one of the two."""
TIME_HINT = "Write it as 2030-03-01 23:59 -05:00"


def read_time(text: str, zone: tzinfo | None, day_first: bool | None = None, near: datetime | None = None) -> datetime:
    """Return the moment that a text names, in UTC. A ValueError says what is wrong.

    `zone` is for a time that names none, and None is this machine's. With `near`, a date that names its month may leave
    out the year, and is the one that lies closest to `near`. A bare date is its first minute.
    """
    text = " ".join(text.split())
    if EXCEL_DAYS.fullmatch(text):
        return in_zone(EXCEL_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400)), zone)
    day_first = are_days_first([text]) if day_first is None else day_first
    order = r"\3-\2-\1" if day_first else r"\3-\1-\2"
    text = DAY_AND_MONTH.sub(lambda date: ("20" if len(date[3]) == 2 else "") + date.expand(order), text)
    clock = CLOCK.fullmatch(text)
    written = clock["local"] + (clock["year"] or "") if clock else text
    local = (near and _parse_without_year(written, near)) or _parse_whole_date(written)
    return in_zone(local, _parse_zone(clock["zone"].strip("()"), local, zone) if clock and clock["zone"] else zone)


def are_days_first(column: Iterable[str]) -> bool:
    """Return True if a column's dates have the day before the month. One 13/02/2030 decides for them all."""
    dates = [date for text in column if (date := DAY_AND_MONTH.search(text))]
    days, months = ([date[0] for date in dates if int(date[position]) > 12] for position in (1, 2))
    if days and months:
        raise ValueError(f"{days[0]} has its day first, and {months[0]} its month. {TIME_HINT}")
    if not days and not months and (unsure := [date[0] for date in dates if int(date[1]) != int(date[2])]):
        raise ValueError(f"nothing says whether {unsure[0]} has its day or its month first. {TIME_HINT}")
    return bool(days)


def in_zone(local: datetime, zone: tzinfo | None) -> datetime:
    """Return a local time of `zone` in UTC. Raise a ValueError if the clocks changed then, or the year is absurd."""
    if not 1970 < local.year < 9000:
        raise ValueError(f"the year {local.year} is too far off. {TIME_HINT}")
    first, second = (local.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    if first != second:
        raise ValueError(f"the clocks changed at about {local:%Y-%m-%d %H:%M}, so that is not one moment. {TIME_HINT}")
    return first


def zone_named(name: Any) -> tzinfo | None:
    """Return the zone that the `timezone` setting names, or None if that is empty."""
    try:
        return ZoneInfo(name) if name != "" else None
    except (KeyError, ValueError, TypeError, OSError):
        raise ValueError(f'timezone is {name!r}, and must be an IANA name such as "Europe/Berlin"') from None


def format_time(moment: datetime, zone: str = "") -> str:
    """Return a time as the clock of `zone` shows it."""
    return f"{moment.astimezone(zone_named(zone)):%Y-%m-%d %H:%M %Z}"


def format_for_input(moment: datetime, zone: str) -> str:
    """Return a time on the course's clock, in a form that `read_time` reads back."""
    text = format_time(moment, zone)
    with suppress(ValueError):
        if read_time(text, zone_named(zone)) == moment.replace(second=0, microsecond=0):
            return text
    return f"{moment.astimezone(zone_named(zone)):%Y-%m-%d %H:%M %z}"


def days_late(time: datetime, due: datetime, zone: str) -> int:
    """Return the days begun since the due date, on the clock of `zone`. A deadline covers the whole of its minute."""
    time, due = (each.replace(second=0, microsecond=0) for each in (time, due))
    if time <= due:
        return 0
    local_time, local_due = (each.astimezone(zone_named(zone)).replace(tzinfo=None) for each in (time, due))
    return max(1, math.ceil((local_time - local_due) / timedelta(days=1)))


def why_too_far(time: datetime, due: datetime | None, zone: str) -> str:
    """Return a sentence if `time` is too far from `due` to be believed, and "" if it is not."""
    if not due or abs(time - due) <= timedelta(days=FURTHEST_DAYS):
        return ""
    side = "before" if time < due else "after"
    return f"{format_time(time, zone)} is {abs(time - due).days:,} days {side} the due date, {format_time(due, zone)}"


def _parse_whole_date(text: str) -> datetime:
    """Parse a date that has its day, month and year. dateutil fills in from a default, so two are tried."""

    def no_zone(name: str | None, offset: int | None) -> None:
        """Raise ValueError if dateutil finds a time zone in the text."""
        if name or offset is not None:
            raise ValueError

    try:
        one, other = (parse(text, default=datetime(2000 + n, n, n), tzinfos=no_zone) for n in (1, 3))
    except (ValueError, OverflowError):
        raise ValueError(f"that is not a date and time. {TIME_HINT}") from None
    if one != other or not 1970 < one.year < 2200:
        raise ValueError(f"that lacks a day, a month or a year. {TIME_HINT}")
    return one


def _parse_without_year(text: str, near: datetime) -> datetime | None:
    """Parse a time such as Canvas's `Mar 3 at 9:30am`, in the year closest to `near`. Else return None."""
    if not YEARLESS.fullmatch(text):
        return None
    readings = []
    for year in range(near.year - 1, near.year + 2):
        with suppress(ValueError):  # Not every year has a 29 February.
            readings.append(_parse_whole_date(f"{text} {year}"))
    return min(readings, key=lambda each: abs(each - near.replace(tzinfo=None)), default=None)


def _parse_zone(name: str, local: datetime, zone: tzinfo | None) -> tzinfo:
    """Return the zone that an offset or a name stands for. `zone` says what a name such as CST means."""
    if offset := OFFSET.fullmatch(name):
        east = timedelta(hours=int(offset["hours"]), minutes=int(offset["minutes"] or 0))
        return timezone(east if offset["sign"] == "+" else -east)
    for moment in (local.replace(tzinfo=zone, fold=fold) for fold in (0, 1)):
        if moment.tzname() == name:
            return timezone(moment.utcoffset() or timedelta())
    if name.upper() in HOURS_EAST:
        return timezone(timedelta(hours=HOURS_EAST[name.upper()]))
    try:
        return ZoneInfo(name if "/" in name else "")
    except (KeyError, ValueError, OSError):
        raise ValueError(
            f"{name} is no one time zone. Set `timezone` to the zone that uses it, or: {TIME_HINT}"
        ) from None
