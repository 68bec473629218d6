// A code forge, with Monaco for files and Fomantic's dropdowns.

import assert from "node:assert/strict";

/** @typedef {import("../server.js").Server} Server */

/** @param {Server} server */
const settings = ({ data, port, url }) => `WORK_PATH = ${data}
RUN_MODE = prod
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = ${url}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = ${data}/gitea.db
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
`;

/** @param {Server} server @param {string} path @param {object} [body] */
async function api({ url, username, password }, path, body) {
  const response = await fetch(`${url}/api/v1/${path}`, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Basic ${btoa(`${username}:${password}`)}`, "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  assert(response.ok, `${path} answered ${response.status}`);
  return /** @type {any} */ (await response.json());
}

/** @param {Server} server */
const harbour = ({ url, username }) => `${url}/${username}/harbour`;

/** @param {Server} server @param {string} repository @param {string} name */
async function readFile(server, repository, name) {
  const { content } = await api(server, `repos/${server.username}/${repository}/contents/${name}`);
  return Buffer.from(content, "base64").toString();
}

/** @param {Server} server @param {string} title */
async function findIssue(server, title) {
  /** @type {{ title: string, body: string, labels: { name: string }[] }[]} */
  const issues = await api(server, `repos/${server.username}/harbour/issues`);
  const issue = issues.find((issue) => issue.title === title);
  assert(issue, `no issue is called ${title}`);
  return { body: issue.body, labels: issue.labels.map((label) => label.name) };
}

/** @type {import("../application.js").Application} */
export default {
  title: "Gitea 1.25",
  install: (installer) => installer.conda("gitea=1.25"),
  async start(server) {
    server.write("app.ini", settings(server));
    const config = ["--config", `${server.data}/app.ini`];
    const account = ["--username", server.username, "--password", server.password, "--email", "operator@example.org"];
    await server.run("gitea", "migrate", ...config);
    await server.run("gitea", "admin", "user", "create", ...account, "--must-change-password=false", ...config);
    server.spawn("gitea", "web", ...config);
    await server.answers();
    await api(server, "user/repos", { name: "harbour", auto_init: true, readme: "Default", issue_labels: "Default" });
    const content = btoa("def tide(hour):\n    return 0\n");
    await api(server, `repos/${server.username}/harbour/contents/tides.py`, { content });
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: `${server.url}/user/login` }, { action: "login" }),
  jobs: [
    {
      name: "make a repository",
      inputs: (round) => ({ name: `charts-${round}`, description: `Seekarten "Küste" & 海図 ${round}` }),
      run: (agent, { name, description }, server) =>
        agent.steps(
          { action: "navigate", url: `${server.url}/repo/create` },
          { action: "type", name: "Repository Name", text: name },
          { action: "fill_form", fields: [{ name: "Make repository private", value: "true" }] },
          { action: "type", name: "Description", text: description },
          { action: "select_option", role: "combobox", in: "Select a license file", value: "MIT" },
          { action: "click", name: "Create Repository", check: [{ type: "text", value: "Initial commit" }] },
        ),
      async check({ name, description }, server) {
        const repository = await api(server, `repos/${server.username}/${name}`);
        assert.deepEqual([repository.description, repository.private], [description, true]);
        assert.match(await readFile(server, name, "LICENSE"), /^MIT License\n/);
      },
    },
    {
      name: "edit a file and read it back",
      inputs: (round) => ({
        code: `def tide(hour):\n    if hour > ${round}:\n        return {"höhe": (1, '潮')}\n    return 0\n`,
        message: `Raise the tide after hour ${round}`,
      }),
      async run(agent, { code, message }, server) {
        await agent.steps(
          { action: "navigate", url: `${harbour(server)}/src/branch/main/tides.py` },
          { action: "click", name: "Edit File" },
          { action: "type", name: "Editor content", text: code },
          { action: "type", name: "Update tides.py", text: message },
          { action: "click", role: "button", name: "Commit Changes", check: [{ type: "text", value: message }] },
        );
        return agent.do("snapshot");
      },
      async check({ code, message }, server) {
        assert.equal(await readFile(server, "harbour", "tides.py"), code);
        const [latest] = await api(server, `repos/${server.username}/harbour/commits`);
        assert.equal(latest.commit.message, `${message}\n`);
      },
      async checkReply({ code }, _, reply) {
        assert.deepEqual(reply.match(/(?<=^> \d \| ).*/gm), code.trimEnd().split("\n"));
      },
    },
    {
      name: "open an issue with labels",
      inputs: (round) => ({
        title: `Tide <table> ${round} is "falsch"`,
        body: `Steps:\n\n- open port ${round}\n  - 潮位を見る\n\n    tide(7)`,
      }),
      run: (agent, { title, body }, server) =>
        agent.steps(
          { action: "navigate", url: `${harbour(server)}/issues/new` },
          { action: "type", name: "Title", text: title },
          { action: "type", name: "Leave a comment", text: body },
          { action: "select_option", name: "Labels", values: ["bug", "help wanted"] },
          { action: "click", name: "Create Issue", check: [{ type: "text", value: "0 comments" }] },
        ),
      async check({ title, body }, server) {
        const issue = await findIssue(server, title);
        assert.equal(issue.body.replaceAll("\r\n", "\n"), body);
        assert.deepEqual(issue.labels, ["bug", "help wanted"]);
      },
    },
    {
      name: "label an existing issue",
      inputs: (round) => ({ title: `Which berth is number ${round}?` }),
      async run(agent, { title }, server) {
        await agent.steps(
          { action: "navigate", url: `${harbour(server)}/issues/new` },
          { action: "type", name: "Title", text: title },
          { action: "click", name: "Create Issue", check: [{ type: "text", value: "0 comments" }] },
        );
        await agent.steps({ action: "select_option", name: "Labels", value: "question" });
      },
      async check({ title }, server) {
        assert.deepEqual((await findIssue(server, title)).labels, ["question"]);
      },
    },
  ],
};
