"""Turn the solution regions of a code cell into the starter that students get."""

import re
import textwrap
from collections.abc import Sequence

MARKER = re.compile(r"(?P<indent>\s*)(?P<comment>//|#)[/#]*\s*(?P<edge>BEGIN|END) SOLUTION\s*")
STARTER_LINE = re.compile(r"(?P<indent>\s*)(?://|#)\| ?(?P<code>.*)")


def to_solution(source: str) -> str:
    """Return the cell as a student who solved it would leave it: no markers and no starter lines."""
    return "\n".join(
        line for line in source.split("\n") if not MARKER.fullmatch(line) and not STARTER_LINE.fullmatch(line)
    )


def to_starter(source: str) -> str:
    """Replace each region with a YOUR CODE HERE comment and the region's `//|` or `#|` lines, uncommented."""
    lines: list[str] = []
    begin: re.Match[str] | None = None
    starter: list[str] = []
    for number, line in enumerate(source.split("\n"), 1):
        marker = MARKER.fullmatch(line)
        if marker and marker["edge"] == "BEGIN":
            if begin:
                raise ValueError(f"line {number} begins a solution inside another. End the first with END SOLUTION")
            begin, starter = marker, []
        elif marker:
            if not begin:
                raise ValueError(f"line {number} ends a solution that never began. Add a BEGIN SOLUTION line")
            if not starter and begin["comment"] == "#":
                starter = [begin["indent"] + "raise NotImplementedError()"]
            lines += [f"{begin['indent']}{begin['comment']} YOUR CODE HERE", *starter]
            begin = None
        elif re.search("(BEGIN|END) SOLUTION", line):
            raise ValueError(f"line {number} mixes a solution marker with other text. Give it a comment line to itself")
        elif given := STARTER_LINE.fullmatch(line):
            if not begin:
                raise ValueError(f"line {number} is a starter line outside a solution. Move it below BEGIN SOLUTION")
            starter.append((given["indent"] + given["code"]).rstrip())
        elif not begin:
            lines.append(line)
    if begin:
        raise ValueError("a solution never ends. Add an END SOLUTION line")
    return "\n".join(lines)


def with_regions(cell: str, codes: Sequence[str]) -> str:
    """Return `cell` with each of its solution regions replaced by one of `codes`, at that region's indent."""
    markers = [MARKER.fullmatch(line) for line in cell.split("\n")]
    count = sum(marker["edge"] == "BEGIN" for marker in markers if marker)
    if count != len(codes):
        raise ValueError(f"give a list with one text for each BEGIN SOLUTION. The solution has {count}")
    lines = []
    waiting = list(codes)
    is_inside = False
    for line, marker in zip(cell.split("\n"), markers, strict=True):
        if marker:
            is_inside = marker["edge"] == "BEGIN"
            if is_inside:
                lines.append(textwrap.indent(textwrap.dedent(waiting.pop(0)).strip("\n"), marker["indent"]))
        elif not is_inside:
            lines.append(line)
    return "\n".join(lines)


def written_lines(cell: str) -> list[str]:
    """Return the lines between the solution markers, which are the ones that students write."""
    written, is_inside = [], False
    for line in cell.split("\n"):
        if marker := MARKER.fullmatch(line):
            is_inside = marker["edge"] == "BEGIN"
        elif is_inside and not STARTER_LINE.fullmatch(line):
            written.append(line)
    return written
