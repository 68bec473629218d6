//! The owner's commands: `open`, `browse` and `approvals`.

use crate::answer::{Answer, Outcome, ServerError};
use crate::launcher;
use crate::link::Link;
use crate::server::Keys;
use crate::state::OPENER_FILE;
use hyper::Request;
use marlin_engine::text::{count, quote};
use marlin_engine::{Browsing, Card, Credentials, Desk, Facts, Failure, Response};
use std::io::{self, IsTerminal, Write};

/// An agent's shell has no terminal, so this keeps what loosens or destroys something with a
/// person.
pub fn require_terminal(what: &'static str) -> Result<(), ServerError> {
    if io::stdin().is_terminal() && io::stderr().is_terminal() {
        Ok(())
    } else {
        Err(ServerError::NeedsTerminal(what))
    }
}

pub fn ask(question: &str) -> io::Result<String> {
    write!(io::stderr(), "{question} ")?;
    Ok(io::stdin()
        .lines()
        .next()
        .transpose()?
        .unwrap_or_default()
        .trim()
        .to_owned())
}

/// Yes, no, or neither.
pub fn prompt(question: &str) -> io::Result<Option<bool>> {
    Ok(yes_or_no(&ask(question)?))
}

fn yes_or_no(answer: &str) -> Option<bool> {
    match answer.to_lowercase().as_str() {
        "y" | "yes" => Some(true),
        "n" | "no" => Some(false),
        _ => None,
    }
}

pub async fn open(desk: &Desk, view: bool, print: bool) -> Outcome {
    if print {
        require_terminal("printing the console's address")?;
    }
    let mut link = launcher::connect_or_start(desk).await?;
    let keys: Keys = link.fetch(Request::get("/owner/keys"), Vec::new()).await?;
    let (path, key) = if view {
        ("view", keys.view)
    } else {
        ("ctl", keys.control)
    };
    let address = format!("http://127.0.0.1:{}/{path}#{key}", link.state.port);
    if print {
        return Ok(Answer::success(address));
    }
    // Other users can read a command line, so the browser is given a private file that leads to the
    // address.
    let opener = desk.file(OPENER_FILE);
    let page = format!(
        "<!doctype html><title>Marlin</title><meta http-equiv=refresh content=\"0;url={address}\">"
    );
    marlin_os::write_atomically(&opener, page.as_bytes()).map_err(Failure::file(&opener))?;
    marlin_os::open_in_browser(&opener).map_err(|_| ServerError::NoOpener)?;
    Ok(Answer::success(
        "The console is opening in your browser. If it does not, `marlin open --print` gives its address.",
    ))
}

pub async fn browse(desk: Desk, address: Option<String>) -> Outcome {
    let browsing = Browsing::prepare(desk.clone(), address.as_deref())?;
    launcher::stop(&desk).await?;
    writeln!(
        io::stderr(),
        "Agents cannot use desk {} until you quit the browser.",
        desk.name
    )?;
    browsing.run()?;
    Ok(Answer::success(
        "The browser has closed. Agents have its sign-ins from their next call.",
    ))
}

pub async fn approvals(desk: &Desk) -> Outcome {
    require_terminal("answering approvals")?;
    let mut shown = Vec::new();
    while let Some(mut link) = Link::open(desk).await {
        let cards: Vec<Card> = link
            .fetch(Request::get("/owner/approvals"), Vec::new())
            .await?;
        let Some(card) = cards.into_iter().find(|card| !shown.contains(&card.id)) else {
            break;
        };
        let answer = ask(&describe(&card))?.to_lowercase();
        let always = card.facts.offers_always() && matches!(answer.as_str(), "a" | "always");
        if let Some(approve) = yes_or_no(&answer).or(always.then_some(true)) {
            let credentials = match &card.facts {
                Facts::Credentials { username, .. } if approve => Some(Credentials {
                    username: ask(&username
                        .as_ref()
                        .map_or("Username:".into(), |name| format!("Username [{name}]:")))?,
                    password: rpassword::prompt_password("Password: ")?,
                }),
                Facts::Code { .. } if approve => Some(Credentials {
                    username: String::new(),
                    password: rpassword::prompt_password(
                        "One-time code (or Enter to generate one from the stored seed): ",
                    )?,
                }),
                _ => None,
            };
            let verdict = serde_json::json!(Response {
                approve,
                credentials,
                always
            })
            .to_string();
            let counted: bool = link
                .fetch(
                    Request::post(format!("/owner/approvals/{}", card.id)),
                    verdict.into(),
                )
                .await?;
            writeln!(
                io::stderr(),
                "{}",
                if counted {
                    "Answered."
                } else {
                    "That request had expired or been withdrawn."
                }
            )?;
        }
        shown.push(card.id);
    }
    Ok(Answer::success(if shown.is_empty() {
        "Nothing is waiting"
    } else {
        "Nothing else is waiting"
    }))
}

fn describe(card: &Card) -> String {
    let request = match &card.facts {
        Facts::Sign { wallet, meaning } => {
            let rows = meaning
                .rows
                .iter()
                .map(|(label, value)| format!("\n  {label:<12} {value}"));
            let warnings = meaning
                .warnings
                .iter()
                .map(|warning| format!("\n  WARNING: {warning}"));
            format!(
                "wants to use {wallet}: {}{}\nAllow it?",
                meaning.action,
                rows.chain(warnings).collect::<String>()
            )
        }
        Facts::Install {
            name,
            version,
            extension,
            source,
            signed,
            replaces,
            permissions,
        } => {
            let notes = [
                (!signed).then_some("nobody has signed it"),
                replaces.then_some("it gets the data of the one that it replaces"),
            ];
            let lines = permissions
                .iter()
                .map(|permission| format!("\n  asks for {permission}"));
            let lines: String = lines
                .chain(notes.iter().flatten().map(|note| format!("\n  {note}")))
                .collect();
            format!(
                "wants to install {} {version} ({extension}) from {}:{lines}\nAllow it?",
                quote(name),
                source.as_deref().unwrap_or("the store")
            )
        }
        Facts::RemoveWallet { name, extension } => {
            format!(
                "wants to remove the wallet {} ({extension}), which erases its keys.\nAllow it?",
                quote(name)
            )
        }
        Facts::Help { message, scripted } => {
            let warning = if *scripted {
                "\nAn agent has run script in this page. Reload it before you type a password."
            } else {
                ""
            };
            format!(
                "asks for your help, in its own words:\n  {}{warning}\nAre you done?",
                quote(message)
            )
        }
        Facts::Act {
            account,
            origin,
            summary,
            details,
        } => {
            format!(
                "wants to act at {origin} as {account}, which may only read:\n  {summary}\n  {details}\nAllow it?"
            )
        }
        Facts::Credentials {
            origin, rejected, ..
        } => {
            format!(
                "needs a password for {origin}{}.\nType one?",
                if *rejected {
                    ", which rejected the last"
                } else {
                    ""
                }
            )
        }
        Facts::Permission {
            origin,
            purpose,
            lasting,
        } => {
            let terms = if *lasting {
                "That lasts while the tab stays there."
            } else {
                "The browser then asks you in its own window, or waits for your security key."
            };
            format!("wants to let {origin} {purpose}. {terms}\nAllow it?")
        }
        Facts::Certificate(certificate) => format!(
            "wants to open {}, whose certificate the browser does not trust ({}).\n  Made out to {} by {}\n  SHA-256 {}\n\
            Whoever holds its key could read all that the desk sends there. Trust this one certificate for that host?",
            certificate.origin,
            certificate.problem,
            quote(&certificate.subject),
            quote(&certificate.issuer),
            certificate.fingerprint
        ),
        Facts::Code { origin } => {
            format!("is signing in at {origin}, which rejected the one-time code.\nTry another?")
        }
        Facts::Script { site, script } => format!(
            "wants to run script on {site}, where the desk may be signed in as you. Script can read that session and do \
            anything in it:\n  {script}\nAllow it once? Answer a to always allow script there."
        ),
        Facts::Fill {
            origin,
            target: Some(target),
            ..
        } => {
            format!(
                "wants to put a password into a form at {origin} that is sent to another site, {target}.\nAllow it?"
            )
        }
        Facts::Fill {
            origin,
            planted,
            takes_more,
            fields,
            ..
        } if !planted.is_empty() => format!(
            "wants to put a password into a page of {origin}. An agent or another site has given that site \
            markup or a file, so this page may be their work:\n  {}\n{}Allow it once? Answer a if it is the site's own sign-in, to always allow that page.",
            planted.join("\n  "),
            if *takes_more {
                format!("Its form {}", no_plain_sign_in(fields))
            } else {
                String::new()
            }
        ),
        Facts::Fill { origin, fields, .. } => format!(
            "wants to put a password into a form at {origin} that {}Allow it?",
            no_plain_sign_in(fields)
        ),
        Facts::Edit { origin } => format!(
            "wants to click and type on a page of {origin} that has one of your passwords or tokens in a field or an editor. \
            By editing that text it could read it.\nAllow it until the page is left or reloaded?"
        ),
        Facts::ClearSite { site } => format!(
            "wants to sign in at {site}, where an agent's script may have left something that would catch the password.\n\
            Close that site's tabs and erase its cookies and storage, with any drafts in them?"
        ),
        Facts::Upload { origin, files } => {
            let size = |bytes: Option<u64>| {
                bytes.map_or("missing".into(), |bytes| {
                    format!("{} bytes", count(bytes as usize))
                })
            };
            let files: String = files
                .iter()
                .map(|file| format!("\n  {} ({})", file.path, size(file.bytes)))
                .collect();
            format!("wants to give these files to {origin}:{files}\nAllow it?")
        }
    };
    format!("\nAgent {} {request} [y/n, or Enter to skip]", card.agent)
}

fn no_plain_sign_in(fields: &[String]) -> String {
    let warning = "is no plain sign-in, so the site may pass it on.";
    match fields {
        [] => format!("{warning}\n"),
        _ => format!("{warning} Its other fields:\n  {}\n", fields.join("\n  ")),
    }
}
