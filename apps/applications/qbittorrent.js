// A BitTorrent client in MooTools and MochaUI, whose windows hold frames, with menus that open on hover and tables that poll.

import assert from "node:assert/strict";
import { createHash, pbkdf2Sync, randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../server.js";

/** @typedef {import("../server.js").Server} Server */

const DAYS = ["Every day", "Weekdays", "Weekends"];
const FILES = ["charts.bin", "notes.bin", "tides.bin"];

/** A private torrent with no tracker, whose files are one piece of zeros each. @param {string} name */
function torrent(name) {
  const text = (/** @type {string} */ value) => `${Buffer.byteLength(value)}:${value}`;
  const files = FILES.map((file) => `d6:lengthi16384e4:pathl${text(file)}ee`).join("");
  const pieces = FILES.map(() => createHash("sha1").update(Buffer.alloc(16384)).digest());
  const head = `d4:infod5:filesl${files}e4:name${text(name)}12:piece lengthi16384e6:pieces${pieces.length * 20}:`;
  return Buffer.concat([Buffer.from(head), ...pieces, Buffer.from("7:privatei1eee")]);
}

/** @param {Server} server @param {string} path @param {Record<string, string>} [fields] @returns {Promise<any>} */
async function api({ url, username, password }, path, fields) {
  const account = new URLSearchParams({ username, password });
  const session = await fetch(`${url}/api/v2/auth/login`, { method: "POST", body: account });
  const headers = { cookie: session.headers.getSetCookie()[0].split(";")[0] };
  const response = await fetch(`${url}/api/v2/${path}`, { method: "POST", headers, body: new URLSearchParams(fields) });
  assert(response.ok, `${path}: ${response.status}`);
  return JSON.parse((await response.text()) || "null");
}

/** @type {import("../application.js").Application} */
export default {
  title: "qBittorrent 4.5",
  async install(installer) {
    const qt = ["core5a", "dbus5", "network5", "sql5", "xml5"].map((part) => `libqt5${part}`);
    const libraries = ["libtorrent-rasterbar2.0", "libpcre2-16-0", "libdouble-conversion3", ...qt];
    await installer.debian("qbittorrent-nox=4.5.2-*", ...libraries);
  },
  async start(server) {
    const salt = randomBytes(16);
    const hash = pbkdf2Sync(server.password, salt, 100_000, 64, "sha512");
    // Only the desktop program looks for updates. This one would fetch a database of countries.
    const settings = String.raw`[LegalNotice]
Accepted=true
[Network]
PortForwardingEnabled=false
[BitTorrent]
Session\DHTEnabled=false
Session\LSDEnabled=false
Session\PeXEnabled=false
Session\InterfaceAddress=127.0.0.1
Session\Port=${await freePort()}
[Preferences]
Connection\ResolvePeerCountries=false
WebUI\Address=127.0.0.1
WebUI\Port=${server.port}
WebUI\UseUPnP=false
WebUI\Username=${server.username}
WebUI\Password_PBKDF2="@ByteArray(${salt.toString("base64")}:${hash.toString("base64")})"
`;
    server.write("qBittorrent/config/qBittorrent.conf", settings);
    const usr = join(server.installed, "debian/usr");
    server.env.LD_LIBRARY_PATH = ["x86_64", "aarch64"].map((cpu) => `${usr}/lib/${cpu}-linux-gnu`).join(":");
    server.env.LC_ALL = "C.UTF-8";
    server.spawn(`${usr}/bin/qbittorrent-nox`, `--profile=${server.data}`);
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: server.url }, { action: "login" }),
  jobs: [
    {
      name: "upload a torrent, tag it and choose its files",
      inputs: (round) => ({
        name: `Karten ${round} 港`,
        category: `Sea charts ${round}`,
        tag: `Küste's ${round}`,
        skipped: FILES[round % 3],
        urgent: FILES[(round + 1) % 3],
      }),
      prepare: ({ name }, _, folder) => writeFileSync(join(folder, `${name}.torrent`), torrent(name)),
      async run(agent, { name, category, tag, skipped, urgent }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("click", { name: "Add Torrent File..." });
        await agent.do("upload", { name: "Choose File", paths: [`${name}.torrent`] });
        await agent.do("type", { role: "textbox", in: "Category:", text: category });
        await agent.do("click", { name: "Start torrent" });
        await agent.do("click", { name: "Upload Torrents" });
        await agent.do("click", { role: "row", in: name, button: "right" });
        await agent.do("hover", { name: "Tags Tags" });
        await agent.do("click", { name: "Add... Add..." });
        await agent.do("type", { role: "textbox", in: "Comma-separated tags:", text: tag, submit: true });
        await agent.do("click", { name: "Content" });
        await agent.do("select_option", { role: "combobox", in: urgent, value: "High" });
        await agent.do("click", { role: "checkbox", in: skipped });
      },
      async check({ name, category, tag, skipped, urgent }, server) {
        const [saved] = await api(server, "torrents/info", { category });
        assert.deepEqual([saved?.name, saved?.tags, saved?.state], [name, tag, "pausedDL"]);
        /** @type {{ priority: number }[]} */
        const files = await api(server, "torrents/files", { hash: saved.hash });
        assert.deepEqual(
          files.map((file) => file.priority),
          FILES.map((file) => ({ [skipped]: 0, [urgent]: 6 })[file] ?? 1),
        );
      },
    },
    {
      name: "schedule a slower download rate",
      inputs: (round) => ({
        rate: String(round * 250),
        hour: String(10 + round),
        days: DAYS[round % 3],
      }),
      prepare: (_, server) => api(server, "app/setPreferences", { json: '{"scheduler_enabled":false}' }),
      async run(agent, { rate, hour, days }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("click", { name: "Options" });
        await agent.do("click", { name: "Speed" });
        await agent.do("fill_form", {
          fields: [
            { name: "Download:", in: "Alternative Rate Limits", value: rate },
            { name: "Schedule the use of alternative rate limits", value: "true" },
            { role: "textbox", in: "From:", nth: 1, value: hour },
            { role: "combobox", in: "When:", value: days },
          ],
        });
        await agent.do("click", { name: "Save" });
      },
      async check({ rate, hour, days }, server) {
        const saved = await api(server, "app/preferences");
        assert.deepEqual(
          [saved.dl_limit, saved.alt_dl_limit, saved.scheduler_enabled, saved.schedule_from_hour, saved.scheduler_days],
          [0, Number(rate) * 1024, true, Number(hour), DAYS.indexOf(days)],
        );
      },
    },
  ],
};
