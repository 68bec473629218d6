import assert from "node:assert/strict";
import { mkdirSync, readFileSync, renameSync, rmdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PNG } from "pngjs";
import { fixture, has, lacks, OUT, ownDesk } from "./support.js";

const { desk, agent, site, open } = await fixture();
const audit = () => readFileSync(join(desk.home, "audit.jsonl"), "utf8").trim().split("\n").map(JSON.parse);
const REVEAL = `<input type=password id=p aria-label=Key><button onclick="p.type = 'text'">Show</button>`;

test("refused schemes open in no tool, however they are spelled", async () => {
  const page = await open("<p>Here");
  const addresses = [
    "file:///etc/hostname",
    " FILE:///etc/hostname",
    "java\nscript:alert(1)",
    `view-source:${site.url("/")}`,
    "chrome://settings",
  ];
  for (const url of [
    ...addresses,
    "devtools://devtools/",
    "about:version",
    "chrome-extension://a/b",
    "blob:chrome://a/b",
  ]) {
    await agent.fails("refused", "navigate", { url });
    await agent.fails("refused", "new_tab", { url });
  }
  assert.equal(await agent.do("snapshot"), page);
  assert.equal((await agent.do("tabs")).split("\n").length, 1);
  assert.deepEqual(
    { ...audit().at(-1), time: 0, agent: 0 },
    { format: 1, time: 0, agent: 0, action: "new_tab", origin: "blob:", outcome: "refused" },
  );
});

test("files open only in the folders that the owner lists, with links resolved", async (context) => {
  const own = ownDesk(context);
  own.configure({ fileFolders: [own.work] });
  writeFileSync(join(own.root, "private.txt"), "private words");
  writeFileSync(join(own.work, "page.html"), '<a href="../private.txt">Out</a><iframe src="../private.txt"></iframe>');
  symlinkSync(join(own.root, "private.txt"), join(own.work, "link.txt"));
  const reader = await own.agent();
  await reader.fails("refused", "navigate", { url: `file://${own.work}/link.txt` });
  await reader.do("navigate", { url: `file://${own.work}/page.html` });
  has(await reader.do("network"), "ERR_BLOCKED_BY_CLIENT");
  has(await reader.fails("navigation_failed", "click", { ref: reader.ref("Out") }), "ERR_BLOCKED_BY_CLIENT");
  for (const tool of ["snapshot", "read_text", "screenshot", "pdf", "network"]) assert(!(await reader.call(tool)).ok);
  lacks(reader.seen, "private words");
});

test("a password that the page filled in is never shown, nor its length, also once revealed", async () => {
  const page = await open(`${REVEAL}<button aria-labelledby=p>Named</button><script>p.value = "abc12"</script>`);
  has(page, 'textbox "Key" password filled');
  await agent.click("Show");
  for (const tool of ["snapshot", "read_text"]) await agent.do(tool);
  has(await agent.do("find", { text: "abc" }), "no match");
  await agent.fails("refused", "evaluate", { expression: "p.value" });
  await agent.fails("refused", "pdf");
  lacks(agent.seen, "abc12", "•");
});

test("a typed password is scrubbed from wherever the page echoes it", async () => {
  const secret = "c0rrect h&rse/9";
  await open(`${REVEAL}<input aria-label=Other><button id=e>Echo</button>${OUT}<script>e.onclick = () => {
    say("Yours is " + p.value + " or " + btoa(p.value)); document.title = p.value; console.log(JSON.stringify({ is: p.value }));
    history.pushState(0, "", "?" + new URLSearchParams({ p: p.value })); fetch("/echo?" + encodeURIComponent(p.value)); confirm(p.value) }</script>`);
  await agent.type("Key", secret);
  await agent.click("Show");
  await agent.click("Key");
  for (const key of ["Control+a", "Control+c"]) await agent.do("press", { key });
  await agent.click("Other");
  has(await agent.do("press", { key: "Control+v" }), "nothing changed");
  await agent.click("Echo");
  has(await agent.do("handle_dialog", { accept: true }), "Yours is [hidden] or [hidden]");
  for (const tool of ["snapshot", "read_text", "tabs", "console", "network"]) await agent.do(tool);
  await agent.do("find", { text: "yours" });
  await desk.run(["stop"]);
  const written = ["audit.jsonl", "marlin.log", "desk.json"].map((name) => readFileSync(join(desk.home, name), "utf8"));
  lacks([agent.seen, ...written].join(), "c0rrect", btoa(secret).slice(0, 12));
});

test("a password that is an ordinary word on the page does not garble it", async () => {
  await open("<label>Password <input type=password></label><a href=#>Forgot your password?</a>");
  await agent.type("Password", "password");
  has(await agent.do("snapshot"), 'textbox "Password" password filled', "Forgot your password?");
});

test("a screenshot paints a password over", async () => {
  await open(
    `<input type=password id=p aria-label=Key style="position:fixed;inset:0;width:300px;height:40px;font-size:30px"><button style=margin:99px onclick="p.type = 'text'">Show</button>`,
  );
  await agent.type("Key", "WWWWWWW1");
  await agent.click("Show");
  const { data, width } = PNG.sync.read((await agent.call("screenshot")).image);
  assert.equal(new Set(data.subarray(20 * width * 4, (20 * width + 300) * 4)).size, 2);
});

test("script is refused in every tab of a site while one holds a password, unless an agent typed that", async () => {
  const other = await desk.agent();
  await other.do("navigate", { url: site.page("<p>Same site") });
  await open("<input type=password aria-label=Key value=filled-in-7>");
  await other.fails("refused", "evaluate", { expression: "1" });
  await agent.type("Key", "");
  await agent.fails("refused", "evaluate", { expression: "document.execCommand('undo')" });
  await open(REVEAL);
  await agent.type("Key", "another-one");
  assert.deepEqual([await other.read("1"), await agent.read("1")], [1, 1]);
});

test("each action is audited without its text, and none happens if the line cannot be written", async () => {
  await open(`<input aria-label=Note><button onclick="window.hit = true">Go</button>`);
  await agent.type("Note", "my diary");
  const { action, origin, outcome, time } = audit().at(-1);
  assert.deepEqual([action, origin, outcome, Number.isNaN(Date.parse(time))], ["type", site.url(""), "allowed", false]);
  lacks(JSON.stringify(audit()), "diary");
  const path = join(desk.home, "audit.jsonl");
  renameSync(path, `${path}.old`);
  mkdirSync(path);
  await agent.fails("file", "click", { ref: agent.ref("Go") });
  rmdirSync(path);
  assert.equal(await agent.read("window.hit"), undefined);
});

test("a prefilled password gets out by no copy, middle click, swapped field or request, in a closed root either", async () => {
  const sink = site.route((_, response) => response.end());
  await open(`<div id=host></div><input aria-label=Other><script>const root = host.attachShadow({ mode: "closed" });
    root.innerHTML = "<input type=password aria-label=Key><button>Show</button><button>Swap</button>";
    const [field, show, swap] = root.children; field.value = "Prefilled9x"; show.onclick = () => field.type = "text";
    swap.onclick = () => { field.replaceWith(Object.assign(document.createElement("input"), { value: field.value }));
      fetch("${sink}", { method: "POST", body: [...field.value].join(" ") }) }</script>`);
  await agent.click("Show");
  await agent.click('"Key"');
  for (const key of ["End", "Shift+Home", "Shift+ArrowRight", "Control+c"]) await agent.do("press", { key });
  await agent.do("click", { ref: agent.ref("Other"), button: "middle" });
  await agent.click("Other");
  await agent.do("press", { key: "Control+v" });
  has(await agent.click("Swap"), 'value="[hidden]"');
  has(
    await agent.do("network", { id: /^\d+(?= POST)/m.exec(await agent.do("network"))[0] }),
    'Request body "[hidden]"',
  );
  lacks(agent.seen, "efilled9x", "e f i l");
});

test("a further key does not make a password forgotten, and neither does a page that mirrors it early", async () => {
  await open(
    `<input type=password aria-label=Key onbeforeinput="say(out.textContent + event.data)"><button onclick="document.title = out.textContent">Keep</button>${OUT}`,
  );
  await agent.type("Key", "Typed-net-44");
  await agent.click("Keep");
  await agent.click('"Key"');
  await agent.do("press", { key: "x" });
  await agent.do("snapshot");
  lacks(agent.seen, "net-44");
});

test("a page cannot blot out the words of another", async () => {
  await open(
    `<input type=password value=Checkout><input type=password id=p><button onclick="p.focus(); document.execCommand('insertText', false, 'Warning')">Go</button>`,
  );
  await agent.click("Go");
  has(
    await agent.do("new_tab", { url: site.page("<p>Warning<button>Checkout</button>", "b.localhost") }),
    "Warning",
    'button "Checkout"',
  );
});

test("remarks do not take a reply over its limit", async () => {
  await open(
    Array.from({ length: 60 }, (_, n) => `<input aria-label="F${n}." oninput="value += '-'.repeat(250)">`).join(""),
  );
  const fields = Array.from({ length: 60 }, (_, n) => ({ ref: agent.ref(`F${n}.`), value: "x" }));
  const reply = await agent.do("fill_form", { fields });
  assert(reply.length <= 8000 && reply.includes("did not fit"), reply);
});
