// The user's changes to the peaks. An edit is { field, source, at, reach, twin, change }, where
// `change` is "struck", "restored" or "added". It names its peak by the position as it was given,
// so that it outlives another clean-up, and its list by `source`, so that no other sample gets it.
import { changeWork, state } from "./state.js";

const SAME_PPM = 0.006; // Clean-up rounds what it moves.
const NOTES = { struck: "Struck out", restored: "Restored", added: "Added" };

/** Whether two lists are one, but for a mended typo or so. */
function isSameSource(one, other) {
  const [own, others] = [new Set(one), new Set(other)];
  const shared = [...own].filter((position) => others.has(position)).length;
  const differing = Math.max(own.size, others.size) - shared;
  return shared > differing && differing <= 1 + shared / 10;
}

const distance = (one, other) => Math.max(0, ...one.at.map((ppm, axis) => Math.abs(ppm - other.at[axis])));

/** The peak that was edited; or the lines of that multiplet, if they are no longer merged. */
function targetsOf(edit, peaks) {
  const same = peaks.filter((peak) => distance(peak, edit) < SAME_PPM && peak.reach === edit.reach);
  same.sort((a, b) => distance(a, edit) - distance(b, edit));
  if (same.length) return [same[edit.twin] ?? same[0]];
  return peaks.filter((peak) => distance(peak, edit) < 1.05 * edit.reach + SAME_PPM && peak.reach <= edit.reach);
}

function addedPeak(edit, { axes, moved }) {
  const ppm = edit.at.map((given, axis) => +(given + moved[axis]).toFixed(3));
  const value = Object.fromEntries(axes.map(({ attribute }, axis) => [attribute, ppm[axis]]));
  const label = axes.map(({ decimals }, axis) => ppm[axis].toFixed(decimals)).join("/");
  return { label, value, at: edit.at, reach: 0, isUsed: true, edit };
}

/** The list with `isUsed` and any `edit` on each peak, and the edits that have `lost` their peak. */
function edited(list, edits) {
  const seen = new Map();
  const peaks = list.peaks.map((peak) => {
    const key = `${peak.at} ${peak.reach}`;
    seen.set(key, (seen.get(key) ?? -1) + 1);
    return { ...peak, twin: seen.get(key), isUsed: !peak.removed };
  });
  const [added, lost] = [[], []];
  for (const edit of edits.filter(({ field, source }) => field === list.field && isSameSource(source, list.source))) {
    const targets = edit.change === "added" ? null : targetsOf(edit, peaks);
    if (!targets) added.push(addedPeak(edit, list));
    else if (!targets.length) lost.push(edit);
    for (const peak of targets ?? []) Object.assign(peak, { edit, isUsed: edit.change === "restored" });
  }
  return { ...list, peaks: [...peaks, ...added].sort((a, b) => b.at[0] - a.at[0]), lost };
}

/** The IR curve comes last, as a list whose one peak is the whole of it. */
export function editedLists({ reading, work } = state) {
  const { lists = [], curve } = reading ?? {};
  const whole = curve ? [{ field: "ir", title: "IR", ...curve, peaks: [{ label: curve.summary, at: [], reach: 0 }] }] : [];
  return [...lists, ...whole].map((list) => edited(list, work.edits));
}

/** A peak that was added goes altogether. A multiplet's edit is overruled for one line, not undone. */
export function toggle({ field, source }, { at, reach, twin, label, edit, isUsed }) {
  const edits = state.work.edits.filter((other) => other !== edit || edit.reach !== reach);
  if (edit?.change !== "added") edits.push({ field, source, at, reach, twin, label, change: isUsed ? "struck" : "restored" });
  changeWork({ edits });
}

/** `ppm` is on the scale that is shown. */
export function addPeak({ field, source, moved }, ppm) {
  const at = ppm.map((shown, axis) => shown - moved[axis]);
  changeWork({ edits: [...state.work.edits, { field, source, at, reach: 0, change: "added" }] });
}

function changeOf({ edit, removed, isUsed }) {
  return edit && (edit.change === "added" || isUsed === Boolean(removed)) ? edit.change : null;
}

export function peaksInUse(lists = editedLists()) {
  const listed = lists.filter(({ field }) => field !== "ir");
  return Object.fromEntries(listed.map(({ field, peaks }) => [field, peaks.filter(({ isUsed }) => isUsed).map(({ value }) => value)]));
}

/** The query as the user has left it, with the changes noted for the report; null without one. */
export function editedQuery() {
  if (!state.reading) return null;
  const lists = editedLists();
  // It is clean already, and a second clean-up would remove a restored peak again.
  const query = { ...state.reading.query, ...peaksInUse(lists), keep: ["all"], notes: [...(state.reading.query.notes ?? [])] };
  for (const { field, title, peaks } of lists) {
    if (field === "ir" && !peaks[0].isUsed) delete query.ir;
    for (const [change, verb] of Object.entries(NOTES)) {
      const labels = peaks.filter((peak) => changeOf(peak) === change).map(({ label }) => label);
      if (labels.length) query.notes.push(`${verb} by hand: ${field === "ir" ? "the IR spectrum" : `${title} ${labels.join(", ")}`}.`);
    }
  }
  return query;
}
