// The banner that tells of a new release.

import { byId, make } from "./dom.js";
import { say } from "./words.js";

const HOUR_MS = 3_600_000;

/** @param {string | undefined} version */
function show(version) {
  document.getElementById("release")?.remove();
  if (!version) return;
  const words = make("span", {}, say("isOut"));
  words.dataset.text = "isOut";
  const command = make("code", {}, "marlin update --install");
  byId("connection").after(make("p", { id: "release", role: "status" }, `Marlin ${version} `, words, command));
}

/** The daemon asks the release address at most once a day, however often it is asked. */
async function look() {
  const answer = await fetch("/console/release").then(
    (response) => response.json(),
    () => ({}),
  );
  show(answer.data);
}

setInterval(look, HOUR_MS);
look();
