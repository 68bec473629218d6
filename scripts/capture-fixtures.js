// Captures each page in crates/snapshot/tests/fixtures/pages/ for the tests of that crate: `node scripts/capture-fixtures.js`.
//
// A page may define `steps`, an object of functions. Each is run in turn, and followed by another capture.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { launchBare } from "../harness/bare.js";
import { ROOT } from "../harness/desk.js";

/** @typedef {import("playwright-core").CDPSession} Session */

const CRATE = join(ROOT, "crates/snapshot");
const ORIGIN = "https://shop.example";
/** Marlin does not read these, and they would double the size of a fixture. */
const UNUSED_FIELDS = new Set(["textBoxes", "stackingContexts", "nodeType", "currentSourceURL", "originURL"]);

/** The computed styles that Marlin asks for. @returns {string[]} */
function computedStyles() {
  const source = readFileSync(join(CRATE, "src/capture/style.rs"), "utf8");
  const list = /const STYLES[^=]*= \[([^\]]*)\]/.exec(source)?.[1] ?? "";
  return JSON.parse(`[${list.replace(/,\s*$/, "")}]`);
}

/** The backend node ids of the elements that match a selector. @param {Session} session @param {string} selector */
async function nodesMatching(session, selector) {
  const { root } = await session.send("DOM.getDocument");
  const { nodeIds } = await session.send("DOM.querySelectorAll", { nodeId: root.nodeId, selector });
  const described = await Promise.all(nodeIds.map((nodeId) => session.send("DOM.describeNode", { nodeId })));
  return described.map(({ node }) => node.backendNodeId);
}

/** @param {Session} session @param {string} name */
async function writeFixture(session, name) {
  const capture = await session.send("DOMSnapshot.captureSnapshot", { computedStyles: computedStyles() });
  // Frame ids are random, and would change the file on every run.
  for (const [index, { frameId }] of capture.documents.entries()) capture.strings[frameId] = `frame${index}`;
  const { result } = await session.send("Runtime.evaluate", { expression: "document" });
  const { listeners } = await session.send("DOMDebugger.getEventListeners", {
    objectId: result.objectId ?? "",
    depth: -1,
  });
  const fixture = {
    frames: capture.documents.length,
    listeners: listeners.map(({ backendNodeId, type }) => [backendNodeId, type]),
    mixed: await nodesMatching(session, "[type=checkbox]:indeterminate"),
    capture,
  };
  const json = JSON.stringify(fixture, (key, value) => (UNUSED_FIELDS.has(key) ? undefined : value));
  writeFileSync(join(CRATE, "tests/fixtures/captures", `${name}.json`), `${json}\n`);
}

const browser = await launchBare();
for (const file of readdirSync(join(CRATE, "tests/fixtures/pages"))) {
  const name = basename(file, ".html");
  const page = await browser.newPage({ viewport: { width: 800, height: 600 } });
  await page.route(`${ORIGIN}/*`, (route) => route.fulfill({ path: join(CRATE, "tests/fixtures/pages", file) }));
  await page.goto(`${ORIGIN}/${name}`);
  const session = await page.context().newCDPSession(page);
  await writeFixture(session, name);
  /** @type {string[]} */
  const steps = await page.evaluate("typeof steps === 'object' ? Object.keys(steps) : []");
  for (const step of steps) {
    await page.evaluate(`steps.${step}()`);
    await writeFixture(session, `${name}-${step}`);
  }
  await page.close();
}
await browser.close();
