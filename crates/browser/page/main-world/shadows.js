/**
 * Tells when an element gets a closed shadow root, which no observer sees and no script can ask about.
 *
 * @param {string} channel The isolated world listens on it.
 */
function reportClosedRoots(channel) {
  const { apply } = Reflect;
  const Notice = Event;
  const send = performance.dispatchEvent.bind(performance);
  Element.prototype.attachShadow = new Proxy(Element.prototype.attachShadow, {
    // @ts-expect-error No prototype, so that the page cannot add traps through Object.prototype.
    __proto__: null,
    apply(native, host, values) {
      const root = apply(native, host, values);
      if (root.mode === "closed") send(new Notice(`${channel}-closed`));
      return root;
    },
  });
}
