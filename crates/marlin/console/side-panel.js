// What the console does only as the browser's side panel, where the page itself is beside it.

import { byId } from "./dom.js";
import { send } from "./link.js";

const STORE_PAGE = /^https:\/\/chromewebstore\.google\.com\/(?:u\/\d+\/)?detail\/(?:[^/?#]+\/)?([a-p]{32})(?:[/?#]|$)/;
/** A page can change the tab's address just before a click, so the button waits this long after each change. */
const SETTLE_MS = 800;

const add = byId("add-extension", HTMLButtonElement);
let settling = 0;
/** The address of the tab beside the panel. */
export let besideUrl = "";

async function lookBeside() {
  const [tab] = await chrome.tabs.query({ active: true, currentWindow: true });
  besideUrl = tab?.url ?? "";
  const id = STORE_PAGE.exec(besideUrl)?.[1] ?? "";
  byId("store-title").textContent = tab?.title ?? "";
  if (id === add.value) return;
  byId("store").hidden = !id;
  byId("store-id").textContent = id;
  byId("store-note").textContent = "";
  Object.assign(add, { value: id, disabled: true });
  clearTimeout(settling);
  settling = setTimeout(() => add.removeAttribute("disabled"), SETTLE_MS);
}

/** @param {string} note */
export function showInstalled(note) {
  byId("store-note").textContent = note;
}

/** @param {string | undefined} url */
export async function bringForward(url) {
  const tab = (await chrome.tabs.query({})).findLast((tab) => tab.url === url);
  if (tab) await chrome.tabs.update(tab.id, { active: true });
}

export function startPanel() {
  document.body.classList.add("panel");
  add.onclick = () => {
    showInstalled("…");
    send({ do: "install", id: add.value });
  };
  chrome.tabs.onActivated.addListener(lookBeside);
  chrome.tabs.onUpdated.addListener(lookBeside);
  lookBeside();
}
