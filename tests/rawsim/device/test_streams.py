"""Streams, events and graphs: what a capture refuses, and races between streams."""

import random

import numpy as np
import pytest

import rawsim as cp
from rawsim.device import ordering
from rawsim.settings import optimised

MODULE = cp.RawModule(
    code="""extern "C" __global__ void put(int* x, int first, int step) {
        x[first + step * threadIdx.x] = 7;
    }
    extern "C" __global__ void look(const int* x, int* out, int first) { out[threadIdx.x] = x[first + threadIdx.x]; }
    extern "C" __global__ void count(int* x) { atomicAdd(x, 1); }
    extern "C" __global__ void put_bytes(char* x, int first) { x[first + threadIdx.x] = 7; }"""
)


def put(x, stream=None, first=0, step=1):
    MODULE.get_function("put")((1,), (4,), (x, first, step), stream=stream)


def look(x, stream=None, first=0):
    MODULE.get_function("look")((1,), (4,), (x, cp.empty(4, cp.int32), first), stream=stream)


def count(x, stream):
    MODULE.get_function("count")((1,), (4,), (x,), stream=stream)


def put_bytes(x, stream, first):
    MODULE.get_function("put_bytes")((1,), (4,), (x.view(cp.int8), first), stream=stream)


def races(script):
    """`a` and `b` are non-blocking streams, and `c` and `d` ordinary ones."""
    names = {name: cp.cuda.Stream(non_blocking=name in "ab") for name in "abcd"}
    with cp.findings() as found:
        exec(script, globals() | names | {"x": cp.zeros(8, cp.int32), "host": np.zeros(8, np.int32)})
    assert {each.kind for each in found} <= {"race"}
    return found


CAPTURE = "a.begin_capture(); b.wait_event(a.record()); {}; a.wait_event(b.record()); graph = a.end_capture()\n"
RACY = [
    "put(x, a); x.get()",
    "put(x, a); int(x[3])",
    "put(x, a); x.sum()",
    "for n in range(150): put(x, a, 4); look(x, a)\nput(x, b)",
    "put(x, c); put(x, c); put(x); put(x, d, 4); put(x, c); put(x, c, 4)",
    "put(x, a); x.copy()",
    "put(x, a); x[[7, 2]]",
    "put(x, a); x.set(host)",
    "put(x, a); x[::3] = 1",
    "put(x, a); x += 1",
    "put(x, a); put(x, b, 3)",
    "put(x, c); put(x, d)",
    "put(x, c); look(x, d)",
    "look(x, c); put(x, d)",
    "look(x, a); x.fill(1)",
    "look(x, a); look(x, b); put(x, b)",
    "look(x); put(x, a)",
    "put(x); look(x, a)",
    "put(x[2:], a); x[5].get()",
    "x.set(host, c); look(x, d)",
    "count(x, a); look(x, b)",
    "put(x, a); put_bytes(x, b, 15)",
    "put(x, a); b.synchronize(); x.get()",
    "put(x, a); cp.cuda.Stream.null.synchronize(); x.get()",
    "event = a.record(); put(x, a); b.wait_event(event); look(x, b)",
    "event = a.record(); put(x, a); event.synchronize(); x.get()",
    "put(x, a); a.synchronize(); put(x, a); x.get()",
    "put(x, a)\nfor _ in range(200): put(x, a, 4)\nx[0].get()",
    "with c: y = cp.asarray(host)\nlook(y, d)",
    "with c: y = x + 1\nlook(y, d)",
    CAPTURE.format("put(x, a)") + "graph.launch(a); x.get()",
    CAPTURE.format("put(x, a); look(x, b)") + "graph.launch()",
]
ORDERED = [
    "put(x, a); x.get(a)",
    "put(x, c); x.get()",
    "put(x); look(x, c)",
    "put(x, c); x += 1; put(x, d)",
    "put(x, a); put(x, a); look(x, a)",
    "with a: put(x); x += 1; x.get()\nx.get()",
    "put(x, a); a.synchronize(); put(x, b)",
    "put(x, a); assert a.done; x.get()",
    "put(x, a); cp.cuda.Device().synchronize(); x.get()",
    "put(x, c); cp.cuda.Stream.null.synchronize(); put(x, a)",
    "put(x, a); a.record().synchronize(); x.get()",
    "put(x, a); b.wait_event(a.record()); c.wait_event(b.record()); x.get()",
    "put(x); a.wait_event(cp.cuda.Stream.null.record()); put(x, a)",
    "put(x, a); put(x, b, 4)",
    "put(x, a, 0, 2); put(x, b, 1, 2)",
    "put(x[:4], a); put(x[4:], b); x[:4].get(a)",
    "put(x, a, 0, 2); x[1::2] = 1; x[[1, 7]].get()",
    "put(x, a); put_bytes(x, b, 16)",
    "x[:4].set(host[:4], c); look(x, c); x[4:].set(host[4:], d); look(x, d, 4)",
    "look(x, a); look(x, b); x.get()",
    "count(x, a); count(x, b)",
    "y = cp.arange(8).astype(cp.int32) * 2; put(y, a)",
    "with c: y = cp.asarray(host, blocking=True)\nlook(y, d)",
    "with cp.checks('bounds'): put(x, a); x.get()",
    CAPTURE.format("put(x, a); put(x, b, 4)") + "x.get(); graph.launch(c); graph.launch(c); x.get()",
    CAPTURE.format("put(x, a); b.wait_event(a.record()); put(x, b)") + "graph.launch(); graph.launch(); x.get()",
]


@pytest.mark.parametrize("script", RACY)
def test_work_that_nothing_orders_is_one_race(script):
    assert len(races(script)) == 1


@pytest.mark.parametrize("script", ORDERED)
def test_work_that_is_ordered_or_apart_is_no_race(script):
    assert races(script) == []


def test_optimised_code_finds_the_same():
    with optimised():
        assert [len(races(script)) for script in RACY + ORDERED] == [1] * len(RACY) + [0] * len(ORDERED)


@pytest.mark.parametrize("work", [put, lambda x: x.fill(1)])
def test_work_from_before_the_stream_was_made_counts(work, monkeypatch):
    monkeypatch.setattr(ordering, "others", set())
    x = cp.zeros(8, cp.int32)
    work(x[4:])
    look(x, stream := cp.cuda.Stream(non_blocking=True))
    with pytest.raises(cp.KernelError, match=r"look read x\[4\]"):
        look(x, stream, 4)


def test_the_message_names_the_element_the_line_and_the_cure():
    (found,) = races("put(x[2:], a, 1); x.get()")
    assert str(found).splitlines() == [
        "Race between streams: put wrote x[1], and a copy to the host read the same element.",
        "",
        "   2 |         x[first + step * threadIdx.x] = 7;",
        "",
        "The first was sent to a non-blocking stream, and the second to the default stream. Nothing makes one wait for "
        "the other, so on a GPU either can be first.",
        "Send both to one stream, or call .synchronize() on the first stream in between. To order them without "
        "stopping Python: second.wait_event(first.record()).",
    ]
    assert (found.line, found.array, found.element) == (2, "x", 1)


@pytest.mark.parametrize("seed", range(10))
def test_the_first_race_of_a_random_program_is_that_of_a_graph_of_its_steps(seed):
    """The oracle keeps, for each step, the set of all the steps before it."""
    draw = random.Random(seed)
    for _ in range(20):
        streams = [cp.cuda.Stream.null, *(cp.cuda.Stream(non_blocking=n > 1) for n in range(4))]
        x, before, host, steps = cp.zeros(12, cp.int32), [set() for _ in streams], set(), []
        with cp.findings() as found:
            for _ in range(12):
                s, other, first = draw.randrange(5), draw.randrange(5), draw.randrange(9)
                action = draw.choice(["put", "look", "look", "fill", "wait", "wait", "synchronize"])
                joined = other if action == "wait" else s
                before[joined] |= host.union(*(before[:3] if joined == 0 else before[:1] if joined < 3 else ()))
                if action == "wait":
                    streams[s].wait_event(streams[other].record())
                    before[s] |= before[other].union(*(before[:3] if s == 0 else before[:1] if s < 3 else ()))
                elif action == "synchronize":
                    streams[s].synchronize()
                    host |= before[s]
                else:
                    with streams[s]:
                        x[first : first + 4].fill(1) if action == "fill" else globals()[action](x, first=first)
                    open_steps = [step for n, step in enumerate(steps) if n not in before[s]]
                    racy = any(abs(at - first) < 4 and {did, action} != {"look"} for did, at in open_steps)
                    assert bool(found) == racy
                    if racy:
                        break
                    before[s].add(len(steps))
                    steps.append((action, first))


@pytest.mark.parametrize("expression", ["cp.where(x > 1)", "x.nonzero()", "x[x > 1]", "cp.unique(x)", "cp.bincount(x)"])
def test_a_capture_refuses_a_result_whose_size_depends_on_the_values(expression):
    x = cp.arange(4)
    with pytest.raises(RuntimeError, match="has to wait for the device"), cp.cuda.Stream() as stream:
        stream.begin_capture()
        cp.where(x > 1, x, 0)
        eval(expression, {"cp": cp, "x": x})
