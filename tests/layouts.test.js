// Generated layouts. Each word is unique, so a reply either has it or not, and a bare Chromium says which is right.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Oracle } from "../harness/oracle.js";
import { fixture, lacks } from "./support.js";

const { agent, site } = await fixture();
const oracle = await Oracle.start(agent);
after(() => oracle.close());

const SEEDS = Number(process.env.LAYOUT_SEEDS ?? 2);
const WRITING = [
  "direction:ltr",
  "direction:rtl",
  "writing-mode:vertical-rl",
  "writing-mode:vertical-lr;direction:rtl",
];

/** @param {string} style @returns {(inner: () => string) => string} */
const box = (style) => (inner) => `<div style="${style}">${inner()}${inner()}</div>`;
/** A box with one more child, which has a style of its own. */
const holding = (style, child) => (inner) =>
  `<div style="${style}">${inner()}<div style="${child}">${inner()}</div></div>`;
const PANE = "width:260px;height:100px";

const LAYOUTS = [
  ...["row", "row-reverse", "column", "column-reverse"].map((flow) => box(`display:flex;gap:8px;flex-flow:${flow}`)),
  box("display:flex;flex-wrap:wrap-reverse;gap:8px"),
  box("display:grid;grid-template-columns:1fr 2fr;gap:8px"),
  box("columns:2"),
  box("display:contents"),
  box("display:inline-block"),
  ...WRITING.map(box),
  holding("display:flow-root", "float:right"),
  holding("position:relative", "position:absolute;top:30px;left:90px"),
  holding("", "position:sticky;top:0"),
  box("transform:translate(40px,15px)"),
  box("transform:scale(0.8)"),
  box("transform:rotate(180deg)"),
  box(`${PANE};overflow:auto`),
  box(`${PANE};overflow:auto;display:flex;flex-direction:column-reverse`),
  holding(`${PANE};overflow:auto`, "margin-block-start:1500px"),
  holding(`${PANE};overflow:auto`, "margin-inline-start:1500px"),
  box(`${PANE};overflow:hidden`),
  (inner) => `<table><tr><td>${inner()}<td>${inner()}<tr><td colspan=2>${inner()}</table>`,
];

/** Each of these hides a word in most places. The oracle says where it does not. */
const HIDING = [
  "display:none",
  "visibility:hidden",
  "opacity:0",
  "font-size:0",
  "content-visibility:hidden",
  "transform:scale(0)",
  "height:0;overflow:hidden",
  "width:0;overflow:hidden",
  "position:absolute;width:1px;height:1px;overflow:hidden;clip:rect(0,0,0,0)",
].map((style) => (word) => `<div style="${style}">${word()}</div>`);
HIDING.push(
  // The oracle does not judge colours, so these words say what they are.
  (word) => `<div style="color:transparent">faint${word()}</div>`,
  (word) => `<div style="color:white">faint${word()}</div>`,
  (word) => `<div hidden>${word()}</div>`,
  (word) => `<details><summary>${word()}</summary>${word()}</details>`,
  (word) => `<div style="visibility:hidden">${word()} <span style="visibility:visible">${word()}</span></div>`,
);

/** Ways to hide a word, or to show one where it might seem hidden, which each get a test so that one fault hides no other. */
const TRICKS = {
  "clip-path": box("clip-path:inset(50%)"),
  "clip on a box of full size": box("position:absolute;clip:rect(0,0,0,0)"),
  "a box one pixel tall": box("height:1px;overflow:hidden"),
  "a collapsed box in a scaled one": holding("transform:scale(0.8)", "height:0;overflow:hidden"),
  "a wrapped space in an element of its own": (inner) =>
    `<div style="width:0">${[inner(), inner()].join("<span> </span>").replace(/<\/?div>/g, "")}</div>`,
  "a filter": box("filter:opacity(0)"),
  "paint containment": holding(`${PANE};contain:paint`, "margin:400px"),
  "overflow:clip on a tall box": holding("width:260px;height:200px;overflow:clip", "margin-top:400px"),
  "a place before a pane's start": holding(
    `${PANE};overflow:auto;position:relative`,
    "position:absolute;inset-inline-start:-9999px",
  ),
  "a place before the page's start": box("position:absolute;inset-inline-start:-99999px"),
  "a fixed box in a transformed one": holding(
    "transform:translateX(0);margin-block-start:900px",
    "position:fixed;top:0",
  ),
  "an absolute box in a transformed one": holding(
    `${PANE};overflow:hidden;transform:translateX(0)`,
    "position:absolute;top:150px",
  ),
};

/** A page of nested layouts, with a trick among them if one is given. */
function generate(seed, writing, trick) {
  let [state, count] = [seed, 0];
  const pick = (choices) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return choices[Math.floor((state / 2 ** 32) * choices.length)];
  };
  // The last letter keeps one word from being the start of another.
  const word = () => `${pick(["w", "ש", "ب", "字"])}${count++}x`;
  const plain = () => `<div>${word()}</div>`;
  const markPane = (html) => (/^<div style="[^"]*overflow:auto/.test(html) ? html.replace(/(\d)x/g, "$1z") : html);
  const nest = (depth) => (depth > 0 ? markPane(pick(LAYOUTS)(() => nest(depth - 1))) : plain() + pick(HIDING)(word));
  const parts = Array.from({ length: 8 }, () =>
    trick ? pick(LAYOUTS)(plain) + trick(plain) : nest(pick([1, 2, 3, 4])),
  );
  // Only one of the two browsers draws scrollbars, which would shift what is clipped.
  return `<html style="${writing}"><style>* { scrollbar-width: none }</style><body>${parts.join("")}`;
}

async function check(seed, writing, trick) {
  const { differences, passages, snapshot } = await oracle.compareText(site.page(generate(seed, writing, trick)));
  const sure = passages.filter(({ verdict }) => verdict !== "unsure");
  assert(sure.length > passages.length / 2, "the oracle is sure of too few words");
  lacks(snapshot, "faint");
  // A capture does not say where a pane starts, so what sticks out just before that is listed too.
  for (const kind of ["unseenInSnapshot", "unseenInText"])
    differences[kind] = differences[kind].filter((word) => !word.endsWith("z"));
  assert.deepEqual(
    Object.entries(differences).filter(([, list]) => list.length > 0),
    [],
  );
}

for (const [index, writing] of WRITING.entries())
  for (let seed = index + 1; seed <= SEEDS * WRITING.length; seed += WRITING.length)
    test(`nested layouts with ${writing}, seed ${seed}`, () => check(seed, writing));

for (const [index, [name, trick]] of Object.entries(TRICKS).entries())
  test(`words are read as drawn with ${name}`, () => check(index, WRITING[index % 2], trick));
