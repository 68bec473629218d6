type WalletFacts = never;
