"""What a right `interleave` does, step by step, and how a wrong result is shown."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from wavecheck.answers.models.database import Database
from wavecheck.engine.arrays import Result
from wavecheck.engine.evidence import Entry, Evidence, Table
from wavecheck.engine.running.calling import Stop
from wavecheck.engine.running.function import FunctionModel
from wavecheck.engine.running.values import as_numbers, describe_object


class Interleave(FunctionModel):
    """Ties and padding are free, so a result says what kind of order and table came back, and not which."""

    dtype: type = np.int32

    def __init__(self, case: Database) -> None:
        """Keep the case's encoded sequences, and their lengths."""
        super().__init__(case)
        self.sequences = case.arrays()
        self.lengths = np.array([len(sequence) for sequence in self.sequences])

    def arguments(self) -> tuple[Any, ...]:
        """Return the one argument that the student's function is called with: the encoded sequences."""
        return (self.case.arrays(),)

    def setting(self) -> str:
        """Describe this case's input in words, for the student's report."""
        return f"sequences = {[sequence.tolist() for sequence in self.sequences]}"

    def order(self) -> np.ndarray:
        """Return the indices of the sequences, longest first."""
        return np.argsort(-self.lengths, kind="stable")

    def placed(self, order: np.ndarray) -> Iterable[tuple[int, int]]:
        """Return each column of the table, with the index of the sequence that goes into it."""
        return enumerate(order)

    def reported(self, order: np.ndarray) -> np.ndarray:
        """Return the order as the function gives it back."""
        return order

    def height(self) -> int:
        """Return how many rows the table has."""
        return self.lengths.max()

    def stored(self, table: np.ndarray) -> np.ndarray:
        """Return the table as the function gives it back."""
        return table

    def returned(self) -> tuple[np.ndarray, np.ndarray]:
        """Return (order, bases): the sequences' indices, longest first, and a table with one in each column."""
        order = self.order()
        table: np.ndarray = np.zeros((self.height(), len(order)), self.dtype)
        for t, index in self.placed(order):
            table[: self.lengths[index], t] = self.sequences[index]
        return self.reported(order), self.stored(table)

    def read(self, value: Any) -> Result:
        """Return what is compared of the answer's (order, bases). Raise `Stop` if either is malformed."""
        if not isinstance(value, tuple | list) or len(value) != 2:
            raise Stop(
                "wrong-return", f"interleave must return (order, bases), but yours returned {describe_object(value)}."
            )
        order, bases = self.read_order(value[0]), value[1]
        if not isinstance(bases, np.ndarray) or bases.ndim != 2:
            raise Stop("wrong-return", f"`bases` must be a 2D NumPy array, but yours is {describe_object(bases)}.")
        return {
            "lengths": self.lengths[order],
            "columns": np.array(self.filling(order, bases)),
            "shape": np.array(bases.shape),
            "dtype": np.array(bases.dtype.name),
            "row after row": np.array(bases.flags.c_contiguous),
            "_order": order,
            "_bases": bases,
        }

    def read_order(self, value: Any) -> np.ndarray:
        """Return the answer's `order` as an array. Raise `Stop` unless it has each index once."""
        order = as_numbers(list(value) if isinstance(value, range) else value)
        if order is None or order.ndim != 1 or order.dtype.kind == "f":
            advice = " `list.sort` and `list.reverse` work in place, and return None." if value is None else ""
            raise Stop(
                "not-indices", f"`order` must be a list of indices, but yours is {describe_object(value)}.{advice}"
            )
        if sorted(order) != list(range(len(self.sequences))):
            advice = " Those are their lengths." if sorted(order) == sorted(self.lengths) else ""
            raise Stop(
                "not-indices",
                f"`order` must list each index of the sequences once, from 0 to {len(self.sequences) - 1}, but yours "
                f"is {order.tolist()}.{advice}",
            )
        return order

    def wrong_columns(self, order: Iterable[int], bases: np.ndarray) -> list[int]:
        """Return the columns of `bases` that do not hold the sequence that `order` names."""
        return [
            t
            for t, index in enumerate(order)
            if t >= bases.shape[1] or not np.array_equal(bases[: self.lengths[index], t], self.sequences[index])
        ]

    def filling(self, order: np.ndarray, bases: np.ndarray) -> str:
        """Return a label for how the answer laid the sequences out in `bases`, such as "as order says" or "in rows"."""
        ways = {
            "as order says": (order, bases),
            "as given": (range(len(order)), bases),
            "longest first": (Interleave.order(self), bases),
            "in rows": (order, bases.T),
        }
        fitting = (way for way, (indices, table) in ways.items() if not self.wrong_columns(indices, table))
        return next(fitting, "otherwise" if bases.any() else "not at all")


def explain(model: Interleave, actual: Result, wrong_masks: Result) -> Evidence:
    """Describe what is wrong with the order or the table."""
    order, bases = actual["_order"], actual["_bases"]
    if "lengths" in wrong_masks:
        return Evidence(
            f"Your `order` is {order.tolist()}. Taken in that order the sequences have the lengths "
            f"{actual['lengths'].tolist()}, which should go from longest to shortest."
        )
    if "columns" in wrong_masks:
        columns = model.wrong_columns(order, bases)
        t, shown = columns[0], bases[:8, :8].tolist()
        rows = tuple(
            (str(j), tuple(Entry(str(code), "first" if k == t else "") for k, code in enumerate(row)))
            for j, row in enumerate(shown)
        )
        return Evidence(
            f"Your `order` is {order.tolist()}, so column {t} of `bases` should start with sequence {order[t]}, "
            f"which is {model.sequences[order[t]].tolist()}.",
            (Table("Your bases", tuple(map(str, range(min(8, bases.shape[1])))), rows),),
            meanings=(("first", "the wrong column"),),
        )
    if "shape" in wrong_masks:
        return Evidence(f"Your `bases` has shape {bases.shape}, and should have {model.returned()[1].shape}.")
    if "dtype" in wrong_masks:
        return Evidence(f"Your `bases` holds {bases.dtype}, and should hold int32.")
    return Evidence(f"Your `bases` is not stored row after row: its strides are {bases.strides} bytes.")
