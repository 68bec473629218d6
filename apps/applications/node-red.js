// A flow editor, whose nodes and wires are one SVG drawing, with Monaco for code.

import assert from "node:assert/strict";

/** @typedef {import("../operator.js").Operator} Operator */
/** @typedef {import("../server.js").Server} Server */

const SENDER = { name: "Sender", props: [{ p: "payload" }], payloadType: "str", payload: "Ebbe", wires: [["log"]] };
const FLOW = [
  { id: "tides", type: "tab", label: "Tides" },
  { id: "sender", type: "inject", z: "tides", x: 150, y: 100, repeat: "", crontab: "", ...SENDER },
  { id: "log", type: "debug", z: "tides", x: 400, y: 100, name: "Log", active: true, tosidebar: true, wires: [] },
];
const DEPLOY = { action: "click", name: "Deploy", check: [{ type: "text", value: "Successfully deployed" }] };

/** @param {Server} server @returns {Record<string, any>[]} */
const deployed = (server) => JSON.parse(server.read("flows.json"));

/** @param {Operator} agent @param {Server} server */
const open = (agent, server) =>
  agent.steps({ action: "navigate", url: server.url }, { action: "wait", text: "Sender", timeoutMs: 30_000 });

/** Drags a node out of the palette. Its parts have no names. @param {Operator} agent @param {string} name @param {number} dx */
async function place(agent, name, dx) {
  const reply = await agent.steps({ action: "drag", from: { role: "draggable", name }, dx, dy: 0 });
  const ports = reply.match(/e\d+(?=\] .*hint="red-ui-flow-port-)/g) ?? [];
  return { body: agent.ref('hint="red-ui-flow-node"', reply), ports };
}

/** @type {import("../application.js").Application} */
export default {
  title: "Node-RED 4.1",
  install: (installer) => installer.npm("node-red@4.1"),
  async start(server) {
    const settings = {
      uiHost: "127.0.0.1",
      uiPort: server.port,
      flowFile: "flows.json",
      credentialSecret: false,
      telemetry: { enabled: false, updateNotification: false },
      externalModules: { palette: { allowInstall: false } },
      editorTheme: { tours: false, palette: { catalogues: [] } },
    };
    server.write("settings.js", `module.exports = ${JSON.stringify(settings)};`);
    server.write("flows.json", JSON.stringify(FLOW));
    server.spawn("node-red", "--userDir", server.data);
  },
  jobs: [
    {
      name: "build and deploy a flow",
      inputs: (round) => ({
        name: `Gezeiten "${round}"`,
        code: `if (msg.payload) {\n    msg.payload = { höhe: [${round}, "潮"] };\n}\nreturn msg;`,
      }),
      // A new node's name has a number, which counts the nodes of earlier runs.
      async prepare(_, server) {
        const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(FLOW) };
        assert((await fetch(`${server.url}/flows`, request)).ok);
      },
      async run(agent, { name, code }, server) {
        await open(agent, server);
        await agent.click('hint="fa-plus"');
        const inject = await place(agent, "inject", 250);
        const middle = await place(agent, "function", 450);
        const debug = await place(agent, "debug", 650);
        await agent.steps(
          { action: "drag", from: inject.ports[0], to: middle.ports[0] },
          { action: "drag", from: middle.ports[1], to: debug.ports[0] },
          { action: "click", ref: middle.body, double: true },
          { action: "type", role: "textbox", name: "Name", text: name },
          { action: "type", name: "Editor content", text: code },
          { action: "click", name: "Done" },
          DEPLOY,
        );
      },
      async check({ name, code }, server) {
        const nodes = deployed(server);
        const { z } = nodes.find((node) => node.name === name) ?? assert.fail(`no node is called ${name}`);
        const [inject, middle, debug, ...others] = nodes.filter((node) => node.z === z);
        assert.deepEqual([inject.type, middle.func, debug.type, others], ["inject", code, "debug", []]);
        assert.deepEqual([inject.wires, middle.wires], [[[middle.id]], [[debug.id]]]);
      },
    },
    {
      name: "send a message and read it in the sidebar",
      inputs: (round) => ({ payload: `Flut um ${round} Uhr, 満潮 <b>` }),
      async run(agent, { payload }, server) {
        await open(agent, server);
        await agent.click('hint="#debug"');
        const form = await agent.steps({ action: "click", role: "text", name: "Sender", double: true });
        // The payload's field has no name, and follows the button that gives its type.
        const [, ref] = /button "string"\n.*\[(e\d+)\] textbox/.exec(form) ?? [];
        await agent.steps({ action: "type", ref, text: payload }, { action: "click", name: "Done" }, DEPLOY);
        await agent.click('in "Sender" hint="red-ui-flow-node-button');
        await agent.do("wait", { text: "msg.payload" });
        return agent.do("snapshot");
      },
      async check({ payload }, server) {
        assert.equal(deployed(server).find((node) => node.id === "sender")?.payload, payload);
      },
      async checkReply({ payload }, _, reply) {
        assert(reply.includes(payload), "the reply lacks the message");
      },
    },
  ],
};
