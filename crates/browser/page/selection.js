// Finds words as they are drawn, so that the pointer can select them.

import { coverAt, describeCover } from "./pointer.js";
import { CONTROLS, elementOf, lineage, rootOf } from "./tree.js";
import { nextFrames } from "./waiting.js";

/** @type {Range | null} */
let wanted = null;

/** Lines break anywhere, so spaces are not compared. @param {string} text */
const withoutSpaces = (text) => text.replace(/\s/g, "");

/** @param {Range} range */
const drawnBoxes = (range) => [...range.getClientRects()].filter((box) => box.width > 0 && box.height > 0);

/** @param {Text[]} nodes @param {number} place Among the characters that are no spaces. @returns {[Text, number]} */
function characterAt(nodes, place) {
  let left = place;
  for (const node of nodes) {
    const length = withoutSpaces(node.data).length;
    if (left < length) return [node, [...node.data.matchAll(/\S/g)][left].index];
    left -= length;
  }
  throw new RangeError("past the text's end");
}

/** Whole words come before parts of words. @param {Node} scope @param {string} words @param {number} most */
function rangesOf(scope, words, most) {
  const walker = document.createTreeWalker(scope, NodeFilter.SHOW_TEXT);
  /** @type {Text[]} */
  const nodes = [];
  while (walker.nextNode()) {
    const node = /** @type {Text} */ (walker.currentNode);
    if (elementOf(node).checkVisibility({ visibilityProperty: true, opacityProperty: true })) nodes.push(node);
  }
  const text = nodes.map((node) => withoutSpaces(node.data)).join("");
  const sought = withoutSpaces(words);
  /** @type {[Range[], Range[]]} */
  const [whole, partial] = [[], []];
  for (
    let at = text.indexOf(sought);
    at >= 0 && whole.length + partial.length < most;
    at = text.indexOf(sought, at + sought.length)
  ) {
    const [first, start] = characterAt(nodes, at);
    const [last, end] = characterAt(nodes, at + sought.length - 1);
    const range = document.createRange();
    range.setStart(first, start);
    range.setEnd(last, end + 1);
    const isInWord = /[\p{Ll}\p{Lu}\p{N}]/u.test((first.data[start - 1] ?? "") + (last.data[end + 1] ?? ""));
    // A press and a release on one control would be a click on it.
    const holder = /** @type {HTMLElement} */ (elementOf(first));
    const isOnControl = !holder.isContentEditable && lineage(holder).some((step) => step.matches(`${CONTROLS},label`));
    if (!isOnControl && drawnBoxes(range).length > 0) (isInWord ? partial : whole).push(range);
  }
  return whole.length > 0 ? whole : partial;
}

/**
 * @param {Node} node
 * @param {{ words: string, isWithin: boolean, occurrence: number | null }} sought Unless `isWithin`, the node only names the document.
 * @returns {Promise<OrObstacle<FoundWords>>}
 */
export async function findWords(node, { words, isWithin, occurrence }) {
  const ranges = rangesOf(isWithin ? elementOf(node) : rootOf(node), words, 1000);
  wanted = (occurrence ? ranges[occurrence - 1] : ranges.length === 1 && ranges[0]) || null;
  if (!wanted) return { Ok: { count: ranges.length, ends: null } };
  const holder = elementOf(wanted.startContainer);
  const startOf = (/** @type {Range} */ range) => {
    const box = drawnBoxes(range)[0];
    const isRightToLeft = getComputedStyle(holder).direction === "rtl";
    return { x: isRightToLeft ? box.right - 1 : box.left + 1, y: box.top + box.height / 2 };
  };
  if (coverAt(holder, startOf(wanted))) {
    holder.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
    await nextFrames(1);
  }
  const start = startOf(wanted);
  const cover = coverAt(holder, start);
  if (cover) return { Err: describeCover(cover, holder) };
  const last = /** @type {DOMRect} */ (drawnBoxes(wanted).at(-1));
  const x = getComputedStyle(holder).direction === "rtl" ? last.left + 1 : last.right - 1;
  // A press on a selection would drag that.
  getSelection()?.removeAllRanges();
  return { Ok: { count: ranges.length, ends: [start, { x, y: last.top + last.height / 2 }] } };
}

/** The pointer may be off by a letter. Gives whether the words are selected, which a page can forbid. */
export function correctSelection() {
  const [range, selection] = [wanted, getSelection()];
  wanted = null;
  if (!range || !selection) return false;
  const isRight = () => withoutSpaces(String(selection)).toLowerCase() === withoutSpaces(String(range)).toLowerCase();
  if (!isRight() || /^\s|\s$/.test(String(selection)))
    selection.setBaseAndExtent(range.startContainer, range.startOffset, range.endContainer, range.endOffset);
  return isRight();
}
