// Text and values in editors, terminals, sliders, grids and canvases, judged by the application's own state.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { build } from "esbuild";
import { ROOT } from "../harness/desk.js";
import { fixture, has, lacks, OUT } from "./support.js";

const { agent, site, open, desk } = await fixture();
const outdir = join(desk.root, "bundles");
const bundles = site.folder(outdir);
const built = new Set();
async function show(file, hash = "") {
  const name = file.replace(/^.*\/|\..*$/g, "");
  if (!built.has(file)) {
    await build({
      entryPoints: [join(ROOT, "tests/widgets", file)],
      outdir,
      bundle: true,
      jsx: "automatic",
      loader: { ".ttf": "dataurl" },
      define: { "process.env.NODE_ENV": '"production"' },
      logLevel: "error",
    });
    built.add(file);
  }
  return open(`<!doctype html><link rel=stylesheet href="${bundles}/${name}.css"><div id=app></div>
    <script>location.hash = "${hash}"</script><script charset=utf-8 src="${bundles}/${name}.js"></script>`);
}
const isSilent = (reply) => lacks(reply, "Field e", "The field", "read back");

const CODE = 'if (a) {\n    send("x", [1]);\n\n\tdone(); // 中\n}';
const CODE_EDITORS = {
  Monaco: ["entry/monaco.js"],
  "Monaco with a textarea": ["entry/monaco.js", "textarea"],
  Ace: ["entry/ace.js"],
  CodeMirror: ["entry/codemirror.js"],
};

for (const [name, widget] of Object.entries(CODE_EDITORS)) {
  test(`${name} holds code exactly, or the call fails`, async () => {
    await show(...widget);
    const ref = agent.ref("textbox");
    const long = Array.from({ length: 400 }, (_, n) => `  line(${n});`).join("\n");
    for (const text of [long, "f(", "", CODE]) {
      isSilent(await agent.do("type", { ref, text }));
      assert.equal(await agent.read("code()"), text);
    }
    isSilent(await agent.do("type", { ref, text: "\n{", clear: false }));
    assert.equal(await agent.read("code()"), `${CODE}\n{`);
    has(await agent.do("press", { key: "Control+v" }), "You have copied nothing");
    lacks(await agent.do("press", { key: "ArrowLeft" }), "still changing");

    await agent.read("lock()");
    has(await agent.fails("not_accepted", "type", { ref, text: "other" }), 'holds "if (a) {" and not "other"');
    const batch = await agent.call("batch", { steps: [{ do: { action: "type", ref, text: "other" } }] });
    assert.equal(batch.ok, false, batch.text);
  });
}

test("a textarea that closes brackets gets the text anyway, and one that changes it fails", async () => {
  await open(`<textarea id=a aria-label=Closing onkeydown="if (event.key === '{') setRangeText('}')"></textarea>
    <textarea aria-label=Flat oninput="value = value.replace(/^ +/gm, '')" onkeydown="window.sent ||= event.key === 'Enter'"></textarea>`);
  isSilent(await agent.type("Closing", CODE));
  assert.equal(await agent.read("a.value"), CODE);
  const reply = await agent.fails("not_accepted", "type", { ref: agent.ref("Flat"), text: "a\n  b", submit: true });
  has(reply, 'holds "b" and not "  b" in line 2', "nothing was submitted");
  assert.equal(await agent.read("sent"), false);
});

test("a terminal gets only the text, and a remark only if that does not show", async () => {
  await show("entry/terminal.js");
  const ref = agent.ref("textbox");
  isSilent(await agent.do("type", { ref, text: 'echo "A (b)" é', submit: true }));
  isSilent(await agent.do("type", { text: "ls\npwd" }));
  await agent.read("echoes = false");
  const unseen = await agent.do("type", { ref, text: "q" });
  has(unseen, "could not be read back");
  lacks(unseen, "nothing changed");
  assert.equal(await agent.read("received"), 'echo "A (b)" é\rls\rpwdq');
});

test("React Aria's sliders, number field and date commit their values", async () => {
  await show("entry/aria.jsx");
  const values = { Price: "400", Budget: "654321", Share: "0.07", Crates: "12" };
  for (const [name, value] of Object.entries(values)) isSilent(await agent.type(`"${name}`, value));
  for (const [part, value] of Object.entries({ year: "2031", month: "02", day: "17" }))
    isSilent(await agent.type(`spinbutton "${part}`, value));
  assert.deepEqual(await agent.read("saved"), { ...values, Day: "2031-02-17" });
  has(await agent.fails("not_accepted", "type", { ref: agent.ref('"Crates'), text: "70" }), 'holds "50"');
  has(await agent.fails("not_accepted", "type", { ref: agent.ref('"Price'), text: "1001" }), "from 0 to 1000");
  assert.equal(await agent.read("saved.Price"), "400");
});

test("a native slider ends with a person's events, and fails between its steps", async () => {
  await open(`<input type=range aria-label=Wide max=1000000 value=0><input type=range aria-label=Coarse step=10 dir=rtl>
    <script>var last; onchange = (event) => { last = [event.isTrusted, event.target.value] }</script>`);
  for (const [label, value] of Object.entries({ Wide: "123457", Coarse: "80" })) {
    isSilent(await agent.type(label, value));
    assert.deepEqual(await agent.read("last"), [true, value]);
  }
  has(await agent.fails("not_accepted", "type", { ref: agent.ref("Coarse"), text: "33" }), 'holds "30" and not "33"');
});

test("a slider that takes no keys is dragged, and a stepper is stepped", async () => {
  await open(`<div id=s role=slider aria-label=Depth aria-valuemin=0 aria-valuemax=100 aria-valuenow=10 style="width:400px;height:20px"></div>
    <div id=n role=spinbutton tabindex=0 aria-label=Guests aria-valuenow=1>1</div><script>var saved;
    s.onpointerdown = s.onpointermove = (event) => { if (event.buttons) s.ariaValueNow = Math.round(event.offsetX / 4) };
    s.onpointerup = () => { saved = s.ariaValueNow };
    n.onkeydown = ({ key }) => { n.textContent = n.ariaValueNow = +n.ariaValueNow + ({ ArrowUp: 1, ArrowDown: -1 }[key] ?? 0) }</script>`);
  isSilent(await agent.type("Depth", "83"));
  isSilent(await agent.type("Guests", "6"));
  assert.deepEqual(await agent.read("[saved, n.textContent]"), ["83", "6"]);
});

test("a date reaches a page that reads it on leaving, and fails if the page puts it back", async () => {
  await open(`<input type=date aria-label=Free onblur="window.saved = value">
    <input type=date aria-label=Fixed value=2027-01-01 onchange="value = defaultValue">`);
  await agent.type("Free", "2027-03-04");
  assert.equal(await agent.read("saved"), "2027-03-04");
  has(await agent.fails("not_accepted", "type", { ref: agent.ref("Fixed"), text: "2027-03-04" }), 'holds "2027-01-01"');
});

test("with no ref, text goes to the caret, in a frame too, and never to a button", async () => {
  const inner = site.page("<body contenteditable>Dear</body>");
  await open(`<input id=a aria-label=Name value="Kit Lee"><button onclick="window.pressed = true">Go</button>
    <iframe src="${inner}" style="position:fixed;left:0;top:100px"></iframe>`);
  has(await agent.fails("not_accepted", "type", { text: "lost" }), "no field has the focus");
  await agent.click('"Name"');
  for (const key of ["End", "Control+Shift+ArrowLeft"]) await agent.do("press", { key });
  isSilent(await agent.do("type", { text: "Marlowe" }));
  assert.equal(await agent.read("a.value"), "Kit Marlowe");
  isSilent(await agent.do("type", { text: "Ann", clear: true }));
  await agent.do("press", { key: "Tab" });
  await agent.fails("not_editable", "type", { text: "a b" });
  await agent.do("click", { x: 200, y: 118 });
  isSilent(await agent.do("type", { text: " Kit" }));
  const state = "[a.value, window.pressed ?? false, frames[0].document.body.textContent]";
  assert.deepEqual(await agent.read(state), ["Ann", false, "Dear Kit"]);
});

test("a canvas gets the keys, and is not clicked again once it has them", async () => {
  for (const focusable of ["tabindex=0", ""]) {
    await open(`<input id=a aria-label=Other><canvas aria-label=Board ${focusable} onclick="clicks += 1"></canvas>
      <script>var keys = "", clicks = 0; onkeydown = (event) => { if (event.target !== a) keys += event.key }</script>`);
    await agent.type("Other", "x");
    has(await agent.type("Board", "Hi 中"), "could not be read back");
    await agent.type("Board", "!", { submit: true });
    assert.deepEqual(await agent.read("[keys, clicks, a.value]"), ["Hi 中!Enter", focusable ? 0 : 1, "x"]);
  }
});

test("AG Grid's cell takes a text and keeps it, and a fixed one fails", async () => {
  await show("grid.js");
  isSilent(await agent.type('"Cargo 2"', "Salt (fine)"));
  isSilent(await agent.type('"Cargo 3"', " more", { clear: false, submit: true }));
  const cargo = "[1, 2].map((row) => grid.getDisplayedRowAtIndex(row).data.cargo)";
  assert.deepEqual(await agent.read(cargo), ["Salt (fine)", "Cargo 3 more"]);
  const ref = agent.ref('gridcell "Ship 4"');
  has(await agent.fails("not_accepted", "type", { ref, text: "Ark" }), 'holds "Ship 4"');
});

test("a grid on a canvas opens its editor at the first key", async () => {
  await open(`<canvas id=c aria-label=Sheet tabindex=0></canvas><script>var saved;
    c.onkeydown = (event) => { if (event.key.length > 1) return; event.preventDefault(); requestAnimationFrame(() => {
      const field = Object.assign(document.createElement("input"), { value: event.key, style: "position:absolute;left:20px;top:20px" });
      field.onkeydown = ({ key }) => { if (key === "Enter") { saved = field.value; field.remove() } };
      document.body.append(field); field.focus() }) }</script>`);
  lacks(await agent.type("Sheet", "Salt", { submit: true }), "nothing changed", "read back");
  assert.equal(await agent.read("saved"), "Salt");
});

test("a button is held for as long as asked", async () => {
  await open(
    `<button onpointerdown="timer = setTimeout(say, 300, 'Held')" onpointerup="clearTimeout(timer)">Hold</button>${OUT}`,
  );
  lacks(await agent.click("Hold"), "Held");
  has(await agent.do("click", { ref: agent.ref("Hold"), holdMs: 600 }), "+ Held");
  await agent.read("say('')");
  await agent.do("click", { x: 20, y: 18, holdMs: 600 });
  assert.equal(await agent.read("out.textContent"), "Held");
  await agent.fails("bad_argument", "click", { ref: agent.ref("Hold"), holdMs: 60_000 });
});

test("a stroke goes through each of its points", async () => {
  await open(`<body style="margin:0"><canvas id=c></canvas><script>var seen = [];
    c.onpointerdown = c.onpointermove = c.onpointerup = (event) => seen.push([event.type, event.buttons, event.x, event.y].join())</script>`);
  const reply = await agent.do("drag", {
    path: [
      [10, 10],
      [100, 20],
      [50, 90],
    ],
  });
  has(reply, "on a canvas");
  lacks(reply, "nothing changed");
  const wanted = ["pointerdown,1,10,10", "pointermove,1,100,20", "pointermove,1,50,90", "pointerup,0,50,90"];
  assert.deepEqual(
    (await agent.read("seen")).filter((event) => wanted.includes(event)),
    wanted,
  );
  for (const path of [
    [[1, 1]],
    [
      [1, 1],
      [1, 9999],
    ],
    [[1, 1], [2]],
  ])
    await agent.fails("bad_argument", "drag", { path });
});

test("a drag says what moved, and what it drew", async () => {
  await open(`<body style="margin:0"><svg id=s width=500 height=300><rect id=r aria-label=Node role=button x=20 y=20 width=60 height=30 />
    <circle id=p cx=300 cy=200 r=8 /></svg><button>Still</button><script>var held;
    onpointerdown = (event) => { held = event.target };
    onpointerup = ({ x, y }) => { if (held === r) { r.setAttribute("x", x - 30); r.setAttribute("y", y - 15) }
      if (held === p) s.insertAdjacentHTML("beforeend", "<path d='M300 200L9 9' stroke=red />") }</script>`);
  const moved = await agent.do("drag", { from: agent.ref("Node"), dx: 120, dy: -10 });
  has(moved, `${agent.ref("Node")} moved 120 px right and 10 px up`);
  lacks(moved, "nothing changed");
  has(
    await agent.do("drag", {
      path: [
        [300, 200],
        [170, 25],
      ],
    }),
    "drawing gained 1 shape",
  );
  has(await agent.do("drag", { from: agent.ref("Still"), dx: 50 }), "nothing changed");
});

test("a choice among 50,000 options", async () => {
  const options = Array.from({ length: 50_000 }, (_, n) => `<option>Part ${n}`).join("");
  await open(`<select id=s aria-label=Part>${options}</select>`);
  has(await agent.do("select_option", { ref: agent.ref("combobox"), value: "Part 49998" }), 'value="Part 49998"');
  assert.equal(await agent.read("s.selectedIndex"), 49_998);
});

const MARKDOWN = "## Plan\n\nA **bold** and *slanted* [link](https://example.org/a) <b>raw</b>";
const LIST = "\n\n- one\n- two";

test("Markdown becomes an editor's own formatting, and raw HTML stays text", async () => {
  await show("entry/rich.js");
  isSilent(await agent.type("Quill", MARKDOWN + LIST, { format: "markdown" }));
  assert.equal(
    (await agent.read("quill.getSemanticHTML()"))
      .replaceAll("&nbsp;", " ")
      .replace(/ (rel|target)="[^"]*"|<p><\/p>$/g, ""),
    '<h2>Plan</h2><p>A <strong>bold</strong> and <em>slanted</em> <a href="https://example.org/a">link</a> &lt;b&gt;raw&lt;/b&gt;</p><ul><li>one</li><li>two</li></ul>',
  );
  isSilent(await agent.type("Quill", "plain *words*", { format: "markdown" }));
  assert.equal(await agent.read("quill.root.innerHTML"), "<p>plain <em>words</em></p>");
  isSilent(await agent.type("ProseMirror", MARKDOWN, { format: "markdown" }));
  assert.equal(
    await agent.read("prose.state.doc.toString()"),
    'doc(heading("Plan"), paragraph("A ", strong("bold"), " and ", em("slanted"), " ", link("link"), " <b>raw</b>"))',
  );
  const listed = { ref: agent.ref("ProseMirror"), text: LIST, format: "markdown" };
  has(await agent.fails("not_accepted", "type", listed), "not the lists as given");
});

test("Markdown goes into a plain editable element as formatting, and into a textarea as it is", async () => {
  await open("<div id=e contenteditable aria-label=Page>Old</div><textarea id=t aria-label=Source></textarea>");
  for (const label of ["Page", "Source"]) isSilent(await agent.type(label, MARKDOWN + LIST, { format: "markdown" }));
  const state = "[[...e.querySelectorAll('h2,strong,em,a,li,b')].map((part) => part.textContent).join(), t.value]";
  assert.deepEqual(await agent.read(state), ["Plan,bold,slanted,link,one,two", MARKDOWN + LIST]);
});

/** Every kind of input needs the owner. Once they have said no, each fails at once. */
async function takesNoInput() {
  const asked = agent.fails("declined", "click", { x: 90, y: 16, double: true });
  has(await desk.answer("n"), "in a field or an editor");
  await asked;
  for (const key of ["Shift+ArrowLeft", "Backspace", "Tab"]) await agent.fails("declined", "press", { key });
  await agent.fails("declined", "type", { text: " " });
  const path = [
    [200, 100],
    [110, 1],
  ];
  await agent.fails("declined", "drag", { path });
  await agent.do("scroll", { direction: "down" });
  await desk.inTerminal(`site forget ${new URL(site.url("")).origin}`);
}

for (const name of Object.keys(CODE_EDITORS)) {
  test(`${name} takes input only with the owner's leave once it has shown a secret`, async () => {
    const secret = `Hn5cWy82 bQsJe6V${name.length}`;
    await desk.store(`note${name.length}`, site.url("", "notes.localhost"), secret);
    await show(...CODE_EDITORS[name]);
    const ref = agent.ref("textbox");
    await agent.do("type", { ref, text: secret });
    await takesNoInput();
    lacks(agent.seen, "Hn5cWy82", "bQsJe6V");

    const allowed = agent.do("type", { ref, text: "other" });
    await desk.answer("y");
    await allowed;
    await agent.do("press", { key: "!" });
    has(await agent.do("snapshot"), "other!");
  });
}

const SMTP = "Zq7vKp3xWm9t";
const fetched = (text) => `<script>fetch("${site.page(text)}").then((file) => file.text())</script>`;
const RELAY = '<textarea id=keys style="opacity:0"></textarea>';
const EDITABLE_SECRETS = {
  "a text field": `<input value="smtp://kit:${SMTP}@mail">`,
  "a hidden text area": `<textarea hidden>key = ${SMTP}</textarea>`,
  "an editor whose field is only transparent": `<div style="height:200px">${RELAY}key = ${SMTP}</div>`,
  "a wrapped line": `<div style="cursor:text;white-space:pre"><div>key = Zq7vKp</div><div>  <b>3xWm9t</b></div></div>`,
  "a line that an editor has not drawn": `<div style="height:200px">${RELAY}first</div>${fetched(SMTP)}`,
  "a line of which an editor draws a part": `<div style="height:200px">${RELAY}key = Zq7vKp</div>${fetched(SMTP)}`,
  "a file of 3 MB": `<div style="height:200px">${RELAY}first</div>${fetched("line\n".repeat(6e5) + SMTP)}`,
  "a file that is too large to search": `<div style="height:200px">${RELAY}first</div>${fetched("line\n".repeat(4e6) + SMTP)}`,
};
for (const [place, html] of Object.entries(EDITABLE_SECRETS)) {
  test(`a secret in ${place} cannot be edited`, async () => {
    await desk.run(["secret", "set", "smtp", "--origin", site.url("", "notes.localhost"), "--stdin"], { input: SMTP });
    await open(html);
    await takesNoInput();
    lacks(agent.seen, "Zq7vKp", "3xWm9t");
  });
}

test("a page takes input if its secret is only read, or is known to the agent anyway", async () => {
  await desk.store("router", site.url("", "notes.localhost"), "netadmin", "--username", "netadmin");
  await open(
    `<p>${SMTP}</p><input readonly value="${SMTP}"><input value=netadmin><textarea aria-label=Rule></textarea>`,
  );
  await agent.type("Rule", "[hidden] { display: none }");
  await agent.do("press", { key: "Backspace" });
});

test("a page that is handed its password as a token can be edited", async () => {
  await open(
    `<script type=application/json>{"token": "${SMTP}"}</script><div contenteditable aria-label=Cell>old</div>`,
  );
  has(await agent.type("Cell", "new"), 'value="new"');
});

test("fill_form fails if a field drops its text, and chooses in a list that replaces a hidden select", async () => {
  const page = await open(`<input aria-label=Dock autocomplete=new-password onblur="value = ''">
    <select hidden id=port></select><div><div><span id=chosen>Kiel</span>
      <input type=text aria-label=Port onclick="choices.hidden = false" onblur="value = ''"></div>
      <div id=choices hidden><p onclick="chosen.textContent = 'Dover'; choices.hidden = true">Dover</div></div>
    <input aria-label=Ship><input aria-label="New password" autocomplete=new-password>`);
  has(page, 'textbox "Dock"\n', 'combobox "Port"', 'textbox "New password" password');
  const fields = (name) => [
    { name, value: "Dover" },
    { name: "Ship", value: "Tern" },
  ];
  has(await agent.fails("not_accepted", "fill_form", { fields: fields("Dock") }), "is empty again");
  has(await agent.do("fill_form", { fields: fields("Port") }), "Dover");
});
