// Finds out whether the browser lets input through, with a key that the page never gets.

import { isShowingPrompt } from "./prompts.js";
import { focused, stop } from "./tree.js";

/** `src/prompts/unseen.rs` sends it. No keyboard has it. */
const PROBE_KEY = "Soft8";
let hasArrived = false;

/** @param {KeyboardEvent} event */
function noteProbe(event) {
  if (!event.isTrusted || event.key !== PROBE_KEY) return;
  hasArrived = true;
  stop(event);
}

export function watchProbe() {
  window.addEventListener("keyup", noteProbe, true);
}

/** Whether the probe came, or something here could have taken it. */
export function explainsProbe() {
  const field = focused();
  const hasPopup = (field instanceof HTMLSelectElement || field instanceof HTMLInputElement) && field.matches(":open");
  const isExplained = hasArrived || hasPopup || isShowingPrompt() || !!field?.matches("iframe,frame,embed,object");
  hasArrived = false;
  // `document.open` removes listeners, and the next probe must find this one.
  watchProbe();
  return isExplained;
}
