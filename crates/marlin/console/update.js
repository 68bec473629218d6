// The banner that tells of a new release.

import { make } from "./dom.js";
import { language } from "./words.js";

const HOUR_MS = 3_600_000;

const text = make("span", {});
const banner = make("p", { id: "release", role: "status" }, text, make("code", {}, "marlin update --install"));
banner.style.cssText =
  "padding: 3px 12px; border: 1px solid var(--accent); border-radius: 14px; background: var(--surface); font-size: 12px";

let version = "";

function show() {
  text.textContent = language === "en" ? `Marlin ${version} is out: ` : `Marlin ${version} 已发布：`;
  if (version) document.getElementById("connection")?.after(banner);
  else banner.remove();
}

/** The daemon asks the release address at most once a day, however often it is asked. */
async function look() {
  const answer = await fetch("/console/release").then(
    (response) => response.json(),
    () => ({}),
  );
  version = answer.data ?? "";
  show();
}

new MutationObserver(show).observe(document.documentElement, { attributeFilter: ["lang"] });
setInterval(look, HOUR_MS);
look();
