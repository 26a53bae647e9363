"""Keep the slow steps' results between runs, so that `site` and `check` redo only what changed.

The cache holds outputs that quote solutions. It lies in the course, where git ignores it, and never in the site.
"""

import contextlib
import functools
import hashlib
import importlib.metadata
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from wavecheck.grading.containment.folders import package_folders
from wavecheck.grading.disk import write_whole
from wavegrade.running.version import compiler_version, digest_of

CACHE_FOLDER = Path(".wavegrade-cache")


@dataclass(frozen=True)
class Cache:
    """A folder with the last result of each step."""

    folder: Path

    def get(self, step: str, inputs: object, make: Callable[[], bytes]) -> bytes:
        """Return the step's last result if its `inputs` and all installed code are the same, and otherwise `make()`."""
        result = self.load(step, inputs)
        if result is None:
            result = make()
            self.save(step, inputs, result)
        return result

    def load(self, step: str, inputs: object) -> bytes | None:
        """Return the step's last result, or None unless its `inputs` and all installed code are the same."""
        with contextlib.suppress(OSError):
            made_from, _, result = (self.folder / step).read_bytes().partition(b"\n")
            if made_from == _digest(inputs):
                return result
        return None

    def save(self, step: str, inputs: object, result: bytes) -> None:
        """Keep the step's result. A course that cannot be written to is only slower."""
        with contextlib.suppress(OSError):
            write_whole(self.folder / ".gitignore", b"*\n", durable=False)
            write_whole(self.folder / step, _digest(inputs) + b"\n" + result)


def _digest(inputs: object) -> bytes:
    """Return a hash of `inputs` and of all the installed code."""
    return hashlib.sha256(repr([inputs, _installed_code()]).encode()).hexdigest().encode()


@functools.cache
def _installed_code() -> list[object]:
    """Return what tells one installation from another: our code, the libraries, the compiler and its settings."""
    ours = digest_of([*package_folders(), Path(__file__).parent], leave_out=["wavefront/notebooks/"])
    libraries = sorted(f"{each.name} {each.version}" for each in importlib.metadata.distributions())
    variables = sorted(item for item in os.environ.items() if item[0].startswith(("WAVEFRONT_", "RAWSIM_", "CUDA_")))
    return [ours, libraries, compiler_version(), variables]
