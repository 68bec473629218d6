// A view of job queues behind HTTP authentication, whose tables are drawn anew at each poll.

import assert from "node:assert/strict";
import { freePort } from "../server.js";

/** @typedef {import("../server.js").Server} Server */

const TASKS = `def sound(place):
    raise ValueError(f"No depth at {place}\\n  it's <9> m & falling")`;

const CONNECT = `import json, os, sys, time, redis, rq, tasks
from redis.backoff import ConstantBackoff
from redis.retry import Retry
connection = redis.Redis("127.0.0.1", int(os.environ["REDIS_PORT"]), retry=Retry(ConstantBackoff(0.2), 50))
soundings, letters = (rq.Queue(name, connection=connection) for name in ["soundings", "Briefe-Küste"])
`;

/** @param {Server} server @param {string} script @param {string[]} args */
const python = (server, script, ...args) => server.run("python", "-c", CONNECT + script, ...args);

/** @type {import("../application.js").Application} */
export default {
  title: "rq-dashboard 0.9",
  async install(installer) {
    await installer.pip("rq-dashboard==0.9.0", "rq==3.1.0", "six");
    await installer.conda("redis-server=8.8.0");
  },
  async start(server) {
    const port = String(await freePort());
    server.env.REDIS_PORT = port;
    server.env.RQ_DASHBOARD_USERNAME = server.username;
    server.env.RQ_DASHBOARD_PASSWORD = server.password;
    server.write("tasks.py", TASKS);
    server.spawn("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "");
    await python(server, "connection.ping()");
    server.spawn("rq-dashboard", "-b", "127.0.0.1", "-p", String(server.port), "-u", `redis://127.0.0.1:${port}`);
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: server.url }, { action: "login" }),
  jobs: [
    {
      name: "read why a job failed and requeue it",
      inputs: (round) => ({ place: `Möwe "潮" ${round}` }),
      prepare: ({ place }, server) =>
        python(
          server,
          `connection.flushdb()
for place in ["Kiel", sys.argv[1], "Tromsø"]:
    soundings.enqueue(tasks.sound, place)
worker = rq.SimpleWorker([soundings], connection=connection)
worker.subscribe = lambda: None  # Its listener for commands can take a minute to end.
worker.work(burst=True)`,
          place,
        ),
      async run(agent, { place }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("click", { role: "link", in: "soundings", nth: 1 });
        const reply = await agent.do("select_option", { name: "Registry name", value: "failed" });
        await agent.do("click", { name: "Requeue", in: place });
        return reply;
      },
      async check({ place }, server) {
        const script = "print(json.dumps([[job.args for job in soundings.jobs], soundings.failed_job_registry.count]))";
        assert.deepEqual(JSON.parse(await python(server, script)), [[[place]], 2]);
      },
      checkReply: async ({ place }, _, reply) =>
        assert(reply.includes(`No depth at ${place}\n>   it's <9> m & falling`), reply),
    },
    {
      name: "delete one job of a long queue and list the rest",
      inputs: (round) => ({ letter: `Å's "quay" 港 ${round % 10}` }),
      prepare: ({ letter }, server) =>
        python(
          server,
          `connection.flushdb()
for n in range(25):
    letters.enqueue(print, description=sys.argv[1] if n == int(sys.argv[1][-1]) else f"Post, {n}")`,
          letter,
        ),
      async run(agent, { letter }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("click", { name: "25", in: "Briefe-Küste" });
        await agent.do("type", { name: "Jobs per page", text: "12" });
        await agent.do("click", { name: "Delete", in: letter });
        await agent.do("click", { name: "Yes" });
        // Until its next poll the page is one row short, and that row is no longer on the second page.
        await agent.do("history", { action: "reload" });
        return agent.do("extract", { next: "›" });
      },
      async check({ letter }, server) {
        const left = JSON.parse(await python(server, "print(json.dumps([job.description for job in letters.jobs]))"));
        assert.deepEqual(left, Array.from({ length: 25 }, (_, n) => `Post, ${n}`).toSpliced(Number(letter.at(-1)), 1));
      },
      async checkReply(_, server, reply) {
        assert.deepEqual(
          reply.match(/[\da-f-]{36}/g),
          JSON.parse(await python(server, "print(json.dumps(letters.job_ids))")),
        );
      },
    },
  ],
};
