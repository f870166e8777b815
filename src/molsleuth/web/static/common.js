export const $ = (id) => document.getElementById(id);

/** A new element. Strings among the children become text, never markup. */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function button(text, onclick, name = null) {
  return make("button", { type: "button", onclick, ...(name && { ariaLabel: name, title: name }) }, text);
}

export function postJson(body) {
  return { method: "POST", headers: { "Content-Type": "application/json" }, body };
}

/** The server's response, or an Error that holds its one-line message and its status. */
export async function send(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("no answer; check that molsleuth is running, and that no file has moved since it was added");
  });
  if (!response.ok) throw Object.assign(new Error((await response.json()).error), { status: response.status });
  return response;
}

export const ask = async (address, options) => (await send(address, options)).json();

export function showMessage(element, message) {
  element.hidden = !message;
  // A message may begin with the name of a file, which keeps its case.
  element.textContent = (message ?? "").replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase());
}

/** Makes the items one stop for the Tab key, with the arrow keys moving among them. */
export function oneTabStop(items) {
  items.forEach((item, place) => {
    item.tabIndex = place ? -1 : 0;
    item.onfocus = () => items.forEach((other) => (other.tabIndex = other === item ? 0 : -1));
    item.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
      if (!step || event.altKey) return;
      event.preventDefault();
      items[place + step]?.focus();
    };
  });
}
