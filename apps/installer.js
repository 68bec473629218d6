// Installs one application's packages into a folder of its own, which later runs use again.

import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { ROOT } from "../harness/desk.js";

const INSTALLED = resolve(ROOT, process.env.MARLIN_APPS ?? "target/apps");

export class Installer {
  /** @param {string} name */
  constructor(name) {
    this.folder = join(INSTALLED, name);
  }

  /** Runs a recipe, unless the folder came from the same one. @param {(installer: Installer) => Promise<void>} recipe */
  async ensure(recipe) {
    const mark = join(this.folder, "recipe.txt");
    if (existsSync(mark) && readFileSync(mark, "utf8") === String(recipe)) return;
    rmSync(this.folder, { recursive: true, force: true });
    mkdirSync(this.folder, { recursive: true });
    await recipe(this);
    writeFileSync(mark, String(recipe));
  }

  /** @param {string} program @param {string[]} args */
  async run(program, ...args) {
    await promisify(execFile)(program, args, { cwd: this.folder, maxBuffer: 1 << 26 });
  }

  /** @param {string[]} packages */
  async pip(...packages) {
    await this.run("python3", "-m", "venv", "python");
    await this.run("python/bin/pip", "install", "--quiet", "--no-compile", ...packages);
  }

  /** @param {string[]} packages */
  npm(...packages) {
    return this.run("npm", "install", "--prefix", ".", "--no-audit", "--no-fund", ...packages);
  }

  /** @param {string[]} packages */
  conda(...packages) {
    return this.run("micromamba", "create", "-q", "-y", "-p", "./conda", "-c", "conda-forge", ...packages);
  }

  /** Unpacks Debian's packages into `debian/`, and so starts no service. @param {string[]} packages */
  async debian(...packages) {
    await this.run("apt-get", "download", ...packages);
    await this.run("sh", "-c", 'for file in *.deb; do dpkg-deb -x "$file" debian; done');
  }
}
