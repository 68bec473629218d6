// What a person can read, the agent can read, with the same meaning.

import assert from "node:assert/strict";
import { test } from "node:test";
import { body, fixture, has, lacks, OUT } from "./support.js";

const { agent, site, open } = await fixture();
const rows = (count, row) => Array.from({ length: count }, (_, index) => row(index + 1)).join("");
const markdown = async () => body(await agent.do("read_text")).join("\n");
const FILLER = rows(900, (n) => `<p>Line ${n} has <a href=/${n}>link ${n}</a> in it</p>`);

for (const style of [
  "direction: rtl",
  "writing-mode: vertical-rl",
  "writing-mode: vertical-lr",
  "writing-mode: vertical-rl; direction: rtl",
  "writing-mode: sideways-lr",
]) {
  test(`all that can be scrolled to is read, with ${style}`, async () => {
    const cells = (row) => rows(12, (n) => `<td style="min-inline-size:300px;block-size:600px">r${row}c${n}.`);
    const page = await open(`<body style="${style}"><table>${rows(4, (row) => `<tr>${cells(row)}`)}</table>
      <button onclick="say('Pressed')">Last</button>${OUT}<p style="position:fixed;left:-900px">unseen`);
    const all = rows(4, (row) => rows(12, (n) => `r${row}c${n}. `)).split(" ");
    for (const text of [page, await markdown()]) {
      has(text, ...all);
      lacks(text, "unseen");
    }
    has(await agent.do("find", { text: "r4c12" }), "found in 1 line");
    has(await agent.click("Last"), "Pressed");
    has(await agent.do("snapshot"), ...all);
  });
}

test("pieces are parted by their margins and by nothing else, in any direction", async () => {
  const line = "<p>שלו<b>ם</b><span style='margin-inline-start:20px'>עולם</span>";
  assert.deepEqual(body(await open(`<body dir=rtl>${line}`)), ["שלום עולם"]);
  const column = "<p>縦<b>書</b>き<span style='margin-inline-start:20px'>次</span>";
  assert.deepEqual(body(await open(`<body style="writing-mode:vertical-rl">${column}`)), ["縦書き 次"]);
});

test("struck, inserted, raised and lowered text keeps its meaning", async () => {
  const page = await open(`<p>Now <del>40.00</del> <ins>25.00</ins><p>19<sup>99</sup> for H<sub>2</sub>O
    <p><span style="text-decoration:line-through">Sold <i>out</i></span> again
    <p style="font-size:30px">12<span style="font-size:14px;vertical-align:top">50</span> or 7<small>5</small>
    <h2>Only <s>9</s> 8</h2><a href=/p>Rope <s>6</s> 5</a><p>See<sup><a href=/n>1</a></sup>`);
  const texts = ["Now ~~40.00~~ <ins>25.00</ins>", "19<sup>99</sup> for H<sub>2</sub>O"];
  assert.deepEqual(body(page), [
    ...texts,
    "~~Sold out~~ again",
    "12<sup>50</sup> or 75",
    "## Only ~~9~~ 8",
    '[] link "Rope 6 5" shows="Rope ~~6~~ 5"',
    "See",
    '[] link "1"',
  ]);
  has(await markdown(), ...texts, "~~Sold *out*~~ again", "12<sup>50</sup>", "## Only ~~9~~ 8", "[Rope ~~6~~ 5](");
  for (const text of ["now 40.00", "~~40.00~~"]) has(await agent.do("find", { text }), `text "${texts[0]}"`);
});

test("striking a line out is a change", async () => {
  await open(`<style>:checked + span { text-decoration: line-through }</style>
    <p><input type=checkbox aria-label=Done><span>Buy rope</span>${rows(9, (n) => `<p>Other ${n}`)}`);
  has(await agent.click("Done"), "- Buy rope", '+ "~~Buy rope~~"');
});

test("read_text has bold and italics however they are made", async () => {
  await open(`<h1>Title</h1><div contenteditable><p>A <span style="font-weight:700">bold <i>and</i> </span>a
    <span style="font-style:italic">slanted</span> <b style="font-weight:400">plain</b> word</p>
    <b><p>One</p><p>two <a href=/x>link</a></p></b></div><p><code>a</code> <code>b</code>`);
  assert.equal(
    await markdown(),
    `# Title\n\nA **bold *and*** a *slanted* plain word\n\n**One**\n\n**two** [**link**](${site.url("/x")})\n\n\`a\` \`b\``,
  );
});

const CODE = 'def f(a):\n    if a |\n\n\treturn  "x\\y"';
const eachLine = (line) => CODE.split("\n").map(line).join("");

test("code keeps its line breaks and indents", async () => {
  const tokens = CODE.replace(/\w+/g, "<span>$&</span>");
  for (const html of [
    `<pre>${CODE}</pre>`,
    `<pre><code>${tokens}</code></pre>`,
    `<div style="white-space:pre-wrap">${tokens}</div>`,
    `<table><tr><td><pre>${tokens}</pre></table>`,
  ]) {
    has(body(await open(html)).join("\n"), CODE);
    has(await markdown(), CODE);
  }
  await open(eachLine((line) => `<pre style="margin:0">${line || "\u200b"}</pre>`));
  assert.equal(await markdown(), `\`\`\`\n${CODE}\n\`\`\``);
  assert.deepEqual(body(await open("<div>if a:</div><div>&nbsp;&nbsp;b</div>")), ["if a:", "  b"]);
  assert.equal(await markdown(), "if a:\n  b");
  await open("<pre>```\ninner\n```</pre>");
  assert.equal(await markdown(), "````\n```\ninner\n```\n````");
});

test("an editor's text keeps its lines, whether it is short or long", async () => {
  const lines = eachLine((line) => `<div>${line || "<br>"}</div>`);
  const editor = (html) => `<div contenteditable aria-label="Code editor" style="white-space:pre">${html}</div>`;
  has(await open(editor(lines)), `value=${JSON.stringify(CODE)}`);
  assert.equal(await markdown(), CODE);
  const long = await open(editor(rows(40, (n) => `<div>  <b>e</b><b>(</b>${n}<b>)</b> and so on</div>`)));
  has(long, ">   e(1) and so on\n>   e(2)");
  await open(`<textarea>${CODE}</textarea>`);
  assert.equal(await markdown(), CODE);
});

test("lines that script stacks by position are read from top to bottom", async () => {
  const line = (top, text) => `<div style="position:absolute;top:${top}px;height:20px">${text}</div>`;
  const page = await open(`<button onclick="box.firstChild.style.top = '60px'">Move</button>
    <div id=box style="position:relative;height:80px">${line(0, "a")} ${line(40, "c")} ${line(20, "b")}</div>${FILLER}`);
  assert.deepEqual(body(page).slice(1, 4), ["a", "b", "c"]);
  await agent.click("Move");
  has(await markdown(), "b\nc\na\n");
});

test("JSON and plain text read as they are", async () => {
  const json = JSON.stringify({ path: "C:\\a|b", list: [1, { deep: "*x*" }] }, null, 2);
  for (const [type, text] of [
    ["application/json", json],
    ["text/plain", CODE],
  ]) {
    const url = site.route((_, response) => response.writeHead(200, { "content-type": type }).end(text));
    has(body(await agent.do("navigate", { url })).join("\n"), text);
    has(await markdown(), `\`\`\`\n${text}\n\`\`\``);
  }
});

test("a Markdown table keeps every cell in its column", async () => {
  await open(`<table><tr><th>A<th>B<tr><td>1<td>2<td>3<tr><td colspan=2>wide<td rowspan=2>tall<td>4
    <tr><td><td>5<td>6<tr><td><table><tr><td>in<td>ner</table><td>7</table>
    <div role=grid><div role=row><div role=columnheader>X</div></div><div role=row><div role=gridcell>8</div></div></div>`);
  assert.deepEqual((await markdown()).split("\n"), [
    "| A | B | | |",
    "|---|---|---|---|",
    "| 1 | 2 | 3 |",
    "| wide | | tall | 4 |",
    "| | 5 | | 6 |",
    "| in ner | 7 |",
    "",
    "| X |",
    "|---|",
    "| 8 |",
  ]);
});

test("find gives the options of a long select", async () => {
  lacks(await open(`<select aria-label=Port>${rows(400, (n) => `<option>Port ${n}`)}</select>`), "Port 31");
  const found = await agent.do("find", { text: "port 31" });
  has(found, 'combobox "Port"', 'matching=["Port 31","Port 310"', "3 more]");
  has(await agent.do("find", { text: "port 401" }), "no match");
});

test("a canvas gives its fallback content, and no notice for old browsers", async () => {
  const page = await open(`<canvas><table role=grid><tr><th>Name<th>Sum<tr><td>Rope<td id=sum>4</table></canvas>
    <canvas>No canvas here</canvas><button onclick="sum.textContent = 5">Add</button>${FILLER}`);
  assert.deepEqual(body(page).slice(0, 4), ["[] canvas fallback", "Name | Sum", "Rope | 4", "[] canvas"]);
  has(await agent.click("Add"), "+ Rope | 5");
  has(await markdown(), "| Name | Sum |\n|---|---|\n| Rope | 5 |");
});

test("a slider that the page draws itself has its role and range", async () => {
  const clipped = "position:absolute;width:1px;height:1px;margin:-1px;overflow:hidden;clip-path:inset(50%)";
  const page = await open(`<div style="position:relative;width:12px;height:12px;background:red" onpointerdown=0>
    <div style="${clipped}"><input type=range aria-label=Budget max=1000 value=20></div></div>
    <div role=slider aria-label=Zoom aria-valuenow=3 style="height:9px"></div>
    <div><p>Panel<div style="height:0;overflow:hidden"><input type=range aria-label=Folded></div></div>`);
  assert.deepEqual(body(page), [
    '[] slider "Budget" value="20" min=0 max=1000',
    '[] slider "Zoom" value="3" min=0 max=100',
    "Panel",
  ]);
});

test("a hint holds nothing that a program made up", async () => {
  const picture = (source) => `<img src="${source}" alt="" style="display:block;width:20px;height:20px">`;
  const page = await open(`<button class=profile>${picture("/avatars/c840836b?size=56")}</button>
    <button id=":r1:" class="css-1x2y3z">${picture("/9f8e7d6c.png")}</button><button>${picture("/bin.svg?v=2")}</button>`);
  assert.deepEqual(body(page), ['[] button hint="profile"', "[] button", '[] button hint="bin.svg"']);
});

test("a dropdown without a name is found by the words on it", async () => {
  await open(`<div role=combobox tabindex=0 onclick="say('Opened')"><b>Labels</b></div>${OUT}
    <p>Alice <button onclick="say('Deleted')"></button>`);
  const click = (name) => agent.call("batch", { steps: [{ do: { action: "click", name } }] });
  has((await click("Labels")).text, "Opened");
  lacks((await click("Alice")).text, "Deleted");
});

const WHITE = "color:#fff";
const PICTURE = `data:image/svg+xml,${encodeURIComponent("<svg xmlns='http://www.w3.org/2000/svg'><rect width='999' height='99'/></svg>")}`;
const UNDER = "position:absolute;left:0;width:300px;height:30px;z-index:-1";

test("text that has the colour of its background is in no reading of the page", async () => {
  const page = await open(`<p>shown <span style="${WHITE}">unseen</span><p style="color:transparent">unseen
    <p style="opacity:.01"><b>unseen</b><p style="color:#fdfdfd">unseen<div style="background:#123"><p style="color:#123"><b>unseen</b></div>
    <p style="color:oklch(.5 .1 20);background:oklch(.5 .1 20)">unseen<p style="-webkit-text-fill-color:#fff">unseen
    <h2>Title <span style="${WHITE}">unseen</span></h2><a href=/x style="${WHITE}">Trap</a>
    <button style="color:transparent">Saving</button>`);
  assert.deepEqual(body(page), ["shown", "## Title", '[] link "Trap" invisible', '[] button "Saving"']);
  lacks(await markdown(), "unseen", "Trap");
  has(await agent.do("find", { text: "unseen" }), "no match");
});

test("a bar that stays in front of unseen text does not bring it out", async () => {
  const bar = '<div style="position:fixed;top:0;width:100%;height:80px;background:#eee">Bar</div>';
  assert.deepEqual(body(await open(`<p style="${WHITE}">unseen</p>${bar}`)), ["Bar"]);
});

test("white or clear text that a person can read is kept", async () => {
  const cases = [
    `<p style="${WHITE};background:linear-gradient(red,blue)">@`,
    `<div style="background:url(&quot;${PICTURE}&quot;)"><p style="${WHITE}">@</div>`,
    `<div><img src="${PICTURE}" style="${UNDER}"><span style="${WHITE}">@</span></div>`,
    `<div><div style="${UNDER};background:#000"></div><span style="${WHITE}">@</span></div>`,
    `<div><canvas style="${UNDER}"></canvas><span style="color:transparent">@</span></div>`,
    `<p class=ribbon style="${WHITE};position:relative">@`,
    `<p style="${WHITE};background:rgba(0,0,0,.5)">@`,
    `<p style="${WHITE};text-shadow:0 0 2px #000">@`,
    `<p style="color:transparent;-webkit-text-stroke:1px #000">@`,
    `<p style="color:transparent;background:linear-gradient(red,blue) text">@`,
    `<p style="color:transparent;background:red text">@`,
    `<p style="${WHITE};mix-blend-mode:difference">@`,
    `<p style="${WHITE};filter:invert(1)">@`,
    `<p style="${WHITE};box-shadow:inset 0 0 0 99px #000">@`,
    `<div style="background:#000;height:2px;margin-bottom:60px"><div style="padding-top:20px">@</div></div>`,
    `<svg style="${WHITE}" height=30><text y=20>@</text></svg>`,
    `<div style="background:#000"><iframe height=40 srcdoc="<body style=${WHITE}>@"></iframe></div>`,
    '<p style="color:#ddd">@',
  ];
  const html = cases.map((one, index) => `<section style="margin:30px">${one.replace("@", `seen${index}.`)}</section>`);
  const page = await open(`<style>.ribbon::before { content: ""; position: absolute; border: 12px solid; color: red;
    width: 200px; z-index: -1 }</style>${html.join("")}`);
  has(page, ...cases.map((_, index) => `seen${index}.`));
  has(await open("<meta name=color-scheme content=dark><p>On a dark canvas"), "On a dark canvas");
  const wallpaper = '<div style="position:fixed;inset:0;background:#000;z-index:-1"></div>';
  has(await open(`${wallpaper}<p style="${WHITE};margin-top:3000px">Far down`), "Far down");
});

test("a rule that only colours or strikes far text is noticed on a large page", async () => {
  await open(`<style>:checked ~ div #a { color: #fff } :checked ~ div #b { background: #000 }
    :checked ~ div #c { text-decoration: line-through }</style><input type=checkbox aria-label=Switch>
    <div>${FILLER}<p id=a>Fades<p id=b style="${WHITE}">Shows<p id=c>Done</div>`);
  has(await agent.click("Switch"), "- Fades", "+ Shows", "~~Done~~");
});

test("far items of a numbered list are renumbered when one goes, comes or is hidden", async () => {
  for (const [edit, last] of [
    ["list.children[1].remove()", "599. Item 600"],
    ["list.children[300].remove()", "599. Item 600"],
    ["list.children[300].hidden = true", "599. Item 600"],
    ["list.children[300].style.display = 'block'", "599. Item 600"],
    ["list.children[300].style.listStyle = 'none'; list.children[300].value = 1", "300. Item 600"],
    ["bare.remove()", "600. Item 600"],
    ["list.prepend(bare.cloneNode(true))", "602. Item 600"],
    ["list.start = 11", "610. Item 600"],
  ]) {
    const bare = edit.includes("bare") ? "<li id=bare style=list-style:none>Bare" : "";
    await open(
      `<button onclick="${edit}">Edit</button><ol id=list>${bare}${rows(600, (n) => `<li>Item <b>${n}</b>`)}</ol>`,
    );
    await agent.click("Edit");
    has(await agent.do("find", { text: "Item 600" }), `"${last}"`);
  }
});
