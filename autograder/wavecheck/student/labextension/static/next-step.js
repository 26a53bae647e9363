// A note under a cell that failed, which points to the cell that has to change. Notes are never saved.

import { causeOf, cellsUsedBy, codeAbove, errorUnder, isAnswer, nameOf } from "./causes.js";
import { forEachLesson, isLesson } from "./lessons.js";

const STYLE = `
  .wavefront-next-step { margin: 8px 0 4px calc(var(--jp-cell-prompt-width) + var(--jp-cell-collapser-width));
    padding: 8px 12px; line-height: 1.5;
    color: var(--jp-ui-font-color1); background: #0072b214; border-left: 4px solid #0072b2; border-radius: 4px; }
  .wavefront-next-step button { margin: 6px 8px 0 0; cursor: pointer; }`;

const THEN = "run that cell, and then run this one again.";

/** What to call a cell in a sentence. Only an answer has a name that the student knows. */
function called(cell, otherwise = "a cell above") {
  return isAnswer(cell) ? `the cell of “${nameOf(cell)}”` : otherwise;
}

/** Say what a cause (see causes.js) means, and what to do about it. */
function advice({ kind, cells, name }, { ename }) {
  const [first] = cells;
  const answers = cells.map((cell) => `“${nameOf(cell)}”`).join(" or ");
  if (ename === "KeyboardInterrupt") {
    if (kind === "here") return "You pressed Stop. If this cell never ends, look for an endless loop in what it runs.";
    if (["answer", "call"].includes(kind)) return `You pressed Stop. If your ${answers} never ends, fix it, ${THEN}`;
  }
  switch (kind) {
    case "edited":
      return `You have edited ${called(first)} since it last ran, and Python has not seen the edit. Run that cell first.`;
    case "failed":
      return `This cell needs ${called(first)}, which failed with ${errorUnder(first).ename}. Fix the error there, ${THEN}`;
    case "renamed":
      return `Your answer above no longer defines “${name}”. Give it that name again, ${THEN}`;
    case "not run": {
      const text = `Run the cells above first: one of them defines “${name}”.`;
      if (first.model.executionCount === null || errorUnder(first)) return text;
      return (
        `${text} Python forgets everything when it restarts, as it does each time that JupyterLab starts, ` +
        "though the old results stay on the page."
      );
    }
    case "check":
      return `This check does not pass yet. Work on its answer, above, ${THEN}`;
    case "answer":
      return `Look for the mistake in your ${answers}, unless you have changed this cell. Fix it there, ${THEN}`;
    case "call":
      return `The mistake is in your ${answers}, or in how this cell uses it. If you change an answer, ${THEN}`;
    default:
      return "This cell has an error. Fix it, and go on from here with Shift+Enter.";
  }
}

/** Whether cells below were waiting their turn, as in Run All. A failure cancels them. */
function cancelsOthers(notebook, cell) {
  const below = notebook.widgets.slice(notebook.widgets.indexOf(cell) + 1);
  return below.some(({ model }) => model.executionState === "running");
}

function button(label, onclick) {
  return Object.assign(document.createElement("button"), {
    className: "jp-mod-styled jp-mod-accept",
    textContent: label,
    onclick,
  });
}

function select(notebook, cell, align) {
  notebook.activeCellIndex = notebook.widgets.indexOf(cell);
  notebook.deselectAll();
  return notebook.scrollToCell(cell, align);
}

export default async function (borrow) {
  const { INotebookTracker, NotebookActions } = await borrow("@jupyterlab/notebook");
  const { Widget } = await borrow("@lumino/widgets");

  const notes = new WeakMap();
  const pointsTo = new WeakMap(); // from a note to the cells that it names
  const asOpened = new WeakMap();
  const isChanged = ({ model }) => asOpened.has(model) && asOpened.get(model) !== model.sharedModel.getSource();

  function addNote(notebook, cell, text, buttons) {
    const note = new Widget();
    note.addClass("wavefront-next-step");
    note.node.setAttribute("role", "status");
    note.node.appendChild(document.createElement("div")).textContent = text;
    note.node.append(...buttons);
    notes.set(cell, note);
    cell.layout.addWidget(note);
    const reveal = () => note.node.scrollIntoView({ block: "nearest" });
    select(notebook, cell, "end").then(() => requestAnimationFrame(reveal), reveal);
    return note;
  }

  /** Once a cell has run well, what the notes say of it is out of date. */
  function updateNotes(notebook, ran) {
    for (const note of notebook.widgets.map((cell) => notes.get(cell))) {
      if (pointsTo.get(note)?.includes(ran)) note.node.textContent = "This error is from before. Run this cell again.";
    }
  }

  /** Unlike Run All Above, this goes on past the checks of unfinished answers. */
  async function runInTurn(cells, { content, sessionContext }) {
    for (const cell of cells) {
      const ran = await NotebookActions.runCells(content, [cell], sessionContext);
      if (!ran && errorUnder(cell)?.ename !== "CheckFailed") return select(content, cell, "end");
    }
    return select(content, cells.at(-1), "end");
  }

  function buttonsFor({ kind, cells }, cell, panel) {
    const notebook = panel.content;
    if (kind === "not run") {
      return [button("Run the cells above, then this one", () => runInTurn([...codeAbove(notebook, cell), cell], panel))];
    }
    if (kind === "edited") {
      // Cells in between may hold on to the old version.
      const between = cellsUsedBy(notebook, cell).filter((each) => cellsUsedBy(notebook, each).includes(cells[0]));
      return [button("Run that cell, then this one", () => runInTurn([cells[0], ...between, cell], panel))];
    }
    const goTo = async (target) => {
      await select(notebook, target, "center");
      target.editor?.focus();
    };
    return cells.map((target) => button(`Go to ${called(target, "that cell")}`, () => goTo(target)));
  }

  function explain(panel, cell, { errorName, errorValue, traceback }) {
    const notebook = panel.content;
    const error = { ename: errorName, evalue: errorValue, traceback };
    const cause = causeOf(notebook, cell, error, isChanged);
    const stopped = cancelsOthers(notebook, cell);
    // When such a cell is run alone, its own output says enough.
    if (!stopped && ["here", "check"].includes(cause.kind)) return;
    const opening = stopped ? "The run stopped here, and the cells below have not run. " : "";
    const note = addNote(notebook, cell, opening + advice(cause, error), buttonsFor(cause, cell, panel));
    // The button that runs the cells above is of use until the last of them has run.
    if (cause.kind !== "not run") pointsTo.set(note, cause.cells);
  }

  return {
    id: "wavefronts:next-step",
    description: "Points from a cell that failed to the cell that has to change, or to be run.",
    autoStart: true,
    optional: [INotebookTracker],
    activate(app, notebooks) {
      document.head.appendChild(document.createElement("style")).textContent = STYLE;
      forEachLesson(notebooks, ({ model }) => {
        for (const cell of model.cells) asOpened.set(cell, cell.sharedModel.getSource());
      });
      NotebookActions.executionScheduled.connect((_, { cell }) => notes.get(cell)?.dispose());
      NotebookActions.executed.connect((_, { notebook, cell, success, error }) => {
        if (success) return updateNotes(notebook, cell);
        const panel = notebooks?.find(({ content }) => content === notebook);
        if (error?.errorName && panel && isLesson(notebook)) explain(panel, cell, error);
      });
    },
  };
}
