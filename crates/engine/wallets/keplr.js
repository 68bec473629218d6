/** @type {WalletProfile} */
export const profile = {
  name: "Keplr",
  id: "dmkamcknogkgcdfhhbddcghachkejeap",
  keys: ["/wallet/show-sensitive*"],
};
