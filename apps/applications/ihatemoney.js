// A shared budget, with a Bootstrap dialog and buttons that ask for a second click.

import assert from "node:assert/strict";
import { join } from "node:path";

const SET_UP = `import sys
from ihatemoney.wsgi import application
client, (name, password) = application.test_client(), sys.argv[1:]
def post(path, **data):
    reply = client.post("/api/projects" + path, data=data, auth=(name, password))
    assert reply.status_code == 201, reply.text
post("", id=name, name="Voyage", password=password, contact_email="crew@example.org")
for member in ["Cook", "Mate", "Pilot"]: post(f"/{name}/members", name=member)
for n in range(1, 10): post(f"/{name}/bills", what=f"Rope {n}", date="2026-05-01", payer=1, payed_for=[1, 2], amount=n)`;

/** @type {import("../application.js").Application} */
export default {
  title: "I Hate Money 7.2",
  install: (installer) => installer.pip("ihatemoney==7.2.*"),
  async start(server) {
    const settings = [
      `SQLALCHEMY_DATABASE_URI = "sqlite:///${join(server.data, "budget.db")}"`,
      `SECRET_KEY = "key-${server.password}"`,
      "SESSION_COOKIE_SECURE = False",
      "MAIL_SUPPRESS_SEND = True",
    ];
    server.write("settings.cfg", settings.join("\n"));
    server.env.IHATEMONEY_SETTINGS_FILE_PATH = join(server.data, "settings.cfg");
    await server.run("python", "-c", SET_UP, server.username, server.password);
    server.spawn("flask", "--app", "ihatemoney.wsgi", "run", "--host", "127.0.0.1", "--port", String(server.port));
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: server.url }, { action: "login" }),
  jobs: [
    {
      name: "add a bill",
      inputs: (round) => ({ what: `Tee "${round}" & <茶>`, date: `2026-06-1${round}`, amount: `${round}2.35` }),
      run: (agent, { what, date, amount }, server) =>
        agent.steps(
          { action: "navigate", url: `${server.url}/${server.username}/` },
          { action: "click", name: "Add a new bill" },
          {
            action: "fill_form",
            fields: [
              { name: "When?", value: date },
              { name: "What?", value: what },
              { name: "Who paid? Payer", value: "Pilot" },
              { name: "How much?", value: amount },
              { name: "Cook", value: "true" },
              { name: "Mate", value: "false" },
              { name: "Pilot", value: "true" },
            ],
          },
          { action: "click", name: "Submit" },
        ),
      async check({ what, date, amount }, server) {
        const query = `select date, amount, payer_id, person_id from bill join billowers on bill_id = id
          where what = ? order by person_id`;
        assert.deepEqual(
          await server.rows("budget.db", query, what),
          [1, 3].map((person_id) => ({ date, amount: Number(amount), payer_id: 3, person_id })),
        );
      },
    },
    {
      name: "delete a bill",
      inputs: (round) => ({ what: `Rope ${round}` }),
      run: (agent, { what }, server) =>
        agent.steps(
          { action: "navigate", url: `${server.url}/${server.username}/` },
          { action: "click", name: "delete", in: what },
          { action: "click", name: "Are you sure?" },
        ),
      async check({ what }, server) {
        const rows = await server.rows("budget.db", "select what from bill where what like 'Rope %' order by id");
        const all = Array.from({ length: 9 }, (_, index) => `Rope ${index + 1}`);
        assert.deepEqual(
          rows.map((row) => row.what),
          all.slice(all.indexOf(what) + 1),
        );
      },
    },
  ],
};
