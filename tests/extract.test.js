// Rows from tables, grids and cards, and results that go to files.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { test } from "node:test";
import { build } from "esbuild";
import { ROOT } from "../harness/desk.js";
import { fixture, has, lacks, ownDesk } from "./support.js";

const { agent, site, open, desk } = await fixture();
const pathIn = (reply) => /^Saved [\d,]+ bytes? to (.*)$/m.exec(reply)[1];
const fileOf = (reply) => readFileSync(pathIn(reply), "utf8");
const linesOf = (reply) => fileOf(reply).trimEnd().split("\n");
const rowsIn = (reply) => reply.match(/(?<=^> ).*/gm);
const range = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const table = (rows) =>
  `<table><tr><th>Ship<th>Port${rows.map((row) => `<tr><td>${row.replace(",", "<td>")}`).join("")}</table>`;

/** A server's pages of rows. `pager` makes what follows the table. */
function paged(pages, pager = (page) => (page + 1 < pages.length ? `<a href="?page=${page + 1}">Next ›</a>` : "")) {
  return site.route((request, response) => {
    const page = Number(new URL(request.url, "http://site").searchParams.get("page"));
    response.writeHead(200, { "content-type": "text/html; charset=utf-8" });
    response.end(
      `<!doctype html><nav><a href=/a>A</a><a href=/b>B</a></nav>${table(pages[Math.min(page, pages.length - 1)])}${pager(page)}`,
    );
  });
}

/** A pane that draws `count` rows with twelve elements, and numbers none of them. */
const recycled = (count, text) => `<div id=pane style="height:300px;overflow:auto">
  <div id=list style="position:relative;height:${count * 30}px">${"<div class=row><b class=ship></b> <i class=port></i></div>".repeat(12)}</div></div>
  <style>.row { position: absolute; height: 30px }</style>
  <script>(pane.onscroll = () => {
    const first = Math.min(Math.floor(pane.scrollTop / 30), ${count} - 12);
    for (let n = first; n < first + 12; n++) {
      const row = list.children[n % 12];
      row.style.top = n * 30 + "px";
      [row.firstChild.textContent, row.lastChild.textContent] = [(${text})(n), "Oslo"];
    }
  })()</script>`;

test("empty and spanning cells keep their columns, and hidden ones are left out", async () => {
  await open(`<table>
    <thead><tr><th rowspan=2>Ship ▼<th colspan=2>Size<th hidden>Id<th rowspan=2>Note<tr><th>Long<th>Wide</thead>
    <tr><td rowspan=2><a href=/ada>Ada</a><td><td>3<td hidden>7<td>a, "b"<br>c
    <tr><td colspan=2><s>9</s> 8<td><input value=typed>
    <tr hidden><td>Gone
    <tr><td>&nbsp;<td><td><td>
    <tr><td>Bo<td>1<td><input type=checkbox checked><td><input type=password value=hunter2222>
    <tfoot><tr><td>Total<td>41</table>`);
  const reply = await agent.do("extract", { save: "ships" });
  assert.equal(fileOf(reply), 'Ship,Size Long,Size Wide,Note\nAda,,3,"a, ""b""\nc"\n,~~9~~ 8,,typed\n,,,\nBo,1,[x],\n');
  has(reply, "4 rows of 4 columns; that is all", 'footer is left out: "Total | 41"', "ships.csv");
  const [first] = JSON.parse(fileOf(await agent.do("extract", { save: "ships.json", links: true })));
  assert.deepEqual(Object.entries(first).slice(0, 3), [
    ["Ship", "Ada"],
    ["Ship link", site.url("/ada")],
    ["Size Long", ""],
  ]);
});

test("a formula stays text in a CSV file, and a negative number a number", async () => {
  await open(table(["=1+1,-5.5", "@SUM(A1),-2+3"]));
  assert.deepEqual(linesOf(await agent.do("extract", { save: "f" })), ["Ship,Port", "'=1+1,-5.5", "'@SUM(A1),'-2+3"]);
  assert.equal(JSON.parse(fileOf(await agent.do("extract", { save: "f.json" })))[0].Ship, "=1+1");
  has(await agent.do("extract", { save: "f" }), "put ' before 3 cells");
});

test("cards keep a missing value's column, and a ref or a name chooses among lists", async () => {
  const card = (n) => `<div class="${n === 2 ? "featured " : ""}card"><h3><a href=/p${n}>Rope ${n}</a></h3>
    ${n === 1 ? "<span class=badge>Sale</span>" : ""}<p class=price>${n}.00</p></div>`;
  const rows = range(2, (row) => `<div class=row>${range(3, (n) => card(row * 3 + n)).join("")}</div>`);
  await open(`<nav><ul>${range(40, (n) => `<li><a href=/${n}>Page ${n}</a>`).join("")}</ul></nav>
    <main>${rows.join("")}</main><h2>Ships</h2>${table(["Ada,Oslo"])}`);
  const cards = ["title,price,badge", ...range(6, (n) => `Rope ${n},${n}.00,${n === 1 ? "Sale" : ""}`)];
  assert.deepEqual(rowsIn(await agent.do("extract", { ref: agent.ref('"Rope 4"') })), cards);
  assert.deepEqual(rowsIn(await agent.do("extract")), cards);
  const heading = /\[(e\d+)\] heading/.exec(await agent.do("find", { text: "Ships" }))[1];
  assert.deepEqual(rowsIn(await agent.do("extract", { ref: heading })), ["Ship,Port", "Ada,Oslo"]);
  await open("<p>Nothing here");
  await agent.fails("no_match", "extract");
});

test("pages are turned to the last, and equal rows and equal pages are all kept", async () => {
  const same = ["Ada,Oslo", "Ada,Oslo"];
  const pages = [["Bo,Kiel", "Ada,Oslo"], same, same, ["Ada,Oslo"]];
  await agent.do("navigate", { url: paged(pages) });
  has(await agent.do("extract", { next: "Onward" }), 'no control is named "Onward"');
  const reply = await agent.do("extract", { next: "next", save: "pages" });
  assert.deepEqual(linesOf(reply).slice(1), pages.flat());
  has(reply, 'after 3 clicks; the last page has no "next"');
});

test("a pager of numbers is counted through, past ids and page sizes that look like its numbers", async () => {
  const pages = range(4, (page) => [`<a href=/missing>${page + 2}</a>,Oslo ${page}`, `Bo ${page},Kiel`]);
  for (const word of ["", "Page "]) {
    const number = (page, n) => (n === page ? `<b>${n + 1}</b>` : `<a href="?page=${n}">${word}${n + 1}</a>`);
    const pager = (page) =>
      `${range(4, (n) => number(page, n)).join(" ")}<p>Rows: <a href=/missing>1</a> <a href=/missing>5</a>`;
    await agent.do("navigate", { url: paged(pages, pager) });
    has(await agent.do("extract", { next: `${word}2`, save: "numbered", maxRows: 3 }), "stopped at maxRows");
    const reply = await agent.do("extract", { next: `${word}2`, resume: true });
    assert.deepEqual(
      linesOf(reply).slice(1),
      pages.flat().map((row) => row.replace(/<.*?>/g, "")),
    );
    has(reply, `the pager shows no "${word}5"`);
  }
});

test("a nameless link to the next page is followed by its address, and an icon's title fills its cell", async () => {
  const pages = range(3, (page) => [`Ada ${page},<span title=Inactive style="padding:8px"></span>`, `Bo ${page},Kiel`]);
  const pager = (page) => (page < 2 ? `<a href="?page=${page + 1}" style="padding:8px"></a>` : "");
  await agent.do("navigate", { url: paged(pages, pager) });
  const reply = await agent.do("extract", { next: "?page=1" });
  has(reply, "6 rows", "Ada 2,[icon Inactive]");
});

test("a pager that wraps, stands still or fails doubles nothing, and the reply says so", async () => {
  const pages = [
    ["Ada,Oslo", "Bo,Kiel"],
    ["Cy,Cork", "Di,Bergen"],
  ];
  for (const [pager, words] of [
    [(page) => `<a href="?page=${1 - page}">Next</a>`, "first page's rows again"],
    [(page) => `<a href="?page=${page + 1}">Next</a>`, "left out 3 pages"],
    [(page) => (page ? "<button>Next</button>" : "<a href=?page=1>Next</a>"), "brought no new rows"],
    [(page) => `<a href="${page ? "/missing" : "?page=1"}">Next</a>`, "HTTP 404"],
    [(page) => (page ? `<button onclick="alert('End')">Next</button>` : "<a href=?page=1>Next</a>"), "End"],
  ]) {
    await agent.do("navigate", { url: paged(pages, pager) });
    const { text } = await agent.call("extract", { next: "Next" });
    has(text, words);
    if (words !== "End") assert.deepEqual(rowsIn(text).slice(1), pages.flat());
    else has(text, "it has read 4 rows");
  }
  await agent.do("handle_dialog", { accept: true });
});

test("more rows are loaded until the button is disabled, over several calls", async () => {
  await open(`<ul id=list></ul><button id=more>Load 4 more</button><script>
    const add = () => list.insertAdjacentHTML("beforeend", "<li><b>Ada</b> <i>Oslo</i>".repeat(3) + "<li><b>" + list.children.length + "</b> <i>Kiel</i>");
    add();
    more.onclick = async () => { await fetch("${site.slow("", 100)}"); add(); more.disabled = list.children.length === 16 };
  </script>`);
  const first = await agent.do("extract", { next: "Load more", maxRows: 6, save: "more" });
  has(first, "6 rows", "stopped at maxRows", '{"resume": true}');
  const rest = await agent.do("extract", { resume: true });
  assert.equal(pathIn(rest), pathIn(first));
  assert.deepEqual(
    linesOf(rest).slice(1),
    range(16, (n) => (n % 4 < 3 ? "Ada,Oslo" : `${n - 3},Kiel`)),
  );
  has(rest, "is disabled");
  await agent.fails("bad_argument", "extract", { resume: true });
});

test("resume repeats a click that did nothing, and a batch gives the rows", async () => {
  await open(`<h2>Ships</h2>${table(["Ada,Oslo"])}<button id=more>More</button><script>let clicks = 0;
    more.onclick = () => { if (++clicks > 1) { document.querySelector("table").insertRow().innerHTML = "<td>Bo<td>Kiel"; more.remove() } }</script>`);
  has(await agent.do("extract", { next: "More", save: "late" }), "brought no new rows");
  assert.deepEqual(linesOf(await agent.do("extract", { resume: true })), ["Ship,Port", "Ada,Oslo", "Bo,Kiel"]);
  has(await agent.do("batch", { steps: [{ do: { action: "extract" } }] }), "Bo,Kiel");
});

test("a script's pages are waited for past their notice", async () => {
  await open(`<div id=holder></div><button id=next>Next</button><script>
    let page = 0;
    const draw = (rows) => { holder.innerHTML = "<table><tr><th>Ship<th>Port" + rows };
    const show = () => { draw([0, 1, 2].map((n) => "<tr><td>" + (page * 3 + n) + "<td>Oslo").join("")); next.hidden = page === 2 };
    next.onclick = () => { page++; draw("<tr><td colspan=2>Loading"); setTimeout(show, 1300) };
    show();
  </script>`);
  assert.deepEqual(
    rowsIn(await agent.do("extract", { next: "Next" })).slice(1),
    range(9, (n) => `${n},Oslo`),
  );
});

test("recycled rows are read from the top, each once, also where they are equal", async () => {
  const text = (n) => `Ship ${Math.floor(n / 25)}`;
  await open(`${recycled(100, text)}<script>pane.scrollTop = 900</script>`);
  assert.deepEqual(linesOf(await agent.do("extract", { save: "recycled" })), [
    "ship,port",
    ...range(100, (n) => `${text(n)},Oslo`),
  ]);
  assert.equal(await agent.read("pane.scrollTop"), 900);
});

test("equal rows in a dialog are not doubled by the page that scrolls behind it", async () => {
  const rows = range(8, () => "Ada,Oslo");
  await open(
    `<p style="height:4000px">Behind</p><dialog id=box>${table(rows)}</dialog><script>box.showModal()</script>`,
  );
  assert.deepEqual(rowsIn(await agent.do("extract")).slice(1), rows);
});

test("recycled rows that a click leads back to are not read again", async () => {
  await open(`${recycled(40, (n) => `Ship ${n}`)}<button onclick="pane.scrollTop = 0">Next</button>`);
  const reply = await agent.do("extract", { next: "Next" });
  has(reply, "40 rows", "brought no new rows");
});

test("without save, each reply has the rows that fit, wherever the pane has been since", async () => {
  const text = (n) => `Ship ${n} ${"x".repeat(90)}`;
  await open(recycled(100, text));
  const first = await agent.do("extract");
  has(first, "no more fit");
  await agent.do("scroll", { direction: "top" });
  const rest = await agent.do("extract", { resume: true });
  assert.deepEqual(
    [...rowsIn(first).slice(1), ...rowsIn(rest).slice(1)],
    range(100, (n) => `${text(n)},Oslo`),
  );
});

test("a page that loads rows as it is scrolled is read to its end", async () => {
  await open(`<div id=feed></div><p id=end>.</p><script>
    const add = () => { for (let n = 0; n < 20; n++) feed.insertAdjacentHTML("beforeend", "<article style='height:90px'><h2>Post " + feed.children.length + "</h2><p>Text</p></article>") };
    add();
    new IntersectionObserver(async ([seen]) => { if (seen.isIntersecting && feed.children.length < 60) { await fetch("${site.slow("", 150)}"); add() } }).observe(end);
  </script>`);
  assert.deepEqual(
    rowsIn(await agent.do("extract")).slice(1),
    range(60, (n) => `Post ${n},Text`),
  );
});

test("AG Grid's rows come in order", async () => {
  const outdir = join(desk.root, "bundles");
  await build({ entryPoints: [join(ROOT, "tests/widgets/grid.js")], outdir, bundle: true, logLevel: "error" });
  await open(`<div id=app></div><script charset=utf-8 src="${site.folder(outdir)}/grid.js"></script>`);
  await agent.do("wait", { text: "Ship 1" });
  const rows = JSON.parse(fileOf(await agent.do("extract", { maxRows: 150, save: "grid.json" })));
  assert.deepEqual(
    rows.map((row) => [row.Ship, row.Cargo]),
    range(150, (n) => [`Ship ${n + 1}`, `Cargo ${n + 1}`]),
  );
});

test("a canvas's fallback is read as the pane over it scrolls", async () => {
  await open(`<div style="position:relative"><div><canvas width=400 height=200><table role=grid aria-rowcount=61>
    <thead><tr aria-rowindex=1><th aria-colindex=1>Ship<th aria-colindex=2>Port</thead><tbody id=rows></table></canvas></div>
    <div id=pane style="position:absolute;top:0;width:400px;height:200px;overflow:auto"><div style="height:1200px"></div></div></div>
    <script>let timer; const draw = () => {
      const first = Math.floor(pane.scrollTop / 20);
      rows.innerHTML = Array.from({ length: 10 }, (_, n) => "<tr aria-rowindex=" + (first + n + 2) + "><td>Ada<td>" + (first + n)).join("");
    };
    pane.onscroll = () => { clearTimeout(timer); timer = setTimeout(draw, 200) };
    draw()</script>`);
  assert.deepEqual(rowsIn(await agent.do("extract")), ["Ship,Port", ...range(60, (n) => `Ada,${n}`)]);
});

test("each click on a read-only account's page needs the owner, and secrets reach no file", async (context) => {
  const own = ownDesk(context);
  const secret = "correct-horse-42";
  const home = site.page(
    `${table([`Ada,${secret.slice(0, 7)}<b>${secret.slice(7)}</b>`, "<a href='/in?access_token=abcdef0123456789abcdef'>Bo</a>,Kiel"])}
    <button onclick="document.querySelector('table').insertRow().innerHTML = '<td>New<td>Cork'">More</button>`,
    "club.localhost",
  );
  await own.store("club", home, secret, "--username", "kit");
  await own.run(["account", "add", "--platform", "club", "--account", "kit", "--origin", home, "--actions", "read"]);
  const member = await own.agent();
  await member.do("navigate", { url: home });
  for (const [tool, args] of [
    ["extract", { links: true }],
    ["read_text", {}],
    ["network", {}],
  ]) {
    const file = fileOf(await member.do(tool, { ...args, save: "kept" }));
    has(file, "[hidden]");
    lacks(file, secret, "abcdef0123456789");
  }
  const reply = member.fails("declined", "extract", { next: "More", save: "club" });
  has(await own.answer("y"), "More");
  await own.answer("n");
  const saved = /3 rows are in (.*?);/.exec(await reply)[1];
  assert.equal(readFileSync(saved, "utf8").match(/New/g).length, 1);
  const audit = readFileSync(join(own.home, "audit.jsonl"), "utf8").split("\n");
  assert.equal(audit.filter((line) => line.includes("extract") && line.includes("approved")).length, 1);
});

test("save writes the whole result under a name of its own among the captures", async () => {
  await open(range(600, (n) => `<p>Paragraph ${n} of the log</p>`).join(""));
  const text = await agent.do("read_text", { save: "log" });
  assert(text.length < 800);
  has(text, "> Paragraph 0", `Saved ${statSync(pathIn(text)).size.toLocaleString("en")} bytes`);
  has(fileOf(text), "Paragraph 599");
  assert.equal(basename(pathIn(await agent.do("read_text", { save: "log.md" }))), "log (2).md");
  assert.equal(basename(pathIn(await agent.do("read_text", { save: ".run.bat" }))), "run.bat.md");
  for (const save of ["../log", "/tmp/log", "..", ""]) await agent.fails("bad_argument", "read_text", { save });

  const long = await agent.do("evaluate", { expression: "Array(300000).fill('harbour')", save: "long" });
  assert.equal(JSON.parse(fileOf(long)).length, 300_000);
  assert.equal(fileOf(await agent.do("evaluate", { expression: "'a\\nb'", save: "plain.txt" })), "a\nb");
  const shot = await agent.call("screenshot", { save: "look" });
  assert.equal(shot.image, undefined);
  assert.equal(readFileSync(pathIn(shot.text), "latin1").slice(1, 4), "PNG");
  assert.equal(dirname(pathIn(shot.text)), dirname(pathIn(text)));
  has(readdirSync(dirname(pathIn(text))).join(), "look.png", "long.json");
});

test("network saves HAR, with its tokens hidden", async () => {
  const token = "f3a9c1d27b6e48059a1cde77";
  const api = site.route((_, response) =>
    response
      .writeHead(201, { "content-type": "application/json", "set-cookie": `session=${token}1; HttpOnly` })
      .end(JSON.stringify({ ship: "Ada", access_token: `${token}2` })),
  );
  await open(`<button onclick="fetch('${api}?port=Oslo&api_key=${token}3', { method: 'POST',
    headers: { authorization: 'Bearer ${token}4' }, body: 'tons=5&token=${token}5' }).then((answer) => answer.text())">Send</button>`);
  await agent.click("Send");
  const file = fileOf(await agent.do("network", { filter: "POST", save: "calls" }));
  lacks(file, token);
  const { version, entries } = JSON.parse(file).log;
  const [{ request, response, startedDateTime }] = entries;
  assert.deepEqual([version, entries.length, request.method, response.status], ["1.2", 1, "POST", 201]);
  assert.deepEqual(request.queryString[0], { name: "port", value: "Oslo" });
  has(request.postData.text, "tons=5");
  assert.equal(JSON.parse(response.content.text).ship, "Ada");
  assert(Date.parse(startedDateTime) <= Date.now());
});

test("a header that is laid out like the cards names their columns, and is no row", async () => {
  const row = (cells) => `<div class=row style="display: grid; grid: auto / 1fr 1fr">${cells}</div>`;
  await open(`${row("<h3>Topic</h3><h4>Replies</h4>")}
    ${range(3, (n) => row(`<p class=name><a href=/t${n}>Knot ${n}</a></p><p>${n}</p>`)).join("")}`);
  const reply = await agent.do("extract");
  assert.deepEqual(rowsIn(reply), ["Topic,Replies", ...range(3, (n) => `Knot ${n},${n}`)]);
  has(reply, "the first card looks like a header");
});

test("a header that is moved with its rows names the columns that are out of view", async () => {
  const table = (rows) => `<table style="width:900px;table-layout:fixed">${rows}</table>`;
  await open(`<div style="width:400px"><div style="overflow:hidden">${table("<tr><th>Ship<th>Port<th>Day")}</div>
    <div style="overflow:auto hidden">${table("<tr><td>Ada<td>Oslo<td>1<tr><td>Bo<td>Kiel<td>2")}</div></div>`);
  assert.deepEqual(rowsIn(await agent.do("extract")), ["Ship,Port,Day", "Ada,Oslo,1", "Bo,Kiel,2"]);
});

test("a batch that only saves rows leaves their page out", async () => {
  const steps = [
    { action: "navigate", url: paged([["Ada,Oslo"]]) },
    { action: "extract", save: "ships" },
  ];
  lacks(await agent.do("batch", { steps: steps.map((step) => ({ do: step })) }), "Ada | Oslo");
  has(await agent.do("snapshot"), "Ada | Oslo");
});

test("a cell that is only an icon keeps its meaning", async () => {
  const icon = (name) => `<i class="fa fa-${name}"></i>`;
  const page = await open(
    `<style>.fa::before { content: "\\f00c" }</style>${table([`Ada,${icon("check")}`, `Bo,${icon("times")}`])}`,
  );
  has(page, "Ada | [icon fa fa-check]");
  assert.deepEqual(rowsIn(await agent.do("extract")), ["Ship,Port", "Ada,[icon fa fa-check]", "Bo,[icon fa fa-times]"]);
});

test("a cell keeps all its pictures, and the spaces that it shows", async () => {
  const picture = (name) => `<img width=16 height=16 alt="${name}">`;
  await open(table([`Ada,${picture("Pause")}${picture("Mute")}`, "Bo,<span style='white-space: pre'>a  b</span>"]));
  assert.deepEqual(linesOf(await agent.do("extract", { save: "cells" })).slice(1), ['Ada,"Pause, Mute"', "Bo,a  b"]);
});

test("a row of titles above rows of another kind names their columns", async () => {
  const cells = (tag, texts) => texts.map((text) => `<${tag}>${text}</${tag}>`).join("");
  const row = (...texts) => `<div class=row>${cells("div", ["<input type=checkbox>", ...texts])}</div>`;
  await open(`<style>.row, .head { display: flex } .row > *, .head > * { width: 90px }</style><div>
    <div class=head>${cells("span", ["<input type=checkbox>", "ID", "text"])}</div>${row(1, "Ebb")}${row(2, "Flood")}</div>`);
  assert.deepEqual(rowsIn(await agent.do("extract")), ["checkbox,ID,text", "[ ],1,Ebb", "[ ],2,Flood"]);
});

test("a grid's scroll range counts the tracks of rows that it has not drawn", async () => {
  const style = "display: grid; height: 200px; overflow: auto; grid-template-rows: repeat(120, 25px)";
  const rows = range(12, (n) => `<div role=row><span role=gridcell>Ship ${n}</span></div>`).join("");
  has(await open(`<div role=grid aria-rowcount=120 style="${style}">${rows}</div>`), "scrolled=0/2800");
});

test("the panes of a page are no rows, however many values they hold", async () => {
  const pane = (inside) =>
    `<div class=pane>${range(30, (n) => `<b${n} style="display: block">Key ${n}</b${n}>`).join("")}${inside}</div>`;
  await open(pane("") + pane(table(["Ada,Oslo", "Bo,Kiel"])) + pane(""));
  assert.deepEqual(rowsIn(await agent.do("extract")), ["Ship,Port", "Ada,Oslo", "Bo,Kiel"]);
});

test("what stands in a column's filter is no part of its name", async () => {
  await open("<table><tr><th>Ship<input value=Te><th>Port<tr><td>Tern<td>Kiel<tr><td>Teal<td>Oslo</table>");
  assert.equal(rowsIn(await agent.do("extract"))[0], "Ship,Port");
});
