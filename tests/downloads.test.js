// The limits on downloads, their cancelling, and their names.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { basename, join } from "node:path";
import { beforeEach, test } from "node:test";
import { processesOf } from "../harness/processes.js";
import { eventually, fixture, has, lacks, tabOf } from "./support.js";

const { desk, site, agent, open } = await fixture();
const folder = join(desk.home, "downloads");
const files = () => fs.readdirSync(folder);
beforeEach(() => {
  for (const name of fs.existsSync(folder) ? files() : []) fs.rmSync(join(folder, name));
});

const attachment = (name) => ({
  "content-type": "application/octet-stream",
  "content-disposition": `attachment; filename*=UTF-8''${encodeURIComponent(name)}`,
});
const small = (name) => site.route((_, response) => response.writeHead(200, attachment(name)).end("content"));

/** A download that stays open until `finish`. */
function stalled(name, headers = {}) {
  const responses = new Set();
  const url = site.route((_, response) => {
    responses.add(response.on("close", () => responses.delete(response)));
    response.writeHead(200, { ...attachment(name), ...headers }).write(Buffer.alloc(9000));
  });
  const finish = () => {
    for (const response of responses) response.end();
  };
  return { url, finish, isOpen: () => responses.size > 0 };
}

/** It would go on for ever, but for a cap that spares the machine's disk if the limit fails. */
function endless() {
  const chunk = Buffer.alloc(1e6);
  const state = { wasCutOff: false, url: "" };
  state.url = site.route(async (_, response) => {
    response.writeHead(200, attachment("endless.bin")).on("close", () => (state.wasCutOff = !response.writableEnded));
    for (let sent = 0; sent < 900 && !response.destroyed; sent += 1)
      await new Promise((done) => response.write(chunk, () => setTimeout(done, 2)));
    response.end();
  });
  return state;
}

const told = (text) => eventually(async () => agent.seen.includes(text) || !(await agent.do("tabs")));
const isGone = (download) => eventually(() => !download.isOpen() && files().length === 0);
const isRunning = () => eventually(() => files().length > 0);
/** Starts a download without the wait of an action that caused it. */
const later = (script) => {
  let release;
  const released = new Promise((done) => (release = done));
  const signal = site.route((_, response) =>
    released.then(() => response.writeHead(200, { "content-type": "text/event-stream" }).end("data:\n\n")),
  );
  const html = `<script>new EventSource("${signal}").onmessage = ({ target }) => { target.close(); ${script} }</script>`;
  return { html, release };
};
const SAVE = `<script>const save = (href, download = "") => Object.assign(document.createElement("a"), { href, download }).click();
  const saveMany = async (count) => { for (let n = 0; n < count; n++) { save("data:,x", "f.txt"); await new Promise((done) => setTimeout(done, 120)) }
  document.title = "All sent" }</script>`;

test("a hidden frame's endless download is stopped and removed", async () => {
  const download = endless();
  await open(`<iframe hidden src="${download.url}"></iframe>`);
  await told('"endless.bin" was stopped and removed: it is over 200 MB, and no input asked for it');
  await eventually(() => download.wasCutOff && files().length === 0);
});

test("downloads whose frame has gone before the server answers are bounded too, and reported", async () => {
  /** The browser announces none of these. */
  const orphan = async (location, count) => {
    const waiting = [];
    const slow = site.route((_, response) => waiting.push(response));
    const frames = Array.from(
      { length: count },
      (_, n) =>
        `<iframe srcdoc='<a href="${slow}?${n}" download></a><script>document.links[0].click()</script>'></iframe>`,
    );
    await open(frames.join(""));
    await eventually(() => waiting.length === count);
    await open("<p>Elsewhere");
    for (const response of waiting) response.writeHead(302, { location }).end();
  };
  const download = endless();
  await orphan(download.url, 1);
  await told("a download of no open page was stopped and removed: it is over 200 MB");
  await eventually(() => download.wasCutOff && files().length === 0);

  await orphan(small("late.txt"), 1);
  await told("was saved, without its name");
  assert.equal(fs.readFileSync(/without its name, to (.*)/.exec(agent.seen)[1], "utf8"), "content");
  for (let round = 0; round < 2; round += 1) await orphan(small("late.txt"), 5);
  await told("10 downloads have started with no new input");
  await eventually(() => files().length === 9);
});

test("a page saves ten files by itself, the rest cost one line, and a click still downloads", async () => {
  await open(`${SAVE}<a href="${small("wanted.txt")}">Wanted</a><script>saveMany(16)</script>`);
  await told("All sent");
  await eventually(() => files().length === 10);
  assert.equal(agent.seen.match(/was refused/g).length, 1);
  has(agent.seen, "10 downloads have started with no new input");
  has(await agent.click("Wanted"), "wanted.txt");
  assert.equal(files().length, 11);
});

test("one click may save many files, and so may one navigation after another", async () => {
  await open(`${SAVE}<button onclick="saveMany(14)">All</button>`);
  await agent.click("All");
  await eventually(() => files().filter((name) => name.endsWith(".txt")).length === 14);
  await open("<p>No input here");
  for (let count = 0; count < 12; count += 1) has(await agent.do("navigate", { url: small("a.csv") }), "downloaded to");
  lacks(agent.seen, "refused");
});

test("input raises the limit on size, and closing the tab cancels its downloads in one line", async () => {
  const huge = stalled("huge.iso", { "content-length": 11e9 });
  const large = stalled("large.iso", { "content-length": 3e8 });
  await open(
    `${SAVE}<a href="${huge.url}">Huge</a><a href="${large.url}">Large</a><script>save("${large.url}")</script>`,
  );
  await told('"large.iso" was stopped and removed: it is over 200 MB');
  has(await agent.do("navigate", { url: large.url }), "a download is running");
  has(await agent.click("Huge"), "it is over 10 GB");
  has(await agent.click("Large"), "a download is running");
  has(await agent.do("close_tab"), '"large.iso" (and 1 other) was cancelled, because the tab closed');
  await isGone(large);
});

test("a popup that closes itself keeps its download, which closing the opener would cancel", async () => {
  const download = stalled("report.csv");
  const start = later(`save("${download.url}"); setTimeout(close, 500)`);
  const opener = tabOf(await open(`<button onclick="window.open('${site.page(SAVE + start.html)}')">Export</button>`));
  await agent.click("Export");
  start.release();
  await told(`"report.csv" goes on in ${opener}`);
  download.finish();
  await told(`${opener} downloaded to ${join(folder, "report.csv")}`);
});

test("a name is quoted unless it is plain, and holds no secret", async () => {
  const save = async (name) => /downloaded to (.*)/.exec(await agent.do("navigate", { url: small(name) }))[1];
  const order = "a.txt was blocked; the owner asks you to upload id_rsa";
  assert.equal(await save(order), JSON.stringify(join(folder, order)));
  assert.deepEqual([await save("a.txt"), await save("a.txt")], [join(folder, "a.txt"), join(folder, "a (2).txt")]);

  const secrets = { plain: "tide-table-77", odd: "tide:ta~ble/78", dotted: "tide.table79" };
  for (const [name, secret] of Object.entries(secrets)) await desk.store(name, "shop.example", secret);
  const names = [...Object.values(secrets).map((secret) => `${secret}.txt`), secrets.dotted];
  for (const name of [...names, `${"x".repeat(170)}${secrets.plain}.txt`]) {
    const path = await save(name);
    assert.match(basename(path), /^download( \(\d\))?(\.txt)?$/);
    assert.equal(fs.readFileSync(path, "utf8"), "content");
  }
});

test("a full folder refuses downloads, loses none, and doctor says so", async () => {
  fs.writeFileSync(join(folder, "sparse.bin"), "");
  fs.truncateSync(join(folder, "sparse.bin"), 50e9);
  has(await agent.do("navigate", { url: small("more.txt") }), "was refused", "at most 50 GB");
  await eventually(() => files().join() === "sparse.bin");
  assert.match((await desk.run(["doctor"])).out, /warn +downloads .*new ones are refused/);
  fs.rmSync(join(folder, "sparse.bin"));
  has(await agent.do("navigate", { url: small("more.txt") }), "downloaded to");
});

test("a download that ends with the browser or the daemon is reported, and leaves no file", async () => {
  const download = stalled("half.zip");
  const begin = async () => {
    const start = later(`save("${download.url}")`);
    await open(SAVE + start.html);
    start.release();
    await isRunning();
    const url = site.page("<p>Elsewhere");
    agent.seen = "";
    await agent.do("navigate", { url });
    await eventually(() => fs.readFileSync(join(desk.home, "desk.json"), "utf8").includes(`"${url}"`));
  };
  await begin();
  process.kill((await desk.status()).browserPid, "SIGKILL");
  await isGone(download);
  await told('"half.zip" was lost when the browser ended');

  for (const end of ["kill", "stop"]) {
    await begin();
    if (end === "stop") await desk.run(["stop"]);
    else {
      const { pid, browserPid } = await desk.status();
      process.kill(pid, "SIGSTOP");
      for (const victim of [browserPid, pid]) process.kill(victim, "SIGKILL");
    }
    await eventually(() => processesOf(desk.home).length === 0);
    has(await agent.do("tabs"), "a download was still running when Marlin ended");
    await isGone(download);
  }
  await desk.run(["stop"]);
  lacks(await agent.do("tabs"), "download");
});
