/** The name of the events by which the two worlds talk. `bundle.rs` gives it to the modules. */
declare const CHANNEL: string;

/** A binding that exists in Marlin's isolated world only. */
declare function reportToMarlin(json: string): void;

/** What was last known of a node. */
type Twin = {
  node: Node;
  element: Element | null;
  parent: Twin | null;
  /** Its place in the flat tree, or -1 if it is new. */
  index: number;
  /** How many nodes it has, with itself. */
  size: number;
  isSeen: boolean;
  /** It is a custom element whose class is not defined yet. */
  awaitsUpgrade: boolean;
  /** It has an open shadow root. */
  isHost: boolean;
  /** It was edited or restyled, so it is read again with all that is in it. */
  isChanged: boolean;
  /** Something in it is to be read again. */
  isStale: boolean;
};

/** An element whose children are being visited, and its place in the new flat tree. */
type Holder = { twin: Twin; index: number; isDrawn: boolean };

type Mirror = {
  version: number;
  twins: Twin[];
  /** Those that are hosts, or await an upgrade. */
  components: Twin[];
  styles: StyleState;
  edits: number;
};

/** A style rule that is not merely cosmetic, or an at-rule. */
type ParsedRule = {
  /** It applies while all of these match. */
  media: MediaQueryList[];
  selectors: string[];
  /** Those that can start or stop to match an element although it and its ancestors stay unedited. */
  dynamicSelectors: string[];
  /** It has no selectors and can change any element, as `@font-face` can. */
  isGlobal: boolean;
  usesCounters: boolean;
  makesContainer: boolean;
};

/** All that decides a document's style and layout at one moment, apart from its markup. */
type StyleState = {
  environment: string;
  rules: ParsedRule[];
  /** The elements that each dynamic selector matches. */
  matches: Map<string, Element[]>;
  /** The elements that change or show a CSS counter, in order. */
  counting: Element[];
  /** Values of fields, sizes of pictures, columns and containers, and the progress of animations. */
  states: Map<Element, string>;
};
