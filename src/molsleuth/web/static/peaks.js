// What was read, and the user's changes to it.
import { $, forThePage, make } from "./common.js";

const TITLES = { "13C": "¹³C", "1H": "¹H" };
const MOST_REMOVED_SHOWN = 12;
let reading = null;
// Keyed by the peak's own values, so that a choice outlives a new reading of the same data.
const choices = new Map();

const inUse = (peak) => choices.get(peak.key) ?? !peak.removed;
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const readingKey = () => reading?.key ?? "";
export const forgetChoices = () => choices.clear();

export function showReading(next, onEdit) {
  reading = next;
  $("reading").hidden = !reading;
  // The server draws these from numbers and escaped text.
  const figures = (reading?.drawings ?? []).map(({ field, svg }) => make("figure", { className: field, innerHTML: svg }));
  $("measured").hidden = !figures.length;
  $("measured").replaceChildren($("measured").firstElementChild, ...figures);
  if (!reading) return;
  const blocks = reading.lists.map((list) => listBlock(list, onEdit));
  if (reading.curve) {
    const whole = toggle({ key: "ir", label: reading.curve.summary }, onEdit);
    // The server draws this from numbers alone.
    blocks.push(make("div", {}, make("h3", {}, "IR"), whole, make("div", { innerHTML: reading.curve.svg })));
  }
  $("peaks").replaceChildren(...blocks);
  $("facts").textContent = Object.entries(reading.facts).map((fact) => fact.join(" ")).join(" · ");
  // The headings already give the counts.
  const notes = (reading.query.notes ?? []).filter((note) => !/^Read \d+ \S+ (signal|band|peak|correlation)s?(, [\d.]+ [CH])?\.$/.test(note));
  $("notes").replaceChildren(...notes.map((note) => make("li", {}, forThePage(note))));
}

function listBlock({ field, title, peaks }, onEdit) {
  const total = make("span");
  const count = () => (total.textContent = summary(field, peaks.filter(inUse)));
  const folded = peaks.filter((peak) => peak.removed).length > MOST_REMOVED_SHOWN;
  const [shown, hidden, seen] = [[], [], new Map()];
  for (const peak of peaks) {
    const values = field + JSON.stringify(peak.value);
    seen.set(values, (seen.get(values) ?? 0) + 1);
    peak.key = values + seen.get(values);
    (folded && !inUse(peak) ? hidden : shown).push(toggle(peak, () => count() && onEdit()));
  }
  count();
  const block = make("div", { className: field }, make("h3", {}, `${TITLES[title] ?? title} `, total), ...shown);
  if (hidden.length) block.append(make("details", {}, make("summary", {}, `${hidden.length} removed`), ...hidden));
  return block;
}

function summary(field, peaks) {
  const nuclei = peaks.reduce((sum, { value }) => sum + (value.n ?? (field === "c13" ? 1 : 0)), 0);
  const noun = { c13: "signal", h1: "signal", ir_bands: "band" }[field] ?? "cross peak";
  const total = field === "c13" ? `at least ${nuclei} C` : `${+nuclei.toFixed(1)} H`;
  return counted(peaks.length, noun) + (nuclei ? `, ${total}` : "");
}

function toggle(peak, onEdit) {
  const button = make("button", { type: "button", className: "peak" }, make("span", {}, peak.label));
  if (peak.removed) button.append(" ", make("small", {}, peak.removed));
  button.setAttribute("aria-pressed", inUse(peak));
  button.onclick = () => {
    choices.set(peak.key, !inUse(peak));
    button.setAttribute("aria-pressed", inUse(peak));
    onEdit();
  };
  return button;
}

/** The query as the user has left it, with the changes noted for the report; null without one. */
export function editedQuery() {
  if (!reading) return null;
  // It is clean already, and a second clean-up would remove a restored peak again.
  const query = { ...reading.query, keep: ["all"], notes: [...(reading.query.notes ?? [])] };
  for (const { field, title, peaks } of reading.lists) {
    query[field] = peaks.filter(inUse).map((peak) => peak.value);
    for (const [verb, used] of [["Struck out", false], ["Restored", true]]) {
      const edited = peaks.filter((peak) => inUse(peak) === used && Boolean(peak.removed) === used);
      if (edited.length) query.notes.push(`${verb} by hand: ${title} ${edited.map((peak) => peak.label).join(", ")}.`);
    }
  }
  if (query.ir && !inUse({ key: "ir" })) {
    delete query.ir;
    query.notes.push("Struck out by hand: the IR spectrum.");
  }
  return query;
}
