// Finds a point at which the pointer reaches an element, and stops a press that would land on another.

import { animationsLeft } from "./animations.js";
import { touch } from "./roots.js";
import { CONTROLS, elementOf, FIELDS, lineage, rootOf, stop } from "./tree.js";
import { nextFrames } from "./waiting.js";

const PRESS_EVENTS = [
  "pointerdown",
  "mousedown",
  "pointerup",
  "mouseup",
  "click",
  "auxclick",
  "dblclick",
  "contextmenu",
  "touchstart",
  "touchend",
];
const SPOTS = [0.5, 0.25, 0.75, 0.08, 0.92];

/** A null target means that the press is meant for a frame inside. @type {{ target: Node | null, until: number, missed?: boolean, isAstray?: boolean } | null} */
let expectedPress = null;
let isTouch = false;
/** @type {Element | null} */
let underPointer = null;
/** What came to lie under the pointer while that stood still. @type {Element | null} */
let cameUnderPointer = null;
/** @type {Point | null} */
let lastPress = null;
/** @type {Event | null} */
let lastDragOver = null;

/** @param {Event} event */
function guardPress(event) {
  if (!expectedPress || !event.isTrusted || performance.now() > expectedPress.until) return;
  const { clientX: x, clientY: y } = /** @type {MouseEvent} */ (event);
  if (event instanceof PointerEvent) isTouch = event.pointerType === "touch";
  // The event knows best what it hit, but does not tell what that is inside a shadow root.
  const hit = expectedPress.target?.getRootNode() === document ? /** @type {Element} */ (event.target) : undefined;
  expectedPress.missed ??= !expectedPress.target || coverAt(expectedPress.target, { x, y }, hit) !== null;
  // A tap's mouse events go to whatever is there once the page has had the touch.
  const { target } = expectedPress;
  if (isTouch && event.type === "mousedown" && target && !expectedPress.missed && coverAt(target, { x, y }, hit)) {
    const boxes = target.isConnected ? boxesOf(target) : [];
    const isBeside = (/** @type {DOMRect} */ box) => x < box.left || x > box.right || y < box.top || y > box.bottom;
    expectedPress.isAstray = true;
    expectedPress.missed = boxes.length > 0 && boxes.every(isBeside);
  }
  if (expectedPress.missed || expectedPress.isAstray) stop(event);
}

/** @param {MouseEvent} event */
function notePress(event) {
  if (event.isTrusted) lastPress = { x: event.pageX, y: event.pageY };
}

/** @param {FocusEvent} event */
function forgetPress(event) {
  if (event.target instanceof Element && event.target.matches(CONTROLS) && !isRelay(event.target)) lastPress = null;
}

/** Whether the last press was within this element's box, and no control has had the focus since. @param {Element} element */
export function wasPressedLast(element) {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  if (!lastPress) return false;
  const [x, y] = [lastPress.x - scrollX, lastPress.y - scrollY];
  return x >= left && x < right && y >= top && y < bottom;
}

/** @param {Event} event */
function noteDragOver(event) {
  lastDragOver = event;
}

/** @param {Event} event */
function noteHover(event) {
  underPointer = /** @type {Element} */ (event.target);
  cameUnderPointer = event.type === "mouseover" ? underPointer : null;
}

/** A menu that opened under a resting pointer takes its first movement to be about the item there. @param {Element} element */
function openedUnderPointer(element) {
  const menu = element.closest("ul,ol,[role=listbox],[role=menu]");
  return !!menu?.contains(cameUnderPointer) && !element.contains(cameUnderPointer);
}

export function watchPointer() {
  for (const type of ["mouseover", "mousemove"]) window.addEventListener(type, noteHover, true);
  for (const type of PRESS_EVENTS) window.addEventListener(type, guardPress, true);
  window.addEventListener("pointerdown", notePress, true);
  window.addEventListener("focusin", forgetPress, true);
  window.addEventListener("dragover", noteDragOver, true);
}

/** @param {Node | null} target */
function expectPress(target) {
  expectedPress = { target, until: performance.now() + 2000 };
}

/** Leaves the watch on, so that the release of a press that missed is stopped too. */
export function pressWasStopped() {
  return expectedPress?.missed === true;
}

export function pressMissed() {
  const missed = expectedPress?.missed === true;
  expectedPress = null;
  return missed;
}

export function acceptsDrop() {
  const accepted = lastDragOver?.defaultPrevented === true;
  lastDragOver = null;
  return accepted;
}

/** An editor's unseen field, which only passes keys on to the text that the editor draws. @param {Element} element */
export function isRelay(element) {
  if (/** @type {{ editContext?: unknown }} */ (element).editContext)
    return !(/** @type {HTMLElement} */ (element).isContentEditable);
  if (!element.matches("textarea")) return false;
  const isTiny = Math.min(element.clientWidth, element.clientHeight) <= 2;
  // An inline parent, such as a label, has no client height either.
  const { parentElement: parent } = element;
  const isCutOff = parent?.clientHeight === 0 && !/^(inline|contents)$/.test(getComputedStyle(parent).display);
  const { opacity, zIndex } = getComputedStyle(element);
  return isTiny || isCutOff || opacity === "0" || Number(zIndex) < 0;
}

/** The element, and what passes a click on to it. @param {Element} element @returns {Element[]} */
export function surfacesOf(element) {
  if (isRelay(element) && !element.matches("canvas"))
    return lineage(element)
      .filter((box) => box !== element && box.clientHeight > 20)
      .slice(0, 1);
  const { labels } = /** @type {HTMLInputElement} */ (element);
  // A text field's label only gives it the focus.
  const takesClicks = !element.matches(FIELDS) || element.matches("label [role=combobox][readonly]");
  return [element, ...((takesClicks && labels) || [])];
}

/** A control inside another is a part of it if it is its field or has all its text. @param {Element} inner @param {Element} outer */
function isPartOf(inner, outer) {
  if (!outer.matches("[role]:not([role=row])")) return false;
  return (
    inner.matches("input") || (!!inner.textContent?.trim() && inner.textContent.trim() === outer.textContent?.trim())
  );
}

/** Widgets draw a field's value or box over the field itself. @param {Element} hit @param {Element} field */
function isDrawingOf(hit, field) {
  const frame = lineage(field)
    .slice(1, 4)
    .find((box) => lineage(hit).includes(box));
  const isFixed = getComputedStyle(hit).position === "fixed";
  return field.matches("input,select") && !!frame && frame.clientHeight <= 100 && !hit.closest(CONTROLS) && !isFixed;
}

/** Whether the page means a press on this other element for the target. @param {Element} hit @param {Element} target */
function standsFor(hit, target) {
  if (hit.closest(CONTROLS) || getComputedStyle(hit).position === "fixed") return false;
  const above = lineage(target);
  const shared = lineage(hit).find((step) => above.includes(step));
  const distance = shared ? above.indexOf(shared) : above.length;
  // Words that let the pointer through belong to the shape that they are drawn on.
  const isUnder = (hit.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_FOLLOWING) !== 0;
  if (
    isUnder &&
    hit !== shared &&
    distance <= 3 &&
    !target.matches(CONTROLS) &&
    getComputedStyle(target).pointerEvents === "none"
  )
    return true;
  // A page that draws on a canvas goes by the place, and takes presses through layers that show nothing.
  const isBlank = !hit.textContent.trim() && getComputedStyle(hit).backgroundColor === "rgba(0, 0, 0, 0)";
  const isUnpainted = (/** @type {Element} */ step) => getComputedStyle(step).filter === "opacity(0)";
  return isBlank && ((target.matches("canvas") && distance <= 4) || above.slice(distance).some(isUnpainted));
}

/** A group in a drawing can have a box far larger than the words that it shows. @param {Node} target */
function shownPartOf(target) {
  const words = target instanceof SVGGElement && target.querySelector("foreignObject");
  if (!words || target.querySelector("rect,path,ellipse,circle,polygon,image")) return target;
  const walker = document.createTreeWalker(words, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) if (walker.currentNode.nodeValue?.trim()) return walker.currentNode;
  return target;
}

/**
 * What takes a press at this point in place of the target, if anything does.
 * @param {Node} target
 * @param {Point} point
 * @param {Element} [knownHit]
 */
export function coverAt(target, { x, y }, knownHit) {
  const element = elementOf(target);
  if (!element?.isConnected) return document.documentElement;
  const root = rootOf(element);
  const hit = knownHit ?? root.elementFromPoint(x, y) ?? document.documentElement;
  // An upload button is often a drawing under a transparent file field.
  if (hit.matches("input[type=file]") && getComputedStyle(hit).opacity === "0") return null;
  const path = lineage(hit);
  const slotted = [...element.querySelectorAll("slot")].flatMap((slot) => slot.assignedElements({ flatten: true }));
  const surfaces = [...surfacesOf(element), ...slotted];
  const reached = path.findIndex((step) => surfaces.includes(step));
  if (reached >= 0)
    return path.slice(0, reached).find((step) => step.matches(CONTROLS) && !isPartOf(step, element)) ?? null;
  const isSlottedText =
    root instanceof ShadowRoot && hit === root.host && root.elementsFromPoint(x, y).includes(element);
  const isAncestor = lineage(element).includes(hit);
  const { pointerEvents } = getComputedStyle(element);
  const invitesPress = hit.closest(CONTROLS) !== null || getComputedStyle(hit).cursor === "pointer";
  const passesThrough = isAncestor && pointerEvents === "none" && invitesPress && !element.matches(CONTROLS);
  return isSlottedText || passesThrough || isDrawingOf(hit, element) || standsFor(hit, element) ? null : hit;
}

/** @param {Node} target */
export function boxesOf(target) {
  const contents = document.createRange();
  contents.selectNodeContents(target);
  const isSolid = (/** @type {DOMRect} */ box) => box.width > 1 && box.height > 1;
  const shown = target instanceof Element ? surfacesOf(target) : [];
  const own = shown.filter((surface) => surface.checkVisibility({ visibilityProperty: true }));
  const boxes = own.flatMap((surface) => [...surface.getClientRects()]).filter(isSolid);
  return (boxes.length > 0 ? boxes : [...contents.getClientRects()].filter(isSolid)).slice(0, 8);
}

/** @param {DOMRect} box @returns {Point[]} */
export function spotsIn(box) {
  const left = Math.max(box.left, 0);
  const right = Math.min(box.right, innerWidth);
  const top = Math.max(box.top, 0);
  const bottom = Math.min(box.bottom, innerHeight);
  if (right - left < 1 || bottom - top < 1) return [];
  return SPOTS.flatMap((down) =>
    SPOTS.map((across) => ({ x: left + (right - left) * across, y: top + (bottom - top) * down })),
  );
}

/** Names the layer that an element belongs to. @param {Element} hit @param {Node} target @returns {Obstacle} */
export function describeCover(hit, target) {
  const around = lineage(elementOf(target));
  const layers = lineage(hit).filter((step) => !around.includes(step));
  const dialogs = "dialog[open],[role=dialog],[role=alertdialog]";
  const fixed = layers.findLast((step) => ["fixed", "sticky"].includes(getComputedStyle(step).position));
  const isElsewhere = (/** @type {Element} */ other) => other.checkVisibility() && !around.includes(other);
  // A backdrop is often the dialog's sibling, and a page made inert hits nothing at all.
  const isBackdrop = !hit.textContent?.trim() || layers.length === 0 || hit.querySelector(dialogs);
  const dialog =
    layers.find((step) => step.matches(dialogs)) ??
    (isBackdrop ? [...document.querySelectorAll(dialogs)].findLast(isElsewhere) : undefined);
  const cover = /** @type {HTMLElement} */ (dialog ?? layers.find((step) => step.matches(CONTROLS)) ?? fixed ?? hit);
  const heading = cover.ariaLabelledByElements?.[0] ?? cover.querySelector("h1,h2,h3,h4");
  const name = cover.ariaLabel || heading?.textContent || cover.title || (layers.length > 0 && cover.innerText) || "";
  const role = dialog ? "dialog" : `${cover.localName}${cover.id ? `#${cover.id}` : ""}`;
  return { kind: "covered", role, name: name.slice(0, 2000), lasting: !!dialog && animationsLeft().length === 0 };
}

/** Only a page that is all canvas has such a button listed. @param {Element} element */
function isForScreenReaders(element) {
  const { width, height } = element.getBoundingClientRect();
  const isSpeck = width > 0 && Math.max(width, height) <= 2;
  return isSpeck && element.matches("button,[role=button]") && !document.body.innerText.trim();
}

/** @param {Element} element */
export function isDisabled(element) {
  return lineage(element).some((step) => step.matches(`:is(${CONTROLS}):disabled,[aria-disabled=true]`));
}

/**
 * @param {Node} target
 * @param {{ scroll: ScrollLogicalPosition | null, press: boolean }} how
 * @returns {Promise<OrObstacle<Spot>>}
 */
export async function aim(target, { scroll, press }) {
  if (!target.isConnected) return { Err: { kind: "gone" } };
  const element = elementOf(target);
  touch(target);
  if (press && isDisabled(element)) return { Err: { kind: "disabled" } };
  if (scroll) {
    const part = elementOf(shownPartOf(target));
    const surface = surfacesOf(part).find((surface) => surface.getBoundingClientRect().width > 1) ?? part;
    surface.scrollIntoView({ block: scroll, inline: "nearest", behavior: "instant" });
    await nextFrames(window === top ? 1 : 3);
  }
  const spots = boxesOf(shownPartOf(target)).flatMap(spotsIn);
  if (spots.length === 0) return { Err: { kind: isForScreenReaders(element) ? "forScreenReaders" : "hidden" } };
  const point = spots.find((spot) => coverAt(target, spot) === null);
  if (point) {
    if (press) expectPress(target);
    return { Ok: { point, openedUnderPointer: openedUnderPointer(element) } };
  }
  if (
    getComputedStyle(element).pointerEvents === "none" &&
    lineage(element).includes(/** @type {Element} */ (coverAt(target, spots[0])))
  ) {
    const cover = describeCover(document.documentElement, target);
    return { Err: cover.kind === "covered" && cover.role === "dialog" ? cover : { kind: "disabled" } };
  }
  return { Err: describeCover(/** @type {Element} */ (coverAt(target, spots[0])), target) };
}

/** Checks that a point reaches the frame in this element. @param {Element} owner @param {Point} point @param {boolean} press @returns {Obstacle | null} */
export function aimThrough(owner, point, press) {
  if (point.x < 0 || point.y < 0 || point.x >= innerWidth || point.y >= innerHeight) return { kind: "hidden" };
  const cover = coverAt(owner, point);
  if (!cover && press) expectPress(null);
  return cover && describeCover(cover, owner);
}

export function viewport() {
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
  return {
    x: scrollX,
    y: scrollY,
    width: innerWidth,
    height: innerHeight,
    scrollWidth,
    scrollHeight,
    density: devicePixelRatio,
  };
}
