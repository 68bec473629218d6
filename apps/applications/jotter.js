// A kanban board in Vue, with cards that are dragged between columns and kept as Markdown files.

import assert from "node:assert/strict";

/** @param {import("../server.js").Server} server @param {string} title @returns {Promise<Record<string, any>[]>} */
async function cards({ url }, title) {
  const all = /** @type {Record<string, any>[]} */ (await (await fetch(`${url}/api/tasks`)).json());
  return all.filter((card) => card.title === title);
}

/** @param {import("../server.js").Server} server @param {string} path @param {object} body */
async function post({ url }, path, body) {
  const headers = { "content-type": "application/json" };
  assert((await fetch(`${url}/api/${path}`, { method: "POST", headers, body: JSON.stringify(body) })).ok);
}

/** @type {import("../application.js").Application} */
export default {
  title: "Jotter 3.5",
  async install(installer) {
    // It needs a later Python than its package says.
    await installer.conda("python=3.12", "pip");
    await installer.run("conda/bin/python", "-m", "pip", "install", "--quiet", "--no-compile", "jotter-app==3.5.*");
  },
  async start(server) {
    server.env.JOTTER_DATA_DIR = `${server.data}/tasks`;
    server.spawn("jotter", "--host", "127.0.0.1", "--port", String(server.port), "--no-browser");
    await server.answers();
    await post(server, "projects", { title: "Harbour" });
    // A project gets its usual columns when they are first read.
    await fetch(`${server.url}/api/projects/harbour/buckets`);
    await post(server, "projects/harbour/tasks", { title: "Paint the hull", bucket: "in-progress" });
  },
  jobs: [
    {
      name: "add a card with notes",
      inputs: (round) => ({
        title: `Tür "${round}" <klemmt> & 港`,
        tag: `kai${round}`,
        due: `2031-03-${10 + round}`,
        priority: ["Low", "High", "Urgent"][round % 3],
        notes: `Schritte ${round}:\n\n- [ ] ölen\n    - "Angel" 埠頭\n- [x] prüfen`,
      }),
      run: (agent, { title, tag, due, priority, notes }, server) =>
        agent.steps(
          { action: "navigate", url: `${server.url}/#/project/harbour/board` },
          { action: "click", name: "Add Task", nth: 1 },
          { action: "type", name: "Title", text: title },
          { action: "select_option", name: "Column", value: "To Do" },
          { action: "type", name: "Tags (comma-separated)", text: tag },
          { action: "type", name: "Due date", text: due },
          { action: "select_option", name: "Priority", value: priority },
          { action: "type", name: "Write notes, checklists, or steps in markdown...", text: notes },
          { action: "click", name: "Create Task" },
        ),
      async check({ title, tag, due, priority, notes }, server) {
        assert.deepEqual(
          (await cards(server, title)).map((card) => [card.bucket, card.tags, card.due_date, card.priority, card.body]),
          [["todo", [tag], due, priority.toLowerCase(), notes]],
        );
      },
    },
    {
      name: "drag a new card to another column",
      inputs: (round) => ({ title: `Bøje '${round}' → 沖` }),
      async run(agent, { title }, server) {
        await agent.steps(
          { action: "navigate", url: `${server.url}/#/project/harbour/board` },
          { action: "click", name: "Add Task", nth: 1 },
          { action: "type", name: "Title", text: title },
          { action: "click", name: "Create Task" },
        );
        await agent.steps({ action: "drag", from: { name: title }, to: { name: "Paint the hull" } });
      },
      async check({ title }, server) {
        assert.deepEqual(
          (await cards(server, title)).map((card) => card.bucket),
          ["in-progress"],
        );
      },
    },
  ],
};
