// A framework whose Quasar widgets are driven over a WebSocket, with a stepper, chips, a paged table and dialogs.

import assert from "node:assert/strict";

const APP = `import json, pathlib, sys
from nicegui import ui

@ui.page("/")
def booking():
    form = {"ship": "", "quay": None, "services": [], "day": "", "metres": 10, "pilot": False, "side": "Port"}
    def book():
        pathlib.Path("booking.json").write_text(json.dumps(form))
        ui.notify("Booking saved")
    with ui.stepper().props("vertical").classes("w-96") as stepper:
        with ui.step("Vessel"):
            ui.input("Ship").bind_value(form, "ship")
            ui.number("Length in metres").bind_value(form, "metres")
            ui.switch("Needs a pilot").bind_value(form, "pilot")
            ui.button("Next", on_click=stepper.next)
        with ui.step("Berth"):
            ui.select([f"Quay {n}" for n in range(1, 201)], label="Quay", with_input=True).bind_value(form, "quay")
            services = ui.select(["Water", "Power", "Fuel", "Waste"], label="Services", multiple=True)
            services.props("use-chips").classes("w-64").bind_value(form, "services")
            ui.date_input("Arrival").bind_value(form, "day")
            ui.radio(["Port", "Starboard"]).bind_value(form, "side")
            ui.button("Book", on_click=book)

@ui.page("/crew")
def crew():
    file = pathlib.Path("crew.json")
    def remove():
        table.remove_rows(list(table.selected))
        file.write_text(json.dumps(table.rows))
        dialog.close()
        ui.notify("Crew saved")
    search = ui.input("Search")
    table = ui.table(rows=json.loads(file.read_text()), row_key="name", selection="multiple", pagination=10)
    search.bind_value(table, "filter")
    with ui.dialog() as dialog, ui.card():
        ui.label("Sign off the selected people?")
        ui.button("Confirm", on_click=remove)
    ui.button("Sign off", on_click=dialog.open)

ui.run(host="127.0.0.1", port=int(sys.argv[1]), title="Harbour", show=False, reload=False)
`;

/** @param {string} name Of one person among 34 others. */
const crewWith = (name) =>
  Array.from({ length: 35 }, (_, index) => ({
    name: index === 23 ? name : `Sailor ${index + 1}`,
    rank: ["mate", "cook", "bosun"][index % 3],
  }));

/** @type {import("../application.js").Application} */
export default {
  title: "NiceGUI 4.2",
  install: (installer) => installer.pip("nicegui==4.2.0"),
  async start(server) {
    server.write("app.py", APP);
    server.spawn("python", "app.py", String(server.port));
  },
  jobs: [
    {
      name: "book a berth in a stepper",
      inputs: (round) => ({
        ship: `Möwe "潮" ${round}`,
        metres: `4${round}.5`,
        quay: `Quay 15${round}`,
        day: `2031-03-1${round}`,
      }),
      async run(agent, { ship, metres, quay, day }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.steps(
          { action: "type", name: "Ship", text: ship },
          { action: "type", name: "Length in metres", text: metres },
          { action: "click", name: "Needs a pilot" },
          { action: "click", name: "Next" },
        );
        await agent.do("select_option", { name: "Quay", value: quay });
        await agent.do("select_option", { name: "Services", values: ["Water", "Fuel"] });
        await agent.do("type", { name: "Arrival", text: day });
        await agent.steps(
          { action: "click", name: "Starboard" },
          { action: "click", name: "Book", check: [{ type: "text", value: "Booking saved" }] },
        );
      },
      async check({ ship, metres, quay, day }, server) {
        assert.deepEqual(JSON.parse(server.read("booking.json")), {
          ship,
          quay,
          services: ["Water", "Fuel"],
          day,
          metres: Number(metres),
          pilot: true,
          side: "Starboard",
        });
      },
    },
    {
      name: "remove a row of a paged table and list the rest",
      inputs: (round) => ({ name: `Åse O'Neill ${round}` }),
      prepare: ({ name }, server) => server.write("crew.json", JSON.stringify(crewWith(name))),
      async run(agent, { name }, server) {
        await agent.do("navigate", { url: `${server.url}/crew` });
        await agent.do("type", { name: "Search", text: name });
        await agent.do("click", { role: "checkbox", in: name });
        await agent.do("click", { name: "Sign off" });
        await agent.steps({ action: "click", name: "Confirm", check: [{ type: "text", value: "Crew saved" }] });
        await agent.do("type", { name: "Search", text: "" });
        return agent.do("extract", { next: "Next page" });
      },
      async check({ name }, server) {
        assert.deepEqual(JSON.parse(server.read("crew.json")), crewWith(name).toSpliced(23, 1));
      },
      async checkReply({ name }, _, reply) {
        const left = crewWith(name).toSpliced(23, 1);
        assert.deepEqual(
          reply.match(/Sailor \d+|Åse/g),
          left.map((person) => person.name),
        );
      },
    },
  ],
};
