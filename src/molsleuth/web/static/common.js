import { TECHNIQUES } from "/page/techniques.js";

export const $ = (id) => document.getElementById(id);

/** A new element. Strings among the children become text, never markup. */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function postJson(body) {
  return { method: "POST", headers: { "Content-Type": "application/json" }, body };
}

/** The server's JSON, or an Error that holds its one-line message. */
export async function ask(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("no answer; check that molsleuth is running, and that no file has moved since it was added");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** Each technique's label, as it is printed. */
export const LABELS = Object.fromEntries(
  Object.entries(TECHNIQUES).map(([name, { label }]) => [name, label.replace(/^13/, "¹³").replace(/^1/, "¹")]),
);
export const TECHNIQUE_OPTION = new RegExp(`--(${Object.keys(LABELS).join("|")})\\b`, "g");

/** Messages are written for the command line, whose options are boxes here. */
export function forThePage(message) {
  return message
    .replace(/--c13(, --\w+)+ or --ir/g, "a box under “Plain lists”")
    .replace(TECHNIQUE_OPTION, (_, name) => `the ${LABELS[name]} box`)
    .replace(/--keep all/g, "“No clean-up”")
    .replace(/--(formula|solvent|adduct|phase)\b/g, "the $1 box")
    .replace(/^the(?= )|^[a-z](?=[a-z]* )/, (start) => start[0].toUpperCase() + start.slice(1));
}

export function showError(element, error) {
  element.hidden = !error;
  element.textContent = error ? forThePage(error.message) : "";
}
