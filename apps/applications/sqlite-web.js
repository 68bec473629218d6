// A browser of SQLite files, with fields that a checkbox unlocks, actions on a selection and a query editor.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const SCHEMA = `import sqlite3
sqlite3.connect("harbour.db").executescript("""
CREATE TABLE ports (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE ships (id INTEGER PRIMARY KEY, name VARCHAR(80) NOT NULL, notes TEXT, draught REAL, port INTEGER REFERENCES ports(id));
INSERT INTO ports (name) VALUES ('Kiel'), ('Tromsø');
INSERT INTO ships (name, notes, draught, port) VALUES ('Tern', NULL, 4.5, 1), ('Tern II', 'Laid up' || char(10) || '  since May', 6, 2);
""")`;

/** Only the file has this name, so it is no input of the job. @param {string} deleted */
const keptWith = (deleted) => `Å's "quay", ${deleted.split(" ").at(-1)}`;

/** @type {import("../application.js").Application} */
export default {
  title: "sqlite-web 0.8",
  install: (installer) => installer.pip("sqlite-web==0.8.2"),
  async start(server) {
    await server.run("python3", "-c", SCHEMA);
    server.env.SQLITE_WEB_PASSWORD = server.password;
    server.spawn(
      "sqlite_web",
      "--no-browser",
      "--password",
      "-H",
      "127.0.0.1",
      "-p",
      String(server.port),
      "harbour.db",
    );
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: server.url }, { action: "login" }),
  jobs: [
    {
      name: "insert a row and change one of its columns",
      inputs: (round) => ({
        ship: `Möwe "潮" ${round}`,
        notes: `It's <${round}> m\n\n  * fore & aft\n\tПрилив`,
        draught: `${round + 6}.25`,
      }),
      async run(agent, { ship, notes, draught }, server) {
        await agent.steps(
          { action: "navigate", url: server.url },
          { action: "click", name: "ships" },
          { action: "click", name: "Insert" },
          { action: "type", name: "name", text: ship },
          { action: "type", name: "notes", text: notes },
          { action: "type", name: "draught", text: "1" },
          { action: "type", name: "port", text: "2" },
          { action: "click", role: "button", name: "Insert" },
        );
        await agent.steps(
          { action: "click", name: "Edit", in: ship },
          // Marlin knows this checkbox by the column's type, and not by its name.
          { action: "click", role: "checkbox", in: "REAL" },
          { action: "type", name: "draught", text: draught },
          { action: "click", name: "Update" },
        );
      },
      async check({ ship, notes, draught }, server) {
        const rows = await server.rows("harbour.db", "SELECT notes, draught, port FROM ships WHERE name = ?", ship);
        assert.deepEqual(rows, [{ notes: notes.replaceAll("\n", "\r\n"), draught: Number(draught), port: 2 }]);
      },
    },
    {
      name: "import rows, delete one and save a query's result",
      inputs: (round) => ({ deleted: `Old 港 ${round}` }),
      prepare({ deleted }, _, folder) {
        writeFileSync(join(folder, "ports.json"), JSON.stringify([{ name: keptWith(deleted) }, { name: deleted }]));
      },
      async run(agent, { deleted }, server) {
        await agent.steps(
          { action: "navigate", url: server.url },
          { action: "click", name: "ports" },
          { action: "click", name: "Import" },
          { action: "upload", name: "Input file", paths: ["ports.json"] },
          { action: "select_option", name: "Create columns for unrecognized keys?", value: "No" },
          { action: "click", role: "button", name: "Import" },
        );
        await agent.steps({ action: "click", role: "checkbox", in: deleted }, { action: "click", name: "Bulk Delete" });
        await agent.steps(
          { action: "click", name: "harbour.db" },
          { action: "type", name: "SQL query", text: "SELECT name\n  FROM ports -- 港\n  WHERE id > 1" },
          { action: "click", name: "Execute" },
        );
        return agent.do("extract", { save: "ports.csv" });
      },
      async check({ deleted }, server) {
        const kept = keptWith(deleted);
        const rows = await server.rows("harbour.db", "SELECT name FROM ports WHERE name IN (?, ?)", kept, deleted);
        assert.deepEqual(rows, [{ name: kept }]);
      },
      async checkReply(_, server, reply) {
        const rows = await server.rows("harbour.db", "SELECT name FROM ports WHERE id > 1");
        const cells = rows.map(({ name }) => (/[",]/.test(name) ? `"${name.replaceAll('"', '""')}"` : name));
        // The second column holds only an icon.
        const lines = ["name,column 2", ...cells.map((cell) => `${cell},`), ""];
        assert.deepEqual(readFileSync(String(/(?<=bytes to ).*/.exec(reply)), "utf8").split("\n"), lines);
      },
    },
  ],
};
