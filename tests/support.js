import assert from "node:assert/strict";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { Desk } from "../harness/desk.js";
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

/** An action only glances at a large page. A wait looks at all of it, and would report what that missed. */
export async function assertNothingMissed(agent, what) {
  const reply = await agent.do("wait", { ms: 0 });
  assert.match(reply, /^t\d+: nothing changed$/, `the reply to ${what} missed\n${reply}`);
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
