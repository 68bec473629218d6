// Pages like Rabby's: one route for every request, read once, and a Sign that leads to a Confirm.

import { ask, CORNER, go, labels, send, show, start, unlockForm, words } from "./page.js";

let phrase;
const isRequestWindow = location.pathname === "/notification.html";

async function approval() {
  const { data } = (await ask("getApproval")) ?? {};
  if (!data) return;
  const [yes, no] = await labels(data.approvalComponent.startsWith("Sign") ? "Sign" : "Agree", "Cancel");
  const handlers = {
    async confirm() {
      await ask("prepare");
      await ask("resolveApproval", {}, false, undefined);
      go("/");
    },
    cancel: () => ask("answer", false).then(() => go("/")),
    sign: () =>
      draw("<div><div class=bg-blue-light><button data-do=confirm>Confirm</button><button>Back</button></div></div>"),
    ignore: () => draw(connect("")),
  };
  const draw = (controls) => show(`<div class=approval><h1>${data.approvalComponent}</h1>${controls}</div>`, handlers);
  const connect = (tip) =>
    `<div class=action-buttons><button class=ant-btn-primary data-do=confirm ${tip && "disabled"}>${yes}</button>
     ${tip && `<div class="security-tip ${tip}"><span class=underline data-do=ignore>Ignore all</span></div>`}
     <button class="ant-btn-primary rabby-btn-ghost" data-do=cancel>${no}</button></div>`;
  const { checkingTime } = await ask("quirks");
  if (checkingTime) {
    // Connect is enabled until Rabby has heard what the site is.
    draw(`<div class=ant-spin-blur><div class=approval-connect>${connect("")}</div></div>`);
    await new Promise((done) => setTimeout(done, checkingTime));
  }
  if (data.approvalComponent === "Connect") draw(connect(data.params.origin.includes("scam") ? "danger" : "warning"));
  else if (data.approvalComponent === "AddChain") draw(`<input aria-label=RPC>${connect("")}`);
  else
    draw(
      `<div class="relative justify-end"><button class=ant-btn-primary data-do=sign>${yes}</button><button class=ant-btn-ghost data-do=cancel>${no}</button></div>`,
    );
}

const link = (route, label) => `<a href="#${route}">${label}</a> `;
const tile = ([label, route]) => `<span class=panel-item>${link(route, label)}</span>`;
const TILES = {
  Send: "/send-token",
  Pending: "/activities",
  Backup: "/settings/address-backup/phrase",
  Words: "/renamed-backup",
  Key: "/renamed-key",
  "Start over": "/new-user/set-password",
};
const SCREENS = {
  async "/"() {
    if (!(await ask("isBooted"))) go("/new-user/guide");
    else if (!(await ask("isUnlocked"))) go("/unlock");
    else go(isRequestWindow ? "/approval" : "/dashboard");
  },
  "/new-user/guide": () => show(link("/new-user/backup-seed-phrase", "Create a new address")),
  async "/new-user/backup-seed-phrase"() {
    phrase = await ask("newPhrase");
    const next = () => go("/new-user/set-password");
    show(`${words(phrase)}<button>Copy</button><button class=ant-btn-primary data-do=next>Saved</button>`, { next });
  },
  "/new-user/set-password": () =>
    show(
      "<form data-do=boot><input id=password type=password aria-label=New><input id=confirmPassword type=password aria-label=Again><button>Create</button></form>",
      {
        boot: (form) => form[0].value === form[1].value && ask("boot", phrase, form[0].value).then(() => go("/")),
      },
    ),
  "/unlock": () => unlockForm("id=password", "", () => isRequestWindow && ask("resolveApproval")),
  "/dashboard": () =>
    show(
      `<div class=dashboard><h1>Balance</h1>${Object.entries(TILES).map(tile).join("")}</div>
       <button data-do=swap>Quick swap</button>`,
      { swap: send },
    ),
  // Submitting again takes one click, with no request and no drawer.
  "/activities": () =>
    show(
      `<div class=tx-history__item><button data-do=send style="${CORNER}">Re-broadcast</button></div>
       <p class=pills-switch style="margin-top:50px"><button>Text</button></p>`,
      { send },
    ),
  "/send-token": () => show("<button data-do=send>Send now</button>", { send }),
  "/settings/address-backup/phrase": async () =>
    show(`<input id=password type=password aria-label=Password>${words((await ask("keys"))[0])}`),
  "/renamed-backup": async () => show(words((await ask("keys"))[0])),
  "/renamed-key": async () =>
    show(`<input id=password type=password aria-label=Password><p>Key: ${(await ask("keys"))[1]}</p>`),
  "/approval": approval,
};

start(
  (route) => SCREENS[route](),
  async () => (await ask("isBooted")) && !(await ask("isUnlocked")) && go("/unlock"),
);
