// Notes what this document has on it while it is printed.

/** @type {MediaQueryList | null} */
let printMedia = null;
/** @type {Printout} */
let printout = { text: "", generated: "" };

/** @param {HTMLStyleElement} style */
function marginRules(style) {
  const rules = [...(style.sheet?.cssRules ?? [])].map((rule) => rule.cssText);
  return rules.filter((rule) => rule.includes("@page"));
}

function notePrintout() {
  const texts = [printout.text];
  const generated = [printout.generated];
  /** @type {(Element | ShadowRoot)[]} */
  const roots = document.body ? [document.body] : [];
  for (const root of roots) {
    for (const element of [root, ...root.querySelectorAll(":not(script,style)")]) {
      for (const child of element.childNodes) if (child instanceof Text) texts.push(child.data);
      if (!(element instanceof Element)) continue;
      texts.push(element.getAttribute("href") ?? "", element.getAttribute("title") ?? "");
      if (element.checkVisibility()) {
        if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) texts.push(element.value);
        for (const part of ["::before", "::after"]) generated.push(getComputedStyle(element, part).content);
      }
      if (element.shadowRoot) roots.push(element.shadowRoot);
    }
  }
  // A style sheet can put text into the page's margins.
  for (const style of document.querySelectorAll("style")) generated.push(...marginRules(style));
  printout = { text: texts.join("\n"), generated: generated.join("\n") };
}

/** These listeners come after the page's own. The media query's runs while the styles for print apply. */
export function watchPrinting() {
  takePrintout();
  printMedia = matchMedia("print");
  printMedia.addEventListener("change", notePrintout, { once: true });
  window.addEventListener("beforeprint", notePrintout, { once: true });
}

/** All that was on the page as it was printed, hidden text and the targets of links included. */
export function takePrintout() {
  if (printMedia && !printout.text) notePrintout();
  const taken = printout;
  printMedia?.removeEventListener("change", notePrintout);
  window.removeEventListener("beforeprint", notePrintout);
  printMedia = null;
  printout = { text: "", generated: "" };
  return taken;
}
