// The side panel in a visible browser. The owner's keys come from xdotool, and the rest of what the owner does from
// Puppeteer on the raw DevTools endpoint. The Web Store and its update service are stand-ins on loopback.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash, generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { after, test } from "node:test";
import puppeteer from "puppeteer-core";
import { NodeWebSocketTransport } from "puppeteer-core/internal/node/NodeWebSocketTransport.js";
import { OFFLINE } from "../harness/desk.js";
import { calls, modelOn, says } from "./model-server.js";
import { ownersScreen } from "./screen.js";
import { eventually, fixture, has, lacks, ownDesk, tabOf } from "./support.js";

const { desk, site, agent, open } = await fixture();
const screen = await ownersScreen({ after });
const inRoot = (program, ...args) => execFileSync(program, args, { cwd: desk.root, stdio: "ignore" });

/** A signed package whose manifest asks for reach, so that no agent could install it alone. */
function crxOf(name) {
  const manifest = { manifest_version: 3, name, version: "1.0", permissions: ["cookies"] };
  writeFileSync(join(desk.root, "manifest.json"), JSON.stringify(manifest));
  inRoot("python3", "-m", "zipfile", "-c", "package.zip", "manifest.json");
  const archive = readFileSync(join(desk.root, "package.zip"));
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const key = publicKey.export({ type: "spki", format: "der" });
  const hash = createHash("sha256").update(key).digest().subarray(0, 16);
  const bytesOf = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
  const u32 = (number) => new Uint32Array([number]).buffer;
  const varint = (number) => (number < 128 ? [number] : [128 | (number & 127), ...varint(number >> 7)]);
  const field = (tag, bytes) => bytesOf(varint((tag << 3) | 2), varint(bytes.length), bytes);
  const signed = field(1, hash);
  const signature = sign("sha256", bytesOf("CRX3 SignedData\0", u32(signed.length), signed, archive), privateKey);
  const header = bytesOf(field(3, bytesOf(field(1, key), field(2, signature))), field(10000, signed));
  const id = hash.toString("hex").replace(/./g, (digit) => String.fromCharCode(97 + Number.parseInt(digit, 16)));
  return { id, crx: bytesOf("Cr24", u32(3), u32(header.length), header, archive) };
}

const { id, crx } = crxOf("Tide Clock");
const offer = `<updatecheck status="ok" codebase="${site.route((_, response) => response.end(crx))}" version="1.0"/>`;
const updates = `<gupdate xmlns="http://www.google.com/update2/response"><app appid="${id}">${offer}</app></gupdate>`;
inRoot(..."openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=store -keyout tls.key -out tls.crt".split(" "));
const [key, cert] = ["tls.key", "tls.crt"].map((name) => readFileSync(join(desk.root, name)));
const store = createServer({ key, cert }, (_, response) => response.end("<!doctype html><title>Tide Clock</title>"));
await once(store.listen(0, "127.0.0.1"), "listening");
after(() => store.close());

const model = modelOn(site);
const storeRule = `MAP chromewebstore.google.com 127.0.0.1:${store.address().port}, MAP *`;
desk.configure({
  display: "visible",
  cdp: true,
  chatUrl: model.url,
  extensionStore: site.route((_, response) => response.end(updates)),
  browserArgs: [...OFFLINE.map((flag) => flag.replace("MAP *", storeRule)), "--ignore-certificate-errors"],
});
desk.env.DISPLAY = screen.DISPLAY;
await desk.run(["start"]);
const front = tabOf(await open("<title>In front</title>"));
const browserWSEndpoint = /ws:\S+/.exec(await desk.inTerminal("cdp"))[0];
const connect = () => puppeteer.connect({ browserWSEndpoint, defaultViewport: null });

const early = await connect();
const worker = await (await early.waitForTarget((target) => target.url().endsWith("/worker.js"))).worker();
await eventually(async () => (await worker.evaluate("chrome.sidePanel.getPanelBehavior()")).openPanelOnActionClick);
// The panel opens with no client attached, so that the desk takes it up as it would the owner's.
await early.disconnect();
const window = await eventually(() => screen.windows("In front"));
screen.xdotool("mousemove", "--window", window, "300", "300", "click", "1", "key", "ctrl+shift+e");
await eventually(async () => (await desk.status()).tabs === 2);
const panelTab = Number(front.slice(1)) + 1;

const browser = await connect();
after(() => browser.disconnect());
const panel = await (await browser.waitForTarget((target) => target.url().endsWith("/panel.html"))).asPage();
const shows = (text) => panel.waitForFunction((text) => document.body.textContent.includes(text), {}, text);
const press = (selector) => panel.locator(selector).click();
await shows("Live");
const origin = panel.url().replace("/panel.html", "");
const folder = join(desk.home, "panel");

test("the panel answers approvals, stores secrets and changes settings", async () => {
  const asking = agent.do("ask_human", { message: "Solve the puzzle" });
  await shows("Solve the puzzle");
  await press("#cards button.primary");
  has(await asking, "owner: done");

  await press("#open-secrets");
  for (const [name, value] of Object.entries({ name: "shop", origins: "https://shop.example", password: "tide-77" })) {
    await panel.locator(`#new-secret [name=${name}]`).fill(value);
  }
  await press("#new-secret button.primary");
  await eventually(async () => (await agent.do("secrets")).includes("shop https://shop.example"));
  await panel.waitForSelector("#secret-rows li");
  await press("[form=close-secrets]");

  await press("#open-settings");
  await press("#setting-rows ::-p-text(lowMemory)");
  await shows("Saved");
  has(readFileSync(join(desk.home, "config.toml"), "utf8"), "lowMemory = false");
  await press("#settings form button");
});

test("its chat knows the tab beside it", async () => {
  model.will(calls(["tabs"]), says("There it is"));
  await panel.locator("#message").fill("Look");
  await press("#send");
  await shows("There it is");
  has(model.requests[0].messages[1].content, `looking at ${front}`);
});

test("it offers Add to Marlin beside a store page, and nowhere else", async () => {
  const path = `/detail/tide-clock/${id}?hl=en`;
  lacks(await agent.do("navigate", { url: `https://chromewebstore.google.com${path}` }), "Add to Marlin");
  await shows(id);
  await press("#add-extension");
  await shows("✓");
  has(await agent.do("extensions"), "Tide Clock");
  await agent.do("navigate", { url: site.url(`/https://chromewebstore.google.com${path}`) });
  await panel.waitForSelector("#store", { hidden: true });
});

test("no tool and no page reaches it", async () => {
  const ownId = new URL(origin).host;
  lacks((await agent.do("tabs")) + (await agent.do("extensions")), ownId, "Marlin");
  await agent.fails("refused", "navigate", { url: panel.url() });
  await agent.fails("refused", "install_extension", { source: folder });
  for (const [tool, args] of [
    ["open_extension", { extension: ownId, mode: "sidepanel" }],
    ["enable_extension", { extension: ownId, enabled: false }],
    ["uninstall_extension", { id: ownId }],
  ]) {
    assert(!(await agent.call(tool, args)).ok, tool);
  }
  const url = site.page("Approve here");
  const aimed = {
    snapshot: {},
    screenshot: {},
    network: {},
    press: { key: "Tab" },
    navigate: { url },
    close_tab: {},
    switch_tab: {},
  };
  for (const [tool, args] of Object.entries(aimed)) await agent.fails("no_tab", tool, { tab: panelTab, ...args });
  await (await desk.agent()).fails("no_tab", "snapshot");

  const { port } = desk.state();
  const link = JSON.parse(readFileSync(join(folder, "link.json"), "utf8"));
  await desk.trust(site.url(""));
  await open(`<iframe src="${origin}/panel.html"></iframe><input type=file aria-label=File>`);
  assert.equal(await agent.read(`fetch("${origin}/link.json").then(() => "read", () => "blocked")`), "blocked");
  await agent.fails("refused", "upload", { ref: agent.ref("File"), paths: [join(folder, "link.json")] });
  lacks(agent.seen, link.key, "Secrets");
  const greet = async (headers) => {
    const socket = await NodeWebSocketTransport.create(`ws://127.0.0.1:${port}/console/socket`, headers);
    socket.send(link.key);
    return new Promise((heard) => (socket.onmessage = heard)).finally(() => socket.close());
  };
  has(await greet({}), "refused");
  await assert.rejects(greet({ origin: `chrome-extension://${id}` }));
  assert.equal((await desk.fetch("/tools", { headers: { origin } })).status, 403);
  await shows("Live");
});

test("its key goes with the desk, and a desk that is not visible has no panel", async (context) => {
  await desk.run(["stop"]);
  assert(!existsSync(join(folder, "link.json")));
  const hidden = ownDesk(context, { display: "headless" });
  await hidden.run(["tool", "tabs"]);
  assert(!existsSync(join(hidden.home, "panel")));
});
