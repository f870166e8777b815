// One search at a time: starting it, showing its progress, and cancelling it.
import { $, ask, postJson } from "./common.js";

let current = null;

export function cancelSearch() {
  if (current?.address) fetch(current.address, { method: "DELETE", keepalive: true }).catch(() => {});
  current = null;
  $("progress").hidden = true;
}

/** Resolves to { address, html }, or to null if it was cancelled or another took its place. */
export async function search(task, query, reading) {
  cancelSearch();
  const own = (current = {});
  showProgress(own, null);
  try {
    const { job } = await ask(`/page/${task}?reading=${reading}`, postJson(JSON.stringify(query)));
    const address = (own.address = `/page/jobs/${job}`);
    while (current === own) {
      const { state, progress, html } = await ask(address);
      if (current !== own) break;
      if (state !== "running") return state === "done" ? { address, html } : null;
      showProgress(own, progress);
    }
    await ask(address, { method: "DELETE" }); // It may have been cancelled before it had an address.
    return null;
  } catch (error) {
    if (current === own) throw error;
    return null;
  } finally {
    if (current === own) {
      current = null;
      $("progress").hidden = true;
    }
  }
}

function showProgress(own, progress) {
  const bar = $("progress").querySelector("progress");
  $("progress").hidden = false;
  if (!progress) {
    bar.removeAttribute("value");
    $("progress-text").textContent = "Working…";
    return;
  }
  const [name, done, total] = progress;
  if (own.step?.name !== name) own.step = { name, done, began: performance.now() };
  const gained = done - own.step.done;
  const seconds = gained > 2 ? ((performance.now() - own.step.began) / 1000 / gained) * (total - done) : 0;
  const left = seconds > 90 ? `${Math.round(seconds / 60)} min` : `${Math.ceil(seconds / 5) * 5} s`;
  Object.assign(bar, { max: total, value: done });
  $("progress-text").textContent = `${name}: ${Math.floor((100 * done) / total)}%${seconds ? `, about ${left} left` : ""}`;
}
