// Django's admin in a Chinese skin made with Element UI, with each page in a frame under a tab.

import assert from "node:assert/strict";

const SETTINGS = `from harbour.settings import *
INSTALLED_APPS = ["simpleui", *INSTALLED_APPS, "cargo"]
LANGUAGE_CODE = "zh-hans"
USE_TZ = False
SIMPLEUI_STATIC_OFFLINE = True
SIMPLEUI_ANALYSIS = False
SIMPLEUI_HOME_INFO = False`;

const MODELS = `from django.contrib import admin
from django.db import models
from django.http import JsonResponse
from simpleui.admin import AjaxAdmin

class Order(models.Model):
    name = models.CharField("货物名称", max_length=80)
    port = models.CharField("目的港", max_length=8, choices=[(name, name) for name in ["上海", "宁波", "青岛"]])
    day = models.DateField("装船日期")
    urgent = models.BooleanField("加急", default=False)
    note = models.TextField("备注", blank=True)
    def __str__(self):
        return self.name
    class Meta:
        verbose_name = verbose_name_plural = "运单"

@admin.register(Order)
class OrderAdmin(AjaxAdmin):
    list_display = ["name", "port", "day", "urgent"]
    list_filter = ["port", "day"]
    search_fields = ["name"]
    list_per_page = 10
    actions = ["reroute"]
    @admin.action(description="改港")
    def reroute(self, request, orders):
        orders.update(port=request.POST["port"], note=request.POST["note"])
        return JsonResponse({"status": "success", "msg": "改港成功"})
    ports = [{"key": key, "label": label} for key, label in Order.port.field.choices]
    reroute.layer = {"title": "更改目的港", "params": [
        {"type": "select", "key": "port", "label": "新目的港", "options": ports},
        {"type": "input", "key": "note", "label": "原因"}]}`;

const FILL = `from cargo.models import Order
for n in range(1, 41):
    Order.objects.create(name=f"茶叶{n}号", port=["上海", "宁波"][n % 2], day=f"2027-03-{n % 28 + 1:02}")`;

/** @param {import("../server.js").Server} server */
const openOrders = (server) => [
  { action: "navigate", url: `${server.url}/admin/` },
  { action: "click", role: "menuitem", name: "Cargo" },
  { action: "click", role: "menuitem", name: "运单" },
];

/** @type {import("../application.js").Application} */
export default {
  title: "SimpleUI 2025.6",
  install: (installer) => installer.pip("django==5.2.*", "django-simpleui==2025.6.*"),
  async start(server) {
    await server.run("django-admin", "startproject", "harbour", ".");
    server.write("local.py", SETTINGS);
    server.write("cargo/models.py", MODELS);
    Object.assign(server.env, { DJANGO_SETTINGS_MODULE: "local", DJANGO_SUPERUSER_PASSWORD: server.password });
    const manage = (/** @type {string[]} */ ...args) => server.run("python", "manage.py", ...args);
    await manage("makemigrations", "cargo");
    await manage("migrate");
    await manage("createsuperuser", "--noinput", "--username", server.username, "--email", "operator@example.org");
    await manage("shell", "-c", FILL);
    server.spawn("python", "manage.py", "runserver", "--noreload", `127.0.0.1:${server.port}`);
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: `${server.url}/admin/` }, { action: "login" }),
  jobs: [
    {
      name: "add a record in a frame",
      inputs: (round) => ({
        name: `瓷器「青花」${round}箱`,
        day: `202${round % 10}-05-17`,
        note: `易碎，"轻放"\n　　第${round}批𠮷`,
      }),
      run: (agent, { name, day, note }, server) =>
        agent.steps(
          ...openOrders(server),
          { action: "click", name: "增加" },
          {
            action: "fill_form",
            fields: [
              { name: "货物名称", value: name },
              { name: "目的港", value: "青岛" },
              { name: "装船日期", value: day },
              { name: "加急", value: "true" },
              { name: "备注", value: note },
            ],
          },
          { action: "click", name: "保存", check: [{ type: "text", value: "成功" }] },
        ),
      async check({ name, day, note }, server) {
        const rows = await server.rows(
          "db.sqlite3",
          "select port, day, urgent, note from cargo_order where name = ?",
          name,
        );
        assert.deepEqual(rows, [{ port: "青岛", day, urgent: 1, note: note.replace("\n", "\r\n") }]);
      },
    },
    {
      name: "filter by a dropdown and a range of dates",
      inputs: (round) => ({ from: `2027-03-0${(round % 9) + 1}`, to: `2027-03-1${round % 3}` }),
      async run(agent, { from, to }, server) {
        await agent.steps(
          ...openOrders(server),
          { action: "select_option", role: "textbox", name: "目的港", value: "宁波" },
          { action: "type", role: "textbox", name: "装船日期", nth: 1, text: from },
          { action: "type", role: "textbox", name: "装船日期", nth: 2, text: to },
        );
        return agent.steps({ action: "click", name: "搜索" });
      },
      async checkReply({ from, to }, server, reply) {
        const query =
          "select name from cargo_order where port = '宁波' and day between ? and ? order by id desc limit 10";
        const rows = await server.rows("db.sqlite3", query, from, to);
        assert.deepEqual(
          reply.match(/(?<=link ")茶叶\d+号/g),
          rows.map((row) => row.name),
        );
      },
    },
    {
      name: "change a row through a dialog",
      inputs: (round) => ({ name: `茶叶${round * 2}号`, note: `台风“海燕”，延误${round}天` }),
      run: (agent, { name, note }, server) =>
        agent.steps(
          ...openOrders(server),
          { action: "type", name: "搜索货物名称", text: name, submit: true },
          { action: "click", name: `选择此对象执行操作 - ${name}` },
          { action: "click", name: "改港" },
          { action: "select_option", name: "请选择", value: "青岛" },
          { action: "type", role: "textbox", in: "原因", text: note },
          { action: "click", name: "确定", check: [{ type: "text", value: "改港成功" }] },
        ),
      async check({ name, note }, server) {
        const rows = await server.rows("db.sqlite3", "select name, port from cargo_order where note = ?", note);
        assert.deepEqual(rows, [{ name, port: "青岛" }]);
      },
    },
  ],
};
