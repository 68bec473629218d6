// Pages that others wrote: TodoMVC apps, and the Rust toolchain's documentation.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { launchBare } from "../harness/bare.js";
import { ROOT } from "../harness/desk.js";
import { rustDocs } from "../harness/site.js";
import { fixture, has, lacks } from "./support.js";

const { agent, site } = await fixture();
const todomvc = site.folder(join(ROOT, "node_modules/todomvc/examples"));
const docs = site.folder(rustDocs());
const oracle = await launchBare();
after(() => oracle.close());

for (const app of ["vanillajs", "react", "vue", "backbone", "angularjs", "emberjs", "knockoutjs", "mithril"]) {
  test(`TodoMVC in ${app}: add, complete and filter`, async () => {
    agent.seen = "";
    await agent.do("navigate", { url: `${todomvc}/${app}/index.html` });
    for (const item of ["Buy rope", "Tar the hull", "Mend sails"])
      has(await agent.type("What needs", item, { submit: true }), item);
    has(await agent.click('checkbox in "Tar the hull"'), "2 items left");
    await agent.click('link "Active"');
    const active = await agent.do("snapshot");
    has(active, "Buy rope", "Mend sails");
    lacks(active, "Tar the hull");
    has(await agent.click('link "Completed"'), "Tar the hull");
    lacks(await agent.do("read_text"), "Buy rope");
  });
}

test("the standard library's documentation: search, and follow a result", async () => {
  await agent.do("navigate", { url: `${docs}/std/index.html` });
  await agent.click('link "Search"');
  has(await agent.type("searchbox", "HashMap::entry"), "std::collections::HashMap::entry");
  has(
    await agent.click("std::collections::HashMap::entry"),
    "struct.HashMap.html#method.entry",
    "corresponding entry in the map",
  );
});

const ROLES = {
  DisclosureTriangle: "button",
  link: "link",
  button: "button",
  checkbox: "checkbox",
  radio: "radio",
  tab: "tab",
};
Object.assign(ROLES, {
  textbox: "textbox",
  searchbox: "searchbox",
  combobox: "combobox",
  slider: "slider",
  heading: "heading",
});
const squeeze = (text) => text.replace(/[\s\u200b\ue000-\uf8ff]/g, "");

function marlinLabels(snapshot) {
  return snapshot.split("\n").flatMap((line) => {
    const [, role, name = '""'] = /^\[e\d+\] (\w+)(?: ("(?:[^"\\]|\\.)*"))?/.exec(line) ?? [];
    const heading = /^#+ (.*)/.exec(line)?.[1];
    if (heading) return [`heading ${squeeze(heading.startsWith('"') ? JSON.parse(heading) : heading)}`];
    return Object.values(ROLES).includes(role) ? [`${role} ${squeeze(JSON.parse(name))}`] : [];
  });
}

/** What `left` has and `right` lacks, counting repeats. */
function surplus(left, right) {
  const counts = new Map();
  for (const label of right) counts.set(label, (counts.get(label) ?? 0) + 1);
  return left.filter((label) => counts.set(label, (counts.get(label) ?? 0) - 1).get(label) < 0);
}

const PAGES = [
  "std/index.html",
  "std/option/enum.Option.html",
  "book/ch03-02-data-types.html",
  "reference/tokens.html",
  "cargo/index.html",
];
for (const url of [...PAGES.map((page) => `${docs}/${page}`), `${todomvc}/jquery/index.html`]) {
  test(`roles, names and text agree with Chromium's on ${url.split("/").slice(-2).join("/")}`, async () => {
    await agent.do("navigate", { url });
    const snapshot = await agent.do("snapshot", { maxChars: 5_000_000 });
    const page = await oracle.newPage();
    // The network can fall idle while a busy machine is still parsing the page, so both are awaited.
    await page.goto(url, { waitUntil: "load" });
    await page.waitForLoadState("networkidle");
    const session = await page.context().newCDPSession(page);
    const { nodes } = await session.send("Accessibility.getFullAXTree");
    const byId = new Map(nodes.map((node) => [node.nodeId, node]));
    const isInControl = (node) =>
      !!node && (["link", "DisclosureTriangle"].includes(node.role.value) || isInControl(byId.get(node.parentId)));
    // Marlin leaves out what only screen readers get, and a heading that is already a control's name.
    const listed = nodes.filter(
      (node) => !node.ignored && ROLES[node.role.value] && node.name.value !== "Skip to main content",
    );
    const theirs = listed
      .filter((node) => node.role.value !== "heading" || !isInControl(node))
      .map((node) => `${ROLES[node.role.value]} ${squeeze(node.name.value).slice(0, 200)}`);
    const ours = marlinLabels(snapshot).map((label) => label.slice(0, label.indexOf(" ") + 201));
    assert(theirs.length > 3);
    // A book's sidebar switch is a hidden checkbox with a visible label, which Chromium's tree cannot operate.
    const extra = surplus(ours, theirs).filter((label) => label !== "checkbox ToggleTableofContents");
    assert.deepEqual({ missing: surplus(theirs, ours), extra }, { missing: [], extra: [] });

    const words = await page.evaluate(() => {
      const [walker, found] = [document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), []];
      while (walker.nextNode()) {
        const element = walker.currentNode.parentElement;
        const { width, right, bottom } = element.getBoundingClientRect();
        const isSeen =
          element.checkVisibility({ opacityProperty: true, visibilityProperty: true }) &&
          Math.min(width, right, bottom) > 2;
        if (isSeen && !element.closest("details:not([open]) > :not(summary)"))
          found.push(...(walker.currentNode.data.match(/\w+/g) ?? []));
      }
      return found;
    });
    const lower = snapshot.toLowerCase();
    assert.deepEqual(
      [...new Set(words)].filter((word) => !lower.includes(word.toLowerCase())),
      [],
    );
    await page.close();
  });
}
