//! The newest release, as the signed `release.json` at the release address describes it.

use crate::answer::Answer;
use crate::install::progress;
use marlin_engine::{Busy, Code};
use minisign_verify::{PublicKey, Signature};
use semver::Version;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use std::collections::HashMap;
use std::io::Read;
use std::path::PathBuf;

// Fixed at build time, so that nothing on the user's machine can change whom the program trusts.
const ADDRESS: Option<&str> = option_env!("MARLIN_RELEASE_URL");
const KEY: Option<&str> = option_env!("MARLIN_RELEASE_KEY");
const TARGET: &str = env!("MARLIN_TARGET");

const FORMAT: u32 = 1;
const LARGEST_NOTE: u64 = 1 << 20;
const LARGEST_PROGRAM: u64 = 512 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error(
        "this build of Marlin {} has no release address and key, so it cannot look for updates; install a newer one the \
        way you installed this",
        crate::version::VERSION
    )]
    NoSource,
    #[error("the release could not be fetched ({0}); nothing was changed")]
    Fetch(#[from] marlin_web::Error),
    #[error("the release is not signed with this build's key ({0}); nothing was changed")]
    Signature(#[from] minisign_verify::Error),
    #[error("the archive is not the one that was signed; nothing was changed")]
    Checksum,
    #[error("the release is not understood ({0}); install it by hand")]
    Unreadable(String),
    #[error("the release has no archive for {TARGET}; build it from source")]
    NoArchive,
    #[error("the release's program does not run here as Marlin {0}; nothing was changed")]
    DoesNotRun(Version),
    #[error("the release is {0}, older than this Marlin {now}, and a downgrade is never installed", now = crate::version::VERSION)]
    Downgrade(Version),
    #[error(
        "on desk {0} {1}; nothing was changed, so try again when it is idle, or after `marlin stop --desk {0}`"
    )]
    Busy(String, Busy),
    #[error("{0:?} cannot be replaced ({1}); run this as the user who installed it")]
    Unwritable(PathBuf, std::io::Error),
}

impl From<Problem> for Answer {
    fn from(problem: Problem) -> Self {
        let code = match problem {
            Problem::NoSource => Code::NoUpdates,
            Problem::Fetch(_) => Code::Download,
            Problem::Signature(_) | Problem::Checksum => Code::BadSignature,
            Problem::Unreadable(_) | Problem::NoArchive | Problem::DoesNotRun(_) => {
                Code::BadRelease
            }
            Problem::Downgrade(_) => Code::Downgrade,
            Problem::Busy(..) => Code::Busy,
            Problem::Unwritable(..) => Code::File,
        };
        Self::failure(code, problem)
    }
}

fn unreadable(error: impl ToString) -> Problem {
    Problem::Unreadable(error.to_string())
}

#[derive(Deserialize)]
pub struct Release {
    format: u32,
    pub version: Version,
    /// By target triple.
    archives: HashMap<String, Archive>,
}

#[derive(Deserialize)]
struct Archive {
    name: String,
    sha256: String,
}

fn built_with(value: Option<&'static str>) -> Result<&'static str, Problem> {
    value
        .map(str::trim)
        .filter(|value| !value.is_empty())
        .ok_or(Problem::NoSource)
}

fn address_of(name: &str) -> Result<String, Problem> {
    Ok(format!(
        "{}/{name}",
        built_with(ADDRESS)?.trim_end_matches('/')
    ))
}

impl Release {
    /// Nothing in the note is read before its signature has been verified.
    pub async fn newest() -> Result<Self, Problem> {
        let key = PublicKey::from_base64(built_with(KEY)?)?;
        let fetch = async |name| {
            Ok::<_, Problem>(marlin_web::get(&address_of(name)?, LARGEST_NOTE, |_, _| {}).await?)
        };
        let (note, signature) =
            tokio::try_join!(fetch("release.json"), fetch("release.json.minisig"))?;
        key.verify(
            &note,
            &Signature::decode(&String::from_utf8_lossy(&signature))?,
            false,
        )?;
        match serde_json::from_slice(&note).map_err(unreadable)? {
            release @ Self { format: FORMAT, .. } => Ok(release),
            Self { format, .. } => Err(unreadable(format!("its format is {format}"))),
        }
    }

    /// The program from this machine's archive, whose checksum the signature covers.
    pub async fn program(&self) -> Result<Vec<u8>, Problem> {
        let Archive { name, sha256 } = self.archives.get(TARGET).ok_or(Problem::NoArchive)?;
        let bar = progress::bar(format!("Marlin {}", self.version));
        let archive = marlin_web::get(&address_of(name)?, LARGEST_PROGRAM, bar).await?;
        if !hex::encode(Sha256::digest(&archive)).eq_ignore_ascii_case(sha256) {
            return Err(Problem::Checksum);
        }
        let mut files = tar::Archive::new(flate2::read::GzDecoder::new(&archive[..]));
        let wanted = program_name();
        for file in files.entries().map_err(unreadable)? {
            let file = file.map_err(unreadable)?;
            let mut program = Vec::new();
            if file.header().entry_type().is_file()
                && file.path().is_ok_and(|path| path.ends_with(&wanted))
            {
                file.take(LARGEST_PROGRAM)
                    .read_to_end(&mut program)
                    .map_err(unreadable)?;
                return Ok(program);
            }
        }
        Err(unreadable(format!("its archive lacks {wanted}")))
    }
}

pub fn program_name() -> String {
    format!("marlin{}", std::env::consts::EXE_SUFFIX)
}
