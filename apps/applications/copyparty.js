// A file server, with tabs named by emoji, rows that a click selects, dialogs of its own and an uploader that hashes in workers.

import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** @type {import("../application.js").Application} */
export default {
  title: "copyparty 1.20",
  install: (installer) => installer.pip("copyparty==1.20.29"),
  async start(server) {
    // It has no telemetry, and looks for updates only with --vc-url.
    server.write("files/log/first.txt", "Calm.\n");
    server.spawn(
      "copyparty",
      ...["-i", "127.0.0.1", "-p", String(server.port), "--http-only", "--no-crt", "-e2dsa"],
      ...["-a", `${server.username}:${server.password}`, "-v", `files::A,${server.username}`],
    );
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: server.url }, { action: "login" }),
  jobs: [
    {
      name: "upload into a new folder",
      inputs: (round) => ({ folder: `Küste & 潮 ${round}`, file: `soundings-${round}.txt` }),
      prepare: ({ file }, _server, uploads) => writeFileSync(join(uploads, file), `Depths in ${file}\n`),
      async run(agent, { folder, file }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("click", { name: "📂" });
        await agent.do("type", { name: "awesome mix vol.1", text: folder, submit: true });
        await agent.do("click", { name: "🚀" });
        // The drop zone asks "files or a folder?" first, and `upload` on it fails as covered by that question.
        await agent.do("click", { role: "dropzone" });
        await agent.do("upload", { name: "Files", paths: [file] });
        await agent.steps({ action: "click", name: "OK", check: [{ type: "text", value: "uploaded successfully" }] });
      },
      async check({ folder, file }, server) {
        assert.equal(server.read(`files/${folder}/${file}`), `Depths in ${file}\n`);
      },
    },
    {
      name: "rename one file and delete another",
      inputs: (round) => ({ draft: `draft-${round}.txt`, title: `Åse's 潮 ${round}.txt`, scrap: `scrap-${round}.txt` }),
      prepare({ draft, scrap }, server) {
        for (const name of [draft, scrap, `${scrap}.bak`]) server.write(`files/log/${name}`, name);
      },
      async run(agent, { draft, title, scrap }, server) {
        await agent.do("navigate", { url: `${server.url}/log/` });
        await agent.do("click", { name: "Size", role: "cell", in: draft });
        await agent.do("click", { name: "✎ name" });
        await agent.do("type", { role: "textbox", in: "new:", text: title });
        await agent.do("click", { name: "✅ APPLY RENAME" });
        await agent.do("click", { name: "Size", role: "cell", in: scrap });
        await agent.do("click", { name: "⌫ del." });
        await agent.do("click", { name: "OK" });
        await agent.do("click", { name: "OK" });
      },
      async check({ draft, title, scrap }, server) {
        const names = readdirSync(join(server.data, "files/log"));
        const left = [draft, title, scrap, `${scrap}.bak`].filter((name) => names.includes(name));
        assert.deepEqual(left, [title, `${scrap}.bak`]);
        assert.equal(server.read(`files/log/${title}`), draft);
      },
    },
  ],
};
