// Remembers password fields by identity, so that "show password" reveals nothing to a tool.

/** @type {Set<HTMLInputElement>} */
const passwordFields = new Set();

const typeChanges = new MutationObserver((records) => {
  for (const { target, oldValue } of records) {
    if (oldValue?.toLowerCase() === "password" && target instanceof HTMLInputElement) passwordFields.add(target);
  }
});

/** @param {unknown} field @returns {field is HTMLInputElement} */
function isPassword(field) {
  if (!(field instanceof HTMLInputElement)) return false;
  if (field.type === "password" || field.autocomplete.endsWith("-password")) passwordFields.add(field);
  return passwordFields.has(field);
}

/** @param {Event} event */
function guardPassword(event) {
  const field = event.composedPath()[0];
  if (!isPassword(field)) return;
  if (event.type !== "input") {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else if (event.isTrusted) {
    // Masking a word that the page shows anyway would garble the page and point at the password.
    const isPublic = `password ${document.body?.textContent}`.toLowerCase().includes(field.value.toLowerCase());
    reportPassword(isPublic ? "" : field.value);
  }
}

/** @param {Window | ShadowRoot} root */
function watchPasswords(root) {
  for (const type of ["input", "copy", "cut", "dragstart"]) root.addEventListener(type, guardPassword, true);
  typeChanges.observe(root instanceof ShadowRoot ? root : document, {
    subtree: true,
    attributeFilter: ["type"],
    attributeOldValue: true,
  });
}

/** @param {...Node} known Password fields that a capture found, perhaps in closed shadow roots. */
function holdsPassword(...known) {
  const fields = [...known, ...document.querySelectorAll("input")].filter(isPassword);
  return [...fields, ...passwordFields].some((field) => field.isConnected && field.value !== "");
}
