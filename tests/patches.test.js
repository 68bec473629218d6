// A large page is patched, not captured anew. The two must read alike, whatever has happened to the page.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { Desk } from "../harness/desk.js";
import { rustDocs, Site } from "../harness/site.js";
import { assertNothingMissed, has, lacks } from "./support.js";

const [desk, site] = [new Desk(), await Site.start()];
desk.env.MARLIN_DEBUG = "1";
after(async () => {
  await desk.close();
  site.close();
});
const agent = await desk.agent();
const run = (expression) => agent.do("evaluate", { expression: `{ ${expression} }; 0` });
const whole = () => agent.do("snapshot", { maxChars: 2_000_000 });
const patches = () => readFileSync(join(desk.home, "marlin.log"), "utf8").split("patched the capture").length;

/** The page as it stands, which must be what a new capture shows. An edit to the root forces one. */
async function checked(what) {
  const patched = await whole();
  await run("document.documentElement.toggleAttribute('data-anew')");
  const both = [patched.split("\n"), (await whole()).split("\n")];
  const parting = both[0].findIndex((line, index) => line !== both[1][index]);
  const [got, wanted] = both.map((lines) => lines.slice(Math.max(0, parting - 2), parting + 5).join("\n"));
  assert(
    parting < 0 && both[0].length === both[1].length,
    `after ${what}, the patch has\n${got}\nin place of\n${wanted}`,
  );
  return patched.replace(/^> /gm, "");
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
  ["$('.words').attachShadow({ mode: 'closed' }).innerHTML = '<p>Closed'", "Closed", false],
  [
    "$('.spot').innerHTML = '<div></div>'; $('.spot div').attachShadow({ mode: 'closed' }).append('Deep')",
    "Deep",
    false,
  ],
  ["$('.words').style.webkitTextSecurity = 'disc'", "•••", false],
  ["$('.spot').innerHTML = '<form><input name=firstChild aria-label=Odd><p>After'", "After", false],
];
/** Off screen, these change neither markup nor a size, so it takes more than a glance to see them. */
const UNSEEN_FROM_AFAR = /onclick =|insertRule|'.words'\).attachShadow/;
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
      if (place === 0 || !UNSEEN_FROM_AFAR.test(edit)) await assertNothingMissed(agent, edit);
      has(await checked(edit), line);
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
    await run(`let seed = ${Number(process.env.PROPTEST_RNG_SEED ?? 1)};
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
      await assertNothingMissed(agent, `round ${round}`);
      await checked(`round ${round}`);
    }
    assert(patches() > before + 50, "most edits should be patched");
  });
}
