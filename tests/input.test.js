import assert from "node:assert/strict";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fixture, has, lacks, OUT } from "./support.js";

const { desk, agent, site, open } = await fixture({ approvalTimeout: 1 });

test("typing loses nothing, in any script", async () => {
  await open("<input id=a aria-label=Line value=old><textarea id=b aria-label=Lines>old</textarea>");
  const text = "a.B-c_'\"<>&%$#@!(){}\\/ é ü ñ e\u0301 中文 한국어 👨‍👩‍👧 🇩🇪";
  lacks(await agent.type('"Line"', text), "differs");
  lacks(await agent.type('"Lines"', `${text}\n\tsecond`), "differs");
  assert.deepEqual(await agent.read("[a.value, b.value]"), [text, `${text}\n\tsecond`]);
  await agent.type('"Line"', "!", { clear: false });
  await agent.type('"Lines"', "x".repeat(10_000));
  assert.deepEqual(await agent.read("[a.value, b.value.length]"), [`${text}!`, 10_000]);
  await agent.type('"Line"', "");
  assert.equal(await agent.read("a.value"), "");
});

test("keys are trusted and come one by one, and shortcuts work", async () => {
  await open(`<input id=a aria-label=One><input id=b aria-label=Two><script>var keys = [];
    a.onkeydown = (event) => keys.push([event.isTrusted, event.key, event.code, event.keyCode].join())</script>`);
  await agent.type("One", "a?");
  assert.deepEqual(await agent.read("keys"), ["true,a,KeyA,65", "true,?,Slash,191"]);
  for (const key of ["Control+a", "ctrl+X"]) await agent.do("press", { key });
  has(await agent.do("press", { key: "Tab" }), "The focus is on", '"Two"');
  has(await agent.do("press", { key: "Control+v" }), '"Two" value="a?"');
  await agent.fails("bad_argument", "press", { key: "hello" });
});

test("a field that holds something else says so, and one that took nothing is not submitted", async () => {
  await open(`<form onsubmit="window.sent = true; return false"><input aria-label=Short maxlength=3></form>
    <form onsubmit="window.sent = true; return false"><input aria-label=Deaf onkeydown="return event.key === 'Enter'"></form>
    <input aria-label=Fixed readonly><button>Button</button>`);
  has(await agent.fails("not_accepted", "type", { name: "Short", text: "abcdef", submit: true }), 'holds "abc"');
  await agent.fails("not_accepted", "type", { ref: agent.ref("Deaf"), text: "x", submit: true });
  assert.equal(await agent.read("window.sent"), undefined);
  await agent.fails("not_editable", "type", { ref: agent.ref("Fixed"), text: "x" });
  await agent.fails("not_editable", "type", { ref: agent.ref("Button"), text: "x" });
});

test("a code goes into boxes that pass the focus on, at once or by timer", async () => {
  for (const pass of ["next()", "setTimeout(next, 10)", "requestAnimationFrame(next)"]) {
    await open(`${[1, 2, 3, 4].map((n) => `<input maxlength=1 aria-label="Digit ${n}">`).join("")}
      <script>oninput = (event) => { const next = () => event.target.nextElementSibling.focus(); ${pass} }</script>`);
    lacks(await agent.type("Digit 1", "4821"), "differs");
    assert.equal(await agent.read("[...document.querySelectorAll('input')].map((box) => box.value).join()"), "4,8,2,1");
  }
});

test("every native input type takes its value", async () => {
  const values = {
    text: "a",
    email: "a@b.example",
    url: "http://a.example",
    tel: "+49 1",
    search: "q",
    number: "-1.5",
    date: "2027-01-31",
    time: "14:30",
  };
  Object.assign(values, {
    "datetime-local": "2027-01-31T14:30",
    month: "2027-01",
    week: "2027-W05",
    color: "#336699",
    range: "70",
  });
  await open(
    `<form id=f>${Object.keys(values)
      .map((type) => `<input type=${type} step=any name=${type} aria-label="is ${type}.">`)
      .join("")}</form>`,
  );
  const fields = Object.entries(values).map(([type, value]) => ({ ref: agent.ref(`is ${type}.`), value }));
  lacks(await agent.do("fill_form", { fields }), "Field e");
  assert.deepEqual(await agent.read("Object.fromEntries(new FormData(f))"), values);
  has(await agent.fails("bad_argument", "type", { ref: agent.ref("is date."), text: "01/02/2027" }), "2027-01-31");
  assert.equal(await agent.read("f.date.value"), "2027-01-31");
});

test("fill_form sets each kind of control, and the server gets them", async () => {
  const action = site.route((request, response) => response.end(`Got ${new URL(request.url, "http://x").search}`));
  await open(`<form action="${action}"><input name=n aria-label=Name><select name=s aria-label=Size><option>S<option value=l>Large</select>
    <input type=checkbox name=a aria-label=On><input type=checkbox name=b aria-label=Off checked><input type=checkbox name=c aria-label=Kept checked>
    <input type=radio name=r value=1 aria-label=First checked><input type=radio name=r value=2 aria-label=Second><button>Send</button></form>`);
  const wanted = { Name: "Kit", Size: "large", On: true, Off: "false", Kept: "true", Second: "true" };
  await agent.do("fill_form", {
    fields: Object.entries(wanted).map(([label, value]) => ({ ref: agent.ref(`"${label}"`), value })),
  });
  const failing = [
    { ref: agent.ref("Name"), value: "Kit" },
    { ref: agent.ref("Size"), value: "Huge" },
  ];
  has(await agent.fails("no_option", "fill_form", { fields: failing }), "after 1 of 2 fields");
  has(await agent.click("Send"), "Got ?n=Kit&s=l&a=on&c=on&r=2");
});

test("native lists are chosen in by label or value, also if opening fills them", async () => {
  await open(`<select aria-label=One onchange="say(value)"><option>Red<option value=g>Green<option disabled>Blue</select>
    <select id=m aria-label=Many multiple><option>A<option selected>B<option>C</select>
    <select aria-label=Late onmousedown="length > 1 || add(new Option('Loaded'))" onchange="say(value)"><option>Pick</select>${OUT}`);
  has(await agent.do("select_option", { ref: agent.ref("One"), value: "Green" }), "+ g");
  has(await agent.fails("no_option", "select_option", { ref: agent.ref("One"), value: "Pink" }), '"Red", "Green"');
  await agent.fails("disabled", "select_option", { ref: agent.ref("One"), value: "Blue" });
  await agent.do("select_option", { ref: agent.ref("Many"), values: ["A", "c"] });
  assert.equal(await agent.read("[...m.selectedOptions].map((option) => option.value).join()"), "A,C");
  has(await agent.do("select_option", { ref: agent.ref("Late"), value: "Loaded" }), "+ Loaded");
});

test("a scripted dropdown with no roles, and options that come by fetch, is chosen in", async () => {
  await open(`<div id=box style="cursor:pointer">Choose a port</div><div id=list></div>${OUT}<script>
    box.onclick = async () => { list.innerHTML = (await (await fetch("${site.slow("Oslo,Porto", 80)}")).text()).split(",").map((name) => "<div>" + name + "</div>").join("") };
    addEventListener("click", (event) => { if (list.contains(event.target)) { say("Bound for " + event.target.textContent); list.innerHTML = "" } });
    onkeydown = () => list.innerHTML = ""</script>`);
  has(
    await agent.fails("no_option", "select_option", { ref: agent.ref("Choose a port"), value: "Lima" }),
    '"Oslo", "Porto"',
  );
  has(await agent.do("select_option", { ref: agent.ref("Choose a port"), value: "porto" }), "Bound for Porto");
});

const BYTES = Buffer.from([0, 255, 13, 10, 128]);
const SHOW = "async function show([file]) { say(file.name + ' ' + new Uint8Array(await file.arrayBuffer()).join()) }";
const UPLOADS = {
  "a plain field": `<input type=file aria-label=Give onchange="show(files)">`,
  "a hidden field": `<input type=file id=f hidden onchange="show(files)"><button onclick="f.click()">Give</button>`,
  "a detached field": `<button onclick="Object.assign(document.createElement('input'), { type: 'file', onchange() { show(this.files) } }).click()">Give</button>`,
  "a drop zone": `<div aria-label=Give style="height:99px" ondragover="return false" ondrop="show(event.dataTransfer.files); return false">Drop</div>`,
};

for (const [kind, html] of Object.entries(UPLOADS)) {
  test(`${kind} gets the same bytes`, async () => {
    writeFileSync(join(desk.work, "报告.bin"), BYTES);
    await open(`${html}${OUT}<script>${SHOW}</script>`);
    await agent.do("upload", { ref: agent.ref("Give"), paths: ["报告.bin"] });
    await agent.do("wait", { text: "报告.bin 0,255,13,10,128" });
  });
}

test("upload gives nothing from the desk, and nothing hidden or from elsewhere unless the owner agrees", async () => {
  mkdirSync(join(desk.work, ".ssh"));
  for (const path of [join(desk.work, ".ssh/key"), join(desk.root, "outside.txt")]) writeFileSync(path, "private");
  symlinkSync(join(desk.home, "state.json"), join(desk.work, "state.txt"));
  symlinkSync(join(desk.root, "outside.txt"), join(desk.work, "link.txt"));
  await open("<input type=file id=f aria-label=Give>");
  const upload = (code, path) => agent.fails(code, "upload", { ref: agent.ref("Give"), paths: [path] });
  for (const path of [join(desk.home, "state.json"), "state.txt", join(desk.home, "downloads/../config.toml")])
    await upload("refused", path);
  for (const path of [".ssh/key", "../outside.txt", "link.txt"]) await upload("expired", path);
  for (const path of ["missing.txt", "."]) await upload("bad_argument", path);
  const claimed = {
    method: "POST",
    headers: { "marlin-folder": desk.root },
    body: JSON.stringify({ ref: agent.ref("Give"), paths: [join(desk.root, "outside.txt")] }),
  };
  assert.equal((await (await desk.fetch("/tools/upload", claimed)).json()).code, "expired");
  assert.equal(await agent.read("f.files.length"), 0);
  const [capture] = (await agent.do("screenshot")).split("\n");
  has(await agent.do("upload", { ref: agent.ref("Give"), paths: [capture] }), 'value="screenshot-');
});

test("a field that puts its default back when emptied gets the text alone, and tags are no loss", async () => {
  await open(`<input id=jobs type=number aria-label=Jobs value=3 oninput="value ||= 1"><p id=tags></p>
    <input aria-label=Tags oninput="if (value.endsWith(',')) { tags.append(value); value = '' }">`);
  await agent.do("type", { name: "Jobs", text: "11" });
  assert.equal(await agent.read("jobs.value"), "11");
  has(await agent.do("type", { name: "Tags", text: "rope,tar" }), 'holds "tar", which differs');
});

test("a text that its field spoils key by key goes in at once", async () => {
  await open(`<input id=day aria-label=Day oninput="if (value.length === 1) value = '2020-01-01 00:00:00'">`);
  lacks(await agent.do("type", { name: "Day", text: "2027-03-11 14:35:00" }), "differs");
  assert.equal(await agent.read("day.value"), "2027-03-11 14:35:00");
});

test("a field that hands each key on to the page is submitted", async () => {
  await open(`<p id=line>user$ </p><input aria-label=Command
    onkeydown="value = ''; line.append(event.key === 'Enter' ? ' ran' : event.key)">`);
  has(await agent.do("type", { name: "Command", text: "ls", submit: true }), "user$ ls ran");
});

test("a date that its field drops on leaving fails, and one that it rewrites is told", async () => {
  await open(`<input aria-label=Strict onblur="value = ''"><input aria-label=Kind onblur="value = 'March 4, 2021'">`);
  has(await agent.fails("not_accepted", "type", { name: "Strict", text: "2021-03-04" }), 'holds ""');
  has(await agent.do("type", { name: "Kind", text: "2021-03-04" }), 'holds "March 4, 2021"');
});

test("a value that its field drops on leaving is not submitted, also where the field had the focus", async () => {
  await open(`${OUT}<form onsubmit="say('Sent'); return false"><input aria-label=Due autofocus onblur="value = ''">
    <input type=number aria-label=Crates onblur="value = Math.min(value, 50)"><button>Go</button></form>`);
  for (const [name, text] of Object.entries({ Due: "2021-03-04", Crates: "70" })) {
    await agent.click(name);
    has(await agent.fails("not_accepted", "type", { name, text, submit: true }), "nothing was submitted");
  }
  lacks(await agent.do("snapshot"), "Sent");
});

test("a date reaches a picker that takes it only at Tab, and the next field is left alone", async () => {
  await open(`<input aria-label=Day onkeydown="if (event.key === 'Tab') say('Took ' + value)">
    <input aria-label=Next onfocus="say('Entered')">${OUT}`);
  has(await agent.do("type", { name: "Day", text: "2031-03-11" }), "Took 2031-03-11");
});

test("a calendar does not open under the pointer, and a date with extra numbers fails", async () => {
  await open(`<input id=day aria-label=Day onfocus="calendar.hidden = false">
    <div id=calendar hidden onmouseover="day.value = '2027-01-23'" style="position:absolute;height:200px;width:300px;background:#ccc"></div>
    <p><button>Other</button><p style="margin-top:300px"><input aria-label=End onblur="value = '2027-01-23-05-06'">`);
  await agent.do("click", { name: "Other" });
  await agent.do("type", { name: "Day", text: "2027-05-06" });
  assert.equal(await agent.read("day.value"), "2027-05-06");
  await agent.fails("not_accepted", "type", { name: "End", text: "2027-05-06" });
});

test("an open list of plain choices is not mistaken for the site's menu", async () => {
  await open(`<ul role=menu style="float:left;width:150px"><li role=menuitem onclick="say('Left')">sale</ul>
    <input id=tags role=combobox readonly aria-label=Tags aria-expanded=false><div id=list hidden></div>${OUT}
    <script>
      const show = (isOpen) => { list.hidden = !isOpen; tags.ariaExpanded = isOpen };
      list.innerHTML = '<p style="cursor:pointer" onclick="say(\\'Chose sale\\'); show(false)">sale';
      tags.onclick = () => show(true);
      tags.onkeydown = () => show(false);
    </script>`);
  await agent.do("click", { name: "Tags" });
  has(await agent.do("select_option", { name: "Tags", value: "sale" }), "Chose sale");
});

test("a date is sent once by a form that also sends itself on a change", async () => {
  let posts = 0;
  const action = site.route((_, response) => {
    posts += 1;
    setTimeout(() => response.end("Booked"), 200);
  });
  await open(`<form method=post action=${action}><input aria-label=Day onchange="form.submit()"></form>`);
  has(await agent.do("type", { name: "Day", text: "2021-03-04", submit: true }), "Booked");
  assert.equal(posts, 1);
});

test("a field that ignores its text, or is drawn anew without it, stops a form", async () => {
  await open(`<input aria-label=Deaf onkeydown="return false"><input id=last aria-label=Last>
    <p oninput="innerHTML = '<input aria-label=Fickle>'"><input aria-label=Fickle></p>`);
  for (const name of ["Deaf", "Fickle"]) {
    const fields = [name, "Last"].map((name) => ({ name, value: "rope" }));
    has(await agent.fails("not_accepted", "fill_form", { fields }), "after 0 of 2 fields");
  }
  assert.equal(await agent.read("last.value"), "");
});

test("a choice that the page takes back fails, unless the page has acted on it", async () => {
  await open(`${OUT}<select aria-label=Locked onchange="selectedIndex = 0"><option>Free<option>Paid</select>
    <select aria-label=Actions onchange="say(value + ' done'); selectedIndex = 0"><option>Choose<option>Archive</select>`);
  has(await agent.fails("not_accepted", "select_option", { name: "Locked", value: "Paid" }), "set back");
  has(await agent.do("select_option", { name: "Actions", value: "Archive" }), "Archive done");
});

test("an editor that reads a paste from a hidden element gets all lines", async () => {
  await open(`<div id=editor contenteditable role=textbox aria-label=Body style=min-height:4em></div>
    <div id=bin contenteditable aria-hidden=true style=position:fixed;opacity:0></div>
    <script>editor.onpaste = () => { bin.focus(); setTimeout(() => { editor.innerHTML = bin.innerHTML; editor.focus() }, 100) }</script>`);
  await agent.do("type", { name: "Body", text: "First\nSecond" });
  assert.equal(await agent.read("editor.innerText"), "First\nSecond");
  await agent.do("drag", { text: "Second" });
});
