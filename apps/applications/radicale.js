// A server of calendars and address books, whose one page has loose labels, emoji for names and cards that show controls on hover.

import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** @typedef {import("../server.js").Server} Server */

/** @param {Server} server @param {string} href */
const folderOf = ({ username }, href) => `store/collection-root/${username}/${href}`;

/** @param {Server} server @param {string} href */
const properties = (server, href) => JSON.parse(server.read(`${folderOf(server, href)}/.Radicale.props`));

/** @param {string} name */
const card = (name) => `BEGIN:VCARD\r\nVERSION:3.0\r\nUID:pilot\r\nFN:${name}\r\nN:${name};;;;\r\nEND:VCARD\r\n`;

/** The page keeps its sign-in only until it is loaded again. @param {Server} server */
const open = ({ url }) => [{ action: "navigate", url }, { action: "login" }];

/** @type {import("../application.js").Application} */
export default {
  title: "Radicale 3.9",
  install: (installer) => installer.pip("radicale==3.9.4"),
  async start(server) {
    server.write("users", `${server.username}:${server.password}\n`);
    server.write(
      "config",
      `[server]\nhosts = 127.0.0.1:${server.port}
[auth]\ntype = htpasswd\nhtpasswd_filename = users\nhtpasswd_encryption = plain
[storage]\nfilesystem_folder = ${server.data}/store\n`,
    );
    server.spawn("radicale", "--config", "config");
  },
  signIn: (agent, server) => agent.steps(...open(server)),
  jobs: [
    {
      name: "create a calendar with a colour",
      inputs: (round) => ({
        href: `tides-${round}`,
        title: `Прилив "north" & 潮 ${round}`,
        description: `It's <${round}> m at the Küste`,
        colour: `#1a7f3${round % 10}`,
      }),
      run: (agent, { href, title, description, colour }, server) =>
        agent.steps(
          ...open(server),
          { action: "click", name: "➕" },
          { action: "select_option", role: "combobox", value: "Calendar and tasks" },
          { action: "type", name: "HREF", text: href },
          { action: "type", name: "Title", text: title },
          { action: "type", name: "Description", text: description },
          { action: "type", name: "Color", text: colour },
          { action: "click", name: "Create" },
        ),
      async check({ href, title, description, colour }, server) {
        assert.deepEqual(properties(server, href), {
          tag: "VCALENDAR",
          "C:supported-calendar-component-set": "VEVENT,VTODO",
          "D:displayname": title,
          "C:calendar-description": description,
          "ICAL:calendar-color": `${colour}ff`,
        });
      },
    },
    {
      name: "upload an address book, rename it and delete another",
      inputs: (round) => ({ href: `crew-${round}`, title: `Möwe's "crew" 潮 ${round}`, old: `old-${round}` }),
      async prepare({ href, old }, { url, username, password }, folder) {
        writeFileSync(join(folder, "crew.vcf"), card(`Åse of ${href}`));
        const headers = { authorization: `Basic ${btoa(`${username}:${password}`)}`, "content-type": "text/vcard" };
        assert((await fetch(`${url}/${username}/${old}/`, { method: "PUT", headers, body: card("Kit") })).ok);
      },
      async run(agent, { href, title, old }, server) {
        await agent.steps(
          ...open(server),
          { action: "click", name: "⬆️" },
          { action: "upload", name: "File", paths: ["crew.vcf"] },
          { action: "type", name: "HREF", text: href },
          { action: "click", name: "Upload" },
        );
        await agent.steps(
          { action: "click", name: "Close" },
          { action: "hover", role: "heading", name: `${server.username}/${href}` },
          { action: "click", name: "✏️" },
          { action: "type", name: "Title", text: title },
          { action: "click", name: "Save" },
        );
        await agent.steps(
          { action: "hover", role: "heading", name: `${server.username}/${old}` },
          { action: "click", name: "❌" },
          { action: "type", role: "textbox", text: "DELETE" },
          { action: "click", name: "Delete" },
        );
      },
      async check({ href, title, old }, server) {
        assert.equal(properties(server, href)["D:displayname"], title);
        assert(server.read(`${folderOf(server, href)}/pilot.vcf`).includes(`FN:Åse of ${href}`));
        assert(!existsSync(join(server.data, folderOf(server, old))));
      },
    },
  ],
};
