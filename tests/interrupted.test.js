// Work that is cut short is reported as possibly done, and is not repeated.

import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, fixture, has, lacks } from "./support.js";
import { click, runTask, start, startTask, text, till } from "./task-support.js";

const IN_DOUBT = "Started, and may have taken effect";
const { desk, site, agent, open } = await fixture();
const form = ({ url }) => `<form method=post action="${url}"><button>Pay</button></form>`;
const script = ({ url }) => `<button onclick="fetch('${url}', { method: 'POST' })">Pay</button>`;
const paying = (more) => ({ do: click("Pay"), check: [text("Paid")], retries: 2, ...more });
const task = (html, ...steps) => ({ start: site.page(html), steps, done_when: [text("Pay")] });

test("a step is not repeated unless its server has turned it down", async () => {
  for (const [status, orders, isInDoubt] of [
    [undefined, 1, true],
    [200, 1, false],
    [504, 1, false],
    [409, 3, false],
  ]) {
    const pay = till(site, status);
    const ran = await runTask(desk, task(script(pay), paying({ timeout_ms: 300 })));
    assert.deepEqual([ran.status, pay.orders, ran.result.steps[1].may_have_taken_effect], [1, orders, isInDoubt]);
  }
});

test("a cancelled batch is told of in the agent's next reply, once", async () => {
  const pay = till(site);
  await open(script(pay));
  const stop = new AbortController();
  const reply = agent.call("batch", { steps: [paying({ timeout_ms: 30_000 }), paying()] }, stop.signal);
  await eventually(() => pay.orders === 1);
  stop.abort();
  await assert.rejects(reply);
  await eventually(async () => (await agent.do("tabs")).includes(`cancelled at step 1 of 2, click "Pay". ${IN_DOUBT}`));
  lacks(await agent.do("tabs"), IN_DOUBT);
});

test("a batch that the desk's stop breaks into says how far it came", async () => {
  const pay = till(site);
  const steps = [{ do: { action: "navigate", url: site.page(form(pay)) } }, paying(), paying()];
  const { ended } = start(desk, ["tool", "batch", JSON.stringify({ steps })]);
  await eventually(() => pay.orders === 1);
  await desk.run(["stop"]);
  has((await ended).err, `Step 2: ${IN_DOUBT}`, "Step 3 did not run", "ok: 1. navigate");
});

for (const [name, interrupt] of Object.entries({
  "the daemon's end": () => process.kill(desk.state().pid, "SIGKILL"),
  "Ctrl+C": (child) => child.kill("SIGINT"),
  "marlin stop": () => desk.run(["stop"]),
  "the browser's end": async () => process.kill((await desk.status()).browserPid, "SIGKILL"),
})) {
  test(`a click that waits for its server is in doubt after ${name}`, async () => {
    const pay = till(site);
    const { child, ended } = startTask(desk, task(form(pay), paying({ expect_fail: true }), paying()));
    await eventually(() => pay.orders === 1);
    await interrupt(child);
    const { status, out, err, result, report } = await ended;
    const last = result.steps.at(-1);
    assert.deepEqual(
      [status, result.failed_step, last.step, last.may_have_taken_effect, pay.orders],
      [1, 1, 1, true, 1],
      err,
    );
    for (const told of [out, err, report]) has(told, IN_DOUBT);
    has(report, "1 more step did not run");
  });
}
