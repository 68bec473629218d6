// The agent that does jobs. It has no script, no coordinates and no fixed waits, and it counts what it costs.

import assert from "node:assert/strict";
import { Agent } from "../harness/desk.js";

/** @typedef {{ action: string, check?: object[], timeout_ms?: number } & Record<string, unknown>} Step */

/** @param {string} tool @param {Record<string, any>} args */
function refuseShortcuts(tool, args) {
  assert(tool !== "evaluate" && tool !== "screenshot", `a job may not use ${tool}`);
  assert(!("ms" in args), "a job may not wait for a fixed time");
  assert(!("x" in args || "path" in args), "a job may not use coordinates");
  for (const step of args.steps ?? []) {
    refuseShortcuts(step.do.action, step.do);
    assert(
      !step.check?.some((/** @type {{ type: string }} */ check) => check.type === "eval"),
      "a job may not use eval",
    );
  }
}

export class Operator extends Agent {
  calls = 0;
  characters = 0;

  /** @param {Agent} agent @param {string} folder From which it may upload. @param {boolean} isVerbose */
  constructor(agent, folder, isVerbose) {
    super(agent.client);
    this.folder = folder;
    this.isVerbose = isVerbose;
  }

  /** @override @param {string} name @param {Record<string, unknown>} [args] */
  async call(name, args = {}) {
    refuseShortcuts(name, args);
    const reply = await super.call(name, args);
    this.calls += 1;
    this.characters += reply.text.length;
    if (this.isVerbose) console.log(`\n$ ${name} ${JSON.stringify(args)}\n${reply.text}`);
    return reply;
  }

  /** One batch, in which each step has its checks beside its arguments. @param {Step[]} steps */
  steps(...steps) {
    return this.do("batch", {
      steps: steps.map(({ check, timeout_ms, ...rest }) => ({ do: rest, check, timeout_ms })),
    });
  }
}
