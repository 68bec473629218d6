// Stock views of a few models, with Select2 lists, a date picker, inline forms, filters and cells that edit in place.

import assert from "node:assert/strict";

const APP = `import os, sys
from flask import Flask, redirect
from flask_admin import Admin
from flask_admin.contrib.sqla import ModelView
from flask_sqlalchemy import SQLAlchemy

app = Flask(__name__)
app.config.update(SECRET_KEY=os.urandom(16), SQLALCHEMY_DATABASE_URI="sqlite:///" + os.path.abspath("harbour.db"))
db = SQLAlchemy(app)
ship_cargo = db.Table("ship_cargo", db.Column("ship", db.ForeignKey("ship.id")), db.Column("cargo", db.ForeignKey("cargo.id")))

class Named:
    id = db.Column(db.Integer, primary_key=True)
    name = db.Column(db.String(80), nullable=False)
    def __str__(self): return self.name

class Port(Named, db.Model): pass
class Cargo(Named, db.Model): pass

class Sailor(Named, db.Model):
    rank = db.Column(db.String(80))
    ship_id = db.Column(db.ForeignKey("ship.id"))

class Ship(Named, db.Model):
    berth = db.Column(db.String(80))
    status = db.Column(db.Enum("expected", "moored", "gone"))
    arrival = db.Column(db.DateTime)
    notes = db.Column(db.Text)
    insured = db.Column(db.Boolean, default=False)
    port_id = db.Column(db.ForeignKey("port.id"))
    port = db.relationship(Port)
    cargoes = db.relationship(Cargo, secondary=ship_cargo)
    crew = db.relationship(Sailor, backref="ship")

class Ships(ModelView):
    column_list = ["name", "berth", "status", "port", "insured"]
    column_filters = ["name", "status"]
    column_editable_list = ["berth", "status"]
    form_ajax_refs = {"port": {"fields": ["name"]}}
    inline_models = [Sailor]

Admin(app, name="Harbour", url="/").add_view(Ships(Ship, db, name="Ships"))
with app.app_context():
    db.create_all()
    db.session.add_all(Port(name=name) for name in ["Kiel", "Tromsø", "Tromsø Nord", "St. John's"])
    db.session.add_all(Cargo(name=name) for name in ["Salt", "Tea", "Green tea", "Öl"])
    db.session.add_all(Ship(name=f"Tern {n}", berth=f"B{n}", status="expected") for n in range(1, 31))
    db.session.commit()
app.run("127.0.0.1", int(sys.argv[1]))
`;

/** @type {import("../application.js").Application} */
export default {
  title: "Flask-Admin 2.2",
  install: (installer) => installer.pip("flask-admin==2.2.1", "flask-sqlalchemy==3.1.1"),
  async start(server) {
    server.write("app.py", APP);
    server.spawn("python", "app.py", String(server.port));
  },
  jobs: [
    {
      name: "create a record with related ones",
      inputs: (round) => ({
        ship: `Möwe "潮" ${round}`,
        notes: `It's <${round}> m\n\n  * fore & aft\nПрилив`,
        arrival: `2025-03-${16 + (round % 8)} 14:35:00`,
        port: ["Kiel", "Tromsø", "St. John's"][round % 3],
        sailor: `Åsa O'Neil ${round}`,
      }),
      async run(agent, { ship, notes, arrival, port, sailor }, server) {
        await agent.steps({ action: "navigate", url: server.url }, { action: "click", name: "Ships" });
        await agent.do("click", { name: "Create" });
        // Select2's links do not take their labels, and `fill_form` does not know them as dropdowns.
        await agent.do("select_option", { name: "Please select model", value: port });
        await agent.do("select_option", { name: "Cargoes", values: ["Tea", "Öl"] });
        await agent.do("select_option", { role: "link", in: "Status", value: "moored" });
        await agent.do("fill_form", {
          fields: [
            { name: "Name", value: ship },
            { name: "Notes", value: notes },
            { name: "Insured", value: "true" },
          ],
        });
        await agent.do("click", { name: "Add Crew" });
        // The inline label points at the ship's own field.
        await agent.do("type", { name: "crew-0-name", text: sailor });
        await agent.do("type", { name: "Arrival", text: arrival });
        await agent.do("click", { name: "Save" });
      },
      async check({ ship, notes, arrival, port, sailor }, server) {
        const rows = await server.rows(
          "harbour.db",
          `SELECT notes, arrival, status, insured, port.name AS port, sailor.name AS sailor, cargo.name AS cargo FROM ship
           LEFT JOIN port ON port.id = port_id LEFT JOIN sailor ON ship_id = ship.id
           LEFT JOIN ship_cargo ON ship = ship.id LEFT JOIN cargo ON cargo.id = cargo WHERE ship.name = ? ORDER BY cargo.id`,
          ship,
        );
        const stored = {
          notes: notes.replaceAll("\n", "\r\n"),
          arrival: `${arrival}.000000`,
          status: "moored",
          insured: 1,
          port,
          sailor,
        };
        assert.deepEqual(
          rows,
          ["Tea", "Öl"].map((cargo) => ({ ...stored, cargo })),
        );
      },
    },
    {
      name: "filter, edit in the list and delete a selection",
      inputs: (round) => ({ ship: `Tern 2${round}`, berth: `Å's "quay" <${round}> 港`, deleted: `Tern 2${round + 4}` }),
      async run(agent, { ship, berth, deleted }, server) {
        await agent.steps({ action: "navigate", url: server.url }, { action: "click", name: "Ships" });
        await agent.do("click", { name: "Add Filter" });
        await agent.do("click", { name: "Name", nth: 1 });
        await agent.do("type", { role: "textbox", text: "Tern 2" });
        await agent.do("click", { name: "Apply" });
        await agent.do("click", { name: "expected", in: ship });
        await agent.do("select_option", { role: "combobox", value: "moored" });
        await agent.do("click", { name: "editable-submit" });
        await agent.do("click", { role: "link", in: ship, nth: 2 });
        // The editor is in a popover outside its row.
        await agent.do("type", { role: "textbox", nth: 2, text: berth, submit: true });
        await agent.do("click", { role: "checkbox", in: deleted });
        await agent.do("click", { name: "With selected" });
        await agent.do("click", { name: "Delete" });
        await agent.do("handle_dialog", { accept: true });
      },
      async check({ ship, berth, deleted }, server) {
        const rows = await server.rows(
          "harbour.db",
          "SELECT name, berth, status FROM ship WHERE name IN (?, ?)",
          ship,
          deleted,
        );
        assert.deepEqual(rows, [{ name: ship, berth, status: "moored" }]);
      },
    },
  ],
};
