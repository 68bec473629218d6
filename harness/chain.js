// A chain on loopback, and a site that makes any request of a wallet.

import { spawn } from "node:child_process";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { createPublicClient, createTestClient, http, parseEther, toHex } from "viem";
import { createSiweMessage } from "viem/siwe";
import { ROOT } from "./desk.js";

export const CHAIN_ID = 31_337;
export const STRANGER = "0x1111111111111111111111111111111111111111";

export async function startChain() {
  const build = `anvil-${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;
  const program = join(ROOT, "node_modules/@foundry-rs", build, "bin/anvil");
  // Packages are installed without their scripts, one of which would do this.
  chmodSync(program, 0o755);
  const anvil = spawn(program, ["--port", "0"], { stdio: ["ignore", "pipe", "inherit"] });
  const address = await new Promise((done, fail) => {
    anvil.on("error", fail).on("exit", () => fail(new Error("anvil ended")));
    createInterface(anvil.stdout).on("line", (line) => line.startsWith("Listening on ") && done(line.slice(13)));
  });
  const url = `http://${address}`;
  return {
    url,
    client: createPublicClient({ transport: http(url), cacheTime: 0 }),
    /** @param {`0x${string}`} account */
    fund: (account) =>
      createTestClient({ mode: "anvil", transport: http(url) }).setBalance({
        address: account,
        value: parseEther("10"),
      }),
    stop: () => anvil.kill(),
  };
}

const PAGE = `<title>Harbour exchange</title><button id=go>Ask the wallet</button><div id=answers></div><script>
  window.results = {};
  go.onclick = () => next.forEach(async ({ number, method, params }) => {
    results[number] = await ethereum.request({ method, params }).catch((error) => ({ error: error.code }));
    answers.append(Object.assign(document.createElement("p"), { textContent: "Answer " + number + " came" }));
  });
</script>`;

export class Dapp {
  count = 0;
  tab = "";
  button = "";

  /** @param {import("./desk.js").Agent} agent @param {import("./site.js").Site} site @param {string} [host] */
  constructor(agent, site, host = "dapp.localhost") {
    this.agent = agent;
    this.url = site.page(PAGE, host);
    this.origin = new URL(this.url).origin;
  }

  async open() {
    const page = await this.agent.do("new_tab", { url: this.url });
    [this.tab, this.button] = [page.split(" ")[0], this.agent.ref("Ask the wallet", page)];
  }

  /** Makes requests with one click, and gives the number of the first. @param {[string, unknown[]?][]} requests */
  async ask(...requests) {
    const next = requests.map(([method, params]) => ({ number: ++this.count, method, params }));
    await this.agent.do("evaluate", { tab: this.tab, expression: `void (window.next = ${JSON.stringify(next)})` });
    await this.agent.do("click", { ref: this.button });
    return next[0].number;
  }

  /** What the wallet has answered so far, if anything. @param {number} number */
  async peek(number) {
    const [line] = (await this.agent.do("evaluate", { tab: this.tab, expression: `[results[${number}]]` })).split("\n");
    return JSON.parse(line)[0];
  }

  /** @param {number} number */
  async answer(number) {
    await this.agent.do("wait", { tab: this.tab, text: `Answer ${number} came`, timeoutMs: 30_000 });
    return this.peek(number);
  }

  /** @param {`0x${string}`} address @param {string} [origin] The site that the message names. */
  signIn(address, origin = this.origin) {
    const domain = new URL(origin).host;
    return createSiweMessage({ address, chainId: CHAIN_ID, domain, uri: origin, nonce: "harbour1234", version: "1" });
  }
}

/** @param {string} text @param {string} account @returns {[string, unknown[]]} */
export function personalSign(text, account) {
  return ["personal_sign", [toHex(text), account]];
}

/** An EIP-2612 permit with no limit. @param {string} owner @returns {[string, unknown[]]} */
export function permit(owner) {
  const members = (/** @type {string} */ text) =>
    text.split(",").map((member) => ({ type: member.split(" ")[0], name: member.split(" ")[1] }));
  const data = {
    types: {
      EIP712Domain: members("string name,uint256 chainId,address verifyingContract"),
      Permit: members("address owner,address spender,uint256 value,uint256 nonce,uint256 deadline"),
    },
    primaryType: "Permit",
    domain: { name: "Rope", chainId: CHAIN_ID, verifyingContract: `0x${"12".repeat(20)}` },
    message: { owner, spender: STRANGER, value: String(2n ** 256n - 1n), nonce: 0, deadline: 4e9 },
  };
  return ["eth_signTypedData_v4", [owner, JSON.stringify(data)]];
}
