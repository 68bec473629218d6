// Holds an agent's input to what was judged, and confirms a request in its place. It acts on wallets' pages only.

import { countChanges, nextMutation } from "./changes.js";
import { CONTROLS, elementOf, focused, lineage, stop } from "./tree.js";

const GATED_EVENTS =
  "pointerdown pointerup mousedown mouseup click auxclick dblclick keydown keypress keyup beforeinput dragstart drop";
/** Marlin's own script fires these when it sets a field, so they count though they are not trusted. */
const FIELD_EVENTS = ["input", "change", "paste"];

/** It stands until the action ends. @type {Gate | null} */
let gate = null;
/** @type {WeakMap<Element, number>} */
const surveyed = new WeakMap();
let surveyCount = 0;

/** @param {unknown} node @param {string} selector */
function isWithin(node, selector) {
  return selector !== "" && node instanceof Node && lineage(elementOf(node)).some((above) => above.matches(selector));
}

/** A request can take over the screen between the verdict and the input. @param {Event} event */
function guardWallet(event) {
  if (!gate || !(event.isTrusted || FIELD_EVENTS.includes(event.type))) return;
  const target = event.composedPath()[0];
  if (location.href !== gate.address || isWithin(target, gate.never) || (gate.only && !isWithin(target, gate.only)))
    stop(event);
}

/** @param {Gate} wanted */
export function armGate(wanted) {
  gate = wanted;
  for (const type of [...GATED_EVENTS.split(" "), ...FIELD_EVENTS]) window.addEventListener(type, guardWallet, true);
}

export function disarmGate() {
  gate = null;
}

/** @param {string} selector */
export function shownBy(selector) {
  const all = selector ? [...document.querySelectorAll(selector)] : [];
  return all.filter((element) => element.checkVisibility({ visibilityProperty: true }));
}

/** Which selectors the input's element is within, and which show at all. @param {Node | Point | "focus" | null} aim @param {string[]} selectors */
export function surveyWallet(aim, selectors) {
  const atPoint = (/** @type {Point} */ { x, y }) => document.elementFromPoint(x, y);
  const target = aim === null || aim instanceof Node ? aim : aim === "focus" ? focused() : atPoint(aim);
  const element = target && (elementOf(target).closest(CONTROLS) ?? elementOf(target));
  if (element && !surveyed.has(element)) surveyed.set(element, ++surveyCount);
  const label = element instanceof HTMLElement ? `${element.localName} ${element.ariaLabel ?? element.innerText}` : "";
  return {
    element: (element && surveyed.get(element)) ?? 0,
    label: label.trim().slice(0, 200),
    address: location.href,
    within: selectors.map((selector) => isWithin(target, selector)),
    shown: selectors.map((selector) => shownBy(selector).length > 0),
  };
}

/**
 * Presses the furthest step that is ready, unless the screen is no longer the one that was judged.
 * @param {string} address @param {string[]} steps @param {string} alarm @param {string} checking
 * @returns {Pressed}
 */
export function pressNextStep(address, steps, alarm, checking) {
  if (location.href !== address || shownBy(alarm).length > 0) return "differs";
  if (shownBy(checking).length > 0) return "none";
  const ready = steps.map((step) => shownBy(step).find((element) => !element.matches(":disabled,:checked")));
  const index = ready.findLastIndex(Boolean);
  /** @type {HTMLElement | undefined} */ (ready[index])?.click();
  return index < 0 ? "none" : index === steps.length - 1 ? "last" : "step";
}

/** An extension's pages work by messages, which cannot be seen. @param {number} first How long to wait for a first change. */
export async function untilQuiet(first) {
  while (
    performance.now() < 20_000 &&
    !document.body?.innerText.trim() &&
    !shownBy("input,button,canvas,iframe").length
  )
    await nextMutation(100);
  const began = performance.now();
  for (let seen = -1; countChanges() > seen && performance.now() - began < 1000; ) {
    seen = countChanges();
    // A new page may be waiting for its first answers.
    await nextMutation(seen > 0 ? 120 : Math.max(first, 400 - performance.now()));
  }
}
