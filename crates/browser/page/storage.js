// Reads the places in which a script can leave something for a later document of its origin.

import { report } from "./reports.js";

/** Past this many characters, storage is not compared and counts as changed. */
const MOST_STORED = 2 ** 20;

/** @type {Promise<unknown> | null} */
let storageCheck = null;

/** What `read` gives, or `otherwise` where this document has no such store. @template T @param {() => T} read @param {T} otherwise */
function ifAvailable(read, otherwise) {
  try {
    return read();
  } catch {
    return otherwise;
  }
}

/** Each entry of the stores that can be read at once. */
function storedItems() {
  /** @param {"localStorage" | "sessionStorage"} name */
  const entriesOf = (name) =>
    ifAvailable(() => {
      const store = window[name];
      // An entry named like a method is not among the store's properties.
      const keys = Array.from({ length: store.length }, (_, index) => store.key(index) ?? "");
      return keys.map((key) => `${name} ${JSON.stringify(key)}=${store.getItem(key)}`);
    }, []);
  const cookies = ifAvailable(() => document.cookie, "").split("; ");
  return [
    ...entriesOf("localStorage"),
    ...entriesOf("sessionStorage"),
    ...cookies.filter(Boolean).map((cookie) => `cookie ${cookie}`),
    ...(window.name && window === top ? [`name ${window.name}`] : []),
    ...(history.state ? [`state ${ifAvailable(() => JSON.stringify(history.state), `${Math.random()}`)}`] : []),
  ];
}

/** `null` if there is too much to compare. */
export function comparableItems() {
  const items = storedItems();
  return items.reduce((size, item) => size + item.length, 0) <= MOST_STORED ? items : null;
}

/** Whether the origin has anything in the stores that cannot be read before the page's own script runs. */
async function usesOtherStores() {
  const lists = [
    () => indexedDB.databases(),
    () => caches.keys(),
    () => navigator.serviceWorker.getRegistrations(),
    () => /** @type {any} */ (navigator).storageBuckets.keys(),
    async () => Array.fromAsync(/** @type {any} */ (await navigator.storage.getDirectory()).keys()),
  ];
  const isControlled = ifAvailable(() => Boolean(navigator.serviceWorker.controller), false);
  const found = await Promise.allSettled(lists.map(async (list) => list()));
  return isControlled || found.some((list) => list.status === "fulfilled" && list.value.length > 0);
}

/**
 * On a site where an agent's script has run, tells what this document found in storage. It runs before the page's
 * script, which could act on something there and then remove it.
 * @param {string[] | null} sites `null` for all.
 */
export function noteArrival(sites) {
  const host = URL.parse(origin)?.hostname.replace(/\.$/, "");
  if (!host || (sites && !sites.some((site) => host === site || host.endsWith(`.${site}`)))) return;
  const reportChange = () => report({ kind: "storageChanged" });
  const items = comparableItems();
  report({ kind: "arrived", items: items ?? [] });
  if (!items) reportChange();
  // A document that is being left can still write.
  window.addEventListener("storage", reportChange, { once: true });
  storageCheck = usesOtherStores().then((isUsed) => isUsed && reportChange());
}

export async function storageChecked() {
  await storageCheck;
}

/** All the text that a script could read here without asking the server. */
export function readableText() {
  const addresses = window.navigation?.entries().map((entry) => entry.url) ?? [];
  const requests = performance.getEntries().map((entry) => entry.name);
  const parts = [location.href, document.referrer, ...addresses, ...requests, ...storedItems()];
  /** @type {(Document | ShadowRoot)[]} */
  const roots = [document];
  for (const root of roots) {
    const markup = root instanceof ShadowRoot ? root : root.documentElement;
    parts.push(markup?.innerHTML, markup?.textContent);
    for (const element of root.querySelectorAll("*")) {
      if (element.shadowRoot) roots.push(element.shadowRoot);
      if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) parts.push(element.value);
    }
  }
  return parts.join("\n");
}
