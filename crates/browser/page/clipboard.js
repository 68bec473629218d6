// Keeps what an agent copies off the system's clipboard, and pastes what the daemon kept in its place.

import { beforePasswordEdit, isPassword, passwordHasFocus } from "./passwords.js";
import { didPersonActLast, report } from "./reports.js";
import { focused, stop } from "./tree.js";

/** @type {KeyboardEvent | null} */
let lastKey = null;
/** Marlin is reading an editor, and what that copies goes nowhere. */
let isCopyingAside = false;

function selectedContent() {
  const field = focused();
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) {
    return { text: getSelection()?.toString() ?? "", html: "" };
  }
  const selection = getSelection();
  const holder = document.createElement("div");
  if (selection?.rangeCount) holder.append(selection.getRangeAt(0).cloneContents());
  for (const link of holder.querySelectorAll("a")) if (link.href) link.setAttribute("href", link.href);
  for (const image of holder.querySelectorAll("img")) image.setAttribute("src", image.src);
  return { text: selection?.toString() ?? "", html: holder.innerHTML };
}

/** Gives the page an event with a clipboard of its own. @param {string} type @param {EventTarget} target @param {DataTransfer} clipboardData */
function offerClipboard(type, target, clipboardData) {
  return target.dispatchEvent(
    new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true }),
  );
}

/** @param {Event} event */
function divertCopy(event) {
  if (!event.isTrusted || didPersonActLast()) return;
  stop(event);
  if (passwordHasFocus()) return;
  const data = new DataTransfer();
  const isLeftToBrowser = offerClipboard(event.type, event.composedPath()[0], data);
  const copied = isLeftToBrowser
    ? selectedContent()
    : { text: data.getData("text/plain"), html: data.getData("text/html") };
  if (copied.text || copied.html) report({ kind: "copied", ...copied });
  if (isLeftToBrowser && copied.text && event.type === "cut") document.execCommand("delete");
}

/** The text that an editor would copy, or null if it leaves that to the browser. No clipboard changes. @param {Element} editor */
export function copyAside(editor) {
  const data = new DataTransfer();
  isCopyingAside = true;
  offerClipboard("copy", editor, data);
  isCopyingAside = false;
  return data.types.includes("text/plain") ? data.getData("text/plain") : null;
}

/** The page's world asks here before `navigator.clipboard` writes. @param {Event} event */
function divertWrite(event) {
  if (isCopyingAside) return event.preventDefault();
  if (didPersonActLast()) return;
  event.preventDefault();
  const { detail } = /** @type {CustomEvent} */ (event);
  if (detail) report({ kind: "copied", ...JSON.parse(detail) });
}

/** @param {KeyboardEvent} event */
function noteKey(event) {
  lastKey = event;
}

export function watchClipboard() {
  for (const type of ["copy", "cut"]) window.addEventListener(type, divertCopy, true);
  window.addEventListener("keydown", noteKey, true);
  performance.addEventListener(`${CHANNEL}-copy`, divertWrite);
}

/** Does what the paste key would have, unless the page took that key for itself. @param {Copied} copied */
export function paste({ text, html }) {
  const target = focused();
  if (!document.hasFocus() || !target || target.matches("iframe") || lastKey?.defaultPrevented) return;
  const data = new DataTransfer();
  data.setData("text/plain", text);
  if (html) data.setData("text/html", html);
  if (!offerClipboard("paste", target, data)) return;
  const isPasswordField = isPassword(target);
  if (isPasswordField) beforePasswordEdit(target);
  const isRich = html && target instanceof HTMLElement && target.isContentEditable;
  document.execCommand(isRich ? "insertHTML" : "insertText", false, isRich ? withoutScript(html) : text);
}

/** Keeps only the formatting, since pasted markup must not bring one site's script to another. @param {string} html */
export function withoutScript(html) {
  const { body } = new DOMParser().parseFromString(html, "text/html");
  const kept = `a,b,strong,i,em,u,s,del,sub,sup,mark,code,pre,p,div,span,font,br,hr,img,h1,h2,h3,h4,h5,h6,ul,ol,li,dl,dt,dd,
    blockquote,table,tbody,thead,tr,td,th`;
  const isKept = (/** @type {Attr} */ { name, value }) =>
    /^(style|alt|title|color|width|height|colspan|rowspan|start|dir)$/.test(name) ||
    (/^(href|src)$/.test(name) && /^(https?:|mailto:|tel:|data:image\/(png|jpeg|gif|webp))/.test(value));
  for (const element of body.querySelectorAll("script,style,svg,math,template")) element.remove();
  for (const element of body.querySelectorAll("*")) {
    for (const attribute of [...element.attributes]) if (!isKept(attribute)) element.removeAttributeNode(attribute);
    if (!element.matches(kept)) element.replaceWith(...element.childNodes);
  }
  return body.innerHTML;
}
