// Whether an agent's action is under way in this document. Any input outside one is a person's.

let acting = false;

export function isActing() {
  return acting;
}

/** @param {boolean} value */
export function setActing(value) {
  acting = value;
}
