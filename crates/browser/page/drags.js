// Tells what a drag did that no snapshot shows: a new place or size, and shapes in a drawing.

import { elementOf, lineage } from "./tree.js";

const SHAPES = "path,line,polyline,polygon,rect,circle,ellipse,image,use";
/** Anything smaller is an icon. */
const SMALLEST_DRAWING = 100;

/** @type {{ element: Element, box: DOMRect, shapes: number, unseen: Dragged["unseen"] } | null} */
let before = null;

/** Its box, wherever the panes around it are scrolled to. @param {Element} element */
function placeOf(element) {
  const box = element.getBoundingClientRect();
  for (const step of lineage(element)) {
    if (step !== element) {
      box.x += step.scrollLeft;
      box.y += step.scrollTop;
    }
    if (getComputedStyle(step).position === "fixed") break;
  }
  return box;
}

function countShapes() {
  const drawings = [...document.querySelectorAll("svg:not(svg svg)")].filter(
    (svg) => Math.min(svg.clientWidth, svg.clientHeight) >= SMALLEST_DRAWING,
  );
  return drawings.reduce((sum, svg) => sum + svg.querySelectorAll(SHAPES).length, 0);
}

/** @param {Node | null} node @param {Point} point Where the drag begins, if it has no node. */
export function watchDrag(node, { x, y }) {
  let element = node ? elementOf(node) : document.elementFromPoint(x, y);
  while (!node && element?.shadowRoot) {
    const inner = element.shadowRoot.elementFromPoint(x, y);
    if (!element.shadowRoot.contains(inner)) break;
    element = inner;
  }
  const isOnCanvas = [element, ...(node ? [] : document.elementsFromPoint(x, y))].some((layer) =>
    layer?.matches("canvas"),
  );
  const unseen = element?.matches("iframe") ? "frame" : isOnCanvas ? "canvas" : null;
  before = element && { element, box: placeOf(element), shapes: countShapes(), unseen };
}

/** @returns {Dragged | null} */
export function dragResult() {
  if (!before) return null;
  const { element, box, shapes, unseen } = before;
  before = null;
  const now = element.checkVisibility() ? placeOf(element) : box;
  return {
    moved: [Math.round(now.x - box.x), Math.round(now.y - box.y)],
    grew: [Math.round(now.width - box.width), Math.round(now.height - box.height)],
    newShapes: countShapes() - shapes,
    unseen,
  };
}
