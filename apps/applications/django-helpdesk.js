// A ticket tracker, with a date picker, a reply form under a tab, and a board whose cards are dragged.

import assert from "node:assert/strict";
import { startDjango } from "../django.js";

const SETTINGS = `from harbour.settings import *
INSTALLED_APPS += ["django.contrib.sites", "django.contrib.humanize", "rest_framework", "helpdesk"]
ROOT_URLCONF = "routes"
SITE_ID = 1
USE_TZ = False
LOGIN_URL = "/login/"
LOGIN_REDIRECT_URL = "/dashboard/"
MEDIA_ROOT = BASE_DIR / "media"
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
HELPDESK_TEAMS_MODE_ENABLED = False
HELPDESK_USE_CDN = False`;

const ROUTES = `from django.contrib import admin
from django.urls import include, path
urlpatterns = [path("admin/", admin.site.urls), path("", include("helpdesk.urls"))]`;

const FILL = `from helpdesk.models import Queue
for title in ["Cranes", "Berths"]:
    Queue.objects.create(title=title, slug=title.lower())`;

// The board shows only the operator's tickets that are due soon.
const ADD_TICKETS = `import datetime, django, sys
django.setup()
from helpdesk.models import Ticket
for title in sys.argv[1:]:
    Ticket.objects.create(title=title, queue_id=1, assigned_to_id=1, due_date=datetime.datetime.now() + datetime.timedelta(1))`;

const OPEN = 1;
const RESOLVED = 3;
const CLOSED = 4;

/** @type {import("../application.js").Application} */
export default {
  title: "django-helpdesk 2.6",
  install: (installer) => installer.pip("django==5.2.*", "django-helpdesk==2.6.1"),
  // It has no telemetry and looks for no updates.
  start: (server) => startDjango(server, { settings: SETTINGS, routes: ROUTES, fill: FILL }),
  signIn: (agent, server) => agent.steps({ action: "navigate", url: `${server.url}/login/` }, { action: "login" }),
  jobs: [
    {
      name: "submit a ticket and resolve it",
      inputs: (round) => ({
        title: `Crane "Küste ${round}" 潮 is stuck`,
        queue: round % 2 ? "Cranes" : "Berths",
        due: `2031-03-1${round}`,
        comment: `Greased the slewing ring.\n\n- ${round} tins`,
      }),
      async run(agent, { title, queue, due, comment }, server) {
        await agent.do("navigate", { url: `${server.url}/tickets/submit/` });
        await agent.do("fill_form", {
          fields: [
            { name: "Queue", value: queue },
            { name: "Summary of the problem", value: title },
            { name: "Description of your issue", value: "It does not turn." },
            { name: "Priority", value: "2. High" },
            { name: "Due on (Optional)", value: due },
          ],
        });
        await agent.do("click", { name: "Submit Ticket" });
        await agent.do("click", { name: "Respond" });
        await agent.do("fill_form", {
          fields: [
            { name: "Comment / Resolution", value: comment },
            { name: "Resolved", value: "true" },
            { name: "Is this update public? (Optional)", value: "false" },
          ],
        });
        await agent.do("click", { name: "Save" });
      },
      async check({ title, queue, due, comment }, server) {
        const query = `select q.title as queue, priority, date(due_date) as due, status, comment, public
          from helpdesk_ticket t join helpdesk_queue q on q.id = queue_id join helpdesk_followup on ticket_id = t.id
          where t.title = ? and new_status is not null`;
        assert.deepEqual(await server.rows("db.sqlite3", query, title), [
          { queue, priority: 2, due, status: RESOLVED, comment: comment.replaceAll("\n", "\r\n"), public: 0 },
        ]);
      },
    },
    {
      name: "drag a card to Closed",
      inputs: (round) => ({ title: `Paint bollard ${round}` }),
      prepare: ({ title }, server) => server.run("python", "-c", ADD_TICKETS, title, title.replace("Paint", "Inspect")),
      async run(agent, { title }, server) {
        await agent.do("navigate", { url: `${server.url}/kanban/` });
        await agent.steps({
          action: "drag",
          from: { role: "draggable", in: title },
          to: { role: "dropzone", in: "Closed" },
          check: [{ type: "text", value: "Status updated." }],
        });
      },
      async check({ title }, server) {
        const query = "select status from helpdesk_ticket where title in (?, ?) order by title";
        const saved = await server.rows("db.sqlite3", query, title, title.replace("Paint", "Inspect"));
        assert.deepEqual(saved, [{ status: OPEN }, { status: CLOSED }]);
      },
    },
  ],
};
