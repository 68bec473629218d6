// The cards on which the owner answers agents.

import { badge, byId, make, reconcile } from "./dom.js";
import { send } from "./link.js";
import { walletFactsOf } from "./wallet.js";
import { language, say, sayPurpose } from "./words.js";

/** A card's buttons wait this long after it moves, so that a click meant for another does not land on it. */
export const SETTLE_MS = 500;

/** @type {Partial<Record<Card["kind"], string>>} */
const APPROVING_WORDS = {
  help: "done",
  credentials: "signIn",
  code: "signIn",
  script: "allowOnce",
  clearSite: "erase",
};

/** @param {Card} card */
function factsOf(card) {
  if (card.kind === "help") {
    return [
      make("h2", {}, badge(card.agent), ` ${say("wantsHelp")}`),
      make("blockquote", {}, card.message),
      card.scripted && make("p", { className: "warning" }, say("scripted")),
    ];
  }
  if (card.kind === "act") {
    return [
      make("h2", {}, badge(card.agent), ` ${say("wantsToAct")} ${card.origin}`),
      make("p", {}, `${say("onlyReads")} ${card.account}`),
      make("blockquote", {}, make("b", {}, card.summary), " ", card.details),
    ];
  }
  if (card.kind === "script") {
    return [
      make("h2", {}, badge(card.agent), ` ${say("wantsScript")} ${card.site}`),
      make("p", { className: "warning" }, say("scriptRisk")),
      make("blockquote", {}, make("code", {}, card.script)),
    ];
  }
  if (card.kind === "clearSite") {
    return [
      make("h2", {}, badge(card.agent), ` ${say("wantsSignIn")} ${card.site}`),
      make("p", { className: "warning" }, say("mustClear")),
    ];
  }
  if (card.kind === "edit") {
    return [
      make("h2", {}, badge(card.agent), ` ${say("wantsToAct")} ${card.origin}`),
      make("p", { className: "warning" }, say("editRisk")),
    ];
  }
  if (card.kind === "fill") {
    /** @param {Parameters<typeof say>[0]} word @param {string[]} facts */
    const warn = (word, facts) => [
      make("p", { className: "warning" }, say(word)),
      make("blockquote", {}, facts.join(", ")),
    ];
    return [
      make("h2", {}, badge(card.agent), ` ${say("wantsToFill")} ${card.origin}`),
      ...(card.target ? warn("postsElsewhere", [card.target]) : []),
      ...(card.planted.length > 0 ? warn("mayBePlanted", card.planted) : []),
      ...(card.takesMore && !card.target ? warn("takesMore", card.fields) : []),
    ];
  }
  if (card.kind === "permission") {
    return [
      make("h2", {}, badge(card.agent), ` ${say("wantsToPermit")} ${card.origin}`),
      make("blockquote", {}, sayPurpose(card.purpose)),
      make("p", {}, say(card.lasting ? "whileThere" : "browserAsksNext")),
    ];
  }
  if (card.kind === "certificate") {
    return [
      make("h2", {}, badge(card.agent), ` ${say("wantsTrust")} ${card.origin}`),
      make("p", { className: "warning" }, `${say("certificateRisk")} (${card.problem})`),
      make("blockquote", {}, `${say("madeOutTo")} ${card.subject}`, make("br", {}), `${say("issuer")} ${card.issuer}`),
      make("p", {}, "SHA-256 ", make("code", {}, card.fingerprint.replaceAll(":", " "))),
    ];
  }
  if (card.kind === "code") {
    const code = make("input", { name: "password", inputMode: "numeric", autocomplete: "one-time-code" });
    return [
      make("h2", {}, badge(card.agent), ` ${say("wantsSignIn")} ${card.origin}`),
      make("p", { className: "warning" }, say("codeRejected")),
      make("label", { className: "control" }, say("anotherCode"), code),
    ];
  }
  if (card.kind === "credentials") {
    const username = make("input", { name: "username", value: card.username ?? "", autocomplete: "off" });
    const password = make("input", {
      name: "password",
      type: "password",
      required: true,
      autocomplete: "new-password",
    });
    return [
      make("h2", {}, badge(card.agent), ` ${say("wantsPassword")} ${card.origin}`),
      card.rejected && make("p", { className: "warning" }, say("wasRejected")),
      make("label", { className: "control" }, say("username"), username),
      make("label", { className: "control" }, say("password"), password),
    ];
  }
  if (card.kind !== "upload") return walletFactsOf(card);
  const files = card.files.map(({ path, bytes }) => {
    const size = bytes === null ? say("missing") : `${bytes.toLocaleString(language)} ${say("bytes")}`;
    return make("li", {}, make("code", {}, path), " ", make("small", {}, size));
  });
  return [make("h2", {}, badge(card.agent), ` ${say("wantsToUpload")} ${card.origin}`), make("ul", {}, ...files)];
}

/** @param {Card} card @param {(tab: number) => void} show */
function buildCard(card, show) {
  const approve = make("button", {
    className: `${card.kind === "clearSite" ? "danger" : "primary"} control`,
    disabled: true,
  });
  approve.append(say(APPROVING_WORDS[card.kind] ?? "allow"));
  const isForPage = card.kind === "fill" && card.planted.length > 0 && !card.target;
  const always = make(
    "button",
    { type: "button", className: "control", disabled: true },
    say(isForPage ? "allowOnPage" : "allowAlways"),
  );
  always.onclick = () => send({ do: "answer", id: card.id, approve: true, always: true });
  for (const button of [approve, always]) setTimeout(() => button.removeAttribute("disabled"), SETTLE_MS);
  const { tab } = card;
  const actions = make(
    "div",
    { className: "actions" },
    make("time", { dateTime: new Date(card.expires * 1000).toISOString() }),
    tab !== null && make("button", { type: "button", className: "quiet", onclick: () => show(tab) }, say("showTab")),
    make(
      "button",
      { type: "button", className: "control", onclick: () => send({ do: "answer", id: card.id, approve: false }) },
      say("decline"),
    ),
    (card.kind === "script" || isForPage) && always,
    approve,
  );
  const form = make("form", { className: "card fields" }, ...factsOf(card), actions);
  form.onsubmit = (event) => {
    event.preventDefault();
    const credentials = ["credentials", "code"].includes(card.kind) ? Object.fromEntries(new FormData(form)) : null;
    send({ do: "answer", id: card.id, approve: true, credentials });
  };
  return form;
}

function showTimeLeft() {
  for (const time of byId("cards").querySelectorAll("time")) {
    const left = Math.max(0, Math.round((Date.parse(time.dateTime) - Date.now()) / 1000));
    time.textContent = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
  }
}
setInterval(showTimeLeft, 1000);

/** @param {Card[]} cards @param {(tab: number) => void} show */
export function showCards(cards, show) {
  const keyOf = (/** @type {Card} */ card) => `${language} ${cards.indexOf(card)} ${card.id}`;
  reconcile(byId("cards"), cards, keyOf, (card) => buildCard(card, show));
  showTimeLeft();
}
