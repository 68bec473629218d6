// A step passes only if something shows that it worked.

import assert from "node:assert/strict";
import { text as bodyOf } from "node:stream/consumers";
import { test } from "node:test";
import { acceptSockets, fixture, has, lacks, OUT } from "./support.js";
import { click, runTask, text, till } from "./task-support.js";

const { desk, site, agent, open } = await fixture();
const ALWAYS = [text("Draft")];
const request = (value, more) => ({ type: "request", value, ...more });
const post = (url) => `fetch('${url}', { method: 'POST' })`;

/** Runs steps as a batch on a new page that says "Draft", and gives "ok" or the failure's code. */
async function outcome(html, ...steps) {
  await open(`<h1>Draft</h1>${OUT}${html}`);
  const reply = await agent.call("batch", {
    steps: steps.map((step) => ({ check: ALWAYS, timeout_ms: 500, ...step })),
  });
  return reply.ok ? "ok" : reply.text.split(":")[0];
}

test("a task fails on a dead button, whether its text is inside a word or was there before", async () => {
  const start = site.page("<p>Unsaved changes</p><button>Save</button>");
  for (const [wanted, code] of [
    ["Saved", "check_failed"],
    ["changes", "no_effect"],
  ]) {
    const steps = [{ do: click("Save"), check: [text(wanted)], timeout_ms: 300, retries: 1 }];
    const { status, out, result } = await runTask(desk, { start, steps, done_when: [text("changes")] });
    assert.deepEqual([status, result.code, result.failed_step], [1, code, 1]);
    has(out, "FAILED", "2 attempts, nothing changed");
  }
});

test("wait matches from the start of a word, and find takes any part", async () => {
  await open("<p>Unsaved changes<p>Несохранено<p>设置已保存成功");
  has(await agent.fails("timeout", "wait", { text: "Saved", timeoutMs: 50 }), "inside a longer word");
  await agent.fails("timeout", "wait", { text: "сохранено", timeoutMs: 50 });
  has(await agent.do("wait", { gone: "Saved" }), "is gone");
  has(await agent.do("wait", { text: "已保存" }), "is there");
  has(await agent.do("find", { text: "saved" }), "Unsaved");
});

test("every kind of input that sets something off needs proof", async () => {
  const form = `<form onsubmit="return false"><label>Note <input></label></form><a href=#>Link</a>
    <button onclick="confirm('Sure?')">Ask</button><div style="height: 3000px"></div><button>Far</button>`;
  const typed = [{ type: "value", name: "Note", expect: "Milk" }];
  for (const steps of [
    [{ do: click("Link") }],
    [{ do: click("Far") }],
    [
      {
        do: click("Far"),
        check: [
          { type: "eval", value: "true" },
          { type: "count", value: "a" },
        ],
      },
    ],
    [{ do: { action: "press", key: "Enter" } }],
    [{ do: { action: "drag", from: { name: "Far" }, dx: 30 } }],
    [{ do: { action: "type", name: "Note", text: "Milk", submit: true }, check: typed }],
    [
      { do: click("Ask"), check: [{ type: "dialog", value: "Sure" }] },
      { do: { action: "handle_dialog", accept: true } },
    ],
  ]) {
    assert.equal(await outcome(form, ...steps), "no_effect", JSON.stringify(steps));
  }
});

test("a step that sets what is set already passes", async () => {
  const form = `<label>Note <input value=Milk></label><label>Size <select><option>S</select></label>
    <label><input type=checkbox checked> Wrap</label><label><input type=radio checked> Card</label>`;
  const steps = [
    { action: "type", name: "Note", text: "Milk" },
    { action: "select_option", name: "Size", value: "S" },
    { action: "fill_form", fields: [{ name: "Wrap", value: true }] },
    click("Card"),
    click("Note"),
    { action: "press", key: "Control+a" },
    { action: "press", key: "Tab" },
    { action: "navigate", url: site.url(`/${site.routes.size}`) },
  ];
  assert.equal(await outcome(form, ...steps.map((step) => ({ do: step }))), "ok");
});

test("a dead input of any type is no text field", async () => {
  for (const type of ["submit", "button", "reset", "checkbox", "radio"]) {
    const dead = `<input type=${type} aria-label=Go onclick="return false">`;
    assert.equal(await outcome(dead, { do: click("Go") }), "no_effect", type);
  }
});

test("a step is not retried while a timer that it set may still send something", async () => {
  await open(`<button onclick="window.clicks = (window.clicks ?? 0) + 1; setTimeout(() => {}, 30000)">Send</button>`);
  const step = { do: click("Send"), check: [{ type: "text", value: "Sent" }], retries: 2, timeout_ms: 100 };
  has(await agent.fails("check_failed", "batch", { steps: [step] }), "may have taken effect");
  assert.equal(await agent.read("clicks"), 1);
});

test("any effect of the step's own is proof, also beside a clock and a heartbeat", async () => {
  const [save, beat] = [till(site, 204), till(site, 204)];
  const busy = `<p id=clock></p><p id=news></p><script>let ticks = 0; const tick = () => {
    clock.textContent = "Tick " + ++ticks;
    news.textContent = [...String(ticks)].map((digit) => "abcdefghij"[digit]).join("");
    fetch("${beat.url}?n=" + ticks, { method: "POST", body: Date.now() }) }; tick(); setInterval(tick, 20)</script>`;
  const pressing = (script, step) =>
    outcome(`<p id=n>Items 1</p><button onclick="${script}">Go</button>${busy}`, { do: click("Go"), ...step });
  assert.equal(await pressing(""), "no_effect");
  assert.notEqual(await pressing("", { check: [request(beat.url)] }), "ok");
  for (const script of [
    "say('Done')",
    "n.textContent = 'Items 2'",
    "n.remove()",
    post(save.url),
    "location.hash = 'next'",
  ]) {
    assert.equal(await pressing(script), "ok", script);
  }
  assert.equal(await pressing("window.done = true", { check: [{ type: "eval", value: "window.done" }] }), "ok");
  const download = "<a download=a.txt href='data:text/plain,a'>Get</a>";
  assert.equal(await outcome(download, { do: click("Get") }), "ok");
});

test("a WebSocket message is proof, unless the page sends them by itself", async (context) => {
  acceptSockets(site, context);
  const pressing = (onClick, onOpen) =>
    outcome(
      `<button onclick="${onClick}">Go</button><script>const link = new WebSocket("ws://" + location.host);
      link.onopen = () => { say("Open"); ${onOpen} }</script>`,
      { do: { action: "wait", text: "Open" } },
      { do: click("Go") },
    );
  assert.equal(await pressing("link.send('save')", ""), "ok");
  assert.equal(await pressing("", "setInterval(() => link.send('ping'), 4)"), "no_effect");
});

test("expect_fail is met by a want of proof only if it names that, and never by a wrong check", async () => {
  const dead = (more) => outcome("<button>Go</button>", { do: click("Go"), ...more });
  assert.equal(await dead({ expect_fail: "no_effect" }), "ok");
  assert.equal(await dead({ expect_fail: true }), "check_failed");
  assert.equal(await dead({ expect_fail: true, check: [{ type: "count", value: "p[" }] }), "bad_argument");
});

test("a request check takes only what its own step sent", async () => {
  const [good, bad] = [till(site, 201), till(site, 500)];
  const next = site.page("<h1>Thanks</h1>");
  const moved = site.route((_, response) => response.writeHead(303, { location: next }).end());
  const page = `<button onclick="${post(good.url)}">Good</button><button onclick="${post(bad.url)}">Bad</button>
    <button>Dead</button><form method=post action="${moved}"><button>Send</button></form>`;
  const sending = (name, ...check) => ({ do: click(name), check });
  for (const [expected, ...steps] of [
    ["ok", sending("Good", request(good.url, { method: "post", status: 201 })), sending("Good", request(good.url))],
    ["ok", sending("Bad", request(bad.url, { status: 500 }))],
    ["ok", sending("Send", request(moved, { method: "POST" }), request(next, { status: 200 }))],
    ["check_failed", sending("Good", request(good.url, { method: "GET" }))],
    ["check_failed", sending("Good", request(good.url)), sending("Dead", request(good.url))],

    ["check_failed", sending("Bad", request(bad.url, { if_sent: true }))],
    ["ok", sending("Good", request(bad.url, { if_sent: true }))],
    ["no_effect", sending("Dead", request(bad.url, { if_sent: true }))],
    ["check_failed", sending("Bad", request(bad.url))],
  ]) {
    assert.equal(await outcome(page, ...steps), expected, JSON.stringify(steps));
  }
  has(agent.seen, `the step sent POST "${bad.url}", answered with 500`);
});

test("the first beat of a poll proves no dead button, but a request that the click put off does", async () => {
  const { url } = till(site, 200);
  const step = { do: click("Save"), check: [request(url)], timeout_ms: 4000 };
  for (const poll of [
    `setInterval(() => ${post(url)}, 3000)`,
    `setInterval(() => ${post(url)}, 300)`,
    `new Promise((go) => setTimeout(go, 3000)).then(() => ${post(url)})`,
  ]) {
    assert.notEqual(await outcome(`<button>Save</button><script>${poll}</script>`, step), "ok", poll);
  }
  assert.equal(await outcome(`<button onclick="setTimeout(() => ${post(url)}, 3500)">Save</button>`, step), "ok");
});

test("a request check cannot spell out a secret", async () => {
  await desk.store("shop", "https://shop.example", "tide-table-77\n");
  const { url } = till(site, 204);
  const guess = (part) =>
    outcome(`<button onclick="${post(`${url}?p=tide-table-77`)}">Go</button>`, {
      do: click("Go"),
      check: [request(part)],
    });
  assert.equal(await guess("p=[hidden]"), "ok");
  for (const part of ["p=wave", "p=tide"]) assert.equal(await guess(part), "check_failed");
  lacks(agent.seen, "tide-table");
});

test("a text is not absent from a frame that cannot be read", async () => {
  const frame = `<iframe src="${site.page("Error<script>onmessage = () => { for (const end = Date.now() + 9000; Date.now() < end; ); }</script>", "stuck.localhost")}"></iframe>`;
  const page = `<button onclick="frames[0].postMessage(1, '*')">Go</button>${frame}`;
  assert.equal(await outcome(page, { do: click("Go"), check: [text("Error", "absent")] }), "check_failed");
  has(agent.seen, "cannot be read");
});

test("a write by a worker, a popup or a service worker is not repeated", async () => {
  let posts = 0;
  const order = site.route((_, response) => response.end(String(++posts)));
  const script = (source) =>
    site.route((_, response) => response.writeHead(200, { "content-type": "text/javascript" }).end(source));
  const worker = script(`onmessage = () => ${post(order)}`);
  const popup = site.page(`<script>${post(order)}.then(() => close())</script>`);
  for (const send of [
    `new Worker('${worker}').postMessage(1)`,
    `window.open('${popup}')`,
    `navigator.serviceWorker.register('${worker}', { scope: '${worker}/none' }).then((own) => own.installing.postMessage(1))`,
  ]) {
    posts = 0;
    const step = { do: click("Send"), check: [text("Sent")], retries: 2 };
    assert.equal(await outcome(`<button onclick="${send}">Send</button>`, step), "check_failed");
    assert.equal(posts, 1, send);
  }
});

test("workers and worklets run", async () => {
  const script = (source) =>
    site.route((_, response) => response.writeHead(200, { "content-type": "text/javascript" }).end(source));
  const outer = script(`new Worker("${script("postMessage('Nested')")}").onmessage = ({ data }) => postMessage(data)`);
  await open(`<p id=a></p><p id=b></p><script>new Worker("${outer}").onmessage = ({ data }) => a.append(data);
    new OfflineAudioContext(1, 1, 8000).audioWorklet.addModule("${script("")}").then(() => b.append("Worklet"))</script>`);
  for (const word of ["Nested", "Worklet"]) await agent.do("wait", { text: word });
  has(await agent.do("snapshot"), "Nested", "Worklet");
});

test("a dead button gets no credit for what the step before it set off", async () => {
  const preview = site.route((_, response) => response.end());
  const page = `<input aria-label=Title oninput="clearTimeout(window.soon); soon = setTimeout(() => ${post(preview)}.then(() => say('Preview')), 1500)"><button>Create</button>`;
  const typing = { do: { action: "type", name: "Title", text: "Ghost" } };
  const sent = { do: click("Create"), check: [request(preview)], timeout_ms: 2500 };
  assert.equal(await outcome(page, typing, sent), "check_failed");
  for (const check of [ALWAYS, [text("Preview")]])
    assert.equal(await outcome(page, typing, { do: click("Create"), check }), "no_effect");
});

test("a step does not wait until the last click's offer to undo has gone", async () => {
  const page = `<button onclick="undo.hidden = false; setTimeout(() => undo.remove(), 4000)">Delete</button>
    <button id=undo hidden onclick="say('Restored')">Undo</button>`;
  assert.equal(await outcome(page, { do: click("Delete") }, { do: click("Undo"), check: [text("Restored")] }), "ok");
});

test("neither a tooltip nor a click counter proves a dead button", async () => {
  const counter = till(site, 204);
  const button = `<button onmouseenter="setTimeout(say, 100, 'Saves the draft')" onclick="navigator.sendBeacon('${counter.url}')">Save</button>`;
  assert.equal(await outcome(button, { do: click("Save") }), "no_effect");
  assert.equal(
    await outcome(button.replace("onclick", `onmousedown="say('')" onclick`), { do: click("Save") }),
    "no_effect",
  );
  assert.equal(await outcome(button, { do: click("Save"), check: [request(counter.url)] }), "ok");
});

test("a hint that follows the focus is no proof, but a menu or a popover is", async () => {
  const go = (html) => outcome(html, { do: click("Go") });
  const onFocus = "<style>i { display: none } button:focus + i { display: block }</style><button>Go</button>";
  assert.equal(await go(`${onFocus}<i>Saves the draft</i>`), "no_effect");
  assert.equal(await go(`${onFocus}<i><a href=/copy>Save a copy</a></i>`), "ok");
  assert.equal(await go("<style>:focus { text-decoration: line-through }</style><button>Go</button>"), "no_effect");
  assert.equal(await go("<button popovertarget=help>Go</button><p popover id=help>Some help"), "ok");
  const tooltip = `<form><input required aria-label=Amount onfocus="tip.hidden = false"><button>Go</button></form>
    <p role=tooltip id=tip hidden>In euros`;
  assert.notEqual(await go(tooltip), "ok");
});

test("what a page sends beside a form that the browser stopped is no proof, and is not recorded", async () => {
  const form = `<form><input required aria-label=Title><button onclick="${post(site.page("ok"))}">Save</button></form>`;
  assert.equal(await outcome(form, { do: click("Save") }), "no_effect");
  await agent.do("type", { name: "Title", text: "Tides" });
  lacks((await desk.run(["record", "--last", "2"])).out, '"Save"');
});

test("a request that no check names leaves a step unproved", async () => {
  const counter = till(site, 204);
  const start = site.page(`<h1>Draft</h1><button>Save</button><script>onclick = () => ${post(counter.url)}</script>`);
  const run = async (check) =>
    (await runTask(desk, { start, steps: [{ do: click("Save"), check }], done_when: ALWAYS })).result;
  assert.equal((await run(ALWAYS)).unproved, true);
  assert.equal((await run([request(counter.url)])).unproved, false);
});

test("an error message or a refused write proves no step", async () => {
  const refusing = till(site, 422);
  const pressing = (script) =>
    outcome(`<p class=text-danger id=note></p><button onclick="${script}">Go</button>`, { do: click("Go") });
  assert.equal(await pressing("note.textContent = 'Value is in the database'"), "check_failed");
  assert.equal(await pressing("say('Error: the name is taken')"), "check_failed");
  assert.equal(
    await pressing("note.textContent = 'Please fill this in'; this.after(document.createElement('input'))"),
    "ok",
  );
  assert.equal(await pressing(`say('Saving'); ${post(refusing.url)}`), "check_failed");
});

test("a filled field that the page marks as invalid is an error, and an empty one is not", async () => {
  const check = [{ type: "error", state: "absent" }];
  const looking = (html) => outcome(html, { do: { action: "snapshot" }, check });
  assert.equal(await looking("<input aria-label=Title aria-invalid=true value=taken>"), "check_failed");
  assert.equal(await looking("<p class=text-red-600>The title has already been taken"), "check_failed");
  assert.equal(
    await looking("<input aria-label=Title aria-invalid=true><p class=text-red-600>Out of stock today"),
    "ok",
  );
});

test("only a checkbox's value may be expected as yes", async () => {
  const expecting = (check) =>
    outcome("<label><input type=checkbox checked>Wrap</label>", {
      do: { action: "wait", text: "Draft" },
      check: [check],
    });
  assert.equal(await expecting({ type: "value", name: "Wrap", expect: "yes" }), "ok");
  assert.equal(await expecting({ type: "eval", value: "true", expect: "yes" }), "check_failed");
});

test("a confirmation that the page denies, or a warning that a name is taken, proves no step", async () => {
  const saying = (message, wanted) =>
    outcome(`<button onclick="say('${message}')">Go</button>`, { do: click("Go"), check: [text(wanted)] });
  assert.equal(await saying("No changes saved", "changes saved"), "check_failed");
  assert.equal(await saying("0 records imported successfully", "imported successfully"), "check_failed");
  assert.equal(await saying("0 skipped, 3 imported successfully", "imported successfully"), "ok");
  assert.equal(await saying("No changes saved", "No changes saved"), "ok");
  const check = [{ type: "error", state: "absent" }];
  const warning = "<p class=notice-warning>That name is already in use";
  assert.equal(await outcome(warning, { do: { action: "snapshot" }, check }), "check_failed");
});

test("a write whose answer says that it failed proves no step, whatever its status", async () => {
  const answered = (answer) => {
    const url = `/answer-${site.routes.size}`;
    site.routes.set(url, (_, response) => response.end(JSON.stringify(answer)));
    const html = `<button onclick="${post(url)}.then((answer) => answer.json())">Go</button>`;
    return outcome(html, { do: click("Go"), check: [request(url, { status: "2xx" })] });
  };
  assert.equal(await answered({ success: false }), "check_failed");
  assert.equal(await answered({ errors: { name: ["taken"] } }), "check_failed");
  assert.equal(await answered({ id: 7, errors: [] }), "ok");
});

test("a form that leads back to its page as it was opened leaves its step unproved", async () => {
  const notes = ["Looking into it"];
  const start = site.route(async (sent, response) => {
    if (sent.method === "POST") {
      notes.push(...new URLSearchParams(await bodyOf(sent)).getAll("note").filter(Boolean));
      return response.writeHead(302, { location: sent.url }).end();
    }
    response.end(`<!doctype html><h1>Draft</h1><div id=notes><p>${notes.join("<p>")}</div>
      <button onclick="notes.hidden = true; reply.hidden = false">Respond</button>
      <form id=reply hidden method=post><input name=note aria-label=Note><button>Save</button></form>`);
  });
  const isUnproved = async (note, check) => {
    const steps = [
      { do: click("Respond"), check: [text("Save")] },
      { do: { action: "type", name: "Note", text: note }, check: ALWAYS },
      { do: click("Save"), check: [check] },
    ];
    return (await runTask(desk, { start, steps, done_when: ALWAYS })).result.unproved;
  };
  for (const check of [text("Looking into it"), request(start, { status: 302 })]) {
    assert.equal(await isUnproved("", check), true);
    assert.equal(await isUnproved("Looking into it", check), false);
  }
});

test("a form that comes back with an error proves nothing, under another query or by repeating a word", async () => {
  const start = site.route((sent, response) => {
    const error = sent.method === "POST" ? "<p class=invalid-feedback>The name alpha already exists" : "";
    response.end(`<!doctype html><h1>Draft</h1><form method=post action="?f=1">${error}<button>Save</button></form>`);
  });
  const run = async (wanted) => {
    const steps = [{ do: click("Save"), check: [text(wanted)] }];
    const { code, unproved } = (await runTask(desk, { start, steps, done_when: ALWAYS })).result;
    return code ?? unproved;
  };
  assert.equal(await run("Draft"), "check_failed");
  assert.equal(await run("alpha"), true);
  assert.equal(await run("alpha already exists"), false);
});

test("a form that is turned down a second time, or taken with a warning, is unproved", async () => {
  let count = 0;
  const answering = (message) =>
    site.route((_, response) =>
      response.end(
        `<!doctype html><h1>Try ${++count}</h1>${message(count)}<form method=post><button>Save</button></form>`,
      ),
    );
  for (const message of [
    () => "<p class=errorlist>This title already exists",
    (count) => (count > 1 ? "<p class=warning>Ignoring a file in a subfolder" : ""),
  ]) {
    count = 0;
    await agent.do("navigate", { url: answering(message) });
    const reply = await agent.do("batch", { steps: [{ do: click("Save"), check: [text("Try 2")] }] });
    has(reply, "unproved", `the page now says "${message(2).split(">")[1]}"`);
  }
});

test("a form that is refused proves nothing by leaving its page", async () => {
  const refusing = site.route((_, response) =>
    response.writeHead(400, { "content-type": "text/html" }).end("Bad Request"),
  );
  const sending = async (check) => {
    await open(`<h1>Draft</h1><form method=post action="${refusing}"><button>Save</button></form>`);
    return (await agent.call("batch", { steps: [{ do: click("Save"), check: [check] }] })).text;
  };
  has(await sending({ type: "url", value: refusing }), "check_failed", "answered with 400");
  has(await sending({ type: "text", value: "Draft", state: "absent" }), "check_failed");
  has(await sending(text("Bad Request")), "unproved", "answered with 400");
  has(await sending(request(refusing, { status: 400 })), "checked:");
});

test("a form's own answer is unproved unless a check reads it", async () => {
  const answer = site.page("<p>This list is closed");
  await open(`<form method=post action="${answer}"><button>Join</button></form>`);
  has(await agent.do("batch", { steps: [{ do: click("Join"), check: [request(answer)] }] }), "unproved");
});

test("a write that leads to a sign-in is unproved, unless a check has waited for that page", async () => {
  const signIn = site.page("<input type=password aria-label=Password>");
  const saving = site.route((_, response) => response.writeHead(302, { location: signIn }).end());
  const sending = async (check) => {
    await open(`<h1>Draft</h1><form method=post action="${saving}"><button>Save</button></form>`);
    return agent.do("batch", { steps: [{ do: click("Save"), check: [check] }] });
  };
  has(await sending(request(saving)), "unproved", "asks for a password");
  has(await sending({ ...text("Draft"), state: "absent" }), "unproved");
  await open(`<form method=post action="${saving}"><button>Save</button></form>`);
  const hasLeft = { type: "url", op: "!=", value: await agent.read("location.href") };
  has(await agent.do("batch", { steps: [{ do: click("Save"), check: [hasLeft] }] }), "unproved");
  has(await sending({ type: "url", value: signIn }), "checked:");
});

test("a page that asks before it is left proves no step by its own address", async () => {
  const url = site.page("<p>Next");
  await open(
    "<h1>Draft</h1><input aria-label=Note><script>onbeforeunload = (event) => event.preventDefault()</script>",
  );
  await agent.do("type", { name: "Note", text: "Milk" });
  const steps = [{ do: { action: "navigate", url }, check: [{ type: "url", value: "http" }] }];
  has(await agent.do("batch", { steps }), "unproved");
  await agent.do("handle_dialog", { accept: true });
});

test("a text that is missing from a form's answer does not prove the form", async () => {
  const answer = site.page("<h1>That part is still in use</h1>");
  await open(`<p>Rope</p><form method=post action="${answer}"><button>Delete</button></form>`);
  const steps = [{ do: click("Delete"), check: [{ ...text("Rope"), state: "absent" }] }];
  has(await agent.do("batch", { steps }), "unproved");
});

test("a write that failed and was then tried again with success is unproved, and no failure", async () => {
  let tries = 0;
  const api = site.route((_, response) =>
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ success: tries++ > 0 })),
  );
  await open(
    `<h1>Draft</h1>${OUT}<button onclick="${post(api)}.then(() => ${post(api)}).then(() => say('Stored'))">Save</button>`,
  );
  has(await agent.do("batch", { steps: [{ do: click("Save"), check: ALWAYS }] }), "unproved", "says it failed");
});

test("a write that leads to another page with an error is unproved, though its check came true", async () => {
  const list = site.page('<h1>Ships</h1><div class="alert alert-danger">Too heavy</div>');
  const saving = site.route((_, response) => response.writeHead(302, { location: list }).end());
  await open(`<form method=post action="${saving}"><button>Save</button></form>`);
  has(await agent.do("batch", { steps: [{ do: click("Save"), check: [text("Ships")] }] }), "unproved", "Too heavy");
});
