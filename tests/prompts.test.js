// The browser's own prompts are reported and answered, and none takes input unseen.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchBare } from "../harness/bare.js";
import { openConsole } from "../harness/console.js";
import { OFFLINE } from "../harness/desk.js";
import { ownersScreen } from "./screen.js";
import { eventually, fixture, has, lacks, OUT, ownDesk } from "./support.js";

const { desk, site, agent, open } = await fixture({ browserArgs: [...OFFLINE, "--use-fake-device-for-media-stream"] });

const COUNTER = `<button onclick="this.textContent = 'Count ' + ++window.clicks">Count</button><script>var clicks = 0</script>`;
/** A page whose button shows how a promise ends. */
const asking = (call) =>
  `${OUT}${COUNTER}<button id=ask>Ask</button><script>
  ask.onclick = () => (async () => ${call})().then((got) => say("got " + got), (error) => say("failed " + (error.name ?? error.code)))</script>`;
const LOCATE = "new Promise((found, failed) => navigator.geolocation.getCurrentPosition(found, failed))";
const PASSKEY = "navigator.credentials.get({ publicKey: { challenge: new Uint8Array(16) } })";

/** A native prompt opens a moment after its cause, so one click proves little. */
async function takesInput() {
  for (const count of [1, 2, 3]) {
    await agent.do("screenshot");
    has(await agent.click("Count"), `Count ${count}`);
  }
}

const redirect = site.route((_, response) => response.writeHead(302, { location: "meetapp://room/42" }).end());
const addFrame = (address) =>
  `document.body.append(Object.assign(document.createElement('iframe'), { src: '${address}' }))`;
for (const [way, html, address = "meetapp://room/42"] of [
  ["a link", `<a href="meetapp://room/42">Join</a>`],
  ["a mail link", `<a href="mailto:kit@example.org">Join</a>`, "mailto:kit@example.org"],
  ["a link to a new tab", `<a target=_blank href="tel:+15550100">Join</a>`, "tel:+15550100"],
  ["a script", `<button onclick="location = 'meetapp://room/42'">Join</button>`],
  ["a popup", `<button onclick="window.open('meetapp://room/42')">Join</button>`],
  ["a redirect", `<a href="${redirect}">Join</a>`],
  ["a new frame", `<button onclick="${addFrame("meetapp://room/42")}">Join</button>`],
  [
    "another site's frame",
    `<iframe src="${site.page(`<a target=_top href="meetapp://room/42">Join</a>`, "localhost")}"></iframe>`,
  ],
]) {
  test(`another program's address is cancelled and named: ${way}`, async () => {
    await open(html + COUNTER);
    const reply = await agent.click("Join");
    has(reply, `another program at "${address}", which Marlin cancelled`);
    lacks(reply, "nothing changed");
    await takesInput();
  });
}

test("navigate names the program that a redirect leads to, and a page may handle its own links", async () => {
  await open(`${OUT}<a href="app:next" onclick="say('handled'); return false">Next</a>`);
  lacks(await agent.click("Next"), "another program");
  has(await agent.fails("navigation_failed", "navigate", { url: redirect }), "meetapp://room/42");
});

test("a chooser that nobody could see is cancelled as a person would cancel it", async () => {
  for (const [call, words, result] of [
    ["navigator.usb.requestDevice({ filters: [] })", "USB device", "failed NotFoundError"],
    ["navigator.serial.requestPort()", "serial port", "failed NotFoundError"],
    ["(await navigator.hid.requestDevice({ filters: [] })).length", "HID device", "got 0"],
    ["navigator.mediaDevices.getDisplayMedia()", "capture the screen", "failed NotAllowedError"],
    ["showSaveFilePicker()", "save a file", "failed AbortError"],
    ["showDirectoryPicker()", "open a folder", "failed AbortError"],
    ["navigator.registerProtocolHandler('web+notes', '/?%s')", 'links to "web+notes:"', "got undefined"],
    [
      `navigator.credentials.get({ identity: { providers: [{ configURL: location.href, clientId: "1" }] } })`,
      "account chooser",
      "failed NetworkError",
    ],
    [
      `new PaymentRequest([{ supportedMethods: "pay" }], { total: { label: "All", amount: { currency: "EUR", value: "1" } } }).show()`,
      "payment sheet",
      "failed AbortError",
    ],
  ]) {
    await open(asking(call));
    has(await agent.click("Ask"), words, "which Marlin cancelled", result);
    has(await agent.click("Count"), "Count 1");
  }
});

test("an invalid form is reported with its fields, unless the page only checks it", async () => {
  await open(`<form oninput="this.checkValidity()"><label>Name <input required></label>
    <input aria-label=Mail type=email><input aria-label=Secret type=password minlength=20><button>Send</button>
    <button type=button onclick="form.checkValidity()">Check</button>
    <button type=button onclick="form.requestSubmit()">By script</button></form>`);
  const reply = await agent.click("Send");
  has(reply, '"Name" says "Please fill out this field."');
  lacks(reply, "nothing changed");
  lacks(await agent.click("Check"), "form invalid");
  has(await agent.click("By script"), '"Name" says');
  lacks(await agent.type("Name", "Kit"), "form invalid");
  await agent.type("Secret", "seven77");
  has(
    await agent.type("Mail", "kit", { submit: true }),
    '"Mail" says',
    "@",
    '"Secret" says "Its length is not allowed."',
  );
});

test("a permission request waits without stopping input, and the agent can refuse it", async () => {
  await open(asking(LOCATE));
  has(await agent.click("Ask"), "asks to know the location", "handle_dialog");
  await takesInput();
  has(await agent.do("handle_dialog", { accept: false }), "Dismissed", "failed 1");
  await agent.fails("no_dialog", "handle_dialog", { accept: false });
  has(
    await open(`<p>Map</p><script>navigator.geolocation.watchPosition(() => {})</script>`, "localhost"),
    "know the location",
  );
  await open("<p>Elsewhere</p>");
  await agent.fails("no_dialog", "handle_dialog", { accept: true });
});

test("an emulated location is given even where the owner has allowed the real one", async () => {
  await open(asking(`(await ${LOCATE}).coords.latitude`), "map.localhost");
  await agent.click("Ask");
  await Promise.all([agent.do("handle_dialog", { accept: true }), desk.answer("y")]);
  await agent.do("emulate", { location: "54,10" });
  await agent.click("Ask");
  await agent.do("wait", { text: "got 54" });
  await agent.do("close_tab");
});

test("the agent allows notifications, and only the owner the camera, while the tab stays there", async () => {
  await open(asking("Notification.requestPermission()"));
  await agent.click("Ask");
  has(await agent.do("handle_dialog", { accept: true }), "got granted");

  const camera = asking("(await navigator.mediaDevices.getUserMedia({ video: true })).getTracks()[0].kind");
  await open(camera);
  await agent.click("Ask");
  const accepting = agent.do("handle_dialog", { accept: true });
  has(await desk.answer("y"), site.url(""), "use the camera");
  await accepting;
  await agent.do("wait", { text: "got video" });

  await open("<p>Elsewhere</p>", "localhost");
  await open(camera);
  has(await agent.click("Ask"), "asks to use the camera");
  const declined = agent.fails("declined", "handle_dialog", { accept: true });
  await desk.answer("n");
  await declined;
  await agent.do("wait", { text: "failed NotAllowedError" });
});

test("a passkey prompt leaves the page usable, and can be cancelled", async () => {
  await open(asking(PASSKEY), "localhost");
  has(await agent.click("Ask"), "asks to use a passkey");
  await takesInput();
  has(await agent.do("handle_dialog", { accept: false }), "failed NotAllowedError");

  await agent.click("Ask");
  const accepting = agent.do("handle_dialog", { accept: true });
  await desk.answer("y");
  await accepting;
  has(await agent.click("Count"), "Count 4");
});

test("the owner answers a request in the console", async () => {
  const browser = await launchBare();
  after(() => browser.close());
  await open(asking("(await navigator.mediaDevices.getUserMedia({ audio: true })).getTracks()[0].kind"));
  await agent.click("Ask");
  const { page } = await openConsole(browser, desk);
  await page.getByText("use the microphone").waitFor();
  await page.locator("#page-dialog-ok").click();
  await agent.do("wait", { text: "got audio" });
  await page.close();
});

test("upload gives a file to showOpenFilePicker, for reading only", async () => {
  await open(`${asking("(await (window.picked = (await showOpenFilePicker())[0]).getFile()).text()")}
    <button onclick="picked.createWritable().catch((error) => say(error.name))">Save</button>`);
  has(await agent.click("Ask"), "use upload");
  await agent.do("upload", { ref: agent.ref("Ask"), paths: [desk.write("note.txt", "the note")] });
  await agent.do("wait", { text: "got the note" });
  const reply = await agent.click("Save");
  has(reply, 'write to the uploaded file "note.txt"', "NotAllowedError");
  assert(!reply.includes("nothing changed"));
});

test("in a visible window an agent's request waits for the owner, and a person's is the browser's own", async (context) => {
  const own = ownDesk(context, { display: "visible" });
  const screen = await ownersScreen(context);
  own.env.DISPLAY = screen.DISPLAY;
  const visitor = await own.agent();
  const script = `document.title = 'Choosing'; navigator.usb.requestDevice({ filters: [] }).catch(() => document.title = 'Cancelled')`;
  await visitor.do("navigate", {
    url: site.page(`<button style="position:fixed;width:100%;height:100%" onclick="${script}">Connect</button>`),
  });
  has(await visitor.click("Connect"), "asks to connect to a USB device");
  await visitor.do("handle_dialog", { accept: false });
  await eventually(() => screen.windows("Cancelled"));

  screen.xdotool("mousemove", "900", "650", "click", "1");
  await eventually(() => screen.windows("Choosing"));
  lacks(await visitor.do("snapshot"), "USB");
  // Only the browser's chooser closes on Escape.
  await eventually(() => {
    screen.xdotool("mousemove", "300", "200", "key", "Escape");
    return screen.windows("Cancelled");
  });
  await own.run(["stop"]);
});
