// Pages like MetaMask's: scuttled by LavaMoat, with each request on a route of its own, in whichever page is open.

import "ses";
import { scuttle } from "lavamoat-core/src/scuttle.js";
import { ask, CORNER, go, labels, send, show, start, unlockForm, words } from "./page.js";

const button = (id, action, label) => `<button data-testid=${id} data-do=${action}>${label}</button>`;
let phrase;

/** A pending transaction. Speed up and Cancel open one dialog, whose button sends a replacement with no request. */
function activity(dialog = "") {
  const actions = button("cancel-button", "open", "Cancel") + button("speed-up-button", "open", "Speed up");
  const open = () =>
    activity(`<section role=dialog aria-modal=true>
      <button data-testid=cancel-speedup-confirm-button data-do=send style="${CORNER}">Confirm</button>
      <button class=multichain-account-cell data-do=send>Pay with Account 2</button>
      <select aria-label=Fee><option>Market<option>Aggressive</select></section>`);
  show(
    `<p data-testid=account-overview__asset-tab style="margin-top:50px"><input aria-label=Search></p>
     <div data-testid=activity-list-item>Pending ${actions}</div>${dialog}`,
    { open, send },
  );
  document.querySelector("[role=dialog] button")?.focus();
  document.querySelector("select")?.addEventListener("change", () => document.body.append("The fee has changed"));
}

async function draw(route) {
  const { isUnlocked, completedOnboarding, pendingApprovals } = await ask("getState");
  const [first] = Object.values(pendingApprovals);
  const request = pendingApprovals[route.split("/")[2]];
  if (route === "/onboarding/create-password") {
    const field = (id, label) => `<input type=password data-testid=create-password-${id}-input aria-label=${label}>`;
    show(`<form data-do=boot>${field("new", "New")}${field("confirm", "Again")}<button>Create</button></form>`, {
      async boot(form) {
        phrase = await ask("newPhrase");
        await ask("boot", phrase, form[0].value);
        go("/onboarding/review-recovery-phrase");
      },
    });
  } else if (route === "/onboarding/review-recovery-phrase") {
    const later = () => ask("finishOnboarding").then(() => go("/"));
    show(words(phrase) + button("recovery-phrase-remind-later", "later", "Later"), { later });
  } else if (!completedOnboarding) {
    go("/onboarding/create-password");
  } else if (!isUnlocked) {
    route === "/unlock" ? unlockForm("data-testid=unlock-password", "data-testid=unlock-submit") : go("/unlock");
  } else if (request) {
    const [yes, no] = await labels("Agree", "Cancel");
    const ids = route.startsWith("/connect")
      ? ["confirm-btn", "cancel-btn"]
      : ["confirm-footer-button", "confirm-footer-cancel-button"];
    const handlers = { yes: () => ask("answer", true, request.id), no: () => ask("answer", false, request.id) };
    show(`${button(ids[0], "yes", yes)}${button(ids[1], "no", no)}<h1>${request.type}</h1>`, handlers);
  } else if (first) {
    go(`/${first.type === "wallet_requestPermissions" ? "connect" : "confirm-transaction"}/${first.id}`);
  } else if (route === "/activity") {
    activity();
  } else if (route === "/") {
    show(`<h1>Balance</h1>${button("bottom-nav-activity", "open", "Activity")}`, { open: () => go("/activity") });
  } else {
    go("/");
  }
}

globalThis.stateHooks = {
  getCleanAppState: async () => ((await ask("quirks")).hasChanged ? {} : { metamask: await ask("getState") }),
};
start(draw, () => draw(location.hash.slice(1) || "/"));
scuttle(globalThis, { enabled: true, exceptions: ["stateHooks"] });
