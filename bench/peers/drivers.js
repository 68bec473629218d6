// One interface over the four MCP servers. A step is an action and the least that must follow to see its result.

import assert from "node:assert/strict";
import { chmodSync, readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { LATEST_PROTOCOL_VERSION } from "@modelcontextprotocol/sdk/types.js";
import { encode } from "gpt-tokenizer/encoding/o200k_base";
import { browserPath } from "../../harness/bare.js";
import { BINARY, Desk, OFFLINE } from "../../harness/desk.js";
import { installed } from "./install.js";

/**
 * @typedef {(name: string, args?: Record<string, unknown>) => Promise<string>} Call
 * @typedef {object} Steps
 * @property {(url: string) => Promise<string>} open
 * @property {() => Promise<string>} whole The whole page.
 * @property {(ref: string) => Promise<string>} click
 * @property {(ref: string, text: string) => Promise<string>} submit
 * @property {(script: string) => Promise<unknown>} run
 * @property {(body: string, file?: string) => Promise<string>} script An async function's result, by way of the file if the server can write one.
 * @property {() => Promise<unknown>} [end]
 * @typedef {object} Driver
 * @property {string} name
 * @property {string} [npm]
 * @property {RegExp} ref Finds the ref on a control's line.
 * @property {(desk: Desk, withAllTools?: boolean) => { command: string, args: string[], env?: Record<string, string> }} launch
 * @property {(call: Call) => Steps} steps
 */

const FLAGS = [...OFFLINE, ...(process.getuid?.() === 0 ? ["--no-sandbox"] : [])];

/** @param {string} [file] */
const orFile = (file) => (/** @type {string} */ reply) => (file ? readFileSync(file, "utf8") : reply);

/** @type {Driver} */
const marlin = {
  name: "Marlin",
  ref: /\[(e\d+)\]/,
  launch: () => ({ command: BINARY, args: ["mcp"] }),
  steps: (call) => ({
    open: (url) => call("navigate", { url }),
    whole: () => call("snapshot", { maxChars: 5_000_000 }),
    click: (ref) => call("click", { ref }),
    submit: (ref, text) => call("type", { ref, text, submit: true }),
    run: (expression) => call("evaluate", { expression }),
    script: (body) => call("evaluate", { expression: `(async () => { ${body} })()` }),
  }),
};

/** @param {string[]} flags @returns {Driver} */
const playwright = (...flags) => ({
  name: "Playwright MCP",
  npm: "@playwright/mcp",
  ref: /\[ref=(\w+)\]/,
  launch(desk) {
    const config = desk.write("playwright.json", JSON.stringify({ browser: { launchOptions: { args: FLAGS } } }));
    const args = ["--headless", "--isolated", "--executable-path", browserPath(), "--config", config];
    // An action's own snapshot goes to a file, where no model sees it.
    const quiet = ["--snapshot-mode", "none", "--codegen", "none"];
    return { command: process.execPath, args: [installed("@playwright/mcp/cli.js"), ...args, ...quiet, ...flags] };
  },
  steps(call) {
    const whole = () => call("browser_snapshot");
    return {
      whole,
      open: async (url) => (await call("browser_navigate", { url })) + (await whole()),
      click: async (target) => (await call("browser_click", { target })) + (await whole()),
      submit: async (target, text) => (await call("browser_type", { target, text, submit: true })) + (await whole()),
      run: (script) => call("browser_evaluate", { function: `() => { ${script} }` }),
      script: (body, filename) =>
        call("browser_evaluate", { function: `async () => { ${body} }`, filename }).then(orFile(filename)),
    };
  },
});

/** @type {Driver} */
const devtools = {
  name: "chrome-devtools-mcp",
  npm: "chrome-devtools-mcp",
  ref: /uid=(\S+)/,
  launch: () => ({
    command: process.execPath,
    args: [
      installed(".bin/chrome-devtools-mcp"),
      ...["--headless", "--isolated", "--viewport=1280x720", "--no-usage-statistics", "--no-performance-crux"],
      `--executablePath=${browserPath()}`,
      ...FLAGS.map((flag) => `--chromeArg=${flag}`),
    ],
    env: { CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: "1" },
  }),
  steps(anyPage) {
    /** @type {Call} */
    const call = (name, args) => anyPage(name, { pageId: 1, ...args });
    const whole = () => call("take_snapshot");
    return {
      whole,
      open: async (url) => (await call("navigate_page", { url })) + (await whole()),
      click: (uid) => call("click", { uid, includeSnapshot: true }),
      submit: async (uid, value) =>
        (await call("fill", { uid, value })) + (await call("press_key", { key: "Enter", includeSnapshot: true })),
      run: (script) => call("evaluate_script", { function: `() => { ${script} }` }),
      script: (body, filePath) =>
        call("evaluate_script", { function: `async () => { ${body} }`, filePath }).then(orFile(filePath)),
    };
  },
};

/** @param {boolean} delta @returns {Driver} */
const agentBrowser = (delta) => ({
  name: "agent-browser",
  npm: "agent-browser",
  ref: /ref=(e\d+)/,
  launch(desk, withAllTools) {
    const command = installed("agent-browser/bin", `agent-browser-${process.platform}-${process.arch}`);
    chmodSync(command, 0o755);
    const env = { HOME: desk.root, AGENT_BROWSER_EXECUTABLE_PATH: browserPath(), AGENT_BROWSER_ARGS: FLAGS.join("\n") };
    return { command, args: withAllTools ? ["mcp", "--tools", "all"] : ["mcp"], env };
  },
  steps(prefixed) {
    /** @type {Call} */
    const call = (name, args) => prefixed(`agent_browser_${name}`, args);
    const look = () => call("snapshot", { interactive: false, delta });
    const whole = () => call("snapshot", { interactive: false });
    return {
      whole,
      open: async (url) => (await call("open", { url })) + (await look()),
      click: async (ref) => (await call("click", { selector: `@${ref}` })) + (await look()),
      submit: async (ref, text) =>
        (await call("fill", { selector: `@${ref}`, text })) + (await call("press", { key: "Enter" })) + (await look()),
      run: (script) => call("eval", { script }),
      script: (body) => call("eval", { script: `(async () => { ${body} })()` }),
      end: () => call("close"),
    };
  },
});

/** A shell that only hands over a finished tool list, so its time is the client's. @param {unknown} tools @returns {Driver} */
export function cannedDriver(tools) {
  const serverInfo = { name: "canned", version: "1" };
  const results = [{ protocolVersion: LATEST_PROTOCOL_VERSION, capabilities: { tools: {} }, serverInfo }, { tools }];
  const answers = results.map((result, id) => JSON.stringify({ jsonrpc: "2.0", id, result }));
  const script = 'read -r _; printf "%s\\n" "$0"; read -r _; read -r _; printf "%s\\n" "$1"; read -r _';
  return { ...marlin, launch: () => ({ command: "/bin/sh", args: ["-c", script, ...answers] }) };
}

/** A peer with two settings runs in both, and counts with the better one that gives the right result. */
export const DRIVERS = [
  marlin,
  playwright(),
  playwright("--timeout-settle", "0"),
  devtools,
  agentBrowser(false),
  agentBrowser(true),
];

/** Starts a server with a new profile. @param {Driver} driver */
export async function start(driver, withAllTools = false) {
  const [desk, client] = [new Desk(), new Client({ name: "marlin-bench", version: "1" })];
  const { env, ...program } = driver.launch(desk, withAllTools);
  const began = performance.now();
  await client.connect(
    new StdioClientTransport({ ...program, env: { ...desk.env, ...env }, cwd: desk.work, stderr: "ignore" }),
  );
  const { tools } = await client.listTools();
  /** The arguments and the reply of each call. @type {string[]} */
  const exchanges = [];
  /** @type {Call} */
  const call = async (name, args) => {
    const result = await client.callTool({ name, arguments: args ?? {} }, undefined, { timeout: 120_000 });
    const text = /** @type {{ text?: string }[]} */ (result.content).map((part) => part.text).join("\n");
    assert(!result.isError, `${driver.name} failed at ${name}: ${text.slice(0, 500)}`);
    exchanges.push(name + JSON.stringify(args ?? {}) + text);
    return text;
  };
  const steps = driver.steps(call);
  return {
    ...steps,
    call,
    folder: desk.work,
    write: desk.write.bind(desk),
    /** The calls since this was last asked, and the tokens of their arguments and replies. */
    takeCosts: () => [exchanges.length, encode(exchanges.splice(0).join("\n")).length],
    tools,
    began,
    /** @param {string} page @param {RegExp} label */
    refIn(page, label) {
      // One server quotes its page in JSON.
      const found = page
        .replaceAll('\\"', '"')
        .split(/\n|\\n/)
        .flatMap((line) => (label.test(line) ? (driver.ref.exec(line)?.[1] ?? []) : []));
      assert(found.length > 0, `${driver.name} shows no ${label} in:\n${page.slice(0, 1500)}`);
      return found[0];
    },
    async close() {
      await steps.end?.();
      await client.close();
      await desk.close();
    },
  };
}
