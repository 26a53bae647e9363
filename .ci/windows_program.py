"""`wavefront run` under Wine: python windows_program.py LINUX_ZIG ARGUMENTS...

`zig cc` locks its cache with a form of NtLockFile that Wine lacks. So those commands, which link the program, go to the
Linux build of zig, for the same Windows target. clang, Python and the program itself are all the Windows builds.
"""

import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rawsim.frontend.compiled import Refused
from rawsim.programs import toolchain
from wavecheck.student.commands import main

linux_zig, *arguments = sys.argv[1:]
run_on_windows = toolchain.run_tool


def on_linux(word):
    """Return a path as Linux knows it, and any other word as it is."""
    if str(word)[1:2] != ":":
        return str(word)
    path = str(word)[2:].replace("\\", "/")
    return path if str(word)[0] == "Z" else f"{Path(linux_zig).parents[2].as_posix()}/wine/drive_c{path}"


def run_tool(command, while_waiting=lambda: None):
    if command[1] not in ("cc", "c++"):
        return run_on_windows(command, while_waiting)
    with tempfile.TemporaryDirectory() as scratch:
        log, failed, done = (Path(scratch, name) for name in ("log", "failed", "done"))
        linux = shlex.join([linux_zig, *map(on_linux, command[1:])])
        script = f"{linux} >{on_linux(log)} 2>&1 || touch {on_linux(failed)}; touch {on_linux(done)}"
        subprocess.run(["cmd", "/c", "start", "/unix", "/bin/sh", "-c", script], check=True)
        while not done.exists():  # Wine cannot wait for a Linux process
            time.sleep(0.2)
        if failed.exists():
            raise Refused(log.read_text())
        return log.read_text()


toolchain.run_tool = run_tool
sys.exit(main(["run", *arguments]))
