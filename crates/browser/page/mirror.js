// Keeps track of what has changed in a large document since its last capture.
// Whatever script cannot tell for sure throws, and the document is captured anew.

/** A page that is left alone should not pay for more. */
const MOST_EDITS = 5000;
const EDITS = { ...EVERY_CHANGE, attributeOldValue: true };
const SEEN = { opacityProperty: true, visibilityProperty: true };
/** A pointer that moves shows and hides fewer elements than this. A rule that does more may reach far off too. */
const MANY_FLIPS = 8;
/** Only this world can see what it puts on a node. */
const TWIN = Symbol();

/** The flat tree in order, as of one version of the capture. @type {Mirror | null} */
let mirror = null;

const edits = new MutationObserver(noteEdits);

/** @param {Node | null} node @param {Mirror} within @returns {Twin | undefined} */
function twinOf(node, within) {
  const twin = /** @type {any} */ (node)?.[TWIN];
  return twin && within.twins[twin.index] === twin ? twin : undefined;
}

/** @param {Twin | null | undefined} twin */
function markStale(twin) {
  for (let next = twin; next && !next.isStale; next = next.parent) next.isStale = true;
}

/** @param {Node | null} node */
function isStyleSheet(node) {
  return node instanceof HTMLStyleElement || node instanceof HTMLLinkElement;
}

/** @param {MutationRecord[]} records */
function noteEdits(records) {
  if (!mirror || mirror.edits + records.length > MOST_EDITS) return dropMirror();
  mirror.edits += records.length;
  for (const { type, target, addedNodes, removedNodes, attributeName, oldValue } of records) {
    // Scripts often set what is set already.
    if (attributeName && /** @type {Element} */ (target).getAttribute(attributeName) === oldValue) continue;
    for (const node of type === "childList" ? addedNodes : [target]) {
      const twin = twinOf(node, mirror);
      if (twin) twin.isEdited = true;
    }
    mirror.needsSweep ||= [target, target.parentNode, ...addedNodes, ...removedNodes].some(isStyleSheet);
    // The parent counts for a child that no slot takes at present.
    for (const node of [target instanceof ShadowRoot ? target.host : target, target.parentNode])
      markStale(twinOf(node, mirror));
  }
}

function dropMirror() {
  mirror = null;
  edits.disconnect();
}

/** @param {Node} node @param {Twin | null} parent @returns {Twin} */
function newTwin(node, parent) {
  const element = node instanceof Element ? node : null;
  // A form's fields stand in for its members of the same name.
  const hidesAMember = (/** @type {string} */ name) => name !== "id" && name in Element.prototype;
  if (node instanceof HTMLFormElement && Object.getOwnPropertyNames(node).some(hidesAMember)) giveUp("a form's names");
  const name = element?.localName ?? "";
  const kind = /^(input|textarea|option)$/.test(name) ? "field" : name.includes("-") ? "custom" : "plain";
  /** @type {Twin} */
  const twin = {
    node,
    element,
    parent,
    kind,
    index: -1,
    size: 1,
    isSeen: false,
    isHiddenRoot: false,
    showsChildren: !parent,
    state: false,
    goesWithNeighbours: false,
    place: null,
    readIn: 0,
    isEdited: false,
    isStale: false,
  };
  /** @type {any} */ (node)[TWIN] = twin;
  refresh(twin);
  return twin;
}

/** Notes what can change with no edit, and tells whether it has. The parent must be up to date. @param {Twin} twin */
function refresh(twin) {
  const { element, parent, kind, isSeen, isHiddenRoot, state } = twin;
  if (!element) return false;
  const field = /** @type {HTMLInputElement & HTMLOptionElement} */ (element);
  twin.isSeen = element.checkVisibility(SEEN);
  twin.isHiddenRoot = !twin.isSeen && !!parent?.showsChildren;
  if (!twin.isHiddenRoot) twin.showsChildren = twin.isSeen;
  else if (!isHiddenRoot || twin.isEdited) twin.showsChildren = getComputedStyle(element).display === "contents";
  if (kind === "field") twin.state = `${field.checked ?? field.selected} ${field.value}`;
  else twin.state = kind === "custom" ? `${element.matches(":defined")} ${!element.shadowRoot}` : !element.shadowRoot;
  return twin.isSeen !== isSeen || twin.state !== state;
}

/** Visits a node's children in the flat tree. @param {Twin} twin @param {(child: Node) => void} visit */
function eachChild({ node, element }, visit) {
  const root = element?.shadowRoot;
  if (root) edits.observe(root, EDITS);
  const slotted = node instanceof HTMLSlotElement ? node.assignedNodes() : null;
  if (slotted?.length) for (const child of slotted) visit(child);
  else for (let child = (root ?? node).firstChild; child; child = child.nextSibling) visit(child);
}

function screenNow() {
  return `${innerWidth} ${innerHeight} ${devicePixelRatio} ${visualViewport?.scale}`;
}

/** @param {number} version @param {Twin[]} twins @param {boolean} needsSweep */
function holdMirror(version, twins, needsSweep) {
  twins.forEach((twin, index) => {
    twin.index = index;
    twin.isEdited = twin.isStale = false;
  });
  mirror = { version, twins, edits: 0, needsSweep, screen: screenNow() };
  edits.observe(document, EDITS);
  // These look different once the pointer or the focus has left, wherever they are by then.
  for (const element of [underPointer, document.activeElement]) markStale(twinOf(element, mirror));
}

/** Takes note of the document that has just been captured. @param {number} version Names that capture. */
function makeMirror(version) {
  dropMirror();
  if (changedSinceCapture) return;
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
  // Until a patch has read the screen, no flip on it would be counted.
  holdMirror(version, twins, true);
}

/** Marks what has changed with no edit. Counts what was shown or hidden, without its content. @param {Twin[]} twins */
function countFlips(twins) {
  let flips = 0;
  for (const twin of twins) {
    const { isSeen } = twin;
    const hasChanged = refresh(twin);
    twin.isEdited ||= !!twin.parent?.isEdited;
    if (twin.isSeen !== isSeen && !twin.isEdited) flips += 1;
    twin.isEdited ||= hasChanged;
    if (hasChanged) markStale(twin);
  }
  return flips;
}

/**
 * Ends the mirror of a version, and gives it with all that has changed marked.
 * @param {number} version @param {number[]} loose @param {boolean} isGlance
 */
function takeMirror(version, loose, isGlance) {
  noteEdits(edits.takeRecords());
  const last = mirror;
  mirror = null;
  if (last?.version !== version || last.screen !== screenNow()) giveUp("no mirror");
  if ([document.documentElement, document.body].some((root) => twinOf(root, last)?.isEdited)) giveUp("an edit to all");
  for (const index of loose) markStale(last.twins[index]);
  // A style sheet can put something over the screen from a place that is far off it.
  markStale(twinOf(document.elementFromPoint(innerWidth / 2, innerHeight / 2), last));
  // Any other element that goes has nearly always changed the size of a box around it.
  const isLikely = (/** @type {Twin} */ twin) => twin.readIn === version || twin.isHiddenRoot || twin.kind !== "plain";
  last.needsSweep ||= !isGlance || countFlips(last.twins.filter(isLikely)) >= MANY_FLIPS;
  if (last.needsSweep) countFlips(last.twins);
  return last;
}

/** @param {string} reason @returns {never} */
function giveUp(reason) {
  throw reason;
}
