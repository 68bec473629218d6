// Reads single nodes as a capture would.

import { giveUp } from "./misses.js";
import { rootOf } from "./tree.js";

/** A text or a picture, with or without an alternative. Counters and quotation marks are not spelt out. */
const PLAIN_CONTENT = /^(?:"((?:[^"\\]|\\.)*)"|url\("(?:[^"\\]|\\.)*"\))(?: \/ ".*")?$/s;
const BULLETS = /^(none|disc|circle|square|disclosure-\w+)$/;
/** What is moved further than this is meant not to be seen. */
const FAR = 900;
const VALUE_ELEMENTS = /^(input|textarea|option)$/;
const SHADOW_HOSTS = /-|^(article|aside|blockquote|body|div|footer|h[1-6]|header|main|nav|p|section|span)$/;
/** Their roles or their documents are known to the browser alone. */
const OPAQUE_ELEMENTS = /-|^(i?frame|object|embed)$/;

/** Nodes of which the browser is to tell more than script can see. @type {Node[]} */
let toReveal = [];
/** The open shadow roots that have been read. The browser is asked for their listeners. @type {ShadowRoot[]} */
let shadowRootsRead = [];

export function revealedNodes() {
  return { revealed: toReveal.splice(0), shadowRoots: shadowRootsRead.splice(0) };
}

/** @param {string[]} styleNames */
export function nodeReader(styleNames) {
  const range = new Range();
  const { scrollX, scrollY } = window;
  /** Each look that occurs, and its number. @type {Map<string, number>} */
  const styles = new Map();
  /** @type {Map<Element, { style: number, casing: string, bullet: string }>} */
  const looks = new Map();
  toReveal = [];
  shadowRootsRead = [];

  /** @param {DOMRect} box */
  const boundsOf = ({ x, y, width, height }) => [x + scrollX, y + scrollY, width, height];

  /** @param {CSSStyleDeclaration} computed */
  function styleNumber(computed) {
    const values = styleNames.map((name) => computed.getPropertyValue(name).replaceAll("|", "")).join("|");
    if (!styles.has(values)) styles.set(values, styles.size);
    return /** @type {number} */ (styles.get(values));
  }

  /** @param {Element} element */
  function lookOf(element) {
    let look = looks.get(element);
    if (!look) {
      const computed = getComputedStyle(element);
      const isMasked = computed.getPropertyValue("-webkit-text-security") !== "none";
      const bullet = computed.display.endsWith("list-item") ? computed.listStyleType : "";
      look = { style: styleNumber(computed), casing: isMasked ? "masked" : computed.textTransform, bullet };
      looks.set(element, look);
    }
    return look;
  }

  /** @param {Element} element @param {string} name */
  function generated(element, name) {
    const computed = getComputedStyle(element, name);
    const { content } = computed;
    if (content === "none" || content === "normal" || computed.display === "none") return [];
    const [, escaped = ""] = PLAIN_CONTENT.exec(content) ?? giveUp("a counter");
    const stated = escaped.replace(/\\([0-9a-f]+) ?|\\(.)/gs, (_, code, character) =>
      code ? String.fromCodePoint(Number.parseInt(code, 16)) : character,
    );
    const text = computed.textTransform === "none" ? stated : inCase(stated, computed.textTransform, element);
    const { a, b, c, d } = new DOMMatrix(computed.transform);
    const size = [
      Number.parseFloat(computed.width) * Math.hypot(a, b),
      Number.parseFloat(computed.height) * Math.hypot(c, d),
    ];
    const isSized = computed.display !== "inline" && size.every(Number.isFinite);
    const isAway =
      computed.position === "absolute" &&
      [computed.left, computed.top].some((inset) => Number.parseFloat(inset) < -FAR);
    return [{ name, text, style: styleNumber(computed), size: isAway ? [0, 0] : isSized ? size : null }];
  }

  /** @param {Element} element @param {DOMRect | undefined} box @param {boolean} isChanged */
  function drawnElement(element, box, isChanged) {
    const made = isReplaced(element) ? [] : [...generated(element, "::before"), ...generated(element, "::after")];
    if (!box) return made.length > 0 ? giveUp("generated content with no box") : null;
    const { style, bullet } = lookOf(element);
    if (bullet && isChanged && !BULLETS.test(bullet)) giveUp("a numbered list");
    if (bullet) made.push(...generated(element, "::marker"));
    return { bounds: boundsOf(box), style, generated: made };
  }

  /** @param {Node} node */
  function boxOfText(node) {
    if (!(node instanceof Text)) return null;
    range.selectNodeContents(node);
    const box = range.getBoundingClientRect();
    return box.x || box.y || box.width || box.height ? box : null;
  }

  /** @param {Node} node @param {Element | null | undefined} holder */
  function drawnText(node, holder) {
    const box = boxOfText(node);
    if (!holder || !box) return null;
    const { style, casing } = lookOf(holder);
    return {
      bounds: boundsOf(box),
      style,
      text: casing === "none" ? undefined : inCase(node.nodeValue ?? "", casing, holder),
    };
  }

  /** @param {Twin} twin @param {number} parent @param {boolean} isDrawn @param {DOMRect | undefined} box */
  function read(twin, parent, isDrawn, box) {
    const { node, element, index, isChanged } = twin;
    const markup = isChanged ? markupOf(node) : undefined;
    if (element && index < 0 && OPAQUE_ELEMENTS.test(element.localName)) giveUp("a component");
    if (element?.shadowRoot) shadowRootsRead.push(element.shadowRoot);
    const drawn = isDrawn && (element ? drawnElement(element, box, isChanged) : drawnText(node, twin.parent?.element));
    // A closed root shows only in that the children are no longer drawn.
    const mayHostShadow = !!box && (index < 0 || !drawsAChild(node)) && SHADOW_HOSTS.test(element?.localName ?? "");
    const isField = VALUE_ELEMENTS.test(element?.localName ?? "");
    const field = /** @type {HTMLInputElement & HTMLOptionElement} */ (isField ? node : undefined);
    return {
      was: index < 0 ? undefined : index,
      parent,
      revealed: index < 0 || mayHostShadow ? toReveal.push(node) - 1 : undefined,
      mayHostShadow: mayHostShadow || undefined,
      holdsChange: isChanged || twin.isStale || undefined,
      markup,
      field: field?.localName === "option" ? undefined : field?.value,
      isChecked: field && (field.selected ?? (field.checked === true && /^(checkbox|radio)$/.test(field.type))),
      drawn: drawn || undefined,
    };
  }

  /** @param {Node} node */
  function drawsAChild(node) {
    for (let child = node.firstChild; child; child = child.nextSibling)
      if (child instanceof Element ? child.checkVisibility() : boxOfText(child)) return true;
    return false;
  }

  return { read, boundsOf, styles };
}

/** @param {string} text @param {string} casing @param {Element} holder */
function inCase(text, casing, holder) {
  const language = holder.closest("[lang]")?.getAttribute("lang") || "en";
  if (casing === "uppercase") return text.toLocaleUpperCase(language);
  if (casing === "lowercase") return text.toLocaleLowerCase(language);
  if (casing !== "capitalize") giveUp("masked or transformed text");
  return text.replace(/(?<![\p{L}\p{N}'’_])\p{Ll}/gu, (letter) => letter.toUpperCase());
}

/** @param {Node} node */
function markupOf(node) {
  const attributes = node instanceof Element ? [...node.attributes].flatMap(({ name, value }) => [name, value]) : [];
  return { name: node.nodeName, value: node.nodeValue ?? "", attributes, inShadow: rootOf(node) !== document };
}

/** Such an element draws no generated content, whatever its style says. @param {Element} element */
function isReplaced(element) {
  if (element instanceof HTMLInputElement) return !/^(checkbox|radio|range|color|file|date|time)$/.test(element.type);
  return (
    !(element instanceof HTMLElement) || /^(img|br|wbr|select|textarea|iframe|canvas|video)$/.test(element.localName)
  );
}
