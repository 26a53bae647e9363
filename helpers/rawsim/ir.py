"""A small writer of LLVM IR text, in which generated code reads like Python.

llvmlite has a builder of its own, but building and printing its objects would take most of a first launch.
Addresses are plain 64-bit integers, and comparisons are unsigned unless they say otherwise. A value may be
a vector. An operation on a vector and a scalar repeats the scalar for each item.
"""

from __future__ import annotations

import ctypes
import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

I1, I8, I32, I64 = "i1", "i8", "i32", "i64"
# Without !unpredictable, LLVM turns a choice that depends on the data, such as match or mismatch, into a branch.
_WEIGHTS: dict[bool | None, str] = {None: ", !unpredictable !{}"}
_WEIGHTS[True] = ', !prof !{!"branch_weights", i32 2000, i32 1}'
_WEIGHTS[False] = ', !prof !{!"branch_weights", i32 1, i32 2000}'
_WIDE_VECTORS = '"prefer-vector-width"="512"'  # LLVM would keep to 256 bits on Intel's processors


def _binary(opcode: str) -> Callable[[Value, Value | int], Value]:
    """Return an operator method for Value that emits the LLVM instruction `opcode`, such as "add"."""
    return lambda self, other: self.op(opcode, other)


def _comparison(predicate: str) -> Callable[[Value, Value | int], Value]:
    """Return an operator method for Value that emits an `icmp` with this predicate, such as "ult"."""
    return lambda self, other: self.compare(predicate, other)


def vector_of(count: int, item: str) -> str:
    """Return the LLVM type of a vector, such as "<32 x i32>". With a count of 0, return the scalar type `item`."""
    return f"<{count} x {item}>" if count else item


def _suffix(value: Value) -> str:
    """Return a value's type as the name of an LLVM intrinsic spells it, such as "v32f32"."""
    item = {"float": "f32", "double": "f64"}.get(value.item, value.item)
    return f"v{value.count}{item}" if value.count else item


class Value:
    """An operand in generated code. A vector has `count` items of the type `item`, and a scalar has a count of 0.

    A vector of conditions that was made from an integer's bits keeps that integer, in `packed`, and logic is done on
    it. Without AVX-512, LLVM would take the bits apart one by one.
    """

    __slots__ = ("code", "count", "item", "packed", "text", "type")

    def __init__(self, code: Code, type: str, text: str) -> None:
        """Wrap an LLVM operand of the function `code`, given its type, such as "i64", and its text, such as "%v3"."""
        self.code, self.type, self.text = code, type, text
        self.count, self.item = 0, type
        self.packed: Value | None = None
        if type[0] == "<":
            count, self.item = type[1:-1].split(" x ")
            self.count = int(count)

    def __str__(self) -> str:
        """Return the operand as LLVM IR spells it, such as "i64 %v3"."""
        return f"{self.type} {self.text}"

    def __bool__(self) -> bool:
        """Raise TypeError, since a value in generated code cannot decide a Python `if`."""
        raise TypeError("A Value is known only when the generated code runs: use code.when().")

    @property
    def bits(self) -> int:
        """The width of an integer, or of each item."""
        return int(self.item[1:])

    def splat(self, count: int) -> Value:
        """Emit a broadcast of a scalar to a vector of `count` items.

        Return a vector, or a scalar with count 0, as it is.
        """
        if self.count or not count:
            return self
        type = vector_of(count, self.item)
        if self.text[0].isdigit():
            return Value(self.code, type, f"<{', '.join([str(self)] * count)}>")
        first = self.code.emit(type, f"insertelement {type} poison, {self}, i32 0")
        return self.code.emit(type, f"shufflevector {first}, {type} poison, <{count} x i32> zeroinitializer")

    def paired(self, other: Value | int) -> tuple[Value, Value]:
        """Return this value and `other` as operands of one shape: if only one is a vector, broadcast the scalar."""
        other = self.code.value(other, self.item)
        return self.splat(other.count), other.splat(self.count)

    def op(self, opcode: str, other: Value | int) -> Value:
        """Emit the LLVM instruction `opcode`, such as "ashr", on this value and `other`, and return its result."""
        if other == 0 and opcode == "add":
            return self
        a, b = self.paired(other)
        if a.packed is not None or b.packed is not None:
            assert opcode in ("and", "or", "xor")
            return a.mask().op(opcode, b.mask()).unpacked()
        if opcode == "add" and a.text.isdigit() and b.text.isdigit():
            return self.code.value(int(a.text) + int(b.text), a.type)
        return self.code.emit(a.type, f"{opcode} {a}, {b.text}")

    def compare(self, predicate: str, other: Value | int, kind: str = "icmp") -> Value:
        """Emit an `icmp` or `fcmp` of this value with `other`, and return the condition, or a vector of them."""
        a, b = self.paired(other)
        return self.code.emit(vector_of(a.count, I1), f"{kind} {predicate} {a}, {b.text}")

    def cast(self, opcode: str, item: str) -> Value:
        """Emit an LLVM cast, such as "sitofp", of a scalar or of each item of a vector to the type `item`."""
        return self.cast_whole(opcode, vector_of(self.count, item))

    def cast_whole(self, opcode: str, type: str) -> Value:
        """Emit an LLVM cast of the whole value to `type`, unless it has that type already."""
        return self if type == self.type else self.code.emit(type, f"{opcode} {self} to {type}")

    def resize(self, bits: int, signed: bool = False) -> Value:
        """Emit a truncation or an extension of an integer, or of each item of a vector, to `bits`."""
        if self.text.isdigit() and not signed:
            return self.code.value(int(self.text), f"i{bits}")
        return self.cast("trunc" if bits < self.bits else "sext" if signed else "zext", f"i{bits}")

    def choose(self, yes: Value | int, no: Value | int) -> Value:
        """Emit a `select`: the result is `yes` where this condition holds, and `no` elsewhere."""
        item = next((x.item for x in (yes, no) if isinstance(x, Value)), I64)
        yes, no = self.code.value(yes, item).splat(self.count).paired(no)
        if self.count and item == I1:
            return self & yes | ~self & no
        near = self if self.packed is None else self.packed.unpacked()  # LLVM sees one basic block at a time
        return self.code.emit(yes.type, f"select {near}, {yes}, {no}{_WEIGHTS[None]}")

    def intrinsic(self, name: str, *others: Value) -> Value:
        """Emit a call to an LLVM intrinsic such as "umax", whose first operand and result have this value's type.

        A further operand of one bit is a flag.
        """
        count = max(each.count for each in (self, *others))
        first, *rest = (each if each.type == I1 else each.splat(count) for each in (self, *others))
        return self.code.call(first.type, f"llvm.{name}.{_suffix(first)}", first, *rest)

    def lowest_bit(self) -> Value:
        """Emit code for the index of the lowest set bit, such as the first lane of a mask."""
        return self.intrinsic("cttz", self.code.value(0, I1))

    def highest_bit(self) -> Value:
        """Emit code for the index of the highest set bit, such as the last lane of a mask. There must be one."""
        return self.intrinsic("ctlz", self.code.value(1, I1)) ^ self.bits - 1

    def mask(self) -> Value:
        """Emit code that packs a vector of conditions into an integer, with the first in its lowest bit."""
        if self.packed is not None:
            return self.packed
        return self.cast_whole("bitcast", f"i{self.count}") if self.count else self

    def unpacked(self) -> Value:
        """Emit code that turns an integer's bits into a vector of conditions."""
        conditions = self.cast_whole("bitcast", vector_of(self.bits, I1))
        conditions.packed = self
        return conditions

    def any(self) -> Value:
        """Emit a test of whether any item of a vector of conditions holds."""
        return self.mask().ne(0) if self.count else self

    def at(self, index: Value | int) -> Value:
        """Emit code that extracts item `index` of a vector. A scalar is returned as it is."""
        if self.packed is not None:
            return (self.packed >> self.code.value(index).resize(self.count)).resize(1)
        return self.code.emit(self.item, f"extractelement {self}, {self.code.value(index)}") if self.count else self

    def picked(self, indices: Iterable[int], other: Value | None = None) -> Value:
        """Emit a `shufflevector` of the items at these indices. Those of `other` are numbered on from this one's."""
        order = self.code.constants(indices, I32)
        second = f"{self.type} poison" if other is None else other
        return self.code.emit(vector_of(order.count, self.item), f"shufflevector {self}, {second}, {order}")

    def reduce(self, how: str) -> Value:
        """Emit code that combines a vector's items into one scalar, by "or", "add", "umax" and the like."""
        return self.code.call(self.item, f"llvm.vector.reduce.{how}.{_suffix(self)}", self)

    def __invert__(self) -> Value:
        """Emit a bitwise not."""
        return self ^ -1

    __add__, __sub__, __mul__ = _binary("add"), _binary("sub"), _binary("mul")
    __floordiv__, __mod__ = _binary("udiv"), _binary("urem")
    __and__, __or__, __xor__ = _binary("and"), _binary("or"), _binary("xor")
    __lshift__, __rshift__ = _binary("shl"), _binary("lshr")
    __lt__, __le__, __gt__, __ge__ = _comparison("ult"), _comparison("ule"), _comparison("ugt"), _comparison("uge")
    eq, ne = _comparison("eq"), _comparison("ne")


class Variable:
    """A value that generated code can change."""

    def __init__(self, code: Code, type: str, name: str) -> None:
        """Wrap the LLVM `alloca` called `name`, which holds one value of `type`."""
        self._code, self.type, self.name = code, type, name

    def get(self) -> Value:
        """Emit a load of the variable, and return the loaded value."""
        return self._code.emit(self.type, f"load {self.type}, ptr {self.name}")

    def set(self, value: Value | int) -> None:
        """Emit a store of `value` into the variable."""
        self._code.do(f"store {self._code.value(value, self.type)}, ptr {self.name}")

    def add(self, amount: Value | int) -> None:
        """Emit code that adds `amount` to the variable."""
        self.set(self.get() + amount)


class Fields:
    """A ctypes structure of 64-bit fields at some address. Reading an attribute emits a load; setting it, a store."""

    address: Value

    def __init__(self, layout: type[ctypes.Structure], address: Value) -> None:
        """Wrap the address of a ctypes structure of type `layout`, so that its attributes emit loads and stores."""
        self.__dict__.update(_layout=layout, address=address)

    def place(self, name: str) -> Value:
        """Emit code for the address of the field `name`."""
        return self.address + getattr(self.__dict__["_layout"], name).offset

    def __getattr__(self, name: str) -> Value:
        """Emit a load of the structure's 64-bit field `name`, and return the value."""
        return self.address.code.load(self.place(name))

    def __setattr__(self, name: str, value: Value | int) -> None:
        """Emit a store of `value` to the structure's 64-bit field `name`."""
        self.address.code.store(self.place(name), value)


class Code:
    """One function, whose parameters and result are all i64.

    With `symbols`, its text holds no address of this process: each gets a name there, for the linker to fill in.
    """

    def __init__(self, name: str, parameters: int, symbols: dict[int, str] | None = None) -> None:
        """Start an empty LLVM function called `name`, with this many i64 parameters."""
        self.name, self._symbols = name, symbols
        self.parameters = [Value(self, I64, f"%p{index}") for index in range(parameters)]
        self.declarations: dict[str, str] = {}
        self._variables: list[str] = []
        self.lines: list[str] = []
        self._unreached = ""
        self._numbers = itertools.count()

    def text(self) -> str:
        """Return the function as LLVM IR."""
        head = f"define i64 @{self.name}({', '.join(map(str, self.parameters))}) nounwind {_WIDE_VECTORS} {{"
        return "\n".join([head, *self._variables, *self.lines, "ret i64 0", "}"])

    def value(self, value: Value | int, type: str = I64) -> Value:
        """Wrap a Python int as an LLVM constant of this type. Return a Value as it is."""
        if isinstance(value, Value):
            return value
        return Value(self, type, str(value & (1 << int(type[1:])) - 1))

    def constants(self, numbers: Iterable[int], item: str) -> Value:
        """Return an LLVM constant vector of these numbers, each of the integer type `item`."""
        items = [str(self.value(number, item)) for number in numbers]
        return Value(self, vector_of(len(items), item), f"<{', '.join(items)}>")

    def address_of(self, storage: ctypes.Structure | ctypes.Array[Any], offset: int = 0) -> Value:
        """Return the address of a ctypes object, plus `offset`, as an operand. Python must keep the object alive."""
        address = ctypes.addressof(storage)
        if self._symbols is None:
            return self.value(address + offset)
        name = self._symbols.setdefault(address, f"{self.name}_storage_{len(self._symbols)}")
        self.declarations[name] = f"@{name} = external global [0 x i8]"
        start = Value(self, I64, f"ptrtoint (ptr @{name} to i64)")
        return start + offset if offset else start

    def do(self, instruction: str) -> None:
        """Append an LLVM instruction that has no result to the function."""
        self.lines.append(instruction)

    def emit(self, type: str, instruction: str) -> Value:
        """Append an LLVM instruction that has a result of this `type`, and return that result as a Value."""
        name = f"%v{next(self._numbers)}"
        self.lines.append(f"{name} = {instruction}")
        return Value(self, type, name)

    def variable(self, initial: Value | int | None = None, type: str = I64, zeroed: bool = False) -> Variable:
        """Emit a stack variable, and return it.

        `initial` is stored at this point, and with `zeroed` 0 is stored at the function's start.
        """
        variable = Variable(self, type, f"%v{next(self._numbers)}")
        self._variables.append(f"{variable.name} = alloca {type}")
        if zeroed:
            self._variables.append(f"store {type} zeroinitializer, ptr {variable.name}")
        if initial is not None:
            variable.set(initial)
        return variable

    def scratch(self, size: int) -> Value:
        """Reserve `size` bytes on the generated function's stack, and return their address."""
        name = f"%v{next(self._numbers)}"
        self._variables.append(f"{name}.bytes = alloca [{size} x i8], align 64")
        self._variables.append(f"{name} = ptrtoint ptr {name}.bytes to i64")
        return Value(self, I64, name)

    def pointer(self, address: Value | int) -> Value:
        """Emit a cast of an integer address to LLVM's `ptr`."""
        value = self.value(address)
        return (
            Value(self, "ptr", f"inttoptr ({value} to ptr)") if value.text.isdigit() else value.cast("inttoptr", "ptr")
        )

    def load(self, address: Value | int, type: str = I64, volatile: bool = False) -> Value:
        """Emit a load of a `type` from an integer address, and return it. LLVM leaves a `volatile` one as it is."""
        return self.emit(type, f"load {'volatile ' * volatile}{type}, {self.pointer(address)}, align 1")

    def store(self, address: Value | int, value: Value | int, volatile: bool = False) -> None:
        """Emit a store of `value` at an integer address. LLVM leaves a `volatile` one as it is."""
        self.do(f"store {'volatile ' * volatile}{self.value(value)}, {self.pointer(address)}, align 1")

    def vector(self, items: list[Value]) -> Value:
        """Emit code that puts scalars together as a vector."""
        whole = Value(self, vector_of(len(items), items[0].type), "poison")
        for index, item in enumerate(items):
            whole = self.emit(whole.type, f"insertelement {whole}, {item}, i32 {index}")
        return whole

    def fill(self, address: Value | int, byte: Value | int, size: Value | int) -> None:
        """Emit a memset of `size` bytes at an address."""
        self.call("void", "llvm.memset.p0.i64", self.pointer(address), self.value(byte, I8), size, self.value(0, I1))

    def copy(self, target: Value | int, source: Value | int, size: Value | int) -> None:
        """Emit a memcpy of `size` bytes from the address `source` to the address `target`."""
        self.call("void", "llvm.memcpy.p0.p0.i64", self.pointer(target), self.pointer(source), size, self.value(0, I1))

    def prefetch(self, address: Value) -> None:
        """Emit a CPU prefetch of an address. That is harmless at any address."""
        self.call("void", "llvm.prefetch.p0", self.pointer(address), *(self.value(flag, I32) for flag in (0, 3, 1)))

    def store_where(self, address: Value, values: Value, active: Value) -> None:
        """Emit a masked store of the items of a vector for which `active` holds.

        The others are read and written back, so all must be in bounds.
        """
        values, full = values.splat(active.count), active.mask().eq(-1)
        with self.when(full, likely=True):
            self.store(address, values)
        with self.when(~full):
            # If it were not volatile, LLVM would use AVX2's masked store, which takes AMD's processors 40 steps.
            self.store(address, active.choose(values, self.load(address, values.type, volatile=True)))

    def call(self, type: str, name: str, *arguments: Value | int) -> Value:
        """Emit a call to the function `name`, declare it, and return its result of type `type`."""
        values = [self.value(argument) for argument in arguments]
        self.declarations[name] = f"declare {type} @{name}({', '.join(value.type for value in values)}) nounwind"
        instruction = f"call {type} @{name}({', '.join(map(str, values))})"
        if type != "void":
            return self.emit(type, instruction)
        self.do(instruction)
        return self.value(0)

    def label(self) -> str:
        """Return a new, unique name for an LLVM basic block."""
        return f"b{next(self._numbers)}"

    def place(self, label: str) -> None:
        """Start the LLVM basic block `label` here. The code before it falls through into it."""
        self.do(f"{label}:" if self._drop_empty_block() else f"br label %{label}\n{label}:")

    def jump(self, label: str) -> None:
        """Emit an unconditional branch to a label."""
        if not self._drop_empty_block():
            self.do(f"br label %{label}")
        self._unreached = f"{self.label()}:"
        self.do(self._unreached)

    def _drop_empty_block(self) -> bool:
        """Delete the unreachable label that follows the last jump, if nothing was emitted after it.

        Return True if so.
        """
        empty = bool(self.lines) and self.lines[-1] is self._unreached
        if empty:
            self.lines.pop()
        return empty

    def jump_if(self, condition: Value, label: str, likely: bool | None = None) -> None:
        """Emit a branch to a label that is taken if `condition` holds. `likely` is a hint for the optimiser."""
        otherwise = self.label()
        self.do(f"br {condition}, label %{label}, label %{otherwise}{_WEIGHTS[likely]}\n{otherwise}:")

    def switch(self, value: Value, cases: dict[int, str]) -> None:
        """Emit a `switch` that jumps to the label for `value`, or falls through if `cases` has none."""
        default, arms = self.label(), " ".join(f"{value.type} {case}, label %{to}" for case, to in cases.items())
        self.do(f"switch {value}, label %{default} [{arms}]\n{default}:")

    def give(self, result: Value | int = 0) -> None:
        """Emit a `ret` of `result` from the generated function."""
        self.do(f"ret {self.value(result)}\n{self.label()}:")

    @contextmanager
    def when(self, condition: Value, likely: bool | None = None) -> Iterator[None]:
        """Emit an `if`: the code emitted inside the `with` block runs only if `condition` holds."""
        inside, after = self.label(), self.label()
        self.do(f"br {condition}, label %{inside}, label %{after}{_WEIGHTS[likely]}\n{inside}:")
        yield
        self.place(after)

    @contextmanager
    def unless_doubted(self, done: str) -> Iterator[str]:
        """Emit a fast path: the `with` block gets a label that it can jump to in order to bail out.

        If its code runs to the end, it jumps to `done`. If it bails out, the code emitted after the block runs, as the
        slow path.
        """
        doubt = self.label()
        yield doubt
        self.do(f"br label %{done}\n{doubt}:")

    @contextmanager
    def count(self, start: Value | int, stop: Value | int, step: Value | int = 1) -> Iterator[Value]:
        """Emit a loop like `for index in range(start, stop, step)` around the `with` block, and yield the index."""
        counter, head = self.variable(start), self.label()
        self.place(head)
        index = counter.get()
        with self.when(index < stop):
            yield index
            counter.set(index + step)
            self.jump(head)

    @contextmanager
    def each_bit(self, mask: Value) -> Iterator[Value]:
        """Emit a loop over the set bits of `mask`, lowest first, around the `with` block. Yield the bit's index."""
        left, head = self.variable(mask, mask.type), self.label()
        self.place(head)
        bits = left.get()
        with self.when(bits.ne(0)):
            number = bits.lowest_bit().resize(64)
            left.set(bits & (bits - 1))
            yield number
            self.jump(head)


def module_text(functions: list[Code]) -> str:
    """Return some functions, and their declarations, as one module of LLVM IR."""
    declarations = {name: text for code in functions for name, text in code.declarations.items()}
    for code in functions:
        declarations.pop(code.name, None)
    return "\n".join([*declarations.values(), *(code.text() for code in functions)])
