// A structure or a plot, as large as the window and larger. Plots stretch, and keep their text's size.
import { $, button } from "./common.js";

const MOST_TIMES = 32;
let times = 1;

function scale(factor) {
  const [pane, before] = [$("magnified"), times];
  times = Math.min(Math.max(times * factor, 1), MOST_TIMES);
  const [x, y] = [pane.scrollLeft + pane.clientWidth / 2, pane.scrollTop + pane.clientHeight / 2];
  pane.style.setProperty("--times", times);
  pane.scrollTo((x * times) / before - pane.clientWidth / 2, (y * times) / before - pane.clientHeight / 2);
}

/** Gives a button to an element that holds a drawing. */
export function magnifiable(holder, name) {
  const enlarge = button("Zoom", null, `Zoom on ${name}`);
  enlarge.className = "enlarge";
  enlarge.onclick = () => {
    $("magnified").replaceChildren(holder.querySelector("svg").cloneNode(true));
    $("magnifier-title").textContent = name.replace(/^the/, "The");
    $("magnifier").showModal();
    scale(0);
  };
  holder.classList.add("magnifiable");
  holder.append(enlarge);
  return holder;
}

export function startMagnifier() {
  $("zoom-in").onclick = () => scale(2);
  $("zoom-out").onclick = () => scale(0.5);
}
