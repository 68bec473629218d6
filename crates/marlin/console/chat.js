// The conversation with the built-in agent, which shares its place with the list of actions.

import { byId, make } from "./dom.js";
import { send } from "./link.js";

const LONGEST_MESSAGE = 32_000;
const form = byId("chat", HTMLFormElement);
const message = byId("message", HTMLTextAreaElement);
const log = byId("remarks");

/** @param {boolean} wantsChat */
export function showPane(wantsChat) {
  [form.hidden, byId("activity").hidden] = [!wantsChat, wantsChat];
  [byId("show-chat").ariaPressed, byId("show-activity").ariaPressed] = [String(wantsChat), String(!wantsChat)];
  log.scrollTop = log.scrollHeight;
}

/** @param {Transcript} transcript */
export function showChat({ remarks, busy }) {
  const isAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
  while (log.children.length > remarks.length) log.lastChild?.remove();
  for (const [index, { kind, text, ok }] of remarks.entries()) {
    const line = log.children[index] ?? log.appendChild(make("p", {}));
    line.className = ok === false ? `${kind} failed` : kind;
    if (line.textContent !== text) line.textContent = text;
  }
  if (isAtEnd) log.scrollTop = log.scrollHeight;
  byId("no-remarks").hidden = remarks.length > 0;
  [byId("send").hidden, byId("stop-chat").hidden, log.ariaBusy] = [busy, !busy, String(busy)];
}

/** @param {() => number | null} tabInView */
export function startChat(tabInView) {
  form.onsubmit = (event) => {
    event.preventDefault();
    if (byId("send").hidden || !message.value.trim()) return;
    send({ do: "chat", message: message.value, tab: tabInView() });
    // One that will be refused stays, to be shortened.
    if (new Blob([message.value]).size <= LONGEST_MESSAGE) form.reset();
  };
  message.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  };
  byId("stop-chat").onclick = () => send({ do: "stopChat", forget: false });
  byId("new-chat").onclick = () => send({ do: "stopChat", forget: true });
  byId("show-activity").onclick = () => showPane(false);
  byId("show-chat").onclick = () => {
    showPane(true);
    message.focus();
  };
}
