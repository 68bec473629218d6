// Notebooks and terminals in one page, which reach their kernels and shells over WebSockets.

import assert from "node:assert/strict";

/** Serves the folder `work`. @param {import("../server.js").Server} server @param {string[]} flags */
export function startLab(server, ...flags) {
  server.env.JUPYTER_TOKEN = server.password;
  server.write(
    ".jupyter/lab/user-settings/@jupyterlab/apputils-extension/notification.jupyterlab-settings",
    JSON.stringify({ fetchNews: "false", checkForUpdates: false }),
  );
  server.spawn(
    "jupyter-lab",
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    `--port=${server.port}`,
    `--ServerApp.root_dir=${server.data}/work`,
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ...flags,
  );
}

/** @type {import("../application.js").Application} */
export default {
  title: "JupyterLab 4.7",
  install: (installer) => installer.pip("jupyterlab==4.7.*"),
  async start(server) {
    server.env.SHELL = "/bin/sh";
    server.write("work/ports.csv", "port,berths\nOslo,12\nKiel,7\nCork,4\n");
    server.write("work/settings.yaml", "berths: []\n");
    startLab(server, "--LabApp.extension_manager=readonly");
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: `${server.url}/lab` }, { action: "login" }),
  jobs: [
    {
      name: "write and run a notebook cell",
      inputs: (round) => ({
        file: `Gezeiten ${round}.ipynb`,
        code: `def tide(hour):\n    if hour > 6:\n        return {"höhe": (hour * 37, '潮')}\n\nprint("Result", tide(${round + 6}))`,
      }),
      async run(agent, { file, code }, server) {
        await agent.steps(
          { action: "navigate", url: `${server.url}/lab?reset` },
          { action: "wait", text: "Notebook" },
          { action: "click", name: "Python 3 (ipykernel) Python 3 (ipykernel)", nth: 1 },
          { action: "wait", text: "Idle", timeoutMs: 30_000 },
          { action: "type", role: "textbox", text: code },
          { action: "press", key: "Shift+Enter", check: [{ type: "text", value: "[1]:" }] },
          { action: "click", name: "Save and create checkpoint (Ctrl+S)" },
          { action: "type", name: "File name", text: file },
          { action: "click", name: "Rename and Save", check: [{ type: "text", value: "Saving completed" }] },
        );
        return agent.do("snapshot");
      },
      async check({ file, code }, server) {
        const [cell] = JSON.parse(server.read(`work/${file}`)).cells;
        assert.equal(cell.source.join(""), code);
      },
      async checkReply({ file, code }, server, reply) {
        const [cell] = JSON.parse(server.read(`work/${file}`)).cells;
        assert(reply.includes(`value=${JSON.stringify(code)}`), "the reply lacks the code");
        assert.equal(`${/Result \{.*?\}/.exec(reply)}\n`, cell.outputs[0].text.join(""));
      },
    },
    {
      name: "run a command in a terminal",
      inputs: (round) => ({
        command: `cd ~/work; (echo "höhe  潮 ${round}"; sort -t, -k2 -n ports.csv) | tee sorted.txt; echo Status $?`,
      }),
      async run(agent, { command }, server) {
        await agent.steps(
          { action: "navigate", url: `${server.url}/lab?reset` },
          { action: "click", role: "button", name: "Terminal", timeout_ms: 30_000 },
          { action: "type", name: "Terminal input", text: command, submit: true },
          { action: "wait", text: "Status 0" },
        );
        return agent.do("snapshot");
      },
      async check({ command }, server) {
        const written = server.read("work/sorted.txt");
        assert.equal(written, `${command.split('"')[1]}\nport,berths\nCork,4\nKiel,7\nOslo,12\n`);
      },
      async checkReply(_, server, reply) {
        const written = server.read("work/sorted.txt");
        assert(reply.includes(written.replace(/^(?=.)/gm, "> ")), "the reply lacks the output");
      },
    },
    {
      name: "edit a file from the file browser",
      inputs: (round) => ({ text: `berths:\n  - name: "Ost ${round}"\n    ships: [潮丸, {tons: 7}]\n` }),
      run: (agent, { text }, server) =>
        agent.steps(
          { action: "navigate", url: `${server.url}/lab?reset` },
          { action: "wait", text: "Notebook" },
          { action: "click", name: "settings.yaml", double: true },
          { action: "type", role: "textbox", text },
          { action: "click", role: "menuitem", name: "File" },
          {
            action: "click",
            name: "Save YAML File Ctrl+S",
            check: [{ type: "request", value: "settings.yaml", method: "PUT" }],
          },
        ),
      async check({ text }, server) {
        assert.equal(server.read("work/settings.yaml"), text);
      },
    },
  ],
};
