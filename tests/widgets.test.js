// Real widget libraries, driven with the ordinary verbs and judged by their own state.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { build } from "esbuild";
import { ROOT } from "../harness/desk.js";
import { fixture, has, lacks } from "./support.js";

const { agent, site, open, desk } = await fixture();
const outdir = join(desk.root, "bundles");
const define = { "process.env.NODE_ENV": '"production"' };
await build({
  entryPoints: [join(ROOT, "tests/widgets/*")],
  outdir,
  bundle: true,
  jsx: "automatic",
  define,
  logLevel: "error",
});
const bundles = site.folder(outdir);
const show = (name) =>
  open(
    `<link rel=stylesheet href="${bundles}/${name}.css"><div id=app></div><script charset=utf-8 src="${bundles}/${name}.js"></script>`,
  );
const select = (label, value) =>
  agent.do("select_option", { ref: agent.ref(label), [Array.isArray(value) ? "values" : "value"]: value });

test("controlled React fields", async () => {
  await show("controlled");
  const values = { name: "Kit", code: "ab1", day: "2027-02-03", size: "L", agreed: true };
  const reply = await agent.do("fill_form", {
    fields: Object.entries(values).map(([key, value]) => ({ ref: agent.ref(`"${key}"`), value })),
  });
  has(reply, 'holds "AB1", which differs');
  assert.deepEqual(await agent.read("state"), { ...values, code: "AB1" });
});

test("Material UI and react-select", async () => {
  await show("kit");
  await agent.type('textbox "Note"', "Fair winds");
  has(
    await agent.fails("no_option", "select_option", { ref: agent.ref('combobox "Port'), value: "Lima" }),
    '"Bergen", "Cadiz"',
  );
  await select('combobox "Port', "Porto");
  await select('combobox "Town"', "porto santo");
  await select('combobox "Crew"', ["Pilot", "Cook"]);
  await agent.type('slider "Depth"', "42");
  has(await agent.click('"Lights"'), "checked");
  has(await agent.click('"SAIL"'), 'dialog "Ready to sail?"');
  has(await agent.fails("covered", "click", { ref: agent.ref('"Lights"') }), "Ready to sail?");
  assert.doesNotMatch(await agent.click('"AYE"'), /\[e\d+\] dialog/);
  const expected = {
    port: "Porto",
    town: "Porto Santo",
    crew: ["Pilot", "Cook"],
    depth: 42,
    lights: true,
    note: "Fair winds",
    open: false,
  };
  assert.deepEqual(await agent.read("state"), expected);
});

for (const editor of ["Lexical", "ProseMirror", "CodeMirror"]) {
  test(`${editor} gets three paragraphs in place of its content`, async () => {
    await show("editors");
    const wanted = ["First (of 3), with 中文", 'if (a) { "b"', "Third 👨‍👩‍👧"];
    lacks(await agent.type(`"${editor}"`, wanted.join("\n")), "differs");
    assert.deepEqual(await agent.read(`paragraphs.${editor}()`), wanted);
    await agent.type(`"${editor}"`, " more", { clear: false });
    assert.equal((await agent.read(`paragraphs.${editor}()`))[2], `${wanted[2]} more`);
  });
}

test("IMask, flatpickr and Tom Select", async () => {
  await show("plain");
  has(await agent.type('textbox "Phone"', "5551234567"), '"(555) 123-4567"');
  await agent.type('textbox "Phone"', "(555) 000-1111");
  assert.equal(await agent.read("mask.unmaskedValue"), "5550001111");
  await select('combobox "Knot"', "Knot 377");
  await agent.click('textbox "Day"');
  has(await agent.click("March 17, 2027"), 'value="2027-03-17"');
  assert.deepEqual(await agent.read("[knot.value, day.value]"), ["k377", "2027-03-17"]);
});

test("SortableJS, with native drags and with its own", async () => {
  await show("plain");
  await agent.do("drag", { from: agent.ref('"One"'), to: agent.ref('"Three"') });
  await agent.do("drag", { from: agent.ref('"Only Four"'), to: agent.ref('"Only Two"') });
  const order = (id) => agent.read(`[...${id}.children].map((item) => item.textContent.replace("Only ", "")).join()`);
  assert.deepEqual([await order("native"), await order("scripted")], ["Two,Three,One,Four", "One,Four,Two,Three"]);
});

test("AG Grid, at row 7,500 of 10,000", async () => {
  const page = await show("grid");
  has(page, '"Cargo 1"', "scrolled=0/");
  has(await agent.do("scroll", { ref: agent.ref("scrolled=0/", page), amount: 7495 * 40 }), "Ship 7500");
  await agent.do("click", { ref: agent.ref("checkbox", await agent.do("find", { text: "Ship 7500" })) });
  assert.deepEqual(await agent.read("grid.getSelectedRows().map((row) => row.ship)"), ["Ship 7500"]);
  await agent.do("click", { ref: agent.ref('"Cargo 7501"'), double: true });
  await agent.type("textbox", "Salt", { submit: true });
  assert.equal(await agent.read("grid.getDisplayedRowAtIndex(7500).data.cargo"), "Salt");
});
