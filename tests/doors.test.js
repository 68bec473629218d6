import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import * as modern from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { encode } from "gpt-tokenizer/encoding/o200k_base";
import { Agent, BINARY, ROOT } from "../harness/desk.js";
import { fixture, has, lacks, OUT, ownDesk, tabOf } from "./support.js";

const { desk, agent, site, open } = await fixture();
const post = (name, body, headers) => desk.fetch(`/tools/${name}`, { method: "POST", body, headers });
const mcpOverHttp = (Transport) => {
  const { port, token } = desk.state();
  return new Transport(new URL(`http://127.0.0.1:${port}/mcp`), {
    requestInit: { headers: { authorization: `Bearer ${token}` } },
  });
};

test("MCP lists its tools, and refuses wrong calls, without starting the desk", async () => {
  const { tools } = await agent.client.listTools();
  has(await agent.fails("unknown_tool", "klick"), "click");
  has(await agent.fails("bad_argument", "click", { reff: "e1" }), "reff", "click {ref?");
  has(await agent.fails("bad_argument", "type", { ref: "#name", text: "x" }), "ref");
  assert.equal((await desk.status()).running, false);
  const readOnly = tools.filter((tool) => tool.annotations.readOnlyHint).map((tool) => tool.name);
  assert.deepEqual(readOnly, [
    "tabs",
    "snapshot",
    "find",
    "read_text",
    "screenshot",
    "console",
    "network",
    "wait",
    "extensions",
    "secrets",
  ]);
  assert(encode(JSON.stringify(tools)).length < 3500);
  assert(!/\$ref|anyOf|oneOf/.test(JSON.stringify(tools)));
});

test("all doors have one tool list, and the reference page is drawn from it", async () => {
  await desk.run(["start"]);
  const { tools } = await agent.client.listTools();
  assert.deepEqual((await (await desk.fetch("/tools")).json()).tools, tools);
  assert.deepEqual(JSON.parse((await desk.run(["tools", "--json"])).out).data, tools);
  assert.equal((await desk.run(["tools", "--markdown"])).out, readFileSync(join(ROOT, "docs/tools.md"), "utf8"));
});

test("clients of both protocol generations work, on standard input and over HTTP", async () => {
  const pinned = () =>
    new modern.Client({ name: "new", version: "1" }, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
  const pairs = [
    [pinned(), new StdioClientTransport({ command: BINARY, args: ["mcp"], env: desk.env })],
    [pinned(), mcpOverHttp(modern.StreamableHTTPClientTransport)],
    [new Client({ name: "old", version: "1" }), mcpOverHttp(StreamableHTTPClientTransport)],
  ];
  for (const [client, transport] of pairs) {
    await client.connect(transport);
    assert((await client.listTools()).tools.length > 20);
    const call = (name, args) => client.callTool({ name, arguments: args });
    const page = await call("navigate", { url: site.page(`<button onclick="say('Done')">Go</button>${OUT}`) });
    const clicked = await call("click", { ref: new Agent().ref("Go", page.content[0].text) });
    has(clicked.content[0].text, "Done");
    const shot = await call("screenshot", {});
    assert.deepEqual([shot.content[1].mimeType, shot.structuredContent], ["image/png", undefined]);
    await client.close();
  }
});

test("a cancelled call stops, and frees its tab", async () => {
  const cancel = new AbortController();
  await assert.rejects(agent.call("navigate", { url: site.route(() => cancel.abort()) }, cancel.signal));
  has(await open("<p>Free"), "Free");
});

test("MCP outlives broken and huge input, answers nothing that was cancelled, and exits when its input closes", async () => {
  const server = spawn(BINARY, ["mcp"], { env: desk.env });
  const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  const next = async () => JSON.parse((await lines.next()).value);
  const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const call = (id, name, args) => send({ id, method: "tools/call", params: { name, arguments: args } });
  send({
    id: 1,
    method: "initialize",
    params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "raw", version: "1" } },
  });
  assert.equal((await next()).result.serverInfo.name, "marlin");
  send({ method: "notifications/initialized" });
  server.stdin.write('{"jsonrpc": broken\n');
  assert.equal((await next()).error.code, -32700);
  call(2, "evaluate", { expression: "1".repeat(100e6) });
  assert.match(JSON.stringify(await next()), /"id":2,"error".*too_large/);
  call(3, "wait_for_tab", { match: "no such tab", timeoutMs: 200 });
  send({ method: "notifications/cancelled", params: { requestId: 3 } });
  call(4, "wait_for_tab", { match: "no such tab", timeoutMs: 600 });
  assert.equal((await next()).id, 4);
  call(5, "wait_for_tab", { match: "no such tab", timeoutMs: 40_000 });
  server.stdin.end();
  assert.deepEqual(await once(server, "exit"), [0, null]);
});

test("the command line calls tools, with exit codes that tell failed work from wrong calls", async () => {
  const tool = (...args) => desk.run(["tool", ...args]);
  const url = site.page("<button disabled>No</button>");
  const page = await desk.run(["tool", "navigate", "-"], { input: `\ufeff${JSON.stringify({ url })}\r\n` });
  assert.deepEqual([page.status, page.err], [0, ""]);
  assert(existsSync((await tool("screenshot")).out.split("\n")[0]));
  assert.deepEqual(JSON.parse((await tool("evaluate", '{"expression":"[1]"}', "--json")).out), {
    ok: true,
    text: "[1]",
    data: [1],
  });
  const failures = [
    [["click", '{"ref":"e999999"}'], 1, "unknown_ref: "],
    [["click", "{ref"], 2, "bad_json: "],
    [["click", "[]"], 2, "bad_argument: "],
    [["nope"], 2, "unknown_tool: "],
    [["tabs", "--agent", "two words"], 2, "bad_argument: "],
    [["tabs", "--desk", "../up"], 2, "bad_argument: "],
  ];
  for (const [args, status, start] of failures) {
    const result = await tool(...args);
    assert.deepEqual([result.status, result.err.slice(0, start.length)], [status, start]);
  }
  has((await desk.run(["tool", "evaluate", "-"], { input: Buffer.alloc(100e6, " ") })).err, "too_large: ");
  assert.equal(tabOf((await (await post("snapshot")).json()).text), tabOf(page.out));
  assert.notEqual(tabOf((await tool("navigate", JSON.stringify({ url }), "--agent", "second")).out), tabOf(page.out));
});

test("HTTP wants its token, its own Host and no foreign Origin", async () => {
  const { port, token } = desk.state();
  const status = (path, headers, method = "GET") =>
    new Promise((done) =>
      request({ host: "127.0.0.1", port, path, headers, method }, (response) =>
        done(response.resume().statusCode),
      ).end(),
    );
  const authorization = `Bearer ${token}`;
  const health = await (await fetch(`http://127.0.0.1:${port}/health`)).text();
  has(health, '"desk":"default"');
  lacks(health, token);
  for (const path of ["/tools", "/mcp"]) {
    assert.equal(await status(path, {}), 401);
    assert.equal(await status(path, { authorization: `${authorization}0` }), 401);
  }
  for (const path of ["/tools", "/mcp", "/health"]) {
    for (const wrong of [
      { host: `evil.example:${port}` },
      { origin: "http://evil.example" },
      { origin: "null" },
      { origin: site.url("") },
    ]) {
      assert.equal(await status(path, { authorization, ...wrong }), 403);
    }
  }
  assert.equal(await status("/owner/stop", { authorization }, "POST"), 403);
  assert.equal(await status("/tools", { authorization, host: `localhost:${port}` }), 200);
  assert.equal(statSync(join(desk.home, "state.json")).mode & 0o077, 0);
});

test("bad HTTP requests get their cause, and the daemon lives on", async () => {
  const { pid } = desk.state();
  const cases = [
    ["click", "{", 400, "bad_json"],
    ["nope", "{}", 404, "unknown_tool"],
    ["click", '{"x":"left"}', 400, "bad_argument"],
  ];
  cases.push(["evaluate", Buffer.alloc(100e6, " "), 413, "too_large"], ["evaluate", "[".repeat(1e6), 400, "bad_json"]);
  for (const [name, body, status, code] of cases) {
    const response = await post(name, body);
    assert.deepEqual([response.status, (await response.json()).code], [status, code]);
  }
  assert.equal((await (await post("tabs")).json()).ok, true);
  assert.equal(desk.state().pid, pid);
});

test("a bad setting is named, and changing one takes a terminal", async (context) => {
  const own = ownDesk(context);
  const path = join(own.home, "config.toml");
  for (const [config, word] of [
    ["dispaly = 'headless'", "dispaly"],
    ["port = 'high'", "port"],
    ["display = 'wide'", "wide"],
    ["port = ", "line 1"],
  ]) {
    writeFileSync(path, config);
    const { status, err } = await own.run(["tool", "tabs"]);
    assert.equal(status, 2);
    has(err, "bad_setting: ", "config.toml", word);
  }
  writeFileSync(path, "");
  has((await own.run(["start"], { env: { MARLIN_DISPLAY: "wide" } })).err, "MARLIN_DISPLAY");
  has((await own.run(["config", "port", "5000"])).err, "ask your human");
  assert.equal((await own.run(["config", "port"])).out, "47615\n");
  await own.inTerminal("config port 5000");
  has((await own.run(["config"])).out, "port = 5000", "lowMemory = true");
});

test("with no browser, one sentence says how to get one, and a later call succeeds", async (context) => {
  const own = ownDesk(context);
  const none = await own.run(["tool", "tabs"], { env: { MARLIN_BROWSER: join(own.root, "missing") } });
  assert.deepEqual([none.status, none.err.split("\n").length], [1, 2]);
  has(none.err, "no_browser: ", "missing", "install");
  has((await own.run(["start"], { env: { MARLIN_BROWSER: "false" } })).err, "did not start as a browser");
  assert.equal((await own.run(["tool", "tabs"])).status, 0);
  has((await own.run(["logs"])).out, "serves desk default");
});

test("the demo passes and leaves the user's desk alone", async (context) => {
  const own = ownDesk(context);
  const { status, out } = await own.run(["demo"]);
  assert.equal(status, 0, out);
  has(out, "> navigate", "The demo passed");
  assert(!existsSync(join(own.home, "profile")));
});

test("the token of Marlin's own clients calls tools, and opens nothing of the owner's", async () => {
  await desk.run(["start"]);
  const owner = readFileSync(join(desk.home, "owner.token"), "utf8").trim();
  const headers = { authorization: `Bearer ${createHmac("sha256", owner).update("client").digest("hex")}` };
  assert.equal((await post("tabs", "{}", headers)).status, 200);
  for (const route of ["status", "keys", "approvals", "work"])
    assert.equal((await desk.fetch(`/owner/${route}`, { headers })).status, 403, route);
  for (const route of ["approvals/1", "cdp", "check", "extensions", "sites", "stop"])
    assert.equal((await desk.fetch(`/owner/${route}`, { method: "POST", body: "{}", headers })).status, 403, route);
  assert.equal((await desk.fetch("/client/record", { method: "POST", body: "{}" })).status, 403);
});
