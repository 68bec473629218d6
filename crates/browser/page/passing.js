// Notices messages that show and go again between two captures: alerts, status lines and toasts.

import { isActing } from "./acting.js";
import { countChanges } from "./changes.js";
import { touchedElements } from "./redraw.js";
import { didPersonActLast, report } from "./reports.js";
import { elementOf, lineage } from "./tree.js";

const MESSAGES = "[role=alert],[role=status],[aria-live]:not([aria-live=off])";
const LIVE = `${MESSAGES},[role=alertdialog],output,dialog`;
const URGENT = "[role=alert],[role=alertdialog],[aria-live=assertive]";
const LONGEST_TEXT = 600;
const MOST_CANDIDATES = 20;
const MOST_REPORTS = 5;
/** Changes are looked at together, after a message has had time to start fading in. */
const LOOK_AFTER = 80;

/** Elements that have changed since the last look. @type {Set<Element>} */
const candidates = new Set();
/** The messages that have come since the last action. @type {Map<Element, string>} */
const showing = new Map();
let reportCount = 0;
let isLookDue = false;

/** Its text if a person can read it, or else nothing. Text nodes are taken as they are, so that a secret stays whole. @param {Element} element */
function readableText(element) {
  const isShown = (/** @type {Element} */ part) =>
    part.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  const { width, height } = element.getBoundingClientRect();
  if (width < 3 || height < 3) return "";
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  let text = "";
  let lastBlock = null;
  while (walker.nextNode() && text.length <= LONGEST_TEXT) {
    const parent = elementOf(walker.currentNode);
    if (!isShown(parent) || parent instanceof HTMLTextAreaElement) continue;
    const block = lineage(parent).find((part) => getComputedStyle(part).display !== "inline");
    if (text && block !== lastBlock) text += " ";
    lastBlock = block;
    text += walker.currentNode.nodeValue;
  }
  return text.length > LONGEST_TEXT ? "" : text.trim();
}

/** @param {Element} element @returns {Element | undefined} */
function messageAt(element) {
  const floats = (/** @type {Element} */ part) => getComputedStyle(part).position === "fixed";
  const isToast =
    lineage(element).some(floats) && element.clientHeight * element.clientWidth < (innerWidth * innerHeight) / 2;
  return element.closest(LIVE) ?? (isToast ? element : (element.querySelector(LIVE) ?? undefined));
}

/** A counter that ticks, or a text that grows, is still the same message. @param {string} text @param {string} earlier */
function continues(text, earlier) {
  return text.replace(/\d+/g, "0").includes(earlier.replace(/\d+/g, "0"));
}

function reportGone() {
  for (const [element, earlier] of showing) {
    const text = readableText(element);
    if (continues(text, earlier)) {
      showing.set(element, text);
      continue;
    }
    showing.delete(element);
    const isRedrawn = (/** @type {Element} */ candidate) => {
      const message = candidate.isConnected && messageAt(candidate);
      return message && continues(readableText(message), earlier);
    };
    if (![...candidates].some(isRedrawn) && reportCount++ < MOST_REPORTS) report({ kind: "showed", text: earlier });
  }
}

function look() {
  isLookDue = false;
  reportGone();
  for (const candidate of candidates) {
    const message = candidate.isConnected && messageAt(candidate);
    if (!message || showing.size >= MOST_CANDIDATES) continue;
    const text = readableText(message);
    const overlaps = [...showing.keys()].some((other) => other.contains(message) || message.contains(other));
    if (text && !overlaps) showing.set(message, text);
  }
  candidates.clear();
}

/** @param {Node} node */
function consider(node) {
  // What the owner does in a tab is not the agent's to hear of.
  if (didPersonActLast() || reportCount >= MOST_REPORTS) return;
  const element = elementOf(node);
  if (!element) return;
  // During an action, a passing status is only its progress.
  if (isActing() && showing.size === 0 && !element.closest(URGENT) && !element.querySelector(URGENT)) return;
  if (candidates.size < MOST_CANDIDATES) candidates.add(element);
  if (!isLookDue) setTimeout(look, LOOK_AFTER);
  isLookDue = true;
}

const observer = new MutationObserver((records) => {
  for (const record of records.slice(-MOST_CANDIDATES)) {
    const added = [...record.addedNodes].slice(0, MOST_CANDIDATES);
    for (const node of added.length > 0 ? added : [record.target]) consider(node);
  }
});

/** @param {Event} event */
function noteFaded(event) {
  if (event.target instanceof Element) consider(event.target);
}

/** A page may say "Saved" and then load another, all while its action is being waited for. @param {Event} event */
export function reportParting(event) {
  if (!isActing() || /** @type {NavigateEvent} */ (event).destination.sameDocument) return;
  const messages = new Set(touchedElements().flatMap((element) => element.closest(MESSAGES) ?? []));
  const texts = new Set([...messages].slice(-MOST_CANDIDATES).map(readableText));
  texts.delete("");
  if (texts.size > 0) report({ kind: "parting", texts: [...texts].slice(-MOST_REPORTS) });
}

/** Goes before each capture, so that the reply to that call can tell what has gone. */
export function watchPassing() {
  if (window !== top) return;
  reportGone();
  reportCount = 0;
  if (isActing() && countChanges() > 0) forgetPassing();
  const attributeFilter = ["class", "style", "hidden", "open"];
  observer.observe(document, { subtree: true, childList: true, characterData: true, attributeFilter });
  for (const type of ["animationend", "transitionend"]) window.addEventListener(type, noteFaded, true);
}

/** The reply to an action tells of all that its captures have found. */
export function forgetPassing() {
  showing.clear();
  candidates.clear();
}
