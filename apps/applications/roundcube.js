// A mail client, with frames, address chips, TinyMCE and drags, in front of IMAP and SMTP servers on loopback.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../server.js";

/** @typedef {import("../server.js").Server} Server */

const CONNECT = `import email, imaplib, os, sys, time
for attempt in range(300):
    try: imap = imaplib.IMAP4("127.0.0.1", int(os.environ["IMAP_PORT"])); break
    except OSError: time.sleep(0.2)
imap.login(os.environ["IMAP_USER"], os.environ["IMAP_PASSWORD"])
`;

const FILL = `${CONNECT}
for folder in ["Sent", "Drafts", "Trash", "Invoices"]: imap.create(folder); imap.subscribe(folder)
for n in range(1, 13):
    for subject in [f"Invoice {n}", f"Berth {n}"]:
        head = f"From: Port office <office@example.org>\\r\\nTo: operator@example.org\\r\\nSubject: {subject}\\r\\nDate: {n} Jan 2024 10:00 +0000"
        imap.append("INBOX", None, None, f"{head}\\r\\n\\r\\nYour code is K-{n * 137}.\\r\\n".encode())`;

const FOLDERS_WITH = `${CONNECT}
for folder in ["INBOX", "Drafts", "Trash", "Invoices"]:
    imap.select(folder, readonly=True)
    for number in imap.search(None, "ALL")[1][0].split():
        if email.message_from_bytes(imap.fetch(number, "(RFC822)")[1][0][1])["subject"] == sys.argv[1]: print(folder)`;

// A plain text is flowed, so a space is put before each line that starts with one.
const DELIVERED = String.raw`import email, email.policy, glob, json, re, sys
def body(part):
    text = part.get_content()
    if part.get_content_subtype() == "plain": return re.sub(r"(?m)^ ", "", text).rstrip()
    return re.search("<body.*?>(.*)</body>", text.replace("\n", ""))[1]
def files(mail): return [[part.get_filename(), part.get_payload(decode=True).decode()] for part in mail.iter_attachments()]
mails = [email.message_from_binary_file(open(path, "rb"), policy=email.policy.default) for path in glob.glob("delivered/new/*")]
print(json.dumps([dict(to=mail["x-rcptto"], body=body(mail.get_body()), files=files(mail)) for mail in mails if mail["subject"] == sys.argv[1]]))`;

const SEND = { action: "click", name: "Send", check: [{ type: "text", value: "Message sent successfully" }] };

/** What the SMTP server took with this subject. @param {Server} server @param {string} subject */
const delivered = async (server, subject) => JSON.parse(await server.run("python", "-c", DELIVERED, subject));

/** @type {import("../application.js").Application} */
export default {
  title: "Roundcube 1.6",
  async install(installer) {
    // A final minus keeps Apache out, so that no service starts.
    const packages = ["roundcube-core=1.6.*", "roundcube-sqlite3", "php-cgi", "php-cli", "apache2-bin-"];
    const flags = ["-y", "--no-install-recommends"];
    await installer.run("env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", ...flags, ...packages);
    await installer.pip("pymap==0.36.*", "aiosmtpd==1.4.*");
  },
  async start(server) {
    const [imap, smtp] = [String(await freePort()), await freePort()];
    Object.assign(server.env, { IMAP_PORT: imap, IMAP_USER: server.username, IMAP_PASSWORD: server.password });
    const listen = ["--host", "127.0.0.1", "--port", imap, "--no-tls", "--no-service", "managesieve"];
    server.spawn("pymap", ...listen, "dict", "--demo-user", server.username, "--demo-password", server.password);
    server.spawn("aiosmtpd", "-n", "-l", `127.0.0.1:${smtp}`, "-c", "aiosmtpd.handlers.Mailbox", "delivered");
    await server.run("python", "-c", FILL);
    server.write("defaults.inc.php", "<?php require '/etc/roundcube/defaults.inc.php';");
    server.write(
      "config.inc.php",
      `<?php $config = ['db_dsnw' => 'sqlite:///${server.data}/roundcube.db', 'imap_host' => '127.0.0.1:${imap}',
        'smtp_host' => '127.0.0.1:${smtp}', 'smtp_user' => '', 'smtp_pass' => '', 'mail_domain' => 'example.org',
        'log_dir' => '${server.data}', 'temp_dir' => '${server.data}', 'enable_spellcheck' => false, 'plugins' => []];`,
    );
    Object.assign(server.env, { ROUNDCUBE_CONFIG_DIR: server.data, PHP_CLI_SERVER_WORKERS: "4" });
    const sessions = `session.save_path=${server.data}`;
    server.spawn("php", "-d", sessions, "-S", `127.0.0.1:${server.port}`, "-t", "/var/lib/roundcube/public_html");
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: server.url }, { action: "login" }),
  jobs: [
    {
      name: "send formatted mail with a file",
      inputs: (round) => ({ subject: `Прилив "${round}"`, word: `north${round}`, file: `tides-${round}.txt` }),
      prepare: ({ subject, file }, _, folder) => writeFileSync(join(folder, file), subject),
      async run(agent, { subject, word, file }, server) {
        await agent.steps(
          { action: "navigate", url: server.url },
          { action: "click", name: "Compose" },
          { action: "type", name: "To", text: "office@example.org, pilot@example.org," },
          { action: "type", name: "Subject", text: subject },
          { action: "upload", name: "Attach a file", paths: [file] },
          { action: "click", name: "HTML", check: [{ type: "text", value: "Verdana" }] },
        );
        await agent.steps(
          {
            action: "type",
            ref: agent.ref("tinymce"),
            format: "markdown",
            text: `The **${word}** quay\n\n- one\n- два`,
          },
          SEND,
        );
      },
      async check({ subject, word, file }, server) {
        const html = `<p>The <strong>${word}</strong> quay</p><ul><li>one</li><li>два</li></ul>`;
        assert.deepEqual(await delivered(server, subject), [
          { to: "office@example.org, pilot@example.org", body: html, files: [[file, subject]] },
        ]);
      },
    },
    {
      name: "search, read and reply",
      inputs: (round) => ({ subject: `Berth ${round + 1}`, text: `Noted, "${round}":\n    潮 is high` }),
      async run(agent, { subject, text }, server) {
        const reply = await agent.steps(
          { action: "navigate", url: server.url },
          { action: "type", name: "Search terms", text: subject, submit: true },
          { action: "click", name: subject, check: [{ type: "text", value: "Your code" }] },
        );
        await agent.steps(
          { action: "click", role: "button", name: "Reply" },
          { action: "type", name: "Message Body", text },
          SEND,
        );
        return reply;
      },
      async check({ subject, text }, server) {
        assert.deepEqual(await delivered(server, `Re: ${subject}`), [
          { to: "office@example.org", body: text, files: [] },
        ]);
      },
      async checkReply({ subject }, _, reply) {
        assert.deepEqual(reply.match(/K-\d+/g), [`K-${Number(subject.split(" ")[1]) * 137}`]);
      },
    },
    {
      name: "drag mail to a folder",
      inputs: (round) => ({ subject: `Invoice ${round}` }),
      run: (agent, { subject }, server) =>
        agent.steps(
          { action: "navigate", url: server.url },
          {
            action: "drag",
            from: { name: subject },
            to: { role: "link", name: "Invoices" },
            check: [{ type: "text", value: "moved successfully" }],
          },
        ),
      async check({ subject }, server) {
        assert.equal(await server.run("python", "-c", FOLDERS_WITH, subject), "Invoices\n");
      },
    },
  ],
};
