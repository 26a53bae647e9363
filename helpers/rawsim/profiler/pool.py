"""Memory for records whose number is known only as a launch runs: taken piece by piece, and given back all at once."""

from rawsim.ir import I64, Code, Fields, Value
from rawsim.layout import Record, counting_routine, record, state

CHUNK = 16 << 20  # bytes; the first word of a chunk leads to the next


@record
class Pool(Record):
    """A list of chunks, and how much of it is in use."""

    most: int  # chunks that it may grow to
    chunks: int
    first: int
    chunk: int  # the one in use
    top: int
    end: int


def at(code: Code, pool: Pool) -> Fields:
    """Return a handle by which generated code loads and stores a memory pool's fields."""
    return Pool.at(code.address_of(pool))


def take(code: Code, pool: Fields, size: Value | int) -> Value:
    """Emit code that allocates `size` bytes from the pool, and return their address.

    With no room it is 0, and the launch is marked as `overflowed`.
    """
    place = code.variable(pool.top)
    with code.when(place.get() + size > pool.end, likely=False):
        place.set(next_chunk(code, pool))
    with code.when(place.get().ne(0), likely=True):
        pool.top = place.get() + size
    return place.get()


def empty(pool: Fields) -> None:
    """Emit code that resets the pool, so that its chunks are used again from the first."""
    pool.chunk = pool.top = pool.end = 0


@counting_routine
def next_chunk(code: Code, address: Value) -> None:
    """Emit the routine that moves a pool on to its next chunk, with malloc if need be.

    It returns the chunk's first free address, or 0.
    """
    pool = Pool.at(address)
    link = pool.chunk.eq(0).choose(pool.place("first"), pool.chunk)
    with code.when(code.load(link).eq(0) & (pool.chunks < pool.most)):
        fresh = code.call("ptr", "malloc", CHUNK).cast("ptrtoint", I64)
        with code.when(fresh.ne(0)):
            code.store(fresh, 0)
            code.store(link, fresh)
            pool.chunks += 1
    chunk = code.load(link)
    with code.when(chunk.eq(0)):
        state(code).overflowed = 1
        code.give(0)
    pool.chunk, pool.end = chunk, chunk + CHUNK
    code.give(chunk + 64 & -32)


@counting_routine
def shrink(code: Code, address: Value) -> None:
    """Emit the routine that empties the pool at `address`, and frees all but its first chunk."""
    pool, again = Pool.at(address), code.label()
    empty(pool)
    code.place(again)
    with code.when(pool.chunks > 1):
        second = code.load(pool.first)
        code.store(pool.first, code.load(second))
        code.call("void", "free", code.pointer(second))
        pool.chunks -= 1
        code.jump(again)
