// Waits that always end, even in a frame that draws nothing.

/** @param {number} most Milliseconds. @param {(done: () => void) => unknown} start @returns {Promise<void>} */
export function within(most, start) {
  return new Promise((done) => {
    const limit = setTimeout(done, most);
    start(() => {
      clearTimeout(limit);
      done();
    });
  });
}

/** @param {number} most */
export async function untilParsed(most) {
  if (document.readyState === "loading")
    await within(most, (done) => document.addEventListener("DOMContentLoaded", done, { once: true }));
}

/** Lets every task that is ready run first. */
export function drain() {
  return within(250, (done) => scheduler.postTask(done, { priority: "background" }));
}

/** @param {number} count */
export async function nextFrames(count) {
  for (let frame = 0; frame < count; frame += 1) await within(100, requestAnimationFrame);
  await drain();
}
