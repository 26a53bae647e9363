// Typing that is not saved goes into a draft beside the lesson, where `status` and `submit` read it (student/unsaved.py).
// The lesson's own file is not touched, so this holds with autosave off too. An empty draft means that all is saved.

import { keepCopy } from "./backups.js";
import { forEachLesson } from "./lessons.js";

const PROMPT = "Save each open lesson"; // as in student/unsaved.py
const PAUSE_MS = 300;

function draftPath(path) {
  const parts = path.split("/");
  return [...parts.slice(0, -1), "__pycache__", `${parts.at(-1)}.unsaved`].join("/");
}

/** What a notebook's cells say, whatever their outputs. */
function textOf(cells) {
  return JSON.stringify(cells.map(({ cell_type, source }) => [cell_type, [source].flat().join("")]));
}

/** The draft of one open lesson. */
class Draft {
  constructor(contents, context, notify) {
    Object.assign(this, { contents, context, path: context.path, hasText: false });
    this.saved = this.text();
    this.queue = this.rescue(notify).catch(console.warn);

    let timer, typed, saving;
    const update = () => void this.update().catch(console.warn);
    context.model.contentChanged.connect(() => {
      if (this.text() === typed) return;
      typed = this.text();
      clearTimeout(timer);
      timer = setTimeout(update, PAUSE_MS);
    });
    context.saveState.connect((_, state) => {
      if (state === "started") saving = this.text();
      if (state === "completed") this.saved = saving;
      if (state !== "started") update();
    });
    context.pathChanged.connect(update);
    context.disposed.connect(update);
    const revert = context.revert.bind(context);
    context.revert = async () => {
      await revert();
      this.saved = this.text();
      update();
    };
  }

  text() {
    const { cells } = this.context.model.sharedModel;
    return textOf(cells.map((cell) => ({ cell_type: cell.cell_type, source: cell.getSource() })));
  }

  /** A draft that is there when a lesson opens was left by a browser that closed or crashed. Keep what it says. */
  async rescue(notify) {
    const asText = { type: "file", format: "text", content: true };
    const file = await this.contents.get(draftPath(this.path), asText).catch(() => null);
    if (!file?.content) return;
    const notebook = JSON.parse(file.content);
    if (textOf(notebook.cells) !== this.saved) notify(await keepCopy(this.contents, this.path, notebook));
    await this.write("");
  }

  /** Bring the draft up to date. Writes go one at a time, so that the last one stays. */
  update() {
    const done = this.queue.then(async () => {
      const { context } = this;
      if (this.hasText && context.path !== this.path) await this.write("");
      this.path = context.path;
      const isUnsaved = !context.isDisposed && this.text() !== this.saved;
      if (isUnsaved) await this.write(JSON.stringify(withoutOutputs(context.model.toJSON())));
      else if (this.hasText) await this.write("");
    });
    this.queue = done.catch(() => {});
    return done;
  }

  async write(content) {
    const path = draftPath(this.path);
    if (content && !this.hasText) await this.contents.save(path.replace(/\/[^/]*$/, ""), { type: "directory" });
    await this.contents.save(path, { type: "file", format: "text", content });
    this.hasText = Boolean(content);
  }
}

function hasAnswers(model) {
  return [...model.cells].some((cell) => cell.getMetadata("nbgrader")?.solution);
}

function withoutOutputs(notebook) {
  const cells = notebook.cells.map((cell) => (cell.outputs ? { ...cell, outputs: [], execution_count: null } : cell));
  return { ...notebook, cells };
}

/** When `wf.submit()` asks the student to save, answer for them once `ready` resolves. If it fails, let it ask. */
function answerThePrompt(panel, ready) {
  const listen = (_, { msg }) => {
    if (msg.header.msg_type !== "input_request" || !msg.content.prompt.startsWith(PROMPT)) return;
    const futures = panel.content.widgets.map((cell) => cell.outputArea?.future);
    const future = futures.find((each) => each?.msg.header.msg_id === msg.parent_header.msg_id);
    if (!future) return;
    const ask = future.onStdin;
    future.onStdin = () => {
      future.onStdin = ask;
      const answer = () => future.sendInputReply({ status: "ok", value: "" }, msg.header);
      ready().then(answer, () => ask(msg));
    };
  };
  const follow = () => panel.sessionContext.session?.kernel?.anyMessage.connect(listen, panel);
  panel.sessionContext.kernelChanged.connect(follow, panel);
  follow();
}

export default async function (borrow) {
  const { INotebookTracker } = await borrow("@jupyterlab/notebook");
  const { Notification } = await borrow("@jupyterlab/apputils");
  return {
    id: "wavefronts:drafts",
    description: "Lets status and submit see typing that is not saved.",
    autoStart: true,
    optional: [INotebookTracker],
    activate(app, notebooks) {
      const drafts = new Map(); // by context, which two views of one notebook share
      const notify = (path) => Notification.info(`What you had not saved is in ${path}`, { autoClose: false });
      forEachLesson(notebooks, ({ context }) => {
        if (drafts.has(context)) return;
        drafts.set(context, new Draft(app.serviceManager.contents, context, notify));
        context.disposed.connect(() => drafts.delete(context));
      });
      const updateAll = async () => {
        // A lesson that has lost its setup cell has no draft, so the student has to save it.
        const hasNoDraft = ({ context }) => context.model.dirty && !drafts.has(context) && hasAnswers(context.model);
        if (notebooks.find(hasNoDraft)) throw new Error("an unsaved notebook has no draft");
        await Promise.all([...drafts.values()].map((draft) => draft.update()));
      };
      notebooks?.widgetAdded.connect((_, panel) => answerThePrompt(panel, updateAll));
    },
  };
}
