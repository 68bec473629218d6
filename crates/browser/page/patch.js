// Tells how a large document differs from its last capture, which is several times quicker than a new capture.
// What is on screen is read again, and so is whatever was edited, shown, hidden or given another value. The rest has at
// most moved.

/** Fewer neighbours than this are measured one by one. */
const SHORTEST_RUN = 8;
/** An element that lies this much above the one before it starts a new column. */
const COLUMN_BREAK = 100;
/** Boxes far down a page are only this exact. */
const SLACK = 0.1;

/**
 * The patch from one version to the next, as JSON.
 * @param {{ from: number, to: number, styles: string[], loose: number[], mostWork: number, isGlance: boolean }} request
 */
function patchSince({ from, to, styles, loose, mostWork, isGlance }) {
  const last = takeMirror(from, loose, isGlance);
  const reader = nodeReader(styles);
  const { innerWidth, innerHeight } = window;
  const twins = [last.twins[0]];
  /** @type {object[]} */
  const steps = [];
  let work = 0;

  /** @param {Place} box */
  const isOnScreen = ({ x, y, width, height }) =>
    x <= innerWidth && y <= innerHeight && x + width >= 0 && y + height >= 0;

  /** @param {number} first @param {number} count @param {DOMRect | undefined} box That of the first. */
  function keep(first, count, box) {
    for (let next = first; next < first + count; next += 1) twins.push(last.twins[next]);
    steps.push({ kept: [first, count, box ? reader.boundsOf(box) : null] });
  }

  /** @param {Twin} twin @param {Holder} holder */
  function visit(twin, { twin: parent, index: parentIndex, isDrawn: parentIsDrawn }) {
    const { node, element, index } = twin;
    twin.isEdited ||= index < 0 || twin.parent !== parent || parent.isEdited;
    twin.parent = parent;
    if (!last.needsSweep && twin.readIn !== from && refresh(twin)) twin.isEdited = true;
    const box =
      parentIsDrawn && (twin.isSeen || element?.checkVisibility()) ? element?.getBoundingClientRect() : undefined;
    const isInView = !!box && isOnScreen(box);
    const { display = "", position = "" } = element && parentIsDrawn && !isInView ? getComputedStyle(element) : {};
    // Words wrap anew beside a change, and a slot may have been given other content.
    const mayDiffer = element
      ? display === "contents" || (box && parent.isStale && display.startsWith("inline")) || rootOf(node) !== document
      : parentIsDrawn && node instanceof Text && node.data.trim() !== "";
    const isKept = !twin.isEdited && !twin.isStale && !isInView && !mayDiffer;
    twin.goesWithNeighbours = isKept && parentIsDrawn && (!box || position === "static" || position === "relative");
    twin.place = box && twin.goesWithNeighbours ? { x: box.x, y: box.y, width: box.width, height: box.height } : null;
    if (isKept) return keep(index, twin.size, box);
    twin.readIn = to;
    // The browser is slow to name new nodes.
    work += index < 0 ? 3 : 1;
    if (work > mostWork) giveUp("too much to read");
    const first = twins.push(twin) - 1;
    const isDrawn = element ? !!box || display === "contents" : parentIsDrawn;
    steps.push({ read: reader.read(twin, parentIndex, isDrawn, box) });
    if (element) visitChildren({ twin, index: first, isDrawn });
    twin.size = twins.length - first;
  }

  /** @param {Holder} holder */
  function visitChildren(holder) {
    const parent = holder.twin;
    const takesRuns = !last.needsSweep && holder.isDrawn && !parent.isEdited;
    /** Untouched children that were neighbours before too. @type {Twin[]} */
    let run = [];
    eachChild(parent, (node) => {
      const twin = twinOf(node, last) ?? newTwin(node, parent);
      const isIdle = takesRuns && twin.goesWithNeighbours && twin.parent === parent && !twin.isEdited && !twin.isStale;
      const previous = run.at(-1);
      if (previous && (!isIdle || previous.index + previous.size !== twin.index)) {
        visitRun(run, holder);
        run = [];
      }
      if (isIdle) run.push(twin);
      else visit(twin, holder);
    });
    visitRun(run, holder);
  }

  /** Of a long list, only the ends are measured if they have moved alike. @param {Twin[]} run @param {Holder} holder */
  function visitRun(run, holder) {
    const start = run.length < SHORTEST_RUN ? -1 : run.findIndex((twin) => twin.place);
    for (const twin of start < 0 ? run : run.splice(0, start)) visit(twin, holder);
    if (start < 0) return;
    const places = run.flatMap((twin) => twin.place ?? []);
    const [head, tail] = [run[0], run.findLast((twin) => twin.place) ?? run[0]].map(movementOf);
    const { down } = head;
    // In columns, or in rows that wrap anew, the ends say nothing of the middle.
    const fitsIn = (/** @type {Place} */ place, /** @type {number} */ at) =>
      place.y > (places[at - 1] ?? place).y - COLUMN_BREAK && !isOnScreen({ ...place, y: place.y + down });
    if (!head.staysInLine || !tail.staysInLine || Math.abs(tail.down - down) > SLACK || !places.every(fitsIn)) {
      const half = run.length >> 1;
      visitRun(run.slice(0, half), holder);
      return visitRun(run.slice(half), holder);
    }
    for (const place of places) place.y += down;
    const [{ index }, end] = [run[0], run[run.length - 1]];
    keep(index, end.index + end.size - index, head.box);
  }

  visitChildren({ twin: twins[0], index: 0, isDrawn: true });
  holdMirror(to, twins, false);
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
  return JSON.stringify({
    version: to,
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

/** Since it was last measured. @param {Twin} twin */
function movementOf(twin) {
  const box = /** @type {Element} */ (twin.element).getBoundingClientRect();
  const { x, y, width, height } = /** @type {Place} */ (twin.place);
  const staysInLine = Math.hypot(box.x - x, box.width - width, box.height - height) <= SLACK;
  return { box, down: box.y - y, staysInLine };
}
