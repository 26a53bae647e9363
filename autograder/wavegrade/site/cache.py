"""Keep the slow steps' results between builds, so that a build redoes only what changed.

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

CACHE_FOLDER = Path(".wavegrade-cache", "site")


@dataclass(frozen=True)
class Cache:
    """A folder with the last result of each step."""

    folder: Path

    def get(self, step: str, inputs: object, make: Callable[[], bytes]) -> bytes:
        """Return the step's last result if its `inputs` and all installed code are the same, and otherwise `make()`."""
        path = self.folder / step
        digest = hashlib.sha256(repr([inputs, _installed_code()]).encode()).hexdigest().encode()
        with contextlib.suppress(OSError):
            made_from, _, result = path.read_bytes().partition(b"\n")
            if made_from == digest:
                return result
        result = make()
        with contextlib.suppress(OSError):  # A course that cannot be written to is only slower to build.
            write_whole(self.folder / ".gitignore", b"*\n", durable=False)
            write_whole(path, digest + b"\n" + result)
        return result


@functools.cache
def _installed_code() -> list[object]:
    """Return what tells one installation from another: our code, the libraries, the compiler and its settings."""
    ours = digest_of([*package_folders(), Path(__file__).parents[1]], leave_out=["wavefront/notebooks/"])
    libraries = sorted(f"{each.name} {each.version}" for each in importlib.metadata.distributions())
    variables = sorted(item for item in os.environ.items() if item[0].startswith(("WAVEFRONT_", "RAWSIM_", "CUDA_")))
    return [ours, libraries, compiler_version(), variables]
