// Puts a secret into one field of this document. Keys would go to whatever has the focus when they arrive, which a
// navigation or a foreign frame can change, so the check and the input are made here in one task.

/** @param {HTMLInputElement} field @param {string} text */
function insertInto(field, text) {
  if (focused(rootOf(field)) !== field) return false;
  field.select();
  // Nothing can run between this check and the input.
  return focused(rootOf(field)) === field && document.execCommand("insertText", false, text);
}

/** @param {Node} field @param {string} password @returns {Promise<"filled" | "wrongField" | "differs">} */
async function fillPassword(field, password) {
  if (!(field instanceof HTMLInputElement) || field.type !== "password") return "wrongField";
  adoptPassword(field);
  const isInserted = insertInto(field, password);
  secretHolders.add(field);
  filledSecrets.add(password);
  await breathe();
  if (isInserted && field.value === password) return "filled";
  clearField(field);
  return "differs";
}

/** A code's boxes take one digit each, and pass the focus along. @param {Node} first @param {string} code */
async function fillCode(first, code) {
  if (!(first instanceof HTMLInputElement)) return "wrongField";
  const root = rootOf(first);
  const boxes = [...root.querySelectorAll("input")].filter((box) => box.checkVisibility());
  const parts = first.maxLength === 1 ? [...code] : [code];
  const fields = boxes.slice(boxes.indexOf(first)).slice(0, parts.length);
  for (const [index, field] of fields.entries()) {
    adoptPassword(field);
    field.focus();
    if (field.maxLength !== first.maxLength || !insertInto(field, parts[index])) return "differs";
    await breathe();
  }
  // A site may check a code and clear its boxes as soon as it is complete.
  const held = fields.map((field) => field.value.replace(/\D/g, "")).join("");
  return fields.length === parts.length && (held === code || held === "") ? "filled" : "differs";
}

/** @param {HTMLInputElement} field */
function clearField(field) {
  field.value = "";
  announceChange(field);
}
