// A Shiny for Python app, with Selectize lists, drawn sliders, date pickers and an editable grid, all over one socket.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

const APP = `import json, pathlib, pandas
from shiny import App, reactive, render, ui

ports = ["Arendal", "Björkö", "Calais", "Calais Nord", "Dover", "横浜"]
page = ui.page_navbar(
    ui.nav_panel("Booking",
        ui.input_text("ship", "Ship"),
        ui.input_selectize("port", "Port", ports),
        ui.input_selectize("cargo", "Cargo", ["Coal", "Fish", "Rope", "Salt", "Timber"], selected="Coal", multiple=True),
        ui.input_slider("crew", "Crew", 0, 200, 10),
        ui.input_slider("draught", "Draught", 0, 20, [2, 8], step=0.5),
        ui.input_date("arrival", "Arrival", value="2027-01-01"),
        ui.input_date_range("stay", "Stay", start="2027-01-01", end="2027-01-02", format="dd/mm/yyyy"),
        ui.input_numeric("tons", "Tons", 1),
        ui.input_switch("pilot", "Pilot"),
        ui.input_radio_buttons("tide", "Tide", ["Ebb", "Flood"]),
        ui.input_text_area("notes", "Notes"),
        ui.input_file("papers", "Papers"),
        ui.input_action_button("book", "Book")),
    ui.nav_panel("Fleet", ui.output_data_frame("fleet"), ui.input_task_button("save", "Save fleet")),
    title="Harbour")

def server(input):
    @reactive.effect
    @reactive.event(input.book)
    def book():
        names = "ship port cargo crew draught arrival stay tons pilot tide notes".split()
        booking = {name: input[name]() for name in names}
        booking["papers"] = [pathlib.Path(file["datapath"]).read_text() for file in input.papers() or []]
        pathlib.Path("booking.json").write_text(json.dumps(booking, default=str))
        ui.notification_show("Booked")

    @render.data_frame
    def fleet():
        rows = [{"Ship": f"Ship {n}", "Master": "unknown", "Tons": n * 10} for n in range(1, 301)]
        return render.DataGrid(pandas.DataFrame(rows), editable=True, filters=True, height="400px")

    @reactive.effect
    @reactive.event(input.save)
    def save():
        fleet.data_patched().to_json("fleet.json", orient="records")
        ui.notification_show("Saved")

app = App(page, server)
`;

/** @type {import("../application.js").Application} */
export default {
  title: "Shiny for Python 1.8",
  install: (installer) => installer.pip("shiny==1.8.0", "pandas==2.2.3"),
  async start(server) {
    // It sends no telemetry unless a collector is set up, and looks for no updates.
    server.write("app.py", APP);
    server.spawn("shiny", "run", "--host", "127.0.0.1", "--port", String(server.port), "--no-dev-mode", "app.py");
  },
  jobs: [
    {
      name: "book a berth",
      inputs: (round) => ({
        ship: `Åse's "潮" ${round}`,
        port: ["横浜", "Calais", "Björkö"][round % 3],
        cargo: ["Timber", "Fish", "Salt"][round % 3],
        arrival: `2027-03-${10 + (round % 20)}`,
        departure: `${10 + (round % 20)}/04/2027`,
        tons: `${round}40.5`,
        notes: `Deep keel\n  <${round}> m & falling`,
        papers: `papers-${round}.txt`,
      }),
      prepare: ({ papers }, _, folder) => writeFileSync(join(folder, papers), `These are ${papers}`),
      async run(agent, { ship, port, cargo, arrival, departure, tons, notes, papers }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("fill_form", {
          fields: [
            { name: "Port", value: port },
            { name: "Cargo", value: cargo },
            { name: "Ship", value: ship },
            { name: "Arrival", value: arrival },
            { name: "Stay", nth: 2, value: departure },
            { name: "Tons", value: tons },
            { name: "Pilot", value: "true" },
            { name: "Flood", value: "true" },
            { name: "Notes", value: notes },
          ],
        });
        await agent.do("upload", { name: "Papers Browse...", paths: [join(agent.folder, papers)] });
        await agent.do("click", { name: "Book" });
      },
      async check({ ship, port, cargo, arrival, departure, tons, notes, papers }, server) {
        assert.deepEqual(JSON.parse(server.read("booking.json")), {
          ship,
          port,
          cargo: ["Coal", cargo],
          crew: 10,
          draught: [2, 8],
          arrival,
          stay: ["2027-01-01", departure.split("/").reverse().join("-")],
          tons: Number(tons),
          pilot: true,
          tide: "Flood",
          notes,
          papers: [`These are ${papers}`],
        });
      },
    },
    {
      name: "filter a grid and edit a cell",
      inputs: (round) => ({ ship: `Ship ${20 + round}`, master: `Björn  "潮" ${round}` }),
      async run(agent, { ship, master }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("click", { name: "Fleet" });
        await agent.do("type", { name: "Ship", role: "textbox", text: ship });
        await agent.do("type", { name: "unknown", in: ship, text: master });
        await agent.do("click", { name: "Save fleet" });
      },
      async check({ ship, master }, server) {
        /** @type {Record<string, unknown>[]} */
        const fleet = JSON.parse(server.read("fleet.json"));
        const edited = fleet.filter((row) => row.Master !== "unknown").map((row) => [row.Ship, row.Master]);
        assert.deepEqual(edited, [[ship, master]]);
      },
    },
  ],
};
