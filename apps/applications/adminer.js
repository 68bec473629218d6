// A panel for databases, with forms that grow as they are filled in and cells that are edited in place.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

const MAKE_TABLE = `import sqlite3
database = sqlite3.connect("harbour.db")
database.execute("create table ships (id integer primary key, name text, port text, tons integer, note text)")
rows = [(f"Ship {n}", ["Oslo", "Kiel", "Cork"][n % 3], n * 37 % 900, f"berth {n}") for n in range(1, 61)]
database.executemany("insert into ships (name, port, tons, note) values (?, ?, ?, ?)", rows)
database.commit()`;

// SQLite has no accounts, so Adminer needs a plugin that checks the password.
/** @param {import("../server.js").Server} server */
const index = ({ installed, password }) => `<?php
function adminer_object() {
  foreach (["plugin", "login-password-less", "version-noverify"] as $name) {
    include_once "${installed}/debian/usr/share/adminer/plugins/$name.php";
  }
  $login = new AdminerLoginPasswordLess(password_hash("${password}", PASSWORD_DEFAULT));
  return new AdminerPlugin([$login, new AdminerVersionNoverify()]);
}
include "${installed}/debian/usr/share/adminer/adminer.php";`;

/** @param {import("../server.js").Server} server */
const home = ({ url, username, data }) => `${url}/?sqlite=&username=${username}&db=${data}/harbour.db`;

/** @type {import("../application.js").Application} */
export default {
  title: "Adminer 4.8",
  async install(installer) {
    await installer.run("apt-get", "install", "-y", "--no-install-recommends", "php-cli", "php-sqlite3");
    await installer.debian("adminer=4.8.*");
    await installer.run("sh", "-c", "cd debian/usr/share/adminer && php compile.php && mv adminer-*.php adminer.php");
  },
  async start(server) {
    await server.run("python3", "-c", MAKE_TABLE);
    server.write("index.php", index(server));
    server.spawn("php", "-d", `session.save_path=${server.data}`, "-S", `127.0.0.1:${server.port}`, "index.php");
  },
  async signIn(agent, server) {
    await agent.do("navigate", { url: server.url });
    await agent.steps(
      { action: "select_option", name: "System", value: "SQLite 3" },
      { action: "type", name: "Database", text: join(server.data, "harbour.db") },
      { action: "login" },
    );
  },
  jobs: [
    {
      name: "make a table",
      inputs: (round) => ({ table: `cargo ${round}`, first: `Güter "${round}"`, second: `重さ${round}` }),
      run: (agent, { table, first, second }, server) =>
        agent.steps(
          { action: "navigate", url: home(server) },
          { action: "click", name: "Create table", nth: 1 },
          { action: "type", name: "Table name", text: table },
          { action: "type", name: "Column name", role: "textbox", text: first },
          { action: "select_option", name: "Type", nth: 1, value: "text" },
          { action: "type", name: "Column name", role: "textbox", nth: 2, text: second },
          { action: "select_option", name: "Type", nth: 2, value: "real" },
          { action: "click", name: "NULL", nth: 2 },
          { action: "click", name: "Save", nth: 1 },
        ),
      async check({ table, first, second }, server) {
        assert.deepEqual(
          await server.rows("harbour.db", 'select name, type, "notnull" from pragma_table_info(?)', table),
          [
            { name: first, type: "TEXT", notnull: 1 },
            { name: second, type: "REAL", notnull: 0 },
          ],
        );
      },
    },
    {
      name: "edit a cell in place",
      inputs: (round) => ({
        ship: `Ship ${round + 10}`,
        old: `berth ${round + 10}`,
        note: `  Kai "${round}" & <Süd>\n\t埠頭`,
      }),
      run: (agent, { ship, old, note }, server) =>
        agent.steps(
          { action: "navigate", url: `${home(server)}&select=ships` },
          { action: "click", role: "cell", name: old, modifiers: ["Control"] },
          { action: "type", role: "textbox", in: ship, text: note },
          { action: "click", name: "Save" },
        ),
      async check({ ship, note }, server) {
        const rows = await server.rows("harbour.db", "select note from ships where name = ?", ship);
        assert.deepEqual(rows, [{ note: note.replaceAll("\n", "\r\n") }]);
      },
    },
    {
      name: "import rows, then find and delete one",
      inputs: (round) => ({ file: `ships-${round}.csv`, wrong: `Wrack ${round}`, port: `港${round}` }),
      prepare: ({ file, wrong, port }, _, folder) =>
        writeFileSync(join(folder, file), `name,port\n"Ærø, ""Nord""",${port}\n${wrong},${port}\n`),
      async run(agent, { file, wrong, port }, server) {
        await agent.steps(
          { action: "navigate", url: `${home(server)}&select=ships` },
          { action: "click", role: "link", name: "Import", nth: 1 },
        );
        await agent.steps(
          { action: "upload", ref: agent.ref("file"), paths: [file] },
          { action: "select_option", ref: agent.ref("CSV,"), value: "CSV," },
          { action: "click", role: "button", name: "Import" },
          { action: "click", name: "Search" },
          { action: "type", role: "searchbox", text: port, submit: true },
        );
        await agent.steps({ action: "click", role: "checkbox", in: wrong }, { action: "click", name: "Delete" });
        await agent.do("handle_dialog", { accept: true });
      },
      async check({ port }, server) {
        assert.deepEqual(await server.rows("harbour.db", "select name from ships where port = ?", port), [
          { name: 'Ærø, "Nord"' },
        ]);
      },
    },
    {
      name: "run a statement",
      inputs: (round) => ({
        view: `heavy${round}`,
        query: `select name as "Schiff ⚓"\n    from ships\n\twhere tons > ${800 + round}`,
      }),
      run: (agent, { view, query }, server) =>
        agent.steps(
          { action: "navigate", url: home(server) },
          { action: "click", name: "SQL command" },
          { action: "type", role: "textbox", nth: 1, text: `CREATE VIEW ${view} as ${query}` },
          { action: "click", name: "Execute" },
        ),
      async check({ view, query }, server) {
        const sql = `CREATE VIEW ${view} as ${query}`.replaceAll("\n", "\r\n");
        assert.deepEqual(await server.rows("harbour.db", "select sql from sqlite_master where name = ?", view), [
          { sql },
        ]);
      },
    },
  ],
};
