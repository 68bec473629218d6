/** @type {WalletProfile} */
export const profile = {
  name: "Coinbase",
  id: "hnfanknocfeofbddgcijnmhnfnkdnaad",
  password: "[data-testid=unlock-with-password]",
  harmless:
    "[data-testid=unlock-wallet-button], [data-testid=deny-authorize-button], [data-testid=request-cancel-button]",
};
