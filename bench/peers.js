// Runs Marlin and its three peers on one Chromium over MCP, and prints their times and tokens. Each result is checked.
// Usage: scripts/bench peers [WORDS], where WORDS picks the servers whose name has them.

import assert from "node:assert/strict";
import { join } from "node:path";
import { encode } from "gpt-tokenizer/encoding/o200k_base";
import { launchBare } from "../harness/bare.js";
import { ROOT } from "../harness/desk.js";
import { rustDocs, Site } from "../harness/site.js";
import { bareClick, counterPage, heading, median, PLANT_COUNTER, row, time, timeOnce } from "./measure.js";
import { DRIVERS, start } from "./peers/drivers.js";
import { install, installed, versionOf } from "./peers/install.js";

const DASHBOARD = "startbootstrap-sb-admin-2";
const drivers = DRIVERS.filter(({ name }) => name === "Marlin" || name.includes(process.argv[2] ?? ""));
install(DASHBOARD, ...new Set(DRIVERS.flatMap(({ npm }) => npm ?? [])));

const site = await Site.start();
const [docs, dashboard] = [site.folder(rustDocs()), site.folder(installed(DASHBOARD))];
const todos = `${site.folder(join(ROOT, "node_modules/todomvc/examples"))}/react/index.html`;
const PAGES = [
  { name: "Single-page app", url: todos },
  { name: "Data grid", url: `${dashboard}/tables.html` },
  { name: "Dashboard", url: `${dashboard}/index.html` },
  { name: "Dapp", url: `${site.folder(join(ROOT, "node_modules/@metamask/test-dapp/dist"))}/index.html` },
  { name: "Book chapter", url: `${docs}/book/ch03-02-data-types.html` },
  { name: "API index", url: `${docs}/std/index.html` },
  { name: "API page", url: `${docs}/std/vec/struct.Vec.html` },
  { name: "Whole book", url: `${docs}/reference/print.html` },
].map((page) => ({ ...page, rounds: 0 }));

/** Each row's results by server. @type {Record<"ms" | "tokens", Map<string, Record<string, number>>>} */
const tables = { ms: new Map(), tokens: new Map() };
/** @param {"ms" | "tokens"} unit @param {string} label @param {string} server @param {number} value Infinity for a wrong result. */
function note(unit, label, server, value) {
  const results = tables[unit].get(label) ?? {};
  tables[unit].set(label, { ...results, [server]: Math.min(value, results[server] ?? Infinity) });
}

const bare = await launchBare();
const barePage = await bare.newPage();
const cdp = await barePage.context().newCDPSession(barePage);
const capture = () => cdp.send("DOMSnapshot.captureSnapshot", { computedStyles: [] });
/** @type {[string, number][]} */
const floors = [];
for (const page of PAGES) {
  await barePage.goto(page.url);
  await barePage.waitForLoadState("networkidle");
  const elements = await barePage.evaluate(() => document.querySelectorAll("*").length);
  Object.assign(page, {
    name: `${page.name}, ${elements.toLocaleString("en")} elements`,
    rounds: elements > 50_000 ? 1 : elements > 10_000 ? 3 : 9,
  });
  floors.push([`Snapshot: ${page.name}`, await time(page.rounds, capture)]);
}
await barePage.goto(counterPage(site, ""));
floors.push(["Click, page reacts at once", await time(30, () => bareClick(cdp, { x: 50, y: 50 }).then(capture))]);
floors.push(["Click, page shows a 150 ms fetch", 150]);
await bare.close();

/** @param {import("./peers/drivers.js").Driver} driver */
async function measureStarts(driver) {
  const rounds = [];
  for (let round = 0; round < 3; round += 1) {
    const server = await start(driver);
    const listed = performance.now() - server.began;
    assert((await server.open(counterPage(site, ""))).includes("Count 0"));
    rounds.push([listed, performance.now() - server.began]);
    await server.close();
  }
  note("ms", "Start to tool list", driver.name, median(rounds.map(([listed]) => listed)));
  note("ms", "Start to first page", driver.name, median(rounds.map(([, shown]) => shown)));
}

/** @param {import("./peers/drivers.js").Driver} driver */
async function measureSteps(driver) {
  const server = await start(driver);
  /** Every reply must show what its click led to. @param {string} label @param {string} page @param {RegExp} button @param {number} rounds */
  async function clicks(label, page, button, rounds) {
    const ref = server.refIn(page, button);
    let isRight = true;
    const took = await time(rounds, async (round) => {
      isRight = (await server.click(ref)).includes(`Count ${round + 1}`) && isRight;
    });
    note("ms", label, driver.name, isRight ? took : Infinity);
  }
  await clicks("Click, page reacts at once", await server.open(counterPage(site, "")), /button "Add"/, 15);
  const fetching = counterPage(site, `await (await fetch('${site.slow("", 150)}')).text()`);
  await clicks("Click, page shows a 150 ms fetch", await server.open(fetching), /button "Add"/, 7);

  const field = server.refIn(await server.open(todos), /textbox "What needs/);
  /** @type {string[]} */
  const replies = [];
  const typed = await timeOnce(async () => {
    for (let item = 1; item <= 20; item += 1) replies.push(await server.submit(field, `Task number ${item}`));
  });
  const isRight = replies.every((reply, index) => reply.includes(`Task number ${index + 1}`));
  note("ms", "20 type-and-submit steps in TodoMVC", driver.name, isRight ? typed : Infinity);
  note(
    "tokens",
    "20 type-and-submit steps in TodoMVC",
    driver.name,
    isRight ? encode(replies.join("\n")).length : Infinity,
  );
  note("tokens", "Tool list", driver.name, encode(JSON.stringify(server.tools)).length);
  await server.run("localStorage.clear()");

  // A peer's second setting bears on actions only.
  const isFirst = drivers.find(({ name }) => name === driver.name) === driver;
  for (const { name, url, rounds } of PAGES.filter(({ name }) => isFirst || name.startsWith("API page"))) {
    await server.open(url);
    let [whole, marks] = ["", 0];
    const look = async () => {
      whole = await server.whole();
      assert(whole.includes(`Mark ${marks}`), `${driver.name} missed a change on ${name}`);
    };
    const mark = "(window.mark ??= document.body.appendChild(document.createElement('p'))).textContent";
    note(
      "ms",
      `Snapshot: ${name}`,
      driver.name,
      await time(rounds, look, () => server.run(`${mark} = 'Mark ${++marks}'`)),
    );
    note("tokens", `Whole page: ${name}`, driver.name, encode(whole).length);
    if (name.startsWith("API page")) {
      await server.run(PLANT_COUNTER);
      await clicks(`Click: ${name}`, await server.whole(), /button "Add"/, 5);
    }
  }
  await server.close();
}

for (const driver of drivers) {
  console.error(`Measuring ${driver.name} ${driver.npm ? versionOf(driver.npm) : ""}`);
  await measureStarts(driver);
  await measureSteps(driver);
}
site.close();

const servers = [...new Set(drivers.map(({ name }) => name))];
for (const [unit, table] of Object.entries(tables)) {
  heading(
    unit === "ms" ? "Milliseconds" : "Tokens",
    ...servers,
    "Best peer over Marlin",
    ...(unit === "ms" ? ["Bare CDP"] : []),
  );
  for (const [label, results] of table) {
    const [ours, ...theirs] = servers.map((server) => results[server]);
    const cells = [ours, ...theirs].map((value) => (Number.isFinite(value) ? value : "no result"));
    row(label, ...cells, Math.min(...theirs) / ours, ...(unit === "ms" ? [new Map(floors).get(label)] : []));
  }
}
