"""What both commands do first, so that they start quickly."""

import sys


def skip_slow_imports() -> None:
    """Keep rfc3987_syntax from being imported, which takes seconds.

    nbformat imports jsonschema, which builds that package's parser if it can, to check IRIs. A notebook has none. pip
    installs the package along with JupyterLab; uv is told in pyproject.toml not to.
    """
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
