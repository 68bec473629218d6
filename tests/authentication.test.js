// HTTP authentication, a proxy's password, and certificates that the browser does not trust.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { join } from "node:path";
import { test } from "node:test";
import { launchBare } from "../harness/bare.js";
import { openConsole } from "../harness/console.js";
import { OFFLINE } from "../harness/desk.js";
import { Site } from "../harness/site.js";
import { fixture, has, lacks, OUT, ownDesk, writtenIn } from "./support.js";

const { desk, agent, site, open } = await fixture();
const PASSWORD = "Right & true 7";
const ENCODED = Buffer.from(`kit:${PASSWORD}`).toString("base64");
const HTML = { "content-type": "text/html" };

/** A page behind Basic authentication. `tried` are the headers that it has been sent. */
function locked(host, refusal = "Keep out") {
  const tried = [];
  const url = site.route(({ method, headers: { authorization } }, response) => {
    if (authorization) tried.push(authorization);
    if (authorization === `Basic ${ENCODED}`)
      response.writeHead(200, HTML).end(`<p>Inside by ${method} with ${authorization} here`);
    else response.writeHead(401, { ...HTML, "www-authenticate": 'Basic realm="Staff"' }).end(refusal);
  }, host);
  return { url, tried, origin: new URL(url).origin };
}

test("login answers from the vault, and neither the password nor its header shows", async () => {
  for (const [name, refusal] of [
    ["worded", "Keep out"],
    ["empty", ""],
  ]) {
    const { url, origin } = locked(`${name}.localhost`, refusal);
    await desk.store(name, origin, PASSWORD, "--username", "kit");
    has(await agent.do("navigate", { url }), "asks for HTTP authentication", '"Staff"', "login");
    has(await agent.do("login"), "signed in: ", "Inside by GET with Basic [hidden]");
    await agent.do("network");
    has(readFileSync(join(desk.home, "audit.jsonl"), "utf8"), `"${name}"`, origin, "signed in");
  }
  lacks(agent.seen + writtenIn(desk), PASSWORD, ENCODED.slice(0, 12));
});

test("a batch goes on from a challenge with no page to its login", async () => {
  const { url, origin } = locked("batched.localhost", "");
  await desk.store("batched", origin, PASSWORD, "--username", "kit");
  await open(`<a href="${url}">Staff</a>`, "batched.localhost");
  const steps = [{ do: { action: "click", name: "Staff" } }, { do: { action: "login" } }];
  has(await agent.do("batch", { steps }), "Inside by GET");
});

test("a frame's challenge is answered, and a form that met one is not sent again", async () => {
  const framed = locked("framed.localhost");
  await desk.store("framed", framed.origin, PASSWORD, "--username", "kit");
  has(await open(`<iframe src="${framed.url}"></iframe>`, "framed.localhost"), "for a part of the page");
  has(await agent.do("login"), "signed in: ", "Inside");

  const posted = locked("posted.localhost");
  await desk.store("posted", posted.origin, PASSWORD, "--username", "kit");
  await open(`<form method=post action="${posted.url}"><button>Buy</button></form>`, "posted.localhost");
  await agent.click("Buy");
  has(await agent.do("login"), "Inside by GET", "was not sent again");
});

test("the prompt for a fetch is closed before the next input, and a slow request is left alone", async () => {
  const { url } = locked("fetching.localhost");
  let release;
  const slow = site.route((_, response) => (release = () => response.end("Slow answer")), "fetching.localhost");
  const page = (address) =>
    `${OUT}<button onclick="textContent = 'Pressed'">Press</button><script>onkeyup = () => document.title = "Heard"
    fetch("${address}").then((answer) => answer.text()).then(say, () => say("Lost"))</script>`;
  await open(page(url), "fetching.localhost");
  has(await agent.click("Press"), "Pressed", "Lost", "was taking all input", url);

  await open(page(slow), "fetching.localhost");
  lacks(await agent.click("Press"), "taking all input", "Heard");
  release();
  await agent.do("wait", { text: "Slow answer" });

  // A page that waits for its style sheet has not been drawn yet.
  await open(`<link rel=stylesheet href="${slow}"><p>Unstyled`, "fetching.localhost");
  lacks((await agent.call("press", { key: "a" })).text, "taking all input");
  release();
});

test("a secret goes only to its own origin, and not while script lives on the site", async () => {
  const { url, origin, tried } = locked("scripted.localhost");
  await open("<p>Open", "scripted.localhost");
  await agent.read("1");
  await agent.call("new_tab", { url });
  has(await agent.fails("refused", "login", { name: "worded" }), "is bound to");
  await desk.store("scripted", origin, PASSWORD, "--username", "kit");
  has(await agent.fails("refused", "login"), "script from evaluate");
  assert.deepEqual(tried, []);
});

test("a wrong password is sent once, and then the owner's is asked for and stored", async () => {
  const { url, origin, tried } = locked("old.localhost");
  await desk.store("old", origin, "out-of-date", "--username", "kit");
  await agent.call("navigate", { url });
  await agent.fails("rejected", "login");
  assert.equal(tried.length, 1);
  const again = agent.do("login");
  has(await desk.answer(`y\n\n${PASSWORD}`), "rejected the last");
  has(await again, "signed in: ", "Inside");
  assert.equal(tried.length, 2);
});

test("the owner answers in the console, and no reply shows that password", async (context) => {
  const own = ownDesk(context);
  const visitor = await own.agent();
  const browser = await launchBare();
  context.after(() => browser.close());
  await visitor.call("navigate", { url: locked("owner.localhost", "").url });
  const { page } = await openConsole(browser, own);
  for (const [title, password] of [
    ["asks for a password", "mistyped"],
    ["rejected the last", PASSWORD],
  ]) {
    await page.getByText(title).waitFor();
    await page.locator("#page-dialog-username").fill("kit");
    await page.locator("#page-dialog-password").fill(password);
    await page.locator("#page-dialog-ok").click();
  }
  await page.locator("#page-dialog").waitFor({ state: "hidden" });
  has(await visitor.do("snapshot"), "Inside by GET with Basic [hidden]");
});

async function listening(context, server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close().closeAllConnections());
  return server.address().port;
}

test("a proxy gets its password from the vault, and a wrong one once", async (context) => {
  const tried = [];
  const proxy = createServer(({ url, headers }, response) => {
    const given = headers["proxy-authorization"];
    if (given && url.endsWith("/far")) tried.push(given);
    if (given === `Basic ${ENCODED}`) response.writeHead(200, HTML).end("<p>Through the proxy");
    else response.writeHead(407, { "proxy-authenticate": 'Basic realm="Gate"' }).end();
  });
  const origin = `http://127.0.0.1:${await listening(context, proxy)}`;
  const url = "http://shop.test/far";
  for (const password of ["out-of-date", PASSWORD]) {
    const own = ownDesk(context, { browserArgs: [...OFFLINE, `--proxy-server=${origin}`] });
    const visitor = await own.agent();
    has((await visitor.call("navigate", { url })).text, `the proxy ${origin} asks for HTTP authentication`);
    await own.store("gate", origin, password, "--username", "kit");
    const { text } = await visitor.call("navigate", { url });
    has(text, password === PASSWORD ? "Through the proxy" : "rejected the stored password");
    assert.equal(tried.splice(0).length, 1);
    has(readFileSync(join(own.home, "audit.jsonl"), "utf8"), '"proxy"', '"gate"');
    await own.run(["stop"]);
  }
});

function selfSigned() {
  const flags = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=dev -days 2 -keyout key.pem";
  const cert = execFileSync("openssl", flags.split(" "), { cwd: desk.root, stdio: "pipe" });
  return { cert, key: readFileSync(join(desk.root, "key.pem")) };
}

test("the owner trusts one certificate for one host", async (context) => {
  const first = selfSigned();
  const server = createSecureServer(first, (_, response) =>
    response.writeHead(200, { ...HTML, connection: "close" }).end("<p>Staging"),
  );
  const port = await listening(context, server);
  const url = `https://dev.localhost:${port}/`;
  has(await agent.fails("navigation_failed", "navigate", { url }), "not trusted", "handle_dialog");
  const accepting = agent.do("handle_dialog", { accept: true });
  has(await desk.answer("y"), new URL(url).origin, new X509Certificate(first.cert).fingerprint256);
  has(await accepting, "Staging");
  has(await agent.do("navigate", { url: `${url}again` }), "Staging");
  await agent.fails("navigation_failed", "navigate", { url: `https://other.localhost:${port}/` });

  server.setSecureContext(selfSigned());
  server.closeAllConnections();
  await agent.fails("navigation_failed", "navigate", { url: `${url}changed` });
  const declined = agent.fails("declined", "handle_dialog", { accept: true });
  await desk.answer("n");
  await declined;
  await agent.fails("navigation_failed", "snapshot");
});

test("a public page's request for the local network is refused and reported", async (context) => {
  const outside = await Site.start();
  context.after(() => outside.close());
  const own = ownDesk(context, {
    browserArgs: [...OFFLINE, `--ip-address-space-overrides=127.0.0.1:${outside.port}=public`],
  });
  const visitor = await own.agent();
  const probe = `fetch('${site.page("Local")}', { mode: 'no-cors' }).catch(() => say('No helper'))`;
  await visitor.do("navigate", { url: outside.page(`${OUT}<button onclick="${probe}">Probe</button>`) });
  has(await visitor.click("Probe"), "No helper", "asked to reach this machine or its network");
});
