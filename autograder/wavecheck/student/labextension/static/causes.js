// Work out which cell of a lesson has to change, or to be run, after a cell has failed.

const KERNEL_ERRORS = ["KernelError", "CompileException", "CUDADriverError", "CUDARuntimeError"];
// JupyterLab gives such an id to a cell that is added. A lesson's own cells have names.
const ADDED_ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

const sourceOf = (cell) => cell.model.sharedModel.getSource();
export const isAnswer = (cell) => Boolean(cell.model.getMetadata("nbgrader")?.solution);
export const nameOf = (cell) => cell.model.getMetadata("nbgrader")?.grade_id ?? cell.model.id;

/** A cell's Python, without its comments and its strings. What an f-string has in braces stays. */
function pythonOf(cell) {
  const commentOrString = /#.*|(\bf)?(?:('''|""")[^]*?\2|'[^'\n]*'|"[^"\n]*")/g;
  return sourceOf(cell).replace(commentOrString, (text, f) => (f ? (text.match(/\{.*?\}/g) ?? []).join("") : ""));
}

/** Whether a cell gives `name` a value at its top level: by import, def, class or assignment. */
function defines(cell, name) {
  const ways = [
    String.raw`(from \S+ )?import (.*[ ,])?${name} *(,|$)`,
    String.raw`(def|class) ${name}\b`,
    String.raw`(\w+, *)*${name}(, *\w+)* *=(?!=)`,
  ];
  return new RegExp(`^(${ways.join("|")})`, "m").test(pythonOf(cell));
}

/** The names that a cell reads, less those that it assigns, loops over or takes as parameters. */
function namesUsed(cell) {
  const python = pythonOf(cell);
  const namesIn = (text) => text.match(/(?<![\w.])[A-Za-z_]\w*/g) ?? [];
  const bound = python.match(/^[\w, ]+=(?!=)|\bdef .*|\bfor [\w, ()]+? in\b/gm) ?? [];
  const own = new Set(namesIn(bound.join("\n")));
  return new Set(namesIn(python).filter((name) => !own.has(name)));
}

export function codeAbove(notebook, cell) {
  return notebook.widgets.slice(0, notebook.widgets.indexOf(cell)).filter(({ model }) => model.type === "code");
}

/** The nearest cell above that defines `name`, or else the answer that is meant to. */
function homeOf(notebook, cell, name) {
  const above = codeAbove(notebook, cell);
  return above.findLast((each) => defines(each, name)) ?? above.find((each) => isAnswer(each) && nameOf(each) === name);
}

/** The cells whose names this one uses, directly or through others, from the top down. */
export function cellsUsedBy(notebook, cell) {
  const found = new Set([cell]);
  for (const user of found) {
    for (const name of namesUsed(user)) found.add(homeOf(notebook, user, name) ?? cell);
  }
  return codeAbove(notebook, cell).filter((each) => found.has(each));
}

/** The error that is shown under a cell, as `{ ename, evalue, traceback }`. */
export function errorUnder(cell) {
  return cell.model.outputs.toJSON().find(({ output_type }) => output_type === "error");
}

/** Whether an error quotes a line of this cell by its number, as Python's tracebacks and the simulator's reports do. */
function quotes({ traceback }, cell) {
  const lines = sourceOf(cell).split("\n");
  const plain = traceback.join("\n").replace(/\x1b\[[\d;]*m/g, "");
  const quoted = plain.matchAll(/^[ >-]*(\d+) +\|?(.*\S.*)$/gm);
  return [...quoted].some(([, number, text]) => lines[number - 1]?.trim() === text.trim());
}

/**
 * The cause of a cell's error, as `{ kind, cells, name }`. The kinds:
 *   edited     cells[0] has been edited since it ran
 *   failed     cells[0] has an error of its own
 *   renamed    the answer cells[0] no longer defines `name`
 *   not run    cells[0] defines `name`, and has not run to its end since Python started
 *   check      the answer cells[0] does not pass its check
 *   answer     this is the lesson's own cell, and it uses the answers `cells`
 *   call       this is the student's cell, and the error arose in the answers `cells`
 *   here       nothing points to another cell
 * `isChanged` says whether the student is known to have edited a cell.
 */
export function causeOf(notebook, cell, error, isChanged) {
  const name = error.ename === "NameError" && /^name '(\w+)' is not defined/.exec(error.evalue)?.[1];
  const home = name && homeOf(notebook, cell, name);
  if (home) {
    // If a cell that it uses has run since it failed, the fault may have been fixed there.
    const ranSince = ({ model }) => model.executionCount > home.model.executionCount;
    const stillFails = errorUnder(home) && !cellsUsedBy(notebook, home).some(ranSince);
    if (stillFails) return causeOfFailed(notebook, home, isChanged);
    return { kind: defines(home, name) ? "not run" : "renamed", cells: [home], name };
  }
  if (["SyntaxError", "IndentationError", "TabError"].includes(error.ename)) return { kind: "here", cells: [] };

  const answers = cellsUsedBy(notebook, cell).filter(isAnswer);
  const edited = answers.find(({ model }) => model.isDirty);
  if (edited) return { kind: "edited", cells: [edited] };
  const failed = answers.find(errorUnder);
  if (failed) return causeOfFailed(notebook, failed, isChanged);
  if (error.ename === "CheckFailed") {
    const checked = answers.find((each) => nameOf(cell) === `${nameOf(each)}-check`) ?? answers.at(-1);
    return { kind: "check", cells: checked ? [checked] : [] };
  }

  const inKernel = KERNEL_ERRORS.includes(error.ename);
  const isGiven = !isAnswer(cell) && !ADDED_ID.test(cell.model.id) && !isChanged(cell);
  const quoted = answers.filter((each) => quotes(error, each));
  let suspects = quoted;
  if (inKernel && quotes(error, cell) && !quoted.length) {
    suspects = []; // the kernel is this cell's own
  } else if (inKernel || (isGiven && !quoted.length && error.ename !== "KeyboardInterrupt")) {
    // A kernel's fault may come from its launch, and a wrong result fails only where it is used.
    suspects = [...new Set([...quoted, ...answers])];
  }
  if (!suspects.length) return { kind: "here", cells: [] };
  return { kind: isGiven ? "answer" : "call", cells: suspects };
}

/** The cause of an error that a cell further up still shows. */
function causeOfFailed(notebook, cell, isChanged) {
  if (cell.model.isDirty) return { kind: "edited", cells: [cell] };
  const cause = causeOf(notebook, cell, errorUnder(cell), isChanged);
  return ["here", "call", "check"].includes(cause.kind) ? { kind: "failed", cells: [cell] } : cause;
}
