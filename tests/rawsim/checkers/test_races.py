"""The race checker against a plain model that keeps every access, on random scripts of accesses and synchronisation."""

import os
import random
from collections import defaultdict
from contextlib import nullcontext
from itertools import combinations, product

import numpy as np
import pytest

import rawsim as cp
from rawsim.checkers import vector_clocks
from rawsim.settings import optimised

BLOCKS, THREADS, STEPS = 3, 34, 14
ACTIVE = 0, 1, 2, 33
STATEMENTS = {
    "read": "sum += *x;",
    "write": "*x = step * 1000 + i;",
    "add": "atomicAdd(x, 1);",
    "block_add": "atomicAdd_block(x, 1);",
    "barrier": "__syncthreads();",
    "syncwarp": "__syncwarp(argument);",
    "shuffle": "__shfl_sync(argument, 0, t);",
    "fence": "__threadfence();",
    "block_fence": "__threadfence_block();",
    "ticket": "tickets[at] = atomicAdd(flags + argument, 1);",
}
NUMBERS = {name: number for number, name in enumerate(STATEMENTS, 1)}
ACCESSES, IN_WARPS, FLAGS = list(STATEMENTS)[:4], ["syncwarp", "shuffle"], ["fence", "block_fence", "ticket"]


def kernel_for(means):
    cases = "\n".join(f"if (script[at] == {NUMBERS[name]}) {STATEMENTS[name]}" for name in [*ACCESSES, *means])
    code = f"""extern "C" __global__ void k(const int* script, const unsigned* arguments, int* x, int* flags,
                                            int* tickets) {{
        int t = threadIdx.x, i = blockIdx.x * blockDim.x + t, sum = 0;
        for (int step = 0; step < {STEPS}; step++) {{
            int at = i * {STEPS} + step;
            unsigned argument = arguments[at];
            {cases}
        }}
    }}"""
    return cp.RawKernel(code, "k")


def random_script(rng, means):
    """Return {(block, thread, step): (statement, argument)}, with three or four accesses to one element."""
    script, blocks = {}, range(rng.choice([1, 1, BLOCKS]))
    accesses = sorted(rng.sample(range(STEPS), rng.choice([3, 4])))
    threads = [(rng.choice(blocks), rng.choice(ACTIVE)) for _ in accesses]
    names = rng.choices(ACCESSES, k=len(accesses))
    if rng.random() < 0.5:  # the hard case: many accesses that compete for one entry, then a write
        names = [rng.choice(["read", "add"])] * (len(accesses) - 1) + ["write"]
        threads[-1] = rng.choice([min(threads), max(threads)])
    for step, thread, name in zip(accesses, threads, names, strict=True):
        script[(*thread, step)] = name, 0
    for block, step in product(blocks, sorted(set(range(STEPS)) - set(accesses))):
        name = rng.choice([*means, *(each for each in means if each != "barrier")])
        if name == "barrier":
            callers, argument = range(THREADS), 0
        elif name in IN_WARPS:
            callers = rng.choice([range(32), *combinations(range(3), 2)])
            argument = sum(1 << thread for thread in callers)
        else:
            callers, argument = rng.sample(ACTIVE, rng.randint(1, 4)), rng.choice([0, 0, 0, 1])
        script |= {(block, thread, step): (name, argument) for thread in callers}
    return script


def has_race(script, tickets):
    """Replay a script, keeping for each thread the set of accesses that it comes after."""
    before, acquired, fenced, released = (defaultdict(frozenset) for _ in range(4))
    taken, done, pending, accesses = defaultdict(int), set(), sorted(script), []

    def is_next(key):
        return all((*key[:2], step) in done or (*key[:2], step) not in script for step in range(key[2]))

    def together(key):
        meets = script[key][0] in ("barrier", *IN_WARPS)
        return [each for each in ((key[0], t, key[2]) for t in ACTIVE) if each in script] if meets else [key]

    def can_run(key):
        name, argument = script[key]
        return all(map(is_next, together(key))) and (name != "ticket" or tickets[key] == taken[argument])

    while pending:
        key = next(filter(can_run, pending))
        (name, argument), me, group = script[key], key[:2], [each[:2] for each in together(key)]
        if name in ACCESSES:
            accesses.append((key, name, before[me] | acquired[me]))
            before[me] |= {key}
        elif name in ("fence", "block_fence"):
            fenced[me, name] |= before[me] | acquired[me]
        elif name == "ticket":
            acquired[me] |= released[argument] | released[argument, key[0]]
            released[argument] |= fenced[me, "fence"]
            released[argument, key[0]] |= fenced[me, "block_fence"]
            taken[argument] += 1
        else:
            for kind in ("fence", "block_fence"):
                fenced |= dict.fromkeys(product(group, [kind]), frozenset().union(*(fenced[t, kind] for t in group)))
            pooled = fenced[me, "fence"].union(fenced[me, "block_fence"], *(acquired[t] for t in group))
            acquired |= dict.fromkeys(group, pooled)
            if name != "shuffle":
                before |= dict.fromkeys(group, frozenset().union(*(before[t] for t in group)))
        done.update(together(key))
        pending = [each for each in pending if each not in done]

    def conflict(a, b, same_block):
        atomic = {"add", "block_add"} if same_block else {"add"}
        return {a, b} != {"read"} and not {a, b} <= atomic

    return any(
        conflict(a, b, first[0] == second[0]) and first not in known
        for (first, a, _), (second, b, known) in combinations(accesses, 2)
    )


@pytest.mark.parametrize("mode", [nullcontext, optimised])
@pytest.mark.parametrize("more", [[], IN_WARPS, FLAGS, IN_WARPS + FLAGS], ids=["alone", "warps", "flags", "all"])
def test_a_race_is_found_exactly_when_the_model_has_one(more, mode):
    means = ["barrier", *more]
    kernel, rng, verdicts = kernel_for(means), random.Random(len(more)), set()
    for _ in range(int(os.environ.get("RANDOM_SCRIPTS", "200"))):
        script, table = random_script(rng, means), np.zeros((2, BLOCKS, THREADS, STEPS), np.uint32)
        for key, (name, argument) in script.items():
            table[(slice(None), *key)] = NUMBERS[name], argument
        tickets = cp.zeros(table.shape[1:], cp.int32)
        arrays = cp.asarray(table[0].astype(np.int32)), cp.asarray(table[1]), cp.zeros(1, "i4"), cp.zeros(2, "i4")
        with mode(), cp.findings() as found:
            kernel((BLOCKS,), (THREADS,), (*arrays, tickets))
        active = {key: value for key, value in sorted(script.items()) if key[1] in ACTIVE}
        racy = has_race(active, tickets.get())
        assert {each.kind for each in found} == ({"race"} if racy else set()), str(active)
        verdicts.add(racy)
    assert verdicts == {True, False}


def test_with_no_room_for_more_clocks_a_note_says_so_and_nothing_is_blamed(capsys):
    code = """extern "C" __global__ void k(int* lock, int* total) {
        for (int k = 0; k < 1000; k++) {
            while (atomicCAS(lock, 0, 1)) {}
            *total += 1;
            __threadfence();
            atomicExch(lock, 0);
        }
    }"""
    lock, total, blocks = cp.zeros(1, cp.int32), cp.zeros(1, cp.int32), vector_clocks.ROOM // 250_000
    cp.RawKernel(code, "k")((blocks,), (1,), (lock, total))
    assert int(total[0]) == 1000 * blocks and "checks were reduced" in capsys.readouterr().out


def test_a_flag_that_is_passed_twice_is_one_flag():
    code = """extern "C" __global__ void k(volatile int* mine, volatile int* earlier, int* x) {
        int b = blockIdx.x;
        while (b && !earlier[b - 1]) {}
        *x += 1;
        __threadfence();
        mine[b] = 1;
    }"""
    flags, x = cp.zeros(3, cp.int32), cp.zeros(1, cp.int32)
    cp.RawKernel(code, "k")((3,), (1,), (flags, flags, x))
    assert int(x[0]) == 3
