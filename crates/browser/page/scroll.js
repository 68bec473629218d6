// Chooses what to scroll, and scrolls it.

import { elementOf, lineage } from "./tree.js";
import { nextFrames } from "./waiting.js";

/** @param {Element} element @param {boolean} across */
function scrolls(element, across) {
  const spare = across ? element.scrollWidth - element.clientWidth : element.scrollHeight - element.clientHeight;
  const isRoot = element === document.scrollingElement;
  const overflowOf = (/** @type {Element} */ box) => getComputedStyle(box)[across ? "overflowX" : "overflowY"];
  if (isRoot) return spare > 1 && ![element, document.body].some((box) => box && overflowOf(box) === "hidden");
  // A tall box that hides much of its content is a pane with a scroll bar of the page's own making.
  const isScripted =
    !across && overflowOf(element) === "hidden" && element.clientHeight >= 120 && spare > element.clientHeight / 2;
  return spare > 1 && (isScripted || /auto|scroll/.test(overflowOf(element))) && element !== document.body;
}

/** The page, unless a dialog is open or only a pane in it scrolls. @param {boolean} across */
function mainScroller(across) {
  const middle = lineage(document.elementFromPoint(innerWidth / 2, innerHeight / 2));
  const layer = middle.findIndex((step) => getComputedStyle(step).position === "fixed");
  const area = (/** @type {Element} */ pane) => pane.clientWidth * pane.clientHeight;
  const likely = [...middle.slice(0, layer + 1), document.scrollingElement ?? document.documentElement, ...middle];
  const panes = () => [...document.querySelectorAll("*")].filter((pane) => scrolls(pane, across));
  return likely.find((pane) => scrolls(pane, across)) ?? panes().sort((one, other) => area(other) - area(one))[0];
}

/** A grid on a canvas is scrolled by an empty pane that lies over it. @param {Element} element @param {boolean} across */
function paneOf(element, across) {
  const canvas = element.closest("canvas");
  const near = canvas ? (lineage(canvas).slice(1, 5).at(-1)?.querySelectorAll("*") ?? []) : [];
  const liesOver = (/** @type {Element} */ pane) => {
    const [own, other] = [pane, canvas ?? element].map((box) => box.getBoundingClientRect());
    return Math.abs(own.x - other.x) < 4 && Math.abs(own.y - other.y) < 4 && !pane.textContent.trim();
  };
  const overlay = [...near].find((pane) => scrolls(pane, across) && liesOver(pane));
  return overlay ?? lineage(element).find((step) => scrolls(step, across));
}

/**
 * Scrolls the pane around a node, or the main one. Null if there is none.
 * @param {Node | null} node
 * @param {Motion} motion
 */
export async function scrollPane(node, { across, sign, amount }) {
  const pane = node ? paneOf(elementOf(node), across) : mainScroller(across);
  if (!pane) return null;
  const position = () => Math.round(across ? pane.scrollLeft : pane.scrollTop);
  const size = across ? pane.clientWidth : pane.clientHeight;
  const whole = across ? pane.scrollWidth : pane.scrollHeight;
  const from = position();
  pane.scrollBy({ [across ? "left" : "top"]: sign * Math.min(amount ?? size * 0.85, whole), behavior: "instant" });
  await nextFrames(2);
  return { from, at: position(), most: (across ? pane.scrollWidth : pane.scrollHeight) - size };
}

/** @param {Node} node */
export async function bringIntoView(node) {
  elementOf(node).scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  await nextFrames(2);
}
