// A wiki, with a preview in a frame inside a dialog, and a history whose revisions fold open.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startDjango } from "../django.js";

const SETTINGS = `from harbour.settings import *
INSTALLED_APPS += ["django.contrib.sites", "django.contrib.humanize", "django_nyt", "mptt", "sekizai", "sorl.thumbnail",
    "wiki", "wiki.plugins.attachments", "wiki.plugins.links", "wiki.plugins.help", "wiki.plugins.notifications"]
TEMPLATES[0]["OPTIONS"]["context_processors"] += ["sekizai.context_processors.sekizai"]
ROOT_URLCONF = "routes"
SITE_ID = 1
LOGIN_REDIRECT_URL = "/"
MEDIA_ROOT = BASE_DIR / "media"
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
WIKI_REVISIONS_PER_MINUTES = WIKI_REVISIONS_PER_HOUR = 1000`;

const ROUTES = `from django.urls import include, path
urlpatterns = [path("notifications/", include("django_nyt.urls")), path("", include("wiki.urls"))]`;

const FILL = `from wiki.models import URLPath
URLPath.create_root(title="Harbour", content="The harbour's handbook.")`;

const ADD_REVISIONS = `import django, sys
django.setup()
from wiki.models import ArticleRevision, URLPath
slug, *messages = sys.argv[1:]
article = URLPath.create_urlpath(URLPath.root(), slug, title="Dues").article
for message in messages:
    article.add_revision(ArticleRevision(title="Dues", content=f"Dues after: {message}", user_message=message))`;

const CURRENT = `select title, content, user_message from wiki_urlpath p join wiki_article a on a.id = p.article_id
  join wiki_articlerevision r on r.id = current_revision_id where slug = ?`;

/** @type {import("../application.js").Application} */
export default {
  title: "django-wiki 0.13",
  install: (installer) => installer.pip("django==5.2.*", "wiki==0.13.0"),
  // It has no telemetry and looks for no updates.
  start: (server) => startDjango(server, { settings: SETTINGS, routes: ROUTES, fill: FILL }),
  signIn: (agent, server) =>
    agent.steps({ action: "navigate", url: `${server.url}/_accounts/login/` }, { action: "login" }),
  jobs: [
    {
      name: "write an article and attach a file",
      inputs: (round) => ({
        title: `Tides at "Küste ${round}" 潮`,
        slug: `tides-${round}`,
        text: `High water is **late**.\n\n- by ${round} hours\n\n\tsee the chart`,
        file: `chart-${round}.txt`,
      }),
      prepare: ({ file }, _server, folder) => writeFileSync(join(folder, file), `Depths of ${file}`),
      async run(agent, { title, slug, text, file }, server) {
        await agent.do("navigate", { url: `${server.url}/_create/` });
        await agent.do("fill_form", {
          fields: [
            { name: "Title", value: title },
            { name: "Slug", value: slug },
            { name: "Contents", value: text },
            { name: "Summary", value: "First draft" },
          ],
        });
        await agent.do("click", { name: "Create article" });
        await agent.do("click", { name: "Attachments" });
        await agent.do("click", { name: "Upload new file" });
        await agent.do("upload", { name: "File or zip archive", paths: [file] });
        await agent.do("click", { name: "Upload file" });
      },
      async check({ title, slug, text, file }, server) {
        assert.deepEqual(await server.rows("db.sqlite3", CURRENT, slug), [
          { title, content: text.replaceAll("\n", "\r\n"), user_message: "First draft" },
        ]);
        const query = `select file from wiki_attachments_attachmentrevision join wiki_articleplugin a on a.id = attachment_id
          join wiki_urlpath p on p.article_id = a.article_id where slug = ?`;
        const attached = await server.rows("db.sqlite3", query, slug);
        assert.deepEqual(
          attached.map((row) => server.read(join("media", row.file))),
          [`Depths of ${file}`],
        );
      },
    },
    {
      name: "preview an old revision and switch to it",
      inputs: (round) => ({ slug: `dues-${round}`, message: `Rates of revision ${(round % 3) + 2}` }),
      prepare({ slug }, server) {
        const messages = [2, 3, 4, 5].map((number) => `Rates of revision ${number}`);
        return server.run("python", "-c", ADD_REVISIONS, slug, ...messages);
      },
      async run(agent, { slug, message }, server) {
        await agent.do("navigate", { url: `${server.url}/${slug}/_history/` });
        await agent.do("click", { name: "Preview this revision", in: message });
        await agent.do("click", { name: "Switch to this version" });
      },
      async check({ slug, message }, server) {
        assert.deepEqual(await server.rows("db.sqlite3", CURRENT, slug), [
          { title: "Dues", content: `Dues after: ${message}`, user_message: message },
        ]);
      },
    },
  ],
};
