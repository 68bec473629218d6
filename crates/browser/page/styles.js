// Finds the elements whose style or content may have changed although nobody edited them or their ancestors.
//
// A MutationObserver misses `insertRule`, `:checked ~ .panel`, `:hover`, media queries, animations, typed values and
// pictures that load. Reading every element's computed style would take as long as a new capture. So this file records
// the causes instead, and compares two such records.

import { giveUp } from "./misses.js";

/** Reading a rule costs about half of what a capture spends on an element, so more rules are not worth reading. */
const RULES_PER_ELEMENT = 2;
const RULES_FOR_ANY_PAGE = 500;
/** Each is a search of the whole document, and some thousands take as long as a capture. */
const MOST_DYNAMIC_SELECTORS = 1500;
/** Properties that change neither a box nor anything that Marlin reads. */
const COSMETIC_PROPERTY =
  /^(?!--|color$|background-?(color|image)$|.*text-?fill|text-?decoration-?line)(.*color|.*shadow|.*radius|background.*|outline.*|text-?decoration.*|transition.*|z-?index|fill)$/i;
const KEYFRAME_FIELDS = new Set(["offset", "computedOffset", "easing", "composite"]);
/** An escape, a quoted string or an attribute test. Punctuation in these means nothing to a selector's structure. */
const LITERAL = /\\.|"(?:\\.|[^"\\])*"|\[(?:\\.|"(?:\\.|[^"\\])*"|[^\]"\\])*\]/gs;
/** A sibling combinator, or a pseudo-class that can turn on or off with no edit to the element or its ancestors. */
const DYNAMIC_SELECTOR = /[+~]|:(?!(?:not|is|where|root|link|visited|any-link)(?![\w-]))/;
/** Most dynamic selectors need one of the few elements in these states. In quirks mode, a bare `:hover` finds only links. */
const IN_USE = ":is(:hover,:active,:focus-within,:target)";
const USE = /[()]|:(?:hover|active|focus|focus-within|focus-visible|target)(?![\w-])/g;
/** A declaration that changes or shows a counter. */
const COUNTER = /counter-(?:increment|reset|set)|counters?\(/;
/** CSS that depends on things of which no record is kept. */
const UNTRACKED_CSS = /sibling-(?:index|count)\(|scroll-state\(/;

/** What each top-level rule came to when it was last parsed, by its text. @type {Map<string, ParsedRule[]>} */
let parsedRules = new Map();

/** Records all that decides the page's style and layout, apart from its markup. @returns {StyleState} */
export function recordStyles() {
  const rules = activeRules();
  const dynamic = [...new Set(rules.flatMap((rule) => rule.dynamicSelectors))];
  if (dynamic.length > MOST_DYNAMIC_SELECTORS) giveUp("too many selectors");
  const inUse = elementsMatching([IN_USE]);
  const mayMatch = (/** @type {string} */ selector) => {
    const start = upToUse(selector);
    return !start || inUse.some((element) => element.matches(start));
  };
  const matches = new Map(
    dynamic.map((selector) => [selector, mayMatch(selector) ? elementsMatching([selector]) : []]),
  );
  const counting = elementsMatching(rules.flatMap((rule) => (rule.usesCounters ? rule.selectors : [])));
  return {
    environment: describeEnvironment(),
    rules,
    matches,
    counting: counting.filter((element) => element.checkVisibility()),
    states: elementStates(rules),
  };
}

/**
 * The elements that must be read again, each with all that is in it.
 * @param {StyleState} before @param {StyleState} after
 */
export function restyledBetween(before, after) {
  if (before.environment !== after.environment) giveUp("another screen or font");
  if (!isSameList(before.counting, after.counting)) giveUp("a counter");
  /** @type {Element[][]} */
  const found = [];
  for (const rule of changedRules(before.rules, after.rules)) {
    if (rule.isGlobal || rule.usesCounters) giveUp("a rule that can reach any element");
    found.push(elementsMatching(rule.selectors));
  }
  for (const [selector, earlier] of before.matches) {
    const later = after.matches.get(selector) ?? [];
    if (!isSameList(earlier, later)) found.push([...new Set(earlier).symmetricDifference(new Set(later))]);
  }
  const stateful = [...before.states.keys(), ...after.states.keys()];
  found.push(stateful.filter((element) => before.states.get(element) !== after.states.get(element)));
  return new Set(found.flat());
}

/** `nav a:hover` for `nav a:hover > .tip`, or nothing if the selector needs no element in use. @param {string} selector */
function upToUse(selector) {
  let depth = 0;
  for (const { 0: mark, index } of withoutLiterals(selector).matchAll(USE)) {
    if (mark === "(") depth += 1;
    else if (mark === ")") depth -= 1;
    else if (depth === 0) return selector.slice(0, index + mark.length);
  }
  return "";
}

/** All else keeps its place. @param {string} selector */
function withoutLiterals(selector) {
  return selector.replace(LITERAL, (literal) => "_".repeat(literal.length));
}

/** @param {unknown[]} one @param {unknown[]} other */
function isSameList(one, other) {
  return one.length === other.length && one.every((item, index) => item === other[index]);
}

/** @param {string[]} selectors */
function elementsMatching(selectors) {
  /** @type {Element[]} */
  const elements = [];
  if (selectors.length === 0) return elements;
  const list = document.querySelectorAll(selectors.join());
  // An index is several times quicker than the list's iterator.
  for (let index = 0, { length } = list; index < length; index += 1) elements.push(list[index]);
  return elements;
}

/** A change to any of this can move everything. */
function describeEnvironment() {
  const fonts = [...document.fonts].filter((font) => font.status === "loaded").map((font) => font.family);
  return [innerWidth, innerHeight, devicePixelRatio, visualViewport?.scale, document.designMode, fonts].join();
}

/** For some elements, a text that changes whenever their hidden state does. @param {ParsedRule[]} rules */
function elementStates(rules) {
  /** @type {Map<Element, string>} */
  const states = new Map();
  /** @param {Element} element @param {unknown[]} facts */
  const note = (element, ...facts) => states.set(element, `${states.get(element) ?? ""} ${facts.join()}`);
  for (const element of elementsMatching(["input,textarea,option,img,video"])) {
    const { checked, selected, value, naturalWidth, naturalHeight, complete, videoWidth, videoHeight } =
      /** @type {HTMLInputElement & HTMLOptionElement & HTMLImageElement & HTMLVideoElement} */ (element);
    note(element, checked, selected, value, naturalWidth, naturalHeight, complete, videoWidth, videoHeight);
  }
  // A cell can widen its column in every row, and leave the size of each row as it was.
  for (const table of /** @type {HTMLTableElement[]} */ (elementsMatching(["table"]))) {
    for (const cell of table.rows[0]?.cells ?? []) note(table, cell.offsetWidth);
  }
  // Container queries and their units go by the container's size.
  const containers = rules.flatMap((rule) => (rule.makesContainer ? rule.selectors : []));
  for (const element of elementsMatching([...containers, "[style*=container]"])) {
    const { width, height, containerType } = getComputedStyle(element);
    if (containerType !== "normal") note(element, width, containerType === "inline-size" ? "" : height);
  }
  for (const { effect } of document.getAnimations()) {
    if (!(effect instanceof KeyframeEffect) || !effect.target) continue;
    const keyframes = effect.getKeyframes();
    const properties = keyframes.flatMap(Object.keys).filter((name) => !KEYFRAME_FIELDS.has(name));
    // The keyframes of a CSS animation leave out custom properties, so an empty list proves nothing.
    if (properties.length > 0 && properties.every((name) => COSMETIC_PROPERTY.test(name))) continue;
    const { progress, currentIteration } = effect.getComputedTiming();
    note(effect.target, progress, currentIteration, JSON.stringify(keyframes));
  }
  return states;
}

/**
 * The rules between the first and the last difference. Order decides the cascade, so a rule that moved counts too.
 * @param {ParsedRule[]} before @param {ParsedRule[]} after
 */
function changedRules(before, after) {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && before[head] === after[head]) head += 1;
  let tail = 0;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail += 1;
  return [...before.slice(head, before.length - tail), ...after.slice(head, after.length - tail)];
}

/** The document's rules that apply now, in order. A sheet that script may not read throws. */
function activeRules() {
  const known = parsedRules;
  parsedRules = new Map();
  /** @type {ParsedRule[]} */
  const active = [];
  let allowance = RULES_FOR_ANY_PAGE + RULES_PER_ELEMENT * document.getElementsByTagName("*").length;

  /** @param {CSSStyleSheet | null} sheet @param {MediaList | undefined} media */
  function addSheet(sheet, media) {
    if (!sheet || sheet.disabled || (media?.length && !matchMedia(media.mediaText).matches)) return;
    const { cssRules } = sheet;
    allowance -= cssRules.length;
    if (allowance < 0) giveUp("too many style rules");
    for (let index = 0, { length } = cssRules; index < length; index += 1) {
      const rule = cssRules[index];
      const text = rule.cssText;
      const parsed = parsedRules.get(text) ?? known.get(text) ?? parseTopLevelRule(rule, text);
      parsedRules.set(text, parsed);
      allowance -= Math.max(parsed.length - 1, 0);
      if (allowance < 0) giveUp("too many style rules");
      for (const part of parsed) if (part.media.every((query) => query.matches)) active.push(part);
      if (rule instanceof CSSImportRule) addSheet(rule.styleSheet, rule.media);
    }
  }

  for (const sheet of [...document.styleSheets, ...document.adoptedStyleSheets]) {
    // Script cannot tell which of several named sets of sheets is in use.
    if (sheet.ownerNode instanceof HTMLLinkElement && sheet.ownerNode.relList.contains("alternate"))
      giveUp("an alternate style sheet");
    addSheet(sheet, sheet.media);
  }
  return active;
}

/** @param {CSSRule} rule @param {string} text */
function parseTopLevelRule(rule, text) {
  if (UNTRACKED_CSS.test(text)) giveUp("a rule that cannot be tracked");
  return parseRule(rule, [], []);
}

/**
 * Flattens a rule and those nested in it. Cosmetic ones are left out.
 * @param {CSSRule} rule
 * @param {string[]} outer The selectors of the style rule around it, if there is one.
 * @param {MediaQueryList[]} media The media queries around it.
 * @returns {ParsedRule[]}
 */
function parseRule(rule, outer, media) {
  if (rule instanceof CSSScopeRule) giveUp("@scope");
  const selectors = rule instanceof CSSStyleRule ? splitSelectors(rule.selectorText, outer) : outer;
  /** @type {ParsedRule} */
  const blank = {
    media,
    selectors: [],
    dynamicSelectors: [],
    isGlobal: false,
    usesCounters: false,
    makesContainer: false,
  };
  /** @type {ParsedRule[]} */
  const parsed = [];
  if (rule instanceof CSSStyleRule || rule instanceof CSSNestedDeclarations) {
    const properties = [...rule.style].filter((name) => !COSMETIC_PROPERTY.test(name));
    if (properties.length > 0) {
      parsed.push({
        ...blank,
        selectors,
        dynamicSelectors: selectors.filter((selector) => DYNAMIC_SELECTOR.test(selector.replace(LITERAL, " "))),
        usesCounters: COUNTER.test(rule.style.cssText),
        makesContainer: properties.includes("container-type"),
      });
    }
  } else if (!(rule instanceof CSSConditionRule)) {
    // Such as @font-face, @property, @import, or an @layer, which changes the order of other rules.
    parsed.push({ ...blank, isGlobal: true });
  }
  if ("cssRules" in rule && !(rule instanceof CSSKeyframesRule)) {
    const inner = rule instanceof CSSMediaRule ? [...media, matchMedia(rule.conditionText)] : media;
    for (const child of /** @type {CSSGroupingRule} */ (rule).cssRules)
      parsed.push(...parseRule(child, selectors, inner));
  }
  return parsed;
}

/**
 * Splits a selector list into selectors that `querySelectorAll` takes. One for a pseudo-element gives its element.
 * @param {string} list @param {string[]} outer What `&` stands for.
 */
function splitSelectors(list, outer) {
  const structure = withoutLiterals(list);
  const selectors = [""];
  let depth = 0;
  let inPseudoElement = false;
  for (let index = 0; index < list.length; index += 1) {
    const mark = structure[index];
    if (mark === "(") depth += 1;
    if (mark === ")") depth -= 1;
    if (mark === "," && depth === 0) {
      selectors.push("");
      inPseudoElement = false;
    } else if (!inPseudoElement) {
      inPseudoElement = structure.startsWith("::", index);
      let text = list[index];
      if (inPseudoElement) text = index === 0 || structure[index - 1] === " " ? "*" : "";
      if (mark === "&" && outer.length > 0) text = `:is(${outer.join()})`;
      selectors[selectors.length - 1] += text;
    }
  }
  return selectors.map((selector) => selector.trim());
}
