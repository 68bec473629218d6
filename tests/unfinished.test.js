// A reply gives the whole result, or says that it is not the end.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { WebSocketServer } from "ws";
import { eventually, fixture, has, lacks, OUT } from "./support.js";

const { desk, site, agent, open } = await fixture();
const sockets = new WebSocketServer({ server: site.server });
after(() => {
  for (const client of sockets.clients) client.terminate();
});
/** Each message is a list of answers, which come a moment apart. */
sockets.on("connection", (socket) =>
  socket.on("message", (list) => {
    for (const [index, word] of String(list).split(",").entries()) setTimeout(() => socket.send(word), index * 20);
  }),
);
const SOCKET = `${OUT}<script>const link = new WebSocket("ws://" + location.host);
  link.onmessage = ({ data }) => out.append(data + " ")</script>`;
const press = (script, more = "") =>
  open(
    `${OUT}<button>Go</button><script>${more}; document.querySelector("button").onclick = async () => { ${script} }</script>`,
  ).then(() => agent.click('"Go"'));
const READ = (url) =>
  `for await (const piece of (await fetch("${url}", { method: "POST" })).body.pipeThrough(new TextDecoderStream())) out.append(piece)`;

for (const headers of [
  { "content-type": "text/event-stream" },
  { "content-type": "text/plain", "cache-control": "no-store", "x-content-type-options": "nosniff" },
]) {
  test(`a streamed answer is waited for, or said to go on: ${headers["content-type"]}`, async () => {
    const slow = site.route((_, response) => {
      response.writeHead(200, headers).write("first ");
      setTimeout(() => response.end("last"), 300);
    });
    const whole = await press(READ(slow));
    has(whole, "first last");
    lacks(whole, "...");
    const endless = site.route((_, response) => response.writeHead(200, headers).write("first "));
    has(await press(READ(endless)), "first", "has not ended");
    const id = /^\d+(?= POST)/m.exec(await agent.do("network"))[0];
    has(await agent.do("network", { id }), 'Response body "first "', "has not ended");
  });
}

test("a response that the page never reads is no stream", async () => {
  const url = site.route((_, response) => response.writeHead(200, { "cache-control": "no-store" }).end("{}"));
  lacks(await press(`await fetch("${url}", { method: "POST" }); say("Saved")`), "...");
});

test("a loop that goes on writing is named, and one that changes nothing is not", async () => {
  has(await press(`setInterval(() => out.append("word "), 100)`), "still changing");
  lacks(await press(`say("Done"); setInterval(() => {}, 100)`), "still changing");
});

test("a worker's answer is waited for, or said to be missing", async () => {
  const worker = (body) => `const worker = new Worker(URL.createObjectURL(new Blob(["onmessage = () => { ${body} }"])));
    worker.onmessage = ({ data }) => say(data)`;
  const answered = await press("worker.postMessage(1)", worker("setTimeout(() => postMessage('Result'), 600)"));
  has(answered, "+ Result");
  lacks(answered, "worker");
  has(await press("say('Sent it off'); worker.postMessage(1)", worker("")), "worker of the page has not answered");
});

test("a page that arrives over a WebSocket is waited for, and network has the messages", async () => {
  const first = await open(
    `${SOCKET}<button onclick="link.send('three,four')">Go</button><script>link.onopen = () => link.send("one,two")</script>`,
  );
  has(first, "one two", "more may come");
  has(await agent.click('"Go"'), "three", "more may come");
  await agent.do("wait", { text: "four" });
  const [, id] = /^(\d+) GET "ws:.* 101 websocket, 6 messages/m.exec(await agent.do("network"));
  has(await agent.do("network", { id }), '1 sent "one,two"', '6 received "four"');
  lacks(await open(SOCKET), "more may come");
});

test("a socket's messages show no token, and none that was sent after a password", async () => {
  await desk.store("chat", site.url("", "chat.localhost"), "river-stone-42");
  await open(
    `${SOCKET}<input type=password id=p aria-label=Key><button onclick="link.onmessage = null; link.send('x' + [...p.value].reverse().join(''))">Go</button>
    <script>link.onopen = () => { link.onmessage = null; link.send('{"access_token":"Hq72LmZx90Kd4Tn8"}'); link.send('["Hq72LmZx90Kd4Tn8"]') }</script>`,
    "chat.localhost",
  );
  await agent.do("fill_secret", { ref: agent.ref('"Key"'), name: "chat" });
  await agent.click('"Go"');
  const id = /^\d+(?= GET "ws:)/m.exec(await agent.do("network"))[0];
  const messages = await agent.do("network", { id, filter: "sent" });
  has(messages, "5 sent [hidden]");
  lacks(messages, "Hq72LmZx90Kd", "enots");
});

test("an event stream's messages are in network", async () => {
  const url = site.route((_, response) =>
    response.writeHead(200, { "content-type": "text/event-stream" }).write("data: tick\n\n"),
  );
  has(await press(`new EventSource("${url}").onmessage = ({ data }) => say(data)`), "+ tick", "more may come");
  const id = /^\d+(?=.* eventsource, 1 message)/m.exec(await agent.do("network"))[0];
  has(await agent.do("network", { id }), '1 received "tick"');
});

/** Runs a script between two calls, with the page's next step after it. */
async function betweenCalls(html, show, hide) {
  let start;
  let hasEnded = false;
  const gate = site.route((_, response) => {
    response.writeHead(200, { "cache-control": "no-store" }).flushHeaders();
    start = () => response.end();
  });
  const end = site.route((_, response) => {
    hasEnded = true;
    response.end();
  });
  await open(`${html}<script>fetch("${gate}").then((answer) => answer.text()).then(() => {
    ${show}; setTimeout(() => { ${hide}; fetch("${end}") }, 500) })</script>`);
  start();
  await eventually(() => hasEnded);
  return agent.do("snapshot");
}

test("a message that showed and went between two calls is in the next", async () => {
  const alert = await betweenCalls("<p role=alert id=a>", "a.textContent = 'Payment failed'", "a.textContent = ''");
  has(alert, 'showed "Payment failed"');
  lacks(await agent.do("snapshot"), "Payment failed");
  const toast = `document.body.insertAdjacentHTML("beforeend", "<div id=t style='position:fixed;top:0'>Saved")`;
  has(await betweenCalls("<h1>Saved searches</h1>", toast, "t.remove()"), 'showed "Saved"');
});

test("what was seen already, is unseen, or only counts is no passing message", async () => {
  lacks(await betweenCalls("<p role=status id=a>Welcome", "a.className = 'fading'", "a.remove()"), "showed");
  lacks(await betweenCalls("<p role=status id=a hidden>", "a.textContent = 'Unseen'", "a.remove()"), "showed");
  lacks(await betweenCalls("<p role=status id=a>", "a.textContent = '9 left'", "a.textContent = '10 left'"), "showed");
});

test("a passing message is scrubbed", async () => {
  await desk.store("vault", site.url(""), "open  sesame-31");
  const reply = await betweenCalls("<p role=alert id=a>", "a.innerHTML = 'Key: open  <b>sesame</b>-31'", "a.remove()");
  has(reply, 'showed "Key: [hidden]"');
});

test("a copy is quoted, and one with a token is refused", async () => {
  const copying = (text) => press(`await navigator.clipboard.writeText("${text}"); say("Copied")`);
  has(await copying("https://shop.example/list/7"), '"https://shop.example/list/7" was copied');
  has(await copying("9fceb02d0ae598e95dc970b74767f19372d61af8"), '"9fceb02d0ae598e95dc970b74767f19372d61af8" was');
  const refused = await copying("https://shop.example/list?token=Wd83Kq20Zx");
  has(refused, "nothing was copied");
  lacks(refused, "Wd83Kq20Zx");
});

test("reading a page that is still loading says so", async () => {
  let finish;
  const url = site.route((_, response) => {
    response.writeHead(200, { "content-type": "text/html" }).write(`<!doctype html><h1>Top</h1>${" ".repeat(2000)}`);
    finish = () => response.end("<p>Bottom");
  });
  await agent.do("navigate", { url });
  has(await agent.do("find", { text: "Bottom" }), "still loading");
  finish();
  await agent.do("wait", { text: "Bottom" });
  await eventually(async () => !(await agent.do("find", { text: "Bottom" })).includes("still loading"));
});

test("console and network keep to this page unless asked for all", async () => {
  const url = site.page("<script>console.log('old news')</script>");
  await agent.do("navigate", { url });
  await open("<script>\nPromise.reject('refused')</script>");
  const messages = await agent.do("console");
  assert.match(messages, /Uncaught refused.*at http:.*:2:/);
  has(messages, "of earlier pages: use all");
  lacks(messages, "old news");
  has(await agent.do("console", { all: true }), "old news");
  lacks(await agent.do("network"), `"${url}"`);
  has(await agent.do("network", { all: true }), `"${url}"`);
});

test("a page that has not changed while its request is open has not changed yet", async () => {
  const url = site.route((_, response) =>
    response.writeHead(200, { "content-type": "text/event-stream" }).write(":\n"),
  );
  has(await press(`await (await fetch("${url}", { method: "POST" })).text()`), "nothing changed yet");
});

test("a fresh reload goes past the cache", async () => {
  let version = 1;
  const script = site.route((_, response) =>
    response.writeHead(200, { "cache-control": "max-age=9999" }).end(`say("Version ${version}")`),
  );
  await open(`${OUT}<script src="${script}"></script>
    <button onclick="fetch('${script}?later').then((answer) => answer.text()).then(say)">Load</button>`);
  await agent.click("Load");
  version = 2;
  has(await agent.do("history", { action: "reload" }), "Version 1");
  has(await agent.do("history", { action: "reload", fresh: true }), "Version 2");
  has(await agent.do("click", { name: "Load" }), "say(", "Version 2");
  await agent.fails("bad_argument", "history", { action: "back", fresh: true });
});

test("a batch tells what was copied, and what its last step left open", async () => {
  const url = site.route((_, response) => response.writeHead(200, { "content-type": "text/event-stream" }).write("a"));
  await open(`${OUT}<button onclick="navigator.clipboard.writeText('Note')">Copy</button>
    <button onclick='(async () => { ${READ(url)} })()'>Ask</button>`);
  const steps = ["Copy", "Ask"].map((name) => ({ do: { action: "click", name } }));
  has(await agent.do("batch", { steps }), '"Note" was copied', "has not ended");
});

test("an alert that is gone before the action has settled is reported", async () => {
  const flash = "out.role = 'alert'; say('Payment failed'); setTimeout(() => say(''), 300)";
  has(await press(flash), 'showed "Payment failed"');
});

test("a new page that says it is loading, with nothing under way, gets a note", async () => {
  has(await open("<p>Loading..."), "the page says that it is loading");
});
