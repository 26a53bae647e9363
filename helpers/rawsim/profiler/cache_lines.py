"""Gather a request's addresses into 128-byte cache lines, each with a bit for every word that is used.

    lanes read x[0], x[1], x[9] and x[33]       line 0 has bits 0, 1 and 9, and line 1 has bit 1

Eight bits make a sector, so this request has 3 sectors. A bit's number is its bank, and bank 1 is the fullest, so in
shared memory it would take 2 passes.
"""

from rawsim.ir import I8, I64, Code, Fields, Value, Variable, vector_of
from rawsim.layout import (
    ALL_LANES,
    LINE,
    WARP,
    Record,
    record,
)

LANE_BYTES, LANE_ADDRESSES = vector_of(WARP, I8), vector_of(WARP, I64)


@record
class _Line(Record):
    number: int
    words: int


_LINES = (_Line * WARP)()


def listed_line(code: Code, index: Value | int) -> Fields:
    """Return a handle by which generated code uses entry `index` of the present request's list of cache lines."""
    return _Line.at(code.address_of(_LINES), index)


def banks_of(addresses: Value) -> Value:
    """Emit code for the shared-memory bank of each of a vector of 32 addresses."""
    return (addresses.resize(32) >> 2) % WARP


def gather_lines(code: Code, addresses: Value, lanes: Value, words: Value) -> Value:
    """Emit code that lists in _LINES the distinct 128-byte lines of a warp's request, with the words used in each.

    Return their number.
    """
    count, done = code.variable(0), code.label()
    with code.when(lanes.eq(ALL_LANES)):  # the commonest case, all at once: a full warp on a few lines together
        every, first = code.load(addresses, LANE_ADDRESSES), code.load(addresses)
        bits = words.resize(32).splat(WARP) << banks_of(every)
        with code.when((every ^ first.splat(WARP)).reduce("or").resize(64) < LINE):
            listed_line(code, 0).number, listed_line(code, 0).words = first // LINE, bits.reduce("or").resize(64)
            count.set(1)
            code.jump(done)
        offsets = every - ((first & -LINE) - LINE).splat(WARP)
        with code.when(offsets.reduce("or").resize(64) < 4 * LINE):
            steps = offsets.resize(32) // LINE
            for step in range(4):
                used = (bits & steps.eq(step).resize(32, signed=True)).reduce("or").resize(64)
                listed_line(code, count.get()).number, listed_line(code, count.get()).words = (
                    first // LINE + (step - 1),
                    used,
                )
                count.add(used.ne(0).resize(64))
            code.jump(done)
    low, high, last, at, held = (code.variable(start) for start in (-1, 0, -1, 0, 0))
    with code.each_bit(lanes) as lane:
        address, found = code.load(addresses + lane * 8), code.label()
        number = address // LINE
        with code.when(number.ne(last.get())):
            last.set(number)
            with code.when((number >= low.get()) & (number <= high.get())), code.count(0, count.get()) as index:
                at.set(index)
                held.set(listed_line(code, index).words)
                code.jump_if(listed_line(code, index).number.eq(number), found, likely=False)
            low.set(low.get().intrinsic("umin", number))
            high.set(high.get().intrinsic("umax", number))
            at.set(count.get())
            held.set(0)
            listed_line(code, count.get()).number = number
            count.add(1)
        code.place(found)
        held.set(held.get() | words << (address >> 2) % WARP)
        listed_line(code, at.get()).words = held.get()
    code.place(done)
    return count.get()


def weigh_lines(code: Code, lines: Value, passes: Variable, words: Variable) -> None:
    """Emit code that counts the bank conflicts of the cache lines listed in _LINES.

    It sets `passes` to the distinct words in the fullest bank, and `words` to those in all banks.
    """
    passes.set(1)
    words.set(listed_line(code, 0).words.intrinsic("ctpop"))
    with code.when(lines > 1):
        banks = code.variable(code.value(0, I8).splat(WARP), LANE_BYTES)
        words.set(0)
        with code.count(0, lines) as index:
            used = listed_line(code, index).words
            banks.add(used.resize(32).unpacked().cast_whole("zext", LANE_BYTES))
            words.add(used.intrinsic("ctpop"))
        passes.set(banks.get().reduce("umax").resize(64))


def sector_bits(words: Value) -> Value:
    """Emit code that turns a cache line's bit for each word in use into one for each sector, at its last word."""
    return (words | (words & 0x7F7F7F7F) + 0x7F7F7F7F) & 0x80808080


def least_sectors(words: Value) -> Value:
    """Emit code for the sectors that so many words would take side by side."""
    return (words + 7) // 8
