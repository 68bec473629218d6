import assert from "node:assert/strict";
import { test } from "node:test";
import { PNG } from "pngjs";
import { fixture, has, lacks, OUT } from "./support.js";

const { agent, desk, site, open } = await fixture();
const FITTED = '<meta name=viewport content="width=device-width,initial-scale=1"><body style=margin:0>';

/** Starts from a new tab that emulates this. */
async function emulating(settings) {
  await agent.do("new_tab");
  return agent.do("emulate", settings);
}

test("two calls check a page at phone size, and the second has its overflow and its errors", async () => {
  await open("<p>The first blank tab is taken");
  const newcomer = await desk.agent();
  has(await newcomer.do("emulate", { device: "phone" }), "390x844, a phone");
  const url = site.page(`${FITTED}<div style="overflow:auto"><p style="width:2000px">Scrolls by itself</div>
    <main><table class="prices wide" style="width:600px"><tr><td>Rope</table></main><img src=/missing.png>
    <button onclick="document.querySelector('table').remove()">Mend</button><button onclick="later()">Break</button>
    <script>console.log("fine"); console.error("No basket"); null.total</script>`);
  const reply = await newcomer.do("navigate", { url });
  has(reply, 'overflows sideways by 210 px; "table.prices.wide" sticks out furthest, and is 600 px wide');
  has(reply, '... error "No basket"', "Uncaught TypeError", "missing.png");
  lacks(reply, "fine", "favicon");
  const broken = await newcomer.click("Break");
  has(broken, "later is not defined");
  lacks(broken, "No basket", "overflows", "script threw");
  has(await newcomer.click("Mend"), "no longer overflows");
});

test("a batch does that in one call", async () => {
  const url = site.page(`${FITTED}<p id=wide style=width:600px>Rope<script>console.error("No basket")</script>`);
  const steps = [{ action: "new_tab" }, { action: "emulate", device: "phone" }, { action: "navigate", url }];
  has(
    await agent.do("batch", { steps: steps.map((step) => ({ do: step })) }),
    '"p#wide" sticks out',
    '... error "No basket"',
  );
});

test("a note tells of a page that fits, of one with no viewport tag, and of a long word", async () => {
  await emulating({ device: "phone" });
  has(await open(`${FITTED}<p>Fits`), "no sideways overflow, and no errors so far");
  has(await open("<p>Old"), "laid out 980 px wide");
  has(await open(`${FITTED}<p id=word>${"m".repeat(80)}`), '"p#word" sticks out');
  has(await open(`<html dir=rtl>${FITTED}<p id=right style=width:500px>a`), '"p#right" sticks out');
  await agent.do("emulate");
  lacks(await open("<p style=width:3000px>Wide<script>null.a</script>"), "overflows", "... error");
  has(await agent.do("emulate", { width: 400 }), "overflows sideways", "Uncaught TypeError");
});

test("a device, a locale and a time zone reach the server, the page and another site's frame", async () => {
  await emulating({ device: "phone", locale: "de_DE", timezone: "Asia/Tokyo" });
  const facts = `<script>document.write([location.hostname, /Android.*Mobile/.test(navigator.userAgent), navigator.userAgentData.mobile,
    navigator.maxTouchPoints, navigator.language, (1.5).toLocaleString(), new Date(0).getHours()].join(" "))</script>`;
  let headers;
  const url = site.route((request, response) => {
    headers = request.headers;
    response.setHeader("content-type", "text/html");
    response.end(`${FITTED}${facts}<iframe src="${site.page(facts, "other.localhost")}"></iframe>`);
  });
  await agent.do("navigate", { url });
  await agent.do("wait", { text: "other.localhost true" });
  has(agent.seen, "127.0.0.1 true true 5 de-DE 1,5 9", "other.localhost true true 5 de-DE 1,5 9");
  assert.deepEqual([headers["sec-ch-ua-mobile"], headers["sec-ch-ua-platform"]], ["?1", '"Android"']);
  has(headers["sec-ch-ua"], "Chromium");
  has(headers["accept-language"], "de-DE");
  has(await agent.do("emulate", { device: "tablet" }), "820x1180", "Asia/Tokyo", "reload");
  await agent.do("emulate");
  has(await agent.do("history", { action: "reload" }), "127.0.0.1 false false 0 en-US 1.5");
  has(await agent.fails("bad_argument", "emulate", { timezone: "Mars/Olympus", width: 500 }), "timezone");
  assert.equal(await agent.read("innerWidth"), 1280);
});

test("a click is a tap that reaches its element, however the page is scaled", async () => {
  await emulating({ device: "phone" });
  const log = `${OUT}<script>const seen = []; for (const type of ["touchstart", "click", "dblclick"])
    addEventListener(type, (event) => { seen.push(type + ":" + event.target.id); say(seen.join(" ")) })</script>`;
  const frame = site.page(`<button onclick="textContent = event.pointerType">Framed</button>`, "other.localhost");
  for (const head of [FITTED, ""]) {
    await open(`${head}${log}<input aria-label=Name><div style="width:900px;height:4000px"></div>
      <button id=far style="position:absolute;left:700px;top:3000px">Far</button><iframe src="${frame}"></iframe>`);
    await agent.click("Far");
    await agent.click("Far");
    // The first touch moves the button, since the page makes room for its log.
    assert.match(await agent.read("out.textContent"), /^(touchstart:far )+click:far touchstart:far click:far$/);
    await agent.do("find", { text: "Framed" });
    has(await agent.click("Framed"), '"touch"');
    has(await agent.type("Name", "Kit"), 'value="Kit"');
  }
  // A phone slides a tap to a link that is near, and that must not be followed in place of a ref.
  await open(`${FITTED}${log}<p style="margin:0;font-size:4px">Tiny</p><a id=link href=#>Beside</a>`);
  await agent.do("find", { text: "Tiny" });
  await agent.call("click", { ref: agent.ref("Tiny") });
  lacks(await agent.read("out.textContent"), "link");
  await open(
    `${FITTED}${OUT}<button ontouchstart="since = event.timeStamp" ontouchend="say(event.timeStamp - since > 150)">Hold</button>`,
  );
  has(await agent.do("click", { ref: agent.ref("Hold"), holdMs: 200 }), "true");
});

test("a picture of a scaled page has its elements where its scale says", async () => {
  for (const [head, settings] of [
    [FITTED, { device: "phone" }],
    ["", { device: "phone" }],
    [FITTED, { device: "phone", scale: 1 }],
  ]) {
    await emulating(settings);
    await open(`${head}<div style="width:900px;height:4000px"></div>
      <button style="all:unset;position:absolute;left:700px;top:500px;width:100px;height:40px;background:blue" aria-label=Box></button>`);
    for (const annotate of [false, true]) {
      const { text, image } = await agent.call("screenshot", { annotate });
      const scale = Number(/scale ([\d.]+)/.exec(text)[1]);
      const { width, data } = PNG.sync.read(image);
      const at = (x, y) =>
        data
          .subarray((Math.round(y * scale) * width + Math.round(x * scale)) * 4)
          .subarray(0, 3)
          .join();
      assert.deepEqual([at(790, 533), at(812, 533)], ["0,0,255", "255,255,255"], text);
    }
  }
});

test("an emulated location needs no owner, moves, and gives no other tab a permission", async () => {
  await emulating({ location: "52.52,13.405" });
  const page = `${OUT}<script>navigator.geolocation.watchPosition(({ coords }) => say(coords.latitude + " " + coords.longitude))</script>`;
  await open(page);
  await agent.do("wait", { text: "52.52 13.405" });
  has(await agent.do("emulate", { location: "-33.9, 151.2" }), "+ ", "-33.9 151.2");
  await agent.do("new_tab");
  has(await open(page), "know the location");
  await agent.fails("bad_argument", "emulate", { location: "Berlin" });
});

test("an offline tab reaches no server, and comes back from its error page", async () => {
  await agent.do("new_tab");
  await open(`${OUT}<script>onoffline = () => say("No network")</script>`);
  has(await agent.do("emulate", { offline: true }), "No network");
  assert.equal(await agent.read("fetch('/').then(() => 'sent', () => 'failed')"), "failed");
  has(await agent.fails("navigation_failed", "navigate", { url: site.page("Later") }), "DISCONNECTED");
  await agent.do("emulate", { offline: false });
  has(await open("Back again"), "Back again");
});
