"""Run the ziglang wheel's compiler and linker for this machine, with the C and C++ libraries that the wheel brings."""

import os
import platform
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path

import llvmlite

from rawsim.frontend import clang
from rawsim.frontend.compiled import Crashed, Refused
from rawsim.programs.process import kill
from rawsim.programs.source import unescape

_FORWARDER = Path(__file__).with_name("forward.c")
_SYSTEMS = {"linux": "linux-gnu", "darwin": "macos", "win32": "windows-gnu"}
_MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}


def is_installed() -> bool:
    """Return True if there is a zig, and an llvmlite that is new enough to read what its clang writes."""
    return bool(clang.zig_path()) and tuple(map(int, llvmlite.__version__.split(".")[:2])) >= (0, 50)


def zig() -> str:
    """Return the path of the zig program, which must be installed."""
    return str(clang.zig_path())


def target() -> str:
    """Return zig's name for this machine. To name it makes zig use its own headers, and none of the machine's."""
    machine = platform.machine().lower()
    return f"{_MACHINES.get(machine, machine)}-{_SYSTEMS.get(sys.platform, sys.platform)}"


def run_tool(command: Sequence[str | Path], while_waiting: Callable[[], None] = lambda: None) -> str:
    """Run a compiler, and return what it printed. Raise Refused or Crashed if it fails. Stop ends its children too."""
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True
    ) as process:
        try:
            while True:
                try:
                    log = process.communicate(timeout=2)[0].decode(errors="replace").replace("\r\n", "\n")
                    break
                except subprocess.TimeoutExpired:
                    while_waiting()
        except BaseException:
            kill(process, group=True)
            raise
    if process.returncode < 0:
        raise Crashed(process.returncode)
    if process.returncode:
        raise Refused(log)
    return log


def cache_folder() -> Path:
    """Return the folder of our builds. It lies in zig's own cache, so that the two are kept or deleted together."""
    if not (root := os.environ.get("ZIG_GLOBAL_CACHE_DIR")):
        found = re.search(r'global_cache_dir = "(.*)"', run_tool([zig(), "env"]))
        assert found
        root = unescape(found[1])
    return Path(root).absolute() / "rawsim"


@cache
def host_flags(language: str) -> tuple[str, ...]:
    """Return the target, headers and macros that `zig cc` or `zig c++` would give clang, which has none of its own."""
    # With -c in place of -E, zig for macOS would leave an empty forward.o in the working folder.
    log = run_tool([zig(), language, "-target", target(), "-###", "-E", _FORWARDER])
    words = shlex.split(next(line for line in log.split("\n") if '"-cc1"' in line))
    flags = ["-nostdinc"]
    for name, value in pairwise(words):
        if name == "-triple":
            flags.append(f"--target={value}")
        elif name == "-isystem":
            flags += name, os.path.abspath(value)  # zig gives it from the working folder, which may change
        elif name == "-D":
            flags += name, value
    return tuple(flags)


def link(objects: Sequence[Path], executable: Path, language: str) -> None:
    """Link with `zig cc` or `zig c++`. The first link of each builds its library, and shows the seconds going by."""
    command = [zig(), language, "-target", target(), "-O1", "-s", *map(str, [*objects, _FORWARDER])]
    built = {each: cache_folder() / f"{each}-{target()}-{Path(zig()).stat().st_size}" for each in (language, "cc")}
    if built[language].exists():
        run_tool([*command, "-o", executable])
        return
    name = "C++" if language == "c++" else "C"
    duration = "a few seconds" if name == "C" and sys.platform != "win32" else "a minute or two"
    start = time.monotonic()

    def show_progress(end: str = "") -> None:
        """Rewrite the line on standard error that shows how long the library has been building."""
        seconds = time.monotonic() - start
        message = f"Building the {name} library. This happens once, and takes {duration}: {seconds:.0f} s"
        print(f"\r{message}", end=end, file=sys.stderr, flush=True)

    show_progress()
    try:
        run_tool([*command, "-o", executable], show_progress)
    finally:
        show_progress("\n")
    for marker in built.values():
        marker.touch()
