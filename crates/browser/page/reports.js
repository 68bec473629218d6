// Tells the daemon who uses this document, and which other sites speak to it.

/** Whether the last key or press here was a person's, and not an agent's. */
let personActedLast = false;
let isEdited = false;
/** @type {Set<string>} */
const messageSenders = new Set();

/** @param {PageReport} news */
function report(news) {
  reportToMarlin(JSON.stringify(news));
}

/** @param {Event} event */
function noteInput(event) {
  if (!event.isTrusted) return;
  personActedLast = !acting;
  if (personActedLast) report({ kind: "input" });
}

/** @param {Event} event */
function noteEdit(event) {
  const isEdit = event.type === "input";
  if (!event.isTrusted || isEdit === isEdited) return;
  isEdited = isEdit;
  report({ kind: isEdit ? "edited" : "submitted" });
}

/** A sign-in service hands its token over in a message. @param {MessageEvent} event */
function noteMessage(event) {
  if (!event.isTrusted || event.origin === origin || messageSenders.has(event.origin)) return;
  messageSenders.add(event.origin);
  report({ kind: "message", origin: event.origin });
}

/** A window's name stays with it from one site to the next. */
function noteName() {
  if (window === top && window.name) report({ kind: "named" });
}

function watchUse() {
  for (const type of ["pointerdown", "keydown"]) window.addEventListener(type, noteInput, true);
  for (const type of ["input", "submit"]) window.addEventListener(type, noteEdit, true);
  if (window === top) window.addEventListener("message", noteMessage, true);
}
