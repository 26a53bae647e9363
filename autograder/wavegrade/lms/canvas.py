"""Canvas: "Download Submissions" (content_zipper.rb), and the gradebook's export and import (gradebook_importer.rb).

A downloaded file is called name[_LATE]_USER_UPLOAD_file. A name may end in a number and a file may start with one,
so `team_3_103_9003_1_a.ipynb` has three readings.
"""

import io
import json
import math
import re
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import median

from nbformat.v4 import new_code_cell, new_notebook, new_output

from wavegrade.lms.system import ANONYMOUS, FeedbackFile, ImportTable, Line, Lms, Owner
from wavegrade.names import ARCHIVE, unaccented

IDS = re.compile(
    r"(?P<late>LATE_)?(?P<student>anon_[^\W_]+|(?<=_)[1-9]\d{0,17})_"
    r"(?:(?P<upload>[1-9]\d{0,17})_(?P<file>.+)|(?P<page>(?:text|link)\.html))"
)
MONTH, DAY = r"(0?[1-9]|1[0-2])", r"([0-2]?\d|3[01])"
DATE = re.compile(rf"(20\d\d_{MONTH}_{DAY}|{DAY}_{DAY}_20\d\d|20\d\d[01]\d[0-3]\d_[0-2]\d[0-5]\d)(?!\d)")
"""A student's own zip may have a date in its name: first_2030_12_25.zip is not from Canvas's user 2030."""


def read_names(names: Collection[str], known: Collection[str]) -> dict[str, Owner]:
    """Return the owner of each of `names` that is Canvas's. The roster or the other numbers pick a reading."""
    readings = {name: found for name in names if (found := _readings(name, known))}
    sure = [math.log(found[0].upload) for found in readings.values() if len(found) == 1 and found[0].upload]
    uploads = {name: _likeliest(found, median(sure) if sure else None) for name, found in readings.items()}
    # Canvas has one name for each id. Several mean that the number is a year, a sheet's or a course's.
    called = defaultdict(set)
    for upload in uploads.values():
        called[upload.student].add(upload.name)
    return {name: each for name, each in uploads.items() if len(called[each.student]) == 1 or each.student in known}


def attempt_number(uploads: Iterable[int]) -> int:
    """Return the number that stands for one student's files in a download, or 0 if they are not Canvas's.

    Canvas downloads one attempt of each student's, so the numbers within it give only the order of attaching.
    """
    return max(uploads, default=0)


def upload_key(number: int) -> str:
    """Return the key under which the term stores a Canvas upload. It has no student's id, since an anonymous one
    changes.
    """
    return f"upload {number}"


def name_before_repeat(name: str) -> str:
    """Return mytools.py for mytools-1.py, which is what Canvas calls a file that is uploaded a second time."""
    return re.sub(r"-\d+(?=\.\w+$)", "", name)


def is_sortable_name(written: str, name: str) -> bool:
    """Return True if the name on a file is this person's as Canvas writes it: whole, with the family name first.

    Any other form may be the name of a group that they started.
    """
    parts = name.split()
    if "," in name or len(parts) == 1:
        return unaccented(written) == unaccented(name)
    return any(unaccented(written) == unaccented("".join(parts[at:] + parts[:at])) for at in range(1, len(parts)))


def _readings(name: str, known: Collection[str]) -> list[Owner]:
    """Return each way to read a name as Canvas's. Those with a `known` id outrank the rest."""
    found: list[Owner] = []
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
            found.append(
                Owner(lms, ids["student"], (file,), who, upload=int(ids["upload"] or 0), late=bool(ids["late"]))
            )
            if ids["late"] or lms == ANONYMOUS:
                return found[-1:]
    return [each for each in found if each.student in known] or found


def _likeliest(found: list[Owner], usual: float | None) -> Owner:
    """Choose among the owners that one Canvas file name could mean: the one whose upload number is like the others'.

    `usual` is the logarithm of those. If that does not settle it, the owner that is returned has a `doubt`.
    """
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
    """Yield the import file's lines. Canvas finds a student by its own ID, else by the login.

    An empty cell would erase a grade, so none is empty.
    """
    is_same_title = grades.title.rpartition(" (")[0] in ("", grades.name)
    yield ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", grades.name if is_same_title else grades.title]
    yield ["    Points Possible", "", "", "", "", grades.most]
    for entry in grades.entries:
        own_id, login = (entry.id, "") if entry.is_own_id else ("", entry.id)
        yield [entry.name or entry.id, own_id, "", login, "", entry.total]


def _feedback_file(path: Sequence[str], sender: str) -> FeedbackFile | None:
    """Return the file for "Re-upload Submissions" (`infer_comment_context_from_filename` in the assignment's model).

    Canvas takes the first two numbers in a name for a user and one of their uploads, and ignores the file unless both
    fit. It shows the file under that upload's name, so the page is packed as a file of the same kind.
    """
    readings = (each for part in path for each in _readings(part, [sender]) if each.student == sender and each.upload)
    owner = next(readings, None)
    kind = owner.inner[0].rpartition(".")[2].lower() if owner else ""
    if not owner or kind not in PACKERS:
        return None
    return FeedbackFile(f"feedback_{sender}_{owner.upload}_page.{kind}", sender, PACKERS[kind])


def _in_a_zip(page: bytes) -> bytes:
    """Return a zip that holds the page."""
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        member = zipfile.ZipInfo("feedback.html")
        member.external_attr = 0o100644 << 16
        archive.writestr(member, page, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def _in_a_notebook(page: bytes) -> bytes:
    """Return a notebook whose one output is the page's body. Its styles would change all of Jupyter."""
    body = page.decode().partition("<body>")[2].rpartition("</body>")[0]
    cell = new_code_cell("# Feedback", id="feedback", outputs=[new_output("display_data", {"text/html": body})])
    return json.dumps(new_notebook(cells=[cell])).encode()


PACKERS = {"zip": _in_a_zip, "ipynb": _in_a_notebook}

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
    feedback_file=_feedback_file,
    is_default=True,
    grades_whole_groups=True,
)
