// The processes that belong to one desk, read from /proc.

import { readdirSync, readFileSync } from "node:fs";

/** @param {number | string} pid @param {string} name */
function procFile(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return "";
  }
}

/** Everything that was started for a desk has its folder in its environment or on its command line. @param {string} home */
export function processesOf(home) {
  const all = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  const own = all.filter((pid) => `${procFile(pid, "environ")}${procFile(pid, "cmdline")}`.includes(home));
  const described = own.map((pid) => ({ pid: Number(pid), command: procFile(pid, "cmdline").replaceAll("\0", " ") }));
  return described.filter(({ command }) => command !== "" && !/marlin mcp/.test(command));
}

/** @param {number} pid @param {"Rss" | "Pss"} [measure] */
export function megabytes(pid, measure = "Rss") {
  return Number(new RegExp(`^${measure}:\\s+(\\d+)`, "m").exec(procFile(pid, "smaps_rollup"))?.[1] ?? 0) / 1024;
}

/** Processor time so far, in clock ticks. @param {number} pid */
export function ticks(pid) {
  const fields = procFile(pid, "stat").split(") ")[1].split(" ");
  return Number(fields[11]) + Number(fields[12]);
}
