// A tool for labelling data, with a wizard, a drop zone, a virtual table and an editor with hot keys.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

/** @typedef {import("../server.js").Server} Server */

const TOKEN = randomBytes(20).toString("hex");

// No setting stops it from fetching its tips.
const STAY_LOCAL = `cd python/lib/*/site-packages/label_studio
sed -i "s|https://raw.githubusercontent.com/[^']*||" core/views.py`;

const FORM = `<View>
  <Text name="report" value="$text"/>
  <Choices name="timing" toName="report"><Choice value="Late"/><Choice value="Early"/></Choices>
  <Rating name="stars" toName="report"/>
  <TextArea name="note" toName="report" rows="2"/>
</View>`;

/** @param {Server} server @param {string} path @param {object} [body] @returns {Promise<any>} */
async function api({ url }, path, body) {
  const response = await fetch(`${url}/api/${path}`, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Token ${TOKEN}`, "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  assert(response.ok, await response.clone().text());
  return response.json();
}

/** @param {Server} server @param {string} title */
async function project(server, title) {
  const found = await server.rows(
    "label_studio.sqlite3",
    "select id, label_config from project where title = ?",
    title,
  );
  assert.equal(found.length, 1, `the number of projects with the title ${title}`);
  /** @type {any[]} */
  const tasks = await api(server, `projects/${found[0]?.id}/export?exportType=JSON&download_all_tasks=true`);
  return { form: String(found[0]?.label_config), tasks: tasks.sort((one, other) => one.id - other.id) };
}

/** @type {import("../application.js").Application} */
export default {
  title: "Label Studio 1.23",
  async install(installer) {
    await installer.pip("label-studio==1.23.2");
    await installer.run("sh", "-ec", STAY_LOCAL);
  },
  async start(server) {
    server.username = "operator@example.org";
    Object.assign(server.env, {
      COLLECT_ANALYTICS: "false",
      LATEST_VERSION_CHECK: "false",
      SENTRY_DSN: "",
      FRONTEND_SENTRY_DSN: "",
      LABEL_STUDIO_BASE_DATA_DIR: server.data,
    });
    const account = ["--username", server.username, "--password", server.password, "--user-token", TOKEN];
    const address = ["--internal-host", "127.0.0.1", "--port", String(server.port)];
    server.spawn("label-studio", "start", "--no-browser", "--enable-legacy-api-token", ...account, ...address);
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: `${server.url}/user/login/` }, { action: "login" }),
  jobs: [
    {
      name: "create a project from a file and a template",
      inputs: (round) => ({ title: `Küste "${round}" 潮`, file: `reports-${round}.csv`, choice: `Flut ${round}` }),
      prepare: ({ file }, _server, folder) =>
        writeFileSync(join(folder, file), `text\nFirst of ${file}\n"Late, again"\n`),
      async run(agent, { title, file, choice }, server) {
        await agent.steps(
          { action: "navigate", url: server.url },
          { action: "click", name: "Create Project", role: "button", nth: 1 },
          { action: "type", name: "Project Name", role: "textbox", text: title },
          { action: "click", name: "Data Import" },
          { action: "upload", name: "Upload file", paths: [join(agent.folder, file)] },
          { action: "click", name: "List of tasks" },
          { action: "click", name: "Labeling Setup" },
          { action: "click", name: "Natural Language Processing Arrow Icon" },
          { action: "click", name: "Text Classification" },
          { action: "type", role: "textbox", in: "Add choices", text: choice },
          { action: "click", name: "Add labels" },
          { action: "click", name: "Save" },
        );
      },
      async check({ title, file, choice }, server) {
        const { form, tasks } = await project(server, title);
        const choices = [...form.matchAll(/<Choice value="(.*?)"/g)].map((match) => match[1]);
        assert.deepEqual(choices, ["Positive", "Negative", "Neutral", choice]);
        assert.deepEqual(
          tasks.map((task) => task.data.text),
          [`First of ${file}`, "Late, again"],
        );
      },
    },
    {
      name: "label one task with a choice, a rating and a note",
      inputs: (round) => ({
        title: `Tides ${round}`,
        report: `Early at buoy ${round}`,
        note: `Seen by Åse\nat ${round} bells`,
      }),
      async prepare({ title, report }, server) {
        const { id } = await api(server, "projects", { title, label_config: FORM });
        await api(server, `projects/${id}/import`, [{ text: "Late at the pier" }, { text: report }]);
      },
      async run(agent, { title, report, note }, server) {
        await agent.steps(
          { action: "navigate", url: server.url },
          { action: "click", role: "link", in: title },
          { action: "click", name: report, role: "text" },
          { action: "click", name: "Early[2]" },
          { action: "click", name: "star star", nth: 4 },
          { action: "type", name: "TextArea Input", text: note },
          { action: "click", name: "Add" },
          { action: "click", name: "Submit current annotation" },
        );
      },
      async check({ title, note }, server) {
        const [other, labelled] = (await project(server, title)).tasks;
        assert.deepEqual([other.annotations.length, labelled.annotations.length], [0, 1]);
        const values = labelled.annotations[0].result.map((/** @type {{ value: object }} */ part) => part.value);
        assert.deepEqual(Object.assign({}, ...values), { choices: ["Early"], rating: 4, text: [note] });
      },
    },
  ],
};
