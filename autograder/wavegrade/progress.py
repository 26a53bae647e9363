"""A progress bar for each stage of a run."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def progress(items: Iterable[Item], stage: str, unit: str, total: int | None = None) -> Iterable[Item]:
    """Yield the items under a progress bar. A short stage shows none, and a log file gets two updates a minute."""
    seconds = 0.5 if sys.stderr.isatty() else 30
    return tqdm(items, stage, total, unit=f" {unit}", mininterval=seconds, delay=seconds)
