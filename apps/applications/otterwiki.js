// A wiki in Git, with CodeMirror, a preview and dropdown menus.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

const MAKE_USER = `import sys
from datetime import datetime
from werkzeug.security import generate_password_hash
from otterwiki.server import app, db
from otterwiki.models import User
with app.app_context():
    db.session.add(User(name="Operator", email=sys.argv[1], password_hash=generate_password_hash(sys.argv[2]),
        first_seen=datetime.now(), last_seen=datetime.now(), is_approved=True, is_admin=True, email_confirmed=True))
    db.session.commit()`;

/** @param {import("../server.js").Server} server @param {string[]} args */
const git = (server, ...args) => server.run("git", "-C", "pages", ...args);

/** @type {import("../application.js").Application} */
export default {
  title: "Otter Wiki 2.26",
  install: (installer) => installer.pip("otterwiki==2.26.*"),
  async start(server) {
    server.username = "operator@example.org";
    await server.run("git", "init", "-b", "main", "pages");
    server.write(
      "settings.cfg",
      `REPOSITORY = "${server.data}/pages"
SQLALCHEMY_DATABASE_URI = "sqlite:///${server.data}/wiki.db"
SECRET_KEY = "${crypto.randomUUID()}"
WRITE_ACCESS = ATTACHMENT_ACCESS = "REGISTERED"`,
    );
    server.env.OTTERWIKI_SETTINGS = join(server.data, "settings.cfg");
    await server.run("python", "-c", MAKE_USER, server.username, server.password);
    server.spawn("flask", "--app", "otterwiki.server", "run", "--host", "127.0.0.1", "--port", String(server.port));
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: `${server.url}/-/login` }, { action: "login" }),
  jobs: [
    {
      name: "write a page in the editor",
      inputs: (round) => ({
        page: `Tides${round}`,
        text: `# Прилив\n\n- "north" quay\n    - 潮 (${round} m)\n\n1. moor\n1. unload\n\n\`\`\`python\nif high:\n    sail()\n\`\`\``,
        message: `First "draft" ${round}`,
      }),
      async run(agent, { page, text, message }, server) {
        await agent.steps(
          { action: "navigate", url: server.url },
          { action: "click", name: "Create page" },
          { action: "type", name: "Page name", text: page, submit: true },
        );
        await agent.steps({ action: "type", role: "textbox", text }, { action: "click", name: "Save" });
        await agent.do("type", { name: "Commit message", text: message, submit: true });
      },
      async check({ page, text, message }, server) {
        const file = `${page.toLowerCase()}.md`;
        assert.equal(await git(server, "show", `HEAD:${file}`), `${text}\n`);
        assert.equal(await git(server, "log", "--format=%s", "--", file), `${message}\n`);
      },
    },
    {
      name: "attach a file and rename it",
      inputs: (round) => ({ file: `depths-${round}.txt`, message: `Глубины "${round}"` }),
      async run(agent, { file, message }, server) {
        writeFileSync(join(agent.folder, "scan.txt"), "Kiel\t9 m 潮\n");
        await agent.do("navigate", { url: server.url });
        await agent.click("navbar-dropdown-toggle");
        await agent.steps(
          { action: "click", name: "Attachments" },
          { action: "upload", name: "Choose files to upload", paths: ["scan.txt"] },
          { action: "click", name: "Upload" },
        );
        await agent.click("/attachment/scan.txt");
        await agent.steps(
          { action: "type", name: "New filename", text: file },
          { action: "type", name: "Commit message", nth: 1, text: message },
          { action: "click", role: "button", name: "Rename" },
        );
      },
      async check({ file, message }, server) {
        assert.equal(await git(server, "show", `HEAD:home/${file}`), "Kiel\t9 m 潮\n");
        assert.equal(await git(server, "log", "--format=%s", "--", `home/${file}`), `${message}\n`);
      },
    },
  ],
};
