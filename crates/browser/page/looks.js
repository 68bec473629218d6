// What a capture does not hold of how a document is drawn.

import { lineage } from "./tree.js";

/** A border that is thicker than this can be what text is written on. */
const THIN_BORDER = 8;

/** The corner at which the document starts. The body decides that for the viewport. */
export function scrollOrigin() {
  const root = document.body ?? document.documentElement;
  const { writingMode = "", direction = "" } = root ? getComputedStyle(root) : {};
  const isVertical = /^(vertical|sideways)/.test(writingMode);
  const isReversed = direction === "rtl";
  return {
    isRight: isVertical ? writingMode.endsWith("-rl") : isReversed,
    isBottom: isVertical && isReversed !== (writingMode === "sideways-lr"),
    isVertical,
  };
}

/**
 * The text of these elements has the colour of its background, or none. Tells for each whether it may be seen anyway.
 * @param {Element[]} elements
 */
export function mayShowText(elements) {
  /** @type {Map<Element, boolean>} */
  const effects = new Map();
  /** @param {Element} element */
  const hasEffect = (element) => {
    if (!effects.has(element)) effects.set(element, changesColours(getComputedStyle(element)));
    return effects.get(element);
  };
  return elements.map((element) => {
    const all = lineage(element);
    const isOutlined = [null, "::before", "::after"].some((part) => {
      const { textShadow, webkitTextStrokeWidth } = getComputedStyle(element, part);
      return textShadow !== "none" || webkitTextStrokeWidth !== "0px";
    });
    const isClear = /(, |\/ )0\)$/.test(getComputedStyle(element).webkitTextFillColor.replace(/^rgb\(.*/, ""));
    return isOutlined || all.some(hasEffect) || (!isClear && !all.some(isPainted) && !isCanvasWhite());
  });
}

/** @param {CSSStyleDeclaration} style */
function changesColours(style) {
  const borders = [style.borderTopWidth, style.borderRightWidth, style.borderBottomWidth, style.borderLeftWidth];
  return (
    style.mixBlendMode !== "normal" ||
    [style.filter, style.backdropFilter, style.borderImageSource].some((effect) => effect !== "none") ||
    style.backgroundClip.includes("text") ||
    style.boxShadow.includes("inset") ||
    borders.some((width) => Number.parseFloat(width) > THIN_BORDER)
  );
}

/** Whether its background colour is opaque. @param {Element} element */
function isPainted(element) {
  return !/^rgba|\//.test(getComputedStyle(element).backgroundColor);
}

/** Behind a frame lies its parent, and a dark colour scheme has a dark canvas. */
function isCanvasWhite() {
  const stated = document.querySelector("meta[name=color-scheme i]")?.getAttribute("content") ?? "";
  const { colorScheme } = getComputedStyle(document.documentElement);
  const schemes = colorScheme === "normal" ? stated : colorScheme;
  const isDark =
    schemes.includes("dark") && (!schemes.includes("light") || matchMedia("(prefers-color-scheme: dark)").matches);
  return window === window.top && !isDark;
}
