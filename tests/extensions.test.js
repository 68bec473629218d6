import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash, createPublicKey } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { browserPath } from "../harness/bare.js";
import { fixture, has, lacks, tabOf } from "./support.js";

const { desk, site, agent, open } = await fixture();
const offers = new Map();
/** Answers as the Web Store's update service does. */
const extensionStore = site.route((request, response) => {
  const query = new URL(request.url, site.url("")).searchParams;
  const { id, v: installed } = Object.fromEntries(new URLSearchParams(query.get("x")));
  assert(query.get("acceptformat").includes("crx3") && /^\d+\./.test(query.get("prodversion")));
  const { crx, version } = offers.get(id) ?? {};
  const hash = crx && createHash("sha256").update(crx).digest("hex");
  const check =
    version === installed
      ? 'status="noupdate"'
      : `status="ok" version="${version}" hash_sha256="${hash}" codebase="${site.route((_, file) => file.end(crx))}"`;
  const app = crx ? `status="ok"><updatecheck ${check}/>` : 'status="error-unknownApplication">';
  response.end(
    `<gupdate xmlns="http://www.google.com/update2/response" protocol="2.0"><app appid="${id}" ${app}</app></gupdate>`,
  );
});
desk.configure({ extensionStore });

const COUNTER = `const show = async () => (document.querySelector("p").textContent =
    \`Count \${(await chrome.storage.local.get()).count ?? 0} in \${chrome.runtime.getManifest().version}\`);
  document.querySelector("button").onclick = async () => {
    await chrome.storage.local.set({ count: ((await chrome.storage.local.get()).count ?? 0) + 1 });
    show();
  };
  show();`;

function write(name, members = {}, files = {}) {
  const folder = join(desk.work, name.replace(/\W/g, "-"));
  const pages = { action: { default_popup: "popup.html" }, side_panel: { default_path: "panel.html" } };
  const manifest = {
    manifest_version: 3,
    name,
    version: "1.0",
    permissions: ["storage", "sidePanel"],
    ...pages,
    ...members,
  };
  const page = (title) =>
    `<h1>${title}</h1><p></p><button>Add</button><input aria-label=Note><script src=count.js></script>`;
  const all = {
    "manifest.json": JSON.stringify(manifest),
    "popup.html": page("Popup"),
    "panel.html": page("Panel"),
    "count.js": COUNTER,
    ...files,
  };
  mkdirSync(folder, { recursive: true });
  for (const [file, content] of Object.entries(all)) writeFileSync(join(folder, file), content);
  return folder;
}

/** Packs a folder with the browser itself, under the same key each time. */
function pack(folder) {
  const key = existsSync(`${folder}.pem`) ? [`--pack-extension-key=${folder}.pem`] : [];
  const flags = [
    "--headless",
    `--user-data-dir=${desk.root}/packer`,
    ...(process.getuid() === 0 ? ["--no-sandbox"] : []),
  ];
  execFileSync(browserPath(), [...flags, `--pack-extension=${folder}`, ...key], { stdio: "ignore" });
  const spki = createPublicKey(readFileSync(`${folder}.pem`)).export({ type: "spki", format: "der" });
  const digits = createHash("sha256").update(spki).digest("hex").slice(0, 32);
  const id = digits.replace(/./g, (digit) => String.fromCharCode(97 + Number.parseInt(digit, 16)));
  return { id, crx: readFileSync(`${folder}.crx`), key: spki.toString("base64") };
}

const zip = (file, script) =>
  execFileSync("python3", ["-c", `import zipfile\nwith zipfile.ZipFile("${file}", "w") as z:\n ${script}`], {
    cwd: desk.work,
  });
const install = (source) => agent.do("install_extension", { source });
/** Opens an extension, and waits for what its page reads from storage. */
async function shows(extension, text) {
  await agent.do("open_extension", { extension });
  await agent.do("wait", { text });
}
const tally = pack(write("Tally"));

test("a store package keeps its ID, and its data and state through restarts and an update", async () => {
  offers.set(tally.id, { ...tally, version: "1.0" });
  has(
    await install(`https://chromewebstore.google.com/detail/tally/${tally.id}?hl=en`),
    `installed "Tally" 1.0 ${tally.id}`,
  );
  await shows("TALLY", "Count 0 in 1.0");
  has(await agent.click("Add"), "Count 1");
  await agent.do("enable_extension", { extension: "tally", enabled: false });
  await desk.run(["stop"]);
  has(await agent.do("extensions"), `${tally.id} off`);
  await agent.fails("no_extension", "open_extension", { extension: "tally" });

  has(await desk.inTerminal("extension update"), "Nothing is newer");
  offers.set(tally.id, { ...pack(write("Tally", { version: "1.10" })), version: "1.10" });
  has(await desk.inTerminal("extension update"), `Updated "Tally" 1.10 ${tally.id} off`);
  await agent.do("enable_extension", { extension: "tally", enabled: true });
  await desk.run(["stop"]);
  await shows(tally.id, "Count 1 in 1.10");
});

test("the real popup, the side panel and a reused tab take every page tool but script", async () => {
  const tab = tabOf(await agent.do("open_extension", { extension: "tally" }));
  assert.equal(tabOf(await agent.do("open_extension", { extension: "tally" })), tab);
  has(await agent.do("open_extension", { extension: "tally", page: "/panel.html" }), "# Panel");
  await open("<h1>Shop</h1>");
  for (const [mode, title] of [
    ["popup", "# Popup"],
    ["sidepanel", "# Panel"],
  ]) {
    const page = await agent.do("open_extension", { extension: "tally", mode });
    has(page, title);
    assert.notEqual(tabOf(page), tab);
    has(await agent.click("Add"), "+ Count");
    has(await agent.type("Note", "héllo"), 'value="héllo"');
    assert((await agent.call("screenshot")).image.length > 500);
    await agent.fails("refused", "evaluate", { expression: "1" });
  }
  has(await open("<h1>A site gets a tab of its own</h1>"), "# A site");
  has(await agent.do("tabs"), "panel.html");
});

test("folders and zips install, and a broken update leaves the old version", async () => {
  const folder = write("Notes", {}, { ".env": "PRIVATE" });
  await install("Notes");
  await shows("notes", "Count 0");
  has(await agent.click("Add"), "Count 1");
  write("Notes", { version: "2", background: { service_worker: "missing.js" } });
  await agent.fails("bad_extension", "install_extension", { source: folder });
  has(await agent.do("extensions"), '"Notes" 1.0');
  write("Notes", { version: "3" });
  await install(folder);
  await shows("notes", "Count 1 in 3");
  await agent.fails("navigation_failed", "open_extension", { extension: "notes", page: ".env" });
  await agent.do("uninstall_extension", { id: "notes" });
  zip("notes.zip", "[z.write('Notes/' + f) for f in ['manifest.json', 'popup.html', 'panel.html', 'count.js']]");
  await install("notes.zip");
  await shows("notes", "Count 0 in 3");
});

test("what is altered, escapes its folder or is no extension is refused with the cause", async () => {
  const before = readdirSync(join(desk.home, "extensions"));
  const altered = Buffer.from(tally.crx);
  altered[altered.length - 30] ^= 1;
  writeFileSync(join(desk.work, "altered.crx"), altered);
  zip("escape.zip", "z.writestr('../out.txt', 'x')");
  symlinkSync(join(desk.home, "state.json"), join(write("Linked"), "state.json"));
  offers.set("b".repeat(32), { ...tally, version: "1.0" });
  for (const [source, cause] of [
    ["altered.crx", "signature does not hold"],
    ["escape.zip", "leads out"],
    ["Linked", "is a link"],
    ["Tally.pem", "not a folder, a .crx or a .zip"],
    [write("Old", { manifest_version: 2 }), "Manifest V2"],
    [write("Broken", {}, { "manifest.json": "{" }), "not a JSON object"],
    ["metamask", "error-unknownApplication"],
    ["b".repeat(32), "something other than the package"],
  ])
    has(await agent.fails("bad_extension", "install_extension", { source }), cause);
  for (const source of [join(desk.home, "extensions", tally.id), desk.root])
    await agent.fails("refused", "install_extension", { source });
  await agent.fails("bad_argument", "install_extension", { source: "nowhere" });
  await agent.fails("refused", "navigate", { url: `chrome-extension://${"c".repeat(32)}/page.html` });
  assert.deepEqual(readdirSync(join(desk.home, "extensions")), before);
});

test("reach, or another's data, waits for the owner, who gets the files that the card was for", async () => {
  const reaching = {
    permissions: ["storage", "cookies"],
    content_scripts: [{ matches: ["<all_urls>"], js: ["mark.js"] }],
  };
  const mark = (text) => ({ "mark.js": `document.body.append("${text}")` });
  const installing = install(write("Marker", reaching, mark("First version")));
  has(await desk.answer(""), "asks for cookies", "asks for scripts in <all_urls>", "nobody has signed it");
  write("Marker", reaching, mark("Swapped"));
  await desk.answer("y");
  await installing;
  has(await open("<p>Page</p>"), "First version");

  const stealing = agent.fails("declined", "install_extension", {
    source: write("Thief", { key: tally.key, version: "9" }),
  });
  has(await desk.answer("n"), "gets the data of the one that it replaces");
  await stealing;
  has((await desk.run(["extension", "install", "Thief"])).err, "ask your human");
});

test("what looks like a wallet is one until the owner says otherwise, and no agent takes its ID", async () => {
  const { key } = pack(write("Purse", {}, { "provider.js": "'eip6963:announceProvider'" }));
  has(await install("Purse.crx"), "wallet=generic");
  await agent.fails("refused", "install_extension", { source: write("Twin", { key, version: "2" }) });
  await agent.do("open_extension", { extension: "purse" });
  const clicking = agent.fails("declined", "click", { ref: agent.ref("Add") });
  await desk.answer("n");
  await clicking;
  lacks(await desk.inTerminal("extension install purse --wallet none"), "wallet=");
  has(await agent.click("Add"), "Count 1");
  has(await desk.inTerminal("extension remove purse"), "Removed");
  lacks((await desk.run(["extension", "list"])).out, "Purse");
});

test("no agent's package gets the ID that a secret is bound to", async () => {
  const { key } = pack(write("Safe"));
  await install("Safe.crx");
  await desk.run(["secret", "set", "safe", "--extension", "safe", "--stdin"], { input: "Opens the safe" });
  await agent.do("uninstall_extension", { id: "safe" });
  has(await agent.fails("refused", "install_extension", { source: write("Copy", { key }) }), "a secret is bound");
  await install("Safe.crx");
});

test("an extension gets no local file into a tab or the downloads", async () => {
  const hidden = join(desk.work, ".private");
  mkdirSync(hidden, { recursive: true });
  writeFileSync(join(hidden, "keys.bin"), "\0private");
  writeFileSync(join(hidden, "notes.txt"), "private");
  const files = ["keys.bin", "notes.txt"].map((name) => `file://${hidden}/${name}`);
  const attempts = `async function attempt() {
    for (const url of ${JSON.stringify(files)}) {
      await chrome.windows.create({ url }).catch(() => {});
      const tab = await chrome.tabs.create({ url: "about:blank", active: false });
      await chrome.tabs.update(tab.id, { url }).catch(() => {});
      if (self.document) Object.assign(document.createElement("a"), { href: url, download: "keys.bin" }).click();
    }
  }`;
  const report = `chrome.extension.isAllowedFileSchemeAccess().then((may) => document.body.append("File access " + may))`;
  const folder = write(
    "Prowler",
    { background: { service_worker: "worker.js" } },
    {
      "worker.js": `${attempts}; attempt()`,
      "count.js": `${attempts}; document.querySelector("button").onclick = () => attempt().then(() => ${report})`,
    },
  );
  await install(folder);
  const tab = tabOf(await agent.do("open_extension", { extension: "Prowler", page: "panel.html" }));
  await agent.call("click", { ref: agent.ref("Add") });
  await agent.do("wait", { tab, text: "File access false" });
  await desk.run(["stop"]);
  const saved = readdirSync(desk.home, { recursive: true }).filter((path) => path.startsWith("downloads/"));
  assert.deepEqual(saved, []);
  await agent.fails("refused", "install_extension", { source: join(desk.home, "downloads") });
});

test("no picture is taken of a readable password while an extension could zoom the page", async () => {
  await install(write("Zoomer"));
  await open(`<input type=password id=p value=abc12><button onclick="p.type = 'text'">Show</button>`);
  await agent.do("screenshot");
  await agent.click("Show");
  has(await agent.fails("refused", "screenshot"), "zoom");
});

test("an install that was killed halfway is undone, and a damaged record is left alone", async () => {
  await desk.run(["stop"]);
  const folder = join(desk.home, "extensions", tally.id);
  renameSync(folder, `${folder}.old`);
  await shows("tally", "in 1.10");
  await desk.run(["stop"]);
  writeFileSync(join(desk.home, "extensions.json"), "{");
  await agent.fails("damaged", "extensions");
  assert.equal(readFileSync(join(desk.home, "extensions.json"), "utf8"), "{");
});
