"""Join a program's own files into one text, since the simulator knows a kernel's lines by one number each."""

import os
import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

from rawsim import cells
from rawsim.frontend.compiled import SOURCE_NAME
from rawsim.frontend.source_markers import Markers, find_markers
from rawsim.frontend.tokens import Tokens

# Some editors put spaces into <<< and >>>. nvcc accepts that, and clang does not.
_SPACED_LAUNCH = re.compile(r"<<[ \t]+<([^;]*?)>>[ \t]*>")
LOG_PLACE = re.compile(r"^(?P<path>(?!In file included)[^\n]+?):(?P<line>\d+)(?=:\d+: )", re.M)


@dataclass(frozen=True)
class SourceFile:
    """One of a program's own files. `name` is what messages call it, which is "" for a notebook's cell."""

    path: str
    name: str
    text: str
    digest: str

    @classmethod
    def read(cls, path: str | Path, name: str | None = None) -> "SourceFile":
        """Read a file. By default its name is its path from the working folder, if it lies inside that."""
        path = Path(path).resolve()
        if name is None:
            name = str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else path.name
        text = _SPACED_LAUNCH.sub(r"<<<\1>>>", path.read_text("utf-8-sig", "replace"))
        return cls(str(path), name, text.removesuffix("\n") + "\n", sha256(path.read_bytes()).hexdigest())


class JoinedSource:
    """The files of a program, one after another. From now on, messages name its lines by file."""

    def __init__(self, files: Iterable[SourceFile]) -> None:
        """Join a program's files into one text, and register their lines so that messages can name each file."""
        self.files = list({file.path: file for file in files}.values())
        self.text = "".join(file.text for file in self.files)
        self._lines: dict[str, range] = {}
        first = 1
        for file in self.files:
            self._lines[file.path] = range(first, first + file.text.count("\n"))
            first = self._lines[file.path].stop
        spans = zip(self.files, self._lines.values(), strict=True)
        cells.add_program(self.text, [cells.TypedString(lines, 1 - lines.start, file.name) for file, lines in spans])

    def lines_of(self, path: str) -> range:
        """Return the lines that a file has in the joined text. A system header has none."""
        return self._lines.get(os.path.realpath(path), range(0))

    def split(self, text: str) -> Iterator[tuple[str, str]]:
        """Yield each file's path, with its part of a text that has the same lines as the joined one."""
        lines = text.split("\n")
        for path, own in self._lines.items():
            yield path, "\n".join(lines[own.start - 1 : own.stop - 1]) + "\n"

    def renumber_log(self, log: str) -> str:
        """Return a compiler's log as if the joined text had been compiled."""

        def renumber(found: re.Match[str]) -> str:
            """Replace one `file:line` of the log with its line in the joined text, if it has one."""
            line = line_in(self.lines_of(found["path"]), int(found["line"]))
            return f"{SOURCE_NAME}:{line}" if line else found[0]

        return LOG_PLACE.sub(renumber, log)

    def renumber_ptx(self, ptx: str) -> str:
        """Return PTX whose lines are those of the joined text, which becomes file 0."""
        named = re.findall(r'\.file\s+(\d+)\s+"([^"]*)"(?:\s+"([^"]*)")?', ptx)
        files = {number: self.lines_of(os.path.join(*map(unescape, parts))) for number, *parts in named}

        def renumber(found: re.Match[str]) -> str:
            """Replace the file and line of one `.loc` with file 0 and its line in the joined text, if it has one."""
            line = line_in(files.get(found[2], range(0)), int(found[3]))
            return f"{found[1]} 0 {line}" if line else found[0]

        ptx = re.sub(r"(\.loc|inlined_at)\s+(\d+)\s+(\d+)", renumber, re.sub(r"\.file\s.*", "", ptx))
        return f'.file 0 "{SOURCE_NAME}"\n{ptx}'


def device_markers(text: str) -> Markers:
    """Return the marker macros to insert in a program's device functions and macros.

    Host code needs none, and may refuse them.
    """
    tokens = Tokens(text)
    qualifiers = {"__global__", "__device__"}
    for name, body in tokens.macros:
        if qualifiers.intersection(body.texts):
            qualifiers.add(name)
    spans = [(body.spans[0][0], body.spans[-1][1]) for _, body in tokens.macros if body.spans]
    for at in (at for at, word in enumerate(tokens.texts) if word in qualifiers):
        while tokens[at] not in ("{", ";", "=", ""):
            at = tokens.after(at)
        if tokens[at] == "{" and at in tokens.partner:
            spans.append((tokens.spans[at][0], tokens.spans[tokens.partner[at]][1]))
    starts, ends = (sorted(span[side] for span in spans) for side in (0, 1))
    markers = find_markers(text)
    inside = [marker for marker in markers.insertions if bisect(starts, marker[0][0]) > bisect(ends, marker[0][0] - 1)]
    return replace(markers, insertions=inside)


def line_in(lines: range, line: int) -> int:
    """Convert a file's line number to the joined source's, where the file takes up `lines`. Return 0 if outside."""
    return lines[line - 1] if 0 < line <= len(lines) else 0


def unescape(text: str) -> str:
    """Undo the backslash escapes of a path in PTX, or in zig's output. They stand for the bytes of UTF-8."""
    return text.encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")
