/** A reader's file is one expression of this type. It runs in the wallet's own page. */
type WalletReader = {
  read(): Promise<WalletState>;
  /** For a profile with `needsPin`. `rejecting` is the profile's selector `reject`. */
  pin?(request: { id: string; rejecting: string }): void;
};

/** What `read` gives. That throws if the wallet is not as it expects. */
type WalletState = {
  isNew: boolean;
  isLocked: boolean;
  /** Unlocking on this page agrees to no request. */
  mayUnlock: boolean;
  /** It is still checking a request, or sending one off. */
  isBusy: boolean;
  /** The request that this page would confirm. */
  request: WalletRequest | null;
  /** Set once the reader's `pin` holds in this page. */
  pin?: WalletPin;
};

/**
 * A wallet whose page confirms whichever request is next needs the method `pin`. Marlin reloads the page and runs
 * it before the wallet's own scripts. From then on, Marlin's presses must confirm that request or none.
 */
type WalletPin = {
  id: string;
  /** `missed` if another request had taken its place when the page confirmed, so that nothing was signed. */
  outcome: "waiting" | "confirmed" | "missed";
};

type WalletRequest = {
  id: string;
  origin: string;
  account?: string;
  chainId?: unknown;
  /** `connect`, or a JSON-RPC method. */
  method: string;
  /** The names of the permissions, or the method's message, typed data, transaction or network. */
  content: unknown;
  isFlagged?: boolean;
  knownChains?: { id: unknown; rpcs: string[] }[];
};
