// Pages that others wrote: TodoMVC apps, and the Rust toolchain's documentation.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { ROOT } from "../harness/desk.js";
import { Oracle } from "../harness/oracle.js";
import { rustDocs } from "../harness/site.js";
import { fixture, has, lacks } from "./support.js";

const { agent, site } = await fixture();
const todomvc = site.folder(join(ROOT, "node_modules/todomvc/examples"));
const docs = site.folder(rustDocs());
const oracle = await Oracle.start(agent);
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

const PAGES = [
  "std/index.html",
  "std/option/enum.Option.html",
  "book/ch03-02-data-types.html",
  "reference/tokens.html",
  "cargo/index.html",
];
for (const url of [...PAGES.map((page) => `${docs}/${page}`), `${todomvc}/jquery/index.html`]) {
  test(`roles, names and text agree with Chromium's on ${url.split("/").slice(-2).join("/")}`, async () => {
    const { controls, differences } = await oracle.compare(url);
    assert(controls > 3);
    assert.deepEqual(
      Object.entries(differences).filter(([, list]) => list.length > 0),
      [],
    );
  });
}
