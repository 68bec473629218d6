// Takes a real Rabby through onboarding, signing and its guards with Marlin, on a throwaway desk and a chain on loopback.
// Usage: node scripts/try-rabby.js FOLDER

import assert from "node:assert/strict";
import { resolve } from "node:path";
import { chromium } from "playwright-core";
import { parseEther, recoverMessageAddress, toHex } from "viem";
import { CHAIN_ID, Dapp, permit, personalSign, STRANGER, startChain } from "../harness/chain.js";
import { Desk } from "../harness/desk.js";
import { Site } from "../harness/site.js";

const folder = process.argv[2];
assert(folder, "Give the folder of an unpacked Rabby.");
const [desk, site, chain] = [new Desk({ cdp: true }), await Site.start(), await startChain()];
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

/** Rejects the head of the queue as Confirm is pressed: after Marlin's last check, and before Rabby's own reading. */
function rejectAtConfirm() {
  const port = /** @type {any} */ (globalThis).chrome.runtime.connect({ name: "tab" });
  const data = { type: "controller", method: "rejectApproval", params: [] };
  const reject = (/** @type {Event} */ { target }) => {
    if (sessionStorage.hasRejected || !(target instanceof Element && target.matches(".bg-blue-light > button"))) return;
    sessionStorage.hasRejected = true;
    port.postMessage({ _type_: "ETH_WALLET_request", data: { ident: "reject", data } });
  };
  addEventListener("click", reject, true);
}

/** Rabby's request window, for what a person or a race does to it behind Marlin's back. */
async function requestWindow() {
  const [endpoint] = /ws:\S+/.exec(await desk.inTerminal("cdp")) ?? [""];
  const browser = await chromium.connectOverCDP(endpoint);
  const pages = browser.contexts().flatMap((context) => context.pages());
  const page = pages.find((one) => one.url().includes("notification.html"));
  assert(page, "Rabby shows no request.");
  return { page, detach: () => browser.close() };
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
  await step("a permit that takes a text's place at the last moment is not signed", async () => {
    const asked = await dapp.ask(personalSign("Hello there", account), permit(account));
    const sign = await button("Sign");
    const { page, detach } = await requestWindow();
    await page.addInitScript(rejectAtConfirm);
    await page.evaluate(rejectAtConfirm);
    const reply = await agent.call("click", { ref: sign });
    await detach();
    assert.deepEqual(await dapp.answer(asked), { error: 4001 });
    assert.equal(await dapp.peek(asked + 1), null);
    assert.match(reply.text, /nothing was signed/);
    await agent.do("close_tab", { tab: (await agent.do("wait_for_tab", { match: "Rabby" })).split(" ")[0] });
    assert.deepEqual(await dapp.answer(asked + 1), { error: 4001 });
  });
  await step("Marlin signs two of a queue, and the owner the third by hand", async () => {
    const asked = await dapp.ask(...["One", "Two", "Three"].map((text) => personalSign(`Hello, ${text}`, account)));
    for (const text of ["One", "Two"]) {
      await agent.do("wait_for_tab", { match: "Rabby" });
      await agent.do("wait", { text: `Hello, ${text}` });
      assert.match(await agent.do("click", { ref: await button("Sign") }), /Signed without asking/);
    }
    const { page, detach } = await requestWindow();
    await page.getByText("Hello, Three").first().waitFor();
    for (const name of ["Sign", "Confirm"]) await page.getByRole("button", { name, exact: true }).click();
    await detach();
    for (const number of [asked, asked + 1, asked + 2]) assert.match(await dapp.answer(number), /^0x/);
  });
  await step("the dashboard's tiles are free, and its settings ask", async () => {
    await agent.do("open_extension", { extension: "rabby", page: "#/dashboard" });
    await agent.do("wait", { text: "Transactions" });
    await agent.do("press", { key: "Escape" });
    await agent.do("click", { ref: agent.ref('"More"', await agent.do("snapshot")) });
    const pressing = agent.fails("declined", "click", { ref: agent.ref("switch in", await agent.do("snapshot")) });
    assert.match(await desk.answer("n"), /does not know/);
    await pressing;
  });
} finally {
  if (process.env.VERBOSE) console.log(agent.seen);
  await desk.close();
  site.close();
  chain.stop();
}
