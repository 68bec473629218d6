// A dashboard of experiments in React, with a virtual grid, menus and dialogs.

import assert from "node:assert/strict";

/** @typedef {import("../server.js").Server} Server */

/** A POST if it has a body. @param {Server} server @param {string} path @param {object} [body] @returns {Promise<any>} */
async function api(server, path, body) {
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`${server.url}/api/2.0/mlflow/${path}`, body && post);
  assert(response.ok, `${path} gave ${response.status}`);
  return response.json();
}

/** @type {import("../application.js").Application} */
export default {
  title: "MLflow 2.22",
  install: (installer) => installer.pip("mlflow==2.22.*", "sqlalchemy==2.0.*", "setuptools<81"),
  async start(server) {
    const address = ["--host", "127.0.0.1", "--port", String(server.port)];
    // Without threads, a connection that the browser opens in advance blocks the worker.
    const workers = ["--workers", "1", "--gunicorn-opts", "--threads 8"];
    server.spawn("mlflow", "server", "--backend-store-uri", "sqlite:///mlflow.db", ...workers, ...address);
    await server.answers();
    for (let n = 1; n <= 12; n += 1) {
      const { run } = await api(server, "runs/create", {
        experiment_id: "0",
        run_name: `tide-${n}`,
        start_time: 1.7e12 + n,
      });
      const { run_id } = run.info;
      const metrics = [{ key: "loss", value: (n * 37) % 100, timestamp: 1.7e12 }];
      await api(server, "runs/log-batch", { run_id, metrics, params: [{ key: "depth", value: String(n) }] });
      await api(server, "runs/update", { run_id, status: "FINISHED" });
    }
  },
  jobs: [
    {
      name: "tag and describe a run",
      inputs: (round) => ({
        run: `tide-${round}`,
        key: `crew${round}`,
        value: `Ærø "${round}"`,
        note: `# Lauf ${round}\n\n- 潮\n    - "tief"`,
      }),
      run: (agent, { run, key, value, note }, server) =>
        agent.steps(
          { action: "navigate", url: server.url },
          { action: "click", role: "link", name: run },
          { action: "click", name: "Add tags" },
          { action: "type", role: "combobox", text: key },
          { action: "click", name: `Add tag "${key}"` },
          { action: "type", name: "Value", text: value },
          { action: "click", role: "button", name: "Add tag" },
          { action: "click", name: "Save tags" },
          { action: "click", role: "button", name: "Edit description" },
          { action: "type", role: "textbox", nth: 1, text: note },
          { action: "click", name: "Save" },
        ),
      async check({ run, key, value, note }, server) {
        const query = "select key, value from tags join runs using (run_uuid) where name = ? order by key";
        assert.deepEqual(await server.rows("mlflow.db", query, run), [
          { key, value },
          { key: "mlflow.note.content", value: note },
          { key: "mlflow.runName", value: run },
        ]);
      },
    },
    {
      name: "delete a run, then restore and rename it",
      inputs: (round) => ({ run: `tide-${13 - round}`, name: `Flut "${round}" 潮` }),
      async run(agent, { run, name }, server) {
        const select = { action: "click", role: "checkbox", in: run, nth: 1 };
        await agent.steps(
          { action: "navigate", url: server.url },
          select,
          { action: "click", name: "Delete" },
          { action: "click", role: "button", name: "Delete", in: "will be deleted" },
          { action: "select_option", name: "State, selected option: Active", value: "Deleted" },
          select,
          { action: "click", name: "Restore" },
          { action: "click", role: "button", name: "Restore", in: "will be restored" },
          { action: "select_option", name: "State, selected option: Deleted", value: "Active" },
          select,
          { action: "click", name: "Rename" },
          { action: "type", name: "New run name", text: name },
          { action: "click", name: "Save" },
        );
      },
      async check({ run, name }, server) {
        const query = "select name, lifecycle_stage from runs where name in (?, ?)";
        assert.deepEqual(await server.rows("mlflow.db", query, run, name), [{ name, lifecycle_stage: "active" }]);
      },
    },
    {
      name: "filter the runs and read a metric of each",
      inputs: (round) => ({ filter: `metrics.loss > ${40 + round * 15}` }),
      async run(agent, { filter }, server) {
        const search = { action: "type", role: "combobox", nth: 1, submit: true };
        await agent.steps(
          { action: "navigate", url: server.url },
          { ...search, text: filter },
          { action: "click", name: "Columns" },
          { action: "click", name: "loss" },
        );
        const text = await agent.do("read_text", {});
        // The page would keep its columns and its filter for the next job.
        await agent.steps({ action: "click", ref: agent.ref('clickable "loss"') }, { ...search, text: "" });
        return text;
      },
      async checkReply({ filter }, server, text) {
        const query =
          "select name, value from runs join metrics using (run_uuid) where value > ? order by start_time desc";
        const rows = await server.rows("mlflow.db", query, filter.split(" > ")[1]);
        assert.deepEqual(
          [...text.matchAll(/^> \|.*\| (tide-\d+|Flut [^|]*) \|.*\| (\d+) \|$/gm)].map((match) => [
            match[1],
            Number(match[2]),
          ]),
          rows.map(Object.values),
        );
      },
    },
  ],
};
