// After an action, what is far off on a large page is carried over. The reply must still tell all that changed.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertNothingMissed, fixture, has, lacks } from "./support.js";

const { desk, site, agent } = await fixture();
const run = (script) => agent.do("evaluate", { expression: `{ ${script} }; 0` });

const rows = (count, row) => Array.from({ length: count }, (_, n) => row(n)).join("");
const ITEMS = rows(700, (n) => `<div id=item${n}><b id=name${n}>Item ${n}</b> <button>Open ${n}</button></div>`);

/** Opens a page and lets a first action measure it. */
async function open(html) {
  await agent.do("navigate", { url: site.page(`<!doctype html>${html}`) });
  await run("");
}

/** Gives the reply to a script, which must have missed nothing. */
async function told(script) {
  const reply = await run(script);
  await assertNothingMissed(agent, script);
  return reply;
}

test("a name follows a reference into a part that is far off, and out of it", async () => {
  await open(`<button id=near>Near</button><label id=caption>Caption</label><main>${ITEMS}
    <p>Far <input id=far><p><button aria-labelledby=later>Unnamed</button></main>`);
  has(await told("near.setAttribute('aria-labelledby', 'name400')"), 'button "Item 400"');
  has(await told("name400.textContent = 'Renamed'"), 'button "Renamed"');
  has(await told("caption.htmlFor = 'far'"), 'textbox "Caption"');
  has(await told("caption.textContent = 'Legend'"), 'textbox "Legend"');
  has(await told("caption.id = 'later'"), 'button "Legend"');
});

test("a far control is told apart once it has a namesake", async () => {
  await open(`<p>Top <button id=twin>Other</button></p><main>${ITEMS}</main>`);
  has(await told("twin.textContent = 'Open 500'"), 'button "Open 500" in "Top"');
  assert.match(await told("name500.textContent = 'Reused'"), /~ \[e\d+\] button "Open 500"/);
  await told("twin.remove()");
  lacks(await told("name500.textContent = 'Again'"), "button");
});

test("what a shrinking box cuts off goes, and comes back", async () => {
  await open(`<style>main { overflow: clip; max-height: 1e6px } :checked ~ div main { max-height: 100px }</style>
    <input type=checkbox id=fold><div><main>${ITEMS}</main></div>`);
  lacks(await told("fold.checked = true"), "Item 20\n", "more controls");
  has(await told("fold.checked = false"), "Item 20\n");
});

test("a style sheet alone shows, hides and swaps far content", async () => {
  await open(`<style>
      .tip { position: absolute; display: none } #one:checked ~ main .tip { display: block }
      #two:checked ~ main #item350 { display: none }
      .stack { display: grid } .stack > * { grid-area: 1/1 } .back { visibility: hidden }
      #three:checked ~ main .back { visibility: visible } #three:checked ~ main .face { visibility: hidden }
    </style><input type=checkbox id=one><input type=checkbox id=two><input type=checkbox id=three>
    <main>${ITEMS}<div><div style="display:contents"><p class=tip>Tip</div></div>
    <div><div class=stack><p class=face>Face<p class=back>Back</div></div></main>`);
  has(await told("one.checked = true"), "+ Tip");
  has(await told("two.checked = true"), "- Item 350");
  has(await told("three.checked = true"), "- Face\n+ Back");
});

test("a column that a rule hides goes from every row", async () => {
  const table = `<table width=100%>${rows(700, (n) => `<tr><td>Name ${n}<td>Price ${n}<td><a href=#>Edit</a>`)}</table>`;
  await open(`<style>body:has(:checked) td:nth-child(2) { display: none }</style><style id=rules></style>
    <input type=checkbox id=hide>${table}`);
  lacks(await told("hide.checked = true"), "+ Name 1 | Price");
  has(await told("hide.checked = false"), "Name 1 | Price 1");
  has(await told("rules.textContent = 'tr:last-child a { visibility: hidden }'"), 'link "Edit"');
});

test("a ref is not refused as gone on the word of a glance", async () => {
  await open(`<style>p { visibility: hidden } body:has(:checked) #far { visibility: visible }</style>
    <input type=checkbox id=show checked><main>${ITEMS}<div><p><button id=far onclick="this.append('!')">Far</button></div></main>`);
  const ref = agent.ref('button "Far"', await agent.do("find", { text: "Far" }));
  await agent.do("evaluate", { expression: "show.checked = false" });
  await agent.do("snapshot");
  await run("show.checked = true");
  has(await agent.do("click", { ref }), 'button "Far!"');
});

test("a cursor that a whole list loses makes no controls of its items", async () => {
  await open(
    `<style>:checked + main { cursor: grab }</style><input type=checkbox id=drags checked><main>${ITEMS}</main>`,
  );
  lacks(await told("drags.checked = false"), "+ [e");
});

for (const part of ["th", "thead tr"]) {
  test(`a table's header is on screen once its ${part} sticks`, async () => {
    await open(`<style>${part} { position: sticky; top: 0 }</style><main>${ITEMS}</main>
      <table><thead><tr><th><button>Sort</button><th>Price<tbody>${rows(600, (n) => `<tr><td>Name ${n}<td>${n}`)}</table>`);
    has(await told("scrollTo(0, 1e6)"), 'button "Sort"');
  });
}

test("scrolling brings in the rows of a long list, and the heading that sticks above them", async () => {
  await open(`<style>h2 { position: sticky; top: 0 }</style><main style="height:600px;overflow:auto" id=list>
    ${rows(1200, (n) => (n % 300 === 150 ? `<h2>Part ${n}</h2>` : `<p>Row <i>${n}</i> of a list that is far too long for one reply</p>`))}</main>`);
  for (const row of [500, 900, 1100]) {
    const reply = await told(`list.children[${row}].scrollIntoView()`);
    has(reply, `Row ${row + 3} `, `Part ${row - ((row - 150) % 300)}`);
    lacks(reply, `Row ${row + 60} `);
  }
});

for (const [layout, style] of [
  ["wrap", "display: flex; flex-wrap: wrap; overflow: clip"],
  ["stand in columns", "columns: 3; overflow: clip"],
]) {
  test(`far items that ${layout} are all still there after one is put before them`, async () => {
    await open(`<style>main { ${style} } main > div { width: 240px }</style><main>${ITEMS}</main>`);
    for (let round = 0; round < 3; round += 1) {
      lacks(await told("item0.insertAdjacentHTML('beforebegin', '<div>New</div>')"), "- ");
      has(await told(`item${220 + round * 200}.scrollIntoView()`), `Item ${220 + round * 200}\n`);
    }
  });
}

test("a click is not said to have done nothing until all of the page has been checked", async () => {
  await open(`<button onclick="document.styleSheets[0].insertRule('#name600 { opacity: 0 }')">Fade</button>
    <style></style><main>${ITEMS}</main>`);
  has(await agent.click("Fade"), "- Item 600");
});

test("a far text is masked once it turns out to be a secret", async () => {
  await open(`<main>${ITEMS}<p id=note>Note <b>harbour-lamp-41</b></p></main>`);
  await desk.store("far", site.origin, "harbour-lamp-41");
  const reply = await run("note.scrollIntoView(); scrollBy(0, -5000)");
  lacks(reply + (await run("note.scrollIntoView()")), "harbour");
});
