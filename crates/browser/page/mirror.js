// Keeps track of what has changed in a large document since its last capture.
// Whatever script cannot tell for sure throws, and the document is captured anew.

import { EVERY_CHANGE, hasChangedSinceCapture } from "./changes.js";
import { giveUp } from "./misses.js";
import { recordStyles, restyledBetween } from "./styles.js";

/** A page that is left alone should not pay for more. */
const MOST_EDITS = 5000;
/** A page with fewer elements and no frames is too small to be patched. */
const FEWEST_ELEMENTS = 300;

/** Only this world can see what it puts on a node. */
const TWIN = Symbol();

/** The flat tree in order, as of one version of the capture. @type {Mirror | null} */
let mirror = null;

/** The styles just before the capture that is being taken. @type {StyleState | null} */
let stylesAtCapture = null;

const edits = new MutationObserver(noteEdits);

/** @param {Node | null} node @param {Mirror} within @returns {Twin | undefined} */
export function twinOf(node, within) {
  const twin = /** @type {any} */ (node)?.[TWIN];
  return twin && within.twins[twin.index] === twin ? twin : undefined;
}

/** Has a node read again, and the path to it. @param {Twin | null | undefined} twin */
function markStale(twin) {
  for (let next = twin; next && !next.isStale; next = next.parent) next.isStale = true;
}

/** Has a node read again, with all that is in it. @param {Twin | undefined} twin */
function markChanged(twin) {
  if (twin) twin.isChanged = true;
  markStale(twin);
}

/** @param {MutationRecord[]} records */
function noteEdits(records) {
  if (!mirror || mirror.edits + records.length > MOST_EDITS) return dropMirror();
  mirror.edits += records.length;
  for (const { type, target, addedNodes, attributeName, oldValue } of records) {
    // Scripts often set what is set already.
    if (attributeName && /** @type {Element} */ (target).getAttribute(attributeName) === oldValue) continue;
    // Only the browser can tell which nodes this makes clickable.
    if (attributeName === "contenteditable") return dropMirror();
    for (const node of type === "childList" ? addedNodes : [target]) markChanged(twinOf(node, mirror));
    // The parent counts for a child that no slot takes at present.
    for (const node of [target instanceof ShadowRoot ? target.host : target, target.parentNode])
      markStale(twinOf(node, mirror));
  }
}

export function dropMirror() {
  mirror = null;
  stylesAtCapture = null;
  edits.disconnect();
}

/** @param {Node} node @param {Twin | null} parent @returns {Twin} */
export function newTwin(node, parent) {
  const element = node instanceof Element ? node : null;
  // A form's fields stand in for its members of the same name.
  const hidesAMember = (/** @type {string} */ name) => name !== "id" && name in Element.prototype;
  if (node instanceof HTMLFormElement && Object.getOwnPropertyNames(node).some(hidesAMember)) giveUp("a form's names");
  /** @type {Twin} */
  const twin = {
    node,
    element,
    parent,
    index: -1,
    size: 1,
    isSeen: element?.checkVisibility() ?? false,
    awaitsUpgrade: !!element && element.localName.includes("-") && !element.matches(":defined"),
    isHost: false,
    isChanged: false,
    isStale: false,
  };
  /** @type {any} */ (node)[TWIN] = twin;
  return twin;
}

/** Visits a node's children in the flat tree. @param {Twin} twin @param {(child: Node) => void} visit */
export function eachChild(twin, visit) {
  const { node, element } = twin;
  const root = element?.shadowRoot;
  twin.isHost = !!root;
  if (root) edits.observe(root, EVERY_CHANGE);
  const slotted = node instanceof HTMLSlotElement ? node.assignedNodes() : null;
  if (slotted?.length) for (const child of slotted) visit(child);
  else for (let child = (root ?? node).firstChild; child; child = child.nextSibling) visit(child);
}

/** @param {number} version @param {Twin[]} twins @param {StyleState} styles */
export function holdMirror(version, twins, styles) {
  const components = [];
  for (let index = 0; index < twins.length; index += 1) {
    const twin = twins[index];
    if (twin.isHost || twin.awaitsUpgrade) components.push(twin);
    twin.index = index;
    twin.isChanged = false;
    twin.isStale = false;
  }
  mirror = { version, twins, components, styles, edits: 0 };
  edits.observe(document, EVERY_CHANGE);
}

/**
 * Runs just before a capture. The page's own script may run between the two, and since this record is the older one,
 * the next patch reads whatever that has changed.
 */
export function prepareMirror() {
  dropMirror();
  const isOnlyFrame = window.top === window && window.length === 0;
  if (isOnlyFrame && document.getElementsByTagName("*").length < FEWEST_ELEMENTS) return;
  // The parser attaches shadow roots with no record.
  if (document.readyState === "loading") return;
  performance.addEventListener(`${CHANNEL}-closed`, dropMirror);
  stylesAtCapture = recordStyles();
}

/** Takes note of the document that has just been captured. @param {number} version Names that capture. */
export function makeMirror(version) {
  const styles = stylesAtCapture;
  dropMirror();
  if (!styles || hasChangedSinceCapture()) return;
  /** @type {Twin[]} */
  const twins = [];
  /** @param {Node} node @param {Twin | null} parent */
  function add(node, parent) {
    const twin = newTwin(node, parent);
    const first = twins.push(twin) - 1;
    if (twin.element || !parent) eachChild(twin, (child) => add(child, twin));
    twin.size = twins.length - first;
  }
  add(document, null);
  holdMirror(version, twins, styles);
}

/**
 * Marks the elements that have gained or lost their box or got a shadow root, and tells whether the last patch missed any.
 * This catches the styles that script cannot read: the browser's own.
 */
export function sweep() {
  noteEdits(edits.takeRecords());
  if (!mirror) return true;
  const { twins } = mirror;
  let hasMissed = false;
  // The parent of an element that is still seen cannot have been hidden, which spares a third of the checks.
  let proved = /** @type {Twin | null} */ (null);
  // Backwards, an element comes straight after its first child and what that holds.
  for (let index = twins.length - 1; index >= 0; index -= 1) {
    const twin = twins[index];
    const { element } = twin;
    if (!element) continue;
    /** @type {boolean} */
    const isSeen = (twin === proved && twin.isSeen) || element.checkVisibility();
    proved = isSeen ? twin.parent : null;
    if ((isSeen === twin.isSeen && twin.isHost === !!element.shadowRoot) || !element.isConnected) continue;
    markChanged(twin);
    hasMissed = true;
  }
  return hasMissed;
}

/** The open shadow roots, or nothing if the document has been edited since its last capture. */
export function knownShadowRoots() {
  noteEdits(edits.takeRecords());
  if (mirror?.edits === 0) return mirror.components.flatMap(({ element }) => element?.shadowRoot ?? []);
}

/**
 * Ends the mirror of a version, and gives its nodes with all that has changed marked, and the styles as they are now.
 * @param {number} version @param {number[]} loose The nodes that every patch reads.
 */
export function takeMirror(version, loose) {
  noteEdits(edits.takeRecords());
  const last = mirror;
  mirror = null;
  if (last?.version !== version) giveUp("no mirror");
  const giveUpIfAllChanged = () => {
    if ([document.documentElement, document.body].some((root) => twinOf(root, last)?.isChanged))
      giveUp("a change to all");
  };
  giveUpIfAllChanged();
  const styles = recordStyles();
  for (const element of restyledBetween(last.styles, styles)) markChanged(twinOf(element, last));
  for (const index of loose) markStale(last.twins[index]);
  for (const twin of last.components) {
    const isUpgraded = twin.awaitsUpgrade && !!twin.element?.matches(":defined");
    // No record is kept of a shadow root's own style sheets, so each patch reads all of its host.
    if (isUpgraded || twin.isHost) markChanged(twin);
    if (isUpgraded) twin.awaitsUpgrade = false;
  }
  giveUpIfAllChanged();
  return { last, styles };
}
