// A wiki in one page, which draws itself again on each key and saves to files in the background.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";

/** @typedef {import("../server.js").Server} Server */

/** @param {string} file */
const logbook = (file) => `Wind in "${file}"\n  北東`;

/** The page saves a second or so after a change. @param {Server} server @param {string} title @param {object} expected */
async function assertSaved(server, title, expected) {
  let found;
  for (let tries = 0; tries < 40 && !isDeepStrictEqual(found, expected); tries += 1) {
    await sleep(200);
    const response = await fetch(`${server.url}/recipes/default/tiddlers/${encodeURIComponent(title)}`);
    const tiddler = response.ok ? await response.json() : {};
    found = Object.fromEntries(Object.keys(expected).map((key) => [key, tiddler[key] ?? tiddler.fields?.[key]]));
  }
  assert.deepEqual(found, expected);
}

/** @type {import("../application.js").Application} */
export default {
  title: "TiddlyWiki 5.4",
  install: (installer) => installer.npm("tiddlywiki@5.4"),
  async start(server) {
    await server.run("tiddlywiki", "wiki", "--init", "server");
    for (const port of ["Cork", "Kiel", "Oslo"]) {
      server.write(`wiki/tiddlers/${port}.tid`, `title: ${port}\ntags: Ports\n\nThe port of ${port}.`);
    }
    server.spawn("tiddlywiki", "wiki", "--listen", "host=127.0.0.1", `port=${server.port}`);
  },
  jobs: [
    {
      name: "write a page with a tag and a field",
      inputs: (round) => ({
        title: `Tides "${round}" – Ærø`,
        text: `! High water ${round}\n\n* ''06:1${round}'' at [[Kiel]]\n** 潮汐 <b>&amp;</b>\n\n\`\`\`\n    indented\n\ttab\n\`\`\``,
        tag: `sea level ${round}`,
        depth: `${round},5 m "low"`,
      }),
      async run(agent, { title, text, tag, depth }, server) {
        await agent.steps({ action: "navigate", url: server.url }, { action: "click", name: "new tiddler" });
        await agent.steps(
          { action: "type", ref: agent.ref('value="New Tiddler'), text: title },
          { action: "type", name: "tag name", text: tag, submit: true },
          { action: "type", name: "Type the text for this tiddler", text },
          { action: "type", name: "field name", text: "depth" },
          { action: "type", name: "field value", text: depth },
          { action: "click", name: "add", nth: 2 },
          { action: "click", name: "Confirm changes to this tiddler" },
        );
      },
      check: ({ title, text, tag, depth }, server) => assertSaved(server, title, { text, tags: `[[${tag}]]`, depth }),
    },
    {
      name: "search for a page and add to it",
      inputs: (round) => ({ line: `\n\n  Lotse "${round}" ⚓` }),
      prepare: (_, server) =>
        server.write("before.txt", server.read("wiki/tiddlers/Oslo.tid").replace(/^.*?\n\n/s, "")),
      run: (agent, { line }, server) =>
        agent.steps(
          { action: "navigate", url: server.url },
          { action: "click", name: "close all" },
          { action: "type", role: "searchbox", text: "port of Oslo" },
          { action: "click", role: "link", name: "Oslo" },
          { action: "click", name: "Edit this tiddler" },
          { action: "type", name: "Type the text for this tiddler", text: line, clear: false },
          { action: "click", name: "Confirm changes to this tiddler" },
        ),
      check: ({ line }, server) => assertSaved(server, "Oslo", { text: server.read("before.txt") + line }),
    },
    {
      name: "reorder a tag's pages by dragging",
      inputs: (round) => (round % 2 ? { moved: "Oslo", first: "Cork" } : { moved: "Cork", first: "Oslo" }),
      run: (agent, { moved, first }, server) =>
        agent.steps(
          // A new fragment alone would keep the menu that an earlier round opened.
          { action: "navigate", url: server.url },
          { action: "navigate", url: `${server.url}/#Kiel` },
          { action: "click", name: "Ports", in: "Kiel" },
          { action: "drag", from: { role: "link", name: moved }, to: { role: "link", name: first } },
        ),
      check: ({ moved, first }, server) => assertSaved(server, "Ports", { list: `${moved} ${first} Kiel` }),
    },
    {
      name: "import a file",
      inputs: (round) => ({ file: `Logbuch ${round}.txt` }),
      prepare: ({ file }, _, folder) => writeFileSync(join(folder, file), logbook(file)),
      async run(agent, { file }, server) {
        await agent.steps({ action: "navigate", url: server.url });
        await agent.steps(
          { action: "upload", role: "dropzone", nth: 1, paths: [join(agent.folder, file)] },
          { action: "click", role: "button", name: "Import", nth: 1 },
        );
      },
      check: ({ file }, server) => assertSaved(server, file, { text: logbook(file) }),
    },
  ],
};
