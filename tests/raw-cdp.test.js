// The raw DevTools endpoint, with the real Playwright and Puppeteer.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { chromium } from "playwright-core";
import puppeteer from "puppeteer-core";
import { NodeWebSocketTransport } from "puppeteer-core/internal/node/NodeWebSocketTransport.js";
import { eventually, fixture, has, lacks, ownDesk, tabOf } from "./support.js";

const { desk, site, agent, open } = await fixture({ cdp: true, sleepAfter: 1 });
const endpointOf = async (desk) => /ws:\S+/.exec(await desk.inTerminal("cdp"))[0];
const endpoint = await endpointOf(desk);

const COUNTER =
  "<button onclick='this.textContent = `Pressed ` + ++presses'>Press</button><script>presses = 0</script>";
const signIn = site.route((_, response) =>
  response.writeHead(200, { "content-type": "text/html", "set-cookie": "session=kit; HttpOnly" }).end(COUNTER),
);
const whoAmI = site.route((request, response) =>
  response.writeHead(200, { "content-type": "text/html" }).end(`<title>Mine</title>${request.headers.cookie}`),
);

const folder = join(desk.root, "stamp");
const manifest = { name: "Stamp", version: "1", content_scripts: [{ matches: ["http://*/*"], js: ["stamp.js"] }] };
mkdirSync(folder);
writeFileSync(join(folder, "manifest.json"), JSON.stringify({ manifest_version: 3, ...manifest }));
writeFileSync(join(folder, "stamp.js"), "document.documentElement.dataset.stamp = chrome.runtime.id");
const [extension] = /[a-p]{32}/.exec(await desk.inTerminal(`extension install ${folder}`));

test("it is off until the owner turns it on, and is told what that gives up", async (context) => {
  const own = ownDesk(context);
  has(await own.inTerminal("cdp"), "refused: raw CDP is off", "marlin config cdp true", "goes round every guard");
  assert.equal((await own.status()).running, false);
  has(await own.inTerminal("config cdp true"), "goes round every guard");
  has((await own.run(["cdp"])).err, "needs_owner");
  const address = await endpointOf(own);
  assert.equal((await own.fetch("/owner/cdp", { method: "POST" })).status, 403);
  await own.inTerminal("config cdp false");
  await assert.rejects(chromium.connectOverCDP(address), /403/);
});

test("it wants its own token, and no web page", async () => {
  const { host, pathname } = new URL(endpoint);
  for (const path of ["/json/version", "/json/list", "/", `/${desk.state().token}/json/version`]) {
    const response = await fetch(`http://${host}${path}`);
    assert.equal(response.status, 401);
    lacks(await response.text(), pathname);
  }
  await assert.rejects(chromium.connectOverCDP(`ws://${host}/${desk.state().token}`), /401/);
  await assert.rejects(chromium.connectOverCDP(endpoint, { headers: { origin: site.url("") } }), /403/);
  lacks((await desk.run(["logs"])).out + (await desk.run(["status", "--json"])).out, pathname);
});

const CLIENTS = {
  async Playwright() {
    const browser = await chromium.connectOverCDP(endpoint.replace("ws:", "http:"));
    return { browser, context: browser.contexts()[0] };
  },
  async Puppeteer() {
    const browser = await puppeteer.connect({ browserWSEndpoint: endpoint, defaultViewport: null });
    return { browser, context: browser.defaultBrowserContext() };
  },
};

for (const [name, connect] of Object.entries(CLIENTS)) {
  test(`${name} has the same tabs, sign-ins and extensions, while tools keep working`, async () => {
    const url = `${signIn}?${name}`;
    const tab = tabOf(await agent.do("new_tab", { url }));
    const { browser, context } = await connect();
    const page = (await context.pages()).find((page) => page.url() === url);
    await page.click("button");
    has(await agent.do("snapshot"), "Pressed 1");
    has(await agent.click("Pressed 1"), "Pressed 2");
    assert.equal(await page.evaluate("presses"), 2);

    const second = await context.newPage();
    await second.goto(whoAmI);
    has(await second.content(), "session=kit");
    await second.waitForSelector(`[data-stamp=${extension}]`);
    has(await agent.do("tabs"), '"Mine"');
    await second.goto(`chrome-extension://${extension}/manifest.json`);
    assert.equal(await second.evaluate("chrome.runtime.id"), extension);
    await second.close();

    const framed = site.page(`<iframe src="${site.page(COUNTER, "other.localhost")}"></iframe>`);
    await agent.do("navigate", { url: framed });
    await (await eventually(() => page.frames().find((frame) => frame.url().includes("other.")))).click("button");
    has(await agent.do("snapshot"), "Pressed 1");

    const { browserPid, tabs } = await desk.status();
    await browser.close();
    has(await agent.click("Pressed 1"), tab, "Pressed 2");
    const after = await desk.status();
    assert.deepEqual([after.browserPid, after.tabs], [browserPid, tabs]);
    await agent.do("close_tab");
  });
}

test("two clients at once get their own answers", async () => {
  const clients = await Promise.all(Object.values(CLIENTS).map((connect) => connect()));
  const pages = await Promise.all(clients.map(({ context }) => context.newPage()));
  const numbers = Array.from({ length: 200 }, (_, index) => index);
  assert.deepEqual(await Promise.all(numbers.map((number) => pages[number % 2].evaluate(`${number}`))), numbers);
  assert.equal((await pages[0].evaluate((text) => `${text}!`, "x".repeat(5e6))).length, 5e6 + 1);
  await Promise.all(pages.map((page) => page.close()));
  await Promise.all(clients.map(({ browser }) => browser.close()));
});

test("no secret is filled while a client is attached, and downloads still reach agents", async () => {
  await desk.store("shop", site.url(""), "tide-table-77");
  const file = site.route((_, response) =>
    response.writeHead(200, { "content-disposition": "attachment; filename=a.txt" }).end("content"),
  );
  const download = async () => readFileSync(/(\/\S+\/downloads\/[^"\n]*txt)/.exec(await agent.click("Get"))[1], "utf8");
  await open(`<input type=password aria-label=Password><a href="${file}">Get</a>`);
  const fill = { ref: agent.ref("Password"), name: "shop" };
  const { browser } = await CLIENTS.Playwright();
  has(await agent.fails("refused", "fill_secret", fill), "raw DevTools client");
  assert.equal(await download(), "content");
  await browser.close();
  await eventually(async () => (await agent.call("fill_secret", fill)).ok);
  assert.equal(await download(), "content");
});

test("a client finds frozen tabs awake", async () => {
  let frozen = false;
  const told = site.route((_, response) => {
    frozen = true;
    response.end();
  });
  const url = site.page(`${COUNTER}<script>document.onfreeze = () => navigator.sendBeacon("${told}")</script>`);
  await agent.do("new_tab", { url });
  await agent.do("new_tab");
  await eventually(() => frozen);
  const { browser, context } = await CLIENTS.Puppeteer();
  const page = (await context.pages()).find((page) => page.url() === url);
  await page.click("button");
  assert.equal(await page.evaluate("new Promise((done) => setTimeout(done, 1, presses))"), 1);
  await browser.disconnect();
});

test("a client is told of a bad command, and let go when the browser ends", async () => {
  const socket = await NodeWebSocketTransport.create(endpoint);
  const ask = (text) =>
    new Promise((answered) => {
      socket.onmessage = (answer) => answered(JSON.parse(answer));
      socket.send(text);
    });
  assert.equal((await ask('{"id": 1, "method": "Browser.getVersion"}\0{')).error.code, -32700);
  assert.equal((await ask('{"id": 1, "method": "No.such"}')).error.code, -32601);
  const { id, error } = await ask('{"id": 7, "method": "Page.enable", "sessionId": "0"}');
  assert.deepEqual([id, error.code], [7, -32001]);

  const closed = new Promise((done) => (socket.onclose = done));
  process.kill((await desk.status()).browserPid, "SIGKILL");
  await closed;
  const { browser } = await CLIENTS.Puppeteer();
  has(await browser.version(), "/");
  await browser.disconnect();
});
