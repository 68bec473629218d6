// A tool for labelling texts, in Nuxt and Vuetify, with cards, chips and a toolbar of nameless icons.

import assert from "node:assert/strict";

/** @typedef {import("../server.js").Server} Server */

/** @param {number} n */
const log = (n) => `The Tern reached berth B${n} at dawn.`;

/** Makes project 1, with texts. @param {Server} server */
async function addLogs(server) {
  const headers = new Headers({ "Content-Type": "application/json" });
  /** @param {string} path @param {object} body @returns {Promise<any>} */
  const post = async (path, body) => {
    const response = await fetch(`${server.url}/v1/${path}`, { method: "POST", headers, body: JSON.stringify(body) });
    assert(response.ok, `${path}: ${response.status}`);
    return response.json();
  };
  const { key } = await post("auth/login/", { username: server.username, password: server.password });
  headers.set("Authorization", `Token ${key}`);
  const kind = { project_type: "SequenceLabeling", resourcetype: "SequenceLabelingProject" };
  await post("projects", { name: "Logs", description: "Ships' logs", ...kind });
  await post("projects/1/span-types", { text: "Berth" });
  for (let n = 10; n < 20; n += 1) await post("projects/1/examples", { text: log(n) });
}

/** @type {import("../application.js").Application} */
export default {
  title: "doccano 1.8",
  async install(installer) {
    await installer.pip("doccano==1.8.4", "setuptools<80", "numpy<2", "marshmallow<4");
    // Its editor reports to Google and a project's home page embeds YouTube, and no setting stops either.
    const scripts = "python/lib/*/site-packages/backend/staticfiles/_nuxt/*.js";
    const edits = `s|https://www.google-analytics.com|data:,|g; s|o+"//www.youtube.com/iframe_api"|"data:,"|g`;
    await installer.run("sh", "-c", `sed -i '${edits}' ${scripts} && rm ${scripts}.gz`);
  },
  async start(server) {
    const backend = (await server.run("python", "-c", "import backend; print(backend.__path__[0])")).trim();
    Object.assign(server.env, {
      DATABASE_URL: `sqlite:///${server.data}/doccano.db`,
      DJANGO_SETTINGS_MODULE: "config.settings.production",
      MEDIA_ROOT: `${server.data}/media`,
      SECRET_KEY: crypto.randomUUID(),
      STANDALONE: "True",
      DEBUG: "False",
    });
    await server.run("doccano", "init");
    await server.run("doccano", "createuser", "--username", server.username, "--password", server.password);
    // Its own command would listen on every address.
    server.spawn(
      "gunicorn",
      "--bind",
      `127.0.0.1:${server.port}`,
      "--threads",
      "4",
      "--pythonpath",
      backend,
      "config.wsgi",
    );
    await server.answers();
    await addLogs(server);
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: `${server.url}/auth` }, { action: "login" }),
  jobs: [
    {
      name: "create a project and a label",
      inputs: (round) => ({
        project: `Survey ${round}`,
        tag: `north-${round}`,
        label: `Port ${round}`,
        key: "pqrs"[round % 4],
        colour: `#1122${round + 30}`,
      }),
      async run(agent, { project, tag, label, key, colour }, server) {
        await agent.do("navigate", { url: `${server.url}/projects/create` });
        await agent.do("click", { role: "clickable", in: "Sequence Labeling" });
        await agent.do("fill_form", {
          fields: [
            { name: "Project name", value: project },
            { name: "Description", value: "Places in reports" },
            { name: "Allow overlapping spans", value: "true" },
          ],
        });
        await agent.do("type", { role: "combobox", text: tag, submit: true });
        await agent.do("click", { role: "button", name: "Create" });
        await agent.do("click", { name: "Labels" });
        await agent.do("click", { name: "Actions" });
        await agent.do("click", { name: "Create Label" });
        await agent.do("type", { name: "Label name", text: label });
        await agent.do("select_option", { role: "button", name: "Key", value: key });
        await agent.do("type", { name: "Color", text: colour });
        await agent.do("click", { name: "Save" });
      },
      async check({ project, tag, label, key, colour }, server) {
        const query = `SELECT allow_overlapping AS overlaps, tag.text AS tag, type.text AS label,
            suffix_key AS key, background_color AS colour
          FROM projects_project project
          JOIN projects_sequencelabelingproject ON project_ptr_id = project.id
          JOIN projects_tag tag ON tag.project_id = project.id
          JOIN label_types_spantype type ON type.project_id = project.id
          WHERE name = ?`;
        assert.deepEqual(await server.rows("doccano.db", query, project), [{ overlaps: 1, tag, label, key, colour }]);
      },
    },
    {
      name: "label words of a text",
      inputs: (round) => ({ text: log(round + 15), words: `berth B${round + 15}` }),
      async run(agent, { text, words }, server) {
        await agent.do("navigate", { url: `${server.url}/projects/1` });
        await agent.do("click", { name: "Dataset" });
        await agent.do("click", { name: "Annotate", in: text });
        await agent.do("drag", { text: words });
        await agent.do("click", { role: "menuitem", name: "Berth" });
      },
      async check({ text, words }, server) {
        const query = `SELECT substr(text, start_offset + 1, end_offset - start_offset) AS words
          FROM labels_span span JOIN examples_example example ON example.id = span.example_id WHERE text = ?`;
        assert.deepEqual(await server.rows("doccano.db", query, text), [{ words }]);
      },
    },
    {
      name: "comment on a text and mark it as done",
      inputs: (round) => ({ text: log(round + 12), comment: `Ask the pilot\nabout tide ${round}` }),
      async run(agent, { text, comment }, server) {
        // If the dataset's address is opened directly, doccano links its rows to a page that does not exist.
        await agent.do("navigate", { url: `${server.url}/projects/1` });
        await agent.do("click", { name: "Dataset" });

        await agent.do("type", { name: "Search (e.g. label:positive)", text });
        await agent.do("click", { name: "Annotate", in: text });
        // The toolbar's buttons have no names, only tooltips that hovering shows.
        const { text: page } = await agent.call("snapshot");
        const tools = [...page.matchAll(/\[(e\d+)\] button in "1 of 1"/g)].map((match) => match[1]);
        await agent.do("click", { ref: tools[4] });
        await agent.do("type", { name: "Message", text: comment });
        await agent.do("click", { name: "Send" });
        await agent.do("click", { name: "Close" });
        await agent.do("click", { ref: tools[0] });
      },
      async check({ text, comment }, server) {
        const query = `SELECT example.text, (SELECT count(*) FROM examples_examplestate WHERE example_id = example.id) AS done
          FROM examples_comment comment JOIN examples_example example ON example.id = comment.example_id
          WHERE comment.text = ?`;
        assert.deepEqual(await server.rows("doccano.db", query, comment), [{ text, done: 1 }]);
      },
    },
  ],
};
