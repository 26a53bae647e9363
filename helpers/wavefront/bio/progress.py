"""A one-line progress bar for a terminal or a notebook."""

import sys
from collections.abc import Iterable


def steps(count: int, label: str) -> Iterable[int]:
    """`range(count)`, with a bar if someone is there to watch it.

    It is text on stdout: a widget would leave state in the saved notebook, and stderr costs a graded cell its points.
    """
    if not (sys.stdout.isatty() or "ipykernel" in sys.modules):
        return range(count)
    from tqdm import tqdm  # The GPU check runs where it may be missing.

    return tqdm(range(count), label, file=sys.stdout, bar_format="{l_bar}{bar:25}| {remaining}")
