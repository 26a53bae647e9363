"""Compare a number that rises by 1 across a warp with one that all lanes share, as in `if (i < n)`, with no vector.

The lanes for which that holds are neighbours, so a few scalar instructions give their mask. Without AVX-512, to pack
the results of a vector comparison into bits takes several times as long.
"""

from rawsim.analysis.affine import Affine, Form, Wide
from rawsim.ir import I32, Code, Value
from rawsim.layout import WARP

_OPPOSITES = {"ne": "eq", "sge": "slt", "uge": "ult", "sle": "sgt", "ule": "ugt"}
_SWAPPED = str.maketrans("lg", "gl")


def compare(code: Code, predicate: str, a: Form | None, b: Form | None, row: int) -> Value | None:
    """Emit the mask of the lanes for which an `icmp` of two forms holds. Return None if they do not suit this.

    `row` lanes share a threadIdx.y.
    """
    if isinstance(b, Affine):
        predicate, a, b = predicate.translate(_SWAPPED), b, a
    if isinstance(a, Wide) and isinstance(b, int) and 0 <= b < 1 << 31 and predicate[0] == "u":
        widened = a.base == 0 and len(a.terms) == 1 and a.terms[0].scale == 1
        a = a.terms[0].of if widened else None
    if not (isinstance(a, Affine) and isinstance(b, int | Value) and (a.x, a.y) in ((1, 0), (0, 1), (1, row))):
        return None
    assert isinstance(a.base, int | Value)
    rising, asked = a, _OPPOSITES.get(predicate, predicate)
    base, other, least = (code.value(each, I32) for each in (a.base, b, 1 << 31 if asked[0] == "s" else 0))

    def below(steps: Value) -> Value:
        """Emit code for the mask of the lanes whose number is fewer than `steps` past the first lane's."""
        width = row if rising.y == 0 else WARP
        count = (steps.resize(64) * (row if rising.x == 0 else 1)).intrinsic("umin", code.value(width))
        return ((code.value(1) << count) - 1).resize(32) * sum(1 << start for start in range(0, WARP, width))

    # The numbers from `low` up to `high` pass. Like the lanes' numbers, that range may wrap round.
    low, high = {"lt": (least, other), "gt": (other + 1, least), "eq": (other, other + 1)}[asked[-2:]]
    start, stop = low - base, high - base
    lanes = below(start) ^ below(stop) ^ (start > stop).resize(32, signed=True)
    return lanes if asked == predicate else ~lanes
