// A BitTorrent client, whose jQuery page polls, and has icons for buttons, a context menu and settings that save at once.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../server.js";

/** @typedef {import("../server.js").Server} Server */

const FILES = ["charts.bin", "tides.bin", "notes.bin"];

/** A private torrent with no tracker, for three files of zeros. @param {string} name */
function torrent(name) {
  const files = FILES.map((file) => `d6:lengthi16384e4:pathl${file.length}:${file}ee`);
  const piece = createHash("sha1").update(Buffer.alloc(16384)).digest();
  const head = `d4:infod5:filesl${files.join("")}e4:name${Buffer.byteLength(name)}:${name}12:piece lengthi16384e6:pieces60:`;
  return Buffer.concat([Buffer.from(head), piece, piece, piece, Buffer.from("7:privatei1eee")]);
}

/** @param {Server} server @param {string} method @param {object} [args] @returns {Promise<any>} */
async function rpc({ url }, method, args) {
  const header = "X-Transmission-Session-Id";
  const session = String((await fetch(`${url}/transmission/rpc`)).headers.get(header));
  const body = JSON.stringify({ method, arguments: args });
  const response = await fetch(`${url}/transmission/rpc`, { method: "POST", headers: { [header]: session }, body });
  const answer = /** @type {any} */ (await response.json());
  assert.equal(answer.result, "success");
  return answer.arguments;
}

/** @type {import("../application.js").Application} */
export default {
  title: "Transmission 3.00",
  async install(installer) {
    const libraries = ["libevent-2.1-7", "libminiupnpc17", "libnatpmp1"];
    await installer.debian("transmission-daemon=3.00-*", "transmission-common=3.00-*", ...libraries);
  },
  async start(server) {
    const settings = {
      "bind-address-ipv4": "127.0.0.1",
      // IPv6 cannot be switched off, but no IPv6-only socket binds to a mapped address.
      "bind-address-ipv6": "::ffff:127.0.0.1",
      "rpc-bind-address": "127.0.0.1",
      "rpc-port": server.port,
      "peer-port": await freePort(),
      "dht-enabled": false,
      "lpd-enabled": false,
      "pex-enabled": false,
      "utp-enabled": false,
      "port-forwarding-enabled": false,
      "download-dir": server.data,
    };
    server.write("config/settings.json", JSON.stringify(settings));
    const usr = join(server.installed, "debian/usr");
    server.env.LD_LIBRARY_PATH = ["x86_64", "aarch64"].map((cpu) => `${usr}/lib/${cpu}-linux-gnu`).join(":");
    server.env.TRANSMISSION_WEB_HOME = `${usr}/share/transmission/web`;
    server.spawn(`${usr}/bin/transmission-daemon`, "--foreground", "--config-dir", "config");
  },
  jobs: [
    {
      name: "upload a torrent and choose its files",
      inputs: (round) => ({
        name: `Karten ${round} 港`,
        folder: `Bücher "${round}"`,
        skipped: FILES[round % 3],
        urgent: FILES[(round + 1) % 3],
      }),
      prepare: ({ name }, _, folder) => writeFileSync(join(folder, `${name}.torrent`), torrent(name)),
      async run(agent, { name, folder, skipped, urgent }, server) {
        await agent.steps({ action: "navigate", url: server.url }, { action: "click", name: "Open Torrent" });
        await agent.steps(
          {
            action: "upload",
            name: "Please select a torrent file to upload",
            paths: [join(agent.folder, `${name}.torrent`)],
          },
          { action: "type", role: "textbox", in: "Destination folder", text: join(server.data, folder) },
          { action: "click", name: "Start when added" },
          { action: "click", name: "Upload" },
        );
        await agent.steps(
          { action: "click", role: "clickable", in: name },
          { action: "click", name: "Toggle Inspector" },
        );
        await agent.steps({ action: "click", name: "Files" });
        await agent.steps(
          { action: "click", name: "Download file", in: skipped },
          { action: "click", name: "High Priority", in: urgent },
        );
      },
      async check({ name, folder, skipped, urgent }, server) {
        const { torrents } = await rpc(server, "torrent-get", {
          fields: ["name", "downloadDir", "status", "wanted", "priorities"],
        });
        assert.deepEqual(torrents.at(-1), {
          name,
          downloadDir: join(server.data, folder),
          status: 0,
          wanted: FILES.map((file) => Number(file !== skipped)),
          priorities: FILES.map((file) => Number(file === urgent)),
        });
      },
    },
    {
      name: "rename a torrent and limit speeds",
      inputs: (round) => ({
        old: `Draft-${round}`,
        name: `Gezeiten "${round}" & 潮`,
        rate: String(round * 250),
        from: `${round}:45`,
      }),
      async prepare({ old }, server) {
        await rpc(server, "torrent-add", { metainfo: torrent(old).toString("base64"), paused: true });
        await rpc(server, "session-set", { "speed-limit-down-enabled": false, "alt-speed-time-enabled": false });
      },
      async run(agent, { old, name, rate, from }, server) {
        await agent.steps({ action: "navigate", url: server.url });
        await agent.steps({ action: "click", role: "clickable", in: old, button: "right" });
        await agent.steps({ action: "click", name: "Rename…" });
        await agent.steps({ action: "type", role: "textbox", text: name }, { action: "click", name: "Rename" });
        await agent.steps({ action: "click", name: "Edit Preferences…" });
        await agent.steps({ action: "click", name: "Speed" });
        await agent.steps(
          { action: "click", role: "checkbox", name: "Download (kB/s)" },
          { action: "type", role: "spinbutton", in: "Download (kB/s)", nth: 1, text: rate },
          { action: "click", name: "Scheduled Times" },
          { action: "select_option", name: "From", value: from },
          { action: "click", name: "Close" },
        );
      },
      async check({ name, rate, from }, server) {
        const { torrents } = await rpc(server, "torrent-get", { fields: ["name"] });
        const session = await rpc(server, "session-get");
        const keys = ["speed-limit-down-enabled", "speed-limit-down", "alt-speed-time-enabled", "alt-speed-time-begin"];
        assert.deepEqual(
          [torrents.at(-1).name, ...keys.map((key) => session[key])],
          [name, true, Number(rate), true, Number.parseInt(from, 10) * 60 + 45],
        );
      },
    },
  ],
};
