// `marlin browser install`, from a mirror on loopback. The archive's browser is a script that starts the real one.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { browserPath } from "../harness/bare.js";
import { BINARY } from "../harness/desk.js";
import { Site } from "../harness/site.js";
import { eventually, has, ownDesk } from "./support.js";

const PLATFORM = process.arch === "arm64" ? "linux-arm64" : "linux64";
const VERSION = "156.0.1.2";

async function mirror(context) {
  const desk = ownDesk(context, { display: "headless" });
  const site = await Site.start();
  context.after(() => site.close());
  const folder = join(desk.root, `chrome-${PLATFORM}`);
  fs.mkdirSync(folder);
  const script = `#!/bin/sh\nexport PATH='${process.env.PATH}'\necho >> '${desk.root}/starts'\nexec '${browserPath()}' "$@"\n`;
  fs.writeFileSync(join(folder, "chrome"), script, { mode: 0o755 });
  fs.writeFileSync(join(folder, "resources.pak"), randomBytes(300_000));
  execFileSync("python3", ["-m", "zipfile", "-c", `${folder}.zip`, folder]);

  const server = {
    archive: fs.readFileSync(`${folder}.zip`),
    version: VERSION,
    platform: PLATFORM,
    takesRanges: true,
    /** Where each request asked to start. */
    starts: [],
    send: (response, bytes) => response.end(bytes),
  };
  const url = site.route((request, response) => {
    server.starts.push(Number(/\d+/.exec(request.headers.range)));
    const [start, size] = [server.takesRanges ? server.starts.at(-1) : 0, server.archive.length];
    if (start >= size) return response.writeHead(416).end();
    const range = server.takesRanges && { "content-range": `bytes ${start}-${size - 1}/${size}` };
    response.writeHead(range ? 206 : 200, { "content-length": size - start, ...range });
    server.send(response, server.archive.subarray(start));
  });
  const list = site.route((_, response) => {
    const downloads = { chrome: [{ platform: server.platform, url }] };
    response.end(JSON.stringify({ channels: { Stable: { version: server.version, downloads } } }));
  });
  const words = ["browser", "install", "--from", list];
  const kept = () => fs.readdirSync(join(desk.home, "browser"));
  return { desk, server, words, kept, part: join(desk.home, `browser/${VERSION}.zip.part`) };
}

test("a download that was killed goes on where it stopped, and desks use the browser", async (context) => {
  const { desk, server, words, kept, part } = await mirror(context);
  const { send } = server;
  server.send = (response, bytes) => response.write(bytes.subarray(0, 100_000));
  const first = spawn(BINARY, words, { env: desk.env });
  await eventually(() => fs.statSync(part, { throwIfNoEntry: false })?.size === 100_000);
  has((await desk.run(words)).err, "another `marlin browser install` is running");
  first.kill("SIGKILL");
  await once(first, "close");

  server.send = send;
  has(await desk.inTerminal(words.join(" ")), " left", `Chrome for Testing ${VERSION} is installed`);
  assert.deepEqual(server.starts, [0, 100_000]);
  assert.deepEqual(kept(), [VERSION]);

  // Chrome and Edge are found off the path too, and come first.
  const hasOwn = ["/opt/google/chrome/chrome", "/opt/microsoft/msedge/msedge"].some(fs.existsSync);
  const env = { PATH: desk.work, MARLIN_BROWSER: "" };
  has(
    (await desk.run(["tool", "navigate", '{"url": "data:text/html,Fetched"}', "--desk", "new"], { env })).out,
    "Fetched",
  );
  assert.equal(fs.readFileSync(join(desk.root, "starts")).length, hasOwn ? 1 : 2);
});

test("broken connections are made again, and a newer version replaces the old", async (context) => {
  const { desk, server, words, kept } = await mirror(context);
  server.send = (response, bytes) => response.write(bytes.subarray(0, 120_000), () => response.socket.end());
  has((await desk.run(words)).out, "is installed");
  assert.deepEqual(server.starts, [0, 120_000, 240_000]);
  has((await desk.run(words)).out, "was installed already");
  assert.equal(server.starts.length, 3);

  Object.assign(server, { version: "157.0.0.1", takesRanges: false });
  has((await desk.run(words)).err, "download: the download stopped", "run this again");
  server.send = (response, bytes) => response.end(bytes);
  has((await desk.run(words)).out, "157.0.0.1 is installed");
  assert.deepEqual(kept(), ["157.0.0.1"]);
});

test("a damaged archive or a bad list installs nothing", async (context) => {
  const { desk, server, words, kept } = await mirror(context);
  server.archive[200_000] ^= 1;
  const damaged = await desk.run(words);
  assert.equal(damaged.status, 1);
  has(damaged.err, "could not be unpacked", "has been deleted");
  assert.deepEqual(kept(), []);
  server.version = "../elsewhere";
  has((await desk.run(words)).err, "is not a version");
  Object.assign(server, { version: VERSION, platform: "other" });
  has((await desk.run(words)).err, `no build for ${PLATFORM}`);
});
