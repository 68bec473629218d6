type PageDialog = { kind: string; message: string; suggestion: string };

type TabSummary = {
  id: number;
  title: string;
  url: string;
  agent: string | null;
  takenOver: boolean;
  scripted: boolean;
  dialog: PageDialog | null;
};

type Card = { id: string; agent: string; tab: number | null; expires: number } & (
  | { kind: "upload"; origin: string; files: { path: string; bytes: number | null }[] }
  | { kind: "act"; account: string; origin: string; summary: string; details: string }
  | { kind: "credentials"; origin: string; username: string | null; rejected: boolean }
  | { kind: "fill"; origin: string; target: string | null; fields: string[]; planted: string[]; takesMore: boolean }
  | { kind: "permission"; origin: string; purpose: string; lasting: boolean }
  | { kind: "certificate"; origin: string; problem: string; subject: string; issuer: string; fingerprint: string }
  | { kind: "code"; origin: string }
  | { kind: "script"; site: string; script: string }
  | { kind: "clearSite"; site: string }
  | { kind: "edit"; origin: string }
  | { kind: "help"; message: string; scripted: boolean }
  | WalletFacts
);

type ActivityEntry = {
  number: number;
  time: number;
  agent: string;
  tool: string;
  tab: number | null;
  target: string;
  at: [number, number] | null;
  failure: string | null;
};

type DeskState = { desk: string; tabs: TabSummary[]; cards: Card[]; activity: ActivityEntry[] };

type DeskSettings = Record<string, string | number | boolean | string[]>;

type ListOption = { label: string; selected: boolean; disabled: boolean };

type SecretBinding = { name: string; username: string | null; origins: string[] };

type AuditEntry = {
  time: string;
  agent: string;
  action: string;
  outcome: string;
  origin: string | null;
  name?: string;
};

type Remark = { kind: "owner" | "text" | "call" | "result" | "notice" | "failure"; text: string; ok?: boolean };

type Transcript = { remarks: Remark[]; busy: boolean };

/** One message from the daemon. */
type News = {
  refused?: true;
  mayControl?: boolean;
  settings?: DeskSettings | null;
  saved?: string;
  state?: DeskState;
  choices?: ListOption[];
  secrets?: SecretBinding[];
  audit?: AuditEntry[];
  chat?: Transcript;
  installed?: string;
  opened?: number;
  problem?: string;
};

/** The part of the extension API that the side panel uses. */
declare const chrome: {
  tabs: {
    query(filter: object): Promise<{ id: number; url?: string; title?: string }[]>;
    update(id: number, change: object): Promise<unknown>;
    onActivated: { addListener(hear: () => void): void };
    onUpdated: { addListener(hear: () => void): void };
  };
};
