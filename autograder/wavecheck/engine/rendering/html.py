"""A report as HTML.

Styles are inline and colours translucent, so that it reads on a light or a dark page, and in a feedback page too.
Every highlight also has a shape, for readers who cannot tell its colour.
"""

import itertools
import re
from html import escape

from wavecheck.engine.evidence import Entry, Evidence, Table
from wavecheck.engine.rendering.text import DEBUG, GENERAL, PRINTED, SMALLEST
from wavecheck.engine.verdicts import Judgement, Verdict

BLUE, ORANGE, GREEN, GREY = "0,114,178", "213,94,0", "0,158,115", "128,128,128"
CODE = "font-family:var(--jp-code-font-family,monospace)"
SIGNS = {"passed": ("✓", GREEN), "failed": ("✗", ORANGE), "skipped": ("–", GREY)}
HIGHLIGHTS = {
    "": "",
    "wrong": f"background:rgba({ORANGE},.25);text-decoration:underline wavy",
    "first": f"background:rgba({ORANGE},.4);font-weight:bold;border:2px solid rgb({ORANGE})",
    "input": f"background:rgba({BLUE},.25);border:2px dashed rgb(86,160,220)",
}


def render(report: Judgement) -> str:
    """Return a report as HTML."""
    parts = [f'<div style="font-weight:bold">{escape(report.headline)}</div>', *map(_verdict, report.verdicts)]
    parts += [_callout(report.note, ORANGE), _prose(report.proved)]
    parts += [_callout(text, BLUE) for text in (*report.warnings, report.hint)]
    if evidence := report.evidence:
        smallest = report.smallest and f"{SMALLEST} {report.smallest}."
        parts += [_prose(smallest), _block(report.listing), _prose(evidence.what)]
        parts += [_tables(evidence), _block(evidence.working)]
    trace = report.trace
    parts.append(trace.printed and _prose(PRINTED) + _block(trace.printed))
    parts += [_callout(text, BLUE) for text in (report.advice, *trace.findings)]
    parts.append(_prose(trace.chain))
    parts.append(trace.steps and _prose(trace.title) + _steps(trace.steps))
    parts.append(_prose(report.other_fault))
    parts.append(report.general_advice and _prose(f"{GENERAL} {report.general_advice}"))
    if trace.can_be_debugged:
        parts.append(_prose(DEBUG))
    style = f"border-left:4px solid rgb({GREEN if report.passed else ORANGE});padding:.4em 1em;max-width:60em"
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{style};line-height:1.5">{"".join(parts)}</div>'


def _verdict(verdict: Verdict) -> str:
    """Return one requirement's line, with its sign."""
    sign, colour = SIGNS[verdict.status]
    icon = f'<span role="img" aria-label="{verdict.status}" style="color:rgb({colour});font-weight:bold">{sign}</span>'
    if verdict.status == "skipped":
        return f'<div style="opacity:.7">{icon} {inline(verdict.text)}</div>'
    return f"<div>{icon} {inline(verdict.text)}</div>"


def inline(text: str) -> str:
    """Escape text, and set what is in backticks as code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def _prose(text: str) -> str:
    """Return paragraphs, in which indented lines quote code."""
    parts = []
    for paragraph in filter(None, text.split("\n\n")):
        for quoted, lines in itertools.groupby(paragraph.split("\n"), key=lambda line: line.startswith(" ")):
            joined = "\n".join(lines)
            parts.append(_block(joined) if quoted else f'<div style="margin:.6em 0">{inline(joined)}</div>')
    return "".join(parts)


def _block(text: str) -> str:
    """Return text in a box of fixed-width type, or "" if there is none."""
    style = f"{CODE};margin:.6em 0;padding:.4em .8em;background:rgba({GREY},.12);overflow:auto;white-space:pre"
    return text and f'<div style="{style};max-height:24em">{escape(text)}</div>'


def _steps(text: str) -> str:
    """Return quoted lines of source in bold, each above its steps, which wrap."""
    rows = []
    for line in text.split("\n"):
        style = "font-weight:bold;white-space:pre-wrap"
        if line.startswith(" " * 8):
            style = f"margin-left:5em;padding-left:1.6em;text-indent:-1em;border-left:2px solid rgba({BLUE},.7)"
        rows.append(f'<div style="{style}">{escape(line)}</div>')
    style = f"{CODE};font-size:90%;margin:.6em 0;padding:.2em .8em .5em;background:rgba({GREY},.12)"
    return f'<div style="{style}">{"".join(rows)}</div>'


def _callout(text: str, colour: str) -> str:
    """Return text on a tinted background, or "" if there is none."""
    return text and f'<div style="margin:.7em 0;padding:.5em .8em;background:rgba({colour},.15)">{inline(text)}</div>'


def _tables(evidence: Evidence) -> str:
    """Return the tables side by side, with a legend of their highlights."""
    if not (tables := evidence.tables):
        return ""
    keys = (
        f'<span style="padding:0 .4em;{HIGHLIGHTS[highlight]}">{words}</span>'
        for highlight, words in evidence.legend.items()
    )
    return (
        f'<div style="display:flex;flex-wrap:wrap;gap:.5em 2.5em;overflow-x:auto">{"".join(map(_table, tables))}</div>'
        f'<div style="margin:.5em 0;font-size:90%">{" &nbsp; ".join(keys)}</div>'
    )


def _table(table: Table) -> str:
    """Return one table."""

    def heading(label: str, scope: str) -> str:
        """Return the HTML of a row's or a column's heading."""
        style = "padding:.15em .5em;text-align:center;font-weight:normal;opacity:.75;white-space:nowrap"
        return f'<th scope="{scope}" style="{style}">{escape(label)}</th>'

    rows = ["<td></td>" + "".join(heading(label, "col") for label in table.columns)]
    rows += [heading(label, "row") + "".join(map(_cell, cells)) for label, cells in table.rows]
    body = "".join(f'<tr style="background:none">{row}</tr>' for row in rows)
    caption = f'<caption style="caption-side:top;color:inherit;white-space:nowrap">{escape(table.title)}</caption>'
    style = f"{CODE};color:inherit;border-collapse:collapse;margin:0;width:auto"
    return f'<div><table style="{style}">{caption}{body}</table></div>'


def _cell(cell: Entry) -> str:
    """Return one entry of a table, with its highlight and any colour."""
    style = f"padding:.15em .5em;text-align:center;white-space:nowrap;border:1px solid rgba({GREY},.4);"
    style += HIGHLIGHTS[cell.highlight]
    swatch = ""
    if cell.colour:
        red, green, blue = (round(255 * min(max(channel, 0), 1)) for channel in cell.colour[:3])
        swatch = f'<div style="height:1.4em;margin:.2em 0;background:rgb({red},{green},{blue})"></div>'
    return f'<td style="{style}">{swatch}{escape(cell.text)}</td>'
