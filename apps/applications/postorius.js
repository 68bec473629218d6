// Mailman's pages for mailing lists, with long forms of settings. They keep everything in Mailman, through its REST API.

import assert from "node:assert/strict";
import { startDjango } from "../django.js";
import { freePort } from "../server.js";

/** @typedef {import("../server.js").Server} Server */

/** Only the REST runner is started, so no mail is sent. @param {Server} server */
const configuration = ({ data, password, env }) => `[mailman]
layout: here
[paths.here]
var_dir: ${data}/var
[mta]
incoming: mailman.mta.null.NullMTA
[webservice]
hostname: 127.0.0.1
port: ${env.REST_PORT}
admin_pass: ${password}
workers: 1
`;

const SETTINGS = `import os
from harbour.settings import *
INSTALLED_APPS += ["django.contrib.sites", "django.contrib.humanize", "postorius", "django_mailman3",
                   "allauth", "allauth.account", "allauth.socialaccount"]
MIDDLEWARE += ["allauth.account.middleware.AccountMiddleware", "postorius.middleware.PostoriusMiddleware"]
TEMPLATES[0]["OPTIONS"]["context_processors"] += ["django_mailman3.context_processors.common",
                                                  "postorius.context_processors.postorius"]
ROOT_URLCONF = "routes"
SITE_ID = 1
HYPERKITTY_ENABLE_GRAVATAR = False
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "list_index"
LOGOUT_URL = "account_logout"
ACCOUNT_EMAIL_VERIFICATION = "none"
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
MAILMAN_REST_API_URL = f"http://127.0.0.1:{os.environ['REST_PORT']}"
MAILMAN_REST_API_USER = "restadmin"
MAILMAN_REST_API_PASS = os.environ["DJANGO_SUPERUSER_PASSWORD"]`;

const ROUTES = `from django.urls import include, path
urlpatterns = [path("accounts/", include("allauth.urls")), path("", include("django_mailman3.urls")),
               path("", include("postorius.urls"))]`;

const FILL = `import socket, os, time
from django_mailman3.lib.mailman import get_mailman_client
for _ in range(300):
    if socket.socket().connect_ex(("127.0.0.1", int(os.environ["REST_PORT"]))) == 0:
        break
    time.sleep(0.2)
for host in ["example.com", "example.org"]:
    get_mailman_client().create_domain(host)`;

const ADD_LIST = `import django, sys
django.setup()
from django_mailman3.lib.mailman import get_mailman_client
get_mailman_client().get_domain("example.org").create_list(sys.argv[1])`;

const DATABASE = "var/data/mailman.db";

/** @type {import("../application.js").Application} */
export default {
  title: "Postorius 1.3",
  install: (installer) => installer.pip("postorius==1.3.13", "mailman==3.3.10", "sqlalchemy==2.0.*"),
  async start(server) {
    // It has no telemetry and looks for no updates.
    server.env.REST_PORT = String(await freePort());
    server.write("mailman.cfg", configuration(server));
    server.spawn("runner", "-C", "mailman.cfg", "--runner=rest:0:1");
    await startDjango(server, { settings: SETTINGS, routes: ROUTES, fill: FILL });
  },
  signIn: (agent, server) =>
    agent.steps({ action: "navigate", url: `${server.url}/accounts/login/` }, { action: "login" }),
  jobs: [
    {
      name: "make a hidden, anonymous list",
      inputs: (round) => ({
        list: `tides-${round}`,
        host: round % 2 ? "example.org" : "example.com",
        description: `Küste "潮" ${round}`,
      }),
      async run(agent, { list, host, description }, server) {
        await agent.do("navigate", { url: `${server.url}/lists/new/` });
        await agent.do("fill_form", {
          fields: [
            { name: "List Name", value: list },
            { name: "Mail Host", value: host },
            { name: "Hide this list in list index", value: "true" },
            { name: "Short Description", value: description },
          ],
        });
        await agent.do("click", { name: "Create list" });
        await agent.do("click", { name: "Settings" });
        await agent.do("click", { name: "Alter Messages" });
        for (const question of ["Anonymous list", "Filter content"])
          await agent.do("click", { name: "Yes", in: question });
        await agent.do("select_option", { name: "Reply goes to list", value: "Reply goes to list" });
        await agent.do("click", { name: "Save changes" });
      },
      async check({ list, host, description }, server) {
        const query = `select mail_host, description, advertised, anonymous_list, filter_content, first_strip_reply_to,
          convert_html_to_plaintext, reply_goes_to_list from mailinglist where list_name = ?`;
        const saved = await server.rows(DATABASE, query, list);
        assert.deepEqual(saved.map(Object.values), [[host, description, 0, 1, 1, 0, 0, 1]]);
      },
    },
    {
      name: "subscribe three and remove one",
      inputs: (round) => ({ list: `berths-${round}`, leaver: `ann${round}@example.org` }),
      prepare: ({ list }, server) => server.run("python", "-c", ADD_LIST, list),
      async run(agent, { list, leaver }, server) {
        await agent.do("navigate", { url: `${server.url}/lists/${list}.example.org/` });
        await agent.do("click", { name: "Mass operations" });
        await agent.do("click", { name: "Mass subscribe" });
        const text = `Åse Berg <ase@example.org>\n${leaver}\nkit@example.org`;
        await agent.do("type", { name: "Emails to mass subscribe", text });
        await agent.do("click", { name: "Pre Verified" });
        await agent.do("click", { name: "Subscribe users" });
        await agent.do("click", { name: "Users", role: "button" });
        await agent.do("click", { name: "Members" });
        await agent.do("click", { role: "checkbox", name: leaver });
        await agent.do("click", { name: "Remove Selected" });
      },
      async check({ list, leaver }, server) {
        const members = "select email from member join address a on a.id = address_id where list_id = ? order by email";
        assert.deepEqual(await server.rows(DATABASE, members, `${list}.example.org`), [
          { email: "ase@example.org" },
          { email: "kit@example.org" },
        ]);
        assert.equal((await server.rows(DATABASE, "select id from address where email = ?", leaver)).length, 1);
      },
    },
  ],
};
