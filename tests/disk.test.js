// Bounds on what a desk stores, damaged files, a full disk, and a daemon that cannot be reached.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { BINARY } from "../harness/desk.js";
import { processesOf } from "../harness/processes.js";
import { Site } from "../harness/site.js";
import { eventually, has, lacks, ownDesk, tabOf } from "./support.js";

const site = await Site.start();
after(() => site.close());
const page = site.page("<button>Go</button>");

function filesOf(desk) {
  const at = (name) => join(desk.home, name);
  const write = (name, content = "x") => {
    fs.mkdirSync(dirname(at(name)), { recursive: true });
    fs.writeFileSync(at(name), content);
    return name;
  };
  return { at, write, read: (name) => fs.readFileSync(at(name), "utf8"), exists: (name) => fs.existsSync(at(name)) };
}

const daysAgo = (days) => new Date(Date.now() - days * 864e5);
const stamp = (days) => daysAgo(days).toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
const number = (id) => Number(id.slice(1));
/** No process has this id. */
const ENDED = 2 ** 22 + 1;

test("old captures and runs are swept, but none from before the upgrade, no running one and no download", async (context) => {
  const desk = ownDesk(context);
  const { at, write, read, exists } = filesOf(desk);
  const capture = (days) => write(`captures/screenshot-${stamp(days)}.000-t1.png`);
  const run = (days, pid, file) => dirname(write(`runs/pay-${stamp(days)}-${pid}/${file}`));
  const kept = [capture(90), run(90, ENDED, "report.html")];
  const agent = await desk.agent();
  await agent.do("navigate", { url: page });
  await agent.do("screenshot");
  const [own] = fs.readdirSync(at("captures")).filter((name) => !kept[0].endsWith(name));
  await eventually(() => exists("sweep.json"));
  await desk.run(["stop"]);

  write("sweep.json", JSON.stringify({ ...JSON.parse(read("sweep.json")), since: daysAgo(60) }));
  const swept = [capture(31), run(31, ENDED, "events.jsonl"), run(32, process.pid, "report.html")];
  swept.push(write(`captures/${own.replace(/\d{8}-\d{6}/, stamp(40))}`), run(20, ENDED, "report.html"));
  swept.push(write(".marlin-tmpAbc123"), write("captures/.marlin-tmpAbc123"));
  for (let count = 1; count <= 1000; count += 1) kept.push(run(1, ENDED + count, "events.jsonl"));
  kept.push(capture(29), `captures/${own}`, write("captures/renamed.png"), run(33, process.pid, "events.jsonl"));
  kept.push(write(`downloads/screenshot-${stamp(31)}.000-t1.png`));
  await desk.run(["start"]);
  await eventually(() => !swept.some(exists));
  assert.deepEqual(
    kept.filter((name) => !exists(name)),
    [],
  );
});

test("the logs rotate under a running daemon, are read across files, and survive a torn line", async (context) => {
  const desk = ownDesk(context);
  const { at, write, read, exists } = filesOf(desk);
  const entry = (agent) => JSON.stringify({ format: 1, time: "2027-01-01T00:00:00Z", agent, action: "click" });
  write("audit.jsonl", `${" ".repeat(1e7)}\n${entry("early")}\n{"format":1,"ti${entry("glued")}\n`);
  // The launcher would rotate this log, so the daemon is started as the launcher does it.
  const log = fs.openSync(at(write("marlin.log", `${"filler\n".repeat(7e5)}last old line\n`)), "a");
  const daemon = spawn(BINARY, ["daemon"], { env: desk.env, stdio: ["ignore", "pipe", log] });
  await once(daemon.stdout, "data");
  await eventually(() => exists("audit.jsonl.1") && fs.statSync(at("marlin.log")).size < 1000);

  write("audit.jsonl", '{"format":1,"time":"20');
  assert.equal((await desk.run(["tool", "navigate", JSON.stringify({ url: page }), "--agent", "next"])).status, 0);
  const { data } = JSON.parse((await desk.run(["audit", "--json"])).out);
  assert.deepEqual(
    data.map(({ agent }) => agent),
    ["early", "glued", "next"],
  );
  assert.equal(JSON.parse(read("audit.jsonl").split("\n")[1]).agent, "next");
  await desk.run(["stop"]);
  assert.match(read("marlin.log"), /^[^\0]*stopped\n$/);
  has((await desk.run(["logs"])).out, "last old line", "stopped");
});

test("the copy that a killed `secret set` left goes with the next", async (context) => {
  const desk = ownDesk(context);
  const { write, exists } = filesOf(desk);
  const copy = write(".marlin-tmpAbc123", "sealed");
  await desk.store("shop", "shop.example", "tide-table-77");
  assert(!exists(copy));
});

test("doctor names each damaged file, desk.json is rebuilt with new ids, and accounts.json fails closed", async (context) => {
  const desk = ownDesk(context);
  const { at, write, read } = filesOf(desk);
  const agent = await desk.agent();
  const tab = tabOf(await agent.do("navigate", { url: page }));
  const ref = agent.ref("Go");
  const settings = read("config.toml");
  const emptied = ["accounts.json", "extensions.json", "vault.json", "sites.json"];
  for (const name of [...emptied, "desk.json"]) write(name, "");
  write("config.toml", "\0\0");
  const { data } = JSON.parse((await desk.run(["doctor", "--json"])).out);
  const failures = data.filter(({ level }) => level === "fail").map(({ text }) => text);
  has(failures.join("\n"), ...emptied, "desk.json", "config.toml");

  write("config.toml", settings);
  for (const name of emptied.slice(1)) fs.rmSync(at(name));
  has(await agent.fails("damaged", "click", { ref }), "accounts.json", "marlin account add");
  has(await agent.do("snapshot"), "Go");
  assert.equal(read("accounts.json"), "");
  fs.rmSync(at("accounts.json"));

  await desk.run(["stop"]);
  write("desk.json", "{");
  assert(number(tabOf(await agent.do("navigate", { url: page }))) > number(tab));
  assert(number(agent.ref("Go")) > number(ref));
  assert.equal(read("desk.json.damaged"), "{");
  assert.match((await desk.run(["doctor"])).out, /warn +files +desk.json was damaged/);
});

test("a daemon whose state.json is empty, or that is suspended, still serves and stops", async (context) => {
  const desk = ownDesk(context);
  const { write } = filesOf(desk);
  const { pid } = JSON.parse((await desk.run(["start", "--json"])).out).data;
  write("state.json", "");
  has((await desk.run(["doctor"])).err, "state.json");
  assert.equal((await desk.status()).pid, pid);
  write("owner.token", "");
  assert.equal((await desk.run(["tool", "tabs"])).status, 0);
  process.kill(pid, "SIGSTOP");
  assert.equal((await desk.status()).pid, pid);

  write("state.json", "");
  process.kill(pid, "SIGSTOP");
  has((await desk.run(["stop"])).out, "has stopped");
  // With the daemon killed, nobody ends the browser's children. They follow the browser by themselves.
  assert(processesOf(desk.home).every(({ command }) => /--type=|crashpad|Xvfb/.test(command)));
  await eventually(() => processesOf(desk.home).length === 0);

  const bystander = spawn("cat");
  write("state.json", JSON.stringify({ format: 1, port: site.port, token: "old", pid: bystander.pid }));
  write("daemon.pid", String(bystander.pid));
  has((await desk.run(["stop"])).out, "was not running");
  bystander.stdin.end();
  assert.deepEqual(await once(bystander, "exit"), [0, null]);
});

test("status and stop do not wait for a browser that is still starting", async (context) => {
  const desk = ownDesk(context);
  const browser = desk.write("browser", "#!/bin/sh\nexec sleep 100\n");
  fs.chmodSync(browser, 0o755);
  const starting = desk.run(["start"], { env: { MARLIN_BROWSER: browser } });
  await eventually(async () => (await desk.run(["status"])).out.includes("is starting"));
  has((await desk.run(["stop"])).out, "has stopped");
  has((await starting).err, "stopped while it started");
  await eventually(() => processesOf(desk.home).length === 0);
  has((await desk.run(["status"])).out, "is not running");
});

const canMount = spawnSync("unshare", ["-Urm", "true"]).status === 0;

test("downloads leave room, and on a full disk reading goes on", { skip: !canMount }, async (context) => {
  const desk = ownDesk(context, { display: "headless" });
  const settings = fs.readFileSync(join(desk.home, "config.toml"));
  const mount = ["-Urm", "sh", "-c", 'mount -t tmpfs -o size=100m disk "$0" && echo && cat', desk.home];
  const namespace = spawn("unshare", mount);
  await once(namespace.stdout, "data");
  const inside = (name) => join(`/proc/${namespace.pid}/root`, desk.home, name);
  const marlin = async (...words) => {
    const enter = ["-t", String(namespace.pid), "-U", "-m", "--preserve-credentials", BINARY];
    const { out, err } = await desk.run([...enter, ...words], { program: "nsenter" });
    return out + err;
  };
  const tool = (name, args = {}) => marlin("tool", name, JSON.stringify(args));
  try {
    fs.writeFileSync(inside("config.toml"), settings);
    const more = site.route((_, response) => response.end("x"));
    const buttons = `for (let n = 0; n < 2500; n++) document.body.append(Object.assign(document.createElement("button"), { textContent: n }))`;
    const grown = site.page(`<button>Go</button><script>addEventListener("hashchange", () => { ${buttons} })</script>`);
    const large = site.route((_, response) =>
      response.writeHead(200, { "content-disposition": "attachment", "content-length": 95e6 }).write(Buffer.alloc(9e3)),
    );
    has(await tool("navigate", { url: large }), "leave 10 MB of the disk free");
    await tool("navigate", { url: grown });
    await tool("navigate", { url: `${grown}#more` });

    // The audit log ends at the end of a page, so its next line needs room.
    fs.appendFileSync(inside("audit.jsonl"), "\n".repeat(4096 - fs.statSync(inside("audit.jsonl")).size));
    const fill = () => assert.throws(() => fs.appendFileSync(inside("filler"), Buffer.alloc(110e6)), /ENOSPC/);
    fill();
    const { nextRef } = JSON.parse(fs.readFileSync(inside("desk.json"), "utf8"));
    const reply = await tool("snapshot", { maxChars: 100_000 });
    const last = Math.max(...[...reply.matchAll(/\[e(\d+)\]/g)].map(([, id]) => Number(id)));
    assert(last > nextRef, `no new block of refs was needed for ${reply.slice(0, 300)}`);
    has(await tool("navigate", { url: more }), "nothing was done", "No space left");
    fill();
    has(await tool("screenshot"), "No space left");
    assert.match(await marlin("doctor"), /FAIL +disk +the disk is full/);
    has(await marlin("stop"), "has stopped");
    fill();
    has(await marlin("start"), "No space left");

    fs.rmSync(inside("filler"));
    assert(Number(/\[e(\d+)\]/.exec(await tool("navigate", { url: page }))[1]) > last);
    lacks(fs.readFileSync(inside("marlin.log"), "utf8"), "panicked");
  } finally {
    await marlin("stop");
    namespace.stdin.end();
  }
});
