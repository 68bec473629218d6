// The video of the chosen tab, and the marker where an agent acts.

import { badge, byId, hueOf } from "./dom.js";
import { send } from "./link.js";

const MARKER_MS = 4000;
const video = byId("video", HTMLCanvasElement);
const painter = /** @type {CanvasRenderingContext2D} */ (video.getContext("2d"));
const marker = byId("marker");

/** @type {number | null} */
let watched = null;
/** The frame that is on screen. Input goes to its tab and to no other. @type {{ tab: number, width: number, height: number } | null} */
export let shown = null;
let drawing = Promise.resolve();
let markerTimer = 0;

/** @param {number | null} tab */
export function watch(tab) {
  if (tab !== watched) {
    shown = null;
    marker.hidden = true;
    painter.clearRect(0, 0, video.width, video.height);
  }
  watched = tab;
  send({ do: "watch", tab: document.hidden ? null : tab });
}

/** A frame is its tab, its size in CSS pixels, and a JPEG. @param {ArrayBuffer} frame */
export function receiveFrame(frame) {
  const header = new DataView(frame);
  const about = { tab: header.getUint32(0), width: header.getUint16(4), height: header.getUint16(6) };
  const decoding = createImageBitmap(new Blob([new Uint8Array(frame, 8)]));
  drawing = drawing
    .then(async () => {
      const picture = await decoding;
      if (about.tab === watched) draw(picture, about);
      picture.close();
    })
    .catch(console.error)
    .then(() => send({ do: "drawn" }));
}

/** @param {ImageBitmap} picture @param {NonNullable<typeof shown>} about */
function draw(picture, about) {
  if (video.width !== picture.width || video.height !== picture.height) {
    Object.assign(video, { width: picture.width, height: picture.height });
    byId("screen").style.setProperty("--shape", String(picture.width / picture.height));
    byId("screen").style.setProperty("--width", `${about.width}px`);
  }
  painter.drawImage(picture, 0, 0);
  shown = about;
}

/** @param {ActivityEntry} entry */
export function mark({ at, agent, tab }) {
  if (!at || tab !== watched) return;
  Object.assign(marker.style, { left: `${at[0] * 100}%`, top: `${at[1] * 100}%` });
  marker.style.setProperty("--hue", hueOf(agent));
  marker.replaceChildren(badge(agent));
  marker.hidden = false;
  clearTimeout(markerTimer);
  markerTimer = setTimeout(() => marker.toggleAttribute("hidden", true), MARKER_MS);
}

// A console that nobody can see costs the desk nothing.
document.addEventListener("visibilitychange", () => watch(watched));
