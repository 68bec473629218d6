// Extends the guards and observers to the shadow roots that an action may touch.

import { watchAnimations } from "./animations.js";
import { observe } from "./changes.js";
import { watchPasswords } from "./passwords.js";
import { watchForms } from "./reports.js";
import { rootOf } from "./tree.js";
import { watchValidation } from "./validation.js";

const MOST_ROOTS = 500;

/** The shadow roots that are watched in this action. @type {Set<ShadowRoot>} */
const touchedRoots = new Set();

export function forgetRoots() {
  touchedRoots.clear();
}

/** @param {ShadowRoot} root */
export function watchRoot(root) {
  if (touchedRoots.has(root)) return;
  touchedRoots.add(root);
  watchAnimations(root);
  observe(root);
  watchPasswords(root);
  watchForms(root);
  watchValidation(root);
}

/** Watches the roots around a node. @param {Node} node */
export function touch(node) {
  for (let root = rootOf(node); root instanceof ShadowRoot; root = rootOf(root.host)) watchRoot(root);
}

/** @param {Document | ShadowRoot} root */
export function watchOpenRoots(root) {
  // A walker is several times quicker than a list of all elements.
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
  for (let element = walker.nextNode(); element && touchedRoots.size < MOST_ROOTS; element = walker.nextNode()) {
    const { shadowRoot } = /** @type {Element} */ (element);
    if (!shadowRoot) continue;
    watchRoot(shadowRoot);
    watchOpenRoots(shadowRoot);
  }
}
