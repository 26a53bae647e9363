"""Choose the files beside a notebook that are handed in with it, and that it finds when it is graded.

A student hands in only what their code names. The grader takes all of that, and any other file that they chose to send.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath

from wavecheck.grading.cells import SavedCell
from wavecheck.grading.limits import MB
from wavecheck.grading.paths_in_code import named_files

MOST_FILES = 200
NEVER = re.compile(
    r"(^|/)(\.|__pycache__/)|\.(ipynb|checks|zip|tgz|partial|tar(\.\w+)?)$|^timestamp\.txt$|^nohup\.out$"
)
"""Hidden files, notebooks and their checks, and archives, which the grader opens as it would a hand-in."""


@dataclass(frozen=True)
class ExtraFiles:
    """The files that go with a notebook, and those that were too big, by their paths from its folder."""

    files: dict[str, bytes]
    named: set[str]
    """Those of `files` that the code mentions."""
    too_big: list[str]


def choose(
    cells: Sequence[SavedCell], sizes: Mapping[str, int], read: Callable[[str], bytes], limit_mb: float
) -> ExtraFiles:
    """Choose every file in the notebook's folder, and in subfolders that its code mentions, up to the limit.

    Mentioned files come first, and then the small ones. Code can also make a name up, so the others are kept too.
    """
    waiting = sorted((name for name in sizes if not NEVER.search(name)), key=lambda name: (sizes[name], name))
    beside = ExtraFiles({}, set(), [])
    room = limit_mb * MB
    code = "\n".join(cell.source for cell in cells if cell.kind == "code")
    while batch := [name for name in waiting if _mentions(code, name)] or [name for name in waiting if "/" not in name]:
        for name in batch:
            waiting.remove(name)
            if sizes[name] > room or len(beside.files) >= MOST_FILES:
                beside.too_big.append(name)
                continue
            beside.files[name] = read(name)
            room = room - sizes[name]
            if _mentions(code, name):
                beside.named.add(name)
            if name.endswith(".py"):
                code += "\n" + beside.files[name].decode(errors="replace")
    return beside


def choose_named(
    cells: Sequence[SavedCell], sizes: Mapping[str, int], read: Callable[[str], bytes], limit_mb: float
) -> ExtraFiles:
    """Choose files as `choose` does, but only those that the code names."""
    sources = [cell.source for cell in cells if cell.kind == "code"]
    allowed = [name for name in sizes if not NEVER.search(name)]
    named = named_files(sources, allowed, lambda name: read(name) if sizes[name] <= limit_mb * MB else b"")
    return choose(cells, {name: sizes[name] for name in named}, read, limit_mb)


def in_folder(cells: Sequence[SavedCell], folder: Path, limit_mb: float, only_named: bool = False) -> ExtraFiles:
    """Choose a notebook's extra files from a folder on the disk."""
    scripts = (path.read_text(errors="replace") for path in folder.glob("*.py") if _is_small_file(path, limit_mb))
    code = "\n".join([*(cell.source for cell in cells if cell.kind == "code"), *scripts])
    sizes = {path.relative_to(folder).as_posix(): path.stat().st_size for path in _candidate_files(folder, code)}
    chooser = choose_named if only_named else choose
    return chooser(cells, sizes, lambda name: (folder / name).read_bytes(), limit_mb)


def _is_small_file(path: Path, limit_mb: float) -> bool:
    """Return True for a regular file, and not a link, of at most `limit_mb` megabytes."""
    return path.is_file() and not path.is_symlink() and path.stat().st_size <= limit_mb * MB


def _candidate_files(folder: Path, code: str) -> Iterator[Path]:
    """Yield the folder's files, and those of the subfolders that `code` mentions.

    Another may be a whole cloud drive. Links are left out, since one could lead anywhere.
    """
    for path in sorted(folder.iterdir()):
        if not path.is_symlink():
            below = islice(path.rglob("*"), 10 * MOST_FILES) if _mentions(code, f"{path.name}/") else ()
            yield from (each for each in (path, *below) if each.is_file() and not each.is_symlink())


def _mentions(code: str, name: str) -> bool:
    """Return True if `code` mentions a file: `import mytools` does mytools.py, and `open("data/a.fa")` all of data/."""
    top = PurePosixPath(name).parts[0]
    module = re.escape(top.removesuffix(".py"))
    as_path = rf"""(?<![\w.-]){re.escape(top)}(?![\w.-])""" if "/" not in name else rf"""["' /]{module}["'/\\]"""
    imported = rf"\b(import|from)\s[\w\s,]*?\b{module}\b" if "/" in name or name.endswith(".py") else "(?!)"
    return top.removesuffix(".py") in code and re.search(f"{as_path}|{imported}", code) is not None
