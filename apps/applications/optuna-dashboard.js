// A dashboard for parameter searches, with Material UI dialogs, Markdown notes and forms for a person's ratings.

import assert from "node:assert/strict";

/** @typedef {import("../server.js").Server} Server */

const STORAGE = "sqlite:///studies.db";

const MAKE_STUDY = `import optuna, sys
from optuna_dashboard import ChoiceWidget, SliderWidget, TextInputWidget, register_objective_form_widgets
study = optuna.create_study(storage="${STORAGE}", study_name=sys.argv[1], directions=["maximize"] * 3)
register_objective_form_widgets(study, [
    ChoiceWidget(choices=["Good", "Fair", "Poor"], values=[1, 0, -1], description="Handling"),
    SliderWidget(min=1, max=10, step=1, description="Comfort"),
    TextInputWidget(description="Speed in knots"),
])
for _ in range(3):
    study.ask().suggest_float("keel", 1, 3)`;

/** @type {import("../application.js").Application} */
export default {
  title: "Optuna Dashboard 0.20",
  // Version 0.21 reports each successful save as a failure.
  install: (installer) => installer.pip("optuna-dashboard==0.20.0", "optuna==4.6.0"),
  async start(server) {
    await server.run("python", "-c", MAKE_STUDY, "Hulls");
    server.spawn("optuna-dashboard", STORAGE, "--host", "127.0.0.1", "--port", String(server.port));
  },
  jobs: [
    {
      name: "create a study with two objectives and a note",
      inputs: (round) => ({ name: `Rümpfe "${round}" <港>`, note: `# Plan ${round}\n\n- it's "tief"\n  - 潮 & <b>` }),
      async run(agent, { name, note }, server) {
        await agent.steps({ action: "navigate", url: server.url }, { action: "click", name: "Create" });
        await agent.steps(
          { action: "type", name: "Study name", text: name },
          { action: "click", name: "Add" },
          { action: "select_option", role: "combobox", in: "Objective 1", value: "Maximize" },
        );
        await agent.steps({ action: "click", name: "Create", in: "New Study" });
        await agent.steps({ action: "click", role: "link", in: name });
        await agent.steps({ action: "click", name: "Note" });
        await agent.steps({ action: "click", role: "button", in: "Note" });
        await agent.steps({ action: "type", role: "textbox", text: note }, { action: "click", name: "Save" });
      },
      async check({ name, note }, server) {
        const from = (/** @type {string} */ table) => `${table} join studies using (study_id) where study_name = ?`;
        const directions = await server.rows(
          "studies.db",
          `select direction from ${from("study_directions")} order by objective`,
          name,
        );
        const notes = await server.rows(
          "studies.db",
          `select value_json from ${from("study_system_attributes")} and key like '%note_str%'`,
          name,
        );
        assert.deepEqual(
          [directions.map((row) => row.direction), notes.map((row) => JSON.parse(row.value_json))],
          [["MINIMIZE", "MAXIMIZE"], [note]],
        );
      },
    },
    {
      name: "rate a running trial",
      inputs: (round) => ({ study: `Segel-ü${round}`, comfort: String(round + 5), speed: `1${round}.05` }),
      prepare: ({ study }, server) => server.run("python", "-c", MAKE_STUDY, study),
      async run(agent, { study, comfort, speed }, server) {
        await agent.steps(
          { action: "navigate", url: server.url },
          { action: "type", name: "Search study", text: study },
        );
        await agent.steps({ action: "click", role: "link", in: study });
        await agent.steps({ action: "click", name: "Trials (List)" }, { action: "click", name: "Trial 1 Running" });
        await agent.steps(
          { action: "click", name: "Poor" },
          { action: "type", role: "slider", text: comfort },
          { action: "type", role: "textbox", in: "Speed in knots", text: speed },
        );
        await agent.steps({ action: "click", name: "Submit" });
      },
      async check({ study, comfort, speed }, server) {
        const query = `select number, state, value from trial_values join trials using (trial_id)
          join studies using (study_id) where study_name = ? order by objective`;
        assert.deepEqual(
          await server.rows("studies.db", query, study),
          [-1, Number(comfort), Number(speed)].map((value) => ({ number: 1, state: "COMPLETE", value })),
        );
      },
    },
  ],
};
