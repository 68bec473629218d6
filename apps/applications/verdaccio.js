// A package registry, with React and Material UI.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

const CONFIG = `storage: ./storage
auth: { htpasswd: { file: ./htpasswd } }
uplinks: {}
packages: { "**": { access: $all, publish: $authenticated } }
web: { gravatar: false }
`;

/** @type {import("../application.js").Application} */
export default {
  title: "Verdaccio 6.1",
  install: (installer) => installer.npm("verdaccio@6.1"),
  async start(server) {
    server.write("config.yaml", CONFIG);
    server.spawn("verdaccio", "--config", "config.yaml", "--listen", `127.0.0.1:${server.port}`);
    await server.answers();
    /** @param {string} path @param {object} body */
    const put = async (path, body, token = "") => {
      const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
      const response = await fetch(`${server.url}/${path}`, { method: "PUT", headers, body: JSON.stringify(body) });
      assert.equal(response.status, 201);
      return response.json();
    };
    const account = { name: server.username, password: server.password };
    const { token } = await put(`-/user/org.couchdb.user:${server.username}`, account);
    for (let n = 1; n <= 12; n += 1) {
      const [name, version] = [`tide-${n}-tables`, `1.${n}.0`];
      const readme = `# Gezeiten 潮 ${n}\n\n\`\`\`js\nif (tide) {\n  moor("berth ${n}");\n}\n\`\`\`\n`;
      const dependencies = { rope: `^${n}.2.0`, "@quay/lamp": `~0.${n}.1` };
      const manifest = { name, version, description: `Tides of port ${n}`, license: "MIT", readme, dependencies };
      server.write("package/package.json", JSON.stringify(manifest));
      await server.run("tar", "czf", `${name}.tgz`, "package");
      const data = (await server.run("base64", `${name}.tgz`)).replaceAll("\n", "");
      const file = `${name}-${version}.tgz`;
      const dist = { tarball: `${server.url}/${name}/-/${file}` };
      const release = {
        name,
        readme,
        "dist-tags": { latest: version },
        versions: { [version]: { ...manifest, dist } },
      };
      await put(name, { ...release, _attachments: { [file]: { data } } }, token);
    }
  },
  signIn: (agent, server) =>
    agent.steps(
      { action: "navigate", url: server.url },
      { action: "click", name: "Login" },
      { action: "login", check: [{ type: "text", value: "Login", state: "absent" }] },
    ),
  jobs: [
    {
      name: "search for a package and read its dependencies",
      inputs: (round) => ({ name: `tide-${round + 6}-tables` }),
      run: (agent, { name }, server) =>
        agent.steps(
          { action: "navigate", url: server.url },
          { action: "select_option", name: "Search Packages", value: name },
          { action: "click", name: "Dependencies" },
        ),
      async checkReply({ name }, server, reply) {
        const [{ dependencies }] = Object.values(JSON.parse(server.read(`storage/${name}/package.json`)).versions);
        assert.deepEqual(
          reply.match(/(?<=button ")\S+: .*(?=")/g),
          Object.entries(dependencies).map((pair) => pair.join(": ")),
        );
      },
    },
    {
      name: "download a package from the list",
      inputs: (round) => ({ name: `tide-${round + 2}-tables` }),
      run: (agent, { name }, server) =>
        agent.steps(
          { action: "navigate", url: server.url },
          { action: "click", role: "button", name: "Download", in: name },
        ),
      async checkReply({ name }, server, reply) {
        const file = String(/\/[^\s"]+\.tgz/.exec(reply));
        assert.deepEqual(readFileSync(file), readFileSync(join(server.data, `${name}.tgz`)));
      },
    },
  ],
};
