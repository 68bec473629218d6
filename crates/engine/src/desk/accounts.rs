//! `accounts.json`: which desk is signed in as whom, and what it may do there. One ledger serves
//! all desks, and holds no password.

use super::folder::Desk;
use crate::reply::{Failure, Result};
use marlin_os::Lock;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Account {
    pub desk: String,
    pub platform: String,
    pub account: String,
    pub origin: String,
    /// The page that `check` visits.
    pub page: String,
    /// Without this, anything beyond reading asks the owner.
    pub may_post: bool,
    pub checked: Option<Check>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Check {
    /// `ok` or `expired`.
    pub status: String,
    pub time: jiff::Timestamp,
}

#[derive(Serialize, Deserialize)]
struct File {
    format: u32,
    accounts: Vec<Account>,
}

pub struct Ledger(PathBuf);

impl Account {
    /// `address` is the site, or a page on it that shows whether one is signed in.
    pub fn new(
        desk: &Desk,
        platform: &str,
        account: &str,
        address: &str,
        may_post: bool,
    ) -> Result<Self> {
        let [platform, account] = [platform, account].map(marlin_snapshot::text::clean);
        if [&platform, &account]
            .iter()
            .any(|text| !(1..=200).contains(&text.len()))
        {
            return Err(Failure::argument(
                "a platform and an account each have 1 to 200 characters",
            ));
        }
        let place =
            marlin_policy::parse_origin(address).zip(marlin_policy::parse_address(address).ok());
        let (origin, page) = place.ok_or_else(|| {
            Failure::argument("the origin is not one such as https://example.org")
        })?;
        if page.password().is_some() {
            return Err(Failure::argument(
                "the address holds a password, which the ledger does not take",
            ));
        }
        Ok(Self {
            desk: desk.name.clone(),
            platform,
            account,
            origin,
            page: page.into(),
            may_post,
            checked: None,
        })
    }

    pub fn is_same(&self, other: &Account) -> bool {
        self.desk == other.desk
            && self.platform.eq_ignore_ascii_case(&other.platform)
            && self.account.eq_ignore_ascii_case(&other.account)
    }

    pub fn note_check(&mut self, status: String) {
        self.checked = Some(Check {
            status,
            time: jiff::Timestamp::now(),
        });
    }
}

impl Desk {
    pub fn ledger(&self) -> Ledger {
        Ledger(self.home.join("accounts.json"))
    }
}

impl Ledger {
    pub fn accounts(&self) -> Result<Vec<Account>> {
        // It is never rebuilt, since an empty ledger would let agents post as every account.
        let damaged = |error| Failure::Damaged {
            path: self.0.clone(),
            problem: format!(
                "{error}; no agent can act until the owner mends it, and if it is moved away, \
                each account needs `marlin account add` again"
            ),
        };
        let file = marlin_os::read_versioned::<File>(&self.0, FORMAT).map_err(damaged)?;
        Ok(file.map(|file| file.accounts).unwrap_or_default())
    }

    /// Writers take turns. Nothing is written if `change` fails.
    pub fn edit<T, E: From<Failure>>(
        &self,
        change: impl FnOnce(&mut Vec<Account>) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        let lock = self.0.with_extension("lock");
        let _turn = Lock::take_blocking(&lock).map_err(Failure::file(&lock))?;
        if let Some(folder) = self.0.parent() {
            marlin_os::remove_abandoned_writes(folder);
        }
        let mut accounts = self.accounts()?;
        let changed = change(&mut accounts)?;
        marlin_os::write_json(
            &self.0,
            &File {
                format: FORMAT,
                accounts,
            },
        )
        .map_err(Failure::file(&self.0))?;
        Ok(changed)
    }
}
