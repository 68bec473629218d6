/** @type {WalletProfile} */
export const profile = {
  name: "Coinbase",
  id: "hnfanknocfeofbddgcijnmhnfnkdnaad",
  reject: "[data-testid=deny-authorize-button], [data-testid=request-cancel-button]",
};
