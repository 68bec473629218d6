// Finds the animations that an action has started, and how long they still run.

import { CONTROLS } from "./tree.js";
import { nextFrames, within } from "./waiting.js";

const PAINT_ONLY =
  /color|shadow|background|outline|border|fill|stroke|filter|decoration|^(computedO|o)ffset|easing|composite/i;

const MOVEMENT_ONLY = /^(transform|rotate|scale|(computedO|o)ffset|easing|composite)$/;
const LARGEST_ICON = 32;

/** Those that ran before the action. @type {WeakSet<Animation>} */
let earlierAnimations = new WeakSet();
/** @type {(Document | ShadowRoot)[]} */
let animatedRoots = [document];
let wasAnimating = false;

/** From now on only new animations count. */
export function resetAnimations() {
  earlierAnimations = new WeakSet(document.getAnimations());
  animatedRoots = [document];
}

/** A document's list of animations leaves out those in shadow roots. @param {ShadowRoot} root */
export function watchAnimations(root) {
  animatedRoots.push(root);
  for (const animation of root.getAnimations()) earlierAnimations.add(animation);
}

/** Such as an arrow that turns when its section opens. @param {KeyframeEffect} effect */
function turnsAnIcon(effect) {
  const icon = effect.target;
  const onlyMoves = effect
    .getKeyframes()
    .every((frame) => Object.keys(frame).every((name) => MOVEMENT_ONLY.test(name)));
  if (!onlyMoves || !(icon instanceof HTMLElement) || icon.querySelector(CONTROLS)) return false;
  return Math.max(icon.offsetWidth, icon.offsetHeight) <= LARGEST_ICON && !/[\p{L}\p{N}]/u.test(icon.textContent ?? "");
}

/** Ripples, focus rings and hover colours change nothing that is read. @param {KeyframeEffect} effect */
function isCosmetic(effect) {
  if (effect.target?.closest(`${CONTROLS},label`) || turnsAnIcon(effect)) return true;
  const paintsOnly = effect.getKeyframes().every((frame) => Object.keys(frame).every((name) => PAINT_ONLY.test(name)));
  return paintsOnly && effect.target?.matches(":hover,:focus-within,tr,td,li") === true;
}

/** The time that each new, finite animation still needs. */
export function animationsLeft() {
  const all = animatedRoots.flatMap((root) => root.getAnimations());
  return all.flatMap((animation) => {
    const effect = /** @type {KeyframeEffect} */ (animation.effect);
    if (earlierAnimations.has(animation) || animation.playState !== "running") return [];
    const left = Number(effect.getComputedTiming().endTime) - Number(animation.currentTime);
    return Number.isFinite(left) && !isCosmetic(effect) ? [left] : [];
  });
}

/** Whether the last animation has ended since `pollAnimations` last saw one. */
export function animationsJustEnded() {
  return wasAnimating && animationsLeft().length === 0;
}

export function pollAnimations() {
  const left = animationsLeft();
  wasAnimating = left.length > 0;
  return left;
}

export async function animationsEnd() {
  await within(Math.min(Math.max(0, ...animationsLeft()), 500), () => {});
  await nextFrames(1);
}
