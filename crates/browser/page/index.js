// The one object that the isolated world exposes.
// `api.d.ts` declares it, and `src/page/api.rs` says what each call does.

import { animationsEnd } from "./animations.js";
import { nextChange, nextMutation } from "./changes.js";
import { paste } from "./clipboard.js";
import { countMatches } from "./count.js";
import { dragResult, watchDrag } from "./drags.js";
import {
  commitField,
  enteredField,
  enterField,
  fieldIsSlow,
  focusedElement,
  mayOpenField,
  offerAsPaste,
  readBack,
  readSelection,
  setPicked,
  takesFiles,
  wrongFormats,
} from "./fields.js";
import { blankSpotNear, chooseInOpenedList, chooseOptions, listOptions, takeOpenedList } from "./lists.js";
import { mayShowText } from "./looks.js";
import { dropMirror, makeMirror, prepareMirror, sweep } from "./mirror.js";
import { adoptPassword, heldPasswords, markScripted, revealsPassword } from "./passwords.js";
import { patchSince } from "./patch.js";
import { acceptsDrop, aim, aimThrough, pressMissed, pressWasStopped, viewport } from "./pointer.js";
import { takePrintout, watchPrinting } from "./print.js";
import { explainsProbe } from "./probe.js";
import { answerLocation, answerPrompt, blockProgramFrames } from "./prompts.js";
import { awaitBriefTimers } from "./reactions.js";
import { revealedNodes } from "./reading.js";
import { redraw } from "./redraw.js";
import { bringIntoView, scrollPane } from "./scroll.js";
import { clearField, describeForm, fillCode, fillPassword, popupText } from "./secrets.js";
import { correctSelection, findWords } from "./selection.js";
import { comparableItems, noteArrival, readableText, storageChecked } from "./storage.js";
import { cellText, enterSurface, fieldOpens } from "./surfaces.js";
import { nextFrames, untilParsed } from "./waiting.js";
import { armGate, pressNextStep, shownBy, surveyWallet, untilQuiet } from "./wallet.js";
import { beforeCapture, beginAction, endAction, pendingWork, start } from "./watch.js";
import { isZoomedIn, measureWidth } from "./width.js";

/** @type {PageApi} */
export const api = {
  start,
  noteArrival: ({ sites }) => noteArrival(sites),

  beginAction: ({ hasShadow }) => beginAction(hasShadow),
  endAction,
  pendingWork: ({ frames }) => pendingWork(frames),
  nextFrames: ({ count }) => nextFrames(count),
  awaitBriefTimers,
  animationsEnd,
  nextChange: ({ mostMs }) => nextChange(mostMs),
  nextMutation: ({ mostMs }) => nextMutation(mostMs),
  untilParsed: ({ mostMs }) => untilParsed(mostMs),
  untilQuiet: ({ firstMs }) => untilQuiet(firstMs),
  redraw,
  isHidden: () => document.hidden,
  userActivation() {
    const { hasBeenActive, isActive } = navigator.userActivation;
    return { hasBeenActive, isActive };
  },

  answerPrompt: ({ id, answer }) => answerPrompt(id, answer),
  answerLocation: ({ id, location }) => answerLocation(id, location),
  blockProgramFrames,
  explainsProbe,

  beforeCapture,
  prepareMirror,
  makeMirror: ({ version }) => makeMirror(version),
  dropMirror,
  patchSince,
  sweep,
  revealedNodes,
  mayShowText: ({ elements }) => mayShowText(elements),
  countMatches: ({ selector, withAttributes, enclosed }) => countMatches(selector, withAttributes, enclosed),
  watchPrinting,
  takePrintout,

  viewport,
  isZoomedIn,
  measureWidth,
  aim: ({ target, scroll, press }) => aim(target, { scroll, press }),
  aimThrough: ({ owner, point, press }) => aimThrough(owner, point, press),
  pressMissed,
  activate: ({ target }) => target.click(),
  blankSpotNear: ({ list }) => blankSpotNear(list),
  pressWasStopped,
  watchDrag: ({ node, point }) => watchDrag(node, point),
  dragResult,
  findWords: ({ node, words, isWithin, occurrence }) => findWords(node, { words, isWithin, occurrence }),
  correctSelection,
  acceptsDrop,
  scrollPane: ({ node, motion }) => scrollPane(node, motion),
  bringIntoView: ({ node }) => bringIntoView(node),

  enterField: ({ node }) => enterField(node),
  mayOpenField: ({ node }) => mayOpenField(node),
  fieldIsSlow,
  readBack,
  setPicked: ({ text }) => setPicked(text),
  commitField: ({ withTab }) => commitField(withTab),
  enteredField,
  offerAsPaste: ({ content }) => offerAsPaste(content),
  readSelection,
  wrongFormats: ({ html, isWhole }) => wrongFormats(html, isWhole),
  enterSurface: ({ node }) => enterSurface(node),
  fieldOpens: ({ frames }) => fieldOpens(frames),
  cellText,
  paste: ({ content }) => paste(content),
  clearField: ({ field }) => clearField(field),
  focusedElement,

  popupText,

  takesFiles: ({ node }) => takesFiles(node),
  listOptions: ({ node }) => listOptions(node),
  chooseOptions: ({ select, indexes }) => chooseOptions(select, indexes),
  closeList: ({ select }) => select.blur(),
  takeOpenedList,
  chooseInOpenedList: ({ index }) => chooseInOpenedList(index),

  adoptPassword: ({ field }) => adoptPassword(field),
  heldPasswords,
  revealsPassword,
  markScripted,
  fillPassword: ({ field, password, wasAsked }) => fillPassword(field, password, wasAsked),
  fillCode: ({ field, code }) => fillCode(field, code),
  describeForm: ({ field }) => describeForm(field),
  readableText,
  comparableItems,
  storageKeys: () => [localStorage, sessionStorage].flatMap(Object.keys),
  storageChecked,

  surveyWallet: ({ node, point, atFocus, selectors }) =>
    surveyWallet(node ?? point ?? (atFocus ? "focus" : null), selectors),
  armGate: ({ gate }) => armGate(gate),
  pressNextStep: ({ address, steps, alarm, checking }) => pressNextStep(address, steps, alarm, checking),
  shownBy: ({ selector }) => shownBy(selector),
};
