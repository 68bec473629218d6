// A framework for model demos, with Svelte components whose results come in an event stream.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

const APP = `import json, pathlib, gradio as gr
def store(name, value):
    pathlib.Path(name).write_text(json.dumps(value))
    return "Stored " + name
def book(note, port, cargo, tons, kind, insured, papers):
    return store("booking.json", [note, port, cargo, tons, kind, insured, pathlib.Path(papers).read_text()])
with gr.Blocks(analytics_enabled=False) as app:
    with gr.Tab("Booking"):
        fields = [
            gr.Textbox(label="Note", lines=3),
            gr.Dropdown(["Oslo", "Kiel", "Cork"], label="Port"),
            gr.Dropdown(["Salt", "Tea", "Rope"], value=["Salt"], multiselect=True, label="Cargo"),
            gr.Slider(0, 1000, step=10, label="Tons"),
            gr.Radio(["Ferry", "Tug"], label="Kind"),
            gr.Checkbox(label="Insured"),
            gr.File(label="Papers"),
        ]
        gr.Button("Book").click(book, fields, gr.Markdown())
    with gr.Tab("Fleet"):
        ships = gr.Dataframe([["Tern", "Oslo"], ["Auk", "Kiel"]], headers=["Ship", "Home"], type="array", interactive=True)
        gr.Button("Save").click(lambda rows: store("fleet.json", rows), ships, gr.Markdown())
app.launch(server_name="127.0.0.1", theme=gr.themes.Default(font=["sans-serif"], font_mono=["monospace"]))
`;

/** @type {import("../application.js").Application} */
export default {
  title: "Gradio 6.34",
  install: (installer) => installer.pip("gradio==6.34.*"),
  async start(server) {
    server.write("app.py", APP);
    server.env.GRADIO_ANALYTICS_ENABLED = "False";
    server.env.GRADIO_SERVER_PORT = String(server.port);
    server.env.GRADIO_TEMP_DIR = join(server.data, "uploads");
    server.spawn("python", "app.py");
  },
  jobs: [
    {
      name: "fill in a form with a file",
      inputs: (round) => ({ note: `Berth "${round}"\n    港 & <quay>`, tons: String(300 + round * 10) }),
      prepare: (_inputs, _server, folder) => writeFileSync(join(folder, "papers.txt"), "cleared ⚓\n"),
      run: (agent, { note, tons }, server) =>
        agent.steps(
          { action: "navigate", url: server.url },
          { action: "type", name: "Note", text: note },
          { action: "select_option", name: "Port", value: "Cork" },
          { action: "select_option", name: "Cargo", values: ["Tea", "Rope"] },
          { action: "type", role: "slider", text: tons },
          { action: "click", name: "Tug" },
          { action: "click", name: "Insured" },
          { action: "upload", name: "Click to upload or drop files", paths: ["papers.txt"] },
          { action: "click", name: "Book", check: [{ type: "text", value: "Stored" }] },
        ),
      async check({ note, tons }, server) {
        const booking = [note, "Cork", ["Tea", "Rope"], Number(tons), "Tug", true, "cleared ⚓\n"];
        assert.deepEqual(JSON.parse(server.read("booking.json")), booking);
      },
    },
    {
      name: "edit a grid's cell",
      inputs: (round) => ({ home: `Århus "${round}"` }),
      run: (agent, { home }, server) =>
        agent.steps(
          { action: "navigate", url: server.url },
          { action: "click", role: "tab", name: "Fleet" },
          { action: "type", role: "cell", name: "Home", in: "Auk", text: home },
          { action: "click", name: "Save", check: [{ type: "text", value: "Stored" }] },
        ),
      async check({ home }, server) {
        assert.deepEqual(JSON.parse(server.read("fleet.json")), [
          ["Tern", "Oslo"],
          ["Auk", home],
        ]);
      },
    },
  ],
};
