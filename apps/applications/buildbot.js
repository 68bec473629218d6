// A build server, whose React page follows builds over a WebSocket and makes its forms from a schema.

import assert from "node:assert/strict";

/** @typedef {import("../server.js").Server} Server */

/** @param {Server} server */
const settings = ({ port, url, username, password }) => `from buildbot.plugins import schedulers, steps, util, worker
def builder(name, command):
    return util.BuilderConfig(name=name, workernames=["quay"], factory=util.BuildFactory([steps.ShellCommand(name="work", command=command, logEnviron=False)]))
BuildmasterConfig = {
    "title": "Harbour",
    "titleURL": "${url}/",
    "buildbotURL": "${url}/",
    "buildbotNetUsageData": None,
    "protocols": {"null": {}},
    "workers": [worker.LocalWorker("quay")],
    "builders": [builder("package", ["echo", util.Interpolate("Packed for %(prop:target)s")])],
    "schedulers": [
        schedulers.ForceScheduler(name="release", buttonName="Release", builderNames=["package"], properties=[
            util.TextParameter(name="notes", label="Release notes"),
            util.ChoiceStringParameter(name="target", label="Target", choices=["amd64", "arm64", "riscv64"], default="amd64"),
            util.ChoiceStringParameter(name="formats", label="Formats", choices=["deb", "rpm", "tar"], default=["tar"], multiple=True),
            util.IntParameter(name="jobs", label="Parallel jobs", default=1),
            util.BooleanParameter(name="sign", label="Sign packages"),
        ]),
    ],
    "www": {"port": "tcp:${port}:interface=127.0.0.1", "avatar_methods": [], "auth": util.UserPasswordAuth({"${username}": "${password}"})},
}`;

/** @param {Server} server @param {string} path @returns {Promise<any>} */
const api = async ({ url }, path) => (await fetch(`${url}/api/v2/${path}`)).json();

/** @type {import("../application.js").Application} */
export default {
  title: "Buildbot 4.3",
  install: (installer) => installer.pip("buildbot==4.3.0", "buildbot-www==4.3.0", "buildbot-worker==4.3.0"),
  async start(server) {
    server.write("master.cfg", settings(server));
    await server.run("buildbot", "create-master", ".");
    server.spawn("buildbot", "start", "--nodaemon", ".");
  },
  async signIn(agent, server) {
    await agent.steps({ action: "navigate", url: server.url }, { action: "click", name: "Anonymous" });
    await agent.steps({ action: "click", name: "Login" }, { action: "login" });
  },
  jobs: [
    {
      name: "force a build with parameters",
      inputs: (round) => ({
        reason: `Ausgabe "${round}" <港>`,
        notes: `Neu in ${round}:\n\n  * it's "größer"\n  * 潮 & more`,
        target: ["amd64", "arm64", "riscv64"][round % 3],
        jobs: String(round + 10),
      }),
      async run(agent, { reason, notes, target, jobs }, server) {
        await agent.steps(
          { action: "navigate", url: `${server.url}/#/builders` },
          { action: "click", name: "package" },
          { action: "click", name: "Release" },
        );
        await agent.steps(
          { action: "type", name: "reason", text: reason },
          { action: "type", name: "Release notes", text: notes },
          { action: "select_option", name: "Target", value: target },
          { action: "click", name: "Remove tar" },
          { action: "select_option", name: "Formats", values: ["deb", "rpm"] },
          { action: "type", name: "Parallel jobs", text: jobs },
          { action: "click", name: "Sign packages" },
        );
        await agent.steps({ action: "click", name: "Start build" });
        await agent.steps({ action: "wait", text: "Success" });
      },
      async check({ reason, notes, target, jobs }, server) {
        const [build] = (await api(server, "builds?order=-buildid&limit=1&property=*")).builds;
        const values = ["reason", "notes", "target", "formats", "jobs", "sign"].map(
          (key) => build.properties[key]?.[0],
        );
        assert.deepEqual([build.results, ...values], [0, reason, notes, target, ["deb", "rpm"], Number(jobs), true]);
      },
    },
    {
      name: "pause a worker with a reason",
      inputs: (round) => ({ reason: `Plattentausch "${round}"\n港 & <quay>` }),
      async prepare(_, { url }) {
        const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "unpause", params: {} });
        await fetch(`${url}/api/v2/workers/1`, {
          method: "POST",
          headers: { "content-type": "application/json" },
          body,
        });
      },
      async run(agent, { reason }, server) {
        await agent.steps({ action: "navigate", url: `${server.url}/#/workers` }, { action: "click", name: "quay" });
        await agent.steps(
          { action: "click", name: "Actions..." },
          { action: "type", name: "Reason", text: reason },
          { action: "click", name: "Pause" },
        );
      },
      async check({ reason }, server) {
        const [worker] = (await api(server, "workers/quay")).workers;
        assert.deepEqual([worker.paused, worker.pause_reason], [true, reason]);
      },
    },
  ],
};
