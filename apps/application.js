// What a file in applications/ exports.

/** @typedef {import("./installer.js").Installer} Installer */
/** @typedef {import("./server.js").Server} Server */
/** @typedef {import("./operator.js").Operator} Operator */

/**
 * @typedef {object} Job
 * @property {string} name
 * @property {(round: number) => Record<string, string>} inputs The texts that it enters, which differ in each round.
 * @property {(inputs: Record<string, string>, server: Server, folder: string) => unknown} [prepare] Makes the data that it
 *   needs outside the browser, before each run and each replay. The agent may upload from the folder.
 * @property {(agent: Operator, inputs: Record<string, string>, server: Server) => Promise<unknown>} run
 * @property {(inputs: Record<string, string>, server: Server) => Promise<void>} [check] Throws unless the
 *   application's own database, API or files hold the result.
 * @property {(inputs: Record<string, string>, server: Server, reply: any) => Promise<void>} [checkReply] Throws unless
 *   the reply that `run` returned agrees with them. A replay has no such reply.
 */

/**
 * @typedef {object} Application
 * @property {string} title Its name and version.
 * @property {(installer: Installer) => Promise<void>} install
 * @property {(server: Server) => Promise<void>} start Makes its data and its account, and starts it.
 * @property {(agent: Operator, server: Server) => Promise<unknown>} [signIn] With the account, which is in the vault.
 * @property {Job[]} jobs
 */

export {};
