// Times every tool through each door, hidden and headless, on a dashboard that others wrote.

import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { Desk, PlainAgent } from "../harness/desk.js";
import { Site } from "../harness/site.js";
import { heading, row, time } from "./measure.js";
import { install, installed } from "./peers/install.js";

const DASHBOARD = "startbootstrap-sb-admin-2";
install(DASHBOARD);
const site = await Site.start();
const grid = `${site.folder(installed(DASHBOARD))}/tables.html`;
const home = site.page("<a href=/out>Sign out</a>", "shop.localhost");
const PASSWORD = "<input type=password aria-label=Password>";
const signIn = site.page(
  `<form action="${home}"><input aria-label=Email>${PASSWORD}<button>Sign in</button></form>`,
  "shop.localhost",
);
const extras = site.page(`<input type=file aria-label=File><button onclick="confirm('Sure?')">Ask</button>
  <p draggable=true>Crate</p><div style="height:99px" ondragover="return false" ondrop="this.append('.')">Hold</div>`);

/** @typedef {import("../harness/desk.js").Agent} Agent */
/** @typedef {Record<string, unknown>} Arguments */
/** @param {string} url @returns {(agent: Agent) => Promise<unknown>} */
const at = (url) => (agent) => agent.do("navigate", { url });

/** @param {Agent} agent */
async function saveSearch(agent) {
  await agent.do("navigate", { url: grid });
  await agent.do("type", { name: "Search", text: "Edinburgh" });
  await agent.do("task", { save: "search", inputs: { city: "Edinburgh" } });
}

/** Each tool with its arguments, what comes before all rounds, and what comes before each. @type {[string, (agent: Agent, round: number) => Arguments, ((agent: Agent) => Promise<unknown>)?, ((agent: Agent) => Promise<unknown>)?][]} */
const CALLS = [
  ["navigate", () => ({ url: grid })],
  ["history", () => ({ action: "reload" })],
  ["snapshot", () => ({})],
  ["find", () => ({ text: "Tokyo" })],
  ["read_text", () => ({})],
  ["extract", () => ({ save: "staff" })],
  ["screenshot", () => ({})],
  ["pdf", () => ({})],
  ["console", () => ({})],
  ["network", () => ({})],
  ["click", (agent) => ({ ref: agent.ref('columnheader "Age') })],
  ["hover", (agent) => ({ ref: agent.ref('link "Charts"') })],
  ["select_option", (agent, round) => ({ ref: agent.ref("Show entries"), value: round % 2 ? "10" : "25" })],
  ["type", (agent, round) => ({ ref: agent.ref('"Search:"'), text: round % 2 ? "London" : "Tokyo" })],
  [
    "fill_form",
    (agent, round) => ({ fields: [{ ref: agent.ref('"Search:"'), value: round % 2 ? "Engineer" : "Sales" }] }),
  ],
  ["press", () => ({ key: "Backspace" })],
  ["batch", () => ({ steps: Array(5).fill({ do: { action: "press", key: "a" } }) })],
  ["task", (_, round) => ({ name: "search", inputs: { city: round % 2 ? "London" : "Tokyo" } }), saveSearch],
  ["scroll", (_, round) => ({ direction: round % 2 ? "top" : "bottom" }), at(grid)],
  ["emulate", (_, round) => ({ colorScheme: round % 2 ? "light" : "dark" })],
  ["evaluate", () => ({ expression: "document.title" })],
  ["wait", () => ({ text: "DataTables" })],
  ["tabs", () => ({})],
  ["switch_tab", (agent) => ({ tab: agent.seen.match(/t\d+(?= "SB Admin.* current)/g)?.at(-1) })],
  ["wait_for_tab", () => ({ match: "SB Admin" })],
  ["new_tab", () => ({ url: extras })],
  ["close_tab", () => ({})],
  ["upload", (agent) => ({ ref: agent.ref("File"), paths: [agent.seen.match(/^\S+\.png$/m)?.[0]] }), at(extras)],
  ["drag", (agent) => ({ from: agent.ref("Crate"), to: agent.ref("dropzone") })],
  ["handle_dialog", () => ({ accept: true }), undefined, (agent) => agent.click("Ask")],
  ["secrets", () => ({})],
  ["fill_secret", (agent) => ({ ref: agent.ref("Password"), name: "shop" }), at(signIn)],
  ["login", () => ({}), undefined, at(signIn)],
  [
    "uninstall_extension",
    () => ({ id: "safe" }),
    undefined,
    (agent) => agent.do("install_extension", { source: extension }),
  ],
  ["install_extension", () => ({ source: extension })],
  ["extensions", () => ({})],
  ["enable_extension", () => ({ extension: "safe", enabled: true })],
  ["open_extension", () => ({ extension: "safe" })],
  ["unlock_extension", () => ({ extension: "safe", secret: "safe" })],
];

let extension = "";
/** @type {number[][]} */
const results = CALLS.map(() => []);
const titles = [];
for (const display of ["hidden", "headless"]) {
  for (const door of /** @type {const} */ (["MCP", "cli", "http"])) {
    const desk = new Desk({ display });
    await desk.store("shop", signIn, "A long password", "--username", "kit");
    // Downloads are at hand for every door, and HTTP has no working folder.
    extension = join(desk.home, "downloads/safe");
    mkdirSync(extension, { recursive: true });
    const manifest = { manifest_version: 3, name: "Safe", version: "1", action: { default_popup: "page.html" } };
    desk.write(join(extension, "manifest.json"), JSON.stringify(manifest));
    desk.write(join(extension, "page.html"), `<form action=open.html>${PASSWORD}</form>`);
    desk.write(join(extension, "open.html"), "Open");
    assert.equal((await desk.run(["start"])).status, 0);
    const agent = door === "MCP" ? await desk.agent() : new PlainAgent(desk, door);
    titles.push(`${door.toUpperCase()}, ${display}`);
    for (const [index, [tool, argumentsOf, first, each]] of CALLS.entries()) {
      if (tool === "unlock_extension")
        await desk.run(["secret", "set", "safe", "--extension", "safe", "--stdin"], { input: "Another one" });
      await first?.(agent);
      /** @type {Arguments} */
      let args = {};
      let round = 0;
      const prepare = async () => {
        await each?.(agent);
        args = argumentsOf(agent, round++);
      };
      results[index].push(await time(5, () => agent.do(tool, args), prepare));
    }
    await desk.close();
  }
}
site.close();

heading("Milliseconds", ...titles);
for (const [index, [tool]] of CALLS.entries()) row(`\`${tool}\``, ...results[index]);
