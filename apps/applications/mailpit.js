// An inbox for test mail, in Vue, with a socket, tag chips, dialogs and messages in a sandboxed frame.

import assert from "node:assert/strict";
import { freePort } from "../server.js";

/** @param {import("../server.js").Server} server @returns {Promise<Record<string, any>[]>} */
const messages = async (server) => (await (await fetch(`${server.url}/api/v1/messages?limit=200`)).json()).messages;

/** @type {import("../application.js").Application} */
export default {
  title: "Mailpit 1.30",
  install: (installer) => installer.conda("mailpit=1.30"),
  async start(server) {
    const listen = ["--listen", `127.0.0.1:${server.port}`, "--smtp", `127.0.0.1:${await freePort()}`];
    server.spawn("mailpit", ...listen, "--database", "mail.db", "--disable-version-check", "--smtp-disable-rdns");
    await server.answers();
    for (let n = 10; n < 22; n += 1) {
      for (const Subject of [`Berth B${n}`, `Offer F${n} today`, `Offer F${n} again`]) {
        const body = JSON.stringify({
          From: { Email: "office@example.org", Name: "Port office" },
          To: [{ Email: "operator@example.org" }],
          Subject,
          HTML: `<h1>${Subject}</h1><p>Please call the <b>port office</b>.</p>`,
        });
        assert((await fetch(`${server.url}/api/v1/send`, { method: "POST", body })).ok);
      }
    }
  },
  jobs: [
    {
      name: "find a message and tag it",
      inputs: (round) => ({ berth: `B${round + 10}`, tag: `North quay ${round}` }),
      async run(agent, { berth, tag }, server) {
        await agent.steps(
          { action: "navigate", url: server.url },
          { action: "type", name: "Search", text: berth, submit: true },
        );
        await agent.do("click", { ref: agent.ref(`Berth ${berth}`) });
        await agent.do("type", { role: "combobox", text: tag, submit: true });
      },
      async check({ berth, tag }, server) {
        const tagged = (await messages(server)).filter(({ Tags }) => Tags.includes(tag));
        assert.deepEqual(
          tagged.map(({ Subject, Tags, Read }) => [Subject, Tags, Read]),
          [[`Berth ${berth}`, [tag], true]],
        );
      },
    },
    {
      name: "delete all that a search finds",
      inputs: (round) => ({ offer: `F${round + 10}` }),
      async run(agent, { offer }, server) {
        await agent.steps(
          { action: "navigate", url: server.url },
          { action: "type", name: "Search", text: offer, submit: true },
          { action: "click", name: "Delete all" },
        );
        await agent.do("click", { name: "Delete" });
      },
      async check({ offer }, server) {
        const subjects = (await messages(server)).map(({ Subject }) => Subject);
        assert(!subjects.some((subject) => subject.includes(offer)));
        assert.equal(subjects.length, 36 - 2 * (Number(offer.slice(1)) - 10));
      },
    },
  ],
};
