/** @type {WalletProfile} */
export const profile = {
  name: "Phantom",
  id: "bfnaelmomeimhlpmgjnjophhpkkoljpa",
};
