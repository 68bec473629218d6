// Nothing hangs on the browser, and nothing piles up.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { browserPath, launchBare } from "../harness/bare.js";
import { openConsole } from "../harness/console.js";
import { Site } from "../harness/site.js";
import { eventually, has, lacks, ownDesk, signalBrowser, tabOf } from "./support.js";

const site = await Site.start();
after(() => site.close());

const callAs = async (desk, name, tool, args = {}) =>
  (
    await desk.fetch(`/tools/${tool}`, {
      method: "POST",
      body: JSON.stringify(args),
      headers: { "marlin-agent": name },
    })
  ).json();

test("the console brings a killed browser back, and status answers while that starts", async (context) => {
  const desk = ownDesk(context);
  const gate = join(desk.root, "hold");
  const wrapper = join(desk.root, "browser");
  writeFileSync(gate, "");
  writeFileSync(wrapper, `#!/bin/sh\nwhile [ -s '${gate}' ]; do sleep 0.1; done\nexec '${browserPath()}' "$@"\n`, {
    mode: 0o755,
  });
  desk.env.MARLIN_BROWSER = wrapper;
  const browser = await launchBare();
  context.after(() => browser.close());
  const { page } = await openConsole(browser, desk);
  await page.getByRole("tab").first().waitFor();

  writeFileSync(gate, "closed");
  signalBrowser(desk, "SIGKILL");
  await page.getByRole("tab").first().waitFor({ state: "detached" });
  await page.locator("#new-tab").click();
  await eventually(async () => (await desk.status()).browserState === "starting");
  writeFileSync(gate, "");
  await page.getByRole("tab").first().waitFor();
  has((await callAs(desk, "next", "navigate", { url: site.page("<p>Back") })).text, "Back");

  writeFileSync(gate, "closed");
  signalBrowser(desk, "SIGKILL");
  await eventually(async () => (await desk.status()).browserState === "ended");
  const waiting = callAs(desk, "next", "tabs").catch(() => {});
  await eventually(async () => (await desk.status()).browserState === "starting");
  has((await desk.run(["stop"])).out, "has stopped");
  await waiting;
});

test("a stopped browser is named by status and doctor, and replaced", async (context) => {
  const desk = ownDesk(context);
  const agent = await desk.agent();
  await agent.do("navigate", { url: site.page("<p>Still here") });
  signalBrowser(desk, "SIGSTOP");
  const reading = agent.do("snapshot");
  const [status, doctor] = await Promise.all([desk.run(["status"]), desk.run(["doctor"])]);
  has(status.out, "not answering");
  has(doctor.out + doctor.err, "does not answer");
  has(await reading, "Still here", "was restarted");
});

test("a sign-in is on the disk soon after it is made", async (context) => {
  const desk = ownDesk(context);
  const agent = await desk.agent();
  const signIn = site.route((_, response) => response.writeHead(200, { "set-cookie": "kept_session=kit" }).end("In"));
  const whoAmI = site.route((request, response) => response.end(`Is ${request.headers.cookie}`));
  await agent.do("navigate", { url: signIn });
  await agent.do("navigate", { url: whoAmI });
  // Chromium by itself takes 30 s, which is longer than this waits.
  const stored = (name) => readFileSync(join(desk.home, "profile/Default", name), "latin1");
  await eventually(() => stored("Cookies").includes("kept_session") && stored("Cookies-journal") === "");
  signalBrowser(desk, "SIGKILL");
  await eventually(async () => (await desk.status()).browserState === "ended");
  has(await agent.do("navigate", { url: whoAmI }), "kept_session=kit");
});

test("a few left tabs stay, the one with unsaved input longest, and a killed client is freed", async (context) => {
  const desk = ownDesk(context);
  const drafter = await desk.agent();
  const draft = tabOf(await drafter.do("navigate", { url: site.page("<input aria-label=Draft>") }));
  await drafter.type("Draft", "unsent");
  process.kill(drafter.pid, "SIGKILL");
  await eventually(async () => (await desk.status()).agents === 0);

  const tabs = [];
  for (let session = 0; session < 12; session += 1) {
    const agent = await desk.agent();
    tabs.push(tabOf(await agent.do("navigate", { url: site.page(`<p>Session ${session}`) })));
    await agent.client.close();
  }
  await eventually(async () => (await desk.status()).tabs === 8);
  const open = (await callAs(desk, "reader", "tabs")).data.map(({ tab }) => tab);
  assert.deepEqual(open, [draft, ...tabs.slice(-7)]);
  has((await callAs(desk, "reader", "snapshot")).text, "Session 11", "a page that you did not open");

  await desk.run(["stop"]);
  for (let session = 0; session < 4; session += 1) {
    const agent = await desk.agent();
    await agent.do("navigate", { url: site.page(`<p>Later ${session}`) });
    await agent.client.close();
  }
  await eventually(async () => (await desk.status()).tabs <= 9);
});

test("an agent keeps its tab however many others call", async (context) => {
  const desk = ownDesk(context);
  const writer = await desk.agent("--agent", "writer");
  await writer.do("navigate", { url: site.page("<input aria-label=Draft>") });
  await writer.type("Draft", "unsent");
  await callAs(desk, "other", "navigate", { url: site.page("<p>Another's page") });
  for (let number = 0; number < 300; number += 1) await callAs(desk, `passer-${number}`, "secrets");
  const page = await writer.do("snapshot");
  has(page, 'value="unsent"');
  lacks(page, "Browser events");
});
