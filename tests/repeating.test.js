// Whole jobs in few calls: acting by name, saved tasks, and runs for each row of a file.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text as bodyOf } from "node:stream/consumers";
import { test } from "node:test";
import { eventually, fixture, has, lacks, OUT, ownDesk } from "./support.js";

const { desk, agent, site, open } = await fixture({ approvalTimeout: 1 });

/** A tracker whose new issues get a number, a time and a page of their own. */
function tracker() {
  const state = { issues: [], button: "Create", onPost: () => true };
  const page = (response, html) => response.writeHead(200, { "content-type": "text/html; charset=utf-8" }).end(html);
  state.url = site.route(async (request, response) => {
    if (request.method === "GET") {
      return page(
        response,
        `<form method=post><label>Title <input name=title></label>
        <label>Label <select name=label><option>none<option>bug<option>docs</select></label><button>${state.button}</button></form>`,
      );
    }
    const issue = Object.fromEntries(new URLSearchParams(await bodyOf(request)));
    const path = `/issues/${site.routes.size}`;
    state.issues.push(issue);
    const title = issue.title.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
    site.routes.set(path, (_, answer) =>
      page(answer, `<h1>${title}</h1><p>Number ${state.issues.length}, at ${new Date().toISOString()}`),
    );
    const answer = state.onPost(issue);
    if (answer) response.writeHead(303, { location: path }).end();
    else if (answer === false) page(response, "Something broke");
  });
  state.titles = () => state.issues.map((issue) => issue.title);
  return state;
}

async function saveJob(name, issues) {
  await agent.do("navigate", { url: issues.url });
  await agent.do("type", { name: "Title", text: "Fix the bell" });
  await agent.do("select_option", { name: "Label", value: "bug" });
  await agent.do("click", { name: "Create" });
  has(await agent.do("task", { save: name, inputs: { title: "Fix the bell", label: "bug" } }), `Saved ${name}`);
  issues.issues.length = 0;
  return desk.write(`${name}.json`, (await desk.run(["task", "show", name])).out);
}

test("every tool takes a name, and an ambiguous one lists refs that work", async () => {
  await open(`<ul><li>Tea <button onclick="say('No tea')">Remove</button><li>Rum <button onclick="say('No rum')">Remove</button></ul>
    <a href=#>Port</a><label>Port <input id=port></label>${OUT}`);
  const listed = await agent.fails("ambiguous", "click", { name: "Remove" });
  has(await agent.do("click", { ref: /\[(e\d+)\] button "Remove" in "Rum"/.exec(listed)[1] }), "No rum");
  has(await agent.do("click", { name: "remove", in: "Tea" }), "No tea");
  await agent.do("fill_form", { fields: [{ name: "Port", value: "Kiel" }] });
  assert.equal(await agent.read("port.value"), "Kiel");
  has(await agent.fails("no_match", "hover", { name: "Remov" }), 'button "Remove"');
  await agent.fails("bad_argument", "click", { ref: "e1", name: "Remove" });
});

test("in takes no row that only resembles the one named, and says when it took a part for the whole", async () => {
  const long = "far too long a note ".repeat(6);
  const rows = ["Alice Smith", "a.txt.bak", "Green tea", "Item<td>10", "Item 10<td>3", `${long}A`, `${long}B`];
  const button = (number) => `<button onclick="say('Deleted ${number}')">Delete</button>`;
  await open(`<table><tr><td>Alice<td><button>Restore</button>
    ${rows.map((row, number) => `<tr><td>${row}<td>${button(number)}`).join("")}</table>${OUT}`);
  const remove = (row) => ({ action: "click", name: "Delete", in: row });
  const step = (row) => ({ steps: [{ do: remove(row), timeout_ms: 100 }] });
  await agent.fails("no_match", "batch", step("Alice"));
  await agent.fails("no_match", "batch", step("a.txt"));
  await agent.fails("ambiguous", "batch", step("Item 10"));
  has(await agent.do("batch", step("tea")), 'taken to mean button "Delete" in "Green tea"', "Deleted 2");
  const whole = await agent.do("click", { name: "Delete", in: `${long}B` });
  has(whole, "Deleted 6");
  lacks(whole, "taken to mean");
});

test("a replay fails when its write is redirected elsewhere, or comes late and is refused", async () => {
  let answer;
  const toSignIn = [302, { location: "/sign-in" }];
  site.routes.set("/sign-in", (_, response) => response.end());
  const api = site.route((_, response) => response.writeHead(...answer).end());
  const post = `fetch('${api}', { method: 'POST' })`;
  for (const [name, script, accepted, refused] of [
    ["at-once", post, [200], toSignIn],
    ["led-on", post, [302, { location: site.page("<p>Stored") }], toSignIn],
    ["late", `setTimeout(() => ${post}, 400)`, [200], [500]],
  ]) {
    answer = accepted;
    await open(`${OUT}<button onclick="say('Rope was put in'); ${script}">Add</button>`);
    await agent.do("click", { name: "Add" });
    await agent.do("task", { save: name });
    await agent.do("task", { name });
    answer = refused;
    has(await agent.fails("check_failed", "task", { name }), `answered with ${refused[0]}`);
  }
});

test("a task waits for a write that its page puts off, and fails if that is refused", async () => {
  const saved = [];
  const api = site.route(async (request, response) => {
    saved.push(await bodyOf(request));
    response.writeHead(saved.at(-1) === "Bad" ? 403 : 200).end();
  });
  const start = site.page(`<input id=item aria-label=Item>${OUT}
    <button onclick="say('Listed'); setTimeout(() => fetch('${api}', { method: 'POST', body: item.value }), 1600)">Add</button>`);
  await agent.do("navigate", { url: start });
  await agent.do("type", { name: "Item", text: "First" });
  await agent.do("click", { name: "Add" });
  await agent.do("task", { save: "autosave", inputs: { item: "First" } });
  const each = desk.write("autosave.csv", "item\nRope\nSail\nBad\n");
  has(await agent.fails("check_failed", "task", { name: "autosave", each }), "answered with 403");
  assert.deepEqual(saved.slice(-3), ["Rope", "Sail", "Bad"]);
});

test("a row goes by the button that is its title, and a number field may drop zeros and commas", async () => {
  const row = (name) => `<tr><td><button>${name}</button><td>kept<td><button onclick="say('No ${name}')">Drop</button>`;
  await open(`<table>${row("Tea")}${row("Rum")}</table>${OUT}
    <input role=spinbutton aria-label=Price onblur="value = Number(value.replace(',', ''))">`);
  has(await agent.do("click", { name: "Drop", in: "Rum" }), "No Rum");
  const price = "1,250.50";
  const check = [{ type: "value", name: "Price", expect: price }];
  await agent.do("batch", { steps: [{ do: { action: "type", name: "Price", text: price }, check }] });
});

test("a replay takes no row that only has its input among other words", async () => {
  const row = (title) => `<tr><td>${title}<td>1<td><button onclick="say('Deleted one')">Delete</button>`;
  await open(`<table>${["Old note", "Report final", "Minutes"].map(row).join("")}</table>${OUT}`);
  await agent.do("click", { name: "Delete", in: "Old note" });
  await agent.do("task", { save: "deleting", inputs: { title: "Old note" } });
  await agent.do("task", { name: "deleting", inputs: { title: "Minutes" } });
  await agent.fails("no_match", "task", { name: "deleting", inputs: { title: "Report" } });
});

test("a replay is unproved when its form brings back the list as it was", async () => {
  const tags = new Set();
  const list = site.route(async (request, response) => {
    if (request.method === "POST") {
      tags.add(new URLSearchParams(await bodyOf(request)).get("tag"));
      return response.writeHead(303, { location: list }).end();
    }
    response.writeHead(200, { "content-type": "text/html" });
    response.end(
      `<form method=post><input name=tag aria-label=Tag><button>Add</button></form><p>${[...tags].join("<p>")}`,
    );
  });
  await agent.do("navigate", { url: list });
  await agent.do("type", { name: "Tag", text: "anchor" });
  await agent.do("click", { name: "Add" });
  await agent.do("task", { save: "tagging", inputs: { tag: "anchor" } });
  lacks(await agent.do("task", { name: "tagging", inputs: { tag: "compass" } }), "unproved");
  has(await agent.do("task", { name: "tagging", inputs: { tag: "anchor" } }), "unproved");
});

test("an input goes to one of two fields with its value by name, and a list takes fewer choices", async () => {
  await open(`<label><input type=checkbox id=one>Cold</label><label><input type=checkbox id=two>Mass mail</label>
    <select multiple id=goods aria-label=Goods><option>Tea<option>Rum<option>Salt</select>${OUT}
    <button onclick="say('Saved')">Save</button>`);
  await agent.do("fill_form", { fields: ["Cold", "Mass mail"].map((name) => ({ name, value: "false" })) });
  await agent.do("select_option", { name: "Goods", values: ["Salt", "Tea"] });
  await agent.do("click", { name: "Save" });
  has(await agent.fails("bad_argument", "task", { save: "lead", inputs: { flag: "false" } }), '"Cold", "Mass mail"');
  await agent.do("task", { save: "lead", inputs: { mass_mail: "false", first: "Salt", second: "Tea" } });
  await agent.do("task", { name: "lead", inputs: { mass_mail: "true", first: "Rum", second: "" } });
  assert.deepEqual(await agent.read("[one.checked, two.checked, goods.value]"), [false, true, "Rum"]);
});

test("a replay fails when a field's own write, or a click's second one, is refused", async () => {
  let status = 200;
  site.routes.set("/first", (_, response) => response.end());
  site.routes.set("/checked", (_, response) => response.writeHead(status).end());
  const post = (path) => `fetch('${path}', { method: 'POST' })`;
  const html = `<select aria-label=State onchange="${post("/checked")}"><option>Open<option>Done</select>${OUT}
    <button onclick="${post("/first")}.then(() => ${post("/checked")}); say('Listed')">Add</button>`;
  for (const [tool, args] of [
    ["select_option", { name: "State", value: "Done" }],
    ["click", { name: "Add" }],
  ]) {
    status = 200;
    await open(html);
    await agent.do(tool, args);
    await agent.do("task", { save: `by-${tool}` });
    await agent.do("task", { name: `by-${tool}` });
    status = 422;
    has(await agent.fails("check_failed", "task", { name: `by-${tool}` }), "answered with 422");
  }
});

test("the command line takes a tool's arguments as flags", async () => {
  const tool = (...words) => desk.run(["tool", ...words]);
  await tool(
    "navigate",
    "--url",
    site.page(`<form onsubmit="say(q.value); return false"><input id=q aria-label=Find></form>${OUT}`),
  );
  has((await tool("type", "--name", "Find", "--text", '-5 "tons"', "--submit")).out, '-5 \\"tons\\"');
  assert.equal((await tool("click", "--name", "Find", "--modifiers", '["Shift","Alt"]')).status, 0);
  has((await tool("snapshot", "--max-chars", "500", "--json")).out, '"ok":true');
  const { status, err } = await tool("click", "--reff", "e1");
  assert.equal(status, 2);
  has(err, "--ref");
});

test("navigation that the agent has seen is one line on the next page, and still works by name", async () => {
  const menu = (unread) =>
    `<nav>${["Home", "Ships", "Ports", "Tides", "Crew"].map((name) => `<a href="#${name}">${name}</a>`).join(" ")} <a href=#m>Mail ${unread}</a></nav>`;
  await open(`${menu(1)}<h1>One</h1><a href="${site.page(`${menu(2)}<h1>Two</h1>`)}">Next</a>`);
  const next = await agent.click("Next");
  has(next, "... 5 lines of navigation as before", 'link "Mail 2"', "# Two");
  lacks(next, "Tides");
  has(await agent.do("click", { name: "Tides" }), "#Tides");
  has(await agent.do("snapshot"), 'link "Tides"');
});

test("a saved job runs with other inputs, and other agents on its site hear of it once", async () => {
  const issues = tracker();
  await saveJob("once", issues);
  const other = await desk.agent();
  has(await other.do("navigate", { url: issues.url }), "once {label, title}");
  lacks(await other.do("snapshot"), "once {");
  const inputs = { title: '{{label}} <b> & "Schiff" ⚓', label: "docs" };
  has(await other.do("task", { name: "once", inputs }), "once passed");
  assert.deepEqual(issues.issues, [inputs]);
  has(await other.fails("bad_argument", "task", { name: "once", inputs: { title: "x" } }), "label");
  has(await agent.fails("bad_argument", "task", { save: "ONCE" }), "saved already");

  issues.button = "Submit";
  const stopped = await other.fails("no_match", "task", { name: "once", inputs });
  has(stopped, "step 3 of 3", "no click or key sent anything");
  await other.do("click", { ref: other.ref('button "Submit"', stopped) });
  assert.deepEqual(issues.issues, [inputs, inputs]);
});

test("rows that go on after a failure never repeat one that may have gone through", async () => {
  const issues = tracker();
  await saveJob("rows", issues);
  const each = desk.write(
    "rows.csv",
    "\ufeffIssues\r\nLabel;Title\r\nbug;First\r\n\r\nbug;Broken\r\nnope;Third\r\ndocs;Last\r\n",
  );
  issues.onPost = ({ title }) => title !== "Broken";
  has(await agent.fails("check_failed", "task", { name: "rows", each }), "line 5");
  has(await agent.fails("no_option", "task", { name: "rows", each }), "line 6");
  const last = await agent.fails("no_option", "task", { name: "rows", each });
  assert.deepEqual(issues.titles(), ["First", "Broken", "Last"]);
  const results = readFileSync(/see "(.*results\.csv)"/.exec(last)[1], "utf8");
  has(results, "3,passed", "5,may have gone through", "6,failed", "7,passed");
});

test("a run from the command line resumes after its daemon was killed", async () => {
  const issues = tracker();
  const task = await saveJob("killed", issues);
  const words = [
    "run",
    task,
    "--set",
    "label=docs",
    "--each",
    desk.write("killed.csv", "title\nFirst\nSecond\nThird\n"),
  ];
  const folder = join(desk.work, "killed");
  issues.onPost = ({ title }) => (title === "Second" ? undefined : true);
  const running = desk.run([...words, "--out", folder]);
  await eventually(() => issues.issues.length === 2);
  process.kill(desk.state().pid, "SIGKILL");
  assert.equal((await running).status, 1);
  assert.equal((await desk.run([...words, "--out", folder])).status, 2);
  const { status, err } = await desk.run([...words, "--resume", folder]);
  assert.equal(status, 1);
  has(err, "2 of 3 rows passed", "1 may have gone through");
  assert.deepEqual(issues.titles(), ["First", "Second", "Third"]);
});

test("a row whose click sent only a GET is not run again either", async () => {
  let copies = 0;
  const form = site.page(
    "<h1>Copied</h1><label>Colour <select><option>Red<option>Blue</select></label><button onclick='this.remove()'>Keep</button>",
  );
  const copy = site.route((_, response) => response.writeHead(302, { location: form }).end(`${++copies}`));
  await open(`<a href="${copy}">Duplicate</a>`);
  await agent.do("click", { name: "Duplicate" });
  await agent.do("select_option", { name: "Colour", value: "Blue" });
  await agent.do("click", { name: "Keep" });
  await agent.do("task", { save: "copy", inputs: { colour: "Blue" } });
  const each = desk.write("copy.csv", "colour\nMauve\n");
  await agent.fails("no_option", "task", { name: "copy", each });
  await agent.fails("unknown", "task", { name: "copy", each });
  assert.equal(copies, 2);
});

test("a replay fails if its server refuses it, and a row says if it is unproved", async () => {
  const url = site.route(async (request, response) => {
    const item = new URLSearchParams(await bodyOf(request)).get("item");
    response.writeHead(item === "Cracked cups" ? 422 : 200, { "content-type": "text/html" });
    response.end(
      `<form method=post><input name=item aria-label=Item><button>Order</button></form><button>Dead</button><p>${item}`,
    );
  });
  for (const button of ["Order", "Dead"]) {
    await agent.do("navigate", { url });
    await agent.do("type", { name: "Item", text: "Teapot" });
    await agent.do("click", { name: button });
    await agent.do("task", { save: button, inputs: { item: "Teapot" } });
  }
  has(await agent.fails("check_failed", "task", { name: "order", inputs: { item: "Cracked cups" } }), "422");
  has(
    await agent.do("task", { name: "dead", each: desk.write("dead.csv", "item\nKettle") }),
    "1 of them with an unproved",
  );
});

test("a read that follows a task is recorded with no check of its text", async () => {
  await saveJob("before-reading", tracker());
  await agent.do("task", { name: "before-reading", inputs: { title: "Mend the net", label: "bug" } });
  await agent.do("read_text", { save: "issue" });
  await agent.do("task", { save: "reading", last: 1 });
  has(await agent.do("task", { name: "reading" }), "reading passed\n", "issue (2).md", " is at http");
});

test("rows that were begun in a private tab do not go on in an ordinary one", async () => {
  const issues = tracker();
  await saveJob("stranger", issues);
  const each = desk.write("stranger.csv", "title,label\nFirst,bug\n");
  await agent.do("new_tab", { private: true });
  await agent.do("task", { name: "stranger", each });
  await agent.do("new_tab");
  has(await agent.fails("bad_argument", "task", { name: "stranger", each }), "private");
});

test("a table is read only from where an agent could upload, and a bad one runs no row", async () => {
  const issues = tracker();
  await saveJob("guarded", issues);
  await agent.fails("refused", "task", { name: "guarded", each: join(desk.home, "state.json") });
  const each = desk.write("bad.csv", "title,label\nFirst,bug\nSecond, with a comma,bug\n");
  has(await agent.fails("bad_argument", "task", { name: "guarded", each }), "line 3");
  assert.deepEqual(issues.issues, []);
});

test("steps can be recorded after the desk has stopped", async () => {
  const issues = tracker();
  const tool = (...words) => desk.run(["tool", ...words, "--agent", "keeper"]);
  await tool("navigate", "--url", issues.url);
  await tool("type", "--name", "Title", "--text", "Kept", "--submit");
  await desk.run(["stop"]);
  const { status, err } = await desk.run(["record", "--agent", "keeper", "--out", "kept.json"]);
  assert.equal(status, 0, err);
  assert.equal((await desk.run(["run", "kept.json"])).status, 0);
  assert.deepEqual(issues.titles(), ["Kept", "Kept"]);
});

test("a saved task checks the field and not its namesake, and expects no write that the page timed itself", async () => {
  const preview = site.route((_, response) => response.end());
  await open(`<a href=#sort>Port</a> <label>Port: <select><option>Kiel<option>Brest<option>Cork</select></label>
    <button onclick="more.hidden = false; if (!sessionStorage.sent) setTimeout(() => fetch('${preview}', { method: 'POST' }), 600);
      sessionStorage.sent = 1">More</button><p id=more hidden>Berths <a href=#>Brest</a> <a href=#>Cork</a></p>`);
  await agent.do("select_option", { name: "Port", value: "Brest" });
  await agent.do("click", { name: "More" });
  await agent.do("click", { name: "Brest" });
  has(await agent.do("task", { save: "port", inputs: { port: "Brest" } }), 'click "{{port}}"');
  await agent.do("task", { name: "port", inputs: { port: "Cork" } });
});

test("a saved task keeps a cell's text, finds an icon in a dated row, and expects no write that came once", async () => {
  const once = site.route((_, response) => response.end());
  await open(`<table><tr><td>Ledger<td id=time></td><td><a href=#edit><svg width=16 height=16></svg></a></table>
    <table id=sheet hidden><tr><th>Item<th>Price<tr><td>Rope<td>112</table><script>
    time.textContent = new Date().toISOString();
    document.links[0].onclick = (click) => { click.preventDefault(); sheet.hidden = false;
      if (!localStorage.made) fetch("${once}", { method: "POST" }); localStorage.made = 1 };
    ondblclick = ({ target: cell }) => { cell.innerHTML = "<input>"; const field = cell.firstChild; field.focus();
      field.onkeydown = ({ key }) => { if (key === "Enter") cell.textContent = field.value } }</script>`);
  await agent.do("click", { ref: agent.ref('hint="#edit"') });
  await agent.do("type", { role: "cell", name: "112", text: "55" });
  await agent.do("task", { save: "price", inputs: { price: "55" } });
  await agent.do("task", { name: "price", inputs: { price: "56" } });
  has(await agent.do("snapshot"), "Rope | 56");
});

test("a saved task copes with a remembered tab, a random heading and the cell that it has overwritten", async () => {
  await open(`<a href=# id=tab>Grid</a><style>.active { font-weight: bold }</style>
    <button onclick="caption.textContent = 'Filter (' + Math.random().toString(36).replace(/\\W|\\d/g, '') + ')'; more.hidden = false">Filter</button>
    <h4 id=caption></h4><label id=more hidden>Least <input></label>
    <table role=grid id=grid hidden><tr><td>Tern<td role=gridcell tabindex=0>none<tr><td>Auk<td role=gridcell tabindex=0 id=cell></table><script>
    const show = () => { tab.className = "active"; grid.hidden = false; localStorage.tab = 1; return false };
    tab.onclick = show; if (localStorage.tab) show();
    cell.textContent = localStorage.note ?? "unset";
    ondblclick = () => { cell.innerHTML = "<input>"; const field = cell.firstChild; field.focus();
      field.onkeydown = ({ key }) => { if (key === "Enter") cell.textContent = localStorage.note = field.value } }</script>`);
  const cell = agent.ref('"unset"', await agent.do("click", { name: "Grid" }));
  await agent.do("click", { name: "Filter" });
  await agent.do("type", { name: "Least", text: "400" });
  await agent.do("type", { ref: cell, text: "Books" });
  await agent.do("task", { save: "note", inputs: { note: "Books" } });
  await agent.do("task", { name: "note", inputs: { note: "Rope" } });
  assert.equal(await agent.read("localStorage.note"), "Rope");
});

test("a short input is opened in a wait, and a new item's anchor is no check", async () => {
  let made = 0;
  const url = site.route((request, response) => {
    const crew = new URL(request.url, url).searchParams.get("crew");
    if (request.url.includes("add"))
      response.writeHead(302, { location: `${url}?crew=${crew}#${["xKfq", "Qzab"][made++]}` }).end();
    else
      response
        .writeHead(200, { "content-type": "text/html" })
        .end(crew ? `<p>Crew ${crew}` : "<form><input name=crew aria-label=Crew><button name=add>Add</button></form>");
  });
  await agent.do("navigate", { url });
  await agent.do("type", { name: "Crew", text: "4", submit: true });
  await agent.do("wait", { text: "Crew 4" });
  await agent.do("task", { save: "crew", inputs: { crew: "4" } });
  await agent.do("task", { name: "crew", inputs: { crew: "5" } });
  assert.equal(made, 2);
  has(await agent.do("snapshot"), "Crew 5");
});

test("a saved task keeps the hover that chooses a card, though no words changed", async () => {
  const card = (name) => `<article><h3>${name}</h3><button onclick="say('Edited ${name}')">Edit</button></article>`;
  await open(
    `<style>article:not(:hover) button { visibility: hidden }</style>${["Tern", "Auk", "Skua"].map(card).join("")}${OUT}`,
  );
  await agent.do("hover", { name: "Tern" });
  await agent.do("hover", { name: "Auk" });
  await agent.do("click", { name: "Edit" });
  await agent.do("task", { save: "edit-card", inputs: { ship: "Auk" } });
  await agent.do("task", { name: "edit-card", inputs: { ship: "Skua" } });
  has(await agent.do("snapshot"), "Edited Skua");
});

test("a row's listed action is saved by its row, and the key in its address is no check", async () => {
  const row = ([name, key]) => {
    site.routes.set(`/edit/${key}/`, (_, response) =>
      response.writeHead(200, { "content-type": "text/html" }).end(`<h1>Editing</h1><p>${name}`),
    );
    return `<tr><td>${name}<td><ul><li><a href=#>Stop</a><li><a href=/edit/${key}/>Edit</a></ul>`;
  };
  await open(`<table>${Object.entries({ Tern: "WzNd", Skua: "WzRd" }).map(row).join("")}</table>`);
  await agent.do("click", { name: "Edit", in: "Tern" });
  await agent.do("task", { save: "edit-row", inputs: { ship: "Tern" } });
  has(await agent.do("task", { name: "edit-row", inputs: { ship: "Skua" } }), "/edit/WzRd/");
});

test("a name is found whatever its quotes, and by a label that points nowhere", async () => {
  await open(`<form><label for=none>Title</label><br><input><br><label for=old>Notes</label><br><input id=notes></form><form hidden><input id=old></form>
    <button onclick="say('Sure of ' + notes.value)">I'm sure</button>${OUT}`);
  await agent.do("type", { name: "Notes", text: "rope" });
  has(await agent.do("click", { name: "I’m sure" }), "Sure of rope");
});

test("a saved task checks text typed at the focus, takes no id for a sign, and lets a page move on", async () => {
  let runs = 4;
  const url = site.route((_, response) =>
    response
      .writeHead(200, { "content-type": "text/html" })
      .end(`<input aria-label=Jobs autofocus><p>Trial</p><h4 id=trial></h4>
      <button onclick="trial.textContent = 'Trial ${runs++}'">Show</button>
      <button onclick="trial.textContent = 'Queued'; location.hash = '/queue'; setTimeout(() => { location.hash = '/builds'; localStorage.wait = 0 }, localStorage.wait ?? 2500)">Start</button>`),
  );
  await agent.do("navigate", { url });
  await agent.do("type", { text: "twelve" });
  await agent.do("click", { name: "Show" });
  await agent.do("click", { name: "Start" });
  await eventually(async () => (await agent.do("snapshot")).includes("#/builds"));
  has(await agent.do("task", { save: "build", inputs: { jobs: "twelve" } }), '2. click "Show"');
  has((await desk.run(["task", "show", "build"])).out, '"expect":"{{jobs}}"', "#/queue|");
  await agent.do("task", { name: "build", inputs: { jobs: "seven" } });
});

test("a row stays one under the pointer, its id is no check, and a group's label is not its field's", async () => {
  const deleted = [];
  const row = (ship, n) => {
    site.routes.set(`/job/letter-${n}/delete`, (_, response) => response.end(String(deleted.push(ship))));
    return `<tr onclick="fetch('/job/letter-${n}/delete', { method: 'POST' }).then(() => this.remove())"><td>${ship}<td>Oslo`;
  };
  const page =
    await open(`<style>tr:hover td { cursor: pointer }</style><table>${["Tern", "Skua"].map(row).join("")}</table>
    <label for=crew>Crew</label><div id=crew><label for=gone>Rank</label><input></div>`);
  lacks(page, 'textbox "Crew"');
  await agent.do("click", { role: "row", in: "Tern" });
  await agent.do("task", { save: "drop-row", inputs: { ship: "Tern" } });
  await agent.do("task", { name: "drop-row", inputs: { ship: "Skua" } });
  assert.deepEqual(deleted, ["Tern", "Skua"]);
});

test("a saved task checks a title, and not a body that the site renders", async () => {
  await open(`<input id=subject aria-label=Title><textarea id=prose aria-label=Body></textarea><h1 id=shown></h1>${OUT}
    <button onclick="shown.textContent = subject.value; say(prose.value.replaceAll('*', ''))">Post</button>`);
  const inputs = { title: "Mast", body: "It creaks in a gale" };
  await agent.do("type", { name: "Title", text: inputs.title });
  await agent.do("type", { name: "Body", text: inputs.body });
  await agent.do("click", { name: "Post" });
  await agent.do("task", { save: "post", inputs });
  await agent.do("task", { name: "post", inputs: { title: "Hull", body: "It *leaks*" } });
  has(await agent.do("snapshot"), "# Hull", "It leaks");
});

test("a checkbox can be an input, and so can a field that a row leaves empty", async () => {
  await open(`<label>*Port <input id=port></label><label><input type=checkbox id=active> Active</label><h1 id=shown></h1>${OUT}
    <button onclick="location.hash = '/list'; shown.textContent = port.value; say('Active is ' + active.checked)">Save</button>`);
  await agent.do("fill_form", {
    fields: [
      { name: "Port", value: "Bergen" },
      { name: "Active", value: true },
    ],
  });
  await agent.do("click", { name: "Save" });
  await agent.do("task", { save: "ship", inputs: { port: "Bergen", active: "true" } });
  for (const [active, state] of [
    ["FALSE", false],
    ["x", true],
    ["", false],
  ]) {
    await open("<p>Elsewhere");
    await agent.do("task", { name: "ship", inputs: { port: "", active } });
    has(await agent.do("snapshot"), `Active is ${state}`);
  }
});

test("a saved job takes a choice in any letter case or none, and a value that its field rewrites", async () => {
  const saved = [];
  const save = site.route(async (request, response) => {
    saved.push(await bodyOf(request));
    response.end();
  });
  await open(`<select id=paid aria-label=Paid><option value="">Choose<option>True<option>False</select>
    <input id=phone aria-label=Phone oninput="value = value.replace(/^(\\d{3})(\\d)/, '$1-$2')">${OUT}
    <button onclick="fetch('${save}', { method: 'POST', body: [paid.value, phone.value] }).then(() => say('Saved'))">Save</button>`);
  const fields = Object.entries({ Paid: "True", Phone: "5551234" }).map(([name, value]) => ({ name, value }));
  await agent.do("fill_form", { fields });
  await agent.do("click", { name: "Save" });
  await agent.do("task", { save: "paying", last: 3, inputs: { paid: "True", phone: "5551234" } });
  await agent.do("task", { name: "paying", inputs: { paid: " FALSE ", phone: "4449876" } });
  await agent.do("task", { name: "paying", inputs: { paid: "", phone: "3330000" } });
  assert.deepEqual(saved, ["True,555-1234", "False,444-9876", ",333-0000"]);
});

test("a job that starts at a route gets a fresh page, and takes an input in that route", async () => {
  const page = site.page(`${OUT}<script>let presses = 0</script>
    <button onclick="say('Saved ' + decodeURI(location.hash.slice(2)) + ' at press ' + ++presses)">Save</button>`);
  await agent.do("navigate", { url: `${page}#/North%20Sea` });
  await agent.do("click", { name: "Save" });
  await agent.do("task", { save: "routed", last: 2, inputs: { sea: "North Sea" } });
  await agent.do("task", { name: "routed", inputs: { sea: "Red Sea" } });
  has(await agent.do("snapshot"), "Saved Red Sea at press 1");
});

test("a run takes no rows from a download that holds a password", async (context) => {
  const own = ownDesk(context);
  await own.store("shop", site.url("", "shop.localhost"), "kelp-quay-4419");
  const [rows, task] = [join(own.home, "downloads", "crew.csv"), join(own.home, "pad.json")];
  mkdirSync(join(own.home, "downloads"), { recursive: true });
  writeFileSync(rows, "word\nkelp-quay-4419\n");
  const steps = [{ do: { action: "type", name: "Pad", text: "{{word}}" }, check: [{ type: "text", value: "Hello" }] }];
  const start = site.page("<p>Hello</p><input aria-label=Pad>");
  writeFileSync(task, JSON.stringify({ inputs: { word: {} }, start, steps, done_when: steps[0].check }));
  const { status, err } = await own.run(["run", task, "--each", rows]);
  assert.equal(status, 1);
  has(err, "holds a password");
});
