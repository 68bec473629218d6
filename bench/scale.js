// Times Marlin on what is large or many, and measures its memory. Each step's result is checked.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { launchBare } from "../harness/bare.js";
import { Dapp, personalSign, startChain } from "../harness/chain.js";
import { openConsole } from "../harness/console.js";
import { Desk } from "../harness/desk.js";
import { megabytes, processesOf, ticks } from "../harness/processes.js";
import { rustDocs, Site } from "../harness/site.js";
import { buildWallet } from "../tests/wallets/build.js";
import { bareClick, counterPage, heading, PLANT_COUNTER, row, time, timeOnce } from "./measure.js";

/** @typedef {import("../harness/desk.js").Agent} Agent */

const site = await Site.start();
const docs = site.folder(rustDocs());
const counter = counterPage(site, "");
const desk = new Desk();
const agent = await desk.agent();

/** @param {Agent} clicker @param {number} rounds @param {string} page */
function clicksOn(clicker, rounds, page) {
  const ref = clicker.ref('button "Add"', page);
  return time(rounds, async (round) => assert((await clicker.do("click", { ref })).includes(`Count ${round + 1}`)));
}

/** @param {Agent} clicker @param {number} rounds @param {string} [url] */
async function clicks(clicker, rounds, url = counter) {
  return clicksOn(clicker, rounds, await clicker.do("navigate", { url }));
}

/** What Chromium alone takes for a click and a read of the one element that changed. @param {string} url */
async function bareClicks(url) {
  const bare = await launchBare();
  const page = await bare.newPage();
  const cdp = await page.context().newCDPSession(page);
  await page.goto(url, { waitUntil: "networkidle", timeout: 90_000 });
  await page.evaluate(PLANT_COUNTER);
  await page.locator("#add").scrollIntoViewIfNeeded();
  const { x = 0, y = 0 } = (await page.locator("#add").boundingBox()) ?? {};
  const took = await time(15, async (round) => {
    await bareClick(cdp, { x: x + 5, y: y + 5 });
    const { result } = await cdp.send("Runtime.evaluate", { expression: "add.nextSibling.innerText" });
    assert.equal(result.value, `Count ${round + 1}`);
  });
  await bare.close();
  return took;
}

heading("Step", "Milliseconds");
await clicks(agent, 20);
row("Click", await clicks(agent, 100));
row("`marlin tool tabs`, whole process", await time(30, () => desk.run(["tool", "tabs"])));
row("Type 10,000 characters", await time(5, (round) => agent.type("Field", `${round}`.padEnd(10_000, "a"))));

for (const path of ["std/vec/struct.Vec.html", "reference/print.html"]) {
  await agent.do("navigate", { url: `${docs}/${path}` });
  const size = `${(await agent.read("document.querySelectorAll('*').length")).toLocaleString("en")} elements`;
  row(`Click, ${size}`, await clicksOn(agent, 15, await agent.do("evaluate", { expression: PLANT_COUNTER })));
  row(`Click in bare Chromium, ${size}`, await bareClicks(`${docs}/${path}`));
  row(
    `\`find\`, ${size}`,
    await time(3, async () => assert.match(await agent.do("find", { text: "slice" }), /\[e\d+\]/)),
  );
  row(`\`read_text\`, ${size}`, await time(3, () => agent.do("read_text")));
  row(`\`scroll\`, ${size}`, await time(3, () => agent.do("scroll")));
  row(`\`screenshot\`, ${size}`, await time(3, () => agent.do("screenshot")));
}

const frames = Array.from(
  { length: 20 },
  (_, n) => `<iframe height=40 src="${site.page(`Frame ${n}`, `site${n % 4}.localhost`)}"></iframe>`,
);
row(
  "Click, beside 20 frames of 4 other sites",
  await clicks(agent, 20, site.page(`<iframe src="${counter}"></iframe>${frames.join("")}`)),
);

const crowd = await Promise.all(Array.from({ length: 8 }, (_, n) => desk.agent("--agent", `agent-${n}`)));
const crowded = await Promise.all(crowd.map((one) => clicks(one, 50)));
row("Click, by the slowest of eight agents at once", Math.max(...crowded));
for (const one of crowd) await one.do("close_tab");

const entries = Array.from(
  { length: 1000 },
  (_, n) => `site${n},https://site${n}.example,kit,${randomBytes(12).toString("base64")}`,
);
const csv = desk.write("export.csv", ["name,url,username,password", ...entries].join("\n"));
assert.equal((await desk.run(["secret", "import", csv, "--choose", "all"])).status, 0);
row("Click, with 1,000 stored secrets", await clicks(agent, 100));

mkdirSync(join(desk.work, "large"));
desk.write("large/manifest.json", JSON.stringify({ manifest_version: 3, name: "Large", version: "1" }));
for (let file = 0; file < 300; file += 1) desk.write(`large/${file}.js`, `// ${randomBytes(50_000).toString("hex")}`);
row("Install a 30 MB extension", await time(3, () => agent.do("install_extension", { source: "large" })));

const bare = await launchBare();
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
row("Console, from a click to its picture", await time(20, press));
await desk.trust(site.url(""));
await agent.do("evaluate", { expression: "mover.style.animation = 'slide 2s linear infinite'" });
const frameRate = await owner.page.evaluate(async () => {
  const { drawImage } = CanvasRenderingContext2D.prototype;
  let count = 0;
  CanvasRenderingContext2D.prototype.drawImage = function (/** @type {unknown[]} */ ...values) {
    count += 1;
    Reflect.apply(drawImage, this, values);
  };
  await new Promise((done) => window.setTimeout(done, 4000));
  return count / 4;
});
await bare.close();
await agent.do("navigate", { url: "about:blank" });

const { pid } = desk.state();
await setTimeout(2000);
const ticksBefore = ticks(pid);
await setTimeout(5000);
const [restingTicks, restingMemory] = [ticks(pid) - ticksBefore, megabytes(pid)];

const chain = await startChain();
await desk.inTerminal(`extension install ${buildWallet("rabby", desk.work, chain.url)} --wallet rabby`);
await agent.do("open_extension", { extension: "rabby" });
for (const label of ["Create a new address", "Saved"]) await agent.click(label);
for (const label of ['"New"', '"Again"']) await agent.type(label, "For a test wallet");
await agent.click('"Create"');
const dapp = new Dapp(agent, site);
await dapp.open();
const request = async () => {
  await dapp.ask(personalSign("Hello there", ""));
  await agent.do("wait_for_tab", { match: "Rabby" });
};
row(
  "Confirm a message in a stand-in wallet",
  await time(5, async () => assert.match(await agent.click('"Sign"'), /Answer \d+ came/), request),
);
chain.stop();
await desk.close();

/** @type {[string, number][]} */
const memory = [];
for (const lowMemory of [true, false]) {
  const own = new Desk({ lowMemory, sleepAfter: 2 });
  const user = await own.agent();
  const measure = async (/** @type {string} */ state) => {
    await setTimeout(6000);
    const others = processesOf(own.home).filter((other) => other.pid !== own.state().pid && other.pid !== user.pid);
    memory.push([
      `Browser and display, ${state}, \`lowMemory\` ${lowMemory ? "on" : "off"}, MB proportional`,
      others.reduce((sum, other) => sum + megabytes(other.pid, "Pss"), 0),
    ]);
  };
  await user.do("navigate", { url: counter });
  await measure("1 tab");
  const opened = await timeOnce(async () => {
    for (let tab = 1; tab < 50; tab += 1) await user.do("new_tab", { url: `${docs}/std/index.html` });
  });
  if (lowMemory) {
    row("Open a page of documentation, mean of 49 tabs", opened / 49);
    row("Click, with 50 tabs open", await clicks(user, 50));
    row("`tabs`, with 50 open", await time(10, () => user.do("tabs")));
  }
  await measure("50 idle tabs");
  await own.close();
}
site.close();

heading("Measure", "Result");
row("Console video, frames a second", frameRate);
row("Daemon at rest, MB resident", restingMemory);
row("Daemon at rest, processor ticks in 5 s", restingTicks);
for (const entry of memory) row(...entry);
