"""Format what a launch gave to printf."""

import math
import re
import struct

from rawsim.device.memory import read_string

_CONVERSION = re.compile(r"%([-+ #0]*)(\d{0,4}|\*)(?:\.(\d{0,4}|\*))?(hh|h|ll|l|z|j|t)?([diuoxXcspfFeEgGaA%])")
_BITS = {"hh": 8, "h": 16, None: 32}


def output(entries: list[bytes], calls: int) -> str:
    """Return the text that a launch printed. `entries` are those of its `calls` of printf that were kept."""
    text = "".join(_formatted(_string(int.from_bytes(entry[:8], "little")), entry[8:]) for entry in entries)
    if calls > len(entries):
        text += f"\n[{calls - len(entries):,} more calls of printf are not shown. Print from fewer threads.]\n"
    return text


def _string(address: int) -> str:
    """Return the C string at a device address, or words that say why there is none."""
    text = read_string(address)
    if text is None:
        return "(not a string in global memory)" if address else "(null)"
    return text.decode(errors="replace")


def _formatted(template: str, values: bytes) -> str:
    """Fill a printf format with the values that one call packed."""
    at = 0

    def take(size: int) -> int:
        """Read the next `size`-byte argument as an unsigned integer. Each is aligned to its size."""
        nonlocal at
        at += -at % size + size
        return int.from_bytes(values[at - size : at], "little")

    def signed(value: int, bits: int) -> int:
        """Return the low `bits` bits of an integer as a two's-complement number."""
        return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)

    def convert(match: re.Match[str]) -> str:
        """Return the text for one % conversion, taking its value from the packed arguments."""
        flags, width, precision, length, letter = match.groups()
        if letter == "%":
            return "%"
        if width == "*":
            width = str(max(-999, min(signed(take(4), 32), 999)) or "")
        if precision == "*":
            precision = str(min(count, 999)) if (count := signed(take(4), 32)) >= 0 else None
        spec = f"%{flags}{width}" + ("" if precision is None else f".{precision or 0}")
        padding = f"%{flags.replace('0', '')}{width}s"
        if letter == "s":
            return f"{spec}s" % _string(take(8))
        if letter in "cp":
            return padding % (chr(take(4) & 255) if letter == "c" else hex(take(8)))
        if letter in "diuoxX":
            bits = _BITS.get(length, 64)
            whole = take(8 if bits == 64 else 4) % (1 << bits)
            return (f"{spec}{letter}" % (signed(whole, bits) if letter in "di" else whole)).replace("0o", "0")
        (number,) = struct.unpack("<d", take(8).to_bytes(8, "little"))
        if letter in "aA":
            text = re.sub(r"\.?0*p", "p", number.hex())
            return padding % (text.upper() if letter == "A" else text)
        return f"{spec}{letter}" % number if math.isfinite(number) else padding % (f"%{letter}" % number)

    return _CONVERSION.sub(convert, template)
