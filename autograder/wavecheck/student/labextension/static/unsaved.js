// Typing that only the browser holds is not lost to `wavefront reset`, and is saved when the student turns away.

import { keepCopy } from "./backups.js";
import { forEachLesson } from "./lessons.js";

export default async function (borrow) {
  const { INotebookTracker } = await borrow("@jupyterlab/notebook");
  const { IDocumentManager } = await borrow("@jupyterlab/docmanager");
  const { Notification } = await borrow("@jupyterlab/apputils");

  /** Both Reload Notebook from Disk and the Revert of the "File Changed" dialog come through `revert`. */
  function keepBeforeReverting(contents, context) {
    const revert = context.revert.bind(context);
    context.revert = async () => {
      if (context.model.dirty) {
        const path = await keepCopy(contents, context.path, context.model.toJSON());
        Notification.info(`What you had not saved is in ${path}`, { autoClose: false });
      }
      return revert();
    };
  }

  /** To type a command, a student leaves the lesson for a terminal or another window. */
  function saveOnLeaving(app, documents, panel) {
    const { context } = panel;
    const save = async () => {
      if (!documents.autosave || !context.model.dirty || !context.contentsModel.writable) return;
      // A file that was replaced meanwhile would bring up a dialog, over whatever the student has turned to.
      const onDisk = await app.serviceManager.contents.get(context.path, { content: false });
      if (onDisk.last_modified === context.contentsModel.last_modified) await context.save();
    };
    const leave = () => void save().catch(console.warn);
    const turnAway = (_, { oldValue }) => oldValue === panel && !panel.isDisposed && leave();
    app.shell.currentChanged?.connect(turnAway, panel);
    window.addEventListener("blur", leave);
    panel.disposed.connect(() => window.removeEventListener("blur", leave));
  }

  return {
    id: "wavefronts:unsaved",
    description: "Saves a lesson on leaving it, and keeps a copy of what a reload would discard.",
    autoStart: true,
    requires: [IDocumentManager],
    optional: [INotebookTracker],
    activate(app, documents, notebooks) {
      const guarded = new WeakSet(); // two views of one notebook share their context
      forEachLesson(notebooks, (panel) => {
        saveOnLeaving(app, documents, panel);
        if (!guarded.has(panel.context)) keepBeforeReverting(app.serviceManager.contents, panel.context);
        guarded.add(panel.context);
      });
    },
  };
}
