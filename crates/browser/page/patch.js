// Tells how a large document differs from its last capture, which is several times quicker than a new capture.
// What is on screen is read again, and so is whatever `mirror.js` has marked. The rest has at most moved.

import { eachChild, holdMirror, newTwin, takeMirror, twinOf } from "./mirror.js";
import { giveUp } from "./misses.js";
import { nodeReader } from "./reading.js";

// Work is counted in nodes read. These take longer, because the browser must be asked about them.
const WORK_FOR_A_NEW_NODE = 3;
const WORK_FOR_A_SHADOW_ROOT = 20;

/**
 * The patch from one version to the next, as JSON. `Patch` in the snapshot crate reads it.
 * @param {{ from: number, to: number, styles: string[], loose: number[], mostWork: number }} request
 */
export function patchSince({ from, to, styles: styleNames, loose, mostWork }) {
  const { last, styles } = takeMirror(from, loose);
  const reader = nodeReader(styleNames);
  const { innerWidth, innerHeight } = window;
  /** The new flat tree. */
  const twins = [last.twins[0]];
  /** @type {object[]} */
  const steps = [];
  let work = 0;

  /** @param {DOMRect} box */
  const isOnScreen = ({ x, y, width, height }) =>
    x <= innerWidth && y <= innerHeight && x + width >= 0 && y + height >= 0;

  /** Carries a subtree over unread. @param {Twin} root @param {DOMRect | undefined} box */
  function keep({ index, size }, box) {
    for (let next = index; next < index + size; next += 1) twins.push(last.twins[next]);
    steps.push({ kept: [index, size, box ? reader.boundsOf(box) : null] });
  }

  /** @param {Twin} twin @param {Holder} holder */
  function visit(twin, { twin: parent, index: parentIndex, isDrawn: parentIsDrawn }) {
    const { node, element } = twin;
    const isNew = twin.index < 0;
    const isSeen = isNew ? twin.isSeen : !!element?.checkVisibility();
    twin.isChanged ||= isNew || twin.parent !== parent || parent.isChanged || isSeen !== twin.isSeen;
    twin.isSeen = isSeen;
    twin.parent = parent;
    const hasBox = parentIsDrawn && twin.isSeen;
    const box = hasBox ? element?.getBoundingClientRect() : undefined;
    const isInView = !!box && isOnScreen(box);
    const display = element && parentIsDrawn && !isInView ? getComputedStyle(element).display : "";
    // Words wrap anew beside a change, and an element without a box does not tell where its content has gone.
    const mayHaveReflowed = element
      ? display === "contents" || (box && parent.isStale && display.startsWith("inline"))
      : parentIsDrawn && node instanceof Text && node.data.trim() !== "";
    if (!twin.isChanged && !twin.isStale && !isInView && !mayHaveReflowed) return keep(twin, box);

    work += isNew ? WORK_FOR_A_NEW_NODE : 1;
    if (element?.shadowRoot) work += WORK_FOR_A_SHADOW_ROOT;
    if (work > mostWork) giveUp("too much to read");
    const index = twins.push(twin) - 1;
    const isDrawn = element ? !!box || display === "contents" : parentIsDrawn;
    steps.push({ read: reader.read(twin, parentIndex, isDrawn, box) });
    if (element) visitChildren({ twin, index, isDrawn });
    twin.size = twins.length - index;
  }

  /** @param {Holder} holder */
  function visitChildren(holder) {
    eachChild(holder.twin, (node) => visit(twinOf(node, last) ?? newTwin(node, holder.twin), holder));
  }

  visitChildren({ twin: twins[0], index: 0, isDrawn: true });
  holdMirror(to, twins, styles);
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
  return JSON.stringify({
    title: document.title,
    baseUrl: document.baseURI,
    viewportWidth: innerWidth,
    density: devicePixelRatio,
    scrolled: [scrollX, scrollY],
    contentSize: [scrollWidth, scrollHeight],
    count: last.twins.length,
    styles: [...reader.styles.keys()],
    steps,
  });
}
