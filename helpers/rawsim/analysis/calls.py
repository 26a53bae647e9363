"""Decide which functions are copied into their callers, and which keep one body and a stack frame."""

from collections import Counter

from rawsim.ptx.syntax import Function, Module, Symbol

_LARGEST_COPY = 1500  # instructions


def address_taken(module: Module) -> list[str]:
    """Return the functions that a pointer or a virtual call may lead to. A function's address is its place here."""
    operands = [x for variable in module.variables.values() for x in variable.initial]
    operands += [x for f in module.functions.values() for step in f.body if step.op != "call" for x in step.ins]
    names = {x.name for x in operands if isinstance(x, Symbol)}
    return [name for name, function in module.functions.items() if name in names and not function.entry]


def kept_functions(module: Module, kernel: Function) -> set[str]:
    """Return the device functions not to inline: recursive, called through a pointer, or large and called often."""
    indirect = address_taken(module)
    kept: set[str] = set()
    sizes: dict[str, int] = {}
    calls = Counter(step.ins[0] for f in module.functions.values() for step in f.body if step.op == "call")

    def visit(function: Function, path: tuple[str, ...]) -> None:
        """Walk the calls from `function`, note its size after inlining, and add to `kept` what must not be inlined."""
        size = len(function.body)
        for target in (step.ins[0] for step in function.body if step.op == "call"):
            if not isinstance(target, Symbol):
                kept.update(indirect)
            for name in [target.name] if isinstance(target, Symbol) else indirect:
                if name in path:
                    kept.add(name)
                elif name in module.functions and name not in sizes:
                    visit(module.functions[name], (*path, name))
                size += 0 if name in kept else sizes.get(name, 0)
        sizes[function.name] = size
        if size > _LARGEST_COPY and calls[Symbol(function.name)] > 1:
            kept.add(function.name)

    visit(kernel, (kernel.name,))
    return kept
