// A large page, and seeded random changes to it. Both functions run in the page.

/** Most cards have a fixed height, so that a change inside one leaves its box as it was. That is the hard case. */
export function buildPage() {
  const card = (n) => `<section id=c${n} class="card ${n % 4 ? "fixed" : ""}">
    <h3>Card <span class=count>${n}</span></h3>
    <input type=checkbox class=switch aria-label="Switch ${n}"><input class=field placeholder="Name ${n}">
    <div class=body><p class=note>note <b>bold</b> and <i class=tag>tag ${n}</i></p>
    <p class=lines>one\ntwo <a href=/${n}>link ${n}</a></p></div>
    ${
      [
        "<ul><li>apple<li class=tag>pear</ul>",
        "<details><summary>More</summary><p class=note>folded</details>",
        "<div class=pane><p>top<p>bottom</div>",
        "<select aria-label=Size><option>S<option>M</select><button>Save</button>",
        "<table><tr><td>left<td class=tag>right<tr><td>down<td><button>Edit</button></table>",
      ][n % 5]
    }${n % 40 === 39 ? "<div class=host><u>slotted</u></div>" : ""}</section>`;
  document.head.insertAdjacentHTML(
    "beforeend",
    `<style>
      nav { position: fixed; top: 0; right: 0 } .card { position: relative; width: 600px; container-type: inline-size }
      .fixed { height: 220px; overflow: hidden } .pane { height: 30px; overflow: auto } .pane p { margin: 0; height: 25px }
      .lines { cursor: var(--cursor, auto) } .loud { text-transform: uppercase } .gone { display: none }
      .narrow { width: 400px } .body { width: 380px } @container (width < 500px) { .tag { text-transform: uppercase } }
      .switch:checked ~ .body .note { cursor: pointer } .field:not(:placeholder-shown) + .body b { text-transform: uppercase }
      .loud + .card .count { cursor: grab } .body:has(> .loud) .lines { white-space: pre-line }
    </style><style id=edited></style><style id=scripted></style>`,
  );
  document.body.innerHTML = `<nav><button id=left>Left</button><button id=right>Right</button>
    <input type=checkbox id=master aria-label=Master></nav><main>${Array.from({ length: 160 }, (_, n) => card(n)).join("")}</main>`;
  for (const host of document.querySelectorAll(".host"))
    host.attachShadow({ mode: "open" }).innerHTML = "<style></style><span>shadow</span> <slot></slot>";
  document.adoptedStyleSheets = [new CSSStyleSheet()];
}

/** Defines `change()`, which makes one random change and says what that was. */
export function defineChanges(seed) {
  let state = seed;
  const below = (limit) => {
    state = (state * 48271) % 2147483647;
    return state % limit;
  };
  const pick = (list) => list[below(list.length)];
  const any = (selector) => pick(document.querySelectorAll(selector));
  const part = () => any(".card :is(h3, p, b, i, a, span, li, td, button, .body)");
  const declaration = () =>
    pick([
      "cursor: pointer",
      "cursor: grab",
      "--cursor: pointer",
      "text-transform: uppercase",
      "white-space: pre-line",
      "display: none",
      "display: block",
      "display: inline",
      "display: contents",
      "visibility: hidden",
      "opacity: 0",
      "font-size: 0",
      "font-size: 24px",
      "margin-left: 12px",
      "height: 0; overflow: hidden",
      "height: 12px; overflow: auto",
      "position: absolute; left: -9999px",
      "position: absolute; top: 0",
      "translate: 0 400px",
      "scale: 0",
      "color: red",
      "color: white",
      "background: black",
      "text-decoration: line-through",
      "white-space: pre",
    ]);
  const rule = () => {
    const card = `#${any(".card").id}`;
    const cards = `.card:nth-child(${20 + below(20)}n)`;
    const inner = pick([".note", ".tag", "b", ".lines", ".count", "a", "p:last-child", "p:first-child"]);
    const condition = pick([
      card,
      cards,
      `${card} + .card`,
      ".card:has(.switch:checked)",
      ".card:has(.loud) + .card",
      ".card:focus-within + .card",
      ".card:target",
      "[data-state=on]",
      `nav:has(#left:hover) ~ main ${cards}`,
      `body:has(#right:hover) ${cards}`,
      `body:has(#master:checked) ${cards}`,
    ]);
    return pick([
      `${condition} ${inner} { ${declaration()} }`,
      `${condition} ${inner} { ${declaration()} }`,
      `${condition} { & ${inner} { ${declaration()} } }`,
      `@media (min-width: 100px) { ${condition} ${inner}, #none { ${declaration()} } }`,
      `${condition} ${inner}::after { content: "${pick(["*", " new"])}" }`,
    ]);
  };
  const sheet = () => pick([document.getElementById("scripted").sheet, document.adoptedStyleSheets[0]]);
  const listener = () => {};
  const toggleListener = (element) => {
    element.onclick = element.onclick ? null : listener;
  };
  const changes = {
    remove: () => part().remove(),
    append: () => part().append(` added ${state}`),
    clone: () => part().after(part().cloneNode(true)),
    move(one = part(), other = part()) {
      if (!other.contains(one)) one.after(other);
    },
    moveCard: () => any(".card").before(document.querySelector("main").lastElementChild.previousElementSibling),
    toggleClass: () => part().classList.toggle(pick(["loud", "gone", "tag"])),
    toggleCardClass: () => any(".card").classList.toggle(pick(["loud", "narrow", "fixed"])),
    attribute: () => any(".card").setAttribute("data-state", pick(["on", "off"])),
    hidden: () => part().toggleAttribute("hidden"),
    inlineStyle: () => part().setAttribute("style", declaration()),
    details: () => any("details").toggleAttribute("open"),
    editSheet: () => document.getElementById("edited").append(rule()),
    insertRule: (target = sheet()) => target.insertRule(rule(), below(target.cssRules.length + 1)),
    appendRule: (target = sheet()) => target.insertRule(rule(), target.cssRules.length),
    deleteRule: (target = sheet()) => target.cssRules.length > 0 && target.deleteRule(below(target.cssRules.length)),
    editRule: () => Object.assign(pick(sheet().cssRules)?.style ?? {}, { cssText: declaration() }),
    disableSheet: () => Object.assign(sheet(), { disabled: below(3) === 0 }),
    shadowRule: () => any(".host").shadowRoot.styleSheets[0].insertRule(`span, ::slotted(u) { ${declaration()} }`),
    check: (box = any(".switch")) => Object.assign(box, { checked: !box.checked }),
    checkMaster: (box = any("#master")) => Object.assign(box, { checked: !box.checked }),
    type: () => Object.assign(any(".field"), { value: pick(["", `typed ${state}`]) }),
    select: () => Object.assign(any("select"), { selectedIndex: below(2) }),
    focus: () => any(".field").focus({ preventScroll: true }),
    target: () => location.replace(`#${any(".card").id}`),
    listen: () => toggleListener(part()),
    listenInShadow: () => toggleListener(any(".host").shadowRoot.querySelector("span")),
    animate: () => part().animate(pick([{ translate: "0 400px" }, { cursor: "pointer" }]), { fill: "forwards" }),
    scroll: () => scrollTo(0, below(document.documentElement.scrollHeight)),
    scrollPane: () => any(".pane").scrollTo(0, below(20)),
  };
  window.change = () => {
    const name = pick(Object.keys(changes));
    changes[name]();
    return name;
  };
}
