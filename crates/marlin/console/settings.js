// The form for the desk's settings.

import { byId, make } from "./dom.js";
import { send } from "./link.js";
import { say } from "./words.js";

/** @param {string} key @param {DeskSettings[string]} value */
function buildSetting(key, value) {
  const set = (/** @type {unknown} */ changed) => send({ do: "set", key, value: String(changed) });
  if (key === "display") {
    const options = ["hidden", "visible", "headless"].map((name) => new Option(name, name, false, name === value));
    const list = make("select", { onchange: () => set(list.value) }, ...options);
    return list;
  }
  const field = make("input", { spellcheck: false });
  if (typeof value === "boolean")
    return Object.assign(field, { type: "checkbox", checked: value, onchange: () => set(field.checked) });
  return Object.assign(field, {
    value: Array.isArray(value) ? JSON.stringify(value) : value,
    onchange: () => set(field.value),
  });
}

/** @param {DeskSettings} settings */
export function showSettings(settings) {
  const row = (/** @type {string} */ key) =>
    make("label", {}, make("code", {}, key), make("small", {}, say(key)), buildSetting(key, settings[key]));
  byId("setting-rows").replaceChildren(...Object.keys(settings).map(row));
  byId("settings-note").textContent = "";
  byId("settings", HTMLDialogElement).showModal();
}
