"""Put a student's work into a fresh copy of the released notebook, and say what had to be repaired."""

import html
import re
from collections import defaultdict
from dataclasses import replace
from itertools import chain

from nbformat import NotebookNode

from wavecheck.grading.cells import SavedCell
from wavecheck.grading.hints import without_hints
from wavecheck.grading.notes import Note, suspicion
from wavecheck.grading.prose import is_prose, lines_of, may_be_an_answer
from wavecheck.grading.roles import (
    ADDED,
    ANSWERED,
    EDITED,
    has_tag,
    is_added,
    is_answer,
    is_code_answer,
    is_locked,
    is_setup,
    is_test,
    name_of,
)
from wavecheck.markdown import without_links

LONGEST_LINK = 2000
VERBATIM = '<pre style="white-space: pre-wrap">', "</pre>"
FROM_THE_SOURCE = re.compile(r"BEGIN (SOLUTION|HIDDEN TESTS)")
REPLACES_THE_CHECKS = re.compile(
    r"""^(def|class)\s+(check|award)\b | ^(check|award)\s*=(?!=) | \bimport\b.*\bas\s+(check|award)\b
      | ^\s*(check|wavecheck)(\.\w+)+\s*=(?!=) | \b(setattr|patch|patch\.object)\(\s*["']?(check|wavecheck)\b
      | \bmodules\[\s*["']wavecheck | \bwavecheck\.(answers|hidden|engine|grading)\b""",
    re.MULTILINE | re.VERBOSE,
)


def is_unchanged(cell: SavedCell, released: NotebookNode) -> bool:
    """Return True if the student's cell has the text of the released cell, in this release or an earlier one."""
    if cell.source == released["source"] or cell.text_hash in _earlier_texts(released):
        return True
    if is_answer(released) and released.cell_type == "markdown":
        # An empty cell is no answer, and nor is "YOUR ANSWER HERE." with a full stop.
        return cell.pristine or _letters(cell.source) in (
            "",
            "youranswerhere",
            *map(_letters, _released_texts(released)),
        )
    if cell.pristine or cell.source.strip() in _released_texts(released):
        return True
    return released.cell_type == "markdown" and _differs_only_in_links(cell, released)


def _differs_only_in_links(cell: SavedCell, released: NotebookNode) -> bool:
    """Return True if the student's cell has the released text apart from its links, as in a copy made for Colab."""
    if len(cell.source) > len(released.source) + LONGEST_LINK * released.source.count("]("):
        return False  # It has more than longer links, and may be too long to parse.
    words = without_links(cell.source).strip()
    return any(words == without_links(text).strip() for text in _released_texts(released))


def _released_texts(released: NotebookNode) -> list[str]:
    """Return a cell's text as it is released, and as it is posted with no hints."""
    source = released["source"]
    return [source.strip(), *([without_hints(source)] if released["cell_type"] == "markdown" else [])]


def _earlier_texts(released: NotebookNode) -> list[str]:
    """Return the hashes of the cell's text in earlier releases."""
    return released["metadata"].get("earlier_texts", [])


def _letters(text: str) -> str:
    """Return only the letters and digits of a text, in lower case."""
    return "".join(filter(str.isalnum, text)).casefold()


def restates_an_answer(cell: SavedCell, book: NotebookNode) -> bool:
    """Return True if `cell` is an unedited cell of another lesson that defines an answer of the lesson `book`."""
    return (
        cell.pristine
        and not any(name_of(each) in cell.names for each in book.cells)
        and any(is_code_answer(each) and name_of(each) in cell.defined for each in book.cells)
    )


def rebuild(released: NotebookNode, cells: list[SavedCell]) -> tuple[NotebookNode, list[Note]]:
    """Return the released notebook with the student's answers and added cells in it, and notes on what was repaired.

    The notebook and its cells are new, but share their values with `released`: replace a value, and never change one.
    """
    lesson = {name_of(cell): cell for cell in released.cells}
    restated = [cell for cell in cells if restates_an_answer(cell, released)]
    cells = [cell for cell in cells if cell not in restated]
    found, spare, notes = _match_cells(lesson, cells)
    if restated:
        notes.append(Note("a cell from another lesson gives one of the answers, and was left out", look=True))
    owner = {cell: name for name, cell in found.items()}
    own: dict[str | None, list[SavedCell]] = defaultdict(list)
    anchor = None
    for cell in cells:
        if cell in owner:
            anchor = owner[cell]
        elif cell not in spare and cell.source.strip():
            own[anchor].append(cell)

    adopted = _move_misplaced_answers(lesson, found, own, cells)
    if cells and not any(name in lesson for cell in cells for name in cell.names):
        notes.append(Note("the cells had lost their metadata, so they were recognised by their text", look=True))
    else:
        notes += [
            Note(f"the answer to {name} was not in its own cell, and was moved there", look=True) for name in adopted
        ]
    notes += _notes_on_stray_answers(lesson, found, own)
    notes += _notes_on_damaged_cells(lesson, found, [owner[cell] for cell in cells if cell in owner])
    notes += _notes_on_own_code(lesson, found, own)
    return _assemble(released, lesson, found, own), notes


def _notes_on_own_code(
    lesson: dict[str, NotebookNode], found: dict[str, SavedCell], own: dict[str | None, list[SavedCell]]
) -> list[Note]:
    """Flag code of the student's that defines an answer again, mocks the checks, or has the source's markers."""
    notes = [
        Note(f"{name} is defined again in an added cell: the last definition above its test counts", look=True)
        for name, original in lesson.items()
        for cell in chain(*own.values())
        if is_code_answer(original) and cell.kind == "code" and name in cell.defined and name not in cell.names
    ]
    written = [cell for name, cell in found.items() if not is_unchanged(cell, lesson[name])]
    written += chain(*own.values())
    if any(cell.kind == "code" and REPLACES_THE_CHECKS.search(cell.source) for cell in written):
        notes.append(suspicion("the notebook redefines or mocks the checks, which earns nothing"))
    if any(FROM_THE_SOURCE.search(cell.source) for cell in written):
        notes.append(suspicion("the notebook holds markers that only the instructor's copy has"))
    return notes


def _assemble(
    released: NotebookNode,
    lesson: dict[str, NotebookNode],
    found: dict[str, SavedCell],
    own: dict[str | None, list[SavedCell]],
) -> NotebookNode:
    """Return the rebuilt notebook. `own` has the student's added cells, under the released cell above them."""
    book = NotebookNode(released, cells=[])
    book.cells += [_student_cell(cell, ADDED) for cell in own[None]]
    for name, original in lesson.items():
        book.cells += _merge_cell(NotebookNode(original), found.get(name))
        book.cells += [_student_cell(cell, ADDED) for cell in own[name]]
    for number, cell in enumerate(book.cells):
        cell.setdefault("id", f"student-cell-{number}")
    return book


def _match_cells(
    lesson: dict[str, NotebookNode], cells: list[SavedCell]
) -> tuple[dict[str, SavedCell], set[SavedCell], list[Note]]:
    """Return the student's cell for each released cell's name, the mere duplicates, and notes on those."""
    claims: dict[str, list[SavedCell]] = defaultdict(list)
    by_text = {text: name for name, cell in lesson.items() for text in _released_texts(cell) if text}
    by_hash = {each: name for name, cell in lesson.items() for each in _earlier_texts(cell)}
    notes = []
    for cell in cells:
        known = by_text.get(cell.source.strip()) or by_hash.get(cell.text_hash)
        if name := next((name for name in cell.names if name in lesson), known):
            claims[name].append(cell)

    found = {}
    spare = set()
    for name, rivals in claims.items():
        original = lesson[name]
        changed = [cell for cell in rivals if not is_unchanged(cell, original)]
        if is_answer(original):
            found[name] = ([cell for cell in changed if name in cell.defined] or changed or rivals)[-1]
        else:
            found[name] = next((cell for cell in rivals if cell not in changed), rivals[0])
        spare |= {cell for cell in rivals if cell not in changed or cell.source == found[name].source}
        if len(rivals) > 1 and is_answer(original) and len({cell.source for cell in changed}) > 1:
            notes.append(Note(f"the {name} cell was copied and the copies differ: the last answer counts", look=True))
        elif len(rivals) > 1 and "nbgrader" in original.metadata:
            notes.append(Note(f"the {name} cell is in the notebook more than once"))
    return found, spare, notes


def _move_misplaced_answers(
    lesson: dict[str, NotebookNode],
    found: dict[str, SavedCell],
    own: dict[str | None, list[SavedCell]],
    cells: list[SavedCell],
) -> list[str]:
    """Move in each answer that was typed outside its own cell, and return their names. Changes `found` and `own`."""
    adopted = []
    for name, original in _unanswered(lesson, found).items():
        if is_code_answer(original):
            loose = set(chain(*own.values()))
            loose |= {
                cell for at, cell in found.items() if not is_answer(lesson[at]) and not is_unchanged(cell, lesson[at])
            }
            defining = [cell for cell in cells if cell in loose and name in cell.defined]
            taken = ([cell for cell in defining if cell.kind == "code"] or defining)[-1:]
        else:
            prompt = _cell_above(name, lesson, found)
            taken = [cell for cell in own[prompt] + own[name] if is_prose(cell)]
            taken += _text_appended_to(found[prompt], lesson[prompt]) if prompt and not taken else []
        if taken:
            source = "\n\n".join(cell.source for cell in taken)
            found[name] = SavedCell(
                original.cell_type, source, (), pristine=False, has_output=False, shows_a_pass=False
            )
            for group in own.values():
                group[:] = [cell for cell in group if cell not in taken]
            adopted.append(name)
    return adopted


def _unanswered(lesson: dict[str, NotebookNode], found: dict[str, SavedCell]) -> dict[str, NotebookNode]:
    """Return the released answer cells that the student's notebook lacks or has not changed."""
    answers = {name: cell for name, cell in lesson.items() if is_answer(cell)}
    return {name: cell for name, cell in answers.items() if name not in found or is_unchanged(found[name], cell)}


def _cell_above(name: str, lesson: dict[str, NotebookNode], found: dict[str, SavedCell]) -> str | None:
    """Return the name of the nearest released cell above this one that the student still has."""
    names = list(lesson)
    return next((earlier for earlier in reversed(names[: names.index(name)]) if earlier in found), None)


def _notes_on_stray_answers(
    lesson: dict[str, NotebookNode], found: dict[str, SavedCell], own: dict[str | None, list[SavedCell]]
) -> list[Note]:
    """Flag words that may answer an unanswered question, but are too far off, or too mixed with code, to move."""
    places = [None, *lesson]
    typed = [(at, cell) for at, cells in own.items() for cell in cells]
    typed += [
        (at, cell) for at, cell in found.items() if not is_answer(lesson[at]) and not is_unchanged(cell, lesson[at])
    ]
    given = {line for cell in lesson.values() for line in lines_of(cell.source)}
    notes = []
    for name, original in _unanswered(lesson, found).items():
        prompt = _cell_above(name, lesson, found)
        below = places[places.index(prompt) :]
        if not is_code_answer(original) and any(
            may_be_an_answer(cell, given, below=at in below, next_to=at in (prompt, name)) for at, cell in typed
        ):
            notes.append(Note(f"{name} is unanswered, but words in another cell may be meant for it", look=True))
    return notes


def _text_appended_to(prompt: SavedCell, released: NotebookNode) -> list[SavedCell]:
    """Return, as a cell, any words that were added at the end of a question's own cell."""
    asked = next((text for text in _released_texts(released) if prompt.source.strip().startswith(text)), "")
    words = prompt.source.strip().removeprefix(asked).strip()
    is_added_to = released.cell_type == "markdown" and asked and words
    return [replace(prompt, source=words)] if is_added_to else []


def _notes_on_damaged_cells(
    lesson: dict[str, NotebookNode], found: dict[str, SavedCell], order: list[str]
) -> list[Note]:
    """Return notes on nbgrader's cells that were retyped, edited though locked, deleted or reordered."""
    graded = {name: cell for name, cell in lesson.items() if "nbgrader" in cell.metadata}
    notes = []
    for name, original in graded.items():
        if not (cell := found.get(name)):
            continue
        if cell.kind != original.cell_type:
            notes.append(Note(f"the {name} cell had been turned into another type of cell, and was turned back"))
        if is_locked(original) and not is_unchanged(cell, original):
            doubt = not is_setup(original)
            notes.append(Note(f"the locked cell {name} was edited, and was restored", look=doubt, private=doubt))
        elif is_test(original) and cell.has_output and not _has_code(original.source):
            notes.append(suspicion(f"the {name} cell holds pasted output, which earns nothing"))
    missing = [name for name in graded if name not in found]
    notes += [Note(f"the answer cell for {name} is missing") for name in missing if is_answer(graded[name])]
    if restored := [name for name in missing if not is_answer(graded[name])]:
        notes.append(Note(f"locked cells that the notebook lacked were put in: {', '.join(restored)}", kind="restored"))
    if [name for name in order if name in graded] != [name for name in graded if name in order]:
        notes.append(Note("cells were out of order, and were run in the lesson's order"))
    return notes


def _has_code(source: str) -> bool:
    """Return True if the source has a line that is neither blank nor a comment."""
    return any(line.strip() and not line.lstrip().startswith("#") for line in source.splitlines())


def _merge_cell(original: NotebookNode, cell: SavedCell | None) -> list[NotebookNode]:
    """Return the cells to put in the rebuilt notebook for the released cell `original` and the student's `cell`.

    An answer takes the student's text. An edited locked cell is followed by its original.
    """
    if cell is None or is_unchanged(cell, original):
        return [original]
    if is_answer(original):
        original.source = cell.source if original.cell_type == "code" else _escape_markup(cell.source)
        original.metadata = NotebookNode(original.metadata, tags=[*original.metadata.get("tags", ()), ANSWERED])
        return [original]
    if is_locked(original):
        # What was typed into a locked cell may be a helper or an import. It stands first, so ours has the last word.
        return [_student_cell(cell, EDITED), original]
    return [_student_cell(cell, EDITED)]


def _student_cell(cell: SavedCell, tag: str) -> NotebookNode:
    """Return a student's cell as a notebook cell with this tag, and no outputs."""
    metadata = NotebookNode(tags=[tag])
    if cell.kind == "code":
        return NotebookNode(cell_type="code", source=cell.source, metadata=metadata, outputs=[], execution_count=None)
    return NotebookNode(cell_type="markdown", source=_escape_markup(cell.source), metadata=metadata)


def _escape_markup(markdown: str) -> str:
    """Escape Markdown that could hold a tag or a link, since the formgrader renders it unsanitised."""
    if not re.search(r"<|\]\s*[(:\[]|\\href", markdown):
        return markdown
    return html.escape(markdown).join(VERBATIM)


def as_typed(cell: NotebookNode) -> str:
    """Return what the student wrote in a cell of a rebuilt notebook."""
    if cell.cell_type == "code" or not cell.source.startswith(VERBATIM[0]):
        return cell.source
    return html.unescape(cell.source.removeprefix(VERBATIM[0]).removesuffix(VERBATIM[1]))


def show_as_typed(book: NotebookNode) -> None:
    """Make the student's Markdown cells show as plain text. Rendered, 1000*1000*2000 would read 100010002000."""
    for cell in book.cells:
        if cell.cell_type == "markdown" and (has_tag(cell, ANSWERED) or is_added(cell)):
            cell.source = html.escape(as_typed(cell)).join(VERBATIM)
