// A package index in AngularJS, with rows that are clicked, buttons that show on hover and fields that close on blur.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

/** @typedef {import("../server.js").Server} Server */

const CONTENT = 'High "water"\n潮\n';

/** @param {Server} server @param {string} method @param {string} path @param {FormData | URLSearchParams} [body] */
async function api({ url, username, password }, method, path, body) {
  const headers = { authorization: `Basic ${btoa(`${username}:${password}`)}` };
  const response = await fetch(`${url}/${path}`, { method, headers, body });
  assert(response.ok, `${method} ${path}: ${response.status}`);
  return response;
}

/** @type {import("../application.js").Application} */
export default {
  title: "pypicloud 1.3",
  async install(installer) {
    // It needs `inspect.getargspec`, which Python 3.11 removed.
    await installer.conda("python=3.10", "pip");
    const packages = ["pypicloud==1.3.12", "waitress==3.0.2", "sqlalchemy<2", "setuptools<80"];
    await installer.run("conda/bin/pip", "install", "--quiet", "--no-compile", ...packages);
  },
  async start(server) {
    const database = `sqlite:///${server.data}`;
    server.write(
      "server.ini",
      `[app:main]\nuse = egg:pypicloud\npypi.fallback = none\npypi.default_write = authenticated
storage.dir = ${server.data}/packages\ndb.url = ${database}/packages.db
pypi.auth = sql\nauth.db.url = ${database}/access.db\nauth.rounds = 1000
session.validate_key = ${crypto.randomUUID()}\nsession.secure = false
[server:main]\nuse = egg:waitress#main\nlisten = 127.0.0.1:${server.port}\n`,
    );
    const account = `import sys, transaction
from pyramid.paster import bootstrap
access = bootstrap("server.ini")["request"].access
for name in [sys.argv[1], "asa", "asa-lund", "kit"]:
    access.register(name, sys.argv[2])
    access.approve_user(name)
access.set_user_admin(sys.argv[1], True)
transaction.commit()`;
    await server.run("python", "-c", account, server.username, server.password);
    server.spawn("pserve", "server.ini");
  },
  signIn: (agent, server) =>
    agent.steps({ action: "navigate", url: server.url }, { action: "click", name: "Log in" }, { action: "login" }),
  jobs: [
    {
      name: "upload a release and delete an old one",
      inputs: (round) => ({ name: `tides${round}`, file: `tides${round}-2.0.tar.gz` }),
      async prepare({ name, file }, server, folder) {
        writeFileSync(join(folder, file), CONTENT);
        for (const version of ["1.0", "1.1"]) {
          const form = new FormData();
          form.set("content", new Blob([version]), `${name}-${version}.tar.gz`);
          form.set("summary", `Å's "tables" 港`);
          await api(server, "POST", `api/package/${name}/${name}-${version}.tar.gz`, form);
        }
      },
      async run(agent, { name, file }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("click", { role: "row", in: name });
        await agent.do("click", { name: "Upload" });
        await agent.do("upload", { name: "Choose File", paths: [file] });
        await agent.do("click", { name: "btn-success" });
        await agent.do("hover", { role: "cell", name: "1.0" });
        await agent.do("click", { name: "Delete" });
      },
      async check({ name, file }, server) {
        const rows = await server.rows("packages.db", "SELECT version FROM packages WHERE name = ? ORDER BY 1", name);
        assert.deepEqual(rows, [{ version: "1.1" }, { version: "2.0" }]);
        assert.equal(await (await api(server, "GET", `api/package/${name}/${file}`)).text(), CONTENT);
      },
    },
    {
      name: "make a group and add a member",
      inputs: (round) => ({ group: `Küste's "潮" ${round}`, member: ["kit", "asa", "asa-lund"][round % 3] }),
      async run(agent, { group, member }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("click", { name: "Admin" });
        await agent.do("click", { name: "+", in: "Groups" });
        await agent.do("type", { text: group, submit: true });
        await agent.do("click", { role: "row", name: group });
        await agent.do("click", { name: "+", nth: 1 });
        await agent.do("select_option", { role: "textbox", value: member });
      },
      async check({ group, member }, server) {
        const rows = await server.rows(
          "access.db",
          'SELECT username FROM pypicloud_user_groups WHERE "group" = ?',
          group,
        );
        assert.deepEqual(rows, [{ username: member }]);
      },
    },
  ],
};
