"""Find the files that a notebook's code names, so that a student hands in those and no others."""

import ast
import fnmatch
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from wavecheck.grading.syntax import LONGEST_CELL, UNPARSABLE, parse_python

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">\n]+)[">]', re.MULTILINE)
C_SUFFIXES = (".cu", ".cuh", ".c", ".h", ".cpp", ".hpp", ".inc", ".inl")
FORMAT_FIELD = re.compile(r"\{[^{}]*\}|%[\d.]*[sdi]")
NUMBER_OR_SLASH = re.compile(r"\d+|/")
GLOBS = ("glob", "iglob", "rglob")
LISTINGS = ("listdir", "scandir", "iterdir")


def named_files(sources: Iterable[str], names: Collection[str], read: Callable[[str], bytes]) -> set[str]:
    """Return those of `names` (paths with slashes) that these code cells name, or that a named module or header does.

    Code names a file if it imports or includes it, matches it with a glob pattern, or has strings that join up to
    its path: "data/a.fa", Path("data") / "a.fa" and f"gene{k}.fa" all count. A comment names nothing.
    """
    spelling = _PathPieces()
    found = set[str]()
    for source in sources:
        spelling.add_python(source)
    while new := [name for name in names if name not in found and spelling.spells(name)]:
        found.update(new)
        for name in new:
            if name.endswith(".py"):
                spelling.add_python(read(name).decode("utf-8-sig", errors="replace"))
            elif name.endswith(C_SUFFIXES):
                spelling.pieces.add(name.rpartition("/")[0])
                spelling.add_includes(read(name).decode("utf-8-sig", errors="replace"))
    return found


@dataclass
class _PathPieces:
    """The strings from which some code can build a path, and the glob patterns that can end one."""

    pieces: set[str] = field(default_factory=set)
    patterns: set[str] = field(default_factory=set)

    def add_python(self, source: str) -> None:
        """Collect the strings, imports and patterns of a cell or a module."""
        for node in ast.walk(_parse_cell(source)):
            match node:
                case ast.Constant(str(text)):
                    self._add_string(text)
                case ast.Import(aliases):
                    self._add_modules(alias.name for alias in aliases)
                case ast.ImportFrom(module, aliases):
                    self._add_modules(f"{module or ''}.{alias.name}" for alias in aliases)
                case ast.Call(ast.Name(function) | ast.Attribute(_, function)):
                    self._add_call(function, _strings_in(node.args))

    def add_includes(self, text: str) -> None:
        """Collect the headers that C code includes."""
        self.pieces.update(map(_with_slashes, INCLUDE.findall(text)))

    def _add_string(self, text: str) -> None:
        """Collect a string, and its parts between format fields."""
        self.add_includes(text)
        self.pieces.update(_with_slashes(piece) for piece in [text, *FORMAT_FIELD.split(text)])

    def _add_modules(self, modules: Iterable[str]) -> None:
        """Collect the files that importing these modules could read."""
        for module in modules:
            path = ""
            for part in module.strip(".").split("."):
                self.pieces |= {f"{path}{part}.py", f"{path}{part}/", f"{path}{part}/__init__.py"}
                path += f"{part}/"

    def _add_call(self, function: str, strings: list[str]) -> None:
        """Collect what a call names, if it lists files, imports a module, or is a magic or a shell command."""
        if function in GLOBS:
            self.patterns.update(map(_with_slashes, strings))
        elif function in LISTINGS:
            self.patterns.add("*")
        elif function in ("import_module", "__import__"):
            self._add_modules(strings)
        elif function in ("run_line_magic", "system", "getoutput"):
            # IPython turns `%run tools.py` and `!cat a.fa` into these calls.
            for words in re.findall(r""""([^"]+)"|'([^']+)'|(\S+)""", " ".join(strings)):
                self.pieces.add(_with_slashes("".join(words)))
            if strings[:1] in (["run"], ["load_ext"]):
                self._add_modules(" ".join(strings[1:]).split())
        elif function == "run_cell_magic" and strings:
            self.add_python(strings[-1])  # The body of a cell under %%time.

    def spells(self, name: str) -> bool:
        """Return True if the path `name` can be built from the collected strings and patterns, digits and slashes."""
        if name.replace("/", "").isdecimal():
            return name in self.pieces
        reached = {0}
        for start in range(len(name)):
            if start not in reached:
                continue
            if any(_matches(name, start, pattern) for pattern in self.patterns):
                return True
            reached.update(end for end in range(start + 1, len(name) + 1) if name[start:end] in self.pieces)
            if free := NUMBER_OR_SLASH.match(name, start):
                reached.add(free.end())
        return len(name) in reached


def _matches(name: str, start: int, pattern: str) -> bool:
    """Return True if `pattern` matches `name` from `start` on. Listing the notebook's whole folder names nothing."""
    if "*" not in pattern and "?" not in pattern and "[" not in pattern:
        return False
    if not pattern.strip("*?./") and not name[:start].endswith("/"):
        return False
    if "/" in name[start:] and "/" not in pattern and start == 0:
        return False
    return fnmatch.fnmatchcase(name[start:], pattern.replace("**/", "*"))


def _with_slashes(path: str) -> str:
    """Return a path with forward slashes, and no leading "./"."""
    return path.replace("\\", "/").removeprefix("./")


def _strings_in(nodes: Iterable[ast.AST]) -> list[str]:
    """Return the string literals in these syntax trees."""
    constants = (each.value for node in nodes for each in ast.walk(node) if isinstance(each, ast.Constant))
    return [value for value in constants if isinstance(value, str)]


def _parse_cell(source: str) -> ast.Module:
    """Parse a cell as IPython does. One that cannot be parsed never runs, so it gives an empty tree."""
    from IPython.core.inputtransformer2 import TransformerManager

    try:
        return parse_python(TransformerManager().transform_cell(source[:LONGEST_CELL]))
    except UNPARSABLE:
        return parse_python("")
