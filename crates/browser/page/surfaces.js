// Things that take keys and are no fields: canvases, the cells of grids, and whatever else has the focus.

import { isShownField } from "./fields.js";
import { boxesOf, wasPressedLast } from "./pointer.js";
import { awaitBriefTimers } from "./reactions.js";
import { CONTROLS, elementOf, FIELDS, focused, lineage } from "./tree.js";
import { nextFrames } from "./waiting.js";

const CELLS = "td,[role=gridcell],[role=cell]";
const CHOOSING_FRAMES = 40;

/** The cell that is being typed into. @type {HTMLElement | null} */
let cell = null;

/** @param {Element} element @returns {HTMLElement | null} */
function surfaceOf(element) {
  if (element.closest(CONTROLS)) return null;
  const canvas = element.closest("canvas") ?? (element.textContent.trim() ? null : element.querySelector("canvas"));
  const around = /** @type {HTMLElement | null} */ (element.closest(CELLS));
  // A canvas may hold the cells of the grid that it draws, and a table may hold a canvas.
  const inner = around && !around.contains(canvas) ? around : (canvas ?? around);
  return inner ?? element.closest("[role=application]");
}

/** @param {Element} field @param {Element} surface */
function liesOver(field, surface) {
  const { x, y, width, height } = field.getBoundingClientRect();
  const { left, right, top, bottom } = surface.getBoundingClientRect();
  return x + width / 2 > left && x + width / 2 < right && y + height / 2 > top && y + height / 2 < bottom;
}

/** Whether keys go to the surface already, so that a click would only move its own caret. @param {HTMLElement} surface */
function hasKeys(surface) {
  const taker = focused() ?? document.body;
  if (lineage(taker).includes(surface)) return true;
  if (isShownField(taker)) return liesOver(taker, surface);
  return wasPressedLast(surface) && (taker.matches(FIELDS) || lineage(surface).includes(taker));
}

/**
 * Gives the focus to the surface at a node, if that needs no click. Without a node, it describes what has the focus.
 * @param {Node | null} node
 * @returns {Promise<Surface | null>}
 */
export async function enterSurface(node) {
  const element = node ? elementOf(node) : (focused() ?? document.body);
  const surface = surfaceOf(element);
  cell = surface?.matches(CELLS) ? surface : (surface?.querySelector(`:is(${CELLS}):focus`) ?? null);
  if (!node) {
    if (element.closest(CONTROLS)) return null;
    const isDrawn = surface !== null || [...document.querySelectorAll("canvas")].some(wasPressedLast);
    return { kind: cell ? "cell" : isDrawn ? "drawn" : "other", hasKeys: true, isAstray: false, hasBox: false };
  }
  if (!surface) return null;
  const hasBox = boxesOf(cell ?? surface).length > 0;
  if (!hasKeys(surface)) {
    /** @type {HTMLElement | null} */ (focused())?.blur();
    // A grid follows the pointer, and may not follow the focus.
    if (!cell || !hasBox) surface.focus();
  }
  const isAstray = !!cell && !hasBox && !(await keepsFocus(cell));
  return { kind: cell ? "cell" : "drawn", hasKeys: hasKeys(surface), isAstray, hasBox };
}

/** A grid that gets the focus for the first time chooses its first cell, and may say so late. @param {HTMLElement} wanted */
async function keepsFocus(wanted) {
  const marked = () => wanted.closest("table,[role=grid]")?.querySelector(`:is(${CELLS})[aria-selected=true]`);
  for (let attempt = 0; attempt < 3; attempt += 1) {
    const before = marked();
    await nextFrames(2);
    const isUndecided = () => wanted.ariaSelected === "false" && marked() === before;
    for (let frame = 0; frame < CHOOSING_FRAMES && isUndecided(); frame += 1) await nextFrames(1);
    if (wanted.ariaSelected !== "false" && (focused()?.closest(CELLS) ?? wanted) === wanted) return true;
    wanted.blur();
    wanted.focus();
  }
  return false;
}

/** Waits up to so many frames for a field to show and take the focus. @param {number} frames */
export async function fieldOpens(frames) {
  await awaitBriefTimers();
  for (let frame = 0; frame < frames && !isShownField(focused()); frame += 1) await nextFrames(1);
  return isShownField(focused());
}

/** Null if the cell has gone, or is still being edited. */
export async function cellText() {
  await awaitBriefTimers();
  if (!cell?.isConnected || isShownField(focused())) return null;
  const texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
  let text = "";
  while (texts.nextNode()) {
    // A chosen cell may gain a button for its menu.
    const button = texts.currentNode.parentElement?.closest("button");
    if (!button || !cell.contains(button)) text += texts.currentNode.textContent;
  }
  return text;
}
