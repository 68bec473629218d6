// Remembers password fields by identity, so that "show password" reveals nothing to a tool.

import { isActing } from "./acting.js";
import { report } from "./reports.js";
import { rootOf, stop } from "./tree.js";

/** @type {Set<HTMLInputElement>} */
const passwordFields = new Set();
/** Fields that Marlin filled with a stored secret. @type {WeakSet<HTMLInputElement>} */
const secretHolders = new WeakSet();
/** What Marlin filled in, to know it again in another field. @type {Set<string>} */
const filledSecrets = new Set();
/** The page's text from before each field was first typed into. @type {WeakMap<HTMLInputElement, string>} */
const textBeforeTyping = new WeakMap();
/** The field that real input is about to change. A page's own editing commands give no such notice. @type {unknown} */
let aboutToChange = null;
/** What each field held after an agent last typed there. @type {WeakMap<HTMLInputElement, string>} */
const typedByAgent = new WeakMap();
/** An agent's script may live in this document. */
let isScripted = false;
let middleButtonIsDown = false;

const typeChanges = new MutationObserver((records) => {
  for (const { target, oldValue } of records) {
    if (oldValue?.toLowerCase() === "password" && target instanceof HTMLInputElement) passwordFields.add(target);
  }
});

const PASSWORD_WORDS = /pass|pwd|secret|kennwort|contrase|senha|парол|密码|密碼|パスワード|비밀번호/i;

/** Pages put `new-password` on any field, to keep the browser's suggestions away. @param {HTMLInputElement} field */
function isForNewPassword(field) {
  if (!field.autocomplete.endsWith("new-password")) return false;
  const labels = [...(field.labels ?? [])].map((label) => label.textContent);
  const words = [field.name, field.id, field.className, field.placeholder, field.ariaLabel, ...labels];
  const isMasked = getComputedStyle(field).getPropertyValue("-webkit-text-security") !== "none";
  return isMasked || PASSWORD_WORDS.test(words.join(" "));
}

/** @param {unknown} field @returns {field is HTMLInputElement} */
export function isPassword(field) {
  if (!(field instanceof HTMLInputElement)) return false;
  if (field.type === "password" || field.autocomplete.endsWith("current-password") || isForNewPassword(field))
    passwordFields.add(field);
  return passwordFields.has(field);
}

/** "Show password" may copy a secret into a second field. @param {unknown} field */
function adoptCopy(field) {
  if (!(field instanceof HTMLInputElement) || ![...filledSecrets].some((secret) => field.value.includes(secret)))
    return;
  passwordFields.add(field);
  secretHolders.add(field);
}

/** @param {Event} event */
function guardPassword(event) {
  const field = event.composedPath()[0];
  // After input, the value is the typist's own.
  if (event.type !== "input") adoptCopy(field);
  if (!isPassword(field) || !event.isTrusted) return;
  if (event.type === "beforeinput") {
    if (/** @type {InputEvent} */ (event).inputType.startsWith("history")) return stop(event);
    beforePasswordEdit(field);
  } else if (event.type !== "input") {
    stop(event);
  } else if (field === aboutToChange) {
    aboutToChange = null;
    if (secretHolders.delete(field) && field.value !== /** @type {InputEvent} */ (event).data) field.value = "";
    if (isActing()) typedByAgent.set(field, field.value);
    // Masking a word that the page shows anyway would garble the page and point at the password.
    const isPublic = textBeforeTyping.get(field)?.includes(field.value.toLowerCase()) ?? false;
    report({ kind: "password", value: field.value, isPublic });
  }
}

/** An edit replaces all of a secret. What a part of one gives away cannot be scrubbed. @param {HTMLInputElement} field */
export function beforePasswordEdit(field) {
  if (isActing() && field.value && typedByAgent.get(field) !== field.value) secretHolders.add(field);
  if (secretHolders.has(field)) field.select();
  aboutToChange = field;
  if (!textBeforeTyping.has(field)) textBeforeTyping.set(field, `password ${document.body?.textContent}`.toLowerCase());
}

export function markScripted() {
  isScripted = true;
}

/** An agent's script could read a password as a person types it. @param {Event} event */
function guardPersonsTyping(event) {
  const isLeaving = event instanceof KeyboardEvent && event.key === "Tab";
  if (isScripted && !isActing() && !isLeaving && event.isTrusted && isPassword(event.composedPath()[0])) stop(event);
}

/** On Linux a middle click pastes whatever was last selected, with no copy that could be stopped. @param {Event} event */
function guardSelectionPaste(event) {
  if (event.type !== "paste") middleButtonIsDown = event instanceof MouseEvent && event.button === 1;
  else if (isActing() && middleButtonIsDown) stop(event);
}

/** @param {Window | ShadowRoot} root */
export function watchPasswords(root) {
  for (const type of ["keydown", "keypress", "keyup", "paste", "beforeinput", "textInput", "compositionupdate"])
    root.addEventListener(type, guardPersonsTyping, true);
  for (const type of ["beforeinput", "input", "copy", "cut", "dragstart"])
    root.addEventListener(type, guardPassword, true);
  for (const type of ["pointerdown", "keydown", "paste"]) window.addEventListener(type, guardSelectionPaste, true);
  typeChanges.observe(root instanceof ShadowRoot ? root : document, {
    subtree: true,
    attributeFilter: ["type"],
    attributeOldValue: true,
  });
}

/** Takes in a password field that a capture found, perhaps in a closed shadow root. @param {HTMLInputElement} field */
export function adoptPassword(field) {
  passwordFields.add(field);
  const root = rootOf(field);
  if (root instanceof ShadowRoot) watchPasswords(root);
}

export function heldPasswords() {
  const fields = [...document.querySelectorAll("input"), ...passwordFields];
  return fields.filter((field) => isPassword(field) && field.value !== "").map((field) => field.value);
}

export function revealsPassword() {
  return [...passwordFields].some((field) => field.type !== "password" && field.value !== "");
}

/** Every field that is a password field or once was. It takes in copies of secrets, and forgets fields that have gone. */
export function knownPasswordFields() {
  for (const field of document.querySelectorAll("input[autocomplete]")) isPassword(field);
  if (filledSecrets.size > 0) {
    for (const field of document.querySelectorAll("input")) adoptCopy(field);
  }
  for (const field of passwordFields) if (!field.isConnected && !field.value) passwordFields.delete(field);
  return [...passwordFields];
}

export function passwordHasFocus() {
  return [...passwordFields].some((field) => rootOf(field).activeElement === field);
}

/** @param {HTMLInputElement} field @param {string} secret What Marlin has just filled into it. */
export function noteSecret(field, secret) {
  secretHolders.add(field);
  filledSecrets.add(secret);
}

/** @param {HTMLInputElement} field */
export function holdsSecret(field) {
  return secretHolders.has(field);
}
