"""Let a package import each of its public names on first use.

lazy-loader does this too, but the GPU check runs where it is not installed, and import-linter cannot see the imports
in its stub files.
"""

import ast
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any


def lazy_imports(package: str, file: str) -> tuple[list[str], Callable[[str], Any]]:
    """Return the names that a package's `file` imports under `if TYPE_CHECKING:`, and a `__getattr__` for them."""
    block = next(node for node in ast.parse(Path(file).read_bytes()).body if isinstance(node, ast.If))
    imports = [node for node in block.body if isinstance(node, ast.ImportFrom)]
    modules = {alias.name: str(node.module) for node in imports for alias in node.names}

    def load(name: str) -> Any:
        """Import and return the package's attribute `name`. Raise AttributeError if it has none."""
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        if modules[name] == package:
            return import_module(f"{package}.{name}")
        return getattr(import_module(modules[name]), name)

    return list(modules), load
