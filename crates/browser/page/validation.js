// Tells the daemon which fields the browser has objected to. Its bubble is not part of the page.

import { isActing } from "./acting.js";
import { isPassword } from "./passwords.js";
import { report } from "./reports.js";

/** The last click or key that may submit a form, until one has been submitted. @type {Event | null} */
let trigger = null;
/** @type {EventTarget[]} */
let triggerPath = [];
let isScriptValidating = false;
/** @type {{ event: Event, field: HTMLInputElement }[]} */
let objections = [];

/** @param {boolean} value */
export function setScriptValidating(value) {
  isScriptValidating = value;
}

/** @param {Event} event */
function noteTrigger(event) {
  const mayTrigger = event.type === "click" || /** @type {KeyboardEvent} */ (event).key === "Enter";
  trigger = mayTrigger ? event : null;
  triggerPath = mayTrigger ? event.composedPath() : [];
}

/** The browser validates once the click or the key has been through the page's handlers. @param {HTMLFormElement | null} form */
function isBeingSubmitted(form) {
  if (!form || form.noValidate || !trigger || trigger.eventPhase !== Event.NONE || trigger.defaultPrevented)
    return false;
  const isKey = trigger.type !== "click";
  return triggerPath.some(
    (part) =>
      (part instanceof HTMLButtonElement || part instanceof HTMLInputElement) &&
      part.form === form &&
      !part.formNoValidate &&
      (isKey || ["submit", "image"].includes(part.type)),
  );
}

/** @param {Event} event */
function noteInvalid(event) {
  const field = /** @type {HTMLInputElement} */ (event.target);
  if (!event.isTrusted || !isActing() || !(isScriptValidating || isBeingSubmitted(field.form))) return;
  objections.push({ event, field });
}

/** @param {HTMLInputElement} field @returns {InvalidField} */
function describe(field) {
  const [label] = field.labels ?? [];
  const labelText = label?.innerText.replace(field.innerText, "").trim();
  // The browser's words would give a password's length.
  const tellsLength = isPassword(field) && (field.validity.tooShort || field.validity.tooLong);
  const hint = field.validity?.patternMismatch ? ` ${field.title}` : "";
  return {
    label: field.ariaLabel || labelText || field.placeholder || field.title || field.name || field.id || "",
    message: tellsLength ? "Its length is not allowed." : `${field.validationMessage ?? ""}${hint}`.trim(),
  };
}

/** A page that cancels an `invalid` event shows its own message. */
export function reportInvalidFields() {
  const fields = new Set(objections.filter(({ event }) => !event.defaultPrevented).map(({ field }) => field));
  forgetInvalidFields();
  if (fields.size > 0) report({ kind: "invalid", fields: [...fields].slice(0, 100).map(describe) });
}

export function forgetInvalidFields() {
  if (objections.length > 0) trigger = null;
  objections = [];
}

/** `invalid` and `submit` do not leave a shadow root. @param {Window | ShadowRoot} root */
export function watchValidation(root) {
  for (const type of ["click", "keypress", "submit"]) root.addEventListener(type, noteTrigger, true);
  root.addEventListener("invalid", noteInvalid, true);
}
