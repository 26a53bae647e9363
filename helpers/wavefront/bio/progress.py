"""A one-line progress bar for a terminal or a notebook."""

import sys
from collections.abc import Iterable


def range_with_bar(count: int, label: str) -> Iterable[int]:
    """Return `range(count)`, with a progress bar in a terminal or a notebook.

    The bar is text on stdout: a widget would leave state in the saved notebook, and stderr costs a graded cell its
    points.
    """
    if not (sys.stdout.isatty() or "ipykernel" in sys.modules):
        return range(count)
    from tqdm import tqdm  # The GPU check runs where it may be missing.

    return tqdm(range(count), label, file=sys.stdout, bar_format="{l_bar}{bar:25}| {remaining}")
