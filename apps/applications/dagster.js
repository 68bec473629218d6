// A data orchestrator in React and Blueprint, with a YAML editor, virtual lists and logs that come over a WebSocket.

import assert from "node:assert/strict";

/** @typedef {import("../server.js").Server} Server */

const DEFINITIONS = `import json, pathlib
import dagster as dg

class Report(dg.Config):
    title: str
    days: int = 7

@dg.op
def write_report(config: Report):
    pathlib.Path(f"report-{config.days}.json").write_text(json.dumps({"title": config.title}))

@dg.job
def tide_report():
    write_report()

@dg.asset(partitions_def=dg.DynamicPartitionsDefinition(name="ports"))
def soundings():
    pass

definitions = dg.Definitions(jobs=[tide_report], assets=[soundings])
`;

const SETTINGS = `telemetry:
  enabled: false
nux:
  enabled: false
run_coordinator:
  module: dagster.core.run_coordinator
  class: DefaultRunCoordinator
`;

/** The runs that have a tag. @param {Server} server @param {string} key @param {string} value */
function runs(server, key, value) {
  const query = "select status from runs join run_tags using (run_id) where key = ? and value = ?";
  return server.rows("history/runs.db", query, key, value);
}

/** @type {import("../application.js").Application} */
export default {
  title: "Dagster 1.13",
  install: (installer) => installer.pip("dagster-webserver==1.13.33"),
  async start(server) {
    server.write("harbour.py", DEFINITIONS);
    server.write("dagster.yaml", SETTINGS);
    Object.assign(server.env, { DAGSTER_HOME: server.data, DAGSTER_DISABLE_TELEMETRY: "1" });
    server.spawn("dagster-webserver", "-f", "harbour.py", "--host", "127.0.0.1", "--port", String(server.port));
  },
  jobs: [
    {
      name: "launch a run with YAML and a tag",
      inputs: (round) => ({ title: `Küste ${round} 潮`, days: String(round + 360), port: `Kiel-${round}` }),
      async run(agent, { title, days, port }, server) {
        const page = await agent.do("navigate", {
          url: `${server.url}/locations/harbour.py/jobs/tide_report/playground`,
        });
        const text = `ops:\n  write_report:\n    config:\n      title: ${title}\n      days: ${days}`;
        // Marlin records this nameless editor by its text, which Dagster remembers, so a replay does not find it.
        await agent.do("type", { ref: agent.ref("multiline", page), text });
        await agent.do("click", { name: "edit Edit tags" });
        await agent.do("fill_form", {
          fields: [
            { name: "Tag Key", value: "port" },
            { name: "Tag Value", value: port },
          ],
        });
        await agent.do("click", { name: "Apply" });
        await agent.do("click", { name: "open_in_new Launch Run" });
        await agent.do("wait", { text: "RUN_SUCCESS", timeoutMs: 40_000 });
      },
      async check({ title, days, port }, server) {
        assert.deepEqual(JSON.parse(server.read(`report-${days}.json`)), { title });
        assert.deepEqual(await runs(server, "port", port), [{ status: "SUCCESS" }]);
      },
    },
    {
      name: "add a partition and materialize it",
      inputs: (round) => ({ port: `Tromsø-${round}` }),
      async run(agent, { port }, server) {
        await agent.do("navigate", { url: `${server.url}/assets/soundings` });
        await agent.do("click", { name: "materialization Materialize…" });
        await agent.do("click", { name: "add Add a partition" });
        await agent.do("type", { name: "name", text: port });
        await agent.do("click", { name: "Save" });
        await agent.do("click", { name: "Launch 1 run" });
        await agent.do("click", { name: "View" });
        await agent.do("wait", { text: "RUN_SUCCESS", timeoutMs: 40_000 });
      },
      async check({ port }, server) {
        assert.deepEqual(await runs(server, "dagster/partition", port), [{ status: "SUCCESS" }]);
      },
    },
  ],
};
