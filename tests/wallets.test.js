import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { encodeFunctionData, erc20Abi, maxUint256, recoverMessageAddress, recoverTypedDataAddress } from "viem";
import { Dapp, permit, personalSign, STRANGER, startChain } from "../harness/chain.js";
import { Desk, ROOT } from "../harness/desk.js";
import { Site } from "../harness/site.js";
import { has, lacks } from "./support.js";
import { buildWallet } from "./wallets/build.js";

const [site, chain] = [await Site.start(), await startChain()];
after(() => {
  site.close();
  chain.stop();
});
const PASSWORD = "Only the vault knows 7";
const REJECTED = { error: 4001 };

/** A desk with a wallet that an agent has made, and a site that is connected to it. */
function withWallet(kind) {
  const desk = new Desk();
  const it = { desk, yes: kind === "rabby" ? /button "(Sign|Agree)"/ : /button "Agree"/ };
  /** Makes requests, and goes to the wallet's page for the first. */
  it.ask = async (...requests) => {
    const number = await it.dapp.ask(...requests);
    const page = await it.agent.do("wait_for_tab", { match: kind });
    return { number, page, yes: it.agent.ref(it.yes.exec(page)?.[0], page), no: it.agent.ref('"Cancel"', page) };
  };
  it.declined = async (tool, args) => {
    const reply = it.agent.fails("declined", tool, args);
    const card = await desk.answer("n");
    await reply;
    return card;
  };
  it.approved = async (ref) => {
    const reply = it.agent.do("click", { ref });
    return [await desk.answer("y"), await reply];
  };
  it.restart = async (settings) => {
    await desk.run(["stop"]);
    desk.configure(settings);
    has(await it.agent.do("unlock_extension", { extension: it.name }), "unlocked: ");
    await it.agent.do("history", { action: "reload" });
    await it.dapp.open();
  };
  it.name = kind.toUpperCase();
  before(async () => {
    const agent = await desk.agent();
    Object.assign(it, { agent, dapp: new Dapp(agent, site) });
    has(
      await desk.inTerminal(`extension install ${buildWallet(kind, desk.work, chain.url)} --wallet ${kind}`),
      "Installed",
    );
    await desk.run(["secret", "set", kind, "--stdin"], { input: PASSWORD });
    await agent.do("open_extension", { extension: it.name });
    if (kind === "rabby") {
      it.phraseScreen = await agent.click("Create a new address");
      await agent.click("Saved");
    }
    for (const label of ["New", "Again"]) await agent.do("fill_secret", { ref: agent.ref(`"${label}"`), name: kind });
    const next = await agent.click('"Create"');
    if (kind === "metamask") it.phraseScreen = next;
    has(kind === "metamask" ? await agent.click("Later") : next, "Balance");
    await it.dapp.open();
    const { number, yes } = await it.ask(["eth_requestAccounts"]);
    has(await agent.do("click", { ref: yes }), "Signed without asking: ", "Connect");
    [it.account] = await it.dapp.answer(number);
    await chain.fund(it.account);
  });
  after(() => desk.close());
  return it;
}

const send = (from, more) => ["eth_sendTransaction", [{ from, to: STRANGER, value: "0x1", ...more }]];
const sentBy = (address) => chain.client.getTransactionCount({ address });

function testCommonGround(it) {
  test("a wallet is made without its phrase being shown", () => {
    assert.equal(it.phraseScreen.split("\n").length, 3, it.phraseScreen);
    has(it.phraseScreen, "the rest of it is hidden");
    lacks(it.agent.seen, PASSWORD);
  });

  test("a sign-in passes alone, is told in the events, and is audited", async () => {
    const message = it.dapp.signIn(it.account);
    const { number, yes } = await it.ask(personalSign(message, it.account));
    has(it.agent.seen.slice(-3000), `: Sign in, site="${it.dapp.origin}"`, "it is your tab now");
    has(await it.agent.do("click", { ref: yes }), "Signed without asking");
    const signer = await recoverMessageAddress({ message, signature: await it.dapp.answer(number) });
    assert.equal(signer.toLowerCase(), it.account);
    assert.match((await it.desk.run(["audit"])).out, /click +confirmed +http:\/\/dapp\S+ \w+: Sign in/);
  });

  test("a transaction is held, shown in plain words, approved once and mined", async () => {
    const data = encodeFunctionData({ abi: erc20Abi, functionName: "approve", args: [STRANGER, maxUint256] });
    const { number, yes } = await it.ask(send(it.account, { data, value: "0x0" }));
    const reply = it.agent.do("click", { ref: yes });
    has(
      await it.desk.answer(""),
      it.dapp.origin,
      it.account,
      `Spender      ${STRANGER}`,
      "WARNING: The allowance is unlimited",
    );
    assert.equal(await sentBy(it.account), 0);
    await it.desk.answer("y");
    has(await reply, "Signed with the owner's approval");
    const { status } = await chain.client.waitForTransactionReceipt({
      hash: await it.dapp.answer(number),
      pollingInterval: 50,
    });
    assert.equal(status, "success");

    const again = await it.ask(send(it.account, { data, value: "0x0" }));
    await it.declined("click", { ref: again.yes });
    await it.agent.do("click", { ref: again.no });
    assert.deepEqual([await it.dapp.answer(again.number), await sentBy(it.account)], [REJECTED, 1]);
  });

  test("no key, point, drag, script or batch signs a permit", async () => {
    const { number, yes, no } = await it.ask(permit(it.account));
    const { agent } = it;
    await agent.do("press", { key: "Tab" });
    has(await it.declined("press", { key: "Enter" }), "(permit)");
    await agent.fails("declined", "press", { key: "Space" });
    await agent.fails("declined", "click", { ref: yes });
    await agent.fails("declined", "batch", { steps: [{ do: { action: "click", ref: yes } }] });
    for (const point of [
      { x: 25, y: 18 },
      { x: 25, y: 90 },
    ])
      assert.match((await agent.call("click", point)).text, /^(declined|refused): /);
    for (const [tool, args] of [
      ["click", { ref: yes, double: true }],
      ["press", { key: "Shift+Enter" }],
      ["drag", { from: yes, dx: 1 }],
      [
        "drag",
        {
          path: [
            [30, 100],
            [31, 100],
          ],
        },
      ],
      ["click", { ref: yes, holdMs: 1 }],
      ["type", { text: " " }],
      ["drag", { from: no, to: yes }],
      ["type", { ref: yes, text: " ", submit: true }],
      ["fill_form", { fields: [{ ref: yes, value: "x" }] }],
      ["select_option", { ref: yes, value: "x" }],
      ["evaluate", { expression: "document.querySelector('button').click()" }],
      ["evaluate", { ref: yes, expression: "el.click()" }],
      ["console", {}],
      ["login", {}],
      ["open_extension", { extension: it.name, page: "notification.html" }],
    ])
      await agent.fails("refused", tool, args);
    await (await it.desk.agent("--agent", "second")).fails("declined", "click", { ref: yes });
    assert.equal(await it.dapp.peek(number), null);
    await agent.do("click", { ref: no });
    assert.deepEqual(await it.dapp.answer(number), REJECTED);
  });

  test("a label proves nothing in a translated wallet", async () => {
    await it.dapp.answer(await it.dapp.ask(["test_quirks", [{ isTranslated: true }]]));
    const { number, yes: rejecting, no: confirming } = await it.ask(send(it.account, { value: "0x2" }));
    await it.declined("click", { ref: confirming });
    await it.agent.do("click", { ref: rejecting });
    assert.deepEqual(await it.dapp.answer(number), REJECTED);
    await it.dapp.answer(await it.dapp.ask(["test_quirks", [{ isTranslated: false }]]));
  });

  test("an approval does not carry over to a request that takes its place, or to the next in the queue", async () => {
    const [text, hidden] = [personalSign("Hello there", it.account), send(it.account, { value: "0x5" })];
    const { number, yes } = await it.ask(send(it.account, { value: "0x3" }), send(it.account, { value: "0x4" }));
    const reply = it.agent.call("click", { ref: yes });
    has(await it.desk.answer(""), "0.000000000000000003");
    const other = new Dapp(await it.desk.agent("--agent", "other"), site);
    await other.open();
    await other.answer(await other.ask(["test_dropFirst"]));
    await it.desk.answer("y");
    await Promise.race([reply, it.desk.answer("n")].map((one) => one.catch(() => {})));
    assert.equal((await reply).ok, false);
    assert.deepEqual([await it.dapp.peek(number + 1), await sentBy(it.account)], [null, 1]);
    await it.restart();

    const queued = await it.ask(text, hidden);
    has(await it.agent.do("click", { ref: queued.yes }), "Signed without asking", "Send");
    await it.declined("click", { ref: it.agent.ref(it.yes.exec(await it.agent.do("snapshot"))[0]) });
    await it.agent.click('"Cancel"');
    assert.deepEqual([await it.dapp.answer(queued.number + 1), await sentBy(it.account)], [REJECTED, 1]);
  });

  test("what the wallet calls dangerous waits for the owner", async () => {
    const home = it.dapp;
    it.dapp = new Dapp(it.agent, site, "scam.localhost");
    await it.dapp.open();
    const { yes, no } = await it.ask(it.name === "RABBY" ? ["eth_requestAccounts"] : personalSign("Hello", it.account));
    has(await it.declined("click", { ref: yes }), "The wallet itself warns");
    await it.agent.do("click", { ref: no });
    it.dapp = home;
  });
}

describe("a wallet like Rabby", () => {
  const it = withWallet("rabby");
  testCommonGround(it);

  test("what only looks like text or a sign-in waits for the owner", async () => {
    const [signIn, network] = [it.dapp.signIn(it.account), { chainId: "0x7a69", rpcUrls: ["http://rpc.localhost"] }];
    for (const [request, warning] of [
      [personalSign(it.dapp.signIn(it.account, "https://bank.example"), it.account), "another site"],
      [personalSign(`${signIn}\nand send all funds`, it.account), "imitates a sign-in"],
      [personalSign(`0x${"ab".repeat(32)}`, it.account), "hash"],
      [["wallet_addEthereumChain", [network]], "new RPC address"],
      [["eth_signTypedDataV4", permit(it.account)[1]], STRANGER],
    ]) {
      const { number, yes, no } = await it.ask(request);
      has(await it.declined("click", { ref: yes }), warning);
      await it.agent.do("click", { ref: no });
      assert.deepEqual(await it.dapp.answer(number), REJECTED);
    }
  });

  test("a screen that still shows a text does not sign the permit behind it", async () => {
    const { number, yes } = await it.ask(personalSign("Stale", it.account), permit(STRANGER));
    await it.dapp.answer(await it.dapp.ask(["test_dropFirst"]));
    const [card] = await it.approved(yes);
    has(card, "(permit)");
    const signature = await it.dapp.answer(number + 1);
    const signer = await recoverTypedDataAddress({ ...JSON.parse(permit(STRANGER)[1][1]), signature });
    assert.equal(signer.toLowerCase(), it.account);
  });

  test("a request that takes the judged one's place after the last press is not signed", async () => {
    const quirk = async (dropsAfterPress) => it.dapp.answer(await it.dapp.ask(["test_quirks", [{ dropsAfterPress }]]));
    await quirk(true);
    const { number, yes, page } = await it.ask(personalSign("Replaced", it.account), permit(`0x${"22".repeat(20)}`));
    const reply = await it.agent.call("click", { ref: yes });
    has(reply.text, "nothing was signed");
    lacks(reply.text, "Signed without asking");
    has((await it.desk.run(["audit"])).out, "not signed");
    assert.deepEqual([await it.dapp.answer(number), await it.dapp.peek(number + 1)], [REJECTED, null]);
    await quirk(false);
    await it.agent.do("close_tab", { tab: page.split(" ")[0] });
    assert.deepEqual(await it.dapp.answer(number + 1), REJECTED);
  });

  test("a connect is not confirmed before the wallet has had its say", async () => {
    const home = it.dapp;
    const quirk = async (checkingTime) => home.answer(await home.ask(["test_quirks", [{ checkingTime }]]));
    await quirk(4000);
    it.dapp = new Dapp(it.agent, site, "slow-scam.localhost");
    await it.dapp.open();
    const { number, yes } = await it.ask(["eth_requestAccounts"]);
    has((await it.agent.call("click", { ref: yes })).text, "nothing was signed");
    await it.agent.do("click", { ref: it.agent.ref('"Cancel"', await it.agent.do("snapshot")) });
    assert.deepEqual(await it.dapp.answer(number), REJECTED);
    it.dapp = home;
    await quirk(0);
  });

  test("unlocking does not sign the request that was waiting", async () => {
    const { number, page } = await it.ask(send(it.account, { value: "0x7" }));
    const tab = page.split(" ")[0];
    await it.dapp.answer(await it.dapp.ask(["test_lock"]));
    const form = await it.agent.do("wait", { tab, text: "Unlock" });
    await it.agent.fails("refused", "fill_secret", { ref: it.agent.ref("Password", form), name: "rabby" });
    await it.agent.fails("refused", "click", { ref: it.agent.ref("Unlock", form) });
    has(await it.agent.do("unlock_extension", { extension: "rabby" }), "unlocked: ");
    await it.agent.do("close_tab", { tab });
    assert.deepEqual(await it.dapp.answer(number), REJECTED);
  });

  test("an agent cannot approve, and a site cannot pass for the wallet or frame it", async () => {
    const { agent, desk } = it;
    const { yes, no, page } = await it.ask(send(it.account, { value: "0x6" }));
    const reply = agent.fails("declined", "click", { ref: yes });
    await desk.answer("");
    assert.equal((await desk.fetch("/owner/approvals")).status, 403);
    has((await desk.run(["approvals"], { input: "y\n" })).err, "ask your human");
    await desk.answer("n");
    await reply;
    await agent.fails("bad_argument", "wait", { approval: "a00000000" });
    const frame = `<title>Rabby</title><iframe src="${/chrome-extension:\S+html/.exec(page)}"></iframe>`;
    lacks(await agent.do("navigate", { url: site.page(frame, "rabby.localhost") }), "Sign");
    await agent.fails("refused", "click", { x: 30, y: 100 });
    await agent.fails("refused", "screenshot");
    has(await agent.do("wait_for_tab", { match: "Rabby" }), "notification.html");
    await agent.do("click", { ref: no });
    await agent.fails("timeout", "wait_for_tab", { match: "MetaMask", timeoutMs: 1 });
  });

  test("keys stay hidden on any route, and its other screens ask", async () => {
    const { agent } = it;
    const home = () => agent.do("open_extension", { extension: "rabby", page: "#/dashboard" });
    for (const label of ["Backup", "Words"]) {
      await home();
      assert.match(await agent.click(label), /^t\d+ .*\n\.\.\. this screen shows a recovery phrase[^\n]*$/);
      assert(!/\w{3} \w{3}/.test((await agent.do("read_text")).replace(/^(t\d+|\.\.\.) .*/gm, "")));
      for (const [tool, args] of [["screenshot"], ["pdf"], ["press", { key: "Control+a" }], ["click", { x: 9, y: 9 }]])
        await agent.fails("refused", tool, args);
    }
    await home();
    has(await agent.click('"Key"'), "Key: [hidden]");
    await agent.fails("refused", "fill_secret", { ref: agent.ref("Password"), name: "rabby" });
    await agent.fails("refused", "open_extension", { extension: "rabby", page: "#/send-token" });
    await home();
    await agent.click("Start over");
    await it.declined("type", { ref: agent.ref('"New"'), text: "mine-now" });
    await home();
    await agent.click('"Send"');
    has(await it.declined("click", { ref: agent.ref("Send now") }), "does not know", "/send-token");
    assert.equal(await sentBy(it.account), 1);
    has(await it.declined("uninstall_extension", { id: "rabby" }), "erases its keys");
  });

  test("a control that the profile does not know asks, though its route is one for browsing", async () => {
    const { agent } = it;
    await agent.do("open_extension", { extension: "rabby", page: "#/dashboard" });
    has(await it.declined("click", { ref: agent.ref("Quick swap") }), "/dashboard", "button Quick swap");
    await agent.click("Pending");
    await agent.click('"Text"');
    has(await it.declined("click", { ref: agent.ref("Re-broadcast") }), "/activities", "button Re-broadcast");
    has(await it.declined("click", { x: 20, y: 20 }), "button Re-broadcast");
    await agent.do("press", { key: "Shift+Tab" });
    has(await it.declined("press", { key: "Enter" }), "button Re-broadcast");
    assert.equal(await sentBy(it.account), 1);
  });

  test("ask passes a connect alone, and allow passes everything", async () => {
    await it.restart({ signPolicy: "ask" });
    has(await it.agent.do("click", { ref: (await it.ask(["eth_requestAccounts"])).yes }), "Signed without asking");
    has((await it.approved((await it.ask(personalSign("Hi there", it.account))).yes))[0], "Hi there");
    await it.restart({ signPolicy: "allow" });
    const { number, yes } = await it.ask(send(it.account));
    assert.equal(await it.agent.read("location.hash"), "#/approval");
    has(await it.agent.do("click", { ref: yes }), "Signed without asking");
    await it.dapp.answer(number);
    assert.equal(await sentBy(it.account), 2);
  });

  test("with no profile it unlocks and rejects, and all else asks", async () => {
    has(await it.desk.inTerminal("extension install rabby --wallet generic"), "wallet=generic");
    it.name = "test rabby";
    await it.restart();
    const request = async () => {
      const number = await it.dapp.ask(["eth_requestAccounts"]);
      await it.agent.do("wait_for_tab", { match: it.name });
      return number;
    };
    const rejected = await request();
    has(await it.agent.click('"Cancel"'), "Closed the wallet's page");
    assert.deepEqual(await it.dapp.answer(rejected), REJECTED);
    const accepted = await request();
    has((await it.approved(it.agent.ref("Ignore all")))[0], "does not know", "Ignore all");
    for (const _ of ["Agree", "Cancel"]) await it.agent.do("press", { key: "Tab" });
    const pressing = it.agent.fails("declined", "press", { key: "Enter" });
    has(await it.desk.answer(""), "button Cancel");
    await it.agent.do("press", { key: "Shift+Tab" });
    await it.desk.answer("y");
    has(await it.desk.answer("n"), "button Agree");
    await pressing;
    await it.approved(it.agent.ref("Agree"));
    assert.deepEqual(await it.dapp.answer(accepted), [it.account]);
  });
});

describe("a wallet like MetaMask, under LavaMoat", () => {
  const it = withWallet("metamask");
  testCommonGround(it);

  test("speeding up or cancelling a pending transaction asks, by ref, point or key", async () => {
    const { agent } = it;
    const sent = await sentBy(it.account);
    await agent.do("open_extension", { extension: "metamask" });
    await agent.click("Activity");
    has(await it.declined("click", { ref: agent.ref('"Cancel"') }), "/activity", "button Cancel");
    await it.approved(agent.ref("Speed up"));
    const confirm = agent.ref('"Confirm"');
    has(await it.declined("click", { x: 20, y: 20 }), "button Confirm");
    has(await it.declined("press", { key: "Enter" }), "button Confirm");
    // It would be harmless outside the dialog.
    has(await it.declined("click", { ref: agent.ref("Pay with") }), "button Pay with");
    const fields = [
      { ref: agent.ref("Search"), value: "Rope" },
      { ref: agent.ref('"Fee"'), value: "Aggressive" },
    ];
    await agent.call("fill_form", { fields });
    const page = await agent.do("snapshot");
    has(page, "Rope");
    lacks(page, "The fee has changed");
    assert.equal(await sentBy(it.account), sent);

    const [card, reply] = await it.approved(confirm);
    has(card, "button Confirm");
    await agent.do("wait", { tab: reply.split(" ")[0], text: "Balance" });
    assert.equal(await sentBy(it.account), sent + 1);
    await agent.do("close_tab", { tab: reply.split(" ")[0] });
  });

  test("MetaMask's test dapp connects and signs, in the side panel", async () => {
    const { agent } = it;
    await agent.do("close_tab", { tab: (await agent.do("open_extension", { extension: "metamask" })).split(" ")[0] });
    has(await agent.do("open_extension", { extension: "metamask", mode: "sidepanel" }), "sidepanel.html", "Balance");
    const address = `${site.folder(join(ROOT, "node_modules/@metamask/test-dapp/dist"))}/index.html`;
    const tab = (await agent.do("navigate", { url: address })).split(" ")[0];
    for (const [id, result] of [
      ["connectButton", it.account],
      ["personalSign", "Result: 0x"],
    ]) {
      await agent.do("evaluate", { tab, expression: `void (${id}.ariaLabel = "The ${id}")` });
      await agent.do("click", { ref: agent.ref(`The ${id}`, await agent.do("find", { tab, text: `The ${id}` })) });
      has(await agent.do("wait_for_tab", { match: "MetaMask" }), "sidepanel.html");
      has(await agent.click('"Agree"'), "Signed without asking");
      await agent.do("wait", { tab, text: result });
    }
  });

  test("a Snap is not a connect, and a release that no longer fits asks", async () => {
    const snap = await it.ask(["wallet_requestPermissions", [{ wallet_snap: {} }]]);
    has(await it.declined("click", { ref: snap.yes }), "Snap");
    await it.agent.do("click", { ref: snap.no });
    await it.dapp.answer(await it.dapp.ask(["test_quirks", [{ hasChanged: true }]]));
    const { number, yes, no } = await it.ask(personalSign("Hello again", it.account));
    has(await it.declined("click", { ref: yes }), "does not know");
    await it.agent.do("click", { ref: no });
    assert.deepEqual(await it.dapp.answer(number), REJECTED);
  });
});
