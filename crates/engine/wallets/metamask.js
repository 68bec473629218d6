/** @satisfies {WalletReader} */ ({
  async read() {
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
  },
});
