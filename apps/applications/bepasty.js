// A pastebin, with an uploader that sends files in chunks, and dialogs that Bootbox draws.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

/** @typedef {import("../server.js").Server} Server */

const DAY = 24 * 60 * 60;

const READ_ITEMS = `import json, pathlib, pickle
print(json.dumps([{**pickle.loads(file.read_bytes()), "id": file.stem, "text": file.with_suffix(".data").read_bytes().decode()}
                  for file in pathlib.Path("items").glob("*.meta")]))`;

/** The one stored item that has this name. @param {Server} server @param {string} filename */
async function item(server, filename) {
  /** @type {Record<string, any>[]} */
  const items = JSON.parse(await server.run("python", "-c", READ_ITEMS));
  const named = items.filter((item) => item.filename === filename);
  assert.equal(named.length, 1, `items named ${filename}`);
  return named[0];
}

/** More than one chunk of the uploader's. @param {string} file */
const soundings = (file) => `${file}\n`.repeat(150_000);

/** @type {import("../application.js").Application} */
export default {
  title: "Bepasty 1.2",
  install: (installer) => installer.pip("bepasty==1.2.2", "setuptools<80"),
  async start(server) {
    // It has no telemetry and looks for no updates.
    const settings = `SITENAME = "Harbour"
STORAGE_FILESYSTEM_DIRECTORY = "${server.data}/items"
SECRET_KEY = "${crypto.randomUUID()}"
SESSION_COOKIE_SECURE = False
DEFAULT_PERMISSIONS = ""
PERMISSIONS = {"${server.password}": "admin,list,create,modify,read,delete"}
`;
    server.write("bepasty.conf", settings);
    await server.run("mkdir", "items");
    server.env.BEPASTY_CONFIG = `${server.data}/bepasty.conf`;
    server.spawn("bepasty-server", "--host", "127.0.0.1", "--port", String(server.port));
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: server.url }, { action: "login" }),
  jobs: [
    {
      name: "paste code, rename it and lock it",
      inputs: (round) => ({
        code: `def tide():\n\treturn "潮  ${round}"`,
        draft: `draft-${round}.py`,
        filename: `tide-${round}.py`,
        days: String(round + 10),
      }),
      async run(agent, { code, draft, filename, days }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("type", { name: "Paste text here...", text: code });
        await agent.do("select_option", { name: "Content-Type", value: "text/x-python" });
        await agent.do("type", { name: "optional download-filename", text: draft });
        await agent.do("type", { role: "spinbutton", text: days });
        await agent.do("select_option", { name: "maxlife-unit", value: "Days" });
        await agent.do("click", { name: "Submit" });
        await agent.do("click", { name: "Modify" });
        await agent.do("type", { name: "Filename", text: filename });
        await agent.do("click", { name: "OK" });
        await agent.do("click", { name: "Lock" });
      },
      async check({ code, filename, days }, server) {
        const saved = await item(server, filename);
        const life = Math.round((saved["timestamp-max-life"] - saved["timestamp-upload"]) / DAY);
        assert.deepEqual(
          [saved.text, saved.type, saved.locked, life],
          [code.replaceAll("\n", "\r\n"), "text/x-python", true, Number(days)],
        );
      },
    },
    {
      name: "upload two files and make a list of them",
      inputs: (round) => ({ first: `north-${round}.txt`, second: `south-${round}.txt`, list: `Survey ${round}` }),
      prepare({ first, second }, _server, folder) {
        for (const file of [first, second]) writeFileSync(join(folder, file), soundings(file));
      },
      async run(agent, { first, second, list }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("upload", { name: "Choose File", paths: [first, second] });
        await agent.do("type", { name: "optional list-name", text: list });
        await agent.do("click", { name: "Create List" });
      },
      async check({ first, second, list }, server) {
        const files = [await item(server, first), await item(server, second)];
        for (const file of files) assert(file.text === soundings(file.filename), `${file.filename} differs`);
        const listed = (await item(server, list)).text.trim().split(/\s+/);
        assert.deepEqual(listed.sort(), files.map((file) => file.id).sort());
      },
    },
  ],
};
