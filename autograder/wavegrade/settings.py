"""The instructor's own settings, read from wavegrade.toml."""

import math
import os
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from datetime import date, datetime, time, tzinfo
from pathlib import Path
from typing import Any

from wavecheck.grading.limits import SEED, Limits
from wavefront.tasks import term_name
from wavefront.text import decode
from wavegrade.errors import Refusal
from wavegrade.times import in_zone, zone_named

FILE = "wavegrade.toml"


@dataclass(frozen=True)
class Homework:
    """What it does not set itself is filled in from the top of the settings."""

    name: str
    lessons: tuple[str, ...]
    due: datetime | None
    late_penalty: float
    extensions: dict[str, datetime]


@dataclass(frozen=True)
class Settings:
    seed: str | None = None
    due: datetime | None = None
    late_penalty: float = 0
    extensions: dict[str, datetime] = field(default_factory=dict)
    points: dict[str, float] = field(default_factory=dict)
    limits: Limits = Limits()  # noqa: RUF009 (it is frozen)
    timezone: str = ""
    homework: tuple[Homework, ...] = ()
    same_student: dict[str, str] = field(default_factory=dict)
    term: str = ""

    @property
    def zone(self) -> tzinfo | None:
        return zone_named(self.timezone)

    def spelled_out(self, only: Sequence[str]) -> list[str]:
        """The words of --only, with each homework's lessons in place of its name."""
        lessons = {homework.name: homework.lessons for homework in self.homework}
        return [each for word in only for each in lessons.get(word, [word])]


def read_settings(path: Path) -> Settings:
    """The settings in `path`, which need not exist. A seed in the environment overrides the file's."""
    try:
        table = tomllib.loads(decode(path.read_bytes())) if path.exists() else {}
        _known(table, Settings)
        _known(_table(table, "limits"), Limits)
        zone = zone_named(table.get("timezone", ""))
        top = _homework({**table, "name": "top", "lessons": ["top"]}, Homework("", (), None, 0, {}), zone)
        settings = Settings(
            seed=os.environ.get(SEED) or str(table.get("seed", "")) or None,
            due=top.due,
            late_penalty=top.late_penalty,
            extensions=top.extensions,
            points={name: _number(name, value, 0) for name, value in _table(table, "points").items()},
            limits=Limits(**{name: _number(name, value, 1) for name, value in _table(table, "limits").items()}),
            timezone=table.get("timezone", ""),
            homework=_homeworks(table.get("homework", []), top, zone),
            same_student={one: str(other) for one, other in _table(table, "same_student").items()},
            term=term_name(table.get("term", "")),
        )
        for each in settings.homework or [top]:
            if (each.late_penalty or each.extensions) and not each.due:
                where = "above the first [table]" if each is top else f"to the homework {each.name!r}"
                raise ValueError(f"a late penalty or an extension needs a due date. Add `due` {where}")
    except (OSError, ValueError) as error:
        raise Refusal(f"Cannot use {path}: {error}.") from error
    return settings


def _homeworks(tables: object, top: Homework, zone: tzinfo | None) -> tuple[Homework, ...]:
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise ValueError("each homework needs two brackets. Write [[homework]] above its name")
    names = set()
    for table in tables:
        _known(table, Homework)
        name = table.get("name")
        if not isinstance(name, str) or not re.fullmatch(r"\w[\w .#()-]{0,79}", name):
            raise ValueError(f"a homework's name is {name!r}, and must suit a file's name, as name = \"week-1\" does")
        if name.casefold() in names:
            raise ValueError(f"two homeworks are called {name!r}")
        names.add(name.casefold())
    return tuple(_homework(table, top, zone) for table in tables)


def _homework(table: dict[str, Any], top: Homework, zone: tzinfo | None) -> Homework:
    lessons = table.get("lessons")
    if not isinstance(lessons, list) or not lessons or not all(each and type(each) in (str, int) for each in lessons):
        raise ValueError(f'the homework {table["name"]!r} needs a list of lessons, such as lessons = ["01", "02"]')
    extensions = {name: _moment(name, value, zone) for name, value in _table(table, "extensions").items()}
    return Homework(
        name=table["name"],
        lessons=tuple(str(each).zfill(2) for each in lessons),
        due=_moment("due", table["due"], zone) if "due" in table else top.due,
        late_penalty=_number("late_penalty", table.get("late_penalty", top.late_penalty), 0, 1),
        extensions=top.extensions | extensions,
    )


def _known(table: dict[str, Any], kind: type) -> None:
    names = [each.name for each in fields(kind)]
    for name in table.keys() - names:
        if name in (each.name for each in fields(Settings)):
            raise ValueError(f"{name} is a setting of the whole course. Move it above the first [table] in the file")
        raise ValueError(f"there is no setting called {name!r} there. Choose from {', '.join(names)}")


def _table(table: dict[str, Any], name: str) -> dict[str, Any]:
    if not isinstance(inner := table.get(name, {}), dict):
        raise ValueError(f"{name} must be a table. Write [{name}] and list the values below it")
    return inner


def _number(name: str, value: object, least: float, most: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most or value == math.inf:
        span = f"from {least} to {most}" if most < math.inf else f"of at least {least}"
        raise ValueError(f"{name} is {value!r}, and must be a number {span}")
    return value


def _moment(name: str, value: object, zone: tzinfo | None) -> datetime:
    """A bare date lasts until its midnight."""
    if isinstance(value, dict):
        raise ValueError(f'the id that starts with {name}. needs quotes round it, as in "student.01" = 2030-03-04')
    if not isinstance(value, date):
        raise ValueError(f"{name} is {value!r}, and must be a date with no quotes, such as 2030-03-01T23:59:00-05:00")
    moment = value if isinstance(value, datetime) else datetime.combine(value, time.max)
    return in_zone(moment.replace(tzinfo=None), moment.tzinfo or zone)
