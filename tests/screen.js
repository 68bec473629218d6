import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";

/** A screen that stands for the owner's. */
export async function ownersScreen(context) {
  const server = spawn("Xvfb", ["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1600x1000x24"]);
  context.after(() => server.kill());
  const DISPLAY = `:${String((await once(server.stdout, "data"))[0]).trim()}`;
  const xdotool = (...args) =>
    spawnSync("xdotool", args, { env: { ...process.env, DISPLAY }, encoding: "utf8" }).stdout.trim();
  return { DISPLAY, xdotool, windows: (name) => xdotool("search", "--onlyvisible", "--name", name) };
}
