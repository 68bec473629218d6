// An archive of web pages, in a Django admin with bulk actions and tags that Select2 completes.

import assert from "node:assert/strict";
import { freePort } from "../server.js";

/** @typedef {import("../server.js").Server} Server */

// It does not run as root.
const UNPRIVILEGED = process.getuid?.() === 0 ? ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] : [];

// It asks GitHub for new versions only if a command's third argument is a word such as "server" or "add".
const SETTINGS = {
  SAVE_ARCHIVE_DOT_ORG: "False",
  SAVE_FAVICON: "False",
  USE_CHROME: "False",
  USE_GIT: "False",
  USE_NODE: "False",
  USE_RIPGREP: "False",
  USE_YOUTUBEDL: "False",
  USE_SEARCHING_BACKEND: "False",
  USE_INDEXING_BACKEND: "False",
};

const SITE = `import http.server, sys
class Page(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(f"<title>Notice {self.path[1:]}</title><p>Fog at {self.path[1:]}</p>".encode())
http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Page).serve_forever()`;

const ADD_TAGS = `from core.models import Tag
for name in ["Tides", "Tides of spring", "Küste", "Cranes"]:
    Tag.objects.create(name=name)`;

// Each of its commands reads its input to the end first.
const ARCHIVEBOX = ["-c", 'cd archive && exec "$@" < /dev/null', "sh", ...UNPRIVILEGED, "archivebox"];

/** @param {Server} server @param {string[]} args */
const archivebox = (server, ...args) => server.run("sh", ...ARCHIVEBOX, ...args);

/** @param {Server} server @param {string} query @param {string} value */
const column = async (server, query, value) =>
  (await server.rows("archive/index.sqlite3", query, value)).map((row) => Object.values(row)[0]);

/** @param {Server} server @param {string} title */
const tagsOf = (server, title) =>
  column(
    server,
    `select name from core_snapshot s join core_snapshot_tags on snapshot_id = s.id join core_tag t on t.id = tag_id
      where title = ? order by name`,
    title,
  );

/** @type {import("../application.js").Application} */
export default {
  title: "ArchiveBox 0.7",
  async install(installer) {
    // The machine's own Python may be in a folder that only root can read.
    await installer.conda("python=3.11", "pip");
    await installer.run("conda/bin/pip", "install", "--quiet", "archivebox==0.7.4", "setuptools<80");
  },
  async start(server) {
    const port = String(await freePort());
    Object.assign(server.env, SETTINGS, {
      SITE: `http://127.0.0.1:${port}`,
      DJANGO_SUPERUSER_PASSWORD: server.password,
    });
    server.spawn("python", "-c", SITE, port);
    await server.run("mkdir", "archive");
    if (UNPRIVILEGED.length) await server.run("chown", "-R", "65534", ".");
    await archivebox(server, "init");
    const account = ["--username", server.username, "--email", "operator@example.org"];
    await archivebox(server, "manage", "createsuperuser", "--noinput", ...account);
    await archivebox(server, "manage", "shell", "-c", ADD_TAGS);
    server.spawn("sh", ...ARCHIVEBOX, "server", `127.0.0.1:${server.port}`);
  },
  signIn: (agent, server) =>
    agent.steps({ action: "navigate", url: `${server.url}/admin/login/` }, { action: "login" }),
  jobs: [
    {
      name: "archive two pages with tags",
      inputs: (round) => ({ first: `kiel-${round}`, second: `bergen-${round}`, tag: `Nebel über ${round}` }),
      async run(agent, { first, second, tag }, server) {
        await agent.do("navigate", { url: `${server.url}/add/` });
        const addresses = [first, second].map((page) => `${server.env.SITE}/${page}`);
        await agent.do("type", { name: "URLs (one per line)", text: addresses.join("\n") });
        await agent.do("type", { name: "Tags (comma separated tag1,tag2,tag3)", text: `Küste,${tag}` });
        await agent.do("select_option", { role: "listbox", values: ["title", "wget"] });
        await agent.do("click", { name: "Add URLs and archive ➕" });
      },
      async check({ first, second, tag }, server) {
        const query = `select extractor from core_archiveresult join core_snapshot s on s.id = snapshot_id
          where title = ? and status = 'succeeded' order by extractor`;
        for (const title of [`Notice ${first}`, `Notice ${second}`]) {
          assert.deepEqual(await tagsOf(server, title), ["Küste", tag]);
          assert.deepEqual(await column(server, query, title), ["title", "wget"]);
        }
      },
    },
    {
      name: "tag one snapshot of several",
      inputs: (round) => ({ title: `Notice oslo-${round}`, tag: round % 2 ? "Tides" : "Tides of spring" }),
      prepare({ title }, server) {
        const address = `${server.env.SITE}/${title.split(" ")[1]}`;
        return archivebox(server, "add", "--extract", "title", address, `${address}-fjord`);
      },
      async run(agent, { title, tag }, server) {
        await agent.do("navigate", { url: `${server.url}/admin/core/snapshot/` });
        await agent.do("click", { role: "checkbox", in: title });
        await agent.do("select_option", { role: "combobox", in: "Tags", values: [tag, "Cranes"] });
        await agent.do("click", { name: "+" });
      },
      async check({ title, tag }, server) {
        assert.deepEqual([await tagsOf(server, title), await tagsOf(server, `${title}-fjord`)], [["Cranes", tag], []]);
      },
    },
  ],
};
