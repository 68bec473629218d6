//! A desk's daemon, key store, ports, profile and extensions.

use super::finding::{Finding, fail, ok, warn};
use crate::link::Link;
use crate::server;
use crate::state::{DAEMON_LOCK, Phase, State, find_daemon};
use marlin_engine::settings::Settings;
use marlin_engine::text::counted;
use marlin_engine::{Desk, Extension, Failure, KeyStore};
use marlin_os::{Lock, ProfileHolder};

fn is_held(desk: &Desk, lock: &str) -> bool {
    desk.file(lock).exists() && Lock::try_take(&desk.file(lock)).is_ok_and(|taken| taken.is_none())
}

pub fn daemon(desk: &Desk, link: Option<&Link>) -> Finding {
    match link.map(|link| (link.state.pid, link.require_current())) {
        Some((pid, Ok(()))) => ok(format!("running as process {pid}")),
        Some((_, Err(outdated))) => fail(
            outdated.to_string(),
            format!("run `marlin stop --desk {}`", desk.name),
        ),
        None if is_held(desk, DAEMON_LOCK) => silent_daemon(desk),
        None => ok("not running; the first tool call starts it"),
    }
}

fn silent_daemon(desk: &Desk) -> Finding {
    let Some(daemon) = find_daemon(desk) else {
        let process =
            State::read(desk).map_or("`marlin daemon`".into(), |state| state.pid.to_string());
        let fix = format!("if that lasts, see `marlin logs` and end the process {process}");
        return fail("it is running but does not answer", fix);
    };
    let flag = desk.flag();
    match Phase::read(desk) {
        Some(phase) => warn(
            format!("it is {}", phase.word()),
            format!("if that lasts, run `marlin stop{flag}`"),
        ),
        None if State::read(desk).is_none() => fail(
            "it is running, but its state.json or owner.token is damaged or missing",
            format!("run `marlin status{flag}`, which has it write them again"),
        ),
        None => fail(
            format!("process {} is running but does not answer", daemon.id()),
            format!("run `marlin stop{flag}`"),
        ),
    }
}

pub fn key_store(desk: &Desk) -> Finding {
    if desk.vault().path().exists() {
        return match desk.vault().entries() {
            Ok(entries) => ok(format!(
                "the vault opens, and has {}",
                counted(entries.len(), "secret")
            )),
            Err(error) => fail(
                error.to_string(),
                "unlock your keyring, or restore vault.json and its key from a backup",
            ),
        };
    }
    match KeyStore::of_this_system() {
        Ok(KeyStore::File) => warn(
            format!(
                "there is no keyring, so the vault's key will be in {}",
                KeyStore::File
            ),
            "before you store a secret, start a Secret Service such as GNOME Keyring",
        ),
        Ok(store) => ok(format!("the vault's key will be kept by {store}")),
        Err(error) => fail(
            format!("the keyring cannot be used: {error}"),
            "unlock or restart it",
        ),
    }
}

pub async fn port(desk: &Desk, wanted: u16, in_use: Option<u16>) -> Finding {
    let port = match in_use {
        Some(port) => port,
        None => match server::listen(wanted)
            .await
            .and_then(|listener| listener.local_addr())
        {
            Ok(address) => address.port(),
            Err(error) => {
                return fail(
                    format!("nothing can listen on 127.0.0.1: {error}"),
                    "allow loopback connections",
                );
            }
        },
    };
    let is_a_desks = desk
        .siblings()
        .iter()
        .filter_map(State::read)
        .any(|state| state.port == wanted);
    if port == wanted || wanted == 0 || is_a_desks {
        return ok(format!(
            "{port} {}",
            if in_use.is_some() {
                "is this desk's"
            } else {
                "is free"
            }
        ));
    }
    warn(
        format!("{wanted} is taken, so the desk uses {port}"),
        format!(
            "only if a client needs a fixed port: `marlin config port NUMBER{}`",
            desk.flag()
        ),
    )
}

pub fn raw_cdp(desk: &Desk, settings: &Settings) -> Finding {
    if !settings.cdp {
        return ok("off");
    }
    warn(
        format!(
            "on, at port {} or the next free one; a client with its address goes round every guard",
            settings.cdp_port
        ),
        format!(
            "when you no longer need it, run `marlin config cdp false{}`",
            desk.flag()
        ),
    )
}

pub fn profile(desk: &Desk, is_running: bool) -> Finding {
    let profile = desk.profile();
    if is_running {
        return ok("in use by the desk");
    } else if !profile.exists() {
        return ok("none yet");
    } else if let Err(Failure::OwnerIsBrowsing) = desk.check_not_browsed() {
        return warn(
            "`marlin browse` has it, and agents cannot work",
            "quit that browser when you are done",
        );
    }
    match marlin_os::profile_holder(&profile) {
        Some(ProfileHolder::OtherMachine { host, lock }) => fail(
            format!("locked by a browser on the machine {host:?}"),
            format!("if none runs there, delete {lock:?}"),
        ),
        Some(ProfileHolder::Process(pid)) => fail(
            format!("locked by process {pid}"),
            "quit that browser, or end the process if it is one",
        ),
        None if is_held(desk, "browser.lock") => fail(
            "a browser from an earlier run still has it",
            "wait a few seconds, then end that browser's processes",
        ),
        None => ok("not locked"),
    }
}

pub fn extensions(desk: &Desk) -> Vec<Finding> {
    let check = |extension: &Extension| match marlin_package::Manifest::read(
        &desk.extension_folder(&extension.id),
    ) {
        Ok(_) => ok(extension.to_string()),
        Err(problem) => fail(
            format!("{extension} cannot be loaded: {problem}"),
            format!(
                "install it again with `marlin extension install SOURCE{}`, which keeps its data",
                desk.flag()
            ),
        ),
    };
    match desk.extensions() {
        Ok(all) if all.is_empty() => vec![ok("none installed")],
        Ok(all) => all.iter().map(check).collect(),
        Err(failure) => vec![fail(
            failure.to_string(),
            "if you move it away, install the extensions again",
        )],
    }
}
