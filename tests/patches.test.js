// A large page is patched, not captured anew. The two must read alike, whatever has happened to the page.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { Desk } from "../harness/desk.js";
import { rustDocs, Site } from "../harness/site.js";
import { buildPage, defineChanges } from "./patches/random-page.js";
import { has, lacks } from "./support.js";

const SEED = Number(process.env.PROPTEST_RNG_SEED ?? 1);
const desk = new Desk();
const site = await Site.start();
desk.env.MARLIN_DEBUG = "1";
after(async () => {
  await desk.close();
  site.close();
});
const agent = await desk.agent();
const run = (expression) => agent.do("evaluate", { expression: `{ ${expression} }; 0` });
const whole = () => agent.do("snapshot", { maxChars: 2_000_000 });
const logged = (text) => readFileSync(join(desk.home, "marlin.log"), "utf8").split(text).length - 1;
const patches = () => logged("patched the capture");
const misses = () => logged("no patch");

/** A new capture, which an edit to the root forces, must add nothing to what the agent has been told. */
async function assertNothingMissed(what) {
  const before = patches();
  const reply = await run("document.documentElement.toggleAttribute('data-anew')");
  assert.equal(patches(), before, "an edit to the root should not be patched");
  assert.equal(reply, "0", `after ${what}, a new capture adds\n${reply}`);
}

/** The page as it stands, which must be what a new capture shows. */
async function checked(what) {
  const patched = await whole();
  await assertNothingMissed(what);
  const both = [patched.split("\n"), (await whole()).split("\n")];
  const parting = both[0].findIndex((line, index) => line !== both[1][index]);
  const [got, wanted] = both.map((lines) => lines.slice(Math.max(0, parting - 2), parting + 5).join("\n"));
  assert(
    parting < 0 && both[0].length === both[1].length,
    `after ${what}, the patch has\n${got}\nin place of\n${wanted}`,
  );
  return patched.replace(/^> /gm, "");
}

/** The reply to the last action must have told all, and the page must read as a new capture does. */
async function checkedAfterReply(what) {
  const later = await agent.do("wait", { ms: 0 });
  assert.match(later, /^t\d+: nothing changed$/, `the reply to ${what} missed\n${later}`);
  return checked(what);
}

const FILLER = Array.from({ length: 900 }, (_, n) => `<p>Line ${n} has <a href=/${n}>link ${n}</a> in it</p>`).join("");
const PARTS = `<div class=part>
  <input type=checkbox aria-label=Switch><p class=extra>Extra</p><p class=faint>Faint</p><p class=status>Status</p>
  <input class=name aria-label=Name><textarea aria-label=Notes></textarea><select aria-label=Size><option>S<option>M</select>
  <p class=words>one<b>two</b>three</p><p class=loud>quiet</p><ol><li>First<li>Second</ol><ul><li>Dot</ul>
  <details><summary>More</summary>Folded</details><div style="display:contents"><span class=plain>Plain</span></div>
  <div class=pane style="height:40px;overflow:auto"><p>Top<p>Middle<p>Bottom</div><div class=spot style="height:30px"></div>
  <p class=deaf onclick=0>Deaf</p><x-late style="display:block;height:30px"></x-late>
  <div style="height:40px"><div class=player><button>Play</button></div></div><div class=host><i slot=a>Slotted</i></div><div class=drawer><button>In drawer</button></div><iframe height=50 srcdoc="<p>Framed"></iframe></div>`;
const PAGE = `<!doctype html><title>Large</title><style>
  .extra { display: none } :checked ~ .extra { display: block } .faint { opacity: 0 } :checked ~ .faint { opacity: 1 }
  .status { height: 20px } .done .status::after { content: " done" } .starred::before { content: "*" } .loud { text-transform: uppercase }
  .drawer { position: fixed; top: 0; right: 0; transform: translateX(200%) } :checked ~ .drawer { transform: none }
  .pin ~ div .player { position: fixed; inset: 0; background: white } .steps li::marker { content: "Step " counter(list-item) ": " }
  .live .plain { cursor: pointer }</style>${PARTS}${FILLER}${PARTS}<script>
  document.querySelectorAll('.part')[location.search.slice(1)].id = 'this';
  for (const host of document.querySelectorAll('.host')) host.attachShadow({ mode: 'open' }).innerHTML = '<u>Shadow</u><slot name=a></slot>';
  </script>`;

/** Each edit to a part, a line that it leads to, and whether a patch can tell it. */
const EDITS = [
  ["$('.words b').textContent = '2'", "one2three", true],
  ["$('.words').firstChild.data = 'uno'", "unotwothree", true],
  ["$('.words').insertAdjacentHTML('afterend', '<button>New</button>')", 'button "New"', true],
  ["$('.words').before($('.loud'))", "QUIET\nonetwothree", true],
  ["$('.loud').textContent = 'louder'", "LOUDER", true],
  ["$('[type=checkbox]').checked = true", "Extra\nFaint", true],
  ["$('.name').value = 'Kit'; $('textarea').value = 'Hi'; $('select').value = 'M'", 'value="Kit"', true],
  ["$('.name').disabled = true", '"Name" disabled', true],
  ["$('details').open = true", "Folded", true],
  ["$('.pane').scrollTop = 30", "scrolled=", true],
  ["$('.plain').onclick = () => {}", 'clickable "Plain"', true],
  ["$('.plain').parentNode.className = 'live'", 'clickable "Plain"', true],
  ["$('.words').classList.add('starred'); $('ul').insertAdjacentHTML('beforeend', '<li>Dash')", "Dash", true],
  ["$('.host').shadowRoot.firstChild.textContent = 'Shade'", "ShadeSlotted", true],
  ["$('.host i').slot = 'none'", "Shadow\n", true],
  ["$('iframe').contentDocument.body.append('Inside')", "Inside", true],
  ["document.styleSheets[0].insertRule('#this .words b { visibility: hidden }')", "one three", true],
  ["document.title = 'Other'; $('.words').scrollIntoView()", '"Other"', true],
  ["$('.loud').style.textTransform = 'capitalize'", "Quiet", true],
  ["$('.loud').lang = 'tr'", "QUİET", true],
  ["$('.deaf').onclick = null", "\nDeaf", true],
  ["$('[type=checkbox]').className = 'pin'", "overlay\n", true],
  ["document.styleSheets[0].insertRule('#this .plain { cursor: pointer }')", 'clickable "Plain"', true],
  ["document.styleSheets[0].insertRule('#this .status { text-transform: uppercase }')", "STATUS", true],
  ["$('.status').animate({ translate: '-2000px' }, { fill: 'forwards' })", 'Switch"\n[', true],
  ["$('.host').shadowRoot.firstChild.onclick = () => {}", 'clickable "Shadow"', false],
  ["$('.spot').attachShadow({ mode: 'closed' }).append('Widget')", "Widget", false],
  ["$('ol').style.listStyle = 'none'", "\nFirst", false],
  ["$('ul').className = 'steps'", "Step 1: Dot", false],
  [
    "customElements.define('x-late', class extends HTMLElement { constructor() { super().attachShadow({ mode: 'open' }).innerHTML = '<b>Late' } })",
    "Late",
    false,
  ],
  ["part.classList.add('done')", "Status done", false],
  ["$('ol').firstChild.remove()", "1. Second", false],
  ["$('ol').prepend($('ol').lastChild)", "1. Second\n2. First", false],
  ["$('.status').attachShadow({ mode: 'closed' }).append('Sealed')", "Sealed", false],
  ["$('.words').attachShadow({ mode: 'closed' }).innerHTML = '<p>Closed'", "Closed", false],
  [
    "$('.spot').innerHTML = '<div></div>'; $('.spot div').attachShadow({ mode: 'closed' }).append('Deep')",
    "Deep",
    false,
  ],
  ["$('.words').style.webkitTextSecurity = 'disc'", "•••", false],
  ["$('.spot').innerHTML = '<form><input name=firstChild aria-label=Odd><p>After'", "After", false],
];
const inPart = (place, edit) =>
  `const part = document.querySelectorAll('.part')[${place}], $ = (s) => part.querySelector(s); ${edit}`;

for (const [place, where] of ["on screen", "far below"].entries()) {
  test(`each kind of edit reads as in a new capture, ${where}`, async () => {
    const url = `${site.page(PAGE)}?${place}`;
    for (const [edit, line, isPatched] of EDITS) {
      await agent.do("navigate", { url });
      const before = patches();
      await run(inPart(place, edit));
      if (isPatched) assert(patches() > before, `no patch for ${edit}`);
      has(await checkedAfterReply(edit), line);
    }
  });
}

test("a password typed on a large page is masked in a patch too", async () => {
  await agent.do("navigate", {
    url: site.page(`<input type=password aria-label=Password id=p><button onclick="p.type = 'text'; out.append(p.value)">Show</button>
      <p id=out></p>${FILLER}`),
  });
  const before = patches();
  await agent.type("Password", "tide-table-88");
  lacks((await agent.click("Show")) + (await whole()), "tide-table");
  assert(patches() >= before + 3);
});

test("a picture's masks come from a new capture", async () => {
  await agent.do("navigate", { url: site.page(`<input type=password aria-label=Password>${FILLER}`) });
  await agent.type("Password", "tide-table-99");
  const before = patches();
  await agent.do("screenshot", { fullPage: true });
  assert.equal(patches(), before);
});

for (const path of ["std/option/enum.Option.html", "book/ch03-02-data-types.html"]) {
  test(`random edits to ${path} read as in a new capture`, async () => {
    await agent.do("navigate", { url: `${site.folder(rustDocs())}/${path}` });
    await run(`let seed = ${SEED};
      const pick = (list) => list[(seed = (seed * 48271) % 2147483647) % list.length];
      const any = () => pick([...document.querySelectorAll('main *')].filter((one) => one.querySelectorAll('*').length < 40));
      window.edit = () => pick([
        (one) => one.remove(),
        (one) => one.append(' added ' + seed),
        (one) => { one.hidden = !one.hidden },
        (one) => { one.style.opacity = 0 },
        (one) => { one.style.cssText = 'display:block;height:0;overflow:hidden' },
        (one) => { one.style.fontSize = '30px' },
        (one) => one.after(any().cloneNode(true)),
        (one) => { const other = any(); if (!other.contains(one)) one.after(other) },
        (one) => one.scrollIntoView({ behavior: 'instant' }),
        (one) => one.closest('details')?.toggleAttribute('open'),
      ])(any())`);
    const before = patches();
    for (let round = 0; round < 12; round += 1) {
      for (let edit = 0; edit < 3; edit += 1) await run("edit()");
      await checkedAfterReply(`round ${round}`);
    }
    assert(patches() > before + 50, "most edits should be patched");
  });
}

/** Rules pile up on a page, and after this many rounds few patches would get past them. */
const ROUNDS_FOR_A_PAGE = 60;

test("random edits and style changes read as in a new capture, and most are patched", async (context) => {
  const rounds = Number(process.env.PATCH_ROUNDS ?? ROUNDS_FOR_A_PAGE);
  let patchedRounds = 0;
  for (let round = 0; round < rounds; round += 1) {
    if (round % ROUNDS_FOR_A_PAGE === 0) {
      const script = `(${buildPage})(); (${defineChanges})(${SEED + 1000 * round})`;
      await agent.do("navigate", { url: site.page(`<body><script>${script}</script>`) });
    }
    const patchesBefore = patches();
    const missesBefore = misses();
    // The first patch of a round takes one change, and the next, which builds on it, takes two at once.
    const made = [await agent.read("change()"), ...(await agent.read("[change(), change()]"))];
    if (round % 3 === 0) {
      const button = round % 2 ? 'button "Right"' : 'button "Left"';
      await agent.do("hover", { ref: agent.ref(button) });
    }
    if (patches() >= patchesBefore + 2 && misses() === missesBefore) patchedRounds += 1;
    await checkedAfterReply(`round ${round} of seed ${SEED} (${made})`);
  }
  context.diagnostic(`${patchedRounds} of ${rounds} rounds took no new capture`);
  assert(patchedRounds >= rounds / 2, `only ${patchedRounds} of ${rounds} rounds took no new capture`);
});

const rows = (count, row) => Array.from({ length: count }, (_, n) => row(n)).join("");
const ITEMS = rows(700, (n) => `<div id=item${n}><b id=name${n}>Item ${n}</b> <button>Open ${n}</button></div>`);

/** Opens a page and lets a first action measure it. */
async function open(html) {
  await agent.do("navigate", { url: site.page(`<!doctype html>${html}`) });
  await run("");
}

/** Gives the reply to a script, which must have missed nothing that a new capture shows. */
async function told(script) {
  const reply = await run(script);
  await assertNothingMissed(script);
  // Several misses in a row would pause the patches.
  await run("");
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

test("a ref works again once a rule shows its far element", async () => {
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

test("a click that only inserts a rule is not said to have done nothing", async () => {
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

test("a far listener counts once it is added, and no longer once it is removed, with no other change", async () => {
  await open(`<main>${ITEMS}</main>`);
  has(await told("name600.onclick = () => {}"), 'clickable "Item 600"');
  has(await told("name600.onclick = null"), "+ Item 600");
});

test("a far listener in a shadow root counts once it is added, and no longer once it is removed", async () => {
  await open(`<main>${ITEMS}<div id=host></div></main>
    <script>host.attachShadow({ mode: "open" }).innerHTML = "<p>Inner</p><button>Native</button>"</script>`);
  const before = misses();
  await run("name1.append('!')");
  assert.equal(misses(), before);
  has(await told("host.shadowRoot.firstChild.onclick = () => {}"), 'clickable "Inner"');
  has(await told("host.shadowRoot.firstChild.onclick = null"), "+ Inner");
});

test("a media query that starts to match restyles far content", async () => {
  await open(
    `<style>@media (prefers-color-scheme: dark) { #name600 { cursor: pointer } }</style><main>${ITEMS}</main>`,
  );
  has(await agent.do("emulate", { colorScheme: "dark" }), 'clickable "Item 600"');
});

test("far numbers change when an element that only counts goes", async () => {
  await open(`<style>main { counter-reset: n } hr { counter-increment: n } #name600::after { content: " no. " counter(n) }
    #item600 { height: 30px }</style><main><hr id=first><hr>${ITEMS}</main>`);
  has(await told("first.remove()"), "+ Item 600 no. 1");
});

test("a page with a style sheet that script may not read is captured anew", async () => {
  const sheet = site.route((_, response) => {
    response.writeHead(200, { "content-type": "text/css" }).end(":checked ~ main #name600 { cursor: pointer }");
  }, "other.localhost");
  const before = patches();
  await open(`<link rel=stylesheet href=${sheet}><input type=checkbox id=box><main>${ITEMS}</main>`);
  has(await told("box.checked = true"), 'clickable "Item 600"');
  assert.equal(patches(), before);
});

// This comes last, since the desk patches no more after it.
test("a page that an extension may style is captured anew", async () => {
  const folder = join(desk.work, "styler");
  const content_scripts = [{ matches: ["<all_urls>"], css: ["page.css"] }];
  mkdirSync(folder);
  writeFileSync(
    join(folder, "manifest.json"),
    JSON.stringify({ manifest_version: 3, name: "Styler", version: "1.0", content_scripts }),
  );
  writeFileSync(join(folder, "page.css"), ":checked ~ main #name600 { cursor: pointer }");
  await desk.inTerminal(`extension install ${folder}`);
  await open(`<input type=checkbox id=box><main>${ITEMS}</main>`);
  has(await told("box.checked = true"), 'clickable "Item 600"');
});
