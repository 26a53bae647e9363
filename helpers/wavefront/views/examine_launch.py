"""One launch on the simulator: the output that a kernel got away with, then what was wrong with it."""

from __future__ import annotations

import html
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import rawsim
from wavefront.errors import InputError
from wavefront.figures.style import GREEN, RED
from wavefront.views.markup import MONOSPACE, callout, number
from wavefront.views.replay import Snapshot

_MOST_ROWS, _MOST_COLUMNS = 16, 24
_MOST_FINDINGS = 2
_CLEAN = "The simulator found no fault.\nIt cannot know which numbers you wanted, so check those yourself."


@dataclass(frozen=True, repr=False)
class Examination:
    """`arrays` has the arrays to show, as the launch left them, and `findings` its faults, likeliest cause first."""

    arrays: dict[str, NDArray[Any]]
    findings: list[rawsim.KernelError]

    def __repr__(self) -> str:
        """Return the arrays and then the findings, as plain text."""
        outputs = []
        for name, array in self.arrays.items():
            texts = _texts(array)
            width = max((len(text) for row in texts for text in row), default=0)
            rows = (" ".join(text.rjust(width) for text in row) for row in texts)
            outputs.append("\n".join([name + self._caption(array), *rows]))
        return "\n\n".join([*outputs, *(self._messages() or [_CLEAN])])

    def _repr_html_(self) -> str:
        """Return the arrays as HTML tables, and then the findings or a note that there are none."""
        verdict = "".join(map(callout, self._messages())) or callout(_CLEAN, GREEN)
        return "".join(self._table(name, array) for name, array in self.arrays.items()) + verdict

    def _messages(self) -> list[str]:
        """Return the first findings as text, with a count of the rest."""
        messages = [str(finding) for finding in self.findings[:_MOST_FINDINGS]]
        if unshown := len(self.findings) - len(messages):
            messages[-1] += f"\n\nThe simulator has {unshown} more to report, which may well go away with these."
        return messages

    def _caption(self, array: NDArray[Any]) -> str:
        """Return the words that follow an array's name."""
        stopped = any(finding.kind == "timeout" for finding in self.findings)
        caption = " when the launch was stopped" if stopped else " after the launch"
        texts = [text for row in _texts(array) for text in row]
        if len(texts) < array.size:
            caption += f" (the first {_part_shown(array)})"
        return caption + (", where ? was never written:" if "?" in texts else ":")

    def _table(self, name: str, array: NDArray[Any]) -> str:
        """Return one array as an HTML table under its name, with the elements at fault outlined."""
        faulty = {finding.element for finding in self.findings[:_MOST_FINDINGS] if finding.array == name}
        columns = _as_rows(array).shape[1]
        rows = [
            "".join(_cell(text, i * columns + j in faulty) for j, text in enumerate(row))
            for i, row in enumerate(_texts(array))
        ]
        body = "".join(f'<tr style="background:none">{row}</tr>' for row in rows)
        return (
            f'<p style="margin:4px 0"><code>{html.escape(name)}</code>{self._caption(array)}</p>'
            f'<table style="{MONOSPACE};border-collapse:collapse;margin:0 0 10px;color:inherit">{body}</table>'
        )


def examine(
    kernel: Any, grid: Any, block: Any, args: Any, show: str | None = None, *, shared_mem: int = 0
) -> Examination:
    """Run one launch on the simulator, and show the array that the kernel calls `show`, then any fault.

    `args` may hold NumPy or device arrays: the launch runs on copies. Without `show`, every array that the kernel
    wrote is shown. A fault, even one that stops the kernel from compiling, is shown and never raised.
    """
    replay = Snapshot(kernel, grid, block, args, shared_mem).replay()
    if replay.launch is None:
        return Examination({}, replay.findings)
    if show is None:
        accesses = replay.launch.accesses
        written = {replay.launch.arrays[k].name for k in np.unique(accesses["array"][accesses["write"]])}
        names = [name for name in replay.values if name in written or not replay.launch.complete]
    elif isinstance(show, str) and show in replay.values:
        names = [show]
    else:
        choices = ", ".join(f'"{name}"' for name in replay.values) or "it has none"
        raise InputError(f"show= takes the name that {kernel.name} gives one of its arrays, in quotes: {choices}.")
    return Examination({name: replay.values[name] for name in names}, replay.findings)


def _as_rows(array: NDArray[Any]) -> NDArray[Any]:
    """Reshape an array to two dimensions."""
    return array.reshape(len(array), math.prod(array.shape[1:])) if array.ndim > 1 else array.reshape(1, array.size)


def _texts(array: NDArray[Any]) -> list[list[str]]:
    """Format the elements that are shown, row by row."""
    return [[number(value) for value in row] for row in _as_rows(array)[:_MOST_ROWS, :_MOST_COLUMNS]]


def _part_shown(array: NDArray[Any]) -> str:
    """Say how much of an array is shown, as in "24 of its 32 elements"."""
    rows, columns = _as_rows(array).shape
    across = "elements" if array.ndim == 1 else "columns" if array.ndim == 2 else "elements in each row"
    sizes = (_MOST_ROWS, rows, "rows"), (_MOST_COLUMNS, columns, across)
    return " and ".join(f"{most} of its {size:,} {name}" for most, size, name in sizes if size > most)


def _cell(text: str, faulty: bool) -> str:
    """Return one table cell as HTML, outlined if it is at fault."""
    style = "border:1px solid #8886;padding:3px 4px;min-width:20px;text-align:center"
    if faulty:
        return f'<td style="{style};background:{RED}33;outline:2px solid {RED};outline-offset:-2px"><b>{text}</b></td>'
    return f'<td style="{style}">{text}</td>'
