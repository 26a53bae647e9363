"""Pack a given cell that restates a graded answer, so that the site's notebooks run and have no answer to paste.

This is not secrecy: a notebook that runs must hold the code. The grader reads a packed cell as its plain text.
"""

import base64
import re
import textwrap

_HEADER = "# Run this cell as it is. It runs the code below, whose missing lines are packed at the end."
_CALL = "from wavecheck.packed import run_packed\n\nrun_packed("
_PACKED = re.compile(rf'{re.escape(_HEADER)}\n(?:#.*\n)*{re.escape(_CALL)}"([A-Za-z0-9+/=]*)"\)')


def pack(source: str, shown: str) -> str:
    """Return a cell that runs `source`, and that has the text `shown` as a comment."""
    comment = textwrap.indent(f"\n{shown}\n", "# ", lambda line: True)
    return f'{_HEADER}\n{comment}{_CALL}"{base64.b64encode(source.encode()).decode()}")'


def unpack(cell: str) -> str:
    """Return a cell's text with its plain source in place of what `pack` wrote. Any other text stays as it is."""
    try:
        return _PACKED.sub(lambda found: base64.b64decode(found[1]).decode(), cell, count=1)
    except ValueError:
        return cell


def run_packed(packed: str) -> None:
    """Run a packed cell in the notebook, as if it had been typed there."""
    from IPython import get_ipython

    get_ipython().run_cell(base64.b64decode(packed).decode()).raise_error()
