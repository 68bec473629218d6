// Times the release binary over MCP, beside the same work done over bare CDP. Each step's result is checked.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { encode } from "gpt-tokenizer/encoding/o200k_base";
import { launchBare } from "../harness/bare.js";
import { openConsole } from "../harness/console.js";
import { Desk, ROOT } from "../harness/desk.js";
import { megabytes, processesOf, ticks } from "../harness/processes.js";
import { rustDocs, Site } from "../harness/site.js";
import { heading, median, row, time, timeOnce } from "./measure.js";

const site = await Site.start();
const docs = site.folder(rustDocs());
const counter = (/** @type {string} */ work) =>
  site.page(`<button style="width:99px;height:99px" onclick="(async () => { ${work}; out.textContent = 'Count ' + ++count })()">Add</button>
    <p id=out>Count 0</p><input aria-label=Field><script>var count = 0</script>`);

heading("Step", "Marlin, ms", "Bare CDP, ms", "Ratio");
/** @param {string} name @param {number} ours @param {number} [floor] */
const report = (name, ours, floor) => row(name, ours, floor, floor && ours / floor);

const starts = [];
for (let round = 0; round < 5; round += 1) {
  const cold = new Desk();
  /** @type {import("../harness/desk.js").Agent} */
  let first;
  const listed = await timeOnce(async () => {
    first = await cold.agent();
    await first.client.listTools();
  });
  starts.push([listed, listed + (await timeOnce(() => first.do("navigate", { url: counter("") })))]);
  await cold.close();
}
report("Start to tool list", median(starts.map(([listed]) => listed)));
report("Start to first page", median(starts.map(([, shown]) => shown)));

const desk = new Desk();
const agent = await desk.agent();
const bare = await launchBare();
const page = await bare.newPage();
const cdp = await page.context().newCDPSession(page);
const open = async (/** @type {string} */ url) => {
  await page.goto(url, { waitUntil: "networkidle" });
  return agent.do("navigate", { url });
};

async function bareClick() {
  const types = /** @type {const} */ (["mouseMoved", "mousePressed", "mouseReleased"]);
  await Promise.all(
    types.map((type) => cdp.send("Input.dispatchMouseEvent", { type, x: 50, y: 50, button: "left", clickCount: 1 })),
  );
  await cdp.send("DOMSnapshot.captureSnapshot", { computedStyles: [] });
}

await open(counter(""));
const ref = agent.ref("Add");
const checkedClick = async (/** @type {number} */ round) =>
  assert((await agent.click("Add")).includes(`Count ${round + 1}`));
report("Click, page reacts at once", await time(100, checkedClick), await time(100, bareClick));
report(
  "The same over HTTP",
  await time(100, async () =>
    (await desk.fetch("/tools/click", { method: "POST", body: JSON.stringify({ ref }) })).text(),
  ),
);
report("The same from the command line", await time(30, () => desk.run(["tool", "click", JSON.stringify({ ref })])));
report("`marlin tool tabs`, whole process", await time(30, () => desk.run(["tool", "tabs"])));
report("Type 20 characters", await time(20, (round) => agent.type("Field", `${round}`.padEnd(20, "a"))));
report("Type 10,000 characters", await time(5, (round) => agent.type("Field", `${round}`.padEnd(10_000, "a"))));
report(
  "Screenshot",
  await time(10, () => agent.do("screenshot")),
  await time(10, () => cdp.send("Page.captureScreenshot", { optimizeForSpeed: true })),
);
await open(counter(`await (await fetch('${site.slow("", 150)}')).text()`));
report("Click, page shows a 150 ms fetch", await time(10, checkedClick), 150);

await agent.do("navigate", { url: `${site.folder(join(ROOT, "node_modules/todomvc/examples"))}/react/index.html` });
const tokens = [
  ["20 type-and-submit steps in TodoMVC", 0],
  ["Tool list", encode(JSON.stringify((await agent.client.listTools()).tools)).length],
];
const field = agent.ref("What needs");
/** @type {string[]} */
const replies = [];
report(
  "20 type-and-submit steps in TodoMVC",
  await timeOnce(async () => {
    for (let item = 1; item <= 20; item += 1)
      replies.push(await agent.do("type", { ref: field, text: `Task number ${item}`, submit: true }));
  }),
);
assert(replies[19].includes("20 items left"));
tokens[0][1] = encode(replies.join("\n")).length;

for (const path of ["book/ch03-02-data-types.html", "std/index.html", "std/vec/struct.Vec.html"]) {
  await open(`${docs}/${path}`);
  const elements = `${(await page.evaluate(() => document.querySelectorAll("*").length)).toLocaleString("en")} elements`;
  const floor = await time(7, () => cdp.send("DOMSnapshot.captureSnapshot", { computedStyles: [] }));
  const change = () => agent.do("evaluate", { expression: "document.querySelector('h1').append('.')" });
  report(`Snapshot of a changed page, ${elements}`, await time(7, () => agent.do("snapshot"), change), floor);
  report(`read_text, ${elements}`, await time(3, () => agent.do("read_text"), change), floor);
  tokens.push([`Whole page, ${elements}`, encode(await agent.do("snapshot", { maxChars: 5_000_000 })).length]);
}

const rows = Array.from(
  { length: 1000 },
  (_, n) => `site${n},https://site${n}.example,kit,${randomBytes(12).toString("base64")}`,
);
writeFileSync(join(desk.work, "export.csv"), ["name,url,username,password", ...rows].join("\n"));
assert.equal((await desk.run(["secret", "import", "export.csv", "--choose", "all"])).status, 0);
await open(counter(""));
report("Click, with 1,000 stored secrets", await time(100, checkedClick), await time(100, bareClick));

await page.close();
await agent.do("navigate", {
  url: site.page(`<body style="background:red;height:700px" onmousedown="this.style.background = (window.on = !window.on) ? 'blue' : 'red'">
    <style>@keyframes slide { to { left: 900px } }</style><h1 id=mover style="position:fixed;left:0;top:0">Marlin</h1>`),
});
const owner = await openConsole(bare, desk);
await owner.shows(600, 400, [255, 0, 0]);
const spot = await owner.pointAt(600, 400);
const press = async (/** @type {number} */ round) => {
  await owner.page.mouse.click(...spot);
  await owner.shows(600, 400, round % 2 ? [255, 0, 0] : [0, 0, 255]);
};
report("Console, from a click to its picture", await time(20, press));
await agent.do("evaluate", { expression: "mover.style.animation = 'slide 2s linear infinite'" });
const frames = await owner.page.evaluate(async () => {
  const { drawImage } = CanvasRenderingContext2D.prototype;
  let count = 0;
  CanvasRenderingContext2D.prototype.drawImage = function (/** @type {unknown[]} */ ...values) {
    count += 1;
    Reflect.apply(drawImage, this, values);
  };
  await new Promise((done) => window.setTimeout(done, 4000));
  return count / 4;
});
await owner.page.close();
await agent.do("navigate", { url: "about:blank" });

heading("Reply", "Tokens");
for (const entry of tokens) row(...entry);
const { pid } = desk.state();
await setTimeout(2000);
const ticksBefore = ticks(pid);
await setTimeout(5000);
const browser = processesOf(desk.home).filter((other) => other.pid !== pid);
heading("Measure", "Result");
row("Console video, frames a second", frames);
row("Daemon at rest, MB resident", megabytes(pid));
row("Daemon at rest, processor ticks in 5 s", ticks(pid) - ticksBefore);
row(
  "Browser and display with one blank tab, MB proportional",
  browser.reduce((sum, other) => sum + megabytes(other.pid, "Pss"), 0),
);
await Promise.all([bare.close(), desk.close()]);
site.close();
