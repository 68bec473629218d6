// An admin for mail domains, with Bootstrap's menus, lists that submit when they change, and confirm dialogs.

import assert from "node:assert/strict";
import { join } from "node:path";

/** @typedef {import("../server.js").Server} Server */

const DOMAINS = ["harbour.example", "quay.example"];

/** @param {Server} server @param {string[]} args */
const cli = (server, ...args) => server.run("php", "site/scripts/postfixadmin-cli.php", ...args);

/** @type {import("../application.js").Application} */
export default {
  title: "PostfixAdmin 3.3",
  install: (installer) => installer.debian("postfixadmin=3.3.*"),
  async start(server) {
    const debian = join(server.installed, "debian");
    await server.run("cp", "-r", `${debian}/usr/share/postfixadmin`, "site");
    // These are links into the system's folders.
    await server.run("rm", "site/config.inc.php", "site/config.local.php", "site/templates_c");
    await server.run("cp", `${debian}/etc/postfixadmin/config.inc.php`, "site");
    await server.run("mkdir", "site/templates_c");
    server.write(
      "site/dbconfig.inc.php",
      `<?php $dbtype = 'sqlite'; $dbname = '${server.data}/mail.db'; $dbserver = $dbuser = $dbpass = $dbport = '';`,
    );
    // It has no telemetry. Here it looks up no domain and sends no mail.
    server.write(
      "site/config.local.php",
      `<?php $CONF = array_merge($CONF, ['configured' => true, 'emailcheck_resolve_domain' => 'NO', 'sendmail' => 'NO',
        'fetchmail' => 'NO', 'smtp_server' => '127.0.0.1', 'smtp_port' => '0', 'quota' => 'YES']);`,
    );
    server.write("mail.db", "");
    await server.run("php", "site/public/upgrade.php");
    server.username = "operator@example.org";
    // A password needs two digits.
    server.password += "7";
    const passwords = ["--password", server.password, "--password2", server.password];
    await cli(server, "admin", "add", server.username, ...passwords, "--superadmin", "1", "--active", "1");
    for (const domain of DOMAINS)
      await cli(
        server,
        "domain",
        "add",
        domain,
        "--aliases",
        "0",
        "--mailboxes",
        "0",
        "--maxquota",
        "0",
        "--active",
        "1",
      );
    server.env.PHP_CLI_SERVER_WORKERS = "4";
    server.spawn(
      "php",
      "-d",
      `session.save_path=${server.data}`,
      "-S",
      `127.0.0.1:${server.port}`,
      "-t",
      "site/public",
    );
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: server.url }, { action: "login" }),
  jobs: [
    {
      name: "rename a mailbox and change its quota",
      inputs: (round) => ({
        address: `pilot${round}@${DOMAINS[round % 2]}`,
        domain: DOMAINS[round % 2],
        name: `Прилив "${round}" & 潮`,
        quota: String(20 + round),
      }),
      prepare: ({ address }, server) =>
        cli(
          server,
          "mailbox",
          "add",
          address,
          "--password",
          "unused-77",
          "--password2",
          "unused-77",
          "--quota",
          "5",
          "--welcome-mail",
          "0",
        ),
      async run(agent, { address, domain, name, quota }, server) {
        await agent.do("navigate", { url: `${server.url}/main.php` });
        await agent.do("click", { name: "Overview" });
        await agent.do("click", { name: domain });
        await agent.do("click", { name: "edit", in: address });
        await agent.do("fill_form", {
          fields: [
            { name: "Name", value: name },
            { name: "Quota", value: quota },
          ],
        });
        await agent.do("click", { name: "Save changes" });
      },
      async check({ address, name, quota }, server) {
        const query = "select name, quota, active from mailbox where username = ?";
        assert.deepEqual(await server.rows("mail.db", query, address), [
          { name, quota: Number(quota) * 1_024_000, active: 1 },
        ]);
      },
    },
    {
      name: "add an alias, turn it off and delete another",
      inputs: (round) => ({
        alias: `crew${round}`,
        targets: `north${round}@example.org\nsouth${round}@example.org`,
        dropped: `old${round}@quay.example`,
      }),
      prepare: ({ dropped }, server) => cli(server, "alias", "add", dropped, "--goto", "office@example.org"),
      async run(agent, { alias, targets, dropped }, server) {
        await agent.do("navigate", { url: `${server.url}/main.php` });
        await agent.do("click", { name: "Add Alias" });
        await agent.do("fill_form", {
          fields: [
            { name: "Alias", value: alias },
            { name: "value[domain]", value: "quay.example" },
            { name: "To", value: targets },
          ],
        });
        await agent.do("click", { name: "Add Alias" });
        await agent.do("click", { role: "button", name: "Virtual List" });
        await agent.do("click", { role: "link", name: "Virtual List" });
        await agent.do("select_option", { name: "domain", value: "quay.example" });
        await agent.do("click", { name: "YES", in: `${alias}@quay.example` });
        await agent.do("click", { name: "del", in: dropped });
        await agent.do("handle_dialog", { accept: true });
      },
      async check({ alias, targets, dropped }, server) {
        const address = `${alias}@quay.example`;
        const query = "select address, goto, active from alias where address in (?, ?)";
        assert.deepEqual(await server.rows("mail.db", query, address, dropped), [
          { address, goto: targets.replace("\n", ","), active: 0 },
        ]);
      },
    },
  ],
};
