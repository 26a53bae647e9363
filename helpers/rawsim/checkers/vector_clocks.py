"""Vector clocks: for each of many threads, the time up to which its accesses are known to have happened.

A launch can have millions of threads, and most clocks differ little from the one that they were made from. So a clock
is a tree on the bits of a key, and shares the branches that did not change. 0 is the empty clock, a node has eight
children, and the last level holds times. Nodes are never freed during a launch.

Where many threads take many locks in turn, the clocks all grow large and unlike. Once they have used up their room or
their credit of work, they are `lost`: the launch goes on with no search for races, and prints a note.
"""

from rawsim.checkers.findings import report
from rawsim.ir import I1, Code, Value
from rawsim.layout import UNKNOWN, Fault, routine, setup, state, thread_at

ROOM = 256 << 20  # bytes
_FIRST_CREDIT, _CREDIT_A_JOIN = 1 << 22, 16  # nodes that joins may compare
_BITS_A_LEVEL = 3
_WIDTH = 1 << _BITS_A_LEVEL
_NODE = 8 * _WIDTH


def take(code: Code, size: int) -> Value:
    """Emit code that allocates `size` bytes from the launch's arena for vector clocks.

    The result is their address, or 0 if there is no room.
    """
    now = state(code)
    place = now.clocks_top
    fits = place + size <= setup(code).clocks + ROOM
    now.clocks_top = fits.choose(place + size, place)
    _give_up_if(code, ~fits)
    return fits.choose(place, 0)


def _give_up_if(code: Code, condition: Value) -> None:
    """Emit code that, if `condition` holds, turns off the race check for the rest of the launch, and records a note."""
    with code.when(condition & state(code).clocks_lost.eq(0), likely=False):
        state(code).clocks_lost = 1
        report(code, Fault.TOO_MANY_FENCES, 0, thread_at(code, 0), UNKNOWN, 0, 0)


def start_launch(code: Code, key_bits: Value) -> None:
    """Emit code that frees all vector clocks, and sets the depth of their trees for keys of `key_bits` bits."""
    now = state(code)
    now.clocks_top, now.clocks_lost, now.join_credit = setup(code).clocks, 0, _FIRST_CREDIT
    now.clock_levels = (key_bits + (_BITS_A_LEVEL - 1)) // _BITS_A_LEVEL


def joined(code: Code, a: Value, b: Value) -> Value:
    """Emit code for the join of two vector clocks, which has the later of their two times for each key."""
    state(code).join_credit += _CREDIT_A_JOIN
    return join_levels(code, a, b, state(code).clock_levels)


def advanced(code: Code, clock: Value, key: Value, time: Value, own: Value) -> Value:
    """Emit code for the vector clock `clock` with its time for `key` raised to at least `time`.

    Nodes from the address `own` on are changed in place.
    """
    return advance_levels(code, clock, key, time, own, state(code).clock_levels)


def _child(node: Value, key: Value, levels: Value) -> Value:
    """Emit code for the address of the child pointer for `key`, in a vector clock's node of height `levels`."""
    return node + (key >> (levels - 1) * _BITS_A_LEVEL) % _WIDTH * 8


@routine
def join_levels(code: Code, a: Value, b: Value, levels: Value) -> None:
    """Emit the recursive routine that returns the join of two vector clocks' subtrees of height `levels`."""
    with code.when(a.eq(b) | a.eq(0) | b.eq(0) | levels.eq(0) | state(code).clocks_lost.ne(0)):
        code.give(a.intrinsic("umax", b))
    state(code).join_credit -= 1
    _give_up_if(code, state(code).join_credit.eq(0))
    children, is_a, is_b = [], code.value(1, I1), code.value(1, I1)
    for offset in range(0, _NODE, 8):
        of_a, of_b = code.load(a + offset), code.load(b + offset)
        child = code.variable(of_a)
        with code.when(of_a.ne(of_b)):
            child.set(join_levels(code, of_a, of_b, levels - 1))
        children.append(child.get())
        is_a, is_b = is_a & children[-1].eq(of_a), is_b & children[-1].eq(of_b)
    with code.when(is_a | is_b):
        code.give(is_b.choose(b, a))
    node = take(code, _NODE)
    with code.when(node.ne(0), likely=True):
        for index, value in enumerate(children):
            code.store(node + 8 * index, value)
    code.give(node)


@routine
def advance_levels(code: Code, clock: Value, key: Value, time: Value, own: Value, levels: Value) -> None:
    """Emit the recursive routine that returns a vector clock's subtree with the time for `key` raised to `time`."""
    with code.when(levels.eq(0)):
        code.give(clock.intrinsic("umax", time))
    old = code.variable(0)
    with code.when(clock.ne(0)):
        old.set(code.load(_child(clock, key, levels)))
    new, node = advance_levels(code, old.get(), key, time, own, levels - 1), code.variable(clock)
    with code.when(new.eq(old.get())):
        code.give(clock)
    with code.when(clock < own):
        node.set(take(code, _NODE))
        with code.when(node.get().eq(0), likely=False):
            code.give(0)
        code.fill(node.get(), 0, _NODE)
        with code.when(clock.ne(0)):
            code.copy(node.get(), clock, _NODE)
    code.store(_child(node.get(), key, levels), new)
    code.give(node.get())


@routine
def time_of(code: Code, clock: Value, key: Value) -> None:
    """Emit the routine that returns a vector clock's time for `key`, or 0 if it has none."""
    node, levels = code.variable(clock), state(code).clock_levels
    with code.count(0, levels) as level, code.when(node.get().ne(0)):
        node.set(code.load(_child(node.get(), key, levels - level)))
    code.give(node.get())
