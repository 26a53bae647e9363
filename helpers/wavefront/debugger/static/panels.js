// Each panel of the debugger, as HTML. `view` has the recording, the step, the thread, the state and what is picked.
// A control's `data-do` names an action of debugger.js, with its numbers.

import {
  WARP,
  axesUsed,
  blockOf,
  earlierWrite,
  elementName,
  eventName,
  history,
  isPointer,
  laneOf,
  lineName,
  origin,
  takesPart,
  threadName,
  unravel,
  valueOf,
  visibleVariables,
  warpSteps,
} from "./recording.js";

const MOST_CHIPS = 12;
const MOST_PRINTED = 200;
const WIDEST_REPEATED = 7; // characters
const HELP = "Click a value to see where it came from. Striped threads are idle. Keys: ← → line, ↑ ↓ thread.";

class Html {
  constructor(text) {
    this.text = text;
  }
}

function escaped(value) {
  if (value instanceof Html) return value.text;
  if (Array.isArray(value)) return value.map(escaped).join("");
  if (value === false || value === null || value === undefined) return "";
  return String(value).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Fill a template. All that goes in is escaped, unless it is itself such a template. */
export const html = (parts, ...values) => new Html(parts.map((part, k) => part + escaped(values[k])).join(""));

const range = (start, stop) => Array.from({ length: Math.max(0, stop - start) }, (_, k) => start + k);
const classes = (names) =>
  Object.keys(names)
    .filter((name) => names[name])
    .join(" ");
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const firstLine = (text) => text.split("\n")[0];

/** Shorten a float to four digits, for a cell. */
function short(value) {
  if (!/^-?\d+[.e]/.test(value)) return value;
  const number = Number(value);
  return Number.isInteger(number) && Math.abs(number) < 1e7 ? `${number}` : `${Number(number.toPrecision(4))}`;
}

/** Return a whole number in binary, in groups of four. */
const inBits = (value) => BigInt(value).toString(2).replace(/\B(?=(.{4})+$)/g, " ");

const button = (action, label, title, enabled = true) =>
  html`<button type="button" data-do="${action}" title="${title}" aria-disabled="${String(!enabled)}">${label}</button>`;

export function toolbar(view, canGo) {
  const { recording, step, thread } = view;
  const { launch } = step;
  const pair = (unit, backKey, onKey) =>
    html`<span class="wfd-pair">${button(`${unit} -1`, `◀ ${unit}`, `Back one ${unit} (${backKey})`, canGo(unit, -1))}${button(`${unit} 1`, `${unit} ▶`, `Forward one ${unit} (${onKey})`, canGo(unit, 1))}</span>`;
  const index = (name, number, sizes) =>
    sizes.some((size) => size > 1) &&
    html`<span class="wfd-index">${name}${range(0, axesUsed(sizes)).map(
      (axis) =>
        html`${axesUsed(sizes) > 1 && html`<span class="wfd-faint">.${"xyz"[axis]}</span>`}<input type="number" data-do="${name} ${axis}" aria-label="${name}.${"xyz"[axis]}" title="${name}.${"xyz"[axis]}"
          min="0" max="${sizes[axis] - 1}" value="${unravel(number, sizes)[axis]}">`,
    )}</span>`;
  return html`${pair("line", "←", "→")}
    ${warpSteps(launch, thread).some((each) => each.barrier) && pair("barrier", "Page Up", "Page Down")}
    ${recording.launches.length > 1 && pair("launch", "[", "]")}
    ${button("end -1", "to the end", "Go to this warp's last line (End)", step !== warpSteps(launch, thread).at(-1))}
    <span class="wfd-spring"></span>
    ${index("threadIdx", thread % launch.size, launch.block)}${index("blockIdx", blockOf(launch, thread), launch.grid)}`;
}

export function heading({ recording, step: { launch } }) {
  const sizes = (all) => all.slice(0, axesUsed(all)).join(" × ");
  const which = recording.launchCount > 1 && html`<b>, launch ${launch.number} of ${recording.launchCount}</b>`;
  const facts = [...launch.scalars, `grid ${sizes(launch.grid)}`, `block ${sizes(launch.block)}`].join(", ");
  return html`<b>${launch.kernel}</b>${which} <span class="wfd-faint" title="${facts}">${facts}</span>`;
}

export function notices({ recording, step, message }) {
  const faulty = step.launch.faults.length ? step.launch : recording.launches.find((each) => each.faults.length);
  const where = faulty !== step.launch && `In launch ${faulty?.number}: `;
  const shareALine = faulty && !recording.wrong;
  const faults = (faulty?.faults ?? []).map(({ text, places }) => {
    const jumps = places.map(([thread, index]) =>
      button(`go ${index} ${thread}`, `Go to ${threadName(faulty, thread)}`, "Go to the fault (F)"),
    );
    return html`<div class="wfd-fault"><details><summary>✗ ${shareALine && `${recording.wrongText} `}${where}${firstLine(text)}</summary>
      <pre>${text.slice(firstLine(text).length).replace(/^\n+/, "")}</pre></details><span>${jumps}</span></div>`;
  });
  const wrong = recording.wrong && button("wrong", "Go to the wrong value", "Go to where it was written (W)");
  const notes = [...recording.notes, message].filter(Boolean).join(" ");
  return html`${!shareALine && recording.wrongText && html`<div class="wfd-fault"><p>✗ ${recording.wrongText}</p><span>${wrong}</span></div>`}
    ${faults}${notes && html`<div class="wfd-note">${notes}</div>`}`;
}

export function source({ recording, step, thread }) {
  const { launch } = step;
  const steps = warpSteps(launch, thread);
  const reached = new Set(steps.filter((each) => takesPart(each, thread)).map((each) => each.lines[0]));
  const atFault = new Set(launch.faults[0]?.places.map(([, index]) => recording.steps[index].lines[0]));
  let lastString = null;
  let hiding = false;
  return launch.source.map(([string, number, text], k) => {
    const line = k + 1;
    const wasHiding = hiding;
    hiding = text === null;
    if (hiding)
      return (
        !wasHiding && html`<div class="wfd-string">${string || "This code"} is not shown: it answers an exercise</div>`
      );
    if (!text.trim() && (string !== lastString || line === launch.source.length)) return "";
    const title =
      string !== lastString &&
      (string || lastString) &&
      html`<div class="wfd-string">${string || "the kernel's cell"}</div>`;
    lastString = string;
    const current = line === step.lines[0];
    const style = classes({
      current,
      caller: step.lines.includes(line, 1),
      reached: reached.has(line),
      fault: atFault.has(line),
    });
    return html`${title}<div class="wfd-line ${style}" data-do="toLine ${line}" aria-current="${String(current)}"><span>${number}</span><code>${text}</code></div>`;
  });
}

/** Return the pixels that an array's widest value needs. */
function cellWidth(launch, array) {
  if (!array.cellWidth) {
    const written = launch.events.filter((event) => event.array === array).map((event) => event.value);
    const longest = [...array.values.values(), ...written].reduce(
      (most, value) => Math.max(most, short(value).length),
      0,
    );
    array.cellWidth = Math.max(20, 5 + 6.7 * Math.min(longest, 8));
  }
  return array.cellWidth;
}

/** Return the rows and columns that an array is drawn in, and how many of each there is room to show at once. */
export function layoutOf({ step: { launch }, arraysWidth }, array) {
  const { shape, size, space } = array;
  const room = Math.max(4, Math.floor((arraysWidth - (launch.hasPointers ? 90 : 40)) / cellWidth(launch, array)));
  if (shape.length < 2) {
    const columns = size <= room ? Math.max(1, size) : 2 ** Math.floor(Math.log2(Math.min(room, 32)));
    const rows = Math.ceil(size / columns);
    return { rows, columns, tall: rows <= 8 ? rows : 4, wide: columns };
  }
  const columns = Math.max(1, shape.at(-1));
  const rows = size / columns;
  const isAlone = launch.arrays.filter((each) => each.shape.length > 1).length === 1;
  const mostRows = space === "shared" || isAlone ? 17 : 10;
  return {
    rows,
    columns,
    tall: rows <= mostRows ? rows : isAlone ? 12 : space === "shared" ? 8 : 4,
    wide: Math.min(columns, room),
  };
}

/** Return the element that an array's window must show. */
export function focusOf({ step, thread, picked, state }, array) {
  if (picked?.array === array) return picked.element;
  const isInside = (event) => event.array === array && event.note !== "outside";
  const now = step.events.filter(isInside);
  const earlier = [...state.own.get(array).keys()].at(-1);
  const later = () => {
    const own = step.launch.events.filter((event) => isInside(event) && event.thread === thread);
    return own.find((event) => event.kind === "write") ?? own[0];
  };
  return now.findLast((event) => event.thread === thread)?.element ?? earlier ?? (now[0] ?? later())?.element ?? 0;
}

/** Return the first row and column of an array's window. It moves only when its focus leaves it, or on request. */
function windowOf(view, array, { rows, columns, tall, wide }) {
  let [top, left] = view.windows.get(array.name) ?? [0, 0];
  if (!view.paged.has(array)) {
    const focus = focusOf(view, array);
    const follow = (first, shown, index) =>
      index >= first && index < first + shown ? first : index - Math.floor(shown / 2);
    top = follow(top, tall, Math.floor(focus / columns));
    left = follow(left, wide, focus % columns);
  }
  view.windows.set(array.name, [clamp(top, 0, rows - tall), clamp(left, 0, columns - wide)]);
  return view.windows.get(array.name);
}

/** Return such as " (row 2, column 3)" for a matrix that the kernel indexes with one number. */
function placeText({ shape, isArgument }, element) {
  return isArgument && shape.length === 2
    ? ` (row ${Math.floor(element / shape[1])}, column ${element % shape[1]})`
    : "";
}

function arrayPanel(view, array, number) {
  const { step, thread, picked, state } = view;
  const layout = layoutOf(view, array);
  const { rows, columns, tall, wide } = layout;
  const [top, left] = windowOf(view, array, layout);
  const now = new Map();
  const outside = [];
  for (const event of step.events.filter((each) => each.array === array)) {
    if (event.note === "outside") outside.push(event);
    const how = `${event.thread === thread ? "mine" : "warp"}-${event.kind}`;
    now.set(event.element, `${now.get(event.element) ?? ""} ${how}`);
  }
  const [fault] = step.launch.faults;
  const cell = (element) => {
    if (element >= array.size) return "";
    const value = valueOf(state, array, element);
    const own = state.own.get(array).get(element);
    const style = classes({
      [now.get(element)]: now.has(element),
      [`past-${own}`]: own,
      picked: picked?.array === array && picked.element === element,
      fault: fault?.array === array.name && fault.element === element,
    });
    return html`<td class="${style}" data-do="element ${number} ${element}" title="${elementName(array, element)} = ${value}${placeText(array, element)}${value === "?" && ": nothing has written it yet"}">${short(value)}</td>`;
  };
  const isFlat = array.shape.length < 2;
  const pointers = visibleVariables(state, step).map((each) => [each.name, state.held.get(each).get(thread)?.value]);
  const pointingAt = (element) => {
    const names = pointers.filter(([, value]) => value === `&${elementName(array, element)}`).map(([name]) => name);
    return names.length > 0 && html`<span class="wfd-pointer">${names.join(", ")} →</span> `;
  };
  const pager = (label, down, across, enabled) =>
    button(
      `page ${number} ${top + down * tall} ${left + across * wide}`,
      label,
      `Show another part of ${array.name}`,
      enabled,
    );
  const size = isFlat ? `${array.size} element${array.size === 1 ? "" : "s"}` : array.shape.join(" × ");
  const stray = outside.find((event) => event.thread === thread) ?? outside[0];
  return html`<div class="wfd-array">
    <div>${isFlat && pointingAt(0)}<b>${array.name}</b> <span class="wfd-faint">${array.space === "global" ? "" : `${array.space}, `}${size}</span>
      ${stray && html`<span class="wfd-red">${eventName(stray)} is outside</span>`}
      ${rows > tall && [pager("↑", -1, 0, top > 0), pager("↓", 1, 0, top + tall < rows)]}
      ${columns > wide && [pager("←", 0, -1, left > 0), pager("→", 0, 1, left + wide < columns)]}</div>
    ${
      array.size > 0 &&
      html`<table role="grid" tabindex="0" data-grid="array ${number}" aria-label="${array.name}. Arrows pick an element, and Enter goes to where it was written.">
      <tr>${rows > 1 && html`<th></th>`}${range(left, left + wide).map((column) => html`<th>${column}</th>`)}</tr>
      ${range(top, top + tall).map(
        (row) =>
          html`<tr>${rows > 1 && html`<th>${!isFlat && pointingAt(row * columns)}${isFlat ? row * columns : row}</th>`}${range(left, left + wide).map((column) => cell(row * columns + column))}</tr>`,
      )}</table>`
    }</div>`;
}

/** Return a panel for each array, the shared ones first, and then those that are written. */
export function arrays(view) {
  const numbered = view.step.launch.arrays.map((array, number) => ({ array, number }));
  const rank = ({ array }) => (array.space === "shared" ? 0 : array.isWritten ? 1 : 2);
  numbered.sort((a, b) => rank(a) - rank(b));
  return numbered.map(({ array, number }) => arrayPanel(view, array, number));
}

/** Return a button for a value, which goes to where it came from. */
function chip({ recording, step }, event) {
  const { launch } = event;
  const sender = event.sender === null ? "the warp" : `lane ${laneOf(launch, event.sender)}`;
  const own = event.sender === event.thread ? " (itself)" : "";
  const label = event.kind === "receive" ? `${event.value} from ${sender}${own}` : `${eventName(event)} = ${event.value}`;
  const target = origin(event);
  if (!target.step) return html`<span class="wfd-chip" title="An argument of the launch">${label}</span>`;
  const note = recording.noteTexts[event.note];
  const alarming = ["unwritten", "outside", "absent"].includes(event.note);
  const style = classes({ [event.kind]: true, alarming });
  const shown = html`${label}${note && event.note !== "initial" && html` <i>${note}</i>`}`;
  if (target.step === step && target === event && !event.sources.length) {
    return html`<span class="wfd-chip ${style}" title="${note}">${shown}</span>`;
  }
  return html`<button type="button" class="wfd-chip ${style}" data-do="follow ${target.id}" title="Go to ${whereText(step, target)}">${shown}</button>`;
}

function whereText(step, event) {
  const launch = event.launch === step.launch ? "" : ` in launch ${event.launch.number}`;
  return `${threadName(event.launch, event.thread)}, ${lineName(event.step)}${launch}`;
}

function chips(view, events) {
  const more = events.length > MOST_CHIPS && ` and ${events.length - MOST_CHIPS} more`;
  return html`${events.slice(0, MOST_CHIPS).map((event) => chip(view, event))}${more}`;
}

/** Say what the picked thread does in this step, and from what. */
function deeds(view) {
  const { recording, step, thread, followed } = view;
  if (!takesPart(step, thread)) {
    const own = warpSteps(step.launch, thread).filter((each) => takesPart(each, thread));
    if (own.length && own.at(-1).index < step.index)
      return html`<p>It is idle: it finished on ${lineName(own.at(-1))}.</p>`;
    return html`<p>It is idle: other threads of its warp run this line, and it waits for them.</p>`;
  }
  const events = step.events.filter((event) => event.thread === thread);
  const used = new Set(events.flatMap((event) => [...event.sources, ...event.indexSources]));
  const isInput = (event) => event.kind === "read" || event.kind === "receive";
  const rows = events
    .filter((event) => event.kind !== "print")
    .filter((event) => !isInput(event) || !used.has(event) || event === followed || event.note === "outside")
    .map((event) => {
      const from = !isInput(event) || event.kind === "receive" ? event.sources : [];
      const index =
        event.indexSources.length > 0 &&
        html` <span class="wfd-together"><span class="wfd-faint">${event.kind === "receive" ? "lane" : "index"} from</span> ${chips(view, event.indexSources)}</span>`;
      const note =
        event.note &&
        (event.kind === "write" || event.note === "initial") &&
        html` <i>${recording.noteTexts[event.note]}</i>`;
      const deed = isInput(event)
        ? html`${event.kind === "read" ? "reads" : "receives"} ${chip(view, event)}`
        : html`${event.kind === "write" ? "writes" : event.note ? "declares" : "sets"} <b class="wfd-made ${event.kind}">${eventName(event)} = ${event.value}</b>${event.array && event.note !== "outside" && placeText(event.array, event.element)}`;
      return html`<p class="${classes({ followed: event === followed })}">${deed}${note}
        ${from.length > 0 && html`<span class="wfd-faint">from</span> ${chips(view, from)}`}${index}</p>`;
    });
  rows.push(...changedSince(view, events));
  const printed = step.events.filter((event) => event.kind === "print");
  if (printed.length) rows.push(html`<p>Its warp prints:</p><pre>${printed.map((event) => event.value)}</pre>`);
  if (step.barrier) rows.push(html`<p>It waits here until all the threads of its block have come.</p>`);
  return rows.length ? rows : html`<p class="wfd-faint">It sets nothing here. ${whereNext(step, thread)}</p>`;
}

/** Explain each element that the thread used in this step, and that its array shows with another thread's new value. */
function changedSince({ step, thread, state }, events) {
  const lastUses = new Map(events.filter((event) => event.array).map((event) => [eventName(event), event]));
  return [...lastUses].flatMap(([name, use]) => {
    const write = state.latest.get(use.array).get(use.element);
    if (write?.kind !== "write" || write.thread === thread || write.id < use.id) return [];
    if (write.value === use.value) return [];
    return html`<p>${name} was ${use.value} ${use.kind === "read" ? "when this thread read" : "once this thread had written"} it.
      Then ${threadName(step.launch, write.thread)} wrote the ${write.value} that the array shows.</p>`;
  });
}

/** Say which line a thread runs after this step, which shows the way that it took at a branch. */
function whereNext(step, thread) {
  const next = warpSteps(step.launch, thread).find((each) => each.index > step.index && takesPart(each, thread));
  if (next) return `It goes on to ${lineName(next)}.`;
  return step.launch.finished ? "It runs no more lines." : "";
}

/** Return the event that gave the picked element or variable its value, if one was recorded. */
export function pickedOrigin({ recording, step, thread, picked, state }) {
  if (picked.variable) return state.held.get(picked.variable)?.get(thread);
  const { array, element } = picked;
  const latest = state.latest.get(array).get(element);
  return latest?.kind === "write"
    ? latest
    : (latest?.sources[0] ?? earlierWrite(recording, step.launch, array, element, valueOf(state, array, element)));
}

/** Say where the picked element or variable came from, and who touches an element in this launch. */
function pickedValue(view) {
  const { step, thread, picked, state } = view;
  const { array, element, variable } = picked;
  const made = pickedOrigin(view);
  const name = array ? elementName(array, element) : variable.name;
  const value = array ? valueOf(state, array, element) : (made?.value ?? "?");
  const go = (event, label) =>
    html`<button type="button" class="wfd-chip ${event.kind}" data-do="follow ${event.id}">${label}</button>`;
  let answer = "This value was there before the launch.";
  if (made) answer = html`It came from ${go(made, whereText(step, made))}`;
  else if (value === "?") answer = variable ? "This thread has not set it." : "Nothing has written it yet.";
  else if (state.latest.get(array).get(element)?.note === "unrecorded")
    answer = "A thread that was not recorded wrote it.";
  const all = array ? history(step.launch, thread, array, element) : [];
  const writes = all.filter((event) => event.kind === "write");
  const isLater = (event) => event.step.index > step.index;
  const [soFar, later] = [writes.filter((event) => !isLater(event)), writes.filter(isLater)];
  const reads = all.filter((event) => event.kind === "read");
  const users = (events, words) => {
    const more = events.length > MOST_CHIPS && ` and ${events.length - MOST_CHIPS} more`;
    return (
      events.some((event) => event !== made) &&
      html`<p>${words} ${events.slice(0, MOST_CHIPS).map((event) => go(event, threadName(event.launch, event.thread)))}${more}</p>`
    );
  };
  return html`<p><b>${name} = ${value}</b>${array && placeText(array, element)}. ${answer}</p>
    ${variable && /^[1-9]\d+$/.test(value) && html`<p class="wfd-faint">In bits: ${inBits(value)}</p>`}
    ${users(soFar, "Written so far in this launch by")}${users(later, "Later in this launch it is overwritten by")}
    ${users(reads, "Read in this launch by")}
    ${array && !all.length && html`<p class="wfd-faint">No recorded thread touches it in this launch.</p>`}`;
}

export function inspector(view) {
  const { step, thread, picked, trail } = view;
  const back = trail.length > 0 && button("back", "↩ Back", "Go back to where you were (Backspace)");
  if (picked) {
    return html`<div class="wfd-title"><b>Where did it come from?</b><span class="wfd-spring"></span>${button("unpick", "Close", "Close (Escape)")}</div>
      ${pickedValue(view)}`;
  }
  return html`<div class="wfd-title"><b>${capitalised(threadName(step.launch, thread))}, ${lineName(step)}</b><span class="wfd-spring"></span>${back}</div>${deeds(view)}`;
}

/** Return a table with a column for each thread of the warp, and a row for each variable. */
function warpTable({ recording, step, thread, picked, state }) {
  const { launch } = step;
  const threads = range(step.first, Math.min(step.first + WARP, (blockOf(launch, thread) + 1) * launch.size));
  const received = new Map(
    step.events.filter((event) => event.kind === "receive").map((event) => [event.thread, event]),
  );
  const sent = new Set(received.get(thread)?.sources);
  const style = (each, more = {}) => classes({ idle: !takesPart(step, each), chosen: each === thread, ...more });
  const label = (each) =>
    unravel(each % launch.size, launch.block)
      .slice(0, axesUsed(launch.block))
      .join(",");
  const variables = visibleVariables(state, step);
  const rows = variables.map((variable) => {
    const twins = variables.filter((other) => other !== variable && other.name === variable.name);
    let which = variable.owner !== variables[0].owner && `in ${variable.owner}`;
    if (twins.some((other) => other.owner === variable.owner)) which = `of line ${launch.source[variable.from - 1][1]}`;
    const held = state.held.get(variable);
    const [first] = held.values();
    // A wide value that the whole warp agrees on, such as a pointer or a vote's mask, is shown once.
    const isWide = isPointer(first) || short(first.value).length > WIDEST_REPEATED;
    const isShared = isWide && threads.every((each) => held.get(each)?.value === first.value);
    const cells = (isShared ? [thread] : threads).map((each) => {
      const event = held.get(each);
      const more = {
        ...(isShared && { "wfd-shared": true, idle: false, chosen: false }),
        changed: event?.step === step,
        sent: sent.has(event),
        picked: picked?.variable === variable && each === thread,
      };
      return html`<td class="${style(each, more)}" colspan="${isShared ? threads.length : 1}" title="${event?.value}" data-do="variable ${recording.variables.indexOf(variable)} ${each}">${event && short(event.value)}</td>`;
    });
    return html`<tr><th scope="row" title="in ${variable.owner}">${variable.name}${which && html` <span class="wfd-faint">${which}</span>`}</th>${cells}</tr>`;
  });
  const extra = (name, text) =>
    html`<tr class="wfd-received"><th scope="row">${name}</th>${threads.map((each) => html`<td class="${style(each)}" data-do="thread ${each}">${received.has(each) && text(received.get(each))}</td>`)}</tr>`;
  const isShuffle = [...received.values()].some((event) => event.sender !== null);
  return html`<table role="grid" tabindex="0" data-grid="warp" aria-label="Variables. Left and right pick a thread, up and down a variable, and Enter goes to where it was set.">
    <thead><tr><th>threadIdx${axesUsed(launch.block) > 1 && ` ${[..."xyz"].slice(0, axesUsed(launch.block))}`}</th>${threads.map((each) => html`<th scope="col" class="${style(each)}" data-do="thread ${each}" title="lane ${each - step.first}">${label(each)}</th>`)}</tr></thead>
    ${rows}<tfoot>${isShuffle && extra("from lane", (event) => laneOf(launch, event.sender))}${received.size > 0 && extra("receives", (event) => short(event.value))}</tfoot></table>`;
}

/** Return the block in its own shape, with one variable's value in each thread's place. */
function blockTable({ step, thread, state, shown }) {
  const { launch } = step;
  const first = blockOf(launch, thread) * launch.size;
  const isFlat = axesUsed(launch.block) === 1;
  const columns = isFlat ? Math.min(WARP, launch.size) : launch.block[0];
  const cell = (each) => {
    const idle = each - laneOf(launch, each) === step.first && !takesPart(step, each);
    const event = state.held.get(shown)?.get(each);
    const style = classes({
      idle,
      chosen: each === thread,
      changed: event?.step === step,
      writer: !shown && state.writers.has(each),
    });
    const text = shown ? event && short(event.value) : state.writers.has(each) ? "w" : "·";
    return (
      each < first + launch.size &&
      html`<td class="${style}" data-do="thread ${each}" title="${threadName(launch, each)}">${text}</td>`
    );
  };
  return html`<table class="wfd-block"><thead><tr><th>${isFlat ? "lane" : "threadIdx"}</th>${range(0, columns).map((x) => html`<th>${x}</th>`)}</tr></thead>
    ${range(0, Math.ceil(launch.size / columns)).map(
      (row) =>
        html`<tr><th scope="row">${isFlat ? `${row * columns} to ${Math.min((row + 1) * columns, launch.size) - 1}` : `y = ${row % launch.block[1]}`}</th>${range(0, columns).map((x) => cell(first + row * columns + x))}</tr>`,
    )}</table>`;
}

function output({ step, state }) {
  const lines = state.printed
    .slice(-MOST_PRINTED)
    .map(
      (event) =>
        html`<span class="${classes({ changed: event.step === step })}" data-do="follow ${event.id}" title="${whereText(step, event)}">${event.value}</span>`,
    );
  return html`<pre>${lines.length ? lines : "This launch has printed nothing yet."}</pre>`;
}

export function tabs({ recording, step, state, tab, shown }) {
  const names = { warp: "Variables in the warp", block: "The whole block" };
  if (step.launch.events.some((event) => event.kind === "print")) names.output = `printf (${state.printed.length})`;
  const choices = [...state.held.keys()].map(
    (each) =>
      html`<option value="${recording.variables.indexOf(each)}" ${each === shown && "selected"}>${each.name}</option>`,
  );
  return html`${Object.entries(names).map(
    ([name, label]) =>
      html`<button type="button" data-do="${name}Tab" aria-pressed="${String(name === tab)}">${label}</button>`,
  )}${tab === "block" && html`<select data-do="show" aria-label="What to show for each thread"><option value="-1">who writes, in the whole launch</option>${choices}</select>`}
    <span class="wfd-spring"></span><span class="wfd-faint" title="${HELP}">${HELP}</span>`;
}

export const threadsPanel = (view) => ({ warp: warpTable, block: blockTable, output })[view.tab](view);
