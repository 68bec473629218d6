/**
 * Diverts what a page writes with `navigator.clipboard`, as a "Copy" button does, unless a person pressed it. No event
 * tells of such a write, so this runs in the page's own world.
 *
 * @param {string} channel The isolated world listens on it, and cancels the event to take the content.
 */
function divertClipboard(channel) {
  if (!window.Clipboard) return;
  const { apply } = Reflect;
  const { stringify } = JSON;
  const Question = CustomEvent;
  const send = performance.dispatchEvent.bind(performance);
  /** @param {Copied} [copied] */
  const isDiverted = (copied) =>
    !send(new Question(`${channel}-copy`, { cancelable: true, detail: copied && stringify(copied) }));
  /** @param {ClipboardItem} item @param {string} type */
  const read = async (item, type) => (item.types.includes(type) ? (await item.getType(type)).text() : "");

  /** @param {"write" | "writeText"} name @param {(given: any) => Promise<Copied>} contentOf */
  function divert(name, contentOf) {
    /** @type {any} */ (Clipboard.prototype)[name] = new Proxy(Clipboard.prototype[name], {
      // @ts-expect-error No prototype, so that the page cannot add traps through Object.prototype.
      __proto__: null,
      apply(native, self, values) {
        if (!isDiverted()) return apply(native, self, values);
        return contentOf(values[0]).then((copied) => void isDiverted(copied));
      },
    });
  }
  divert("writeText", async (text) => ({ text: `${text}`, html: "" }));
  divert("write", async ([item]) => ({ text: await read(item, "text/plain"), html: await read(item, "text/html") }));
}
