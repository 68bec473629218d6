// Wikipedia's software, with its visual editor, and forms and dialogs that OOUI draws.

import assert from "node:assert/strict";
import { join } from "node:path";

const SIZES = ["120px", "150px", "180px", "200px"];

// Debian's links are absolute, so they are taken out of the unpacked copy.
const RELOCATE = `cd debian/usr/share/mediawiki
rm extensions config images LocalSettings.php
mv extensions-core extensions`;

/** @type {import("../application.js").Application} */
export default {
  title: "MediaWiki 1.39",
  async install(installer) {
    const php = ["php-cli", "php-intl", "php-mbstring", "php-sqlite3", "php-xml"];
    await installer.run("apt-get", "install", "-y", "--no-install-recommends", ...php);
    await installer.debian("mediawiki=1:1.39.*", "mediawiki-classes");
    await installer.run("sh", "-ec", RELOCATE);
  },
  async start(server) {
    const { data, url } = server;
    const root = join(server.installed, "debian/usr/share/mediawiki");
    await server.run(
      "php",
      `${root}/maintenance/install.php`,
      ...["--dbtype=sqlite", `--dbpath=${data}`, "--dbname=wiki", `--confpath=${data}`, "--skins=Vector"],
      ...[`--server=${url}`, "--scriptpath=", `--pass=${server.password}`, "Harbour", server.username],
    );
    server.write(
      "LocalSettings.php",
      `${server.read("LocalSettings.php")}
$wgPingback = $wgUseInstantCommons = $wgEnableEmail = false;
$wgCacheDirectory = '${data}/cache';

$wgGroupPermissions['*']['edit'] = false;
wfLoadExtension('VisualEditor');
$wgVisualEditorShowBetaWelcome = false;
$wgDefaultUserOptions['visualeditor-hideusered'] = 1;
`,
    );
    Object.assign(server.env, { MW_CONFIG_FILE: `${data}/LocalSettings.php`, PHP_CLI_SERVER_WORKERS: "4" });
    server.spawn("php", "-d", "opcache.enable_cli=1", "-S", `127.0.0.1:${server.port}`, "-t", root);
  },
  signIn: (agent, server) =>
    agent.steps({ action: "navigate", url: `${server.url}/index.php/Special:UserLogin` }, { action: "login" }),
  jobs: [
    {
      name: "write a page in the visual editor",
      inputs: (round) => ({
        page: `Tides${round}`,
        first: `High water at Kiel is ${round} m`,
        second: `Прилив & 潮 ${round}`,
        summary: `First "draft" ${round}`,
      }),
      async run(agent, { page, first, second, summary }, server) {
        await agent.do("navigate", { url: `${server.url}/index.php/${page}?veaction=edit` });
        await agent.do("wait", { text: "Save page…", timeoutMs: 60_000 });
        await agent.do("type", { role: "textbox", text: `${first}\n${second}` });
        await agent.do("drag", { text: "High water" });
        await agent.do("click", { name: "Style text" });
        await agent.do("click", { name: "Bold Ctrl+B" });
        await agent.do("drag", { text: "Kiel" });
        await agent.do("click", { name: "Link Ctrl+K" });
        await agent.do("click", { name: "Done" });
        await agent.do("click", { name: "Save page…" });
        await agent.do("type", { name: "Describe what you changed", text: summary });
        await agent.do("click", { name: "Save page" });
        await agent.do("wait", { text: "This page was last edited" });
      },
      async check({ page, first, second, summary }, server) {
        const query = `action=query&prop=revisions&rvprop=content|comment&format=json&formatversion=2&titles=${page}`;
        const answer = await (await fetch(`${server.url}/api.php?${query}`)).json();
        const [{ content, comment }] = answer.query.pages[0].revisions;
        const marked = first.replace("High water", "'''$&'''").replace("Kiel", "[[$&]]");
        assert.deepEqual([content, comment], [`${marked}\n\n${second}`, summary]);
      },
    },
    {
      name: "set preferences on two tabs",
      inputs: (round) => ({ signature: `Kit 潮 ${round}`, size: SIZES[round % SIZES.length] }),
      async run(agent, { signature, size }, server) {
        await agent.do("navigate", { url: `${server.url}/index.php/Special:Preferences` });
        await agent.do("click", { role: "tab", name: "User profile" });
        await agent.do("type", { name: "New signature", text: signature });
        await agent.do("click", { name: "She edits wiki pages" });
        await agent.do("click", { role: "tab", name: "Appearance" });
        await agent.do("select_option", { name: "Thumbnail size", value: size });
        await agent.do("click", { name: "Save" });
      },
      async check({ signature, size }, server) {
        const rows = await server.rows("wiki.sqlite", "select up_property, up_value from user_properties");
        const saved = Object.fromEntries(rows.map((row) => [row.up_property, row.up_value]));
        assert.deepEqual([saved.nickname, saved.gender, SIZES[saved.thumbsize]], [signature, "female", size]);
      },
    },
  ],
};
