"""Each PTX instruction that the tables of kernels compile to, on its edge values."""

import contextlib
import itertools
import math
from collections import defaultdict

import numpy as np
import pytest

import rawsim as cp
from rawsim.frontend import compile_source
from rawsim.ptx.parse import parse
from rawsim.settings import optimised
from tests.kernels.buggy import BUGGY
from tests.kernels.correct import CORRECT
from tests.rawsim.codegen.ptx_manual import FLOATS, Instruction, number, pattern, size

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

# Each of these is tested whether or not the compiler emits it, beside every other spelling that it does emit.
SPELLINGS = """
    abs.f64 add.f64 and.b32 bfe.u32 bfind.shiftamt.u32 brev.b32 clz.b32 copysign.f32 cos.approx.ftz.f32 cvt.f32.f16
    div.s32 dp4a.s32.s32 ex2.approx.ftz.f32 fma.rn.f32 lg2.approx.ftz.f32 mad.wide.u32 max.s32 min.s32 mov.b32 mul.f64
    mul24.lo.s32 mul24.hi.u32 neg.s32 not.b32 or.b32 popc.b32 prmt.b32 rcp.rn.f64 rem.s32 rsqrt.approx.ftz.f32 sad.s32
    selp.b32 setp.eq.s32 shf.l.wrap.b32 shl.b32 shr.s32 sin.approx.ftz.f32 sqrt.rn.f64 sub.f64 xor.b32
    vabsdiff4.u32.u32.u32.add"""
COMPUTING = sorted({spelling.partition(".")[0] for spelling in SPELLINGS.split()})
TESTED_BELOW = "addc subc madc atom ld st cvta shfl vote match redux activemask bar brx"
# These take no value. Every kernel of the tables depends on them, and test_survival.py has their worst cases.
CONTROL = "label bra call ret trap membar"


@pytest.fixture(scope="module")
def emitted():
    spellings = defaultdict(set)
    for spelling in SPELLINGS.split():
        spellings[spelling.partition(".")[0]].add(spelling)
    for mode, type in itertools.product(("rn", "rz", "rm", "rp"), ("s16", "u16", "s32", "u32", "s64", "u64")):
        spellings["cvt"] |= {f"cvt.{mode}.f16.{type}", f"cvt.{mode}i.{type}.f16"}
        spellings["cvt"] |= {f"cvt.{mode}.f16.f32", f"cvt.{mode}.f16.f64"}
    for op, mode, type in itertools.product(("add", "mul", "fma", "div", "sqrt"), ("rz", "rm", "rp"), ("f32", "f64")):
        spellings[op].add(f"{op}.{mode}.{type}")
    for case in CORRECT + BUGGY:
        with contextlib.suppress(cp.KernelError):
            ptx = compile_source(case.code, (), [case.entry] if case.entry else []).ptx
            for step in (step for function in parse(ptx).functions.values() for step in function.body):
                spellings[step.op].add(".".join([step.op, *step.mods]).removesuffix("x2"))  # pairs are tested below
    return spellings


def edges(type):
    if type in FLOATS:
        info = np.finfo(FLOATS[type])
        sizes = (0, info.smallest_subnormal, info.tiny, 0.5, 1, 1 + info.eps, 2.5, 1 / 3, 2.0**31, 2.0**63, info.max)
        return [pattern(sign * x, type) for x in (*sizes, math.inf) for sign in (1, -1)] + [pattern(math.nan, type)]
    top = 1 << size(type)
    small = (0, 1, 2, 7, 31, 32, 33, 63, 64, 255, 256, 0x89ABCDEF_C3A5F08E)
    return sorted({x % top for x in (*small, top // 2 - 1, top // 2, top // 2 + 1, top - 2, top - 1)})


def kernel_of(*bodies):
    """Runs one of these bodies of C statements. Each reads the words `a`, `b` and `c`, and sets `r`."""
    choice = "".join(f"if (which == {which}) {{ {body} }}\n" for which, body in enumerate(bodies))
    code = f"""typedef unsigned long long u64;
    extern "C" __global__ void k(const u64* in, u64* out, int which) {{
        int t = blockIdx.x * blockDim.x + threadIdx.x;
        u64 a = in[3 * t], b = in[3 * t + 1], c = in[3 * t + 2], r;
        {choice}
        out[t] = r;
    }}"""
    return cp.RawKernel(code, "k")


def launched(kernel, rows, which=0, block=1):
    out = cp.empty(len(rows), cp.uint64)
    words = np.array([(*row, 0, 0)[:3] for row in rows], np.uint64)
    kernel((len(rows) // block,), (block,), (cp.asarray(words), out, np.int32(which)))
    return out.tolist()


def on_rows(body, rows, block=1):
    return launched(kernel_of(body), rows, block=block)


def launched_in_warps(kernel, rows, which=0):
    with optimised():  # which runs a warp as one vector
        return launched(kernel, [*rows, *[rows[0]] * (-len(rows) % 32)], which, 32)[: len(rows)]


def in_both_tiers(body, rows):
    """The results, which optimised code must give too."""
    results = on_rows(body, rows)
    assert launched_in_warps(kernel_of(body), rows) == results
    return results


def assembly(lines, takes, gives):
    """PTX that reads the registers x0, x1 and x2, and writes y."""

    def register(name, type):
        return f".reg .{'pred' if type == 'pred' else f'b{max(size(type), 16)}'} {name};"

    text = [register("y", gives)]
    for k, type in enumerate(takes):
        load = f"setp.ne.u64 x{k}, %{k + 1}, 0" if type == "pred" else f"cvt.u{max(size(type), 16)}.u64 x{k}, %{k + 1}"
        text += [register(f"x{k}", type), f"{load};"]
    text += [lines, "selp.u64 %0, 1, 0, y;" if gives == "pred" else f"cvt.u64.u{max(size(gives), 16)} %0, y;"]
    return f'asm volatile("{{ {" ".join(text)} }}" : "=l"(r) : "l"(a), "l"(b), "l"(c));'


def instruction(spelling, manual):
    operands = ", ".join(f"x{k}" for k in range(len(manual.takes)))
    return assembly(f"{spelling} y, {operands};", manual.takes, manual.gives)


def test_every_opcode_of_the_tables_is_tested_here(emitted):
    assert set(emitted) - {*COMPUTING, *TESTED_BELOW.split(), *CONTROL.split()} == set()


@pytest.mark.parametrize("op", COMPUTING)
def test_an_instruction_gives_what_the_manual_says(op, emitted):
    manuals = {spelling: Instruction(spelling) for spelling in sorted(emitted[op])}
    kernel = kernel_of(*itertools.starmap(instruction, manuals.items()))
    for which, (spelling, manual) in enumerate(manuals.items()):
        rows = list(itertools.product(*map(edges, manual.takes)))
        results, in_warps = launched(kernel, rows, which), launched_in_warps(kernel, rows, which)
        for row, *words in zip(rows, results, in_warps, strict=True):
            wanted = manual(*row)
            for got in (number(word, manual.gives) for word in set(words)):
                same = wanted is None or repr(got) == repr(wanted)
                close = manual.approximate and math.isclose(got, wanted, rel_tol=1e-6)
                assert same or close, (spelling, [*map(number, row, manual.takes)], got, wanted)


@pytest.mark.parametrize(
    ("lines", "wanted"),
    [
        ("add.cc.u32 y, x0, x1; addc.u32 y, x2, 0;", lambda a, b, c: c + (a + b >> 32)),
        ("add.cc.u32 y, x0, 1; addc.cc.u32 y, x1, x2; addc.u32 y, 0, 0;", lambda a, b, c: b + c + (a + 1 >> 32) >> 32),
        ("sub.cc.u32 y, x0, x1; subc.u32 y, x2, 0;", lambda a, b, c: c - (a < b)),
        ("sub.cc.u32 y, x0, 1; subc.cc.u32 y, x1, x2; subc.u32 y, 0, 0;", lambda a, b, c: -(b < c + (a < 1))),
        ("mad.lo.cc.u32 y, x0, x1, x2; madc.hi.u32 y, x0, x1, 0;", lambda a, b, c: a * b + c >> 32),
        (
            "add.cc.u32 y, x0, 1; madc.lo.cc.u32 y, x1, x1, x2; addc.u32 y, 0, 0;",
            lambda a, b, c: b * b % 2**32 + c + (a + 1 >> 32) >> 32,
        ),
    ],
)
def test_a_carry_goes_on_to_the_next_instruction(lines, wanted):
    rows = list(itertools.product(edges("u32"), repeat=3))
    assert on_rows(assembly(lines, ["u32"] * 3, "u32"), rows) == [wanted(*row) % 2**32 for row in rows]


@pytest.mark.parametrize("name", ["add", "sub.sat", "mul", "fma.rn"])
def test_each_of_a_pair_of_halves_is_computed_by_itself(name):
    manual = Instruction(f"{name}.f16")
    count, lows = len(manual.takes), list(itertools.product(edges("f16"), repeat=len(manual.takes)))
    rows = [np.add(low, np.left_shift(high, 16)) for low, high in zip(lows, reversed(lows), strict=True)]
    lines = f"{name}.f16x2 y, {', '.join(f'x{k}' for k in range(count))};"
    words, wanted = in_both_tiers(assembly(lines, ["u32"] * count, "u32"), rows), [repr(manual(*low)) for low in lows]
    assert [repr(number(word, "f16")) for word in words] == wanted
    assert [repr(number(word >> 16, "f16")) for word in words] == wanted[::-1]


def test_every_half_and_every_tie_between_two_converts_as_in_numpy():
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    halves = np.sort(halves[~np.isnan(halves)])
    wide = in_both_tiers(assembly("cvt.f64.f16 y, x0;", ["f16"], "f64"), halves.view(np.uint16)[:, None])
    np.testing.assert_array_equal(wide, halves.astype(float).view(np.uint64))
    ties = (halves[1:].astype(float) + halves[:-1]) / 2
    ties = np.concatenate([ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf), [65519.9, 65520]])
    narrow = in_both_tiers(assembly("cvt.rn.f16.f64 y, x0;", ["f64"], "f16"), ties.view(np.uint64)[:, None])
    np.testing.assert_array_equal(narrow, ties.astype(np.float16).view(np.uint16))


@pytest.mark.parametrize(
    ("name", "type", "combine"),
    [
        *((name, type, combine) for name, combine in (("add", np.add), ("min", np.minimum), ("max", np.maximum))
          for type in ("int", "unsigned")),
        *((name, "unsigned", getattr(np, f"bitwise_{name}")) for name in ("and", "or", "xor")),
    ],
)  # fmt: skip
def test_a_warp_reduction_covers_the_lanes_of_its_mask(name, type, combine):
    dtype, masks = {"int": np.int32, "unsigned": np.uint32}[type], edges("u32")
    values = np.random.default_rng(0).choice(masks, 32).astype(dtype)
    rows = [(int(value) % 2**32, mask) for mask in masks for value in values]
    body = f"r = b >> threadIdx.x & 1 ? (unsigned)__reduce_{name}_sync(b, ({type})a) : 0;"
    members = [mask >> np.arange(32) & 1 == 1 for mask in masks]
    wanted = [int(combine.reduce(values[lanes])) % 2**32 if mine else 0 for lanes in members for mine in lanes]
    assert on_rows(body, rows, 32) == wanted


def test_an_atomic_stores_its_result_and_returns_the_old_value(emitted):
    special = {
        "exch": lambda old, b, c: b,
        "cas": lambda old, b, c: c if old == b else old,
        "inc": lambda old, b, c: 0 if old >= b else old + 1,
        "dec": lambda old, b, c: b if old == 0 or old > b else old - 1,
    }
    atomics = [(spelling, *spelling.replace(".noftz", "").split(".")[-2:]) for spelling in sorted(emitted["atom"])]
    assert {op for _, op, _ in atomics} >= {"add", "min", "max", "and", "or", "xor", *special}
    updates = (
        assembly(f"{spelling} y, [x0], x1{', x2' * (op == 'cas')};", ["u64", type, type], type)
        for spelling, op, type in atomics
    )
    kernel = kernel_of(
        *(f"u64 old = out[t] = a; a = (u64)(out + t); {update} assert(r == old); r = out[t];" for update in updates)
    )
    for which, (spelling, op, type) in enumerate(atomics):
        rows = [(a, b, 5) for a, b in itertools.product(edges(type), repeat=2)]
        manual = special.get(op) or (lambda a, b, c, plain=f"{op}.ftz.{type}": Instruction(plain)(a, b))
        got = [repr(number(word, type)) for word in launched(kernel, rows, which)]
        assert got == [repr(manual(*row)) for row in rows], spelling


@pytest.mark.parametrize("space", ["__shared__ u64 home[1];", "u64 home[1];", "u64* home = out + t;"])
@pytest.mark.parametrize(
    ("c_type", "type"), [("signed char", "s8"), ("unsigned short", "u16"), ("int", "s32"), ("long long", "s64")]
)
def test_a_store_changes_only_its_bytes_and_a_load_extends_by_its_sign(space, c_type, type):
    rows = [(a, 2**64 - 1 - a) for a in edges("u64") + edges(type)]
    body = f"{space} *home = b; *({c_type}*)home = a; r = (long long)*({c_type}*)home + *home;"
    kept = [b >> size(type) << size(type) | a % (1 << size(type)) for a, b in rows]
    assert on_rows(body, rows) == [(number(word, type) + word) % 2**64 for word in kept]


@pytest.mark.parametrize("mode", ["", "_up", "_down", "_xor"])
def test_a_shuffle_at_the_ends_of_its_segment(mode):
    def source(lane, step, width):
        start = lane - lane % width
        other = {"": start + step % width, "_up": lane - step, "_down": lane + step, "_xor": lane ^ step}[mode]
        return other if start * (mode != "_xor") <= other < start + width else lane

    rows = [(lane, step, width) for step in (0, 1, 7, 8, 31) for width in (1, 8, 32) for lane in range(32)]
    assert on_rows(f"r = __shfl{mode}_sync(~0u, (int)a, b, c);", rows, 32) == [source(*row) for row in rows]
    with optimised():  # the step and the width are the first lane's, so that all lanes are known to share them
        body = f"const u64* first = in + 96 * blockIdx.x; r = __shfl{mode}_sync(~0u, (int)a, first[1], first[2]);"
        shuffled = on_rows(body, rows, 32)
    assert shuffled == [source(*row) for row in rows]


@pytest.mark.parametrize("type", ["long long", "u64"])
def test_a_warp_divides_64_bits_by_a_constant(type):
    rows = [(word,) for word in (edges("u64") * 2)[:32]]
    for divisor in (1, 2, 7, 1 << 40):
        with optimised():
            got = on_rows(f"r = ({type})a / {divisor} * 3 + ({type})a % {divisor};", rows, 32)
        numbers = [number(word, "u64" if type == "u64" else "s64") for (word,) in rows]
        assert got == [(abs(n) // divisor * 3 + abs(n) % divisor) * (-1 if n < 0 else 1) % 2**64 for n in numbers]


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ("r = __ballot_sync(~0u, a);", lambda mask, mine: mask),
        ("r = !!__all_sync(~0u, a);", lambda mask, mine: mask == 2**32 - 1),
        ("r = !!__any_sync(~0u, a);", lambda mask, mine: mask != 0),
        ("r = !!__uni_sync(~0u, a);", lambda mask, mine: mask in (0, 2**32 - 1)),
        ("r = __match_any_sync(~0u, (int)a);", lambda mask, mine: mask if mine else 2**32 - 1 - mask),
        ("int p; r = !!__match_all_sync(~0u, (int)a, &p);", lambda mask, mine: mask in (0, 2**32 - 1)),
        ("r = 0; if (a) r = __activemask();", lambda mask, mine: mask * mine),
        ("r = __syncthreads_count(a);", lambda mask, mine: mask.bit_count()),
        ("r = !!__syncthreads_and(a);", lambda mask, mine: mask == 2**32 - 1),
        ("r = !!__syncthreads_or(a);", lambda mask, mine: mask != 0),
    ],
)
def test_a_vote_of_none_one_or_all(body, wanted):
    rows = [(mask >> lane & 1, mask) for mask in edges("u32") for lane in range(32)]
    assert on_rows(body, rows, 32) == [wanted(mask, mine) for mine, mask in rows]


def test_a_switch_at_both_ends_of_its_table():
    cases = " ".join(f"case {k}: r = {k * k + 1}; break;" for k in range(8))
    rows = [(word,) for word in (*edges("u32"), 8)]
    assert on_rows(f"switch ((int)a) {{ {cases} default: r = 0; }}", rows) == [(a * a + 1) * (a < 8) for (a,) in rows]


def test_a_fused_multiply_add_rounds_down_whatever_the_sizes_of_its_terms():
    random, manual = np.random.default_rng(0), Instruction("fma.rm.f32")
    shape = (3, 4096)  # few bits make ties and exact sums common
    values = random.integers(-(1 << 24), 1 << 24, shape) >> random.integers(0, 24, shape)
    rows = np.ldexp(values, random.integers(-40, 20, shape)).astype(np.float32).view(np.uint32).T.tolist()
    with optimised():
        words = on_rows(instruction("fma.rm.f32", manual), rows, block=32)
    assert [repr(number(word, "f32")) for word in words] == [repr(manual(*row)) for row in rows]
