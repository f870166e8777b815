// The history, in the browser's IndexedDB. Files and results are large, so each is written once,
// as a part that entries refer to.
const settled = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = () => reject(request.error);
  });

let database = null;

async function inStores(use) {
  if (!database) {
    const opening = indexedDB.open("molsleuth", 1);
    opening.onupgradeneeded = () => {
      opening.result.createObjectStore("entries", { keyPath: "id" });
      opening.result.createObjectStore("parts");
    };
    database = settled(opening);
  }
  const transaction = (await database).transaction(["entries", "parts"], "readwrite");
  const stores = [transaction.objectStore("entries"), transaction.objectStore("parts")];
  return (await Promise.all([use(...stores), settled(transaction)]))[0];
}

const partsOf = ({ files, result }) => (result ? [...files, result] : files);
const withoutContent = ({ content, ...rest }) => rest;

// Knowing what is there, `save` need not ask first, and so commits before a reload can stop it.
const written = new Set();
const deletions = new BroadcastChannel("deletions");
deletions.onmessage = ({ data: id }) => written.delete(id);

export async function save(work) {
  const [files, result] = [work.files.map(withoutContent), work.result && withoutContent(work.result)];
  const fresh = partsOf(work).filter(({ id }) => !written.has(id));
  await inStores((entries, parts) => {
    entries.put({ ...work, files, result, changed: Date.now() });
    for (const { id, content } of fresh) parts.put(content, id);
    entries.transaction.commit();
  });
  for (const { id } of fresh) written.add(id);
}

export const load = (id) =>
  inStores(async (entries, parts) => {
    const work = await settled(entries.get(id));
    for (const part of work ? partsOf(work) : []) {
      part.content = await settled(parts.get(part.id));
      written.add(part.id);
    }
    return work;
  });

/** The latest first, without the content of their parts. */
export const list = () =>
  inStores(async (entries) => (await settled(entries.getAll())).sort((a, b) => b.changed - a.changed));

export const remove = (ids) =>
  inStores(async (entries, parts) => {
    for (const id of ids) entries.delete(id);
    const used = new Set((await settled(entries.getAll())).flatMap(partsOf).map(({ id }) => id));
    for (const id of (await settled(parts.getAllKeys())).filter((id) => !used.has(id))) {
      parts.delete(id);
      written.delete(id);
      deletions.postMessage(id);
    }
  });
