// Builds the page from data. Text only ever goes in as text nodes, since most of it comes from pages and agents.

/** @template {HTMLElement} [T=HTMLElement] @param {string} id @param {new () => T} [_type] */
export function byId(id, _type) {
  return /** @type {T} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string | false | null)[]} children
 */
export function make(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children.filter((child) => child !== false && child !== null));
  return element;
}

/** The same for an agent wherever it appears. @param {string} agent */
export function hueOf(agent) {
  return String([...agent].reduce((hue, letter) => (hue * 47 + letter.charCodeAt(0) * 13) % 360, 0));
}

/** @param {string} agent */
export function badge(agent) {
  const element = make("span", { className: "agent" }, agent);
  element.style.setProperty("--hue", hueOf(agent));
  return element;
}

/**
 * Makes a list's children match `items`. Those whose key is unchanged stay, and keep the focus if they have it.
 * @template T
 * @param {HTMLElement} list
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 * @param {(item: T) => HTMLElement} build
 */
export function reconcile(list, items, keyOf, build) {
  const children = /** @type {HTMLElement[]} */ ([...list.children]);
  const wanted = items.map((item) => {
    const key = keyOf(item);
    const element = children.find((child) => child.dataset.key === key) ?? build(item);
    element.dataset.key = key;
    return element;
  });
  for (const child of children) if (!wanted.includes(child)) child.remove();
  for (const [index, element] of wanted.entries()) {
    if (list.children[index] !== element) list.insertBefore(element, list.children[index] ?? null);
  }
  return wanted;
}
