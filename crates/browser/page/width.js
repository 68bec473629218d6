// Measures how a page fits an emulated screen.

export function isZoomedIn() {
  return !!visualViewport && visualViewport.width < innerWidth - 1;
}

/** @param {Element} element */
function selectorOf(element) {
  const classes = [...element.classList].slice(0, 3).map((name) => `.${name}`);
  return element.localName + (element.id ? `#${element.id}` : classes.join(""));
}

/** Of those that reach equally far, it is the outermost. @param {number} layout */
function furthestOut(layout) {
  const isRightToLeft = getComputedStyle(document.body ?? document.documentElement).direction === "rtl";
  const range = document.createRange();
  /** @type {{ element: Element | null, width: number, beyond: number }} */
  let furthest = { element: null, width: 0, beyond: 0 };
  /** @param {Element} element @param {DOMRect} box */
  const consider = (element, { left, right, width }) => {
    const beyond = isRightToLeft ? -(left + scrollX) : right + scrollX - layout;
    if (width > 0 && beyond > furthest.beyond + 0.5) furthest = { element, width, beyond };
  };
  const pending = [/** @type {Element} */ (document.documentElement)];
  for (const element of pending) {
    const { display, overflowX, position } = getComputedStyle(element);
    if (display === "none" || position === "fixed") continue;
    consider(element, element.getBoundingClientRect());
    if (overflowX !== "visible" && !element.matches("html,body")) continue;
    for (const child of [...element.childNodes, ...(element.shadowRoot?.childNodes ?? [])]) {
      if (child instanceof Element) pending.push(child);
      else if (child instanceof Text) {
        range.selectNodeContents(child);
        consider(element, range.getBoundingClientRect());
      }
    }
  }
  return furthest;
}

/** @returns {PageWidth} */
export function measureWidth() {
  const { documentElement: root, body, scrollingElement } = document;
  const { clientWidth: layout, scrollWidth } = scrollingElement ?? root;
  const rule = [root, body ?? root].map((box) => getComputedStyle(box).overflowX).find((rule) => rule !== "visible");
  // A phone widens its viewport even for a page that hides its overflow.
  const canScroll = (rule !== "hidden" && rule !== "clip") || innerWidth > layout + 20;
  if (scrollWidth <= layout + 1 || !canScroll) return { layout, overflow: 0, widest: null, widestWidth: 0 };
  const { element, width } = furthestOut(layout);
  return {
    layout,
    overflow: scrollWidth - layout,
    widest: element && selectorOf(element),
    widestWidth: Math.round(width),
  };
}
