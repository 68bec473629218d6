// `marlin update`, with the build from scripts/build-updatable. Its release address is reached through this test's
// server as the proxy, so that it needs no fixed port.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHmac } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { launchBare } from "../harness/bare.js";
import { openConsole } from "../harness/console.js";
import { BINARY, ROOT } from "../harness/desk.js";
import { Site } from "../harness/site.js";
import { eventually, has, ownDesk } from "./support.js";

const UPDATABLE = join(ROOT, "target/updatable");
assert(fs.existsSync(UPDATABLE), "run scripts/build-updatable first");
const TARGET = /host: (.*)/.exec(execFileSync("rustc", ["-vV"], { encoding: "utf8" }))[1];
const [, VERSION] = execFileSync(BINARY, ["version"], { encoding: "utf8" }).trim().split(" ");

async function installed(context, settings) {
  const desk = ownDesk(context, { display: "headless", ...settings });
  const site = await Site.start();
  context.after(() => site.close());
  const [program, folder] = [join(desk.work, "marlin"), join(desk.root, "release")];
  fs.copyFileSync(join(UPDATABLE, "marlin"), program);
  const requests = [];
  const archive = join(folder, `marlin-${TARGET}.tar.gz`);
  for (const name of ["release.json", "release.json.minisig", `marlin-${TARGET}.tar.gz`]) {
    site.routes.set(`/${name}`, (request, response) => {
      requests.push(request);
      response.end(fs.readFileSync(join(folder, name)));
    });
  }
  const env = { HTTP_PROXY: site.url(""), http_proxy: site.url(""), NO_PROXY: "", no_proxy: "" };

  /** The release's program says that it is `says`, and is otherwise the one under test. */
  const publish = (version, { says = version, key = join(UPDATABLE, "secret.key") } = {}) => {
    fs.mkdirSync(join(folder, `marlin-${TARGET}`), { recursive: true });
    const answer = JSON.stringify({ ok: true, text: "", data: { version: says } });
    const script = `#!/bin/sh\n[ "$1" = version ] && exec echo '${answer}'\nexec '${BINARY}' "$@"\n`;
    fs.writeFileSync(join(folder, `marlin-${TARGET}/marlin`), script);
    execFileSync("tar", ["-czf", archive, "-C", folder, `marlin-${TARGET}`]);
    execFileSync(join(ROOT, "scripts/sign-release"), [folder, version, key]);
  };
  const run = (...words) => desk.run(words, { program, env });
  const { ino } = fs.statSync(program);
  const refuses = async (...parts) => {
    const { status, err } = await run("update", "--install");
    assert.equal(status, 1);
    has(err, ...parts);
    assert.equal(fs.statSync(program).ino, ino);
    assert.deepEqual(fs.readdirSync(desk.work), ["marlin"]);
  };
  return { desk, site, folder, archive, requests, publish, run, refuses };
}

test("a build with no release address says so", async (context) => {
  const { status, err } = await ownDesk(context).run(["update"]);
  assert.equal(status, 1);
  has(err, "no_updates: ", "no release address and key");
});

test("it finds a release, installs it, and restarts the desks that ran", async (context) => {
  const { desk, requests, publish, run } = await installed(context);
  publish(VERSION);
  has((await run("update", "--install")).out, "is up to date");
  publish("99.0.0");
  has((await run("update")).out, "Marlin 99.0.0 is out", "marlin update --install");
  assert.deepEqual(Object.keys(requests[0].headers).sort(), ["accept", "host", "user-agent"]);

  desk.configure({}, join(desk.home, "desks/idle"));
  await run("start");
  const { pid } = desk.state();
  const { status, out, err } = await run("update", "--install");
  assert.equal(status, 0, err);
  has(out, "Marlin 99.0.0 is installed", "Desk default has been restarted");
  has((await run("version")).out, "99.0.0");
  assert.notEqual(desk.state().pid, pid);
  assert.equal(fs.readlinkSync(`/proc/${desk.state().pid}/exe`), fs.realpathSync(BINARY));
  assert.match((await desk.run(["desk", "list"])).out, /idle +stopped/);
  assert.deepEqual(fs.readdirSync(desk.work), ["marlin"]);
});

test("it refuses a bad signature, a changed archive, a downgrade and a program that is not the release", async (context) => {
  const { site, folder, archive, publish, refuses } = await installed(context);
  publish("99.0.0");
  fs.appendFileSync(archive, "more");
  await refuses("bad_signature: the archive");
  const note = join(folder, "release.json");
  fs.writeFileSync(note, fs.readFileSync(note, "utf8").replace("99.0.0", "99.0.1"));
  await refuses("bad_signature: the release is not signed");
  const key = join(folder, "other.key");
  execFileSync("minisign", ["-G", "-W", "-s", key, "-p", `${key}.pub`]);
  publish("99.0.0", { key });
  await refuses("bad_signature: the release is not signed");
  publish("0.0.1");
  await refuses("downgrade: ");
  publish("99.0.0", { says: "0.0.1" });
  await refuses("bad_release: ");
  site.routes.delete("/release.json.minisig");
  await refuses("download: ", "404");
});

test("it refuses a desk in the middle of work", async (context) => {
  const { desk, site, publish, run, refuses } = await installed(context);
  publish("99.0.0");
  await run("start");
  const agent = await desk.agent();
  const held = [];
  const loading = agent.do("navigate", { url: site.route((_, response) => held.push(response)) });
  const response = await eventually(() => held[0]);
  await refuses("busy: on desk default an agent's call is running");
  response.end("Done");
  await loading;

  agent.call("ask_human", { message: "Please look" }).catch(() => {});
  const owner = { authorization: `Bearer ${fs.readFileSync(join(desk.home, "owner.token"))}` };
  await eventually(async () => (await (await desk.fetch("/owner/approvals", { headers: owner })).json()).data.length);
  await refuses("a request is waiting for your answer");
  await desk.inTerminal("approvals", "y\n");
  const work = async () => (await (await desk.fetch("/owner/work", { headers: owner })).json()).data[0];
  await eventually(async () => (await work()).thinking);
});

test("the console shows a banner, and the desk looks only when it may", async (context) => {
  const { desk, requests, publish, run } = await installed(context, { updateCheck: false });
  publish("99.0.0");
  await run("start");
  assert.equal((await (await desk.fetch("/console/release")).json()).data, undefined);
  assert.equal(requests.length, 0);

  desk.configure({});
  const browser = await launchBare();
  context.after(() => browser.close());
  const { page } = await openConsole(browser, desk);
  await page.getByText("Marlin 99.0.0 is out: marlin update --install").waitFor();
  await page.click("#language");
  await page.reload();
  await page.getByText("Marlin 99.0.0 已发布").waitFor();
  assert.equal(requests.length, 2);
});

test("a new client that meets an old daemon says what to do", async (context) => {
  const desk = ownDesk(context);
  const old = await Site.start();
  context.after(() => old.close());
  old.routes.set("/health", (request, response) => {
    const challenge = new URL(request.url, old.url("")).searchParams.get("challenge");
    const proof = createHmac("sha256", "token").update(`${old.port}:${challenge}`).digest("hex");
    response.end(JSON.stringify({ ok: true, desk: "default", version: "0.0.1", proof }));
  });
  fs.writeFileSync(
    join(desk.home, "state.json"),
    JSON.stringify({ format: 1, port: old.port, token: "token", pid: 1 }),
  );
  fs.writeFileSync(join(desk.home, "owner.token"), "owner");
  for (const words of [["tool", "tabs"], ["status"]]) {
    has((await desk.run(words)).err, "outdated: the desk still runs Marlin 0.0.1", "run `marlin stop`");
  }
  await (await desk.agent()).fails("outdated", "tabs");
});
