import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually, fixture, has, lacks, OUT, ownDesk, tabOf } from "./support.js";

const { agent, desk, site, open } = await fixture({ approvalTimeout: 1 });
const PASSWORD = "Right & true 7";
const html = { "content-type": "text/html" };
const visitor = site.route((request, response) =>
  response
    .writeHead(200, html)
    .end(`<p>Cookies: ${request.headers.cookie ?? "none"}</p><a href="" target=_blank>Again</a>
    <script>document.write("Stored: " + localStorage.note)</script>`),
);
const leave = (name) => open(`<script>document.cookie = "who=${name}"; localStorage.note = "${name}"</script>`);
const openPrivately = (url) => agent.do("new_tab", { url, private: true });

test("a private tab shares its data with its popups and with no other tab", async () => {
  await leave("owner");
  const first = await openPrivately(visitor);
  has(first, `${tabOf(first)} private`, "Cookies: none", "Stored: undefined");
  assert.deepEqual(await agent.read("[innerWidth, innerHeight]"), [1280, 720]);
  await leave("guest");
  await agent.do("navigate", { url: visitor });
  has(await agent.click("Again"), " private ", "who=guest", "Stored: guest");
  await agent.do("close_tab", { tab: tabOf(first) });
  has(await agent.do("history", { action: "reload" }), "who=guest");
  await agent.do("close_tab");
  has(await openPrivately(visitor), "Cookies: none", "Stored: undefined");
  await openPrivately();
  const ordinary = await agent.do("new_tab", { url: visitor });
  has(ordinary, "who=owner", "Stored: owner");
  lacks(ordinary.split("\n")[0], "private");
});

test("script asks nobody in a private tab, and never shares one with a secret", async () => {
  const home = site.page("<h1>Orders</h1><a href=/out>Sign out</a>", "shop.localhost");
  const form = site.page(
    `<form method=post action="${home}"><input aria-label=Username><input aria-label=Password type=password><button>Sign in</button></form>
     <a href="" target=_blank>Popup</a>`,
    "shop.localhost",
  );
  await desk.store("shop", form, PASSWORD, "--username", "kit");
  await openPrivately(form);
  assert.equal(await agent.read("localStorage.planted = 1"), 1);
  has(await agent.fails("refused", "login"), "new private tab");
  await agent.click("Popup");
  await agent.fails("refused", "fill_secret", { ref: agent.ref("Password"), name: "shop" });

  // That script is no obstacle to the profile, whose own sessions still need the owner.
  await agent.do("new_tab", { url: form });
  has(await agent.do("login"), "# Orders");
  await agent.fails("expired", "evaluate", { expression: "1" });

  await openPrivately(form);
  has(await agent.do("login"), "# Orders");
  has(await agent.fails("refused", "evaluate", { expression: "1" }), "has had a secret");
});

test("downloads, prompts and file addresses are guarded in a private tab", async () => {
  const attachment = { "content-disposition": "attachment; filename=notes.txt" };
  const file = site.route((_, response) => response.writeHead(200, attachment).end("content"));
  let wasCutOff = false;
  const huge = site.route((_, response) => {
    response.on("close", () => (wasCutOff = true));
    response.writeHead(200, { ...attachment, "content-length": 3e8 }).write(Buffer.alloc(9000));
  });
  await openPrivately(
    site.page(`${OUT}<a href="${file}">Save</a>
      <button onclick="navigator.clipboard.readText().then(() => say('read'), () => say('denied'))">Paste</button>
      <button onclick="navigator.geolocation.getCurrentPosition(() => {})">Locate</button>`),
  );
  has(await agent.click("Save"), join(desk.home, "downloads", "notes.txt"));
  has(await agent.click("Paste"), "denied");
  has(await agent.click("Locate"), "know the location");
  await agent.fails("expired", "handle_dialog", { accept: true });
  await agent.fails("refused", "navigate", { url: `file://${desk.write("a.txt", "local")}` });
  await open(`<iframe hidden src="${huge}"></iframe>`);
  await eventually(() => wasCutOff && readdirSync(join(desk.home, "downloads")).length === 1);
});

test("a form is not sent again from a private tab without a yes", async () => {
  let orders = 0;
  const order = site.route((_, response) => response.writeHead(200, html).end(`Order ${++orders}`));
  await openPrivately(site.page(`<form method=post action="${order}"><button>Buy</button></form>`));
  await agent.click("Buy");
  has((await agent.call("history", { action: "reload" })).text, "send the form again");
  assert.equal(orders, 1);
});

test("a private tab does not come back, and is in no history", async (context) => {
  const own = ownDesk(context);
  const tool = async (name, args = {}) => (await own.run(["tool", name, JSON.stringify(args), "--agent", "kit"])).out;
  await tool("new_tab", { private: true, url: `${visitor}?only-here` });
  await own.run(["stop"]);
  lacks(readFileSync(join(own.home, "desk.json"), "utf8"), "only-here");
  lacks(readFileSync(join(own.home, "profile/Default/History"), "latin1"), "only-here");
  lacks((await tool("snapshot")) + (await tool("tabs")), "only-here");
});

test("script in a private tab gets no stored password that a page shows to strangers", async () => {
  const [text, field] = [`<p>${PASSWORD}`, `<input type=password value="${PASSWORD}">`].map((page) =>
    site.page(page, "open.localhost"),
  );
  await desk.store("open", new URL(text).origin, PASSWORD);
  const spell = { expression: "[...document.querySelector('input')?.value ?? document.body.innerText].join('-')" };
  for (const url of [text, field]) {
    await openPrivately(site.page("<p>Harmless", "open.localhost"));
    await agent.do("evaluate", spell);
    await agent.do("navigate", { url });
    await agent.fails("refused", "evaluate", spell);
  }
});
