"""Read a class list: the export of an LMS, or a plain table."""

import csv
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from pathlib import Path

from wavecheck.grading.limits import MB
from wavefront.text import decode, is_in_code_page
from wavegrade.errors import Refusal
from wavegrade.intake.csv_table import Table, read_table
from wavegrade.lms import NO_LMS, SYSTEMS
from wavegrade.lms.system import Lms
from wavegrade.names import folder_name, letters
from wavegrade.times import are_days_first, read_time

LARGEST_MB = 20
LMS_TIME = "lastmodifiedsubmission"
# What each column may be called, in letters and digits alone. The first that is there is used.
COLUMNS = {
    "name": ("name", "fullname", "studentname", "student"),
    "time": ("handedin", LMS_TIME, "submitted", "submittedat", "timestamp"),
    "clock": ("time", "timesubmitted", "submittedtime", "submissiontime", "handedintime", "timeofday", "clock"),
    "zone": ("timezone", "zone", "tz"),
    "email": ("email", "emailaddress"),
    "login": ("sisloginid", "username", "login"),
    "team": ("team", "teamname", "projectgroup", "group", "groupname"),
    "section": ("section",),
    "status": ("status",),
    "first": ("firstname",),
    "last": ("lastname",),
}
NOTHING = ("", "-", "–", "n/a", "na", "null", "none")
NO_TEAM = ("", "-", "–", "—", "--", "?", ".", "n/a", "#n/a", "n.a.")
"""NA and None may be what a team calls itself."""
CLOCK = re.compile(r"\d\d?[:.h]\d\d(:\d\d)?( ?[ap]\.?m\.?)?|\d\d? ?[ap]\.?m\.?", re.IGNORECASE)
SUMMARY = re.compile(
    r"(grand |class |sub)?(totals?|totale|totaal|sum|summe|gesamt|average|avg|mean|median|count|points possible)"
    r"( students| score| points)?(\W+\d*( students)?\W*)?",
    re.IGNORECASE,
)
WESTERN_ALPHABETS = ("àâæçéèêëîïôœùûüÿ", "áéíñóúü", "àáâãçéêíóôõú", "àèéìòù", "äéöüß", "åäæéöø", "áéëíïóöü")


@dataclass(frozen=True)
class RosterFile:
    """The file that a roster came from."""

    columns: frozenset[str] = frozenset()
    """Those of COLUMNS that it has. A blank in one of them says that there is none."""
    id_title: str = ""
    grade_titles: Mapping[str, str] = field(default_factory=dict)
    """The header of each column of grades, under the `letters` of its assignment's name."""
    saved: float = 0
    has_lms_times: bool = False
    """Its times are those of each student's latest upload, as the LMS has them."""


@dataclass(frozen=True)
class RosterEntry:
    """What a roster says of one student."""

    name: str
    lms: str
    handed_in: datetime | None
    email: str = ""
    login: str = ""
    team: str = ""
    section: str = field(default="", compare=False)
    doubts: tuple[str, ...] = ()
    """What the LMS's status of the hand-in calls for."""
    grades: Mapping[str, str] = field(default_factory=dict, compare=False)
    """What the LMS shows, under the keys of `RosterFile.grade_titles`."""
    other_ids: frozenset[str] = field(default=frozenset(), compare=False)
    """Those in the LMS's other columns of ids, which another export may have in place of this one's."""
    line: int = field(default=0, compare=False)
    source: RosterFile = field(default=RosterFile(), compare=False)


def read_roster(path: Path, zone: tzinfo | None = None) -> dict[str, RosterEntry]:
    """Return each student on a class list, under their id. `zone` is for times that name none."""
    try:
        if path.stat().st_size > LARGEST_MB * MB:
            raise ValueError(f"it is larger than {LARGEST_MB} MB")
        if (data := path.read_bytes()).startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
            raise ValueError("it is a spreadsheet's own kind of file. Save it as CSV")
        if not (table := read_table(decode(data), lambda header: len(_column_positions(header)))):
            raise ValueError(
                "it has no column called student, ID or Identifier. Give your LMS's export of grades in English, or "
                "a CSV file with the columns student, name and handed_in"
            )
        _require_english(table)
        roster = _read_entries(table, zone, path.stat().st_mtime)
        if is_in_code_page(data):
            _require_western(roster)
        return roster
    except (OSError, ValueError, csv.Error) as error:
        raise Refusal(f"Cannot use the roster {path}: {error}.") from error


def _lms_of(header: list[str]) -> Lms:
    """Return the LMS whose class list has these titles, or NO_LMS for a plain table."""
    if "student" in header and "name" in header:
        return NO_LMS
    for lms in SYSTEMS:
        if set(lms.id_titles) & set(header) and (not lms.telltale_titles or set(lms.telltale_titles) & set(header)):
            return lms
    return NO_LMS


def _column_positions(header: list[str]) -> dict[str, int]:
    """Return the place in the header of each column that we read. With no column of ids there are none."""
    positions: dict[str, int] = {}
    for column, titles in {"id": _lms_of(header).id_titles, **COLUMNS}.items():
        found = [header.index(title) for title in titles if title in header]
        if unused := [position for position in found if position != positions.get("id")]:
            positions[column] = unused[0]
    return positions if "id" in positions else {}


def _require_english(table: Table) -> None:
    """Refuse Moodle's worksheet in another language. In any, it has two titles like "Last modified (grade)"."""
    if _lms_of([*map(letters, table.titles)]).renumbers:
        return
    dated = (re.fullmatch(r"(.+?) ?[(（]\D+[)）]", title) for title in table.titles)
    starts = Counter(match[1] for match in dated if match)
    if 2 in starts.values() and all(re.fullmatch(r"\D+\d+", row[0]) for row in table.rows.values() if row[0]):
        raise ValueError(
            "it seems to be Moodle's grading worksheet, in a language other than English. Set Moodle's language to "
            "English, and download it again. Upload the grades in English too, since Moodle looks for its own headers"
        )


def _require_western(roster: Mapping[str, RosterEntry]) -> None:
    """Refuse a file in a code page whose names do not look Western European, which is how it was read."""
    for listed in roster.values():
        for word in re.findall(r"[^\s,.'’()–-]+", f"{listed.name} {listed.team}".lower()):
            special = {letter for letter in word if not letter.isascii()}
            is_latin = word.isascii() or (re.search("[a-z]", word) and not re.search(r"[^\0-\x7f]{3}", word))
            if not is_latin or not any(special <= set(alphabet) for alphabet in WESTERN_ALPHABETS):
                raise ValueError(
                    f"line {listed.line} reads {listed.name or listed.team!r}, so the file is in an encoding that "
                    'cannot be told. Save it as "CSV UTF-8"'
                )


def _read_entries(table: Table, zone: tzinfo | None, saved: float) -> dict[str, RosterEntry]:
    """Return the entry of each student in a table, by id. `saved` is when its file was."""
    header = [*map(letters, table.titles)]
    lms, positions = _lms_of(header), _column_positions(header)
    for position in positions.values():
        if header.count(header[position]) > 1:
            raise ValueError(f"it has two columns called {header[position]}. Delete one")
    id_positions = [position for position, title in enumerate(header) if title in lms.id_titles]
    graded = _grade_positions(table, lms)
    titles = {name: table.titles[position] for name, position in graded.items()}
    source = RosterFile(
        frozenset(positions),
        table.titles[positions["id"]],
        titles,
        saved,
        "time" in positions and header[positions["time"]] == LMS_TIME,
    )
    rows = _student_rows(table, lms, positions)
    day_first = are_days_first(row.get("time", "") for row in rows.values())
    roster: dict[str, RosterEntry] = {}
    for line, row in rows.items():
        student, values = _clean_id(row["id"], lms, line), table.rows[line]
        written = _whole_time(row, values, line)
        try:
            handed_in = read_time(written, zone, day_first) if written else None
        except ValueError as error:
            raise ValueError(f"on line {line}, {student} handed in at {written!r}, and {error}") from None
        listed = RosterEntry(
            name=row.get("name") or ", ".join(row[part] for part in ("last", "first") if part in row),
            lms=lms.key,
            handed_in=handed_in,
            **{column: row.get(column, "") for column in ("email", "login", "team", "section")},
            doubts=tuple(flag for status, flag in lms.statuses.items() if re.search(status, row.get("status", ""))),
            grades={name: values[position] for name, position in graded.items()},
            other_ids=frozenset(
                _clean_id(values[at], lms, line) for at in id_positions if lms.key and letters(values[at])
            ),
            line=line,
            source=source,
        )
        if roster.setdefault(student, listed) != listed:
            raise ValueError(f"line {line} lists {student} again, and differently. Keep one line for each student")
    return roster


def _grade_positions(table: Table, lms: Lms) -> dict[str, int]:
    """Return the place of each assignment's grades. Two assignments that share a name keep their whole headers."""
    matches = {
        position: re.fullmatch(f"(?i){lms.grade_title}", title) for position, title in enumerate(table.titles) if title
    }
    names = {position: letters(match["name"]) for position, match in matches.items() if match}
    uses = Counter(names.values())
    return {name if uses[name] == 1 else table.titles[position]: position for position, name in names.items()}


def _student_rows(table: Table, lms: Lms, positions: Mapping[str, int]) -> dict[int, dict[str, str]]:
    """Return each student's values by column, without the blanks, under the number of their line."""
    rows = {}
    for line, values in table.rows.items():
        if table.broken.get(line, set()) & {position for column, position in positions.items() if column != "status"}:
            raise ValueError(f"a quote on line {line} is not closed on that line. Close it, or take it out")
        blanks = {"id": ("",), "team": NO_TEAM}
        row = {column: values[position] for column, position in positions.items()}
        row = {column: value for column, value in row.items() if value.casefold() not in blanks.get(column, NOTHING)}
        if not letters(row.get("id", "")):
            if not lms.has_lines_with_no_id and any(map(letters, row.values())):
                raise ValueError(f"line {line} has no id. Give it the student's, or delete the line")
        elif SUMMARY.fullmatch(row["id"]) and not letters(row.get("name", "")).isalpha():
            raise ValueError(f"line {line}, {row['id']}, seems to be a sum and not a student. Delete the line")
        elif SUMMARY.fullmatch(row.get("name", "")):
            raise ValueError(f"line {line}, {row['name']}, seems to be a sum and not a student. Delete the line")
        else:
            rows[line] = row
    if not rows:
        raise ValueError("it lists no student")
    return rows


def _whole_time(row: Mapping[str, str], values: list[str], line: int) -> str:
    """Return a row's hand-in time, whose date, time of day and zone may stand in a column each."""
    if "time" not in row:
        return ""
    text = re.sub(r"[ T]0?0:00(:00)?$", "", row["time"]) if "clock" in row else row["time"]
    if ":" not in text:
        if "clock" in row:
            text += f" {row['clock']}"
        elif clock := next((value for value in values if ":" in value and CLOCK.fullmatch(value)), None):
            raise ValueError(
                f"line {line} has a date, and {clock} in another column. If that is the hand-in time, call its column "
                "`time`. If not, delete that column"
            )
    return f"{text} {row['zone']}" if "zone" in row and ":" in text else text


def _clean_id(text: str, lms: Lms, line: int) -> str:
    """Return an id as the download has it. A spreadsheet shows 4711 as 4,711 or 4711.0, and spoils a longer number."""
    text = re.sub(r"(?i)^Participant ?(?=\d)", "", text.removeprefix(lms.id_prefix))
    if re.fullmatch(r"\d[.,]\d+E\+\d+|#[A-Z/0]+[!?]?", text, re.IGNORECASE):
        raise ValueError(f"a spreadsheet has turned the id on line {line} into {text}. Export it again")
    number = re.fullmatch(r"(\d{1,3}(?:[ ,.']\d{3})+|\d+)(?:[.,]00?)?", text)
    return folder_name("".join(str(int(each)) for each in number[1] if each.isdecimal()) if number else text)
