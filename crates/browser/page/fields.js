// Prepares fields for keys, sets the ones that take no keys, and reads them back.

import { isPassword } from "./passwords.js";
import { boxesOf, coverAt, describeCover, isDisabled, isRelay, spotsIn } from "./pointer.js";
import { awaitBriefTimers } from "./reactions.js";
import { touch } from "./roots.js";
import { CONTROLS, elementOf, FIELDS, focused, lineage, rootOf } from "./tree.js";
import { drain } from "./waiting.js";

const PICKED_TYPES = ["date", "time", "datetime-local", "month", "week", "color", "range"];

/** The fields that took the typing, in order. A code's boxes pass the focus along. @type {Set<HTMLElement>} */
const typedInto = new Set();

/** @param {Event} event */
function noteTyping(event) {
  const field = event.composedPath()[0];
  if (event.isTrusted && field instanceof HTMLInputElement) typedInto.add(field);
}

/** The field that a node is, lies in, or wraps. @param {Node} node @returns {HTMLElement | null} */
function fieldOf(node) {
  const element = elementOf(node);
  const inner = [...(element.shadowRoot ?? element).querySelectorAll(FIELDS)].filter((field) =>
    field.checkVisibility(),
  );
  return (
    element.closest(`${FIELDS},[role=slider]`) ?? /** @type {HTMLElement} */ (inner.length === 1 ? inner[0] : null)
  );
}

/** @param {HTMLElement} field */
function contentOf(field) {
  if (field.isContentEditable) return field.innerText;
  return /** @type {HTMLInputElement} */ (field).value ?? field.ariaValueNow ?? "";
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
  field.focus();
  await awaitBriefTimers();
  // Some fields hand the focus to a twin that they create for it.
  const taker = /** @type {HTMLInputElement} */ (focused(rootOf(field)));
  if (taker !== field && (!taker?.matches(FIELDS) || field.checkVisibility()))
    return { Err: cover ?? { kind: "unfocusable" } };
  typedInto.clear();
  typedInto.add(taker);
  rootOf(taker).addEventListener("input", noteTyping, true);
  const room = taker.maxLength ?? -1;
  return { Ok: { kind: kindOf(taker), isPassword: isPassword(taker), room, content: contentOf(taker) } };
}

/** @param {HTMLInputElement} field @returns {Field["kind"]} */
function kindOf(field) {
  if (field.isContentEditable) return "editor";
  if (isRelay(field)) return "relay";
  if (PICKED_TYPES.includes(field.type)) return "picked";
  if (field.localName === "input") return "line";
  return field.localName === "textarea" ? "lines" : "slider";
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

/** Sets a date, colour or range. If the text is not in the field's format, returns its type. @param {string} text */
export function setPicked(text) {
  const [field] = /** @type {Set<HTMLInputElement>} */ (typedInto);
  const trial = Object.assign(document.createElement("input"), { type: field.type, value: text });
  const fits = { color: /^#[0-9a-f]{6}$/i.test(text), range: text !== "" && Number.isFinite(Number(text)) }[field.type];
  if (!(fits ?? (trial.value !== "" || text === ""))) return field.type;
  field.value = text;
  announceChange(field);
  return null;
}

/** Whether a file field takes several files, or null for any other element. @param {Node} node */
export function takesFiles(node) {
  return node instanceof HTMLInputElement && node.type === "file" ? { multiple: node.multiple } : null;
}

/** Whether a click is a fair way to look for a field. On anything else it could set something off. @param {Node} node */
export function mayOpenField(node) {
  const element = elementOf(node);
  const looksEditable = getComputedStyle(element).cursor === "text" || element.querySelector(FIELDS) !== null;
  const isField = fieldOf(node) !== null || element.matches("[role=textbox],[role=searchbox],[role=combobox]");
  return isField || (looksEditable && !element.closest(CONTROLS));
}

/**
 * Editors that keep their own document take several lines faithfully only as a paste. The real clipboard is left alone,
 * since the owner and all agents share it. Returns whether the editor took the text.
 * @param {string} text
 */
export function offerAsPaste(text) {
  const [field] = typedInto;
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  const before = contentOf(field);
  const paste = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true });
  return !field.dispatchEvent(paste) && drain().then(() => contentOf(field) !== before);
}

/** The element that keys go to, if it is in this document and not in a frame inside it. */
export function focusedElement() {
  const element = focused();
  return document.hasFocus() && !element?.matches("body,iframe") ? element : null;
}
