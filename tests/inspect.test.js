import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { PNG } from "pngjs";
import { fixture, has, lacks } from "./support.js";

const { agent, site, open } = await fixture();

async function picture(args) {
  const { text, image } = await agent.call("screenshot", args);
  assert.deepEqual(readFileSync(text.split("\n")[0]), image);
  const { width, height, data } = PNG.sync.read(image);
  return { text, size: [width, height], at: (x, y) => [...data.subarray((y * width + x) * 4).subarray(0, 3)].join() };
}

test("a screenshot shows the viewport or an element, and can carry the refs", async () => {
  await open(`<body style=margin:0><button style="all:unset;position:absolute;top:50px;width:100px;height:40px;background:blue" aria-label=Near></button>
    <button style="all:unset;position:absolute;top:3000px;width:60px;height:30px;background:lime" aria-label=Far></button>`);
  const plain = await picture();
  assert.deepEqual([plain.size, plain.at(50, 50)], [[1280, 720], "0,0,255"]);
  const annotated = await picture({ annotate: true });
  assert.equal(annotated.at(50, 50), "200,0,90");
  has(annotated.text, `[${agent.ref("Near")}] button "Near"`);
  const far = await picture({ ref: agent.ref("Far") });
  assert.deepEqual([far.size, far.at(1, 1), far.at(58, 28)], [[60, 30], "0,255,0", "0,255,0"]);
});

test("a page 20,000 px tall at double density gives at most 2,000 px a side, and its scale", async () => {
  await open(
    `<body style=margin:0><div style="height:19000px"></div><button style="all:unset;display:block;width:99%;height:1000px;background:red" onclick="textContent = 'Hit'">End</button>`,
  );
  await agent.do("emulate", { scale: 2 });
  const whole = await picture({ fullPage: true });
  assert.deepEqual([whole.size[1], whole.at(30, 1990)], [2000, "255,0,0"]);
  has(whole.text, "scale 0.1");
  assert.equal((await picture()).size[0], 2000);
  has(await agent.click("End"), "Hit");
  await agent.do("emulate");
});

test("emulate changes size, colour scheme and media, and resets them", async () => {
  await open(`<style>p { display: none } @media (max-width: 500px) { #s { display: block } } @media (prefers-color-scheme: dark) { #d { display: block } }
    @media print { #p { display: block } }</style><h1>Some page with a heading</h1><p id=s>Small<p id=d>Dark<p id=p>Print`);
  has(await agent.do("emulate", { width: 400, height: 700 }), "400x700", "Small");
  has(await agent.do("emulate", { colorScheme: "dark", media: "print" }), "400x700", "Dark", "Print");
  has(await agent.do("emulate"), "1280x720");
  lacks(await agent.do("snapshot"), "Small", "Dark", "Print");
});

test("pdf writes a PDF", async () => {
  await open("<h1>Invoice</h1>");
  assert.match(readFileSync(await agent.do("pdf"), "latin1"), /^%PDF.*%%EOF/s);
});

test("evaluate's result stays JSON when it has something like a ref", async () => {
  await open("<p>Page");
  const reply = await agent.do("evaluate", { expression: '"a [e9] b"' });
  lacks(reply, "[e9]");
  assert.equal(JSON.parse(reply), "a [e9] b");
});

test("evaluate takes expressions, statements, functions and elements, each run once", async () => {
  await open("<button id=b>Go</button><script>var runs = 0</script>");
  const results = [
    ["({ a: [1, null] })", { a: [1, null] }],
    ["{ a: 1, b: 2 }", { a: 1, b: 2 }],
    ["const x = 2; x * 3", 6],
    ["const x = 3; return x", 3],
    ["async () => 'late'", "late"],
    ["await Promise.resolve(new Set([1]))", [1]],
    ["fetch('/missing').then((response) => response.status)", 404],
    ["b", "button#b"],
    ["void 0", undefined],
  ];
  for (const [expression, expected] of results) assert.deepEqual(await agent.read(expression), expected, expression);
  for (const expression of ["el.id", "(node) => node.id", "return this.id"])
    has(await agent.do("evaluate", { expression, ref: agent.ref("Go") }), '"b"');
  has(await agent.fails("script_error", "evaluate", { expression: "runs++, JSON.parse('{')" }), "SyntaxError");
  assert.equal(await agent.read("runs"), 1);
  has(await agent.do("evaluate", { expression: "b.textContent = 'Gone'" }), 'button "Gone"');
  const long = await agent.do("evaluate", { expression: "'x'.repeat(1e6)" });
  assert(long.length <= 8000 && long.includes("more characters"));
});

test("the console log has messages and errors, and is bounded", async () => {
  await open("<script>console.warn('Low', { fuel: 3 }, [1]); null.boom</script>");
  has(await agent.do("console"), 'warning "Low {fuel: 3} [1]"', "Uncaught TypeError");
  await agent.read("for (let n = 1; n <= 5000; n++) console.log('line ' + n + ' ' + 'x'.repeat(99))");
  const log = await agent.do("console");
  assert(log.length <= 8000);
  has(log, "line 5000 ", "no longer kept", "earlier messages");
  has(await agent.do("console", { filter: "LINE 4850" }), "line 4850");
});

test("the network log has requests and bodies, without cookies or authorization", async () => {
  const api = site.route((_, response) => response.writeHead(201, { "set-cookie": "sid=crumb" }).end('{"made":true}'));
  await open(
    `<script>document.cookie = "own=crumb"; fetch("${api}", { method: "POST", body: "name=Kit", headers: { authorization: "Bearer crumb" } }).then((r) => r.text())</script>`,
  );
  const [line, id] = /^(\d+) POST .*/m.exec(await agent.do("network", { filter: "post" }));
  has(line, api, "201 fetch");
  const detail = await agent.do("network", { id });
  has(detail, "name=Kit", "made", "authorization: [hidden]");
  lacks(detail, "crumb");
});

test("a huge result is cut before it leaves the page", async () => {
  await open("<p>Plain");
  const objects = await agent.do("evaluate", { expression: "Array.from({ length: 5e5 }, (_, id) => ({ id }))" });
  has(objects, '[{"id":0},', "6,88", "more characters");
  has(await agent.do("evaluate", { expression: "console.log('x'.repeat(3e7)); 'x'.repeat(3e7)" }), "over 16 MB");
  assert.equal(await agent.read("1"), 1);
});
