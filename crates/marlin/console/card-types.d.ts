type WalletFacts =
  | { kind: "sign"; wallet: string; action: string; rows: [string, string][]; warnings: string[] }
  | { kind: "removeWallet"; name: string; extension: string }
  | {
      kind: "install";
      name: string;
      version: string;
      extension: string;
      source: string | null;
      signed: boolean;
      replaces: boolean;
      permissions: string[];
    };
