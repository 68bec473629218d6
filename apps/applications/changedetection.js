// A watcher of web pages, with a form in tabs, a live socket and actions on a selection.

import assert from "node:assert/strict";
import { pbkdf2Sync, randomBytes, randomUUID } from "node:crypto";

/** @typedef {import("../server.js").Server} Server */

const KEY = randomUUID();

/** @param {Server} server @param {string} path @param {object} [body] @returns {Promise<any>} */
async function api({ url }, path, body) {
  const response = await fetch(`${url}/api/v1/${path}`, {
    method: body ? "POST" : "GET",
    headers: { "x-api-key": KEY, "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  assert(response.ok, await response.clone().text());
  return response.json();
}

/** @param {Server} server @param {string} title */
async function watch(server, title) {
  const found = Object.entries(await api(server, "watch")).filter(([, entry]) => entry.title === title);
  assert.equal(found.length, 1, `the number of watches with the title ${title}`);
  const saved = await api(server, `watch/${found[0]?.[0]}`);
  const tags = await api(server, "tags");
  return { ...saved, tags: saved.tags.map((/** @type {string} */ id) => tags[id].title) };
}

/** @type {import("../application.js").Application} */
export default {
  title: "changedetection.io 0.50",
  // Its socket and its API break with later releases of these two.
  install: (installer) => installer.pip("changedetection.io==0.50.43", "flask==3.1.2", "openapi-core==0.19.5"),
  async start(server) {
    const salt = randomBytes(32);
    const password = Buffer.concat([salt, pbkdf2Sync(server.password, salt, 100_000, 32, "sha256")]).toString("base64");
    // With no store it would add two watches of public sites.
    const store = { watching: {}, settings: { application: { password, api_access_token: KEY } } };
    server.write("url-watches.json", JSON.stringify(store));
    server.env.DISABLE_VERSION_CHECK = "yes";
    server.spawn("changedetection.io", "-d", server.data, "-h", "127.0.0.1", "-p", String(server.port));
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: `${server.url}/login` }, { action: "login" }),
  jobs: [
    {
      name: "add a watch with an interval, filters and a condition",
      inputs: (round) => ({
        query: `harbour=${round}`,
        title: `Tide "Küste ${round}" 潮`,
        group: `Coast ${round}`,
        hours: String(round + 4),
        ignored: `Printed at ${round}\n/visitor \\d{${round}}/`,
        words: String(round + 20),
      }),
      async run(agent, { query, title, group, hours, ignored, words }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("type", { name: "https://...", text: `${server.url}/login?${query}` });
        await agent.do("type", { name: "Group tag", text: group });
        await agent.do("click", { name: "Edit > Watch" });
        await agent.do("fill_form", {
          fields: [
            { name: "Title", value: title },
            { name: "Use global settings for time between check and scheduler.", value: "false" },
            { name: "Hours", value: hours },
          ],
        });
        await agent.do("click", { name: "Filters & Triggers" });
        await agent.do("type", { name: "Ignore lines containing", text: ignored });
        await agent.do("click", { name: "Conditions" });
        await agent.do("fill_form", {
          fields: [
            { name: "Field", value: "Word count of content" },
            { name: "Operator", value: "Greater Than" },
            { name: "Value", value: words },
          ],
        });
        await agent.do("click", { name: "Save" });
      },
      async check({ query, title, group, hours, ignored, words }, server) {
        const saved = await watch(server, title);
        assert.deepEqual([saved.url, saved.tags, saved.paused], [`${server.url}/login?${query}`, [group], false]);
        assert.deepEqual(
          [saved.time_between_check_use_default, saved.time_between_check.hours],
          [false, Number(hours)],
        );
        assert.deepEqual(saved.ignore_text, ignored.split("\n"));
        assert.deepEqual(saved.conditions, [{ field: "word_count", operator: ">", value: words }]);
      },
    },
    {
      name: "pause one watch and tag two others",
      inputs: (round) => ({
        first: `Ebb ${round}`,
        second: `Neap ${round}`,
        paused: `Flood ${round}`,
        tag: `Spring ${round}`,
      }),
      async prepare({ first, second, paused }, server) {
        for (const title of [first, paused, second])
          await api(server, "watch", { title, url: `${server.url}/login?page=${randomUUID()}` });
      },
      async run(agent, { first, second, paused, tag }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("click", { name: "Pause checks", in: paused });
        await agent.do("click", { role: "checkbox", in: first });
        await agent.do("click", { role: "checkbox", in: second });
        await agent.do("click", { name: "Tag", role: "button" });
        await agent.do("handle_dialog", { accept: true, text: tag });
      },
      async check({ first, second, paused, tag }, server) {
        const saved = await Promise.all([first, second, paused].map((title) => watch(server, title)));
        assert.deepEqual(
          saved.map((entry) => [entry.paused, entry.tags]),
          [
            [false, [tag]],
            [false, [tag]],
            [true, []],
          ],
        );
      },
    },
  ],
};
