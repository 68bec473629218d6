// Puts a secret into one field of this document. Keys would go to whatever has the focus when they arrive, which a
// navigation or a foreign frame can change, so the check and the input are made here in one task.

import { isActing } from "./acting.js";
import { announceChange } from "./fields.js";
import { adoptPassword, holdsSecret, isPassword, noteSecret } from "./passwords.js";

import { awaitBriefTimers } from "./reactions.js";
import { focused, lineage, rootOf } from "./tree.js";

/** @param {HTMLInputElement} field @param {string} text */
function insertInto(field, text) {
  if (focused(rootOf(field)) !== field) return false;
  field.select();
  // Nothing can run between this check and the input.
  if (focused(rootOf(field)) !== field) return false;
  if (document.contentType.includes("html")) return document.execCommand("insertText", false, text);
  // An XML document has no editing commands.
  field.value = text;
  announceChange(field);
  return true;
}

/**
 * @param {Node} field
 * @param {string} password
 * @param {boolean} wasAsked The owner has seen what the form's other fields hold.
 * @returns {Promise<Filled>}
 */
export async function fillPassword(field, password, wasAsked) {
  if (!(field instanceof HTMLInputElement) || field.type !== "password") return "wrongField";
  adoptPassword(field);
  const isInserted = insertInto(field, password);
  noteSecret(field, password);
  const shown = [...rootOf(field).querySelectorAll("input,textarea")].filter((other) => other.checkVisibility());
  judgedWith.set(field, new Set(wasAsked ? [] : shown));
  for (const root of [window, rootOf(field)]) root.addEventListener("input", clearIfFormChanges, true);
  await awaitBriefTimers();
  if (isInserted && field.value === password) return "filled";
  clearField(field);
  return "differs";
}

/** A code's boxes take one digit each, and pass the focus along. @param {Node} first @param {string} code @returns {Promise<Filled>} */
export async function fillCode(first, code) {
  if (!(first instanceof HTMLInputElement)) return "wrongField";
  const root = rootOf(first);
  const boxes = [...root.querySelectorAll("input")].filter((box) => box.checkVisibility());
  const row = boxes.slice(boxes.indexOf(first)).slice(0, code.length);
  const isNarrow = (/** @type {HTMLElement} */ box) => box.offsetWidth <= 2.5 * box.offsetHeight;
  const parts = first.maxLength === 1 || (row.length > 1 && row.every(isNarrow)) ? [...code] : [code];
  const fields = row.slice(0, parts.length);
  for (const [index, field] of fields.entries()) {
    adoptPassword(field);
    field.focus();
    if ((field.maxLength !== first.maxLength && !isNarrow(field)) || !insertInto(field, parts[index])) return "differs";
    await awaitBriefTimers();
  }
  // A site may check a code and clear its boxes as soon as it is complete.
  const held = fields.map((field) => field.value.replace(/\D/g, "")).join("");
  return fields.length === parts.length && (held === code || held === "") ? "filled" : "differs";
}

/** @param {HTMLInputElement} field */
export function clearField(field) {
  field.value = "";
  announceChange(field);
}

/** @param {unknown} part @returns {part is HTMLInputElement} */
function isOtherText(part) {
  const isLine = part instanceof HTMLInputElement && /^(text|url|email|tel)$/.test(part.type);
  return (isLine || part instanceof HTMLTextAreaElement) && !isPassword(part);
}

/** Each filled field, with the others that an agent may still edit. @type {Map<HTMLInputElement, Set<Element>>} */
const judgedWith = new Map();

/** A form was judged as it stood. One that an agent changes afterwards loses its password. @param {Event} event */
function clearIfFormChanges(event) {
  const edited = event.composedPath()[0];
  if (!isActing() || !event.isTrusted || !isOtherText(edited)) return;
  for (const [field, editable] of judgedWith) {
    if (edited.form === field.form && !editable.has(edited) && holdsSecret(field)) clearField(field);
  }
}

/** Where a field's form is sent, and its other text fields, hidden ones too. @param {Node} field */
export function describeForm(field) {
  if (!(field instanceof HTMLInputElement)) return { actions: [], fields: [], hasSignOut: false };
  const { form } = field;
  // A form's own properties can be shadowed by its fields' names.
  const own = (/** @type {string} */ name) => Reflect.get(HTMLFormElement.prototype, name, form);
  const holder = lineage(field).find((element) => element.querySelector("button,[type=submit],[role=button]"));
  /** @type {Element[]} */
  const parts = [...(form ? own("elements") : (holder ?? rootOf(field)).querySelectorAll("input,textarea,select"))];
  const buttons = /** @type {HTMLButtonElement[]} */ (parts.filter((part) => part.hasAttribute("formaction")));
  const apart = form ? [] : [...rootOf(field).querySelectorAll("input")].filter((part) => !part.form);
  const lists = parts.filter((part) => part instanceof HTMLSelectElement);
  const others = [...[...new Set([...parts, ...apart])].filter(isOtherText), ...lists];
  const isSignOut = (/** @type {Element} */ way) =>
    /(log|sign)[-_]?(out|off)/i.test(way.getAttribute("href") ?? way.getAttribute("action") ?? "");
  return {
    hasSignOut: [...document.querySelectorAll("a[href],form[action]")].some(isSignOut),
    actions: [...(form ? [own("action")] : []), ...buttons.map((button) => button.formAction)],
    fields: others.slice(0, 50).map((other) => ({
      label: other.labels?.[0]?.textContent || other.ariaLabel || other.getAttribute("placeholder") || other.name,
      hints: [other.type, other.name, other.id, other.getAttribute("placeholder"), other.autocomplete].join(" "),
      value: other.value.slice(0, 500),
      isShown: other.checkVisibility() && other.getAttribute("maxlength") !== "1",
      isList: other instanceof HTMLSelectElement,
      isApart: !parts.includes(other),
    })),
  };
}

/** No mask covers a list or a bubble, because they are not part of the page. */
export function popupText() {
  const field = focused();
  const isList = field instanceof HTMLSelectElement;
  if (!isList && !(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) return "";
  const list = isList && field.matches(":open") ? field : field instanceof HTMLInputElement && field.list;
  const entries = list ? [...list.querySelectorAll("option,optgroup")] : [];
  const texts = entries.flatMap((entry) => [entry.textContent, entry.getAttribute("label")]);
  if (!isList) texts.push(...entries.map((entry) => entry.getAttribute("value")));
  if (field.validationMessage) texts.push(field.validationMessage, field.title);
  return texts.join("\n");
}
