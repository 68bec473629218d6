import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { Desk } from "../harness/desk.js";
import { processesOf } from "../harness/processes.js";
import { Site } from "../harness/site.js";

/** One desk, site and agent for the tests of a file. */
export async function fixture(settings) {
  const desk = new Desk(settings);
  const site = await Site.start();
  after(async () => {
    await desk.close();
    site.close();
  });
  const agent = await desk.agent();
  const open = (html, host) => {
    agent.seen = "";
    return agent.do("navigate", { url: site.page(html, host) });
  };
  return { desk, site, agent, open };
}

/** A desk for one test. */
export function ownDesk(context, settings) {
  const desk = new Desk(settings);
  context.after(() => desk.close());
  return desk;
}

export function has(text, ...parts) {
  for (const part of parts) assert(text.includes(part), `missing ${JSON.stringify(part)} in:\n${text}`);
}

export function lacks(text, ...parts) {
  for (const part of parts) assert(!text.includes(part), `unwanted ${JSON.stringify(part)} in:\n${text}`);
}

/** A reply's lines after the first, with the refs' numbers and the marks of page text left out. */
export function body(text) {
  return text
    .replace(/\[e\d+\]/g, "[]")
    .replace(/^> /gm, "")
    .split("\n")
    .slice(1);
}

export function tabOf(text) {
  return /^t\d+/m.exec(text)[0];
}

export async function eventually(check) {
  for (let tries = 0; tries < 300; tries += 1) {
    const found = await check();
    if (found) return found;
    await setTimeout(50);
  }
  assert.fail(`never true: ${check}`);
}

/** Script that writes into the page's `<p id=out>`. */
export const OUT = "<p id=out></p><script>const say = (text) => { out.textContent = text }</script>";

/** Signals a desk's browser, or its processes of one type, such as `renderer`. */
export function signalBrowser(desk, signal, part = "browser") {
  const isMeant = ({ command }) =>
    part === "browser"
      ? /--user-data-dir/.test(command) && !/--type=/.test(command)
      : command.includes(`--type=${part}`);
  for (const { pid } of processesOf(desk.home).filter(isMeant)) process.kill(pid, signal);
}

/** All that Marlin has written in a desk's folder, apart from the browser's profile. */
export function writtenIn(desk) {
  const files = readdirSync(desk.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files
    .map((file) => join(file.parentPath, file.name))
    .filter((path) => !/\/profile\/|\/\.[^/]*$/.test(path));
  return paths.map((path) => readFileSync(path, "latin1")).join();
}

/** Lets the site's pages open WebSockets until the test ends. What they send is ignored. */
export function acceptSockets(site, context) {
  const accept = ({ headers }, socket) => {
    const key = `${headers["sec-websocket-key"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`;
    const proof = createHash("sha1").update(key).digest("base64");
    socket.write(
      `HTTP/1.1 101 OK\r\nupgrade: websocket\r\nconnection: upgrade\r\nsec-websocket-accept: ${proof}\r\n\r\n`,
    );
    socket.on("error", () => {}).resume();
    context.after(() => socket.destroy());
  };
  site.server.on("upgrade", accept);
  context.after(() => site.server.off("upgrade", accept));
}
