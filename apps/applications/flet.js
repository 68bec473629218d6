// A Flutter application, which draws on a canvas and has elements only once its accessibility is switched on.

import assert from "node:assert/strict";

const APP = `import sqlite3, sys
import flet as ft

def sql(query, *values):
    with sqlite3.connect("harbour.db") as database:
        return database.execute(query, values).fetchall()

sql("create table bookings (ship text, port text, pilot integer, note text)")
sql("create table closed (name text)")

def main(page):
    page.title = "Harbour"
    ship = ft.TextField(label="Ship")
    port = ft.Dropdown(label="Port", options=[ft.DropdownOption(name) for name in ["Oslo", "Kiel", "Cork"]])
    pilot = ft.Checkbox(label="Needs a pilot")
    note = ft.TextField(label="Note", multiline=True, min_lines=3)

    def book(_):
        sql("insert into bookings values (?, ?, ?, ?)", ship.value, port.value, pilot.value, note.value)
        # A tab keeps its session, and so its form, over a reload.
        ship.value, port.value, pilot.value, note.value = "", None, False, ""
        page.update()
        page.show_dialog(ft.SnackBar(ft.Text("Booking saved")))

    def berth(name):
        def close(_):
            sql("insert into closed values (?)", name)
            page.pop_dialog()
            page.show_dialog(ft.SnackBar(ft.Text(f"{name} is closed")))
        dialog = ft.AlertDialog(modal=True, title=ft.Text(f"Close {name}?"), actions=[ft.TextButton("Confirm", on_click=close)])
        button = ft.IconButton(ft.Icons.BLOCK, tooltip="Close", on_click=lambda _: page.show_dialog(dialog))
        return ft.ListTile(title=ft.Text(name), trailing=button)

    # Without a container, Flutter merges the dropdown into the tab's panel.
    form = ft.Column([ft.Text("New booking"), ship, ft.Semantics(content=port, container=True, label="Port"), pilot, note, ft.FilledButton("Book", on_click=book)])
    berths = ft.ListView([berth(f"Berth {n}") for n in range(1, 61)])
    tabs = [ft.TabBar([ft.Tab("Bookings"), ft.Tab("Berths")]), ft.TabBarView([form, berths], expand=True)]
    page.add(ft.Tabs(ft.Column(tabs), length=2, expand=True))

ft.run(main, host="127.0.0.1", port=int(sys.argv[1]), no_cdn=True)`;

/** @type {import("../application.js").Application} */
export default {
  title: "Flet 1.0",
  install: (installer) => installer.pip("flet[web]==1.0.*", "fastapi==0.128.*"),
  async start(server) {
    server.env.FLET_FORCE_WEB_SERVER = "true";
    server.write("app.py", APP);
    server.spawn("python", "app.py", String(server.port));
  },
  jobs: [
    {
      name: "fill in a form",
      inputs: (round) => ({ ship: `Sjø "Нева" ${round}`, note: `Arrives late\n  gate ${round}` }),
      run: (agent, { ship, note }, server) =>
        agent.steps(
          { action: "navigate", url: server.url },
          { action: "click", name: "Enable accessibility", timeout_ms: 30_000 },
          { action: "type", name: "Ship", text: ship },
          { action: "select_option", name: "Port", value: "Kiel" },
          { action: "click", name: "Needs a pilot" },
          { action: "type", name: "Note", text: note },
          { action: "click", name: "Book", check: [{ type: "text", value: "Booking saved" }] },
        ),
      async check({ ship, note }, server) {
        const rows = await server.rows("harbour.db", "select * from bookings where ship = ?", ship);
        assert.deepEqual(rows, [{ ship, port: "Kiel", pilot: 1, note }]);
      },
    },
    {
      name: "act on a row of a long list",
      inputs: (round) => ({ berth: `Berth ${11 + round}` }),
      run: (agent, { berth }, server) =>
        agent.steps(
          { action: "navigate", url: server.url },
          { action: "click", name: "Enable accessibility", timeout_ms: 30_000 },
          { action: "click", role: "tab", name: "Berths" },
          { action: "scroll", direction: "down" },
          { action: "click", role: "button", in: berth },
          { action: "click", name: "Confirm", check: [{ type: "text", value: `${berth} is closed` }] },
        ),
      async check({ berth }, server) {
        assert.deepEqual(await server.rows("harbour.db", "select name from closed order by rowid desc limit 1"), [
          { name: berth },
        ]);
      },
    },
  ],
};
