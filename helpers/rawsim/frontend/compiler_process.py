"""Run a job of worker.py in another process, so that a compiler's crash cannot end Python.

One process serves every compilation, since starting one takes longer than compiling a small kernel.
"""

import atexit
import marshal
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from rawsim.frontend.compiled import Crashed

_SCRIPT = str(Path(__file__).with_name("worker.py"))


class _Worker:
    """The compilers' process, started when it is first needed."""

    def __init__(self) -> None:
        """Start with no compiler process. The first job starts one."""
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._folder: Path | None = None

    def run(self, job: str, *arguments: Any) -> Any:
        """Return what the function `job` of worker.py returns. Raises Crashed if its process ends first."""
        with self._lock:
            process = self._running()
            assert process.stdin and process.stdout
            try:
                process.stdin.write(marshal.dumps((job, arguments)))
                process.stdin.flush()
                return marshal.load(process.stdout)
            except (EOFError, BrokenPipeError):
                self.stop()
                raise Crashed(process.returncode) from None
            except BaseException:  # such as Interrupt, which would leave the reply for the next request to read
                self.stop()
                raise

    def _running(self) -> subprocess.Popen[bytes]:
        """Return the compiler's subprocess. Start a new one if it has ended, or if the working folder has changed."""
        folder = None
        with suppress(FileNotFoundError):
            folder = Path.cwd()
        if self._process is None or self._process.poll() is not None or folder != self._folder:
            self.stop()
            pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            flags = "-ISB" if sys.dont_write_bytecode else "-IS"
            self._process = subprocess.Popen([sys.executable, flags, _SCRIPT], **pipes)
            self._folder = folder
        return self._process

    def stop(self) -> None:
        """End the process, if there is one."""
        process, self._process = self._process, None
        if process:
            with suppress(BrokenPipeError), process:  # which closes the pipes, and waits
                process.kill()

    def disown(self) -> None:
        """Forget the process in the child of a fork, and leave it to the parent."""
        self._lock = threading.Lock()
        if self._process:
            self._process.poll()  # which finds that it is not ours to kill
            for pipe in filter(None, (self._process.stdin, self._process.stdout)):
                pipe.raw.close()  # type: ignore[attr-defined]  # another thread may have held the buffer's lock
            self._process = None


worker = _Worker()
atexit.register(worker.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=worker.disown)
