// A wiki in Flask, with edit locks, a preview, two links named History and a table of revisions.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";

/** @typedef {import("../server.js").Server} Server */

const STORE = "wiki/data/default";

/** The revisions that have a name, oldest first, each with its text. @param {Server} server @param {string} name */
function revisions(server, name) {
  return readdirSync(join(server.data, STORE, "meta"))
    .map((file) => JSON.parse(server.read(`${STORE}/meta/${file}`)))
    .filter((meta) => meta.name.includes(name))
    .sort((a, b) => a.rev_number - b.rev_number)
    .map((meta) => ({ ...meta, text: server.read(`${STORE}/data/${meta.dataid}`).replaceAll("\r\n", "\n") }));
}

/** Saves each text as a revision. @param {Server} server @param {string} name @param {string[]} texts */
async function save(server, name, texts) {
  const account = { login_username: server.username, login_password: server.password, login_submit: "1" };
  const post = /** @type {const} */ ({ method: "POST", redirect: "manual" });
  const session = await fetch(`${server.url}/+login`, { ...post, body: new URLSearchParams(account) });
  const headers = { cookie: session.headers.getSetCookie()[0].split(";")[0] };
  const kind = new URLSearchParams({ contenttype: "text/x.moin.wiki;charset=utf-8", template: "" });
  for (const text of texts) {
    const body = new FormData();
    body.set("content_form_data_text", text);
    body.set("content_form_data_file", new Blob([]), "");
    body.set("meta_form_name", name);
    body.set("meta_form_acl", "None");
    for (const field of ["comment", "meta_form_summary", "meta_form_tags"]) body.set(field, "");
    await fetch(`${server.url}/+modify/${name}?${kind}`, { ...post, headers, body });
  }
  assert.equal(revisions(server, name).length, texts.length);
}

/** @type {import("../application.js").Application} */
export default {
  title: "MoinMoin 2.0",
  install: (installer) => installer.pip("moin==2.0.0b5"),
  async start(server) {
    await server.run("moin", "create-instance");
    const settings = server.read("wikiconfig.py").replaceAll("YOUR-SUPER-EDITOR", server.username);
    server.write("wikiconfig.py", settings);
    await server.run("moin", "index-create");
    const account = ["--name", server.username, "--email", "operator@example.org", "--password", server.password];
    await server.run("moin", "account-create", ...account);
    server.spawn("moin", "run", "--host", "127.0.0.1", "--port", String(server.port));
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: `${server.url}/+login` }, { action: "login" }),
  jobs: [
    {
      name: "write, preview and tag a page",
      inputs: (round) => ({
        name: `Tides${round}`,
        text: `# Küste ${round}\n\n* High "water" & 潮\n    * at ${round}:45\n\nSee <b>below</b>.`,
        tag: `Å's port ${round}`,
        comment: `First "draft" ${round}`,
      }),
      async run(agent, { name, text, tag, comment }, server) {
        await agent.do("navigate", { url: `${server.url}/${name}` });
        await agent.do("click", { name: "Markdown" });
        await agent.do("fill_form", {
          fields: [
            { name: "Type your text here", value: text },
            { name: "Comment", value: comment },
            { name: "Tags", value: tag },
          ],
        });
        await agent.do("click", { name: "Preview" });
        await agent.do("click", { name: "OK" });
      },
      async check({ name, text, tag, comment }, server) {
        assert.deepEqual(
          revisions(server, name).map((saved) => [saved.contenttype, saved.text, saved.tags, saved.comment]),
          [["text/x-markdown;charset=utf-8", text, [tag], comment]],
        );
      },
    },
    {
      name: "revert a page and rename it",
      inputs: (round) => ({ old: `Berths${round}`, name: `Liegeplätze ${round} 港`, reason: `Undo "spam" ${round}` }),
      prepare: ({ old }, server) => save(server, old, ["A draft", "Twelve berths", "Cheap watches"]),
      async run(agent, { old, name, reason }, server) {
        await agent.do("navigate", { url: `${server.url}/${old}` });
        await agent.do("click", { name: "History", nth: 2 });
        await agent.do("click", { name: "revert", nth: 1 });
        await agent.do("type", { name: "Comment", text: reason });
        await agent.do("click", { name: "OK" });
        await agent.do("click", { name: "Rename" });
        await agent.do("type", { name: "Target", text: name, submit: true });
      },
      async check({ old, name, reason }, server) {
        const [reverted, renamed] = [old, name].map((each) => revisions(server, each).at(-1));
        assert.deepEqual([reverted?.action, reverted?.comment], ["REVERT", reason]);
        assert.deepEqual([renamed?.name_old, renamed?.text], [[old], "Twelve berths"]);
      },
    },
  ],
};
