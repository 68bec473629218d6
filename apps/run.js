// Runs the jobs of the named applications, or of all, and checks each result outside the browser.
// --job WORDS picks jobs by name, and --rounds N repeats them with other inputs. With --verbose it prints every call and task.
// With --replay each job is then saved as a task, which runs twice with other inputs.
// With --serve it only starts an application, for trying by hand.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { parseArgs } from "node:util";
import { Desk } from "../harness/desk.js";
import { Installer } from "./installer.js";
import { Operator } from "./operator.js";
import { freePort, Server } from "./server.js";

/** @typedef {import("./application.js").Application} Application */

const { values: flags, positionals } = parseArgs({
  options: {
    verbose: { type: "boolean" },
    serve: { type: "boolean" },
    replay: { type: "boolean" },
    job: { type: "string" },
    rounds: { type: "string", default: "1" },
  },
  allowPositionals: true,
});

/** Prints one line of the table. @param {string} title @param {Operator} agent @param {() => Promise<unknown>} work */
async function report(title, agent, work) {
  const before = { calls: agent.calls, characters: agent.characters, time: performance.now() };
  const failure = await work().then(
    () => "",
    (error) => String(error.message),
  );
  const seconds = ((performance.now() - before.time) / 1000).toFixed(1);
  const costs = [agent.calls - before.calls, agent.characters - before.characters, seconds];
  console.log(`| ${[title, failure ? "FAILED" : "right", ...costs].join(" | ")} |`);
  if (!failure) return true;
  console.error(failure);
  process.exitCode = 1;
  return false;
}

/** @param {import("./application.js").Job} job */
const taskName = (job) => job.name.replace(/\W+/g, "-").slice(0, 30);

/**
 * Saves all that an agent has done, and runs it unedited. A job that only reads has only the task's own checks.
 * @param {string} title @param {import("./application.js").Job} job @param {Operator} agent @param {Server} server
 */
async function replay(title, job, agent, server) {
  const name = taskName(job);
  const save = () => agent.do("task", { save: name, last: 200, inputs: job.inputs(1) });
  if (!(await report(`${title}, saved`, agent, save))) return;
  for (const inputs of [2, 3].map(job.inputs)) {
    await report(`${title}, replayed${job.check ? "" : " unchecked"}`, agent, async () => {
      await job.prepare?.(inputs, server, agent.folder);
      await agent.do("task", { name, inputs });
      await job.check?.(inputs, server);
    });
  }
}

/** @param {Application} application @param {Server} server */
async function runJobs({ title, signIn, jobs }, server) {
  const desk = new Desk({ approvalTimeout: 1 });
  try {
    const connect = async () => new Operator(await desk.agent(), desk.work, Boolean(flags.verbose));
    let agent = await connect();
    if (signIn) {
      await desk.store("account", server.url, server.password, "--username", server.username);
      await report(`${title}: sign in`, agent, () => signIn(agent, server));
      if (flags.replay) await agent.call("close_tab");
    }
    for (let round = 1; round <= Number(flags.rounds); round += 1) {
      for (const job of jobs.filter((job) => job.name.includes(flags.job ?? ""))) {
        const inputs = job.inputs(round);
        if (flags.replay) agent = await connect();
        const isRight = await report(`${title}: ${job.name}`, agent, async () => {
          await job.prepare?.(inputs, server, agent.folder);
          const reply = await job.run(agent, inputs, server);
          await job.check?.(inputs, server);
          await job.checkReply?.(inputs, server, reply);
          assert(!agent.seen.includes(server.password), "a reply had the password");
        });
        // What a failed job has left half done must not fail the next.
        if (!isRight) await agent.call("new_tab");
        else if (flags.replay) await replay(`${title}: ${job.name}`, job, agent, server);
        if (flags.replay && flags.verbose)
          console.log((await desk.run(["task", "show", taskName(job)])).out || (await desk.run(["record"])).out);
        // A tab that polls keeps some of the browser's six connections to its host.
        if (flags.replay) await agent.call("close_tab");
      }
    }
  } finally {
    await desk.close();
  }
}

/** @param {Server} server */
async function serve({ url, username, password, data }) {
  console.log(`Process ${process.pid} serves ${url} for ${username} with ${password}, from ${data}`);
  await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
}

const all = readdirSync(new URL("applications", import.meta.url)).filter((file) => file.endsWith(".js"));
if (!flags.serve) console.log("| Job | Result | Calls | Characters | Seconds |\n|---|---|---|---|---|");
for (const name of positionals.length ? positionals : all.map((file) => basename(file, ".js"))) {
  /** @type {Application} */
  const application = (await import(`./applications/${name}.js`)).default;
  const installer = new Installer(name);
  await installer.ensure(application.install);
  const server = new Server(installer.folder, await freePort());
  try {
    await application.start(server);
    await server.answers();
    await (flags.serve ? serve(server) : runJobs(application, server));
  } finally {
    await server.close();
  }
}
