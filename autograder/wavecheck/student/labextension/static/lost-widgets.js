// A reopened notebook has lost its widgets, and JupyterLab would show "model not found" in their place.

const STILL_OR_LIVE = "application/vnd.wavefront.view+json";
const WIDGET = "application/vnd.jupyter.widget-view+json";

export default async function (borrow) {
  const { INotebookTracker } = await borrow("@jupyterlab/notebook");
  const { Panel } = await borrow("@lumino/widgets");

  class StillOrLive extends Panel {
    constructor(rendermime) {
      super();
      this.rendermime = rendermime;
      this.addClass("wavefront-still-or-live");
    }

    async renderModel(model) {
      for (const old of [...this.widgets]) old.dispose();
      const live = model.trusted && this.rendermime.getFactory(WIDGET);
      for (const type of live ? ["text/html", WIDGET] : ["text/html"]) {
        const renderer = this.rendermime.createRenderer(type);
        this.addWidget(renderer);
        // Not awaited: a widget waits for a kernel, which may never come.
        renderer.renderModel(model).catch(console.error);
      }
    }
  }

  return {
    id: "wavefronts:lost-widgets",
    description: "Shows a view's still picture until its widget is live.",
    autoStart: true,
    optional: [INotebookTracker],
    activate(app, notebooks) {
      document.head.appendChild(document.createElement("style")).textContent = `
        .wavefront-still-or-live:has(.wavefront-view) > :first-child,
        .wavefront-still-or-live:not(:has(.wavefront-view)) > :not(:first-child) { display: none; }`;
      notebooks?.widgetAdded.connect((_, { content: { rendermime } }) => {
        const createRenderer = () => new StillOrLive(rendermime);
        rendermime.addFactory({ safe: true, mimeTypes: [STILL_OR_LIVE], createRenderer }, -100);
      });
    },
  };
}
