import { TECHNIQUES } from "/page/techniques.js";
import { $, LABELS, TECHNIQUE_OPTION, ask, make, showError } from "./common.js";
import { appendFiles, clearFiles, watchFiles } from "./files.js";
import { editedQuery, forgetChoices, readingKey, showReading } from "./peaks.js";
import { cancelSearch, search } from "./search.js";

const SPECTRA = ["text", ...Object.keys(TECHNIQUES), "files"];
const TYPING_PAUSE_MS = 350;
const HINTS = {
  identify: "Find it among known molecules.",
  elucidate: "Propose structures, known or new. Needs a formula.",
  verify: "Check your own structures against the spectra.",
};
const NO_MASS = " With no formula or mass, the first search indexes the library, which takes a few minutes.";
const [sample, question] = [$("sample"), $("question")];
let timer = null;
let latest = Promise.resolve();
let readings = 0;
let answered = null; // The request whose result is shown, as JSON.

function read() {
  clearTimeout(timer);
  timer = null;
  return (latest = readSample(++readings));
}

/** "88,11 g/mol" and "1,088.2" as numbers. */
const plainMass = (text) => text.replace(/(g ?\/ ?mol|Da)\s*$/i, "").replace(",", text.includes(".") ? "" : ".");

async function readSample(number) {
  const form = new FormData(sample);
  for (const name of ["mw", "mz"]) form.set(name, plainMass(form.get(name)));
  appendFiles(form);
  const given = SPECTRA.flatMap((name) => form.getAll(name)).some((value) => value.name || value.trim());
  let [reading, error] = [null, null];
  $("reading").setAttribute("aria-busy", true);
  if (given) reading = await ask("/page/read", { method: "POST", body: form }).catch((e) => void (error = e));
  if (number !== readings) return; // A later reading has begun.
  $("reading").setAttribute("aria-busy", false);
  showError($("read-error"), error);
  showError($("run-error"), null);
  if (error?.message.match(TECHNIQUE_OPTION) || error?.message.includes("--keep")) $("more").open = true;
  showReading(reading, refresh);
  refresh();
}

/** The search options that are filled in, of those that the task has. */
function options(task) {
  const boxes = [...question.querySelectorAll(`[data-task="${task}"] [name]`)].filter(({ value }) => value.trim());
  return Object.fromEntries(boxes.map(({ name, value }) => [name.replace(`${task}_`, ""), value.trim()]));
}

function request() {
  const [task, query] = [question.elements.task.value, editedQuery()];
  if (!query) return null;
  if (task !== "verify") return [task, { ...query, ...options(task), top: Number(question.elements.top.value) }];
  const text = question.elements.structures.value;
  const lines = text.includes("M  END") ? text.split(/^\$\$\$\$\n?/m) : text.split("\n").map((line) => line.trim());
  return [task, { ...query, structures: lines.filter((line) => line.trim()) }];
}

function refresh() {
  const [task, query] = [question.elements.task.value, editedQuery()];
  const slow = task === "identify" && query && !(query.formula || query.mw || query.mz);
  $("hint").textContent = HINTS[task] + (slow ? NO_MASS : "");
  $("proposal").hidden = task !== "verify";
  question.elements.top.hidden = $("narrow").hidden = task === "verify";
  for (const group of $("narrow").querySelectorAll("[data-task]")) group.hidden = group.dataset.task !== task;
  // Options that are folded away still apply, so the summary names them.
  const chosen = Object.values(options(task)).join(", ");
  $("narrow").firstElementChild.textContent = `Search options${chosen && `: ${chosen}`}`;
  $("stale").hidden = !answered || answered === JSON.stringify(request());
}

function showResult(found, asked) {
  answered = found && JSON.stringify(asked);
  // The server's templates have escaped everything that came from a user or a library.
  $("result").innerHTML = found?.html ?? "";
  $("downloads").hidden = !found;
  for (const link of found ? $("downloads").children : []) link.href = `${found.address}/${link.dataset.kind}`;
  $("nmredata").hidden = !$("result").querySelector(".assignments, .positions");
  refresh();
}

async function run() {
  if (timer) read();
  for (let awaited; awaited !== latest; ) await (awaited = latest);
  showError($("run-error"), null);
  const asked = request();
  try {
    if (!asked) throw new Error($("read-error").hidden ? "Give a spectrum first, or try an example." : "Correct the sample first.");
    if (asked[1].structures?.length === 0) throw new Error("Give a structure to verify.");
    const found = await search(...asked, readingKey());
    if (!found) return;
    showResult(found, asked);
    if (question.getBoundingClientRect().top > innerHeight / 2) question.scrollIntoView();
  } catch (error) {
    showError($("run-error"), error);
  }
}

function clear() {
  for (const step of [cancelSearch, clearFiles, forgetChoices]) step();
  for (const box of question.querySelectorAll("textarea, [data-task] [name]")) box.value = "";
  showResult(null);
  timer = setTimeout(read); // The form empties its boxes only after this event.
}

async function offerExamples() {
  const examples = await ask("/static/examples.json");
  $("examples").append(...examples.map(({ title }) => new Option(title)));
  $("examples").onchange = (event) => {
    event.stopPropagation();
    const example = examples[event.target.selectedIndex - 1];
    if (!example) return;
    sample.reset();
    for (const [name, value] of Object.entries(example.sample)) sample.elements[name].value = value;
    for (const [name, value] of Object.entries(example.question)) question.elements[name].value = value;
    run();
  };
}

// Half a formula is not worth an error, so the short boxes are read only when they are left.
sample.oninput = ({ target }) => {
  if (target.tagName !== "TEXTAREA") return;
  clearTimeout(timer);
  timer = setTimeout(read, TYPING_PAUSE_MS);
};
sample.onchange = ({ target }) => void (target.tagName === "TEXTAREA" || read());
sample.onreset = clear;
sample.onsubmit = question.onsubmit = (event) => {
  event.preventDefault();
  run();
};
question.oninput = refresh;
$("cancel").onclick = cancelSearch;
addEventListener("pagehide", cancelSearch);
for (const [name, { example }] of Object.entries(TECHNIQUES).reverse()) {
  const box = make("textarea", { name, rows: 1, placeholder: example });
  $("more").firstElementChild.after(make("label", {}, `${LABELS[name]} `, box));
}
watchFiles(read);
offerExamples();
read();
