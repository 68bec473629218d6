// Runs Marlin and its three peers on one Chromium over MCP, and prints their times and tokens. Each result is checked.
// Usage: scripts/bench peers [WORDS], where WORDS picks the servers whose name has them.

import assert from "node:assert/strict";
import { join } from "node:path";
import { encode } from "gpt-tokenizer/encoding/o200k_base";
import { launchBare } from "../harness/bare.js";
import { ROOT } from "../harness/desk.js";
import { rustDocs, Site } from "../harness/site.js";
import { bareClick, bareKeys, counterPage, heading, median, PLANT_COUNTER, row, time } from "./measure.js";
import { cannedDriver, DRIVERS, start } from "./peers/drivers.js";
import { install, installed, versionOf } from "./peers/install.js";

const DASHBOARD = "startbootstrap-sb-admin-2";
const drivers = DRIVERS.filter(({ name }) => name === "Marlin" || name.includes(process.argv[2] ?? ""));
/** A peer's second setting bears on actions only. @param {import("./peers/drivers.js").Driver} driver */
const isFirstSetting = (driver) => drivers.find(({ name }) => name === driver.name) === driver;
install(DASHBOARD, ...new Set(DRIVERS.flatMap(({ npm }) => npm ?? [])));

const site = await Site.start();
const [docs, dashboard] = [site.folder(rustDocs()), site.folder(installed(DASHBOARD))];
const todos = `${site.folder(join(ROOT, "node_modules/todomvc/examples"))}/react/index.html`;
const blank = site.page("<p>Elsewhere");
const TASKS = Array.from({ length: 20 }, (_, index) => `Task number ${index + 1}`);
const TODO_STEPS = `${TASKS.length} type-and-submit steps in TodoMVC`;
/** With the start of a page's name, such as "API page", only that page is measured. */
const onlyPage = process.env.BENCH_PAGE;
const PAGES = [
  { name: "Single-page app", url: todos },
  { name: "Data grid", url: `${dashboard}/tables.html` },
  { name: "Dashboard", url: `${dashboard}/index.html` },
  { name: "Dapp", url: `${site.folder(join(ROOT, "node_modules/@metamask/test-dapp/dist"))}/index.html` },
  { name: "Book chapter", url: `${docs}/book/ch03-02-data-types.html` },
  { name: "API index", url: `${docs}/std/index.html` },
  { name: "API page", url: `${docs}/std/vec/struct.Vec.html` },
  { name: "Whole book", url: `${docs}/reference/print.html` },
]
  .filter(({ name }) => name.startsWith(onlyPage ?? ""))
  .map((page) => ({ ...page, rounds: 0 }));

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
/** @type {Map<string, number>} */
const floors = new Map();
for (const page of PAGES) {
  await barePage.goto(page.url);
  await barePage.waitForLoadState("networkidle");
  const elements = await barePage.evaluate(() => document.querySelectorAll("*").length);
  Object.assign(page, {
    name: `${page.name}, ${elements.toLocaleString("en")} elements`,
    rounds: elements > 50_000 ? 1 : elements > 10_000 ? 3 : 9,
  });
  floors.set(`Snapshot: ${page.name}`, await time(page.rounds, capture));
}
await barePage.goto(counterPage(site, ""));
floors.set("Click, page reacts at once", await time(30, () => bareClick(cdp, { x: 50, y: 50 }).then(capture)));
floors.set("Click, page shows a 150 ms fetch", 150);
const emptyTodos = async () => {
  await barePage.evaluate(() => localStorage.clear());
  await barePage.goto(todos);
  await barePage.focus("#new-todo");
};
const bareTodos = async () => {
  for (const task of TASKS) await bareKeys(cdp, `${task}\r`).then(capture);
};
floors.set(TODO_STEPS, await time(3, bareTodos, emptyTodos));
assert.deepEqual(await barePage.locator("#todo-list label").allInnerTexts(), TASKS);
await bare.close();

/** The servers take turns, and the first round only warms the client up. */
async function measureStarts() {
  /** @type {{ name: string, listed: number, shown: number }[]} */
  const starts = [];
  /** @type {unknown} */
  let tools;
  for (let round = 0; round <= 7; round += 1) {
    for (const driver of drivers.filter(isFirstSetting)) {
      const server = await start(driver);
      const listed = performance.now() - server.began;
      assert((await server.open(counterPage(site, ""))).includes("Count 0"));
      const shown = performance.now() - server.began;
      await server.close();
      if (round > 0) starts.push({ name: driver.name, listed, shown });
      if (driver.name === "Marlin") tools = server.tools;
    }
    const canned = await start(cannedDriver(tools));
    if (round > 0) starts.push({ name: "Floor", listed: performance.now() - canned.began, shown: Infinity });
    await canned.close();
  }
  /** @param {string} name @param {"listed" | "shown"} step */
  const typical = (name, step) => median(starts.filter((one) => one.name === name).map((one) => one[step]));
  for (const { name } of drivers) {
    note("ms", "Start to tool list", name, typical(name, "listed"));
    note("ms", "Start to first page", name, typical(name, "shown"));
  }
  floors.set("Start to tool list", typical("Floor", "listed"));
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
  async function smallSteps() {
    await clicks("Click, page reacts at once", await server.open(counterPage(site, "")), /button "Add"/, 15);
    const fetching = counterPage(site, `await (await fetch('${site.slow("", 150)}')).text()`);
    await clicks("Click, page shows a 150 ms fetch", await server.open(fetching), /button "Add"/, 7);

    let [field, isRight] = ["", true];
    /** @type {string[]} */
    const replies = [];
    const openTodos = async () => {
      await server.run("localStorage.clear()");
      field = server.refIn(await server.open(todos), /textbox "What needs/);
    };
    const addTasks = async () => {
      for (const task of TASKS) replies.push(await server.submit(field, task));
      isRight &&= replies.slice(-TASKS.length).every((reply, index) => reply.includes(TASKS[index]));
    };
    const typed = await time(3, addTasks, openTodos);
    note("ms", TODO_STEPS, driver.name, isRight ? typed : Infinity);
    note(
      "tokens",
      TODO_STEPS,
      driver.name,
      isRight ? encode(replies.slice(0, TASKS.length).join("\n")).length : Infinity,
    );
    note("tokens", "Tool list", driver.name, encode(JSON.stringify(server.tools)).length);
    await server.run("localStorage.clear()");
  }
  if (!onlyPage) await smallSteps();

  for (const { name, url, rounds } of PAGES.filter(
    ({ name }) => isFirstSetting(driver) || name.startsWith("API page"),
  )) {
    if (/^(Single-page app|Book chapter|Dashboard)/.test(name)) {
      const leave = () => server.open(blank);
      note("ms", `Open: ${name}`, driver.name, await time(5, () => server.open(url), leave));
    }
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
      await clicks(`Click: ${name}`, await server.whole(), /button "Add"/, 15);
    }
  }
  await server.close();
}

if (!onlyPage) await measureStarts();
for (const driver of drivers) {
  console.error(`Measuring ${driver.name} ${driver.npm ? versionOf(driver.npm) : ""}`);
  await measureSteps(driver);
}
site.close();

const servers = [...new Set(drivers.map(({ name }) => name))];
for (const [unit, table] of Object.entries(tables)) {
  heading(
    unit === "ms" ? "Milliseconds" : "Tokens",
    ...servers,
    "Best peer over Marlin",
    ...(unit === "ms" ? ["Floor"] : []),
  );
  for (const [label, results] of table) {
    const [ours, ...theirs] = servers.map((server) => results[server]);
    const cells = [ours, ...theirs].map((value) => (Number.isFinite(value) ? value : "no result"));
    row(label, ...cells, Math.min(...theirs) / ours, ...(unit === "ms" ? [floors.get(label)] : []));
  }
}
