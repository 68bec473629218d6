// A job queue's dashboard in React, which polls, with cards of jobs, buttons that are only icons, and JSON editors in dialogs.

import assert from "node:assert/strict";
import { join } from "node:path";
import { freePort } from "../server.js";

/** @typedef {import("../server.js").Server} Server */

const QUEUE = `const { Queue } = require("bullmq");
const queue = new Queue("charts", { connection: { host: "127.0.0.1", port: Number(process.env.REDIS_PORT) } });`;

const BOARD = `${QUEUE}
const { createBullBoard } = require("@bull-board/api");
const { BullMQAdapter } = require("@bull-board/api/bullMQAdapter");
const { ExpressAdapter } = require("@bull-board/express");
const serverAdapter = new ExpressAdapter();
createBullBoard({ queues: [new BullMQAdapter(queue)], serverAdapter });
require("express")().use(serverAdapter.getRouter()).listen(process.argv[2], "127.0.0.1");`;

/** Asks the queue itself, past the dashboard. @param {Server} server @param {string} expression */
async function ask(server, expression) {
  const print = "(result) => { console.log(JSON.stringify(result)); return queue.close(); }";
  return JSON.parse(await server.run("node", "-e", `${QUEUE}\n${expression}.then(${print});`));
}

/** @type {import("../application.js").Application} */
export default {
  title: "Bull Board 9.10",
  async install(installer) {
    await installer.npm("@bull-board/express@9.10.1", "bullmq@5.81.6");
    // Its page would ask Google for fonts.
    await installer.run("sed", "-i", "/fonts.googleapis.com/d", "node_modules/@bull-board/ui/dist/index.ejs");
    await installer.conda("redis-server=8.8.0");
  },
  async start(server) {
    // It has no accounts and no telemetry, and looks for no updates.
    server.env.REDIS_PORT = String(await freePort());
    server.env.NODE_PATH = join(server.installed, "node_modules");
    server.spawn("redis-server", "--bind", "127.0.0.1", "--port", server.env.REDIS_PORT, "--save", "");
    server.write("board.cjs", BOARD);
    server.spawn("node", "board.cjs", String(server.port));
  },
  jobs: [
    {
      name: "add a job",
      inputs: (round) => ({
        name: `Küste <${round}> 潮`,
        data: JSON.stringify({ port: `Åse's "quay" ${round}`, depths: [round, { low: -0.5 }] }, null, 2),
        options: `{"attempts": ${round + 2}}`,
      }),
      async run(agent, { name, data, options }, server) {
        await agent.do("navigate", { url: `${server.url}/queue/charts?status=waiting` });
        // That reply can come before the queue has loaded.
        await agent.do("wait", { text: "No workers" });
        await agent.steps(
          { action: "click", name: "lucide-ellipsis-vertical" },
          { action: "click", name: "Add job" },
          { action: "type", name: "Job name", text: name },
          { action: "type", role: "textbox", in: "Job data", text: data },
          { action: "type", role: "textbox", in: "Job options", text: options },
          { action: "click", name: "Add" },
        );
      },
      async check({ name, data, options }, server) {
        /** @type {{ name: string, data: object, opts: { attempts: number } }[]} */
        const waiting = await ask(server, "queue.getWaiting()");
        assert.deepEqual(
          waiting.filter((job) => job.name === name).map((job) => [job.data, job.opts.attempts]),
          [[JSON.parse(data), JSON.parse(options).attempts]],
        );
      },
    },
    {
      name: "correct and promote a delayed job",
      inputs: (round) => ({ id: `survey-${round}`, data: `{"port": "Tórshavn ${round}"}` }),
      async prepare({ id }, server) {
        for (const jobId of [id, `after-${id}`])
          await ask(server, `queue.add("sound", { port: "Kiel" }, { jobId: "${jobId}", delay: 9e6 })`);
      },
      async run(agent, { id, data }, server) {
        await agent.do("navigate", { url: `${server.url}/queue/charts?status=delayed` });
        await agent.do("click", { name: "lucide-pencil", in: id });
        await agent.do("type", { role: "textbox", text: data });
        await agent.do("click", { name: "Update" });
        await agent.do("click", { name: "lucide-corner-up-left", in: id });
        await agent.do("click", { name: "Confirm" });
      },
      async check({ id, data }, server) {
        assert.deepEqual((await ask(server, `queue.getJob("${id}")`)).data, JSON.parse(data));
        assert.equal(await ask(server, `queue.getJobState("${id}")`), "waiting");
        assert.equal(await ask(server, `queue.getJobState("after-${id}")`), "delayed");
      },
    },
  ],
};
