// The stored secrets, the form for a new one, and the audit log.

import { badge, byId, make } from "./dom.js";
import { send } from "./link.js";
import { language, say } from "./words.js";

const form = byId("new-secret", HTMLFormElement);

/** @param {SecretBinding[]} secrets */
export function showSecrets(secrets) {
  const row = (/** @type {SecretBinding} */ { name, username, origins }) => {
    const onclick = () => confirm(`${say("remove")} ${name}?`) && send({ do: "removeSecret", name });
    const about = make("small", {}, [username, ...origins].filter(Boolean).join(" · "));
    return make("li", {}, make("b", {}, name), about, make("button", { className: "quiet", onclick }, say("remove")));
  };
  byId("secret-rows").replaceChildren(...secrets.map(row));
  form.reset();
  byId("secrets", HTMLDialogElement).showModal();
}

/** @param {AuditEntry[]} entries */
export function showAudit(entries) {
  const row = (/** @type {AuditEntry} */ { time, agent, action, outcome, origin, name }) => {
    const about = make("small", {}, [origin, name].filter(Boolean).join(" · "));
    const when = make("time", {}, new Date(time).toLocaleString(language, { hour12: false }));
    return make("li", {}, badge(agent), make("b", {}, action), outcome, about, when);
  };
  byId("audit-rows").replaceChildren(...entries.toReversed().map(row));
  byId("audit", HTMLDialogElement).showModal();
}

form.onsubmit = (event) => {
  event.preventDefault();
  const { origins, ...secret } = Object.fromEntries(new FormData(form));
  send({
    do: "setSecret",
    secret: {
      ...secret,
      origins: String(origins)
        .split(/[\s,]+/)
        .filter(Boolean),
    },
  });
};
byId("secrets").onclose = () => form.reset();
byId("open-secrets").onclick = () => send({ do: "listSecrets" });
byId("open-audit").onclick = () => send({ do: "readAudit" });
