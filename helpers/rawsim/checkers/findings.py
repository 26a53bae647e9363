"""Record a fault. It is turned into words after the launch."""

import ctypes

from rawsim.ir import I8, Code, Fields, Value
from rawsim.layout import FINDING_SIZE, MAX_THREADS, VARIABLES, Fault, Finding, Thread, routine, setup, state

# Lanes that meet on one element take the slowest path. Charging that to the default budget ends an endless loop of them
# in seconds, and not minutes.
_ROUNDS_FOR_A_CONFLICT = 4


def _finding(code: Code, site: Value, fault: Value) -> Fields:
    """Emit code that finds the record for one kind of fault at one instruction."""
    return Finding.at(setup(code).findings + (site * len(Fault) + fault) * FINDING_SIZE)


@routine
def report(code: Code, fault: Value, site: Value, thread: Value, region: Value, address: Value, other: Value) -> None:
    """Emit the routine that counts a thread's fault at instruction `site`, and stores the first one's details."""
    now, number = state(code), Thread.at(thread).number
    finding = _finding(code, site, fault)
    with code.when(setup(code).budget_restarts.ne(0) & (fault.eq(Fault.RACE) | fault.eq(Fault.SAME_VALUE))):
        now.spent += _ROUNDS_FOR_A_CONFLICT
    counted, first = finding.address + ctypes.sizeof(Finding), finding.threads.eq(0)
    with code.when(first):
        now.found += 1
        now.faulted |= (fault < Fault.SAME_VALUE).resize(64)
        finding.order, finding.has_variables = now.found, 0
        finding.block, finding.thread = now.block, number
        finding.region, finding.pointer, finding.other = region, address, other
    with code.when(first | finding.counted_block.ne(now.block)):
        finding.counted_block = now.block
        code.fill(counted, 0, MAX_THREADS)
    with code.when(code.load(counted + number, I8).eq(0)):
        code.store(counted + number, code.value(1, I8))
        finding.threads += 1


@routine
def keep_variables(code: Code, site: Value, thread: Value) -> None:
    """Emit the routine that copies a thread's saved variables into each fault that it was first to have at `site`."""
    with code.count(0, len(Fault)) as fault:
        finding = _finding(code, site, fault)
        with code.when(finding.has_variables.eq(0) & finding.thread.eq(Thread.at(thread).number)):
            finding.has_variables = 1
            code.copy(finding.place("variables"), code.address_of(VARIABLES), ctypes.sizeof(VARIABLES))
