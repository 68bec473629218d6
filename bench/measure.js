// What the benchmarks share.

/** @param {number[]} values */
export function median(values) {
  return values.toSorted((one, other) => one - other)[values.length >> 1];
}

/** @param {() => Promise<unknown>} work */
export async function timeOnce(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/**
 * The median time in milliseconds, after one round to warm up.
 * @param {number} rounds
 * @param {(round: number) => Promise<unknown>} work
 * @param {() => Promise<unknown>} [prepare] Runs before each round, untimed.
 */
export async function time(rounds, work, prepare) {
  const times = [];
  for (let round = 0; round <= rounds; round += 1) {
    await prepare?.();
    times.push(await timeOnce(() => work(round)));
  }
  return median(times.slice(1));
}

/** Prints a row of a Markdown table. @param {(string | number | undefined)[]} cells */
export function row(...cells) {
  const text = (/** @type {string | number | undefined} */ cell) =>
    typeof cell === "number" ? cell.toLocaleString("en", { maximumFractionDigits: cell < 100 ? 1 : 0 }) : (cell ?? "");
  console.log(`| ${cells.map(text).join(" | ")} |`);
}

/** @param {string[]} titles */
export function heading(...titles) {
  console.log(`\n| ${titles.join(" | ")} |\n|${"---|".repeat(titles.length)}`);
}

/** A page whose button counts, after some work. @param {import("../harness/site.js").Site} site @param {string} work */
export function counterPage(site, work) {
  return site.page(`<button style="width:99px;height:99px" onclick="(async () => { ${work}; out.textContent = 'Count ' + ++count })()">Add</button>
    <p id=out>Count 0</p><input aria-label=Field><script>var count = 0</script>`);
}

/** Puts a button that counts under the heading of a page that we did not write. */
export const PLANT_COUNTER = `const [button, out] = ['button', 'p'].map((tag) => document.createElement(tag));
  let count = 0; button.textContent = 'Add'; button.id = 'add'; button.onclick = () => { out.textContent = 'Count ' + ++count };
  (document.querySelector('main h1') ?? document.querySelector('h1')).after(button, out)`;

/** The three events of a click, with nothing of Marlin's. @param {import("playwright-core").CDPSession} cdp @param {{ x: number, y: number }} point */
export function bareClick(cdp, { x, y }) {
  const types = /** @type {const} */ (["mouseMoved", "mousePressed", "mouseReleased"]);
  return Promise.all(
    types.map((type) => cdp.send("Input.dispatchMouseEvent", { type, x, y, button: "left", clickCount: 1 })),
  );
}

/** A key for each character, all sent at once. @param {import("playwright-core").CDPSession} cdp @param {string} characters */
export function bareKeys(cdp, characters) {
  const press = (/** @type {string} */ text) => {
    const windowsVirtualKeyCode = text.toUpperCase().charCodeAt(0);
    return [
      cdp.send("Input.dispatchKeyEvent", { type: "keyDown", windowsVirtualKeyCode, text }),
      cdp.send("Input.dispatchKeyEvent", { type: "keyUp", windowsVirtualKeyCode }),
    ];
  };
  return Promise.all([...characters].flatMap(press));
}
