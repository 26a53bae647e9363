"""D2L Brightspace: the download of an assignment's submissions, and the export of its grades."""

import re
from collections.abc import Collection, Iterator

from wavegrade.lms.system import ImportTable, Line, Lms, Owner

# USER-ASSIGNMENT - Full Name - Mar 1, 2030 130 PM, as a folder or with " - file" after it. A group has its own id,
# and its name before the name of the member who sent it.
NAME = re.compile(
    r"(?P<student>\d+)-\d+ - (?P<name>.+?) ?- (?P<day>[^-]*?\d{4}|\d{4}-\d\d-\d\d),? "
    r"(?P<hour>\d\d?)[:._]?(?P<minute>\d\d)(?P<half>\s?[AP]\.?M\.?)?(?: ?\(\d+\))?(?: - (?P<file>.+))?",
    re.IGNORECASE,
)


def _read_names(names: Collection[str], known: Collection[str]) -> dict[str, Owner]:
    """Return the owner of each of `names` that is Brightspace's."""
    found = {}
    for name in names:
        if match := NAME.fullmatch(name):
            stated = f"{match['day']} {match['hour']}:{match['minute']}{match['half'] or ''}"
            group = match["name"].partition(" - ")[0]
            found[name] = Owner("brightspace", match["student"], (match["file"] or "",), match["name"], group, stated)
    return found


def _table(grades: ImportTable) -> Iterator[Line]:
    """Yield the import file's lines."""
    yield [grades.id_title or "Username", grades.title or f"{grades.name} Points Grade", "End-of-Line Indicator"]
    yield from ((f"#{entry.id}", entry.total, "#") for entry in grades.entries)


BRIGHTSPACE = Lms(
    key="brightspace",
    title="Brightspace",
    read_names=_read_names,
    lists_its_ids=False,
    id_titles=("username", "orgdefinedid"),
    telltale_titles=("endoflineindicator", "orgdefinedid"),
    id_prefix="#",
    grade_title=r"(?P<name>.+?) Points Grade(?: <.*>)?",
    excused="Exempt",
    table=_table,
)
