// A JSON store's React console, with CodeMirror editors and forms that are generated from a JSON schema.

import assert from "node:assert/strict";

/** @typedef {import("../server.js").Server} Server */

const RECORDS = "buckets/harbour/collections/ships/records";
const SCHEMA = {
  type: "object",
  required: ["title"],
  properties: {
    title: { type: "string", title: "Title" },
    notes: { type: "string", title: "Notes" },
    status: { type: "string", title: "Status", enum: ["expected", "moored", "gone"] },
    draught: { type: "number", title: "Draught" },
    insured: { type: "boolean", title: "Insured" },
    crew: { type: "array", title: "Crew", items: { type: "string" } },
  },
};

/** @param {Server} server @param {string} method @param {string} path @param {object} [data] */
async function api({ url, username, password }, method, path, data) {
  const headers = { authorization: `Basic ${btoa(`${username}:${password}`)}`, "content-type": "application/json" };
  const response = await fetch(`${url}/v1/${path}`, { method, headers, body: data && JSON.stringify({ data }) });
  assert(response.ok, `${method} ${path}: ${response.status}`);
  return /** @type {Promise<{ data: any, permissions: Record<string, string[]> }>} */ (response.json());
}

/** @type {import("../application.js").Application} */
export default {
  title: "Kinto 23.0",
  // The wheels of 26.4 and 26.5 lack the console's files. With the newest of its dependencies, 23.0 signs nobody in.
  install: (installer) =>
    installer.pip("kinto==23.0.0", "pyramid==2.0.2", "pyramid_multiauth==1.0.2", "bcrypt==4.3.0", "setuptools<80"),
  async start(server) {
    server.write(
      "kinto.ini",
      `[app:main]\nuse = egg:kinto\nkinto.storage_backend = kinto.core.storage.memory
kinto.cache_backend = kinto.core.cache.memory\nkinto.permission_backend = kinto.core.permission.memory
kinto.includes = kinto.plugins.admin kinto.plugins.accounts kinto.plugins.history
kinto.userid_hmac_secret = ${crypto.randomUUID()}\nmultiauth.policies = account
multiauth.policy.account.use = kinto.plugins.accounts.AccountsPolicy
kinto.account_create_principals = system.Everyone\nkinto.bucket_create_principals = system.Authenticated
kinto.experimental_collection_schema_validation = true\nkinto.experimental_permissions_endpoint = true
[server:main]\nuse = egg:waitress#main\nlisten = 127.0.0.1:${server.port}\n`,
    );
    server.spawn("pserve", "kinto.ini");
    await server.answers();
    await api(server, "PUT", `accounts/${server.username}`, { password: server.password });
    await api(server, "PUT", "buckets/harbour", {});
    const uiSchema = { notes: { "ui:widget": "textarea" } };
    await api(server, "PUT", "buckets/harbour/collections/ships", {
      schema: SCHEMA,
      uiSchema,
      displayFields: ["title"],
    });
  },
  async signIn(agent, server) {
    await agent.do("navigate", { url: `${server.url}/v1/admin/` });
    await agent.do("click", { name: "Kinto Account Auth" });
    await agent.do("login");
  },
  jobs: [
    {
      name: "create a collection with a schema and share it",
      inputs: (round) => ({
        id: `tides-${round}`,
        schema: JSON.stringify(
          {
            type: "object",
            properties: { port: { type: "string", title: `Å's "port" <${round}> 港` }, height: { type: "number" } },
          },
          null,
          2,
        ),
        reader: `account:åsa${round}`,
      }),
      async run(agent, { id, schema, reader }, server) {
        await agent.do("navigate", { url: `${server.url}/v1/admin/` });
        await agent.do("click", { name: "Create collection" });
        await agent.do("type", { name: "Collection id", text: id });
        // The editors do not take their labels, and their hint changes once they have the focus.
        await agent.do("type", { role: "textbox", nth: 3, text: schema });
        await agent.do("type", { role: "textbox", nth: 4, text: "{}" });
        await agent.do("fill_form", {
          fields: [
            { name: "Cache expires", value: "3600" },
            { name: "Field name", value: "port" },
          ],
        });
        await agent.do("click", { name: "Add Item" });
        await agent.do("type", { name: "Field name", nth: 2, text: "height" });
        await agent.do("click", { role: "button", name: "Create collection" });
        await agent.do("click", { name: "Permissions" });
        // Each checkbox's row is only its own label, so `in` cannot tell the groups apart.
        await agent.do("click", { name: "record:create", nth: 2 });
        await agent.do("click", { name: "Add Item" });
        await agent.do("type", { name: "Principal, eg. basicauth:alice, /buckets/x/groups/y", nth: 2, text: reader });
        await agent.do("click", { name: "read", nth: 4 });
        await agent.do("click", { name: "Submit" });
      },
      async check({ id, schema, reader }, server) {
        const { data, permissions } = await api(server, "GET", `buckets/harbour/collections/${id}`);
        assert.deepEqual(
          [data.schema, data.uiSchema, data.cache_expires, data.displayFields],
          [JSON.parse(schema), {}, 3600, ["port", "height"]],
        );
        assert.deepEqual(permissions, {
          read: [reader],
          write: [`account:${server.username}`],
          "record:create": ["system.Authenticated"],
        });
      },
    },
    {
      name: "add a record in its generated form and delete another",
      inputs: (round) => ({
        title: `Möwe "潮" ${round}`,
        notes: `It's <${round}> m\n\n  * fore & aft\nПрилив`,
        status: ["expected", "moored", "gone"][round % 3],
        draught: `${round}.05`,
        sailor: `Åsa O'Neil ${round}`,
        old: `Tern ${round}`,
      }),
      async prepare({ old }, server) {
        for (const title of [old, `${old}0`]) await api(server, "POST", RECORDS, { title });
      },
      async run(agent, { title, notes, status, draught, sailor, old }, server) {
        await agent.do("navigate", { url: `${server.url}/v1/admin/` });
        await agent.do("click", { name: "ships" });
        await agent.do("click", { name: "Create record", nth: 1 });
        await agent.do("fill_form", {
          fields: [
            { name: "Title", value: title },
            { name: "Notes", value: notes },
            { name: "Status", value: status },
            { name: "Draught", value: draught },
            { name: "Insured", value: "true" },
          ],
        });
        await agent.do("click", { name: "Add Item" });
        await agent.do("type", { name: "Crew-1", text: sailor });
        await agent.do("click", { name: "Create record" });
        await agent.do("click", { name: "Delete record", in: old });
        await agent.do("handle_dialog", { accept: true });
      },
      async check({ title, notes, status, draught, sailor, old }, server) {
        /** @type {Record<string, any>[]} */
        const records = (await api(server, "GET", RECORDS)).data;
        const stored = records
          .filter((record) => record.title === title)
          .map(({ id, last_modified, schema, ...rest }) => rest);
        assert.deepEqual(stored, [{ title, notes, status, draught: Number(draught), insured: true, crew: [sailor] }]);
        assert.deepEqual(
          records.map((record) => record.title).filter((name) => name.startsWith(old)),
          [`${old}0`],
        );
      },
    },
  ],
};
