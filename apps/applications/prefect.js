// A workflow server in React, with searchable multi-selects, tag fields, a JSON editor in a dialog and a wizard.

import assert from "node:assert/strict";

/** @typedef {import("../server.js").Server} Server */

/** @param {Server} server @param {string} path @param {object} [body] @returns {Promise<any>} */
async function api({ url }, path, body) {
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`${url}/api/${path}`, body && post);
  assert(response.ok, `${path}: ${response.status}`);
  return response.json();
}

/** @type {import("../application.js").Application} */
export default {
  title: "Prefect 3.10",
  install: (installer) => installer.pip("prefect==3.10.0"),
  async start(server) {
    Object.assign(server.env, {
      DO_NOT_TRACK: "1",
      PREFECT_HOME: server.data,
      PREFECT_API_URL: `${server.url}/api`,
      PREFECT_SERVER_ANALYTICS_ENABLED: "false",
      PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: "false",
      PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: "false",
      PREFECT_UI_STATIC_DIRECTORY: `${server.data}/ui`,
    });
    server.spawn("prefect", "server", "start", "--host", "127.0.0.1", "--port", String(server.port), "--no-services");
  },
  jobs: [
    {
      name: "edit a variable's JSON and tag it",
      inputs: (round) => ({
        name: `tides_${round}`,
        value: JSON.stringify({ port: `Küste "${round}" 潮`, heights: [round, 2.5] }, null, 2),
        tag: `harbour-${round}`,
      }),
      async prepare({ name }, server) {
        for (const each of [name, `${name}_old`])
          await api(server, "variables/", { name: each, value: { port: "Kiel" } });
      },
      async run(agent, { name, value, tag }, server) {
        await agent.do("navigate", { url: `${server.url}/variables` });
        await agent.do("click", { name: "Open menu", in: name });
        await agent.do("click", { name: "Edit" });
        await agent.do("type", { name: "Value", text: value });
        await agent.do("type", { name: "Enter tags", text: tag, submit: true });
        await agent.do("click", { name: "Save" });
      },
      async check({ name, value, tag }, server) {
        const saved = await api(server, `variables/name/${name}`);
        assert.deepEqual([saved.value, saved.tags], [JSON.parse(value), [tag]]);
        assert.deepEqual((await api(server, `variables/name/${name}_old`)).value, { port: "Kiel" });
      },
    },
    {
      name: "make an automation for stuck runs",
      inputs: (round) => ({
        name: `Stuck "${round}" 港`,
        flow: `load-${round}`,
        state: ["Running", "Late", "Pending"][round % 3],
        minutes: String(round * 15),
        message: `Gave up on Å's run ${round}`,
      }),
      async prepare({ flow }, server) {
        for (const name of [`${flow}-again`, flow]) await api(server, "flows/", { name });
      },
      async run(agent, { name, flow, state, minutes, message }, server) {
        await agent.do("navigate", { url: `${server.url}/automations/create` });
        await agent.do("select_option", { name: "Trigger Template", value: "Flow run state" });
        await agent.do("select_option", { name: "All flows", value: flow });
        await agent.do("select_option", { name: "select posture", value: "Stays in" });
        await agent.do("select_option", { name: "Any state", values: [state, "Paused"] });
        await agent.do("select_option", { name: "Duration unit", value: "Minutes" });
        await agent.do("type", { name: "Duration quantity", text: minutes });
        await agent.do("click", { name: "Next" });
        await agent.do("select_option", { name: "select action", value: "Change flow run's state" });
        await agent.do("fill_form", {
          fields: [
            { name: "select state", value: "Failed" },
            { name: "Message", value: message },
          ],
        });
        await agent.do("click", { name: "Next" });
        await agent.do("type", { name: "Automation Name", text: name });
        await agent.do("click", { name: "Save" });
      },
      async check({ name, flow, state, minutes, message }, server) {
        const [{ trigger, actions }] = await api(server, "automations/filter", {
          automations: { name: { any_: [name] } },
        });
        const { id } = await api(server, `flows/name/${flow}`);
        assert.deepEqual([trigger.posture, trigger.within], ["Proactive", Number(minutes) * 60]);
        assert.deepEqual(trigger.after.sort(), [state, "Paused"].map((each) => `prefect.flow-run.${each}`).sort());
        assert.deepEqual(JSON.stringify(trigger.match_related).match(/prefect\.flow\.[\w-]+/g), [`prefect.flow.${id}`]);
        assert.deepEqual([actions.length, actions[0].state, actions[0].message], [1, "FAILED", message]);
      },
    },
  ],
};
