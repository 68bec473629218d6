// One run of an application: new data, a port on loopback, an account, and the processes that serve it.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const READ_ROWS = `import json, sqlite3, sys
database = sqlite3.connect(f"file:{sys.argv[1]}?mode=ro", uri=True)
database.row_factory = sqlite3.Row
print(json.dumps([dict(row) for row in database.execute(sys.argv[2], sys.argv[3:])]))`;

export async function freePort() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (listener.address());
  await once(listener.close(), "close");
  return port;
}

export class Server {
  data = mkdtempSync(join(tmpdir(), "marlin-app-"));
  username = "operator";
  password = `Tide-${randomBytes(9).toString("base64url")}-7`;
  /** @type {import("node:child_process").ChildProcess[]} */
  #processes = [];

  /** @param {string} installed The installer's folder. @param {number} port */
  constructor(installed, port) {
    this.installed = installed;
    this.port = port;
    this.url = `http://127.0.0.1:${port}`;
    const programs = ["python/bin", "conda/bin", "node_modules/.bin"].map((folder) => join(installed, folder));
    /** What its programs get. An application adds its own settings. @type {Record<string, string | undefined>} */
    this.env = { ...process.env, PATH: [...programs, process.env.PATH].join(delimiter), HOME: this.data };
  }

  /** @param {string} name @param {string | Buffer} content */
  write(name, content) {
    mkdirSync(dirname(join(this.data, name)), { recursive: true });
    writeFileSync(join(this.data, name), content);
  }

  /** @param {string} name */
  read(name) {
    return readFileSync(join(this.data, name), "utf8");
  }

  /** Runs a program in the data folder to its end, and gives its output. @param {string} program @param {string[]} args */
  async run(program, ...args) {
    return (await promisify(execFile)(program, args, { cwd: this.data, env: this.env, maxBuffer: 1 << 26 })).stdout;
  }

  /** Starts a program that runs until `close`. @param {string} program @param {string[]} args */
  spawn(program, ...args) {
    const log = openSync(join(this.data, "server.log"), "a");
    const child = spawn(program, args, { cwd: this.data, env: this.env, stdio: ["ignore", log, log], detached: true });
    this.#processes.push(child);
  }

  async answers() {
    for (const limit = Date.now() + 180_000; Date.now() < limit; await sleep(200)) {
      if (await fetch(this.url, { redirect: "manual" }).catch(() => null)) return;
      if (this.#processes.some((child) => child.exitCode)) break;
    }
    assert.fail(`the server did not start:\n${this.read("server.log").slice(-3000)}`);
  }

  /**
   * @param {string} file A SQLite database in the data folder.
   * @param {string} query
   * @param {string[]} values
   * @returns {Promise<Record<string, any>[]>}
   */
  async rows(file, query, ...values) {
    return JSON.parse(await this.run("python3", "-c", READ_ROWS, file, query, ...values));
  }

  /** Each process leads a group, which ends with it. */
  async close() {
    for (const child of this.#processes.filter((child) => child.exitCode === null && child.signalCode === null)) {
      process.kill(-Number(child.pid), "SIGKILL");
      await once(child, "exit");
    }
    rmSync(this.data, { recursive: true, force: true, maxRetries: 5 });
  }
}
