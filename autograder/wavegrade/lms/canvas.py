"""Canvas: "Download Submissions" (content_zipper.rb), and the gradebook's export and import (gradebook_importer.rb).

A downloaded file is called name[_LATE]_USER_UPLOAD_file. A name may end in a number and a file may start with one,
so `team_3_103_9003_1_a.ipynb` has three readings.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from statistics import median

from wavegrade.lms.system import ANONYMOUS, ImportTable, Line, Lms, Upload
from wavegrade.names import ARCHIVE

IDS = re.compile(
    r"(?P<late>LATE_)?(?P<student>anon_[^\W_]+|(?<=_)[1-9]\d{0,17})_"
    r"(?:(?P<upload>[1-9]\d{0,17})_(?P<file>.+)|(?P<page>(?:text|link)\.html))"
)
MONTH, DAY = r"(0?[1-9]|1[0-2])", r"([0-2]?\d|3[01])"
DATE = re.compile(rf"(20\d\d_{MONTH}_{DAY}|{DAY}_{DAY}_20\d\d|20\d\d[01]\d[0-3]\d_[0-2]\d[0-5]\d)(?!\d)")
"""A student's own zip may have a date in its name: first_2030_12_25.zip is not from Canvas's user 2030."""


def read_names(names: Collection[str], known: Collection[str]) -> dict[str, Upload]:
    """Those of `names` that are Canvas's. The roster, or else the other uploads' numbers, pick among readings."""
    readings = {name: found for name in names if (found := _readings(name, known))}
    sure = [math.log(found[0].upload) for found in readings.values() if len(found) == 1 and found[0].upload]
    uploads = {name: _likeliest(found, median(sure) if sure else None) for name, found in readings.items()}
    # Canvas has one name for each id. Several mean that the number is a year, a sheet's or a course's.
    called = defaultdict(set)
    for upload in uploads.values():
        called[upload.student].add(upload.name)
    return {name: each for name, each in uploads.items() if len(called[each.student]) == 1 or each.student in known}


def _readings(name: str, known: Collection[str]) -> list[Upload]:
    found: list[Upload] = []
    for start in (0, *(underscore.end() for underscore in re.finditer("_", name))):
        who = name[:start].removesuffix("_")
        # Canvas keeps only a name's letters, digits, marks and underscores.
        if re.search(r"[^\w\x80-\U0010ffff]", who):
            break
        if (ids := IDS.fullmatch(name, start)) and not (who.endswith(("LATE", "anon")) and found):
            if DATE.match(name, ids.start("student")) and ids["student"] not in known and ARCHIVE.search(name):
                continue
            file = ids["file"] or ids["page"]
            lms = ANONYMOUS if ids["student"].startswith("anon_") else "canvas"
            found.append(Upload(lms, ids["student"], file, who, upload=int(ids["upload"] or 0), late=bool(ids["late"])))
            if ids["late"] or lms == ANONYMOUS:
                return found[-1:]
    return [each for each in found if each.student in known] or found


def _likeliest(found: list[Upload], usual: float | None) -> Upload:
    """`usual` is the logarithm of a typical upload's number. Those of one assignment lie close together."""
    if len(found) == 1:
        return found[0]
    if usual is not None:
        close = [each for each in found if abs(math.log(each.upload or 1) - usual) < math.log(3)]
        if len(close) == 1:
            return close[0]
    chosen = next((each for each in found if len(each.student) > 2), found[0])
    others = " or ".join(each.student for each in found if each is not chosen)
    return replace(chosen, doubt=f"its file's name could also mean Canvas's user {others}; a --roster would tell")


def _table(grades: ImportTable) -> Iterator[Line]:
    """Canvas finds a student by its own ID, else by the login. An empty cell would erase a grade, so none is empty."""
    is_same_title = grades.title.rpartition(" (")[0] in ("", grades.name)
    yield ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", grades.name if is_same_title else grades.title]
    yield ["    Points Possible", "", "", "", "", grades.most]
    for entry in grades.entries:
        own_id, login = (entry.id, "") if entry.is_own_id else ("", entry.id)
        yield [entry.name or entry.id, own_id, "", login, "", entry.total]


CANVAS = Lms(
    key="canvas",
    title="Canvas",
    read_names=read_names,
    has_distinct_names=False,
    test_students=("studenttest", "teststudent"),
    id_titles=("id",),
    has_lines_with_no_id=True,  # Such as Points Possible.
    grade_title=r"(?P<name>.+) \(\d+\)",
    ungraded="-?|N/A",
    excused="EX|Excused",
    table=_table,
    is_default=True,
    grades_whole_groups=True,
)
