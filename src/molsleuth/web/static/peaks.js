// What was read, with a chip for each peak.
import { $, button, make, oneTabStop } from "./common.js";
import { addPeak, editedLists, toggle } from "./edits.js";
import { magnifiable } from "./magnifier.js";
import { holdStillWhilePressed, watch } from "./state.js";

const MOST_REMOVED_SHOWN = 12;
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function summary({ field, peaks }) {
  if (field === "ir") return "";
  const used = peaks.filter(({ isUsed }) => isUsed);
  const nuclei = used.reduce((sum, { value }) => sum + (value.n ?? (field === "c13" ? 1 : 0)), 0);
  const noun = { c13: "signal", h1: "signal", ir_bands: "band" }[field] ?? "cross peak";
  const total = field === "c13" ? `at least ${nuclei} C` : `${+nuclei.toFixed(1)} H`;
  return counted(used.length, noun) + (nuclei ? `, ${total}` : "");
}

function chip(list, peak) {
  const chip = button(make("span", {}, peak.label), () => toggle(list, peak));
  Object.assign(chip, { className: "peak", id: `${list.field}-${peak.at.map((ppm) => ppm.toFixed(2))}-${peak.twin}` });
  const remark = peak.edit?.change === "added" ? "added" : peak.removed;
  if (remark) chip.append(" ", make("small", {}, remark));
  chip.setAttribute("aria-pressed", peak.isUsed);
  return chip;
}

function adder(list) {
  const example = list.axes.map(({ nucleus }) => ({ "13C": "60.4", "1H": "4.12" })[nucleus] ?? "1740").join("/");
  const box = make("input", { id: `add-${list.field}`, className: "add", placeholder: "+ add", ariaLabel: `Add a peak to ${list.title}` });
  box.oninput = () => box.setCustomValidity("");
  box.onkeydown = ({ key }) => {
    if (key !== "Enter" || !box.value.trim()) return;
    const ppm = box.value.trim().replaceAll(",", ".").split(/\s*\/\s*|\s+/).map(Number);
    if (ppm.length === list.axes.length && ppm.every(Number.isFinite)) return addPeak(list, ppm);
    box.setCustomValidity(`Give one position, such as ${example}.`);
    box.reportValidity();
  };
  return box;
}

function block(list) {
  const isFolded = list.peaks.filter(({ removed }) => removed).length > MOST_REMOVED_SHOWN;
  const isHidden = ({ removed, edit }) => isFolded && removed && !edit;
  const chips = (peaks) => {
    const all = peaks.map((peak) => chip(list, peak));
    oneTabStop(all);
    return all;
  };
  const heading = make("h3", {}, `${list.title} `, make("span", {}, summary(list)));
  const block = make("div", { className: list.field }, heading, ...chips(list.peaks.filter((peak) => !isHidden(peak))));
  // The server draws the curve from numbers alone.
  block.append(list.svg ? magnifiable(make("div", { innerHTML: list.svg }), "the IR spectrum") : adder(list));
  const hidden = chips(list.peaks.filter(isHidden));
  if (hidden.length) {
    const id = `removed-${list.field}`;
    block.append(make("details", { id, open: $(id)?.open }, make("summary", {}, `${hidden.length} removed`), ...hidden));
  }
  return block;
}

function showReading(reading) {
  $("reading").hidden = !reading;
  const [lists, focused] = [editedLists(), $("peaks").contains(document.activeElement) && document.activeElement.id];
  $("peaks").replaceChildren(...lists.map(block));
  if (focused) $(focused)?.focus({ preventScroll: true });
  $("facts").textContent = Object.entries(reading?.facts ?? {}).map((fact) => fact.join(" ")).join(" · ");
  // The headings already give the counts.
  const notes = (reading?.query.notes ?? []).filter((note) => !/^Read \d+ \S+ (signal|band|cross peak)s?(, [\d.]+ [CH])?\.$/.test(note));
  for (const { title, lost } of lists) {
    notes.unshift(...lost.map(({ label, change }) => `${title} ${label}, which you ${change}, is no longer a peak of its own.`));
  }
  $("notes").replaceChildren(...notes.map((note) => make("li", {}, note)));
}

export function startPeaks() {
  holdStillWhilePressed($("reading"));
  watch(({ reading, work }) => [reading, work.edits], showReading);
}
