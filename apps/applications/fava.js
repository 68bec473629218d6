// Bookkeeping in Svelte, with a CodeMirror editor and fields that complete accounts.

import assert from "node:assert/strict";

const LEDGER = `option "title" "Harbour"
option "operating_currency" "EUR"

2024-01-01 open Assets:Bank
2024-01-01 open Expenses:Fuel
2024-01-01 open Expenses:Rope

2024-02-01 * "Chandlery" "Mooring line"
  Expenses:Rope  41.00 EUR
  Assets:Bank

2024-03-01 * "Fuel dock" "Diesel"
  Expenses:Fuel  120.50 EUR
  Assets:Bank
`;

/** @type {import("../application.js").Application} */
export default {
  title: "Fava 1.30",
  install: (installer) => installer.pip("fava==1.30.*"),
  async start(server) {
    server.write("harbour.beancount", LEDGER);
    server.spawn("fava", "--host", "127.0.0.1", "--port", String(server.port), "harbour.beancount");
  },
  jobs: [
    {
      name: "add a transaction",
      inputs: (round) => ({
        payee: `Café am Kai ${round}`,
        narration: `Tau & 綱, ${round} m`,
        amount: `${round}7.25 EUR`,
      }),
      run: (agent, { payee, narration, amount }, server) =>
        agent.steps(
          { action: "navigate", url: `${server.url}/harbour/journal/` },
          { action: "click", name: "+" },
          { action: "type", role: "textbox", nth: 1, text: "2024-05-06" },
          { action: "type", name: "Payee", text: payee },
          { action: "type", name: "Narration", text: narration },
          { action: "select_option", name: "Account", nth: 2, value: "Expenses:Rope" },
          { action: "type", name: "Amount", nth: 1, text: amount },
          { action: "select_option", name: "Account", nth: 3, value: "Assets:Bank" },
          { action: "click", name: "Save", check: [{ type: "text", value: payee }] },
        ),
      async check({ payee, narration, amount }, server) {
        const entries = server.read("harbour.beancount").split("\n\n");
        assert.deepEqual(
          entries.filter((entry) => entry.includes(payee)).map((entry) => entry.trim().split(/\s{2,}/)),
          [[`2024-05-06 * "${payee}" "${narration}"`, "Expenses:Rope", amount, "Assets:Bank"]],
        );
      },
    },
    {
      name: "rewrite the ledger in the editor",
      inputs: (round) => ({
        source: `${LEDGER}\n; (checked)\n2024-04-01 * "Верфь" "Hull \\"${round}\\""\n  Expenses:Rope    ${round}.00 EUR\n    note: "{east}"\n  Assets:Bank\n`,
      }),
      run: (agent, { source }, server) =>
        agent.steps(
          { action: "navigate", url: `${server.url}/harbour/editor/` },
          { action: "type", role: "textbox", text: source },
          { action: "click", name: "Save" },
        ),
      async check({ source }, server) {
        assert.equal(server.read("harbour.beancount"), source);
      },
    },
  ],
};
