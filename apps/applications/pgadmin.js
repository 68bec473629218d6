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
const rows = async (server, query) => JSON.parse(await sql(server, `select coalesce(json_agg(r), '[]') from (${query}) r`));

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
      PYTHONPATH: server.data,
      PGADMIN_SETUP_EMAIL: server.username,
      PGADMIN_SETUP_PASSWORD: server.password,
    });
    chmodSync(server.data, 0o711);
    mkdirSync(join(server.data, "postgres"));
    if (UNPRIVILEGED.length) await server.run("chown", "65534", "postgres");
    await server.run("env", ...UNPRIVILEGED, "initdb", "-D", "postgres", "-U", "postgres", "-E", "UTF8", "-A", "trust", "-N");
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
    const harbour = { Name: "Harbour", Group: "Servers", Host: "127.0.0.1", Port: port, Username: "postgres", MaintenanceDB: "postgres" };
    server.write("servers.json", JSON.stringify({ Servers: { 1: harbour } }));
    await server.run("pgadmin4-cli", "load-servers", "servers.json", "--user", server.username);
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: `${server.url}/login` }, { action: "login" }),
  jobs: [],
};
