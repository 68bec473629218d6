// All that passes between Rust and the page's scripts. `src/page/types.rs` and `src/page/api.rs` declare the same for
// Rust, and say what each item means.

/** What a document tells the daemon unasked. */
type PageReport =
  | { kind: "password"; value: string; isPublic: boolean }
  | { kind: "input" | "edited" | "submitted" | "storageChanged" | "named" }
  | { kind: "prompt"; id: number; prompt: string; detail: string }
  | { kind: "promptEnded"; id: number }
  | { kind: "invalid"; fields: InvalidField[] }
  | { kind: "showed"; text: string }
  | { kind: "parting"; texts: string[] }
  | { kind: "getForm"; action: string }
  | { kind: "message"; origin: string }
  | { kind: "arrived"; items: string[] }
  | ({ kind: "copied" } & Copied);

type PromptAnswer = "native" | "cancel" | "hold";
type InvalidField = { label: string; message: string };

type Obstacle =
  | { kind: "gone" | "hidden" | "forScreenReaders" | "disabled" | "readonly" | "notField" | "unfocusable" }
  | { kind: "covered"; role: string; name: string; lasting: boolean };

/** Rust's `Result<T, Obstacle>`. */
type OrObstacle<T> = { Ok: T } | { Err: Obstacle };

type CaptureHints = {
  mixed: Element[];
  unfolded: Element[];
  passwords: Element[];
  grids: Element[];
  gridRanges: number[];
  origin: ScrollOrigin;
};
type ScrollOrigin = { isRight: boolean; isBottom: boolean; isVertical: boolean };
type Counted = { matches: number; attributes: string };
type Printout = { text: string; generated: string };

type Timer = { left: number; delay: number; repeats: boolean; frame: boolean; standing: boolean };
type PendingWork = {
  age: number;
  timers: Timer[];
  animations: number[];
  changeCount: number;
  downloadAsked: boolean;
  printAsked: boolean;
  workerAge: number | null;
  isNew: boolean;
};

type Point = { x: number; y: number };
type PageViewport = Point & {
  width: number;
  height: number;
  scrollWidth: number;
  scrollHeight: number;
  density: number;
};
type PageWidth = { layout: number; overflow: number; widest: string | null; widestWidth: number };
type Spot = { point: Point; openedUnderPointer: boolean };
type Motion = { across: boolean; sign: number; amount: number | null };
type Scrolled = { from: number; at: number; most: number };

type Redraw = { isRestyled: boolean; isOnCanvas: boolean; selected: string };
type FoundWords = { count: number; ends: [Point, Point] | null };
type Dragged = { moved: number[]; grew: number[]; newShapes: number; unseen: "canvas" | "frame" | null };

type Field = {
  kind: "line" | "lines" | "editor" | "relay" | "terminal" | "picked" | "range" | "slider" | "stepper";
  isPassword: boolean;
  isCode: boolean;
  commitsOnLeaving: boolean;
  outlastsFocus: boolean;
  hasFocus: boolean;
  steps: boolean;
  isUnseen: boolean;
  room: number;
  least: number | null;
  most: number | null;
  content: string;
  selected: string;
};
type Surface = { kind: "cell" | "drawn" | "other"; hasKeys: boolean; isAstray: boolean; hasBox: boolean };
type Choice = { label: string; value: string; selected: boolean; disabled: boolean };
type Choices = { multiple: boolean; options: Choice[] };
type Copied = { text: string; html: string };

type Filled = "filled" | "wrongField" | "differs";
type FormDescription = {
  hasSignOut: boolean;
  actions: string[];
  fields: { label: string; hints: string; value: string; isShown: boolean; isApart: boolean; isList: boolean }[];
};

type Survey = { address: string; element: number; label: string; within: boolean[]; shown: boolean[] };
type Gate = { address: string; only: string; never: string };
type Pressed = "differs" | "none" | "step" | "last";

// A test in `api.rs` reads the names of these calls and of their arguments. So each call takes nothing or one object
// literal, and the types of its fields have no braces or parentheses.
interface PageApi {
  // A document's start
  start(): void;
  noteArrival(args: { sites: string[] | null }): void;

  // Actions and waiting
  beginAction(args: { hasShadow: boolean }): boolean;
  endAction(): void;
  pendingWork(args: { frames: number }): Promise<PendingWork>;
  nextFrames(args: { count: number }): Promise<void>;
  awaitBriefTimers(): Promise<boolean>;
  animationsEnd(): Promise<void>;
  nextChange(args: { mostMs: number }): Promise<void>;
  nextMutation(args: { mostMs: number }): Promise<void>;
  untilParsed(args: { mostMs: number }): Promise<void>;
  untilQuiet(args: { firstMs: number }): Promise<void>;
  redraw(): Redraw;
  isHidden(): boolean;
  userActivation(): { hasBeenActive: boolean; isActive: boolean };

  // The prompts
  answerPrompt(args: { id: number; answer: PromptAnswer }): void;
  answerLocation(args: { id: number | null; location: number[] }): void;
  blockProgramFrames(): void;
  explainsProbe(): boolean;

  // Captures
  beforeCapture(): CaptureHints;
  prepareMirror(): void;
  makeMirror(args: { version: number }): void;
  dropMirror(): void;
  patchSince(args: { from: number; to: number; styles: string[]; loose: number[]; mostWork: number }): string;
  sweep(): boolean;
  revealedNodes(): { revealed: Node[]; shadowRoots: Node[] };
  mayShowText(args: { elements: Element[] }): boolean[];
  countMatches(args: { selector: string; withAttributes: boolean; enclosed: Node[] }): Counted;
  watchPrinting(): void;
  takePrintout(): Printout;

  // The pointer
  viewport(): PageViewport;
  isZoomedIn(): boolean;
  measureWidth(): PageWidth;
  aim(args: { target: Node; scroll: "start" | "center" | "end" | null; press: boolean }): Promise<OrObstacle<Spot>>;
  aimThrough(args: { owner: Element; point: Point; press: boolean }): Obstacle | null;
  pressMissed(): boolean;
  activate(args: { target: HTMLElement }): void;
  blankSpotNear(args: { list: Element }): Point | null;
  pressWasStopped(): boolean;
  watchDrag(args: { node: Node | null; point: Point }): void;
  dragResult(): Dragged | null;
  findWords(args: {
    node: Node;
    words: string;
    isWithin: boolean;
    occurrence: number | null;
  }): Promise<OrObstacle<FoundWords>>;
  correctSelection(): boolean;
  acceptsDrop(): boolean;
  scrollPane(args: { node: Node | null; motion: Motion }): Promise<Scrolled | null>;
  bringIntoView(args: { node: Node }): Promise<void>;

  // Fields and lists
  enterField(args: { node: Node | null }): Promise<OrObstacle<Field>>;
  mayOpenField(args: { node: Node }): boolean;
  fieldIsSlow(): Promise<boolean>;
  readBack(): Promise<string | null>;
  setPicked(args: { text: string }): string | null;
  commitField(args: { withTab: boolean }): Promise<void>;
  enteredField(): Element;
  offerAsPaste(args: { content: Copied }): Promise<boolean>;
  readSelection(): Promise<string | null>;
  wrongFormats(args: { html: string; isWhole: boolean }): string[];
  enterSurface(args: { node: Node | null }): Promise<Surface | null>;
  fieldOpens(args: { frames: number }): Promise<boolean>;
  cellText(): Promise<string | null>;
  paste(args: { content: Copied }): void;
  clearField(args: { field: HTMLInputElement }): void;
  focusedElement(): Element | null;
  popupText(): string;
  takesFiles(args: { node: Node }): { multiple: boolean } | null;
  listOptions(args: { node: Node }): Choices | null;
  chooseOptions(args: { select: HTMLSelectElement; indexes: number[] }): Promise<Choices | null>;
  closeList(args: { select: HTMLSelectElement }): void;
  takeOpenedList(): Choices | null;
  chooseInOpenedList(args: { index: number }): Promise<void>;

  // Passwords and storage
  adoptPassword(args: { field: HTMLInputElement }): void;
  heldPasswords(): string[];
  revealsPassword(): boolean;
  markScripted(): void;
  fillPassword(args: { field: Node; password: string; wasAsked: boolean }): Promise<Filled>;
  fillCode(args: { field: Node; code: string }): Promise<Filled>;
  describeForm(args: { field: Node }): FormDescription;
  readableText(): string;
  comparableItems(): string[] | null;
  storageKeys(): string[];
  storageChecked(): Promise<void>;

  // Wallets
  surveyWallet(args: { node: Node | null; point: Point | null; atFocus: boolean; selectors: string[] }): Survey;
  armGate(args: { gate: Gate }): void;
  pressNextStep(args: { address: string; steps: string[]; alarm: string; checking: string }): Pressed;
  shownBy(args: { selector: string }): Element[];
}
