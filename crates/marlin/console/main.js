// Keeps the page in step with the desk: tabs, the address bar and a page's dialog.

import { showActivity } from "./activity.js";
import { SETTLE_MS, showCards } from "./cards.js";
import { showChat, showPane, startChat } from "./chat.js";
import { badge, byId, make, reconcile } from "./dom.js";
import { forwardInput, showChoices } from "./input.js";
import { connect, inPanel, send } from "./link.js";
import { mark, receiveFrame, watch } from "./screen.js";
import { showSettings } from "./settings.js";
import { besideUrl, bringForward, showInstalled, startPanel } from "./side-panel.js";
import "./update.js";
import { showAudit, showSecrets } from "./vault.js";
import { say, sayPurpose, switchLanguage, translatePage } from "./words.js";

const address = byId("address", HTMLInputElement);
const promptText = byId("page-dialog-text", HTMLInputElement);
const promptPassword = byId("page-dialog-password", HTMLInputElement);

/** @type {DeskState} */
let state = { desk: "", tabs: [], cards: [], activity: [] };
/** @type {DeskSettings} */
let settings = {};
let connection = "reconnecting";
/** @type {number | null} */
let chosen = null;
/** Until the owner picks a tab or uses one, the video follows the agents. */
let follows = true;
/** @type {number | null} */
let justOpened = null;

const current = () => state.tabs.find((tab) => tab.id === chosen);

/** @param {Record<string, unknown>} action */
function act(action) {
  follows = false;
  send({ do: "onTab", tab: chosen, action });
}

/** @param {number} tab */
function pick(tab) {
  if (inPanel) bringForward(state.tabs.find(({ id }) => id === tab)?.url);
  follows = false;
  choose(tab);
  render();
}

/** @param {number | null} tab */
function choose(tab) {
  if (tab !== chosen && !inPanel) watch(tab);
  chosen = tab;
}

/** @param {DeskState} next */
function receiveState(next) {
  const [entry, lastSeen] = [
    next.activity.findLast(({ tab }) => tab !== null),
    state.activity.at(-1)?.number ?? Infinity,
  ];
  state = next;
  const isOpen = (/** @type {number | null | undefined} */ id) => state.tabs.some((tab) => tab.id === id);
  const followed = follows || !isOpen(chosen) ? entry?.tab : chosen;
  const wanted = [justOpened, followed, chosen, state.tabs.at(-1)?.id].find(isOpen) ?? null;
  if (wanted === justOpened) justOpened = null;
  choose(wanted);
  if (entry && entry.number > lastSeen) mark(entry);
}

/** @param {TabSummary} tab */
function labelOf({ title, url, agent, takenOver, dialog }) {
  const holder = takenOver ? say("you") : agent;
  return [
    make("span", { className: "title" }, `${dialog ? "⚠ " : ""}${title || url}`),
    ...(holder ? [badge(holder)] : []),
  ];
}

function renderTabs() {
  const build = (/** @type {TabSummary} */ { id }) => make("button", { role: "tab", onclick: () => pick(id) });
  for (const [index, button] of reconcile(byId("tabs"), state.tabs, ({ id }) => String(id), build).entries()) {
    const tab = state.tabs[index];
    Object.assign(button, {
      ariaSelected: String(tab.id === chosen),
      tabIndex: tab.id === chosen ? 0 : -1,
      title: tab.url,
    });
    const label = labelOf(tab);
    if (label.map((part) => part.textContent).join("") !== button.textContent) button.replaceChildren(...label);
  }
}

/** The title and the accepting button of each dialog that is Marlin's own. @type {Record<string, string[]>} */
const DIALOG_WORDS = {
  resend: ["marlinAsks", "sendAgain"],
  request: ["pageAsks", "allow"],
  password: ["serverAsks", "signIn"],
  passwordAgain: ["wasRejected", "signIn"],
};
/** @type {ReturnType<typeof setTimeout> | undefined} */
let enabling;

/** @param {PageDialog | null | undefined} dialog */
function renderDialog(dialog) {
  const sheet = byId("page-dialog");
  const isNew = dialog && sheet.dataset.key !== JSON.stringify(dialog);
  Object.assign(sheet, { hidden: !dialog }).dataset.key = JSON.stringify(dialog);
  if (!isNew) return;
  const { kind, message } = dialog;
  const isResend = kind === "resend";
  const isRequest = kind === "request";
  const ownWords = { beforeunload: "leavePage", resend: "resend" }[kind];
  const [title, yes] = DIALOG_WORDS[kind] ?? ["pageSays", "ok"];
  byId("page-dialog-message").textContent = ownWords ? say(ownWords) : isRequest ? sayPurpose(message) : message;
  byId("page-dialog-title").textContent = say(title);
  byId("page-dialog-ok").textContent = say(yes);
  byId("page-dialog-sign-in").hidden = !kind.startsWith("password");
  promptPassword.value = "";
  // A page chooses when it asks, so a click that was meant for the page must not allow it.
  byId("page-dialog-ok").toggleAttribute("disabled", isRequest);
  clearTimeout(enabling);
  enabling = setTimeout(() => byId("page-dialog-ok").removeAttribute("disabled"), SETTLE_MS);
  byId("page-dialog-ok").className = isResend ? "danger" : "primary";
  byId("page-dialog-cancel").hidden = dialog.kind === "alert";
  Object.assign(promptText, { hidden: dialog.kind !== "prompt", value: dialog.suggestion });
  const safest = byId(isResend || isRequest ? "page-dialog-cancel" : "page-dialog-ok");
  if (document.activeElement === byId("keyboard")) (promptText.hidden ? safest : promptText).focus();
}

function render() {
  const [tab, mayControl] = [current(), connection === "live"];
  document.title = `${state.cards.length > 0 ? `(${state.cards.length}) ` : ""}Marlin`;
  document.body.classList.toggle("read-only", !mayControl);
  document.querySelector("main")?.classList.toggle("taken", !!tab?.takenOver);
  byId("connection").textContent = say(connection);
  byId("connection").classList.toggle("live", ["live", "readOnly"].includes(connection));
  byId("desk").textContent = state.desk;
  byId("language").textContent = say("otherLanguage");
  byId("take-over").textContent = say(tab?.takenOver ? "handBack" : "takeOver");
  byId("hint").textContent = say(mayControl ? (tab?.takenOver ? "hintTaken" : "hintFree") : "hintView");
  byId("scripted").hidden = !tab?.scripted;
  address.readOnly = !mayControl;
  if (document.activeElement !== address) address.value = tab?.url ?? "";
  renderTabs();
  renderDialog(tab?.dialog);
  showCards(state.cards, pick);
  showActivity(state.activity);
}

/** @param {News} news */
function receive(news) {
  if (news.refused) connection = "refused";
  if (news.mayControl !== undefined) connection = news.mayControl ? "live" : "readOnly";
  if (news.mayControl) forwardInput();
  if (news.settings) settings = news.settings;
  if (news.saved) byId("settings-note").textContent = say(news.saved);
  if (news.secrets) showSecrets(news.secrets);
  if (news.audit) showAudit(news.audit);
  if (news.chat) showChat(news.chat);
  if (news.installed) showInstalled(news.installed);
  if (news.choices) showChoices(news.choices);
  if (news.opened) [justOpened, follows] = [news.opened, false];
  if (news.opened || news.state) receiveState(news.state ?? state);
  if (news.problem) Object.assign(byId("problem"), { textContent: news.problem }).showPopover();
  render();
}

byId("bar").onsubmit = (event) => {
  event.preventDefault();
  act({ kind: "go", address: address.value });
  byId("keyboard").focus();
};
for (const button of byId("bar").querySelectorAll("button")) {
  if (button.dataset.steps) button.onclick = () => act({ kind: "history", steps: Number(button.dataset.steps) });
}
address.onfocus = () => {
  follows = false;
  address.select();
};
byId("keyboard").onfocus = () => {
  follows = false;
};
byId("take-over").onclick = () => act({ kind: current()?.takenOver ? "handBack" : "takeOver" });
byId("close-tab").onclick = () => act({ kind: "close" });
byId("new-tab").onclick = () => {
  send({ do: "newTab" });
  Object.assign(address, { value: "" }).focus();
};
byId("tabs").onkeydown = ({ key }) => {
  const index =
    state.tabs.findIndex((tab) => tab.id === chosen) + ({ ArrowRight: 1, ArrowLeft: -1 }[key] ?? Number.NaN);
  if (!state.tabs[index]) return;
  pick(state.tabs[index].id);
  /** @type {HTMLElement} */ (byId("tabs").children[index]).focus();
};
byId("page-dialog").onsubmit = (event) => {
  event.preventDefault();
  if (byId("page-dialog-sign-in").hidden) {
    act({ kind: "dialog", accept: true, text: promptText.value });
  } else {
    const username = byId("page-dialog-username", HTMLInputElement).value;
    act({ kind: "password", origin: promptText.value, credentials: { username, password: promptPassword.value } });
    promptPassword.value = "";
  }
  byId("keyboard").focus();
};
byId("page-dialog-cancel").onclick = () => act({ kind: "dialog", accept: false });
byId("open-settings").onclick = () => showSettings(settings);
byId("language").onclick = () => {
  switchLanguage();
  translatePage();
  render();
};
byId("theme").onclick = () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", dataset.theme);
};

document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
startChat(() => (inPanel ? (state.tabs.findLast(({ url }) => url === besideUrl)?.id ?? null) : chosen));
showPane(inPanel);
if (inPanel) startPanel();
translatePage();
render();
connect({
  news: receive,
  frame: receiveFrame,
  lost() {
    connection = "reconnecting";
    receiveState({ ...state, tabs: [], cards: [] });
    render();
  },
});
