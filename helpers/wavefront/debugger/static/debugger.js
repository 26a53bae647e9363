// The debugger's controls: what each button and key does to the view, and drawing the panels after it.

import {
  Recording,
  WARP,
  axesUsed,
  blockOf,
  laneOf,
  lastStep,
  matchingStep,
  ravel,
  stateAfter,
  takesPart,
  unravel,
  visibleVariables,
  warpSteps,
} from "./recording.js";
import {
  arrays,
  clamp,
  focusOf,
  heading,
  html,
  inspector,
  layoutOf,
  notices,
  pickedOrigin,
  source,
  tabs,
  threadsPanel,
  toolbar,
} from "./panels.js";

const FRAME = `
  <div class="wfd-toolbar" data-panel="toolbar"></div>
  <div class="wfd-heading"><span data-panel="heading"></span>
    <label data-slider="launch">launch <input type="range" min="0" data-do="launchSlider"></label>
    <label data-slider="step">step <input type="range" min="0" data-do="stepSlider"></label></div>
  <div data-panel="notices"></div>
  <div class="wfd-middle">
    <div class="wfd-left">
      <div class="wfd-source" data-panel="source" role="group" aria-label="Source"></div>
      <div class="wfd-inspector" data-panel="inspector" role="status"></div>
    </div>
    <div class="wfd-right">
      <div class="wfd-arrays" data-panel="arrays"></div>
      <div class="wfd-key"><span class="mine-read">reads</span><span class="mine-write">writes</span> this thread
        <span class="warp-read">r</span><span class="warp-write">w</span> its warp
        <span class="past-read">r</span><span class="past-write">w</span> earlier lines</div>
    </div>
  </div>
  <div class="wfd-tabs" data-panel="tabs"></div>
  <div class="wfd-threads" data-panel="threads"></div>`;

const KEYS = {
  ArrowLeft: "line -1",
  ArrowRight: "line 1",
  ArrowUp: "neighbour -1",
  ArrowDown: "neighbour 1",
  PageUp: "barrier -1",
  PageDown: "barrier 1",
  "[": "launch -1",
  "]": "launch 1",
  Home: "end 0",
  End: "end -1",
  f: "fault",
  w: "wrong",
  Backspace: "back",
};
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

class Debugger {
  constructor(root, recording) {
    this.root = root;
    this.drawn = new Map(); // the HTML that each panel has
    // `chosen` says whether the student has picked a thread. Until then, each launch shows its busiest.
    this.view = { recording, tab: "warp", trail: [], windows: new Map(), paged: new Set(), chosen: false };
    const { launch, thread, step, atEnd } = recording.opening;
    const steps = warpSteps(recording.launches[launch], thread);
    const last = atEnd ? lastStep(recording.launches[launch], thread) : undefined;
    const opening = recording.steps[step] ?? last ?? steps[0] ?? recording.steps[0];
    this.go(opening.index, opening.first === thread - laneOf(opening.launch, thread) ? thread : opening.first);
    root.innerHTML = FRAME;
    const shuffleRows = recording.events.some((event) => event.kind === "receive") ? 2 : 0;
    root.style.setProperty("--rows", recording.variables.length + shuffleRows);
    root.addEventListener("mousedown", (event) => this.keepKeysWithTheView(event));
    root.addEventListener("click", (event) => this.onClick(event));
    root.addEventListener(
      "input",
      ({ target }) => target.type === "range" && this.run(target.dataset.do, target.value),
    );
    root.addEventListener(
      "change",
      ({ target }) => target.type !== "range" && this.run(target.dataset.do, target.value),
    );
    root.addEventListener("keydown", (event) => this.onKey(event));
    this.draw();
    // A notebook may put the view in the page only later, and nothing has a size until then.
    new ResizeObserver(() => this.draw()).observe(root);
  }

  // The actions. Each changes the view, and `run` then draws it.

  go(index, thread) {
    const { view } = this;
    Object.assign(view, { step: view.recording.steps[index], thread, picked: null, followed: null });
    view.paged.clear();
  }

  /** Go somewhere far, from where Back returns. */
  jump(index, thread) {
    const { step, thread: from, followed, trail } = this.view;
    trail.push([step.index, from, followed]);
    this.go(index, thread);
  }

  follow(id) {
    const event = this.view.recording.events[id];
    this.jump(event.step.index, event.thread);
    this.view.followed = event;
  }

  back() {
    if (!this.view.trail.length) return;
    const [index, thread, followed] = this.view.trail.pop();
    this.go(index, thread);
    this.view.followed = followed;
  }

  /** Return the step and the thread that are one line, barrier or launch away, or nothing at the end. */
  destination(unit, direction) {
    const { recording, step, thread } = this.view;
    const steps = warpSteps(step.launch, thread);
    const at = steps.indexOf(step);
    const next = recording.launches[recording.launches.indexOf(step.launch) + direction];
    if (unit === "launch") return next && this.placeIn(next);
    const ahead = direction > 0 ? steps.slice(at + 1) : steps.slice(0, at).reverse();
    const found = unit === "line" ? ahead[0] : (ahead.find((each) => each.barrier) ?? ahead.at(-1));
    if (found) return [found.index, thread];
    const onward = next && unit === "line" && warpSteps(next, this.threadIn(next)).at(direction > 0 ? 0 : -1);
    return onward && [onward.index, this.threadIn(next)];
  }

  threadIn(launch) {
    const { thread, chosen } = this.view;
    return chosen && thread < launch.threads[1] && warpSteps(launch, thread).length ? thread : launch.thread;
  }

  /** Return the place in another launch, or another thread, that is most like the present one. */
  placeIn(launch, thread = this.threadIn(launch)) {
    const { step, thread: now } = this.view;
    const atEnd = step === lastStep(step.launch, now) && launch !== step.launch;
    const found = (atEnd && lastStep(launch, thread)) || matchingStep(step, launch, thread);
    return found && [found.index, thread];
  }

  move(place) {
    if (place) this.go(...place);
  }

  line(direction) {
    this.move(this.destination("line", direction));
  }

  barrier(direction) {
    this.move(this.destination("barrier", direction));
  }

  launch(direction) {
    this.move(this.destination("launch", direction));
  }

  launchSlider(index) {
    this.move(this.placeIn(this.view.recording.launches[index]));
  }

  stepSlider(index) {
    this.end(index);
  }

  end(index) {
    const { step, thread } = this.view;
    this.go(warpSteps(step.launch, thread).at(index).index, thread);
  }

  /** Go to the next time that the warp runs a line, or else the first. */
  toLine(line) {
    const { step, thread } = this.view;
    const steps = warpSteps(step.launch, thread).filter((each) => each.lines[0] === line);
    const own = steps.filter((each) => takesPart(each, thread));
    const candidates = own.length ? own : steps;
    const found = candidates.find((each) => each.index > step.index) ?? candidates[0];
    if (found) this.go(found.index, thread);
  }

  thread(thread) {
    const { view } = this;
    const { launch } = view.step;
    const place = thread >= launch.threads[0] && thread < launch.threads[1] && this.placeIn(launch, thread);
    if (!place) {
      const index = unravel(blockOf(launch, thread), launch.grid).slice(0, axesUsed(launch.grid)).join(", ");
      const other = blockOf(launch, thread) !== blockOf(launch, view.thread);
      view.message = `That thread was not recorded.${other ? ` Add in_block=(${index}) to wf.debug(...) to record its block.` : ""}`;
      return;
    }
    view.chosen = true;
    this.go(...place);
  }

  neighbour(direction) {
    const { step, thread } = this.view;
    this.thread(clamp(thread + direction, step.launch.threads[0], step.launch.threads[1] - 1));
  }

  threadIdx(axis, value) {
    const {
      step: { launch },
      thread,
    } = this.view;
    const index = unravel(thread % launch.size, launch.block).with(
      axis,
      clamp(Math.round(value), 0, launch.block[axis] - 1),
    );
    this.thread(blockOf(launch, thread) * launch.size + ravel(index, launch.block));
  }

  blockIdx(axis, value) {
    const {
      step: { launch },
      thread,
    } = this.view;
    const index = unravel(blockOf(launch, thread), launch.grid).with(
      axis,
      clamp(Math.round(value), 0, launch.grid[axis] - 1),
    );
    this.thread(ravel(index, launch.grid) * launch.size + (thread % launch.size));
  }

  /** Go to the fault, and from there to its other thread. */
  fault() {
    const { recording, step, thread } = this.view;
    const places = [step.launch, ...recording.launches].find((each) => each.faults.length)?.faults[0].places ?? [];
    const at = places.findIndex((place) => place[0] === thread && place[1] === step.index);
    if (places.length) this.jump(...places[(at + 1) % places.length].toReversed());
  }

  wrong() {
    if (this.view.recording.wrong) this.follow(this.view.recording.wrong.id);
  }

  element(array, element) {
    this.view.picked = { array: this.view.step.launch.arrays[array], element };
    this.view.paged.clear();
  }

  variable(variable, thread) {
    this.thread(thread);
    this.view.picked = { variable: this.view.recording.variables[variable] };
  }

  unpick() {
    this.view.picked = null;
  }

  page(number, top, left) {
    const array = this.view.step.launch.arrays[number];
    this.view.windows.set(array.name, [top, left]);
    this.view.paged.add(array);
  }

  show(variable) {
    this.view.shown = this.view.recording.variables[variable];
  }

  warpTab() {
    this.view.tab = "warp";
  }

  blockTab() {
    this.view.tab = "block";
  }

  outputTab() {
    this.view.tab = "output";
  }

  // Input.

  run(action, ...more) {
    const [name, ...numbers] = action.split(" ");
    this.view.message = "";
    this[name](...[...numbers, ...more].map(Number));
    this.draw();
  }

  /** After a click on a table, the arrows go on stepping. A table takes them only when Tab leads into it. */
  keepKeysWithTheView(event) {
    if (!event.target.closest("table")) return;
    event.preventDefault();
    this.root.focus({ preventScroll: true });
  }

  onClick({ target }) {
    const control = target.closest("[data-do]:not(input, select)");
    if (control && control.ariaDisabled !== "true") this.run(control.dataset.do);
  }

  onKey(event) {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && key === "Enter") || key === "Tab") return;
    if (key === "Escape" && !this.view.picked) return; // which leaves the view for the notebook
    event.stopPropagation();
    let action = key === "Escape" ? "unpick" : (KEYS[key] ?? KEYS[key.toLowerCase()]);
    if (target.dataset.grid && (ARROWS[key] || key === "Enter")) action = this.gridAction(target.dataset.grid, key);
    else if (target.matches("input, select")) return;
    if (action === undefined) return;
    event.preventDefault();
    if (action) this.run(action);
    if (action.startsWith("follow")) this.focusInspector();
  }

  /** Return the action for an arrow or Enter in a table, or "". */
  gridAction(grid, key) {
    const { view } = this;
    const { recording, step, thread, picked, state } = view;
    const [down, across] = ARROWS[key] ?? [0, 0];
    const [kind, number] = grid.split(" ");
    const array = step.launch.arrays[number];
    const isPicked = kind === "warp" ? picked?.variable : picked?.array === array;
    if (key === "Enter" && isPicked) return pickedOrigin(view) ? `follow ${pickedOrigin(view).id}` : "";
    if (kind === "array") {
      const element = focusOf(view, array) + (isPicked ? down * layoutOf(view, array).columns + across : 0);
      return element >= 0 && element < array.size ? `element ${number} ${element}` : "";
    }
    const variables = visibleVariables(state, step);
    const variable = variables[clamp(variables.indexOf(picked?.variable) + down, 0, variables.length - 1)];
    const lane = clamp(
      thread + across,
      step.first,
      Math.min(step.first + WARP, (blockOf(step.launch, thread) + 1) * step.launch.size) - 1,
    );
    return variable ? `variable ${recording.variables.indexOf(variable)} ${lane}` : `thread ${lane}`;
  }

  // Drawing.

  panel(name) {
    return this.root.querySelector(`[data-panel=${name}]`);
  }

  focusInspector() {
    (this.panel("inspector").querySelector("button.wfd-chip") ?? this.root).focus({ preventScroll: true });
  }

  draw() {
    const { view, root } = this;
    const focused = root.getRootNode().activeElement;
    const hadFocus = root.contains(focused);
    view.arraysWidth = this.panel("arrays").clientWidth || 350;
    view.state = stateAfter(view.step, view.thread);
    const canGo = (unit, direction) => Boolean(this.destination(unit, direction));
    const panels = {
      toolbar: () => toolbar(view, canGo),
      heading,
      notices,
      source,
      inspector,
      arrays,
      tabs,
      threads: threadsPanel,
    };
    for (const [name, panel] of Object.entries(panels)) {
      const { text } = html`${panel(view)}`;
      if (this.drawn.get(name) !== text || (name === "toolbar" && focused?.type === "number"))
        this.panel(name).innerHTML = text;
      this.drawn.set(name, text);
    }
    root.dataset.tab = view.tab;
    const steps = warpSteps(view.step.launch, view.thread);
    this.setSlider("step", steps.indexOf(view.step), steps.length);
    this.setSlider("launch", view.recording.launches.indexOf(view.step.launch), view.recording.launches.length);
    if (hadFocus && !focused.isConnected) this.restoreFocus(focused);
    this.scrollToWhatMatters();
  }

  setSlider(name, value, count) {
    const label = this.root.querySelector(`[data-slider=${name}]`);
    label.hidden = count < 2;
    Object.assign(label.lastElementChild, { max: count - 1, value });
  }

  /** Give the focus to the control that has taken the place of one that was redrawn. */
  restoreFocus({ dataset, textContent }) {
    const controls = [...this.root.querySelectorAll("button, input, select, table")];
    const isPager = dataset.do?.startsWith("page");
    const array = (action) => action?.split(" ", 2).join();
    const twin = controls.find((each) =>
      isPager
        ? array(each.dataset.do) === array(dataset.do) && each.textContent === textContent
        : (dataset.do ?? dataset.grid) === (each.dataset.do ?? each.dataset.grid) && (dataset.do ?? dataset.grid),
    );
    if (twin) twin.focus({ preventScroll: true });
    else if (dataset.do?.startsWith("follow")) this.focusInspector();
    else this.root.focus({ preventScroll: true });
  }

  scrollToWhatMatters() {
    const reveal = (name, selectors, top, left) => {
      const panel = this.panel(name);
      const node = selectors.map((selector) => panel.querySelector(selector)).find(Boolean);
      if (!node) return;
      const [outer, inner] = [panel.getBoundingClientRect(), node.getBoundingClientRect()];
      const bottom = panel.querySelector("tfoot")?.offsetHeight || top; // a table's last rows stay in sight
      panel.scrollTop += Math.min(
        inner.top - outer.top - top,
        Math.max(0, inner.bottom + bottom - outer.top - panel.clientHeight),
      );
      panel.scrollLeft += Math.min(
        inner.left - outer.left - left,
        Math.max(0, inner.right + left - outer.left - panel.clientWidth),
      );
    };
    reveal("source", [".current"], 36, 0);
    reveal("inspector", [".followed", ".wfd-title"], 4, 8);
    if (!this.view.paged.size) reveal("arrays", ["td.picked", "td.mine-write", "td.mine-read", ".wfd-red"], 40, 40);
    reveal("threads", ["td.picked", "td.chosen.changed", "td.chosen", "span.changed"], 22, 110);
  }
}

/** Show the debugger for a packed recording inside `host`. */
export async function openDebugger(host, packed) {
  const recording = await Recording.unpack(packed);
  const root = host.appendChild(document.createElement("div"));
  root.className = "wfd wavefront-view";
  Object.assign(root, {
    tabIndex: 0,
    role: "application",
    ariaLabel: "Debugger. Left and right step, up and down pick a thread.",
  });
  if (recording.steps.length) new Debugger(root, recording);
  else
    root.replaceWith(
      Object.assign(document.createElement("p"), {
        className: "wavefront-view",
        textContent: "This kernel does nothing, so there is no step to show.",
      }),
    );
}

export default { render: ({ model, el }) => void openDebugger(el, model.get("data")) };
