// A shop, with a basket, a checkout and a dashboard that has Select2 and TinyMCE.

import assert from "node:assert/strict";

const SETTINGS = `import oscar
from harbour.settings import *
from oscar.defaults import *
INSTALLED_APPS = [*oscar.INSTALLED_APPS, "sorl.thumbnail"]
MIDDLEWARE += ["oscar.apps.basket.middleware.BasketMiddleware"]
TEMPLATES[0]["OPTIONS"]["context_processors"] += [
    "oscar.apps.search.context_processors.search_form",
    "oscar.apps.checkout.context_processors.checkout",
    "oscar.core.context_processors.metadata",
]
AUTHENTICATION_BACKENDS = ["oscar.apps.customer.auth_backends.EmailBackend"]
HAYSTACK_CONNECTIONS = {"default": {"ENGINE": "haystack.backends.whoosh_backend.WhooshEngine", "PATH": "index"}}
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
SITE_ID = 1
MEDIA_ROOT, MEDIA_URL = BASE_DIR / "media", "/media/"`;

const URLS = `from django.apps import apps
from django.urls import include, path
urlpatterns = [path("i18n/", include("django.conf.urls.i18n")), path("", include(apps.get_app_config("oscar").urls[0]))]`;

const FILL = `from oscar.apps.catalogue.categories import create_from_breadcrumbs
for code, name in [("NO", "Norway"), ("DE", "Germany"), ("IE", "Ireland")]:
    Country.objects.create(iso_3166_1_a2=code, printable_name=name, is_shipping_country=True)
kind = ProductClass.objects.create(name="Gear")
partner = Partner.objects.create(name="Chandlery")
deck, _ = [create_from_breadcrumbs(name) for name in ["Deck", "Cabin"]]
for n, title in enumerate(["Rope", "Tarred rope", "Anchor", "Lantern"], 1):
    product = Product.objects.create(title=title, product_class=kind)
    product.categories.add(deck)
    product.stockrecords.create(partner=partner, partner_sku=n, price=n * 7.25, num_in_stock=900)`;

/** @type {import("../application.js").Application} */
export default {
  title: "Oscar 4.0",
  install: (installer) =>
    installer.pip("django-oscar[sorl-thumbnail]==4.0.*", "django-treebeard==4.7.*", "whoosh==2.7.*"),
  async start(server) {
    await server.run("django-admin", "startproject", "harbour", ".");
    server.write("local.py", SETTINGS);
    server.write("harbour/urls.py", URLS);
    server.username = "operator@example.org";
    Object.assign(server.env, { DJANGO_SETTINGS_MODULE: "local", DJANGO_SUPERUSER_PASSWORD: server.password });
    const manage = (/** @type {string[]} */ ...args) => server.run("python", "manage.py", ...args);
    await manage("migrate");
    await manage("createsuperuser", "--noinput", "--username", "operator", "--email", server.username);
    await manage("shell", "-c", FILL);
    await manage("update_index");
    server.spawn("python", "manage.py", "runserver", "--noreload", `127.0.0.1:${server.port}`);
  },
  signIn: (agent, server) =>
    agent.steps({ action: "navigate", url: `${server.url}/accounts/login/` }, { action: "login" }),
  jobs: [
    {
      name: "place an order",
      inputs: (round) => ({
        quantity: String(round + 2),
        street: `Søndre "Kai" ${round}`,
        notes: `Ring twice\n  gate ${round}`,
      }),
      run: (agent, { quantity, street, notes }, server) =>
        agent.steps(
          { action: "navigate", url: `${server.url}/catalogue/` },
          { action: "click", name: "Add to cart", in: "Tarred rope" },
          { action: "navigate", url: `${server.url}/basket/` },
          { action: "type", role: "spinbutton", text: quantity },
          { action: "click", name: "Update" },
          { action: "click", name: "Proceed to checkout" },
          {
            action: "fill_form",
            fields: [
              { name: "First name", value: "Harbour" },
              { name: "Last name", value: "Office" },
              { name: "First line of address", value: street },
              { name: "City", value: "Tromsø" },
              { name: "Post/Zip-code", value: "9008" },
              { name: "Country", value: "Norway" },
              { name: "Instructions", value: notes },
            ],
          },
          { action: "click", name: "Continue" },
          { action: "click", name: "Continue" },
          { action: "click", name: "Place order" },
        ),
      async check({ quantity, street, notes }, server) {
        const query = `select line.title, quantity, country_id, notes from order_order
      join order_line line on order_id = order_order.id
      join order_shippingaddress address on address.id = shipping_address_id where line1 = ?`;
        assert.deepEqual(await server.rows("db.sqlite3", query, street), [
          {
            title: "Tarred rope",
            quantity: Number(quantity),
            country_id: "NO",
            notes: notes.replace("\n", "\r\n"),
          },
        ]);
      },
      async checkReply({ street }, server, reply) {
        const query = `select number from order_order
      join order_shippingaddress address on address.id = shipping_address_id where line1 = ?`;
        assert.deepEqual(await server.rows("db.sqlite3", query, street), [{ number: reply.match(/Order (\d+)/)?.[1] }]);
      },
    },
    {
      name: "add a product",
      inputs: (round) => ({ title: `Compass "Nord" №${round}`, sku: `C-${round}`, price: `${round}9.5` }),
      async run(agent, { title, sku, price }, server) {
        await agent.steps(
          { action: "navigate", url: `${server.url}/dashboard/catalogue/products/create/gear/` },
          { action: "type", name: "Title", text: title },
          {
            action: "type",
            name: "Rich Text Area. Press ALT-0 for help.",
            format: "markdown",
            text: `Made of **brass**\n\n- ${sku}\n- boxed`,
          },
          { action: "click", name: "Categories" },
          { action: "select_option", name: "Category", value: "Cabin" },
          { action: "click", name: "Stock and pricing" },
          { action: "select_option", role: "combobox", value: "Chandlery" },
          { action: "type", name: "SKU", text: sku },
          { action: "type", name: "Num in stock", text: "12" },
          { action: "type", name: "Price", text: price },
          { action: "click", name: "Save", check: [{ type: "text", value: "Created product" }] },
        );
      },
      async check({ title, sku, price }, server) {
        const query = `select product.description, name, partner_sku, num_in_stock, price from catalogue_product product
      join partner_stockrecord stock on stock.product_id = product.id
      join catalogue_productcategory link on link.product_id = product.id
      join catalogue_category category on category.id = category_id where title = ?`;
        const description = `<p>Made of <strong>brass</strong></p>\r\n<ul>\r\n<li>${sku}</li>\r\n<li>boxed</li>\r\n</ul>`;
        assert.deepEqual(await server.rows("db.sqlite3", query, title), [
          { description, name: "Cabin", partner_sku: sku, num_in_stock: 12, price: Number(price) },
        ]);
      },
    },
    {
      name: "choose from a list that the server searches",
      inputs: (round) => ({ title: ["Rope", "Lantern", "Tarred rope"][round % 3], ranking: String(round + 4) }),
      run: (agent, { title, ranking }, server) =>
        agent.steps(
          { action: "navigate", url: `${server.url}/dashboard/catalogue/products/3/` },
          { action: "click", name: "Upselling" },
          { action: "select_option", name: "Recommended product", nth: 1, value: title },
          { action: "type", name: "Ranking", nth: 1, text: ranking },
          { action: "click", name: "Save", check: [{ type: "text", value: "Updated product" }] },
        ),
      async check({ title, ranking }, server) {
        const query = `select title, ranking from catalogue_productrecommendation
      join catalogue_product product on product.id = recommendation_id where primary_id = 3`;
        assert.deepEqual(await server.rows("db.sqlite3", query), [{ title, ranking: Number(ranking) }]);
      },
    },
  ],
};
