// A wiki and ticket tracker, with previews that follow the typing and a query form that grows.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";

const DATABASE = "project/db/trac.db";

const MAKE_TICKETS = `from trac.env import Environment
from trac.ticket.model import Ticket
project = Environment("project")
for n in range(1, 10):
    ticket = Ticket(project)
    ticket.populate({"summary": f"Check the {['crane', 'dock', 'buoy'][n % 3]} at pier {n}", "reporter": "operator", "status": "new"})
    ticket.insert()`;

/** @type {import("../application.js").Application} */
export default {
  title: "Trac 1.6",
  // Trac needs pkg_resources, which later setuptools lack.
  install: (installer) => installer.pip("Trac==1.6.*", "setuptools<80"),
  async start(server) {
    await server.run("trac-admin", "project", "initenv", "Harbour", "sqlite:db/trac.db");
    await server.run("trac-admin", "project", "permission", "add", server.username, "TRAC_ADMIN");
    await server.run("python3", "-c", MAKE_TICKETS);
    server.write("users", `${server.username}:{SHA}${createHash("sha1").update(server.password).digest("base64")}\n`);
    const address = ["--hostname", "127.0.0.1", "--port", String(server.port)];
    server.spawn("tracd", "--single-env", ...address, "--basic-auth", "*,users,Harbour", "project");
  },
  async signIn(agent, server) {
    await agent.do("navigate", { url: server.url });
    await agent.steps({ action: "click", name: "Login" }, { action: "login" });
  },
  jobs: [
    {
      name: "file a ticket and resolve it",
      inputs: (round) => ({
        summary: `Tür "${round}" <klemmt> & 港`,
        description: `Steps ${round}:\n * open '''it'''\n{{{\n    shut\tit\n}}}`,
        priority: ["minor", "blocker", "critical"][round % 3],
        comment: `Geölt, ${round}×\n\n> "quoted"`,
        resolution: ["invalid", "wontfix", "worksforme"][round % 3],
      }),
      async run(agent, { summary, description, priority, comment, resolution }, server) {
        await agent.steps(
          { action: "navigate", url: server.url },
          { action: "click", name: "New Ticket" },
          { action: "type", name: "Summary", text: summary },
          { action: "type", name: "Description: You may use WikiFormatting here.", text: description },
          { action: "select_option", name: "Priority", value: priority },
          { action: "click", name: "Create ticket" },
        );
        await agent.steps(
          { action: "type", name: "You may use WikiFormatting here.", text: comment },
          { action: "click", name: "Modify Ticket" },
        );
        await agent.steps(
          { action: "click", role: "radio", name: "resolve" },
          { action: "select_option", role: "combobox", in: "resolve", value: resolution },
          { action: "click", name: "Submit changes" },
        );
      },
      async check({ summary, description, priority, comment, resolution }, server) {
        const query = `select description, priority, status, resolution, newvalue as comment from ticket
          join ticket_change on ticket = id and field = 'comment' where summary = ?`;
        assert.deepEqual(await server.rows(DATABASE, query, summary), [
          {
            description: description.replaceAll("\n", "\r\n"),
            priority,
            status: "closed",
            resolution,
            comment: comment.replaceAll("\n", "\r\n"),
          },
        ]);
      },
    },
    {
      name: "query tickets and change them all",
      inputs: (round) => ({
        word: ["crane", "dock", "buoy"][round % 3],
        milestone: `milestone${(round % 4) + 1}`,
        comment: `Verschoben "${round}" → 春`,
      }),
      async run(agent, { word, milestone, comment }, server) {
        await agent.do("navigate", { url: `${server.url}/query?status=!closed` });
        await agent.steps({ action: "select_option", name: "And", value: "Summary" });
        await agent.steps(
          { action: "type", role: "textbox", in: "Summary", text: word },
          { action: "click", name: "Update" },
        );
        await agent.steps({ action: "click", name: "Toggle group" }, { action: "click", name: "Batch Modify" });
        await agent.steps(
          { action: "type", name: "Comment: You may use WikiFormatting here.", text: comment },
          { action: "select_option", name: "Change", value: "Milestone" },
          { action: "select_option", name: "Milestone", value: milestone },
          { action: "click", name: "Change tickets" },
        );
      },
      async check({ word, milestone, comment }, server) {
        const changed = `select id, milestone from ticket join ticket_change on ticket = id
          where field = 'comment' and newvalue = ? order by id`;
        const wanted = await server.rows(DATABASE, "select id from ticket where instr(summary, ?) order by id", word);
        assert.deepEqual(
          await server.rows(DATABASE, changed, comment),
          wanted.map(({ id }) => ({ id, milestone })),
        );
      },
    },
  ],
};
