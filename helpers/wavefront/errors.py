"""Errors whose message is the whole story, so that a notebook shows them without a traceback."""


class Explained(Exception):
    """Says what went wrong and how to fix it."""

    def _render_traceback_(self) -> list[str]:
        """Return the message's lines, which IPython shows in place of a traceback."""
        return str(self).splitlines()


class InputError(Explained, ValueError):
    """A sequence, a file or a scoring that cannot be used."""


class WrongKind(Explained, TypeError):
    """An argument is another kind of object than the one that is needed."""


class SetupError(Explained, RuntimeError):
    """Something about this machine or this folder stands in the way."""
