/** @satisfies {WalletReader} */ ({
  async read() {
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
        // In a request's window, unlocking agrees to whatever is at the head of the queue.
        mayUnlock: !kind || location.pathname !== "/notification.html",
        isBusy: kind.endsWith("Waiting"),
        request: null,
        pin: chrome.runtime.marlinPin,
      };
      // Every view shows the head of the queue, and a second one could outlive the request that it shows.
      const views = chrome.extension
        .getViews()
        .filter((/** @type {Window} */ view) => view.location.pathname === "/notification.html");
      if (!kind || state.isBusy || views.length !== 1 || views[0] !== window) return state;

      const request = { id: approval.id, origin: approval.data.origin ?? params.origin, account: account?.address };
      if (kind === "Connect")
        return { ...state, request: { ...request, method: "connect", content: ["eth_accounts"] } };
      // Rabby takes a method in other spellings too. Of those, all arguments are shown.
      /** @type {Record<string, [string, number]>} */
      const known = {
        "SignText personal_sign": ["personal_sign", 0],
        "SignTypedData eth_signTypedData_v3": ["eth_signTypedData", 1],
        "SignTypedData eth_signTypedData_v4": ["eth_signTypedData", 1],
        "SignTx eth_sendTransaction": ["eth_sendTransaction", 0],
        "AddChain wallet_addEthereumChain": ["wallet_addEthereumChain", 0],
        "SwitchChain wallet_switchEthereumChain": ["wallet_switchEthereumChain", 0],
      };
      const [method, place] = known[`${kind} ${params.method}`] ?? [`${kind} ${params.method}`];
      const content = place === undefined ? params.data : params.data[place];
      const custom = kind === "AddChain" ? await ask("getCustomTestnetList") : [];
      const knownChains = custom.map((/** @type {any} */ chain) => ({ id: chain.id, rpcs: [chain.rpcUrl] }));
      return { ...state, request: { ...request, method, content, knownChains } };
    } finally {
      port.disconnect();
    }
  },

  /**
   * Rabby's page leaves out the third argument of `resolveApproval`, a request's ID, and so confirms the head of the
   * queue. Given one, its worker compares and confirms in a single step.
   */
  pin({ id, rejecting }) {
    const { runtime } = /** @type {any} */ (globalThis).chrome;
    /** @type {WalletPin} */
    const pinned = { id, outcome: "waiting" };
    const connect = runtime.connect.bind(runtime);
    let isReleased = false;

    runtime.connect = (/** @type {unknown[]} */ ...options) => {
      const port = connect(...options);
      const post = port.postMessage.bind(port);
      port.postMessage = (/** @type {any} */ message) => {
        const call = message.data?.data;
        if (!isReleased && call?.method === "resolveApproval" && !call.params[2]) {
          call.params[2] = id;
          // The worker answers alike whether or not the ID matched, so ask for the head too.
          const data = { type: "controller", method: "getApproval", params: [] };
          post({ ...message, data: { ident: "marlin-pin", data } });
        }
        post(message);
      };
      port.onMessage.addListener((/** @type {any} */ { data }) => {
        if (data?.ident !== "marlin-pin" || pinned.outcome !== "waiting") return;
        pinned.outcome = data.res?.id === id ? "confirmed" : "missed";
      });
      if (port.name === "notification" && !isReleased) runtime.marlinPin = pinned;
      return port;
    };

    // The owner may go on to later requests in this page. Of its controls, an agent alone can click only those that reject.
    const release = (/** @type {MouseEvent} */ { isTrusted, target }) => {
      if (!isTrusted || /** @type {Element} */ (target).closest(rejecting)) return;
      isReleased = true;
      runtime.marlinPin = undefined;
    };
    document.addEventListener("click", release, true);
  },
});
