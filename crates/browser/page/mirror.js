// Tells how a large document differs from its last capture, which is several times quicker than a new capture.
// What is on screen is read again, and so is whatever was edited, shown, hidden or given another value. The rest has at
// most moved. Whatever script cannot tell for sure throws, and the document is captured anew.

/** A page that is left alone should not pay for more. */
const MOST_EDITS = 5000;
const EDITS = { ...EVERY_CHANGE, attributeOldValue: true };
const SEEN = { opacityProperty: true, visibilityProperty: true };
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

/** @param {MutationRecord[]} records */
function noteEdits(records) {
  if (!mirror || mirror.edits + records.length > MOST_EDITS) return dropMirror();
  mirror.edits += records.length;
  for (const { type, target, addedNodes, attributeName, oldValue } of records) {
    // Scripts often set what is set already.
    if (attributeName && /** @type {Element} */ (target).getAttribute(attributeName) === oldValue) continue;
    for (const node of type === "childList" ? addedNodes : [target]) {
      const twin = twinOf(node, mirror);
      if (twin) twin.isEdited = true;
    }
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
    state: false,
    isEdited: false,
    isStale: false,
  };
  /** @type {any} */ (node)[TWIN] = twin;
  refresh(twin);
  return twin;
}

/** Notes what can change with no edit, and tells whether it has. @param {Twin} twin */
function refresh(twin) {
  const { element, kind, isSeen, state } = twin;
  if (!element) return false;
  const field = /** @type {HTMLInputElement & HTMLOptionElement} */ (element);
  twin.isSeen = element.checkVisibility(SEEN);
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

/** @param {number} version @param {Twin[]} twins */
function holdMirror(version, twins) {
  twins.forEach((twin, index) => {
    twin.index = index;
    twin.isEdited = twin.isStale = false;
  });
  mirror = { version, twins, edits: 0, screen: screenNow() };
  edits.observe(document, EDITS);
  // These look different once the pointer or the focus has left, wherever they are by then.
  for (const element of document.querySelectorAll(":hover,:focus")) markStale(twinOf(element, mirror));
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
  holdMirror(version, twins);
}

/** Ends the mirror of a version, and gives it with all that has changed marked. @param {number} version @param {number[]} loose */
function takeMirror(version, loose) {
  noteEdits(edits.takeRecords());
  const last = mirror;
  mirror = null;
  if (last?.version !== version || last.screen !== screenNow()) giveUp("no mirror");
  if ([document.documentElement, document.body].some((root) => twinOf(root, last)?.isEdited)) giveUp("an edit to all");
  for (const index of loose) markStale(last.twins[index]);
  // A style sheet can put something over the screen from a place that is far off it.
  markStale(twinOf(document.elementFromPoint(innerWidth / 2, innerHeight / 2), last));
  for (const twin of last.twins) {
    if (!refresh(twin)) continue;
    twin.isEdited = true;
    markStale(twin);
  }
  return last;
}

/**
 * The patch from one version to the next, as JSON.
 * @param {{ from: number, to: number, styles: string[], loose: number[], mostWork: number }} request
 */
function patchSince({ from, to, styles, loose, mostWork }) {
  const last = takeMirror(from, loose);
  const reader = nodeReader(styles);
  const { innerWidth, innerHeight } = window;
  const twins = [last.twins[0]];
  /** @type {object[]} */
  const steps = [];
  let work = 0;

  /** @param {Node} node @param {Twin} parent @param {number} parentIndex @param {boolean} parentIsDrawn */
  function visit(node, parent, parentIndex, parentIsDrawn) {
    const twin = twinOf(node, last) ?? newTwin(node, null);
    const { element, index } = twin;
    twin.isEdited ||= parent.isEdited || twin.parent !== parent;
    twin.parent = parent;
    const box =
      parentIsDrawn && (twin.isSeen || element?.checkVisibility()) ? element?.getBoundingClientRect() : undefined;
    const isOnScreen = !!box && box.left <= innerWidth && box.top <= innerHeight && box.right >= 0 && box.bottom >= 0;
    const needsDisplay = element && parentIsDrawn && (!box || (parent.isStale && !isOnScreen));
    const display = needsDisplay ? getComputedStyle(element).display : "";
    // Words wrap anew beside a change, and a slot may have been given other content.
    const mayDiffer = element
      ? display === "contents" || (box && display.startsWith("inline")) || rootOf(node) !== document
      : parentIsDrawn && node instanceof Text && node.data.trim() !== "";
    if (!twin.isEdited && !twin.isStale && !isOnScreen && !mayDiffer) {
      for (let next = index; next < index + twin.size; next += 1) twins.push(last.twins[next]);
      steps.push({ kept: [index, twin.size, box ? reader.boundsOf(box) : null] });
      return;
    }
    // The browser is slow to name new nodes.
    work += index < 0 ? 3 : 1;
    if (work > mostWork) giveUp("too much to read");
    const first = twins.push(twin) - 1;
    const isDrawn = element ? !!box || display === "contents" : parentIsDrawn;
    steps.push({ read: reader.read(twin, parentIndex, isDrawn, box) });
    if (element) eachChild(twin, (child) => visit(child, twin, first, isDrawn));
    twin.size = twins.length - first;
  }

  eachChild(twins[0], (child) => visit(child, twins[0], 0, true));
  holdMirror(to, twins);
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
  return JSON.stringify({
    title: document.title,
    baseUrl: document.baseURI,
    viewportWidth: innerWidth,
    density: devicePixelRatio,
    scrolled: [scrollX, scrollY],
    contentSize: [scrollWidth, scrollHeight],
    count: last.twins.length,
    styles: [...reader.styles.keys()],
    steps,
  });
}

/** @param {string} reason @returns {never} */
function giveUp(reason) {
  throw reason;
}
