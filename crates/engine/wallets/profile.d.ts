/** Routes are what follows `#` in a wallet's address. One that ends in `*` is a prefix. The rest are CSS selectors. */
type WalletProfile = {
  name: string;
  /** In the Chrome Web Store. */
  id: string;
  /** The pages that tools may open. The first is the one for a tab. The default is the manifest's. */
  pages?: string[];
  /** Routes that tools may open. Input there asks the owner unless it goes to one of `harmless`. */
  browsing?: string[];
  /** Controls on those routes that cannot sign, send, or change how the wallet is guarded. None counts in a dialog. */
  harmless?: string[];
  /** Routes on which all input is harmless while the wallet is new. */
  onboarding?: string[];
  /** Routes that show a recovery phrase or a private key. */
  keys?: string[];
  /** The field and the button that unlock it. Without them, it is unlocked on its home page only. */
  unlock?: string;
  /** The fields for a new wallet's password. */
  newPassword?: string;
  /** Controls that only reject a request, move between requests, close a dialog or lock the wallet. */
  reject?: string;
  /** The controls that lead past a recovery phrase. Nothing else of such a screen is shown. */
  pastKeys?: string;
  /** The steps of agreeing to a request. The furthest that is ready is pressed, and the last one signs. */
  confirm?: string[];
  /** Shows when the wallet warns of the request. */
  alarm?: string;
  /** Shows while the wallet is still checking the request, if its steps are enabled before it could warn. */
  checking?: string;
  /** What is not harmless even within one of `harmless`, or during onboarding. The steps never are. */
  never?: string;
};

/** What a profile's `read` gives. It runs in the wallet's own page, and throws if the wallet is not as it expects. */
type WalletState = {
  isNew: boolean;
  isLocked: boolean;
  /** Unlocking on this page agrees to no request. */
  mayUnlock: boolean;
  /** It is still checking a request, or sending one off. */
  isBusy: boolean;
  /** The request that this page would confirm. */
  request: WalletRequest | null;
  /** Set once the profile's `pin` holds in this page. */
  pin?: WalletPin;
};

/**
 * A wallet whose page confirms whichever request is next needs a function `pin(id)`. Marlin reloads the page and runs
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
