/** @type {WalletProfile} */
export const profile = {
  name: "Phantom",
  id: "bfnaelmomeimhlpmgjnjophhpkkoljpa",
  password: "[data-testid=unlock-form-password-input]",
  harmless: "[data-testid=unlock-form-submit-button]",
};
