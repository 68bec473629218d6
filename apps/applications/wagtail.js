// A content management system, with the Draft.js editor, chooser dialogs and uploads.

import assert from "node:assert/strict";
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** @typedef {import("../operator.js").Operator} Operator */
/** @typedef {import("../server.js").Server} Server */

// Noise, since Wagtail asks what to do with a picture that it already has.
const DRAW = "import os, sys, PIL.Image; PIL.Image.frombytes('L', (90, 60), os.urandom(5400)).save(sys.argv[1])";

/** @param {Operator} agent @param {Server} server @param {string} title @param {string} body */
async function writeArticle(agent, server, title, body) {
  await agent.steps(
    { action: "navigate", url: `${server.url}/admin/pages/3/` },
    { action: "click", name: "Add child page", nth: 1 },
    { action: "type", role: "textbox", name: "Title", text: title },
    { action: "type", role: "textbox", name: "Body", text: body, format: "markdown" },
  );
}

const PUBLISH = [
  { action: "click", name: "More actions" },
  { action: "click", name: "Publish", check: [{ type: "text", value: "published" }] },
];

/** @param {Server} server @param {string} title */
async function liveBodies(server, title) {
  const query = "select body from home_article join wagtailcore_page on id = page_ptr_id where live and title = ?";
  return (await server.rows("db.sqlite3", query, title)).map((row) => row.body.replace(/ data-block-key="\w+"/g, ""));
}

/** @type {import("../application.js").Application} */
export default {
  title: "Wagtail 8.1",
  install: (installer) => installer.pip("wagtail==8.1.*"),
  async start(server) {
    await server.run("wagtail", "start", "harbour", ".");
    server.write(
      "harbour/settings/local.py",
      `WAGTAIL_ENABLE_UPDATE_CHECK = False\nWAGTAIL_GRAVATAR_PROVIDER_URL = None\nWAGTAILADMIN_BASE_URL = "${server.url}"\n`,
    );
    server.write(
      "home/models.py",
      `from wagtail.fields import RichTextField
from wagtail.models import Page
class HomePage(Page):
    subpage_types = ["Article"]
class Article(Page):
    body = RichTextField(blank=True)
    content_panels = Page.content_panels + ["body"]
`,
    );
    server.write("home/templates/home/article.html", "{% load wagtailcore_tags %}{{ page.body|richtext }}");
    server.env.DJANGO_SUPERUSER_PASSWORD = server.password;
    const manage = (/** @type {string[]} */ ...args) => server.run("python", "manage.py", ...args);
    await manage("makemigrations", "home");
    await manage("migrate");
    await manage("createsuperuser", "--noinput", "--username", server.username, "--email", "operator@example.org");
    server.spawn("python", "manage.py", "runserver", "--noreload", `127.0.0.1:${server.port}`);
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: `${server.url}/admin/` }, { action: "login" }),
  jobs: [
    {
      name: "publish a formatted page",
      inputs: (round) => ({
        title: `Tides "${round}"`,
        heading: `潮汐 ${round}`,
        word: `north${round}`,
        item: `причал ${round}`,
      }),
      async run(agent, { title, heading, word, item }, server) {
        await writeArticle(
          agent,
          server,
          title,
          `## ${heading}\n\nThe **${word}** quay is shut.\n\n- ${item}\n- "east"`,
        );
        await agent.steps(...PUBLISH);
      },
      async check({ title, heading, word, item }, server) {
        assert.deepEqual(await liveBodies(server, title), [
          `<h2>${heading}</h2><p>The <b>${word}</b> quay is shut.</p><ul><li>${item}</li><li>"east"</li></ul>`,
        ]);
      },
    },
    {
      name: "upload and tag an image",
      inputs: (round) => ({ file: `quay-${round}.png`, title: `Набережная "${round}"`, tag: `berth${round}` }),
      async prepare({ file }, server, folder) {
        await server.run("python", "-c", DRAW, file);
        copyFileSync(join(server.data, file), join(folder, file));
      },
      async run(agent, { file, title, tag }, server) {
        await agent.steps(
          { action: "navigate", url: `${server.url}/admin/images/` },
          { action: "click", name: "Add an image" },
          { action: "upload", role: "dropzone", paths: [file], check: [{ type: "text", value: "Upload successful" }] },
        );
        await agent.steps(
          { action: "type", role: "textbox", name: "Title", text: title },
          { action: "type", role: "textbox", name: "Tags", text: tag, submit: true },
          { action: "click", name: "Update", check: [{ type: "text", value: "Image updated" }] },
        );
      },
      async check({ file, title, tag }, server) {
        const query = `select file, name from wagtailimages_image image join taggit_taggeditem on object_id = image.id
      join taggit_tag tag on tag.id = tag_id where title = ?`;
        assert.deepEqual(await server.rows("db.sqlite3", query, title), [
          { file: `original_images/${file}`, name: tag },
        ]);
        assert.deepEqual(
          readFileSync(join(server.data, "media/original_images", file)),
          readFileSync(join(server.data, file)),
        );
      },
    },
    {
      name: "link to a page from the chooser",
      inputs: (round) => ({ title: `Way back ${round}`, text: `Домой ${round}` }),
      async run(agent, { title, text }, server) {
        await writeArticle(agent, server, title, text);
        await agent.steps(
          { action: "press", key: "Control+a" },
          { action: "press", key: "Control+k" },
          { action: "click", role: "link", name: "Home", in: "Home page" },
          ...PUBLISH,
        );
      },
      async check({ title, text }, server) {
        assert.deepEqual(await liveBodies(server, title), [`<p><a linktype="page" id="3">${text}</a></p>`]);
      },
    },
  ],
};
