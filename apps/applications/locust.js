// A load tester whose React interface has a form with chips, tables that refresh by themselves and dialogs.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "../server.js";

const LOCUSTFILE = `from locust import HttpUser, constant, events, task

@events.init_command_line_parser.add_listener
def add_options(parser):
    parser.add_argument("--ship", default="Tern", help="The ship to ask for")
    parser.add_argument("--quay", default="north", choices=["north", "south", "east"])

class Pilot(HttpUser):
    wait_time = constant(1)

    @task
    def tides(self):
        options = self.environment.parsed_options
        self.client.get("/tides.txt", name=f"{options.ship} at {options.quay}")
        self.client.get("/missing.txt")

class Clerk(HttpUser):
    wait_time = constant(1)

    @task
    def berths(self):
        self.client.get("/berths.txt")
`;

/** @param {import("../server.js").Server} server @returns {Promise<any>} */
const statistics = async ({ url }) => (await fetch(`${url}/stats/requests`)).json();

/** Starts a test with one user of each class. @param {import("../server.js").Server} server */
async function swarm(server) {
  const { url } = server;
  await fetch(`${url}/stop`);
  const body = new URLSearchParams("user_count=2&spawn_rate=2&user_classes=Pilot&user_classes=Clerk");
  assert((await fetch(`${url}/swarm`, { method: "POST", body })).ok);
  // The statistics are cached, and would still be those of the last test.
  const isNew = (/** @type {any} */ { state, user_count }) => state === "running" && user_count === 2;
  for (let tries = 0; !isNew(await statistics(server)); tries += 1) {
    assert(tries < 100, "the test did not start");
    await sleep(200);
  }
}

/** @type {import("../application.js").Application} */
export default {
  title: "Locust 2.42",
  install: (installer) => installer.pip("locust==2.42.*"),
  async start(server) {
    const port = String(await freePort());
    server.write("locustfile.py", LOCUSTFILE);
    server.write("site/tides.txt", "High water at noon");
    server.write("site/berths.txt", "Berth 4 is free");
    server.spawn("python3", "-m", "http.server", port, "--bind", "127.0.0.1", "--directory", "site");
    const web = ["--web-host", "127.0.0.1", "--web-port", String(server.port), "--class-picker"];
    server.spawn("locust", ...web, "--host", `http://127.0.0.1:${port}`);
  },
  jobs: [
    {
      name: "start a test of one class with parameters",
      inputs: (round) => ({
        users: String(3 + (round % 3)),
        ship: `Möwe "潮" ${round}`,
        quay: round % 2 ? "south" : "east",
      }),
      // The first page differs once a test has run.
      async prepare(_, server) {
        await swarm(server);
        await fetch(`${server.url}/stop`);
      },
      run: (agent, { users, ship, quay }, server) =>
        agent.steps(
          { action: "navigate", url: server.url },
          { action: "click", name: "New" },
          { action: "fill_form", fields: [{ role: "checkbox", in: "Clerk", value: "false" }] },
          { action: "type", name: "Number of users (peak concurrency)", text: users },
          { action: "type", name: "Ramp up (users started/second)", text: "10" },
          { action: "click", role: "button", name: "Custom parameters" },
          { action: "select_option", name: "Quay", value: quay },
          { action: "type", name: "Ship (The ship to ask for)", text: ship },
          { action: "click", name: "Start" },
          { action: "wait", text: ship },
        ),
      async check({ users, ship, quay }, server) {
        const { user_count, stats } = await statistics(server);
        assert.equal(user_count, Number(users));
        assert.deepEqual(
          stats.map((/** @type {any} */ row) => row.name),
          ["/missing.txt", `${ship} at ${quay}`, "Aggregated"],
        );
      },
    },
    {
      name: "change a running test and save its failures",
      inputs: (round) => ({ users: String(3 + (round % 3)) }),
      prepare: (_, server) => swarm(server),
      async run(agent, { users }, server) {
        await agent.steps(
          { action: "navigate", url: server.url },
          { action: "click", name: "Edit" },
          { action: "type", name: "Number of users (peak concurrency)", text: users },
          { action: "click", name: "Update" },
          { action: "wait", text: `Users ${users}` },
        );
        await agent.steps(
          { action: "click", name: "Stop" },
          { action: "wait", text: "Stopped" },
          { action: "click", role: "tab", name: "Failures" },
        );
        return agent.do("extract", { save: "failures.csv" });
      },
      async check({ users }, server) {
        assert.equal((await statistics(server)).state, "stopped");
        assert.equal(
          server
            .read("server.log")
            .match(/(?<=Ramping to )\d+/g)
            ?.at(-1),
          users,
        );
      },
      async checkReply(_, server, reply) {
        const [{ occurrences }] = (await statistics(server)).errors;
        assert.deepEqual(readFileSync(String(/(?<=bytes to ).*/.exec(reply)), "utf8").split("\n"), [
          "# Failures,Method,Name,Message",
          `${occurrences},GET,/missing.txt,HTTPError('404 Client Error: File not found for url: /missing.txt')`,
          "",
        ]);
      },
    },
  ],
};
