"""What a score depends on beside the notebook and the lesson. When that changes, notebooks are run again."""

import functools
import hashlib
from collections.abc import Iterable
from pathlib import Path

from wavecheck.grading.containment.folders import package_folders
from wavegrade.errors import Refusal

ONLY_SHOWN = (
    "wavefront/views/",
    "wavefront/figures/",
    "wavefront/notebooks/",
    "wavecheck/student/commands/",
    "wavecheck/student/labextension/",
)
"""The folders that no score depends on."""


@functools.cache
def grader_version() -> str:
    """Return a string that changes whenever the checks, the simulator or the compiler do."""
    return digest_of(package_folders()) + compiler_version()


def digest_of(packages: Iterable[Path], leave_out: Iterable[str] = ONLY_SHOWN) -> str:
    """Return a hash of the packages' files, apart from the folders in `leave_out`, and of the code that scores."""
    digest = hashlib.sha256(Path(__file__).with_name("notebook.py").read_bytes())
    for package in packages:
        for path in sorted(package.rglob("*")):
            name = path.relative_to(package.parent).as_posix()
            if path.is_file() and not name.startswith(tuple(leave_out)) and "__pycache__" not in name:
                digest.update(path.read_bytes())
    return digest.hexdigest()


@functools.cache
def compiler_version() -> str:
    """Return the version of the simulator's compiler. Raise Refusal if there is none."""
    import rawsim

    try:
        return rawsim.compiler_version()
    except rawsim.KernelError as error:
        raise Refusal(f"No kernel can be compiled here, so nothing was graded. {error}") from error
