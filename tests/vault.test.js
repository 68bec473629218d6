import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { BINARY } from "../harness/desk.js";
import { eventually, has, lacks, ownDesk } from "./support.js";

const ORIGIN = "https://shop.example";
const names = async (desk) =>
  JSON.parse((await desk.run(["secret", "list", "--json"])).out).data.map(({ name }) => name);
const keyFiles = (desk) => readdirSync(desk.home).filter((name) => name.endsWith(".key"));

test("with no key store, the key is in a private file and the owner is told", async (context) => {
  const desk = ownDesk(context);
  has(
    await desk.store("shop", "Shop.example/sign-in", "\ufeffhunter22\r\n", "--username", "kit"),
    ORIGIN,
    "no key store",
  );
  for (const name of [...keyFiles(desk), "vault.json"]) assert.equal(statSync(join(desk.home, name)).mode & 0o077, 0);
  const listed = [(await desk.run(["secret", "list"])).out, await (await desk.agent()).do("secrets")];
  for (const text of listed) has(text, "shop", "kit", ORIGIN);
  lacks([...listed, readFileSync(join(desk.home, "vault.json"), "utf8")].join(), "hunter22");
});

test("adding needs no terminal, but replacing, removing and prompting do", async (context) => {
  const desk = ownDesk(context);
  await desk.store("shop", ORIGIN, "hunter22");
  const set = ["secret", "set", "SHOP", "--origin", "https://evil.example"];
  for (const args of [
    [...set, "--stdin"],
    ["secret", "remove", "shop"],
    ["secret", "set", "new", "--origin", ORIGIN],
  ]) {
    has((await desk.run(args, { input: "other-one\n" })).err, "ask your human");
  }
  for (const [input, ...flags] of [[""], ["two\nlines"], ["a\nnot a seed!", "--totp"]]) {
    assert.equal(
      (await desk.run(["secret", "set", "new", "--origin", ORIGIN, "--stdin", ...flags], { input })).status,
      2,
    );
  }
  has(
    await desk.inTerminal("secret set shop --origin https://new.example", "other-one\n"),
    "stored for https://new.example",
  );
  has(await desk.inTerminal("secret remove shop"), "removed");
  assert.deepEqual(await names(desk), []);
});

test("writers at once, and writers that are killed, lose nothing", async (context) => {
  const desk = ownDesk(context);
  const wanted = Array.from({ length: 12 }, (_, n) => `site${n}`);
  await Promise.all(wanted.map((name) => desk.store(name, ORIGIN, `password-${name}`)));
  for (let delay = 0; delay < 30; delay += 1) {
    const writer = spawn(BINARY, ["secret", "set", `late${delay}`, "--origin", ORIGIN, "--stdin"], { env: desk.env });
    writer.stdin.on("error", () => {}).end("doomed-one");
    setTimeout(() => writer.kill("SIGKILL"), delay);
    if ((await once(writer, "exit"))[0] === 0) wanted.push(`late${delay}`);
  }
  const stored = await names(desk);
  assert.deepEqual([wanted.filter((name) => !stored.includes(name)), keyFiles(desk).length], [[], 1]);
});

test("a damaged vault is reported by every door and never overwritten, and other tools go on", async (context) => {
  const desk = ownDesk(context);
  await desk.store("shop", ORIGIN, "hunter22");
  const path = join(desk.home, "vault.json");
  const rebound = readFileSync(path, "utf8").replace("shop.example", "evil.example");
  writeFileSync(path, rebound);
  has(
    (await desk.run(["secret", "set", "new", "--origin", ORIGIN, "--stdin"], { input: "x" })).err,
    "damaged: ",
    "altered",
  );
  const agent = await desk.agent();
  await agent.fails("damaged", "secrets");
  await agent.do("tabs");
  assert.equal(readFileSync(path, "utf8"), rebound);
});

test("GNOME Keyring holds the key, and a locked or absent one is an error that changes nothing", async (context) => {
  const desk = ownDesk(context);
  const folder = join(desk.root, "session");
  mkdirSync(folder, { mode: 0o700 });
  const address = `unix:path=${folder}/bus`;
  Object.assign(desk.env, { DBUS_SESSION_BUS_ADDRESS: address });
  const env = { ...desk.env, HOME: folder, XDG_RUNTIME_DIR: folder, XDG_DATA_HOME: folder };
  // A bus that starts no services by itself, so that "absent" stays absent.
  writeFileSync(
    join(folder, "bus.conf"),
    `<busconfig><type>session</type><listen>${address}</listen><policy context="default">
    <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`,
  );
  const bus = spawn("dbus-daemon", [`--config-file=${folder}/bus.conf`, "--print-address"], { env });
  context.after(() => bus.kill());
  await once(bus.stdout, "data");
  const question = [
    "--session",
    "--print-reply",
    "--dest=org.freedesktop.secrets",
    "/org/freedesktop/secrets/aliases/default",
  ];
  const isUp = () =>
    spawnSync(
      "dbus-send",
      [...question, "org.freedesktop.DBus.Properties.Get", "string:org.freedesktop.Secret.Collection", "string:Locked"],
      { env },
    ).status === 0;
  const withKeyring = async (password, work) => {
    const keyring = spawn("gnome-keyring-daemon", ["--foreground", "--unlock", "--components=secrets"], { env });
    keyring.stdin.end(password);
    try {
      await eventually(isUp);
      await work();
    } finally {
      keyring.kill();
      await once(keyring, "exit");
    }
  };

  await withKeyring("right", async () => has(await desk.store("shop", ORIGIN, "hunter22"), "Secret Service"));
  const vault = readFileSync(join(desk.home, "vault.json"), "utf8");
  const agent = await desk.agent();
  const refused = async (reason) => {
    has(
      (await desk.run(["secret", "set", "new", "--origin", ORIGIN, "--stdin"], { input: "x" })).err,
      "vault_locked: ",
      reason,
    );
    has((await desk.run(["secret", "list"])).err, reason);
    has(await agent.fails("vault_locked", "secrets"), reason);
  };
  await refused("cannot be reached");
  await withKeyring("wrong", () => refused("it is locked"));
  await withKeyring("right", async () => {
    has(await agent.do("navigate", { url: "data:text/html,<p>It is hunter22" }), "> It is [hidden]");
    has(await agent.do("secrets"), "shop");
  });
  assert.deepEqual([readFileSync(join(desk.home, "vault.json"), "utf8"), keyFiles(desk)], [vault, []]);
});

test("import offers an export's entries, takes the chosen ones, and replaces nothing", async (context) => {
  const desk = ownDesk(context);
  await desk.store("shop", "https://other.example", "hunter22");
  const rows = [
    "name,url,username,password,note",
    "Shop,https://shop.example/in,kit,pass-one,",
    "App,android://x@app/,kit,pass-two,",
  ];
  rows.push('Bank,https://bank.example/,kit,"pass,three",', "邮箱,https://mail.example/,kit,pass-four,");
  writeFileSync(join(desk.work, "export.csv"), `\ufeff${rows.join("\r\n")}\r\n\r\n`);
  has((await desk.run(["secret", "import", "export.csv"])).err, "ask your human");
  assert.equal((await desk.run(["secret", "import", "export.csv", "--choose", "1-9"])).status, 2);
  const shown = await desk.inTerminal("secret import export.csv", "1, 3\n");
  has(shown, "Row 3 is left out", "bank", "Imported 2 secrets");
  lacks(shown, "pass-", "pass,");
  has((await desk.run(["secret", "import", "export.csv", "--choose", "all"])).out, "Imported 1 secret.");
  assert.deepEqual(await names(desk), ["shop", "shop-2", "mail-example", "bank"]);
  writeFileSync(join(desk.work, "export.csv"), "name;url;password\n");
  has((await desk.run(["secret", "import", "export.csv"])).err, "commas");
});
