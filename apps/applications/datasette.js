// A browser for databases, with plain forms and paged tables.

import assert from "node:assert/strict";

const MAKE_TABLE = `import sqlite3
database = sqlite3.connect("harbour.db")
database.execute("create table ships (id integer primary key, name text, port text, tons integer, note text)")
ports = ["Oslo", "Kiel", "Cork"]
rows = [(f"Ship {n}", ports[n % 3], n * 37 % 900, None if n % 4 else f'berth {n}, "east"') for n in range(1, 301)]
database.executemany("insert into ships (name, port, tons, note) values (?, ?, ?, ?)", rows)
database.commit()`;

/** @type {import("../application.js").Application} */
export default {
  title: "Datasette 0.65",
  install: (installer) => installer.pip("datasette==0.65.*"),
  async start(server) {
    await server.run("python3", "-c", MAKE_TABLE);
    server.spawn("datasette", "harbour.db", "--port", String(server.port));
  },
  jobs: [
    {
      name: "filter a table",
      inputs: (round) => ({ tons: String(880 - round * 10) }),
      run: (agent, { tons }, server) =>
        agent.steps(
          { action: "navigate", url: `${server.url}/harbour/ships` },
          { action: "select_option", role: "combobox", nth: 1, value: "tons" },
          { action: "select_option", role: "combobox", nth: 2, value: ">" },
          { action: "type", role: "textbox", text: tons, submit: true },
        ),
      async check({ tons }, server, reply) {
        const rows = await server.rows("harbour.db", "select name from ships where tons > ?", tons);
        assert.deepEqual(
          reply.match(/Ship \d+/g),
          rows.map((row) => row.name),
        );
      },
    },
  ],
};
