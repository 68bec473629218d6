// Learns of the page's timers from `main-world/timers.js`, and waits for those that react to input.

import { drain, nextFrames, within } from "./waiting.js";

/** @param {"begin" | "input" | "ask" | "end"} request */
export function askTimers(request) {
  let answer = "0";
  const takeAnswer = (/** @type {Event} */ event) => {
    answer = /** @type {CustomEvent} */ (event).detail;
  };
  performance.addEventListener(`${CHANNEL}!`, takeAnswer);
  performance.dispatchEvent(new CustomEvent(CHANNEL, { detail: request }));
  performance.removeEventListener(`${CHANNEL}!`, takeAnswer);
  const [age, printAsked, workerAge, ...rows] = answer.split(" ");
  const timers = rows.map((row) => {
    const [left, delay, repeats, frame, standing] = row.split(",").map(Number);
    return { left, delay, repeats: repeats === 1, frame: frame === 1, standing: standing === 1 };
  });
  return {
    age: Number(age),
    printAsked: printAsked === "1",
    workerAge: Number(workerAge) >= 0 ? Number(workerAge) : null,
    timers,
  };
}

/** Waits for the brief timers with which a field reacts to a key, and tells whether there were any. */
export async function awaitBriefTimers() {
  let waited = false;
  await drain();
  for (let round = 0; round < 3; round += 1) {
    const brief = askTimers("ask").timers.filter(({ delay, left }) => delay <= 60 && left > -100);
    if (brief.length === 0) break;
    waited = true;
    await within(Math.max(...brief.map(({ left }) => left)) + 1, () => {});
    await nextFrames(brief.some(({ frame }) => frame) ? 1 : 0);
    if (brief.every(({ repeats }) => repeats)) break;
  }
  askTimers("input");
  return waited;
}
