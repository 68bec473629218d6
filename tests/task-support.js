import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BINARY } from "../harness/desk.js";

let runs = 0;

export const click = (name, more) => ({ action: "click", name, ...more });
export const text = (value, state) => ({ type: "text", value, state });

/** A route that counts its requests, and answers with a status or, with none, never. */
export function till(site, status) {
  const path = `/till-${site.routes.size}`;
  const till = { orders: 0, url: site.url(path) };
  site.routes.set(path, (_, response) => {
    till.orders += 1;
    if (status) response.writeHead(status).end();
  });
  return till;
}

/** Starts a command that the test will interrupt. */
export function start(desk, args) {
  const child = spawn(BINARY, args, { env: desk.env, cwd: desk.work });
  const output = { out: "", err: "" };
  child.stdout.setEncoding("utf8").on("data", (piece) => (output.out += piece));
  child.stderr.setEncoding("utf8").on("data", (piece) => (output.err += piece));
  return { child, ended: once(child, "close").then(([status]) => ({ status, ...output })) };
}

/** Starts a task, given as data or as a file's content. `ended` gives what it left. */
export function startTask(desk, task, ...flags) {
  const folder = join(desk.work, `run-${++runs}`);
  const isContent = typeof task === "string" || Buffer.isBuffer(task);
  writeFileSync(`${folder}.json`, isContent ? task : JSON.stringify(task, null, 1));
  const { child, ended } = start(desk, ["run", `${folder}.json`, "--out", folder, ...flags]);
  const withFiles = (ran) => {
    if (!existsSync(folder)) return { ...ran, folder };
    const read = (name) => readFileSync(join(folder, name), "utf8");
    const events = read("events.jsonl").trimEnd().split("\n").map(JSON.parse);
    return { ...ran, folder, events, result: JSON.parse(read("result.json")), report: read("report.html") };
  };
  return { child, ended: ended.then(withFiles) };
}

export const runTask = (desk, task, ...flags) => startTask(desk, task, ...flags).ended;
