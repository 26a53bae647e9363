"""Shuffles, votes, matches, reductions and __syncwarp(), as a kernel calls them.

Optimised code does the usual case itself: the running lanes are just those of the mask. The rest goes to
scheduler/warps.py.
"""

from collections.abc import Callable

from rawsim import layout
from rawsim.checkers.happens_before import meet_in_warp, order_lanes
from rawsim.codegen import jit
from rawsim.codegen.context import Operation
from rawsim.codegen.scheduler import warps
from rawsim.codegen.vector_registers import VectorContext
from rawsim.ir import I32, Value, vector_of
from rawsim.layout import LANE_WORDS, WARP

_NEUTRAL = {"add": 0, "or": 0, "xor": 0, "umax": 0, "and": -1, "umin": -1, "smin": 2**31 - 1, "smax": -(2**31)}


def _function(op: Operation) -> str:
    """Return the name, in warps.FUNCTIONS, of the function that an instruction calls."""
    if op.step.op in ("bar", "barrier"):
        name = "sync"
    elif extreme := op.choice(("min", "max")):
        name = f"redux.{'s' if op.signed else 'u'}{extreme}"
    else:
        name = next((f"{op.step.op}.{mod}" for mod in op.mods if f"{op.step.op}.{mod}" in warps.FUNCTIONS), "")
    if not name or "sync" not in op.mods or (op.step.op == "redux" and op.type[0] == "f"):
        raise op.unsupported()
    return name


def meet(op: Operation) -> Value:
    """Emit the general case of a warp function: pass the running lanes' operands to the scheduler.

    Its result is 1 if they have their results, and 0 if they must wait for other lanes.
    """
    context, code, count = op.context, op.code, len(op.step.ins)
    widths = {count - 1: 32} | dict.fromkeys(range(count - 1), 1 if op.step.op == "vote" else op.bits)
    for row, (index, bits) in enumerate(widths.items()):  # the mask comes first
        place = code.address_of(layout.HANDED, row * LANE_WORDS)
        context.spill(place, lambda index=index, bits=bits: op.source(index, bits).resize(64))  # type: ignore[misc]
    site, operation = context.program.site(op.step).number, warps.operation_number(_function(op), op.step)
    return warps.meet(code, context.warp, context.lanes, site, operation, context.rounds.call(context.block))


def take_results(op: Operation) -> None:
    """Emit code that copies each running lane's results of a warp function from its Thread record to its registers."""
    context = op.context
    for out, name in zip(op.step.outs, ("result", "predicate"), strict=False):
        context.fill(out, context.column_place(name), 64)


def try_inline(op: Operation, done: str) -> None:
    """Emit the vector fast path of a warp function, for when the running lanes are just the live ones of its mask.

    It jumps to `done` if it succeeds. Nothing is emitted for a match, for a mask that varies, or in a build without
    vectors.
    """
    context, code, warp = op.context, op.code, op.context.warp
    kind, _, mode = _function(op).partition(".")
    if kind not in _INLINE or not isinstance(context, VectorContext):
        return
    with code.unless_doubted(done) as doubt:
        masks, lanes = op.source(-1, 32), context.lanes.resize(64)
        mask = masks.at(lanes.lowest_bit())
        if masks.count:
            code.jump_if(context.lanes_where(lambda: masks.ne(mask)).ne(0), doubt, likely=False)
        mask = mask.resize(64)
        code.jump_if((mask & warp.alive).ne(lanes) | warp.unsettled.ne(0), doubt, likely=False)
        results = _INLINE[kind](op, mode, doubt)
        if context.build.checking:
            members = mask & warp.present
            if any(site.atomic for site in context.program.sites) or context.program.has_fences:
                code.store_where(context.column_place("group"), lanes, context.lanes.unpacked())
                meet_in_warp(code, context.first, members)
            if kind == "sync":
                order_lanes(code, context.first, members, members.eq(warp.present))
        for out, result in zip(op.step.outs, results, strict=False):
            context.write(out, result)


def _shuffle(op: Operation, mode: str, doubt: str) -> list[Value]:
    """Emit a shuffle as a vector permutation, and return its value and predicate.

    It jumps to `doubt` for a bad width or an inactive source lane.
    """
    code, running = op.code, op.context.lanes
    chosen, valid, bad_width = warps.shuffle_source(mode, code.constants(range(WARP), I32), op[1], op[2])
    with code.when(running.ne(-1) | bad_width.any()):
        absent = ~(running >> chosen).resize(1)
        code.jump_if(op.context.lanes_where(lambda: absent | bad_width).ne(0), doubt, likely=False)
    values, step = op[0].splat(WARP), op[1]
    if mode in ("up", "down") and not (step.count or jit.has_avx512()):
        return [valid.choose(_shifted(values, step & WARP - 1, mode), values), valid]
    return [_permute(values, chosen), valid]


def _shifted(values: Value, step: Value, mode: str) -> Value:
    """Emit code that moves a vector's items "up" or "down" by `step` lanes. The lanes that are left get any value."""
    code, size = values.code, step.resize(64) * 4
    middle = code.scratch(3 * 4 * WARP) + 4 * WARP
    code.store(middle, values)
    return code.load(middle - size if mode == "up" else middle + size, values.type, volatile=True)


def _permute(values: Value, sources: Value) -> Value:
    """Emit code for the vector that has `values[source]` for each item of the vector `sources`."""
    code, halves = values.code, (range(WARP // 2), range(WARP // 2, WARP))
    if jit.has_avx512():
        low, high = (values.picked(half) for half in halves)
        name = "llvm.x86.avx512.vpermi2var.d.512"
        first, second = (code.call(low.type, name, low, sources.picked(half), high) for half in halves)
        return first.picked(range(WARP), second)
    table, row = code.scratch(4 * WARP), code.scratch(4 * WARP)
    code.store(table, values)
    code.store(row, sources)
    with code.count(0, 4 * WARP, 4) as offset:
        code.store(row + offset, code.load(table + code.load(row + offset, I32).resize(64) * 4, I32))
    return code.load(row, vector_of(WARP, I32))


def _vote(op: Operation, mode: str, doubt: str) -> list[Value]:
    """Emit a warp vote among the running lanes, and return its one result in a list."""
    return [warps.vote_result(mode, op.context.lanes_where(lambda: op.source(0, 1)), op.context.lanes)]


def _reduce(op: Operation, mode: str, doubt: str) -> list[Value]:
    """Emit a warp reduction over the running lanes as a vector reduction, and return its one result in a list."""
    return [op.context.lanes.unpacked().choose(op[0], _NEUTRAL[mode]).reduce(mode)]


_INLINE: dict[str, Callable[[Operation, str, str], list[Value]]] = {
    "sync": lambda op, mode, doubt: [],
    "shfl": _shuffle,
    "vote": _vote,
    "redux": _reduce,
}
