// A streaming server's admin, made with XSLT and behind HTTP authentication, with the same links under each stream.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { utimesSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** @typedef {import("../server.js").Server} Server */

const MOUNTS = ["north", "south"];

// Silent MP3 frames, at about the rate of 128 kbit/s.
const SOURCE = String.raw`import base64, os, socket, sys, time
for attempt in range(300):
    try: link = socket.create_connection(("127.0.0.1", int(sys.argv[1]))); break
    except OSError: time.sleep(0.05)
account = base64.b64encode(f"source:{os.environ['SOURCE_PASSWORD']}".encode()).decode()
link.sendall(f"PUT /{sys.argv[2]} HTTP/1.0\r\nAuthorization: Basic {account}\r\nContent-Type: audio/mpeg\r\n\r\n".encode())
while True: link.sendall((b"\xff\xfb\x90\x00" + bytes(413)) * 10); time.sleep(0.26)`;

const READ_SONGS = `import json, xml.etree.ElementTree as tree
print(json.dumps({"Mountpoint " + source.get("mount"): source.findtext("title") for source in tree.parse("stats.xml").iter("source")}))`;

/** @param {number} round */
const stream = (round) => `Mountpoint /${MOUNTS[round % 2]}`;

/** @param {string[]} users */
const accounts = (...users) =>
  users.map((user) => `${user}:${createHash("md5").update(user).digest("hex")}\n`).join("");

/** Each stream's song, by its heading. @param {Server} server */
async function songs(server) {
  const headers = { authorization: `Basic ${btoa(`${server.username}:${server.password}`)}` };
  server.write("stats.xml", await (await fetch(`${server.url}/admin/stats`, { headers })).text());
  return JSON.parse(await server.run("python3", "-c", READ_SONGS));
}

/** @type {import("../application.js").Application} */
export default {
  title: "Icecast 2.4",
  install: (installer) => installer.debian("icecast2=2.4.*", "libspeex1", "libtheora0"),
  async start(server) {
    const { data } = server;
    const debian = join(server.installed, "debian");
    await server.run("cp", "-r", `${debian}/usr`, `${debian}/etc/icecast2/web`, `${debian}/etc/icecast2/admin`, ".");
    await server.run("sh", "-c", "cp usr/share/icecast2/web/*.png usr/share/icecast2/web/*.xslt web");
    server.env.LD_LIBRARY_PATH = (await server.run("sh", "-c", 'dirname "$PWD"/usr/lib/*/libspeex.so.1')).trim();
    server.env.SOURCE_PASSWORD = crypto.randomUUID();
    for (const name of MOUNTS) server.write(`${name}.users`, "");
    const mount = (/** @type {string} */ name) => `<mount><mount-name>/${name}</mount-name><charset>UTF-8</charset>
    <authentication type="htpasswd"><option name="filename" value="${data}/${name}.users"/></authentication></mount>`;
    // Without a <directory> it announces its streams to no one.
    server.write(
      "icecast.xml",
      `<icecast>
  <hostname>127.0.0.1</hostname>
  <listen-socket><port>${server.port}</port><bind-address>127.0.0.1</bind-address></listen-socket>
  <authentication>
    <source-password>${server.env.SOURCE_PASSWORD}</source-password>
    <admin-user>${server.username}</admin-user><admin-password>${server.password}</admin-password>
  </authentication>
  <paths>
    <logdir>${data}</logdir><webroot>${data}/web</webroot><adminroot>${data}/admin</adminroot>
    <alias source="/" destination="/status.xsl"/>
  </paths>
  ${MOUNTS.map(mount).join("\n  ")}
</icecast>`,
    );
    // It refuses to run as root.
    const isRoot = process.getuid?.() === 0;
    if (isRoot) await server.run("chown", "-R", "nobody", ".");
    const user = isRoot ? ["--reuid=nobody", "--regid=nogroup", "--clear-groups"] : [];
    server.spawn("setpriv", ...user, "usr/bin/icecast2", "-c", "icecast.xml");
    for (const name of MOUNTS) server.spawn("python3", "-c", SOURCE, String(server.port), name);
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: `${server.url}/admin/` }, { action: "login" }),
  jobs: [
    {
      name: "delete a listener from one stream",
      inputs: (round) => ({ heading: stream(round), user: `pilot-${round}` }),
      prepare({ user }, server) {
        for (const name of MOUNTS) {
          server.write(`${name}.users`, accounts(`${user}0`, user, `co${user}`));
          // It reads the file again only if its time has changed by whole seconds.
          const second = Number(user.split("-")[1]);
          utimesSync(join(server.data, `${name}.users`), second, second);
        }
      },
      async run(agent, { heading, user }, server) {
        await agent.do("navigate", { url: `${server.url}/admin/` });
        await agent.do("click", { name: "Mountpoint List" });
        await agent.do("click", { name: "Manage Authentication", in: heading });
        await agent.do("click", { name: "Delete", in: user });
      },
      async check({ heading, user }, server) {
        for (const name of MOUNTS) {
          const kept = heading === `Mountpoint /${name}` ? [] : [user];
          assert.equal(server.read(`${name}.users`), accounts(`${user}0`, ...kept, `co${user}`));
        }
      },
    },
    {
      name: "name the song of one stream",
      inputs: (round) => ({ heading: stream(round), song: `Прилив "${round}" & <潮>` }),
      async run(agent, { heading, song }, server) {
        await agent.steps(
          { action: "navigate", url: `${server.url}/admin/` },
          { action: "click", name: "Update Metadata", in: heading },
          { action: "type", name: "Metadata", text: song },
          { action: "click", name: "Update", check: [{ type: "text", value: "Metadata update successful" }] },
        );
      },
      async check({ heading, song }, server) {
        // The song reaches the statistics with the stream's next frames.
        const limit = Date.now() + 20_000;
        while ((await songs(server))[heading] !== song && Date.now() < limit) await sleep(200);
        assert.equal((await songs(server))[heading], song);
      },
    },
  ],
};
