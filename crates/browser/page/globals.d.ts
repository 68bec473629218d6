/** The event name on which `watchTimers` listens. */
declare const CHANNEL: string;

/** A binding that exists in Marlin's isolated world only. */
declare function reportToMarlin(json: string): void;

type Copied = { text: string; html: string };

/** What a document tells the daemon unasked. `reports.rs` reads it. */
type PageReport =
  | { kind: "password"; value: string; isPublic: boolean }
  | { kind: "input" | "edited" | "submitted" | "storageChanged" | "named" }
  | { kind: "getForm"; action: string }
  | { kind: "message"; origin: string }
  | { kind: "arrived"; items: string[] }
  | ({ kind: "copied" } & Copied);

/** `generated` is what style sheets add, such as a link's address. */
type Printout = { text: string; generated: string };

type Point = { x: number; y: number };

type Obstacle =
  | { kind: "gone" | "hidden" | "disabled" | "readonly" | "notField" | "unfocusable" }
  | { kind: "covered"; role: string; name: string; lasting: boolean };

/** What was last known of a node. */
type Twin = {
  node: Node;
  element: Element | null;
  parent: Twin | null;
  kind: "field" | "custom" | "plain";
  /** Its place in the flat tree, or -1 if it is new. */
  index: number;
  /** How many nodes it has, with itself. */
  size: number;
  isSeen: boolean;
  /** It is not seen though its parent is, so it is where hidden content would come back. */
  isHiddenRoot: boolean;
  /** It is seen, or has no box of its own in a parent that shows its children. */
  showsChildren: boolean;
  /** A field's value, or else whether it has become a component. */
  state: string | boolean;
  /** When last visited, it was off screen and either in the flow or without a box. */
  goesWithNeighbours: boolean;
  /** Its box then. Only how it lies to those of its neighbours still holds. */
  place: Place | null;
  /** The last version for which it was read. */
  readIn: number;
  /** It has changed, and so may all in it. */
  isEdited: boolean;
  /** Something in it is to be read again. */
  isStale: boolean;
};

type Place = Point & { width: number; height: number };

/** An element whose children are being visited, and its place in the new flat tree. */
type Holder = { twin: Twin; index: number; isDrawn: boolean };

type Mirror = {
  version: number;
  twins: Twin[];
  edits: number;
  /** Every element is to be checked for whether it is seen. */
  needsSweep: boolean;
  screen: string;
};
