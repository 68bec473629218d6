// A collection of bookmarks, with suggested tags, icons for controls and actions on a selection.

import assert from "node:assert/strict";
import { createHash, createHmac, randomUUID } from "node:crypto";
import { join } from "node:path";

/** @typedef {import("../server.js").Server} Server */

const SECRET = randomUUID();

// Debian's paths are absolute, so they are turned to the unpacked copy and the data folder.
const RELOCATE = `cd debian/usr/share/shaarli
sed -i "s|'/usr/share/shaarli/|__DIR__ . '/|" index.php init.php
sed -i "s|new ConfigManager()|new ConfigManager(getenv('HOME') . '/data/config')|" index.php
sed -i -E "/setEmpty/s#'/var/(lib|cache)/shaarli#getenv('HOME') . '#" application/config/ConfigManager.php`;

/** @param {Server} server @param {string} path @param {object} [body] @returns {Promise<any>} */
async function api({ url }, path, body) {
  const parts = [{ typ: "JWT", alg: "HS512" }, { iat: Math.floor(Date.now() / 1000) - 5 }];
  const claim = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  const token = `${claim}.${createHmac("sha512", SECRET).update(claim).digest("base64url")}`;
  const response = await fetch(`${url}/api/v1/${path}`, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  assert(response.ok, await response.clone().text());
  return response.json();
}

/** @type {import("../application.js").Application} */
export default {
  title: "Shaarli 0.12",
  async install(installer) {
    const extensions = ["php-cli", "php-intl", "php-mbstring", "php-xml"];
    await installer.run("apt-get", "install", "-y", "--no-install-recommends", ...extensions);
    const libraries = `arthurhoaro-web-thumbnailer gettext-languages klogger malkusch-lock netscape-bookmark-parser
      nikic-fast-route oscarotero-gettext parsedown parsedown-extra pimple psr-container psr-http-message psr-log
      pubsubhubbub-publisher slim text-template`.split(/\s+/);
    await installer.debian("shaarli=0.12.*", "fonts-fork-awesome", ...libraries.map((name) => `php-${name}`));
    await installer.run("sh", "-ec", RELOCATE);
  },
  async start(server) {
    const hash = createHash("sha1").update(`${server.password}${server.username}salt`).digest("hex");
    const config = {
      credentials: { login: server.username, salt: "salt", hash },
      general: { title: "Harbour links", timezone: "UTC", retrieve_description: false, enable_async_metadata: false },
      api: { enabled: true, secret: SECRET },
      updates: { check_updates: false },
      thumbnails: { mode: "none" },
    };
    server.write("data/config.json.php", `<?php /*\n${JSON.stringify(config)}\n*/ ?>`);
    await server.run("mkdir", "tmp", "cache", "pagecache");
    const share = join(server.installed, "debian/usr/share");
    server.env.PHP_CLI_SERVER_WORKERS = "4";
    const settings = ["-d", `session.save_path=${server.data}`, "-d", `include_path=.:${share}/php`];
    server.spawn("php", ...settings, "-S", `127.0.0.1:${server.port}`, "-t", `${share}/shaarli`);
    await server.answers();
    await api(server, "links", { url: `${server.url}/tides`, title: "Tide tables", tags: ["tides", "tidal-power"] });
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: `${server.url}/login` }, { action: "login" }),
  jobs: [
    {
      name: "post a private note with a suggested tag",
      inputs: (round) => ({
        title: `Прилив "north" & 潮 ${round}`,
        text: `Depths:\n\n  * quay <${round}>\n    * it's 9 m\n\n**Check** daily`,
        tag: `kai-${round}ü`,
      }),
      run: (agent, { title, text, tag }, server) =>
        agent.steps(
          { action: "navigate", url: server.url },
          { action: "click", name: "Shaare" },
          { action: "click", name: "Add link" },
          { action: "type", name: "Title", text: title },
          { action: "type", name: "Description", text },
          { action: "select_option", name: "Tags", value: "tidal-power" },
          { action: "type", name: "Tags", text: tag, clear: false },
          { action: "click", name: "Private" },
          { action: "click", name: "Save" },
        ),
      async check({ title, text, tag }, server) {
        const [note] = await api(server, "links");
        assert.deepEqual(
          [note.title, note.description, note.tags, note.private],
          [title, text.replaceAll("\n", "\r\n"), ["tidal-power", tag], true],
        );
      },
    },
    {
      name: "find bookmarks, hide one and delete another",
      inputs: (round) => ({ tag: `port${round}`, hidden: `Küste ${round}`, deleted: `Old "pier" ${round}` }),
      async prepare({ tag, hidden, deleted }, server) {
        for (const title of [hidden, deleted, "Kept"])
          await api(server, "links", { url: `${server.url}/${randomUUID()}`, title, tags: [tag], private: false });
      },
      run: (agent, { tag, hidden, deleted }, server) =>
        agent.steps(
          { action: "navigate", url: server.url },
          { action: "type", name: "Filter by tag", text: tag },
          { action: "click", role: "button", name: "Search" },
          { action: "click", role: "checkbox", in: hidden },
          { action: "click", name: "Set private" },
          { action: "click", name: "Delete", in: deleted },
          { action: "handle_dialog", accept: true },
        ),
      async check({ tag, hidden }, server) {
        const links = await api(server, `links?searchtags=${tag}`);
        assert.deepEqual(Object.fromEntries(links.map((/** @type {any} */ link) => [link.title, link.private])), {
          Kept: false,
          [hidden]: true,
        });
      },
    },
  ],
};
