// All that the page knows. Values are replaced, never changed in place, and the views follow them.

/** What the user has given and got for one sample. This is what the history keeps. */
export function newWork(boxes = {}) {
  return {
    id: crypto.randomUUID(),
    boxes, // The value of each box that is not as it was at first, by name.
    files: [], // { id, name, kind, content: [path, File][] }; a structure's content is its text.
    edits: [], // Peaks struck out, restored or added; see edits.js.
    result: null, // { id, task, top, summary, address, content: { html, asked } }
    isAnswered: false, // Whether the result was found for this entry of the history.
  };
}

/** What goes with the work on show, and is not kept. */
const PASSING = {
  reading: null, // What the server made of the sample; see review.py.
  isReading: false,
  readError: null,
  search: null, // The one that is running: { text, done, total }
  runError: null,
  windows: {}, // For each drawing that is zoomed, its limits in ppm.
};

export const state = { work: newWork(), ...PASSING, openings: 0, filters: [], storeError: null };

const views = [];
let isHeld = false;

/** Calls `draw` with the values that `select` lists, now and whenever one of them is another. */
export function watch(select, draw) {
  views.push({ select, draw, shown: null });
  refresh();
}

function refresh() {
  for (const view of isHeld ? [] : views) {
    const values = view.select(state);
    if (view.shown?.every((value, place) => value === values[place])) continue;
    view.shown = values;
    view.draw(...values);
  }
}

export function update(changes) {
  Object.assign(state, changes);
  refresh();
}

export function open(work) {
  update({ work, ...PASSING, openings: state.openings + 1 });
}

function inputsOf({ boxes: { name, task, top, ...boxes }, files, edits }) {
  return JSON.stringify([boxes, files.map(({ id, kind }) => [id, kind]), edits]);
}

/** Work that was answered stays in the history as it was: other inputs go on in a new entry. */
export function changeWork(changes) {
  const work = { ...state.work, ...changes };
  const isNew = state.work.isAnswered && (inputsOf(work) !== inputsOf(state.work) || work.result?.content.asked !== state.work.result.content.asked);
  update({ work: isNew ? { ...work, id: crypto.randomUUID(), isAnswered: changes.isAnswered ?? false } : work });
}

export function setBoxes(values) {
  const boxes = Object.entries({ ...state.work.boxes, ...values }).filter(([, value]) => value);
  changeWork({ boxes: Object.fromEntries(boxes) });
}

/** A click is lost if its target is replaced or moved between press and release. */
export function holdStillWhilePressed(element) {
  element.addEventListener("pointerdown", ({ button }) => (isHeld = button === 0));
  const release = () => {
    isHeld = false;
    refresh();
  };
  for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => setTimeout(release));
}

export function nameOf({ boxes, files }) {
  const spectrum = files.find(({ kind }) => kind !== "structure");
  return boxes.name?.trim() || spectrum?.name.replace(/\.[a-z]\w{0,4}$/i, "") || "";
}
