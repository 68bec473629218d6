// A web server on loopback. It answers under several names, which the browser takes for different sites.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";

/** @type {Record<string, string>} */
const TYPES = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
};

/** The standard library's documentation, which comes with the Rust toolchain. */
export function rustDocs() {
  return join(execFileSync("rustc", ["--print", "sysroot"], { encoding: "utf8" }).trim(), "share/doc/rust/html");
}

export class Site {
  /** @type {Map<string, import("node:http").RequestListener>} */
  routes = new Map();
  /** @type {Map<string, string>} */
  folders = new Map();
  port = 0;

  server = createServer(async (request, response) => {
    const path = decodeURIComponent(new URL(request.url ?? "/", "http://site").pathname);
    const route = this.routes.get(path);
    if (route) return route(request, response);
    const [, name, ...rest] = path.split("/");
    const folder = this.folders.get(name);
    const content = folder && (await readFile(join(folder, ...rest)).catch(() => null));
    if (!content) return response.writeHead(404, { "content-type": "text/plain" }).end("Not found");
    response.writeHead(200, { "content-type": TYPES[extname(path)] ?? "application/octet-stream" }).end(content);
  });

  static async start() {
    const site = new Site();
    await once(site.server.listen(0, "127.0.0.1"), "listening");
    site.port = /** @type {import("node:net").AddressInfo} */ (site.server.address()).port;
    return site;
  }

  /** @param {string} path @param {string} [host] */
  url(path, host = "127.0.0.1") {
    return `http://${host}:${this.port}${path}`;
  }

  /** Serves a handler at a new address. @param {import("node:http").RequestListener} handler @param {string} [host] */
  route(handler, host) {
    const path = `/${this.routes.size}`;
    this.routes.set(path, handler);
    return this.url(path, host);
  }

  /** @param {string} html @param {string} [host] */
  page(html, host) {
    return this.route(
      (_, response) => response.writeHead(200, { "content-type": TYPES[".html"] }).end(`<!doctype html>${html}`),
      host,
    );
  }

  /** Serves a text after a delay. @param {string} text @param {number} delay */
  slow(text, delay) {
    return this.route((_, response) =>
      setTimeout(() => response.writeHead(200, { "content-type": TYPES[".html"] }).end(text), delay),
    );
  }

  /** @param {string} folder */
  folder(folder) {
    const name = `files${this.folders.size}`;
    this.folders.set(name, folder);
    return this.url(`/${name}`);
  }

  close() {
    this.server.close();
    this.server.closeAllConnections();
  }
}
