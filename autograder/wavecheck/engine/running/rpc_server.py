"""The notebook's side of the wire: hand the judge a kernel's text, or call a function for it, one input at a time."""

import contextlib
import os
import re
import socket
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rawsim.cells import cells_of
from wavecheck.engine.running.values import as_data, describe_object, is_named_kernel
from wavecheck.engine.running.wire import NotebooksEnd, RemoteKernel
from wavefront.device.kernels import shared_limit_of

# A comment is matched too, so that an include inside one is passed over.
INCLUDE = re.compile(r'/\*(?s:.*?)\*/|//.*|^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]', re.MULTILINE)
ONCE = re.compile(r"^[ \t]*#[ \t]*pragma[ \t]+once\b", re.MULTILINE)
INCLUDE_OPTION = re.compile(
    r"\s*(?:(?:-I|--include-path[= ])\s*(?P<folder>.*)|(?:-|--pre-)include[= ]\s*(?P<first>.*))"
)


def serve(notebook: Mapping[str, Any], wire: socket.socket) -> None:
    """Answer the judge's requests for the notebook's objects, and for calls of its functions, until it has finished."""
    with contextlib.closing(NotebooksEnd(wire)) as end, contextlib.suppress(EOFError):

        def ask(*question: object) -> Any:
            """Send the judge a question in the middle of a call, and return its reply."""
            end.send(("asks", question))
            return end.receive()

        served = {}
        while True:
            match end.receive():
                case str(name) if name in notebook:
                    served[name] = notebook[name]
                    end.send(_as_reply(served[name]))
                case (name, step, arguments, may_ask):
                    if may_ask:
                        arguments = (*arguments, ask)
                    end.send(("returned", step(served[name], *arguments)))
                case _:
                    end.send(("undefined",))


def _as_reply(value: Any) -> tuple[str, object]:
    """Return what the judge gets for an object of the notebook: a kernel's text, plain data, or a function's name."""
    if is_named_kernel(value):
        options = [str(option) for option in getattr(value, "options", ())]
        including = [found for option in options if (found := INCLUDE_OPTION.match(option))]
        folders = [Path(), *(Path(found["folder"]) for found in including if found["folder"])]
        first = "".join(f'#include "{found["first"]}"\n' for found in including if found["first"])
        kept = tuple(option for option in options if not INCLUDE_OPTION.match(option))
        code = _with_own_headers(first + value.code, folders, ())
        backend = str(getattr(value, "backend", "nvrtc"))
        return "value", RemoteKernel(code, str(value.name), kept, backend, cells_of(code), shared_limit_of(value))
    return ("function", describe_object(value)) if callable(value) else ("value", as_data(value))


def _with_own_headers(code: str, folders: Sequence[Path], within: tuple[Path, ...]) -> str:
    """Return a kernel's code with the student's own headers written into it, since the judge opens no file for it."""

    def written_out(line: re.Match[str]) -> str:
        """Return the text of the header that an #include line names, or the line itself unless that is the student's
        own.
        """
        paths = (folder / line[1] for folder in folders if line[1])
        header = next((path.resolve() for path in paths if os.path.isfile(path)), None)
        if header is None or not header.is_relative_to(Path.cwd()):
            return line[0]
        if header in within:
            return ""
        text = _with_own_headers(header.read_text(errors="replace"), [header.parent, *folders], (*within, header))
        guard = f"once_{header.relative_to(Path.cwd()).as_posix().encode().hex()}"
        return f"#ifndef {guard}\n#define {guard}\n{ONCE.sub('', text)}\n#endif\n" if ONCE.search(text) else f"{text}\n"

    return INCLUDE.sub(written_out, code)
