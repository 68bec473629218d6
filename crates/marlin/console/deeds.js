// The list of what agents do.

import { badge, byId, make, reconcile } from "./dom.js";
import { language } from "./words.js";

/** @param {Deed[]} deeds */
export function showDeeds(deeds) {
  const build = (/** @type {Deed} */ { agent, tool, failure, time, target }) =>
    make(
      "li",
      {},
      badge(agent),
      make("b", {}, tool),
      failure && make("span", { className: "failure" }, failure),
      make("time", {}, new Date(time * 1000).toLocaleTimeString(language, { hour12: false })),
      target && make("span", { className: "target", title: target }, target),
    );
  byId("no-deeds").hidden = deeds.length > 0;
  reconcile(byId("deeds"), deeds.toReversed(), ({ number }) => String(number), build);
}
