// A wiki in plain files, with a toolbar over a textarea and a media manager that uploads by script.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

// Debian's paths are absolute, so they are turned to the unpacked copy.
const RELOCATE = `cd debian/usr/share/dokuwiki
sed -i "s|'/usr/share/|'$OLDPWD/debian/usr/share/|" lib/exe/*.php vendor/composer/*.php
rm lib/tpl lib/plugins
mv ../../../var/lib/dokuwiki/lib/* lib
echo "<?php define('DOKU_CONF', getenv('HOME') . '/conf/');" > inc/preload.php`;

/** @type {import("../application.js").Application} */
export default {
  title: "DokuWiki 2022-07-31",
  async install(installer) {
    await installer.run("apt-get", "install", "-y", "--no-install-recommends", "php-cli", "php-xml");
    const scripts = ["libjs-jquery", "libjs-jquery-cookie", "libjs-jquery-ui"];
    const libraries = ["libphp-simplepie", "php-geshi", "php-phpseclib", "php-random-compat"];
    await installer.debian("dokuwiki=0.0.20220731.*", ...scripts, ...libraries);
    await installer.run("sh", "-ec", RELOCATE);
  },
  async start(server) {
    const debian = join(server.installed, "debian");
    await server.run("cp", "-r", `${debian}/var/lib/dokuwiki/data`, "data");
    await server.run("cp", "-r", `${debian}/etc/dokuwiki`, "conf");
    // These two are links to the system's files.
    await server.run("rm", "conf/acl.auth.php", "conf/users.auth.php");
    const hash = await server.run("php", "-r", "echo password_hash($argv[1], PASSWORD_BCRYPT);", server.password);
    server.write("conf/users.auth.php", `${server.username}:${hash}:Operator:operator@example.org:admin,user\n`);
    server.write("conf/acl.auth.php", "* @ALL 0\n");
    server.write(
      "conf/local.php",
      `<?php $conf = ['savedir' => '${server.data}/data', 'useacl' => 1, 'superuser' => '@admin',
        'updatecheck' => 0, 'dnslookups' => 0] + $conf;`,
    );
    server.write("data/pages/start.txt", "====== Harbour ======\n\nNotes of the port office.\n");
    server.write("data/media/charts/index.pdf", "%PDF-1.4");
    server.env.PHP_CLI_SERVER_WORKERS = "4";
    const settings = ["-d", `session.save_path=${server.data}`, "-d", `include_path=.:${debian}/usr/share/php`];
    server.spawn("php", ...settings, "-S", `127.0.0.1:${server.port}`, "-t", `${debian}/usr/share/dokuwiki`);
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: server.url }, { action: "login" }),
  jobs: [
    {
      name: "create a page from a search",
      inputs: (round) => ({
        page: `tides${round}`,
        text: `====== Прилив ======\n\n  * "north" quay\n    * 潮 ${round} m & rising\n\n^ Port ^ Depth ^\n| Kiel | 9 |`,
        summary: `First "draft" ${round}`,
      }),
      async run(agent, { page, text, summary }, server) {
        await agent.steps(
          { action: "navigate", url: server.url },
          { action: "type", role: "textbox", text: page, submit: true },
          { action: "click", role: "link", name: `:${page}` },
        );
        await agent.steps(
          { action: "type", ref: agent.ref("wiki"), text },
          { action: "type", name: "Edit summary", text: summary },
          { action: "click", name: "Preview" },
        );
        await agent.do("click", { name: "Save" });
      },
      async check({ page, text, summary }, server) {
        assert.equal(server.read(`data/pages/${page}.txt`), text);
        assert.equal(server.read(`data/meta/${page}.changes`).split("\t")[5], summary);
      },
    },
    {
      name: "upload a file under another name",
      inputs: (round) => ({ name: `quay-${round}.pdf` }),
      async run(agent, { name }, server) {
        writeFileSync(join(agent.folder, "scan.pdf"), "%PDF-1.4 潮");
        await agent.steps(
          { action: "navigate", url: server.url },
          { action: "click", name: "Media Manager" },
          { action: "click", name: "charts" },
          { action: "click", name: "Upload" },
        );
        await agent.do("upload", { name: "Select files…", paths: ["scan.pdf"] });
        await agent.steps(
          { action: "type", ref: agent.ref('value="scan.pdf"'), text: name },
          { action: "click", role: "button", name: "Upload" },
        );
      },
      async check({ name }, server) {
        assert.equal(server.read(`data/media/charts/${name}`), "%PDF-1.4 潮");
      },
    },
  ],
};
