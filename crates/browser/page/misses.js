// Whatever script cannot tell for sure about a large document fails its patch, and the document is captured anew.

/** @param {string} reason @returns {never} */
export function giveUp(reason) {
  throw reason;
}
