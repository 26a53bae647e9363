"""What contained code may read: the system's programs, Python, its libraries and our packages."""

import os
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

PACKAGES = ("rawsim", "wavefront", "wavecheck")
SYSTEM = (
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib64",
    "/nix/store",
    "/etc/ld.so.cache",
    "/etc/alternatives",
    "/etc/fonts",
)


def package_folders() -> list[Path]:
    """Return the folders of our packages that a notebook imports."""
    specs = (find_spec(name) for name in PACKAGES)
    return [Path(spec.origin).parent for spec in specs if spec and spec.origin]


def model_folders() -> list[Path]:
    """Return the folder wavecheck/answers, whose reference models a student's code must not read."""
    return [folder / "answers" for folder in package_folders() if folder.name == "wavecheck"]


def library_folders() -> list[Path]:
    """Return the site-packages folders of this Python."""
    return [Path(entry) for entry in sys.path if Path(entry).name in ("site-packages", "dist-packages")]


def python_folders() -> list[Path]:
    """Return the folders of the interpreter, its libraries and our packages."""
    return [path for path in (*_interpreter(), *library_folders(), *package_folders()) if path.exists()]


def readable_folders() -> list[Path]:
    """Return all that sandboxed code may read: the system's folders and Python's."""
    return [*filter(Path.exists, map(Path, SYSTEM)), *python_folders()]


def _interpreter() -> Iterator[Path]:
    """Yield Python's own folders, by every name that the links from a virtual environment give them."""
    yield from (Path(sys.prefix), Path(sys.base_prefix))
    link = Path(sys.executable)
    while link.is_symlink():
        link = Path(os.path.normpath(link.parent / link.readlink()))
        yield link.parents[1] if link.parents[1].resolve() == Path(sys.base_prefix).resolve() else link
