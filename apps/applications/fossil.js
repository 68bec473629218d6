// A version control system's site, with forms laid out in tables that tie no labels, and a wiki editor in tabs that a script draws.

import assert from "node:assert/strict";
import { join } from "node:path";

/** @typedef {import("../server.js").Server} Server */

const REPOSITORY = "harbour.fossil";

/** @param {Server} server @param {string[]} args */
const fossil = (server, ...args) => server.run(join(server.installed, "debian/usr/bin/fossil"), ...args);

/** @type {import("../application.js").Application} */
export default {
  title: "Fossil 2.21",
  install: (installer) => installer.debian("fossil", "libfuse2"),
  async start(server) {
    // It has no telemetry and looks for no updates.
    const root = join(server.installed, "debian");
    server.env.LD_LIBRARY_PATH = ["x86_64", "aarch64"].map((cpu) => `${root}/lib/${cpu}-linux-gnu`).join(":");
    server.env.USER = server.username;
    await fossil(server, "init", "--admin-user", server.username, REPOSITORY);
    await fossil(server, "user", "password", server.username, server.password, "-R", REPOSITORY);
    server.spawn(`${root}/usr/bin/fossil`, "server", "--nojail", "--port", `127.0.0.1:${server.port}`, REPOSITORY);
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: `${server.url}/login` }, { action: "login" }),
  jobs: [
    {
      name: "file a ticket and close it",
      inputs: (round) => ({
        title: `Buoy <${round}> & "Küste" 潮`,
        severity: ["Severe", "Minor", "Cosmetic"][round % 3],
        description: `It drifts.\n\n    ${round} m to the north`,
      }),
      async run(agent, { title, severity, description }, server) {
        await agent.do("navigate", { url: `${server.url}/tktnew` });
        await agent.do("fill_form", {
          fields: [
            { name: "Enter a one-line summary of the ticket", value: title },
            { name: "Type", value: "Incident" },
            { name: "Severity", value: severity },
            { name: "icomment", value: description },
          ],
        });
        await agent.steps(
          { action: "click", name: "Preview" },
          { action: "click", name: "Submit" },
          { action: "click", name: "Edit" },
          { action: "select_option", name: "Status", value: "Closed" },
          { action: "select_option", name: "Resolution", value: "Fixed" },
          { action: "click", name: "Preview" },
          { action: "click", name: "Submit" },
        );
      },
      async check({ title, severity, description }, server) {
        const query = `select type, severity, status, resolution, replace(icomment, char(13), '') as description
          from ticket join ticketchng using (tkt_id) where title = ? and icomment != ''`;
        assert.deepEqual(await server.rows(REPOSITORY, query, title), [
          { type: "Incident", severity, status: "Closed", resolution: "Fixed", description },
        ]);
      },
    },
    {
      name: "write a wiki page",
      inputs: (round) => ({
        page: `Tides at Küste ${round}`,
        text: `# Åse's 潮\n\n- high\n  - at **${round}** o'clock`,
      }),
      async run(agent, { page, text }, server) {
        await agent.do("navigate", { url: `${server.url}/wikinew` });
        await agent.do("type", { role: "textbox", text: page });
        await agent.do("click", { name: "Create" });
        await agent.do("select_option", { name: "Mime type", value: "Markdown" });
        await agent.do("type", { name: "content", text });
        await agent.do("click", { name: "Preview" });
        await agent.do("click", { name: "Save & Close" });
      },
      async check({ page, text }, server) {
        const saved = await fossil(server, "wiki", "export", page, "-R", REPOSITORY);
        assert.equal(saved.trimEnd(), text.replaceAll("\n", "\r\n"));
        assert.match(await fossil(server, "wiki", "export", "--html", page, "-R", REPOSITORY), /<h1>/);
      },
    },
  ],
};
