// A print server's CGI pages, with a wizard of several forms, and menus that submit when they change.

import assert from "node:assert/strict";
import { join } from "node:path";

/** @typedef {import("../server.js").Server} Server */

// The only backend. It lists one printer and prints nowhere, so nothing searches the network.
const BACKEND = `#!/bin/sh
[ $# = 0 ] && echo 'direct paper:/tray "Unknown" "Paper tray"' || cat > /dev/null
`;

/** A printer's lines in printers.conf. @param {Server} server @param {string} printer */
async function settings(server, printer) {
  const section = server.read("etc/printers.conf").split(`<Printer ${printer}>\n`)[1];
  assert(section, `there is no printer ${printer}`);
  const lines = section.split("</Printer>")[0].matchAll(/^(\w+) (.*)/gm);
  return Object.fromEntries([...lines].map(([, key, value]) => [key, value]));
}

/** @type {import("../application.js").Application} */
export default {
  title: "CUPS 2.4",
  install: (installer) =>
    installer.debian(
      ...["cups=2.4.*", "cups-daemon", "cups-server-common", "cups-common", "cups-client", "cups-core-drivers"],
      ...["cups-ppdc", "libcups2", "libpaper1"],
    ),
  async start(server) {
    const { data } = server;
    // Under root its CGI programs run as lp, who must be able to reach them.
    await server.run("cp", "-r", join(server.installed, "debian/usr"), "usr");
    await server.run("sh", "-ec", "chmod 755 .; mkdir -p etc spool/tmp cache state; rm usr/lib/cups/backend/*");
    server.write("usr/lib/cups/backend/paper", BACKEND);
    await server.run("chmod", "755", "usr/lib/cups/backend/paper");
    server.env.LD_LIBRARY_PATH = (await server.run("sh", "-c", 'dirname "$PWD"/usr/lib/*/libcups.so.2')).trim();
    server.write(
      "etc/cups-files.conf",
      `ServerRoot ${data}/etc
ServerBin ${data}/usr/lib/cups
DataDir ${data}/usr/share/cups
DocumentRoot ${data}/usr/share/cups/doc-root
RequestRoot ${data}/spool
TempDir ${data}/spool/tmp
CacheDir ${data}/cache
StateDir ${data}/state
Printcap ${data}/printcap
AccessLog stderr
ErrorLog stderr
PageLog stderr
`,
    );
    // It has no telemetry. Its accounts are the system's, so this one asks for none.
    server.write(
      "etc/cupsd.conf",
      `Listen 127.0.0.1:${server.port}
Browsing No
BrowseLocalProtocols none
DefaultShared No
WebInterface Yes
DirtyCleanInterval 0
<Policy default>
  JobPrivateValues none
  <Limit All>
    Order deny,allow
  </Limit>
</Policy>
`,
    );
    server.spawn("usr/sbin/cupsd", "-f", "-c", `${data}/etc/cupsd.conf`, "-s", `${data}/etc/cups-files.conf`);
  },
  jobs: [
    {
      name: "add a printer",
      inputs: (round) => ({
        printer: `quay-${round}`,
        description: `Прилив "${round}" & 潮`,
        model: `Generic ${round % 2 ? "PCL Laser" : "PostScript"} Printer (en)`,
      }),
      async run(agent, { printer, description, model }, server) {
        await agent.do("navigate", { url: `${server.url}/admin` });
        await agent.do("click", { name: "Add Printer" });
        await agent.do("click", { name: "Paper tray" });
        await agent.do("click", { name: "Continue" });
        await agent.do("type", { name: "Name", text: printer });
        await agent.do("type", { name: "Description", text: description });
        await agent.do("click", { name: "Continue" });
        await agent.do("select_option", { name: "Make", value: "Generic" });
        await agent.do("click", { name: "Continue" });
        await agent.do("select_option", { name: "Model", value: model });
        await agent.do("click", { role: "button", name: "Add Printer" });
      },
      async check({ printer, description, model }, server) {
        const saved = await settings(server, printer);
        assert.deepEqual(
          [saved.Info, `${saved.MakeModel} (en)`, saved.DeviceURI, saved.Shared],
          [description, model, "paper:/tray", "No"],
        );
      },
    },
    {
      name: "set a printer's default options",
      inputs: (round) => ({
        printer: `office-${round}`,
        size: ["A3", "A4", "A5"][round % 3],
        policy: round % 2 ? "abort-job" : "stop-printer",
      }),
      prepare: ({ printer }, server) =>
        server.run(
          "usr/sbin/lpadmin",
          "-h",
          `127.0.0.1:${server.port}`,
          "-p",
          printer,
          "-E",
          "-v",
          "paper:/tray",
          "-m",
          "drv:///sample.drv/generpcl.ppd",
        ),
      async run(agent, { printer, size, policy }, server) {
        await agent.do("navigate", { url: `${server.url}/printers/` });
        await agent.do("click", { name: printer });
        await agent.do("select_option", { role: "combobox", nth: 2, value: "Set Default Options" });
        await agent.do("select_option", { name: "Media Size", value: size });
        await agent.do("click", { role: "radio", name: "Installed" });
        await agent.do("select_option", { name: "Error Policy", value: policy });
        await agent.do("click", { role: "button", name: "Set Default Options", nth: 4 });
      },
      async check({ printer, size, policy }, server) {
        const defaults = server.read(`etc/ppd/${printer}.ppd`).match(/^\*Default(PageSize|Option1): .*/gm);
        assert.deepEqual(defaults, [`*DefaultPageSize: ${size}`, "*DefaultOption1: True"]);
        assert.equal((await settings(server, printer)).ErrorPolicy, policy);
      },
    },
  ],
};
