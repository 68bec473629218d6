// Installs the current peers, and pages that others wrote, outside the project's own packages.

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../harness/desk.js";

const FOLDER = join(ROOT, "target/peers");

/** @param {string[]} names */
export function install(...names) {
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(join(FOLDER, "package.json"), "{}");
  const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  execFileSync("npm", ["install", ...flags, ...names.map((name) => `${name}@latest`)], {
    cwd: FOLDER,
    stdio: ["ignore", "ignore", "inherit"],
  });
}

/** @param {string[]} parts */
export function installed(...parts) {
  return join(FOLDER, "node_modules", ...parts);
}

/** @param {string} name @returns {string} */
export function versionOf(name) {
  return JSON.parse(readFileSync(installed(name, "package.json"), "utf8")).version;
}
