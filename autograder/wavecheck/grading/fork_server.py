"""The process inside the sandbox: import the course's libraries once, then fork a fresh IPython for each notebook.

The parent never sees a student's code, only the socket that it hands to the child. It exits, which ends the sandbox,
as soon as a notebook leaves anything behind that the next one could meet.
"""

import contextlib
import ctypes
import gc
import json
import os
import select
import shutil
import signal
import socket
import sys
import traceback
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

import psutil

from wavecheck.grading.limits import JUDGED_ELSEWHERE
from wavecheck.grading.shell import GradingShell

PR_SET_DUMPABLE, PR_SET_CHILD_SUBREAPER = 4, 36
WARM_UP = 'extern "C" __global__ void warm_up(int* out) { out[0] = 1; }'


def serve_one(port: int) -> None:
    """Where there is no fork, as on Windows, each notebook gets a Python of its own, which calls the grader back."""
    job = json.loads(sys.stdin.read())
    shell = GradingShell.start()
    _preload(job["imports"])
    with socket.create_connection(("127.0.0.1", port)) as channel:
        channel.sendall(f"{job['token']} {os.getpid()}\n".encode())
        shell.serve(channel)


def serve_many() -> None:
    control = socket.socket(fileno=int(sys.argv[1]))
    scratch = Path.cwd()
    # A first process that has no handler for a signal cannot be sent it from inside its own namespace.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Student code may not open this process's memory, and a process that it starts and abandons becomes our child.
    _prctl(PR_SET_DUMPABLE, 0)
    _prctl(PR_SET_CHILD_SUBREAPER, 1)
    shell = GradingShell.start()
    imported: set[str] = set()
    control.sendall(b"ready\n")
    while True:
        message, descriptors, _, _ = socket.recv_fds(control, 1 << 16, 1)
        if not descriptors:
            return
        control.sendall(b"received\n")
        if fresh := [statement for statement in json.loads(message) if statement not in imported]:
            imported.update(fresh)
            _preload(fresh)
            _kill_descendants()
        if not _empty_folder(scratch):
            return
        before = _inherited_state()
        alive, held = os.pipe()
        if (child := os.fork()) == 0:
            try:
                control.close()
                os.setpgid(0, 0)
                _prctl(PR_SET_DUMPABLE, 1)
                shell.serve(socket.socket(fileno=descriptors[0]))
            except Exception:
                traceback.print_exc(file=sys.__stderr__)
            finally:
                os._exit(0)
        os.close(descriptors[0])
        os.close(held)
        # The control socket turns readable here only if the grader has died.
        select.select([control.fileno(), alive], [], [])
        os.close(alive)
        with contextlib.suppress(OSError):
            os.killpg(child, signal.SIGKILL)
        os.waitpid(child, 0)
        _kill_descendants()
        if _inherited_state() != before or not _empty_folder(scratch):
            return
        control.sendall(b"ready\n")


def _kill_descendants() -> None:
    """Kill every process that descends from this one, and wait for each."""
    while strays := psutil.Process().children(recursive=True):
        for stray in strays:
            with contextlib.suppress(psutil.Error):
                stray.kill()
        os.wait()


def _preload(statements: list[str]) -> None:
    """Whatever fails here fails again in the notebook's own cell, where it is reported."""
    for statement in statements:
        with contextlib.suppress(Exception):
            exec(statement, {})
    if "wavecheck.engine" in sys.modules and "cupy" not in sys.modules:
        with contextlib.suppress(Exception):
            # A student with a GPU may import CuPy by name.
            sys.modules["cupy"] = rawsim = import_module("rawsim")
            sys.modules.update({"cupyx": rawsim.cupyx, "cupyx.profiler": rawsim.cupyx.profiler})
            if JUDGED_ELSEWHERE not in os.environ:
                for package in ("wavecheck.engine", "wavecheck.answers"):
                    for module in walk_packages(import_module(package).__path__, f"{package}."):
                        import_module(module.name)
                import_module("wavecheck.hidden")
                # Another user may be unable to list their folder.
                sys.modules["wavecheck.answers"].names()
            rawsim.RawKernel(WARM_UP, "warm_up")((1,), (1,), (rawsim.zeros(1, dtype="int32"),))
    gc.freeze()


def _inherited_state() -> list[object]:
    """What a notebook could change for its successors: our limits and priority, and in a sandbox what else lives."""
    import resource

    limits = [resource.getrlimit(getattr(resource, name)) for name in dir(resource) if name.startswith("RLIMIT_")]
    state: list[object] = [limits, os.getpriority(os.PRIO_PROCESS, 0), Path.cwd().stat().st_mode]
    if os.getpid() == 1:
        state.append([name for name in os.listdir("/proc") if name.isdigit()])
        state.append([path.read_text() for path in sorted(Path("/proc/sysvipc").glob("*"))])
    return state


def _empty_folder(scratch: Path) -> bool:
    try:
        for path in scratch.iterdir():
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
    except (OSError, RecursionError):
        return False
    return True


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


if __name__ == "__main__":
    serve_one(int(sys.argv[2])) if sys.argv[1] == "--one" else serve_many()
