// Takes a real Rabby from onboarding to a mined transaction through Marlin, on a throwaway desk and a chain on loopback.
// Usage: node scripts/try-rabby.js FOLDER

import assert from "node:assert/strict";
import { resolve } from "node:path";
import { parseEther, recoverMessageAddress, toHex } from "viem";
import { CHAIN_ID, Dapp, permit, personalSign, STRANGER, startChain } from "../harness/chain.js";
import { Desk } from "../harness/desk.js";
import { Site } from "../harness/site.js";

const folder = process.argv[2];
assert(folder, "Give the folder of an unpacked Rabby.");
const [desk, site, chain] = [new Desk(), await Site.start(), await startChain()];
const agent = await desk.agent();
const dapp = new Dapp(agent, site);

/** @template T @param {string} name @param {() => Promise<T>} work */
async function step(name, work) {
  const began = performance.now();
  const result = await work();
  console.log(`ok ${((performance.now() - began) / 1000).toFixed(1).padStart(5)} s  ${name}`);
  return result;
}

/** Opens the wallet's request, and gives the ref of a button on it. @param {string} label */
async function button(label) {
  await agent.do("wait_for_tab", { match: "Rabby", timeoutMs: 30_000 });
  await agent.do("wait", { text: label, timeoutMs: 30_000 });
  return agent.ref(`button "${label}"`, await agent.do("snapshot"));
}

try {
  await step("install", async () => {
    assert.match(await desk.inTerminal(`extension install '${resolve(folder)}' --wallet rabby`), /wallet=rabby/);
    await desk.run(["secret", "set", "rabby", "--stdin"], { input: "Only the vault knows 7" });
  });
  await step("make a wallet without seeing its phrase", async () => {
    await agent.do("open_extension", { extension: "rabby" });
    await agent.click("Create a new address");
    assert.match(await agent.click("Show Seed Phrase"), /rest of it is hidden/);
    await agent.fails("refused", "screenshot");
    const form = await agent.click("button");
    for (const [, ref] of form.matchAll(/\[(e\d+)\] textbox/g)) await agent.do("fill_secret", { ref, name: "rabby" });
    await agent.click('button "Confirm"');
    await agent.do("wait", { text: "successfully", timeoutMs: 30_000 });
  });
  await step("restart and unlock", async () => {
    await desk.run(["stop"]);
    assert.match(await agent.do("unlock_extension", { extension: "Rabby" }), /^unlocked/);
  });
  const account = await step("connect", async () => {
    await dapp.open();
    const asked = await dapp.ask(["eth_requestAccounts"]);
    assert.match(await agent.do("click", { ref: await button("Connect") }), /Signed without asking: Rabby: Connect/);
    return (await dapp.answer(asked))[0];
  });
  await step("add the network", async () => {
    const nativeCurrency = { name: "Ether", symbol: "ETH", decimals: 18 };
    const network = { chainId: toHex(CHAIN_ID), chainName: "Anvil", rpcUrls: [chain.url], nativeCurrency };
    const asked = await dapp.ask(["wallet_addEthereumChain", [network]]);
    await agent.do("click", { ref: await button("Add") });
    assert.equal(await dapp.answer(asked), null);
  });
  await step("sign in", async () => {
    const message = dapp.signIn(account);
    const asked = await dapp.ask(personalSign(message, account));
    assert.match(await agent.do("click", { ref: await button("Sign") }), /Signed without asking: Rabby: Sign in/);
    assert.equal(
      (await recoverMessageAddress({ message, signature: await dapp.answer(asked) })).toLowerCase(),
      account,
    );
  });
  await step("a transaction is held, approved and mined", async () => {
    await chain.fund(account);
    const asked = await dapp.ask([
      "eth_sendTransaction",
      [{ from: account, to: STRANGER, value: toHex(parseEther("1.5")) }],
    ]);
    const signing = agent.do("click", { ref: await button("Sign") });
    assert.match(await desk.answer(""), new RegExp(`Recipient +${STRANGER}\\s+Amount +1.5 `));
    assert.equal(await chain.client.getBalance({ address: STRANGER }), 0n);
    await desk.answer("y");
    await signing;
    await chain.client.waitForTransactionReceipt({ hash: await dapp.answer(asked) });
    assert.equal(await chain.client.getBalance({ address: STRANGER }), parseEther("1.5"));
  });
  await step("a permit is declined", async () => {
    const asked = await dapp.ask(permit(account));
    const signing = agent.fails("declined", "click", { ref: await button("Sign") });
    assert.match(await desk.answer("n"), /allowance is unlimited/);
    await signing;
    await agent.click('button "Cancel"');
    assert.deepEqual(await dapp.answer(asked), { error: 4001 });
  });
} finally {
  if (process.env.VERBOSE) console.log(agent.seen);
  await desk.close();
  site.close();
  chain.stop();
}
