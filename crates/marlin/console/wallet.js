// The cards for wallets and extensions.
