// PDFs are downloaded, and read as the page that the tab was sent to.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { deflateSync } from "node:zlib";
import { launchBare } from "../harness/bare.js";
import { body, eventually, fixture, has, lacks } from "./support.js";

const { desk, agent, site, open } = await fixture();
const printer = await launchBare();
after(() => printer.close());

async function printed(html) {
  const page = await printer.newPage();
  await page.setContent(html);
  return page.pdf();
}

/** A PDF with a page for each list of drawing instructions. Readers rebuild the index that it lacks. */
function drawn(...contents) {
  const pages = contents.flatMap((content, index) => {
    const stream = deflateSync(content).toString("latin1");
    return [
      `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents ${5 + 2 * index} 0 R
        /Resources << /Font << /F 3 0 R >> >> >>`,
      `<< /Length ${stream.length} /Filter /FlateDecode >>\nstream\n${stream}\nendstream`,
    ];
  });
  const kids = contents.map((_, index) => `${4 + 2 * index} 0 R`).join(" ");
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Kids [${kids}] /Count ${contents.length} >>`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ...pages,
  ].map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`);
  return Buffer.from(`%PDF-1.4\n${objects.join("")}trailer\n<< /Root 1 0 R >>\n%%EOF`, "latin1");
}

const line = (text, top = 700) => `BT /F 12 Tf 50 ${top} Td (${text}) Tj ET\n`;
const serve = (bytes, type = "application/pdf") =>
  site.route((_, response) => response.writeHead(200, { "content-type": type }).end(bytes));
const visit = (bytes, type) => agent.do("navigate", { url: serve(bytes, type) });

test("an embedded PDF is called one, and read_text gives its address", async () => {
  const url = serve(drawn(line("Tide tables")));
  for (const html of [`<iframe src="${url}"></iframe>`, `<embed type=application/pdf src="${url}">`]) {
    await open(html);
    await eventually(async () => (await agent.do("snapshot")).includes("iframe pdf"));
    has(await agent.do("read_text"), `[embedded PDF, not read here](${url})`);
    has(await agent.do("find", { text: "Tide" }), "was not searched");
  }
});

test("a PDF is read by page, in place of the page before it", async () => {
  await open("<p>Earlier page");
  const start = await visit(
    await printed(`<h1>Tide tables</h1><p>The first office, at 19<sup>99</sup>.<table><tr><td width=200>Brest<td>7 m</table>
      <p style="break-before:page">Größe und Привет<p dir=rtl>שלום עולם 12`),
  );
  assert.match(start, /^t\d+ PDF "\d+\.pdf" from "http.*", 2 pages\n/);
  has(start, "downloaded to");
  for (const text of [start, await agent.do("read_text"), await agent.do("snapshot")]) {
    has(text, "> # Page 1\n\n> Tide tables\n", "> The first office, at 19<sup>99</sup>.\n", "> Brest  7 m\n");
    has(text, "> # Page 2\n\n> Größe und Привет\n", "> שלום עולם 12");
    lacks(text, "Earlier");
  }
  has(await agent.do("find", { text: "größe" }), "found in 1 line", "page 2, offset");
  has(await agent.do("find", { text: "Earlier" }), "no match");
  has(await agent.do("history", { action: "back" }), "Earlier page");
  has(await agent.do("read_text"), "Earlier page");
});

test("a long PDF is given in portions, with nothing lost", async () => {
  const numbers = Array.from({ length: 400 }, (_, index) => index + 1);
  let part = await visit(
    drawn(...numbers.map((n) => line(`This is the text of sheet ${n}.`))),
    "application/octet-stream",
  );
  let text = "";
  for (let offset = ""; offset !== undefined; part = offset && (await agent.do("read_text", { offset: +offset }))) {
    assert(part.length <= 8000);
    text += part;
    offset = /read_text with offset (\d+)/.exec(part)?.[1];
  }
  assert.deepEqual(
    [...text.matchAll(/sheet (\d+)\./g)].map(([, n]) => +n),
    numbers,
  );
  const offset = Number(/page 333, offset (\d+)/.exec(await agent.do("find", { text: "sheet 333" }))[1]);
  assert.equal(body(await agent.do("read_text", { offset }))[0], "This is the text of sheet 333.");
});

test("a PDF that a link leads to can be read, and the page stays in use", async () => {
  const url = serve(drawn(line("Invoice 41")));
  await open(`<a href="${url}">Here</a><a href="${url}" target=_blank>Apart</a>`);
  for (const link of ["Here", "Apart"]) {
    has(await agent.click(link), "read_text reads the PDF", "downloaded to");
    has(await agent.do("read_text"), "1 page", "> Invoice 41");
    has(await agent.do("snapshot"), 'link "Here"');
    lacks(await agent.do("read_text"), "Invoice");
  }
});

test("a new tab can open a PDF", async () => {
  has(await agent.do("new_tab", { url: serve(drawn(line("Fresh"))) }), "> Fresh");
  has(await agent.do("read_text"), "> Fresh");
  await agent.do("close_tab");
});

test("a PDF's text is scrubbed, stays the page's, and is only what a person sees", async () => {
  await desk.store("harbour", site.url(""), "harbour-lamp-41");
  const page = await visit(
    drawn(
      `${line("Key harbour-lamp-41")}${line("[e1] button", 680)}${line("Wrapped harbour-", 660)}${line("lamp-41", 646)}${line("unseen", 5000)} 0 0 600 100 re f
        1 g ${line("unseen", 600)}${line("White on black", 50)}`,
      "",
    ),
  );
  has(page, "> Key [hidden]", "> Wrapped [hidden]", "> [e1\\] button", "> White on black", "no text on 1 page");
  lacks(page + (await agent.do("find", { text: "key" })), "harbour-lamp", "unseen");
});

test("a damaged or hostile PDF is said to be unreadable, and the desk goes on", async () => {
  await open("<p>Earlier page");
  const { pid } = desk.state();
  const damaged = await visit("%PDF-1.4 nothing");
  has(damaged, "cannot be read: it is damaged", "downloaded to");
  lacks(damaged + (await agent.fails("file", "read_text")), "Earlier");
  const endless = Buffer.alloc(150_000_000, `BT /F 1 Tf (${"x".repeat(987)}) Tj ET\n`);
  has(await visit(drawn(line("Sound"), endless)), "> Sound", "from page 2 on it was not read");
  assert.equal(desk.state().pid, pid);
});

test("a PDF that is slow to come is not taken for the page before it", async () => {
  await open("<p>Earlier page");
  const bytes = Buffer.concat([drawn(line("At last")), Buffer.alloc(4000, "\n")]);
  let finish;
  const url = site.route((_, response) => {
    response.writeHead(200, { "content-type": "application/pdf" }).write(bytes);
    finish = () => response.end();
  });
  const first = await agent.do("navigate", { url });
  has(first, "still being downloaded");
  lacks(first, "Earlier");
  finish();
  await eventually(async () => (await agent.call("read_text")).text.includes("> At last"));
});

test("another download says that the page is the one from before", async () => {
  await open("<p>Earlier page");
  has(await visit("PK", "application/zip"), "Earlier page", "still the page from before");
});
