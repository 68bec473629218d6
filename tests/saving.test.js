// What a saved task keeps of its job, and the names by which it finds its elements again.

import { test } from "node:test";
import { fixture, has, lacks, OUT } from "./support.js";
import { text } from "./task-support.js";

const { agent, site, open } = await fixture();

test("a saved task keeps the text checks of its batch", async () => {
  await open(`<input id=item aria-label=Item>${OUT}
    <button onclick="say(item.value + (item.value === 'Rope' ? ' is in stock' : ' is sold out') + ', look 7')">Ask</button>`);
  const check = [text("Rope is in stock"), text("look 7")];
  const steps = [
    { do: { action: "type", name: "Item", text: "Rope" } },
    { do: { action: "click", name: "Ask" }, check },
  ];
  await agent.do("batch", { steps });
  await agent.do("task", { save: "stock", inputs: { item: "Rope" } });
  await agent.do("task", { name: "stock", inputs: { item: "Rope" } });
  has(await agent.fails("check_failed", "task", { name: "stock", inputs: { item: "Sail" } }), "Sail is in stock");
});

test("a number that was typed does not become the number of its record", async () => {
  const form = `<!doctype html><input aria-label=Quantity>`;
  for (const id of [5, 7]) site.routes.set(`/items/${id}`, (_, response) => response.end(form));
  await agent.do("navigate", { url: site.url("/items/5") });
  await agent.do("type", { name: "Quantity", text: "5" });
  await agent.do("task", { save: "quantity", inputs: { amount: "5" } });
  await agent.do("task", { name: "quantity", inputs: { amount: "7" } });
  has(await agent.do("snapshot"), "/items/5", 'value="7"');
});

test("a record's number in a link's name is pointed out, and can be an input", async () => {
  const link = (name) => `<p><a href=# onclick="say('Opened'); return false">${name}</a>`;
  await open(link("50. Rope order") + link("11. Sail order") + OUT);
  await agent.do("click", { name: "50. Rope order" });
  has(await agent.do("task", { save: "with-its-number", inputs: { title: "Rope order" } }), "keeps a number");
  lacks(
    await agent.do("task", { save: "with-any-number", inputs: { title: "Rope order", id: "50" } }),
    "keeps a number",
  );
  await agent.do("task", { name: "with-any-number", inputs: { title: "Sail order", id: "11" } });
});

test("a title that reads like an error is none, and a name may leave out that its field is optional", async () => {
  await open(
    `<label>Title (optional) <input id=words></label><button onclick="say(words.value + ' #7')">Add</button>${OUT}`,
  );
  const steps = [
    { do: { action: "type", name: "Title", text: "Error: the bell is mute" } },
    { do: { action: "click", name: "Add" }, check: [{ type: "error", state: "absent" }] },
  ];
  await agent.do("batch", { steps });
});

test("plain text is told from a missing control, and a wrapper names its button", async () => {
  has(
    await open("<p>Tide at Oslo<p><span aria-label=Keep><button disabled></button></span>"),
    'button "Keep" disabled',
  );
  const steps = [{ do: { action: "click", name: "Tide at Oslo" }, timeout_ms: 100 }];
  has(
    await agent.fails("no_match", "batch", { steps }),
    'is plain text and no control; to act on it, add the role "text"',
  );
});

test("a confirmation is checked without the name of the record that an input has led to", async () => {
  await open(`<input id=key aria-label=Key>${OUT}
    <button onclick="say('The ship “' + { first: 'Tern', other: 'Auk' }[key.value] + '” was deleted')">Drop</button>`);
  await agent.do("type", { name: "Key", text: "first" });
  await agent.do("click", { name: "Drop" });
  await agent.do("task", { save: "wreck", inputs: { key: "first" } });
  await agent.do("task", { name: "wreck", inputs: { key: "other" } });
});

test("an icon in a card's toolbar is saved by its card, and one that only its place tells is pointed out", async () => {
  const icon = (name, job) =>
    `<li><button onclick="say('${name} of ${job}')"><svg class=icon-${name} width=16 height=16></svg></button>`;
  const card = (job) =>
    `<div><a href=#>${job}</a><div><ul>${icon("pencil", job)}${icon("trash", job)}</ul></div></div>`;
  await open(card("Ebb chart") + card("Flood chart") + OUT);
  await agent.do("click", { ref: agent.ref('in "Flood chart" hint="icon-trash"') });
  await agent.do("task", { save: "wipe", inputs: { job: "Flood chart" } });
  await agent.do("task", { name: "wipe", inputs: { job: "Ebb chart" } });
  has(await agent.do("snapshot"), "trash of Ebb chart");

  await open(`<button onclick="say('Gone')">Drop</button>`.repeat(2) + OUT);
  await agent.click('"Drop"');
  has(await agent.do("task", { save: "wipe-first" }), "only its place tells");
});

test("a confirmed form may lead elsewhere in a replay, but not without its confirmation", async () => {
  let next = site.page("<h1>Home</h1><p>The row was added");
  const adding = site.route((_, response) => response.writeHead(302, { location: next }).end());
  await open(`<form method=post action="${adding}"><input name=ship aria-label=Ship><button>Save</button></form>`);
  await agent.do("type", { name: "Ship", text: "Tern" });
  await agent.do("click", { name: "Save" });
  await agent.do("task", { save: "wharf", inputs: { ship: "Tern" } });
  const leadTo = (path, html) => {
    site.routes.set(path, (_, response) => response.end(`<!doctype html>${html}`));
    next = path;
  };
  leadTo("/ships", "<h1>Ships</h1><p>The row was added");
  await agent.do("task", { name: "wharf", inputs: { ship: "Auk" } });
  leadTo("/sign-in", "<h1>Sign in</h1>");
  await agent.fails("check_failed", "task", { name: "wharf", inputs: { ship: "Gull" } });
});

test("a confirmation keeps its own words where the rest of it comes from an input", async () => {
  await open(`<input id=list aria-label=List>${OUT}
    <button onclick="say(list.value === 'tides' ? 'You have been subscribed to Tides.' : 'This list is closed.')">Join</button>`);
  await agent.do("type", { name: "List", text: "tides" });
  await agent.do("click", { name: "Join" });
  await agent.do("task", { save: "with-list", inputs: { list: "tides" } });
  has(
    await agent.fails("check_failed", "task", { name: "with-list", inputs: { list: "winds" } }),
    "have been subscribed",
  );
});

test("in takes words from the end of a long card", async () => {
  const card = (note) => `<div><a href=#>Jan. 4, 2027, 11:13 a.m. by anonymous, whose address was not logged
    <div>${note}</div></a><div><button onclick="say('Shown: ${note}')">Preview</button><input type=radio></div></div>`;
  await open(card("Rates for spring") + card("Rates for autumn") + OUT);
  has(await agent.do("click", { name: "Preview", in: "Rates for autumn" }), "Shown: Rates for autumn");
});

test("saving warns when the last action failed", async () => {
  await open("<input aria-label=Item>");
  await agent.do("type", { name: "Item", text: "Rope" });
  await agent.fails("no_match", "batch", { steps: [{ do: { action: "click", name: "Add" }, timeout_ms: 100 }] });
  has(await agent.do("task", { save: "half" }), "it lacks the last action, which failed");
});
