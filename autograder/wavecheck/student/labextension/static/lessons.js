// Tell a lesson from the user's other notebooks, which are left as JupyterLab has them.

export function isLesson(notebook) {
  return [...(notebook.model?.cells ?? [])].some(
    (cell) => cell.getMetadata("tags")?.includes("setup") && /\bwave(front|check)\b/.test(cell.sharedModel.getSource()),
  );
}

/** Call `prepare` with the panel of each lesson that is opened, once it has loaded. */
export function forEachLesson(notebooks, prepare) {
  notebooks?.widgetAdded.connect(async (_, panel) => {
    await panel.context.ready;
    if (isLesson(panel.content)) prepare(panel);
  });
}
