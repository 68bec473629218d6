// `setup`, `doctor` and `completions`, in a home folder of the test's own.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { BINARY, ROOT } from "../harness/desk.js";
import { Site } from "../harness/site.js";
import { has, ownDesk } from "./support.js";

const CLIENTS = ["claude", "codex", "cursor", "hermes"];

function newUser(context, settings) {
  const desk = ownDesk(context, settings);
  const at = (name) => join(desk.root, "user", name);
  const holdsClient = (folder) => CLIENTS.some((client) => fs.existsSync(join(folder, client)));
  const PATH = desk.env.PATH.split(":").filter((folder) => !holdsClient(folder));
  Object.assign(desk.env, {
    HOME: at(""),
    PATH: PATH.join(":"),
    CLAUDE_CONFIG_DIR: "",
    CODEX_HOME: "",
    HERMES_HOME: "",
  });
  fs.mkdirSync(at(""));
  const write = (name, text) => {
    fs.mkdirSync(dirname(at(name)), { recursive: true });
    fs.writeFileSync(at(name), text);
  };
  const files = () => fs.readdirSync(at(""), { recursive: true }).filter((name) => fs.statSync(at(name)).isFile());
  const read = (name) => fs.readFileSync(at(name), "utf8");
  return { desk, at, write, read, everything: () => Object.fromEntries(files().map((name) => [name, read(name)])) };
}

test("setup connects the agents it finds, keeps their settings, and changes nothing the second time", async (context) => {
  const { desk, write, read, everything } = newUser(context);
  const before = {
    ".claude.json": '{\n  "numStartups": 3,\n  "mcpServers": {\n    "other": { "command": "x" }\n  }\n}\n',
    ".codex/config.toml": '# My model\nmodel = "a"\n\n[mcp_servers.other]\ncommand = "x" # keep\n',
    ".cursor/mcp.json": '\ufeff{\r\n\t// Mine\r\n\t"mcpServers": {\r\n\t\t"other": {},\r\n\t},\r\n}\r\n',
    ".hermes/config.yaml": "# Mine\nmcp_servers:\n  other:\n    command: x  # keep\n\nmodel: a\n",
  };
  for (const [name, text] of Object.entries(before)) write(name, text);

  has((await desk.run(["setup", "--print"])).out, "[mcp_servers.marlin]", '"type": "stdio"', "mcp_servers:\n  marlin:");
  assert.deepEqual(everything(), before);

  const { status, out } = await desk.run(["setup"]);
  assert.equal(status, 0);
  has(out, "Claude Code is connected", "Codex is connected", "Cursor is connected", "Hermes is connected");
  for (const [name, text] of Object.entries(before)) {
    assert.equal(read(`${name}.marlin-backup-1`), text);
    has(read(name), BINARY, ...text.split("\n"));
  }
  for (const client of CLIENTS) has(read(`.${client}/skills/marlin/SKILL.md`), "name: marlin");

  const connected = everything();
  has((await desk.run(["setup"])).out, "Codex was connected already");
  assert.deepEqual(everything(), connected);
});

test("the entry reaches the same desk from an agent that strips the environment", async (context) => {
  const { desk, read } = newUser(context);
  desk.configure({}, join(desk.home, "desks/work"));
  await desk.run(["setup", "Claude", "--desk", "work", "--agent", "kit"]);
  const client = new Client({ name: "marlin-tests", version: "1" });
  desk.clients.push(client);
  await client.connect(new StdioClientTransport(JSON.parse(read(".claude.json")).mcpServers["marlin-work"]));
  await client.callTool({ name: "navigate", arguments: { url: "data:text/html,<h1>Here</h1>" } });
  has((await desk.run(["tool", "snapshot", "--desk", "work", "--agent", "kit"])).out, "# Here");
});

test("setup leaves a file that it cannot use alone, and still connects the others", async (context) => {
  const { desk, at, write, read, everything } = newUser(context);
  const broken = {
    ".claude.json": '{"a": 1 "b"',
    ".codex/config.toml": "mcp_servers = 3",
    ".hermes/config.yaml": "a: [",
  };
  for (const [name, text] of Object.entries(broken)) write(name, text);
  const { status, err } = await desk.run(["setup", ...CLIENTS]);
  assert.equal(status, 1);
  has(
    err,
    `"${at(".claude.json")}" was left as it is`,
    "line 1",
    '"mcp_servers" is not a table',
    "Cursor is connected",
  );
  for (const [name, text] of Object.entries(broken)) assert.equal(read(name), text);
  assert.equal(Object.keys(everything()).length, 5);
  assert.equal((await desk.run(["setup", "emacs"])).status, 2);
});

test("setup mends a moved program, and keeps links, permissions and what the user added", async (context) => {
  const { desk, at, write, read } = newUser(context);
  const own = 'args = ["mcp", "--agent", "me"]\ntool_timeout_sec = 90\n';
  write("dotfiles/codex.toml", `[mcp_servers.marlin]\ncommand = "/gone/marlin" # by hand\n${own}`);
  fs.chmodSync(at("dotfiles/codex.toml"), 0o640);
  fs.mkdirSync(at("moved"));
  fs.symlinkSync(at("dotfiles/codex.toml"), at("moved/config.toml"));
  desk.env.CODEX_HOME = at("moved");
  has((await desk.run(["doctor"])).err, '"/gone/marlin", which is not there', "fix: run `marlin setup codex`");
  await desk.run(["setup"]);
  has(read("dotfiles/codex.toml"), `command = "${BINARY}" # by hand\n${own}`);
  assert.equal(fs.statSync(at("dotfiles/codex.toml")).mode & 0o777, 0o640);
  assert(fs.lstatSync(at("moved/config.toml")).isSymbolicLink());
});

test("with no agent, setup gives the entry for any client", async (context) => {
  const { desk, everything } = newUser(context);
  const { status, err } = await desk.run(["setup"]);
  assert.equal(status, 1);
  assert.equal(JSON.parse(err.slice(err.indexOf("\n"))).mcpServers.marlin.command, BINARY);
  assert.deepEqual(everything(), {});
});

test("the skill has a move for every code in the manual, and names only real tools", async (context) => {
  const skill = fs.readFileSync(join(ROOT, "crates/marlin/skill/SKILL.md"), "utf8");
  const [, failures] = fs.readFileSync(join(ROOT, "docs/replies.md"), "utf8").split("## Failures");
  const codes = [...failures.matchAll(/^\| (`.*?) \|/gm)].flatMap(([, cell]) => cell.split(", "));
  assert(codes.length > 30);
  has(skill, ...codes);
  const { data } = JSON.parse((await ownDesk(context).run(["tools", "--json"])).out);
  const named = [...skill.split("## Failures")[0].matchAll(/`([a-z_]+)( \{\w+\})?`/g)].map(([, name]) => name);
  assert.deepEqual(
    named.filter(
      (name) => !data.some((tool) => tool.name === name) && !["ref", "name", "role", "in", "nth"].includes(name),
    ),
    [],
  );
});

async function examine(desk, env) {
  const { status, out } = await desk.run(["doctor", "--json"], { env });
  const checks = JSON.parse(out).data;
  for (const { level, fix } of checks) assert.equal(Boolean(fix), level !== "ok");
  const lines = checks.map(({ check, level, text, fix }) => [check, `${level}: ${text}: ${fix}`]);
  return { status, ...Object.fromEntries(lines) };
}

test("doctor passes a sound machine without starting the desk, and describes a running one", async (context) => {
  const { desk, at, write } = newUser(context, { port: 0 });
  await desk.run(["setup", "cursor"]);
  const idle = await examine(desk);
  assert.equal(idle.status, 0);
  assert.match(idle.browser, /\/\d+\.[\d.]+ starts from /);
  has(idle.Cursor, "ok: connected");
  has(idle["key store"], "warn: there is no keyring");
  assert.deepEqual(fs.readdirSync(desk.home), ["config.toml"]);

  await desk.store("shop", "shop.example", "tide-table-77");
  write("notes/manifest.json", '{"manifest_version": 3, "name": "Notes", "version": "1"}');
  const [id] = /[a-p]{32}/.exec(await desk.inTerminal(`extension install ${at("notes")}`));
  const running = await examine(desk);
  has(running.port, `ok: ${desk.state().port} is this desk's`);
  has(running["key store"], "has 1 secret");
  has(running.profile, "ok: in use");
  has(running.extensions, `ok: "Notes" 1 ${id}`);

  await desk.run(["stop"]);
  fs.rmSync(join(desk.home, "extensions", id), { recursive: true });
  has((await examine(desk)).extensions, "fail: ", "marlin extension install");
  await desk.inTerminal(`extension install ${at("notes")}`);
  has((await examine(desk)).extensions, `ok: "Notes" 1 ${id}`);
});

test("doctor names each fault with its fix", async (context) => {
  const site = await Site.start();
  context.after(() => site.close());
  const { desk, at, write } = newUser(context, { port: site.port, cdp: true });
  await desk.store("shop", "shop.example", "tide-table-77");
  for (const name of fs.readdirSync(desk.home)) if (name.endsWith(".key")) fs.rmSync(join(desk.home, name));
  fs.mkdirSync(join(desk.home, "profile"));
  fs.symlinkSync("another-machine-12", join(desk.home, "profile/SingletonLock"));
  write("browser", "#!/bin/sh\necho 'error while loading shared libraries: libnss3.so' >&2\n");
  fs.chmodSync(at("browser"), 0o755);

  const found = await examine(desk, { MARLIN_BROWSER: at("browser") });
  assert.equal(found.status, 1);
  has(found.browser, "fail: ", "libnss3.so", "marlin browser install");
  has(found.port, `warn: ${site.port} is taken`);
  has(found["key store"], "fail: ");
  has(found.profile, "fail: ", "another-machine", "SingletonLock");
  has(found["raw CDP"], "warn: on", "marlin config cdp false");

  desk.configure({ display: "visible" });
  has(
    (await examine(desk, { DISPLAY: `${desk.root}/no-display:0`, WAYLAND_DISPLAY: "" })).display,
    "fail: ",
    "config display",
  );
  desk.configure({ colour: "red" });
  has((await examine(desk, { MARLIN_BROWSER: at("browser") })).settings, "fail: ", "colour");
});

test("completions complete commands and their words", async (context) => {
  const desk = ownDesk(context);
  const { out } = await desk.run(["completions", "bash"]);
  const complete = (line) => {
    const call = `COMP_WORDS=(${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
      _marlin marlin "\${COMP_WORDS[-1]}" "\${COMP_WORDS[-2]}"; echo "\${COMPREPLY[*]}"`;
    return execFileSync("bash", { input: `${out}\n${call}`, encoding: "utf8" }).trim();
  };
  assert.equal(complete("marlin doc"), "doctor");
  assert.equal(complete("marlin dae"), "");
  assert.equal(complete("marlin setup her"), "hermes");
  for (const shell of ["zsh", "fish", "PowerShell"]) has((await desk.run(["completions", shell])).out, "doctor");
  assert.equal((await desk.run(["completions", "dos"])).status, 2);
});
