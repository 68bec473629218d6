// A monitor of Celery's workers and tasks, behind HTTP authentication.

import assert from "node:assert/strict";
import { freePort } from "../server.js";

/** @typedef {import("../server.js").Server} Server */

const TASKS = `import os, time, celery
address = f"redis://127.0.0.1:{os.environ['REDIS_PORT']}"
app = celery.Celery("tasks", broker=address, backend=address)
app.conf.update(worker_send_task_events=True, task_send_sent_event=True, task_track_started=True)
@app.task
def sound(place):
    time.sleep(3600)
@app.task
def greet(place):
    return place`;

const START_TWO = `for task in app.control.inspect(limit=1, timeout=10).active()["pilot@harbour"]:
    app.control.revoke(task["id"], terminate=True)
started = [sound.delay(place) for place in [sys.argv[1], "Kiel"]]
for n in range(16):
    greet.delay(f"Quay {n}").get(timeout=30)
assert [task.state for task in started] == ["STARTED", "STARTED"]
json.dump([task.id for task in started], open("started.json", "w"))`;

const READ_STATES = `first, second = map(app.AsyncResult, json.load(open("started.json")))
first.get(timeout=10, propagate=False)
print(json.dumps([first.state, second.state]))`;

const READ_WORKER = `worker = app.control.inspect(limit=1, timeout=10)
print(json.dumps([worker.registered("rate_limit")["pilot@harbour"],
                  [queue["name"] for queue in worker.active_queues()["pilot@harbour"]]]))`;

/** @param {Server} server @param {string} script @param {string[]} args */
const python = (server, script, ...args) =>
  server.run("python", "-c", `import json, sys, time\nfrom tasks import *\n${script}`, ...args);

/** @type {import("../application.js").Application} */
export default {
  title: "Flower 2.2",
  async install(installer) {
    await installer.pip("flower==2.2.0", "celery[redis]==5.*");
    await installer.conda("redis-server=8.8.0");
  },
  async start(server) {
    // It has no telemetry and looks for no updates.
    const port = String(await freePort());
    server.env.REDIS_PORT = port;
    server.env.FLOWER_BASIC_AUTH = `${server.username}:${server.password}`;
    server.write("tasks.py", TASKS);
    server.spawn("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "");
    server.spawn("celery", "-A", "tasks", "worker", "-n", "pilot@harbour", "-c", "3", "--without-mingle");
    await python(server, "assert any(app.control.ping(limit=1) for _ in range(60))");
    server.spawn("celery", "-A", "tasks", "flower", "--address=127.0.0.1", `--port=${server.port}`);
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: server.url }, { action: "login" }),
  jobs: [
    {
      name: "give a worker a queue and a rate limit",
      inputs: (round) => ({ queue: `küste-${round}`, rate: String(round + 170) }),
      // A task's limit becomes a part of its name on the page.
      prepare: (_, server) => python(server, 'app.control.rate_limit("tasks.sound", None, reply=True, limit=1)'),
      async run(agent, { queue, rate }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("click", { name: "Worker pilot@harbour" });
        await agent.do("click", { name: "Queues" });
        await agent.do("type", { name: "New consumer", text: queue });
        await agent.do("click", { name: "Add" });
        await agent.do("click", { name: "Limits" });
        await agent.do("type", { name: "Rate limit for tasks.sound", text: rate });
        await agent.do("click", { name: "Apply", in: "tasks.sound" });
      },
      async check({ queue, rate }, server) {
        const [tasks, queues] = JSON.parse(await python(server, READ_WORKER));
        assert.deepEqual(tasks, ["tasks.greet", `tasks.sound [rate_limit=${rate}]`]);
        assert(queues.includes(queue), String(queues));
      },
    },
    {
      name: "find a running task and terminate it",
      inputs: (round) => ({ place: `Möwe-${round}` }),
      prepare: ({ place }, server) => python(server, START_TWO, place),
      async run(agent, { place }, server) {
        await agent.do("navigate", { url: `${server.url}/tasks` });
        await agent.do("type", { name: "Search tasks", text: place, submit: true });
        await agent.do("click", { role: "link", in: "STARTED", nth: 2 });
        await agent.do("click", { name: "Terminate" });
      },
      check: async (_, server) =>
        assert.deepEqual(JSON.parse(await python(server, READ_STATES)), ["REVOKED", "STARTED"]),
    },
  ],
};
