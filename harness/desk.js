// A throwaway desk behind the real binary, and agents that reach it as users' agents do.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
export const BINARY = resolve(ROOT, process.env.MARLIN_BINARY ?? "target/release/marlin");

export const OFFLINE = [
  "--disable-background-networking",
  "--disable-component-update",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.localhost, EXCLUDE 127.0.0.1",
];

/** @typedef {{ ok: boolean, text: string, image?: Buffer }} Reply */

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const ROW_PART = new RegExp(
  String.raw`\[e\d+\] \w+(?: ${QUOTED})?(?: in ${QUOTED})?(?: (?:\w+=(?:${QUOTED}|\[(?:${QUOTED}|[^\]])*\]|\S+)|\w+))*|${QUOTED}`,
  "g",
);

/** A reply's lines, with one for each control and each text of a table's row. @param {string} reply */
export function linesOf(reply) {
  const asLine = (/** @type {string} */ part) => (part.startsWith('"') ? `> ${JSON.parse(part)}` : part);
  return reply.split("\n").flatMap((line) => (line.startsWith("| ") ? (line.match(ROW_PART) ?? []).map(asLine) : line));
}

export class Agent {
  /** Every reply so far. */
  seen = "";

  /** @param {Client} client @param {number | null} [pid] Of its `marlin mcp`. */
  constructor(client, pid) {
    this.client = client;
    this.pid = pid;
  }

  /** @param {string} name @param {Record<string, unknown>} [args] @param {AbortSignal} [signal] @returns {Promise<Reply>} */
  async call(name, args = {}, signal = undefined) {
    const result = await this.client.callTool({ name, arguments: args }, undefined, { signal });
    const [{ text }, image] = /** @type {{ text: string, data: string }[]} */ (result.content);
    this.seen = `${this.seen.slice(-2e6)}\n${text}`;
    return { ok: !result.isError, text, image: image && Buffer.from(image.data, "base64") };
  }

  /** The text of a call that must succeed. @param {string} name @param {Record<string, unknown>} [args] */
  async do(name, args) {
    const { ok, text } = await this.call(name, args);
    assert(ok, `${name} failed: ${text}`);
    return text;
  }

  /** The text of a call that must fail with a code. @param {string} code @param {string} name @param {Record<string, unknown>} [args] */
  async fails(code, name, args) {
    const { ok, text } = await this.call(name, args);
    assert(!ok && text.startsWith(`${code}: `), `${name} should fail as ${code}: ${text}`);
    return text;
  }

  /** The ref on the latest line that has this label. @param {string} label @param {string} [text] */
  ref(label, text = this.seen) {
    const lines = linesOf(text).map((line) => /^(?:[+~] )?\[(e\d+)\] (.*)/.exec(line));
    const found = lines.findLast((match) => match?.[2].includes(label));
    assert(found, `no ref for ${label} in:\n${text.slice(-3000)}`);
    return found[1];
  }

  /** @param {string} label */
  click(label) {
    return this.do("click", { ref: this.ref(label) });
  }

  /** @param {string} label @param {string} text @param {Record<string, unknown>} [more] */
  type(label, text, more) {
    return this.do("type", { ref: this.ref(label), text, ...more });
  }

  /** A value from the page's own script. @param {string} expression */
  async read(expression) {
    const [first] = (await this.do("evaluate", { expression })).split("\n");
    return first === "undefined" ? undefined : JSON.parse(first);
  }
}

/** An agent that uses another door than MCP. */
export class PlainAgent extends Agent {
  /** @param {Desk} desk @param {"cli" | "http"} door */
  constructor(desk, door) {
    super(/** @type {any} */ (null));
    this.desk = desk;
    this.door = door;
  }

  /** @override @param {string} name @param {Record<string, unknown>} [args] @returns {Promise<Reply>} */
  async call(name, args = {}) {
    const body = JSON.stringify(args);
    const json =
      this.door === "cli"
        ? (await this.desk.run(["tool", name, "-", "--json", "--agent", "cli"], { input: body })).out
        : await (
            await this.desk.fetch(`/tools/${name}`, { method: "POST", body, headers: { "marlin-agent": "http" } })
          ).text();
    const { ok, text, data, picture } = JSON.parse(json);
    this.seen += `\n${text}\n${JSON.stringify(data)}`;
    return { ok, text, image: picture && readFileSync(picture) };
  }
}

export class Desk {
  root = realpathSync(mkdtempSync(join(tmpdir(), "marlin-test-")));
  home = join(this.root, "home");
  /** The agents' working folder. */
  work = join(this.root, "work");
  /** @type {Client[]} */
  clients = [];

  /** @param {Record<string, unknown>} [settings] */
  constructor(settings = {}) {
    mkdirSync(this.home);
    mkdirSync(this.work);
    const inherited = Object.entries(process.env).filter(([name]) => !/^MARLIN_(?!BROWSER)/.test(name));
    this.env = /** @type {Record<string, string>} */ ({
      ...Object.fromEntries(inherited),
      MARLIN_HOME: this.home,
      // No test may reach the user's own keyring.
      DBUS_SESSION_BUS_ADDRESS: `unix:path=${this.root}/no-bus`,
    });
    this.configure(settings);
  }

  /** @param {Record<string, unknown>} settings @param {string} [folder] */
  configure(settings, folder = this.home) {
    const all = { display: process.env.MARLIN_DISPLAY ?? "hidden", browserArgs: OFFLINE, ...settings };
    const lines = Object.entries(all).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "config.toml"), lines.join(""));
  }

  /**
   * @param {string[]} args
   * @param {{ input?: string | Buffer, env?: Record<string, string>, program?: string }} [options]
   * @returns {Promise<{ status: number | null, out: string, err: string }>}
   */
  run(args, { input, env, program = BINARY } = {}) {
    const child = spawn(program, args, { env: { ...this.env, ...env }, cwd: this.work });
    const output = { out: "", err: "" };
    child.stdout.setEncoding("utf8").on("data", (text) => (output.out += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (output.err += text));
    child.stdin.on("error", () => {}).end(input);
    return new Promise((done, fail) => child.on("error", fail).on("close", (status) => done({ status, ...output })));
  }

  /** Runs a command in a terminal, as the owner would. @param {string} words @param {string} [input] */
  async inTerminal(words, input) {
    return (await this.run(["-qec", `'${BINARY}' ${words}`, "/dev/null"], { program: "script", input })).out;
  }

  /** Writes a file in the working folder, and gives its path. @param {string} name @param {string} content */
  write(name, content) {
    writeFileSync(resolve(this.work, name), content);
    return resolve(this.work, name);
  }

  /** Waits for a card, answers it in a terminal, and gives what was shown. @param {string} words Empty to only look. */
  async answer(words) {
    for (const limit = Date.now() + 60_000; Date.now() < limit; ) {
      const shown = await this.inTerminal("approvals", `${words}\n`);
      if (shown.includes(words ? "Answered" : "[y/n")) return shown;
    }
    assert.fail("no card came");
  }

  /** Stores a secret. @param {string} name @param {string} origin @param {string} input @param {string[]} flags */
  async store(name, origin, input, ...flags) {
    const { status, out, err } = await this.run(["secret", "set", name, "--origin", origin, "--stdin", ...flags], {
      input,
    });
    assert.equal(status, 0, err);
    return out;
  }

  /** Lets agents run script on the site of an address, as its owner can. @param {string} address */
  async trust(address) {
    assert.match(await this.inTerminal(`site trust ${new URL(address).origin}`), /may run script/);
  }

  /** Connects an MCP client over standard input and output. @param {string[]} flags */
  async agent(...flags) {
    const client = new Client({ name: "marlin-tests", version: "1" });
    const transport = new StdioClientTransport({
      command: BINARY,
      args: ["mcp", ...flags],
      env: this.env,
      cwd: this.work,
    });
    await client.connect(transport);
    this.clients.push(client);
    return new Agent(client, transport.pid);
  }

  /** @returns {{ port: number, token: string, pid: number }} */
  state() {
    return JSON.parse(readFileSync(join(this.home, "state.json"), "utf8"));
  }

  async status() {
    return JSON.parse((await this.run(["status", "--json"])).out).data;
  }

  /** @param {string} path @param {RequestInit} [request] */
  fetch(path, request = {}) {
    const { port, token } = this.state();
    const headers = { authorization: `Bearer ${token}`, ...request.headers };
    return fetch(`http://127.0.0.1:${port}${path}`, { ...request, headers });
  }

  async close() {
    await Promise.all(this.clients.map((client) => client.close()));
    const { data } = JSON.parse((await this.run(["desk", "list", "--json"])).out);
    for (const { desk } of data) await this.run(["stop", "--desk", desk]);
    rmSync(this.root, { recursive: true, force: true });
  }
}
