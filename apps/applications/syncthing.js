// A file synchroniser, whose AngularJS page polls all the time and keeps its forms in dialogs with tabs.

import assert from "node:assert/strict";
import { freePort } from "../server.js";

const KEY = "key-for-checks";

/** @param {number} port @param {number} syncPort */
const settings = (port, syncPort) => `<configuration version="51">
  <gui enabled="true" tls="false"><address>127.0.0.1:${port}</address><apikey>${KEY}</apikey></gui>
  <options>
    <listenAddress>tcp://127.0.0.1:${syncPort}</listenAddress>
    <globalAnnounceEnabled>false</globalAnnounceEnabled>
    <localAnnounceEnabled>false</localAnnounceEnabled>
    <relaysEnabled>false</relaysEnabled>
    <natEnabled>false</natEnabled>
    <stunKeepaliveStartS>0</stunKeepaliveStartS>
    <autoUpgradeIntervalH>0</autoUpgradeIntervalH>
    <urAccepted>-1</urAccepted>
    <crashReportingEnabled>false</crashReportingEnabled>
    <startBrowser>false</startBrowser>
    <!-- Lowering its priority takes it out of the process group that is ended afterwards. -->
    <setLowPriority>false</setLowPriority>
  </options>
</configuration>`;

/** @param {import("../server.js").Server} server @param {string} path @returns {Promise<any>} */
const api = async ({ url }, path) => (await fetch(`${url}/rest/${path}`, { headers: { "X-API-Key": KEY } })).json();

/** @type {import("../application.js").Application} */
export default {
  title: "Syncthing 2.0",
  install: (installer) => installer.conda("syncthing=2.0"),
  async start(server) {
    server.env.STHOMEDIR = `${server.data}/home`;
    server.write("home/config.xml", settings(server.port, await freePort()));
    const account = [`--gui-user=${server.username}`, `--gui-password=${server.password}`];
    await server.run("syncthing", "generate", "--no-port-probing", ...account);
    server.spawn("syncthing", "serve", "--no-browser", "--no-upgrade", "--no-restart", "--no-port-probing");
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: server.url }, { action: "login" }),
  jobs: [
    {
      name: "add a folder with versions and ignore patterns",
      inputs: (round) => ({
        label: `Bücher "${round}" <港>`,
        id: `books-${round}`,
        path: `~/Regal ${round}`,
        kept: String(round + 10),
        patterns: `// Entwürfe ${round}\n(?i)*.tmp\n!/港/**`,
      }),
      async run(agent, { label, id, path, kept, patterns }, server) {
        await agent.steps({ action: "navigate", url: server.url }, { action: "click", name: "Add Folder" });
        await agent.steps(
          { action: "type", name: "Folder Label", text: label },
          { action: "type", name: "Folder ID", text: id },
          { action: "type", name: "Folder Path", text: path },
          { action: "click", name: "File Versioning" },
          { action: "select_option", name: "File Versioning", value: "Simple File Versioning" },
          { action: "type", name: "Keep Versions", text: kept },
        );
        await agent.steps(
          { action: "click", name: "Ignore Patterns" },
          { action: "click", name: "Add ignore patterns" },
          { action: "click", name: "Save" },
        );
        await agent.steps(
          { action: "type", role: "textbox", text: patterns },
          { action: "click", name: "Save" },
          { action: "wait", gone: "Saving changes" },
        );
      },
      async check({ label, id, path, kept, patterns }, server) {
        const folder = await api(server, `config/folders/${id}`);
        assert.deepEqual(
          [folder.label, folder.path, folder.paused, folder.versioning.type, folder.versioning.params.keep],
          [label, path, false, "simple", kept],
        );
        assert.equal(server.read(`${path.slice(2)}/.stignore`), `${patterns}\n`);
      },
    },
    {
      name: "change settings on two tabs",
      inputs: (round) => ({
        name: `Kai "${round}" & 埠頭`,
        space: String(round + 20),
        unit: ["kB", "MB", "GB"][round % 3],
        rate: String(round * 250),
      }),
      async run(agent, { name, space, unit, rate }, server) {
        await agent.steps(
          { action: "navigate", url: server.url },
          { action: "click", name: "Actions" },
          { action: "click", name: "Settings" },
        );
        await agent.steps(
          { action: "type", name: "Device Name", text: name },
          { action: "type", name: "Minimum Free Disk Space", text: space },
          { action: "select_option", role: "combobox", in: "Minimum Free Disk Space", value: unit },
          { action: "click", name: "Connections" },
        );
        await agent.steps(
          { action: "type", name: "Incoming Rate Limit (KiB/s)", text: rate },
          { action: "click", name: "Save" },
          { action: "wait", gone: "Saving changes" },
        );
      },
      async check({ name, space, unit, rate }, server) {
        const { devices, options } = await api(server, "config");
        assert.deepEqual(
          [devices[0].name, options.minHomeDiskFree, options.maxRecvKbps],
          [name, { value: Number(space), unit }, Number(rate)],
        );
      },
    },
  ],
};
