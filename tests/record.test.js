import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { ROOT } from "../harness/desk.js";
import { fixture, has, lacks, OUT } from "./support.js";
import { click, runTask, till } from "./task-support.js";

const { desk, site, agent } = await fixture();

async function record(...flags) {
  const { status, out, err } = await desk.run(["record", ...flags]);
  assert.equal(status, 0, err);
  return { content: out, task: JSON.parse(out), warnings: err };
}

async function replay(content) {
  const { status, err } = await runTask(desk, content);
  assert.equal(status, 0, `${err}\n${content}`);
}

test("a session is recorded by role and name, and replays after a restart", async () => {
  has((await desk.run(["record"])).err, "no_steps: ");
  await desk.store("shop", site.url(""), "tide-table-77\n");
  let order = 1041;
  let isBroken = false;
  const placed = site.route((_, response) => {
    site.routes.set(`/orders/${++order}`, (_, page) =>
      page.end(`<!doctype html><h1>Order ${order} is on its way</h1>`),
    );
    response.writeHead(isBroken ? 204 : 303, { location: `/orders/${order}` }).end();
  });
  const row = (name) => `<li>${name} <button onclick="say('${name} is in the basket')">Add</button>`;
  const shop = `${OUT}<ul>${row("Compass")}${row("Rope")}</ul><form action="${placed}" method=post onsubmit="return confirm('Pay 17 EUR now?')">
    <label>Email <input></label><label>Password <input type=password></label><label><input type=checkbox> Wrap</label>
    <label>Delivery <select><option>Standard<option>Express</select></label><button>Pay</button></form>`;
  await agent.do("navigate", { url: site.page(shop) });
  await agent.do("find", { text: "Rope" });
  await agent.click('"Add"');
  await agent.fails("no_option", "select_option", { ref: agent.ref("Delivery"), value: "Pigeon" });
  await agent.type("Email", "kit@example.org");
  await agent.do("fill_secret", { ref: agent.ref("Password"), name: "shop" });
  await agent.do("batch", {
    steps: [{ do: click("Wrap") }, { do: { action: "select_option", name: "Delivery", value: "Express" } }],
  });
  await agent.click("Pay");
  await agent.do("handle_dialog", { accept: true });

  has((await desk.run(["record", "--out", "buy.json"])).out, "7 steps");
  assert.equal((await desk.run(["record", "--out", "buy.json"])).status, 2);
  const content = readFileSync(join(desk.work, "buy.json"), "utf8");
  const { id, steps } = JSON.parse(content);
  assert.equal(id, "buy");
  assert.deepEqual(steps[0], {
    do: { action: "click", role: "button", name: "Add", in: "Rope", exact: true },
    check: [{ type: "text", value: "Rope is in the basket" }],
  });
  assert.deepEqual(steps[2].do, { action: "fill_secret", role: "textbox", name: "Password", secret: "shop" });
  lacks(content, '"ref"', "tide-table", "Pigeon", "1042");

  await desk.run(["stop"]);
  await replay(content);
  assert.equal(order, 1043);
  isBroken = true;
  const broken = await runTask(desk, {
    ...JSON.parse(content),
    steps: [...steps.slice(0, 6), { ...steps[6], timeout_ms: 300 }],
  });
  assert.deepEqual([broken.status, broken.result.failed_step], [1, 7]);
});

test("typed passwords are left out, and weak checks are pointed out", async () => {
  const other = await desk.agent("--agent", "typist");
  await other.do("navigate", { url: site.page("<label>PIN <input type=password></label><button>Idle</button>") });
  await other.type("PIN", "q7z");
  await other.do("press", { key: "§" });
  await other.click("Idle");
  const { content, warnings } = await record("--agent", "typist");
  lacks(content, "q7z", "§");
  has(warnings, "step 1: a password was left out", "step 3: no check could show its effect");
  const { task } = await record("--last", "1");
  assert.deepEqual([task.steps.length, task.start.startsWith(site.url("/"))], [1, true]);
});

test("a replay does not type the mark of a password that was left out", async () => {
  await agent.do("navigate", { url: site.page("<label>PIN <input type=password></label>") });
  await agent.do("type", { name: "PIN", text: "q7z" });
  await agent.do("task", { save: "pin" });
  has(await agent.fails("bad_argument", "task", { name: "pin" }), "was not typed");
});

test("a click with no visible effect is proved by its request, or else marked as unproved", async () => {
  const [save, beat] = [till(site, 204), till(site, 204)];
  let isBroken = false;
  const url = site.route((_, response) =>
    response.writeHead(200, { "content-type": "text/html" }).end(`${OUT}<button>Idle</button>
      <button onclick="${isBroken ? "" : `fetch('${save.url}?at=' + Date.now(), { method: 'POST' })`}">Save</button><script>
      say("It is 9:15:0");
      setInterval(() => { say("It is 9:15:" + Date.now()); fetch("${beat.url}", { method: "POST" }) }, 40)</script>`),
  );
  const other = await desk.agent("--agent", "saver");
  await other.do("navigate", { url });
  await other.click("Idle");
  await other.click("Save");
  const { content, task, warnings } = await record("--agent", "saver");
  has(warnings, "step 1: no check could show its effect, so it is marked as unproved");
  assert.deepEqual([task.steps[0].unproved, task.steps[1].unproved], [true, undefined]);
  const address = `${save.url.replace(/[.-]/g, "\\$&").replace(/\d+$/, "\\d+")}($|[?#;])`;
  assert.deepEqual(task.steps[1].check, [
    { type: "request", op: "~=", value: address, method: "POST", status: "2xx" },
    { type: "error", state: "absent" },
  ]);

  const { status, out, err, result, report } = await runTask(desk, content);
  assert.deepEqual(
    [status, result.unproved, ...result.steps.map((step) => step.unproved)],
    [0, true, false, true, false],
    err,
  );
  has(out, '"Idle" ... UNPROVED', "but step 1 is unproved");
  has(report, "It passed, but step 1 is unproved");
  isBroken = true;
  const broken = await runTask(desk, { ...task, timeout_ms: 1000 });
  assert.deepEqual([broken.status, broken.result.failed_step], [1, 2]);
});

test("a long text is cut between words, and a dead submit is not proved by what was typed", async () => {
  const other = await desk.agent("--agent", "wordy");
  const long = "Your subscription preferences have been updated and acknowledged everywhere";
  await other.do("navigate", {
    url: site.page(`${OUT}<label>Note <input></label><button onclick="say('${long}')">Go</button>`),
  });
  await other.click("Go");
  await other.type("Note", "Milk", { submit: true });
  const { content, task } = await record("--agent", "wordy");
  assert.deepEqual([task.steps[0].check[0].value.endsWith("updated and"), task.steps[1].unproved], [true, true]);
  await replay(content);
});

test("a recording says when its first steps are no longer kept", async () => {
  const other = await desk.agent("--agent", "marathon");
  await other.do("navigate", { url: site.page("Start") });
  for (let round = 0; round < 2; round += 1) {
    await other.do("batch", { steps: Array(100).fill({ do: { action: "wait", text: "Start" } }) });
  }
  const { task, warnings } = await record("--agent", "marathon");
  assert.equal(task.steps.length, 200);
  has(warnings, "lacks 1 earlier step");
});

test("a change of tab replays without the tabs' ids", async () => {
  const other = await desk.agent("--agent", "hopper");
  const popup = site.page(`${OUT}<button onclick="say('Agreed')">Agree</button>`);
  await other.do("navigate", {
    url: site.page(`${OUT}<a href="${popup}" target=_blank>Terms</a><button onclick="say('Sent off')">Send</button>`),
  });
  await other.click("Terms");
  await other.click("Agree");
  await other.click("Send");
  await replay((await record("--agent", "hopper")).content);
});

test("a session in a real application replays", async () => {
  const other = await desk.agent("--agent", "lister");
  const apps = site.folder(join(ROOT, "node_modules/todomvc/examples")).replace("127.0.0.1", "todo.localhost");
  await other.do("navigate", { url: `${apps}/react/index.html` });
  for (const todo of ["Buy milk", "Walk the dog"]) await other.type("textbox", todo, { submit: true });
  await other.click("checkbox");
  await other.click('link "Active"');
  const { content } = await record("--agent", "lister");
  await other.read("localStorage.clear()");
  await replay(content);
});

test("the id of a new record is no part of its check", async () => {
  let made = 0;
  const create = site.route((_, response) =>
    response.writeHead(303, { location: `/ticket/${++made}#comment:${made}` }).end(),
  );
  for (const id of [1, 2])
    site.routes.set(`/ticket/${id}`, (_, response) =>
      response
        .setHeader("content-type", "text/html")
        .end(`<h1>${id} ${id === 1 ? "second" : "minutes"} ago</h1>Created`),
    );
  const other = await desk.agent("--agent", "filer");
  await other.do("navigate", { url: site.page(`<form method=post action="${create}"><button>Create</button></form>`) });
  await other.click("Create");
  const { start, steps } = JSON.parse((await desk.run(["record", "--agent", "filer"])).out);
  await other.do("navigate", { url: start });
  await other.do("batch", { steps });
  assert.equal(made, 2);
});

test("a replay acts in the row that was recorded, and not in one whose name only holds it", async () => {
  let names = ["Rope", "Tea"];
  const row = (name) => `<li>${name} <button onclick="say('Added: ${name}')">Add</button>`;
  const url = site.route((_, response) =>
    response.setHeader("content-type", "text/html").end(`${OUT}<ul>${names.map(row).join("")}</ul>`),
  );
  const other = await desk.agent("--agent", "taster");
  await other.do("navigate", { url });
  await other.click('"Add"');
  const { content } = await record("--agent", "taster");
  names = ["Rope", "Green Tea"];
  const { status, err } = await runTask(desk, content);
  assert.equal(status, 1, err);
  has(err, "no_match");
});

test("a replay fails when its form comes back, or when what was typed is dropped", async () => {
  let [answer, notes] = ["stores", []];
  const page = () =>
    `<form method=post><input name=note aria-label=Note><button>Send</button></form><p>${notes.join("<p>")}`;
  const url = site.route(async (request, response) => {
    const isPost = request.method === "POST";
    if (isPost && answer === "stores") notes.push(new URLSearchParams(await text(request)).get("note"));
    if (isPost && answer !== "refuses") response.writeHead(302, { location: `${url}?sent` }).end();
    else
      response
        .writeHead(200, { "content-type": "text/html" })
        .end(page() + (request.url.includes("?") || isPost ? "<h1>History</h1>" : ""));
  });
  await agent.do("navigate", { url });
  await agent.do("type", { name: "Note", text: "Tide checked" });
  await agent.do("click", { name: "Send" });
  await agent.do("task", { save: "noting" });
  answer = "refuses";
  has(await agent.fails("check_failed", "task", { name: "noting" }), "status 302");
  [answer, notes] = ["drops", []];
  has(await agent.fails("check_failed", "task", { name: "noting" }), "Tide checked");
  answer = "stores";
  await agent.do("task", { name: "noting" });
});

test("a replay fails if the site turns a write down with status 200, and says so only for a moment", async () => {
  let answer = "";
  const saving = site.route((_, response) => response.end(answer));
  const save = `fetch('${saving}', { method: 'POST' }).then((reply) => reply.text()).then((text) => {
    say('Back at the list'); note.textContent = text; setTimeout(() => note.remove(), 2000) })`;
  await agent.do("navigate", {
    url: site.page(`${OUT}<p id=note class=toast-error></p><button onclick="${save}">Save</button>`),
  });
  await agent.click("Save");
  const { content } = await record("--last", "2");
  await replay(content);
  answer = "That name is taken";
  const { status, result } = await runTask(desk, content);
  assert.equal(status, 1);
  has(result.failure, 'the page says "That name is taken"');
});

test("a button is not recorded by the counter of a pager beside it", async () => {
  const tool = (words) => `<button class=tool onclick="say('${words}')"><svg width=16 height=16></svg></button>`;
  const count = `<script>counter.textContent = (localStorage.seen = +(localStorage.seen ?? 3) + 1) + " of 10"</script>`;
  const { text } = await agent.call("navigate", {
    url: site.page(`<div>${tool("Marked")}${tool("Commented")}<span id=counter></span></div>${OUT}${count}`),
  });
  await agent.do("click", { ref: [...text.matchAll(/\[(e\d+)\] button/g)][1][1] });
  await replay((await record("--last", "2")).content);
});
