// The owner's console, open in a second browser.

/**
 * @param {import("playwright-core").Browser} browser
 * @param {import("./desk.js").Desk} desk
 * @param {{ view?: boolean } & import("playwright-core").BrowserContextOptions} [options]
 */
export async function openConsole(browser, desk, { view = false, ...options } = {}) {
  const address = (await desk.inTerminal(`open --print${view ? " --view" : ""}`)).trim();
  const page = await browser.newPage({ viewport: { width: 1400, height: 800 }, ...options });
  page.setDefaultTimeout(15_000);
  await page.goto(address);

  /** Waits until the video shows a colour at a point of the remote page. @param {number} x @param {number} y @param {number[]} colour */
  const shows = (x, y, colour) =>
    page.waitForFunction(
      ([x, y, ...colour]) => {
        const painter = /** @type {HTMLCanvasElement} */ (document.querySelector("#video")).getContext("2d");
        const pixel = painter?.getImageData(x, y, 1, 1).data ?? [];
        return pixel[3] > 0 && colour.every((part, index) => Math.abs(pixel[index] - part) < 40);
      },
      [x, y, ...colour],
    );

  /** Where a point of the remote page is in the console. @param {number} x @param {number} y @returns {Promise<[number, number]>} */
  const pointAt = (x, y) =>
    page.evaluate(
      ([x, y]) => {
        const video = /** @type {HTMLCanvasElement} */ (document.querySelector("#video"));
        const box = video.getBoundingClientRect();
        return [box.x + (x * box.width) / video.width, box.y + (y * box.height) / video.height];
      },
      [x, y],
    );
  return { page, address, shows, pointAt };
}
