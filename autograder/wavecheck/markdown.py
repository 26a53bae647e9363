"""Point the links of a Markdown text at their targets' new places."""

import json
import posixpath
import re
from collections.abc import Callable, Collection
from pathlib import Path
from urllib.parse import quote, unquote

FENCED = r"^[ \t]*(?P<fence>`{3,}|~{3,})[^\n`]*\n.*?^[ \t]*(?P=fence)[`~]*[ \t]*$"
_LINK = r"(?P<image>!?)\[(?P<words>(?:[^\[\]]|\[[^\[\]]*\])*)\]\((?P<target>[^()\s]+)(?P<title> \"[^\"\n]*\")?\)"
# Code comes first, so that `kernels[0](grid)` is passed over.
_CODE_OR_LINK = re.compile(rf"{FENCED}|(?P<ticks>`+)[^\n]+?(?P=ticks)|{_LINK}", re.M | re.S)
_NOT_A_FILE = re.compile(r"[a-zA-Z][\w+.-]*:|//|#")


def relink(text: str, origin: str, place_of: Callable[[str], str | None]) -> str:
    """`text` is from the file `origin`. `place_of` gets a target's path in the course, and gives its new address.

    A link whose target has no place keeps only its words.
    """

    def replace(match: re.Match[str]) -> str:
        if not match["target"]:
            return match[0]
        words, target = relink(match["words"], origin, place_of), match["target"]
        if not _NOT_A_FILE.match(target):
            path, mark, anchor = target.partition("#")
            if not (place := place_of(posixpath.normpath(posixpath.join(posixpath.dirname(origin), unquote(path))))):
                return words
            target = place + mark + anchor
        return f"{match['image']}[{words}]({target}{match['title'] or ''})"

    return _CODE_OR_LINK.sub(replace, text)


def linked_only_to(present: Collection[Path], name: Path, data: bytes) -> bytes:
    """Return the course's file `name` with each link to a notebook that is not `present` turned into plain words.

    A file that is no notebook, or has no such link, comes back as it is.
    """
    dead = set()

    def place_of(path: str) -> str | None:
        if path.endswith(".ipynb") and Path(path) not in present:
            dead.add(path)
            return None
        return quote(posixpath.relpath(path, name.parent.as_posix()))

    if name.suffix != ".ipynb":
        return data
    try:
        notebook = json.loads(data)
        for cell in notebook["cells"]:
            if cell["cell_type"] == "markdown" and "nbgrader" not in cell["metadata"]:
                cell["source"] = relink("".join(cell["source"]), name.as_posix(), place_of).splitlines(keepends=True)
    except (ValueError, TypeError, KeyError):
        return data
    return (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode(errors="replace") if dead else data
