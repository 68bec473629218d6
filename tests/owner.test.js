import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { Site } from "../harness/site.js";
import { eventually, has, lacks, ownDesk } from "./support.js";

const site = await Site.start();
after(() => site.close());

/** Puts a program on the desk's PATH that writes its arguments to a file, and returns a reader of that file. */
function record(desk, program) {
  const [folder, log] = [join(desk.root, "bin"), join(desk.root, `${program}.log`)];
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, program), `#!/bin/sh\necho "$@" >> '${log}'\n`, { mode: 0o755 });
  desk.env.PATH = `${folder}:${desk.env.PATH}`;
  return () => (existsSync(log) ? readFileSync(log, "utf8").trim().split("\n") : []);
}

async function uploader(context, settings) {
  const desk = ownDesk(context, settings);
  const notices = record(desk, "notify-send");
  for (const name of ["one.txt", "two.txt"]) writeFileSync(join(desk.root, name), name);
  const agent = await desk.agent("--agent", "clerk");
  await agent.do("navigate", { url: site.page("<input type=file id=f aria-label=File>") });
  /** Starts a call, and returns once the owner has been told of its card. */
  const asked = async (tool, args, signal) => {
    const [before, reply] = [notices().length, agent.call(tool, args, signal)];
    await eventually(() => notices().length > before);
    return { reply };
  };
  const upload = (path, signal) => asked("upload", { ref: agent.ref("File"), paths: [path] }, signal);
  const given = () => agent.read("[...f.files].map((file) => file.name).join()");
  return { desk, agent, notices, asked, upload, given };
}

// The first two tests spend 40 s waiting, so the others run beside them.
describe("approvals", { concurrency: 3 }, () => {
  test("a batch that outlasts its call is pending, for its own sake or the owner's, and goes on", async (context) => {
    const { desk, agent, notices } = await uploader(context);
    let answer = "";
    const gate = site.route((_, response) => response.end(answer));
    const poll = `setInterval(async () => { out.textContent = await (await fetch("${gate}")).text() }, 300)`;
    await agent.do("navigate", { url: site.page(`<p id=out></p><script>${poll}</script>`) });
    const tab = { do: { action: "press", key: "Tab" } };
    const slow = { ...tab, check: [{ type: "text", value: "Opened" }], timeout_ms: 200_000 };
    const steps = [tab, slow, { do: { action: "ask_human", message: "Look" } }, tab];
    const idIn = (reply) => /"approval": "(\w+)"/.exec(reply)[1];
    const first = await agent.fails("pending", "batch", { steps });
    has(first, "still running", "Step 2 of 4 is under way", 'ok: 1. press "Tab"');

    answer = "Opened";
    await eventually(() => notices().length > 0);
    const second = await agent.fails("pending", "wait", { approval: idIn(first), timeoutMs: 1 });
    has(second, "the owner has been asked", "Step 3 of 4");
    await desk.inTerminal("approvals", "y\n");
    has(await agent.do("wait", { approval: idIn(second) }), "Ran 4 steps", "owner: done");
  });

  test("a call that outlasts its wait answers pending, and wait takes it up for its own agent alone", async (context) => {
    const { desk, agent, upload } = await uploader(context);
    const { text } = await (await upload("../one.txt")).reply;
    const [, approval] = /^pending: .*"approval": "(\w+)"/.exec(text);
    await agent.fails("pending", "wait", { approval, timeoutMs: 10 });
    await (await desk.agent()).fails("bad_argument", "wait", { approval });
    await desk.inTerminal("approvals", "y\n");
    has(await agent.do("wait", { approval }), 'value="one.txt"');
    await agent.fails("bad_argument", "wait", { approval });
  });

  test("an approval shows the facts, covers one request once, and a refusal is not asked again", async (context) => {
    const { desk, agent, notices, upload, given } = await uploader(context);
    const first = await upload("../one.txt");
    has(notices()[0], "clerk", "marlin open");
    has((await desk.run(["approvals"], { input: "y\n" })).err, "ask your human");
    assert.equal((await desk.fetch("/owner/approvals")).status, 403);
    assert.equal(await given(), "");
    has(
      await desk.inTerminal("approvals", "y\n"),
      "Agent clerk",
      site.url(""),
      `${join(desk.root, "one.txt")} (7 bytes)`,
    );
    assert((await first.reply).ok);
    assert.equal(await given(), "one.txt");

    const second = await upload("../one.txt");
    await desk.inTerminal("approvals", "n\n");
    has((await second.reply).text, "declined: ");
    await agent.fails("declined", "upload", { ref: agent.ref("File"), paths: ["../two.txt", "../work/../one.txt"] });
    await desk.run(["stop"]);
    await agent.do("snapshot");
    await agent.fails("declined", "upload", { ref: agent.ref("File"), paths: ["../one.txt"] });
    assert.equal(notices().length, 2);
    const outcomes = readFileSync(join(desk.home, "audit.jsonl"), "utf8").match(/(?<="upload".*"outcome":")\w+/g);
    assert.deepEqual(outcomes, ["approved", "declined", "declined", "declined"]);
  });

  test("what changed while the owner was asked is not covered by the answer", async (context) => {
    const { desk, agent, notices, upload, given } = await uploader(context);
    const link = join(desk.work, "link");
    symlinkSync(join(desk.root, "one.txt"), link);
    const swapped = await upload("link");
    rmSync(link);
    symlinkSync(join(desk.root, "two.txt"), link);
    await desk.inTerminal("approvals", "y\n");
    await eventually(() => notices().length === 2);
    assert.equal(await given(), "");
    await agent.do("navigate", { url: site.page("<input type=file id=f aria-label=File>", "b.localhost") });
    has(await desk.inTerminal("approvals", "y\n"), "two.txt");
    has((await swapped.reply).text, "stale: ");
    assert.equal(await given(), "");
  });

  test("a file that is rewritten under its card asks again, and one rewritten later is sent as it was shown", async (context) => {
    const { desk, agent, notices, upload } = await uploader(context);
    const path = join(desk.root, "one.txt");
    const { reply } = await upload(path);
    writeFileSync(path, "swapped");
    await desk.answer("y");
    await eventually(() => notices().length === 2);
    await desk.answer("y");
    assert((await reply).ok);
    writeFileSync(path, "too late");
    assert.equal(await agent.read("f.files[0].text()"), "swapped");
  });

  test("a card expires, and a cancelled call withdraws its own", async (context) => {
    const { desk, asked, upload, given } = await uploader(context, { approvalTimeout: 2 });
    has((await (await asked("ask_human", { message: "Solve \x1b[2Jthis" })).reply).text, "expired: ");
    const cancel = new AbortController();
    const { reply } = await upload("../one.txt", cancel.signal);
    cancel.abort();
    await assert.rejects(reply);
    await eventually(async () => (await desk.inTerminal("approvals", "\n")).includes("Nothing is waiting"));
    lacks(readFileSync(join(desk.home, "audit.jsonl"), "utf8").split("\n").at(-2), "upload");
    assert.equal(await given(), "");
  });

  test("the owner is warned of an agent's script in the page, until it is reloaded", async (context) => {
    const { desk, agent, asked, given } = await uploader(context);
    const warned = async () => {
      const { reply } = await asked("ask_human", { message: "Sign in \x1b[2J" });
      const shown = await desk.inTerminal("approvals", "y\n");
      has((await reply).text, "owner: done");
      lacks(shown, "\x1b");
      return shown.includes("has run script");
    };
    await given();
    assert(await warned());
    await agent.do("history", { action: "reload" });
    assert(!(await warned()));
  });

  test("open gives the key to the owner's browser through a private file, and prints it only on a terminal", async (context) => {
    const desk = ownDesk(context);
    const opened = record(desk, "xdg-open");
    const { out } = await desk.run(["open"]);
    const [path] = await eventually(() => opened().length > 0 && opened());
    const address = (await desk.inTerminal("open --print")).trim();
    has(readFileSync(path, "utf8"), address);
    assert.equal(statSync(path).mode & 0o077, 0);
    lacks(out + path, address.split("#")[1]);
    has((await desk.run(["open", "--print"])).err, "ask your human");
    await desk.run(["stop"]);
    assert(!existsSync(path));
  });
});
