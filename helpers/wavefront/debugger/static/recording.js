// A recording, and the questions that the debugger asks of it. page_data.py makes the data.

export const WARP = 32;

const product = (sizes) => sizes.reduce((all, size) => all * size, 1);

/** Return [x, y, z] for a thread's or a block's number. */
export function unravel(number, [width, height]) {
  return [number % width, Math.floor(number / width) % height, Math.floor(number / width / height)];
}

export const ravel = ([x, y, z], [width, height]) => x + width * (y + height * z);

/** Return how many of x, y and z a block or a grid uses. */
export const axesUsed = (sizes) => Math.max(1, sizes.findLastIndex((size) => size > 1) + 1);

function indexText(number, sizes) {
  const used = unravel(number, sizes).slice(0, axesUsed(sizes));
  return used.length > 1 ? `(${used.join(", ")})` : `${used[0]}`;
}

export const isPointer = (event) => event.kind === "assign" && /^(&|NULL|0x|byte )/.test(event.value);

function valuesByElement(runs) {
  const values = new Map();
  for (const [first, run] of runs) run.forEach((value, k) => values.set(first + k, value));
  return values;
}

export class Recording {
  /** Read compressed JSON in base 64. */
  static async unpack(text) {
    const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Recording(await new Response(stream).json());
  }

  constructor(data) {
    Object.assign(this, data);
    this.variables = data.variables.map(([name, owner, from, to]) => ({ name, owner, from, to }));
    for (const launch of this.launches) {
      launch.size = product(launch.block);
      launch.source = this.sources[launch.source];
      launch.events = [];
      for (const array of launch.arrays) array.values = valuesByElement(array.runs);
      launch.warps = new Map(); // the steps of each warp, by its first thread
    }
    this.steps = data.steps.map(([launch, first, lines, lanes, barrier, depth], index) => {
      const step = { index, launch: this.launches[launch], first, lines, lanes, barrier, depth, events: [] };
      if (!step.launch.warps.has(first)) step.launch.warps.set(first, []);
      step.launch.warps.get(first).push(step);
      return step;
    });
    this.events = [];
    for (const [kind, index, step, thread, depth, target, element, value, note, sender, from, by] of data.events) {
      const launch = this.launches[index];
      const event = { id: this.events.length, kind, launch, thread, depth, element, value, note, sender };
      event.step = this.steps[step];
      event.sources = from.map((id) => this.events[id]);
      event.indexSources = by.map((id) => this.events[id]);
      if (kind === "read" || kind === "write") event.array = launch.arrays[target];
      else event.variable = this.variables[target];
      if (note === "unwritten" || note === "absent" || (note === "outside" && kind === "read")) event.value = "?";
      if (kind === "write") event.array.isWritten = true;
      if (isPointer(event)) launch.hasPointers = true;
      this.events.push(event);
      event.step?.events.push(event);
      if (event.step) launch.events.push(event);
    }
    this.wrong = this.events[data.wrong];
  }
}

export const blockOf = (launch, thread) => Math.floor(thread / launch.size);
export const laneOf = (launch, thread) => (thread % launch.size) % WARP;
export const warpSteps = (launch, thread) => launch.warps.get(thread - laneOf(launch, thread)) ?? [];

export function takesPart(step, thread) {
  const lane = thread - step.first;
  return lane >= 0 && lane < WARP && Boolean((step.lanes >>> lane) & 1);
}

/** Return such as "thread (3, 2) of block 1". The block is left out if there is only one. */
export function threadName(launch, thread) {
  const block = product(launch.grid) > 1 ? ` of block ${indexText(blockOf(launch, thread), launch.grid)}` : "";
  return `thread ${indexText(thread % launch.size, launch.block)}${block}`;
}

/** Return such as "line 7" or "line 4 of CELL_SCORE". */
export function lineName({ launch, lines }) {
  const [string, number] = launch.source[lines[0] - 1] ?? ["", "?"];
  return string ? `line ${number} of ${string}` : `line ${number}`;
}

/** Return an element as the kernel indexes it: H[12] through a pointer, and tile[1][4] in a 2D variable. */
export function elementName({ name, shape, size, isArgument }, element) {
  if (!shape.length) return name;
  if (isArgument || element < 0 || element >= size) return `${name}[${element}]`;
  const indices = shape.map((length, axis) => Math.floor(element / product(shape.slice(axis + 1))) % length);
  return name + indices.map((index) => `[${index}]`).join("");
}

export const eventName = (event) => (event.array ? elementName(event.array, event.element) : event.variable?.name);

/** Return the event to go to for where a value came from: a read's write, or what a shuffle's sender had. */
export function origin(event) {
  const passesOn = event.kind === "read" || (event.kind === "receive" && event.sender !== null);
  const [source, ...others] = event.sources;
  return passesOn && source?.step && !others.length && source.value === event.value ? source : event;
}

/** Return the step of a thread's warp that is like `step`: the same line, for the same time if it gets that far. */
export function matchingStep(step, launch, thread) {
  const sameLine = (each) => String(each.lines) === String(step.lines) && launch.source === step.launch.source;
  const time = step.launch.warps.get(step.first).filter(sameLine).indexOf(step);
  const steps = warpSteps(launch, thread);
  const like = steps.filter(sameLine);
  return like[time] ?? like.at(-1) ?? steps.at(-1);
}

/** Return the last step in which a thread writes to memory, or else the last that it takes part in. */
export function lastStep(launch, thread) {
  const own = warpSteps(launch, thread).filter((step) => takesPart(step, thread));
  const writes = (step) => step.events.some((event) => event.thread === thread && event.kind === "write");
  return own.findLast(writes) ?? own.at(-1);
}

/**
 * Work out how things stand once a step has run, for the block of `thread`.
 * `latest` has, for each array, the event that last showed each element's value. `held` has, for each variable, each
 * thread's last assignment. `own` has, for each array, how `thread` has touched each element.
 */
export function stateAfter(step, thread) {
  const { launch } = step;
  const block = blockOf(launch, thread);
  const perArray = () => new Map(launch.arrays.map((array) => [array, new Map()]));
  const state = { latest: perArray(), own: perArray(), held: new Map(), printed: [], writers: new Set() };
  for (const event of launch.events) {
    const inBlock = blockOf(launch, event.thread) === block;
    if (event.kind === "write") state.writers.add(event.thread);
    if (event.kind === "print" && event.step.index <= step.index) state.printed.push(event);
    if (event.array && event.note !== "outside" && (inBlock || event.array.space !== "shared")) {
      const latest = state.latest.get(event.array);
      const past = event.step.index <= step.index;
      if (past && (event.kind === "write" || !latest.has(event.element) || event.note === "unrecorded")) {
        latest.set(event.element, event);
      }
      const own = state.own.get(event.array);
      if (past && event.thread === thread && own.get(event.element) !== "write") own.set(event.element, event.kind);
    }
    if (event.kind === "assign" && inBlock && event.step.index <= step.index && event.depth === step.depth) {
      if (!state.held.has(event.variable)) state.held.set(event.variable, new Map());
      state.held.get(event.variable).set(event.thread, event);
    }
  }
  return state;
}

/** Return an element's value as text: ? if nothing has written it, and · if it was not kept. */
export function valueOf(state, array, element) {
  const unknown = array.space === "shared" ? "?" : "·";
  return state.latest.get(array).get(element)?.value ?? array.values.get(element) ?? unknown;
}

/** Return the variables that are in scope at a step, those of the running function first, and each array in order. */
export function visibleVariables(state, { lines }) {
  const callLevel = ({ from, to }) => lines.findIndex((line) => from <= line && line < to);
  const visible = [...state.held.keys()].filter((each) => callLevel(each) >= 0);
  const stem = ({ name, from }) => `${name.split("[")[0]} ${from}`;
  const stems = visible.map(stem);
  return visible.sort(
    (a, b) =>
      callLevel(a) - callLevel(b) ||
      stems.indexOf(stem(a)) - stems.indexOf(stem(b)) ||
      a.name.localeCompare(b.name, "en", { numeric: true }),
  );
}

/** Return the write by which an earlier launch left this value in an element, if one did. */
export function earlierWrite({ events, isThinned }, launch, array, element, value) {
  if (isThinned || array.space === "shared") return undefined;
  const address = (event) => event.array.address + event.element * event.array.itemSize;
  const wanted = address({ array, element });
  const write = events.findLast(
    (each) => each.kind === "write" && each.launch.number < launch.number && address(each) === wanted,
  );
  return write?.value === value ? write : undefined;
}

/** Return every read and write of an element in one launch. Shared memory is that of the block of `thread`. */
export function history(launch, thread, array, element) {
  const sees = (event) => array.space !== "shared" || blockOf(launch, event.thread) === blockOf(launch, thread);
  return launch.events.filter((event) => event.array === array && event.element === element && sees(event));
}
