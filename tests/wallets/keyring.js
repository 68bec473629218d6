// The wallet's service worker: its keys, its queue of requests, and the signing.

import { createWalletClient, http, toHex } from "viem";
import { english, generateMnemonic, mnemonicToAccount } from "viem/accounts";

const KINDS = {
  eth_requestAccounts: ["Connect", "wallet_requestPermissions"],
  wallet_requestPermissions: ["Connect", "wallet_requestPermissions"],
  personal_sign: ["SignText", "personal_sign"],
  eth_signTypedData_v4: ["SignTypedData", "eth_signTypedData"],
  eth_signTypedDataV4: ["SignTypedData", "eth_signTypedData"],
  eth_sendTransaction: ["SignTx", "transaction"],
  wallet_addEthereumChain: ["AddChain", "wallet_addEthereumChain"],
};
const queue = [];
const ports = new Set();
/** What a test has asked the wallet to be: translated, or a release that has changed. */
const quirks = {};
const connected = new Set();
let requestWindow = null;

const saved = () => chrome.storage.local.get();
const account = async () => mnemonicToAccount((await saved()).phrase);
const isUnlocked = async () => (await chrome.storage.session.get()).isUnlocked === true;
const tellPages = () => {
  for (const port of ports) port.postMessage({ changed: true });
};

async function carryOut({ method, params, origin }) {
  const signer = await account();
  if (method === "personal_sign") return signer.signMessage({ message: { raw: params[0] } });
  if (method === "eth_signTypedData_v4") return signer.signTypedData(JSON.parse(params[1]));
  if (method === "wallet_addEthereumChain") return null;
  if (method === "eth_sendTransaction") {
    const [{ to, data, value }] = params;
    const client = createWalletClient({ account: signer, transport: http(RPC) });
    return client.sendTransaction({ to, data, value: BigInt(value ?? 0) });
  }
  connected.add(origin);
  return [signer.address.toLowerCase()];
}

/** With no id it answers the head of the queue, whatever the page that calls it shows. */
async function answer(isAccepted, id) {
  const [request] = queue.splice(id ? queue.findIndex((other) => other.id === id) : 0, 1);
  request?.done(isAccepted ? { result: await carryOut(request) } : { error: { code: 4001 } });
  if (queue.length === 0 && requestWindow) {
    const closing = requestWindow;
    requestWindow = null;
    await chrome.windows.remove((await closing).id);
  }
  tellPages();
}

/** As when the owner, or a lost focus, takes a request away behind the page's back. */
const dropFirst = () => queue.shift().done({ error: { code: 4001 } });

const controller = {
  isBooted: async () => "phrase" in (await saved()),
  isUnlocked,
  newPhrase: () => generateMnemonic(english),
  async boot(phrase, password) {
    await chrome.storage.local.set({ phrase, password });
    await chrome.storage.session.set({ isUnlocked: true });
  },
  async unlock(password) {
    await chrome.storage.session.set({ isUnlocked: password === (await saved()).password });
    return isUnlocked();
  },
  keys: async () => [(await saved()).phrase, toHex((await account()).getHdKey().privateKey)],
  finishOnboarding: () => chrome.storage.local.set({ isOnboarded: true }),
  quirks: () => quirks,
  getCustomTestnetList: () => [{ id: 31337, rpcUrl: RPC }],
  answer,
  resolveApproval: (_result, _isForced, id) => (id && id !== queue[0]?.id ? undefined : answer(true)),
  // Rabby's page has work of its own to wait for between the press and the confirmation.
  prepare: () => quirks.dropsAfterPress && dropFirst(),
  sendAll: (to) => carryOut({ method: "eth_sendTransaction", params: [{ to, value: 1 }] }),
  getApproval() {
    const [{ id, origin, method, params, from } = {}] = queue;
    const data = { approvalComponent: KINDS[method]?.[0], account: { address: from } };
    const rest =
      data.approvalComponent === "Connect" ? { params: { origin } } : { origin, params: { method, data: params } };
    return id ? { id, data: { ...data, ...rest } } : null;
  },
  async getState() {
    const securityAlertResponse = (origin) => ({ result_type: origin.includes("scam") ? "Malicious" : "Benign" });
    const dataOf = ({ id, method, params, from, origin }) =>
      ({
        Connect: () => ({ permissions: params?.[0] ?? { "endowment:caip25": {} } }),
        SignText: () => ({ from, data: params[0], securityAlertResponse: securityAlertResponse(origin) }),
        SignTypedData: () => ({ from, data: params[1] }),
        SignTx: () => ({ txId: id }),
        AddChain: () => ({ chainId: params[0].chainId, rpcUrl: params[0].rpcUrls[0] }),
      })[KINDS[method][0]]();
    const approval = (request) => ({
      id: request.id,
      origin: request.origin,
      type: KINDS[request.method][1],
      requestData: dataOf(request),
    });
    return {
      isUnlocked: await isUnlocked(),
      completedOnboarding: (await saved()).isOnboarded === true,
      pendingApprovals: Object.fromEntries(queue.map((request) => [request.id, approval(request)])),
      transactions: queue.map(({ id, params }) => ({ id, chainId: "0x7a69", txParams: params?.[0] })),
      networkConfigurationsByChainId: { "0x7a69": { chainId: "0x7a69", rpcEndpoints: [{ url: RPC }] } },
    };
  },
};

chrome.runtime.onConnect.addListener((port) => {
  ports.add(port);
  port.onDisconnect.addListener(() => ports.delete(port));
  port.onMessage.addListener(async ({ data: { ident, data } }) => {
    const res = await controller[data.method](...data.params);
    if (ports.has(port)) port.postMessage({ _type_: "ETH_WALLET_response", data: { ident, res } });
  });
});

async function serve({ method, params }, origin) {
  if (method === "test_quirks") return { result: Object.assign(quirks, params[0]) };
  if (method === "test_lock") return { result: await chrome.storage.session.clear().then(tellPages) };
  if (method === "test_dropFirst") return { result: dropFirst() ?? null };
  if (method === "eth_accounts")
    return { result: connected.has(origin) ? [(await account()).address.toLowerCase()] : [] };
  if (!KINDS[method])
    return (
      await fetch(RPC, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
      })
    ).json();
  const from = (await account()).address.toLowerCase();
  return new Promise((done) => {
    queue.push({ id: crypto.randomUUID(), origin, method, params, from, done });
    // MetaMask shows a request in a page of its own that is open anyway.
    if (KIND === "metamask" && ports.size > 0) tellPages();
    else requestWindow ??= chrome.windows.create({ url: "notification.html", type: "popup" });
  });
}

// One at a time, so that requests join the queue in the order in which they were made.
let last = Promise.resolve();
chrome.runtime.onMessage.addListener((request, { origin }, reply) => {
  last = last.then(async () => {
    serve(request, origin).then(reply);
    await saved();
  });
  return true;
});

chrome.windows.onRemoved.addListener(async (id) => {
  if ((await requestWindow)?.id !== id) return;
  requestWindow = null;
  for (const request of queue.splice(0)) request.done({ error: { code: 4001 } });
});
