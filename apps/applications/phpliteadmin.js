// A panel for SQLite, with forms laid out as tables, a code editor and checkboxes that follow their fields.

import assert from "node:assert/strict";

const MAKE_TABLE = `import sqlite3
database = sqlite3.connect("harbour.db")
database.execute("create table ships (id integer primary key, name text, tons integer, note text)")
database.executemany("insert into ships (name, tons) values (?, ?)", [(f"Ship {n}", n * 37) for n in range(1, 13)])
database.commit()`;

/** @type {import("../application.js").Application} */
export default {
  title: "phpLiteAdmin 1.9",
  async install(installer) {
    await installer.run(
      "apt-get",
      "install",
      "-y",
      "--no-install-recommends",
      "php-cli",
      "php-mbstring",
      "php-sqlite3",
    );
    await installer.debian("phpliteadmin=1.9.*", "libjs-codemirror");
  },
  async start(server) {
    await server.run("python3", "-c", MAKE_TABLE);
    const share = `${server.installed}/debian/usr/share`;
    await server.run("mkdir", "site");
    await server.run("cp", "-r", `${share}/javascript`, "site");
    // Debian's build has no update check.
    await server.run("cp", `${share}/phpliteadmin/phpliteadmin.php`, "site/index.php");
    server.write(
      "site/phpliteadmin.config.php",
      `<?php $password = '${server.password}'; $directory = '${server.data}';`,
    );
    server.spawn("php", "-d", `session.save_path=${server.data}`, "-S", `127.0.0.1:${server.port}`, "-t", "site");
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: server.url }, { action: "login" }),
  jobs: [
    {
      name: "create a table",
      inputs: (round) => ({ table: `berths_${round}`, column: `Länge 潮 ${round}`, type: round % 2 ? "REAL" : "TEXT" }),
      async run(agent, { table, column, type }, server) {
        await agent.steps(
          { action: "navigate", url: server.url },
          { action: "type", name: "Name", nth: 1, role: "textbox", text: table },
          { action: "type", name: "Number of Fields", text: "2", submit: true },
        );
        await agent.steps(
          { action: "type", name: "Field", nth: 1, text: "id" },
          { action: "click", name: "Yes", nth: 1 },
          { action: "type", name: "Field", nth: 2, text: column },
          { action: "select_option", name: "Type", nth: 2, value: type },
          { action: "click", role: "button", name: "Create", nth: 2 },
        );
      },
      async check({ table, column, type }, server) {
        assert.deepEqual(await server.rows("harbour.db", "select name, type, pk from pragma_table_info(?)", table), [
          { name: "id", type: "INTEGER", pk: 1 },
          { name: column, type, pk: 0 },
        ]);
      },
    },
    {
      name: "add a row in the editor and edit it in the form",
      inputs: (round) => ({
        query: `insert into ships (name, tons)\n  values ('Möwe ${round}',\n          length('it''s "潮"'))`,
        ship: `Möwe ${round}`,
        note: `Прилив <${round}> & "ebb"\n  it's late`,
      }),
      async run(agent, { query, ship, note }, server) {
        await agent.steps(
          { action: "navigate", url: server.url },
          { action: "click", name: "ships", nth: 1 },
          { action: "click", name: "SQL" },
        );
        await agent.steps(
          { action: "type", ref: agent.ref("multiline"), text: query },
          { action: "click", name: "Go" },
        );
        await agent.steps(
          { action: "click", name: "Browse" },
          { action: "click", name: "Edit", in: ship },
          { action: "type", role: "textbox", in: "note", text: note },
        );
        await agent.do("click", { name: "Save Changes" });
      },
      async check({ ship, note }, server) {
        assert.deepEqual(await server.rows("harbour.db", "select tons, note from ships where name = ?", ship), [
          { tons: 8, note: note.replaceAll("\n", "\r\n") },
        ]);
      },
    },
  ],
};
