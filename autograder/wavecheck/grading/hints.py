"""The folded hints under a task, which an instructor may leave out of what they post."""

import re

HINT = re.compile(r"<details[^>]*>\s*<summary>\s*(?:<\w+>|\*)*Hints?\b.*?</details>\s*", re.DOTALL | re.IGNORECASE)


def without_hints(markdown: str) -> str:
    """Return the Markdown without its folded hints."""
    return HINT.sub("", markdown).strip()
