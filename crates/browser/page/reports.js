// Tells the daemon who uses this document, and which other sites speak to it.

import { isActing } from "./acting.js";

/** Whether the last key or press here was a person's, and not an agent's. */
let personActedLast = false;
let isEdited = false;
/** @type {Set<string>} */
const messageSenders = new Set();

export function didPersonActLast() {
  return personActedLast;
}

/** @param {PageReport} news */
export function report(news) {
  reportToMarlin(JSON.stringify(news));
}

/** @param {Event} event */
function noteInput(event) {
  if (!event.isTrusted) return;
  personActedLast = !isActing();
  if (personActedLast) report({ kind: "input" });
}

/** @param {Event} event */
function noteEdit(event) {
  const isEdit = event.type === "input";
  if (!event.isTrusted || isEdit === isEdited) return;
  isEdited = isEdit;
  report({ kind: isEdit ? "edited" : "submitted" });
}

/** @type {SubmitEvent | null} */
let lastSubmit = null;

/** `formdata` comes after the page's own handlers, and also for `form.submit()`. @param {Event} event */
function noteForm(event) {
  if (event instanceof SubmitEvent) {
    lastSubmit = event;
  } else if (event.isTrusted) {
    const isByButton = lastSubmit?.target === event.target && !lastSubmit.defaultPrevented;
    const button = /** @type {HTMLButtonElement | null} */ (isByButton ? lastSubmit?.submitter : null);
    const own = (/** @type {string} */ name) => Reflect.get(HTMLFormElement.prototype, name, event.target);
    const action = button?.hasAttribute("formaction") ? button.formAction : own("action");
    if ((button?.formMethod || own("method")) === "get") report({ kind: "getForm", action });
  }
}

/** These events do not leave a shadow root. @param {Window | ShadowRoot} root */
export function watchForms(root) {
  for (const type of ["submit", "formdata"]) root.addEventListener(type, noteForm, true);
}

/** A sign-in service hands its token over in a message. @param {MessageEvent} event */
function noteMessage(event) {
  if (!event.isTrusted || event.origin === origin || messageSenders.has(event.origin)) return;
  messageSenders.add(event.origin);
  report({ kind: "message", origin: event.origin });
}

/** A window's name stays with it from one site to the next. */
export function noteName() {
  if (window === top && window.name) report({ kind: "named" });
}

export function watchUse() {
  watchForms(window);
  for (const type of ["pointerdown", "keydown"]) window.addEventListener(type, noteInput, true);
  for (const type of ["input", "submit"]) window.addEventListener(type, noteEdit, true);
  if (window === top) window.addEventListener("message", noteMessage, true);
}
