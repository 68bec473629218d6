// Reads native lists and chooses in them. Their menus are outside the page, where no input can reach.

import { announceChange } from "./fields.js";
import { CONTROLS, focused, lineage } from "./tree.js";
import { drain } from "./waiting.js";

/** The native list that the owner opened from the console. @type {HTMLSelectElement | null} */
let openedList = null;

/** The choices of a native list, or null for any other element. @param {Node} node */
export function listOptions(node) {
  if (!(node instanceof HTMLSelectElement)) return null;
  const options = [...node.options].map((option) => ({
    label: option.label,
    value: option.value,
    selected: option.selected,
    disabled: option.matches(":disabled"),
  }));
  return { multiple: node.multiple, options };
}

/** @param {HTMLSelectElement} select @param {number[]} indexes */
export async function chooseOptions(select, indexes) {
  select.focus();
  // Each change, and each look at an option's index, walks the whole list.
  const options = [...select.options];
  select.selectedIndex = indexes[0] ?? -1;
  for (const index of indexes.slice(1)) options[index].selected = true;
  announceChange(select);
  await drain();
  return select.isConnected ? listOptions(select) : null;
}

/** Closes the menu of a native list that is open, and gives its options. */
export function takeOpenedList() {
  const select = focused();
  if (!(select instanceof HTMLSelectElement) || !select.matches(":open")) return null;
  select.blur();
  select.focus();
  openedList = select;
  return listOptions(select);
}

/** @param {number} index */
export async function chooseInOpenedList(index) {
  if (openedList?.options[index]?.matches(":enabled")) await chooseOptions(openedList, [index]);
  openedList = null;
}

/** It lies in a box around the list, so that a dialog around both stays open. @param {Element} list */
export function blankSpotNear(list) {
  const { left, right, top, bottom } = list.getBoundingClientRect();
  const [x, y] = [(left + right) / 2, (top + bottom) / 2];
  const spots = [4, 10, 20].flatMap((gap) => [
    { x, y: top - gap },
    { x: left - gap, y },
    { x: right + gap, y },
  ]);
  const around = lineage(list).slice(1, 5);
  const isBlank = (/** @type {Element | null} */ hit) =>
    !!hit &&
    around.includes(hit) &&
    !hit.closest(`${CONTROLS},label,[onclick]`) &&
    getComputedStyle(hit).cursor !== "pointer";
  return spots.find((spot) => isBlank(document.elementFromPoint(spot.x, spot.y))) ?? null;
}
