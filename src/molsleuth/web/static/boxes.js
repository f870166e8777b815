// The boxes of the two forms, which show `work.boxes` and change it.
import { TECHNIQUES } from "/page/techniques.js";
import { $, ask, make } from "./common.js";
import { setBoxes, state, update, watch } from "./state.js";

const HINTS = {
  identify: "Find it among known molecules.",
  elucidate: "Propose structures, known or new. Needs a formula or an accurate m/z.",
  verify: "Check your own structures against the spectra.",
};
const LISTS_OF_TEXTS = ["require", "forbid", "start_from"];

export const taskOf = ({ boxes }) => boxes.task ?? "identify";

/** The search options that are filled in, of those that the task has, each with its box. */
function chosen({ work, filters }) {
  const boxes = [...$("narrow").querySelectorAll(`[data-task="${taskOf(work)}"] [name]`)];
  const offered = boxes.filter((box) => !box.matches(".filter *") || filters.includes(box.name));
  return offered.map((box) => [box, work.boxes[box.name] ?? ""]).filter(([, text]) => text.trim());
}

export function searchOptions() {
  const entries = chosen(state).map(([{ name }, text]) => {
    if (!LISTS_OF_TEXTS.includes(name)) return [name.replace(`${taskOf(state.work)}_`, ""), text.trim()];
    return [name, name === "start_from" ? [text] : text.trim().split(/\s+/)];
  });
  return Object.fromEntries(entries);
}

function showValues(boxes) {
  for (const box of document.querySelectorAll(":is(#sample, #question) [name]")) {
    const value = boxes[box.name] ?? box.dataset.usual ?? "";
    if (box.matches("[type=radio], [type=checkbox]")) box.checked = box.value === value;
    else if (box.value !== value) box.value = value;
  }
}

function showTask(task, filters) {
  $("hint").textContent = HINTS[task];
  $("proposal").hidden = task !== "verify";
  $("question").elements.top.hidden = $("narrow").hidden = task === "verify";
  for (const group of $("narrow").querySelectorAll("[data-task]")) group.hidden = group.dataset.task !== task;
  for (const label of $("narrow").querySelectorAll(".filter")) label.hidden = !filters.includes(label.control.name);
  // Options that are folded away still apply, so the summary names them.
  const named = chosen(state).map(([box, text]) => box.dataset.summary?.replace("…", () => text.trim().slice(0, 40)) ?? text.trim());
  $("narrow").firstElementChild.textContent = `Search options${named.length ? `: ${named.join(", ")}` : ""}`;
}

export function startBoxes() {
  for (const [name, { label, example }] of Object.entries(TECHNIQUES)) {
    $("lists").append(make("label", {}, `${label} `, make("textarea", { name, rows: 1, placeholder: example })));
  }
  $("sample").oninput = $("question").oninput = ({ target: box }) => {
    if (box.name) setBoxes({ [box.name]: box.type === "checkbox" && !box.checked ? "" : box.value });
  };
  watch(({ work }) => [work.boxes], showValues);
  watch(({ work, filters }) => [taskOf(work), filters, work.boxes], showTask);
  watch(
    ({ openings }) => [openings],
    () => ($("more").open = [...$("more").querySelectorAll("[name]")].some(({ name }) => state.work.boxes[name])),
  );
  ask("/page/filters").then((filters) => update({ filters }), (error) => update({ runError: error.message }));
}
