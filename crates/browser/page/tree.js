// Moving about in the flat tree, where shadow content stands in place of its host's children.

export const CONTROLS =
  "a[href],button,input,select,textarea,summary,[role=button],[role=link],[role=checkbox],[role=switch]," +
  "[role=radio],[role=tab],[role=option],[role^=menuitem]";
export const FIELDS =
  "textarea,[contenteditable]:not([contenteditable=false])," +
  "input:not([type=hidden],[type=button],[type=submit],[type=reset],[type=image],[type=file],[type=checkbox],[type=radio])";

/** @param {Node} node @returns {Element} */
export function elementOf(node) {
  return /** @type {Element} */ (node instanceof Element ? node : parentOf(node));
}

/** @param {Node} node @returns {Element | null} */
function parentOf(node) {
  const parent = /** @type {Element} */ (node).assignedSlot ?? node.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  return parent instanceof Element ? parent : null;
}

/** An element and its ancestors. @param {Element | null} element */
export function lineage(element) {
  const all = [];
  for (let next = element; next; next = parentOf(next)) all.push(next);
  return all;
}

/** @param {Node} node */
export function rootOf(node) {
  return /** @type {Document | ShadowRoot} */ (node.getRootNode());
}

/** The element that keys go to. @param {Document | ShadowRoot} root */
export function focused(root = document) {
  let element = root.activeElement ?? document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return element;
}

/** Keeps an event from the page and from the browser. @param {Event} event */
export function stop(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}
