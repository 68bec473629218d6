// The dashboard of the Agenda job scheduler, in Vue, with a table that refreshes itself.

import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../server.js";

// No worker runs, so a job stays as the dashboard left it.
const APP = `import { MongoBackend } from "@agendajs/mongo-backend";
import { Agenda } from "agenda";
import { createExpressMiddleware } from "agendash";
import express from "express";
const agenda = new Agenda({ backend: new MongoBackend({ address: process.env.DATABASE }) });
await agenda.ready;
for (let n = 10; n < 22; n += 1) {
  for (const kind of ["dredge", "survey", "light"]) await agenda.schedule("in 30 days", kind + "-B" + n, { berth: n });
}
express().use(createExpressMiddleware(agenda)).listen(process.argv[2], "127.0.0.1");`;

const READ_JOBS = `import { MongoClient } from "mongodb";
const client = await MongoClient.connect(process.env.DATABASE);
console.log(JSON.stringify(await client.db().collection("agendaJobs").find().toArray()));
await client.close();`;

/** @param {import("../server.js").Server} server @returns {Promise<Record<string, any>[]>} */
const stored = async (server) => JSON.parse(await server.run("node", "--input-type=module", "-e", READ_JOBS));

/** @type {import("../application.js").Application} */
export default {
  title: "Agendash 8.2",
  async install(installer) {
    await installer.conda("mongodb=7.0.34");
    await installer.npm("agendash@8.2.4", "agenda@6.2.6", "@agendajs/mongo-backend@4.0.3", "express@5");
  },
  async start(server) {
    // It has no telemetry and looks for no updates.
    const port = String(await freePort());
    server.env.DATABASE = `mongodb://127.0.0.1:${port}/agenda`;
    symlinkSync(join(server.installed, "node_modules"), join(server.data, "node_modules"));
    server.write("app.mjs", APP);
    server.spawn("mongod", "--bind_ip", "127.0.0.1", "--port", port, "--nounixsocket", "--dbpath", ".");
    server.spawn("node", "app.mjs", String(server.port));
  },
  jobs: [
    {
      name: "create a repeating job and pause it",
      inputs: (round) => ({
        name: `tide report ${round}`,
        every: `${round + 2} hours`,
        data: JSON.stringify({ port: `Kiel 潮 ${round}`, depths: [round, 7.5] }, null, 2),
      }),
      async run(agent, { name, every, data }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("click", { name: "+ New Job" });
        await agent.do("fill_form", {
          fields: [
            { name: "Job Name *", value: name },
            { name: "Repeat Every", value: every },
            { name: "Job Data (JSON)", value: data },
          ],
        });
        await agent.do("click", { name: "Create Job" });

        await agent.do("click", { name: "Pause job", in: name });
        await agent.do("click", { name: "Pause" });
      },
      async check({ name, every, data }, server) {
        const named = (await stored(server)).filter((job) => job.name === name);
        assert.deepEqual(
          named.map((job) => [job.repeatInterval, job.data, job.disabled]),
          [[every, JSON.parse(data), true]],
        );
      },
    },
    {
      name: "tick two distant rows and delete them",
      inputs: (round) => ({ berth: `B${round + 10}` }),
      async run(agent, { berth }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("click", { role: "checkbox", in: `dredge-${berth}` });
        await agent.do("click", { role: "checkbox", in: `survey-${berth}` });
        await agent.do("click", { name: "Multiple Delete" });
        await agent.do("click", { name: "Delete All" });
      },
      async check({ berth }, server) {
        const names = (await stored(server)).filter((job) => job.data.berth).map((job) => job.name);
        assert.deepEqual(
          names.filter((name) => name.endsWith(berth)),
          [`light-${berth}`],
        );
        assert.equal(names.length, 36 - 2 * (Number(berth.slice(1)) - 10));
      },
    },
  ],
};
