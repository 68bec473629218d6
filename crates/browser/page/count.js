// Counts a selector's matches in the document and in each shadow root.

import { rootOf } from "./tree.js";

/**
 * @param {string} selector
 * @param {boolean} withAttributes
 * @param {Node[]} enclosed Nodes in closed roots, which cannot be reached from outside.
 */
export function countMatches(selector, withAttributes, enclosed) {
  const roots = new Set([document, ...enclosed.map(rootOf)]);
  const found = { matches: 0, attributes: "" };
  for (const root of roots) {
    found.matches += root.querySelectorAll(selector).length;
    for (const element of root.querySelectorAll("*")) {
      if (element.shadowRoot) roots.add(element.shadowRoot);
      if (withAttributes) for (const { value } of element.attributes) found.attributes += `${value}\n`;
    }
  }
  return found;
}
