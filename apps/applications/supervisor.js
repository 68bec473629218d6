// A process manager behind HTTP authentication, with a list of links in each row and logs that open in tabs.

import assert from "node:assert/strict";

/** @typedef {import("../server.js").Server} Server */

const LOG = 'High "water" <b>潮</b> & Küste\n  it\'s 9 m\n';

/** @param {number} round */
const pump = (round) => `pump-Küste-${round % 4}`;

/** @param {Server} server @param {string[]} args */
const control = (server, ...args) => server.run("supervisorctl", "-c", "supervisord.conf", ...args);

/** @type {import("../application.js").Application} */
export default {
  title: "Supervisor 4.3",
  install: (installer) => installer.pip("supervisor==4.3.0"),
  async start(server) {
    const account = `username = ${server.username}\npassword = ${server.password}`;
    server.write("tides.txt", LOG);
    // Each `cat` waits on its input, and so ends with Supervisor.
    server.write(
      "supervisord.conf",
      `[supervisord]\nnodaemon = true\nchildlogdir = ${server.data}
[inet_http_server]\nport = 127.0.0.1:${server.port}\n${account}
[supervisorctl]\nserverurl = ${server.url}\n${account}
[rpcinterface:supervisor]\nsupervisor.rpcinterface_factory = supervisor.rpcinterface:make_main_rpcinterface
[program:gauge]\ncommand = cat tides.txt -\nstdout_logfile = tides.log\nstartsecs = 0
${[0, 1, 2, 3].map((round) => `[program:${pump(round)}]\ncommand = cat\nstartsecs = 0`).join("\n")}\n`,
    );
    server.spawn("supervisord", "-c", "supervisord.conf");
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: server.url }, { action: "login" }),
  jobs: [
    {
      name: "stop one process of several",
      inputs: (round) => ({ name: pump(round) }),
      // Supervisor starts a process, but cuts its answer short if the name is not ASCII.
      prepare: (_, server) =>
        control(server, "start", "all").catch((error) => assert.match(error.stdout, /ExpatError/)),
      async run(agent, { name }, server) {
        await agent.steps({ action: "navigate", url: server.url }, { action: "click", name: "Stop", in: name });
      },
      async check({ name }, server) {
        // The exit status is 3 while a process is stopped.
        const status = await control(server, "status").catch((error) => error.stdout);
        assert.deepEqual(status.match(/^\S+(?= +STOPPED)/gm), [name]);
      },
    },
    {
      name: "read a log in its tab and clear it",
      inputs: () => ({}),
      prepare: (_, server) => control(server, "restart", "gauge"),
      async run(agent, _, server) {
        await agent.do("navigate", { url: server.url });
        const reply = await agent.do("click", { name: "gauge" });
        await agent.steps({ action: "close_tab" }, { action: "click", name: "Clear Log", in: "gauge" });
        return reply;
      },
      check: async (_, server) => assert.equal(server.read("tides.log"), ""),
      checkReply: async (_, __, reply) => assert(reply.includes(LOG.replace(/^(?=.)/gm, "> ")), reply),
    },
  ],
};
