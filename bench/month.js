// What a month of use does to a desk: 1,000 short MCP sessions, some of them killed, a browser that is stopped now and
// then, and a console open throughout. It fails on a hang, on anything that piles up, and on memory that grows.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { launchBare } from "../harness/bare.js";
import { openConsole } from "../harness/console.js";
import { Desk } from "../harness/desk.js";
import { megabytes, processesOf } from "../harness/processes.js";
import { Site } from "../harness/site.js";
import { heading, row } from "./measure.js";

const SESSIONS = Number(process.argv[2] ?? 1000);
/** The browser is stopped only in the first fifth, so that one process serves the rest and its growth would show. */
const STOPS = [0.05, 0.1, 0.15].map((share) => Math.round(SESSIONS * share));
const SAMPLES = 20;

const site = await Site.start();
const desk = new Desk();
let orders = 0;
site.routes.set("/order", (_, response) => {
  orders += 1;
  response.writeHead(200, { "content-type": "text/html", "set-cookie": `sid=session${orders}x` }).end("<p>Ordered");
});
const filler = "<p>Filler <a href=#>link</a>".repeat(30);
const shop = `<title>Shop</title><form method=post action=/order><input name=note aria-label=Note><button>Buy</button></form>${filler}`;
site.routes.set("/shop", (_, response) => response.writeHead(200, { "content-type": "text/html" }).end(shop));

const viewer = await launchBare();
const { page } = await openConsole(viewer, desk);
const browserProcesses = () => processesOf(desk.home).filter(({ command }) => command.includes("--user-data-dir"));
const totals = { bought: 0, killed: 0, slowest: 0, mostTabs: 0, mostAgents: 0 };
/** @type {{ daemon: number, browser: number }[]} */
const memory = [];
const began = Date.now();

/** @param {number} number */
async function session(number) {
  const agent = await desk.agent();
  /** @param {() => Promise<unknown>} call */
  const timed = async (call) => {
    const asked = performance.now();
    await call();
    totals.slowest = Math.max(totals.slowest, performance.now() - asked);
  };
  await timed(() => agent.do("navigate", { url: site.url("/shop", `shop${number % 50}.localhost`) }));
  if (number % 3 > 0) await timed(() => agent.type("Note", "a draft"));
  if (number % 3 === 1) {
    await timed(() => agent.click("Buy"));
    totals.bought += 1;
  }
  if (number % 10 === 4) await timed(() => agent.do("evaluate", { expression: "document.title" }));
  if (number % 20 === 5) await timed(() => agent.do("screenshot"));
  if (number % 7 === 0 && agent.pid) {
    process.kill(agent.pid, "SIGKILL");
    totals.killed += 1;
  }
  await desk.clients.pop()?.close();
}

for (let number = 1; number <= SESSIONS; number += 1) {
  const main = STOPS.includes(number) && browserProcesses().find(({ command }) => !command.includes("--type="));
  if (main) process.kill(main.pid, "SIGSTOP");
  await session(number);
  if (number % Math.ceil(SESSIONS / SAMPLES) > 0) continue;
  const { tabs, agents } = await desk.status();
  totals.mostTabs = Math.max(totals.mostTabs, tabs);
  totals.mostAgents = Math.max(totals.mostAgents, agents);
  const browser = browserProcesses().reduce((sum, { pid }) => sum + megabytes(pid, "Pss"), 0);
  memory.push({ daemon: megabytes(desk.state().pid), browser });
}
const seconds = (Date.now() - began) / 1000;
const last = await desk.agent();
await last.do("navigate", { url: site.page("<title>The last page</title>") });
await page.getByRole("tab", { name: "The last page" }).waitFor();
const places = Object.keys(JSON.parse(readFileSync(join(desk.home, "desk.json"), "utf8")).places).length;
const openFiles = readdirSync(`/proc/${desk.state().pid}/fd`).length;
await viewer.close();
await desk.close();
site.close();

/** The medians of the second and the last quarter. @param {"daemon" | "browser"} part */
function earlyAndLate(part) {
  const quarter = Math.floor(memory.length / 4);
  const median = (/** @type {typeof memory} */ samples) =>
    samples.map((sample) => sample[part]).sort((one, other) => one - other)[Math.floor(samples.length / 2)];
  return [median(memory.slice(quarter, 2 * quarter)), median(memory.slice(-quarter))];
}
const [daemon, browser] = [earlyAndLate("daemon"), earlyAndLate("browser")];
heading("Measure", "Result");
row(
  "Sessions",
  `${SESSIONS} in ${seconds.toFixed(0)} s, ${totals.killed} killed, ${STOPS.length} with a stopped browser`,
);
row("Orders placed, and received", `${totals.bought}, ${orders}`);
row("Slowest call, ms", totals.slowest);
row("Most tabs and agents", `${totals.mostTabs}, ${totals.mostAgents}`);
row("Daemon memory in the second and the last quarter, MB", daemon.map((size) => size.toFixed(1)).join(", "));
row("Browser memory in the same, MB", browser.map((size) => size.toFixed(0)).join(", "));
assert.equal(orders, totals.bought);
assert(totals.slowest < 20_000, "a call hung");
assert(totals.mostTabs < 30 && totals.mostAgents < 5 && places < 5 && openFiles < 100, "something piled up");
assert(daemon[1] < daemon[0] * 1.15, "the daemon's memory grew");
assert(browser[1] < browser[0] * 1.15, "the browser's memory grew");
assert.deepEqual(processesOf(desk.home), []);
