import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, test } from "node:test";
import { launchBare } from "../harness/bare.js";
import { openConsole } from "../harness/console.js";
import { BINARY } from "../harness/desk.js";
import { begin, breaksOff, calls, chunk, ending, goesOn, modelOn, refuses, says } from "./model-server.js";
import { eventually, fixture, has, lacks, OUT, tabOf } from "./support.js";
import { click, runTask, start, startTask, text, till } from "./task-support.js";

const KEY = "sk-or-v1-not-a-real-key";
const { desk, site } = await fixture();
const model = modelOn(site);
const shop = site.page(`${OUT}<title>Shop</title><button onclick="say('Paid in full')">Pay</button>`);
const chat = (...words) => desk.run(["chat", ...words]);
const lastSent = (request = model.requests.at(-1)) => request.messages.at(-1).content;
const clickIt = ["click", (page) => ({ ref: /\[(e\d+)\] button/.exec(page)[1] })];

await desk.store("chat", site.url(""), `${KEY}\n`);
beforeEach(() => desk.configure({ chatUrl: `${model.url}/`, chatModel: "test/model", chatSteps: 12 }));

test("with no key it says how to store one, and a key goes only to its own origin", async () => {
  desk.configure({});
  const { status, err } = await chat("Hello");
  assert.equal(status, 1);
  has(err, "no_key: ", "marlin secret set chat --origin https://openrouter.ai");

  desk.configure({ chatUrl: site.url("/api/v1", "localhost") });
  model.will(says("Hello"));
  has((await chat("Hello")).out, "Hello");
  assert.equal(model.requests[0].key, undefined);
});

test("it works in the browser, shows its calls, and remembers when told to", async () => {
  model.will(calls(["navigate", { url: shop }]), calls(clickIt), says("It is ", "paid."));
  const { status, out, err } = await chat("Pay", "the bill");
  assert.equal(status, 0, err);
  has(out, "> navigate {", '"Shop"', "> click {", "It is paid.\n");
  has(lastSent(), "Paid in full");
  const [{ key, model: name, tools }] = model.requests;
  assert.deepEqual([key, name, tools[0].function.name], [`Bearer ${KEY}`, "test/model", "navigate"]);
  has(readFileSync(join(desk.home, "audit.jsonl"), "utf8"), '"agent":"chat-cli","action":"click"');

  model.will(says("Yes"), says("What?"));
  assert.equal(JSON.parse((await chat("--continue", "--json", "Sure?")).out).text, "Yes");
  await desk.run(["chat"], { input: "\ufeff\r\nAgain?\r\n" });
  assert.deepEqual(
    model.requests.map(({ messages }) => messages.length),
    [8, 2],
  );
});

test("it streams, and Ctrl+C ends the request", async () => {
  model.will(goesOn("Let me think "));
  const child = spawn(BINARY, ["chat", "Think"], { env: desk.env });
  let live = "";
  child.stdout.on("data", (piece) => (live += piece));
  await eventually(() => live.includes("Let me think"));
  has((await chat("Me too")).err, "busy: ");
  const ended = Promise.all([once(child, "close"), model.closed]);
  child.kill("SIGINT");
  assert.equal((await ended)[0][0], 1);
});

test("at a terminal it goes on after a failure, and /new starts afresh", async () => {
  model.will(refuses(402, "No credit"), says("Second"), says("Third"));
  has(await desk.inTerminal("chat", "One\nTwo\n/new\nThree\n\u0004"), "you: ", "No credit", "Second", "Third");
  assert.deepEqual(
    model.requests.map(({ messages }) => messages.length),
    [2, 3, 2],
  );
});

test("it outlasts a rate limit and a broken stream, and gives up on a refused key", async () => {
  const halfACall = (response) =>
    begin(response).end(chunk({ tool_calls: [{ index: 0, id: "a", function: { name: "tabs", arguments: "{}" } }] }));
  model.will(halfACall, refuses(429, "Slow down", { "retry-after": "0" }), calls(["secrets"]), breaksOff, says("Here"));
  const { out } = await chat("Go");
  has(
    out,
    "broke off",
    'limits the rate (HTTP 429): "Slow down"; trying again in 0 s',
    "Provider disconnected",
    "Here",
  );
  lacks(out, "> tabs");

  model.will(refuses(401, `The key ${KEY} is disabled`));
  const refused = await chat("Go");
  has(refused.err, "model: ", "refused the key", "The key [hidden] is disabled");
  model.will(...Array(9).fill(refuses(503, "No provider", { "retry-after": "0" })));
  assert.deepEqual([(await chat("Go")).status, model.requests.length], [1, 5]);
});

test("a malformed or refused call goes back to the model, and later calls of that turn are not made", async () => {
  model.will(
    calls(["navigate", '{"url": "'], ["navigate", { url: shop }]),
    calls(["teleport", {}]),
    calls(["navigate", { url: "chrome://version" }]),
    says("Sorry"),
  );
  assert.equal((await chat("Go")).status, 0);
  const replies = model.requests.at(-1).messages.filter(({ role }) => role === "tool");
  const starts = replies.map(({ content }) => content.split(/[:,]/)[0]);
  assert.deepEqual(starts, ["bad_argument", "Not run", "unknown_tool", "refused"]);
});

test("it stops at its step limit, with its context still small", async () => {
  const long = site.page(Array.from({ length: 400 }, (_, line) => `<p>Line ${line} of a long page`).join(""));
  model.will(...Array(20).fill(calls(["navigate", { url: long }])));
  has((await chat("Read")).err, "step_limit: ", "12 steps");
  assert.equal(model.requests.length, 13);
  assert(lastSent().length > 7000);
  assert(model.requests.every(({ messages }) => JSON.stringify(messages).length < 45_000));
  model.will(says("Going on"));
  has((await chat("--continue", "Go on")).out, "Going on");
});

test("no secret goes to the model or comes out of it, and it cannot write to the terminal", async () => {
  await desk.store("shop", "https://shop.example", "open sesame 77\n");
  const thought = (piece) => chunk({ reasoning_details: [{ type: "reasoning.text", index: 0, ...piece }] });
  const call = { index: 0, function: { name: "navigate", arguments: { url: site.page("It is open sesame 77") } } };
  model.will(
    (response) =>
      begin(response).end(
        thought({ text: "Hm" }) +
          thought({ text: "m", signature: "s" }) +
          chunk({ tool_calls: [call] }) +
          ending("tool_calls"),
      ),
    says("Say open ", "ses", "ame 77 \u001b[2Jnow"),
  );
  const { out } = await chat("Try open sesame 77");
  has(out, "Say [hidden] [2Jnow");
  const { messages } = model.requests.at(-1);
  lacks(JSON.stringify(messages), "sesame", KEY);
  assert.deepEqual(messages[2].reasoning_details, [{ type: "reasoning.text", index: 0, text: "Hmm", signature: "s" }]);
});

test("a task with no steps is planned by the agent, within its rules, and done_when decides", async () => {
  const task = {
    goal: "Pay the bill",
    start: shop,
    forbid: ["evaluate"],
    timeout_ms: 100,
    done_when: [text("Paid in full")],
  };
  const cheat = { action: "evaluate", expression: "say('Paid in full')" };
  model.will(
    calls(["evaluate", { expression: cheat.expression }]),
    calls(["batch", { steps: [{ do: cheat }] }]),
    calls(["batch", { steps: [{ do: { action: "tabs" }, check: [{ type: "eval", value: cheat.expression }] }] }]),
    says("All done!"),
    calls(["batch", { steps: [{ do: click("Pay") }] }]),
    says("Now it is"),
  );
  const { status, err, report } = await runTask(desk, task);
  assert.equal(status, 0, err);
  const sent = model.requests.map((request) => lastSent(request));
  has(sent[0], "Pay the bill", 'text "Paid in full" visible', 'button "Pay"');
  for (const reply of sent.slice(1, 4)) has(reply, "refused: the task does not allow evaluate");
  has(sent[4], "You are not done");
  assert(!model.requests[0].tools.some((tool) => tool.function.name === "evaluate"));
  has(report, "The built-in agent", "Now it is");

  model.will(...Array(3).fill(says("Done, I promise")));
  const boast = await runTask(desk, task);
  assert.deepEqual([boast.status, boast.result.code], [1, "check_failed"]);
  model.will(...Array(3).fill(calls(["tabs"])));
  assert.equal((await runTask(desk, { ...task, max_steps: 2 })).result.code, "step_limit");
});

test("a done_when that held from the start hides no failure, and proves nothing", async () => {
  const task = { goal: "Pay the bill", start: shop, done_when: [{ type: "title", value: "Shop" }] };
  model.will(refuses(402, "No credit"));
  const broke = await runTask(desk, task);
  assert.deepEqual([broke.status, broke.result.code], [1, "model"]);
  for (const told of [broke.err, broke.report]) has(told, "No credit");

  model.will(says("Nothing to do"));
  const idle = await runTask(desk, task);
  assert.deepEqual([idle.status, idle.result.unproved], [0, true]);
  has(idle.out, "unproved: done_when held before the agent began");

  model.will(calls(["batch", { steps: [{ do: click("Pay") }] }]), refuses(402, "No credit"));
  const late = await runTask(desk, { ...task, done_when: [text("Paid in full")] });
  assert.deepEqual([late.status, late.result.unproved], [0, false]);
  has(late.report, "No credit");
});

test("the model is told that it was stopped, and which call may have taken effect", async () => {
  const pay = till(site);
  const url = site.page(`<form method=post action="${pay.url}"><button>Pay</button></form>`);
  model.will(calls(["navigate", { url }]), calls(clickIt, ["tabs"]));
  const paying = start(desk, ["chat", "--agent", "payer", "Pay the bill"]);
  await eventually(() => pay.orders === 1);
  paying.child.kill("SIGINT");
  has((await paying.ended).out, "Started, and may have taken effect: click");
  model.will(says("Noon"));
  await chat("--agent", "payer", "--continue", "What time is it?");
  const [clicked, skipped, asked] = model.requests[0].messages.slice(-3).map(({ content }) => content);
  assert.equal(clicked, "Started, and may have taken effect");
  has(skipped, "Not run");
  has(asked, "The owner stopped you", "may have taken effect: click", "What time is it?");

  model.will(goesOn("I will pay "));
  const thinking = start(desk, ["chat", "Pay the bill"]);
  await eventually(() => model.requests.length === 1);
  thinking.child.kill("SIGINT");
  await thinking.ended;
  model.will(says("Noon"));
  await chat("--continue", "What time is it?");
  has(lastSent(), "The owner stopped you");
  lacks(lastSent(), "taken effect");

  model.will(calls(["batch", { steps: [{ do: click("Pay") }] }]));
  const planned = startTask(desk, { goal: "Pay", start: url, done_when: [text("Paid")] });
  await eventually(() => pay.orders === 2);
  planned.child.kill("SIGINT");
  has((await planned.ended).report, "Started, and may have taken effect: batch");
});

test("the console chats about the tab in view, stops the agent, and keeps all that from a read-only one", async (context) => {
  const browser = await launchBare();
  context.after(() => browser.close());
  const tab = tabOf((await desk.run(["tool", "navigate", JSON.stringify({ url: shop })])).out);
  const { page } = await openConsole(browser, desk);
  await page.getByRole("tab", { selected: true, name: "default" }).waitFor();
  model.will(calls(["switch_tab", { tab }]), calls(clickIt), goesOn("<b>Paid</b> and more "));
  await page.getByRole("button", { name: "Chat", exact: true }).click();
  await page.getByLabel("Your message").fill("Pay this");
  await page.keyboard.press("Enter");
  await page.getByRole("log").getByText("<b>Paid</b> and more").waitFor();
  has(await page.getByRole("log").innerText(), "Pay this", "switch_tab {", "click {");
  has(lastSent(model.requests[0]), `looking at ${tab}`);

  const viewer = (await openConsole(browser, desk, { view: true })).page;
  await viewer.locator("#calls").getByText("switch_tab").waitFor();
  lacks(await viewer.content(), "Pay this");

  await Promise.all([model.closed, page.getByRole("button", { name: "Stop" }).click()]);
  await page.getByRole("log").getByText("cancelled").waitFor();
  await page.getByRole("button", { name: "New chat" }).click();
  await page.getByText("Ask the built-in agent").waitFor();
});
