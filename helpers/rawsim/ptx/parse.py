"""Parse PTX text into a Module."""

import math
import re
from collections import ChainMap

from rawsim.errors import Unsupported
from rawsim.frontend.compiled import SOURCE_NAME
from rawsim.ptx.syntax import BITS, Declaration, Function, Instruction, Module, Not, Operand, Reg, Special, Symbol

_COMMENT = re.compile(r"(\"[^\"\n]*\")|//[^\n]*|/\*.*?\*/", re.S)
_SECTION = re.compile(r"\.section\s+\.(\w+)\s*\{([^}]*)\}")
_FILE = re.compile(r"\.file\s+(\d+)\s+\"([^\"]*)\"")
_STATEMENT = re.compile(
    r"""\s*(?: \.(?:loc|file|version|target|address_size)\s[^\n]* | [{};] | [\w$]+\s*:(?!:)
             | (?:\.\w+\s+)*\.(?:func|entry)\b[^{;]* | [^;]+ )""",
    re.X,
)
_HEADER = re.compile(r"\.(func|entry)\s*(?:\(([^)]*)\))?\s*([\w$]+)\s*(?:\(([^)]*)\))?(.*)", re.S)
_DECLARATION = re.compile(r"((?:\.\w+\s*(?:\d+\s+)?)+)([\w$%]+)\s*((?:\[\d*\])*)\s*(?:=(.*))?", re.S)
_INSTRUCTION = re.compile(r"(?:@(!?[\w$%]+)\s+)?([\w.:]+)\s*(.*)", re.S)
_OPERAND = re.compile(r"\{[^}]*\}|\[[^\]]*\]|\([^)]*\)|[^,\s][^,]*")
_OFFSET = re.compile(r"(?:generic\()?([\w$%]+)\)?\s*(?:\+?\s*(-?\w+))?$")
_SPACES = ("param", "local", "shared", "const", "global")
_NO_RESULT = {"st", "red", "bra", "brx", "bar", "barrier", "nanosleep", "prefetch", "prefetchu"}
_ACCESSES = {"ld", "ldu", "st", "atom", "red"}
# The analysis adds these, and takes their operands on trust. An asm statement could spell them too.
_NOT_PTX = {"extern", "forwarded", "label", "narrow", "require", "return", "unset", "widen", "yield"}
_MOST_REGISTERS = 1 << 20


def parse(text: str) -> Module:
    """Return the functions, variables and debug sections of PTX text. Raise Unsupported for what cannot be run."""
    module = Module(sections=dict(_SECTION.findall(re.sub(r"//[^\n]*", "", text[text.find(".section") :]))))
    own_files = {number for number, path in _FILE.findall(text) if path.endswith(SOURCE_NAME)}
    code = _COMMENT.sub(r"\1", text.partition(".section")[0])
    statements = iter([statement.strip() for statement in _STATEMENT.findall(code)])
    for statement in statements:
        if header := _HEADER.search(statement) if not statement.startswith(".file") else None:
            if next(statements) == "{":
                body = _Body(own_files)
                while body.read(next(statements)):
                    pass
                module.functions[header[3]] = _function(header, body)
                module.variables |= {name: v for name, v in body.variables.items() if v.space in _SPACES[2:]}
        elif variable := _variable(statement):
            module.variables[variable.name] = variable
    return module


def _function(header: re.Match[str], body: "_Body") -> Function:
    """Build a Function from its header and its body."""
    kind, results, name, parameters, directives = header.groups("")

    def declared(text: str) -> tuple[Declaration, ...]:
        """Parse a comma-separated list of PTX parameters."""
        return tuple(filter(None, (_variable(part.strip()) for part in text.split(","))))

    bound = re.search(r"\.maxntid([\d,\s]+)", directives)
    threads = math.prod(map(int, bound[1].split(","))) if bound else 1024
    # Most labels are there only for the debug information.
    used = {x for step in body.code for x in (step.ins if step.op in ("bra", "brx") else step.outs)}
    code: list[Instruction] = []
    labels = {}
    for step in body.code:
        if step.op == "label" and isinstance(step.ins[0], Symbol):
            labels[step.ins[0].name] = len(code)
        if step.op != "label" or step.ins[0] in used:
            code.append(step)
    signature = name, kind == "entry", declared(parameters), declared(results)
    return Function(*signature, code, body.variables, threads, labels, body.registers)


def _variable(statement: str) -> Declaration | None:
    """Return the variable that a statement declares, or None."""
    match = _DECLARATION.match(re.sub(r"\.attribute\([^)]*\)", "", statement))
    words = re.findall(r"\.(\w+)", match[1]) if match else []
    space = next((word for word in words if word in _SPACES), None)
    if not match or not space:
        return None
    if {"texref", "surfref", "samplerref"} & set(words):
        raise Unsupported("textures and surfaces")
    item = next(BITS[word] for word in words if word in BITS) // 8
    initial = tuple(_constant(part) for part in re.findall(r"[^,{}\s]+", match[4] or ""))
    count = math.prod(int(size or len(initial)) for size in re.findall(r"\[(\d*)\]", match[3]))
    return Declaration(match[2], space, item * count, item, bool(match[3]), "extern" in words, initial)


def _constant(text: str) -> Operand:
    """Parse a number, or a symbol with an offset. A float in hexadecimal gives its bits."""
    if masked := re.fullmatch(r"0[xX](\w+)\((.*)\)", text):
        # One byte of an address, in a packed initialiser. The first of the eight stands for them all.
        return _constant(masked[2]) if int(masked[1], 16) == 0xFF else 0
    if text[0] not in "-0123456789":
        match = _OFFSET.match(text)
        if not match:
            raise Unsupported(f"the PTX operand {text}")
        return Symbol(match[1], int(match[2] or "0", 0))
    if text[:2] in ("0f", "0F", "0d", "0D"):
        return int(text[2:], 16)
    return float(text) if "." in text else int(text.rstrip("U"), 0)


def _is_well_formed(access: Instruction) -> bool:
    """Return True if an access moves as many values as its type says, so that its bounds check covers them all."""
    vectors = [int(mod[1:]) for mod in access.mods if mod in ("v2", "v4", "v8")]
    values = len(access.ins) - 1 if access.op == "st" else len(access.outs) if access.op in ("ld", "ldu") else 1
    return access.type != "pred" and len(vectors) <= 1 and values == math.prod(vectors)


class _Body:
    """A reader of a function's statements. Braces open scopes, in which names may be declared afresh."""

    def __init__(self, own_files: set[str]) -> None:
        """Start parsing a PTX function's body.

        `own_files` has the numbers of the `.file`s that are the user's source.
        """
        self.code: list[Instruction] = []
        self.variables: dict[str, Declaration] = {}
        self.registers: dict[str, Reg] = {}
        self._own_files = own_files
        self._names: ChainMap[str, Operand] = ChainMap()
        self._scopes = [0]
        self._lines: tuple[int, ...] = ()

    def read(self, statement: str) -> bool:
        """Parse one PTX statement into the function's code or declarations. Return False at its closing brace."""
        if statement == "{":
            self._names = self._names.new_child()
            self._scopes.append(len(self.code))
        elif statement == "}":
            self._names = self._names.parents
            self._localise_labels(self._scopes.pop())
        elif statement.startswith(".loc") and not statement.startswith(".local"):
            places = re.findall(r"(?:\.loc|inlined_at)\s+(\d+)\s+(\d+)", statement)
            # Line 0 marks code with no line of its own, and a header's lines mean nothing to the student.
            self._lines = tuple(int(n) for file, n in places if file in self._own_files and n != "0") or self._lines
        elif statement.startswith(".reg"):
            self._declare_registers(statement)
        elif statement.startswith(".branchtargets"):
            self.code[-1] = self.code[-1]._replace(outs=tuple(map(Symbol, re.findall(r"[\w$]+", statement)[1:])))
        elif statement.startswith("."):
            if not statement.startswith(".callprototype") and (variable := _variable(statement)):
                name = variable.name if len(self._scopes) == 1 else f"{variable.name}@{len(self.variables)}"
                self._names[variable.name] = Symbol(name)
                self.variables[name] = variable
        elif statement.endswith(":"):
            self.code.append(Instruction("label", ins=(Symbol(statement[:-1].strip()),)))
        elif statement not in (";", ""):
            self.code.append(self._instruction(statement))
        return bool(self._scopes)

    def _localise_labels(self, start: int) -> None:
        """Give the labels of the scope that has just closed names of their own. Inline assembly repeats its labels."""
        inner = self.code[start:] if self._scopes else []
        labels = {x.ins[0]: Symbol(f"{x.ins[0]}@{start}") for x in inner if x.op == "label"}
        if labels:
            self.code[start:] = [x._replace(ins=tuple(labels.get(y, y) for y in x.ins)) for x in inner]

    def _declare_registers(self, statement: str) -> None:
        """Parse a `.reg` statement, and add its registers to the current scope."""
        match = re.match(r"\.reg\s*\.(\w+)\s+(.*)", statement, re.S)
        if not match or match[1] not in BITS:
            raise Unsupported(f"the PTX declaration `{statement}`", self._lines[0] if self._lines else None)
        for name, count in re.findall(r"([\w$%]+)(?:<(\d+)>)?", match[2]):
            if int(count or 0) > _MOST_REGISTERS:
                raise Unsupported(f"more than {_MOST_REGISTERS:,} registers in a function")
            for each in [f"{name}{number}" for number in range(int(count))] if count else [name]:
                self._names[each] = register = Reg(each, BITS[match[1]])
                self.registers.setdefault(each, register)

    def _instruction(self, statement: str) -> Instruction:
        """Parse one instruction."""
        match = _INSTRUCTION.match(statement)
        if not match:
            raise Unsupported(f"the PTX statement `{statement}`", self._lines[0] if self._lines else None)
        op, *mods = match[2].split(".")
        texts = [text.strip() for text in _OPERAND.findall(match[3])]
        offset = 0
        for index, text in enumerate(texts):
            if text[0] == "[" and (address := _OFFSET.match(text[1:-1].strip())):
                texts[index], offset = address[1], int(address[2] or "0", 0)
        groups = [tuple(map(self._operand, re.findall(r"[^,|{}()\[\]\s]+", text))) for text in texts]
        has_result = texts[0][0] == "(" if op == "call" else op not in _NO_RESULT or "red" in mods
        outs = groups.pop(0) if groups and has_result else ()
        if op == "call":
            groups = groups[:2] if len(groups) > 1 and texts[bool(outs) + 1][0] == "(" else groups[:1]
        guard = self._operand(match[1]) if match[1] else None
        step = Instruction(op, tuple(mods), outs, sum(groups, ()), offset, self._lines, guard)
        if op in _NOT_PTX or (op in _ACCESSES and not _is_well_formed(step)):
            raise Unsupported(f"the PTX statement `{' '.join(statement.split())[:80]}`", step.line)
        return step

    def _operand(self, text: str) -> Operand:
        """Parse one operand."""
        known = self._names.get(text.removeprefix("!"))
        if known is not None:
            return Not(known) if text[0] == "!" and isinstance(known, Reg) else known
        if text[0] == "%" or text == "WARP_SZ":
            return Special(text.removeprefix("%"))
        return _constant(text)
