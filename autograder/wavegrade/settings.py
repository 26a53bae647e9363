"""The instructor's own settings, read from wavegrade.toml."""

import functools
import math
import os
import re
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import date, datetime, time, tzinfo
from pathlib import Path
from typing import Any

import cattrs
from cattrs.cols import is_mapping, mapping_structure_factory
from cattrs.gen import make_dict_structure_fn, override

from wavecheck.grading.limits import SEED, Limits
from wavefront.tasks import term_name
from wavefront.text import decode
from wavegrade.errors import Refusal
from wavegrade.times import in_zone, zone_named

FILE = "wavegrade.toml"


@dataclass(frozen=True)
class Homework:
    """Lessons with one deadline and one LMS column. What it does not set is filled in from the top of the settings."""

    name: str
    lessons: tuple[str, ...]
    due: datetime | None = None
    late_penalty: float = 0
    extensions: dict[str, datetime] = field(default_factory=dict)


@dataclass(frozen=True)
class Settings:
    """The contents of wavegrade.toml."""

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
        """The time zone that `timezone` names, or None for this machine's."""
        return zone_named(self.timezone)

    def expand_homeworks(self, only: Sequence[str]) -> list[str]:
        """Return the words of --only, with each homework's lessons in place of its name."""
        lessons = {homework.name: homework.lessons for homework in self.homework}
        return [each for word in only for each in lessons.get(word, [word])]


def read_settings(path: Path) -> Settings:
    """Read the settings in `path`, which need not exist. A seed in the environment overrides the file's."""
    try:
        table = tomllib.loads(decode(path.read_bytes())) if path.exists() else {}
        settings = _structure(table) if table else Settings()
        settings = replace(
            settings,
            seed=os.environ.get(SEED) or settings.seed or None,
            term=term_name(table.get("term", "")),
            homework=tuple(
                replace(each, extensions=settings.extensions | each.extensions) for each in settings.homework
            ),
        )
        _require_consistent(settings)
    except (OSError, ValueError) as error:
        raise Refusal(f"Cannot use {path}: {error}.") from error
    return settings


def _structure(table: dict[str, Any]) -> Settings:
    """Return the settings in a TOML table. A ValueError names the first that is wrong."""
    homeworks = table.get("homework", [])
    if not isinstance(homeworks, list) or not all(isinstance(each, dict) for each in homeworks):
        raise ValueError("each homework needs two brackets. Write [[homework]] above its name")
    defaults = {"name": None, "lessons": None} | {key: table[key] for key in ("due", "late_penalty") if key in table}
    converter = _converter(zone_named(table.get("timezone", "")))
    try:
        return converter.structure(table | {"homework": [defaults | each for each in homeworks]}, Settings)
    except cattrs.BaseValidationError as errors:
        raise ValueError(_describe(errors, "")) from None


def _converter(zone: tzinfo | None) -> cattrs.Converter:
    """Return a converter that knows what each setting may be. `zone` is for times that name none."""
    converter = cattrs.Converter(forbid_extra_keys=True)
    converter.register_structure_hook(datetime, lambda value, _: _read_date(value, zone))
    converter.register_structure_hook(float, lambda value, _: _read_number(value, 0))
    converter.register_structure_hook_factory(
        is_mapping, lambda kind: _as_table(mapping_structure_factory(kind, converter))
    )

    def register(kind: type, **readers: Callable[[Any], Any]) -> None:
        """Tell the converter how to read a TOML table as `kind`, with a function that reads each of these fields."""
        overrides: dict[str, Any] = {
            name: override(struct_hook=lambda value, _, read=read: read(value))  # type: ignore[misc]
            for name, read in readers.items()
        }
        converter.register_structure_hook(kind, _as_table(make_dict_structure_fn(kind, converter, **overrides)))

    share = functools.partial(_read_number, least=0, most=1)
    register(Limits, **{each.name: functools.partial(_read_number, least=1) for each in fields(Limits)})
    register(Homework, name=_read_homework_name, lessons=_read_lessons, late_penalty=share)
    register(Settings, late_penalty=share)
    return converter


def _describe(error: BaseException, where: str) -> str:
    """Return the first of cattrs's errors as a sentence that starts with the setting's name."""
    if isinstance(error, cattrs.BaseValidationError):
        first = error.exceptions[0]
        note = getattr(first, "__notes__", [None])[-1]
        part = getattr(note, "name", getattr(note, "index", ""))
        if isinstance(part, int):
            return _describe(first, f"{where} {part + 1}")
        return _describe(first, ".".join(filter(None, [where, part])))
    if not isinstance(error, cattrs.ForbiddenExtraKeysError):
        return f"{where} {error}"
    name = min(error.extra_fields)
    if name in (each.name for each in fields(Settings)):
        return f"{name} is a setting of the whole course. Move it above the first [table] in the file"
    return f"there is no setting called {name!r} there. Choose from {', '.join(each.name for each in fields(error.cl))}"


def _require_consistent(settings: Settings) -> None:
    """Raise a ValueError if two homeworks share a name, or lateness has no due date to count from."""
    names = [each.name.casefold() for each in settings.homework]
    for homework in settings.homework:
        if names.count(homework.name.casefold()) > 1:
            raise ValueError(f"two homeworks are called {homework.name!r}")
    dated: dict[str, Homework | Settings] = {f"to the homework {each.name!r}": each for each in settings.homework}
    for where, each in (dated or {"above the first [table]": settings}).items():
        if (each.late_penalty or each.extensions) and not each.due:
            raise ValueError(f"a late penalty or an extension needs a due date. Add `due` {where}")


def _as_table(hook: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Return a cattrs hook that refuses whatever is not a table, and gives a table to `hook`."""

    def read(value: object, kind: Any) -> Any:
        """Pass a TOML table to `hook`. Raise ValueError for any other value."""
        if not isinstance(value, dict):
            raise ValueError("must be a table. Write its name in [brackets], and list the values below it")
        return hook(value, kind)

    return read


def _read_homework_name(value: object) -> str:
    """Return a homework's name. Raise ValueError unless it is text that can name a file."""
    if not isinstance(value, str) or not re.fullmatch(r"\w[\w .#()-]{0,79}", value):
        raise ValueError(f'is {value!r}, and must suit a file\'s name, as name = "week-1" does')
    return value


def _read_lessons(value: object) -> tuple[str, ...]:
    """Return a homework's list of lessons as strings, with 1 as "01". Raise ValueError for anything but such a list."""
    if not isinstance(value, list) or not value or not all(each and type(each) in (str, int) for each in value):
        raise ValueError('needs a list of lessons, such as lessons = ["01", "02"]')
    return tuple(str(each).zfill(2) for each in value)


def _read_number(value: object, least: float, most: float = math.inf) -> float:
    """Return a setting's value. Raise ValueError unless it is a finite number from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most or value == math.inf:
        span = f"from {least} to {most}" if most < math.inf else f"of at least {least}"
        raise ValueError(f"is {value!r}, and must be a number {span}")
    return value


def _read_date(value: object, zone: tzinfo | None) -> datetime:
    """Return a TOML date or time in UTC. A bare date lasts until its midnight."""
    if isinstance(value, dict):
        raise ValueError('starts an id with a dot, which needs quotes round it, as in "student.01" = 2030-03-04')
    if not isinstance(value, date):
        raise ValueError(f"is {value!r}, and must be a date with no quotes, such as 2030-03-01T23:59:00-05:00")
    moment = value if isinstance(value, datetime) else datetime.combine(value, time.max)
    try:
        return in_zone(moment.replace(tzinfo=None), moment.tzinfo or zone)
    except ValueError as error:
        raise ValueError(f"cannot be used, since {error}") from None
