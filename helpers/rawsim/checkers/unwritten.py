"""Find reads of memory that nothing has written. Each byte has a mark, which its first store clears."""

from collections.abc import Callable

from rawsim import layout
from rawsim.analysis.program import Program
from rawsim.checkers.findings import report
from rawsim.checkers.hooks import Build, CalledAccess, Hooks
from rawsim.checkers.rows import Row, for_lanes
from rawsim.ir import I8, Code, Value
from rawsim.layout import WARP, WIDEST, Fault, Warp, local_place, routine, setup


def _doubt_marks(row: Row, marks: Value, reads: bool) -> None:
    """Emit a jump to the slow path, taken if these marks are of an unwritten byte that is read, or one out of scope."""
    bad = marks & (-1 if reads else int.from_bytes([layout.RETURNED] * (marks.bits // 8)))
    # To test all lanes, idle ones too, is much quicker than to find which of them have a mark.
    with row.code.when((bad.reduce("or") if bad.count else bad).ne(0), likely=False):
        row.doubt_if(bad.ne(0))


def check_row(row: Row, marks: Value, bits: int, parts: int, reads: bool) -> None:
    """Emit a jump to the slow path, taken if the lanes read an unwritten byte or write a variable that is out of scope.

    `marks` is the address of their bytes' marks.
    """
    for part in row.load(marks, bits, parts):
        _doubt_marks(row, part, reads)


def check_scattered(one: Row, lanes: Value, marks_of: Callable[[Value], Value], bits: int, reads: bool) -> None:
    """Emit what `check_row` does, for lanes whose items lie anywhere.

    `marks_of` emits the address of a lane's marks.
    """
    marks = one.code.variable(0, f"i{bits}")
    for_lanes(lanes, lambda lane: marks.set(marks.get() | one.load(marks_of(lane), bits)[0]))
    _doubt_marks(one, marks.get(), reads)


def clear_row(row: Row, marks: Value, bits: int, parts: int) -> None:
    """Emit code that marks the bytes that the lanes store as written. `marks` is the address of those bytes' marks."""
    row.store(marks, [row.code.value(0, f"i{bits}")] * parts)


@routine
def mark_lanes(
    code: Code, warp: Value, lanes: Value, marks: Value, start: Value, size: Value, unit: Value, mark: Value
) -> None:
    """Emit the routine that marks `size` bytes of local memory as written, unwritten or out of scope, for `lanes`.

    `marks` is the address of their frame's marks.
    """
    end = start + size
    with code.when(lanes.eq(Warp.at(warp).alive) & ((start | size) & unit - 1).eq(0)):
        code.fill(marks + start * WARP, mark.resize(8), size * WARP)
        code.give()
    with code.count(start & code.value(0) - unit, end, unit) as piece:
        first, last = piece.intrinsic("umax", start), (piece + unit).intrinsic("umin", end)
        with code.each_bit(lanes) as lane:
            code.fill(marks + local_place(first, unit, lane), mark.resize(8), last - first)


def kept_marks(code: Code, site: Value, lane: Value) -> Value:
    """Emit code for the address of the marks of unwritten bytes that a lane loaded, or will store, at `site`."""
    return setup(code).copied_marks + (site * WARP + lane) * WIDEST


@routine
def pass_marks(
    code: Code, store: Value, offset: Value, load: Value, load_offset: Value, size: Value, marked: Value
) -> None:
    """Emit the routine that tells a store which of its bytes are unwritten, from the load whose value it copies.

    Only the lanes `marked` have any.
    """
    with code.count(0, WARP) as lane:
        code.fill(kept_marks(code, store, lane) + offset, 0, size)
    with code.each_bit(marked) as lane:
        code.copy(kept_marks(code, store, lane) + offset, kept_marks(code, load, lane) + load_offset, size)


class Unwritten(Hooks):
    """The hooks that keep and test the marks."""

    @staticmethod
    def wanted(program: Program, build: Build) -> bool:
        """Return True if the kernel is built with the check for reads of unwritten memory."""
        return build.checking

    def start_warp(self) -> None:
        """Emit code that marks all of a starting warp's local variables as unwritten."""
        if size := self.program.locals_size * WARP:
            self.code.fill(self.running.frames + size, layout.UNWRITTEN, size)

    @staticmethod
    def called_access(code: Code, access: CalledAccess) -> None:
        """Emit code that reports a thread's read of unwritten bytes, or use of a variable that is out of scope.

        It also clears or copies the marks of the bytes that a store writes.
        """
        with code.when(setup(code).checking.ne(0) & access.memory.unwritten.ne(0)):
            marks = access.memory.unwritten + access.place
            careful = (access.how & (layout.READS | layout.MAY_READ_UNSET)).eq(layout.READS)
            # The frame of a call that is about to be made has no marks yet.
            begun = access.address >> layout.DEPTH_SHIFT <= access.thread.depth
            with code.when(code.load(marks, I8).eq(layout.RETURNED) & begun, likely=False):
                report(code, Fault.OUTSIDE, access.site, access.thread, access.region, access.address, 0)
                code.fill(marks, 0, access.width)
            unwritten = code.variable(code.load(marks, I8), I8)
            whole = (access.how & (layout.READS_WHOLE | layout.WRITES)).ne(0) & careful
            with code.count(1, whole.choose(access.width, 1)) as byte:
                unwritten.set(unwritten.get() | code.load(marks + byte, I8))
            with code.when(careful & unwritten.get().ne(0), likely=False):
                in_part = code.load(marks, I8).eq(0).resize(64)
                report(code, Fault.UNWRITTEN, access.site, access.thread, access.region, access.address, in_part)
            with code.when((access.how & layout.KEEPS_MARKS).ne(0) & (~careful | unwritten.get().eq(0))):
                code.copy(code.address_of(layout.COPIED_MARKS), marks, access.width)
            with code.when((access.how & layout.WRITES).ne(0)):
                code.fill(marks, 0, access.width)
            with code.when((access.how & layout.COPIES_MARKS).ne(0)):
                code.copy(marks, code.address_of(layout.COPIED_MARKS), access.width)
