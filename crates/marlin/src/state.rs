//! How clients find a running desk. These files last as long as one run, and so do the tokens in
//! them.

use hmac::{Hmac, KeyInit, Mac};
use marlin_engine::{Desk, Failure};
use marlin_os::Daemon;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use subtle::ConstantTimeEq;

const FORMAT: u32 = 1;
const STATE_FILE: &str = "state.json";
/// The page through which `marlin open` hands the console its key.
pub const OPENER_FILE: &str = "open.html";
const OWNER_FILE: &str = "owner.token";
/// Held for as long as the daemon lives.
pub const DAEMON_LOCK: &str = "daemon.lock";
/// The daemon holds it for as long as it lives.
pub const PID_FILE: &str = "daemon.pid";

/// The process that is this desk's daemon, on the system's word and whatever `state.json` says.
pub fn find_daemon(desk: &Desk) -> Option<Daemon> {
    Daemon::find(&desk.file(PID_FILE))
}

/// Why a living daemon does not answer. Each is marked by an empty file, which a full disk still
/// takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Starting,
    Stopping,
}

impl Phase {
    const ALL: [Self; 2] = [Self::Starting, Self::Stopping];

    pub fn word(self) -> &'static str {
        match self {
            Self::Starting => "starting",
            Self::Stopping => "stopping",
        }
    }

    fn marker(self, desk: &Desk) -> PathBuf {
        desk.file(&format!("daemon.{}", self.word()))
    }

    /// A marker outlasts its daemon, so this means something only while one lives.
    pub fn read(desk: &Desk) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|phase| phase.marker(desk).exists())
    }

    /// `None` is for a daemon that serves.
    pub fn mark(desk: &Desk, present: Option<Self>) {
        for phase in Self::ALL {
            if present == Some(phase) {
                drop(marlin_os::append_private(&phase.marker(desk)));
            } else {
                drop(std::fs::remove_file(phase.marker(desk)));
            }
        }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct State {
    format: u32,
    pub port: u16,
    /// The agents' token. It calls tools and does nothing else.
    pub token: String,
    pub pid: u32,
    /// Kept in a file of its own, so that `state.json` can be given to an agent.
    #[serde(skip)]
    pub owner_token: String,
}

pub fn random_token() -> String {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("the system has randomness");
    hex::encode(bytes)
}

pub fn same_secret(one: &str, other: &str) -> bool {
    one.as_bytes().ct_eq(other.as_bytes()).into()
}

impl State {
    pub fn new(port: u16) -> Self {
        Self {
            format: FORMAT,
            port,
            token: random_token(),
            pid: std::process::id(),
            owner_token: random_token(),
        }
    }

    pub fn read(desk: &Desk) -> Option<Self> {
        let state = serde_json::from_slice(&std::fs::read(desk.file(STATE_FILE)).ok()?).ok()?;
        let owner_token = std::fs::read_to_string(desk.file(OWNER_FILE))
            .ok()
            .filter(|token| !token.is_empty())?;
        Some(Self {
            owner_token,
            ..state
        })
    }

    /// Writes the files, unless they say this already.
    pub fn publish(&self, desk: &Desk) -> Result<(), Failure> {
        if Self::read(desk).as_ref() == Some(self) {
            return Ok(());
        }
        let json = serde_json::to_vec(self).expect("the state is plain data");
        [
            (OWNER_FILE, self.owner_token.as_bytes()),
            (STATE_FILE, &json),
        ]
        .into_iter()
        .try_for_each(|(name, content)| {
            marlin_os::write_atomically(&desk.file(name), content)
                .map_err(Failure::file(&desk.file(name)))
        })
    }

    pub fn withdraw(desk: &Desk) {
        for name in [STATE_FILE, OWNER_FILE, OPENER_FILE] {
            drop(std::fs::remove_file(desk.file(name)));
        }
    }

    /// Shows that whoever answers on this port knows the token, without giving the token away.
    pub fn proof(&self, challenge: &str) -> String {
        sign(&self.token, &format!("{}:{challenge}", self.port))
    }

    /// What Marlin's own clients send for an agent. Beyond the agents' token, it vouches for a
    /// working folder and runs tasks. It opens none of the owner's routes, and the owner's token
    /// cannot be worked out from it.
    pub fn client_token(&self) -> String {
        sign(&self.owner_token, "client")
    }
}

fn sign(key: &str, text: &str) -> String {
    let mac = Hmac::<sha2::Sha256>::new_from_slice(key.as_bytes()).expect("any key length will do");
    hex::encode(mac.chain_update(text).finalize().into_bytes())
}
