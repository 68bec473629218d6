// A PostgreSQL console, with a virtual tree, docked panels, dialogs with grids, a code editor and an editable result.

import assert from "node:assert/strict";
import { chmodSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../server.js";

/** @typedef {import("../server.js").Server} Server */

// PostgreSQL refuses to run as root.
const UNPRIVILEGED = process.getuid?.() === 0 ? ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] : [];

/** @param {Server} server @param {string} statement */
const sql = (server, statement) => server.run("psql", "-XAtc", statement, "postgres", "postgres");

/** @param {Server} server @param {string} query @returns {Promise<any>} */
const rows = async (server, query) =>
  JSON.parse(await sql(server, `select coalesce(json_agg(r), '[]') from (${query}) r`));

/** It opens a group's only server by itself. @param {Server} server @returns {import("../operator.js").Step[]} */
const connect = ({ url }) => [
  { action: "navigate", url: `${url}/browser/` },
  {
    action: "click",
    name: "Servers",
    double: true,
    check: [{ type: "text", value: "Tablespaces" }],
    timeout_ms: 30_000,
  },
];

/** @type {import("../application.js").Application} */
export default {
  title: "pgAdmin 9.18",
  async install(installer) {
    await Promise.all([installer.pip("pgadmin4==9.18"), installer.conda("postgresql")]);
  },
  async start(server) {
    const port = await freePort();
    server.username = "operator@example.org";
    Object.assign(server.env, {
      PGHOST: "127.0.0.1",
      PGPORT: String(port),
      PGSERVICEFILE: join(server.data, "services.conf"),
      PYTHONPATH: server.data,
      PGADMIN_SETUP_EMAIL: server.username,
      PGADMIN_SETUP_PASSWORD: server.password,
    });
    chmodSync(server.data, 0o711);
    mkdirSync(join(server.data, "postgres"));
    if (UNPRIVILEGED.length) await server.run("chown", "65534", "postgres");
    await server.run(
      "env",
      ...UNPRIVILEGED,
      "initdb",
      "-D",
      "postgres",
      "-U",
      "postgres",
      "-E",
      "UTF8",
      "-A",
      "trust",
      "-N",
    );
    server.spawn("env", ...UNPRIVILEGED, "postgres", "-D", "postgres", "-h", "127.0.0.1", "-k", "", "-F");
    const settings = `DATA_DIR = "${server.data}/pgadmin"
LOG_FILE = DATA_DIR + "/pgadmin.log"
SQLITE_PATH = DATA_DIR + "/pgadmin.db"
SESSION_DB_PATH = DATA_DIR + "/sessions"
STORAGE_DIR = DATA_DIR + "/storage"
DEFAULT_SERVER_PORT = ${server.port}
UPGRADE_CHECK_ENABLED = SHOW_GRAVATAR_IMAGE = LLM_ENABLED = AUTO_DISCOVER_SERVERS = False
`;
    server.write("config_local.py", settings);
    server.spawn("pgadmin4");
    await server.answers();
    // For a service it asks for no password.
    server.write("services.conf", "[harbour]\nuser=postgres\n");
    const harbour = {
      Name: "Harbour",
      Group: "Servers",
      Service: "harbour",
      Host: "127.0.0.1",
      Port: port,
      Username: "postgres",
      MaintenanceDB: "postgres",
    };
    server.write("servers.json", JSON.stringify({ Servers: { 1: harbour } }));
    await server.run("pgadmin4-cli", "load-servers", "servers.json", "--user", server.username);
    // Each visit starts with a closed tree and no tabs, and may leave without a question.
    const preferences = [
      "browser:display:browser_tree_state_save_interval=-1",
      "browser:display:confirm_on_refresh_close=false",
      "misc:user_interface:save_app_state=false",
    ];
    await server.run("pgadmin4-cli", "set-prefs", server.username, ...preferences);
    await sql(server, "create table ships (id serial primary key, name text, tons numeric, note text)");
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: `${server.url}/login` }, { action: "login" }),
  jobs: [
    {
      name: "create a role with an expiry and a membership",
      inputs: (round) => ({
        role: `Pilot "Åse" ${round}`,
        comment: `Boards at buoy ${round}\nSpeaks 中文`,
        year: String(2040 + round),
        limit: String(round + 30),
        group: String(["pg_monitor", "pg_checkpoint", "pg_read_all_data"][round % 3]),
      }),
      async run(agent, { role, comment, year, limit, group }, server) {
        await agent.steps(
          ...connect(server),
          { action: "click", name: "Login/Group Roles", button: "right" },
          { action: "click", name: "Create ❯" },
          { action: "click", name: "Login/Group Role... Alt + Shift + N" },
          { action: "type", name: "Name", text: role },
          { action: "type", name: "Comments", text: comment },
          { action: "click", name: "Definition", role: "tab" },
        );
        const fields = {
          Year: year,
          Month: "11",
          Day: "25",
          Hours: "14",
          Minutes: "45",
          Seconds: "50",
          "Connection limit": limit,
        };
        await agent.do("fill_form", { fields: Object.entries(fields).map(([name, value]) => ({ name, value })) });
        await agent.do("click", { name: "Privileges", role: "tab" });
        await agent.do("click", { name: "Can login?" });
        await agent.do("click", { name: "Membership", role: "tab" });
        await agent.do("click", { name: "Add row", nth: 1 });
        await agent.do("select_option", { role: "combobox", value: group });
        await agent.do("click", { name: "Save" });
      },
      async check({ role, comment, year, limit, group }, server) {
        const query = `select rolcanlogin as login, rolconnlimit as limit, rolvaliduntil::date as until,
            shobj_description(oid, 'pg_authid') as comment,
            array(select roleid::regrole from pg_auth_members where member = pg_roles.oid) as groups
          from pg_roles where rolname = '${role}'`;
        assert.deepEqual(await rows(server, query), [
          { login: true, limit: Number(limit), until: `${year}-11-25`, comment, groups: [group] },
        ]);
      },
    },
    {
      name: "query a table and edit two cells of the result",
      inputs: (round) => ({ ship: `Tern ${round}`, tons: `${round}99.25`, note: `Lies at "Küste"\n  berth ${round}` }),
      async prepare({ ship }, server) {
        const values = `('${ship}', 10, 'At sea'), ('Tender', 10, 'At sea')`;
        await sql(server, `truncate ships; insert into ships (name, tons, note) values ${values}`);
      },
      async run(agent, { ship, tons, note }, server) {
        await agent.steps(
          ...connect(server),
          { action: "click", name: "Databases", double: true, check: [{ type: "text", value: "Schemas" }] },
          { action: "click", name: "Query Tool", check: [{ type: "text", value: "Data Output" }], timeout_ms: 30_000 },
          { action: "type", role: "textbox", nth: 1, text: "select * from ships order by name desc" },
          { action: "click", name: "Execute script" },
          { action: "type", name: "10", role: "gridcell", in: ship, text: tons },
          { action: "type", name: "At sea", in: ship, text: note },
          { action: "click", name: "Save Data Changes" },
        );
      },
      async check({ ship, tons, note }, server) {
        assert.deepEqual(await rows(server, "select name, tons, note from ships order by id"), [
          { name: ship, tons: Number(tons), note },
          { name: "Tender", tons: 10, note: "At sea" },
        ]);
      },
    },
  ],
};
