// Pages whose markup does not say what a person sees on them: labels, states, cells and drawings.

import assert from "node:assert/strict";
import { test } from "node:test";
import { body, fixture, has, lacks, OUT } from "./support.js";

const { desk, agent, site, open } = await fixture();
const step = (action, more = {}, check = undefined) =>
  agent.do("batch", { steps: [{ do: { action, ...more }, check }] });

test("a state that is only a class is shown, and proves no step", async () => {
  await open(`<button onclick="this.classList.toggle('is-active')">Odd</button><a href=# class="btn disabled">Deploy</a>
    <ul><li class=active><a href=#1>1</a><li><a href=#2>2</a></ul>`);
  has(agent.seen, 'link "Deploy" looks=disabled', 'link "1" looks=active');
  has(await agent.click("Odd"), 'button "Odd" looks=active');
  const steps = [{ do: { action: "click", name: "Odd" }, check: [{ type: "text", value: "Deploy" }] }];
  await agent.fails("no_effect", "batch", { steps });
});

test("a reply says that nothing changed only if the look and the selection did not either", async () => {
  await open(`<button onclick="this.className = 'crossed'">Mark</button><button onclick="this.className = 'has-focus'">Dead</button>
    <svg width=99 height=99 id=plot></svg><button onclick="plot.innerHTML = '<circle r=9 />'">Plot</button>
    <canvas width=99 height=99></canvas><p>Slack water</p>`);
  for (const label of ["Mark", "Plot"]) has(await agent.click(label), "but the page's look may have");
  has(await agent.click("Dead"), "nothing changed");
  has(await agent.click("canvas"), "what a canvas draws");
  has(await agent.do("press", { key: "Control+a" }), 'Slack water" is selected');
});

test("a field goes by the label that a person sees", async () => {
  await open(`<div><label>Licence</label><div><input role=combobox><span>MIT</span></div></div>
    <div><label>Port</label><div><input placeholder="Choose"></div></div>
    <div><label for=b>Body</label><input type=hidden id=b><div><div contenteditable role=textbox style="height:2em"></div></div></div>
    <table><tr><th>Code<th>Price<th><tr><td><input id=code><td><input id=price>
      <td><input type=radio name=o><span>Up</span><br><input type=radio name=o id=down><span>Down</span></table>`);
  has(agent.seen, 'combobox in "Licence"', 'textbox "Choose" label="Port"', 'textbox "Body"');
  await step("type", { name: "Price", text: "12" });
  await step("click", { role: "radio", name: "Down" });
  assert.deepEqual(await agent.read("[code.value, price.value, down.checked]"), ["", "12", true]);
});

test("a row's words are quoted as they are drawn, and a bare number does not stand for them", async () => {
  const dish = (name) =>
    `<div><div>${name}</div><div><span></span><button onclick="this.previousSibling.textContent++">+</button></div></div>`;
  await open(`${dish("Soup")}${dish("Pie")}
    <div><p>Pay Mc<b>Kay</b> the amount that remains on this invoice, of EUR 1000000 today</p><input></div>`);
  has(agent.seen, 'in "Pay McKay the amount that remains on this invoice, of EUR…"');
  await step("click", { name: "+", in: "Pie" });
  has(await step("click", { name: "+", in: "Pie" }), "+ 2");
});

test("one cell of a plain table can be found, named and typed into, and a whole row cannot", async () => {
  const page = await open(`<table border=1 id=t><tr><td style="cursor:pointer" width=20></td><td>A<td>B<td>C
    <tr><td>1<td>Rope<td>112<td><tr><td>2<td>Tar<td>77<td></table>
    <script>let cell; t.onmousedown = ({ target }) => { cell = target; cell.isFresh = true };
    onkeypress = ({ key }) => { if (key !== "Enter") cell.textContent = (cell.isFresh ? "" : cell.textContent) + key; cell.isFresh = false }</script>`);
  has(page, '| "A | B | C"');
  await agent.do("find", { text: "112" });
  has(await agent.fails("bad_argument", "type", { ref: agent.ref('text "1 | Rope'), text: "5" }), "several cells");
  has(await agent.type('cell "112"', "55"), "1 | Rope | 55");
  has(await step("type", { role: "cell", name: "C", in: "Tar", text: "9" }), "2 | Tar | 77 | 9");
});

test("code in a table keeps its indents", async () => {
  const row = (number, code) => `<tr><td>${number}<td style="white-space:pre-wrap">${code}\n</td>`;
  has(await open(`<table>${row(1, "if a:")}${row(2, '    <b>say</b>("x  y")')}</table>`), '> 2 |     say("x  y")');
  has(await agent.do("read_text"), '| 2 |     **say**("x  y") |');
});

test("what nobody can reach or tell apart does not crowd a reply", async () => {
  const page = await open(`<div style="position:relative;overflow:auto;height:200px">
      <span style="position:absolute;top:-2000px"><input aria-label=Trap></span><input aria-label=Name></div>
    <div style="height:200px;overflow:hidden"><div style="height:16777216px">plane</div></div>
    <svg width=800 height=99>${'<rect class=day width=9 height=9 onclick="" />'.repeat(400)}</svg><p>Last words</p>
    <div style="position:fixed;inset:0;z-index:-1"><canvas style="width:100%;height:100%"></canvas></div>`);
  has(page, "Name", "397 more controls", "Last words");
  lacks(page, "Trap", "scrolled=", "overlay");
});

test("a tab's cross, a submenu, a picture in a sentence and a dialog's message have their lines", async () => {
  has(
    await open(`<div role=tab>Orders <span class=close onclick="" style="display:inline-block;width:9px;height:9px"></span></div>
      <div role=menuitem aria-haspopup=true>Export</div>
      <p>Press the <span style="display:inline-block;width:9px;height:9px;background:red"></span> key</p>
      <div role=dialog><p>It failed.</p><div class=grip style="height:9px" onmousedown=""></div></div>`),
    'hint="close"',
    'menuitem "Export" submenu',
    "> Press the img key",
    "> It failed.",
  );
});

test("a shape is reached by the words on it, and a thin line by its transparent twin", async () => {
  await open(`${OUT}<svg width=900 height=1500>
    <g><rect x=10 y=10 width=120 height=30 fill=pink onclick="say('node')" /><text x=40 y=30 pointer-events=none>Sender</text></g>
    <path class=wire d="M200 20L300 80" stroke=red stroke-width=20 opacity=0 onmousedown="say('wire')" />
    <g style="cursor:move" onclick="say('label')"><foreignObject pointer-events=none width=100% height=100%>
      <div style="margin:150px 40px;width:50px;pointer-events:all">Oslo</div></foreignObject></g></svg>`);
  has(await step("click", { role: "text", name: "Sender" }), "+ node");
  has(await agent.click('hint="wire"'), "+ wire");
  has(await step("click", { name: "Oslo" }), "+ label");
});

test("a page that is all canvas is used through the elements that it keeps for screen readers", async () => {
  const layer = `<div style="position:absolute;inset:0;filter:opacity(0%);color:transparent">
    <div role=group aria-label="Berth 5"><div role=button style="width:80px;height:32px"></div></div>
    <div style="position:absolute;inset:0"></div></div>`;
  await open(`<body style="margin:0" onpointerup="document.title = event.x < 80 ? 'Closed' : ''"><canvas></canvas><template>${layer}</template>
    <div role=button aria-label="Enable accessibility" style="position:absolute;left:-1px;top:-1px;width:1px;height:1px"
      onclick="this.replaceWith(document.querySelector('template').content)"></div>`);
  has(await agent.click("Enable accessibility"), "Berth 5");
  has(await step("click", { role: "button", in: "Berth 5" }), '"Closed"');
});

const GRID = `<table role=grid aria-rowcount=60><tr>${["Ship", "411"].map((text) => `<td role=gridcell onclick="" tabindex=-1>${text}`).join("")}</table>`;

test("a grid on a canvas counts its rows, and is scrolled by the pane over it", async () => {
  const page =
    await open(`<body style="height:3000px"><div style="position:relative;width:300px"><canvas>${GRID}</canvas>
    <div style="position:absolute;inset:0;overflow:auto" id=pane><div style="height:2000px"></div></div></div>`);
  has(page, "canvas fallback rows=1/60");
  await agent.do("scroll", { ref: agent.ref("canvas"), amount: 500 });
  assert.deepEqual(await agent.read("[pane.scrollTop, scrollY]"), [500, 0]);
});

test("a grid that first moves the focus to its first cell does not get the text there", async () => {
  await open(`<canvas id=c tabindex=0>${GRID}</canvas><script>const first = c.querySelector("td"); let chosen;
    c.addEventListener("focusin", ({ target }) => { if (!chosen) requestAnimationFrame(() => first.focus()); chosen = target });
    c.onkeydown = (event) => { if (event.key !== "F2") return; const field = document.body.appendChild(document.createElement("input")); field.focus();
      field.onkeydown = ({ key }) => { if (key === "Enter") { chosen.textContent = field.value; field.remove() } } }</script>`);
  await agent.type('gridcell "411"', "777");
  assert.equal(await agent.read("c.textContent"), "Ship777");
});

test("a list of ticks keeps what is ticked, and is closed so that it saves", async () => {
  await open(`${OUT}<div style="padding:30px"><div id=box role=combobox tabindex=0 aria-label=Labels aria-expanded=false>Choose
    <div id=menu hidden><a class=checked href=#>bug</a> <a href=#>idea</a></div></div></div>
    <script>onclick = ({ target }) => { target.closest("a")?.classList.toggle("checked");
      box.ariaExpanded = box.contains(target); menu.hidden = !box.contains(target);
      if (menu.hidden) say([...menu.querySelectorAll(".checked")].map((item) => item.text).join("+")) }</script>`);
  has(await agent.do("select_option", { ref: agent.ref("Labels"), values: ["bug", "idea"] }), "bug+idea");
});

test("a widget takes the name of the list that it hides", async () => {
  await open(`${OUT}<p><label for=s>Product</label><select id=s tabindex=-1 aria-hidden=true style="position:absolute;clip:rect(0 0 0 0)"></select>
    <span role=combobox aria-label=None tabindex=0 onclick="list.hidden = false">None</span>
    <ul id=list role=listbox hidden><li role=option onclick="say('Chosen'); list.hidden = true">Lantern</ul>`);
  has(await step("select_option", { name: "Product", value: "Lantern" }), "+ Chosen");
});

test("fields that keep no text are not said to have refused it", async () => {
  await open(`<p id=tags></p><input aria-label=Tags onkeydown="if (event.key === ',') { tags.append(this.value + ' '); this.value = ''; return false }">
    <input role=spinbutton aria-label=Count value=0 onkeydown="this.value = +this.value + ({ ArrowUp: 1, ArrowDown: -1 }[event.key] ?? 0); return false">
    <pre id=shell>$ </pre><input aria-label=Shell style="opacity:0;width:1px;padding:0;border:0" onkeydown="if (event.key.length === 1) shell.append(event.key); this.value = ''">`);
  lacks(await agent.type("Tags", "rope,tar,"), "Field e");
  has(await agent.type("Count", "-3"), 'value="-3"');
  lacks(await agent.type("Shell", "ls"), "Field e");
});

test("a message that goes with its page is told, and meets a check", async () => {
  const next = site.page("<h1>Inbox</h1>");
  await open(
    `<p role=status id=out></p><button onclick="out.append('Message sent'); setTimeout(() => location = '${next}', 600)">Send</button>`,
  );
  const reply = await step("click", { name: "Send" }, [{ type: "text", value: "Message sent" }]);
  has(reply, 'the page showed "Message sent"', "# Inbox");
});

test("a message that its own page takes back meets no check", async () => {
  await open(
    `${OUT}<button onclick="out.role = 'status'; say('Saved'); setTimeout(() => say('Refused'), 600)">Save</button>`,
  );
  const steps = [{ do: { action: "click", name: "Save" }, check: [{ type: "text", value: "Saved", timeout_ms: 100 }] }];
  await agent.fails("check_failed", "batch", { steps });
});

test("the pointer can rest at a point", async () => {
  await open(`${OUT}<script>onmousemove = ({ x }) => say("at " + x); onmousedown = () => say("pressed")</script>`);
  has(await agent.do("hover", { x: 40, y: 200 }), "at 40");
});

test("a batch says that a step has not left its page", async () => {
  await open("<input aria-label=Note><script>onbeforeunload = (event) => event.preventDefault()</script>");
  await agent.type("Note", "draft");
  has(await step("navigate", { url: site.page("Away") }), "which now waits on a dialog");
  await agent.do("handle_dialog", { accept: true });
});

test("a grid's row is read whole, though its parts lie apart and its cells out of order", async () => {
  const cell = (column, text) =>
    `<div role=gridcell aria-colindex=${column} style="position:absolute;left:${column * 60}px">${text}</div>`;
  const group = (...rows) =>
    `<div role=rowgroup style="width:300px">${rows.map((cells, index) => `<div role=row aria-rowindex=${index + 1} style="position:relative;height:30px">${cells}</div>`).join("")}</div>`;
  const page = await open(`<style>[aria-colindex="1"]::after{content:"^"}</style><div role=grid style="display:flex">
    ${group(cell(1, "Run"), cell(1, "tide"))}${group(cell(3, "gain") + cell(2, "loss"), cell(3, 9) + cell(2, 74))}</div><h2>After</h2>`);
  has(page, "> Run | loss | gain\n> tide | 74 | 9");
  has(await agent.do("read_text"), "| Run | loss | gain |\n> |---|---|---|\n> | tide | 74 | 9 |", "\n> ## After");
});

test("a name means the button in a modal dialog, not its namesake behind it", async () => {
  await open(`<button>Delete</button>${OUT}<div style="position:fixed;inset:0;background:#0008">
    <div role=dialog aria-modal=true style="background:#fff;margin:90px"><button onclick="say('Gone')">Delete</button></div></div>`);
  has(await agent.do("click", { name: "Delete" }), "Gone");
});

test("a row with controls is one line, which keeps each in its column", async () => {
  const page = await open(`<table><tr><th>Pick<th>Table<th>Engine<th>Order<th>Rows
    <tr><td><td><a href=#a>ships</a><td>"plain"<td><td><a href=#c>60</a> or <a href=#d>all</a>
    <tr><td colspan=2>Sum<td><td><td><button onclick="say('Counted')">Count</button></table>${OUT}`);
  assert.deepEqual(body(page).slice(1), [
    '| | [] link "ships" | "\\"plain\\"" | | [] link "60" "or" [] link "all"',
    '| "Sum" | | | | [] button "Count"',
  ]);
  has(await agent.click("Count"), "Counted");
});

test("fields go by their placeholders and by labels outside their frame, and keep their empty lines", async () => {
  const code = [1, 2, 3, 4, 5, 6].map(
    (n) => `<div>Mooring line number ${n}, of the best hemp, tarred twice over</div>`,
  );
  const page =
    await open(`<input aria-label=m placeholder=Narration id=story><input aria-hidden=true readonly tabindex=-1>
    <div><label for=t>Description</label><textarea id=t hidden></textarea><iframe srcdoc="<body contenteditable><p><br>"></iframe></div>
    <div id=stars><i data-value=1>★</i><i data-value=2>★</i></div><script>stars.addEventListener("click", () => {})</script>
    <div contenteditable style="white-space:pre">${code.join("<div><br></div>")}</div>`);
  has(page, 'textbox "Description"', "over\n>");
  assert.match(page, /number 1.*\n> ?\n> Mooring line number 2/);
  assert.equal(page.match(/\] clickable/g).length, 2, page);
  lacks(page, "readonly");
  await step("type", { name: "Narration", text: "Rope" });
  assert.equal(await agent.read("story.value"), "Rope");
});

test("a field's own button is none of its choices", async () => {
  await open(`<input role=combobox aria-label=Search oninput="c.hidden = !value"><button id=c hidden>Clear</button>`);
  has(await agent.fails("no_option", "select_option", { name: "Search", value: "rope" }), "showed none");
});

test("a field goes by the header before it, and a cell by a header that stands in a table of its own", async () => {
  await open(`<style>[role=gridcell],[role=grid] th{width:200px}div[role=row]{display:flex}</style>
    <table><tr><th>Owner<td><input><th>Keywords<td><input id=keywords><tr><th>File<td><input type=file></table>
    <div role=grid aria-rowcount=3><table role=none><tr role=row><th role=columnheader>Ship<th role=columnheader>Home</table>
    <div role=row><div role=gridcell>Tern</div><div role=gridcell>Oslo</div></div>
    <div role=row><div role=gridcell>Auk</div><div role=gridcell onmousemove="this.append('!')">Kiel</div></div></div>`);
  has(agent.seen, '"Choose File" label="File"');
  await step("type", { name: "Keywords", text: "rope" });
  assert.equal(await agent.read("keywords.value"), "rope");
  has(await agent.do("extract", { role: "cell", name: "Tern" }), "Ship,Home");
  has(await agent.do("hover", { role: "cell", name: "Home", in: "Auk" }), "Kiel!");
});

test("a list that is named by its choice still counts among those of its label", async () => {
  const list = (id, choice) => `<div><label for=${id}>Part</label><select id=${id} hidden></select>
    <span role=combobox tabindex=0 aria-label="${choice}" onclick="say('${id}')">${choice}.</span></div>`;
  await open(OUT + list("first", "Rope") + list("second", ""));
  await agent.fails("ambiguous", "click", { name: "Part" });
  has(await agent.do("click", { name: "Part", nth: 1 }), "+ first");
});

test("a list that scrolls with the window says that it has more rows, and a whole one does not", async () => {
  const list = (drawn) => `<div id=list style="position:relative;height:4800px"></div><script>
    (onscroll = () => { const first = ${drawn} < 40 ? Math.floor(scrollY / 120) : 0;
      list.innerHTML = Array.from({ length: ${drawn} }, (_, n) => first + n).filter((n) => n < 40)
        .map((n) => '<div style="position:absolute;width:100%;height:120px;top:' + n * 120 + 'px">Row ' + n + "</div>").join("") })()</script>`;
  has(await open(list(9)), "draws only the rows near the screen");
  has(await agent.do("read_text"), "draws only the rows near the screen");
  lacks(await open(list(40)), "draws only");
});

test("a button in a site's header is not said to be in the page's text", async () => {
  const page = `<div><header><button id=settings><svg width=20 height=20></svg></button></header><p>Nothing here yet</div>`;
  has(await open(page), 'button hint="settings"');
});

test("a tooltip does not rename its button", async () => {
  await open(`<button aria-label=Run aria-labelledby=tip>▶</button><div role=tooltip id=tip>Run F5</div>`);
  has(agent.seen, 'button "Run"');
});

test("a link that is its whole row is found by words in it, and a link far from them is not", async () => {
  await open(`<div style="height:100vh"><nav><a href=# onclick="say('Home')">Home</a></nav><a href=# onclick="say('Side')">Side</a>
    <div><a href=# onclick="say('Opened')"><div>Port office</div><b>Berth B12</b></a></div></div>${OUT}`);
  has(await agent.do("click", { role: "link", in: "Berth B12" }), "+ Opened");
});

test("a transparent file field over a button takes the file, and a gutter makes no pane", async () => {
  await open(`${OUT}<div style="position:relative;overflow:hidden;width:99px;cursor:pointer">Select files
    <input type=file style="position:absolute;right:0;top:0;font-size:118px;opacity:0" onchange="say(files[0].name)"></div>
    <div style="margin-left:99px;overflow-y:auto"><div style="width:100%;margin-left:-12px;background:#eee"><a href=#>From</a></div></div>`);
  lacks(await agent.do("snapshot"), "across=");
  has(await agent.do("upload", { name: "Select files", paths: [desk.write("scan.txt", "Scan")] }), "+ scan.txt");
});

test("a reply with no change tells of the write that the page sent", async () => {
  const url = site.route((_, response) => response.writeHead(409).end());
  await open(`<button onclick="fetch('${url}', { method: 'POST' })">Raise</button>`);
  has(await agent.click("Raise"), "nothing changed", "sent a write, which its server answered with HTTP 409");
});

test("a label counts beside a name that ARIA gives, and a dropdown may be the box of its label", async () => {
  const hidden = "position:absolute;width:1px;height:1px;padding:0;border:0;opacity:0";
  const page = await open(`<label for=day>Departure</label><input id=day aria-label="Select date">
    <label><input type=checkbox readonly>Insured</label>
    <label style="display:block;width:200px;height:40px">Services
      <input readonly role=combobox aria-label=Services style="${hidden}" onclick="say('Opened')"></label>${OUT}`);
  has(page, 'textbox "Select date" label="Departure"');
  lacks(page, '"Insured" readonly');
  has(await agent.do("click", { role: "combobox", name: "Services" }), "Opened");
});

test("a cell that takes clicks goes by its column", async () => {
  const row = (lot) => `<tr><td>${lot}<td onclick="say('Note of ${lot}')">none`;
  await open(`<table><tr><th>Lot<th>Note${row("Tea")}${row("Rum")}</table>${OUT}`);
  has(await agent.do("click", { role: "cell", name: "Note", in: "Rum" }), "Note of Rum");
});

test("a drawn line makes no pane, a placeholder no value, and an icon's name no word", async () => {
  const page = await open(`<style>.step::after { content: ""; position: absolute; width: 1px; height: 9999px }</style>
    <div style="overflow:hidden;height:150px"><div class=step style="position:relative">Step</div></div>
    <div contenteditable role=textbox><span class=editor-placeholder contenteditable=false>Start here</span><br></div>
    <i aria-hidden=true style="letter-spacing:-5px"><span>check</span></i>`);
  lacks(page, "scrollable", 'value="Start');
  has(page, "[icon check]");
});

test("a field goes by the legend of its group", async () => {
  const group = (legend) =>
    `<fieldset><legend>${legend}</legend><p><label>Rate <input id=${legend}></label></fieldset>`;
  await open(group("Day") + group("Night"));
  has(await agent.fails("ambiguous", "type", { name: "Rate", text: "5" }), 'under "Night"');
  await agent.do("type", { name: "Rate", in: "Night", text: "5" });
  assert.deepEqual(await agent.read("[Day.value, Night.value]"), ["", "5"]);
});

test("links that stand under each comment go by that comment", async () => {
  const comment = (name) =>
    `<div><p>${name} wrote this</p><div><a href=#>Edit</a> <a href=# onclick="say('No ${name}')">Delete</a></div></div>`;
  await open(["Ann", "Bob"].map(comment).join("") + OUT);
  has(await agent.do("click", { name: "Delete", in: "Bob" }), "No Bob");
});

test("a tree's items say how deep they lie", async () => {
  const page = await open(`<ul role=tree><li role=treeitem>Ships<ul role=group><li role=treeitem>Tern</ul>
    <li role=treeitem aria-level=3>Mast<li role=treeitem>Ports</ul>`);
  has(page, '"Tern" level=2', '"Mast" level=3');
  lacks(page, "level=1");
});

test("a tree's branch between brackets does not read as empty", async () => {
  const branch = "<div role=treeitem>depth:[<ul role=group><li role=treeitem>1</ul>]</div>";
  has(await open(`<div role=tree>${branch}</div>`), 'treeitem "depth:[…]"');
});

test("a row that a list only highlights is chosen, and one that is chosen stays so", async () => {
  const list = (onclick) => `<label>Cargo <input role=combobox onclick="rows.hidden = false"></label>
    <div id=rows role=listbox aria-multiselectable=true hidden onclick="${onclick}">
    <div id=first role=option aria-selected=true>Rope</div><div role=option>Tea</div></div>${OUT}`;
  await open(list("say('Has ' + event.target.textContent)"));
  has(await agent.do("select_option", { name: "Cargo", value: "Rope" }), "Has Rope");
  await open(list("event.target.ariaSelected = event.target.ariaSelected !== 'true'"));
  await agent.do("select_option", { name: "Cargo", value: "Rope" });
  assert.equal(await agent.read("first.ariaSelected"), "true");
});

test("the rows of a bare menu are choices, and a choice by its first words is named", async () => {
  const page = `<label>Port <input id=port oninput="rows.hidden = false"></label>
    <div id=rows hidden style="position:absolute;cursor:pointer" onclick="port.value = event.target.textContent; rows.hidden = true">
    <div>Kiel</div><div>Kiel Canal</div><div>Bergen Quay</div></div>`;
  await open(page);
  has(await agent.do("select_option", { name: "Port", value: "Kiel" }), 'value="Kiel"');
  await open(page);
  has(await agent.do("select_option", { name: "Port", value: "Bergen" }), 'Took "Bergen Quay"');
});

test("a symbol goes by its tooltip, and a cell's tick is read", async () => {
  const row = (name, state) =>
    `<div role=row><span role=gridcell>${name}</span><span role=gridcell aria-checked=${state}><svg width=9 height=9></svg></span></div>`;
  const page = await open(`<button title="Pause job" onclick="say('Paused')">⏸</button>${OUT}<div role=grid>
    <div role=row><span role=columnheader>Berth</span><span role=columnheader>Power</span></div>${row("B1", true)}${row("B2", false)}</div>`);
  has(page, "B1 | [x]", "B2 | [ ]");
  has(await agent.do("extract"), "B1,[x]", "B2,[ ]");
  has(await agent.do("click", { name: "Pause job" }), "Paused");
});

test("a word that a flex box splits stays whole, and a dimmed sign is marked", async () => {
  const row = (pieces, style) =>
    `<tr><td><a href=# style=display:inline-flex>${pieces}</a><td><span style=${style}>W</span> <a href=# style=${style}>P</a>`;
  const page = await open(`<table><tr><th>Worker<th>Files${row("<span>p</span><span>ilot</span>", "opacity:.1")}
    ${row("<span style=margin-right:4px>Ann</span><span>Lee</span>", "opacity:1")}</table>`);
  has(page, 'link "pilot"', "<dim>W</dim>", "looks=dim");
  has(await agent.do("extract"), "pilot,<dim>W P</dim>", "Ann Lee,W P");
});

test("a radio button goes by its question, also one that only screen readers get", async () => {
  const answers = (id) => `<label><input type=radio id=${id}> Yes</label><label><input type=radio> No</label>`;
  await open(`<fieldset><legend style="position:absolute;clip:rect(0,0,0,0)">Hidden list</legend>${answers("one")}</fieldset>
    <div role=radiogroup aria-label=Filter>${answers("two")}</div>`);
  has(await agent.do("find", { text: "Yes" }), 'radio "Yes" in "Hidden list"', 'radio "Yes" in "Filter"');
  await agent.do("click", { name: "Yes", in: "Filter" });
  assert.deepEqual(await agent.read("[one.checked, two.checked]"), [false, true]);
});

test("fields that share an id keep their own labels, and a letter in a box gets no spaces", async () => {
  const radio = (label) => `<input type=radio name=tray id=tray><label for=tray>${label}</label>`;
  const page = await open(`${radio("Not installed")}${radio("Installed")}
    <pre>say("<span style="display:inline-block;width:2ch">潮</span>")</pre>
    <div style=height:50px><textarea style="opacity:0;width:1px;height:1px;padding:0;border:0">last line</textarea></div>`);
  has(page, 'radio "Not installed"', 'radio "Installed"', 'say("潮")');
  lacks(page, "last line");
});

test("a write's status is given also if only a button's look has changed", async () => {
  const failing = site.route((_, response) => response.writeHead(500).end());
  await open(`<button onclick="className = 'busy'; fetch('${failing}', { method: 'POST' })">Save</button>`);
  has(await agent.do("click", { name: "Save" }), "look may have", "HTTP 500");
});
