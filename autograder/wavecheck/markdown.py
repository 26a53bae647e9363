"""Change the links and the code blocks of a Markdown text, and leave the rest exactly as it was typed."""

import functools
import posixpath
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline

    Rule = Callable[[StateInline, bool], bool]

_NOT_A_FILE = re.compile(r"[a-zA-Z][\w+.-]*:|//|#")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
"""A line as Markdown counts it. `str.splitlines` also breaks at other characters."""


class _Link(NamedTuple):
    """A link or an image. Each part is a slice of the text: `![`, `](target "title")`, and the target within that."""

    opening: slice
    closing: slice
    target: slice
    address: str


def relink(text: str, origin: str, place_of: Callable[[str], str | None]) -> str:
    """Return the text of the file `origin` with each link to a file pointed at that file's new address.

    `place_of` gets a target's path in the course. Where it returns None, only the link's words are kept.
    """
    edits: list[tuple[slice, str]] = []
    for link in _find_links(text):
        if not link.address or _NOT_A_FILE.match(link.address):
            continue
        path, mark, anchor = link.address.partition("#")
        if place := place_of(posixpath.normpath(posixpath.join(posixpath.dirname(origin), unquote(path)))):
            edits.append((link.target, place + mark + anchor))
        else:
            edits += [(link.opening, ""), (link.closing, "")]
    return _apply(text, edits)


def without_links(text: str) -> str:
    """Return the text with only the words of each link and image."""
    return _apply(text, [(part, "") for link in _find_links(text) for part in (link.opening, link.closing)])


def replace_code_blocks(text: str, replace: Callable[[str], str]) -> str:
    """Return the text with `replace(block)` in place of each fenced block of code, its fences included."""
    return _apply(text, [(block, replace(text[block])) for block in _find_blocks(text, "fence")])


def _apply(text: str, edits: list[tuple[slice, str]]) -> str:
    """Return `text` with each slice in `edits` replaced by the string beside it."""
    for part, new in sorted(edits, key=lambda edit: -edit[0].start):
        text = text[: part.start] + new + text[part.stop :]
    return text


def _find_blocks(text: str, kind: str) -> list[slice]:
    """Return the whole lines, less the last line break, of each markdown-it token of this kind."""
    starts = [line.start() for line in _LINE.finditer(text)] + [len(text)]
    blocks = []
    for token in _parser().parse(text):
        if token.type == kind and token.map:
            start, end = (starts[line] for line in token.map)
            blocks.append(slice(start, start + len(text[start:end].rstrip("\r\n"))))
    return blocks


@functools.lru_cache(maxsize=1024)
def _find_links(text: str) -> tuple[_Link, ...]:
    """Return where each inline link and image stands in the Markdown `text`, with its target."""
    if "](" not in text:
        return ()
    links: list[_Link] = []
    parser = _parser()
    for block in _find_blocks(text, "inline"):
        found = {"links": links, "source": text[block], "offset": block.start}
        parser.inline.parse(text[block], parser, found, [])
    return tuple(links)


@functools.cache
def _parser() -> "MarkdownIt":
    """Return a parser that finds blocks, and notes where the links are when asked to parse inside one."""
    from markdown_it import MarkdownIt, rules_inline

    # With HTML off, the links inside a <details> are found too.
    parser = MarkdownIt("commonmark", {"html": False})
    parser.core.ruler.enableOnly(["normalize", "block"])
    parser.inline.ruler.at("link", _noting_position(rules_inline.link, "["))
    parser.inline.ruler.at("image", _noting_position(rules_inline.image, "!["))
    return parser


def _noting_position(rule: "Rule", opening: str) -> "Rule":
    """Wrap one of markdown-it's rules, whose tokens do not say where in the text they were."""

    def noting_rule(state: "StateInline", silent: bool) -> bool:
        """Run the wrapped rule, and if it finds a link, add the link's position to `state.env["links"]`."""
        start = state.pos
        if not rule(state, silent):
            return False
        # An image's words are parsed again as a text of their own, with other positions.
        if not silent and state.src == state.env["source"]:
            words = start + len(opening)
            closing = state.md.helpers.parseLinkLabel(state, words - 1)
            target = state.pos - len(state.src[closing + 2 : state.pos].lstrip())
            found = state.md.helpers.parseLinkDestination(state.src, target, state.pos)
            spans = (start, words), (closing, state.pos), (target, found.pos)
            at = state.env["offset"]
            parts = [slice(at + begin, at + end) for begin, end in spans]
            state.env["links"].append(_Link._make([*parts, found.str]))
        return True

    return noting_rule
