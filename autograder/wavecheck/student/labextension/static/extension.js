// A prebuilt JupyterLab extension, written as it is served so that nobody needs Node.
// It borrows every library from JupyterLab, through the `init` and `get` of a module federation container.
(() => {
  "use strict";

  // Each is a file beside this one, whose default export makes a plugin.
  const PLUGINS = ["cuda", "lost-widgets", "keyboard", "editing", "unsaved", "drafts", "next-step"];

  const here = document.currentScript.src;
  let shared;

  async function borrow(name) {
    const [version] = Object.values(shared[name]);
    return (await version.get())();
  }

  async function load(name) {
    const module = await import(new URL(`${name}.js`, here));
    return module.default(borrow);
  }

  (window._JUPYTERLAB ??= {}).wavefronts = {
    init(scope) {
      shared = scope;
    },
    async get() {
      const plugins = await Promise.all(PLUGINS.map(load));
      return () => ({ __esModule: true, default: plugins });
    },
  };
})();
