// A browser for databases, with plain forms and paged tables.

import assert from "node:assert/strict";

const MAKE_TABLE = `import sqlite3
database = sqlite3.connect("harbour.db")
database.execute("create table ships (id integer primary key, name text, port text, tons integer, note text)")
ports = ["Oslo", "Kiel", "Cork"]
rows = [(f"Ship {n}", ports[n % 3], n * 37 % 900, None if n % 4 else f'berth {n}, "east"') for n in range(1, 301)]
database.executemany("insert into ships (name, port, tons, note) values (?, ?, ?, ?)", rows)
database.commit()`;

/** The page's text, however many replies it takes. @param {import("../operator.js").Operator} agent */
async function readAll(agent, offset = 0) {
  const reply = await agent.do("read_text", { offset });
  const next = /read_text with offset (\d+)/.exec(reply);
  /** @type {string} */
  const rest = next ? await readAll(agent, Number(next[1])) : "";
  return `${reply}\n${rest}`;
}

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
    {
      name: "read every page of a table",
      inputs: (round) => ({ column: round % 2 ? "tons" : "name" }),
      async run(agent, { column }, server) {
        await agent.steps(
          { action: "navigate", url: `${server.url}/harbour/ships` },
          { action: "click", role: "link", name: column },
        );
        let text = "";
        for (;;) {
          const page = await readAll(agent);
          text += page;
          if (!page.includes("[Next page]")) return text;
          await agent.steps({ action: "click", name: "Next page" });
        }
      },
      async check({ column }, server, text) {
        const rows = await server.rows("harbour.db", `select * from ships order by ${column}, id`);
        assert.deepEqual(
          text.match(/\| Ship \d+ .*/g),
          rows.map(({ name, port, tons, note }) => `| ${name} | ${port} | ${tons} | ${note ? `${note} ` : ""}|`),
        );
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
      async check({ query }, server, reply) {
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
