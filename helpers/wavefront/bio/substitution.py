"""The substitution matrices that come with the course (see data/README.md)."""

import functools
import gzip
import json
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from wavefront.errors import InputError


def substitution_matrix(name: str) -> NDArray[np.int32]:
    """Return the named matrix of scores, with rows and columns in the order of `residues.LETTERS`."""
    if not isinstance(name, str) or name.upper() not in _matrices():
        raise InputError(f"No substitution matrix is called {name!r}. The names are {', '.join(_matrices())}.")
    return np.array(_matrices()[name.upper()], dtype=np.int32)


@functools.cache
def _matrices() -> dict[str, list[list[int]]]:
    """Read every bundled matrix, by name."""
    # Not Biopython's copies: the GPU check runs on machines that have no Biopython.
    return json.loads(gzip.decompress((files("wavefront.bio") / "data" / "matrices.json.gz").read_bytes()))
