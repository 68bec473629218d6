// No form is sent twice, unless somebody says so.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchBare } from "../harness/bare.js";
import { openConsole } from "../harness/console.js";
import { Site } from "../harness/site.js";
import { eventually, has, lacks, ownDesk, signalBrowser } from "./support.js";

const site = await Site.start();
const browser = await launchBare();
after(() => Promise.all([site.close(), browser.close()]));

/** An agent that stands on the answer to an order. `requests` are all that came to the order's address. */
async function ordered(context, method = "post") {
  const desk = ownDesk(context);
  const agent = await desk.agent("--agent", "buyer");
  const requests = [];
  const order = site.route((request, response) => {
    requests.push(request.method);
    const page = `<body style="background:red"><p>Order ${requests.length}</p><button onclick="location.reload()">Refresh</button><a href=/away>Away</a>`;
    response.writeHead(200, { "content-type": "text/html", "cache-control": "no-store" }).end(page);
  });
  await agent.do("navigate", {
    url: site.page(`<form method=${method} action="${order}"><button>Buy</button></form>`),
  });
  has(await agent.click("Buy"), "Order 1");
  return { desk, agent, requests };
}

test("a reload asks first, whether the agent, the page or the owner makes it", async (context) => {
  const { desk, agent, requests } = await ordered(context);
  for (const reload of [() => agent.do("history", { action: "reload" }), () => agent.click("Refresh")]) {
    has(await reload(), "send the form again", "handle_dialog");
    await agent.fails("dialog", "snapshot");
    await agent.do("handle_dialog", { accept: false });
    has(await agent.do("snapshot"), "Order 1");
  }
  await agent.do("history", { action: "reload" });
  has(await agent.do("handle_dialog", { accept: true }), "Order 2");

  const { page, shows } = await openConsole(browser, desk);
  await shows(600, 400, [255, 0, 0]);
  await page.locator("[data-steps='0']").click();
  await page.getByText("Send the form again?").waitFor();
  await page.locator("#page-dialog-cancel").click();
  await agent.click("Away");
  has(await agent.fails("navigation_failed", "history", { action: "back" }), "answer to a form");
  has(await agent.do("history", { action: "reload" }), "send the form again");
  assert.deepEqual(requests, ["POST", "POST"]);
});

for (const method of ["post", "get"]) {
  test(`the answer to a ${method} form is not loaded again after its tab crashes, for an agent or a console`, async (context) => {
    const { desk, agent, requests } = await ordered(context, method);
    signalBrowser(desk, "SIGKILL", "renderer");
    await eventually(async () => (await agent.do("tabs")).includes(" crashed"));
    const { page } = await openConsole(browser, desk, { view: true });
    await page.getByRole("tab", { selected: true }).waitFor();
    has(await agent.fails("crashed", "snapshot"), "answer to a form");
    assert.equal(requests.length, 1);
    const reloaded = await agent.do("history", { action: "reload" });
    has(method === "post" ? await agent.do("handle_dialog", { accept: true }) : reloaded, "Order 2");
  });
}

const ENDINGS = {
  "a stop": (desk) => desk.run(["stop"]),
  "the browser's death": async (desk) => {
    signalBrowser(desk, "SIGKILL");
    await eventually(async () => (await desk.status()).browserState === "ended");
  },
  "the daemon's death": async (desk) => {
    process.kill(desk.state().pid, "SIGKILL");
    await eventually(async () => !(await desk.status()).running);
  },
};

for (const [ending, end] of Object.entries(ENDINGS)) {
  for (const method of ["post", "get"]) {
    test(`nor is that to a ${method} form after ${ending}`, async (context) => {
      const { desk, agent, requests } = await ordered(context, method);
      await end(desk);
      has(await agent.fails("no_tab", "snapshot"), "answer to a form");
      for (const tab of (await agent.do("tabs")).match(/^t\d+/gm)) await agent.call("snapshot", { tab });
      assert.equal(requests.length, 1);
    });
  }
}

test("an action that the browser's death cuts short is reported as possibly done", async (context) => {
  const desk = ownDesk(context);
  const agent = await desk.agent();
  const pay = site.route(() => signalBrowser(desk, "SIGKILL"));
  await agent.do("navigate", { url: site.page(`<form method=post action="${pay}"><button>Pay</button></form>`) });
  has(await agent.fails("crashed", "click", { ref: agent.ref("Pay") }), "may have taken effect");
});

for (const target of ["inner", "_blank", "named"]) {
  test(`a form that was answered in ${target} is not sent again by a restart`, async (context) => {
    const desk = ownDesk(context);
    const agent = await desk.agent("--agent", "buyer");
    const requests = [];
    const order = site.route((request, response) =>
      response.writeHead(200, { "cache-control": "no-store" }).end(`Order ${requests.push(request.method)}`),
    );
    for (const end of Object.values(ENDINGS)) {
      await agent.do("navigate", {
        url: site.page(
          `<form action="${order}" target=${target}><button>Buy</button></form><iframe name=inner></iframe>`,
        ),
      });
      has(await agent.click("Buy"), "Order 1");
      await end(desk);
      await agent.call("snapshot");
      for (const tab of (await agent.do("tabs")).match(/^t\d+/gm)) await agent.call("snapshot", { tab });
      assert.deepEqual(requests.splice(0), ["GET"]);
    }
  });
}

test("a GET form's answer that an agent went back to is not restored", async (context) => {
  const desk = ownDesk(context);
  const agent = await desk.agent("--agent", "buyer");
  let orders = 0;
  const order = site.route((_, response) => {
    orders += 1;
    response.writeHead(200, { "content-type": "text/html", "cache-control": "no-store" });
    response.end(`<a href="${site.page("<h1>Shop</h1>")}">Next</a>`);
  });
  await agent.do("navigate", {
    url: site.page(`<form action="${order}"><button name=item value=7>Buy</button></form>`),
  });
  await agent.click("Buy");
  await agent.click("Next");
  await agent.do("history", { action: "back" });
  const before = orders;
  await desk.run(["stop"]);
  has((await agent.call("snapshot")).text, "answer to a form");
  assert.equal(orders, before);
});

test("a restored tab stays its named agent's, and is whole for whoever reads it first", async (context) => {
  const desk = ownDesk(context);
  const call = async (agent, ...words) => {
    const { out, err } = await desk.run(["tool", "--agent", agent, ...words]);
    return out + err;
  };
  await call("first", "navigate", JSON.stringify({ url: site.slow("<h1>Basket</h1>", 200) }));
  await desk.run(["stop"]);
  lacks(await call("second", "snapshot"), "you were given it");
  const [, tab] = /(t\d+) .*agent=first/.exec(await call("second", "tabs"));
  has(await call("second", "snapshot", JSON.stringify({ tab })), "Basket");
  has(await call("first", "snapshot"), `${tab} `, "Basket");
});
