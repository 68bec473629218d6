// Holds Marlin's reading of a few hundred pages from packages to Chromium's own, and prints each difference.
// An argument keeps only the pages whose names hold it.

import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { Installer } from "../apps/installer.js";
import { Desk, ROOT } from "../harness/desk.js";
import { Oracle } from "../harness/oracle.js";
import { rustDocs, Site } from "../harness/site.js";

/** @param {Installer} installer */
async function recipe(installer) {
  await installer.debian(
    ...["debian-handbook", "python-flask-doc", "libjsoncpp-doc", "flex-doc", "libffi-dev", "git-doc"],
    ...["mkdocs-doc", "apache2-doc", "sqlite3-doc", "libjs-sphinxdoc", "libjs-jquery", "libjs-underscore"],
  );
  // These come with their pages built, so they are unpacked without what they depend on.
  for (const name of ["admin-lte@3.2.0", "startbootstrap-sb-admin-2@4.1.4", "startbootstrap-agency@7.0.12"]) {
    const [folder, archive] = [name.split("@")[0], `${name.replace("@", "-")}.tgz`];
    await installer.run("npm", "pack", "--silent", name);
    await installer.run("mkdir", folder);
    await installer.run("tar", "-xzf", archive, "-C", folder, "--strip-components=1");
  }
}

const installer = new Installer("pages");
await installer.ensure(recipe);

const debian = join(installer.folder, "debian");
const handbook = "usr/share/doc/debian-handbook/html";
/** A name, the folder to serve, the part of it to take pages from, and how many. @type {[string, string, string, number][]} */
const SOURCES = [
  ["AdminLTE", installer.folder, "admin-lte/pages", 14],
  ["SB Admin", installer.folder, "startbootstrap-sb-admin-2", 12],
  ["Agency", installer.folder, "startbootstrap-agency/dist", 1],
  ["TodoMVC", join(ROOT, "node_modules/todomvc"), "examples", 14],
  ["DocBook in Arabic", debian, `${handbook}/ar-MA`, 24],
  ["DocBook in Persian", debian, `${handbook}/fa-IR`, 12],
  ["DocBook in Chinese", debian, `${handbook}/zh-CN`, 18],
  ["DocBook in Japanese", debian, `${handbook}/ja-JP`, 18],
  ["Sphinx", debian, "usr/share/doc/python-flask-doc", 22],
  ["Doxygen", debian, "usr/share/doc/libjsoncpp-doc", 22],
  ["Texinfo, flex", debian, "usr/share/doc/flex-doc", 18],
  ["Texinfo, libffi", debian, "usr/share/doc/libffi8", 10],
  ["AsciiDoc", debian, "usr/share/doc/git-doc", 18],
  ["MkDocs", debian, "usr/share/doc/mkdocs", 8],
  ["Apache in Japanese", debian, "usr/share/doc/apache2-doc/manual/ja", 14],
  ["Apache in Korean", debian, "usr/share/doc/apache2-doc/manual/ko", 8],
  ["SQLite", debian, "usr/share/doc/sqlite3", 24],
  ["rustdoc", rustDocs(), "std", 24],
  ["Rust book", rustDocs(), "book", 12],
  ["Rust reference", rustDocs(), "reference", 10],
  ["Cargo book", rustDocs(), "cargo", 8],
];

/** Pages spread evenly over a folder. Tiny ones only redirect, and large ones would take the run's time. @param {string} folder @param {number} count */
function sample(folder, count) {
  const pages = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".html") && !/node_modules|bower_components/.test(path))
    .filter((path) => {
      const size = statSync(join(folder, path), { throwIfNoEntry: false })?.size ?? 0;
      return size > 1500 && size < 60_000;
    })
    .sort();
  const taken = Math.min(count, pages.length);
  return Array.from({ length: taken }, (_, index) => pages[Math.floor((index * pages.length) / taken)]);
}

const site = await Site.start();
const pages = SOURCES.flatMap(([source, served, part, count]) => {
  const base = site.folder(served);
  return sample(join(served, part), count).map((path) => ({
    name: `${source}: ${path}`,
    url: `${base}/${part}/${path}`,
  }));
}).filter(({ name }) => name.includes(process.argv[2] ?? ""));

const desk = new Desk();
const waiting = [...pages];
let agreeing = 0;

/** @param {Oracle} oracle @param {string} url @param {boolean} isPatient @returns {Promise<[string, string[]][]>} */
function differencesAt(oracle, url, isPatient) {
  return oracle.compare(url, isPatient).then(
    ({ differences }) => Object.entries(differences).filter(([, list]) => list.length > 0),
    (error) => [["error", [error.message]]],
  );
}

async function compareWaiting() {
  const oracle = await Oracle.start(await desk.agent());
  try {
    for (let page = waiting.shift(); page; page = waiting.shift()) {
      let found = await differencesAt(oracle, page.url, false);
      // The two browsers may have caught a page at different moments, so a difference must show twice.
      if (found.length > 0) {
        const kinds = found.map(([kind]) => kind).join(", ");
        found = await differencesAt(oracle, page.url, true);
        if (found.length === 0) console.log(`${page.name}\n  agrees at a second look (first: ${kinds})`);
      }
      if (found.length === 0) agreeing += 1;
      else console.log(page.name);
      for (const [kind, list] of found)
        console.log(
          `  ${kind} (${list.length}):`,
          [...new Set(list)].map((text) => JSON.stringify(text.slice(0, 80))).join(" "),
        );
    }
  } finally {
    await oracle.close();
  }
}

try {
  // One works while the other waits for a page to settle.
  await Promise.all([compareWaiting(), compareWaiting()]);
} finally {
  await desk.close();
  site.close();
}
console.log(`${agreeing} of ${pages.length} pages agree`);
