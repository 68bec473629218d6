// Passes the owner's pointer and keys on to the tab on screen.

import { byId, make } from "./dom.js";
import { send } from "./link.js";
import { shown } from "./screen.js";

const BUTTONS = ["left", "middle", "right"];
const screen = byId("screen");
/** Never seen. It has the focus so that pasting and input methods work. */
const keyboard = byId("keyboard", HTMLTextAreaElement);

/** @param {Record<string, unknown>} action */
export function sendInput(action) {
  if (shown) send({ do: "onTab", tab: shown.tab, action });
}

/** @param {MouseEvent | KeyboardEvent} event */
function modifiersOf({ altKey, ctrlKey, metaKey, shiftKey }) {
  return Number(altKey) + 2 * Number(ctrlKey) + 4 * Number(metaKey) + 8 * Number(shiftKey);
}

/** @param {string} kind @param {MouseEvent} event @param {Record<string, unknown>} [more] */
function sendPointer(kind, event, more) {
  if (!shown) return;
  const box = screen.getBoundingClientRect();
  const at = { x: ((event.x - box.x) * shown.width) / box.width, y: ((event.y - box.y) * shown.height) / box.height };
  sendInput({ kind, at, modifiers: modifiersOf(event), ...more });
}

/** @param {string} kind @param {MouseEvent} event */
function sendButton(kind, event) {
  event.preventDefault();
  if (BUTTONS[event.button])
    sendPointer(kind, event, { button: BUTTONS[event.button], clicks: Math.min(event.detail, 3) });
}

/** @param {KeyboardEvent} event */
function sendKey(event) {
  const { key, code, keyCode } = event;
  const isShortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  const isPaste = (isShortcut && key.toLowerCase() === "v") || (event.shiftKey && key === "Insert");
  // These come again as a paste or as composed text.
  if (event.isComposing || keyCode === 229 || key === "Dead" || isPaste) return;
  event.preventDefault();
  if (event.shiftKey && key === "Escape") return byId("take-over").focus();
  const down = event.type === "keydown";
  const typed = [...key].length === 1 ? key : { Enter: "\r" }[key];
  const text = (down && !isShortcut && typed) || "";
  const modifiers = event.getModifierState("AltGraph") ? 0 : modifiersOf(event);
  sendInput({ kind: "key", down, key, code, keyCode, text, modifiers });
}

/** @param {string | null | undefined} text */
function sendText(text) {
  keyboard.value = "";
  sendInput(text ? { kind: "text", text } : { kind: "compose", text: "" });
}

export function forwardInput() {
  screen.onpointerdown = (event) => screen.setPointerCapture(event.pointerId);
  screen.onpointermove = (event) => sendPointer("move", event);
  screen.onmousedown = (event) => {
    // An input method shows its candidates beside the focused field.
    Object.assign(keyboard.style, { left: `${event.offsetX}px`, top: `${event.offsetY}px` });
    keyboard.focus({ preventScroll: true });
    sendButton("press", event);
  };
  screen.onmouseup = (event) => sendButton("release", event);
  screen.oncontextmenu = (event) => event.preventDefault();
  screen.onwheel = (event) => {
    event.preventDefault();
    const unit = [1, 40, 600][event.deltaMode];
    sendPointer("wheel", event, { by: { x: event.deltaX * unit, y: event.deltaY * unit } });
  };
  keyboard.onkeydown = sendKey;
  keyboard.onkeyup = sendKey;
  keyboard.onpaste = (event) => {
    event.preventDefault();
    sendText(event.clipboardData?.getData("text/plain").slice(0, 200_000));
  };
  keyboard.oninput = (event) => {
    const { isComposing, data, inputType } = /** @type {InputEvent} */ (event);
    if (!isComposing && inputType === "insertText") sendText(data);
  };
}

keyboard.addEventListener("compositionupdate", ({ data }) => sendInput({ kind: "compose", text: data }));
keyboard.addEventListener("compositionend", ({ data }) => sendText(data));

/** A native list's menu is not in the video, so it is shown here. @param {ListOption[]} options */
export function showChoices(options) {
  const dialog = byId("choices", HTMLDialogElement);
  const buttons = options.map(({ label, selected, disabled }, index) => {
    const onclick = () => {
      sendInput({ kind: "choose", index });
      dialog.close();
    };
    return make("button", { onclick, disabled, autofocus: selected, ariaCurrent: String(selected) }, label);
  });
  dialog.onkeydown = (event) => {
    const enabled = buttons.filter((button) => !button.disabled);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) enabled[enabled.indexOf(/** @type {HTMLButtonElement} */ (event.target)) + step]?.focus();
  };
  dialog.replaceChildren(...buttons);
  dialog.showModal();
}
