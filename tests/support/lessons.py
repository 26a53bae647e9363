"""The course's notebooks as plain data, read without Jupyter so that the GPU check can use them too."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Cell:
    id: str
    kind: str
    text: str
    tags: tuple[str, ...]
    nbgrader: dict[str, Any]
    printed: str

    @property
    def is_answer(self) -> bool:
        return self.kind == "code" and self.nbgrader.get("solution", False)

    @property
    def is_declaration(self) -> bool:
        return self.kind == "code" and "from wavegrade.exercise import" in self.text


@dataclass(frozen=True)
class Lesson:
    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def cells(self) -> dict[str, Cell]:
        return {
            cell["id"]: Cell(
                id=cell["id"],
                kind=cell["cell_type"],
                text="".join(cell["source"]),
                tags=tuple(cell["metadata"].get("tags", ())),
                nbgrader=cell["metadata"].get("nbgrader", {}),
                printed="".join("".join(output.get("text", "")) for output in cell.get("outputs", ())),
            )
            for cell in json.loads(self.path.read_text(encoding="utf-8"))["cells"]
        }

    @property
    def answers(self) -> list[str]:
        return [cell.id for cell in self.cells.values() if cell.is_answer and "task-code" not in cell.tags]

    @property
    def is_drawn(self) -> bool:
        """Its checks also take the code of the student's own task."""
        return "task_code" in self.cells

    @property
    def is_declared(self) -> bool:
        """Its answers are checked against its own solutions, and have no models in wavecheck."""
        return any(cell.is_declaration for cell in self.cells.values())

    @property
    def released(self) -> "Lesson":
        """The student's version of this lesson."""
        return Lesson(ROOT / "notebooks" / self.path.parent.name / self.path.name)

    def definitions(self, *also: str) -> dict[str, Any]:
        """Run the setup and answer cells, and the functions at the top of the cells `also`. Returns their names."""
        names: dict[str, Any] = {"__name__": "__main__"}
        for cell in self.cells.values():
            if cell.is_answer or "setup" in cell.tags:
                exec(cell.text, names)
            elif cell.id in also:
                exec("\n".join(part for part in cell.text.split("\n\n\n") if part.startswith("def ")), names)
        return names


PAGES = sorted((Lesson(path) for path in ROOT.glob("source/*/*.ipynb")), key=lambda page: page.name)
LESSONS = [page for page in PAGES if page.answers]


def lesson(number: int) -> Lesson:
    return next(page for page in LESSONS if page.name.startswith(f"{number:02}-"))
