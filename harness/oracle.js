// Compares what Marlin reads at an address with what a bare Chromium draws and puts in its accessibility tree.

import { launchBare } from "./bare.js";
import { linesOf } from "./desk.js";

/** @typedef {"seen" | "hidden" | "unsure"} Verdict Where it is unsure, Marlin may give the text or leave it out. */
/** @typedef {{ text: string, verdict: Verdict }} Passage Words in a row of one text node that share a verdict. */
/** @typedef {{ code: string, isPlain: boolean }} Block Preformatted text. It is plain if it holds no control or picture. */
/** @typedef {{ passages: Passage[], blocks: Block[], text: string, labelled: string[], muted: string[] }} Sight */
/** @typedef {{ label: string, element?: number }} Control */

/** Chromium's roles, and Marlin's names for them. @type {Record<string, string>} */
const ROLES = {
  DisclosureTriangle: "button",
  DisclosureTriangleGrouped: "button",
  link: "link",
  button: "button",
  checkbox: "checkbox",
  radio: "radio",
  tab: "tab",
  textbox: "textbox",
  searchbox: "searchbox",
  combobox: "combobox",
  slider: "slider",
  heading: "heading",
};
const WHOLE = { maxChars: 5_000_000 };
const MARKS = /<\/?(?:sup|sub|ins)>|~~/g;
const QUOTED = /"(?:[^"\\]|\\.)*"/g;

/** Runs in the page, and leaves there the functions that judge what a person can see. */
function plantJudge() {
  /** @typedef {[number, number]} Span */
  /** @typedef {[Span, Span]} Box Across, and down. */
  const root = document.documentElement;
  /** @type {Map<Element, CSSStyleDeclaration>} */
  const styles = new Map();
  /** @param {Element} element */
  const styleOf = (element) =>
    styles.get(element) ?? styles.set(element, getComputedStyle(element)).get(element) ?? root.style;
  /** @param {Element | Text} node @returns {Element | null} */
  const parentOf = (node) =>
    node.assignedSlot ?? node.parentElement ?? /** @type {ShadowRoot} */ (node.parentNode).host ?? null;
  /** @param {Element | null} element @returns {Element[]} */
  const lineOf = (element) => (element ? [element, ...lineOf(parentOf(element))] : []);
  /** @param {DOMRect} rect @returns {Box} */
  const boxOf = (rect) => [
    [rect.left, rect.right],
    [rect.top, rect.bottom],
  ];
  /** @param {Span} one @param {Span} other @returns {Span} */
  const overlap = (one, other) => [Math.max(one[0], other[0]), Math.min(one[1], other[1])];
  /** @param {Span} span */
  const length = (span) => Math.max(0, span[1] - span[0]);
  /** @param {CSSStyleDeclaration} style */
  const isMoved = (style) =>
    [style.transform, style.translate, style.scale, style.rotate].some((value) => value !== "none");

  /** @typedef {{ axis: number, frame: Span, travel: Span, mayScroll?: boolean }} Window How far scrolling moves what is in a frame. */

  /** @param {Element} pane @param {number} axis @returns {Span} */
  function travelOf(pane, axis) {
    const [offset, side] = /** @type {const} */ ([
      ["scrollLeft", "left"],
      ["scrollTop", "top"],
    ])[axis];
    const start = pane[offset];
    // A transform stretches or mirrors the travel.
    const scale = lineOf(pane).reduce(
      (product, outer) => product * new DOMMatrix(styleOf(outer).transform)[axis ? "d" : "a"],
      1,
    );
    // Asking for both ends is right in every writing direction, and in reversed flex boxes.
    const ends = [-1e8, 1e8, start].map((to) => {
      pane.scrollTo({ [side]: to, behavior: "instant" });
      return (start - pane[offset]) * scale;
    });
    return [Math.min(...ends), Math.max(...ends)];
  }

  /** The frames that one element puts around what it holds. @param {Element} element @returns {Window[]} */
  function windowsOf(element) {
    const style = styleOf(element);
    const isViewports = element === root || (element === document.body && styleOf(root).overflow === "visible");
    if (isViewports || /^(inline|contents|table-row.*)$/.test(style.display)) return [];
    const box = boxOf(element.getBoundingClientRect());
    return [style.overflowX, style.overflowY].flatMap((overflow, axis) => {
      if (overflow === "visible" && !/paint|strict|content/.test(style.contain)) return [];
      // Marlin takes a tall box that hides its overflow for a pane that script scrolls.
      const mayScroll = overflow === "hidden" && axis === 1 && length(box[1]) >= 120;
      const scrolls = mayScroll || overflow === "auto" || overflow === "scroll";
      return [{ axis, frame: box[axis], travel: scrolls ? travelOf(element, axis) : [0, 0], mayScroll }];
    });
  }

  /** @param {boolean} scrolls @returns {Window[]} */
  const viewport = (scrolls) =>
    [innerWidth, innerHeight].map((size, axis) => ({
      axis,
      frame: [0, size],
      travel: scrolls ? travelOf(document.scrollingElement ?? root, axis) : [0, 0],
    }));

  /** @type {Map<Element, Window[]>} */
  const known = new Map();
  /** Every frame between an element's content and the screen, from the inside out. @param {Element} element @returns {Window[]} */
  function windowsAround(element) {
    const found = known.get(element);
    if (found) return found;
    const { position } = styleOf(element);
    const holder = lineOf(parentOf(element)).find((outer) => {
      const style = styleOf(outer);
      if (position !== "absolute" && position !== "fixed") return true;
      const holdsAll = isMoved(style) || style.filter !== "none" || /paint|layout|strict|content/.test(style.contain);
      return holdsAll || (position === "absolute" && style.position !== "static");
    });
    const windows = [...windowsOf(element), ...(holder ? windowsAround(holder) : viewport(position !== "fixed"))];
    known.set(element, windows);
    return windows;
  }

  /** @param {DOMRect} rect @param {Window[]} windows @returns {Verdict} */
  function judgePlace(rect, windows) {
    if (windows.some(({ frame }) => length(frame) <= 1)) return "hidden";
    /** The most of it that shows at once, on each axis. @param {boolean} withScript */
    const shown = (withScript) =>
      boxOf(rect).map((span, along) => {
        let most = length(span);
        for (const { axis, frame, travel, mayScroll } of windows) {
          if (axis !== along || most === 0) continue;
          const [least, furthest] = mayScroll && !withScript ? [0, 0] : travel;
          span = overlap([span[0] + least, span[1] + furthest], frame);
          most = Math.min(most, length(span));
        }
        return most;
      });
    const [width, height] = shown(false);
    if (width > Math.max(2, rect.width * 0.7) && height > Math.max(2, rect.height * 0.7)) return "seen";
    const sliver = shown(true);
    return Math.min(...sliver) === 0 || Math.max(...sliver) <= 2 ? "hidden" : "unsure";
  }

  /** What an element's styles do to its text, wherever that lies. @param {Element} element @returns {Verdict} */
  function judgePaint(element) {
    const line = lineOf(element).map(styleOf);
    const drawn = lineOf(element).find((outer) => styleOf(outer).display !== "contents");
    if (!drawn?.checkVisibility() || line[0].visibility !== "visible") return "hidden";
    if (line[0].contentVisibility === "hidden" || element.matches("details:not([open])")) return "hidden";
    const opacity = line.reduce((product, style) => product * Number(style.opacity), 1);
    /** @param {CSSStyleDeclaration} style */
    const isWipedOut = (style) =>
      /^(inset\((50|100)%\)|circle\(0(px|%)?\))$/.test(style.clipPath) ||
      style.filter.includes("opacity(0)") ||
      (/absolute|fixed/.test(style.position) && /^rect\(([01]px,? ?){4}\)$/.test(style.clip));
    if (opacity === 0 || line.some(isWipedOut)) return "hidden";
    const ground = line.find((style) => style.backgroundColor !== "rgba(0, 0, 0, 0)")?.backgroundColor;
    const ink = line[0].webkitTextFillColor;
    // A picture, a shadow or another box may bring out such text, which only pixels could tell.
    const isFaint = opacity < 0.1 || /^rgba.*, 0\)$/.test(ink) || ink === (ground ?? "rgb(255, 255, 255)");
    return isFaint || line.some((style) => style.clipPath !== "none") ? "unsure" : "seen";
  }

  /** @param {Verdict[]} verdicts @returns {Verdict} */
  const best = (verdicts) =>
    /** @type {const} */ (["seen", "unsure"]).find((verdict) => verdicts.includes(verdict)) ?? "hidden";

  /** @param {Range | Element} drawn @param {Element} element @param {Verdict} paint @returns {Verdict} */
  function judge(drawn, element, paint = judgePaint(element)) {
    if (paint === "hidden") return paint;
    const place = best([...drawn.getClientRects()].map((rect) => judgePlace(rect, windowsAround(element))));
    return place === "seen" ? paint : place;
  }

  /** @param {Text} node @returns {Passage[]} */
  function passagesOf(node) {
    const element = parentOf(node);
    // What a field holds is its value, and a canvas's fallback is marked as such.
    if (!element || !node.data.trim() || element.closest("script, style, noscript")) return [];
    if (element.closest("select, textarea, canvas, title, desc")) return [{ text: node.data, verdict: "unsure" }];
    const [range, paint] = [new Range(), judgePaint(element)];
    /** @type {Passage[]} */
    const passages = [];
    for (const { 0: word, index } of node.data.matchAll(/\S+/g)) {
      range.setStart(node, index);
      range.setEnd(node, index + word.length);
      const [verdict, last] = [judge(range, element, paint), passages.at(-1)];
      if (last?.verdict === verdict) last.text += ` ${word}`;
      else passages.push({ text: word, verdict });
    }
    // Marlin gives a text whole if any of it shows, as with one that ends in an ellipsis.
    const isCut = passages.some(({ verdict }) => verdict !== "hidden");
    return passages.map(({ text, verdict }) => ({ text, verdict: isCut && verdict === "hidden" ? "unsure" : verdict }));
  }

  /** @param {Node} node @returns {Passage[]} */
  function passagesIn(node) {
    if (node instanceof Text) return passagesOf(node);
    const shadow = node instanceof Element && node.shadowRoot ? [node.shadowRoot] : [];
    return [...shadow, ...node.childNodes].flatMap(passagesIn);
  }

  /** @param {Element} element */
  const isSeen = (element) => [element, ...element.querySelectorAll("*")].some((part) => judge(part, part) === "seen");

  /** @param {HTMLElement | null} element */
  // biome-ignore lint/performance/useDomNodeTextContent: the text as it is laid out is what is wanted.
  const drawnText = (element) => element?.innerText ?? "";

  /** @returns {Sight} */
  const sight = () => ({
    passages: passagesIn(document.body ?? root),
    blocks: [...document.querySelectorAll("pre")]
      .filter((block) => styleOf(block).whiteSpaceCollapse === "preserve")
      .filter((block) => judge(block, block) !== "hidden")
      .map((block) => ({ code: drawnText(block), isPlain: !block.querySelector("a[href], button, input, img") })),
    text: drawnText(document.body),
    labelled: [...document.querySelectorAll("input")]
      .filter((input) => /checkbox|radio/.test(input.type) && !isSeen(input) && [...(input.labels ?? [])].some(isSeen))
      .map((input) => input.type),
    muted: [...document.querySelectorAll("[aria-hidden=true], [aria-hidden=true] *")]
      .filter((element) =>
        element.matches("a, button, input, select, textarea, summary, h1, h2, h3, h4, h5, h6, [role]"),
      )
      .filter(isSeen)
      .map((element) =>
        [element.textContent, ...["aria-label", "placeholder", "title"].map((name) => element.getAttribute(name))].join(
          "",
        ),
      ),
  });
  Object.assign(window, { oracle: { sight, isSeen } });
}

/** Without spaces, and the invisible and icon-font characters that Marlin drops. Marlin cuts long names. @param {string} role @param {string} name */
const labelOf = (role, name) =>
  `${role} ${name
    .replace(MARKS, "")
    .replace(/[\s\p{Cf}\p{Co}]|\ufe0f/gu, "")
    .slice(0, 200)}`;
/** A style may change a word's case. @param {string} text */
const wordsOf = (text) =>
  text
    .replace(MARKS, "")
    .toUpperCase()
    .toLowerCase()
    .replaceAll("ς", "σ")
    .match(/[\p{L}\p{N}]+/gu) ?? [];
/** @param {string} text */
const lettersOf = (text) => wordsOf(text).join("");
/** @param {string} text */
const unquote = (text) => text.replace(QUOTED, (quoted) => JSON.parse(quoted));

/** @param {string[]} lines */
function labelsOf(lines) {
  return lines.flatMap((line) => {
    const [, role, name = '""'] = /^\[e\d+\] (\w+)(?: ("(?:[^"\\]|\\.)*"))?/.exec(line) ?? [];
    const heading = /^#+ (.*)/.exec(line)?.[1];
    if (heading) return [labelOf("heading", heading.startsWith('"') ? unquote(heading) : heading)];
    return Object.values(ROLES).includes(role) ? [labelOf(role, JSON.parse(name))] : [];
  });
}

/** What `left` has and `right` lacks, counting repeats. @param {string[]} left @param {string[]} right */
function surplus(left, right) {
  const counts = new Map();
  for (const label of right) counts.set(label, (counts.get(label) ?? 0) + 1);
  return left.filter((label) => counts.set(label, (counts.get(label) ?? 0) - 1).get(label) < 0);
}

/** Lines with their indents, without the marks that Marlin adds and the characters that it drops. @param {string} text */
const codeOf = (text) =>
  text
    .replace(/[\p{Cf}\p{Co}]/gu, "")
    .replace(MARKS, "")
    .replace(/\[(e\d+)\\\]/g, "[$1]")
    .split("\n")
    .map((line) => line.replaceAll("\u00a0", " ").trimEnd())
    .filter(Boolean)
    .join("\n");

/** The first line of each block that a reply does not give as it is drawn. @param {string} reply @param {Block[]} blocks */
function alteredIn(reply, blocks) {
  const given = codeOf(reply);
  return blocks.flatMap(({ code }) => {
    const lines = codeOf(code).split("\n");
    if (given.includes(lines.join("\n"))) return [];
    return lines.find((_, index) => !given.includes(lines.slice(0, index + 1).join("\n"))) ?? [];
  });
}

export class Oracle {
  /** @param {import("./desk.js").Agent} agent @param {import("playwright-core").Page} page @param {import("playwright-core").CDPSession} session */
  constructor(agent, page, session) {
    this.agent = agent;
    this.page = page;
    this.session = session;
  }

  /** @param {import("./desk.js").Agent} agent */
  static async start(agent) {
    await agent.do("navigate", { url: "about:blank" });
    const viewport = await agent.read("({ width: innerWidth, height: innerHeight })");
    const page = await (await launchBare()).newPage({ viewport });
    return new Oracle(agent, page, await page.context().newCDPSession(page));
  }

  /** Opens an address in both browsers, and compares the text alone. @param {string} url @param {boolean} [isPatient] */
  async compareText(url, isPatient = false) {
    await Promise.all([this.agent.do("navigate", { url }), this.page.goto(url, { waitUntil: "load" })]);
    // The network can fall idle while a busy machine is still parsing the page, so both are awaited.
    if (isPatient) await this.page.waitForLoadState("networkidle");
    const snapshot = await this.agent.do("snapshot", WHOLE);
    const markdown = (await this.agent.do("read_text", WHOLE)).replace(/^.*\n/, "").replace(/^> ?/gm, "");
    const frames = this.page.frames().filter((frame) => !frame.url().startsWith("chrome-error:"));
    /** @type {Sight[]} */
    const sights = await Promise.all(frames.map((frame) => frame.evaluate(`(${plantJudge})(), oracle.sight()`)));
    const passages = sights.flatMap((sight) => sight.passages);
    /** @param {Verdict[]} verdicts */
    const texts = (...verdicts) => passages.filter(({ verdict }) => verdicts.includes(verdict)).map(({ text }) => text);

    const lines = linesOf(snapshot).slice(1);
    const prose = lines.filter((line) => /^[>#]/.test(line)).join("\n");
    // Refs and roles are Marlin's own words, and must not stand in for the page's.
    const quoted = lines
      .map((line) => (/^(\[|#+ ")/.test(line) ? unquote(line.match(QUOTED)?.join(" ") ?? "") : line))
      .join("\n");
    const unlinked = markdown.replace(/\]\(\w+:[^\s)]*\)/g, "]");
    /** @param {string} reply */
    const lackedBy = (reply, letters = lettersOf(reply)) => {
      // A text that is drawn twice must be there twice.
      const ends = new Map();
      return texts("seen").filter((text) => {
        const sought = lettersOf(text);
        const start = letters.indexOf(sought, ends.get(sought));
        if (start >= 0) ends.set(sought, start + sought.length);
        return start < 0;
      });
    };
    const shown = lettersOf(texts("seen", "unsure").join(""));
    const hidden = [...new Set(texts("hidden").flatMap(wordsOf))].filter((word) => !shown.includes(word));
    /** @param {string} reply */
    const leakedBy = (reply, words = new Set(wordsOf(reply))) => hidden.filter((word) => words.has(word));
    const spaced = wordsOf(sights.map(({ text }) => text).join(" ")).join(" ");
    const unspaced = spaced.replaceAll(" ", "");
    const known = wordsOf(texts("seen", "unsure").join(" ")).join(" ");
    const isFused = (/** @type {string} */ word) =>
      !spaced.includes(word) && !known.includes(word) && unspaced.includes(word);
    /** A list's numbers are not in the page's text. @param {string} reply */
    const joinedIn = (reply) => [...new Set(wordsOf(reply.replace(/^[> ]*\d+\. /gm, "")))].filter(isFused);
    const blocks = sights.flatMap((sight) => sight.blocks);
    // In a snapshot, each control in a block takes a line of its own, and a block with a listener is one.
    const clickable = lines.filter((line) => /^\[e\d+\] clickable /.test(line)).map(unquote);
    const plain = blocks.filter(({ isPlain }) => isPlain);

    const differences = {
      missingFromSnapshot: lackedBy(quoted),
      missingFromText: lackedBy(markdown),
      // A control's name may hold hidden text, and names are compared with Chromium's.
      unseenInSnapshot: leakedBy(prose),
      unseenInText: leakedBy(unlinked),
      joinedInSnapshot: joinedIn(prose),
      joinedInText: joinedIn(unlinked),
      codeInSnapshot: alteredIn([prose.replace(/^> ?/gm, ""), ...clickable].join("\n"), plain),
      codeInText: alteredIn(markdown, blocks),
    };
    return { differences, snapshot, passages, sights };
  }

  /** Compares the text, and the controls' roles and names. Each kind of difference is a list. @param {string} url */
  async compare(url, isPatient = true) {
    const { differences, snapshot, sights } = await this.compareText(url, isPatient);
    const { controls, optional, names } = await this.#tree();
    const [ours, theirs] = [labelsOf(linesOf(snapshot)), controls.map(({ label }) => label)];

    // Marlin leaves out what only screen readers get.
    const lacking = surplus(theirs, ours);
    const unseen = [];
    for (const { label, element } of controls)
      if (lacking.includes(label) && !(await this.#isSeen(element))) unseen.push(label);
    const extra = surplus(ours, [...theirs, ...optional]);
    /** @param {(label: string) => boolean} fits */
    const allowOne = (fits) => extra.some(fits) && extra.splice(extra.findIndex(fits), 1);
    for (const { labelled, muted } of sights) {
      // A hidden checkbox is operated by its visible label, which Chromium's tree cannot do.
      for (const role of labelled) allowOne((label) => label.startsWith(role));
      // A person sees what `aria-hidden` keeps from screen readers.
      for (const text of muted) allowOne((label) => lettersOf(text).includes(lettersOf(label.split(" ")[1])));
    }
    // A picture or a control is given by its name, which is no text of the page's, though a hidden one may share its words.
    const named = new Set(names.flatMap(wordsOf));
    /** @param {string} word */
    const isUnnamed = (word) => !named.has(word);
    return {
      controls: controls.length,
      differences: {
        missingControls: surplus(lacking, unseen),
        extraControls: extra,
        ...differences,
        joinedInSnapshot: differences.joinedInSnapshot.filter(isUnnamed),
        joinedInText: differences.joinedInText.filter(isUnnamed),
        unseenInSnapshot: differences.unseenInSnapshot.filter(isUnnamed),
        unseenInText: differences.unseenInText.filter(isUnnamed),
      },
    };
  }

  async #tree() {
    const { frameTree } = await this.session.send("Page.getFrameTree");
    const frames = [frameTree, ...(frameTree.childFrames ?? [])].filter(({ frame }) => !frame.unreachableUrl);
    const trees = await Promise.all(
      frames.map(({ frame }) => this.session.send("Accessibility.getFullAXTree", { frameId: frame.id })),
    );
    const nodes = trees.flatMap((tree) => tree.nodes);
    const byId = new Map(nodes.map((node) => [node.nodeId, node]));
    /** @param {(typeof nodes)[0] | undefined} node @returns {boolean} */
    const isInControl = (node) =>
      !!node && (/^(link|button)$/.test(ROLES[node.role?.value]) || isInControl(byId.get(node.parentId ?? "")));
    /** @type {{ controls: Control[], optional: string[], names: string[] }} */
    const tree = { controls: [], optional: [], names: [] };
    for (const node of nodes.filter(({ ignored }) => !ignored)) {
      const [role, name] = [ROLES[node.role?.value], node.name?.value ?? ""];
      if (node.role?.value === "image" || (role && role !== "heading")) tree.names.push(name);
      if (!role) continue;
      const label = labelOf(role, name);
      // A heading gets no line if it is empty, or is already a control's name.
      if (role === "heading" && (label === "heading " || isInControl(node))) tree.optional.push(label);
      else tree.controls.push({ label, element: node.backendDOMNodeId });
    }
    return tree;
  }

  /** @param {number | undefined} backendNodeId */
  async #isSeen(backendNodeId) {
    const { object } = await this.session.send("DOM.resolveNode", { backendNodeId });
    const functionDeclaration = "function () { return oracle.isSeen(this) }";
    const { result } = await this.session.send("Runtime.callFunctionOn", {
      objectId: object.objectId,
      functionDeclaration,
    });
    return result.value !== false;
  }

  async close() {
    await this.page.context().browser()?.close();
  }
}
