import { startBoxes } from "./boxes.js";
import { $, ask } from "./common.js";
import { startFiles } from "./files.js";
import { startHistory } from "./history.js";
import { startMagnifier } from "./magnifier.js";
import { startPeaks } from "./peaks.js";
import { startReading } from "./reading.js";
import { startResult } from "./result.js";
import { run, startSearch } from "./search.js";
import { newWork, open } from "./state.js";
import { startTraces } from "./traces.js";

async function offerExamples() {
  const examples = await ask("/static/examples.json");
  $("examples").append(...examples.map(({ title }) => new Option(title)));
  $("examples").onchange = ({ target }) => {
    const example = examples[target.selectedIndex - 1];
    target.selectedIndex = 0;
    if (!example) return;
    open(newWork({ ...example.sample, ...example.question }));
    run();
  };
}

await startHistory();
for (const start of [startBoxes, startFiles, startReading, startPeaks, startTraces, startSearch, startResult, startMagnifier]) start();
$("new").onclick = () => {
  open(newWork());
  $("sample").elements.text.focus();
};
// Nothing can be typed until the work that was kept is back, or it would be overwritten.
document.body.inert = false;
offerExamples();
