// Prepares fields for keys, sets the ones that take no keys, and reads them back.

import { formatsUnlike, linesOf, pasteInto, selectionOf } from "./editors.js";
import { isPassword } from "./passwords.js";
import { boxesOf, coverAt, describeCover, isDisabled, isRelay, spotsIn, surfacesOf } from "./pointer.js";
import { awaitBriefTimers } from "./reactions.js";
import { touch } from "./roots.js";
import { CONTROLS, elementOf, FIELDS, focused, lineage, rootOf } from "./tree.js";

const PICKED_TYPES = ["date", "time", "datetime-local", "month", "week", "color"];
const GAUGES = "[role=slider],[role=spinbutton]";

/** The fields that took the typing, in order. A code's boxes pass the focus along. @type {Set<HTMLElement>} */
const typedInto = new Set();

/** @param {Event} event */
function noteTyping(event) {
  const field = event.composedPath()[0];
  if (event.isTrusted && field instanceof HTMLInputElement) typedInto.add(field);
}

/** @param {Element | null} element */
function takesText(element) {
  return element instanceof HTMLElement && (element.matches(FIELDS) || element.isContentEditable || isRelay(element));
}

/** Whether it is a field that a person sees, as opposed to one that only catches keys. @param {Element | null} element */
export function isShownField(element) {
  if (!element || !takesText(element) || isRelay(element)) return false;
  const { right, bottom, width, height } = element.getBoundingClientRect();
  return element.checkVisibility({ opacityProperty: true }) && Math.min(right, bottom, width, height) > 2;
}

/** The one field of which this is the label. @param {Element} label */
function labelledBy(label) {
  if (!(label instanceof HTMLLabelElement)) return null;
  const named = [...rootOf(label).querySelectorAll(`${FIELDS},${GAUGES}`)].filter((field) =>
    field.ariaLabelledByElements?.includes(label),
  );
  return label.control ?? (named.length === 1 ? named[0] : null);
}

/** The field that a node is, lies in, wraps, or is the label of. @param {Node} node @returns {HTMLElement | null} */
function fieldOf(node) {
  const element = labelledBy(elementOf(node)) ?? elementOf(node);
  const own = /** @type {HTMLElement | null} */ (element.closest(FIELDS));
  if (own || takesText(element)) return own ?? /** @type {HTMLElement} */ (element);
  const inside = (element.shadowRoot ?? element).querySelectorAll(`${FIELDS},${GAUGES},[role=textbox]`);
  const shown = /** @type {HTMLElement[]} */ ([...inside]).filter((field) => field.checkVisibility());
  const only = (/** @type {(field: HTMLElement) => boolean} */ test) => {
    const found = shown.filter(test);
    return found.length === 1 ? found[0] : null;
  };
  // A stepper may be a frame around a text field, and an editor may keep a spare field beside its own.
  return (
    element.closest("[role=slider]") ??
    only(takesText) ??
    only((field) => takesText(field) && field.ariaHidden !== "true") ??
    element.closest(GAUGES) ??
    only((field) => field.matches(GAUGES))
  );
}

/** @param {HTMLElement} field */
function contentOf(field) {
  if (field.matches(GAUGES) && !field.matches("input")) return field.ariaValueNow ?? "";
  if (field.isContentEditable) return linesOf(field);
  return /** @type {HTMLInputElement} */ (field).value ?? "";
}

/**
 * Focuses the field in or around a node. Without a node, it takes the field that has the focus.
 * @param {Node | null} node
 * @returns {Promise<OrObstacle<Field>>}
 */
export async function enterField(node) {
  if (node && !node.isConnected) return { Err: { kind: "gone" } };
  const start = node ?? focused();
  const field = /** @type {HTMLInputElement | null} */ (start && fieldOf(start));
  if (!field || (!node && field !== start)) return { Err: { kind: "notField" } };
  if (isDisabled(field)) return { Err: { kind: "disabled" } };
  if (field.readOnly || field.ariaReadOnly === "true") return { Err: { kind: "readonly" } };
  touch(field);
  field.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  const spots = boxesOf(field).flatMap(spotsIn);
  const hit = spots.every((spot) => coverAt(field, spot)) && spots.length > 0 ? coverAt(field, spots[0]) : null;
  const cover = hit && describeCover(hit, field);
  // A floating label or a placeholder may lie over a field, but a layer over the middle of the page may not.
  const isWalledOff = hit && lineage(hit).some((step) => isWall(step) && !lineage(field).includes(step));
  if (cover?.kind === "covered" && (cover.role === "dialog" || isWalledOff)) return { Err: cover };
  const hadFocus = focused(rootOf(field)) === field;
  field.focus();
  await awaitBriefTimers();
  // Some fields hand the focus to a twin that they create for it.
  const active = /** @type {HTMLInputElement} */ (focused(rootOf(field)));
  const isHandedOn = active !== field && takesText(active) && !field.checkVisibility();
  // A slider that takes no keys is moved with the pointer.
  if (active !== field && !isHandedOn && !field.matches("[role=slider]"))
    return { Err: cover ?? { kind: "unfocusable" } };
  const taker = isHandedOn ? active : field;
  typedInto.clear();
  typedInto.add(taker);
  rootOf(taker).addEventListener("input", noteTyping, true);
  // An editor that opens in place may close when the focus leaves, and drop its text.
  const isInForm = !!(field.labels?.length || field.form) && !field.closest("td,[role=gridcell]");
  return { Ok: describe(taker, !hadFocus || (!!node && isInForm), taker === active) };
}

/** @param {HTMLInputElement} field @param {boolean} outlastsFocus @param {boolean} hasFocus @returns {Field} */
function describe(field, outlastsFocus, hasFocus) {
  const kind = kindOf(field);
  const limit = (/** @type {string | null | undefined} */ text) => (text ? Number(text) : null);
  const isNumber =
    field.matches("[type=number],[role=spinbutton]") ||
    (/^(numeric|decimal)$/.test(field.inputMode) && field.ariaRoleDescription !== null);
  return {
    kind,
    isPassword: isPassword(field),
    isCode: kind === "relay" || (kind === "editor" && /mono/i.test(getComputedStyle(field).fontFamily)),
    commitsOnLeaving: kind === "picked" || (kind === "line" && isNumber),
    outlastsFocus,
    hasFocus,
    steps: field.role === "spinbutton",
    isUnseen: field.offsetWidth <= 2 && getComputedStyle(field).opacity === "0",
    room: field.maxLength ?? -1,
    least: limit(field.min || field.ariaValueMin),
    most: limit(field.max || field.ariaValueMax),
    content: contentOf(field),
    selected: isPassword(field)
      ? field.value.slice(field.selectionStart ?? 0, field.selectionEnd ?? 0)
      : `${getSelection()}`,
  };
}

/** @param {HTMLInputElement} field @returns {Field["kind"]} */
function kindOf(field) {
  if (field.localName === "input") {
    if (field.type === "range") return "range";
    return PICKED_TYPES.includes(field.type) ? "picked" : "line";
  }
  if (field.matches(GAUGES)) return field.role === "slider" ? "slider" : "stepper";
  if (isRelay(field)) return isTerminal(field) ? "terminal" : "relay";
  return field.isContentEditable ? "editor" : "lines";
}

/** A relay with no document behind it says that it takes no lines, or belongs to a screen that is drawn. @param {Element} relay */
function isTerminal(relay) {
  if (relay.ariaMultiLine !== null) return relay.ariaMultiLine === "false";
  const [surface] = surfacesOf(relay);
  const area = (/** @type {Element} */ element) => element.clientWidth * element.clientHeight;
  return (
    !!surface &&
    [surface, ...surface.querySelectorAll("canvas")].some(
      (part) => part.matches("canvas") && area(part) > area(surface) / 2,
    )
  );
}

/** @param {Element} element */
function isWall(element) {
  const { width, height } = element.getBoundingClientRect();
  return getComputedStyle(element).position === "fixed" && width * height > (innerWidth * innerHeight) / 2;
}

/** Whether the field answered the last key in a way that the next keys must wait for. */
export async function fieldIsSlow() {
  const [first] = typedInto;
  return (await awaitBriefTimers()) || focused(rootOf(first)) !== first;
}

export async function readBack() {
  await awaitBriefTimers();
  const fields = [...typedInto].filter((field) => field.isConnected);
  return fields.length > 0 ? fields.map(contentOf).join("") : null;
}

/** @param {Element} field */
export function announceChange(field) {
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}

/** Sets a date, a colour, or the rough place of a range. If the text is not in the field's format, returns its type. @param {string} text */
export function setPicked(text) {
  const [field] = /** @type {Set<HTMLInputElement>} */ (typedInto);
  const trial = Object.assign(document.createElement("input"), { type: field.type, value: text });
  const isKept = field.type === "color" ? /^#[0-9a-f]{6}$/i.test(text) : trial.value !== "" || text === "";
  if (!isKept) return field.type;
  field.value = text;
  announceChange(field);
  return null;
}

/**
 * Many fields hand their value to the application, and correct it, only when they lose the focus.
 * @param {boolean} withTab Some take it only at that key. A real one would also enter the next field.
 */
export async function commitField(withTab) {
  const [field] = typedInto;
  if (focused(rootOf(field)) !== field) return;
  if (withTab) {
    const tab = { key: "Tab", code: "Tab", keyCode: 9, which: 9, bubbles: true, cancelable: true, composed: true };
    field.dispatchEvent(new KeyboardEvent("keydown", tab));
    await awaitBriefTimers();
    // A dialog may have passed the focus round to its first control.
    field.focus();
  }
  field.blur();
  await awaitBriefTimers();
  if (focused() === document.body) field.focus();
}

/** Whether a file field takes several files, or null for any other element. @param {Node} node */
export function takesFiles(node) {
  return node instanceof HTMLInputElement && node.type === "file" ? { multiple: node.multiple } : null;
}

/** Whether a click is a fair way to look for a field. On anything else it could set something off. @param {Node} node */
export function mayOpenField(node) {
  const element = elementOf(node);
  // Such a field only carries a widget's value to its form.
  if (element.matches("input[readonly][tabindex='-1']") && element.clientWidth === 0) return false;
  const looksEditable = getComputedStyle(element).cursor === "text" || element.querySelector(FIELDS) !== null;
  const isField = fieldOf(node) !== null || element.matches("[role=textbox],[role=searchbox],[role=combobox]");
  return isField || (looksEditable && !element.closest(CONTROLS));
}

/** @param {Copied} content */
export function offerAsPaste(content) {
  const [field] = typedInto;
  return pasteInto(field, content);
}

export function readSelection() {
  const [field] = typedInto;
  return selectionOf(field);
}

/** @param {string} html @param {boolean} isWhole */
export function wrongFormats(html, isWhole) {
  const [field] = typedInto;
  return formatsUnlike(field, html, isWhole);
}

/** The slider that was entered. */
export function enteredField() {
  const [field] = typedInto;
  return field;
}

/** The element that keys go to, if it is in this document and not in a frame inside it. */
export function focusedElement() {
  const element = focused();
  return document.hasFocus() && (takesText(element) || !element?.matches("body,iframe")) ? element : null;
}
