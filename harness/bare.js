// The same Chromium with no Marlin in between, as an oracle and as the floor for speed.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { OFFLINE } from "./desk.js";

const NAMES = [
  "google-chrome-stable",
  "google-chrome",
  "microsoft-edge-stable",
  "microsoft-edge",
  "chromium",
  "chromium-browser",
  "brave-browser",
];

export function browserPath() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found =
    process.env.MARLIN_BROWSER ?? NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (!found) throw new Error("No browser is on the PATH. Install Chromium, or set MARLIN_BROWSER.");
  return found;
}

export function launchBare() {
  return chromium.launch({ executablePath: browserPath(), args: OFFLINE });
}
