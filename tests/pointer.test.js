import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture, has, lacks, OUT } from "./support.js";

const { agent, site, open } = await fixture();
const LOG = `<script>var hits = []; addEventListener("click", (event) => hits.push(event.isTrusted && event.target.id), true)</script>`;

const REACHABLE = {
  "far off screen": `<div style="height:5000px"></div><button id=t style="margin-left:3000px">Target</button>`,
  "under fixed bars": `<div style="position:fixed;top:0;height:430px;width:100%;background:red"></div><div style="height:2000px"></div>
    <button id=t>Target</button><div style="height:2000px"></div>`,
  "half under a layer": `<button id=t style="width:200px">Target</button><div style="position:absolute;inset:0 auto auto 0;width:150px;height:50px"></div>`,
  "in a scrolling pane": `<div style="height:100px;overflow:auto"><div style="height:900px"></div><button id=t>Target</button></div>`,
  moving: `<style>@keyframes m { to { left: 600px } }</style><button id=t style="position:absolute;left:0;animation:m 2s infinite alternate">Target</button>`,
  "disabled for a moment": `<button id=t disabled>Target</button><script>setTimeout(() => t.disabled = false, 900)</script>`,
  "covered for a moment": `<button id=t>Target</button><div id=c style="position:fixed;inset:0"></div><script>setTimeout(() => c.remove(), 900)</script>`,
  wrapped: `<p style="width:210px;font:20px/3 monospace">aaaaaaaaaaaa <a id=t href=#>Target b</a>bbbbbbbbbbbbb`,
  "a card with a button in its middle": `<div id=t onclick=0 aria-label=Target style="cursor:pointer;width:300px;height:90px;display:grid;place-items:center">x<button>Delete</button></div>`,
};

for (const [kind, html] of Object.entries(REACHABLE)) {
  test(`a click hits a target that is ${kind}, and nothing else`, async () => {
    await open(LOG + html);
    await agent.click("Target");
    assert.deepEqual(await agent.read("hits"), ["t"]);
  });
}

test("a click names its obstacle and sends nothing", async () => {
  await open(`${LOG}<button>Target</button><div id=shield style="position:fixed;inset:0"></div>`);
  has(await agent.fails("covered", "click", { ref: agent.ref("Target") }), "div#shield");
  assert.deepEqual(await agent.read("hits"), []);
  await open(`<button>Target</button><input aria-label=Field><div style="position:fixed;inset:0"></div>
    <div role=dialog aria-label=Cookies style="position:fixed;inset:40%"><button>OK</button></div>`);
  has(await agent.fails("covered", "click", { ref: agent.ref("Target") }), 'under dialog "Cookies"');
  await agent.fails("covered", "type", { ref: agent.ref("Field"), text: "x" });
  await open("<button disabled>Target</button>");
  await agent.fails("disabled", "click", { ref: agent.ref("Target") });
});

test("a layer that appears under the pointer does not get the click", async () => {
  await open(
    `${LOG}<button onmouseover="trap.hidden = false">Target</button><div id=trap hidden onclick="window.trapped = true" style="position:fixed;inset:0">Trap</div>`,
  );
  await agent.fails("covered", "click", { ref: agent.ref("Target") });
  assert.equal(await agent.read("window.trapped"), undefined);
});

test("a field that is styled over a hidden input can be switched", async () => {
  const ways = [
    "display:none",
    "opacity:0;position:absolute",
    "position:absolute;width:1px;height:1px;clip:rect(0 0 0 0)",
    "position:absolute;left:-999em",
  ];
  await open(
    ways
      .map(
        (style, n) =>
          `<p><input type=checkbox id=c${n} style="${style}"><label for=c${n}>Box ${n} <a href=/terms>terms</a></label>`,
      )
      .join(""),
  );
  for (const n of ways.keys()) has(await agent.click(`checkbox "Box ${n}`), "checked");
  assert.equal(await agent.read("document.querySelectorAll(':checked').length"), ways.length);
});

test("buttons, double clicks, modifiers and points arrive as given", async () => {
  await open(`<button style="position:fixed;inset:0;width:100%">Pad</button><script>var log = [];
    for (const type of ["click", "dblclick", "contextmenu", "auxclick"])
      addEventListener(type, (event) => { event.preventDefault(); log.push([type, event.button, event.shiftKey].join()); window.at = [event.x, event.y] })</script>`);
  const ref = agent.ref("Pad");
  await agent.do("click", { ref, double: true });
  await agent.do("click", { ref, button: "middle", modifiers: ["shift"] });
  await agent.do("click", { x: 31, y: 7 });
  assert.deepEqual(await agent.read("[log, at]"), [
    ["click,0,false", "click,0,false", "dblclick,0,false", "auxclick,1,true", "click,0,false"],
    [31, 7],
  ]);
  await agent.do("click", { ref, button: "right" });
  has(await agent.read("log.join(' ')"), "contextmenu,2");
  has(await agent.fails("bad_argument", "click", { x: 5000, y: 1 }), "1280x720");
});

test("hover opens a menu that can then be used", async () => {
  await open(`<style>li ul { visibility: hidden; opacity: 0; transition: all .2s } li:hover ul { visibility: visible; opacity: 1 }</style>
    <ul><li><a href=#>Products</a><ul><li><button onclick="say('chosen')">Ropes</button></ul></ul>${OUT}`);
  has(await agent.do("hover", { ref: agent.ref("Products") }), 'button "Ropes"');
  has(await agent.click("Ropes"), "chosen");
});

test("cross-site frames, nested and transformed, are listed and driven", async () => {
  const controls = (name) =>
    `<div style="height:30px"></div><input aria-label="${name} field"><button onclick="say('${name} got ' + document.querySelector('input').value)">${name} button</button>${OUT}`;
  const same = site.page(controls("Same"), "c.localhost");
  const inner = site.page(
    `${controls("Inner")}<iframe src="${same}" style="border:9px solid;padding:5px;transform:scale(.8)"></iframe>`,
    "c.localhost",
  );
  const outer = site.page(
    `${controls("Outer")}<iframe role=presentation src="${inner}" width=500 height=330 style="transform:rotate(8deg)"></iframe>`,
    "b.localhost",
  );
  const page =
    await open(`<div style="height:1500px"></div><iframe title=Pay src="${outer}" width=700 height=520 style="transform:scale(.7) translate(90px)"></iframe>
    <iframe sandbox srcdoc="<input aria-label='Sealed field'>"></iframe>`);
  has(page, 'iframe "Pay"');
  for (const name of ["Same", "Outer", "Inner"]) {
    await agent.type(`${name} field`, "hello");
    has(await agent.click(`${name} button`), `${name} got hello`);
  }
  has(await agent.type("Sealed field", "hi"), 'value="hi"');
  has(await agent.do("read_text"), "Same got hello");
});

test("a control in a frame that is covered in the page is reported, not clicked", async () => {
  const inner = site.page("<button>Inside</button>", "b.localhost");
  await open(`${LOG}<iframe src="${inner}"></iframe><div id=lid style="position:fixed;inset:0"></div>`);
  has(await agent.fails("covered", "click", { ref: agent.ref("Inside") }), "div#lid");
  assert.deepEqual(await agent.read("hits"), []);
});

test("a consent wall in a frame that is added late leads the page", async () => {
  const wall = site.page(
    `<p>We value your privacy</p><button onclick="parent.postMessage('ok', '*')">Agree</button>`,
    "b.localhost",
  );
  await open(`${"<p>Article text <a href=#>link</a>".repeat(900)}<script>onmessage = () => document.querySelector("iframe").remove();
    setTimeout(() => document.body.insertAdjacentHTML("beforeend", '<iframe src="${wall}" style="position:fixed;inset:0;width:100%;height:100%"></iframe>'), 600)</script>`);
  await agent.do("wait", { text: "privacy" });
  const lines = (await agent.do("snapshot")).split("\n");
  has(lines.slice(1, 4).join("\n"), "iframe", "We value your privacy", "Agree");
  has(await agent.click("Agree"), "- We value your privacy");
  lacks(await agent.do("snapshot"), "privacy");
});

test("a click is answered though its frame is removed while it handles it", async () => {
  const busy = "for (const start = Date.now(); Date.now() - start < 400; );";
  const frame = site.page(`<button onclick="${busy}">Agree</button>`, "b.localhost");
  await open(
    `<iframe src="${frame}"></iframe><script>onblur = () => document.querySelector("iframe").remove()</script>`,
  );
  await agent.do("wait", { text: "Agree" });
  await agent.do("snapshot");
  await agent.click("Agree");
  lacks(await agent.do("snapshot"), "Agree");
});

test("native drag and drop carries its data", async () => {
  await open(`<div draggable=true ondragstart="event.dataTransfer.setData('text', 'parcel')">Parcel</div><div style="height:1500px"></div>
    <div style="height:80px" ondragover="event.preventDefault()" ondrop="say('Dropped ' + event.dataTransfer.getData('text'))" aria-label=Bin>Drop here</div>${OUT}`);
  has(await agent.do("drag", { from: agent.ref("Parcel"), to: agent.ref("dropzone") }), "Dropped parcel");
});

test("a slider is moved by dragging or by value", async () => {
  await open("<input type=range aria-label=Level value=50 style=width:216px>");
  await agent.do("drag", { from: agent.ref("Level"), dx: 50 });
  assert(Math.abs((await agent.read("+document.querySelector('input').value")) - 75) <= 2);
  has(await agent.type("Level", "20"), 'value="20"');
});

test("a click reaches a text area inside its label", async () => {
  await open("<form><label>Note <textarea id=note></textarea></label><button>Send</button></form>");
  await agent.click('"Note"');
  await agent.do("press", { key: "x" });
  assert.equal(await agent.read("note.value"), "x");
});

test("a drag selects words, and the page has them at the release", async () => {
  const text =
    "<p>The <b>brass</b> lamp, the lamps and the <i>other lamp</i>. <button>Buy</button><p style=user-select:none>Fixed";
  const page = `<div style=height:2000px></div>${text}<script>onmouseup = () => top.postMessage(String(getSelection()), "*")</script>`;
  const listener = `${OUT}<script>onmessage = ({ data }) => say("Got " + JSON.stringify(data))</script>`;
  for (const content of [page, `<iframe src="${site.page(page, "b.localhost")}" width=500></iframe>`]) {
    await open(listener + content);
    await agent.do("drag", { text: "The brass" });
    await agent.do("wait", { text: 'Got "The brass"' });
    has(await agent.fails("ambiguous", "drag", { text: "lamp" }), "2 places");
    await agent.do("drag", { text: "lamp", occurrence: 1 });
    await agent.do("wait", { text: 'Got "lamp"' });
    for (const text of ["copper", "Buy"]) await agent.fails("no_match", "drag", { text });
    await agent.fails("not_accepted", "drag", { text: "Fixed" });
  }
});

test("words that a drag selects in an editor take its commands", async () => {
  await open("<div id=text contenteditable role=textbox>Two brass lamps</div>");
  await agent.do("drag", { text: "brass" });
  await agent.do("press", { key: "Control+b" });
  assert.equal(await agent.read("text.innerHTML"), "Two <b>brass</b> lamps");
});
