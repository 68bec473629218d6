//! `marlin account`.

use super::owner::require_terminal;
use crate::answer::{Answer, Outcome};
use crate::cli::{AccountCommand, AccountName, Permission};
use crate::launcher;
use hyper::Request;
use marlin_engine::{Account, Code, Desk, Failure};

pub async fn run(desk: &Desk, command: AccountCommand) -> Outcome {
    match command {
        AccountCommand::Add {
            platform,
            account,
            origin,
            actions,
        } => add(
            desk,
            Account::new(
                desk,
                &platform,
                &account,
                &origin,
                actions.contains(&Permission::Post),
            )?,
        ),
        AccountCommand::List => Ok(listing(desk.ledger().accounts()?)),
        AccountCommand::Check(name) => check(desk, &name).await,
        AccountCommand::Remove(name) => remove(desk, &name),
    }
}

impl AccountName {
    fn fits(&self, account: &Account) -> bool {
        let agrees = |given: &Option<String>, own: &str| {
            given
                .as_ref()
                .is_none_or(|given| given.eq_ignore_ascii_case(own))
        };
        agrees(&self.platform, &account.platform) && agrees(&self.account, &account.account)
    }
}

fn listing(accounts: Vec<Account>) -> Answer {
    let describe = |account: &Account| {
        let Account {
            desk,
            platform,
            account: name,
            origin,
            ..
        } = account;
        let checked = account
            .checked
            .as_ref()
            .map_or("unchecked".into(), |check| {
                format!("{} at {:.0}", check.status, check.time)
            });
        format!(
            "{desk:<12} {platform:<12} {name:<20} {origin} {} {checked}",
            if account.may_post {
                "read,post"
            } else {
                "read"
            }
        )
    };
    let text = if accounts.is_empty() {
        "No account is on record".into()
    } else {
        accounts.iter().map(describe).collect::<Vec<_>>().join("\n")
    };
    Answer::success(text).with_data(accounts)
}

fn add(desk: &Desk, new: Account) -> Outcome {
    desk.create()?;
    desk.ledger().edit(|accounts| {
        let earlier = accounts
            .extract_if(.., |account| account.is_same(&new))
            .next();
        if earlier.is_some_and(|earlier| {
            !earlier.may_post && (new.may_post || new.origin != earlier.origin)
        }) {
            require_terminal("widening an account")?;
        }
        accounts.push(new.clone());
        Ok(listing(vec![new]))
    })
}

fn remove(desk: &Desk, name: &AccountName) -> Outcome {
    require_terminal("removing an account")?;
    desk.create()?;
    desk.ledger().edit(|accounts| {
        let removed: Vec<_> = accounts
            .extract_if(.., |account| {
                account.desk == desk.name && name.fits(account)
            })
            .collect();
        match &removed[..] {
            [one] => Ok(Answer::success(format!(
                "{} on {} has been removed",
                one.account, one.platform
            ))),
            all => Err(Failure::BadArgument(format!(
                "{} accounts of desk {} fit; name one with --platform and --account",
                all.len(),
                desk.name
            ))
            .into()),
        }
    })
}

/// Each account is checked in its own desk. One whose page cannot be loaded keeps its last result.
async fn check(any: &Desk, name: &AccountName) -> Outcome {
    let mut checked = Vec::new();
    let mut problems = Vec::new();
    for mut account in any
        .ledger()
        .accounts()?
        .into_iter()
        .filter(|account| name.fits(account))
    {
        let mut link =
            launcher::connect_or_start(&Desk::within(any.home.clone(), Some(&account.desk))?)
                .await?;
        let answer = link
            .ask(
                Request::post("/owner/check"),
                serde_json::json!(account).to_string().into(),
            )
            .await?;
        let (true, Some(status)) = (
            answer.ok,
            answer.data.as_ref().and_then(|status| status.as_str()),
        ) else {
            problems.push(format!(
                "{} on {} was not checked: {}",
                account.account, account.platform, answer.text
            ));
            continue;
        };
        account.note_check(status.to_owned());
        any.ledger().edit(|accounts| {
            for other in accounts.iter_mut().filter(|other| other.is_same(&account)) {
                other.checked.clone_from(&account.checked);
            }
            Outcome::Ok(())
        })?;
        checked.push(account);
    }
    let answer = listing(checked);
    if problems.is_empty() {
        return Ok(answer);
    }
    Err(Answer {
        ok: false,
        code: Some(Code::Unchecked.into()),
        text: format!("unchecked: {}\n{}", problems.join("\n"), answer.text),
        ..answer
    })
}
