// The list of what agents do.

import { badge, byId, make, reconcile } from "./dom.js";
import { language } from "./words.js";

/** @param {ActivityEntry[]} activity */
export function showActivity(activity) {
  const build = (/** @type {ActivityEntry} */ { agent, tool, failure, time, target }) =>
    make(
      "li",
      {},
      badge(agent),
      make("b", {}, tool),
      failure && make("span", { className: "failure" }, failure),
      make("time", {}, new Date(time * 1000).toLocaleTimeString(language, { hour12: false })),
      target && make("span", { className: "target", title: target }, target),
    );
  byId("no-calls").hidden = activity.length > 0;
  reconcile(byId("calls"), activity.toReversed(), ({ number }) => String(number), build);
}
