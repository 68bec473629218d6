/** @type {WalletProfile} */
export const profile = {
  name: "Backpack",
  id: "aflkmfhebedbjioipglgcbcmnbpgliof",
};
