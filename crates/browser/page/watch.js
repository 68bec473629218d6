// Starts and ends an action in this document, and tells what it has left to run.

import { isActing, setActing } from "./acting.js";
import { animationsJustEnded, pollAnimations, resetAnimations } from "./animations.js";
import { countChanges, hasChangedSinceCapture, markCaptured, observe, resetChangeCount } from "./changes.js";
import { watchClipboard } from "./clipboard.js";
import { scrollOrigin } from "./looks.js";
import { knownShadowRoots } from "./mirror.js";
import { forgetPassing, reportParting, watchPassing } from "./passing.js";
import { knownPasswordFields, watchPasswords } from "./passwords.js";
import { watchPointer } from "./pointer.js";
import { watchProbe } from "./probe.js";
import { promptsHandled, watchPrompts, withdrawPrompts } from "./prompts.js";
import { askTimers } from "./reactions.js";
import { forgetRedraw, watchRedraw } from "./redraw.js";
import { noteName, watchUse } from "./reports.js";
import { forgetRoots, watchOpenRoots, watchRoot } from "./roots.js";
import { forgetInvalidFields, reportInvalidFields, watchValidation } from "./validation.js";
import { nextFrames } from "./waiting.js";
import { disarmGate } from "./wallet.js";

let downloadAsked = false;

/** @param {Event} event */
function noteDownload(event) {
  downloadAsked ||= /** @type {NavigateEvent} */ (event).downloadRequest !== null;
}

/** Safe to repeat, which matters because `document.open` removes listeners. */
function listen() {
  watchProbe();
  watchUse();
  watchPasswords(window);
  watchClipboard();
  watchPointer();
  watchPrompts();
  watchValidation(window);
  for (const listener of [noteDownload, reportParting]) window.navigation?.addEventListener("navigate", listener);
}

export function start() {
  listen();
  noteName();
}

/** Tells whether the document has changed since it was captured. @param {boolean} hasShadow */
export function beginAction(hasShadow) {
  listen();
  setActing(true);
  downloadAsked = false;
  resetChangeCount();
  watchRedraw();
  forgetRoots();
  forgetInvalidFields();
  withdrawPrompts();
  resetAnimations();
  observe(document);
  const known = hasShadow ? knownShadowRoots() : [];
  if (known) for (const root of known) watchRoot(root);
  else watchOpenRoots(document);
  askTimers("begin");
  return hasChangedSinceCapture();
}

export function endAction() {
  disarmGate();
  forgetPassing();
  forgetRedraw();
  setActing(false);
  askTimers("end");
}

/** The work that is still to come, once all that is ready has run. @param {number} frames To wait for first. */
export async function pendingWork(frames) {
  await nextFrames(frames);
  if (await promptsHandled()) await nextFrames(1);
  reportInvalidFields();
  // The events that end an animation come with the frame after it.
  if (animationsJustEnded()) await nextFrames(1);
  const animations = pollAnimations();
  if (!isActing()) observe(document);
  return { ...askTimers("ask"), animations, changeCount: countChanges(), downloadAsked, isNew: !isActing() };
}

/** Marks the document as captured, and tells what a capture cannot see. @returns {CaptureHints} */
export function beforeCapture() {
  listen();
  markCaptured();
  watchPassing();
  const passwords = knownPasswordFields();
  const unfolded = [...document.querySelectorAll("details:not([open])")].filter(
    (details) => getComputedStyle(details, "::details-content").contentVisibility === "visible",
  );
  const mixed = [...document.querySelectorAll("input[type=checkbox]:indeterminate")];
  const grids = [...document.querySelectorAll("[aria-rowcount]")];
  const gridRanges = grids.map((grid) => grid.scrollHeight - grid.clientHeight);
  return { mixed, unfolded, passwords, grids, gridRanges, origin: scrollOrigin() };
}
