// An IRC bouncer's web admin, with long forms and tables of modules. It connects to no network.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { join } from "node:path";

/** @type {import("../application.js").Application} */
export default {
  title: "ZNC 1.8",
  install: (installer) => installer.debian("znc=1.8.*", "libboost-locale1.74.0", "libboost-thread1.74.0"),
  async start(server) {
    // It looks for modules and skins in its data folder before the system's.
    await server.run("cp", "-r", join(server.installed, "debian/usr"), "usr");
    await server.run("sh", "-ec", "mv usr/share/znc/modules usr/share/znc/webskins .; mv usr/lib/znc/*.so modules");
    server.env.LD_LIBRARY_PATH = (await server.run("sh", "-c", 'dirname "$PWD"/usr/lib/*/libboost_locale.*')).trim();
    // It has no telemetry and looks for no updates.
    server.write(
      "configs/znc.conf",
      `Version = 1.8.2
LoadModule = webadmin
<Listener web>
  Host = 127.0.0.1
  Port = ${server.port}
  IPv6 = false
  AllowIRC = false
</Listener>
<User ${server.username}>
  Admin = true
  Pass = sha256#${createHash("sha256").update(server.password).digest("hex")}
  LoadModule = notes
</User>
`,
    );
    const znc = ["usr/bin/znc", "--foreground", "--datadir", server.data];
    // It refuses to run as root.
    const isRoot = process.getuid?.() === 0;
    if (isRoot) await server.run("chown", "-R", "nobody", ".");
    server.spawn("setpriv", ...(isRoot ? ["--reuid=nobody", "--regid=nogroup", "--clear-groups"] : []), ...znc);
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: server.url }, { action: "login" }),
  jobs: [
    {
      name: "add a user with a module",
      inputs: (round) => ({
        user: `pilot${round}`,
        realName: `Прилив "${round}" & 潮`,
        away: `At sea until ${round}`,
        buffer: String(70 + round),
        version: `Harbour ${round}`,
      }),
      async run(agent, { user, realName, away, buffer, version }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("click", { name: "Manage Users" });
        await agent.do("click", { name: "Add" });
        await agent.do("fill_form", {
          fields: [
            { name: "Username", value: user },
            { name: "Password", value: "unused" },
            { name: "Confirm password", value: "unused" },
            { name: "Auth Only Via Module", value: "true" },
            { name: "Realname", value: realName },
            { name: "autoreply", value: "true" },
            { name: "Multi Clients", value: "false" },
            { name: "Timezone", value: "Europe/Berlin" },
          ],
        });
        await agent.do("type", { role: "textbox", in: "autoreply", text: away });
        await agent.do("type", { name: "Buffer Size", in: "Queries", text: buffer });
        await agent.do("click", { role: "button", name: "Add" });
        await agent.do("type", { name: "Request", text: "VERSION" });
        await agent.do("type", { name: "Response", text: version });
        await agent.do("click", { name: "Create and return" });
      },
      async check({ user, realName, away, buffer, version }, server) {
        const section = server.read("configs/znc.conf").split(`<User ${user}>`)[1];
        assert(section, `there is no user ${user}`);
        const lines = section.split("</User>")[0].split(/\n\t*/);
        const due = [
          `RealName = ${realName}`,
          `LoadModule = autoreply ${away}`,
          `QueryBufferSize = ${buffer}`,
          `CTCPReply = VERSION ${version}`,
          ...["AuthOnlyViaModule = true", "ChanBufferSize = 50", "MultiClients = false", "Timezone = Europe/Berlin"],
        ];
        for (const line of due) assert(lines.includes(line), `${user} lacks ${line}`);
      },
    },
    {
      name: "add two notes and delete one",
      inputs: (round) => ({ kept: `tide ${round}`, dropped: `berth ${round}`, note: `Прилив <潮> "${round}"` }),
      async run(agent, { kept, dropped, note }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("click", { name: "Notes" });
        for (const key of [dropped, kept]) {
          await agent.do("type", { name: "Key", text: key });
          await agent.do("type", { name: "Note", text: note });
          await agent.do("click", { role: "button", name: "Add Note" });
        }
        await agent.do("click", { name: "[del]", in: dropped });
      },
      async check({ kept, dropped, note }, server) {
        const lines = server.read(`users/${server.username}/moddata/notes/.registry`).trim().split("\n");
        const notes = Object.fromEntries(
          lines.map((line) => line.replaceAll(";", "").split(" ").map(decodeURIComponent)),
        );
        assert.deepEqual([notes[kept], notes[dropped]], [note, undefined]);
      },
    },
  ],
};
