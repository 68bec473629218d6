// A MongoDB browser behind HTTP authentication, with CodeMirror editors in modal dialogs and a table of JSON trees.

import assert from "node:assert/strict";
import { freePort } from "../server.js";

/** @typedef {import("../server.js").Server} Server */

const CONNECT = `import json, os, sys, pymongo
harbour = pymongo.MongoClient(os.environ["ME_CONFIG_MONGODB_URL"]).harbour
`;

/** @param {Server} server @param {string} script @param {string[]} args */
const python = (server, script, ...args) => server.run("python", "-c", CONNECT + script, ...args);

/** The documents of a collection, without their ids. @param {Server} server @param {string} collection */
const documents = async (server, collection) =>
  JSON.parse(await python(server, 'print(json.dumps(list(harbour[sys.argv[1]].find({}, {"_id": 0}))))', collection));

/** @type {import("../application.js").Application} */
export default {
  title: "mongo-express 1.0",
  async install(installer) {
    await installer.npm("mongo-express@1.0.0");
    await installer.pip("pymongo==4.10.1");
    await installer.conda("mongodb=7.0.34");
  },
  async start(server) {
    // It has no telemetry and looks for no updates.
    const port = String(await freePort());
    Object.assign(server.env, {
      ME_CONFIG_MONGODB_URL: `mongodb://127.0.0.1:${port}`,
      ME_CONFIG_MONGODB_ENABLE_ADMIN: "true",
      ME_CONFIG_BASICAUTH_USERNAME: server.username,
      ME_CONFIG_BASICAUTH_PASSWORD: server.password,
      ME_CONFIG_SITE_COOKIESECRET: "cookies",
      ME_CONFIG_SITE_SESSIONSECRET: "sessions",
      VCAP_APP_HOST: "127.0.0.1",
      PORT: String(server.port),
    });
    server.spawn("mongod", "--bind_ip", "127.0.0.1", "--port", port, "--nounixsocket", "--dbpath", ".");
    await python(server, 'harbour.create_collection("ships")');
    server.spawn("mongo-express");
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: server.url }, { action: "login" }),
  jobs: [
    {
      name: "add a collection and a document",
      inputs: (round) => ({
        collection: `soundings_${round}`,
        json: JSON.stringify({ place: `Åse's "Küste"  潮`, depths: [round, -2.5], boat: { crew: null } }, null, 2),
      }),
      async run(agent, { collection, json }, server) {
        await agent.do("navigate", { url: server.url });
        await agent.do("click", { name: "View", in: "harbour" });
        await agent.do("type", { name: "Collection Name", text: collection });
        await agent.do("click", { name: "+ Create collection" });
        await agent.do("click", { name: "✏ New Document" });
        await agent.do("type", { role: "textbox", in: "Add Document", text: json });
        await agent.do("click", { name: "✏ Save" });
      },
      async check({ collection, json }, server) {
        assert.deepEqual(await documents(server, collection), [JSON.parse(json)]);
      },
    },
    {
      name: "edit one document and delete another",
      inputs: (round) => ({
        refitted: `Björn ${round}`,
        sunk: `Vasa ${round}`,
        json: `{\n  "_id": "Björn ${round}",\n  "state": "refitted in dock ${round}"\n}`,
      }),
      async prepare({ refitted, sunk }, server) {
        const ids = [refitted, sunk, `${sunk}0`];
        // The order differs in each round, so that a row's place does not identify it.
        ids.push(...ids.splice(0, Number(sunk.split(" ")[1]) % 3));
        const script = `harbour.ships.delete_many({})
harbour.ships.insert_many({"_id": id, "state": "afloat"} for id in sys.argv[1:])`;
        await python(server, script, ...ids);
      },
      async run(agent, { refitted, sunk, json }, server) {
        await agent.do("navigate", { url: `${server.url}/db/harbour/ships` });
        await agent.do("click", { role: "row", in: refitted });
        await agent.do("type", { role: "textbox", text: json });
        await agent.do("click", { name: "✏ Save" });
        await agent.do("click", { name: "glyphicon-trash", in: sunk });
        await agent.do("click", { name: "Delete", in: "Are you sure?" });
      },
      async check({ sunk, json }, server) {
        const saved = await python(server, 'print(json.dumps(list(harbour.ships.find().sort("_id"))))');
        assert.deepEqual(JSON.parse(saved), [JSON.parse(json), { _id: `${sunk}0`, state: "afloat" }]);
      },
    },
  ],
};
