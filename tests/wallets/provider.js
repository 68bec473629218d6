// What a site sees of the wallet.

let count = 0;
const provider = {
  isMetaMask: true,
  isConnected: () => true,
  on() {},
  removeListener() {},
  request: ({ method, params }) =>
    new Promise((done, fail) => {
      const number = ++count;
      addEventListener("message", ({ data }) => {
        if (data.answers === number) data.error ? fail(data.error) : done(data.result);
      });
      postMessage({ asks: number, method, params });
    }),
};
window.ethereum = provider;
const info = { uuid: "00000000-0000-4000-8000-000000000000", name: "Test wallet", icon: "data:,", rdns: "test.wallet" };
const announce = () => dispatchEvent(new CustomEvent("eip6963:announceProvider", { detail: { info, provider } }));
addEventListener("eip6963:requestProvider", announce);
