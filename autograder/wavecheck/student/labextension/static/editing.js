// A lesson's cells are ready to work in: code shows the line numbers that reports quote, and an answer takes typing.

import { forEachLesson } from "./lessons.js";

const PLACEHOLDER = "YOUR ANSWER HERE";

function showLineNumbers(notebook) {
  const config = notebook.editorConfig;
  notebook.editorConfig = { ...config, code: { ...config.code, lineNumbers: true } };
}

/** JupyterLab opens a text cell that is double-clicked, but stays in command mode, where letters are commands. */
function startTyping(notebook, target) {
  const cell = notebook.widgets.find(({ node }) => node.contains(target));
  if (cell?.model.type !== "markdown" || !cell.rendered || cell.readOnly || target.closest("button")) return;
  cell.rendered = false;
  const { editor } = cell;
  const text = cell.model.sharedModel.getSource();
  const end = editor.getPositionAt(text.length);
  editor.focus();
  // Always in two steps: CodeMirror ignores a move to where it last had the cursor, though the focus has reset that.
  editor.setSelection({ start: editor.getPositionAt(0), end });
  if (text.trim() !== PLACEHOLDER) editor.setSelection({ start: end, end });
}

export default async function (borrow) {
  const { INotebookTracker } = await borrow("@jupyterlab/notebook");
  return {
    id: "wavefronts:editing",
    description: "Numbers the lines of a lesson's code, and puts the cursor in a written answer.",
    autoStart: true,
    optional: [INotebookTracker],
    activate(app, notebooks) {
      forEachLesson(notebooks, ({ content }) => {
        showLineNumbers(content);
        content.node.addEventListener("dblclick", ({ target }) => startTyping(content, target), true);
      });
    },
  };
}
