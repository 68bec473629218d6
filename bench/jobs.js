// Runs whole jobs in Marlin and its three peers, and prints their calls, tokens and time. Each result is checked outside the browser.
// Every agent looks at a page once before it works there, and then takes its shortest way. For the peers that is script.
// Usage: scripts/bench jobs [WORDS], where WORDS picks the servers whose name has them.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import datasette from "../apps/applications/datasette.js";
import gitea from "../apps/applications/gitea.js";
import { Installer } from "../apps/installer.js";
import { freePort, Server } from "../apps/server.js";
import { Site } from "../harness/site.js";
import { heading, row, time } from "./measure.js";
import { DRIVERS, start } from "./peers/drivers.js";
import { install } from "./peers/install.js";

/**
 * @typedef {Awaited<ReturnType<typeof start>>} Browser
 * @typedef {object} Job
 * @property {string} name
 * @property {(browser: Browser) => Promise<unknown>} [prepare] Not counted.
 * @property {(browser: Browser) => Promise<string>} marlin
 * @property {(browser: Browser, server: string) => Promise<string>} peer
 * @property {(result: string) => Promise<void>} check
 */

/** @param {string} name @param {import("../apps/application.js").Application} application */
async function serve(name, application) {
  const installer = new Installer(name);
  await installer.ensure(application.install);
  const server = new Server(installer.folder, await freePort());
  await application.start(server);
  await server.answers();
  return server;
}

/** @param {Site} site @returns {Job} */
function phoneCheck(site) {
  const url = site.page(`<meta name=viewport content="width=device-width"><h1>Prices</h1>
    <table style="width:600px"><tr><td>Rope<td>6</table><script>basket.total</script>`);
  const overflow = "document.documentElement.scrollWidth - document.documentElement.clientWidth";
  return {
    name: "Check a page at phone size, and find its errors",
    marlin: ({ call }) =>
      call("batch", { steps: [{ do: { action: "emulate", device: "phone" } }, { do: { action: "navigate", url } }] }),
    async peer({ call, script }, server) {
      if (server === "Playwright MCP") {
        const code = `async (page) => { await page.setViewportSize({ width: 390, height: 844 }); await page.goto("${url}");
          return [await page.evaluate("${overflow}"), (await page.pageErrors()).map(String)] }`;
        return call("browser_run_code_unsafe", { code });
      }
      if (server === "agent-browser") {
        const commands = [["set", "viewport", "390", "844"], ["open", url], ["eval", overflow], ["errors"]];
        return call("agent_browser_batch", { commands });
      }
      await call("emulate", { pageId: 1, viewport: "390x844x3,mobile,touch" });
      await call("navigate_page", { pageId: 1, url });
      return (await script(`return ${overflow}`)) + (await call("list_console_messages", { pageId: 1 }));
    },
    async check(result) {
      assert.match(result, /\b218\b/);
      assert.match(result, /basket is not defined/);
    },
  };
}

/** @param {Server} server @returns {Job} */
function pagedRows(server) {
  const url = `${server.url}/harbour/ships`;
  return {
    name: "Datasette: 300 paged rows to a file",
    async marlin({ open, call }) {
      await open(url);
      const reply = await call("extract", { next: "Next page", save: "ships" });
      return readFileSync(String(/\/\S+ships\.csv/.exec(reply)), "utf8");
    },
    async peer({ open, script, folder }) {
      await open(url);
      const code = `const rows = [];
        for (let page = document; ; ) {
          for (const row of page.querySelectorAll("tbody tr")) rows.push([...row.cells].map((cell) => cell.textContent.trim()));
          const next = [...page.links].find((link) => link.text === "Next page");
          if (!next) return rows;
          page = new DOMParser().parseFromString(await (await fetch(next.href)).text(), "text/html");
        }`;
      return script(code, join(folder, "ships.json"));
    },
    async check(result) {
      const names = (await server.rows("harbour.db", "select name from ships order by id")).map((ship) => ship.name);
      assert.deepEqual(result.match(/Ship \d+/g), names);
    },
  };
}

/** @param {Server} server @returns {Job} */
function issues(server) {
  const url = `${server.url}/${server.username}/harbour/issues/new`;
  let round = 0;
  const titles = () => Array.from({ length: 20 }, (_, index) => `Survey berth ${round}-${index + 1}`);
  const post = (/** @type {string} */ field, /** @type {string} */ fill) =>
    `const form = document.querySelector("[name=${field}]").form; const body = new URLSearchParams(new FormData(form));
    const send = () => fetch(form.action, { method: "POST", body }); ${fill}`;
  return {
    name: "Gitea: 20 issues",
    async prepare({ open, script }) {
      round += 1;
      await open(`${server.url}/user/login`);
      const account = `body.set("user_name", "${server.username}"); body.set("password", "${server.password}");`;
      await script(post("user_name", `${account} await send()`));
    },
    async marlin({ open, call, write }) {
      const [title, ...rest] = titles();
      await open(url);
      const steps = [
        { action: "type", name: "Title", text: title },
        { action: "click", name: "Create Issue" },
      ];
      await call("batch", { steps: steps.map((step) => ({ do: step })) });
      await call("task", { save: "issue", inputs: { title } });
      return call("task", { name: "issue", each: write("issues.csv", ["title", ...rest].join("\n")) });
    },
    async peer({ open, script }) {
      await open(url);
      return script(
        post("title", `for (const title of ${JSON.stringify(titles())}) { body.set("title", title); await send() }`),
      );
    },
    async check() {
      const found = await server.rows(
        "gitea.db",
        "select name from issue where name like ? order by id",
        `% ${round}-%`,
      );
      assert.deepEqual(
        found.map((issue) => issue.name),
        titles(),
      );
    },
  };
}

const drivers = DRIVERS.filter(
  (driver) =>
    DRIVERS.findLast(({ name }) => name === driver.name) === driver &&
    (driver.name === "Marlin" || driver.name.includes(process.argv[2] ?? "")),
);
install(...new Set(DRIVERS.flatMap(({ npm }) => npm ?? [])));
const site = await Site.start();
const servers = [await serve("datasette", datasette), await serve("gitea", gitea)];

/** Each reply must have the page's content. */
async function timeOpening() {
  const pages = [
    ["Datasette's table", `${servers[0].url}/harbour/ships`, "Ship 1"],
    ["Gitea's issues", `${servers[1].url}/${servers[1].username}/harbour/issues`, "Survey berth"],
  ];
  const browsers = [];
  for (const driver of drivers) browsers.push(await start(driver, true));
  heading("Open, ms", ...drivers.map(({ name }) => name));
  for (const [name, url, words] of pages) {
    const times = [];
    for (const { open } of browsers) {
      const arrive = async () => assert((await open(url)).includes(words), `${name} lacks ${words}`);
      times.push(await time(5, arrive, () => open(site.page("<p>Ready"))));
    }
    row(name, ...times);
  }
  for (const browser of browsers) await browser.close();
}

heading("Job", "Server", "Result", "Calls", "Tokens", "Seconds");
try {
  for (const job of [phoneCheck(site), pagedRows(servers[0]), issues(servers[1])]) {
    for (const driver of drivers) {
      const browser = await start(driver, true);
      await browser.open(site.page("<p>Ready"));
      await job.prepare?.(browser);
      browser.takeCosts();
      const began = performance.now();
      const result = await (driver.name === "Marlin" ? job.marlin(browser) : job.peer(browser, driver.name)).catch(
        String,
      );
      const seconds = (performance.now() - began) / 1000;
      const verdict = await job.check(result).then(
        () => "right",
        () => "WRONG",
      );
      if (verdict !== "right") console.error(result.slice(0, 1000));
      row(job.name, driver.name, verdict, ...browser.takeCosts(), seconds);
      await browser.close();
    }
  }
  await timeOpening();
} finally {
  site.close();
  await Promise.all(servers.map((server) => server.close()));
}
