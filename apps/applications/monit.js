// A process watcher behind HTTP authentication, with layout tables and a form for each button. It reloads its own pages.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** @typedef {import("../server.js").Server} Server */

const SERVICES = [0, 1, 2, 3].flatMap((number) => [`pump-${number}`, `gauge-${number}`]);

// Monit puts each process in a session of its own, so `tail` is told to end with Monit.
const START = `tail --pid="$(cat monit.pid)" -f /dev/null >/dev/null 2>&1 & echo $! > "$1.pid"`;

/** @param {Server} server */
const program = (server) => join(server.installed, "debian/usr/bin/monit");

/** Runs Monit's own client. @param {Server} server @param {string[]} args */
const control = (server, ...args) => server.run(program(server), "-B", "-c", "monitrc", ...args);

/** @param {Server} server */
const unmonitored = async (server) => (await control(server, "summary")).match(/\S+(?= +Not monitored)/g);

/** @param {Server} server */
const stopped = (server) => SERVICES.filter((name) => !existsSync(join(server.data, `${name}.pid`)));

/** Monit does what it is asked in its next cycle. @param {Server} server */
async function startAll(server) {
  for (const name of (await unmonitored(server)) ?? []) await control(server, "start", name);
  for (const limit = Date.now() + 60_000; Date.now() < limit; await sleep(200)) {
    if ((await control(server, "summary")).match(/ OK +Process/g)?.length === SERVICES.length) return;
  }
  assert.fail(`the services did not start:\n${await control(server, "summary")}`);
}

/** @type {import("../application.js").Application} */
export default {
  title: "Monit 5.33",
  install: (installer) => installer.debian("monit=1:5.33.*"),
  async start(server) {
    const { data } = server;
    server.write("start", `cd ${data}; ${START}`);
    server.write("stop", `cd ${data}; kill "$(cat "$1.pid")" && rm "$1.pid"`);
    const watch = (/** @type {string} */ name) => `check process ${name} with pidfile ${data}/${name}.pid
  start program = "/bin/sh ${data}/start ${name}"
  stop program = "/bin/sh ${data}/stop ${name}"`;
    // It reports to no one unless `set mmonit` or `set mailserver` is given.
    server.write(
      "monitrc",
      `set daemon 2
set log ${data}/monit.log
set pidfile ${data}/monit.pid
set httpd port ${server.port} address 127.0.0.1 allow ${server.username}:"${server.password}"
set idfile ${data}/monit.id
set statefile ${data}/monit.state
${SERVICES.map(watch).join("\n")}
`,
    );
    await server.run("chmod", "600", "monitrc");
    server.spawn(program(server), "-I", "-c", `${data}/monitrc`);
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: server.url }, { action: "login" }),
  jobs: [
    {
      name: "stop one service of several",
      inputs: (round) => ({ name: `pump-${round % 4}` }),
      prepare: (_, server) => startAll(server),
      async run(agent, { name }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("click", { name });
        await agent.do("click", { name: "Stop service" });
        await agent.do("wait", { text: "Enable monitoring" });
      },
      async check({ name }, server) {
        assert.deepEqual([await unmonitored(server), stopped(server)], [[name], [name]]);
      },
    },
    {
      name: "stop watching a service and read the log",
      inputs: (round) => ({ name: `gauge-${round % 4}` }),
      prepare: (_, server) => startAll(server),
      async run(agent, { name }, server) {
        await agent.steps(
          { action: "navigate", url: server.url },
          { action: "click", name },
          { action: "click", name: "Disable monitoring", check: [{ type: "text", value: "Enable monitoring" }] },
          { action: "click", name: "Home" },
          { action: "click", name: "running" },
          { action: "click", name: "Go", nth: 3 },
        );
        return agent.do("read_text", { maxChars: 50_000 });
      },
      async check({ name }, server) {
        assert.deepEqual([await unmonitored(server), stopped(server)], [[name], []]);
      },
      checkReply: async ({ name }, _, reply) => assert(reply.includes(`'${name}' unmonitor action done`), reply),
    },
  ],
};
