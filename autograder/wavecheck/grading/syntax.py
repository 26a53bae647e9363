"""Parse Python from any thread."""

import ast
import threading

UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
LONGEST_CELL = 200_000
# In Python 3.11, two threads inside ast.parse can spoil each other's count of depth, and one raises SystemError.
_parsing = threading.Lock()


def parse_python(source: str) -> ast.Module:
    """Parse Python source, one thread at a time."""
    with _parsing:
        return ast.parse(source)
