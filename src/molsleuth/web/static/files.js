// The files and folders of the sample. They stay in the browser, and are sent with each reading.
import { $, LABELS, make } from "./common.js";

const KINDS = { files: "detect", ...LABELS };
const items = new Map(); // Name at the top -> { kind, files: [path, File][] }
let changed = () => {};

export function clearFiles() {
  items.clear();
  list();
}

export function appendFiles(form) {
  for (const { kind, files } of items.values()) {
    for (const [path, file] of files) form.append(kind, file, path);
  }
}

function add(files) {
  const top = ([path]) => path.split("/")[0];
  for (const name of new Set(files.map(top))) {
    items.set(name, { kind: "files", files: files.filter((file) => top(file) === name) });
  }
  list();
  changed();
}

function list() {
  const rows = [...items].map(([name, item]) => {
    const options = Object.entries(KINDS).map(([value, text]) => new Option(text, value));
    const kind = make("select", { ariaLabel: `Read ${name} as` }, ...options);
    kind.value = item.kind;
    kind.onchange = () => (item.kind = kind.value); // The event goes on to the form, which reads.
    const remove = make("button", { type: "button", ariaLabel: `Remove ${name}` }, "×");
    remove.onclick = () => items.delete(name) && add([]);
    return make("li", {}, make("span", {}, name), kind, remove);
  });
  $("files").replaceChildren(...rows);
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

export function watchFiles(onChange) {
  changed = onChange;
  for (const input of [$("choose-files"), $("choose-folder")]) {
    input.onchange = (event) => {
      event.stopPropagation();
      add([...input.files].map((file) => [file.webkitRelativePath || file.name, file]));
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
  document.ondrop = async (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.remove("dragging");
    const dropped = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = dropped.map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry?.isDirectory ? walk(entry) : [[file.name, file]];
    });
    add((await Promise.all(found)).flat());
  };
}
