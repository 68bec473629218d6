// A framework for dashboards, with searchable dropdowns, a range slider, a date picker and an editable, paged table.

import assert from "node:assert/strict";

const APP = `import json, pathlib, sys
from dash import Dash, Input, Output, State, callback, dash_table, dcc, html

def layout():
    cargo = json.loads(pathlib.Path("cargo.json").read_text())
    order = [
        html.Label("Ports", htmlFor="ports"),
        dcc.Dropdown([f"Port {n}" for n in range(1, 151)], ["Port 2"], multi=True, id="ports"),
        html.Label("Tons", htmlFor="tons"),
        dcc.RangeSlider(0, 1000, 10, value=[100, 900], id="tons"),
        html.Label("Departure", htmlFor="day"),
        dcc.DatePickerSingle(id="day", display_format="YYYY-MM-DD"),
        dcc.Checklist(["Cooled", "Insured"], [], id="extras"),
        html.Button("Order", id="order"),
        html.P(id="ordered"),
    ]
    columns = [{"id": key, "name": key.title()} for key in cargo[0]]
    table = dash_table.DataTable(cargo, columns, id="cargo", editable=True, filter_action="native", page_size=10)
    stock = [table, html.Button("Save", id="save"), html.P(id="saved")]
    return dcc.Tabs([dcc.Tab(order, label="Charter"), dcc.Tab(stock, label="Cargo")])

@callback(Output("ordered", "children"), Input("order", "n_clicks"), State("ports", "value"), State("tons", "value"),
          State("day", "date"), State("extras", "value"), prevent_initial_call=True)
def order(_, *values):
    pathlib.Path("order.json").write_text(json.dumps(values))
    return "Order sent"

@callback(Output("saved", "children"), Input("save", "n_clicks"), State("cargo", "data"), prevent_initial_call=True)
def save(_, rows):
    pathlib.Path("cargo.json").write_text(json.dumps(rows))
    return "Cargo saved"

app = Dash(title="Harbour")
app.layout = layout
app.run(host="127.0.0.1", port=int(sys.argv[1]), debug=False, dev_tools_disable_version_check=True)
`;

const CARGO = Array.from({ length: 40 }, (_, index) => ({
  lot: `Lot ${index + 1}`,
  goods: ["tea", "rope", "salt"][index % 3],
  note: "none",
}));

/** @type {import("../application.js").Application} */
export default {
  title: "Dash 4.5",
  install: (installer) => installer.pip("dash==4.5.2"),
  async start(server) {
    server.write("app.py", APP);
    server.write("cargo.json", JSON.stringify(CARGO));
    server.spawn("python", "app.py", String(server.port));
  },
  jobs: [
    {
      name: "order with a dropdown, a range and a date",
      inputs: (round) => ({
        port: `Port 12${round}`,
        least: `2${round}0`,
        most: `7${round}0`,
        day: `2031-03-1${round}`,
      }),
      async run(agent, { port, least, most, day }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("select_option", { name: "Ports", values: ["Port 5", port] });
        await agent.do("type", { role: "slider", name: "Minimum", text: least });
        await agent.do("type", { role: "slider", name: "Maximum", text: most });
        await agent.do("type", { name: "Departure", text: day });
        await agent.steps(
          { action: "click", name: "Insured" },
          { action: "click", name: "Order", check: [{ type: "text", value: "Order sent" }] },
        );
      },
      async check({ port, least, most, day }, server) {
        const wanted = [["Port 5", port], [Number(least), Number(most)], day, ["Insured"]];
        assert.deepEqual(JSON.parse(server.read("order.json")), wanted);
      },
    },
    {
      name: "filter a table and edit a cell",
      inputs: (round) => ({ lot: `Lot 3${round}`, note: `Причал ${round} is 'wet'` }),
      prepare: (_, server) => server.write("cargo.json", JSON.stringify(CARGO)),
      async run(agent, { lot, note }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("click", { name: "Cargo" });
        await agent.do("type", { role: "textbox", name: "Lot", text: lot, submit: true });
        await agent.do("type", { role: "cell", name: "Note", in: lot, text: note });
        await agent.steps({ action: "click", name: "Save", check: [{ type: "text", value: "Cargo saved" }] });
      },
      async check({ lot, note }, server) {
        const wanted = CARGO.map((row) => (row.lot === lot ? { ...row, note } : row));
        assert.deepEqual(JSON.parse(server.read("cargo.json")), wanted);
      },
    },
  ],
};
