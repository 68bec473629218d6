import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import Ajv from "ajv/dist/2020.js";
import { BINARY, ROOT } from "../harness/desk.js";
import { eventually, fixture, has, lacks, OUT } from "./support.js";
import { click, runTask, text } from "./task-support.js";

const { desk, site } = await fixture();
const run = (task, ...flags) => runTask(desk, task, ...flags);
const example = (name) => join(ROOT, "examples", name);

/** A page whose button tells the server of each click. */
function counting(html) {
  const page = { clicks: 0 };
  const tally = site.route((_, response) => response.end(String(++page.clicks)));
  page.start = site.page(`${OUT}<script>const tell = async () => (await fetch("${tally}")).text()</script>${html}`);
  return page;
}

test("a wrong file is refused with its place, before the desk starts", async () => {
  const good = { do: click("Go"), check: [text("Done")] };
  const wrong = (step, more) => ({ start: "example.org", steps: [good, step], done_when: [text("Done")], ...more });
  const checking = (check) => wrong({ ...good, check: [check] });
  for (const [task, ...words] of [
    [wrong({ do: click("Go") }), "steps[1].check", "at least one check"],
    [wrong(good, { done_when: [] }), "done_when"],
    [wrong({ ...good, do: { action: "klick" } }), "steps[1].do", "klick", "line "],
    [wrong({ ...good, do: { action: "press", key: "Enter" } }, { forbid: ["press"] }), "steps[1].do.action", "forbid"],
    [wrong(good, { actions_allow: ["type"] }), "steps[0].do.action", "actions_allow"],
    [wrong(good, { forbid: ["evalute"] }), "forbid[0]"],
    [wrong({ ...good, do: { action: "click" } }), "steps[1].do", "either ref"],
    [wrong({ ...good, do: { action: "type", name: "A", txt: "b" } }), "steps[1].do", "txt"],
    [wrong({ ...good, do: { action: "fill_secret", name: "Password" } }), "steps[1].do", '"secret"'],
    [checking({ type: "url", op: "~=", value: "(" }), "steps[1].check[0]", "pattern"],
    [checking({ type: "count", value: "p", op: "<", expect: 1 }), "steps[1].check[0].op"],
    [checking({ type: "url", value: "" }), "checks nothing"],
    [checking({ type: "request", value: "" }), "checks nothing"],
    [checking({ type: "request", value: "/pay", op: "!=" }), "steps[1].check[0]", "contains"],
    [checking({ type: "request", value: "/pay", status: 99 }), "100 to 599"],
    [checking({ type: "url", value: "/pay", method: "POST" }), "only a request check"],
    [wrong(good, { done_when: [{ type: "request", value: "/pay" }] }), "done_when[0]"],
    [wrong(good, { max_steps: 1 }), "max_steps"],
    [wrong(good, { format: 2 }), "update Marlin"],
    [wrong(good, { id: "../up" }), "id: "],
    ['{"steps": [\n{"do": }', "line 2"],
    [Buffer.from("\ufeff{}", "utf16le"), "UTF-8"],
  ]) {
    const { status, err, folder } = await run(task);
    assert.deepEqual([status, existsSync(folder)], [2, false], err);
    has(err, ...words);
  }
  assert.equal((await desk.status()).running, false);
});

test("the published schema is the binary's, and agrees with it", async () => {
  const published = readFileSync(join(ROOT, "docs/task.schema.json"), "utf8");
  assert.equal(published, (await desk.run(["run", "--schema"])).out, "marlin run --schema > docs/task.schema.json");
  const fits = new Ajv({ strict: false }).compile(JSON.parse(published));
  for (const name of readdirSync(example(""))) {
    assert(fits(JSON.parse(readFileSync(example(name), "utf8"))), JSON.stringify(fits.errors));
    assert.equal((await desk.run(["run", "--check", example(name)])).status, 0);
  }
  const doing = (action, check = [text("a")]) => fits({ steps: [{ do: action, check }], done_when: [text("a")] });
  assert(doing({ action: "history", go: "back" }) && doing({ action: "drag", from: { name: "A" }, to: "e2" }));
  assert(!doing(click("A"), []) && !doing({ action: "klick" }) && !doing({ action: "type", name: "A" }));
});

test("the examples pass and fail as they say, and leave their records", async () => {
  const passed = await run(readFileSync(example("order.json")));
  assert.equal(passed.status, 0, passed.err);
  has(passed.out, '3/3 click "Pay" ... ok', "order passed");
  const kinds = passed.events.map(({ event }) => event);
  assert.deepEqual(kinds, ["started", ...Array(4).fill(["step_started", "step_ended"]).flat(), "ended"]);

  const { status, err, result, report, folder } = await run(readFileSync(example("dead-button.json")));
  assert.deepEqual([status, result.ok, result.code, result.failed_step], [1, false, "check_failed", 1]);
  assert.equal(result.steps.at(-1).step, 1);
  has(err, 'expected text "Saved" visible, but it is not there');
  has(report, readFileSync(join(folder, result.screenshot), "base64"), "1 more step did not run", "nothing changed");
  lacks((await desk.run(["tool", "tabs"])).out, "Draft");
});

test("checks poll, and see frames and shadow roots", async () => {
  const late = `<p class=hit>Inner</p><label>Code <input value=77></label><script>
    onmessage = () => setTimeout(() => document.body.append("Arrived late"), 700)</script>`;
  const start = site.page(`<title>Outer</title><button onclick="frames[0].postMessage(1, '*')">Send</button>
    <iframe src="${site.page(late, "localhost")}"></iframe><div id=a></div><div id=b></div><p hidden>Unseen</p><script>
    a.attachShadow({ mode: "open" }).innerHTML = "<p class=hit>Open root";
    const closed = b.attachShadow({ mode: "closed" });
    closed.innerHTML = "<p class=hit>Closed root</p><div></div>";
    closed.lastChild.attachShadow({ mode: "closed" }).innerHTML = "<p class=hit>Nested root";</script>`);
  const { status, err } = await run({
    start,
    steps: [{ do: click("Send"), check: [text("Arrived late"), text("Nested root"), text("Unseen", "absent")] }],
    done_when: [
      { type: "count", value: "p.hit", expect: 4 },
      { type: "value", name: "Code", op: ">=", expect: 70 },
      { type: "url", op: "~=", value: "^http://127\\.0\\.0\\.1:\\d+/" },
      { type: "title", op: "==", value: "Outer" },
      { type: "eval", value: "[frames.length, 5]", op: "contains", expect: 1 },
    ],
  });
  assert.equal(status, 0, err);
});

test("only done_when decides, and typed text does not pass for shown", async () => {
  const { status, result, report } = await run({
    start: site.page("<label>Note <input></label><p>&lt;script&gt;alert(1)&lt;/script&gt;"),
    timeout_ms: 200,
    steps: [
      { do: { action: "type", name: "Note", text: "Milk" }, check: [{ type: "value", name: "Note", expect: "Milk" }] },
    ],
    done_when: [text("Milk"), { type: "value", name: "Nothing", op: "!=", expect: "x" }],
  });
  assert.deepEqual(
    [status, result.steps[1].ok, ...result.done_when.map(({ holds }) => holds)],
    [1, true, false, false],
  );
  has(report, "&lt;script&gt;alert(1)");
  lacks(report, "<script");
});

test("a failed check repeats a click only as often as retries says", async () => {
  for (const [retries, clicks, status] of [
    [undefined, 1, 1],
    [5, 3, 0],
  ]) {
    const page = counting(`<button onclick="tell().then((count) => say('Count ' + count))">Buy</button>`);
    const steps = [{ do: click("Buy"), check: [{ ...text("Count 3"), timeout_ms: 400 }], retries }];
    const ran = await run({ start: page.start, steps, done_when: [text("Count")] });
    assert.deepEqual([ran.status, page.clicks], [status, clicks], ran.err);
  }
});

test("a click that did not reach the page is tried again, and lands once", async () => {
  const page = counting(`<h1>Buy</h1><dialog>Wait</dialog><script>
    const cover = document.querySelector("dialog");
    cover.showModal();
    setTimeout(() => out.insertAdjacentHTML("afterend", "<button onclick='tell().then(() => say(\`Bought\`))'>Buy</button>"), 1500);
    setTimeout(() => cover.close(), 2500)</script>`);
  const steps = [{ do: click("Buy"), check: [text("Bought")], timeout_ms: 20_000 }];
  const { status, err } = await run({ start: page.start, steps, done_when: [text("Bought")] });
  assert.deepEqual([status, page.clicks], [0, 1], err);
});

test("expect_fail wants a failure, and the right one", async () => {
  const task = (action, expect_fail) => ({
    start: site.page("<button>Fine</button>"),
    steps: [{ do: action, check: [text("Fine")], expect_fail }],
    done_when: [text("Fine")],
  });
  const forbidden = { action: "navigate", url: "chrome://version" };
  assert.equal((await run(task(forbidden, "refused"))).status, 0);
  has((await run(task(forbidden, "covered"))).err, "expected to fail as covered", "refused");
  has((await run(task(click("Fine"), true))).err, "it worked");
});

test("secrets appear in a run's records by name only", async () => {
  await desk.store("shop", site.url(""), "tide-table-77\n");
  const { status, out, err, folder, result } = await run({
    goal: "Use tide-table-77",
    start: site.page(`${OUT}<label>Password <input type=password onchange="say('Got ' + value)"></label>
      <label>PIN <input type=password></label>`),
    timeout_ms: 200,
    steps: [
      { do: { action: "fill_secret", name: "Password", secret: "shop" }, check: [{ type: "count", value: "input" }] },
      { do: { action: "type", name: "PIN", text: "q7z" }, check: [text("Got [hidden]")] },
    ],
    done_when: [text("tide-ta")],
  });
  assert.deepEqual([status, result.failed_step], [1, null], err);
  const texts = ["events.jsonl", "result.json", "report.html"].map((name) => readFileSync(join(folder, name), "utf8"));
  const all = [out, err, ...texts].join().replace(/base64,[^"]*/g, "");
  has(all, 'fill_secret "Password" "shop"');
  lacks(all, "tide-table", "q7z");
});

test("an interrupted run stops, closes its tab and still leaves a result", async () => {
  const [file, folder] = ["slow.json", "slow"].map((name) => join(desk.work, name));
  const task = {
    start: site.page("<title>Slow</title>"),
    goal: "Wait",
    timeout_ms: 60_000,
    done_when: [text("Never")],
  };
  writeFileSync(file, JSON.stringify({ ...task, steps: [{ do: { action: "snapshot" }, check: task.done_when }] }));
  const child = spawn(BINARY, ["run", file, "--out", folder], { env: desk.env });
  let live = "";
  child.stdout.on("data", (text) => (live += text));
  await eventually(() => live.includes("1/1 snapshot"));
  child.kill("SIGINT");
  assert.equal((await once(child, "close"))[0], 1);
  assert.equal(JSON.parse(readFileSync(join(folder, "result.json"), "utf8")).code, "cancelled");
  await eventually(async () => !(await desk.run(["tool", "tabs"])).out.includes("Slow"));
});
