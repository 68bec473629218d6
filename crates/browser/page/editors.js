// Reads the document of an editor, and gives it text as a paste would. The system's clipboard is left alone, since the
// owner and all agents share it.

import { copyAside, withoutScript } from "./clipboard.js";
import { isRelay, surfacesOf } from "./pointer.js";
import { awaitBriefTimers } from "./reactions.js";
import { focused } from "./tree.js";
import { nextFrames } from "./waiting.js";

/** How many frames an editor gets to draw a paste that it has taken. */
const PASTE_FRAMES = 45;

/** The lines of an editable element. `innerText` would double the breaks between blocks. @param {Element} editor */
export function linesOf(editor) {
  /** @type {string[]} */
  const lines = [];
  /** @type {string | null} */
  let open = null;
  const endLine = (/** @type {boolean} */ evenIfEmpty) => {
    if (open !== null || evenIfEmpty) lines.push(open ?? "");
    open = null;
  };
  const addText = (/** @type {string} */ text) => {
    for (const [index, part] of text.split("\n").entries()) {
      if (index > 0) endLine(true);
      if (part) open = (open ?? "") + part;
    }
  };
  const addChildren = (/** @type {Element} */ parent) => {
    const collapses = getComputedStyle(parent).whiteSpaceCollapse === "collapse";
    for (const child of parent.childNodes) {
      if (child instanceof Element) addElement(child);
      else if (child instanceof Text && !collapses) addText(child.data);
      else if (child instanceof Text) addText(child.data.replace(/[ \t\n]+/g, " ").replace(open ? "" : /^ /, ""));
    }
  };
  const addElement = (/** @type {Element} */ element) => {
    const { display } = getComputedStyle(element);
    // Placeholders and widgets are not of the text.
    if (display === "none" || element.matches("[aria-hidden=true],[contenteditable=false]")) return;
    if (element.matches("br")) return endLine(true);
    // Editors draw emoji as pictures.
    if (element instanceof HTMLImageElement && /^\p{RGI_Emoji}$/v.test(element.alt)) return addText(element.alt);
    const isBlock = !/^(inline|contents|ruby)/.test(display);
    if (isBlock) endLine(false);
    addChildren(element);
    if (isBlock) endLine(false);
  };
  addChildren(editor);
  endLine(false);
  return lines.join("\n");
}

/** Some editors lead a paste into a hidden element, and read it from there a moment later. @param {HTMLElement} editor @param {Copied} content */
function insertInBin(editor, { text, html }) {
  const bin = /** @type {HTMLElement | null} */ (focused());
  if (!bin?.isContentEditable || bin === editor || editor.contains(bin)) return false;
  return document.execCommand(html ? "insertHTML" : "insertText", false, html ? withoutScript(html) : text);
}

/** Tells whether the editor took the paste. @param {HTMLElement} editor @param {Copied} content */
export async function pasteInto(editor, { text, html }) {
  // An empty heading would pass its format on to the paste. One with no wrappers in it belongs to an editor that follows
  // the browser's own edits.
  if (
    html &&
    editor.querySelector(":scope > :is(h1,h2,h3,h4,h5,h6):only-child > br:only-child") &&
    !editor.textContent
  ) {
    document.execCommand("formatBlock", false, "p");
    await awaitBriefTimers();
  }
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  if (html) clipboardData.setData("text/html", html);
  const surface = surfacesOf(editor)[0] ?? editor;
  const before = surface.innerHTML;
  const paste = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true });
  const wasText = surface.textContent;
  if (editor.dispatchEvent(paste) && !insertInBin(editor, { text, html })) {
    await awaitBriefTimers();
    // Some editors leave the paste to the browser, and read the result.
    if (editor.isContentEditable && surface.textContent !== wasText) return true;
    return html !== "" && document.execCommand("insertHTML", false, withoutScript(html));
  }
  for (let frame = 0; frame < PASTE_FRAMES && surface.textContent === wasText; frame += 1) await nextFrames(1);
  // One that draws on a canvas shows nothing to script.
  return isRelay(editor) || surface.innerHTML !== before;
}

/** What the editor says is selected, or null if it does not say. @param {HTMLElement} editor */
export async function selectionOf(editor) {
  await awaitBriefTimers();
  const copied = copyAside(editor);
  if (copied !== null || !(editor instanceof HTMLTextAreaElement)) return copied;
  return editor.value.slice(editor.selectionStart, editor.selectionEnd) || null;
}

/** Each kind of formatting, its elements in Markdown's HTML, and how else an editor may show it. @type {[string, string, (style: CSSStyleDeclaration) => boolean][]} */
const FORMATS = [
  ["headings", "h1,h2,h3,h4,h5,h6,[role=heading]", () => false],
  ["bold", "strong,b", (style) => Number(style.fontWeight) >= 600],
  ["italics", "em,i", (style) => style.fontStyle !== "normal"],
  ["strikethrough", "del,s,strike", (style) => style.textDecorationLine.includes("line-through")],
  ["lists", "li,[role=listitem]", (style) => style.display === "list-item"],
  ["links", "a[href],[role=link]", () => false],
  ["quotations", "blockquote", () => false],
  ["code", "code,pre", (style) => /mono/i.test(style.fontFamily)],
  ["tables", "td,th", (style) => style.display === "table-cell"],
];

/** A block keeps these when its text is deleted, and passes them on to the next text. */
const BLOCK_FORMATS = ["headings", "lists", "quotations"];

/**
 * The kinds of formatting that the editor does not have as this markup has them.
 * @param {HTMLElement} editor
 * @param {string} html
 * @param {boolean} isWhole The markup is all that the editor should hold.
 */
export function formatsUnlike(editor, html, isWhole) {
  const { body } = new DOMParser().parseFromString(html, "text/html");
  const squeezed = (/** @type {Element} */ element) => element.textContent.replace(/[\s\u200b]/g, "");
  const parts = [...editor.querySelectorAll("*")];
  const unlike = FORMATS.filter(([name, selector, looksSo]) => {
    const wanted = [...body.querySelectorAll(selector)];
    const isExact = isWhole && BLOCK_FORMATS.includes(name);
    if (wanted.length === 0) return isExact && editor.querySelector(selector) !== null;
    const formatted = parts.filter((part) => part.matches(selector) || looksSo(getComputedStyle(part)));
    const all = new Set(formatted);
    const isOutermost = (/** @type {Element} */ part) => {
      for (let above = part.parentElement; above; above = above.parentElement) if (all.has(above)) return false;
      return true;
    };
    const held = formatted.filter(isOutermost).map(squeezed).join("");
    const outermost = wanted.filter((element) => !element.parentElement?.closest(selector));
    if (isExact) return held !== outermost.map(squeezed).join("");
    return !wanted.every((element) => held.includes(squeezed(element)));
  }).map(([name]) => name);
  const lacksPictures = editor.querySelectorAll("img[src]").length < body.querySelectorAll("img").length;
  return lacksPictures ? [...unlike, "pictures"] : unlike;
}
