// `desks/0.1.0` is a desk as that release left it, with only the cookies, history and storage of its profile.

import assert from "node:assert/strict";
import { appendFileSync, cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT } from "../harness/desk.js";
import { Site } from "../harness/site.js";
import { has, ownDesk } from "./support.js";

const STORED = join(ROOT, "tests/desks/0.1.0");
const SHOP = "http://shop.localhost";

async function startShop(context) {
  const site = await Site.start();
  context.after(() => site.close());
  const received = { cookies: [], forms: [] };
  site.routes.set("/sign-in", async (request, response) => {
    if (request.method === "POST") {
      received.forms.push(Buffer.concat(await request.toArray()).toString());
      return response.writeHead(303, { location: "/", "set-cookie": "session=0d3e77a1c59b42f6; HttpOnly" }).end();
    }
    response.setHeader("content-type", "text/html").end(`<form method=post><label>Email <input name=email></label>
      <label>Password <input type=password name=password></label><button>Sign in</button></form>`);
  });
  site.routes.set("/", (request, response) => {
    received.cookies.push(request.headers.cookie);
    response.setHeader("content-type", "text/html").end(`<h1>Welcome, kit</h1><p id=out></p>
      <button onclick="out.textContent = 'Rope is in the basket'">Add rope</button>
      <script>out.textContent = "Saved: " + localStorage.basket</script>`);
  });
  return { port: site.port, received };
}

test("a desk that 0.1.0 stored opens whole", async (context) => {
  const { port, received } = await startShop(context);
  const desk = ownDesk(context);
  cpSync(STORED, desk.home, { recursive: true });
  const browserArgs = [`--host-resolver-rules=MAP shop.localhost 127.0.0.1:${port}, MAP * ~NOTFOUND`];
  appendFileSync(join(desk.home, "config.toml"), `browserArgs = ${JSON.stringify(browserArgs)}\n`);
  const output = async (...words) => (await desk.run(words)).out;

  has(await output("config"), 'signPolicy = "ask"', "approvalTimeout = 77");
  has(await output("account", "list"), "kit", SHOP, "read,post");
  has(await output("extension", "list"), "Banner");

  // The agent is back at its place, signed in, with its storage and the extension. No ref is given out twice.
  const agent = await desk.agent("--agent", "buyer");
  has(await agent.do("snapshot"), `${SHOP}/`, "Saved: Rope", "The banner is on", '[e5] button "Add rope"');
  has(received.cookies[0], "session=5f1c0b7e9a2d4c68");

  const { status, err } = await desk.run(["run", join(STORED, "buy.json")]);
  assert.equal(status, 0, err);
  assert.deepEqual(received.forms, ["email=kit%40example.org&password=tide-table-77"]);

  has(await output("audit"), "install_extension", "signed in");
  const audit = (folder) => readFileSync(join(folder, "audit.jsonl"), "utf8");
  assert(audit(desk.home).startsWith(audit(STORED)));
});
