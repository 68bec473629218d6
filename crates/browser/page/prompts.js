// Passes the calls that `main-world/prompts.js` holds to the daemon, and its answers back. Also stops the page on its
// way to another program's address.

import { isActing } from "./acting.js";
import { report } from "./reports.js";
import { setScriptValidating } from "./validation.js";

/** The permissions behind each kind of prompt. The browser shows none once they are decided. @type {Record<string, string[]>} */
const PERMISSIONS = {
  location: ["geolocation"],
  camera: ["camera"],
  microphone: ["microphone"],
  cameraAndMicrophone: ["camera", "microphone"],
  notifications: ["notifications"],
  midi: ["midi"],
  idle: ["idle-detection"],
  fonts: ["local-fonts"],
  screens: ["window-management"],
};
/** `src/prompts/programs.rs` has the same list. */
const OWN_SCHEMES =
  /^(https?|wss?|file|filesystem|data|blob|about|javascript|view-source|devtools|edge|brave|chrome(-.*)?):$/;
/** How long a reply waits for the browser's own call to end. Finding the location can take much longer. */
const LONGEST_CALL_MS = 1000;

/** Ends the wait for each prompt that a reply must not overtake. @type {Map<number, () => void>} */
const awaited = new Map();
/** @type {Promise<void>[]} */
let waits = [];
/** The prompts that the daemon knows of. @type {Set<number>} */
const reported = new Set();
/** Those that the browser is showing. @type {Set<number>} */
const shown = new Set();
/** The last address that was stopped. Its id is below those of the page's world. */
let stopped = { id: 0, address: "", mayPass: false };

/** @param {number} id */
function expect(id) {
  awaited.get(id)?.();
  if (!isActing() && document.readyState === "complete") return;
  waits.push(
    new Promise((resolve) => {
      awaited.set(id, () => resolve());
      setTimeout(resolve, LONGEST_CALL_MS);
    }),
  );
}

/** @param {number} id */
function release(id) {
  awaited.get(id)?.();
  awaited.delete(id);
}

/** Waits until the daemon has heard of each prompt, and the page of each answer. Tells whether there was any. */
export async function promptsHandled() {
  const hasAny = waits.length > 0;
  while (waits.length > 0) await Promise.all(waits.splice(0));
  return hasAny;
}

/** @param {number} id @param {string} answer */
function tellPage(id, answer) {
  performance.dispatchEvent(new CustomEvent(`${CHANNEL}-prompt!`, { detail: `${id} ${answer}` }));
}

/** @param {number} id @param {PromptAnswer} answer */
export function answerPrompt(id, answer) {
  if (answer === "hold" || id < 0) {
    release(id);
    if (answer === "native" && id === stopped.id) {
      stopped.mayPass = true;
      location.assign(stopped.address);
    }
    return;
  }
  expect(id);
  if (answer === "native") shown.add(id);
  tellPage(id, answer);
}

/** @param {number | null} id @param {number[]} location */
export function answerLocation(id, location) {
  if (id !== null) expect(id);
  tellPage(id ?? 0, location.join());
}

export function isShowingPrompt() {
  return shown.size > 0;
}

/** The browser's passkey prompt would take an agent's input. */
export function withdrawPrompts() {
  waits = [];
  for (const id of shown) tellPage(id, "withdraw");
}

/** @param {string} name */
async function isUndecided(name) {
  const status = await navigator.permissions.query({ name: /** @type {PermissionName} */ (name) }).catch(() => null);
  return status?.state === "prompt";
}

/** @param {number} id @param {string} prompt @param {string} detail */
async function passOn(id, prompt, detail) {
  expect(id);
  const names = PERMISSIONS[prompt];
  if (names && !(await Promise.all(names.map(isUndecided))).includes(true)) {
    // A page that follows the location asks all the time, and no reply waits for that.
    release(id);
    return tellPage(id, "native");
  }
  reported.add(id);
  report({ kind: "prompt", id, prompt, detail });
}

/** Reports an address if it is another program's, and tells whether it is. @param {string} given */
function stopsProgram(given) {
  const url = URL.parse(given, document.baseURI);
  if (!url || OWN_SCHEMES.test(url.protocol) || (stopped.mayPass && stopped.address === url.href)) return false;
  stopped = { id: stopped.id - 1, address: url.href, mayPass: false };
  report({ kind: "prompt", id: stopped.id, prompt: "program", detail: url.href });
  return true;
}

/** @param {Event} event */
function hearPage(event) {
  const [, number, kind, detail] = /^(\d+) (\w+) (.*)$/s.exec(/** @type {CustomEvent} */ (event).detail) ?? [];
  const id = Number(number);
  if (kind === "ended") {
    release(id);
    shown.delete(id);
    if (reported.delete(id)) report({ kind: "promptEnded", id });
  } else if (kind === "validating" || kind === "validated") {
    setScriptValidating(kind === "validating");
  } else if (kind === "acting") {
    if (isActing()) event.preventDefault();
  } else if (kind === "window") {
    if (stopsProgram(detail)) event.preventDefault();
  } else if (id > 0) {
    event.preventDefault();
    passOn(id, kind, detail);
  }
}

/** @param {Event} event */
function stopNavigation(event) {
  if (event.cancelable && stopsProgram(/** @type {NavigateEvent} */ (event).destination.url)) event.preventDefault();
  stopped.mayPass = false;
}

/** A link to another window or frame fires no `navigate` here. @param {Event} event */
function stopLink(event) {
  const link = event
    .composedPath()
    .find((part) => part instanceof HTMLAnchorElement || part instanceof HTMLAreaElement);
  const isFollowed = !event.defaultPrevented && /** @type {MouseEvent} */ (event).button < 2;
  if (link?.href && isFollowed && !link.isContentEditable && stopsProgram(link.href)) event.preventDefault();
}

/** The page's own handlers come first, since they may deal with the link. @param {Event} event */
function listenLast(event) {
  window.removeEventListener(event.type, stopLink);
  window.addEventListener(event.type, stopLink);
}

export function watchPrompts() {
  performance.addEventListener(`${CHANNEL}-prompt`, hearPage);
  window.navigation?.addEventListener("navigate", stopNavigation);
  for (const type of ["click", "auxclick"]) window.addEventListener(type, listenLast, true);
}

/** No event comes before a new frame's first navigation, but a policy stops it. That outlasts the element that set it. */
export function blockProgramFrames() {
  if (!(document instanceof HTMLDocument) || location.protocol === "chrome-extension:") return;
  const policy = document.createElement("meta");
  policy.httpEquiv = "Content-Security-Policy";
  policy.content = "frame-src * http: https: data: blob: file: filesystem: chrome-extension:";
  if (document.documentElement) {
    document.head?.appendChild(policy).remove();
    return;
  }
  const root = document.createElement("html");
  root.appendChild(document.createElement("head")).append(policy);
  document.appendChild(root).remove();
}
