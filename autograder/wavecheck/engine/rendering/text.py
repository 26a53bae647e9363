"""A report as plain text, for terminals and for `str(CheckFailed)`."""

import itertools
import re
import textwrap

from wavecheck.engine.evidence import Evidence, Table
from wavecheck.engine.verdicts import Judgement

WIDTH = 100
SIGNS = {"passed": "✓", "failed": "✗", "skipped": "-"}
FRAMES = {"": " {} ", "wrong": " {}*", "first": "[{}]", "input": "({})"}
SMALLEST = "The smallest failing input that the check found:"
PRINTED = "On this input, your code printed:"
GENERAL = "General advice for this exercise, which may not apply to your code:"
DEBUG = "To step through this input, run `wf.debug()` in a new cell."


def render(report: Judgement) -> str:
    """Return a report as plain text."""
    lines = [report.headline]
    lines += [f"  {SIGNS[verdict.status]} {verdict.text}" for verdict in report.verdicts]
    paragraphs = [_wrapped(text) for text in (report.note, report.proved, *report.warnings, report.hint)]
    if evidence := report.evidence:
        smallest = report.smallest and f"{SMALLEST} {report.smallest}."
        paragraphs += [_wrapped(smallest), report.listing, _wrapped(evidence.what)]
        paragraphs += [_tables(evidence), evidence.working]
    trace = report.trace
    paragraphs.append(trace.printed and f"{PRINTED}\n{textwrap.indent(trace.printed, '    ')}")
    paragraphs += [_wrapped(text) for text in (report.advice, *trace.findings, trace.chain)]
    paragraphs.append(trace.steps and f"{_wrapped(trace.title)}\n{trace.steps}")
    paragraphs.append(_wrapped(report.other_fault))
    paragraphs.append(report.general_advice and _wrapped(f"{GENERAL} {report.general_advice}"))
    if trace.can_be_debugged:
        paragraphs.append(_wrapped(DEBUG))
    return "\n\n".join(["\n".join(lines), *(textwrap.indent(text, "  ") for text in paragraphs if text)])


def _wrapped(text: str) -> str:
    """Wrap text to the report's width. Indented lines quote code, and stay as they are."""
    return "\n".join(line if line.startswith(" ") else _filled(line) for line in text.split("\n"))


def _filled(line: str) -> str:
    """Wrap one line, and keep a shape or a place such as (2, 2) in one piece."""
    glued = re.sub(r"\(\d+(, \d+)+\)", lambda found: found[0].replace(" ", "\N{NO-BREAK SPACE}"), line)
    return textwrap.fill(glued, WIDTH).replace("\N{NO-BREAK SPACE}", " ")


def _tables(evidence: Evidence) -> str:
    """Draw the tables, side by side if they fit, with a legend of their highlights."""
    if not evidence.tables:
        return ""
    drawn = [_table(table) for table in evidence.tables]
    widths = [max(map(len, lines)) + 4 for lines in drawn]
    if sum(widths) <= WIDTH:
        rows = itertools.zip_longest(*drawn, fillvalue="")
        text = "\n".join("".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    else:
        text = "\n\n".join("\n".join(lines) for lines in drawn)
    keys = (f"{FRAMES[highlight].format(' ').strip()} {words}" for highlight, words in evidence.legend.items())
    return f"{text}\n{'   '.join(keys)}".rstrip()


def _table(table: Table) -> list[str]:
    """Draw one table, as a list of lines."""
    rows = [["", *(f" {label} " for label in table.columns)]]
    rows += [[label, *(FRAMES[cell.highlight].format(cell.text) for cell in cells)] for label, cells in table.rows]
    widths = [max(map(len, column)) for column in itertools.zip_longest(*rows, fillvalue="")]
    return [table.title, *(" ".join(map(str.rjust, row, widths)).rstrip() for row in rows)]
