// A server of notebooks for many users, whose admin pages are in React, with a paged table and a picker of members.

import assert from "node:assert/strict";
import { freePort } from "../server.js";

/** @typedef {import("../server.js").Server} Server */

/** A token's life in hours. @type {Record<string, number>} */
const LIVES = { "1 Hour": 1, "1 Day": 24, "1 Week": 168 };

/** @param {Server} server @param {string} path @param {object} [body] @returns {Promise<any>} */
async function api({ url, password }, path, body) {
  const post = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`${url}/hub/api/${path}`, { ...post, headers: { authorization: `token ${password}` } });
  assert(response.ok, `${path}: ${response.status}`);
  return response.json();
}

/** @type {import("../application.js").Application} */
export default {
  title: "JupyterHub 6.1",
  async install(installer) {
    await installer.pip("jupyterhub==6.1.1");
    await installer.npm("configurable-http-proxy@5.3.0");
  },
  async start(server) {
    // It has no telemetry and looks for no updates.
    const settings = {
      JupyterHub: {
        bind_url: server.url,
        hub_bind_url: `http://127.0.0.1:${await freePort()}`,
        authenticator_class: "dummy",
        services: [{ name: "checker", api_token: server.password }],
        load_roles: [{ name: "checker", services: ["checker"], scopes: ["admin:users", "admin:groups", "tokens"] }],
      },
      Authenticator: { admin_users: [server.username], allow_all: true },
      DummyAuthenticator: { password: server.password },
      // A proxy that the hub starts has its own process group, and would outlive the run.
      ConfigurableHTTPProxy: { should_start: false, api_url: `http://127.0.0.1:${await freePort()}` },
    };
    server.write("hub.json", JSON.stringify(settings));
    server.env.CONFIGPROXY_AUTH_TOKEN = server.password;
    const api = ["--api-ip", "127.0.0.1", "--api-port", new URL(settings.ConfigurableHTTPProxy.api_url).port];
    server.spawn("configurable-http-proxy", "--ip", "127.0.0.1", "--port", String(server.port), ...api);
    server.spawn("jupyterhub", "--config", "hub.json");
    const ready = 'until grep -q "JupyterHub is now running" server.log; do sleep 0.2; done';
    await server.run("timeout", "90", "sh", "-c", ready);
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: server.url }, { action: "login" }),
  jobs: [
    {
      name: "add users, rename one and group them",
      inputs: (round) => ({
        first: `ann${round}`,
        guest: `guest${round}`,
        second: `björn${round}`,
        group: `pilots-${round}`,
        port: `Küste "${round}" 港`,
      }),
      prepare: ({ guest }, server) => api(server, `users/${guest}-old`, {}),
      async run(agent, { first, guest, second, group, port }, server) {
        await agent.do("navigate", { url: `${server.url}/hub/admin` });
        await agent.do("click", { name: "Add Users", role: "button" });
        await agent.do("type", { name: "usernames separated by line", text: `${first}\n${guest}` });
        await agent.do("click", { name: "Add Users" });
        await agent.do("click", { name: "Edit User", in: guest });
        // An edit that does not rename the user makes JupyterHub erase the name.
        await agent.do("type", { name: "updated username", text: second });
        await agent.do("click", { role: "checkbox", in: "Admin" });
        await agent.do("click", { name: "Apply" });
        await agent.do("click", { name: "Manage Groups" });
        await agent.do("click", { name: "New Group" });
        await agent.do("type", { name: "group name...", text: group });
        await agent.do("click", { name: "Create" });
        await agent.do("click", { name: group });
        for (const text of [first, second]) {
          await agent.do("type", { name: "Add by username", text });
          await agent.do("click", { name: "Add user" });
        }
        await agent.do("fill_form", {
          fields: [
            { name: "Key", value: "port" },
            { name: "Value", value: port },
          ],
        });
        await agent.do("click", { name: "Add Item" });
        await agent.do("click", { name: "Apply" });
      },
      async check({ first, guest, second, group, port }, server) {
        const saved = await api(server, `groups/${group}`);
        assert.deepEqual([saved.users.sort(), saved.properties], [[first, second], { port }]);
        const users = await Promise.all([first, second, `${guest}-old`].map((name) => api(server, `users/${name}`)));
        assert.deepEqual(
          users.map((user) => user.admin),
          [false, true, false],
        );
      },
    },
    {
      name: "replace a token with a narrower one",
      inputs: (round) => ({
        old: `Backup ${round}`,
        note: `Nächtlich "${round}" 潮`,
        life: Object.keys(LIVES)[round % 3],
        scope: ["read:groups", "read:hub", "list:users"][round % 3],
      }),
      async prepare({ old }, server) {
        for (const note of [`${old} spare`, old]) await api(server, `users/${server.username}/tokens`, { note });
      },
      async run(agent, { old, note, life, scope }, server) {
        await agent.do("navigate", { url: `${server.url}/hub/token` });
        await agent.do("click", { name: "revoke", in: old, whole: true });
        await agent.do("fill_form", {
          fields: [
            { name: "Note", value: note },
            { name: "Token expires in", value: life },
            { name: "Permissions", value: scope },
          ],
        });
        await agent.do("click", { name: "Request new API token" });
      },
      async check({ old, note, life, scope }, server) {
        /** @type {Record<string, any>[]} */
        const tokens = (await api(server, `users/${server.username}/tokens`)).api_tokens;
        const [revoked, spare, made] = [old, `${old} spare`, note].map((each) =>
          tokens.find((token) => token.note === each),
        );
        assert(!revoked && spare && made, `the tokens are ${tokens.map((token) => token.note)}`);
        assert(made.scopes.includes(scope) && !made.scopes.includes("admin:users"), `the scopes are ${made.scopes}`);
        assert.equal(Math.round((Date.parse(made.expires_at) - Date.parse(made.created)) / 3_600_000), LIVES[life]);
      },
    },
  ],
};
