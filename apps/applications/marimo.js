// A reactive notebook, with CodeMirror cells and widgets in shadow roots.

import assert from "node:assert/strict";

const SETTINGS = `[runtime]
auto_instantiate = true
`;

/** @param {string[]} cells The last line of each returns the names that it defines. */
const notebook = (...cells) =>
  `import marimo\napp = marimo.App()\n\n${cells.map((cell) => `@app.cell\ndef _():\n${cell.replace(/^/gm, "    ")}\n\n`).join("")}`;

const DEPTHS = notebook("depths = [4, 9, 12]\nreturn (depths,)");

// Its last message is in two parts, so that only the output holds it and the code on the page does not.
const SURVEY = notebook(
  "import json, pathlib\nimport marimo as mo\nreturn (json, mo, pathlib)",
  `buoys = mo.ui.table([{"buoy": f"Buoy {n}", "depth": n * 7 % 31} for n in range(1, 41)])
buoys
return (buoys,)`,
  `form = mo.ui.dictionary({
    "state": mo.ui.dropdown(["sound", "adrift", "unlit"], label="State", searchable=True),
    "urgency": mo.ui.slider(1, 10, label="Urgency"),
    "remark": mo.ui.text_area(label="Remark"),
}).form()
form
return (form,)`,
  `mo.stop(form.value is None)
pathlib.Path("report.json").write_text(json.dumps({"buoys": [row["buoy"] for row in buoys.value], **form.value}))
mo.md("Report " + "filed")
return`,
);

/** @type {import("../application.js").Application} */
export default {
  title: "marimo 0.26",
  install: (installer) => installer.pip("marimo==0.26.1"),
  async start(server) {
    server.env.MARIMO_SKIP_UPDATE_CHECK = "1";
    server.write(".config/marimo/marimo.toml", SETTINGS);
    server.spawn("marimo", "edit", "--headless", "--no-token", "--host", "127.0.0.1", "--port", String(server.port));
  },
  jobs: [
    {
      name: "add a cell, run it and save",
      inputs: (round) => ({
        file: `depths${round}.py`,
        code: `for depth in depths:\n    print("Tiefe ü", depth * 1${round})`,
      }),
      prepare: ({ file }, server) => server.write(file, DEPTHS),
      async run(agent, { file, code }, server) {
        await agent.do("navigate", { url: `${server.url}/?file=${file}` });
        await agent.do("click", { name: "Python" });
        await agent.do("type", { role: "textbox", nth: 2, text: code });
        await agent.do("press", { key: "Control+Enter" });
        await agent.do("press", { key: "Control+s" });
      },
      async check({ file, code }, server) {
        assert(server.read(file).includes(code.replace(/^/gm, "    ")), server.read(file));
      },
    },
    {
      name: "pick a row and send a form of widgets",
      inputs: (round) => ({
        file: `survey${round}.py`,
        buoy: `Buoy 2${round}`,
        urgency: String(round + 5),
        remark: `It's "tief" ${round}\n潮 & <b>`,
      }),
      prepare: ({ file }, server) => server.write(file, SURVEY),
      async run(agent, { file, buoy, urgency, remark }, server) {
        await agent.do("navigate", { url: `${server.url}/?file=${file}` });
        await agent.do("wait", { text: "Buoy 10" });
        await agent.do("type", { name: "Search table", text: buoy });
        await agent.do("click", { role: "checkbox", in: buoy });
        await agent.do("select_option", { name: "State", value: "adrift" });
        await agent.steps(
          { action: "type", name: "Urgency", text: urgency },
          { action: "type", name: "Remark", text: remark },
          { action: "click", name: "Submit", check: [{ type: "text", value: "Report filed" }] },
        );
      },
      async check({ buoy, urgency, remark }, server) {
        const wanted = { buoys: [buoy], state: "adrift", urgency: Number(urgency), remark };
        assert.deepEqual(JSON.parse(server.read("report.json")), wanted);
      },
    },
  ],
};
