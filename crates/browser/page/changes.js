// Notices changes to the document: whether there was any since its last capture, and how many in this action.

import { isActing } from "./acting.js";
import { noteRedraw } from "./redraw.js";
import { nextFrames, within } from "./waiting.js";

export const EVERY_CHANGE = {
  subtree: true,
  childList: true,
  characterData: true,
  attributes: true,
  attributeOldValue: true,
};

let changedSinceCapture = true;
let changeCount = 0;
/** @type {(() => void) | null} */
let onChange = null;

const changes = new MutationObserver((records) => {
  changedSinceCapture = true;
  if (isActing() && records.every(isBlink)) return;
  if (isActing()) noteRedraw(records);
  changeCount += 1;
  onChange?.();
  // At rest one change is all there is to know, and a busy page should not pay for more.
  if (!isActing()) changes.disconnect();
});

/** An editor that draws its own caret shows and hides it for ever. @param {MutationRecord} record */
function isBlink({ attributeName, oldValue, target }) {
  if (attributeName !== "style" || !(target instanceof HTMLElement)) return false;
  const rest = (/** @type {string | null} */ style) => (style ?? "").replace(/(visibility|opacity):[^;]*;?|\s/g, "");
  return rest(oldValue) === rest(target.getAttribute("style")) && /caret|cursor/i.test(target.className);
}

/** @param {Node} root */
export function observe(root) {
  changes.observe(root, EVERY_CHANGE);
  root.addEventListener("beforetoggle", countPopover, true);
}

/** A popover opens and closes with no edit. */
function countPopover() {
  changeCount += 1;
}

export function hasChangedSinceCapture() {
  return changedSinceCapture;
}

export function markCaptured() {
  changes.takeRecords();
  changedSinceCapture = false;
  observe(document);
}

export function countChanges() {
  return changeCount;
}

export function resetChangeCount() {
  changeCount = 0;
}

/** @param {number} most Milliseconds. */
export function nextMutation(most) {
  observe(document);
  return within(most, (done) => {
    onChange = done;
  });
}

/** @param {number} most */
export async function nextChange(most) {
  await (changedSinceCapture ? nextFrames(1) : nextMutation(most));
}
