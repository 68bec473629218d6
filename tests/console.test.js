import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { launchBare } from "../harness/bare.js";
import { openConsole } from "../harness/console.js";
import { eventually, fixture, has, lacks, OUT, tabOf } from "./support.js";

const { desk, agent, site, open } = await fixture();
const browser = await launchBare();
after(() => browser.close());
const [RED, GREEN, BLUE] = [
  [255, 0, 0],
  [0, 255, 0],
  [0, 0, 255],
];
const place = (left, top) => `position:fixed;left:${left}px;top:${top}px;width:160px;height:40px`;

/** What a page reports to the server. The agent cannot be asked while the owner has the tab. */
function witness() {
  const heard = [];
  const url = site.route((request, response) =>
    response.end(String(heard.push(decodeURIComponent(request.url.split("?")[1])))),
  );
  const script = `<script>const tell = (text) => navigator.sendBeacon("${url}?" + encodeURIComponent(text))</script>`;
  return { heard, script, hears: (text) => eventually(() => heard.includes(text)) };
}

async function watching(context, html, options) {
  const tab = tabOf(await open(`<body style="background:red">${html}`, options?.host));
  const console = await openConsole(browser, desk, options);
  context.after(() => console.page.close());
  await console.shows(900, 600, RED);
  const click = async (x, y) => console.page.mouse.click(...(await console.pointAt(x, y)));
  return { ...console, tab, click };
}

/** Talks to the socket directly, from the console's own origin, and gives the messages up to the first refusal. */
function sendRaw(page, key, requests) {
  return page.evaluate(
    ([key, requests]) =>
      new Promise((done) => {
        const [socket, heard] = [new WebSocket(`ws://${location.host}/console/socket`), []];
        socket.onopen = () => socket.send(key);
        socket.onclose = () => done(heard);
        socket.onmessage = ({ data }) => {
          if (heard.push(String(data)) === 1) for (const request of requests) socket.send(JSON.stringify(request));
          if (heard.filter((text) => text.includes("problem")).length === requests.length) socket.close();
        };
      }),
    [key, requests],
  );
}

test("the console shows the agent's tab live, who has it, what it does and where", async (context) => {
  const { page, shows, pointAt } = await watching(
    context,
    `<title><b>Shop</b></title><button style="${place(400, 200)}" onclick="document.body.style.background = 'lime'">Buy</button>`,
  );
  has(await page.getByRole("tab", { selected: true }).innerText(), "<b>Shop</b>", "mcp-");
  has(await page.getByRole("textbox", { name: "Address" }).inputValue(), site.url("/"));
  lacks(page.url(), "#");
  await agent.click("Buy");
  await shows(900, 600, GREEN);
  await page.locator("#calls li", { hasText: 'button "Buy"' }).waitFor();
  const [marker, [x, y]] = [await page.locator("#marker").boundingBox(), await pointAt(480, 220)];
  assert(Math.hypot(marker.x + marker.width / 2 - x, marker.y + marker.height / 2 - y) < 4);
});

test("clicks, keys, shortcuts, paste and composed Chinese reach the page", async (context) => {
  const { script, hears } = witness();
  const { page, click } = await watching(
    context,
    `${script}<input style="${place(100, 100)}" oninput="tell(value)" onkeydown="event.key === 'Enter' && tell('Enter')">
    <script>addEventListener("compositionend", (event) => tell("composed " + event.data))</script>`,
    { permissions: ["clipboard-read", "clipboard-write"] },
  );
  await click(150, 120);
  await page.keyboard.type("Old text!");
  await hears("Old text!");
  await page.keyboard.press("ControlOrMeta+a");
  await page.evaluate(() => navigator.clipboard.writeText("pasted "));
  await page.keyboard.press("ControlOrMeta+v");
  const ime = await page.context().newCDPSession(page);
  await ime.send("Input.imeSetComposition", { text: "nihao", selectionStart: 5, selectionEnd: 5 });
  await hears("pasted nihao");
  await ime.send("Input.insertText", { text: "你好" });
  await page.keyboard.press("Enter");
  for (const text of ["pasted 你好", "composed 你好", "Enter"]) await hears(text);
  await page.keyboard.press("Shift+Escape");
  assert.equal(await page.evaluate(() => document.activeElement.id), "take-over");
});

test("drags and the wheel reach the page, and its native list and dialog can be answered", async (context) => {
  const { script, hears } = witness();
  const { page, click, pointAt } = await watching(
    context,
    `${script}<div style="height:3000px"></div>
    <div draggable=true style="${place(100, 100)}" ondragstart="event.dataTransfer.setData('text', 'crate')">Crate</div>
    <div style="${place(500, 100)}" ondragover="return false" ondrop="tell('got ' + event.dataTransfer.getData('text'))">Hold</div>
    <select style="${place(100, 300)}" onchange="tell(value)"><option>Oslo<option>Porto</select>
    <button style="${place(500, 300)}" onclick="tell(prompt('Name <i>here</i>?'))">Ask</button><script>onscroll = () => tell("scrolled")</script>`,
  );
  await page.mouse.move(...(await pointAt(150, 120)));
  await page.mouse.down();
  await page.mouse.move(...(await pointAt(560, 120)), { steps: 25 });
  await page.mouse.up();
  await hears("got crate");
  await page.mouse.wheel(0, 300);
  await hears("scrolled");
  await click(150, 320);
  await page.getByRole("button", { name: "Porto" }).click();
  await hears("Porto");
  await click(550, 320);
  await page.getByText("Name <i>here</i>?").waitFor();
  await page.getByRole("textbox", { name: "Your answer" }).fill("Kit");
  await page.getByRole("button", { name: "OK" }).click();
  await hears("Kit");
});

test("the owner opens, addresses, chooses and closes tabs", async (context) => {
  const { page, shows } = await watching(context, "<title>First</title>");
  await page.getByRole("button", { name: "New tab" }).click();
  await shows(900, 600, [255, 255, 255]);
  await page.keyboard.type(
    `${site.page("<title>Second</title><body style=background:blue>").replace("http://", "")}\n`,
  );
  await shows(900, 600, BLUE);
  await page.getByRole("tab", { name: "Second" }).press("ArrowLeft");
  await shows(900, 600, RED);
  await page.getByRole("tab", { name: "Second" }).click();
  await shows(900, 600, BLUE);
  await page.getByRole("button", { name: "Close tab" }).click();
  await page.getByRole("tab", { name: "Second" }).waitFor({ state: "detached" });
  await shows(900, 600, RED);
});

test("while the owner has a tab, calls on it wait and say why, until it is handed back or the console closes", async (context) => {
  const { script, heard } = witness();
  const { page, tab } = await watching(
    context,
    `${script}<button onclick="tell('clicked'); say('Clicked')">Go</button>${OUT}`,
  );
  for (const giveBack of [() => page.getByRole("button", { name: "Hand back" }).click(), () => page.close()]) {
    await page.getByRole("button", { name: "Take over" }).click();
    await page.getByRole("button", { name: "Hand back" }).waitFor();
    const [before, clicking] = [heard.length, agent.click("Go")];
    has(await agent.do("tabs"), "taken-over");
    has(await (await desk.agent()).do("navigate", { url: site.page("<p>Free") }), "Free");
    assert.equal(heard.length, before);
    await giveBack();
    has(await clicking, `while the owner had ${tab}`);
    await eventually(() => heard.length === before + 1);
  }
});

test("cards are answered in the console, and a password that the owner types stays hidden", async (context) => {
  writeFileSync(join(desk.root, "<b>tax.txt"), "12345");
  const { page, click } = await watching(
    context,
    `<input type=file aria-label=File><input type=password style="${place(100, 100)}" oninput="say('Is ' + value)">${OUT}`,
    // After an upload, a sign-in at the same origin would bring up a card of its own.
    { host: "tax.localhost" },
  );
  const uploading = agent.do("upload", { ref: agent.ref("File"), paths: ["../<b>tax.txt"] });
  has(await page.locator("#cards .card").innerText(), site.url("", "tax.localhost"), "<b>tax.txt", "5 bytes");
  await page.getByRole("button", { name: "Allow" }).click();
  has(await uploading, "tax.txt");

  const asking = agent.do("ask_human", { message: "Please sign in" });
  await page.getByText("Please sign in").waitFor();
  await page.getByRole("button", { name: "Take over" }).click();
  await click(150, 120);
  await page.keyboard.type("owners-own-9");
  await page.getByRole("button", { name: "Done" }).click();
  has(await asking, "owner: done", "password filled", "Is [hidden]");
  await page.locator("#cards .card").waitFor({ state: "detached" });
});

test("secrets are stored and given through masked forms, and their uses show in the audit view", async (context) => {
  const { script, hears } = witness();
  const form = `<form onsubmit="tell(u.value + ' ' + p.value); document.body.innerHTML = '<a href=/out>Sign out</a>'; return false">
    <input id=u aria-label=User><input id=p type=password aria-label=Password><button>Sign in</button></form>${script}`;
  const { page } = await watching(context, form);
  const signingIn = agent.do("login");
  const card = page.locator("#cards .card", { hasText: site.url("") });
  await card.getByLabel("Username").fill("kit");
  await card.locator("[type=password]").fill("from-the-card-1");
  await card.getByRole("button", { name: "Sign in" }).click();
  has(await signingIn, "signed in: ");
  await hears("kit from-the-card-1");

  await page.getByRole("button", { name: "Secrets" }).click();
  await page.locator("#secret-rows li", { hasText: "kit" }).waitFor();
  for (const [label, text] of Object.entries({ Name: "bank", Sites: "bank.example", Password: "from-the-form-2" })) {
    await page.locator("#new-secret").getByLabel(label, { exact: true }).fill(text);
  }
  await page.getByRole("button", { name: "Store" }).click();
  await page.locator("#secret-rows li", { hasText: "https://bank.example" }).waitFor();
  has((await desk.run(["secret", "list"])).out, "bank");
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: "Audit" }).click();
  await page.locator("#audit-rows li", { hasText: "signed in" }).waitFor();
  lacks(await page.content(), "from-the-");
});

test("settings are changed in the console, and a bad value is refused", async (context) => {
  const { page } = await watching(context, "");
  await page.getByRole("button", { name: "Settings" }).click();
  const set = async (value) => {
    await page.getByLabel("approvalTimeout").fill(value);
    await page.keyboard.press("Enter");
  };
  await set("soon");
  await page.getByRole("alert").getByText("approvalTimeout").waitFor();
  await set("99");
  await page.getByText("Saved.").waitFor();
  has(readFileSync(join(desk.home, "config.toml"), "utf8"), "approvalTimeout = 99");
});

test("the read-only console shows the video, and the server refuses all else from it", async (context) => {
  const { script, heard } = witness();
  const { page, address, tab, click } = await watching(
    context,
    `${script}<script>onclick = onkeydown = () => tell("input")</script>`,
    { view: true },
  );
  await click(300, 300);
  assert.equal(await page.getByRole("button", { name: "Take over" }).count(), 0);
  const onTab = (action) => ({ do: "onTab", tab: Number(tab.slice(1)), action });
  const requests = [
    onTab({ kind: "takeOver" }),
    onTab({ kind: "text", text: "x" }),
    { do: "newTab" },
    { do: "listSecrets" },
    { do: "readAudit" },
    { do: "answer", id: "a", approve: true },
    { do: "set", key: "port", value: "1" },
  ];
  const answers = await sendRaw(page, address.split("#")[1], requests);
  assert.equal(answers.filter((text) => text.includes("read-only")).length, requests.length);
  assert.deepEqual(heard, []);
  for (const key of [desk.state().token, ""])
    assert.deepEqual(await sendRaw(page, key, requests), ['{"refused":true}']);
});

test("input for a tab that is not on screen is refused", async (context) => {
  const { page, address, tab } = await watching(context, "");
  const stray = { do: "onTab", tab: Number(tab.slice(1)), action: { kind: "text", text: "x" } };
  has((await sendRaw(page, address.split("#")[1], [stray])).join(), "not the one on screen");
});

test("it speaks Chinese, follows a dark system, and fits a side panel", async (context) => {
  const { page } = await watching(context, "", {
    locale: "zh-CN",
    colorScheme: "dark",
    viewport: { width: 340, height: 700 },
  });
  await page.getByRole("button", { name: "接管" }).waitFor();
  assert.deepEqual(
    await page.evaluate(() => [document.documentElement.scrollWidth, getComputedStyle(document.body).backgroundColor]),
    [340, "rgb(13, 20, 28)"],
  );
  await page.getByRole("button", { name: "English" }).click();
  await page.reload();
  await page.getByRole("button", { name: "Take over" }).waitFor();
});

test("no tool opens, frames or reads the console, and no public route holds a key", async (context) => {
  const { address, page } = await watching(context, "<title>Mine</title>");
  const { port, token } = desk.state();
  for (const url of [address, `localhost:${port}/health`])
    has(await agent.fails("refused", "navigate", { url }), "console");
  lacks(await open(`<iframe src="${address}"></iframe><a href="${address}">Link</a>`), "Take over");
  await agent.fails("refused", "click", { ref: agent.ref("Link") });
  for (const tool of ["snapshot", "screenshot", "read_text"]) await agent.fails("refused", tool);
  await agent.fails("refused", "press", { key: "Enter" });
  lacks(await agent.do("tabs"), "/ctl");
  await agent.do("close_tab");
  const texts = await Promise.all(
    ["/ctl", "/view", "/health"].map(async (path) => (await fetch(`http://127.0.0.1:${port}${path}`)).text()),
  );
  lacks(
    [...texts, agent.seen, readFileSync(join(desk.home, "marlin.log"), "utf8")].join(),
    token,
    address.split("#")[1],
  );

  await page.goto(site.page("<p>Another site"));
  const opened = page.evaluate(
    (url) =>
      new Promise((done) =>
        Object.assign(new WebSocket(url), { onopen: () => done(true), onerror: () => done(false) }),
      ),
    `ws://127.0.0.1:${port}/console/socket`,
  );
  assert.equal(await opened, false);
});
