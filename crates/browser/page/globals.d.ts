/** The event name on which `watchTimers` listens. */
declare const CHANNEL: string;

/** A binding that exists in Marlin's isolated world only. */
declare function reportPassword(value: string): void;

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
  /** A field's value, or else whether it has become a component. */
  state: string | boolean;
  /** It has changed, and so may all in it. */
  isEdited: boolean;
  /** Something in it is to be read again. */
  isStale: boolean;
};

type Mirror = { version: number; twins: Twin[]; edits: number; screen: string };
