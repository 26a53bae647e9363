"""A marker who fills in the sheets of `wavegrade sheets`."""

import csv
import itertools

from python_calamine import CalamineWorkbook

from wavegrade.cli import main

_folders = itertools.count()


def hand_out(teacher, *markers, options=(), status=0):
    """Return each marker's lines, as tables by column."""
    out = teacher.root / f"sheets-{next(_folders)}"
    ended = main(["sheets", str(teacher.out), "--markers", *markers, "--out", str(out), *options])
    assert status in (ended, None)
    sheets = {}
    for path in out.glob("*"):
        header, *rows = CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()
        sheets[path.stem] = [dict(zip(header, row, strict=True)) for row in rows]
    return sheets


def hand_back(teacher, *sheets, status=0, encoding="utf-8", **dialect):
    paths = [teacher.root / f"returned-{number}.csv" for number in range(len(sheets))]
    for path, lines in zip(paths, sheets, strict=True):
        with path.open("w", newline="", encoding=encoding) as file:
            csv.writer(file, **dialect).writerows([lines[0], *(line.values() for line in lines)])
    assert main(["read-sheets", str(teacher.out), *map(str, paths)]) == status


def filled(lines, mark, comment=""):
    return [line | {"Mark": mark, "Comment": comment} for line in lines]
