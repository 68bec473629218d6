import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { test } from "node:test";
import { eventually, fixture, has, lacks, OUT, tabOf } from "./support.js";

const { desk, agent, site, open } = await fixture();

test("a confirm and a prompt are told at once, block only their own tab, and can be answered", async () => {
  const other = await desk.agent();
  await open(`<button onclick="say(confirm('Sure?') + ' ' + prompt('Name?', 'x'))">Ask</button>${OUT}`);
  has(await agent.click("Ask"), "Browser events", 'a confirm dialog "Sure?"');
  has(await agent.fails("dialog", "snapshot"), "handle_dialog");
  has(await other.do("navigate", { url: site.page("<p>Elsewhere") }), "Elsewhere");
  has(await agent.do("tabs"), " dialog");
  has(await agent.do("handle_dialog", { accept: false }), 'a prompt dialog "Name?"');
  has(await agent.do("handle_dialog", { accept: true, text: "Kit" }), "false Kit");
  await agent.fails("no_dialog", "handle_dialog", { accept: true });
});

test("alerts on load and on a timer are told", async () => {
  has(
    await open("<script>alert('Hello')</script><p>After<script>setTimeout(() => alert('Later'), 1200)</script>"),
    'an alert dialog "Hello"',
  );
  has(await agent.do("handle_dialog", { accept: true }), "After");
  has(await agent.fails("dialog", "wait", { text: "never" }), '"Later"');
  has(await open("<p>Next"), "Next");
});

test("a leave-page prompt can be refused or accepted", async () => {
  await open("<input aria-label=Draft><script>onbeforeunload = (event) => event.preventDefault()</script>");
  await agent.type("Draft", "unsaved");
  const url = site.page("<p>Arrived");
  has(await agent.do("navigate", { url }), "whether to leave");
  await agent.do("handle_dialog", { accept: false });
  has(await agent.do("snapshot"), "unsaved");
  await agent.do("navigate", { url });
  has(await agent.do("handle_dialog", { accept: true }), "Arrived");
});

test("a sign-in popup goes to the agent that opened it, which then returns to the opener", async () => {
  const bystander = await desk.agent();
  await bystander.do("navigate", { url: site.page("<p>Mine") });
  const provider = site.page(
    `<title>Provider</title><button onclick="opener.postMessage('kit', '*'); window.close()">Allow</button>`,
    "b.localhost",
  );
  const opener =
    await open(`<button onclick="const popup = window.open('', '', 'popup'); setTimeout(() => popup.location = '${provider}', 150)">Sign in</button>
    ${OUT}<script>onmessage = async (event) => say(await (await fetch("${site.slow("Welcome ", 80)}")).text() + event.data)</script>`);
  has(await agent.click("Sign in"), 'opened by this page: "Provider"; it is your tab now', 'button "Allow"');
  has(await agent.click("Allow"), "Welcome kit", `your tab is ${tabOf(opener)} now`);
  has(await agent.do("snapshot"), "Sign in");
  lacks(await bystander.do("snapshot"), "Browser events", "Allow");
});

test("tabs are opened, found, switched and closed", async () => {
  const first = tabOf(await open(`<a target=_blank href="${site.page("<title>Help</title><p>Helpful")}">Help</a>`));
  has(await agent.click("Help"), "Helpful");
  has(await agent.do("switch_tab", { tab: first }), 'link "Help"');
  const help = tabOf(await agent.do("wait_for_tab", { match: "help" }));
  const third = tabOf(await agent.do("new_tab", { url: site.page("<title>Third</title>") }));
  assert.match(await agent.do("tabs"), new RegExp(`${third} "Third" \\S+ current`));
  has(await agent.do("snapshot", { tab: help }), "Helpful");
  has(await agent.do("close_tab", { tab: help }), `your tab is ${third}`);
  has(await agent.do("close_tab"), `your tab is ${first}`);
  await agent.fails("no_tab", "snapshot", { tab: help });
  await agent.fails("timeout", "wait_for_tab", { match: "nothing like it", timeoutMs: 50 });
});

const file = (name, content, headers = {}) =>
  site.route((request, response) => {
    const disposition = `attachment; filename*=UTF-8''${encodeURIComponent(name)}`;
    response.writeHead(200, { "content-disposition": disposition, ...headers }).end(content(request));
  });

function downloaded(reply) {
  const path = /^- t\d+ downloaded to "?(.*?)"?$/m.exec(reply)?.[1];
  assert(path, reply);
  assert.equal(dirname(path), join(desk.home, "downloads"));
  return [basename(path), readFileSync(path, "utf8")];
}

test("downloads are reported with their real paths", async () => {
  const pdf = site.route((_, response) =>
    response.writeHead(200, { "content-type": "application/pdf" }).end("%PDF-1.4"),
  );
  const slow = site.slow("slow", 400);
  await open(`<script>document.cookie = "key=1"</script><a href="${file("报告.txt", (request) => request.headers.cookie)}">Cookie</a>
    <a href="${file("../../.evil", () => "x")}" target=_blank>Evil</a><a href="${pdf}">Paper</a><a href="${slow}" download=slow.html>Slow</a>
    <button onclick="Object.assign(document.createElement('a'), { href: window.URL.createObjectURL(new Blob(['made'])), download: 'blob.txt' }).click()">Blob</button>`);
  assert.deepEqual(downloaded(await agent.click("Cookie")), ["报告.txt", "key=1"]);
  assert.deepEqual(downloaded(await agent.click("Cookie")), ["报告 (2).txt", "key=1"]);
  assert.deepEqual(downloaded(await agent.click("Blob")), ["blob.txt", "made"]);
  assert.deepEqual(downloaded(await agent.click("Slow")), ["slow.html", "slow"]);
  assert.match(downloaded(await agent.click("Paper")).join(" "), /\.pdf %PDF/);
  assert.match(downloaded(await agent.click("Evil"))[0], /^[^./].*evil/);
  assert.equal(downloaded(await agent.do("navigate", { url: file("direct.csv", () => "a,b") }))[1], "a,b");
  has(await agent.do("snapshot"), 'link "Cookie"');
});

test("a broken transfer is reported as a failure", async () => {
  const broken = site.route((_, response) => {
    response.writeHead(200, { "content-disposition": "attachment; filename=half.zip", "content-length": 90_000 });
    response.write(Buffer.alloc(9000), () => setTimeout(() => response.destroy(), 50));
  });
  await open(`<a href="${broken}">Half</a>`);
  await agent.click("Half");
  await eventually(async () => agent.seen.includes('the download of "half.zip" failed') || !(await agent.do("tabs")));
  lacks(agent.seen, "downloaded to");
});

test("a page that asks to be printed does not stop", async () => {
  await open("<button onclick=\"print(); this.textContent = 'Printed'\">Print</button>");
  has(await agent.click("Print"), "Printed", "asked to be printed; pdf saves it");
});

test("a batch does not call a tab the agent's once it has left that tab", async () => {
  await open(`<a target=_blank href="${site.page("<title>Log</title><p>Lines")}">Log</a>`);
  const opening = { do: { action: "click", name: "Log" } };
  const reply = await agent.do("batch", { steps: [opening, { do: { action: "close_tab" } }] });
  has(reply, "opened by");
  lacks(reply, "it is your tab now");
  has(await agent.do("batch", { steps: [opening] }), "it is your tab now");
});
