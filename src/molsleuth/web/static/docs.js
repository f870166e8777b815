// The OpenAPI description as a page, with a box to try each verb.
import { $, ask, make, postJson } from "./common.js";

const { paths, components } = await ask("/openapi.json");
const nameOf = (schema) => schema.$ref.split("/").pop();
const bodyOf = (part) => nameOf(part.content["application/json"].schema);
const requests = new Set();

function typeOf(schema) {
  if (schema.$ref) return nameOf(schema);
  if (schema.anyOf) return schema.anyOf.filter(({ type }) => type !== "null").map(typeOf).join(" or ");
  if (schema.enum) return schema.enum.join(" | ");
  return schema.items ? `[${typeOf(schema.items)}]` : (schema.type ?? "any");
}

function fields({ properties = {}, required = [] }, isRequest) {
  const rows = Object.entries(properties).flatMap(([name, field]) => {
    const usual = field.default == null || field.default.length === 0 ? "" : `, default ${field.default}`;
    const kind = typeOf(field) + (isRequest && required.includes(name) ? ", required" : usual);
    return [make("dt", {}, name), make("dd", {}, make("code", {}, kind), ` ${field.description ?? ""}`)];
  });
  return make("dl", {}, ...rows);
}

for (const [path, { post }] of Object.entries(paths)) {
  requests.add(bodyOf(post.requestBody));
  const schema = components.schemas[bodyOf(post.requestBody)];
  const body = make("textarea", { rows: 3, ariaLabel: `Body for ${path}`, value: JSON.stringify(schema.examples[0]) });
  const [send, answer] = [make("button", {}, "Send"), make("pre")];
  send.onclick = async () => {
    answer.textContent = "Working…";
    const reply = await ask(path, postJson(body.value)).catch((error) => ({ error: error.message }));
    answer.textContent = JSON.stringify(reply, null, 2);
  };
  const returned = bodyOf(post.responses[200]);
  const about = make("p", {}, `${post.description} Returns a `, make("a", { href: `#${returned}` }, returned), ".");
  const listed = make("details", { open: requests.size === 1 }, make("summary", {}, "Fields"), fields(schema, true));
  $("verbs").append(make("section", {}, make("h2", {}, `POST ${path}`), about, listed, body, send, answer));
}

for (const [name, schema] of Object.entries(components.schemas)) {
  if (requests.has(name)) continue;
  const about = schema.description ? [make("p", {}, schema.description)] : [];
  $("types").append(make("section", { id: name }, make("h2", {}, name), ...about, fields(schema, false)));
}
