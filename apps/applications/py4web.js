// A web framework's dashboard, in Vue, with a tree of files, the Ace editor and a grid over each database.

import assert from "node:assert/strict";

const HARBOUR = `import os
from py4web import DAL, Field
db = DAL("sqlite://harbour.db", folder=os.path.dirname(__file__))
db.define_table("port", Field("name"), format="%(name)s")
db.define_table("ship", Field("name"), Field("port", "reference port"), Field("due", "date"),
                Field("tons", "integer"), Field("moored", "boolean"), Field("notes", "text"))
if db(db.port).isempty():
    for name in ["Kiel", "Oslo", "Riga"]: db.port.insert(name=name)
db.commit()
`;

// It has no telemetry, but takes Vue and its icons from other hosts, so they are turned to npm's copies.
const LOCALIZE = `sed -Ei -e 's|https://unpkg.com/vue@3|/_dashboard/static/npm/vue|' \\
  -e 's|https://[^"]*awesome[^"]*"[^>]*|/_dashboard/static/npm/@fortawesome/fontawesome-free/css/all.css"|' \\
  apps/_dashboard/templates/*.html`;

/** @type {import("../application.js").Application} */
export default {
  title: "py4web 1.20260805",
  async install(installer) {
    await installer.pip("py4web==1.20260805.0");
    await installer.npm("vue@3.5", "@fortawesome/fontawesome-free@5.14.0");
  },
  async start(server) {
    const assets = `${server.installed}/python/lib/python3*/site-packages/py4web/assets`;
    await server.run("sh", "-ec", `python -m zipfile -e ${assets}/py4web.app._dashboard.zip apps/_dashboard`);
    await server.run("cp", "-r", `${server.installed}/node_modules`, "apps/_dashboard/static/npm");
    await server.run("sh", "-ec", LOCALIZE);
    server.write("apps/__init__.py", "");
    server.write("apps/harbour/__init__.py", HARBOUR);
    // The dashboard has no accounts, only one password. This copy gives a session to whoever opens it.
    const admit = 's/user_id=.*/user_id=session.__setitem__("user", {"id": 1}) or 1,/';
    await server.run("sed", "-i", admit, "apps/_dashboard/__init__.py");
    await server.run("py4web", "set_password", "--password", server.password);
    server.spawn("py4web", "run", "apps", "--host", "127.0.0.1", "--port", String(server.port), "--watch", "off");
  },
  jobs: [
    {
      name: "edit a file",
      inputs: (round) => ({
        file: `tide${round}.py`,
        code: `def tide():\n    return ("潮", [${round}])\n\nDEPTH = 9\n`,
      }),
      prepare: ({ file }, server) => server.write(`apps/harbour/${file}`, "# To do\nDEPTH = 0\n"),
      async run(agent, { file, code }, server) {
        await agent.do("navigate", { url: `${server.url}/_dashboard` });
        await agent.do("click", { name: "harbour" });
        await agent.do("click", { name: file });
        await agent.do("type", { role: "textbox", text: code });
        await agent.do("click", { name: "Save" });
      },
      async check({ file, code }, server) {
        assert.equal(server.read(`apps/harbour/${file}`), code);
      },
    },
    {
      name: "add a row to a table",
      inputs: (round) => ({
        ship: `Прилив "${round}"`,
        port: ["Kiel", "Oslo", "Riga"][round % 3],
        due: `2027-03-${round + 10}`,
        tons: String(round + 120),
        notes: `North quay\n  潮 ${round} m`,
      }),
      async run(agent, { ship, port, due, tons, notes }, server) {
        await agent.do("navigate", { url: `${server.url}/_dashboard` });
        await agent.do("click", { name: "harbour" });
        await agent.do("click", { name: "db.ship" });
        await agent.do("click", { name: "New" });
        const values = { Name: ship, Port: port, Due: due, Tons: tons, Moored: "true", Notes: notes };
        await agent.do("fill_form", { fields: Object.entries(values).map(([name, value]) => ({ name, value })) });
        await agent.do("click", { name: "Submit" });
      },
      async check({ ship, port, due, tons, notes }, server) {
        const query =
          "select port.name as port, due, tons, moored, notes from ship join port on port.id = ship.port where ship.name = ?";
        assert.deepEqual(await server.rows("apps/harbour/harbour.db", query, ship), [
          { port, due, tons: Number(tons), moored: "T", notes: notes.replaceAll("\n", "\r\n") },
        ]);
      },
    },
  ],
};
