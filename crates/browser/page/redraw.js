// Tells what an action did that no snapshot shows, so that a reply does not say that nothing changed.

import { isActing } from "./acting.js";
import { focused } from "./tree.js";

const MOST_NOTED = 300;
const LONGEST_SELECTION = 20_000;
/** Attributes that draw nothing, or whose state a snapshot has. */
const UNDRAWN = /^(aria-|data-|tabindex$|id$|title$|value$|role$)/;
/** Any press or move of the focus brings these, whether or not it does anything. */
const FLEETING = /focus|hover|ripple|wave|touched|dirty|pristine|press|click|mouse|pointer/i;

/** What each attribute held before the action. @type {Map<Element, Map<string, string | null>>} */
const earlier = new Map();
/** @type {Set<Element>} */
const added = new Set();
let hasRemoved = false;
let selectedBefore = "";
/** @type {Point | null} */
let press = null;

/** @param {MouseEvent} event */
function notePress(event) {
  if (event.isTrusted) press = { x: event.clientX, y: event.clientY };
}

export function forgetRedraw() {
  earlier.clear();
  added.clear();
  hasRemoved = false;
  press = null;
}

export function watchRedraw() {
  forgetRedraw();
  selectedBefore = `${getSelection()}`;
  window.addEventListener("pointerdown", notePress, true);
}

/** @param {MutationRecord[]} records */
export function noteRedraw(records) {
  for (const { target, attributeName, oldValue, addedNodes, removedNodes } of records.slice(0, MOST_NOTED)) {
    if (earlier.size + added.size > MOST_NOTED || !(target instanceof Element)) continue;
    const attributes = earlier.get(target) ?? new Map();
    if (attributeName && !UNDRAWN.test(attributeName) && !attributes.has(attributeName))
      attributes.set(attributeName, oldValue);
    earlier.set(target, attributes);
    for (const node of addedNodes) if (node instanceof Element) added.add(node);
    for (const node of removedNodes) hasRemoved ||= node instanceof SVGElement && !added.has(node);
  }
}

/** @param {Element} element */
function isDrawn(element) {
  const { width, height } = element.getBoundingClientRect();
  const isDecoration = /ripple|wave/i.test(element.getAttribute("class") ?? "") || element.closest("[role=tooltip]");
  return Math.max(width, height) > 2 && element.checkVisibility({ visibilityProperty: true }) && !isDecoration;
}

/** @param {string} name @param {string | null} value */
function lasting(name, value) {
  if (name !== "class") return name === "style" ? (value ?? "") : value;
  const classes = (value ?? "").split(/\s+/).filter((word) => word && !FLEETING.test(word));
  return classes.sort().join(" ");
}

/** @returns {Redraw} */
export function redraw() {
  if (!isActing()) return { isRestyled: false, isOnCanvas: false, selected: "" };
  const restyled = [...earlier].filter(([element, attributes]) =>
    [...attributes].some(([name, value]) => lasting(name, value) !== lasting(name, element.getAttribute(name))),
  );
  const reached = press ? document.elementsFromPoint(press.x, press.y) : [focused()];
  const selected = `${getSelection()}`;
  // A field may be a password's. Even in a closed root, it shows by a selection that has text and spans no nodes.
  const selection = getSelection();
  const spansNodes = Boolean(selection?.rangeCount) && selection?.getRangeAt(0).collapsed === false;
  const isNews = selected !== selectedBefore && spansNodes && !focused()?.matches("input,textarea");
  return {
    isRestyled: hasRemoved || [...added, ...restyled.map(([element]) => element)].some(isDrawn),
    isOnCanvas: reached.some((element) => element?.closest("canvas")),
    selected: isNews ? selected.trim().slice(0, LONGEST_SELECTION) : "",
  };
}

/** The elements that this action has added, or whose children or attributes it has changed. */
export function touchedElements() {
  return [...added, ...earlier.keys()].filter((element) => element.isConnected);
}
