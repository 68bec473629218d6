// 5,000 mixed calls from eight agents, while tabs and the browser are killed at random.
// It fails on a hang, on input that reaches the wrong page, and on a daemon whose memory grows.

import assert from "node:assert/strict";
import { Desk } from "../harness/desk.js";
import { megabytes, processesOf } from "../harness/processes.js";
import { Site } from "../harness/site.js";
import { heading, row } from "./measure.js";

const CALLS = Number(process.argv[2] ?? 5000);
const AGENTS = 8;
const TIME_LIMIT = 20 * 60_000;
/** The failures that a kill explains. */
const EXPECTED = ["crashed", "stale", "recovered", "no_tab", "navigation_failed"];

let seed = 1;
/** @param {number} below */
function random(below) {
  seed = (seed * 48271) % 2147483647;
  return seed % below;
}

const site = await Site.start();
const desk = new Desk({ sleepAfter: 2 });
const totals = { calls: 0, slowest: 0, crossed: 0, saved: 0, tabKills: 0, browserKills: 0 };
/** @type {Record<string, number>} */
const failures = {};
/** @type {number[]} */
const memory = [];
const began = Date.now();

function kill() {
  const processes = processesOf(desk.home).filter(({ command }) => command.includes("--user-data-dir"));
  const isBrowser = random(5) === 0;
  const victims = processes.filter(({ command }) =>
    isBrowser ? !command.includes("--type=") : command.includes("--type=renderer"),
  );
  if (victims.length === 0) return;
  totals[isBrowser ? "browserKills" : "tabKills"] += 1;
  try {
    process.kill(victims[random(victims.length)].pid, "SIGKILL");
  } catch {
    // It ended by itself in the meantime.
  }
}

/** Each agent types only its own letter, into its own page. @param {number} index */
async function work(index) {
  const letter = "abcdefgh"[index];
  const save = site.route((request, response) => {
    totals.saved += 1;
    totals.crossed += Number(!new RegExp(`\\?${letter}*$`).test(request.url ?? ""));
    response.end("Saved");
  });
  const url =
    site.page(`<title>Page of ${letter}</title><input aria-label=Field><p id=out></p>${"<p>Filler <a href=#>link</a>".repeat(30)}
    <button onclick="fetch('${save}?' + keys).then((reply) => reply.text()).then((text) => out.textContent = text + keys.length)">Save</button>
    <script>var keys = ""; onkeypress = (event) => keys += event.key</script>`);
  const agent = await desk.agent();
  /** @type {(() => [string, Record<string, unknown>?])[]} */
  const moves = [
    ...Array(5).fill(() => ["type", { ref: agent.ref("Field"), text: letter.repeat(1 + random(8)) }]),
    ...Array(4).fill(() => ["click", { ref: agent.ref('button "Save"') }]),
    () => ["snapshot"],
    () => ["find", { text: "filler" }],
    () => ["read_text"],
    () => ["tabs"],
    () => ["scroll", { direction: random(2) ? "up" : "down" }],
    () => ["evaluate", { expression: "document.title" }],
    () => (random(4) ? ["navigate", { url }] : ["close_tab"]),
    () => (random(4) ? ["network"] : ["screenshot"]),
  ];
  let isLost = true;
  while (totals.calls < CALLS && Date.now() - began < TIME_LIMIT) {
    totals.calls += 1;
    if (totals.calls % 125 === 0) kill();
    if (totals.calls % 250 === 0) memory.push(megabytes(desk.state().pid));
    /** @type {[string, Record<string, unknown>?]} */
    const move = isLost ? ["navigate", { url }] : moves[random(moves.length)]();
    const [tool, args] = move;
    const asked = performance.now();
    const { ok, text } = await agent.call(tool, args);
    totals.slowest = Math.max(totals.slowest, performance.now() - asked);
    totals.crossed += Number(tool !== "tabs" && new RegExp(`Page of [^${letter}]`).test(text));
    isLost = !ok || tool === "close_tab";
    if (ok) continue;
    const code = text.split(":")[0];
    failures[code] = (failures[code] ?? 0) + 1;
    if (!EXPECTED.includes(code)) console.error(`${tool}: ${text}`);
  }
}

await Promise.all(Array.from({ length: AGENTS }, (_, index) => work(index)));
await desk.close();
site.close();

const quarter = Math.floor(memory.length / 4);
const [early, late] = [memory.slice(quarter, 2 * quarter), memory.slice(-quarter)].map((part) => Math.max(...part));
heading("Measure", "Result");
row("Calls", `${totals.calls} in ${((Date.now() - began) / 1000).toFixed(0)} s`);
row("Kills", `${totals.tabKills} of a tab, ${totals.browserKills} of the browser`);
row(
  "Failed calls",
  Object.entries(failures)
    .map(([code, count]) => `${count} ${code}`)
    .join(", "),
);
row("Slowest call, ms", totals.slowest);
row("Crossed inputs or replies", `${totals.crossed}, with ${totals.saved} pages checked by the server`);
row("Daemon memory in the second and the last quarter, MB", `${early.toFixed(1)}, ${late.toFixed(1)}`);
assert.equal(totals.calls, CALLS);
assert.equal(totals.crossed, 0);
assert.deepEqual(
  Object.keys(failures).filter((code) => !EXPECTED.includes(code)),
  [],
);
assert(totals.slowest < 20_000, "a call hung");
assert(late < early * 1.15, "the daemon's memory grew");
assert.deepEqual(processesOf(desk.home), []);
