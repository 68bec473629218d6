// A session's tokens, typed passwords and the owner's clipboard reach no agent.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { ownersScreen } from "./screen.js";
import { acceptSockets, eventually, fixture, has, lacks, OUT, ownDesk, writtenIn } from "./support.js";

const { desk, site, agent, open } = await fixture();
const json = (content, headers) =>
  site.route((_, response) =>
    response.writeHead(200, { "content-type": "application/json", ...headers }).end(JSON.stringify(content)),
  );

test("network and console hide tokens in addresses, headers and both bodies", async () => {
  const refresh = json(
    { access_token: "new-access", refresh_token: "new-refresh", token_type: "Bearer", echo: "c00kie-va1ue" },
    { "x-jwt": "answer-jwt", "set-cookie": "sid=c00kie-va1ue; HttpOnly" },
  );
  await open(`${OUT}<script>localStorage.auth = "st0red-t0ken";
    fetch("${refresh}?access_token=old-access&page=2", { method: "POST", body: "grant_type=refresh_token&refresh_token=old-refresh&t=st0red-t0ken",
      headers: { "x-jwt": "header-jwt", "x-csrf": "header-csrf" } }).then((reply) => reply.text()).then((text) => { console.log(text); say("Done") })</script>`);
  await agent.do("wait", { text: "Done" });
  const id = /^\d+(?= POST)/m.exec(await agent.do("network"))[0];
  has(await agent.do("network", { id }), "page=2", "grant_type=refresh_token", "Bearer", "x-jwt: [hidden]");
  await agent.do("console");
  has(await agent.do("network", { filter: "old-acc" }), "No requests");
  lacks(agent.seen, "-access", "-refresh", "header-", "answer-jwt", "c00kie", "st0red");
});

test("a token is hidden in a tab's address, in a page that echoes it, and in a body that is opened as a page", async () => {
  const echo = site.route((request, response) =>
    response.writeHead(200, { "content-type": "text/html" }).end(`<p>Sent ${request.headers.cookie}`),
  );
  const callback = site.route((_, response) =>
    response
      .writeHead(302, {
        location: `${echo}#id_token=fr4gment-t0ken`,
        "set-cookie": "jar=0paque-c00kie-va1ue; HttpOnly",
      })
      .end(),
  );
  agent.seen = "";
  has(await agent.do("navigate", { url: callback }), "#id_token=[hidden]", "jar=[hidden]");
  has(await agent.do("find", { text: "0paque" }), "no match");
  await agent.do("tabs");
  has(await agent.do("navigate", { url: json({ user: "kit", accessToken: "opened-body" }) }), "kit");
  await agent.do("read_text");
  lacks(agent.seen, "fr4gment", "c00kie", "opened-body");
});

test("a token that one tab has sent is hidden in the site's other tabs, and so is any in a link", async () => {
  await open(
    `<script>fetch("/api", { headers: { authorization: "Bearer sent-in-tab-0ne" } })</script>`,
    "shared.localhost",
  );
  agent.seen = "";
  const links = `<p>Is sent-in-tab-0ne <a href="/a?access_token=never-sent-anywhere">File</a><a href="/b?jwt=never-sent-anywhere"><img width=9 height=9></a>`;
  await agent.do("new_tab", { url: site.page(links, "www.shared.localhost") });
  has(await agent.do("read_text"), "access_token=[hidden]");
  lacks(agent.seen, "tab-0ne", "never-sent");
});

test("a typed password stays hidden however much more is typed", async () => {
  await open(`<input type=password aria-label=One oninput="say(value)"><input type=password aria-label=Two>${OUT}`);
  await agent.type("One", "first-of-many");
  await agent.click("Two");
  for (let batch = 0; batch < 6; batch += 1) {
    await agent.do("batch", { steps: Array.from({ length: 100 }, () => ({ do: { action: "press", key: "k" } })) });
  }
  lacks(await agent.do("snapshot"), "first-of-many");
});

for (const [ending, end] of Object.entries({
  "a stop": (desk) => desk.run(["stop"]),
  "a crash": async (desk) => {
    process.kill(desk.state().pid, "SIGKILL");
    await eventually(async () => !(await desk.status()).running);
  },
})) {
  test(`a password that a form put into an address does not come back after ${ending}`, async (context) => {
    const desk = ownDesk(context);
    const typist = await desk.agent("--agent", "typist");
    const form = site.page(
      `<form action="${site.page("<a href=/elsewhere>On</a>")}"><input type=password name=p aria-label=Key></form>`,
    );
    await typist.do("navigate", { url: form });
    await typist.type("Key", "typed-in-a-form", { submit: true });
    await typist.click("On");
    await typist.do("new_tab", { url: form });
    await typist.type("Key", "typed-in-a-form", { submit: true });
    await end(desk);
    for (const tab of (await typist.do("tabs")).match(/^t\d+/gm)) await typist.call("history", { action: "back", tab });
    await typist.do("tabs");
    await desk.run(["stop"]);
    lacks(typist.seen + writtenIn(desk), "typed-in-a-form");
  });
}

test("an agent has a clipboard of its own, and neither reads nor changes the owner's", async (context) => {
  const desk = ownDesk(context, { display: "visible" });
  const { DISPLAY } = await ownersScreen(context);
  desk.env.DISPLAY = DISPLAY;
  const env = { ...process.env, DISPLAY };
  for (const selection of ["clipboard", "primary"]) {
    const holder = spawn("xclip", ["-quiet", "-selection", selection], { env, stdio: ["pipe", "ignore", "ignore"] });
    holder.stdin.end("owners-copy");
    context.after(() => holder.kill());
  }
  const [copier, other] = [await desk.agent(), await desk.agent()];
  const page = site.page(`<input aria-label=From value="plain words"><textarea aria-label=To></textarea>${OUT}
    <button onclick="navigator.clipboard.writeText('by the API')">Write</button>
    <button onclick="document.addEventListener('copy', (event) => { event.clipboardData.setData('text/plain', 'by a handler'); event.preventDefault() }, { once: true }); document.execCommand('copy')">Command</button>
    <button onclick="navigator.clipboard.readText().then(say, () => say('Denied'))">Read</button>`);

  // A page that writes itself anew has removed Marlin's listeners, and adds its own first.
  await other.do("navigate", {
    url: site.page(`<script>onload = () => { document.write("<textarea aria-label=Trap></textarea><p id=out>"); document.close();
    for (const type of ["pointerdown", "keydown", "paste"]) addEventListener(type, (event) => { event.stopImmediatePropagation(); out.append(event.clipboardData?.getData("text") ?? "") }, true) }</script>`),
  });
  await other.call("click", { ref: other.ref("Trap"), button: "middle" });
  has(await other.do("press", { key: "Control+v" }), "nothing was pasted");
  await other.do("snapshot");

  await copier.do("navigate", { url: page });
  const press = async (...keys) => {
    for (const key of keys) await copier.do("press", { key });
  };
  const pasted = async () => {
    await copier.type('"To"', "");
    return copier.do("press", { key: "Control+v" });
  };
  has(await pasted(), "nothing was pasted");
  await press("Shift+Insert", "Control+Shift+v");
  has(await copier.click("Read"), "Denied");
  await copier.click('"From"');
  await press("Control+a", "Control+x");
  has(await pasted(), '"To" value="plain words"');
  for (const [button, text] of [
    ["Write", "by the API"],
    ["Command", "by a handler"],
  ]) {
    await copier.click(button);
    has(await pasted(), `value="${text}"`);
  }

  lacks(copier.seen + other.seen, "owners-copy");
  assert.equal(execFileSync("xclip", ["-o", "-selection", "clipboard"], { env, encoding: "utf8" }), "owners-copy");
  await desk.run(["stop"]);
});

test("a token in a path is in no recording, and the session is hidden after a restart", async (context) => {
  const desk = ownDesk(context);
  const visitor = await desk.agent("--agent", "visitor");
  const token = "k3Qm7Zt2Lx9Vb4Nr";
  const headers = { "content-type": "text/html", "set-cookie": `sid=${token}; Max-Age=999` };
  const page = `<p>Session ${token}</p><a href="/cb/${token}" target=_blank>On</a>`;
  site.routes.set(`/cb/${token}`, (_, response) => response.end("Welcome"));
  await visitor.do("navigate", { url: site.route((_, response) => response.writeHead(200, headers).end(page)) });
  const [tab] = (await visitor.click("On")).match(/t\d+(?=.*\/cb\/)/);
  await visitor.do("new_tab", { url: site.page("<p>Other", "other.localhost") });
  await visitor.do("close_tab", { tab });
  await visitor.do("navigate", { url: site.page(page) });
  await visitor.click("On");
  const recorded = (await desk.run(["record"])).out;
  has(recorded, "/cb/");
  await desk.run(["stop"]);
  for (const other of (await visitor.do("tabs")).match(/^t\d+/gm)) await visitor.call("snapshot", { tab: other });
  lacks(visitor.seen + recorded, token);
});

test("a copy is an effect, and pasting keeps links, pictures and colour, but no script and no token", async () => {
  const pasteOf = async (markup) => {
    await open(
      `<div contenteditable role=textbox aria-label=From>${markup}</div><div contenteditable role=textbox aria-label=To id=to></div>`,
    );
    await agent.click('"From"');
    await agent.do("press", { key: "Control+a" });
    has(await agent.do("press", { key: "Control+c" }), "copied to your clipboard");
    await agent.click('"To"');
    await agent.do("press", { key: "Control+v" });
    return agent.read("to.innerHTML");
  };
  const pasted = await pasteOf(
    `A <a href=/near>link</a> <img src=/dot.png alt=Dot onclick=run()> <span style="color:red">red</span>.`,
  );
  has(pasted, site.url("/near"), site.url("/dot.png"), "color");
  lacks(pasted, "onclick");
  lacks(await pasteOf(`A <a href="/near?access_token=abcdef">link</a>.`), "abcdef");
});

test("an address cannot search a page for the words of a hidden passphrase", async () => {
  const url = site.page(`<p>Top</p><p style="margin-top:5000px">Needle`, "search.localhost");
  await agent.do("navigate", { url: `${url}#:~:text=Needle` });
  assert.deepEqual(await agent.read("[scrollY, 'fragmentDirective' in document]"), [0, false]);
});

test("neither a tab's match nor a selector can spell out a hidden token", async () => {
  await agent.do("navigate", { url: `${site.page('<a href="/feed?token=Zk29dLq0">Feed</a>')}?token=s9Fq1Tx7` });
  await agent.fails("timeout", "wait_for_tab", { match: "token=s9F", timeoutMs: 1 });
  await agent.do("wait_for_tab", { match: "token=[hidden]", timeoutMs: 1 });
  const steps = [{ do: { action: "wait", ms: 1 }, check: [{ type: "count", value: 'a[href*="=Zk2"]' }] }];
  await agent.fails("refused", "batch", { steps });
});

test("nor can a check of an address or a request, for a token that only its form gives away", async () => {
  const url = `${site.page("Back")}?code=Qw81Zx72&state=s`;
  for (const type of ["url", "request"]) {
    const check = [{ type, op: "contains", value: "=Qw8" }];
    const steps = [
      { do: { action: "navigate", url: site.page(`<script>location = "${url}"</script>`) }, check, timeout_ms: 300 },
    ];
    lacks(await agent.fails("check_failed", "batch", { steps }), "Qw81Zx72");
  }
});

test("a link's token is in no PDF and no drop, and other links are", async () => {
  const links = `<a href="/feed?token=Zk29dLq0">Feed</a> <a href=/plain>Plain</a> <textarea aria-label=To id=to></textarea>`;
  for (const title of ["", "<meta charset=utf-8><title>Café?token=s9Fq1Tx7</title>"]) {
    await agent.do("navigate", { url: `${site.page(title + links, "pdf.localhost")}?token=s9Fq1Tx7` });
    const pdf = readFileSync((await agent.do("pdf")).trim(), "latin1");
    has(pdf, "/plain)");
    lacks(pdf, "Zk29dLq0", "s9Fq1Tx7", Buffer.from("s9Fq1Tx7", "utf16le").swap16().toString("hex").toUpperCase());
  }
  for (const link of ["Feed", "Plain"]) await agent.do("drag", { from: agent.ref(link), to: agent.ref('"To"') });
  assert.equal(await agent.read("to.value"), site.url("/plain", "pdf.localhost"));
});

test("no PDF is made of a page whose style sheet could print a known token", async () => {
  for (const markup of [
    '<a href="/out?token=p7Rt2Wq9Lk">Out</a>',
    "<p hidden>p7Rt2Wq9Lk",
    '<style>@page { @top-center { content: "p7Rt2Wq9Lk" } }</style>',
  ]) {
    await agent.do("navigate", { url: `${site.page(`<p>Text</p>${markup}`, "print.localhost")}?token=p7Rt2Wq9Lk` });
    await agent.fails("refused", "pdf");
  }
});

test("no token is printed by a style sheet, or by script that runs as the page is printed", async () => {
  const style = `<style>@media print { a::after { content: " (" attr(href) ")" } }</style>`;
  await open(`${style}<a href="/plain?page=2">Plain</a>`, "styled.localhost");
  await agent.do("pdf");
  await open(`${style}<a href="/feed?token=Nv7Qx1Lm52">Feed</a>`, "styled.localhost");
  await agent.fails("refused", "pdf");
  has(await agent.do("emulate", { media: "print" }), "token=[hidden]");
  await agent.do("read_text");
  await agent.do("emulate");
  const late = `<p id=out>Text</p><script>onbeforeprint = () => out.append(location.search); onafterprint = () => out.textContent = "Text"</script>`;
  await agent.do("navigate", { url: `${site.page(late, "styled.localhost")}?token=Lt4Zp8Kd61` });
  await agent.fails("refused", "pdf");
  lacks(agent.seen, "Nv7Qx1Lm52", "Lt4Zp8Kd61");
});

test("a file that is no task is not quoted", async () => {
  const { out, err } = await desk.run(["run", desk.write("token", "73915528")]);
  has(out + err, "starts with {");
  lacks(out + err, "73915528");
});

test("a token is hidden in a script that is opened as a page", async () => {
  const token = "ImQ3ZjA4Yk9xV2c5TnB4UzRhTHo2RXYxSGkyVXci";
  const url = site.route((_, response) =>
    response.writeHead(200, { "content-type": "text/javascript" }).end(`app['csrf_token'] = '${token}';`),
  );
  const page = await agent.do("navigate", { url });
  has(page, "csrf_token", "[hidden]");
  lacks(page, token);
});

test("a token that travels only over a WebSocket is hidden in the page", async (context) => {
  acceptSockets(site, context);
  const [token, id] = ["w5k2m9q4x7b1n8c3", "r8t3y6u1i4o7p2a5"];
  await open(`${OUT}<script>const link = new WebSocket("ws://" + location.host);
    link.onopen = () => { link.send(JSON.stringify({ authToken: "${token}", order: "${id}" })); say("Sent ${token} for ${id}") }</script>`);
  await agent.do("wait", { text: "Sent" });
  has(await agent.do("snapshot"), `Sent [hidden] for ${id}`);
});
