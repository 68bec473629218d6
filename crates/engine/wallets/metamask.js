/** @type {WalletProfile} */
export const profile = {
  name: "MetaMask",
  id: "nkbihfbeogaeaoehlefnkodbefgpgknn",
  pages: ["home.html", "popup.html", "sidepanel.html"],
  browsing: ["/", "/activity", "/account-list", "/asset/*", "/permissions", "/lock", "/onboarding/completion"],
  harmless: [
    "[data-testid^=account-overview__][data-testid$=-tab]",
    "[data-testid=bottom-nav-home], [data-testid=bottom-nav-activity]",
    "[data-testid=eth-overview-send], [data-testid=eth-overview-swap], [data-testid=eth-overview-bridge]",
    "[data-testid=account-menu-icon], [data-testid=account-options-menu-button], [data-testid=app-header-copy-button]",
    "[data-testid=multichain-token-list-button], [data-testid=activity-list-item], .multichain-account-cell",
    "[data-testid=onboarding-complete-done]",
  ],
  onboarding: ["/onboarding/*"],
  keys: [
    "/seed*",
    "/multichain-account-private-key-list*",
    "/sync-accounts*",
    "/onboarding/reveal-recovery-phrase",
    "/onboarding/review-recovery-phrase",
    "/onboarding/confirm-recovery-phrase",
  ],
  unlock: "[data-testid=unlock-password], [data-testid=unlock-submit]",
  newPassword: "[data-testid=create-password-new-input], [data-testid=create-password-confirm-input]",
  reject:
    "[data-testid=cancel-btn], [data-testid=page-container-footer-cancel], [data-testid=confirm-footer-cancel-button], [data-testid=confirmation-cancel-button], [data-testid=confirm-nav__reject-all], [data-testid=confirm-nav__next-confirmation], [data-testid=confirm-nav__previous-confirmation], [data-testid=drawer-close-button], [data-testid=global-menu-lock]",
  pastKeys: "[data-testid=recovery-phrase-remind-later]",
  confirm: [
    ".confirm-scroll-to-bottom__button",
    "[data-testid=confirm-btn], [data-testid=page-container-footer-next], [data-testid=confirm-footer-button], [data-testid=confirmation-submit-button]",
  ],
  alarm: "[data-testid=confirm-banner-alert]",
  // A pending transaction's row holds Speed up and Cancel, and an account's row holds its menu.
  never:
    "[data-testid=confirm-alert-modal-submit-button], [data-testid=activity-list-item] button, [data-testid=multichain-account-cell-end-accessory]",
};

/** @returns {Promise<WalletState>} */
export async function read() {
  const { metamask } = await /** @type {any} */ (globalThis).stateHooks.getCleanAppState();
  // Some releases give the state controller by controller.
  const all = metamask.pendingApprovals ? metamask : Object.assign({}, ...Object.values(metamask));
  /** @type {any[]} */
  const pending = Object.values(all.pendingApprovals).filter((/** @type {any} */ { type }) => type !== "unlock");
  const state = {
    isNew: all.completedOnboarding === false,
    isLocked: all.isUnlocked === false && all.completedOnboarding !== false,
    mayUnlock: true,
    isBusy: false,
    request: null,
  };
  const [, screen, id] = location.hash.replace(/^#\/?/, "/").split(/[/?]/);
  const shown = id ? pending.filter((approval) => approval.id === id) : pending;
  if (shown.length !== 1 || !/^(connect|confirm)/.test(screen)) return state;

  const [{ type, origin, requestData: data }] = shown;
  const transaction = all.transactions?.find((/** @type {any} */ other) => other.id === data?.txId);
  const signature = all.signatureRequests?.[shown[0].id];
  const alert = (transaction ?? signature ?? data)?.securityAlertResponse ?? data?.securityAlertResponse;
  const verdict = (all.signatureSecurityAlertResponses?.[alert?.securityAlertId] ?? alert)?.result_type;
  /** @type {Record<string, () => [string, unknown]>} */
  const readers = {
    wallet_requestPermissions: () => ["connect", Object.keys(data.permissions)],
    personal_sign: () => [type, data.data],
    eth_signTypedData: () => [type, data.data],
    transaction: () => ["eth_sendTransaction", transaction.txParams],
    wallet_addEthereumChain: () => [type, { chainId: data.chainId, rpcUrls: [data.rpcUrl] }],
    wallet_switchEthereumChain: () => [type, { chainId: data.toNetworkConfiguration.chainId }],
  };
  const [method, content] = readers[type]?.() ?? [type, data];
  const knownChains = Object.values(all.networkConfigurationsByChainId).map((/** @type {any} */ chain) => ({
    id: chain.chainId,
    rpcs: chain.rpcEndpoints.map((/** @type {any} */ endpoint) => endpoint.url),
  }));
  const request = {
    id: shown[0].id,
    origin,
    account: transaction?.txParams.from ?? data?.from,
    chainId: (transaction ?? signature)?.chainId,
    method,
    content,
    isFlagged: ![undefined, "Benign", "NotApplicable"].includes(verdict),
    knownChains,
  };
  return { ...state, isBusy: ["loading", "CheckingChain"].includes(verdict), request };
}
