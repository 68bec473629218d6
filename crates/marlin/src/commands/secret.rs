//! `marlin secret`. These commands write the vault themselves, so no value passes through the
//! daemon.

use super::owner::{ask, require_terminal};
use crate::answer::{Answer, Outcome};
use crate::cli::{SecretCommand, SecretImport, SecretSet};
use marlin_engine::text::{clean, counted};
use marlin_engine::{Desk, Entry, Failure, KeyStore, NewSecret, read_export, unused_name};
use std::collections::HashSet;
use std::io::{self, Read, Write};

const LARGEST_EXPORT: u64 = 64 << 20;

pub fn run(desk: &Desk, command: SecretCommand) -> Outcome {
    match command {
        SecretCommand::Set(secret) => set(desk, secret),
        SecretCommand::List => list(desk),
        SecretCommand::Import(import) => run_import(desk, import),
        SecretCommand::Remove { name } => {
            require_terminal("removing a secret")?;
            desk.vault().remove(&name).map_err(Failure::from)?;
            Ok(Answer::success(format!("{name} has been removed")))
        }
    }
}

fn entries(desk: &Desk) -> Outcome<Vec<Entry>> {
    Ok(desk.vault().entries().map_err(Failure::from)?)
}

fn add(desk: &Desk, entries: Vec<Entry>, may_replace: bool, done: String) -> Outcome {
    let note = match desk
        .vault()
        .add(entries, may_replace)
        .map_err(Failure::from)?
    {
        KeyStore::File => format!(
            "This machine has no key store, so the vault's key is in {}.",
            KeyStore::File
        ),
        store => format!("The vault's key is kept by {store}."),
    };
    Ok(Answer::success(format!("{done}\n{note}")))
}

fn set(
    desk: &Desk,
    SecretSet {
        name,
        mut origins,
        extension,
        username,
        totp,
        stdin,
    }: SecretSet,
) -> Outcome {
    if origins.is_empty() {
        let extension = extension
            .as_ref()
            .or(Some(&name).filter(|name| Desk::is_wallet_name(name)));
        let extension = extension
            .ok_or_else(|| Failure::BadArgument("give --origin URL or --extension NAME".into()))?;
        origins.push(desk.extension_origin(extension)?);
    }
    let secret = |password, seed| {
        NewSecret {
            name: name.clone(),
            origins: origins.clone(),
            username: username.clone(),
            password,
            seed,
        }
        .into_entry()
    };
    // The name and origins are checked before anyone types a password.
    let binding = secret("-".into(), None)?.binding;
    let exists = entries(desk)?
        .iter()
        .any(|entry| entry.binding.name.eq_ignore_ascii_case(&name));
    if exists || !stdin {
        let is_piped_at_a_terminal = stdin && std::io::IsTerminal::is_terminal(&io::stderr());
        let what = if exists {
            "replacing a secret"
        } else {
            "typing a secret without --stdin"
        };
        if !is_piped_at_a_terminal {
            require_terminal(what)?;
        }
    }
    let (password, seed) = if stdin {
        let text = io::read_to_string(io::stdin().take(1 << 16))?;
        let lines: Vec<_> = text
            .trim_start_matches('\u{feff}')
            .trim_end_matches(['\r', '\n'])
            .lines()
            .map(str::to_owned)
            .collect();
        match (&lines[..], totp) {
            ([password], false) => (password.clone(), None),
            ([seed], true) => (String::new(), Some(seed.clone())),
            ([password, seed], true) => (password.clone(), Some(seed.clone())),
            _ => {
                return Err(Failure::BadArgument(
                    "give the password as one line, and with --totp the seed as a second".into(),
                )
                .into());
            }
        }
    } else {
        let password =
            rpassword::prompt_password(format!("Password for {}: ", binding.origins.join(", ")))?;
        (
            password,
            totp.then(|| rpassword::prompt_password("One-time-code seed: "))
                .transpose()?,
        )
    };
    if totp && seed.as_ref().is_none_or(|seed| seed.trim().is_empty()) {
        return Err(Failure::BadArgument("--totp was given, but no seed".into()).into());
    }
    add(
        desk,
        vec![secret(password, seed)?],
        exists,
        format!("{name} is stored for {}.", binding.origins.join(", ")),
    )
}

fn describe(entry: &Entry) -> String {
    let binding = &entry.binding;
    let codes = if entry.seed.is_some() {
        "  with codes"
    } else {
        ""
    };
    format!(
        "{:<20} {:<24} {}{codes}",
        binding.name,
        clean(binding.username.as_deref().unwrap_or("-")),
        binding.origins.join(" ")
    )
}

fn list(desk: &Desk) -> Outcome {
    let entries = entries(desk)?;
    let text = if entries.is_empty() {
        "No secret is stored".into()
    } else {
        entries.iter().map(describe).collect::<Vec<_>>().join("\n")
    };
    Ok(Answer::success(text).with_data(
        entries
            .iter()
            .map(|entry| &entry.binding)
            .collect::<Vec<_>>(),
    ))
}

/// Nothing that is stored is replaced. A name that is taken gets a number.
fn run_import(desk: &Desk, SecretImport { file, choose }: SecretImport) -> Outcome {
    let mut csv = Vec::new();
    std::fs::File::open(&file)
        .and_then(|file| file.take(LARGEST_EXPORT + 1).read_to_end(&mut csv))
        .map_err(Failure::file(&file))?;
    if csv.len() as u64 > LARGEST_EXPORT {
        return Err(Failure::BadArgument("the file is larger than 64 MB".into()).into());
    }
    let stored = entries(desk)?;
    let mut taken: HashSet<_> = stored
        .iter()
        .map(|entry| entry.binding.name.to_lowercase())
        .collect();
    let mut offered = Vec::new();
    for row in read_export(&csv).map_err(Failure::from)? {
        let origins: Vec<_> = row
            .addresses
            .into_iter()
            .filter(|address| marlin_engine::parse_origin(address).is_some())
            .collect();
        let title = if row.title.is_ascii() && !row.title.is_empty() {
            &row.title
        } else {
            origins
                .first()
                .map_or("", |origin| origin.trim_start_matches("https://"))
        };
        let name = unused_name(title, |name| taken.contains(name));
        let is_stored = |entry: &Entry| {
            stored.iter().any(|other| {
                other.password == entry.password
                    && (&other.binding.origins, &other.binding.username)
                        == (&entry.binding.origins, &entry.binding.username)
            })
        };
        match (NewSecret {
            name: name.clone(),
            origins,
            username: Some(row.username),
            password: row.password,
            seed: Some(row.seed),
        })
        .into_entry()
        {
            Ok(entry) if is_stored(&entry) => {
                writeln!(io::stderr(), "Row {} is stored already.", row.row)?
            }
            Ok(entry) => {
                taken.insert(name);
                writeln!(
                    io::stderr(),
                    "{:>4}  {}",
                    offered.len() + 1,
                    describe(&entry)
                )?;
                offered.push(entry);
            }
            Err(failure) => writeln!(io::stderr(), "Row {} is left out: {failure}.", row.row)?,
        }
    }
    let choice = match choose {
        _ if offered.is_empty() => String::new(),
        Some(choice) => choice,
        None => require_terminal("choosing entries without --choose")
            .and_then(|()| Ok(ask("Import which? (such as 1,3-5 or all)")?))?,
    };
    let chosen = parse_choice(&choice, offered.len()).ok_or_else(|| {
        Failure::BadArgument(format!(
            "choose numbers from 1 to {}, or all",
            offered.len()
        ))
    })?;
    if chosen.is_empty() {
        return Ok(Answer::success("Nothing was imported"));
    }
    let entries = (1..)
        .zip(offered)
        .filter(|(number, _)| chosen.contains(number))
        .map(|(_, entry)| entry)
        .collect();
    add(
        desk,
        entries,
        false,
        format!(
            "Imported {}. The export holds passwords in plain text, so delete it.",
            counted(chosen.len(), "secret")
        ),
    )
}

fn parse_choice(typed: &str, count: usize) -> Option<HashSet<usize>> {
    if typed.trim().eq_ignore_ascii_case("all") {
        return Some((1..=count).collect());
    }
    let mut chosen = HashSet::new();
    for part in typed
        .split([',', ' '])
        .map(str::trim)
        .filter(|part| !part.is_empty())
    {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        let first: usize = first.parse().ok()?;
        let last: usize = last.parse().ok()?;
        chosen.extend((1 <= first && first <= last && last <= count).then_some(first..=last)?);
    }
    Some(chosen)
}
