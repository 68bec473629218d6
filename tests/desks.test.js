import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { processesOf } from "../harness/processes.js";
import { Site } from "../harness/site.js";
import { ownersScreen } from "./screen.js";
import { eventually, has, lacks, ownDesk } from "./support.js";

const site = await Site.start();
after(() => site.close());
const signIn = site.route((_, response) => response.writeHead(200, { "set-cookie": "who=kit" }).end("Signed in"));
const whoAmI = site.route((request, response) => response.end(`Cookie ${request.headers.cookie}`));

test("hidden is a headed browser on an X server of its own, which wants a cookie and ends with the desk", async (context) => {
  const desk = ownDesk(context, { display: "hidden" });
  const screen = await ownersScreen(context);
  desk.env.DISPLAY = screen.DISPLAY;
  const agent = await desk.agent();
  await agent.do("navigate", {
    url: site.page("<title>Secretive</title><button onclick=\"window.open('', '', 'popup')\">Pop</button>"),
  });
  await agent.click("Pop");
  await agent.do("new_tab");
  await agent.do("screenshot");
  lacks(await agent.read("navigator.userAgent"), "Headless");
  assert.deepEqual([(await desk.status()).display, screen.windows(".")], ["hidden", ""]);

  const server = processesOf(desk.home).find(({ command }) => command.includes("Xvfb"));
  has(server.command, "-nolisten tcp");
  const sockets = readdirSync(`/proc/${server.pid}/fd`).map((fd) => readlinkSync(`/proc/${server.pid}/fd/${fd}`));
  const listening = [...readFileSync("/proc/net/unix", "utf8").matchAll(/(\d+) @\/tmp\/.X11-unix\/X(\d+)/g)];
  const [, , number] = listening.find(([, inode]) => sockets.includes(`socket:[${inode}]`));
  const look = (XAUTHORITY) =>
    spawnSync("xdotool", ["getmouselocation"], { env: { ...process.env, DISPLAY: `:${number}`, XAUTHORITY } }).status;
  assert.equal(look(join(desk.home, "xauthority")), 0);
  assert.notEqual(look("/dev/null"), 0);
  await desk.run(["stop"]);
  assert.deepEqual(processesOf(desk.home), []);
});

test("without Xvfb it runs headless and says so, and without a browser it says how to get one", async (context) => {
  const desk = ownDesk(context, { display: "hidden" });
  const programs = join(desk.root, "bin");
  mkdirSync(programs);
  const none = await desk.run(["start"], { env: { PATH: programs, MARLIN_BROWSER: "" } });
  if (!existsSync("/opt/google/chrome") && !existsSync("/opt/microsoft/msedge"))
    assert.match(none.err, /^no_browser: .*install one with[^\n]*\n$/);
  await desk.run(["stop"]);
  for (const name of readdirSync("/usr/bin"))
    if (name !== "Xvfb") symlinkSync(join("/usr/bin", name), join(programs, name));
  has((await desk.run(["start"], { env: { PATH: programs } })).out, "headless, because Xvfb is not installed");
});

test("a visible browser keeps the owner's tab in front while agents work behind it", async (context) => {
  const desk = ownDesk(context, { display: "visible" });
  const screen = await ownersScreen(context);
  desk.env.DISPLAY = screen.DISPLAY;
  const agent = await desk.agent();
  await agent.do("navigate", { url: site.page("<title>In front</title>") });
  await eventually(() => screen.windows("In front"));
  await agent.do("new_tab", {
    url: site.page("<title>Behind</title><button onclick=\"textContent = 'Hit'\">Go</button>"),
  });
  has(await agent.click("Go"), "Hit");
  await agent.do("screenshot");
  assert.deepEqual([screen.windows("Behind"), screen.windows("In front") !== ""], ["", true]);
  await desk.run(["stop"]);
});

test("browse opens the same profile with no automation, and agents get its sign-ins afterwards", async (context) => {
  const desk = ownDesk(context);
  const screen = await ownersScreen(context);
  const agent = await desk.agent();
  await agent.do("navigate", { url: signIn });
  let seen;
  const report = site.route((request, response) => {
    seen = `${request.headers.cookie} ${request.url}`;
    response.writeHead(200, { "set-cookie": "strict=1" }).end();
  });
  const url = site.page(
    `<script>fetch("${report}?webdriver=" + navigator.webdriver).then(() => document.title = "Strict site")</script>`,
  );
  const browsing = desk.run(["browse", url], { env: { DISPLAY: screen.DISPLAY } });
  await eventually(() => screen.windows("Strict site"));
  has(seen, "who=kit", "webdriver=false");
  has(await agent.fails("owner_busy", "snapshot"), "marlin browse");
  process.kill(
    processesOf(desk.home).find(({ command }) => command.includes("--user-data-dir") && !command.includes("--type="))
      .pid,
    "SIGINT",
  );
  assert.equal((await browsing).status, 0);
  has(await agent.do("navigate", { url: whoAmI }), "strict=1");
});

test("desks run side by side and share nothing", async (context) => {
  const desk = ownDesk(context);
  const folder = join(desk.home, "desks/work");
  desk.configure({}, folder);
  const [own, work] = [await desk.agent(), await desk.agent("--desk", "Work")];
  await own.do("navigate", { url: signIn });
  has(await work.do("navigate", { url: whoAmI }), "Cookie undefined");
  const state = JSON.parse(readFileSync(join(folder, "state.json"), "utf8"));
  assert.notEqual(state.port, desk.state().port);
  assert.equal((await desk.fetch("/tools", { headers: { authorization: `Bearer ${state.token}` } })).status, 401);
  assert.equal((await (await fetch(`http://127.0.0.1:${state.port}/health`)).json()).desk, "work");
  has((await desk.run(["status"], { env: { MARLIN_DESK: "work" } })).out, `pid      ${state.pid}`);
  await own.fails("refused", "navigate", { url: `127.0.0.1:${state.port}/ctl` });
  assert.match((await desk.run(["desk", "list"])).out, /^default +running.*\nwork +running/);

  has((await desk.run(["desk", "remove", "work"], { input: "y\n" })).err, "ask your human");
  has(await desk.inTerminal("desk remove default", "y\n"), "cannot be removed");
  has(await desk.inTerminal("desk remove work", "y\n"), "has been removed");
  assert.deepEqual([existsSync(folder), processesOf(folder)], [false, []]);
  has(await own.do("navigate", { url: whoAmI }), "who=kit");
});
