// A framework for data apps, with React widgets over a WebSocket and a grid on a canvas.

import assert from "node:assert/strict";

const APP = `import pandas as pd, streamlit as st
ships = pd.read_csv("ships.csv", keep_default_na=False, index_col="id")
st.title("Harbour")
least = st.sidebar.slider("Least tons", 0, 1000, 0, step=10)
ports = st.sidebar.multiselect("Ports", ["Oslo", "Kiel", "Cork"])
kind = st.sidebar.selectbox("Kind", ["any", "ferry", "tug"])
shown = ships[ships.tons >= least]
if ports: shown = shown[shown.port.isin(ports)]
if kind != "any": shown = shown[shown.kind == kind]
st.metric("Ships", len(shown))
edited = st.data_editor(shown)
if st.button("Save"):
    ships.update(edited)
    ships.to_csv("ships.csv")
    st.success("Saved")
`;

const SHIPS = Array.from({ length: 60 }, (_, index) => ({
  id: index + 1,
  name: `Ship ${index + 1}`,
  port: ["Oslo", "Kiel", "Cork"][index % 3],
  kind: ["ferry", "tug"][index % 2],
  tons: ((index + 1) * 137) % 900,
  note: "none",
}));

/** @param {import("../server.js").Server} server */
function readShips(server) {
  const [, ...lines] = server.read("ships.csv").trim().split("\n");
  return lines.map((line) => line.split(","));
}

/** @type {import("../application.js").Application} */
export default {
  title: "Streamlit 1.69",
  install: (installer) => installer.pip("streamlit==1.69.*"),
  async start(server) {
    server.write("app.py", APP);
    server.write("ships.csv", [Object.keys(SHIPS[0]), ...SHIPS.map(Object.values)].join("\n"));
    const settings = ["server.address=127.0.0.1", `server.port=${server.port}`, "server.headless=true"];
    const flags = [...settings, "browser.gatherUsageStats=false"].map((setting) => `--${setting}`);
    server.spawn("streamlit", "run", "app.py", ...flags);
  },
  jobs: [
    {
      name: "filter and read a grid",
      inputs: (round) => ({ tons: String(390 + round * 10) }),
      async run(agent, { tons }, server) {
        await agent.steps(
          { action: "navigate", url: server.url },
          { action: "wait", text: "Ship 1" },
          { action: "type", role: "slider", text: tons },
          { action: "select_option", name: "Ports", values: ["Kiel"] },
          { action: "select_option", name: "Kind", value: "tug" },
          { action: "wait", gone: "ferry" },
          { action: "wait", text: "Ship 26" },
        );
        return agent.do("read_text");
      },
      async checkReply({ tons }, server, reply) {
        const rows = readShips(server).filter(
          (row) => row[2] === "Kiel" && row[3] === "tug" && Number(row[4]) >= Number(tons),
        );
        assert.deepEqual(
          reply.match(/\| \d+ \| Ship .*/g),
          rows.map((row) => `| ${row.join(" | ")} |`),
        );
      },
    },
    {
      name: "scroll to a grid's last row",
      inputs: () => ({}),
      async run(agent, _, server) {
        await agent.steps(
          { action: "navigate", url: server.url },
          { action: "wait", text: "Ship 1" },
          { action: "scroll", role: "canvas", nth: 1, direction: "bottom" },
          { action: "wait", text: "Ship 60", timeoutMs: 5000 },
        );
        return agent.do("read_text");
      },
      async checkReply(_, server, reply) {
        assert.equal(reply.match(/\| \d+ \| Ship .*/g).at(-1), `| ${readShips(server).at(-1)?.join(" | ")} |`);
      },
    },
    {
      name: "edit a cell and save",
      inputs: (round) => ({ note: `Причал ${round} is 'shut'` }),
      async run(agent, { note }, server) {
        await agent.steps({ action: "navigate", url: server.url }, { action: "wait", text: "Ship 3" });
        const row = await agent.do("find", { text: "Ship 3" });
        await agent.steps(
          { action: "type", ref: agent.ref("gridcell", row), text: note },
          { action: "click", name: "Save", check: [{ type: "text", value: "Saved" }] },
        );
      },
      async check({ note }, server) {
        const wanted = SHIPS.map((ship) => Object.values(ship.id === 3 ? { ...ship, note } : ship).map(String));
        assert.deepEqual(readShips(server), wanted);
      },
    },
  ],
};
