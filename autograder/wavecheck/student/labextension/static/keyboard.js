// Keys pressed in a view work the view. JupyterLab would take ← to fold the section, and letters to change cells.

const CONTROLS = "button, input, select, summary, [contenteditable]";

function keepKey(event) {
  const shortcut = event.ctrlKey || event.metaKey || event.altKey || event.shiftKey || event.key === "Escape";
  if (!shortcut && event.target.closest(".wavefront-view")) event.stopPropagation();
}

/** A click on a slider's track, or on the picture, would leave the keys with the notebook. */
function focusSlider({ target }) {
  const view = target.closest(".wavefront-view");
  if (!view || target.closest(CONTROLS)) return;
  const slider = target.closest(".widget-slider") ?? view.querySelector(".wavefront-main-slider");
  slider?.querySelector("[role=slider]")?.focus({ preventScroll: true });
}

export default async function (borrow) {
  const { INotebookTracker } = await borrow("@jupyterlab/notebook");
  return {
    id: "wavefronts:keyboard",
    description: "Gives a view the keys that are pressed in it.",
    autoStart: true,
    optional: [INotebookTracker],
    activate(app, notebooks) {
      notebooks?.widgetAdded.connect((_, { content: { node } }) => {
        node.addEventListener("keydown", keepKey);
        node.addEventListener("click", focusSlider, true);
      });
    },
  };
}
