import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";
import { OFFLINE } from "../harness/desk.js";
import { processesOf } from "../harness/processes.js";
import { Site } from "../harness/site.js";
import { eventually, has, lacks, ownDesk, tabOf } from "./support.js";

const site = await Site.start();
after(() => site.close());
const signIn = site.route((_, response) =>
  response.writeHead(200, { "set-cookie": ["lasting=1; Max-Age=99999", "session=2"] }).end("Signed in"),
);
const whoAmI = site.route((request, response) => response.end(`Cookies ${request.headers.cookie?.split("; ").sort()}`));
const several = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));
const browsers = (desk) =>
  processesOf(desk.home).filter(({ command }) => command.includes("--user-data-dir") && !command.includes("--type="));

test("five clients that start together share one daemon, one browser and its sign-ins", async (context) => {
  const desk = ownDesk(context);
  const agents = await several(5, () => desk.agent());
  const pages = await Promise.all(agents.map((agent) => agent.do("navigate", { url: site.page("<p>Hello") })));
  assert.equal(new Set(pages.map(tabOf)).size, 5);
  assert.equal(processesOf(desk.home).filter(({ command }) => command.includes("marlin daemon")).length, 1);
  assert.equal(browsers(desk).length, 1);
  await agents[0].do("navigate", { url: signIn });
  for (const agent of agents) has(await agent.do("navigate", { url: whoAmI }), "lasting=1,session=2");
});

test("a stop leaves no process, and keeps cookies, tabs and each agent's place", async (context) => {
  const desk = ownDesk(context);
  const agent = await desk.agent();
  await agent.do("navigate", {
    url: site.page('<title>First</title><button onclick="textContent = innerWidth">One</button>'),
  });
  await agent.do("new_tab", { url: signIn });
  const slowScript = site.route((_, response) =>
    setTimeout(() => response.writeHead(200, { "cache-control": "no-store" }).end(), 1000),
  );
  await agent.do("navigate", {
    url: site.page(`<title>Second</title><script src="${slowScript}"></script><button>Two</button>`),
  });
  const old = agent.ref("Two");
  for (let round = 0; round < 2; round += 1) {
    assert.equal((await desk.run(["stop"])).status, 0);
    assert.deepEqual(processesOf(desk.home), []);
    assert.equal((await desk.status()).running, false);
    has(await agent.do("snapshot"), 'button "Two"');
  }
  await agent.fails("stale", "click", { ref: old });
  const tabs = await agent.do("tabs");
  assert.equal(tabs.split("\n").filter((line) => !line.includes("about:blank")).length, 2, tabs);
  assert(tabs.split("\n").length <= 3, tabs);
  // A reopened tab has no title until it has loaded.
  const [first] = await eventually(async () => /^t\d+(?= "First")/m.exec(await agent.do("tabs")));
  has(await agent.do("switch_tab", { tab: first }), "One");
  has(await agent.click("One"), '"1280"');
  has(await agent.do("navigate", { url: whoAmI }), "lasting=1,session=2");
});

test("a restored tab whose server no longer answers fails as a timeout", async (context) => {
  const desk = ownDesk(context);
  const agent = await desk.agent();
  let answers = true;
  const url = site.route(
    (_, response) => answers && response.writeHead(200, { "cache-control": "no-store" }).end("Up"),
  );
  has(await agent.do("navigate", { url }), "Up");
  await desk.run(["stop"]);
  answers = false;
  await agent.fails("timeout", "snapshot");
});

test("after the browser, the daemon or a client is killed, the next call recovers and says what was lost", async (context) => {
  const desk = ownDesk(context);
  const agent = await desk.agent();
  const url = site.page("<button>Still here</button>");
  await agent.do("navigate", { url });

  process.kill((await desk.status()).browserPid, "SIGKILL");
  await eventually(async () => (await desk.status()).browser === null);
  has(await agent.do("snapshot"), "Still here", "the browser ended and was restarted");
  assert.equal(browsers(desk).length, 1);

  const old = agent.ref("Still here");
  await eventually(() => readFileSync(join(desk.home, "desk.json"), "utf8").includes(url));
  process.kill(desk.state().pid, "SIGKILL");
  await eventually(() => processesOf(desk.home).length === 0);
  has(await agent.fails("recovered", "press", { key: "Enter" }), "Still here", "Marlin ended unexpectedly");
  assert.notEqual(agent.ref("Still here"), old);

  const doomed = await desk.agent();
  const tab = tabOf(await doomed.do("navigate", { url }));
  await assert.rejects(doomed.call("navigate", { url: site.route(() => process.kill(doomed.pid, "SIGKILL")) }));
  has(await agent.do("navigate", { tab, url }), "Still here");
  await desk.run(["stop"]);
  assert.deepEqual(processesOf(desk.home), []);
});

test("a crashed tab and one in an endless loop hold up nothing else, and recover", async (context) => {
  const desk = ownDesk(context);
  const [agent, other] = await several(2, () => desk.agent());
  await agent.do("navigate", { url: site.page("<button onclick='for (;;);'>Loop</button>") });
  for (const { pid, command } of processesOf(desk.home))
    if (command.includes("--type=renderer")) process.kill(pid, "SIGKILL");
  await eventually(async () => (await agent.do("tabs")).includes(" crashed"));
  has(agent.seen, "lost its unsaved input");
  has(await agent.do("snapshot"), "Loop");

  const looping = agent.fails("unresponsive", "click", { ref: agent.ref("Loop") });
  has(await other.do("navigate", { url: site.page("<p>Unbothered") }), "Unbothered");
  has(await other.do("tabs"), "agent=");
  await looping;
  has(await agent.do("tabs"), "unresponsive");
  has(await agent.do("history", { action: "reload" }), "Loop");

  const again = agent.call("click", { ref: agent.ref("Loop") });
  has(await agent.do("close_tab"), "Closed");
  await again;
  has(await other.fails("timeout", "evaluate", { expression: "for (;;);" }), "did not finish");
  has(await other.do("snapshot"), "Unbothered");
});

test("a tab that the browser discarded is listed, and comes back when it is used", async (context) => {
  const desk = ownDesk(context);
  const extension = join(desk.root, "discarder");
  let order;
  const ordered = new Promise((done) => (order = done));
  const [signal, report] = [site.route((_, response) => ordered.then(() => response.end())), []];
  const done = site.route((request, response) => response.end(String(report.push(request.url))));
  const manifest = {
    manifest_version: 3,
    name: "Discarder",
    version: "1",
    permissions: ["tabs"],
    host_permissions: ["http://*/*"],
  };
  mkdirSync(extension);
  writeFileSync(
    join(extension, "manifest.json"),
    JSON.stringify({ ...manifest, background: { service_worker: "worker.js" } }),
  );
  writeFileSync(
    join(extension, "worker.js"),
    `fetch("${signal}").then(() => chrome.tabs.query({ title: "Idle" }))
    .then(([tab]) => chrome.tabs.discard(tab.id)).then((tab) => fetch("${done}?" + tab.discarded))`,
  );
  desk.configure({
    browserArgs: [...OFFLINE, `--load-extension=${extension}`, `--disable-extensions-except=${extension}`],
  });
  const agent = await desk.agent();
  await agent.do("navigate", { url: site.page("<p>Front") });
  await agent.do("new_tab", {
    url: site.page("<title>Idle</title><button onclick=\"textContent = 'Hit'\">Go</button>"),
  });
  order();
  has(await eventually(() => report[0]), "true");
  has(await agent.do("tabs"), '"Idle"');
  has(await agent.do("snapshot"), 'button "Go"');
  has(await agent.click("Go"), "Hit");
  has(await agent.do("close_tab"), "Closed");
});

test("eight agents type at once and lose no key, on their own connections or on one", async (context) => {
  const desk = ownDesk(context);
  const url = site.page(
    `<input id=f aria-label=Field><button onclick="alert(f.value)">Tell</button><script>var keys = ""; onkeydown = (event) => keys += event.key</script>`,
  );
  const agents = await several(8, () => desk.agent());
  const textOf = (index) => `agent-${index}-`.repeat(6);
  const pages = await several(8, (index) => agents[index].do("navigate", { url }));
  await several(8, async (index) => {
    await agents[index].type("Field", textOf(index));
    assert.equal(await agents[index].read("keys"), textOf(index));
    assert.equal((await agents[index].click("Tell")).match(/dialog "(.*)"/g).join(), `dialog "${textOf(index)}"`);
    await agents[index].do("handle_dialog", { accept: true });
  });
  await several(8, (index) =>
    agents[0].do("type", { ref: agents[0].ref("Field", pages[index]), text: `one-${index}` }),
  );
  await several(8, async (index) => assert.equal(await agents[index].read("f.value"), `one-${index}`));
});

test("background tabs run at full speed, and idle ones sleep and wake with their input", async (context) => {
  const desk = ownDesk(context, { sleepAfter: 1 });
  const agent = await desk.agent();
  await agent.do("navigate", { url: site.page("<p>Front") });
  const tab = tabOf(
    await agent.do("new_tab", {
      url: site.page(
        "<input aria-label=Draft><script>var froze = false; document.onfreeze = () => froze = true</script>",
      ),
    }),
  );
  await agent.type("Draft", "unsaved");
  await agent.do("new_tab", { url: site.page("<title>Current</title>") });
  await eventually(async () => new RegExp(`^${tab} .* asleep`, "m").test(await agent.do("tabs")));
  assert.doesNotMatch(await agent.do("tabs"), /Current.* asleep/);
  has(await agent.type("Draft", " words", { clear: false }), 'value="unsaved words"');
  const frames =
    "for (let n = 0; n < 30; n++) await new Promise(requestAnimationFrame); return [froze, document.hidden]";
  has(await agent.do("evaluate", { tab, expression: frames }), "[true,false]");
});

test("a client sends no token to a stranger on its port, and the desk moves to a free one", async (context) => {
  const heard = [];
  const stranger = createServer((request, response) => {
    heard.push(JSON.stringify([request.url, request.headers]));
    response.end('{"ok":true,"desk":"default","proof":"00"}');
  });
  await once(stranger.listen(0, "127.0.0.1"), "listening");
  context.after(() => stranger.close());
  const { port } = stranger.address();
  const desk = ownDesk(context, { port });
  writeFileSync(join(desk.home, "state.json"), JSON.stringify({ format: 1, port, token: "old-token", pid: 1 }));
  writeFileSync(join(desk.home, "owner.token"), "old-token");
  assert.equal((await desk.run(["tool", "tabs"])).status, 0);
  assert(heard.length > 0 && desk.state().port !== port);
  lacks(heard.join(), "old-token");
});

test("a newer desk record is reported and left alone", async (context) => {
  const desk = ownDesk(context);
  writeFileSync(join(desk.home, "desk.json"), '{"format": 99}');
  has((await desk.run(["start"])).err, "damaged: ", "desk.json");
  assert.equal(readFileSync(join(desk.home, "desk.json"), "utf8"), '{"format": 99}');
});
