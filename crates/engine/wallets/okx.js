/** @type {WalletProfile} */
export const profile = {
  name: "OKX",
  id: "mcohilncbfahbmgdjkbpemcciiolgcge",
};
