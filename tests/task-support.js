import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

let runs = 0;

export const click = (name, more) => ({ action: "click", name, ...more });
export const text = (value, state) => ({ type: "text", value, state });

/** Runs a task, given as data or as a file's content, and reads what it left. */
export async function runTask(desk, task, ...flags) {
  const folder = join(desk.work, `run-${++runs}`);
  const isContent = typeof task === "string" || Buffer.isBuffer(task);
  writeFileSync(`${folder}.json`, isContent ? task : JSON.stringify(task, null, 1));
  const ran = await desk.run(["run", `${folder}.json`, "--out", folder, ...flags]);
  if (!existsSync(folder)) return { ...ran, folder };
  const read = (name) => readFileSync(join(folder, name), "utf8");
  const events = read("events.jsonl").trimEnd().split("\n").map(JSON.parse);
  return { ...ran, folder, events, result: JSON.parse(read("result.json")), report: read("report.html") };
}
