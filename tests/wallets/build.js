// Builds the two wallets of the tests. They really sign, and their pages behave as MetaMask's and Rabby's do.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

/** @param {"rabby" | "metamask"} kind @param {string} parent @param {string} rpc */
export function buildWallet(kind, parent, rpc) {
  const folder = join(parent, kind);
  const source = (/** @type {string} */ name) => fileURLToPath(new URL(`${name}.js`, import.meta.url));
  mkdirSync(folder, { recursive: true });
  buildSync({
    entryPoints: {
      keyring: source("keyring"),
      provider: source("provider"),
      bridge: source("bridge"),
      ui: source(kind),
    },
    outdir: folder,
    bundle: true,
    minify: true,
    define: { KIND: JSON.stringify(kind), RPC: JSON.stringify(rpc) },
  });
  for (const page of ["index", "home", "popup", "sidepanel", "notification"])
    writeFileSync(
      join(folder, `${page}.html`),
      '<!doctype html><meta charset=utf-8><title>Wallet</title><body><script src="ui.js"></script>',
    );
  const injected = (/** @type {string} */ js, /** @type {string} */ world) => ({
    matches: ["<all_urls>"],
    js: [js],
    run_at: "document_start",
    world,
  });
  const manifest = {
    manifest_version: 3,
    name: `Test ${kind}`,
    version: "1.0",
    permissions: ["storage", "sidePanel"],
    host_permissions: ["<all_urls>"],
    background: { service_worker: "keyring.js" },
    action: { default_popup: "popup.html" },
    side_panel: { default_path: "sidepanel.html" },
    content_scripts: [injected("bridge.js", "ISOLATED"), injected("provider.js", "MAIN")],
    web_accessible_resources: [{ resources: ["notification.html", "ui.js"], matches: ["<all_urls>"] }],
  };
  writeFileSync(join(folder, "manifest.json"), JSON.stringify(manifest));
  return folder;
}
