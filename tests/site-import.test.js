import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { launchBare } from "../harness/bare.js";
import { fixture, has, lacks, writtenIn } from "./support.js";

const { agent, desk, site, open } = await fixture({ approvalTimeout: 1 });
const SESSION = "9f8e7d6c5b4a39281706f5e4d3c2b1a0";
let requests = 0;
site.server.on("request", () => (requests += 1));
const visit = (host) =>
  agent.do("navigate", {
    url: site.route((request, response) => {
      const cookies = request.headers.cookie?.replace(SESSION, "right") ?? "none";
      response.setHeader("content-type", "text/html; charset=utf-8");
      response.end(
        `<p>Sent: ${cookies}.</p><script>document.write("Readable: " + document.cookie.split("; ").length + ". Stored: " + localStorage.cart)</script>`,
      );
    }, host),
  });
const cookieLine = (host, name, value, expires = 0) => [host, "FALSE", "/", "FALSE", expires, name, value].join("\t");
const importing = (content) => desk.run(["site", "import", desk.write("cookies.txt", content)]);

test("a session that Playwright saved signs the desk in, for good and as the owner", async () => {
  const browser = await launchBare();
  const page = await browser.newPage();
  const signIn = (_, response) =>
    response
      .writeHead(200, {
        "content-type": "text/html; charset=utf-8",
        "set-cookie": [`sid=${SESSION}; HttpOnly`, "theme=dark; Max-Age=9999"],
      })
      .end(`<script>localStorage.cart = "2 × rope"</script>`);
  await page.goto(site.route(signIn, "shop.localhost"));
  const path = join(desk.work, "state.json");
  await page.context().storageState({ path });
  await browser.close();

  const before = requests;
  const { out, err } = await desk.run(["site", "import", path]);
  has(out + err, "Imported 2 cookies and 1 stored item for shop.localhost");
  assert.equal(requests, before);
  lacks(await agent.do("tabs"), "shop.localhost");
  await desk.run(["stop"]);
  has(await visit("shop.localhost"), "sid=right", "theme=dark", "Readable: 1. Stored: 2 × rope");
  await agent.fails("expired", "evaluate", { expression: "1" });
  lacks(writtenIn(desk), SESSION);

  has((await desk.run(["site", "import", path])).err, "interactive terminal");
  has(await desk.inTerminal(`site import ${path}`), "Imported 2 cookies");
  await desk.inTerminal(`site clear ${site.url("", "shop.localhost")}`);
  has(await visit("shop.localhost"), "Sent: none", "Stored: undefined");
});

test("a cookie file is read as Windows saves it, and what is left out is named", async () => {
  for (const encoding of ["utf8", "utf16le"]) {
    const host = `${encoding}.localhost`;
    const lines = [
      "\ufeff# Netscape HTTP Cookie File",
      "",
      `#HttpOnly_${cookieLine(host, "sid", SESSION)}`,
      cookieLine(host, "theme", "dark", 4e9),
      cookieLine(host, "old", "1", 1),
      cookieLine(host, "bad", "a;b"),
    ];
    const { out } = await importing(Buffer.from(lines.join("\r\n"), encoding));
    has(out, "Imported 2 cookies", "1 expired cookie", 'did not take the cookie "bad"');
    has(await visit(host), "sid=right", "theme=dark", "Readable: 1.");
  }
  const { status, err } = await importing(
    `${cookieLine("half.localhost", "a", "1")}\nhalf.localhost FALSE / FALSE 0 b 2`,
  );
  assert.notEqual(status, 0);
  has(err, "line 2", "tabs");
  has(await visit("half.localhost"), "Sent: none");
});

test("no session goes to a site where an agent's script may live", async () => {
  await open("<p>Free", "free.localhost");
  await agent.read("1");
  has((await importing(cookieLine("free.localhost", "sid", SESSION))).err, "marlin site clear");
  has(await visit("free.localhost"), "Sent: none");
  await desk.inTerminal(`site clear ${site.url("", "free.localhost")}`);
  has((await importing(cookieLine("free.localhost", "sid", SESSION))).out, "Imported 1 cookie");
});
