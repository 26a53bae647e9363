"""Rank what the checks recorded, and put each finding into words."""

import ctypes
from collections.abc import Callable
from dataclasses import replace
from functools import reduce

from rawsim.analysis.regions import FIRST_PARAMETER
from rawsim.device.memory import read_string
from rawsim.errors import KernelError
from rawsim.frontend.source_markers import find_markers
from rawsim.layout import Fault
from rawsim.ptx.offsets import offset_of
from rawsim.reports import barriers, races, warps
from rawsim.reports.finished_launch import FinishedLaunch
from rawsim.reports.recorded_fault import RecordedFault
from rawsim.wording import plural

_ORDINALS = "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"


def _outside(fault: RecordedFault) -> KernelError:
    """Return the error for an access outside its array, or through a null or wild pointer."""
    place, element = fault.place, fault.element
    doing = f"Out of bounds: {fault.kernel} {fault.verb}"
    if place is None or element is None or not place.address:
        launch = fault.launch
        if place and offset_of(fault.record.region - FIRST_PARAMETER, launch.program.parameters, launch.arguments):
            what = f"{place.name}, which is a host pointer or a freed one"
        elif place:
            what = f"{place.name}, which is a null pointer"
        else:
            near_null = 1 << 20 if fault.in_program else 1 << 32  # a program's own heap may lie low
            what = "a null pointer" if fault.record.pointer < near_null else "a wild pointer"
        effect = "On a GPU this stops CUDA until Python is restarted."
        if fault.in_program:
            effect = "On a GPU every later call would fail with cudaErrorIllegalAddress."
            if not place:
                effect += " Is it a host pointer, or a freed one, that came inside a struct or an array?"
        return fault.error("bounds", f"{doing} through {what}.", fault.first_seen, effect)
    count = place.size // place.item
    advice = []
    size = f"has {plural(count, 'element')}" if place.shape else "is a single value"
    if len(place.shape) > 1:
        size += f" ({' × '.join(map(str, place.shape))})"
    if 0 <= place.offset(fault.record.pointer) <= place.size - fault.site.width:
        ended = "the function that it belongs to had returned"
        if place.region.in_block:
            ended = f"the {{ }} in which {place.name} is declared had ended"
        return fault.error("bounds", f"{doing} {fault.indexed} after {ended}.", fault.first_seen)
    if place.region.space == "shared" and not place.region.size:
        had = f"{place.size} as the third value in <<<>>>" if fault.in_program else f"shared_mem={place.size}"
        advice.append(f"The launch sets the size of {place.name}, in bytes: this one had {had}.")
    if unsigned := _below_zero(element):
        element -= 1 << 32
        advice.append(unsigned)
    side = f"whatever lies {'before' if element < 0 else 'after'} {place.name}"
    silence = "probably said nothing" if abs(element) > count + 4096 else "said nothing"
    advice.append(f"A GPU would have {'overwritten' if fault.site.writes else 'read'} {side}, and {silence}.")
    return fault.error("bounds", f"{doing} {fault.indexed}, and {place.name} {size}.", fault.first_seen, *advice)


def _bad_index(fault: RecordedFault) -> KernelError:
    """Return the error for an index outside its own dimension, as in `tile[0][9]`."""
    step = fault.site.step
    element = find_markers(fault.launch.source).elements[step.offset]
    count = len(step.ins) // 2
    indices = [ctypes.c_int64(word).value for word in fault.record.variables[-count:]]
    limits = [limit if isinstance(limit, int) else 0 for limit in step.ins[count:]]
    at = next(at for at in range(count) if limits[at] and not 0 <= indices[at] < limits[at])
    pieces = [f"{part}[{index}]" for part, index in zip(element.parts, indices, strict=True)]
    array = "".join(pieces[:at]) + element.parts[at]
    which = f"its {_ORDINALS[at]} index" if count > 1 else "that index"
    headline = (
        f"Out of bounds: {fault.kernel} {'wrote' if element.written else 'used'} {''.join(pieces)}, and {which} must "
        f"be from 0 to {limits[at] - 1}: {array} has {plural(limits[at], 'element')}."
    )
    unsigned = _below_zero(indices[at])
    side = "before" if unsigned or indices[at] < 0 else "after"
    advice = (
        f"C++ leaves that undefined. A GPU would probably have {'overwritten' if element.written else 'used'} whatever "
        f"lies {side} {array}, and said nothing."
    )
    seen = replace(fault.seen(), write=element.written)
    error = fault.error("bounds", headline, fault.first_seen, unsigned, advice, locations=(seen,))
    error.array = element.parts[0]
    if not any(element.parts[1:]) and all(limits[1:]):
        error.element = reduce(lambda flat, each: flat * each[1] + each[0], zip(indices, limits, strict=True), 0)
    return error


def _below_zero(index: int) -> str:
    """Return a sentence if an index looks like a small negative number in an unsigned int, or else ""."""
    if not 0 < (1 << 32) - index < 1 << 24:
        return ""
    return (
        f"That index is {index - (1 << 32)} as an unsigned number, so an unsigned value went below 0. "
        "threadIdx, blockIdx and blockDim are unsigned too: work in an int."
    )


def _local_atomic(fault: RecordedFault) -> KernelError:
    """Return the error for an atomic on one thread's own variable."""
    return fault.error(
        "compile",
        f"Atomic on local memory: {fault.kernel} used an atomic on {fault.indexed}, which belongs to one thread.",
        fault.first_seen,
        "Atomics work only on global and __shared__ memory, and NVIDIA's compiler says \"Cannot do atomic on local "
        'memory". If threads are to share the variable, declare it __shared__. If not, a plain assignment will do.',
    )


def _misaligned(fault: RecordedFault) -> KernelError:
    """Return the error for an access whose address is not a multiple of its width."""
    assert fault.place is not None
    width = fault.site.width
    headline = (
        f"Misaligned: {fault.kernel} {fault.verb} {width} bytes at once, {fault.record.pointer % width} bytes past a "
        f"multiple of {width}, in {fault.place.name}."
    )
    if fault.place.region.space == "local":
        advice = "A GPU stops there, unless the compiler keeps the whole array in registers. Check the pointer's cast."
    else:
        advice = (
            "A GPU would have stopped with a misaligned address. Check the pointer's cast, and any slice that was "
            "passed."
        )
    return fault.error("bounds", headline, fault.first_seen, advice)


def _read_only(fault: RecordedFault) -> KernelError:
    """Return the error for a write to __constant__ memory."""
    headline = f"Read-only memory: {fault.kernel} {fault.verb} {fault.indexed}."
    return fault.error(
        "bounds", headline, fault.first_seen, "A kernel can read __constant__ memory, and only the host can fill it."
    )


def _unwritten(fault: RecordedFault) -> KernelError:
    """Return the error for a read of memory that nothing has written."""
    assert fault.place is not None
    maker = "An allocation" if fault.in_program else "cp.empty"
    from_empty = f"{maker} leaves whatever was in memory before. On a GPU that is often zeros, which hides the mistake."
    advice = {
        "shared": (
            "Shared memory starts each block with whatever was there before. Should a thread have written this element "
            "first, or should this thread not be reading it?"
        ),
        "local": "A local variable starts with whatever was there before.",
    }.get(fault.place.region.space, from_empty)
    headline = f"Unwritten memory: {fault.kernel} {fault.verb} {fault.indexed}, which nothing had written."
    item = fault.place.region.item
    if fault.record.other:
        headline = (
            f"Unwritten memory: {fault.kernel} {fault.verb} {fault.indexed}, and only part of it had been written."
        )
    elif item and len(item.leaves()) > 1 and fault.site.width < item.size:
        headline = f"Unwritten memory: {fault.kernel} {fault.verb} a member of {fault.indexed} that had no value."
        advice = f"Nothing wrote that member, or it was copied from memory that nothing wrote. {advice}"
    return fault.error("uninitialized", headline, fault.first_seen, advice)


def _unset(fault: RecordedFault) -> KernelError:
    """Return the error for a use of a variable that has no value."""
    headline = f"Unset variable: {fault.kernel} used a variable before giving it a value."
    return fault.error(
        "uninitialized",
        headline,
        fault.first_seen,
        "In C a variable does not start at 0, and a function that ends without a return gives garbage.",
    )


def _assertion(fault: RecordedFault) -> KernelError:
    """Return the error for a failed assert, or a trap."""
    claim = read_string(fault.record.pointer)
    headline = (
        f"Assertion failed in {fault.kernel}: {claim.decode(errors='replace')}"
        if claim
        else f"{fault.kernel} ran into a trap."
    )
    return fault.error("launch", headline, fault.first_seen)


def _bad_call(fault: RecordedFault) -> KernelError:
    """Return the error for a call through a pointer that leads to no function."""
    return fault.error(
        "bounds", f"Bad call: {fault.kernel} called through a pointer that leads to no function.", fault.first_seen
    )


def _too_deep(fault: RecordedFault) -> KernelError:
    """Return the error for recursion that ran out of stack."""
    headline = f"Endless recursion: {fault.kernel} went {fault.record.pointer:,} calls deep, and ran out of stack."
    return fault.error(
        "timeout",
        headline,
        fault.first_seen,
        "Does every path reach a case that returns without another call? A GPU's stack is smaller still.",
    )


def _timeout(fault: RecordedFault) -> KernelError:
    """Return the error for a loop that ran past its budget."""
    launch, rounds = fault.launch, fault.launch.setup.budget
    me = launch.location(fault.record.other or None, fault.record.block, fault.record.thread)
    details = [", ".join(filter(None, [f"It was stopped in {launch.who(me)}", fault.launched])) + "."]
    details.append(
        "What should end this loop, and does each round come closer to it? If it never ends, a GPU would hang."
    )
    if launch.program.yields:
        details.append("If it waits for a later block: a GPU need not start that block until this one has ended.")
    if launch.setup.budget_restarts:
        how = f"--step-budget {100 * rounds}" if fault.in_program else f"with cp.step_budget({100 * rounds:_}): ..."
        details.append(f"If the work really is this long, allow more: {how}")
    else:
        details.append("If it would end by itself, it still does more work than was allowed.")
    # The default budget weighs a round by its lanes, so its size is not a count of rounds.
    made = "millions of rounds" if launch.setup.budget_restarts else plural(rounds, "round")
    error = fault.error(
        "timeout",
        f"Endless loop: {fault.kernel} was still going after {made}.",
        *details,
        locations=(me,),
    )
    error.out_of_budget = True
    return error


def _same_value(fault: RecordedFault) -> str:
    """Return the note on several threads that wrote one value to one element."""
    return (
        f"Note: on {fault.line(fault.site.step.line)}, several threads of {fault.kernel} wrote the same value to "
        f"{fault.indexed}. That does no harm, and one would be enough."
    )


def _division(fault: RecordedFault) -> str:
    """Return the note on an integer that was divided by zero."""
    return (
        f"Note: on {fault.line(fault.site.step.line)}, {fault.launch.who(fault.seen())} of {fault.kernel} divided an "
        "integer by zero. A GPU does not stop there, and the result means nothing."
    )


_ERRORS: dict[Fault, Callable[[RecordedFault], KernelError]] = {
    Fault.BAD_INDEX: _bad_index,
    Fault.OUTSIDE: _outside,
    Fault.LOCAL_ATOMIC: _local_atomic,
    Fault.MISALIGNED: _misaligned,
    Fault.READ_ONLY: _read_only,
    Fault.DIVERGENT: barriers.divergent,
    Fault.SKIPPED: barriers.divergent,
    Fault.BAD_MASK: warps.bad_mask,
    Fault.SKIPPED_CALL: warps.skipped_call,
    Fault.BAD_WIDTH: warps.bad_width,
    Fault.ABSENT_LANE: warps.absent_lane,
    Fault.RACE: races.race,
    Fault.UNWRITTEN: _unwritten,
    Fault.UNSET: _unset,
    Fault.ASSERTION: _assertion,
    Fault.BAD_CALL: _bad_call,
    Fault.TOO_DEEP: _too_deep,
    Fault.TIMEOUT: _timeout,
}
_NOTES: dict[Fault, Callable[[RecordedFault], str]] = {
    Fault.SAME_VALUE: _same_value,
    Fault.DIVISION_BY_ZERO: _division,
    Fault.TOO_MANY_FENCES: races.too_many_fences,
}


def explain(launch: FinishedLaunch) -> tuple[list[KernelError], dict[object, str]]:
    """Return a launch's errors, likeliest cause first, and its notes, each under a key that says where it arose."""
    faults = [RecordedFault(launch, launch.program.sites[site], kind, record) for site, kind, record in launch.found]
    errors: dict[object, KernelError] = {}
    for fault in sorted((each for each in faults if each.kind in _ERRORS), key=lambda each: _rank(each, faults)):
        error = _ERRORS[fault.kind](fault)
        errors.setdefault((error.kind, error.array, frozenset(each.line for each in error.locations)), error)
    notes: dict[object, str] = {}
    for fault in faults:
        if fault.kind in _NOTES:
            notes.setdefault((fault.kind, fault.site.step.line), _NOTES[fault.kind](fault))
    return list(errors.values()), notes


def _rank(fault: RecordedFault, faults: list[RecordedFault]) -> float:
    """Return a fault's sort key among the faults of its launch. The likeliest root cause has the lowest."""
    thread = fault.record.block, fault.record.thread
    earlier = [other for other in faults if other.record.order < fault.record.order]
    own_earlier = {other.kind for other in earlier if (other.record.block, other.record.thread) == thread}
    # An index made from a value that was never written is a symptom.
    if fault.kind <= Fault.OUTSIDE and own_earlier & {Fault.UNWRITTEN, Fault.UNSET}:
        return Fault.UNSET + 0.5
    if fault.kind == Fault.ABSENT_LANE:  # before all that happened after it, which its filler may have caused
        return -1 if all(other.kind >= Fault.SAME_VALUE for other in earlier) else Fault.UNSET + 0.5
    if fault.kind in (Fault.SKIPPED_CALL, Fault.BAD_MASK):  # once lanes are out of step, more of both follow
        return Fault.SKIPPED_CALL
    return fault.kind
