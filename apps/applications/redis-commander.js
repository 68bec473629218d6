// A Redis browser, with a tree of keys, forms in modal dialogs, and rows that open an editor at a double click.

import assert from "node:assert/strict";
import { freePort } from "../server.js";

/** @typedef {import("../server.js").Server} Server */

/** @param {Server} server @param {string[]} command */
const redis = async (server, ...command) =>
  JSON.parse(await server.run("redis-cli", "-p", String(server.env.REDIS_PORT), "--json", ...command));

/** @type {import("../application.js").Application} */
export default {
  title: "Redis Commander 0.9",
  async install(installer) {
    await installer.npm("redis-commander@0.9.0");
    await installer.conda("redis-server=8.8.0");
  },
  async start(server) {
    // It has no telemetry and looks for no updates. It gets no account, because its sign-in holds for one tab only.
    const port = String(await freePort());
    server.env.REDIS_PORT = port;
    server.spawn("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "");
    server.spawn(
      "redis-commander",
      ...["--address", "127.0.0.1", "--port", String(server.port), "--nosave", "--noload"],
      ...["--redis-host", "127.0.0.1", "--redis-port", port],
    );
  },
  jobs: [
    {
      name: "add a sorted set",
      // The application cuts a new set's score to a whole number.
      inputs: (round) => ({
        key: `Häfen:Küste ${round}`,
        score: `-${round}7`,
        member: `Åse's "潮" ${round}\n  <9> m & falling`,
      }),
      async run(agent, { key, score, member }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("click", { name: `local (127.0.0.1:${server.env.REDIS_PORT}:0)`, role: "treeitem" });
        await agent.do("click", { name: "Add New Key..." });
        // "Score" appears only after this choice, and `fill_form` looks for all its fields before it sets any.
        await agent.do("select_option", { name: "Type", value: "Sorted Set" });
        await agent.do("fill_form", {
          fields: [
            { name: "Key", value: key },
            { name: "Score", value: score },
            { name: "Value", value: member },
          ],
        });
        await agent.do("click", { name: "Save" });
      },
      async check({ key, score, member }, server) {
        // A form sends each line break as CRLF.
        const saved = [[member.replace("\n", "\r\n"), Number(score)]];
        assert.deepEqual(await redis(server, "zrange", key, "0", "-1", "withscores"), saved);
      },
    },
    {
      name: "edit a hash and delete a key",
      inputs: (round) => ({
        hash: `tides-${round}`,
        field: `Björkö ${round}`,
        value: `ebb  at 0.${round} m 潮`,
        draft: `draft-${round}`,
      }),
      async prepare({ hash, field, draft }, server) {
        await redis(server, "hset", hash, "Arendal", "unknown", field, "unknown", "Calais", "unknown");
        await redis(server, "mset", draft, "old", `${draft}-copy`, "kept");
      },
      async run(agent, { hash, field, value, draft }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("click", { name: hash });
        await agent.do("click", { name: `${field} unknown`, double: true });
        await agent.do("type", { name: "Value", text: value });
        await agent.do("click", { name: "Save" });
        await agent.do("click", { name: draft, button: "right" });
        await agent.do("click", { name: "Remove Key" });
        await agent.do("handle_dialog", { accept: true });
      },
      async check({ hash, field, value, draft }, server) {
        assert.deepEqual(await redis(server, "hgetall", hash), {
          Arendal: "unknown",
          [field]: value,
          Calais: "unknown",
        });
        assert.deepEqual(await redis(server, "keys", `${draft}*`), [`${draft}-copy`]);
      },
    },
  ],
};
