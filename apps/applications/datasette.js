// A browser for databases, with plain forms and paged tables.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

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
      async checkReply({ tons }, server, reply) {
        const rows = await server.rows("harbour.db", "select name from ships where tons > ?", tons);
        assert.deepEqual(
          reply.match(/Ship \d+/g),
          rows.map((row) => row.name),
        );
      },
    },
    {
      name: "save every page of a table",
      inputs: (round) => ({ column: round % 2 ? "tons" : "name" }),
      async run(agent, { column }, server) {
        await agent.do("navigate", { url: `${server.url}/harbour/ships?_sort=${column}` });
        return agent.do("extract", { next: "Next page", save: "ships.csv" });
      },
      async checkReply({ column }, server, reply) {
        assert(reply.length < 1500, reply);
        const rows = await server.rows("harbour.db", `select * from ships order by ${column}, id`);
        const quoted = (/** @type {unknown} */ note) => (note ? `"${String(note).replaceAll('"', '""')}"` : "");
        assert.deepEqual(readFileSync(String(/(?<=bytes to ).*/.exec(reply)), "utf8").split("\n"), [
          "id,name,port,tons,note",
          ...rows.map(({ id, name, port, tons, note }) => [id, name, port, tons, quoted(note)].join()),
          "",
        ]);
      },
    },
    {
      name: "run a query in the editor",
      inputs: (round) => ({
        query: `select port,\n       count(*) as "Schiffe ⚓"\n  from ships\n where (tons > ${round * 70} or note like '%"east"')\n group by port`,
      }),
      run: (agent, { query }, server) =>
        agent.steps(
          { action: "navigate", url: `${server.url}/harbour` },
          { action: "type", role: "textbox", text: query },
          { action: "click", name: "Run SQL" },
        ),
      async checkReply({ query }, server, reply) {
        const sent = new URL(String(/http:\S+\?sql=\S+/.exec(reply))).searchParams.get("sql");
        assert.equal(sent, query.replaceAll("\n", "\r\n"));
        const rows = await server.rows("harbour.db", query);
        assert.deepEqual(
          reply.match(/(?<=^> ).* \| .*/gm),
          [Object.keys(rows[0]), ...rows.map(Object.values)].map((cells) => cells.join(" | ")),
        );
      },
    },
  ],
};
