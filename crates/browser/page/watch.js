// Follows what an action sets off in this document.

const PAINT_ONLY =
  /color|shadow|background|outline|border|fill|stroke|filter|decoration|^(computedO|o)ffset|easing|composite/i;

const MOST_ROOTS = 500;
const EVERY_CHANGE = { subtree: true, childList: true, characterData: true, attributes: true };

let changedSinceCapture = true;
let changeCount = 0;
let acting = false;
let downloadAsked = false;
let wasAnimating = false;
/** @type {WeakSet<Animation>} */
let earlierAnimations = new WeakSet();
/** The shadow roots that are watched in this action. @type {Set<ShadowRoot>} */
const touchedRoots = new Set();
/** @type {(() => void) | null} */
let onChange = null;

const changes = new MutationObserver(() => {
  changedSinceCapture = true;
  changeCount += 1;
  onChange?.();
  // At rest one change is all there is to know, and a busy page should not pay for more.
  if (!acting) changes.disconnect();
});

/** @param {Node} root */
function observe(root) {
  changes.observe(root, EVERY_CHANGE);
}

/** @param {Event} event */
function noteDownload(event) {
  downloadAsked ||= /** @type {NavigateEvent} */ (event).downloadRequest !== null;
}

/** Safe to repeat, which matters because `document.open` removes listeners. */
function listen() {
  watchUse();
  watchPasswords(window);
  watchClipboard();
  watchPointer();
  window.navigation?.addEventListener("navigate", noteDownload);
}

/** @param {ShadowRoot} root */
function watchRoot(root) {
  if (touchedRoots.has(root)) return;
  touchedRoots.add(root);
  for (const animation of root.getAnimations()) earlierAnimations.add(animation);
  observe(root);
  watchPasswords(root);
  watchForms(root);
}

/** @param {Node} node */
function touch(node) {
  for (let root = rootOf(node); root instanceof ShadowRoot; root = rootOf(root.host)) watchRoot(root);
}

/** @param {Document | ShadowRoot} root */
function watchOpenRoots(root) {
  // A walker is several times quicker than a list of all elements.
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
  for (let element = walker.nextNode(); element && touchedRoots.size < MOST_ROOTS; element = walker.nextNode()) {
    const { shadowRoot } = /** @type {Element} */ (element);
    if (!shadowRoot) continue;
    watchRoot(shadowRoot);
    watchOpenRoots(shadowRoot);
  }
}

/** @param {"begin" | "input" | "ask" | "end"} request */
function askTimers(request) {
  let answer = "0";
  const hear = (/** @type {Event} */ event) => {
    answer = /** @type {CustomEvent} */ (event).detail;
  };
  performance.addEventListener(`${CHANNEL}!`, hear);
  performance.dispatchEvent(new CustomEvent(CHANNEL, { detail: request }));
  performance.removeEventListener(`${CHANNEL}!`, hear);
  const [age, printAsked, ...rows] = answer.split(" ");
  const timers = rows.map((row) => {
    const [left, delay, repeats, frame] = row.split(",").map(Number);
    return { left, delay, repeats: repeats === 1, frame: frame === 1 };
  });
  return { age: Number(age), printAsked: printAsked === "1", timers };
}

/** Starts an action, and tells whether the document has changed since it was captured. @param {boolean} hasShadow */
function begin(hasShadow) {
  listen();
  acting = true;
  downloadAsked = false;
  changeCount = 0;
  touchedRoots.clear();
  earlierAnimations = new WeakSet(document.getAnimations());
  observe(document);
  if (hasShadow) watchOpenRoots(document);
  askTimers("begin");
  return changedSinceCapture;
}

function end() {
  gate = null;
  acting = false;
  askTimers("end");
}

/** What a capture cannot see: half-checked boxes, closed `details` that show their content, and fields that were once password fields. */
function beforeCapture() {
  listen();
  changes.takeRecords();
  changedSinceCapture = false;
  observe(document);
  if (filledSecrets.size > 0) document.querySelectorAll("input").forEach(adoptCopy);
  for (const field of passwordFields) if (!field.isConnected && !field.value) passwordFields.delete(field);
  const unfolded = [...document.querySelectorAll("details:not([open])")].filter(
    (details) => getComputedStyle(details, "::details-content").contentVisibility === "visible",
  );
  return [[...document.querySelectorAll("input[type=checkbox]:indeterminate")], unfolded, [...passwordFields]];
}

/** @param {number} most Milliseconds. @param {(done: () => void) => unknown} start @returns {Promise<void>} */
function within(most, start) {
  return new Promise((done) => {
    const limit = setTimeout(done, most);
    start(() => {
      clearTimeout(limit);
      done();
    });
  });
}

/** @param {number} most */
async function untilParsed(most) {
  if (document.readyState === "loading")
    await within(most, (done) => document.addEventListener("DOMContentLoaded", done, { once: true }));
}

/** Lets every task that is ready run first. */
function drain() {
  return within(250, (done) => scheduler.postTask(done, { priority: "background" }));
}

/** @param {number} count */
async function nextFrames(count) {
  for (let frame = 0; frame < count; frame += 1) await within(100, requestAnimationFrame);
  await drain();
}

/** @param {number} most */
async function nextChange(most) {
  await (changedSinceCapture ? nextFrames(1) : nextMutation(most));
}

/** Waits for the brief timers with which a field reacts to a key, and tells whether there were any. */
async function breathe() {
  let waited = false;
  await drain();
  for (let round = 0; round < 3; round += 1) {
    const brief = askTimers("ask").timers.filter(({ delay, left }) => delay <= 60 && left > -100);
    if (brief.length === 0) break;
    waited = true;
    await within(Math.max(...brief.map(({ left }) => left)) + 1, () => {});
    await nextFrames(brief.some(({ frame }) => frame) ? 1 : 0);
    if (brief.every(({ repeats }) => repeats)) break;
  }
  askTimers("input");
  return waited;
}

/** Ripples, focus rings and hover colours change nothing that is read. @param {KeyframeEffect} effect */
function isCosmetic(effect) {
  if (effect.target?.closest(`${CONTROLS},label`)) return true;
  const paintsOnly = effect.getKeyframes().every((frame) => Object.keys(frame).every((name) => PAINT_ONLY.test(name)));
  return paintsOnly && effect.target?.matches(":hover,:focus-within,tr,td,li") === true;
}

/** The time that each new, finite animation still needs. */
function animationsLeft() {
  const all = [document, ...touchedRoots].flatMap((root) => root.getAnimations());
  return all.flatMap((animation) => {
    const effect = /** @type {KeyframeEffect} */ (animation.effect);
    if (earlierAnimations.has(animation) || animation.playState !== "running") return [];
    const left = Number(effect.getComputedTiming().endTime) - Number(animation.currentTime);
    return Number.isFinite(left) && !isCosmetic(effect) ? [left] : [];
  });
}

/** The work that is still to come, once all that is ready has run. @param {number} frames To wait for first. */
async function pendingWork(frames) {
  await nextFrames(frames);
  // The events that end an animation come with the frame after it.
  if (wasAnimating && animationsLeft().length === 0) await nextFrames(1);
  const animations = animationsLeft();
  wasAnimating = animations.length > 0;
  if (!acting) observe(document);
  return { ...askTimers("ask"), animations, changeCount, downloadAsked, isNew: !acting };
}

async function animationsEnd() {
  await within(Math.min(Math.max(0, ...animationsLeft()), 500), () => {});
  await nextFrames(1);
}
