import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { createHmac } from "node:crypto";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text as readBody } from "node:stream/consumers";
import { test } from "node:test";
import { Site } from "../harness/site.js";
import { eventually, fixture, has, lacks, ownDesk } from "./support.js";

const { desk, agent, site, open } = await fixture({ approvalTimeout: 2 });
const PASSWORD = "Right & true 7";
const SEED = "gezd gnbv gy3t qojq gezd gnbv gy3t qojq";
await desk.store("shop", site.url(""), `${PASSWORD}\n${SEED}\n`, "--username", "kit", "--totp");
await desk.store("old", site.url("", "old.localhost"), "out-of-date", "--username", "kit");

/** The codes of RFC 6238 for the seed above, now and one step ago. */
function codes() {
  return [0, 1].map((back) => {
    const step = Buffer.alloc(8);
    step.writeUInt32BE(Math.floor(Date.now() / 30_000) - back, 4);
    const mac = createHmac("sha1", "12345678901234567890").update(step).digest();
    return String((mac.readUInt32BE(mac[19] & 15) & 0x7fffffff) % 1e6).padStart(6, "0");
  });
}

const USER = "<label>Email or username <input name=u></label>";
const PASS = "<label>Password <input name=p type=password></label>";
const form = (action, fields) => `<form method=post action="${action}">${fields}<button>Sign in</button></form>`;
/** A route that answers a posted form with the page that `respond` gives. */
const posted = (respond, host) =>
  site.route(async (request, response) => {
    const fields = Object.fromEntries(new URLSearchParams(await readBody(request)));
    response.writeHead(200, { "content-type": "text/html; charset=utf-8" }).end(respond(fields));
  }, host);
const isRight = ({ u, p }) => u === "kit" && p === PASSWORD;
const HOME = "<h1>Orders</h1><a href=/out>Sign out</a>";

test("one page, beside a search box and a newsletter field", async () => {
  const action = posted((fields) => (isRight(fields) ? HOME : "<p>Wrong"));
  await open(
    `<input type=search aria-label=Search>${form(action, USER + PASS)}<input type=email aria-label=Newsletter>`,
  );
  has(await agent.do("login"), "signed in: the page offers to sign out", "# Orders");
});

test("two steps and then a code, in one field or in six boxes", async () => {
  const boxes = [0, 1, 2, 3, 4, 5]
    .map((n) => `<input name=c${n} maxlength=1 oninput="nextElementSibling.focus()">`)
    .join("");
  // These have no label and no limit, and the page keeps one digit in each.
  const bare = (type) =>
    [0, 1, 2, 3, 4, 5]
      .map(
        (n) =>
          `<span><input name=b${n} type=${type} style="width:2em;height:2em" oninput="value = value.slice(-1)"></span>`,
      )
      .join("");
  for (const field of ["<label>Verification code <input name=c></label>", boxes, bare("tel"), bare("password")]) {
    const third = posted((fields) => (codes().includes(Object.values(fields).join("")) ? HOME : "<p>Wrong code"));
    const second = posted(({ p }) => (p === PASSWORD ? form(third, field) : "<p>Wrong"));
    await open(
      form(
        posted(({ u }) => (u === "kit" ? form(second, PASS) : "<p>No account")),
        USER,
      ),
    );
    has(await agent.do("login"), "signed in: ");
  }
});

test("a form that saves a record is no sign-in", async () => {
  await open(`<form method=post>${USER}${PASS}<button>Save</button><button>Save and continue editing</button></form>`);
  await agent.fails("no_form", "login");
});

test("a record's field for a code gets no one-time code", async () => {
  let writes = 0;
  const saving = posted(() => `Saved ${++writes}`);
  const code = (value) => `<label>Code <input name=code value="${value}"></label>`;
  for (const fields of [`<label>Title <input></label>${code("")}`, code("E9z"), code("")]) {
    const record = `${HOME}<form method=post action="${saving}">${fields}<button>Continue</button></form>`;
    await open(
      form(
        posted(() => record),
        USER + PASS,
      ),
    );
    has(await agent.do("login"), "signed in");
    await agent.fails("no_form", "login");
  }
  assert.equal(writes, 0);
});

test("a scripted form in a closed shadow root in a frame, whose button alone submits", async () => {
  const check = posted((fields) => String(isRight(fields)));
  const inner = site.page(`<div id=host></div><script>const root = host.attachShadow({ mode: "closed" });
    root.innerHTML = '${USER}${PASS}<button disabled>Log in</button>';
    const [u, p, button] = root.querySelectorAll("input,button"); p.onkeyup = () => button.disabled = false;
    button.onclick = async () => { const ok = await (await fetch("${check}", { method: "POST", body: new URLSearchParams({ u: u.value, p: p.value }) })).json();
      if (ok) { localStorage.token = 1; root.innerHTML = "Your dashboard" } }</script>`);
  await open(`<h1>Partner</h1><iframe src="${inner}"></iframe>`, "partner.localhost");
  has(await agent.do("login"), "signed in: the form is gone and the site has set a session", "Your dashboard");
});

test("a rejection is told with its evidence, tried once, and leaves the fields empty", async () => {
  let tries = 0;
  const check = posted(() => String(tries++), "old.localhost");
  await open(
    `<form onsubmit="fetch('${check}').then(() => note.textContent = 'Incorrect password'); return false">${USER}${PASS}<button>Sign in</button></form><p id=note></p>`,
    "old.localhost",
  );
  has(await agent.fails("rejected", "login"), 'the page says "Incorrect password"');
  lacks(await agent.do("snapshot"), "filled", 'value="kit"');
  assert.equal(tries, 1);
});

test("with no evidence the answer is unknown, and a page with no sign-in form is left alone", async () => {
  await open(
    form(
      posted(() => "<p>Thank you"),
      USER + PASS,
    ),
  );
  await agent.fails("unknown", "login");
  await open(`<form onsubmit="return false">${USER}${PASS}<button>Sign in</button></form>`);
  await agent.fails("unknown", "login");
  lacks(await agent.do("snapshot"), "filled");
  for (const fields of [
    "<input type=email aria-label=Email><button>Subscribe</button>",
    `${USER}${PASS}${PASS}<button>Register</button>`,
  ]) {
    await open(fields);
    await agent.fails("no_form", "login");
  }
});

test("only the sign-in form's own fields and button are used", async () => {
  let strays = 0;
  const stray = posted(() => String(strays++));
  const action = posted((fields) => (isRight(fields) && !fields.company ? HOME : "<p>Wrong"));
  const google = `<button formaction="${stray}">Continue with Google</button>`;
  for (const html of [
    `<form method=post action="${stray}">${USER}${PASS}<button>Create account</button></form>${form(action, USER + PASS)}`,
    form(action, `${USER}<label>Company <input name=company></label>${PASS}`),
    form(action, USER + PASS + google),
    form(action, USER + PASS.replace("type=", "autocomplete=new-password type=")),
    `<input aria-label=Find oninput="fetch('${stray}')">${form(action, `<input type=hidden name=u value=kit>${PASS}`)}`,
  ]) {
    await open(html);
    has(await agent.do("login"), "signed in: ");
  }
  await open(`<form method=post action="${stray}">${USER}<button>Subscribe</button></form><button>Log in</button>`);
  await agent.fails("no_form", "login");
  assert.equal(strays, 0);
});

test("a cookie is no session behind a challenge, and a failure elsewhere is no rejection", async () => {
  let count = 0;
  const answer = (status, html, cookie = "session") =>
    site.route((_, response) => {
      const headers = { "content-type": "text/html; charset=utf-8", "set-cookie": `${cookie}=${count++}` };
      response.writeHead(status, headers).end(html);
    });
  const denied = answer(403, "");
  for (const [verdict, action] of [
    ["unknown", answer(200, "<p>Prove that you are not a robot, kit")],
    ["unknown", answer(200, "<p>kit, approve this on your phone")],
    ["unknown", answer(200, "<p>Thank you", "theme")],
    ["unknown", answer(503, `<p>Sign-in failed${form("", USER + PASS)}`)],
    ["rejected", answer(200, "<p>Falsches Passwort")],
    ["signed in", answer(200, "<h1>Builds</h1><p>2 builds failed")],
    ["signed in", answer(200, `<h1>Builds</h1><script>fetch("${denied}", { method: "POST" })</script>`)],
  ]) {
    await open(form(action, USER + PASS));
    assert.match((await agent.call("login")).text, new RegExp(`^${verdict}: `));
  }
});

test("fill_secret fills a password or a code, and nothing else", async () => {
  const action = posted(({ p, c }) => `Got ${p === PASSWORD} ${codes().includes(c)}`);
  await open(
    form(
      action,
      `${USER}${PASS}<input name=c autocomplete=one-time-code aria-label=Code><textarea aria-label=Comment></textarea>`,
    ),
  );
  for (const label of ["Email", "Comment"])
    await agent.fails("refused", "fill_secret", { ref: agent.ref(label), name: "shop" });
  await agent.fails("no_secret", "fill_secret", { ref: agent.ref("Password"), name: "nope" });
  has(await agent.do("fill_secret", { ref: agent.ref("Password"), name: "SHOP" }), "password filled");
  has(await agent.do("fill_secret", { ref: agent.ref("Code"), name: "shop", submit: true }), "Got true true");
  assert.match(
    (await desk.run(["audit"])).out,
    /fill_secret +refused +\S+ shop\n[\s\S]*fill_secret +allowed +http:\/\/127\S+ shop/,
  );

  await open(form(action, "<input type=password aria-label=Short maxlength=4>"));
  await agent.fails("not_accepted", "fill_secret", { ref: agent.ref("Short"), name: "shop", submit: true });
  lacks(await agent.do("snapshot"), "filled", "Got");
});

test("the owner is asked for a missing password three times at most, and only an accepted one is kept", async (context) => {
  const own = ownDesk(context);
  const asker = await own.agent();
  const action = posted((fields) => (isRight(fields) ? HOME : `<p>Wrong password</p>${form(action, USER + PASS)}`));
  const answer = (password) =>
    eventually(async () => {
      const shown = await own.inTerminal("approvals", `y\nkit\n${password}\n`);
      return shown.includes("Answered") && shown;
    });
  await asker.do("navigate", { url: site.page(form(action, USER + PASS)) });
  const failing = asker.fails("rejected", "login");
  has(await answer("first-guess"), `a password for ${site.url("")}`);
  for (const guess of ["second-guess", "third-guess"]) has(await answer(guess), "which rejected the last");
  await failing;
  has(await asker.do("secrets"), "No secret");
  const succeeding = asker.do("login");
  await answer(PASSWORD);
  has(await succeeding, "signed in: ");
  has(await asker.do("secrets"), 'username="kit"', site.url(""));
});

test("Django's admin: sign in, check the account, and post only with the owner's leave", async (context) => {
  const own = ownDesk(context);
  const [folder, spare] = [join(own.root, "django"), await Site.start()];
  spare.close();
  mkdirSync(folder);
  execFileSync("django-admin", ["startproject", "harbour", folder]);
  const env = {
    ...process.env,
    DJANGO_SETTINGS_MODULE: "harbour.settings",
    PYTHONPATH: folder,
    DJANGO_SUPERUSER_PASSWORD: PASSWORD,
  };
  execFileSync("django-admin", ["migrate"], { env });
  execFileSync("django-admin", ["createsuperuser", "--noinput", "--username", "kit", "--email", "kit@example.org"], {
    env,
  });
  const server = spawn("django-admin", ["runserver", "--noreload", `127.0.0.1:${spare.port}`], {
    env,
    stdio: "ignore",
  });
  context.after(() => server.kill());
  const admin = spare.url("/admin/");
  await eventually(() => fetch(admin).catch(() => null));

  await own.store("wrong", admin, "not-this-one", "--username", "kit");
  await own.store("right", admin, PASSWORD, "--username", "kit");
  const add = (actions) =>
    own.run(["account", "add", "--platform", "django", "--account", "kit", "--origin", admin, "--actions", actions]);
  await add("read");
  assert.match((await own.run(["account", "check"])).out, /read expired at 20/);
  const clerk = await own.agent();
  await clerk.do("navigate", { url: admin });
  has(await clerk.fails("bad_argument", "login"), "wrong, right");
  const rejected = clerk.fails("rejected", "login", { name: "wrong" });
  await eventually(async () => (await own.inTerminal("approvals", "n\n")).includes("Answered"));
  has(await rejected, "Please enter the correct username and password");
  has(await clerk.do("login", { name: "right" }), "signed in: ", "Site administration");
  assert.match((await own.run(["account", "check", "--platform", "django"])).out, /read ok at 20/);
  assert.match((await own.run(["account", "list", "--desk", "other"])).out, /^default +django +kit .* ok at/);

  await clerk.click('link "Groups"');
  await clerk.click('link "ADD GROUP"');
  await clerk.do("scroll");
  const ref = clerk.ref('textbox "Name');
  const asked = async (tool, args, verdict) => {
    const reply = clerk.call(tool, args);
    const shown = await eventually(async () => {
      const text = await own.inTerminal("approvals", `${verdict}\n`);
      return text.includes("Answered") && text;
    });
    return [shown, (await reply).text];
  };
  for (const [tool, args] of [
    ["evaluate", { expression: "1" }],
    ["press", { key: "Enter" }],
    ["click", { ref: clerk.ref("button") }],
    ["click", { x: 5, y: 5 }],
  ]) {
    has((await asked(tool, args, "n"))[1], "declined: ");
  }
  const [shown, reply] = await asked("type", { ref, text: "Deckhands", submit: true }, "y");
  has(shown, "kit on django", "Deckhands");
  has(reply, "was added successfully");

  for (const result of [await add("read,post"), await own.run(["account", "remove"])])
    has(result.err, "ask your human");
  has(
    await own.inTerminal(`account add --platform django --account kit --origin ${admin} --actions read,post`),
    "read,post",
  );
  await own.trust(admin);
  assert.equal(await clerk.read("1"), 1);
  has(await own.inTerminal("account remove --account kit"), "has been removed");
});

test("a secret that the page copies into a second field cannot be edited into view", async () => {
  await open(`<input type=password id=p aria-label=Password>
    <button onclick="n = document.createElement('input'); n.ariaLabel = 'Shown'; n.value = p.value; p.replaceWith(n)">Reveal</button>`);
  await agent.do("fill_secret", { ref: agent.ref("Password"), name: "shop" });
  await agent.click("Reveal");
  await agent.click("Shown");
  for (const key of ["Home", "ArrowRight", "-"]) lacks(await agent.do("press", { key }), "& true");
  lacks(await agent.do("snapshot"), "& true");
});

test("a read-only account is not acted on through a frame or a password form", async (context) => {
  const own = ownDesk(context);
  const home = site.page(`${HOME}<form>${PASS}<button>Delete my account</button></form>`, "club.localhost");
  await own.store("club", home, PASSWORD, "--username", "kit");
  await own.run(["account", "add", "--platform", "club", "--account", "kit", "--origin", home, "--actions", "read"]);
  const member = await own.agent();
  const decline = async (tool, args) => {
    const reply = member.fails("declined", tool, args);
    await eventually(async () => (await own.inTerminal("approvals", "n\n")).includes("Answered"));
    await reply;
  };
  await member.do("navigate", { url: home });
  await decline("login");
  await decline("fill_secret", { ref: member.ref("Password"), name: "club", submit: true });
  await member.do("navigate", { url: site.page(`<iframe src="${home}"></iframe>`) });
  await decline("click", { x: 25, y: 20 });
  await decline("press", { key: "Enter" });
  await decline("type", { text: "x" });
  await decline("drag", {
    path: [
      [25, 20],
      [26, 20],
    ],
  });

  const bare = site.page(
    `<form>${USER}${PASS.replace("Password", "Old")}<button>Change address</button></form>`,
    "club.localhost",
  );
  await member.do("navigate", { url: bare });
  await decline("type", { ref: member.ref("Email"), text: "thief@example.org" });
  await decline("login");

  let posts = 0;
  const action = posted(() => String(posts++), "club.localhost");
  const foreign = `<form method=post action="${action}"><button>Send</button></form>`;
  for (const url of [`data:text/html,${foreign}`, site.page(foreign)]) {
    await member.do("navigate", { url });
    await member.read(`fetch("${action}", { method: "POST", mode: "no-cors" }).then(() => 0, () => 1)`);
    has((await member.call("click", { ref: member.ref("Send") })).text, "may only read");
  }
  assert.equal(posts, 0);
});

test("a rejected code gets a card of its own, and a password is stored only once it has signed in", async (context) => {
  const own = ownDesk(context);
  await own.store("shop", site.url("", "two.localhost"), `${PASSWORD}\n${SEED}\n`, "--username", "kit", "--totp");
  const clerk = await own.agent();
  const vault = () => readFileSync(join(own.home, "vault.json"), "utf8");
  const before = vault();
  const CODE = "<label>Verification code <input name=c></label>";
  const second = posted(
    ({ c }) => (c === "424242" ? HOME : `<p>Invalid code</p>${form(second, CODE)}`),
    "two.localhost",
  );
  const first = posted((fields) => (isRight(fields) ? form(second, CODE) : "<p>Wrong"), "two.localhost");
  await clerk.do("navigate", { url: site.page(form(first, USER + PASS), "two.localhost") });
  const signingIn = clerk.do("login");
  has(await own.answer("y\n424242"), "rejected the one-time code");
  has(await signingIn, "signed in");

  const vague = posted(() => `<p>Hmm</p>${form(vague, USER + PASS)}`, "vague.localhost");
  await clerk.do("navigate", { url: site.page(form(vague, USER + PASS), "vague.localhost") });
  const unsure = clerk.fails("unknown", "login");
  await own.answer("y\nkit\nmistyped-one");
  has(await unsure, "was not stored");
  assert.equal(vault(), before);
});

test("a form that answers in a new tab is sent once", async () => {
  let count = 0;
  const action = posted(() => `${HOME}${++count}`);
  await open(form(action, USER + PASS).replace("<form", "<form target=_blank"));
  await agent.call("login");
  await eventually(() => count > 0);
  await agent.do("tabs");
  assert.equal(count, 1);
});

test("a code that was refused as used asks nobody, and a seed shows neither in hex nor beside its QR code", async () => {
  const host = "again.localhost";
  const seed = "otpauth://totp/kit?secret=MFRGGZDFMZTWQ2LKNNWG23TP&period=4000000000";
  await desk.store("again", site.url("", host), `${PASSWORD}\n${seed}\n`, "--username", "kit", "--totp");
  const CODE = "<label>Verification code <input name=c></label>";
  let uses = 0;
  const second = posted(() => (uses++ === 0 ? HOME : `<p>Invalid code</p>${form(second, CODE)}`), host);
  await open(form(second, CODE), host);
  await agent.do("login");
  await open(form(second, CODE), host);
  has(await agent.fails("unknown", "login"), "just been sent");

  has(await open(`<p>Scan the QR code, or enter ${Buffer.from("abcdefghijklmno").toString("hex")}`, host), "[hidden]");
  has(await agent.fails("refused", "screenshot"), "QR code");
});

test("a page that is served as XML is read whole, and takes a password", async () => {
  const page = `<html xmlns="http://www.w3.org/1999/xhtml"><body><label>Password: <input type="password"/></label><button>Sign in</button></body></html>`;
  const url = site.route(
    (_, response) => response.writeHead(200, { "content-type": "text/xml" }).end(page),
    "old.localhost",
  );
  has(await agent.do("navigate", { url }), '"Password:" password', 'button "Sign in"');
  has(await agent.do("fill_secret", { name: "old", role: "textbox" }), "password filled");
});
