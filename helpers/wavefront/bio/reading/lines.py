"""From a file's bytes to numbered lines, whatever its compression, encoding and line endings."""

import bz2
import difflib
import glob
import gzip
import io
import lzma
import os
import re
import unicodedata
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from wavefront.errors import InputError
from wavefront.text import decode

LARGEST = 200 * 10**6

UNPACKERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
EXPORT = "Save or export the sequence as plain text or FASTA."
NOT_TEXT = {
    b"PK\x03\x04": f"a zip archive or an Office document. Unzip an archive first. For a document: {EXPORT}",
    b"\xd0\xcf\x11\xe0": f"an Office document. {EXPORT}",
    b"{\\rtf": "rich text (RTF). Save it as plain text: in TextEdit, Format > Make Plain Text.",
    b"%PDF": f"a PDF. {EXPORT}",
    b"ABIF": f"a sequencer's trace. {EXPORT}",
    b"\t\x00\x00\x00\x0eSnapGene": f"a SnapGene file. {EXPORT}",
}
PLAIN_FORM = {"Cf": "", "Zs": " "}
LINE_END = re.compile("\r*\n|[\r\x85\u2028\u2029]")


class Line(NamedTuple):
    """A line of text, and its number in the file."""

    number: int
    text: str


def read_text(path: Path) -> str:
    """Return a file's text, decompressed and decoded. Raise if it is not a text file."""
    data = _read_bytes(path)
    for start, what in NOT_TEXT.items():
        if data.startswith(start):
            raise InputError(f"{path.name} is {what}")
    text = decode(data).rstrip("\0\x1a")  # Padding, and the end mark that DOS tools append.
    if "\0" in text:
        raise InputError(f"{path.name} is not a text file, or it mixes encodings. {EXPORT}")
    return text


def _read_bytes(path: Path) -> bytes:
    """Return a file's bytes, decompressed. Raise if it is missing, damaged or too large."""
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST + 1)
    except OSError as error:
        raise InputError(_open_error_message(path, error)) from None
    # Twice, because a browser may compress a download that is compressed already.
    for _ in range(2):
        for start, unpack in UNPACKERS.items():
            if data.startswith(start) and len(data) <= LARGEST:
                try:
                    data = unpack(io.BytesIO(data)).read(LARGEST + 1)
                except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
                    raise InputError(f"{path.name} is damaged or cut short ({error}). Download it again.") from None
    if len(data) > LARGEST:
        raise InputError(f"{path.name} holds more than {LARGEST // 10**6} MB. Save the part you want in its own file.")
    return data


def _open_error_message(path: Path, error: OSError) -> str:
    """Return why `path` could not be opened, with a similar name or a nearby file if there is one."""
    if os.path.isdir(path):
        return f"{path} is a folder. Name a sequence file inside it."
    if not isinstance(error, FileNotFoundError):
        return f"Cannot open {str(path)[:200]}: {error.strerror}."
    names = os.listdir(path.parent) if os.path.isdir(path.parent) else []
    advice = "In JupyterLab, drag the file into the list on the left, beside the notebook."
    if close := difflib.get_close_matches(path.name, names, n=1):
        advice = f"Did you mean {close[0]}?"
    if nearby := _find_nearby_file(path.name):
        advice = f'There is one in {nearby.resolve().parent}. Write "{nearby.as_posix()}", or move the file.'
    return f"There is no file {path.name} in {path.absolute().parent}. {advice}"


def _find_nearby_file(name: str) -> Path | None:
    """Look for a file of this name where an upload tends to land: here, a folder or two up, or next door."""
    patterns = (f"{folder}{glob.escape(name)}" for folder in ("", "../", "*/", "../*/", "../../"))
    return next((Path(found) for each in patterns for found in sorted(glob.glob(each)) if os.path.isfile(found)), None)


def split_lines(text: str) -> list[Line]:
    """Return the lines that are not blank, less what pasting adds: invisible marks, odd spaces and a code fence."""
    plain = {ord(each): PLAIN_FORM.get(unicodedata.category(each), each) for each in set(text) if not each.isascii()}
    numbered = enumerate(LINE_END.split(text.translate(plain)), 1)
    lines = [Line(number, line.rstrip()) for number, line in numbered if line.strip()]
    fenced = lines and all(line.text.lstrip().startswith("```") for line in (lines[0], lines[-1]))
    return lines[1:-1] if fenced else lines
