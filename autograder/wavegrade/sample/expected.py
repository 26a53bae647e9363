"""Compare the grades of a sample class with those that it was built to get."""

import csv
from pathlib import Path


def differences(expected: Path, grades: Path) -> list[str]:
    """Return a line for each notebook that did not get the score or the note that it was built to get."""
    built, given = (
        {(row["student"], row["notebook"]): row for row in csv.DictReader(path.read_text("utf-8").splitlines())}
        for path in (expected, grades)
    )
    lines = [f"{' '.join(key)} is in only one of the two tables" for key in sorted(built.keys() ^ given.keys())]
    for key in sorted(built.keys() & given.keys()):
        want = built[key]
        got = given[key]
        if want["score"] != got["score"] or want["note"] not in got["note"] or (got["note"] and not want["note"]):
            story = f"{' '.join(key)}, with {want['accident'] or 'no accident'}"
            lines.append(f"{story}, should get {want['score']} and got {got['score']} ({got['note']})")
    return lines
