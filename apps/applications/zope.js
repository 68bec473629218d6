// An application server's management pages, with HTTP authentication, frames, dialogs and the Ace editor.

import assert from "node:assert/strict";

/** @typedef {import("../server.js").Server} Server */

/** Calls an object's method, which Zope publishes at its path. @param {Server} server @param {string} path */
async function call({ url, username, password }, path) {
  const response = await fetch(`${url}/${path}`, {
    headers: { authorization: `Basic ${btoa(`${username}:${password}`)}` },
  });
  assert(response.ok, `${path} answered ${response.status}`);
  return response.text();
}

/** @type {import("../application.js").Application} */
export default {
  title: "Zope 5.13",
  install: (installer) => installer.pip("Zope[wsgi]==5.13", "ZODB==6.0.*", "setuptools<80"),
  async start(server) {
    // It has no telemetry and looks for no updates.
    await server.run("mkwsgiinstance", "-d", ".", "-u", `${server.username}:${server.password}`);
    server.write("etc/zope.ini", server.read("etc/zope.ini").replace("port = 8080", `port = ${server.port}`));
    assert.match(server.read("etc/zope.ini"), /^host = 127\.0\.0\.1$/m);
    server.spawn("runwsgi", "etc/zope.ini");
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: `${server.url}/manage` }, { action: "login" }),
  jobs: [
    {
      name: "write a page template",
      inputs: (round) => ({
        id: `tide${round}`,
        title: `Прилив "${round}"`,
        source: `<ul>\n  <li tal:repeat="n python:[1, ${round}]">潮 (a) "b"</li>\n</ul>\n<p>end</p>`,
      }),
      async run(agent, { id, title, source }, server) {
        await agent.do("navigate", { url: `${server.url}/manage` });
        await agent.do("select_option", { name: "Select type to add", value: "Page Template" });
        await agent.do("type", { name: "Id", text: id });
        await agent.do("click", { name: "Add and Edit" });
        await agent.do("type", { name: "Title Last Modified", text: title });
        await agent.do("type", { ref: agent.ref("multiline"), text: source });
        await agent.do("click", { name: "Save Changes" });
      },
      async check({ id, title, source }, server) {
        assert.equal(await call(server, `${id}/source.html`), source);
        assert.equal(await call(server, `${id}/title_or_id`), title);
      },
    },
    {
      name: "keep a folder for managers",
      inputs: (round) => ({ folder: `office${round}` }),
      prepare: ({ folder }, server) => call(server, `manage_addProduct/OFSP/manage_addFolder?id=${folder}`),
      async run(agent, { folder }, server) {
        await agent.do("navigate", { url: `${server.url}/manage` });
        await agent.do("click", { role: "link", name: folder, nth: 2 });
        await agent.do("click", { name: "Security" });
        await agent.do("click", { name: "Role: Manager, Permission: View" });
        await agent.do("click", { role: "checkbox", in: "View", nth: 1 });
        await agent.do("click", { name: "Save Changes" });
      },
      async check({ folder }, server) {
        const roles = await call(server, `${folder}/rolesOfPermission?permission=View`);
        assert.deepEqual(roles.match(/\w+(?=', 'selected': 'SELECTED')/g), ["Manager"]);
        assert.match(await call(server, `${folder}/permission_settings?permission=View`), /'acquire': ''/);
      },
    },
  ],
};
