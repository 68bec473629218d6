// A shared spreadsheet, whose cells are a plain table and whose keys go to the document.

import assert from "node:assert/strict";
import { join } from "node:path";

/** @typedef {import("../server.js").Server} Server */

const STOCK = [
  ["Item", "Count", "Price"],
  ["Rope", "3", "112"],
  ["Tar", "5", "77"],
  ["Sail", "2", "90"],
];

/** @param {string[]} keys */
const press = (...keys) => keys.map((key) => ({ action: "press", key }));

/** Each job has a sheet of its own. @param {Record<string, string>} inputs @param {Server} server */
async function prepare({ sheet }, server) {
  const request = { method: "PUT", headers: { "content-type": "text/csv" }, body: STOCK.join("\n") };
  assert((await fetch(`${server.url}/_/${sheet}`, request)).ok);
}

/** @param {Server} server @param {string} sheet @param {string[][]} rows */
async function holds(server, sheet, rows) {
  assert.deepEqual(await (await fetch(`${server.url}/_/${sheet}/csv.json`)).json(), rows);
}

/** @type {import("../application.js").Application} */
export default {
  title: "EtherCalc 0.20200127",
  async install(installer) {
    // Its old socket.io names three archives outside the registry, which has the same modules.
    const overrides = {
      emitter: "npm:component-emitter@1.1.2",
      xmlhttprequest: "npm:xmlhttprequest-ssl@1.6.3",
      global: "4.4.0",
    };
    await installer.run("sh", "-c", 'echo "$0" > package.json', JSON.stringify({ overrides }));
    await installer.npm("--ignore-scripts", "--install-strategy=shallow", "ethercalc@0.20200127");
  },
  async start(server) {
    // With no Redis at this path, it keeps its sheets in files.
    server.env.REDIS_SOCKPATH = join(server.data, "no-redis");
    server.spawn("ethercalc", "--host", "127.0.0.1", "--port", String(server.port));
  },
  jobs: [
    {
      name: "add a row with a formula",
      inputs: (round) => ({ sheet: `row${round}`, item: `Якорь "${round}"`, count: String(round + 40) }),
      prepare,
      async run(agent, { sheet, item, count }, server) {
        await agent.steps(
          { action: "navigate", url: `${server.url}/${sheet}` },
          { action: "wait", text: "Sail" },
          { action: "type", role: "text", name: "5", text: item },
          ...press("ArrowUp", "ArrowRight"),
          { action: "type", text: count, submit: true },
          ...press("ArrowUp", "ArrowRight"),
          { action: "type", text: "=SUM(C2:C4)", submit: true, check: [{ type: "text", value: "279" }] },
        );
      },
      check: ({ sheet, item, count }, server) => holds(server, sheet, [...STOCK, [item, count, "279"]]),
    },
    {
      name: "change one cell",
      inputs: (round) => ({ sheet: `cell${round}`, price: String(round + 54) }),
      prepare,
      async run(agent, { sheet, price }, server) {
        await agent.steps(
          { action: "navigate", url: `${server.url}/${sheet}` },
          { action: "type", role: "cell", name: "112", text: price },
        );
      },
      check: ({ sheet, price }, server) => holds(server, sheet, STOCK.with(1, ["Rope", "3", price])),
    },
    {
      name: "sort a range",
      inputs: (round) => ({ sheet: `sort${round}` }),
      prepare,
      async run(agent, { sheet }, server) {
        await agent.steps(
          { action: "navigate", url: `${server.url}/${sheet}` },
          { action: "wait", text: "Sail" },
          { action: "click", role: "text", name: "2 | Rope | 3 | 112" },
          ...press("Shift+ArrowDown", "Shift+ArrowDown", "Shift+ArrowRight", "Shift+ArrowRight"),
          { action: "click", name: "Sort" },
          { action: "click", name: "OK" },
          { action: "select_option", role: "combobox", in: "Major Sort", value: "Column C" },
          { action: "click", role: "button", name: "Sort A2:C4" },
        );
      },
      check: ({ sheet }, server) =>
        holds(
          server,
          sheet,
          [0, 2, 3, 1].map((row) => STOCK[row]),
        ),
    },
  ],
};
