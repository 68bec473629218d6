// A comment server, with threads that a script draws, an editor that opens in place, and a moderator's page.

import assert from "node:assert/strict";

/** @typedef {import("../server.js").Server} Server */

const VALID = 1;
const PENDING = 2;

/** @type {import("../application.js").Application} */
export default {
  title: "Isso 0.14",
  install: (installer) => installer.pip("isso==0.14.0"),
  async start(server) {
    // It has no telemetry and looks for no updates.
    const settings = `[general]
dbpath = comments.db
host = ${server.url}
[server]
listen = ${server.url}
[moderation]
enabled = true
[guard]
enabled = false
[admin]
enabled = true
password = ${server.password}
`;
    server.write("isso.cfg", settings);
    server.spawn("isso", "-c", "isso.cfg", "run");
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: `${server.url}/admin/` }, { action: "login" }),
  jobs: [
    {
      name: "preview and post a comment",
      inputs: (round) => ({
        author: `Åse ${round}`,
        email: `ase${round}@example.org`,
        text: `The **tide** at "Küste ${round}" 潮\n\n- is late\n- by ${round} hours`,
      }),
      async run(agent, { author, email, text }, server) {
        await agent.do("navigate", { url: `${server.url}/demo/` });
        await agent.do("fill_form", {
          fields: [
            { name: "Type Comment Here (at least 3 chars)", value: text },
            { name: "Name (optional)", value: author },
            { name: "E-mail (optional)", value: email },
          ],
        });
        await agent.do("click", { name: "Preview" });
        await agent.do("click", { name: "Submit" });
      },
      async check({ author, email, text }, server) {
        const saved = await server.rows(
          "comments.db",
          "select email, text, mode from comments where author = ?",
          author,
        );
        assert.deepEqual(saved, [{ email, text, mode: PENDING }]);
      },
    },
    {
      name: "approve one comment and delete another",
      inputs: (round) => ({ reader: `Björn ${round}`, spammer: `Casino ${round}` }),
      async prepare({ reader, spammer }, server) {
        const authors = [reader, spammer, `Guest of ${reader}`];
        // The order differs in each round, so that a comment's place does not identify it.
        authors.push(...authors.splice(0, Number(reader.split(" ")[1]) % 3));
        for (const author of authors) {
          const body = JSON.stringify({ author, text: "What a fine chart.", title: "Demo" });
          const post = { method: "POST", headers: { "content-type": "application/json" }, body };
          assert((await fetch(`${server.url}/new?uri=/demo/`, post)).ok);
        }
      },
      async run(agent, { reader, spammer }, server) {
        await agent.do("navigate", { url: `${server.url}/admin/?mode=${PENDING}` });
        await agent.do("click", { name: "Validate", in: reader, whole: true });
        await agent.do("click", { name: "Delete", in: spammer });
      },
      async check({ reader, spammer }, server) {
        const query = "select author, mode from comments where author in (?, ?, ?) order by author";
        assert.deepEqual(await server.rows("comments.db", query, reader, spammer, `Guest of ${reader}`), [
          { author: reader, mode: VALID },
          { author: `Guest of ${reader}`, mode: PENDING },
        ]);
      },
    },
  ],
};
