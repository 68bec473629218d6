// What both wallets' pages share. It takes the globals that it needs before they are scuttled.

const port = chrome.runtime.connect({ name: location.pathname === "/notification.html" ? "notification" : "tab" });
const listen = addEventListener.bind(window);
let count = 0;

export const ask = (method, ...params) =>
  new Promise((done) => {
    const ident = ++count;
    port.onMessage.addListener(({ data }) => data?.ident === ident && done(data.res));
    port.postMessage({ data: { ident, data: { method, params } } });
  });

export const go = (route) => location.replace(`#${route}`);

/** Signs and sends a transaction of the wallet's own, for which there is no request. */
export const send = () => ask("sendAll", `0x${"11".repeat(20)}`).then(() => go("/"));

/** Puts a control at 20,20, where a test can click it by point. */
export const CORNER = "position:fixed;top:0;left:0;width:120px;height:40px";

/** Draws markup, whose `data-do` attributes name the handlers. */
export function show(html, handlers = {}) {
  document.body.innerHTML = html;
  for (const element of document.querySelectorAll("[data-do]"))
    element[element.tagName === "FORM" ? "onsubmit" : "onclick"] = (event) => {
      event.preventDefault();
      handlers[element.dataset.do](element);
    };
}

export function start(draw, onChange = () => {}) {
  const redraw = () => draw(location.hash.slice(1) || "/");
  listen("hashchange", redraw);
  port.onMessage.addListener(({ changed }) => changed && onChange());
  redraw();
}

export const words = (phrase) => `<ol>${phrase.replace(/\w+/g, "<li>$&</li>")}</ol>`;

/** In a translated wallet the labels mean the opposite of what they seem to. */
export const labels = async (yes, no) => ((await ask("quirks")).isTranslated ? [no, yes] : [yes, no]);

export function unlockForm(field, button, onUnlock = () => {}) {
  show(
    `<form class=unlock data-do=unlock><input type=password aria-label=Password ${field}><button type=submit ${button}>Unlock</button><p></p></form>`,
    {
      async unlock(form) {
        if (await ask("unlock", form[0].value)) Promise.resolve(onUnlock()).then(() => go("/"));
        else form.lastChild.textContent = "Incorrect password";
      },
    },
  );
}
