/** @type {WalletProfile} */
export const profile = {
  name: "Rabby",
  id: "acmacodkjbdgmoleebolmdjonilkdbch",
  pages: ["index.html", "popup.html"],
  browsing: [
    "/dashboard",
    "/history",
    "/activities",
    "/receive",
    "/nft",
    "/switch-address",
    "/settings/sites",
    "/settings/switch-lang",
    "/new-user/success",
    "/new-user/ready",
  ],
  onboarding: ["/welcome", "/new-user/*"],
  keys: ["/settings/address-backup/*", "/new-user/backup-seed-phrase", "/mnemonics/create", "/sync"],
  password: ".unlock input#password",
  unlockRoute: "/unlock",
  newPassword: "input#password, input#confirmPassword",
  harmless:
    ".unlock button[type=submit], .approval .ant-btn-ghost, .approval .rabby-btn-ghost, .ant-drawer .space-y-12.mt-20 > div",
  pastKeys: "button.ant-btn-primary",
  confirm: [
    ".approval .security-tip .underline, .approval .security-level-tip .underline",
    ".approval div:has(> .ant-btn-ghost) .ant-btn-primary",
    ".approval .bg-blue-light > button:first-child, .approval .action-buttons > .ant-btn-primary:not(.rabby-btn-ghost, .ant-btn-background-ghost), .approval .rabby-btn-ghost + .ant-btn-primary",
  ],
  alarm: ".security-tip:not(.warning), .security-level-tip:has(> .icon-level)",
  never: ".approval, .ant-drawer footer",
};

/** @returns {Promise<WalletState>} */
export async function read() {
  const { chrome } = /** @type {any} */ (globalThis);
  const port = chrome.runtime.connect({ name: "tab" });
  /** @param {string} method @param {unknown[]} params @returns {Promise<any>} */
  const ask = (method, ...params) =>
    new Promise((done, fail) => {
      port.onMessage.addListener((/** @type {any} */ { data }) => {
        if (data?.ident === method) data.err ? fail(new Error(data.err.message)) : done(data.res);
      });
      const data = { type: "controller", method, params };
      port.postMessage({ _type_: "ETH_WALLET_request", data: { ident: method, data } });
    });
  try {
    const [approval, isBooted, isUnlocked] = await Promise.all(
      ["getApproval", "isBooted", "isUnlocked"].map((name) => ask(name)),
    );
    const { approvalComponent: kind = "", params, account } = approval?.data ?? {};
    const state = {
      isNew: isBooted === false,
      isLocked: !!isBooted && !isUnlocked,
      isBusy: kind.endsWith("Waiting"),
      request: null,
    };
    // Any view confirms whatever is at the head of the queue, so a second one could outlive the request that it shows.
    const views = chrome.extension
      .getViews()
      .filter((/** @type {Window} */ view) => view.location.pathname === "/notification.html");
    if (!kind || state.isBusy || views.length !== 1 || views[0] !== window) return state;

    const request = { id: approval.id, origin: approval.data.origin ?? params.origin, account: account?.address };
    if (kind === "Connect") return { ...state, request: { ...request, method: "connect", content: ["eth_accounts"] } };
    const expected = { SignText: "personal_sign", SignTx: "eth_sendTransaction", AddChain: "wallet_addEthereumChain" };
    const method = (expected[/** @type {"SignTx"} */ (kind)] ?? params.method) === params.method ? params.method : kind;
    const content = params.data[/^eth_signTypedData_v[34]$/.test(method) ? 1 : 0];
    const custom = kind === "AddChain" ? await ask("getCustomTestnetList") : [];
    const knownChains = custom.map((/** @type {any} */ chain) => ({ id: chain.id, rpcs: [chain.rpcUrl] }));
    return { ...state, request: { ...request, method, content, knownChains } };
  } finally {
    port.disconnect();
  }
}
