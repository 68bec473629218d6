// An issue tracker, with forms in layout tables and pickers in popup windows.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

const DATABASE = "tracker/db/db";

/** @param {import("../server.js").Server} server @param {string[]} args */
const admin = (server, ...args) => server.run("roundup-admin", "-i", "tracker", ...args);

/** @type {import("../application.js").Application} */
export default {
  title: "Roundup 2.6",
  install: (installer) => installer.pip("roundup==2.6.*"),
  async start(server) {
    const settings = `tracker_web=${server.url}/tracker/,mail_domain=example.org,mail_host=127.0.0.1,mail_debug=mail.log`;
    await admin(server, "install", "classic", "sqlite", settings);
    await admin(server, "initialise", server.password);
    await admin(server, "set", "user1", `username=${server.username}`);
    for (const name of ["crane", "dock", "tide"]) await admin(server, "create", "keyword", `name=${name}`);
    await admin(server, "create", "issue", "title=The crane is stuck", "priority=bug");
    // Its server does not run as root.
    const user = process.getuid?.() === 0 ? ["-u", "nobody"] : [];
    if (user.length) await server.run("chown", "-R", "nobody", ".");
    server.spawn("roundup-server", ...user, "-n", "127.0.0.1", "-p", String(server.port), "tracker=tracker");
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: `${server.url}/tracker/` }, { action: "login" }),
  jobs: [
    {
      name: "report an issue with a file",
      inputs: (round) => ({
        title: `Tür "${round}" <klemmt>`,
        note: `Steps ${round}:\n    open & shut\n\n港 is closed`,
      }),
      prepare: (_inputs, _server, folder) => writeFileSync(join(folder, "log.txt"), "hinge ⚓\n"),
      run: (agent, { title, note }, server) =>
        agent.steps(
          { action: "navigate", url: `${server.url}/tracker/` },
          { action: "click", name: "Create New", in: "Issues" },
          { action: "type", name: "Title", text: title },
          { action: "select_option", name: "Priority", value: "urgent" },
          { action: "type", name: "Change Note", text: note },
          { action: "upload", name: "File", paths: ["log.txt"] },
          { action: "click", name: "Submit New Entry" },
        ),
      async check({ title, note }, server) {
        const query = `select p._name as priority, m.linkid as message, f.linkid as file from _issue i
          join _priority p on p.id = i._priority join issue_messages m on m.nodeid = i.id
          join issue_files f on f.nodeid = i.id where _title = ?`;
        const rows = await server.rows(DATABASE, query, title);
        assert.deepEqual(
          rows.map((row) => [
            row.priority,
            server.read(`tracker/db/files/msg/0/msg${row.message}`),
            server.read(`tracker/db/files/file/0/file${row.file}`),
          ]),
          [["urgent", note.replaceAll("\n", "\r\n"), "hinge ⚓\n"]],
        );
      },
    },
    {
      name: "pick a keyword in a popup",
      inputs: (round) => ({ keyword: ["crane", "dock", "tide"][round % 3] }),
      run: (agent, { keyword }, server) =>
        agent.steps(
          { action: "navigate", url: `${server.url}/tracker/issue1` },
          { action: "type", name: "Keywords", text: "" },
          { action: "click", name: "(list)", in: "Keywords" },
          { action: "click", role: "checkbox", in: keyword },
          { action: "click", name: "Apply" },
          { action: "click", name: "Submit Changes" },
        ),
      async check({ keyword }, server) {
        const query = "select _name from _keyword join issue_keyword on id = linkid where nodeid = 1";
        assert.deepEqual(await server.rows(DATABASE, query), [{ _name: keyword }]);
      },
    },
  ],
};
