// A wiki compiler, whose Perl CGI forms write source files and rebuild static pages.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

const ADD_USER = `$IkiWiki::config{wikistatedir} = "source/.ikiwiki";
IkiWiki::userinfo_setall($ARGV[0], { password => $ARGV[1], email => "", regdate => time })`;

/** @type {import("../application.js").Application} */
export default {
  title: "ikiwiki 3.20200202",
  async install(installer) {
    const modules = ["cgi-pm", "cgi-formbuilder", "cgi-session", "timedate"].map((name) => `lib${name}-perl`);
    await installer.run("apt-get", "install", "-y", "--no-install-recommends", "ikiwiki=3.20200202.*", ...modules);
    await installer.debian("busybox");
  },
  async start(server) {
    const { data, url } = server;
    // It has no telemetry. Signing in by OpenID or by mail would reach other hosts.
    server.write(
      "wiki.setup",
      `# IkiWiki::Setup::Yaml - YAML formatted setup file
wikiname: Harbour
srcdir: ${data}/source
destdir: ${data}/public
url: ${url}
cgiurl: ${url}/cgi-bin/ikiwiki.cgi
cgi_wrapper: ${data}/public/cgi-bin/ikiwiki.cgi
cgi_wrappermode: "0755"
adminuser: [${server.username}]
add_plugins: [attachment]
disable_plugins: [openid, emailauth]
`,
    );
    server.write("source/index.mdwn", '[[!inline pages="notices/* and !*/*/*" rootpage="notices"]]\n');
    server.write("source/charts.mdwn", "Charts of the port office.\n");
    await server.run("mkdir", "-p", "public/cgi-bin");
    await server.run("ikiwiki", "--setup", "wiki.setup");
    const modules = ["-MIkiWiki", "-MIkiWiki::UserInfo"];
    await server.run("perl", ...modules, "-e", ADD_USER, server.username, server.password);
    const busybox = join(server.installed, "debian/bin/busybox");
    server.spawn(busybox, "httpd", "-f", "-p", `127.0.0.1:${server.port}`, "-h", "public");
  },
  signIn: (agent, server) =>
    agent.steps({ action: "navigate", url: server.url }, { action: "click", name: "Preferences" }, { action: "login" }),
  jobs: [
    {
      name: "preview a post and save it",
      inputs: (round) => ({ title: `Tide ${round}`, text: `# Прилив\n\n* "north" quay\n    * 潮 ${round} m & rising` }),
      async run(agent, { title, text }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("type", { name: "Add a new post titled:", text: title, submit: true });
        await agent.do("type", { role: "textbox", text });
        await agent.do("click", { name: "Preview" });
        await agent.do("click", { name: "Save Page" });
      },
      async check({ title, text }, server) {
        assert.equal(server.read(`source/notices/${title.replace(" ", "_")}.mdwn`), `${text}\n`);
      },
    },
    {
      name: "attach a file and link to it",
      inputs: (round) => ({ file: `soundings-${round}.txt` }),
      prepare: ({ file }, _server, folder) => writeFileSync(join(folder, file), `潮 ${file}`),
      async run(agent, { file }, server) {
        await agent.do("navigate", { url: `${server.url}/charts/` });
        await agent.do("click", { name: "Edit" });
        await agent.do("click", { name: "Attachments" });
        await agent.do("upload", { name: "Choose File", paths: [file] });
        await agent.do("wait", { text: "just uploaded" });
        await agent.do("click", { name: "Insert Links" });
        await agent.do("click", { name: "Save Page" });
      },
      async check({ file }, server) {
        assert.equal(server.read(`source/charts/${file}`), `潮 ${file}`);
        assert.equal(server.read("source/charts.mdwn").split(`[[${file}]]`).length, 2, `links to ${file}`);
      },
    },
  ],
};
