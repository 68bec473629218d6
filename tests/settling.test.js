import assert from "node:assert/strict";
import { test } from "node:test";
import { Site } from "../harness/site.js";
import { eventually, fixture, has, lacks, OUT } from "./support.js";

const { agent, site, open } = await fixture();
const button = (script) => `<button id=b>Go</button>${OUT}<script>b.onclick = async () => { ${script} }</script>`;
const answer = (delay) => `await (await fetch("${site.slow("Done", delay)}")).text()`;
const landing = site.page("<h1>Done</h1>");
const script = site.route((_, response) =>
  setTimeout(() => response.writeHead(200, { "content-type": "text/javascript" }).end("say('Done')"), 100),
);
const trickle = site.route((_, response) => {
  response.write("Do");
  setTimeout(() => response.end("ne"), 300);
});

const polled = (
  delay,
) => `const call = new XMLHttpRequest(); call.open("GET", "${site.slow("Done", delay)}"); call.send();
  const id = setInterval(() => { if (call.readyState === 4) { clearInterval(id); say(call.response) } }, 90)`;

const RESULTS = {
  "a slow request that an interval looks after": `say("Wait"); ${polled(1300)}`,
  "such a request of a new page": `location = "${site.page(`Start${OUT}<script>${polled(100)}</script>`)}"`,
  "a fetch": `say(${answer(150)})`,
  "a slow fetch": `say("Wait"); say(${answer(1800)})`,
  "two fetches with a timer between": `${answer(40)}; await new Promise((done) => setTimeout(done, 120)); say(${answer(40)})`,
  "a response that comes in parts": `say(await (await fetch("${trickle}")).text())`,
  XMLHttpRequest: `const call = new XMLHttpRequest(); call.onload = () => say(call.response); call.open("GET", "${site.slow("Done", 90)}"); call.send()`,
  "a script that is loaded": `import("${script}")`,
  "a timer": `say("Wait"); setTimeout(say, 700, "Done")`,
  "a long timer, with no sign before it": `setTimeout(say, 1600, "Done")`,
  "a long timer behind a sign of work": `say("Saving…"); setTimeout(say, 1600, "Done")`,
  "a short interval": `let n = 0; const id = setInterval(() => { if (++n > 4) { clearInterval(id); say("Done") } }, 40)`,
  "animation frames": `let n = 0; (function step() { say(++n > 9 ? "Done" : n); if (n < 10) requestAnimationFrame(step) })()`,
  "a message": `onmessage = () => say("Done"); postMessage(0)`,
  "a transition": `out.style = "transition:width .4s;width:9px"; out.offsetWidth; out.ontransitionend = () => say("Done"); out.style.width = "99px"`,
  "a late navigation": `setTimeout(() => location = "${landing}", 300)`,
  "a navigation after a fetch": `${answer(60)}; location = "${site.slow("<h1>Done</h1>", 300)}"`,
  "a refresh header": `location = "${site.page(`<meta http-equiv=refresh content="1;url=${landing}">`)}"`,
  "a page that fetches its content": `location = "${site.page(`${OUT}<script type=module>say(${answer(200)})</script>`)}"`,
  "a new frame": `out.innerHTML = '<iframe src="${site.slow("Done", 200).replace("127.0.0.1", "b.localhost")}"></iframe>'`,
};

for (const [kind, source] of Object.entries(RESULTS)) {
  test(`a result that comes by ${kind} is in the click's own reply`, async () => {
    await open(button(source));
    has(await agent.click("Go"), "Done");
  });
}

test("a search that waits for a pause in typing is in the reply", async () => {
  await open(
    `<input aria-label=Search oninput="clearTimeout(window.id); window.id = setTimeout(() => say('Results for ' + value), 300)">${OUT}`,
  );
  has(await agent.type("Search", "rope"), "Results for rope");
});

test("the page's own clock, polling and spinner are not waited for", async () => {
  const [held, polls] = [[], site.route((_, response) => held.push(response))];
  const release = site.route((_, response) => {
    for (const poll of held.splice(0)) poll.end("news");
    response.end();
  });
  await open(`<style>@keyframes spin { to { rotate: 1turn } }</style><div style="animation:spin 1s infinite;width:9px">*</div><p id=clock></p>
    ${button(`await fetch("${release}"); say("Done")`)}<script>var ticks = 0;
    (function tick() { clock.textContent = ++ticks; setTimeout(tick, 100) })(); setInterval(() => {}, 30);
    (function frame() { requestAnimationFrame(frame) })();
    (async () => { for (;;) await new Promise((done) => setTimeout(done, 450)) })();
    (async () => { for (;;) await (await fetch("${polls}")).text() })()</script>`);
  const reply = await agent.click("Go");
  has(reply, "Done");
  lacks(reply, "no answer yet");
  await eventually(() => held.length === 1);
});

test("work that outlasts the wait is named, and wait gets its result", async () => {
  let finish;
  const held = site.route((_, response) => (finish = () => response.end("Done")));
  await open(button(`say("Sent"); say(await (await fetch("${held}")).text())`));
  has(await agent.click("Go"), "Sent", "no answer yet to 1 request");
  const waiting = agent.do("wait", { text: "done" });
  finish();
  has(await waiting, "+ Done");
  has(await agent.do("wait", { gone: "Sent" }), "is gone");
  await agent.fails("timeout", "wait", { text: "never", timeoutMs: 50 });
});

test("a click that does nothing says so, and a message that came and went is told", async () => {
  await open(button(""));
  assert.match(await agent.click("Go"), /^t\d+: nothing changed$/);
  await open(button("missing()"));
  has(await agent.click("Go"), "nothing changed", "ReferenceError: missing is not defined");
  await open(button(`say("Copied!"); setTimeout(say, 900, "")`));
  has(await agent.click("Go"), 'for a moment it showed "Copied!"');
});

test("history moves back and forward, also within a document", async () => {
  await open(
    `<a href="${landing}">Away</a><button onclick="history.pushState(0, '', '?two'); say('Two')">Push</button>${OUT}<script>onpopstate = () => say("One")</script>`,
  );
  has(await agent.click("Push"), "?two");
  has(await agent.do("history", { action: "back" }), "One");
  await agent.click("Away");
  has(await agent.do("history", { action: "back" }), 'link "Away"');
  has(await agent.do("history", { action: "forward" }), "# Done");
  await agent.fails("no_history", "history", { action: "forward" });
});

test("a dead host, an error status and HTTP authentication are told, and the tab lives on", async () => {
  const gone = await Site.start();
  gone.close();
  has(await agent.fails("navigation_failed", "navigate", { url: gone.url("/") }), "ERR_CONNECTION_REFUSED");
  has(await agent.fails("navigation_failed", "snapshot"), "ERR_CONNECTION_REFUSED");
  await open(`<a href="${gone.url("/")}">Dead</a>`);
  has(await agent.fails("navigation_failed", "click", { ref: agent.ref("Dead") }), "ERR_CONNECTION_REFUSED");
  has(await agent.do("history", { action: "back" }), "Dead");
  has(await agent.do("navigate", { url: site.url("/missing").replace("http://", "") }), "Not found", "HTTP 404");
  const locked = site.route((_, response) =>
    response.writeHead(401, { "www-authenticate": 'Basic realm="x"' }).end("No"),
  );
  has((await agent.call("navigate", { url: locked })).text, "HTTP authentication");
  has(await open("<p>Fine"), "Fine");
});

test("a widget that draws at the beat of its own interval is waited for", async () => {
  await open(`<button onclick="crew++">More</button><p id=shown>Crew 10</p><script>
    let crew = 10; setInterval(() => shown.textContent !== "Crew " + crew && (shown.textContent = "Crew " + crew), 300)</script>`);
  for (const crew of [11, 12, 13]) has(await agent.do("click", { name: "More" }), `+ Crew ${crew}`);
});
