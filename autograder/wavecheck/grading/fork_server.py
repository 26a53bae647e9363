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
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from wavecheck.grading import jobs

if TYPE_CHECKING:
    from wavecheck.grading.shell import GradingShell

PR_SET_DUMPABLE, PR_SET_CHILD_SUBREAPER = 4, 36


def serve_one(port: int) -> None:
    """Run one notebook in this process, after connecting to the grader's `port`.

    This is for Windows, which has no fork.
    """
    job = json.loads(sys.stdin.read())
    shell = _start_shell()
    jobs.preload(job["preload"])
    with socket.create_connection(("127.0.0.1", port)) as channel:
        channel.sendall(f"{job['token']} {os.getpid()}\n".encode())
        shell.serve(channel)


def serve_many() -> None:
    """Fork a child to run each notebook that the grader sends. Stop if one leaves anything behind."""
    control = socket.socket(fileno=int(sys.argv[1]))
    scratch = Path.cwd()
    # A first process that has no handler for a signal cannot be sent it from inside its own namespace.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Student code may not open this process's memory, and a process that it starts and abandons becomes our child.
    _prctl(PR_SET_DUMPABLE, 0)
    _prctl(PR_SET_CHILD_SUBREAPER, 1)
    shell = _start_shell()
    preloaded: set[bytes] = set()
    control.sendall(b"ready\n")
    while True:
        message, descriptors, _, _ = socket.recv_fds(control, 1 << 16, 1)
        if not descriptors:
            return
        control.sendall(b"received\n")
        if message not in preloaded:
            preloaded.add(message)
            jobs.preload(json.loads(message))
            gc.freeze()
            _kill_descendants()
        if not _empty_folder(scratch):
            return
        before = _inherited_state()
        _run_in_child(shell, descriptors[0], control)
        if _inherited_state() != before or not _empty_folder(scratch):
            return
        control.sendall(b"ready\n")


def _start_shell() -> "GradingShell":
    """Import and start the IPython shell that runs a notebook's cells."""
    # The grader imports this module only to start it, and should not wait for IPython.
    from wavecheck.grading.shell import GradingShell

    return GradingShell.start()


def _run_in_child(shell: "GradingShell", channel: int, control: socket.socket) -> None:
    """Fork a child that serves one notebook on the socket `channel`. Return once it and its processes are dead."""
    alive, held = os.pipe()
    if (child := os.fork()) == 0:
        try:
            control.close()
            os.setpgid(0, 0)
            _prctl(PR_SET_DUMPABLE, 1)
            shell.serve(socket.socket(fileno=channel))
        except Exception:
            traceback.print_exc(file=sys.__stderr__)
        finally:
            os._exit(0)
    os.close(channel)
    os.close(held)
    # The control socket turns readable here only if the grader has died.
    select.select([control.fileno(), alive], [], [])
    os.close(alive)
    with contextlib.suppress(OSError):
        os.killpg(child, signal.SIGKILL)
    os.waitpid(child, 0)
    _kill_descendants()


def _kill_descendants() -> None:
    """Kill every process that descends from this one, and wait for each."""
    while strays := psutil.Process().children(recursive=True):
        for stray in strays:
            with contextlib.suppress(psutil.Error):
                stray.kill()
        os.wait()


def _inherited_state() -> list[object]:
    """Return what a notebook could change for the next: our limits and priority, and the sandbox's other processes."""
    import resource

    limits = [resource.getrlimit(getattr(resource, name)) for name in dir(resource) if name.startswith("RLIMIT_")]
    state: list[object] = [limits, os.getpriority(os.PRIO_PROCESS, 0), Path.cwd().stat().st_mode]
    if os.getpid() == 1:
        state.append([name for name in os.listdir("/proc") if name.isdigit()])
        state.append([path.read_text() for path in sorted(Path("/proc/sysvipc").glob("*"))])
    return state


def _empty_folder(scratch: Path) -> bool:
    """Delete everything in the folder. Return False if that fails."""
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
    """Set an option of this process on Linux. Do nothing elsewhere."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


if __name__ == "__main__":
    if sys.argv[1] == "--one":
        serve_one(int(sys.argv[2]))
    else:
        serve_many()
