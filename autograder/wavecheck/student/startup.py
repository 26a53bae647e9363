"""What both commands do first, so that they start quickly."""

import sys


def skip_slow_imports() -> None:
    """nbformat imports jsonschema, which builds this package's parser if it can, in seconds, to check IRIs.

    A notebook has none. pip installs the package along with JupyterLab; uv is told in pyproject.toml not to.
    """
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
