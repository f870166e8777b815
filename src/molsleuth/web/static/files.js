// The files and folders of the sample. They stay in the browser, and are sent with each reading.
import { TECHNIQUES } from "/page/techniques.js";
import { $, button, make } from "./common.js";
import { changeWork, setBoxes, state, update, watch } from "./state.js";

const KINDS = [["files", "detect"], ...Object.entries(TECHNIQUES).map(([name, { label }]) => [name, label])];
const STRUCTURE_FILE = /\.(mol|sdf?|cdxml)$/i;

/** "a.csv" becomes "a (2).csv" if there is one already. */
function freeName(name, files) {
  let free = name;
  for (let copy = 2; files.some((file) => file.name.toLowerCase() === free.toLowerCase()); copy++) {
    free = name.replace(/(\.[a-z]\w*)?$/i, ` (${copy})$1`);
  }
  return free;
}

/** `found` holds a path and a File for each. One item is made of all that share a top folder. */
async function add(found, asStructures = false) {
  const top = ([path]) => path.split("/")[0];
  for (const given of new Set(found.map(top))) {
    const own = found.filter((one) => top(one) === given);
    const text = own[0][0] === given && STRUCTURE_FILE.test(given) ? await own[0][1].text() : null;
    // An NMReDATA file holds both a structure and its spectra.
    const hasSpectra = text === null || (!asStructures && text.includes("<NMREDATA_"));
    const name = freeName(given, state.work.files);
    const items = [];
    if (hasSpectra) items.push({ kind: "files", content: own.map(([path, file]) => [name + path.slice(given.length), file]) });
    if (text !== null) items.push({ kind: "structure", content: text });
    changeWork({ files: [...state.work.files, ...items.map((item) => ({ id: crypto.randomUUID(), name, ...item }))] });
    if (!hasSpectra) setBoxes({ task: "verify" });
  }
}

function row(item) {
  const replaceWith = (...items) => changeWork({ files: state.work.files.flatMap((other) => (other.id === item.id ? items : [other])) });
  let kind = make("small", { className: "quiet" }, "structure");
  if (item.kind !== "structure") {
    kind = make("select", { ariaLabel: `Read ${item.name} as` }, ...KINDS.map(([value, text]) => new Option(text, value)));
    kind.value = item.kind;
    kind.onchange = () => replaceWith({ ...item, kind: kind.value });
  }
  return make("li", {}, make("span", {}, item.name), kind, button("×", () => replaceWith(), `Remove ${item.name}`));
}

function showFiles() {
  const { files } = state.work;
  $("files").replaceChildren(...files.filter(({ kind }) => kind !== "structure").map(row));
  $("structure-files").replaceChildren(...files.filter(({ kind }) => kind === "structure").map(row));
}

async function walk(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
  const reader = entry.createReader();
  const found = [];
  // A folder is listed a hundred entries at a time.
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    for (const child of some) found.push(...(await walk(child)));
  }
  return found;
}

export function startFiles() {
  const complain = (error) => update({ runError: `A file cannot be opened (${error.message})` });
  // Not drawn again for a change of kind, which would take the focus from its box.
  watch(({ work, openings }) => [work.files.map(({ id }) => id).join(), openings], showFiles);
  for (const input of document.querySelectorAll("[type=file]")) {
    input.onchange = () => {
      const found = [...input.files].map((file) => [file.webkitRelativePath || file.name, file]);
      add(found, input === $("choose-structures")).catch(complain);
      input.value = "";
    };
  }
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  document.ondragover = (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  };
  document.ondragleave = () => document.body.classList.remove("dragging");
  document.ondrop = (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.remove("dragging");
    const dropped = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = dropped.map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry?.isDirectory ? walk(entry) : [[file.name, file]];
    });
    Promise.all(found).then((each) => add(each.flat())).catch(complain);
  };
}
