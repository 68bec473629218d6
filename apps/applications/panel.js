// A dashboard whose widgets Bokeh draws in nested shadow roots, with a Tabulator grid, over a WebSocket.

import assert from "node:assert/strict";

const APP = `import json, pathlib
import pandas as pd, panel as pn
pn.extension("tabulator", notifications=True)
w = pn.widgets

def store(name, value):
    pathlib.Path(name).write_text(json.dumps(value, default=str))
    pn.state.notifications.success(f"Saved {name}", duration=0)

fields = dict(
    ship=w.TextInput(name="Ship"),
    port=w.AutocompleteInput(name="Port", options=["Kiel", "Kiel Canal", "Bergen", "Bremen", "Oslo"]),
    cargo=w.MultiChoice(name="Cargo", options=["Rope", "Tea", "Green tea", "Salt"], value=["Salt"]),
    arrival=w.DatePicker(name="Arrival"),
    crew=w.IntSlider(name="Crew", start=1, end=60, value=5),
    draught=w.FloatInput(name="Draught", value=2.5),
    tide=w.RadioButtonGroup(name="Tide", options=["Low", "High"]),
    pilot=w.Switch(name="Pilot"),
    departure=w.DatetimePicker(name="Departure"),
)
book = w.Button(name="Book", on_click=lambda _: store(f"{fields['ship'].value}.json", {k: f.value for k, f in fields.items()}))

file = pathlib.Path("berths.json")
rows = json.loads(file.read_text()) if file.exists() else [
    dict(berth=f"B{n}", keeper="Nobody", metres=n, state="Free", power=False) for n in range(10, 40)]
grid = w.Tabulator(pd.DataFrame(rows), show_index=False, pagination="remote", page_size=8, header_filters={"berth": {"type": "input", "func": "like", "placeholder": "Find a berth"}},
                   editors={"berth": None, "state": {"type": "list", "values": ["Free", "Taken", "Closed"]}}, formatters={"power": {"type": "tickCross"}})
save = w.Button(name="Save berths", on_click=lambda _: store("berths.json", grid.value.to_dict("records")))
pn.Tabs(("Booking", pn.Column(*fields.values(), book)), ("Berths", pn.Column(grid, save))).servable(title="Harbour")
`;

/** @param {import("../operator.js").Operator} agent @param {string} field @param {string} month @param {string} day */
async function pickDay(agent, field, month, day) {
  await agent.do("click", { name: field });
  await agent.do("type", { name: "Year", text: "2031" });
  await agent.do("select_option", { name: "Month", value: month });
  await agent.do("click", { name: day });
}

/** @type {import("../application.js").Application} */
export default {
  title: "Panel 1.9",
  install: (installer) => installer.pip("panel==1.9.6"),
  async start(server) {
    server.write("harbour.py", APP);
    // It has no telemetry. This keeps its scripts and styles off its makers' CDN.
    server.env.BOKEH_RESOURCES = "server";
    const listen = ["--address", "127.0.0.1", "--port", String(server.port)];
    server.spawn("panel", "serve", "harbour.py", ...listen, "--allow-websocket-origin", `127.0.0.1:${server.port}`);
  },
  jobs: [
    {
      name: "book a call with nine kinds of widget",
      inputs: (round) => ({
        ship: `Tern ${round}`,
        // "Kiel Canal" is offered too.
        port: ["Bergen", "Kiel", "Oslo"][round % 3],
        // The list highlights its first choice, "Rope", with aria-selected.
        cargo: ["Tea", "Rope", "Green tea"][round % 3],
        arrival: `March ${round + 10}, 2031`,
        crew: String(round + 16),
        draught: `${round + 6}.25`,
        minute: String(round + 34),
      }),
      async run(agent, { ship, port, cargo, arrival, crew, draught, minute }, server) {
        await agent.do("navigate", { url: `${server.url}/harbour` });
        await agent.do("type", { name: "Ship", text: ship });
        await agent.do("select_option", { name: "Port", value: port });
        await agent.do("click", { name: "Remove item: 'Salt'" });
        await agent.do("select_option", { name: "Cargo", value: cargo });
        await agent.do("type", { role: "slider", text: crew });
        await agent.do("type", { name: "Draught", text: draught });
        await agent.do("click", { name: "High" });
        await agent.do("click", { name: "Pilot" });
        await pickDay(agent, "Arrival", "March", arrival);
        await pickDay(agent, "Departure", "April", "April 9, 2031");
        await agent.do("type", { name: "Minute", text: minute, submit: true });
        await agent.steps({ action: "click", name: "Book", check: [{ type: "text", value: `Saved ${ship}` }] });
      },
      async check({ ship, port, cargo, arrival, crew, draught, minute }, server) {
        assert.deepEqual(JSON.parse(server.read(`${ship}.json`)), {
          ship,
          port,
          cargo: [cargo],
          arrival: new Date(`${arrival} UTC`).toISOString().slice(0, 10),
          crew: Number(crew),
          draught: Number(draught),
          tide: "High",
          pilot: true,
          departure: `2031-04-09 12:${minute}:00`,
        });
      },
    },
    {
      name: "filter a grid and edit a row",
      inputs: (round) => ({ berth: `B${round + 20}`, keeper: `Ann Lee ${round}`, metres: String(round + 76) }),
      async run(agent, { berth, keeper, metres }, server) {
        await agent.do("navigate", { url: `${server.url}/harbour` });
        await agent.do("click", { name: "Berths" });
        await agent.do("type", { name: "Find a berth", text: berth });
        await agent.do("type", { role: "cell", name: "keeper", in: berth, text: keeper });
        await agent.do("type", { role: "cell", name: "metres", in: berth, text: metres });
        await agent.do("select_option", { role: "cell", name: "state", in: berth, value: "Taken" });
        await agent.steps({ action: "click", name: "Save berths", check: [{ type: "text", value: "Saved berths" }] });
      },
      async check({ berth, keeper, metres }, server) {
        /** @type {Record<string, unknown>[]} */
        const rows = JSON.parse(server.read("berths.json"));
        assert.deepEqual(
          rows.filter((row) => row.keeper === keeper),
          [{ berth, keeper, metres: Number(metres), state: "Taken", power: false }],
        );
        assert.equal(rows.length, 30);
      },
    },
  ],
};
